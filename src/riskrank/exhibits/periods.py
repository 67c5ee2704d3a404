"""Change over time, against the first period."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Self

from riskrank.exhibits.common.exhibit import OUTCOME, Exhibit, Need, PerModel
from riskrank.exhibits.common.findings import Finding, first_few, warning
from riskrank.exhibits.common.part_blocks import part_blocks, part_charts
from riskrank.exhibits.common.parts import Part, part_findings, parts_of, ranking_freedom, with_ranking
from riskrank.exhibits.common.result import Result
from riskrank.exhibits.common.tables import ResultTable
from riskrank.exhibits.common.view import View, estimates, numbers
from riskrank.inference.estimates import Estimates, gap_between
from riskrank.inference.intervals import lower_tail
from riskrank.inference.multiplicity import holm
from riskrank.inputs.book import Factor
from riskrank.inputs.labels import MISSING
from riskrank.measures.stability import band_names, psi_of
from riskrank.portfolio import thresholds
from riskrank.portfolio.by_level import levels_in
from riskrank.portfolio.portfolio import Model, Portfolio
from riskrank.ranking.bands import quantiles
from riskrank.ranking.rows import Batch, Floats
from riskrank.ranking.walk import walk
from riskrank.records import Estimate, Value
from riskrank.report.blocks import Column, Section
from riskrank.report.formats import FRACTION, P_VALUE

PSI_BANDS = 10


class Period(Part, kw_only=True):
    psi: Estimate
    fall_p: Value


class Periods(Exhibit):
    place = 600
    needs = (OUTCOME, Need(lambda portfolio: portfolio.book.period, "No --period column was given."))

    periods: PerModel[dict[str, Period]]

    @classmethod
    def compute(cls, portfolio: Portfolio, result: Result) -> Self:
        factor = portfolio.book.period
        assert factor
        (found,) = portfolio.estimate(portfolio.level_measures, by=[factor])
        return cls({model.name: _periods_of(portfolio, model, factor, found) for model in portfolio.models})

    def findings(self, result: Result) -> Iterator[Finding]:
        column = str(result.scope.factors.period)
        for model, periods in self.periods.items():
            yield from part_findings(result, "period", model, column, periods)
            if fallen := with_ranking(result, periods, "fall"):
                message = f"For {model}, the Gini is below the first period's where {column} is {first_few(fallen)}."
                yield warning("period_fall", model, message, "Check that the period is fully developed, then refit.")
            shifted = [
                f"{name} (PSI {'infinite' if period.psi.value is None else f'{period.psi.value:.2f}'})"
                for name, period in periods.items()
                if "shift" in period.flags
            ]
            if shifted:
                message = f"For {model}, the predictions have shifted where {column} is {first_few(shifted)}."
                yield warning("period_shift", model, message, "Find out if the business or the data changed.")

    def sections(self, view: View) -> Iterator[Section]:
        def against_first(rows: Sequence[Period]) -> list[Column]:
            psi = estimates("PSI", [row.psi for row in rows], FRACTION)
            return [psi, numbers("p of a fall", [row.fall_p for row in rows], P_VALUE)]

        column, notes = (
            str(view.result.scope.factors.period),
            ["PSI and the test for a fall in ranking are against the first period."],
        )
        blocks = part_blocks(view, column, self.periods, in_time=True, more_columns=against_first, more_notes=notes)
        lead = "Whether ranking and level hold, and whether the predictions drift from the first period."
        yield Section("Over time", lead, list(blocks) if self.periods else [])

    def tables(self, view: View) -> dict[str, ResultTable]:
        rows = (
            period.row(model=model, period=name) for model, own in self.periods.items() for name, period in own.items()
        )
        column = str(view.result.scope.factors.period)
        return {"periods": ResultTable(rows, lambda: part_charts(view, column, self.periods, in_time=True))}


def _periods_of(portfolio: Portfolio, model: Model, factor: Factor, found: Estimates) -> dict[str, Period]:
    parts, names = parts_of(portfolio, model, factor, found), factor.levels or ()
    if not parts:
        return {}
    first, measure = next(iter(parts)), portfolio.target.ranking
    later = [at for at in parts if at != first and names[at] != MISSING]
    weights, bands = _weights_by_band(portfolio, model, factor, first)
    for at in later:
        if _has_shifted(weights[first], weights[at], parts[first].totals.rows, parts[at].totals.rows):
            parts[at].flags.append("shift")
    fall_p, changes = {}, {}
    for at in [at for at in later if parts[at].measures[measure].se]:
        freedom = min(ranking_freedom(portfolio, model, found, each) for each in (first, at))
        change = gap_between(parts[at].measures[measure], parts[first].measures[measure], freedom)
        if change.se and change.value is not None:
            fall_p[at], changes[at] = lower_tail(change.value / change.se, freedom), change.value
    alpha, least = thresholds.PERIOD_FALL
    for at, p in zip(fall_p, holm(list(fall_p.values())), strict=True):
        if p < alpha and changes[at] <= -least and all(parts[each].can_be_tested(measure) for each in (first, at)):
            parts[at].flags.append("fall")
    return {
        names[at]: Period(
            **part.fields(), psi=Estimate.of(partial(psi_of, weights[first], weights[at], bands)), fall_p=fall_p.get(at)
        )
        for at, part in parts.items()
    }


def _weights_by_band(portfolio: Portfolio, model: Model, factor: Factor, first: int) -> tuple[Floats, list[str]]:
    """The rows of each period in each band of the first period's predictions, as given."""
    levels, key, sign = levels_in(factor), model.key, -1.0 if model.safer else 1.0
    reads = [key, "cases", *levels.reads]

    def reference(batch: Batch) -> Batch:
        return {key: sign * batch[key] + 0.0, "cases": batch["cases"] * (levels.of(batch) == first)}

    rows = portfolio.rows.extend(reference, reads, [key, "cases"]).select([key, "cases"])
    edges = walk(rows, key, {"edges": quantiles(PSI_BANDS, "cases")}).results["edges"]

    def by_band(batch: Batch) -> list[Floats]:
        band = edges.searchsorted(sign * batch[key])
        return [batch["cases"] * (band == index) for index in range(len(edges) + 1)]

    return portfolio.sums(reads, by_band, factor).T, band_names(edges)


def _has_shifted(reference: Floats, current: Floats, reference_rows: int, current_rows: int) -> bool:
    """Whether PSI is large after taking off three times what chance gives. Half a row fills each empty band."""
    filled = [
        weights / weights.sum() * rows + 0.5 for weights, rows in ((reference, reference_rows), (current, current_rows))
    ]
    chance = (len(reference) - 1) * (1 / reference_rows + 1 / current_rows)
    return psi_of(filled[0], filled[1], []) - 3 * chance > thresholds.PERIOD_SHIFT.least
