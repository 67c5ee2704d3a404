"""One model against the baseline: what has changed, how much of that the new mix explains, and what to do."""

import math
from collections.abc import Mapping
from typing import Literal

import numpy as np
from scipy.special import ndtr, ndtri

from riskrank.exhibits.calibration import Calibration
from riskrank.exhibits.common.findings import in_words
from riskrank.exhibits.common.result import Result
from riskrank.exhibits.common.view import LEVEL
from riskrank.exhibits.cutoffs import Cutoffs
from riskrank.exhibits.mix import Mix
from riskrank.exhibits.ranking import Ranking
from riskrank.measures.line import SLOPE
from riskrank.measures.lorenz import EXPECTED_GINI
from riskrank.portfolio import thresholds
from riskrank.portfolio.portfolio import Model, Portfolio
from riskrank.portfolio.thresholds import CHANGE_SINCE_BASELINE, FALL_BEYOND_MIX
from riskrank.ranking.balance import summarise
from riskrank.records import Difference, Estimate, Record, Value

TELLING_MARGIN = 0.1
"""If the interval of the change in Gini reaches further than this below it, even a large fall could be hidden."""

Decision = Literal["no_change", "recalibrate", "refit", "too_early"]
_Z = float(ndtri(0.975))


class ThenAndNow(Record):
    then: Estimate
    now: Estimate | None
    change: Difference | None


class ApprovalThenAndNow(Record):
    cutoff: float
    approval_then: float
    approval_now: float


class SinceBaseline(Record):
    """One model since the baseline."""

    against: str
    measures: dict[str, ThenAndNow]
    mean_prediction_change: Value
    """As a share."""
    if_right: Value
    """The ranking measure to expect on the new mix if the predictions are right."""
    judged_on: str
    """The measure in which a fall is looked for."""
    on_new_mix: Value
    """The baseline's figure for it, moved by as much as the new mix explains."""
    beyond_mix: Difference | None
    approvals: list[ApprovalThenAndNow]
    decision: Decision
    reason: str


def since_baseline(portfolio: Portfolio, result: Result, model: Model) -> SinceBaseline:
    baseline: Result = portfolio.baseline
    against = baseline.counterpart(model.name)
    then, now = _figures(baseline, against), _figures(result, model.name)
    shown = [*portfolio.target.leading, "pooled_gini", "ks", SLOPE.name, portfolio.target.scores[0]]
    measures = {
        name: ThenAndNow(then[name], now.get(name), _change(then[name], now[name]) if name in now else None)
        for name in shown
        if name in then and then[name].value is not None
    }
    gini = "pooled_gini" if "pooled_gini" in measures and "pooled_gini" in now else result.ranking
    mean_then, mean_now = _mean_prediction(baseline, against), _mean_prediction(result, model.name)
    if_right = _as_ranking(portfolio, portfolio.figure(model, EXPECTED_GINI).value, mean_now)
    promised = _as_ranking(portfolio, then[EXPECTED_GINI.name].value, mean_then) if then else None
    kept = if_right / promised if if_right and promised else _kept_by_score(baseline, against, result, model.name)
    expected = _scaled(then[gini], kept) if gini in measures else None
    beyond = _change(expected, now[gini]) if expected and gini in now else None
    return SinceBaseline(
        against,
        measures,
        mean_now / mean_then - 1 if mean_now and mean_then else None,
        if_right,
        gini,
        expected.value if expected else None,
        beyond,
        _approvals(baseline, against, result, model.name),
        *_decision(result, model.name, measures, gini, beyond),
    )


def _decision(
    result: Result, model: str, measures: Mapping[str, ThenAndNow], gini: str, beyond: Difference | None
) -> tuple[Decision, str]:
    if Ranking not in result:
        return "too_early", "no outcome is known yet"
    words = result.ranking_words if gini == result.ranking else "pooled Gini"
    if beyond and _has_fallen(beyond):
        return "refit", f"the {words} has fallen by more than the new mix explains ({in_words(beyond, sign='+')})"
    level, slope = measures.get(LEVEL), measures.get(SLOPE.name)
    if level and model in result[Calibration].off_level and _has_moved(level):
        return "recalibrate", f"A/E has gone from {level.then.value:.2f} to {level.now and level.now.value:.2f}"
    if slope and _has_moved(slope) and slope.now and not (slope.now.low or 0) <= 1 <= (slope.now.high or 1):
        return "recalibrate", f"the calibration slope has gone from {slope.then.value:.2f} to {slope.now.value:.2f}"
    if (
        beyond is None
        or beyond.value is None
        or beyond.low is None
        or result.scope.totals.events < thresholds.FEW_EVENTS
    ):
        return "too_early", "there are too few outcomes to test"
    if beyond.value - beyond.low > TELLING_MARGIN:
        return "too_early", f"these outcomes could hide a fall of {beyond.value - beyond.low:.2f} in the {words}"
    if (change := measures[gini].change) and _has_fallen(change):
        return "no_change", f"the {words} is {-(change.value or 0):.3f} lower, but the new mix explains that"
    return "no_change", "neither ranking nor calibration is clearly worse"


