"""The figures for each level of each ``--by`` column."""

from collections.abc import Iterator
from typing import Self

from riskrank.exhibits.common.exhibit import OUTCOME, Exhibit, Need, PerModel
from riskrank.exhibits.common.findings import Finding
from riskrank.exhibits.common.part_blocks import part_blocks, part_charts
from riskrank.exhibits.common.parts import Part, part_findings, parts_of
from riskrank.exhibits.common.result import Result
from riskrank.exhibits.common.tables import ResultTable
from riskrank.exhibits.common.view import View
from riskrank.portfolio.portfolio import Portfolio
from riskrank.report.blocks import Section


class Segments(Exhibit):
    place = 500
    needs = (OUTCOME, Need(lambda portfolio: portfolio.factors, "No --by column was given."))

    segments: PerModel[dict[str, dict[str, Part]]]
    """By column, and then by level in order."""

    @classmethod
    def compute(cls, portfolio: Portfolio, result: Result) -> Self:
        found: dict[str, dict[str, dict[str, Part]]] = {model.name: {} for model in portfolio.models}
        estimates = portfolio.estimate(portfolio.level_measures, by=portfolio.factors)
        for factor, own in zip(portfolio.factors, estimates, strict=True):
            for model in portfolio.models:
                parts = parts_of(portfolio, model, factor, own)
                found[model.name][factor.name] = {(factor.levels or ())[at]: part for at, part in parts.items()}
        return cls(found)

    def findings(self, result: Result) -> Iterator[Finding]:
        for model, columns in self.segments.items():
            for column, parts in columns.items():
                yield from part_findings(result, "segment", model, column, parts)

    def sections(self, view: View) -> Iterator[Section]:
        blocks = [block for column, parts in self._by_column().items() for block in part_blocks(view, column, parts)]
        lead = "A good overall figure can hide a blind spot. Flags allow for how many levels were looked at."
        yield Section("Segments", lead, blocks)

    def tables(self, view: View) -> dict[str, ResultTable]:
        rows = (
            part.row(model=model, factor=column, level=level)
            for model, columns in self.segments.items()
            for column, parts in columns.items()
            for level, part in parts.items()
        )
        columns = self._by_column().items()
        return {
            "segments": ResultTable(
                rows, lambda: [chart for column, parts in columns for chart in part_charts(view, column, parts)]
            )
        }

    def _by_column(self) -> dict[str, dict[str, dict[str, Part]]]:
        columns = next(iter(self.segments.values()), ())
        return {column: {model: own[column] for model, own in self.segments.items()} for column in columns}
