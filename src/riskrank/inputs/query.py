"""The SQL that turns a table's cells into columns of floats."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from riskrank.errors import InputError
from riskrank.inputs.numerals import (
    NUMBER,
    Mark,
    are_quantities,
    is_plain,
    literal,
    mark_shown_by,
    matches_sql,
    number_sql,
    plain_number_sql,
    reads_two_ways,
)
from riskrank.inputs.source import MAX_LEVELS, POSITION, Column
from riskrank.inputs.table import Connection, Table
from riskrank.inputs.wording import quoted
from riskrank.ranking.rows import Batch

MOST_NUMERIC_LEVELS = 20
SURELY_MANY = 10 * MOST_NUMERIC_LEVELS
"""So many spellings are too many numbers to list, without a look at which of them are equal."""

_SAMPLE_ROWS = 500
_NAN = "'nan'::DOUBLE"
_TIME_OF_DAY = r"(?i)(T|:|,? +)[0-9]{1,2}:[0-9]{2}.*$"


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
    table: Table
    columns: Sequence[Column]
    decimal: Mark | None
    _marks: dict[str, Mark] = field(default_factory=dict, init=False)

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
            and (cell := self.table.cell(column.name)) in self._sample
            and all(map(is_plain, self._sample[cell]))
            and self._mark(column) == "point"
        }

    def filled_sql(self) -> str:
        """1 on rows that have anything in any cell."""
        return f"(trim(concat({', '.join(self._types)}), ' \t') <> '')::DOUBLE"

    @cached_property
    def _types(self) -> dict[str, str]:
        relation = self.connection.sql(f"FROM {self.table.relation}")
        return dict(zip(relation.columns, map(str, relation.types), strict=True))

    def _type(self, column: Column) -> str:
        return self._types[self.table.cell(column.name)]

    def _is_numeric(self, column: Column) -> bool:
        kind = self._type(column)
        return kind.partition("(")[0].endswith(("INT", "INTEGER", "FLOAT", "DOUBLE", "DECIMAL")) and kind[-1] != "]"

    def _is_number(self, column: Column) -> bool:
        if column.kind == "flag":
            return self._is_stored_number(column) or are_quantities(self._sample[self.table.cell(column.name)])
        return column.kind == "number"

    def _is_stored_number(self, column: Column) -> bool:
        return self._is_numeric(column) or self._type(column) == "BOOLEAN"

    def _text(self, column: Column) -> str:
        cell, kind = self.table.cell(column.name), self._type(column)
        if kind in ("FLOAT", "DOUBLE"):
            return f"nullif({cell} + 0, 'nan')::VARCHAR"
        if column.kind == "day" and kind == "TIMESTAMP WITH TIME ZONE":
            return f"timezone('UTC', {cell})::DATE::VARCHAR"
        if column.kind == "day" and kind.startswith("TIMESTAMP"):
            return f"{cell}::DATE::VARCHAR"
        if column.kind == "day":
            return f"regexp_replace({cell}::VARCHAR, {literal(_TIME_OF_DAY)}, '')"
        return f"{cell}::VARCHAR"

    def _number(self, column: Column) -> str:
        if self._is_stored_number(column):
            return f"coalesce({self.table.cell(column.name)}::DOUBLE, {_NAN})"
        return number_sql(self._text(column), self._mark(column))

    def _identifier(self, column: Column) -> str:
        """A whole number stands for itself. Any other label becomes a larger float, from 62 bits of its digest."""
        text = f"lower(nfc_normalize(trim({self._text(column)})))"
        scrambled = _let("digest", "md5_number_lower(label)", f"((digest >> 12) + {2**52}) * pow(2, 1 + digest % 960)")
        whole = matches_sql("label", "0|[1-9][0-9]{0,14}")
        code = f"CASE WHEN coalesce(label, '') = '' THEN {_NAN} WHEN {whole} THEN label::DOUBLE ELSE {scrambled} END"
        sql = _let("label", f"regexp_replace({text}, '[.]0$', '')", code)
        if self._type(column) not in ("INTEGER", "BIGINT"):
            return sql
        cell = self.table.cell(column.name)
        return f"if({cell} BETWEEN 0 AND {10**15 - 1}, {cell}::DOUBLE, {sql})"

    def _distinct(self, columns: Sequence[Column]) -> dict[str, list[str]]:
        """The texts of each column, unless its first rows already show too many to list."""
        head_rows = 2 * MAX_LEVELS
        found = self._texts(columns, f"(FROM {self.table.relation} LIMIT {head_rows})")
        if self.table.most_rows <= head_rows:
            return found

        def most(column: Column) -> int:
            return SURELY_MANY if column.kind == "segment" and self._is_numeric(column) else MAX_LEVELS

        unsettled = [column for column in columns if len(found[column.key]) <= most(column)]
        return found | self._texts(unsettled, self.table.relation)

    def _texts(self, columns: Sequence[Column], relation: str) -> dict[str, list[str]]:
        if not columns:
            return {}
        lists = ", ".join(f"min(DISTINCT {self._text(column)}, {MAX_LEVELS + 1})" for column in columns)
        (found,) = self.connection.sql(f"SELECT {lists} FROM {relation}").fetchall()
        return {column.key: sorted(texts or ()) for column, texts in zip(columns, found, strict=True)}

    def _has_many_numbers(self, column: Column, texts: Sequence[str]) -> bool:
        if column.kind != "segment" or len(texts) <= MOST_NUMERIC_LEVELS:
            return False
        if not self._is_numeric(column) and not are_quantities(texts):
            return False
        return len(texts) > SURELY_MANY or len(set(self._respelt(column, texts)) - {""}) > MOST_NUMERIC_LEVELS

    def _code(self, column: Column, texts: Sequence[str]) -> str:
        if len(texts) > MAX_LEVELS:
            raise InputError(
                f"Column {quoted(column.name)} has more than {MAX_LEVELS:,} different values, too many to list. "
                "Group them first, or name another column."
            )
        if not texts:
            return _NAN
        return f"coalesce(enum_code({self._text(column)}::{_enum(column)})::DOUBLE, {_NAN})"

    def _respelt(self, column: Column, texts: Sequence[str]) -> Sequence[str]:
        """Labels that are all numbers are spelt one way, whatever the file's format."""
        if column.kind == "day" or not are_quantities(texts):
            return texts
        mark = "point" if self._is_numeric(column) else mark_shown_by(texts) or self.decimal or self._shared_mark
        if mark is None and any(map(reads_two_ways, texts)):
            return texts
        sql = f"SELECT {number_sql('cell', mark or 'point')} FROM unnest($1) AS texts(cell)"
        spelt = [repr(value + 0.0).removesuffix(".0") for (value,) in self.connection.execute(sql, [texts]).fetchall()]
        fractions = [text for text in spelt if "." in text]
        # 1.1 and 1.10 in one column are codes, not numbers.
        if "inf" in spelt or len(set(fractions)) < len(fractions):
            return texts
        return ["" if text == "nan" else text for text in spelt]

    def _head(self, cells: Sequence[str]) -> dict[str, set[str]]:
        select = ", ".join(f"{cell}::VARCHAR" for cell in cells)
        rows = self.connection.sql(f"SELECT {select} FROM {self.table.relation} LIMIT {_SAMPLE_ROWS}").fetchall()
        return {cell: {row[index] or "" for row in rows} for index, cell in enumerate(cells)}

    @cached_property
    def _sample(self) -> dict[str, set[str]]:
        """The first texts of the wanted columns that may hold numbers written as text."""
        kinds = ("number", "flag", "segment")
        written = [column for column in self.columns if column.kind in kinds and not self._is_stored_number(column)]
        return self._head([self.table.cell(column.name) for column in written]) if written else {}

    @cached_property
    def _sampled_marks(self) -> dict[str, Mark | None]:
        return {cell: mark_shown_by(texts) for cell, texts in self._sample.items() if are_quantities(texts)}

    @cached_property
    def _shared_mark(self) -> Mark | None:
        """The decimal mark on which the first rows of the wanted columns agree."""
        return _agreed(self._sampled_marks.values())

    def _mark(self, column: Column) -> Mark:
        if column.key not in self._marks:
            self._marks[column.key] = self._find_mark(column)
        return self._marks[column.key]

    def _find_mark(self, column: Column) -> Mark:
        """A column's decimal mark: as stated, as its own numbers show, or as the rest of the table shows."""
        cell = self.table.cell(column.name)
        mark = self.decimal or mark_shown_by(self._sample[cell]) or self._shared_mark or self._search_mark(column)
        if mark:
            return mark
        doubtful = self._first(f"regexp_matches({self._text(column)}, '[.,]') AND {self._reads(column, 'AND')}")
        if doubtful is None:
            return "point"
        others = [other for other in self.columns if other.kind == "number" and not self._is_stored_number(other)]
        marks = [mark for mark in map(self._search_mark, others) if mark]
        if not marks:
            head = self._head([cell for cell, kind in self._types.items() if kind == "VARCHAR"])
            marks = [mark for texts in head.values() if are_quantities(texts) and (mark := mark_shown_by(texts))]
        if mark := _agreed(marks):
            return mark
        line = self.table.look_up(doubtful)
        raise InputError(
            f"Column {quoted(column.name)} has {quoted(line.cell(column))} on {line.place}, where the mark could be "
            "decimal or separate thousands. Say which with --decimal point or --decimal comma."
        )

    def _reads(self, column: Column, operator: str) -> str:
        return f" {operator} ".join(matches_sql(self._text(column), pattern) for pattern in NUMBER.values())

    def _search_mark(self, column: Column) -> Mark | None:
        text = self._text(column)
        test = f"(contains({text}, '.') OR contains({text}, ',')) AND {self._reads(column, '<>')}"
        found = self.connection.sql(f"SELECT {text} FROM {self.table.relation} WHERE {test} LIMIT 1").fetchall()
        return mark_shown_by(text for (text,) in found)

    def _first(self, test: str) -> int | None:
        numbered = f"(SELECT *, row_number() OVER () - 1 AS {POSITION} FROM {self.table.relation})"
        ((position,),) = self.connection.sql(f"SELECT min({POSITION}) FROM {numbered} WHERE {test}").fetchall()
        return None if position is None else int(position)


def _enum(column: Column) -> str:
    return f"{column.key}_texts"


def _let(name: str, value: str, body: str) -> str:
    """SQL that works out ``value`` once, however often ``body`` names it."""
    return f"list_transform([{value}], lambda {name}: {body})[1]"


def _agreed(marks: Iterable[Mark | None]) -> Mark | None:
    shown = {mark for mark in marks if mark}
    return shown.pop() if len(shown) == 1 else None
