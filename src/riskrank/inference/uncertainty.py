"""``interval`` and ``compare``: how sure a measure is, and whether two models differ in it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal, cast

import numpy as np

from riskrank.engines.memory import MemoryRows
from riskrank.engines.unordered import walk_unordered
from riskrank.errors import InputError
from riskrank.inference.bootstrap import bootstrap
from riskrank.inference.intervals import Comparison, Interval
from riskrank.inference.level import claims_of, design_effect_of, level_intervals, require_sizes
from riskrank.inference.readings import Readings, estimated_as
from riskrank.inference.recipes import Call, Measure, call_of
from riskrank.inference.study import BOOTSTRAP_ONLY, BY_BALANCE, BY_HINDSIGHT, Study
from riskrank.inputs.arrays.columns import ArrayLike, as_labels, check_aligned, check_length
from riskrank.measures.amounts import spread_of
from riskrank.measures.lorenz import by_outcome
from riskrank.ranking.rows import Floats
from riskrank.scalars import fraction, whole_number

Method = Literal["analytic", "bootstrap"]

_PLAIN_GINIS = {"ordered_gini", "max_gini", "inequality_gini"}
"""Each is the Lorenz Gini of its own sample."""


def interval(
    measure: Measure,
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
    readings, name = _readings([call], codes)
    if name == "actual_to_expected":
        return _level_interval(readings, call, counts, level)
    return readings.interval("0", name, level=level)


def compare(
    measure: Measure,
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
    readings, name = _readings(calls, codes)
    return readings.comparison("0", "1", name, level)


def _cluster_codes(cluster: ArrayLike | None, actual: ArrayLike, call: Call) -> Floats | None:
    if cluster is None:
        return None
    check_aligned({"actual": actual, "cluster": cluster})
    return call.sample.unfolded(check_length(as_labels(cluster, "cluster")[1], "cluster", len(actual)))


def _bootstraps(call: Call, method: Method | None) -> bool:
    if method not in (None, "analytic", "bootstrap"):
        raise InputError(f'method is {method!r}. Give "analytic" or "bootstrap".')
    only = call.name in BOOTSTRAP_ONLY or call.options.get("bands") is not None
    if only and method == "analytic":
        raise InputError(f'This form of {call.name} has no analytic interval. Use method="bootstrap".')
    return only or method == "bootstrap"


def _checked_draws(resamples: int, seed: int) -> tuple[int, int]:
    return whole_number(resamples, "resamples", 2, 10_000_000), whole_number(seed, "seed", 0, 2**64)


def _readings(calls: Sequence[Call], cluster: Floats | None) -> tuple[Readings, str]:
    call, sample = calls[0], calls[0].sample
    name = "lorenz_gini" if call.name in _PLAIN_GINIS else call.name
    wanted, keys = {estimated_as(name)}, [str(index) for index in range(len(calls))]
    data = {key: sample.floats(each.sample.key) for key, each in zip(keys, calls, strict=True)}
    data |= {"actual": sample.weighted(sample.actual), "exposure": sample.weighted(sample.exposure)}
    data["count"] = sample.floats(sample.copies) * ((data["actual"] != 0) | (data["exposure"] != 0))
    if wanted & BY_HINDSIGHT:
        data["outcome"] = sample.floats(by_outcome(sample).key)
    rows = MemoryRows(data if cluster is None else data | {"cluster": cluster})
    study = Study(rows, walker=walk_unordered) if wanted <= BY_BALANCE else Study(rows)
    for key in keys:
        if score := call.score:
            study.score(key, score)
        elif name == "actual_to_expected":
            study.level(key)
        else:
            study.rank(key, wanted, top=call.options.get("top", 0.5))
    if wanted & BY_HINDSIGHT:
        study.rank_outcomes(keys, wanted)
    return Readings(study, [("0", "1", name)] if len(calls) == 2 else []), name


def _level_interval(readings: Readings, call: Call, counts: bool | None, level: float) -> Interval:
    value, study = readings.value("0", "actual_to_expected"), readings.study
    kind, spread = spread_of(call.sample, counts)
    require_sizes(kind, study.totals.events[0])
    claims = claims_of(MemoryRows(cast(MemoryRows, study.rows).data | {"spread": call.sample.weighted(spread)}), kind)
    claims = replace(claims, design_effect=design_effect_of(readings, "0", claims))
    sums = study.totals.actual, np.array([claims.spread]), study.totals.exposure, study.expected("0")
    return Interval(value, *(float(column[0]) for column in level_intervals(claims, *sums, level)))
