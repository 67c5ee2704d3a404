"""Whether the predictions are right in level, from the lowest to the highest."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Self

import numpy as np
from scipy.special import ndtri

from riskrank.exhibits.common.exhibit import Exhibit, PerModel
from riskrank.exhibits.common.findings import Finding, in_words, note, passed, problem, warning
from riskrank.exhibits.common.result import Result
from riskrank.exhibits.common.tables import ResultTable, points_of, row_of
from riskrank.exhibits.common.view import LEVEL, View, cell, labels
from riskrank.exhibits.lift import Lift, as_capped
from riskrank.exhibits.ranking import Ranking
from riskrank.inference.measure import Jobs, Measure
from riskrank.measures.calibration import decomposition, reliability_table
from riskrank.measures.consistency import consistency
from riskrank.measures.credit import slope_in_year, swing_p, swing_terms
from riskrank.measures.level import ACTUAL_TO_EXPECTED
from riskrank.measures.line import INTERCEPT, SLOPE, expected_of_groups, rated_runs
from riskrank.measures.scores import costs_in, score_named
from riskrank.portfolio import thresholds
from riskrank.portfolio.judged import scale_shown, spread_column
from riskrank.portfolio.portfolio import Model, Portfolio
from riskrank.ranking.bands import between, equal_shares
from riskrank.ranking.hull import isotonic
from riskrank.ranking.rows import Floats
from riskrank.records import Estimate, Record, Value
from riskrank.report import charts, formats
from riskrank.report.blocks import Block, Column, Figure, Number, ReportTable, Section

_LINE = (SLOPE, INTERCEPT)
_SPLIT = ("miscalibration", "discrimination", "uncertainty")
_NO_DISTRIBUTION = "A mean alone gives no distribution for money, so this exists only for counts and events."
_MOST_POINTS = 500
_ONE_YEAR = "A good or bad year also moves the slope a little. See whether other periods show it, before any change."


class ReliabilityPoints(Record):
    predicted_rate: list[Value]
    observed_rate: list[Value]


class RightRange(Record):
    """Where the reliability curve of a right model would lie."""

    predicted_rate: list[Value]
    low: list[Value]
    high: list[Value]


class Fit(Record):
    measures: dict[str, Estimate]
    score: str
    """The measure that was split."""
    p: Value
    """How often a right model shows as much miscalibration."""
    band: RightRange | None
    reliability: ReliabilityPoints


def too_low_or_high(actual_to_expected: Estimate) -> str:
    return "too low" if (actual_to_expected.value or 0) > 1 else "too high"


class Calibration(Exhibit):
    calibration: PerModel[Fit]
    off_level: list[str] = []
    """The models whose predictions are clearly too high or too low."""
    no_rates: PerModel[str] = {}
    """Why a model's level is not judged."""
    swing_p: PerModel[float] = {}
    """With an asset correlation: the two-sided chance that one good or bad year gives such a level."""

    @classmethod
    def takes(cls, portfolio: Portfolio, model: Model | None) -> Jobs:
        if model is None or model.no_rates:
            return {}
        jobs: Jobs = {"blocks": isotonic(*portfolio.conventions.rated).deriving("expected", expected_of_groups)}
        if portfolio.target.kind != "counts":
            return jobs
        return {**jobs, "dispersion": between(equal_shares(10), ("actual", "exposure", spread_column(model.key)))}

    @classmethod
    def more_measures(cls, portfolio: Portfolio) -> Sequence[Measure]:
        return _LINE if portfolio.target.is_counted else ()

    @classmethod
    def compute(cls, portfolio: Portfolio, result: Result) -> Self:
        models, alpha = portfolio.rated_models, thresholds.OFF_LEVEL.alpha
        swings = {model.name: _swing_p(portfolio, model) for model in models if portfolio.settings.correlation}
        return cls(
            {model.name: _fit(portfolio, model) for model in models},
            [model.name for model in models if _is_off_level(portfolio, model) and swings.get(model.name, 0) < alpha],
            {model.name: model.no_rates for model in portfolio.models if model.no_rates},
            swings,
        )

    def is_a_swing(self, model: str) -> bool:
        """Whether one good or bad year explains its level."""
        return self.swing_p.get(model, 0) >= thresholds.OFF_LEVEL.alpha

    def findings(self, result: Result) -> Iterator[Finding]:
        for name, reason in self.no_rates.items():
            yield note("no_level", name, f"The level of {name} is not judged. {reason}")
        for name, fit in self.calibration.items():
            level, ranks = result[Ranking].measures[name][LEVEL], result[Ranking].ranks(result, name)
            if name in self.off_level:
                yield _level_finding(result, name, level, ranks)
            elif self.is_a_swing(name) and level.low is not None and not level.low <= 1 <= (level.high or 1):
                message = (
                    f"The A/E of {name} is {level.value:.2f}, which one year can give at an asset correlation of "
                    f"{result.settings.correlation:g} (p = {self.swing_p[name]:.2f})."
                )
                yield note("level_swing", name, message, "Judge a long-run PD over several periods, with --period.")
            elif level.low is not None:
                yield passed("off_level", name, "Its predictions are not clearly too high or too low in total.")
            # A cap takes more from the riskiest rows, so right rates look too spread against capped losses.
            is_comparable = not result.settings.cap or result.settings.predicted_capped
            if spread := _wrong_spread(result, name, fit) if ranks and is_comparable else None:
                yield spread.replace(advice=_ONE_YEAR) if result.settings.correlation else spread
            elif name not in self.off_level and not self.is_a_swing(name) and _strays(fit):
                message = (
                    f"The rates of {name} stray further from the observed ones than chance explains (p = {fit.p:.3f})."
                )
                yield warning("miscalibrated", name, message, "See on the reliability curve where, and recalibrate.")

    def sections(self, view: View) -> Iterator[Section]:
        blocks: list[Block] = [*self._figures(view), self._table(view)] if self.calibration else []
        yield Section(
            "Calibration", "A model multiplied by ten keeps its ranking. These checks look at the level.", blocks
        )

    def tables(self, view: View) -> dict[str, ResultTable]:
        fits = self.calibration.items()
        return {
            "calibration": ResultTable(
                row_of(figure, model=model, measure=name) | {"p": fit.p if name == _SPLIT[0] else None}
                for model, fit in fits
                for name, figure in fit.measures.items()
            ),
            "reliability": ResultTable(
                (point for model, fit in fits for point in points_of(fit.reliability, model=model)),
                lambda: [figure.chart for figure in self._figures(view)],
            ),
        }

    def _figures(self, view: View) -> Iterator[Figure]:
        for model, fit in self.calibration.items():
            curve, bands = fit.reliability, view.result[Lift].lift.get(model)
            right, seen = fit.band.fields() if fit.band else None, view.banded(model, bands).data if bands else None
            style = view.rate_style(curve.predicted_rate)
            columns = [
                ("Predicted rate", curve.predicted_rate, style),
                ("Actual rate, fitted", curve.observed_rate, style),
            ]
            chart = charts.reliability(view.drawn(model, curve), view.words, right, seen)
            yield Figure(as_capped(view, chart), [view.curve_table(f"Reliability: {model}", columns)])

    def _table(self, view: View) -> ReportTable:
        fits = list(self.calibration.values())
        # Money has no calibration line, so there the rows would hold nothing but a reason.
        line = _LINE if view.target.is_counted else ()
        split = formats.fitted([fit.measures[name].value for fit in fits for name in _SPLIT[:2]], 3)
        cells = {
            measure.label: [cell(fit.measures[measure.name], formats.FRACTION) for fit in fits] for measure in line
        }
        cells |= {name.capitalize(): [cell(fit.measures[name], split) for fit in fits] for name in _SPLIT}
        notes = (
            ["A right model has slope 1 and intercept 0; a slope below 1 means that its rates are too spread."]
            if line
            else []
        )
        notes.append(f"{view.label(fits[0].score)} = miscalibration - discrimination + uncertainty.")
        if any(fit.p is not None for fit in fits):
            cells["p of miscalibration"] = [Number(fit.p, formats.FRACTION) for fit in fits]
            notes.append("p is how often a right model shows as much miscalibration.")
        columns = [Column(model, [row[at] for row in cells.values()]) for at, model in enumerate(self.calibration)]
        return ReportTable("Calibration measures", [labels("Measure", cells), *columns], [" ".join(notes)])


