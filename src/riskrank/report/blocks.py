"""The parts of a report, free of any format. ``content`` builds them and each writer lays them out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Protocol

from riskrank.report.drawing import Drawing
from riskrank.report.formats import Style

Data = Mapping[str, Any]
Medium = Literal["terminal", "page", "workbook"]
"""Sets how much of a long table is kept."""
Tone = Literal["problem", "warning", "note", "good"]
Status = Literal["green", "amber", "red"]
MARKS: dict[Status, str] = {"green": "✓", "amber": "▲", "red": "✕"}
"""What stands before a cell that has a status, so that it does not rest on colour."""


class Number(NamedTuple):
    value: float | None
    style: Style
    low: float | None = None
    high: float | None = None
    reason: str | None = None
    """Why the value or its interval is undefined."""
    status: Status | None = None

    @classmethod
    def of(cls, measure: Data | None, style: Style) -> "Number":
        measure = measure or {}
        return cls(measure.get("value"), style, measure.get("low"), measure.get("high"), measure.get("reason"))


class Marked(NamedTuple):
    """Text with a status, such as "Fails"."""

    text: str
    status: Status


Cell = Number | Marked | str


class Column(NamedTuple):
    heading: str
    cells: Sequence[Cell]

    @classmethod
    def of(cls, heading: str, rows: Sequence[Data], key: str, style: Style, *, limits: bool = True) -> "Column":
        """One key of each row, with the interval that the row holds under ``key_low`` and ``key_high``."""
        ends = (f"{key}_low", f"{key}_high") if limits else ()
        return cls(heading, [Number(row.get(key), style, *map(row.get, ends)) for row in rows])

    @property
    def numeric(self) -> bool:
        return any(isinstance(cell, Number) for cell in self.cells)

    @property
    def blank(self) -> bool:
        return not any(
            cell.value is not None or cell.reason if isinstance(cell, Number) else cell for cell in self.cells
        )


@dataclass
class ReportTable:
    title: str
    columns: Sequence[Column]
    """Those that hold nothing, and no reason for it, do not apply and are left out."""
    notes: Sequence[str] = ()
    keys: int = 1
    """How many columns name a row. They are repeated when a wide table is continued."""
    details: Sequence[str] = ()
    """A line under each row, such as its formula."""
    details_are: Literal["Formula", "Flag", "Standing"] = "Formula"
    is_detail: bool = False
    """Detail stands behind the argument: folded in HTML, and at the back in PDF and Word. Any block can be."""

    def __post_init__(self) -> None:
        self.columns = [*self.columns[: self.keys], *(one for one in self.columns[self.keys :] if not one.blank)]
        self.notes = [note for note in self.notes if note]
        self.details = self.details or [""] * len(self.columns[0].cells)


class Remark(NamedTuple):
    tag: str
    tone: Tone
    text: str
    advice: str = ""
    evidence: str = ""
    """The title of the section that bears it out."""


class Remarks(NamedTuple):
    title: str
    remarks: Sequence[Remark]
    is_detail: bool = False


class Facts(NamedTuple):
    """Named pieces of text."""

    title: str
    facts: Sequence[tuple[str, str]]
    is_detail: bool = False


class Figure(NamedTuple):
    """A chart, with its tables unless the section shows those in their own right."""

    chart: Drawing
    tables: Sequence[ReportTable] = ()
    is_detail: bool = False


Block = ReportTable | Remarks | Facts | Figure


class Section(NamedTuple):
    title: str
    lead: str
    blocks: Sequence[Block]

    @property
    def argument(self) -> list[Block]:
        return [block for block in self.blocks if not block.is_detail]

    @property
    def detail(self) -> list[Block]:
        return [block for block in self.blocks if block.is_detail]

    @property
    def detail_titles(self) -> list[str]:
        return [block.chart.title if isinstance(block, Figure) else block.title for block in self.detail]


@dataclass(frozen=True)
class Report:
    """One validation."""

    title: str
    source: str
    statement: str
    verdict: str
    totals: ReportTable
    headline: ReportTable
    notices: Sequence[Block]
    """The findings, then the requirements and the author's own words, if any."""
    figures: Sequence[Figure]
    """The charts of the first page."""
    sections: list[Section]
    appendix: Section
    version: str
    recommendation: str = ""
    """The words with which the verdict opens, if it chooses between models."""
    rules: ReportTable | None = None
    """The status of every rule."""
    highlights: Sequence[Remark] = ()
    """What the overview of a pack says of it, after its verdict and rules."""
    particulars: Sequence[tuple[str, str]] = ()
    """Such as its date."""
    models: Sequence[str] = ()
    """Each with its version, if that is known."""
    signatories: Sequence[tuple[str, str]] = ()
    """The role of each, and the name if it is known."""
    pack_title: str = ""

    @property
    def reasons(self) -> str:
        """The rest of the verdict."""
        return self.verdict.removeprefix(self.recommendation)

    @property
    def opening(self) -> list[Block]:
        """The first page's blocks, after the verdict."""
        return [*filter(None, [self.rules]), self.headline, *self.notices]

    @property
    def all_tables(self) -> list[ReportTable]:
        blocks = [*(block for section in self.sections for block in section.blocks), *self.opening]
        return [*self.curve_tables, *(block for block in reversed(blocks) if isinstance(block, ReportTable))]

    @property
    def all_figures(self) -> list[Figure]:
        return [*self.figures, *self.later_figures]

    @property
    def later_figures(self) -> list[Figure]:
        return [block for section in self.sections for block in section.blocks if isinstance(block, Figure)]

    @property
    def curve_tables(self) -> list[ReportTable]:
        """The tables behind the charts, once each."""
        return list({table.title: table for one in self.all_figures for table in one.tables}.values())


class Reportable(Protocol):
    """What a writer is given: one validation, or a pack of them."""

    def to_dict(self) -> dict[str, Any]: ...

    def reports(self, medium: Medium) -> Sequence[Report]: ...
