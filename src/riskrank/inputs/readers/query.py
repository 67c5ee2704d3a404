"""The SQL that turns a table's cells into columns of floats."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from riskrank.errors import InputError
from riskrank.inputs.readers.cells import Cells
from riskrank.inputs.readers.decimal_marks import Marks
from riskrank.inputs.readers.numbers import (
    Mark,
    are_quantities,
    is_blank,
    is_plain,
    mark_shown_by,
    matches_sql,
    number_sql,
    plain_number_sql,
    reads_two_ways,
)
from riskrank.inputs.readers.relation import Connection, Relation
from riskrank.inputs.source import MAX_LEVELS, WantedColumn
from riskrank.inputs.wording import quoted
from riskrank.ranking.rows import Batch

MOST_NUMERIC_LEVELS = 20
SURELY_MANY = 10 * MOST_NUMERIC_LEVELS
"""So many spellings are too many numbers to list, without a look at which of them are equal."""

_NAN = "'nan'::DOUBLE"
_BARE_NUMBER = re.compile(r"\s*-?[0-9.,'\s]+")


@dataclass(frozen=True)
class Query:
    relation: str
    expressions: Mapping[str, str]
    """SQL for each column, by key: a DOUBLE that is never null."""
    labels: Mapping[str, Sequence[str]]
    enums: Mapping[str, Sequence[str]]
    """The texts of each type that the expressions use."""

    def having(self, expressions: Mapping[str, str]) -> "Query":
        return replace(self, expressions={**self.expressions, **expressions})

    def prepare(self, connection: Connection) -> None:
        for name, texts in self.enums.items():
            connection.execute(f"CREATE OR REPLACE TYPE {name} AS ENUM (SELECT unnest($1::VARCHAR[]))", [list(texts)])

    def sql(self, keys: Iterable[str]) -> str:
        return f"SELECT {', '.join(f'{self.expressions[key]} AS {key}' for key in keys)} FROM {self.relation}"

    def fetch(self, connection: Connection, keys: Iterable[str]) -> Batch:
        return {key: np.asarray(values) for key, values in connection.sql(self.sql(keys)).fetchnumpy().items()}


@dataclass(frozen=True)
class Planner:
    """Looks at as little of a table as it takes to write its query."""

    connection: Connection
    table: Relation
    columns: Sequence[WantedColumn]
    decimal: Mark | None

    @cached_property
    def _cells(self) -> Cells:
        return Cells(self.connection, self.table)

    @cached_property
    def _marks(self) -> Marks:
        return Marks(self._cells, self.columns, self.decimal)

    def plan(self) -> Query:
        labelled = [column for column in self.columns if not self._is_number(column) and column.kind != "identifier"]
        distinct = self._distinct(labelled)
        expressions, labels, enums = {}, {}, {}
        for column in self.columns:
            texts = distinct.get(column.key)
            if column.kind == "identifier":
                expressions[column.key] = self._identifier(column)
            elif texts is None or self._has_many_numbers(column, texts):
                expressions[column.key] = self._number(column)
            else:
                expressions[column.key] = self._code(column, texts)
                labels[column.key] = self._respelt(column, texts)
                enums[_enum(column)] = texts
        return Query(self.table.relation, expressions, labels, enums)

    def shortcuts(self) -> dict[str, str]:
        """Faster SQL for the columns of text that start with plain numbers."""
        return {
            column.key: plain_number_sql(cell)
            for column in self.columns
            if column.kind == "number"
            and (cell := self.table.cell(column.name)) in self._marks.sample
            and all(map(is_plain, self._marks.sample[cell]))
            and self._marks.of(column) == "point"
        }

    def filled_sql(self) -> str:
        """1 on rows that have anything in any cell."""
        return f"(trim(concat({', '.join(self._cells.types)}), ' \t') <> '')::DOUBLE"

    def _is_number(self, column: WantedColumn) -> bool:
        if column.kind == "flag":
            return self._cells.is_stored_number(column) or are_quantities(
                self._marks.sample[self.table.cell(column.name)]
            )
        return column.kind == "number"

    def _number(self, column: WantedColumn) -> str:
        if self._cells.is_stored_number(column):
            return f"coalesce({self.table.cell(column.name)}::DOUBLE, {_NAN})"
        return number_sql(self._cells.text(column), self._marks.of(column))

    def _identifier(self, column: WantedColumn) -> str:
        """A whole number stands for itself. Any other label becomes a larger float, from 62 bits of its digest."""
        text = f"lower(nfc_normalize(trim({self._cells.text(column)})))"
        scrambled = _let("digest", "md5_number_lower(label)", f"((digest >> 12) + {2**52}) * pow(2, 1 + digest % 960)")
        whole = matches_sql("label", "0|[1-9][0-9]{0,14}")
        code = f"CASE WHEN coalesce(label, '') = '' THEN {_NAN} WHEN {whole} THEN label::DOUBLE ELSE {scrambled} END"
        sql = _let("label", f"regexp_replace({text}, '[.]0$', '')", code)
        if self._cells.type(column) not in ("INTEGER", "BIGINT"):
            return sql
        cell = self.table.cell(column.name)
        return f"if({cell} BETWEEN 0 AND {10**15 - 1}, {cell}::DOUBLE, {sql})"

    def _distinct(self, columns: Sequence[WantedColumn]) -> dict[str, list[str]]:
        """The texts of each column, unless its first rows already show too many to list."""
        head_rows = 2 * MAX_LEVELS
        found = self._texts(columns, f"(FROM {self.table.relation} LIMIT {head_rows})")
        if self.table.most_rows <= head_rows:
            return found

        def most(column: WantedColumn) -> int:
            return SURELY_MANY if column.kind == "segment" and self._cells.is_numeric(column) else MAX_LEVELS

        unsettled = [column for column in columns if len(found[column.key]) <= most(column)]
        return found | self._texts(unsettled, self.table.relation)

    def _texts(self, columns: Sequence[WantedColumn], relation: str) -> dict[str, list[str]]:
        if not columns:
            return {}
        lists = ", ".join(f"min(DISTINCT {self._cells.text(column)}, {MAX_LEVELS + 1})" for column in columns)
        (found,) = self.connection.sql(f"SELECT {lists} FROM {relation}").fetchall()
        return {column.key: sorted(texts or ()) for column, texts in zip(columns, found, strict=True)}

    def _has_many_numbers(self, column: WantedColumn, texts: Sequence[str]) -> bool:
        if column.kind != "segment" or len(texts) <= MOST_NUMERIC_LEVELS:
            return False
        if not self._cells.is_numeric(column) and not are_quantities(texts):
            return False
        return len(texts) > SURELY_MANY or len(set(self._respelt(column, texts)) - {""}) > MOST_NUMERIC_LEVELS

    def _code(self, column: WantedColumn, texts: Sequence[str]) -> str:
        if len(texts) > MAX_LEVELS:
            raise InputError(
                f"Column {quoted(column.name)} has more than {MAX_LEVELS:,} different values, too many to list. "
                "Group them first, or name another column."
            )
        if not texts:
            return _NAN
        return f"coalesce(enum_code({self._cells.text(column)}::{_enum(column)})::DOUBLE, {_NAN})"

    def _respelt(self, column: WantedColumn, texts: Sequence[str]) -> Sequence[str]:
        """Labels that are all bare numbers are spelt one way, whatever the file's format. 5% and $500 stay."""
        are_bare = self._cells.is_numeric(column) or all(
            _BARE_NUMBER.fullmatch(text) or is_blank(text) for text in texts
        )
        if column.kind == "day" or not (are_bare and are_quantities(texts)):
            return texts
        mark = "point" if self._cells.is_numeric(column) else mark_shown_by(texts) or self.decimal or self._marks.shared
        if mark is None and any(map(reads_two_ways, texts)):
            return texts
        sql = f"SELECT {number_sql('cell', mark or 'point')} FROM unnest($1) AS texts(cell)"
        spelt = [repr(value + 0.0).removesuffix(".0") for (value,) in self.connection.execute(sql, [texts]).fetchall()]
        fractions = [text for text in spelt if "." in text]
        # 1.1 and 1.10 in one column are codes, not numbers.
        if "inf" in spelt or len(set(fractions)) < len(fractions):
            return texts
        return ["" if text == "nan" else text for text in spelt]


def _enum(column: WantedColumn) -> str:
    return f"{column.key}_texts"


def _let(name: str, value: str, body: str) -> str:
    """SQL that works out ``value`` once, however often ``body`` names it."""
    return f"list_transform([{value}], lambda {name}: {body})[1]"
