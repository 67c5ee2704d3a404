"""The order of a whole document, and the places in it that can be linked to."""

from collections.abc import Sequence
from typing import NamedTuple

from riskrank.report.blocks import Block, Report


class Chapter(NamedTuple):
    anchor: str
    title: str
    lead: str
    blocks: Sequence[Block]
    detail: str = ""
    """The anchor of the detail behind it."""


class Part(NamedTuple):
    """One report in its place."""

    report: Report
    anchor: str
    particulars: Sequence[tuple[str, str]]
    """Those that the overview of a pack does not give."""

    @property
    def anchors(self) -> dict[str, str]:
        """Of each section, by its title."""
        sections = [*self.report.sections, self.report.appendix]
        return {section.title: f"{self.anchor}-{number}" for number, section in enumerate(sections, 1)}

    @property
    def front(self) -> list[Chapter]:
        """On paper, the argument of each section."""
        return [
            Chapter(anchor, one.title, one.lead, one.argument, f"{anchor}-detail" if one.detail else "")
            for one in self.report.sections
            if one.argument and (anchor := self.anchors[one.title])
        ]

    @property
    def back(self) -> list[Chapter]:
        """On paper, the detail of each section, the points of the curves and the appendix."""
        chapters = [
            Chapter(f"{self.anchors[one.title]}-detail", f"{one.title}: detail", "", one.detail)
            if one.argument
            else Chapter(self.anchors[one.title], *one)
            for one in self.report.sections
            if one.detail
        ]
        if curves := self.report.curve_tables:
            chapters.append(Chapter(f"{self.anchor}-curves", "The figures behind the charts", "", curves))
        return [*chapters, Chapter(self.anchors[self.report.appendix.title], *self.report.appendix)]


class Document:
    """One report, or a pack that opens with an overview and is signed once."""

    def __init__(self, reports: Sequence[Report]) -> None:
        first = reports[0]
        self.is_pack = len(reports) > 1
        self.title = (first.pack_title or "Model validation") if self.is_pack else first.title
        self.version = first.version
        shared = [fact for fact in first.particulars if all(fact in one.particulars for one in reports)]
        models = dict.fromkeys(model for one in reports for model in one.models)
        self.particulars = [*shared, ("Models", "; ".join(models))] if models else shared
        self.signatories = list(dict.fromkeys(signatory for one in reports for signatory in one.signatories))
        self.parts = [
            Part(one, f"part-{number}", [fact for fact in one.particulars if fact not in shared])
            for number, one in enumerate(reports, 1)
        ]