def _fit(portfolio: Portfolio, model: Model) -> Fit:
    study, target, blocks = portfolio.whole.study, portfolio.target, portfolio.taken(model)["blocks"]
    score = score_named(target.scores[0], portfolio.conventions.power)
    costs = costs_in(study, model.key, score)

    def part(name: str) -> float:
        return float(getattr(decomposition(score, blocks, costs.cost[0], costs.own_cost[0]), name))

    measures = {
        measure.name: portfolio.figure(model, measure) if target.is_counted else Estimate.undefined(_NO_DISTRIBUTION)
        for measure in _LINE
    }
    measures |= {name: Estimate.of(partial(part, name)) for name in _SPLIT}
    curve = reliability_table(blocks | {"expected": blocks["expected"] * scale_shown(portfolio, model)})
    shown = np.unique(np.linspace(0, len(curve) - 1, _MOST_POINTS).round().astype(np.intp))
    points = ReliabilityPoints(curve.predicted_rate[shown].tolist(), curve.observed_rate[shown].tolist())
    are_independent = not (portfolio.settings.weight or portfolio.settings.cluster)
    if not (target.is_counted and are_independent and measures["miscalibration"].value is not None):
        return Fit(measures, score.name, None, None, points)
    right = consistency(
        rated_runs(study, model.key), score, None if target.is_events else _dispersions(portfolio, model)
    )
    band = RightRange(right.predicted_rate.tolist(), right.low.tolist(), right.high.tolist())
    return Fit(measures, score.name, right.p, band, points)


