"""The Lorenz Gini of losses that are capped or pooled, from each row's rank and with no further ordering."""

from collections.abc import Sequence

import numpy as np

from riskrank.inference.study import Study
from riskrank.inference.variance import Influence
from riskrank.ranking.compiling import kernel
from riskrank.ranking.levels import Level, unique
from riskrank.ranking.ratios import over
from riskrank.ranking.rows import Batch, Derived, Floats
from riskrank.ranking.walk import Attachment, Slice

_CELLS = 4093
"""The loss below a row is read from so many cells of equal exposure. A prime keeps round ranks off their edges."""


def rank_column(key: str) -> str:
    return f"rank:{key}"


def ranks(key: str) -> Attachment:
    """Attach the share of exposure below each row less the share above it."""

    def compute(piece: Slice) -> list[Floats]:
        lead = piece.groups.lead("exposure") / (piece.groups.total("exposure")[0] or 1.0)
        return [lead.take(piece.group)]

    return Attachment((rank_column(key),), compute, sums=("exposure",))


@kernel
def _cell(rank: float) -> np.uint32:
    return min(np.uint32((rank + 1) * (_CELLS / 2)), np.uint32(_CELLS - 1))


@kernel
def _by_cell(amounts: Floats, rank: Floats) -> Floats:
    """The amount in each cell, and last the sum of amount times rank."""
    sums = np.zeros(_CELLS + 1)
    for row in range(len(rank)):
        sums[_cell(rank[row])] += amounts[row]
        sums[_CELLS] += amounts[row] * rank[row]
    return sums


@kernel
def _changes(
    amounts: Floats, exposure: Floats, rank: Floats, leads: Floats, gini: float, total: float, all_exposure: float
) -> Floats:
    """How much lower the Gini is without each row. ``leads`` is the amount below each cell less that above it."""
    changes = np.empty(len(rank))
    for row in range(len(rank)):  # Apart from the look-up, the arithmetic vectorises.
        changes[row] = leads[_cell(rank[row])]
    for row in range(len(rank)):
        amount, share = amounts[row], exposure[row] / all_exposure
        term = amount * rank[row] - share * changes[row]
        changes[row] = (term - gini * (amount + share * (total - amount))) / ((total - amount) * (1 - share))
    return changes


def revalued_ginis(
    study: Study, keys: Sequence[str], amounts: Sequence[Derived], reason: str
) -> tuple[Floats, list[list[Influence]]]:
    """For each way to value the losses, its total and each model's Gini. It must be zero where the actual is."""

    def visit(batch: Batch) -> Floats:
        at = np.flatnonzero(batch["actual"] != 0)
        losses = {name: column[at] for name, column in batch.items()}
        values = [amount.compute(losses) for amount in amounts]
        return np.array([[_by_cell(own, losses[rank_column(key)]) for key in keys] for own in values])

    reads = unique(["actual"], list(map(rank_column, keys)), *(amount.reads for amount in amounts))
    sums, exposure = study.rows.total(visit, reads), float(study.totals.exposure[0])
    return sums[:, 0, :-1].sum(axis=1), [
        [_influence(amount, rank_column(key), cells, exposure, reason) for key, cells in zip(keys, own, strict=True)]
        for amount, own in zip(amounts, sums, strict=True)
    ]


def _influence(amount: Derived, rank: str, sums: Floats, exposure: float, reason: str) -> Influence:
    cells, moment = sums[:-1], sums[-1:]
    total = float(cells.sum())
    value, leads = over(moment, np.array([total * (exposure > 0)])), 2 * cells.cumsum() - cells - total

    def of_units(row: Batch, _: Level) -> Floats:
        return _changes(amount.compute(row), row["exposure"], row[rank], leads, value[0], total, exposure)

    return Influence(value, reason, unique(amount.reads, ["exposure", rank]), of_units, tails="influence")
