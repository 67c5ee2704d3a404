"""Find each column's decimal mark, looking at as little of the table as it takes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from riskrank.errors import InputError
from riskrank.inputs.readers.cells import Cells
from riskrank.inputs.readers.numbers import NUMBER, Mark, are_quantities, mark_shown_by, matches_sql
from riskrank.inputs.source import POSITION, WantedColumn
from riskrank.inputs.wording import quoted

_SAMPLE_ROWS = 500


@dataclass(frozen=True)
class Marks:
    cells: Cells
    columns: Sequence[WantedColumn]
    decimal: Mark | None
    """As the user stated it."""
    _marks: dict[str, Mark] = field(default_factory=dict, init=False)

    def _head(self, cells: Sequence[str]) -> dict[str, set[str]]:
        select = ", ".join(f"{cell}::VARCHAR" for cell in cells)
        rows = self.cells.connection.sql(
            f"SELECT {select} FROM {self.cells.table.relation} LIMIT {_SAMPLE_ROWS}"
        ).fetchall()
        return {cell: {row[index] or "" for row in rows} for index, cell in enumerate(cells)}

    @cached_property
    def sample(self) -> dict[str, set[str]]:
        """The first texts of the wanted columns that may hold numbers written as text."""
        kinds = ("number", "flag", "segment")
        written = [
            column for column in self.columns if column.kind in kinds and not self.cells.is_stored_number(column)
        ]
        return self._head([self.cells.table.cell(column.name) for column in written]) if written else {}

    @cached_property
    def _sampled_marks(self) -> dict[str, Mark | None]:
        return {cell: mark_shown_by(texts) for cell, texts in self.sample.items() if are_quantities(texts)}

    @cached_property
    def shared(self) -> Mark | None:
        """The decimal mark on which the first rows of the wanted columns agree."""
        return _agreed(self._sampled_marks.values())

    def of(self, column: WantedColumn) -> Mark:
        if column.key not in self._marks:
            self._marks[column.key] = self._find_mark(column)
        return self._marks[column.key]

    def _find_mark(self, column: WantedColumn) -> Mark:
        """A column's decimal mark: as stated, as its own numbers show, or as the rest of the table shows."""
        cell = self.cells.table.cell(column.name)
        mark = self.decimal or mark_shown_by(self.sample[cell]) or self.shared or self._search_mark(column)
        if mark:
            return mark
        doubtful = self._first(f"regexp_matches({self.cells.text(column)}, '[.,]') AND {self._reads(column, 'AND')}")
        if doubtful is None:
            return "point"
        others = [other for other in self.columns if other.kind == "number" and not self.cells.is_stored_number(other)]
        marks = [mark for mark in map(self._search_mark, others) if mark]
        if not marks:
            head = self._head([cell for cell, kind in self.cells.types.items() if kind == "VARCHAR"])
            marks = [mark for texts in head.values() if are_quantities(texts) and (mark := mark_shown_by(texts))]
        if mark := _agreed(marks):
            return mark
        line = self.cells.table.look_up(doubtful)
        raise InputError(
            f"Column {quoted(column.name)} has {quoted(line.cell(column))} on {line.place}, where the mark could be "
            "decimal or separate thousands. Say which with --decimal point or --decimal comma."
        )

    def _reads(self, column: WantedColumn, operator: str) -> str:
        return f" {operator} ".join(matches_sql(self.cells.text(column), pattern) for pattern in NUMBER.values())

    def _search_mark(self, column: WantedColumn) -> Mark | None:
        text = self.cells.text(column)
        test = f"(contains({text}, '.') OR contains({text}, ',')) AND {self._reads(column, '<>')}"
        found = self.cells.connection.sql(
            f"SELECT {text} FROM {self.cells.table.relation} WHERE {test} LIMIT 1"
        ).fetchall()
        return mark_shown_by(text for (text,) in found)

    def _first(self, test: str) -> int | None:
        numbered = f"(SELECT *, row_number() OVER () - 1 AS {POSITION} FROM {self.cells.table.relation})"
        ((position,),) = self.cells.connection.sql(f"SELECT min({POSITION}) FROM {numbered} WHERE {test}").fetchall()
        return None if position is None else int(position)


def _agreed(marks: Iterable[Mark | None]) -> Mark | None:
    shown = {mark for mark in marks if mark}
    return shown.pop() if len(shown) == 1 else None
