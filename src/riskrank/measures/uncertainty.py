"""``interval`` and ``compare``: how sure a measure is, and whether two models differ in it."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, cast

from riskrank.engines.memory import MemoryRows
from riskrank.engines.unordered import walk_unordered
from riskrank.errors import InputError
from riskrank.inference.arrays import claims_of, residuals_of
from riskrank.inference.bootstrap import bootstrap
from riskrank.inference.estimates import Estimates
from riskrank.inference.intervals import Comparison, Interval
from riskrank.inference.measure import Call, Measure
from riskrank.inference.sizes import POOLED
from riskrank.inference.study import OUTCOME, Conventions, Study, study_columns
from riskrank.inputs.arrays.columns import ArrayLike, as_labels, check_aligned, check_length
from riskrank.measures.catalogue import call_of
from riskrank.measures.docstrings import documented
from riskrank.measures.level import ACTUAL_TO_EXPECTED
from riskrank.measures.lorenz import by_outcome
from riskrank.measures.pooled import POOLED_GINI, pooled_losses
from riskrank.ranking.rows import Floats
from riskrank.ranking.walk import walk
from riskrank.scalars import fraction, whole_number

Method = Literal["analytic", "bootstrap"]


@documented(
    "The measure does not exist, or fewer than two events give it no variance.",
    "DeLong's error for the AUC, and the jackknife for Ginis. Checked against R's pROC and survival.",
)
def interval(
    measure: Callable[..., float],
    actual: ArrayLike,
    predicted: ArrayLike | None = None,
    *,
    level: float = 0.95,
    cluster: ArrayLike | None = None,
    method: Method | None = None,
    resamples: int = 1000,
    seed: int = 0,
    counts: bool | None = None,
    **keywords: Any,
) -> Interval:
    """A measure with its standard error and confidence interval. Further keywords go to the measure.

    Each row is one sampled unit, or each ``cluster`` if given. The method is analytic where there is one, and the
    bootstrap for KS, average precision and a banded Gini. ``counts`` is for A/E, as in ``lift``.

    >>> import riskrank as rr
    >>> found = interval(rr.auc, [0, 0, 0, 1, 1], [1, 2, 3, 2, 4])
    >>> found.value, round(found.se, 4)
    (0.75, 0.2887)
    """
    call = call_of(measure, (actual,) if predicted is None else (actual, predicted), keywords)
    codes, level = _cluster_codes(cluster, actual, call), fraction(level, "level")
    if _bootstraps(call, method):
        return bootstrap([call], codes, level, *_checked_draws(resamples, seed))
    return _estimates([call], codes, counts).interval("0", _studied(call), level=level)


@documented(
    "The measure does not exist, or fewer than two events give it no variance.",
    "DeLong's paired test for the AUC. Checked against R's pROC.",
)
def compare(
    measure: Callable[..., float],
    actual: ArrayLike,
    predicted_a: ArrayLike,
    predicted_b: ArrayLike,
    *,
    level: float = 0.95,
    cluster: ArrayLike | None = None,
    method: Method | None = None,
    resamples: int = 1000,
    seed: int = 0,
    **keywords: Any,
) -> Comparison:
    """A measure of model a minus that of model b on the same rows, with a paired interval and two-sided test.

    The keywords are those of ``interval``, but for ``counts``. A difference of deviances exists even with nil claims
    and recoveries.

    >>> import riskrank as rr
    >>> compare(rr.auc, [0, 0, 0, 1, 1], [1, 2, 3, 2, 4], [1, 2, 3, 2, 4]).p
    1.0
    """
    check_aligned({"predicted_a": predicted_a, "predicted_b": predicted_b})
    calls = [call_of(measure, (actual, predicted), keywords) for predicted in (predicted_a, predicted_b)]
    codes, level = _cluster_codes(cluster, actual, calls[0]), fraction(level, "level")
    if _bootstraps(calls[0], method):
        return cast(Comparison, bootstrap(calls, codes, level, *_checked_draws(resamples, seed)))
    return _estimates(calls, codes).comparison("0", "1", _studied(calls[0]), level=level)


def _cluster_codes(cluster: ArrayLike | None, actual: ArrayLike, call: Call) -> Floats | None:
    if cluster is None:
        return None
    check_aligned({"actual": actual, "cluster": cluster})
    return call.sample.unfolded(check_length(as_labels(cluster, "cluster")[1], "cluster", len(actual)))


def _bootstraps(call: Call, method: Method | None) -> bool:
    if method not in (None, "analytic", "bootstrap"):
        raise InputError(f'method is {method!r}. Give "analytic" or "bootstrap".')
    only = call.measure.interval == "bootstrap" or call.options.get("bands") is not None
    if only and method == "analytic":
        raise InputError(f'This form of {call.measure.name} has no analytic interval. Use method="bootstrap".')
    return only or method == "bootstrap"


def _checked_draws(resamples: int, seed: int) -> tuple[int, int]:
    return whole_number(resamples, "resamples", 2, 10_000_000), whole_number(seed, "seed", 0, 2**64)


def _studied(call: Call) -> Measure:
    return call.measure.on_own_sample or call.measure


def _estimates(calls: Sequence[Call], cluster: Floats | None, counts: bool | None = None) -> Estimates:
    sample, measure = calls[0].sample, _studied(calls[0])
    keys = {str(index): sample.floats(call.sample.key) for index, call in enumerate(calls)}
    data = keys | study_columns(sample)
    conventions = Conventions(**{name: value for name, value in calls[0].options.items() if value is not None})
    if measure is ACTUAL_TO_EXPECTED:
        claims = claims_of(sample, MemoryRows(data), residuals_of(sample, "0"), counts)
        conventions = Conventions(claims.kind, ledger=("actual", "actual"), poisson_size=claims.least_size)
    if measure is POOLED_GINI:
        data[POOLED] = pooled_losses(dict(zip(keys, (call.sample for call in calls), strict=True)))
    if measure.estimated.by_outcome:
        data[OUTCOME] = sample.floats(by_outcome(sample).key)
    if cluster is not None:
        data["cluster"] = cluster
    study = Study(MemoryRows(data), conventions, walker=walk if measure.estimated.needs_every_key else walk_unordered)
    return Estimates(study.run({key: [measure] for key in keys}), [("0", "1", measure)] if len(calls) == 2 else [])
