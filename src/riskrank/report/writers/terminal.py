"""A result as text, for a terminal or a pipe."""

from collections.abc import Sequence
from itertools import chain, zip_longest
from typing import NamedTuple

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.text import Text

from riskrank.report.blocks import MARKS, Block, Facts, Remark, Remarks, Report, Reportable, ReportTable, Status
from riskrank.report.formats import printable
from riskrank.report.grid import INTERVAL, Grid, TextColumn, grid_of, panels, widths_of

_LONGEST_PROSE = 100
_GAP = 2
_TONES = {"problem": "bold red", "warning": "bold yellow", "note": "bold", "good": "bold green"}
_STATUSES: dict[Status, str] = {"green": "green", "amber": "bold yellow", "red": "bold red"}
_PLAIN_MARKS = str.maketrans("".join(MARKS.values()), "+!x")


def show(result: Reportable, console: Console, *, full: bool = False) -> None:
    """Print the answer of one validation, or of each in a pack. ``full`` puts every table before it."""
    for number, report in enumerate(result.reports("terminal")):
        if number:
            console.line(2)
        elif report.pack_title:
            _Screen(console).prose(report.pack_title, "bold")
            console.line()
        _Screen(console).report(report, full=full)


def show_tables(title: str, source: str, tables: Sequence[ReportTable], console: Console) -> None:
    screen = _Screen(console)
    screen.banner(title, source)
    for table in tables:
        screen.table(table)


def _stacked(grid: Grid) -> Grid:
    """With each row's standing and intervals on a line beneath it, which makes it half as wide."""
    others = grid.columns[1:]
    beneath = [[detail and f"  {detail}" for detail in grid.details], *(column.intervals for column in others)]
    if not any(map(any, beneath)):
        return grid
    columns = [
        column._replace(values=[*chain(*zip_longest(column.values, lower, fillvalue=""))], intervals=[])
        for column, lower in zip(grid.columns, beneath, strict=True)
    ]
    title = grid.title + (f", with {INTERVAL}s" if any(column.intervals for column in others) else "")
    return grid._replace(title=title, columns=columns, details=[""] * len(columns[0].values))


class _Strip(NamedTuple):
    """One printed column: the heading, then the cells."""

    texts: Sequence[str]
    width: int
    right: bool
    style: str = ""


