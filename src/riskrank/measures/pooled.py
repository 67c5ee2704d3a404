"""The Lorenz Gini with the large losses pooled."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from riskrank.engines.memory import MemoryRows
from riskrank.inference.arrays import residuals_of
from riskrank.inference.measure import Call, Measure, Statistic, Take
from riskrank.inference.revalued import ranks, revalued_ginis
from riskrank.inference.sizes import POOLED, Sizes, with_pooled
from riskrank.inference.study import Study
from riskrank.inference.variance import Influence
from riskrank.inputs.arrays.columns import ArrayLike
from riskrank.inputs.arrays.sample import Direction, Sample, checked
from riskrank.measures.lorenz import LORENZ_GINI, gini_of, summary_in
from riskrank.measures.ranked import NO_ACTUAL, Reweighted, summary_of
from riskrank.ranking.levels import Level, unique
from riskrank.ranking.rows import Batch, Derived, Floats, Numbers

NOT_POOLED = "Losses are not pooled where they are capped, or where the rows are groups."


def pooled_gini(
    actual: ArrayLike,
    predicted: ArrayLike,
    exposure: ArrayLike | None = None,
    *,
    sample_weight: ArrayLike | None = None,
    higher_is: Direction = "riskier",
) -> float:
    """The Lorenz Gini after each of the largest 5% of losses is replaced by their mean. The total is unchanged.

    It is far steadier than ``lorenz_gini`` on heavy tails. It assumes that how often large losses occur may vary with
    risk, and that their mean size does not. A row that expects over a quarter of a large loss, such as a fleet, keeps
    its own loss. ``compare`` decides that by the mean of its two models, so that both meet the same losses.

    ``actual`` is each row's loss, and the other arguments are those of ``lorenz_gini``. Raises ``InputError`` for data
    that cannot be used, and ``UndefinedError`` if the total loss is not above zero.

    Here the two largest of 40 losses count as 600 each:

    >>> import riskrank as rr
    >>> loss = [200, *[100, 0, 0, 0, 0, 0, 0, 100] * 19, 1000]
    >>> round(rr.lorenz_gini(loss, range(154)), 4), abs(round(pooled_gini(loss, range(154)), 4))
    (0.159, 0.0)
    """
    sample = checked(actual, predicted, exposure, sample_weight, higher_is)
    pooled = pooled_losses({"key": sample})
    return gini_of(summary_of(Sample(pooled, sample.key, sample.weighted(sample.exposure))))


def pooled_losses(samples: Mapping[str, Sample]) -> Floats:
    """The weighted and pooled losses of samples that differ only in their predictions."""
    sample = next(iter(samples.values()))
    data = {key: each.floats(each.key) for key, each in samples.items()}
    data |= {"loss": sample.floats(sample.actual), "exposure": sample.weighted(sample.exposure)}
    if sample.weight is not None:
        data["weight"] = sample.floats(sample.weight)
    fits = [residuals_of(each, key) for key, each in samples.items()]
    rows = with_pooled(MemoryRows(data), Sizes("loss", "weight" if "weight" in data else None), fits)
    assert isinstance(rows, MemoryRows)
    return rows.data[POOLED]


def _influence(study: Study, key: str) -> Influence:
    """A large loss also moves the mean that stands in for all of them."""
    if POOLED not in study.rows.columns:
        return Influence(np.array([np.nan]), NOT_POOLED)
    every = Derived((POOLED,), lambda batch: batch[POOLED])
    large = Derived((POOLED, "actual"), lambda batch: batch[POOLED] * (batch[POOLED] != batch["actual"]))
    (gini,), (rank_of_large,) = revalued_ginis(study, [key], [every, large], NO_ACTUAL)[1]
    with np.errstate(all="ignore"):
        pull = np.nan_to_num((rank_of_large.value - gini.value) / study.totals.actual)[0]

    def of_units(row: Batch, level: Level) -> Floats:
        assert gini.of_units
        change: Floats = gini.of_units(row, level) + pull * (row["actual"] - row[POOLED])
        return change

    return replace(gini, reads=unique(gini.reads, ["actual"]), of_units=of_units)


def _resampled(call: Call) -> Statistic:
    """The same rows stay large, and their mean is taken again."""
    sample = call.sample
    amounts = sample.weighted(sample.actual)
    is_large = pooled_losses({str(at): each for at, each in enumerate(call.compared or [sample])}) != amounts
    small, large = (Reweighted(sample._replace(actual=part)) for part in (sample.actual * ~is_large, is_large * 1.0))
    rows = np.flatnonzero(is_large)

    def statistic(drawn: Numbers) -> float:
        (total, exposure, balance), (count, _, large_balance) = (summary_in(each(drawn)) for each in (small, large))
        amount = float(amounts[rows] @ drawn[rows])
        return gini_of((total + amount, exposure, balance + (large_balance * amount / count if count else 0.0)))

    return statistic


POOLED_GINI = Measure(
    "pooled_gini",
    "Pooled Gini",
    "Lorenz Gini with the largest 5% of losses at their mean",
    LORENZ_GINI.ties,
    influence=_influence,
    by_prediction=lambda _, key: Take({}, [ranks(key)]),
    function=pooled_gini,
    resampled=_resampled,
    bounds=(-1, 1),
    is_gini=True,
    reported=("money",),
    place=35,
)
