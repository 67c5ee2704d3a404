"""The SQL that turns a table's cells into columns of floats."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from riskrank.errors import InputError
from riskrank.inputs.readers.cells import Cells
from riskrank.inputs.readers.currencies import currencies_in, refuse_mixed
from riskrank.inputs.readers.decimal_marks import Marks
from riskrank.inputs.readers.numbers import (
    Mark,
    are_quantities,
    is_blank,
    mark_shown_by,
    matches_sql,
    number_sql,
    reads_two_ways,
)
from riskrank.inputs.readers.relation import Connection, Relation
from riskrank.inputs.source import MAX_LEVELS, MAX_SEARCHED_LEVELS, WantedColumn
from riskrank.inputs.wording import quoted
from riskrank.ranking.rows import Batch, Floats
from riskrank.threads import in_parallel

if TYPE_CHECKING:
    from riskrank.inputs.readers.arrays import Encoded

MOST_NUMERIC_LEVELS = 20
SURELY_MANY = 10 * MOST_NUMERIC_LEVELS
"""So many spellings are too many numbers to list, without a look at which of them are equal."""

NESTED_OR_BINARY = "it holds lists, records or bytes"

_GLANCE_ROWS = 2000
_NAN = "'nan'::DOUBLE"
_WHOLE_NUMBER = re.compile("0|-?[1-9][0-9]*")
_BARE_NUMBER = re.compile(r"\s*-?[0-9.,'\s]+")


@dataclass(frozen=True)
class Query:
    relation: str
    expressions: dict[str, str] = field(default_factory=dict)
    """SQL for each column, by key: a DOUBLE that is never null."""
    direct: dict[str, Callable[[], Floats]] = field(default_factory=dict)
    """The columns that need no SQL, by key."""
    labels: dict[str, Sequence[str]] = field(default_factory=dict)
    enums: dict[str, Sequence[str]] = field(default_factory=dict)
    """The texts of each type that the expressions use."""
    skipped: dict[str, str] = field(default_factory=dict)
    """Why a searched column is left out, by name."""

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

    @cached_property
    def _arrays(self) -> Mapping[str, Any]:
        return self.table.arrays()

    def plan(self) -> Query:
        query = Query(self.table.relation)
        for column in self.columns:
            if column.searched and self._cells.is_nested_or_binary(column):
                query.skipped[column.name] = NESTED_OR_BINARY
        columns = [column for column in self.columns if column.name not in query.skipped]
        labelled = [column for column in columns if not self._is_number(column) and column.kind != "identifier"]
        encoded = self._encoded([column for column in labelled if column.name in self._arrays and column.kind != "day"])
        distinct = self._distinct([column for column in labelled if column.key not in encoded])
        distinct |= {key: texts for key, (texts, _) in encoded.items()}
        numbers = [
            column
            for column in columns
            if self._is_number(column) or self._has_many_numbers(column, distinct.get(column.key, ()))
        ]
        currencies = currencies_in(self._cells, [each for each in numbers if not self._cells.is_stored_number(each)])
        for column in columns:
            texts = distinct.get(column.key, ())
            if column.kind == "identifier":
                query.expressions[column.key] = self._identifier(column)
            elif column in numbers:
                self._add_numbers(query, column, currencies.get(column.key, ()))
            elif len(texts) > _most_levels(column):
                _leave_out(query, column)
            else:
                query.labels[column.key] = self._respelt(column, texts)
                if column.key in encoded:
                    query.direct[column.key] = _conversion(encoded[column.key].codes)
                else:
                    query.expressions[column.key], query.enums[_enum(column)] = self._code(column, texts), texts
        return query

    def _add_numbers(self, query: Query, column: WantedColumn, currencies: Sequence[str]) -> None:
        if column.name in self._arrays and self._cells.is_numeric(column):
            query.direct[column.key] = _conversion(self._arrays[column.name])
            return
        try:
            refuse_mixed(column.name, currencies)
            query.expressions[column.key] = self._number(column, currencies)
        except InputError:
            if not column.searched:
                raise
            query.skipped[column.name] = "its decimal mark or its currency is unclear"

    def _encoded(self, columns: Sequence[WantedColumn]) -> "dict[str, Encoded]":
        """The texts and codes of each column, or of its first rows if they already show too many to list."""
        if not columns:
            return {}
        from riskrank.inputs.readers.arrays import encoded

        most = {column.key: self._most_texts(column) for column in columns}

        def encode(column: WantedColumn) -> "Encoded":
            head = encoded(self._arrays[column.name][:_GLANCE_ROWS])
            is_settled = len(head.texts) > most[column.key] and self._cells.is_numeric(column)
            return head if is_settled else encoded(self._arrays[column.name])

        return dict(zip(most, in_parallel(encode, columns), strict=True))

    def _most_texts(self, column: WantedColumn) -> int:
        return SURELY_MANY if column.kind == "segment" and self._cells.is_numeric(column) else _most_levels(column)

    def _is_number(self, column: WantedColumn) -> bool:
        if column.kind == "flag":
            return self._cells.is_stored_number(column) or are_quantities(
                self._marks.sample[self.table.cell(column.name)]
            )
        return column.kind == "number" and not self._is_ranked_by_category(column)

    def _is_ranked_by_category(self, column: WantedColumn) -> bool:
        order = self.table.orders.get(column.name)
        return column.key.startswith("model_") and order is not None and not are_quantities(order)

    def _number(self, column: WantedColumn, currencies: Sequence[str]) -> str:
        if self._cells.is_stored_number(column):
            return f"coalesce({self.table.cell(column.name)}::DOUBLE, {_NAN})"
        return number_sql(self._cells.text(column), self._marks.of(column), currencies)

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

    def _distinct(self, columns: Sequence[WantedColumn]) -> dict[str, Sequence[str]]:
        """The texts of each column, unless its first rows already show too many to list."""
        head_rows = 2 * MAX_LEVELS
        found = self._texts(columns, f"(FROM {self.table.relation} LIMIT {head_rows})")
        if self.table.row_count <= head_rows:
            return found
        unsettled = [column for column in columns if len(found[column.key]) <= self._most_texts(column)]
        return found | self._texts(unsettled, self.table.relation)

    def _texts(self, columns: Sequence[WantedColumn], relation: str) -> dict[str, Sequence[str]]:
        if not columns:
            return {}
        lists = ", ".join(f"min(DISTINCT {self._cells.text(column)}, {_most_levels(column) + 1})" for column in columns)
        (found,) = self.connection.sql(f"SELECT {lists} FROM {relation}").fetchall()
        return {column.key: sorted(texts or ()) for column, texts in zip(columns, found, strict=True)}

    def _has_many_numbers(self, column: WantedColumn, texts: Sequence[str]) -> bool:
        if column.kind != "segment" or len(texts) <= MOST_NUMERIC_LEVELS:
            return False
        if not self._cells.is_numeric(column) and not are_quantities(texts):
            return False
        return len(texts) > SURELY_MANY or len(set(self._respelt(column, texts)) - {""}) > MOST_NUMERIC_LEVELS

    def _code(self, column: WantedColumn, texts: Sequence[str]) -> str:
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
        if all(map(_WHOLE_NUMBER.fullmatch, texts)):
            return texts
        sql = f"SELECT {number_sql('cell', mark or 'point')} FROM unnest($1) AS texts(cell)"
        spelt = [repr(value + 0.0).removesuffix(".0") for (value,) in self.connection.execute(sql, [texts]).fetchall()]
        fractions = [text for text in spelt if "." in text]
        # 1.1 and 1.10 in one column are codes, not numbers.
        if "inf" in spelt or len(set(fractions)) < len(fractions):
            return texts
        return ["" if text == "nan" else text for text in spelt]


def _most_levels(column: WantedColumn) -> int:
    return MAX_SEARCHED_LEVELS if column.searched else MAX_LEVELS


def _leave_out(query: Query, column: WantedColumn) -> None:
    fault = f"has more than {_most_levels(column):,} different values"
    if not column.searched:
        raise InputError(
            f"Column {quoted(column.name)} {fault}, too many to list. Group them first, or name another column."
        )
    query.skipped[column.name] = f"it {fault}"


def _conversion(array: Any) -> Callable[[], Floats]:
    from riskrank.inputs.readers.arrays import floats

    return partial(floats, array)


def _enum(column: WantedColumn) -> str:
    return f"{column.key}_texts"


def _let(name: str, value: str, body: str) -> str:
    """SQL that works out ``value`` once, however often ``body`` names it."""
    return f"list_transform([{value}], lambda {name}: {body})[1]"
