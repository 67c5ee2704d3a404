"""An actual that is already a rate would be divided by its exposure twice."""

import math
import re

import numpy as np

from riskrank.errors import InputError
from riskrank.inputs.checks.draft import Draft
from riskrank.inputs.checks.scaling import Scaling, imbalance
from riskrank.inputs.checks.values import MOSTLY_PERCENT
from riskrank.ranking.rows import Batch, Floats

_LEAST_ROWS = 20
"""With fewer actuals, a slope is too easily chance."""
_NAME_OF_RATE = re.compile(r"(?i)av(g|erage)|mean|sev(erity|\b|_)|freq|pure.?prem|burn|lgd|(\b|_)(rate|per|pp)(\b|_)")
_LEAST_FRACTIONS = 5
_LOG_EXPOSURES = np.arange(-40, 81) / 4
_BINS = len(_LOG_EXPOSURES)


def refuse_actual_rates(draft: Draft, actual: Scaling, champion: Scaling | None) -> None:
    if sign := _sign_of_rates(draft, actual, champion):
        name, per = draft.name("actual"), draft.name("exposure")
        raise InputError(
            f"Column {name} {sign}, so it looks like a rate for each unit of {per} rather than a total. "
            f"Pass --actual-as rate to multiply it by {per}, or --actual-as total if it is each row's total."
        )


def _sign_of_rates(draft: Draft, actual: Scaling, champion: Scaling | None) -> str | None:
    target, per = draft.settings.predicts, draft.name("exposure")
    counts = draft.rows.total(_counts, ["actual", "exposure"])
    exposed, with_actual, (exposure, small), *roundings = np.split(counts, np.cumsum([_BINS, _BINS, 2, 3]))
    for unit, (fractional, by_own, by_other) in zip(("numbers", "cents"), roundings, strict=True):
        # Any amount becomes whole when multiplied by a round balance, but then another row's balance does as well.
        is_telling = fractional >= _LEAST_FRACTIONS and by_other <= fractional / 4
        if by_own >= 0.8 * fractional > 0 and (is_telling if target.is_money else unit == "numbers"):
            return f"holds fractions that give whole {unit} when multiplied by {per}"
    if not actual.positive:
        return None
    if champion:
        are_shares = target.is_money and small >= 0.9 * actual.positive and exposure >= 10 * exposed.sum()
        if are_shares and imbalance(actual.times_exposure, champion.times_exposure) < math.log(3):
            return "holds shares of about 0 to 1"
        are_totals = draft.settings.predicted_as == "total" or (not draft.settings.predicted_as and champion.is_near(1))
        expected = champion.total if are_totals else champion.times_exposure
        if imbalance(actual.times_exposure, expected) > imbalance(actual.total, expected) + 1:
            return None
    usual = 1.0 if target.has_given_count else _slope_of_totals(exposed, with_actual)
    shortfall = usual - actual.slope
    is_sure = actual.positive >= _LEAST_ROWS and 3.5 * actual.error < shortfall < 1.75
    is_named = actual.error < math.inf and _NAME_OF_RATE.search(draft.columns["actual"].name)
    if (shortfall > 0.5 and is_sure) or (shortfall > max(0.4, 1.5 * actual.error) and is_named):
        return f"does not grow with {per} as a total would" if usual > 0.5 else f"falls as {per} grows"
    return None


def _slope_of_totals(exposed: Floats, with_actual: Floats) -> float:
    """How a positive total would grow with exposure, from the rows in each bin of it. A rate's slope is 1 less.

    A positive Poisson count hardly grows while claims are rare, and grows in proportion once all rows have one.
    """
    # Of a grid of claim frequencies, the first that gives as many rows with a claim as there are.
    means = np.exp(np.arange(-25, 15, 0.25)[:, None] + _LOG_EXPOSURES)
    chances = -np.expm1(-means)
    at = min(int((chances @ exposed).searchsorted(with_actual.sum() - 0.5)), len(means) - 1)
    centred = _LOG_EXPOSURES - np.average(_LOG_EXPOSURES, weights=with_actual)
    spread = with_actual @ centred**2
    if spread < 1e-9:
        return float(with_actual.sum() / exposed.sum())
    return float((with_actual * centred) @ np.log(means[at] / chances[at]) / spread)


def _counts(batch: Batch) -> Floats:
    """By bin of exposure, the rows and those with an actual; the exposure; the small actuals; and the fractions."""
    exposure = batch["exposure"]
    rows = np.flatnonzero((exposure > 0) & (batch["actual"] > 0))
    actual, own = batch["actual"][rows], exposure[rows]
    with np.errstate(all="ignore"):
        steps = (np.log(exposure, dtype=np.float32) - _LOG_EXPOSURES[0]) * 4 + 0.5
        bins = steps.clip(0, _BINS - 1).astype(np.intp)
        fractions = [_fractions(amounts, own) for amounts in (actual, 100 * actual)]
    by_bin = np.bincount(bins, exposure > 0, _BINS), np.bincount(bins[rows], minlength=_BINS)
    return np.concatenate([*by_bin, [exposure.sum(), np.count_nonzero(actual <= MOSTLY_PERCENT)], *fractions])


def _fractions(actual: Floats, exposure: Floats) -> list[int]:
    """How many actuals are not whole, how many of those their own exposure makes whole, and how many another row's."""
    miss = np.abs(actual - np.rint(actual))
    fractional = miss > np.minimum(1e-6 * actual, 0.01)
    totals = actual * exposure, actual * np.roll(exposure, len(exposure) // 2)
    made_whole = [fractional & (np.abs(total - np.maximum(np.rint(total), 1)) < 0.1 * miss) for total in totals]
    return [int(np.count_nonzero(picked)) for picked in (fractional, *made_whole)]
