"""The figures for each level of each ``--by`` column."""

from collections.abc import Iterator, Mapping
from typing import Self

from riskrank.exhibits.common.exhibit import OUTCOME, Exhibit, Need, PerModel
from riskrank.exhibits.common.findings import Finding
from riskrank.exhibits.common.one_way import Segment, level_sums, one_way_chart, one_way_figures, one_way_table
from riskrank.exhibits.common.part_blocks import part_blocks, shown_levels
from riskrank.exhibits.common.parts import part_findings, parts_of
from riskrank.exhibits.common.result import Result
from riskrank.exhibits.common.tables import ResultTable
from riskrank.exhibits.common.view import View
from riskrank.portfolio.portfolio import Portfolio
from riskrank.report.blocks import Block, Figure, ReportTable, Section
from riskrank.report.drawing import Chart

_COLUMNS = (
    *("model", "factor", "level", "exposure", "actual", "expected", "lorenz_gini", "actual_to_expected"),
    *("relative", "relative_low", "relative_high", "flagged"),
)


class Segments(Exhibit):
    needs = (OUTCOME, Need(lambda portfolio: portfolio.factors, "No --by column was given."))

    segments: PerModel[dict[str, dict[str, Segment]]]
    """By column, and then by level in order."""

    @classmethod
    def compute(cls, portfolio: Portfolio, result: Result) -> Self:
        found: dict[str, dict[str, dict[str, Segment]]] = {model.name: {} for model in portfolio.models}
        estimates = portfolio.estimate(portfolio.level_measures, by=portfolio.factors)
        for factor, own, sums in zip(portfolio.factors, estimates, level_sums(portfolio), strict=True):
            for model in portfolio.models:
                more = one_way_figures(portfolio, model, own, sums).items()
                found[model.name][factor.name] = {
                    (factor.levels or ())[at]: Segment(**part.fields(), **{name: each[at] for name, each in more})
                    for at, part in parts_of(portfolio, model, factor, own).items()
                }
        return cls(found)

    def findings(self, result: Result) -> Iterator[Finding]:
        for model, columns in self.segments.items():
            for column, parts in columns.items():
                yield from part_findings(result, "segment", model, column, parts)

    def sections(self, view: View) -> Iterator[Section]:
        blocks: list[Block] = []
        for column, parts in self._by_column().items():
            chart, table = _one_way(view, column, parts)
            blocks += [Figure(chart), table, *part_blocks(view, column, parts)]
        lead = "A good overall figure can hide a segment that the model has wrong. Flags allow for how many were tried."
        yield Section("Segments", lead, blocks)

    def tables(self, view: View) -> dict[str, ResultTable]:
        rows = (
            part.row(model=model, factor=column, level=level)
            for model, columns in self.segments.items()
            for column, parts in columns.items()
            for level, part in parts.items()
        )
        columns = self._by_column().items()
        return {"segments": ResultTable(rows, lambda: [_one_way(view, *each)[0] for each in columns], _COLUMNS)}

    def _by_column(self) -> dict[str, dict[str, dict[str, Segment]]]:
        """Without the columns that have no level with rows."""
        columns = [column for column, levels in next(iter(self.segments.values()), {}).items() if levels]
        return {column: {model: own[column] for model, own in self.segments.items()} for column in columns}


def _one_way(view: View, column: str, parts: Mapping[str, Mapping[str, Segment]]) -> tuple[Chart, ReportTable]:
    shown, note = shown_levels(view, parts, in_time=False)
    models = {model: [levels[level] for level in shown] for model, levels in parts.items()}
    return one_way_chart(view, column, models, shown), one_way_table(view, column, models, shown, note)