class _Screen:
    def __init__(self, console: Console) -> None:
        self.console = console
        self.prose_width = min(console.width, _LONGEST_PROSE)
        self.stroke = "─" if console.encoding.startswith("utf") else "-"
        self.reasons: dict[str, int] = {}
        self.notes: set[str] = set()

    def report(self, report: Report, *, full: bool) -> None:
        self.banner(report.title, report.source)
        self.prose(report.statement)
        if full:
            self.table(report.totals)
            for section in report.sections:
                self.blocks(section.blocks, report.verdict)
        else:
            self.prose("; ".join(f"{one.heading} {one.values[0]}" for one in grid_of(report.totals).columns), "dim")
            self.table(report.headline)
        # The answer comes last, where the eye rests when the output stops.
        self.heading("Verdict")
        self.prose(report.verdict, "bold")
        self.blocks([*filter(None, [report.rules]), *report.notices], "")

    def blocks(self, blocks: Sequence[Block], said_elsewhere: str) -> None:
        for block in blocks:
            if isinstance(block, ReportTable):
                self.table(block)
            elif isinstance(block, Facts):
                self.remarks(Remarks(block.title, [Remark(name, "note", text) for name, text in block.facts]))
            elif isinstance(block, Remarks):
                self.remarks(block._replace(remarks=[one for one in block.remarks if one.text not in said_elsewhere]))

    def banner(self, title: str, source: str) -> None:
        self.prose(f"{title}: {source}", "bold")
        self.write([Text(self.stroke * self.prose_width, "dim")])

    def heading(self, title: str) -> None:
        self.console.line()
        self.prose(title, "bold cyan")

    def prose(self, text: str, style: str = "") -> None:
        self.write([Text(line, style) for line in self.wrapped(text, self.prose_width)])

    def remarks(self, block: Remarks) -> None:
        if not block.remarks:
            return
        self.heading(block.title)
        indent = min(max(cell_len(self.spelt(one.tag)) for one in block.remarks), self.prose_width // 3) + _GAP
        for tag, tone, text, advice, _ in block.remarks:
            width = self.prose_width - indent
            lines = [
                (line, style)
                for part, style in ((text, ""), (advice, "dim"))
                if part
                for line in self.wrapped(part, width)
            ]
            tags = zip_longest(self.wrapped(tag, indent - _GAP), lines, fillvalue="")
            self.write([Text.assemble((set_cell_size(str(start), indent), _TONES[tone]), line) for start, line in tags])

    def table(self, table: ReportTable) -> None:
        grid = grid_of(table, self.reasons)
        grid = _stacked(grid) if table.details_are == "Standing" else grid
        self.heading(grid.title)
        # Text is spelt as it will be printed before it is measured.
        columns = [
            one._replace(heading=self.spelt(one.heading), values=[*map(self.spelt, one.values)]) for one in grid.columns
        ]
        grid = grid._replace(columns=columns)
        for number, panel in enumerate(panels(grid, self.console.width, _GAP)):
            if number:
                self.console.line()
            self.panel(grid, panel, detailed=number == 0)
        for note in grid.notes:
            if note not in self.notes:
                self.notes.add(note)
                self.prose(note, "dim")

    def panel(self, grid: Grid, panel: Sequence[TextColumn], *, detailed: bool) -> None:
        room = self.console.width
        roomy = sum(one.most + one.interval_width + 4 * _GAP for one in panel) <= room
        gap = 2 * _GAP if roomy else _GAP
        strips = []
        for column, width in zip(panel, widths_of(panel, room, gap), strict=True):
            strips.append(_Strip([column.heading, *column.values], width, column.numeric))
            if column.intervals:
                strips.append(_Strip([INTERVAL, *column.intervals], column.interval_width, True, "dim"))
        lines = self.row(strips, 0, gap, "bold")
        lines.append(Text(self.stroke * (sum(strip.width + gap for strip in strips) - gap), "dim"))
        for at, detail in enumerate(grid.details, 1):
            warning = "yellow" if detail and grid.flags else ""
            lines += self.row(strips, at, gap, warning)
            if detail and detailed:
                text = self.wrapped(f"{'^' if grid.flags else '='} {detail}", self.prose_width - _GAP)
                lines += [Text(" " * _GAP + line, warning or "dim") for line in text]
        self.write(lines)

    def row(self, strips: Sequence[_Strip], at: int, gap: int, style: str) -> list[Text]:
        cells = [self.wrapped(strip.texts[at], strip.width) for strip in strips]
        lines = [Text(style=style) for _ in range(max(map(len, cells)))]
        for strip, parts in zip(strips, cells, strict=True):
            blanks = [""] * (len(lines) - len(parts))
            for line, part in zip(lines, parts + blanks if at else blanks + parts, strict=True):
                padding = " " * (strip.width - cell_len(part))
                line.append(padding + part if strip.right else part + padding, strip.style if at else "")
                line.append(" " * gap)
        return lines

    def wrapped(self, text: str, width: int) -> list[str]:
        text = self.spelt(text)
        if cell_len(text) <= width:
            return [text]
        return [line.plain.rstrip() for line in Text(text).wrap(self.console, max(width, 2), overflow="fold")]

    def spelt(self, text: str) -> str:
        """With escapes for what the stream cannot encode."""
        text = text if self.console.encoding.startswith("utf") else text.translate(_PLAIN_MARKS)
        return printable(text).encode(self.console.encoding, "backslashreplace").decode(self.console.encoding)

    def write(self, lines: Sequence[Text]) -> None:
        for line in lines:
            line.rstrip()
            for status, style in _STATUSES.items():
                line.highlight_regex(rf"{MARKS[status]} \S+", style)
        self.console.print(Text("\n").join(lines), soft_wrap=True)