def _has_fallen(change: Difference) -> bool:
    alpha, least = FALL_BEYOND_MIX
    return change.p is not None and change.p / 2 < alpha and (change.value or 0) <= -least


def _has_moved(ratio: ThenAndNow) -> bool:
    """Whether a figure that should be 1 has clearly changed, and for the worse."""
    if not (ratio.now and ratio.change) or ratio.change.p is None:
        return False
    alpha, least = CHANGE_SINCE_BASELINE
    is_further = abs((ratio.now.value or 0) - 1) > abs((ratio.then.value or 0) - 1)
    return ratio.change.p < alpha and abs(ratio.change.value or 0) >= least and is_further


def _approvals(baseline: Result, against: str, result: Result, model: str) -> list[ApprovalThenAndNow]:
    then, now = (
        {row.cutoff: 1 - row.selection_rate for row in rows if row.selection_rate is not None}
        for rows in (baseline[Cutoffs].cutoffs.get(against, []), result[Cutoffs].cutoffs.get(model, []))
    )
    return [ApprovalThenAndNow(cutoff, then[cutoff], now[cutoff]) for cutoff in now if cutoff in then]


def _figures(result: Result, model: str) -> dict[str, Estimate]:
    fit = result[Calibration].calibration.get(model)
    found = {**result[Ranking].measures.get(model, {}), **(fit.measures if fit else {})}
    return {
        name: Estimate(**{key: getattr(each, key) for key in Estimate.__struct_fields__})
        for name, each in found.items()
    }


def _change(then: Estimate, now: Estimate) -> Difference:
    """The limits are built from the two intervals, which keeps their skew (the MOVER of Zou and Donner)."""
    if then.value is None or now.value is None:
        return Difference.undefined(str(now.reason or then.reason))
    change = now.value - then.value
    if then.low is None or then.high is None or now.low is None or now.high is None:
        return Difference.of(lambda: change, now.reason or then.reason)
    below = math.hypot(now.value - now.low, then.high - then.value)
    above = math.hypot(now.high - now.value, then.value - then.low)
    toward_zero = below if change > 0 else above
    p = 2 * ndtr(-abs(change) * _Z / toward_zero) if toward_zero else None
    return Difference(
        value=change, se=math.hypot(then.se or 0, now.se or 0), low=change - below, high=change + above, p=p
    )


def _scaled(figure: Estimate, factor: float) -> Estimate:
    return figure.replace(
        **{name: value * factor for name, value in figure.fields().items() if isinstance(value, float)}
    )


def _mean_prediction(result: Result, model: str) -> Value:
    spread = result[Mix].spread(model, is_prediction=True)
    if spread and model in spread.expected:
        return sum(each or 0.0 for each in spread.expected[model]) / (sum(spread.exposure) or math.nan)
    level, rate = _figures(result, model).get(LEVEL), result.scope.totals.rate
    return rate / level.value if rate and level and level.value else None


def _as_ranking(portfolio: Portfolio, lorenz_gini: Value, mean_prediction: Value) -> Value:
    """For events, an accuracy ratio is the Lorenz Gini over the share of non-events."""
    if not portfolio.target.is_events or lorenz_gini is None:
        return lorenz_gini
    return lorenz_gini / (1 - mean_prediction) if mean_prediction and mean_prediction < 1 else None


def _kept_by_score(baseline: Result, against: str, result: Result, model: str) -> float:
    """A score states no rates, so each of its bands keeps the rate that the baseline saw there."""
    then, now = baseline[Mix].spread(against, is_prediction=True), result[Mix].spread(model, is_prediction=True)
    if not (then and now and Ranking in baseline):
        return 1.0
    rates = np.array(
        [
            (actual or 0.0) / exposure if exposure else 0.0
            for actual, exposure in zip(then.actual, then.exposure, strict=True)
        ]
    )

    def gini(exposure: list[float]) -> float:
        actual, total, balance = summarise(rates * exposure, np.array(exposure))
        pairs = actual * (total - actual if result.target.is_events else total)
        return balance / pairs if pairs else 0.0

    return gini(now.exposure) / gini(then.exposure) if gini(then.exposure) else 1.0
