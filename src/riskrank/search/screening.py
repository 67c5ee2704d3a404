"""Which columns of a table are fit to search. An outcome or another prediction would only find itself."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from riskrank.ranking.rows import Batch, Floats, Rows
from riskrank.search.axes import Axis
from riskrank.search.sums import table_sums
from riskrank.targets import Target

IS_OUTCOME, IS_PREDICTION, IS_EXPOSURE, IS_CONSTANT = "an outcome", "a prediction", "the exposure", "one value"
_PREDICTION_WORDS = re.compile(
    r"pred|predicted|predictions?|fitted|expected|yhat|glm|gbm|gam|xgb|xgboost|lgbm?|lightgbm|catboost|logit"
    r"|premium|pd|pp|prob|probability|freq|sev|champion|challenger"
)
_LEAST_CASES = 10
"""With an actual. Fewer could fall in one level by chance."""
_SAME_SCALE = 0.2
"""The mean gap, in logs, within which a column's values are taken for the model's own rates."""
_EXPLAINED = 0.8
"""The share of the variance of losses, or of exposure, that only a restatement of them explains."""


class Screened(NamedTuple):
    sizes: dict[Axis, Floats]
    """The columns to search, each with the exposure of its levels."""
    left_out: dict[str, str]
    """The others by name, with the reason."""


class _Levels(NamedTuple):
    exposure: Floats
    cases: Floats
    expected: Floats
    claimed: Floats
    """The cases with an actual."""
    actual: Floats


def screen(
    rows: Rows, axes: Sequence[Axis], chosen: Collection[str], actual: str, rates: str, target: Target
) -> Screened:
    """Sum each level in one pass, and judge the columns other than those ``chosen`` by the user.

    ``rates`` is the column of one model's rates.
    """
    reads = [actual, "exposure", "count", rates]

    def terms(batch: Batch) -> list[Floats]:
        exposure, count = batch["exposure"], batch["count"]
        return [exposure, count, exposure * batch[rates], count * (batch[actual] != 0), batch[actual]]

    def squares(batch: Batch) -> Floats:
        exposed = batch["exposure"] > 0
        return np.array([(batch[actual][exposed] ** 2 / batch["exposure"][exposed]).sum()])

    tables = table_sums(rows, [(axis, None) for axis in axes], reads, terms, len(_Levels._fields))
    squared = float(rows.total(squares, reads)[0]) if target.has_given_count and axes else np.inf
    screened = Screened({}, {})
    for axis, table in zip(axes, tables, strict=True):
        levels = _Levels(*table[:, 0].T)
        reason = IS_CONSTANT if np.count_nonzero(levels.cases) < 2 else None
        if not reason and axis.column not in chosen:
            if _marks_the_claims(levels) or _restates_the_losses(levels, squared):
                reason = IS_OUTCOME
            elif axis.is_ordered and _is_prediction(axis, levels):
                reason = IS_PREDICTION
            elif not target.is_credit and _is_exposure(axis, levels):
                reason = IS_EXPOSURE
        if reason:
            screened.left_out[axis.name] = reason
        else:  # A level with claims and no exposure still needs a slot.
            screened.sizes[axis] = np.maximum(levels.exposure, np.sign(levels.cases) * np.finfo(float).tiny)
    return screened


def _marks_the_claims(levels: _Levels) -> bool:
    """Whether some levels hold nothing but claims, as amounts do, or every claim and little else, as counts do."""
    cases, claimed = levels.cases, levels.claimed
    # Levels of a few cases each are pure by chance, unless that is true of all but the commonest.
    is_pure, rest = claimed == cases, np.arange(len(cases)) != cases.argmax()
    is_rare = claimed.sum() < 0.8 * cases.sum()
    if is_rare and is_pure[rest].all() and claimed[rest].sum() >= _LEAST_CASES:
        return True
    if is_rare and claimed[is_pure & (cases >= _LEAST_CASES)].sum() >= max(claimed.sum() / 2, 1):
        return True
    is_clear = (claimed == 0) & (cases >= _LEAST_CASES)
    others = cases[~is_clear].sum()
    return bool(cases[is_clear].sum() >= others and claimed.sum() >= max(others / 2, _LEAST_CASES))


def _restates_the_losses(levels: _Levels, squared: float) -> bool:
    """Whether the levels explain nearly all the variance of the rates, whose weighted sum of squares is given."""
    exposed = levels.exposure > 0
    if levels.cases.sum() < _LEAST_CASES * exposed.sum():
        return False
    overall = levels.actual.sum() ** 2 / levels.exposure.sum()
    between = (levels.actual[exposed] ** 2 / levels.exposure[exposed]).sum() - overall
    return bool(between > _EXPLAINED * (squared - overall))


def _is_exposure(axis: Axis, levels: _Levels) -> bool:
    """By its name, or because it grows in step with a row's exposure, as days of cover do. A claim can cut it short."""
    known = (levels.exposure > 0) & (axis.numbers > 0)
    if axis.name.casefold() == "exposure" or known.sum() < 3:
        return axis.name.casefold() == "exposure"
    values, lengths = np.log(axis.numbers[known]), np.log(levels.exposure[known] / levels.cases[known])
    spread, misfit = (np.cov(each, aweights=levels.cases[known], ddof=0) for each in (values, values - lengths))
    return bool(misfit < (1 - _EXPLAINED) * spread)


def _is_prediction(axis: Axis, levels: _Levels) -> bool:
    """By its name, or because its values are about the model's own rates."""
    name, numbers = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", axis.name).lower(), axis.numbers
    is_whole = axis.bands.is_whole if axis.bands else not (numbers % 1 > 0).any()
    words = re.findall(r"[a-z]+", name)
    is_named = any(map(_PREDICTION_WORDS.fullmatch, words))
    if is_whole:  # Points or rounded money, but not a code such as premium_band or a count such as max_pd_days.
        is_amount = bool(axis.bands) or bool(np.fmin.reduce(numbers) >= 10)
        return is_amount and (words == ["score"] or (is_named and (len(words) == 1 or "premium" in words)))
    if is_named or words == ["score"]:
        return True
    known = (levels.exposure > 0) & np.isfinite(numbers)
    with np.errstate(all="ignore"):
        gaps = np.abs(np.log(numbers[known] * levels.exposure[known] / levels.expected[known]))
    return bool(known.sum() > 2 and np.average(gaps, weights=levels.exposure[known]) < _SAME_SCALE)