def _dispersions(portfolio: Portfolio, model: Model) -> Floats:
    """Of the counts in ten even bands. Riskier rows and fleets vary more than the portfolio, which is the least."""
    claims, bands = portfolio.whole.claims(model.key), portfolio.taken(model)["dispersion"]
    with np.errstate(all="ignore"):
        own = claims.variance(bands["actual"], bands[spread_column(model.key)], bands["exposure"]) / bands["actual"]
    dispersions: Floats = np.fmax(own, claims.dispersion)
    return dispersions


def _swing_p(portfolio: Portfolio, model: Model) -> float:
    reads = "count", "exposure", "actual", model.key
    totals = portfolio.sums(reads, lambda batch: swing_terms(*(batch[name] for name in reads)))
    return float(np.fmin(1, 2 * np.minimum(*swing_p(totals, portfolio.settings.correlation or 0)))[0])


def _level_finding(result: Result, name: str, level: Estimate, ranks: bool) -> Finding:
    subject = f"{name} ranks well, but its predictions" if ranks else f"The predictions of {name}"
    message = f"{subject} are {too_low_or_high(level)} (A/E {in_words(level, 2)})."
    advice = "Check the units of the predictions, then rescale them to the observed total."
    if result.target.is_events and result.settings.correlation:
        message += f" One year does not explain that at an asset correlation of {result.settings.correlation:g}."
        advice = "Check the definition of the event and its horizon, then review the calibration."
    elif result.target.is_events:
        message += " That is true of the events observed, and does not show that a long-run PD is wrong."
        advice = (
            "If the PD is meant for this period, find the cause. If it is a long-run PD, pass --correlation, which "
            "allows for good and bad years."
        )
    elif result.target.is_credit:
        advice = "Review the estimates. Downturn estimates are meant to lie above most years' realised values."
    elif result.settings.cap and not result.settings.predicted_capped and (level.value or 0) > 1:
        advice = f"If they are of capped loss, pass --predicted-capped. If not, {advice[0].lower()}{advice[1:]}"
    actual = result.scope.totals.actual or 0.0
    is_prudent = result.target.kind == "shares" and (level.value or 0) < 1
    return (warning if is_prudent else problem)(
        "off_level", name, message, advice, actual - actual / level.value if level.value else None
    )


def _is_off_level(portfolio: Portfolio, model: Model) -> bool:
    alpha, least = thresholds.OFF_LEVEL
    if portfolio.figure(model, ACTUAL_TO_EXPECTED).low is None:
        return False
    level = portfolio.whole.interval(model.key, ACTUAL_TO_EXPECTED, level=1 - alpha)
    return (level.low > 1 or level.high < 1) and abs(level.value - 1) >= least


def _wrong_spread(result: Result, name: str, fit: Fit) -> Finding | None:
    """Counts and events have a slope. For money, a Gini away from the expected one is the same sign."""
    if result.target.is_counted:
        seen, right, (alpha, least) = fit.measures[SLOPE.name], 1.0, thresholds.SLOPE
        evidence = f"its calibration slope is {in_words(seen, 2)}"
        if (correlation := result.settings.correlation) and seen.value is not None:
            # Good years steepen the slope of a right long-run PD, and bad years flatten it.
            rate, level = result.scope.totals.rate or 0.0, result[Ranking].measures[name][LEVEL].value or 1.0
            in_year = slope_in_year(rate / level, rate, correlation)
            right = float(np.median([seen.value, min(1, in_year) - least, max(1, in_year) + least]))
    else:
        measures, (alpha, least) = result[Ranking].measures[name], thresholds.GINI_AGAINST_EXPECTED
        seen, right = measures["lorenz_gini"], measures["expected_gini"].value or 0.0
        evidence = f"its Lorenz Gini is {in_words(seen)}, where right rates would give {right:.3f}"
    if seen.value is None or seen.low is None or seen.high is None:
        return None
    margin = (seen.high - seen.low) / 2 * ndtri(alpha / 2) / ndtri(0.025)
    if abs(seen.value - right) <= max(margin, least):
        return None
    if seen.value < right:
        message = f"{name} spreads its rates too widely: {evidence}."
        return warning("too_spread", name, message, "Pull them towards the mean, or recalibrate.")
    message = f"{name} spreads its rates too narrowly: {evidence}."
    return warning("too_flat", name, message, "Stretch them away from the mean, or recalibrate.")


def _strays(fit: Fit) -> bool:
    alpha, least = thresholds.MISCALIBRATION
    miscalibration, discrimination = (fit.measures[name].value or 0.0 for name in _SPLIT[:2])
    return fit.p is not None and fit.p <= alpha and miscalibration > least * discrimination
