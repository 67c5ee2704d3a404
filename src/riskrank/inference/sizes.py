"""The sizes of the losses: their percentiles, and the pooling of the large ones."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from riskrank.inference.claims import Residuals
from riskrank.ranking.groups import Groups, Job
from riskrank.ranking.levels import WHOLE, unique
from riskrank.ranking.rows import Batch, Derived, Floats, Numbers, Rows
from riskrank.ranking.walk import walk

POOLED = "pooled"
"""The column of losses with each large one replaced by the mean of the large ones."""
LARGE_FROM = 0.95
"""Losses above this percentile are large."""
_FLEET = 0.25
"""A row that expects this share of a large loss has large losses because it is large."""
_MANY = 4
"""Where most rows do, a row is a fleet if it expects so many times what the median row does."""
_HAIR = 1e-11


class Sizes(NamedTuple):
    """The columns of each row's loss before any weight or cap, and of its weight."""

    loss: str
    weight: str | None = None

    @property
    def reads(self) -> tuple[str, ...]:
        return (self.loss, self.weight) if self.weight else (self.loss,)

    def weights(self, batch: Batch) -> Floats | float:
        return batch[self.weight] if self.weight else 1.0

    def weighted(self, amounts: Floats, batch: Batch) -> Floats:
        return amounts * batch[self.weight] if self.weight else amounts

    def capped(self, cap: float) -> Derived:
        return Derived(self.reads, lambda batch: self.weighted(np.minimum(batch[self.loss], cap), batch))

    def percentiles(self, rows: Rows, shares: Sequence[float]) -> list[float]:
        """For each share, the smallest positive loss with at least that share of them at or below it."""
        return _percentiles(_losses(rows, self, {}), shares)


def with_pooled(rows: Rows, sizes: Sizes, fits: Collection[Residuals]) -> Rows:
    """Add the column ``POOLED``. A row expects the mean of the ``fits`` that state a rate, or else of the flat ones.

    The models share the column, so that they are compared on the same losses.
    """
    scales = {fit.key: fit.scale for fit in [fit for fit in fits if fit.key] or fits}
    losses = _losses(rows, sizes, scales)
    (large,) = _percentiles(losses, [LARGE_FROM])
    most_expected = _FLEET * large
    if _share_expecting(losses, most_expected) < 0.5:  # As in severity, where every row expects a claim.
        most_expected = _MANY * _percentiles(losses, [0.5], "expected")[0]
    (large,) = _percentiles(_kept(losses, most_expected), [LARGE_FROM])

    def of_large(batch: Batch) -> list[Floats]:
        weight = batch["weight"] * (batch["loss"] > large) * (batch["expected"] <= most_expected)
        return [weight, weight * batch["loss"]]

    weight, amount = WHOLE.totals(losses, losses.columns, of_large)[:, 0] if np.isfinite(large) else (0.0, 0.0)
    mean = amount / weight if weight else 0.0

    def pooled(batch: Batch) -> Floats:
        amounts, at = batch[sizes.loss].copy(), np.flatnonzero(batch[sizes.loss] > large)
        expected = _expected({name: column[at] for name, column in batch.items()}, sizes, scales)
        amounts[at[expected <= most_expected]] = mean
        return sizes.weighted(amounts, batch)

    return rows.derive({POOLED: Derived(_reads(sizes, scales), pooled)})


def _reads(sizes: Sizes, scales: Mapping[str | None, float]) -> tuple[str, ...]:
    return unique(sizes.reads, ["exposure"], [key for key in scales if key])


def _expected(batch: Batch, sizes: Sizes, scales: Mapping[str | None, float]) -> Floats:
    rate = sum(scale * (batch[key] if key else 1.0) for key, scale in scales.items()) / max(len(scales), 1)
    with np.errstate(invalid="ignore"):
        expected: Floats = rate * batch["exposure"] / sizes.weights(batch)
    return expected


def _losses(rows: Rows, sizes: Sizes, scales: Mapping[str | None, float]) -> Rows:
    """Only the rows with a loss, which are few."""

    def compute(batch: Batch) -> Batch:
        at = np.flatnonzero(sizes.weighted(batch[sizes.loss], batch) > 0)
        own = {name: column[at] for name, column in batch.items()}
        weight = np.ones(len(at)) * sizes.weights(own)
        return {"loss": own[sizes.loss], "weight": weight, "expected": _expected(own, sizes, scales)}

    return rows.select(_reads(sizes, scales)).rebuild(compute, ["loss", "weight", "expected"])


def _kept(losses: Rows, most_expected: float) -> Rows:
    def compute(batch: Batch) -> Batch:
        return {"weight": batch["weight"] * (batch["expected"] <= most_expected)}

    return losses.extend(compute, ["weight", "expected"], ["weight"])


def _weight(losses: Rows) -> float:
    return float(sum(losses.scan(lambda batch: batch["weight"].sum(), ["weight"])))


def _share_expecting(losses: Rows, most_expected: float) -> float:
    return _weight(_kept(losses, most_expected)) / _weight(losses) if np.isfinite(most_expected) else 1.0


def _percentiles(losses: Rows, shares: Sequence[float], column: str = "loss") -> list[float]:
    """Infinite if there is no loss."""
    if not _weight(losses):
        return [np.inf] * len(shares)

    def visit(groups: Groups) -> Floats:
        at = groups.through("weight").searchsorted((np.array(shares) - _HAIR) * groups.total("weight")[0])
        keys: Floats = np.append(groups.key, np.inf)[at]
        return keys

    job: Job[list[float]] = Job(("weight",), visit, lambda parts: np.min(parts, axis=0).tolist())
    found: list[float] = walk(losses.select([column, "weight"]), column, {"percentiles": job}).results["percentiles"]
    return found


def size_trend(rows: Rows, reads: Sequence[str], terms: Callable[[Batch], Sequence[Numbers]]) -> list[float]:
    """For each term, how far the size of the pooled losses follows it: a standard normal figure if it does not.

    That is the correlation with the log of the loss among the n pooled rows, times the root of n - 1.
    """

    def visit(batch: Batch) -> Floats:
        at = np.flatnonzero(batch[POOLED] != batch["actual"])
        large = {name: column[at] for name, column in batch.items()}
        columns = np.array([np.ones(len(at)), np.log(large["actual"] / large[POOLED]), *terms(large)])
        products: Floats = columns @ columns.T
        return products

    moments = rows.total(visit, unique([POOLED, "actual"], reads))
    with np.errstate(all="ignore"):
        count, covariance = moments[0, 0], moments[1:, 1:] - np.outer(moments[0, 1:], moments[0, 1:]) / moments[0, 0]
        variance = covariance.diagonal()
        trends = np.sqrt(count - 1) * covariance[0, 1:] / np.sqrt(variance[0] * variance[1:])
    return list(map(float, np.where(np.minimum(variance[0], variance[1:]) > _HAIR, trends, 0.0)))
