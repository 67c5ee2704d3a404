"""Ranking and level in each period."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Self

import numpy as np

from riskrank.exhibits.common.exhibit import OUTCOME, Exhibit, Need, PerModel
from riskrank.exhibits.common.findings import Finding, first_few, note, passed, warning
from riskrank.exhibits.common.part_blocks import part_blocks, part_charts
from riskrank.exhibits.common.parts import Flag, Part, part_findings, parts_of, ranking_freedom, with_ranking
from riskrank.exhibits.common.result import Result
from riskrank.exhibits.common.scope import Totals
from riskrank.exhibits.common.tables import ResultTable
from riskrank.exhibits.common.view import LEVEL, View, estimates, numbers
from riskrank.exhibits.drift import Drift
from riskrank.exhibits.monitoring.period_mix import first_large_enough
from riskrank.inference.estimates import Estimates, gap_between
from riskrank.inference.intervals import lower_tail
from riskrank.inference.multiplicity import holm
from riskrank.inputs.book import Factor
from riskrank.inputs.labels import MISSING
from riskrank.measures.credit import accuracy_ratio_at, slope_in_year, swing_p, swing_terms
from riskrank.portfolio import thresholds
from riskrank.portfolio.portfolio import Model, Portfolio
from riskrank.records import Estimate, Value
from riskrank.report.blocks import Column, Section
from riskrank.report.formats import FRACTION, P_VALUE

_PENDING = Estimate.undefined("No outcome is known yet for this period.")
_NO_PSI = Estimate.undefined("There are no bands to compare this period on.")


class Period(Part, kw_only=True):
    psi: Estimate
    fall_p: Value


class Periods(Exhibit):
    needs = (OUTCOME, Need(lambda portfolio: portfolio.book.period, "No --period column was given."))

    periods: PerModel[dict[str, Period]]
    fall_from: str | None = None
    """The period that a fall in ranking is measured from."""
    within_swing: PerModel[list[str]] = {}
    """The periods whose A/E stands apart, but by no more than the asset correlation allows."""

    @classmethod
    def compute(cls, portfolio: Portfolio, result: Result) -> Self:
        factor = portfolio.book.period
        assert factor
        names, (found,) = factor.levels or (), portfolio.estimate(portfolio.level_measures, by=[factor])
        first = first_large_enough({at: cases for at, cases in enumerate(found.study.totals.units) if cases}, names)
        periods, within_swing = {}, {}
        for model in portfolio.models:
            parts = parts_of(portfolio, model, factor, found)
            if swings := _clear_swings(portfolio, model, factor, parts):
                within_swing[model.name] = [names[at] for at in swings]
            fall_p = {} if first is None else _test_falls(portfolio, model, found, parts, first, names)
            if first is not None and portfolio.settings.correlation:
                _clear_weak_years(parts, first, portfolio.settings.correlation)
            periods[model.name] = dict(_with_drift(portfolio, result[Drift], model, parts, fall_p))
        return cls(periods, None if first is None else names[first], within_swing)

    def findings(self, result: Result) -> Iterator[Finding]:
        column = str(result.scope.factors.period)
        for model, periods in self.periods.items():
            yield from part_findings(result, "period", model, column, periods)
            if fallen := with_ranking(result, periods, "fall"):
                message = (
                    f"For {model}, the Gini is below that of {self.fall_from} where {column} is {first_few(fallen)}."
                )
                yield warning("period_fall", model, message, "Check that the period is fully developed, then refit.")
            elif any(period.fall_p is not None for period in periods.values()):
                yield passed("period_fall", model, f"Its ranking has not clearly fallen since {self.fall_from}.")
        for model, names in self.within_swing.items():
            message = (
                f"For {model}, A/E stands apart where {column} is {first_few(names)}, but by no more than good and bad "
                f"years give at an asset correlation of {result.settings.correlation:g}."
            )
            yield note("period_within_swing", model, message)

    def sections(self, view: View) -> Iterator[Section]:
        def against_first(rows: Sequence[Period]) -> list[Column]:
            psi = estimates("PSI", [row.psi for row in rows], FRACTION)
            return [psi, numbers("p of a fall", [row.fall_p for row in rows], P_VALUE)]

        if not self.periods:
            return
        first, drift = self.fall_from or "the first period", view.result[Drift]
        notes = [f"PSI is against {drift.reference if Drift in view.result else first}, and a fall is from {first}."]
        column = str(view.result.scope.factors.period)
        blocks = part_blocks(view, column, self.periods, in_time=True, more_columns=against_first, more_notes=notes)
        yield Section("Over time", "Whether ranking and level hold from one period to the next.", list(blocks))

    def tables(self, view: View) -> dict[str, ResultTable]:
        rows = (
            period.row(model=model, period=name) for model, own in self.periods.items() for name, period in own.items()
        )
        column = str(view.result.scope.factors.period)
        return {"periods": ResultTable(rows, lambda: part_charts(view, column, self.periods, in_time=True))}


def _clear_swings(portfolio: Portfolio, model: Model, factor: Factor, parts: Mapping[int, Part]) -> list[int]:
    """Take the flag off each period whose A/E a good or bad year can explain, and return those."""
    flagged, key = [at for at, part in parts.items() if "level" in part.flags], model.key
    if not (flagged and portfolio.settings.correlation):
        return []
    reads = ["count", "exposure", "actual", key]
    totals = portfolio.sums(reads, lambda batch: swing_terms(*(batch[name] for name in reads)), factor)
    p = 2 * np.minimum(*swing_p(totals[:, flagged], portfolio.settings.correlation)) * len(parts)
    swings = [at for at, own in zip(flagged, p, strict=True) if own >= thresholds.PART_LEVEL.alpha]
    for at in swings:
        parts[at].flags.remove("level")
    return swings


def _clear_weak_years(parts: Mapping[int, Part], first: int, correlation: float) -> None:
    """Any model ranks less well in a bad year. Keep a flag on ranking only where that does not explain it."""
    figures = {at: part.measures["accuracy_ratio"] for at, part in parts.items()}
    slopes, standardised = {}, {}
    for at, part in parts.items():
        rate = part.totals.rate or 0.0
        slopes[at] = slope_in_year(rate / (part.measures[LEVEL].value or 1.0), rate, correlation)
        standardised[at] = accuracy_ratio_at(1 / slopes[at], figures[at].value or 0.0)
    usual = float(np.median([standardised[at] for at, figure in figures.items() if figure.se] or 0.0))
    references: dict[Flag, tuple[float, Value]] = {
        "fall": (standardised[first], figures[first].se),
        "ranking": (usual, 0),
    }
    for at, part in parts.items():
        for flag, (reference, se) in references.items():
            shortfall = accuracy_ratio_at(slopes[at], reference) - (figures[at].value or 0.0)
            margin = 2 * np.hypot(figures[at].se or 0.0, se or 0.0) + thresholds.PERIOD_FALL.least
            if flag in part.flags and shortfall < margin:
                part.flags.remove(flag)


def _test_falls(
    portfolio: Portfolio, model: Model, found: Estimates, parts: Mapping[int, Part], first: int, names: Sequence[str]
) -> dict[int, float]:
    """Flag the later periods whose ranking has fallen, and return the p of each."""
    measure, fall_p, changes = portfolio.target.ranking, {}, {}
    for at in [at for at, part in parts.items() if at > first and names[at] != MISSING and part.measures[measure].se]:
        freedom = min(ranking_freedom(portfolio, model, found, each) for each in (first, at))
        change = gap_between(parts[at].measures[measure], parts[first].measures[measure], freedom)
        if change.se and change.value is not None:
            fall_p[at], changes[at] = lower_tail(change.value / change.se, freedom), change.value
    alpha, least = thresholds.PERIOD_FALL
    for at, p in zip(fall_p, holm(list(fall_p.values())), strict=True):
        if p < alpha and changes[at] <= -least and all(parts[each].can_be_tested(measure) for each in (first, at)):
            parts[at].flags.append("fall")
    return fall_p


def _with_drift(
    portfolio: Portfolio, drift: Drift, model: Model, parts: Mapping[int, Part], fall_p: Mapping[int, float]
) -> Iterator[tuple[str, Period]]:
    """In order, with those that have no outcome yet."""
    assert portfolio.book.period
    shifts = {shift.period: shift for shift in drift.drift if shift.is_prediction and shift.column == model.name}
    trends = {trend.period: trend for trend in drift.trends}
    for at, name in enumerate(portfolio.book.period.levels or ()):
        part, shift = parts.get(at), shifts.get(name)
        if part is None and name in trends:
            totals = Totals(round(trends[name].cases), None, trends[name].exposure, None, 0)
            part = Part(totals, {measure.name: _PENDING for measure in portfolio.level_measures}, [], [])
        if part:
            part.flags.extend(["shift"] if shift and shift.flagged else [])
            psi = Estimate(value=shift.psi, se=None, low=None, high=None) if shift else _NO_PSI
            yield name, Period(**part.fields(), psi=psi, fall_p=fall_p.get(at))
