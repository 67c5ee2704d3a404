"""A table as text, and its division into panels that fit a width."""

from collections.abc import Sequence
from typing import NamedTuple

from rich.cells import cell_len

from riskrank.report.blocks import MARKS, Cell, Column, Marked, ReportTable, Status
from riskrank.report.formats import printable

INTERVAL = "95% interval"
_LONGEST_WORD = 20
_NARROWEST_TEXT = 14


class TextColumn(NamedTuple):
    heading: str
    numeric: bool
    values: Sequence[str]
    intervals: Sequence[str]
    """Empty when no value has one."""
    statuses: Sequence[Status | None]

    @property
    def least(self) -> int:
        """The width, without the intervals, in which no number is broken and no ordinary word."""
        longest = max(map(cell_len, self.values), default=0)
        words = self.heading.split() + ([] if self.numeric else " ".join(self.values).split())
        word = min(max(map(cell_len, words), default=1), _LONGEST_WORD)
        return max(word, longest if self.numeric else min(longest, _NARROWEST_TEXT))

    @property
    def most(self) -> int:
        """The width, without the intervals, in which nothing wraps."""
        return max(map(cell_len, [self.heading, *self.values]))

    @property
    def interval_width(self) -> int:
        return max(map(len, [INTERVAL, *self.intervals])) if self.intervals else 0


class Grid(NamedTuple):
    title: str
    columns: Sequence[TextColumn]
    keys: int
    details: Sequence[str]
    flags: bool
    """Whether a row's detail is a warning."""
    notes: Sequence[str]


def grid_of(table: ReportTable, reasons: dict[str, int] | None = None) -> Grid:
    """Undefined figures point to numbered notes. Those already in ``reasons`` are not given again."""
    reasons = {} if reasons is None else reasons
    known = len(reasons)
    columns = [_text_column(column, reasons) for column in table.columns]
    if table.keys > 1:
        groups = columns[0].values
        once = [name if at == 0 or name != groups[at - 1] else "" for at, name in enumerate(groups)]
        columns[0] = columns[0]._replace(values=once)
    notes = [*(f"[{number}] {reason}" for reason, number in list(reasons.items())[known:]), *table.notes]
    details = [printable(detail) for detail in table.details]
    flags = table.details_are == "Flag"
    return Grid(printable(table.title), columns, table.keys, details, flags, [printable(note) for note in notes])


def panels(grid: Grid, room: int, gap: int) -> list[list[TextColumn]]:
    """As few panels as fit ``room`` characters, evenly filled. Each starts with the key columns."""
    keys, others = list(grid.columns[: grid.keys]), grid.columns[grid.keys :]
    sizes = [width_of([column], gap) + gap for column in others]
    room -= width_of(keys, gap)

    def packed(most: int) -> list[list[TextColumn]]:
        found: list[list[TextColumn]] = []
        used = 0
        for column, size in zip(others, sizes, strict=True):
            if not found or used + size > room or len(found[-1]) == len(keys) + most:
                found.append(keys.copy())
                used = 0
            found[-1].append(column)
            used += size
        return found

    return min(map(packed, range(1, len(others) + 1)), key=len, default=[keys])


def width_of(panel: Sequence[TextColumn], gap: int) -> int:
    return sum(one.least + gap + (one.interval_width + gap if one.intervals else 0) for one in panel) - gap


def widths_of(panel: Sequence[TextColumn], room: int, gap: int) -> list[int]:
    """Each column's width without its intervals. Spare room unwraps the text first and then the headings."""
    widths = [column.least for column in panel]
    spare = max(0, room - width_of(panel, gap))
    texts_left = sum(not column.numeric for column in panel)
    for at, column in sorted(enumerate(panel), key=lambda pair: (pair[1].numeric, pair[1].most - pair[1].least)):
        wanted = column.most - widths[at]
        if not column.numeric:  # Each takes no more than an even share, so that the longest is not left with none.
            wanted, texts_left = min(wanted, spare // texts_left), texts_left - 1
        if wanted <= spare:
            widths[at] += wanted
            spare -= wanted
    return widths


def _text_column(column: Column, reasons: dict[str, int]) -> TextColumn:
    pairs = [_texts(cell, reasons) for cell in column.cells]
    intervals = [interval for _, interval in pairs]
    statuses = [None if isinstance(cell, str) else cell.status for cell in column.cells]
    values = [f"{MARKS[status]} {text}" if status else text for (text, _), status in zip(pairs, statuses, strict=True)]
    return TextColumn(printable(column.heading), column.numeric, values, intervals if any(intervals) else [], statuses)


def _texts(cell: Cell, reasons: dict[str, int]) -> tuple[str, str]:
    if isinstance(cell, str):
        return printable(cell), ""
    if isinstance(cell, Marked):
        return printable(cell.text), ""
    missing = f"n/a [{reasons.setdefault(cell.reason, len(reasons) + 1)}]" if cell.reason else ""
    if cell.value is None:
        return missing or "-", ""
    if cell.low is None or cell.high is None:
        return cell.style.text(cell.value), missing
    return cell.style.text(cell.value), f"{cell.style.text(cell.low)} to {cell.style.text(cell.high)}"
