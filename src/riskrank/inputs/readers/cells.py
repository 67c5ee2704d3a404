"""The types of a table's columns, and the SQL for their cells as text."""

import re
from dataclasses import dataclass
from functools import cached_property

from riskrank.inputs.readers.numbers import literal
from riskrank.inputs.readers.relation import Connection, Relation
from riskrank.inputs.source import WantedColumn

ZONED_TYPES = ("TIMESTAMP WITH TIME ZONE", "TIMESTAMPTZ_NS")

_BAND = re.compile(r'STRUCT\("left" \w+, "right" \w+\)')
"""As pandas stores an interval."""
_TIME_OF_DAY = r"(?i)(T|:|,? +)[0-9]{1,2}:[0-9]{2}.*$"


@dataclass(frozen=True)
class Cells:
    connection: Connection
    table: Relation

    @cached_property
    def types(self) -> dict[str, str]:
        relation = self.connection.sql(f"FROM {self.table.relation}")
        return dict(zip(relation.columns, map(str, relation.types), strict=True))

    def type(self, column: WantedColumn) -> str:
        return self.types[self.table.cell(column.name)]

    def is_numeric(self, column: WantedColumn) -> bool:
        kind = self.type(column)
        return kind.partition("(")[0].endswith(("INT", "INTEGER", "FLOAT", "DOUBLE", "DECIMAL")) and kind[-1] != "]"

    def is_nested_or_binary(self, column: WantedColumn) -> bool:
        kind = self.type(column)
        return kind.endswith("]") or (kind.startswith(("STRUCT", "MAP", "UNION", "BLOB")) and not _BAND.fullmatch(kind))

    def is_stored_number(self, column: WantedColumn) -> bool:
        return self.is_numeric(column) or self.type(column) == "BOOLEAN"

    def text(self, column: WantedColumn) -> str:
        cell, kind = self.table.cell(column.name), self.type(column)
        if kind in ("FLOAT", "DOUBLE"):
            return f"nullif({cell} + 0, 'nan')::VARCHAR"
        if _BAND.fullmatch(kind):
            return f"({cell}.left::VARCHAR || ' to ' || {cell}.right::VARCHAR)"
        if column.kind == "day" and kind in ZONED_TYPES:
            return f"timezone('UTC', {cell}::TIMESTAMPTZ)::DATE::VARCHAR"
        if column.kind == "day" and kind.startswith("TIMESTAMP"):
            return f"{cell}::DATE::VARCHAR"
        if column.kind == "day":
            return f"regexp_replace({cell}::VARCHAR, {literal(_TIME_OF_DAY)}, '')"
        return f"{cell}::VARCHAR"
