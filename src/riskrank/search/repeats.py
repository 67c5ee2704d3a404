"""One policy is often several rows, which repeat its claims, and nobody said so. Such rows have the same prediction."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from riskrank.ranking.groups import Groups, Job, add_up
from riskrank.ranking.levels import Levels
from riskrank.ranking.rows import Batch, Floats, Numbers, Rows, join
from riskrank.ranking.walk import walk


class Suspect(NamedTuple):
    holds: Callable[[Batch], Numbers]
    """Whether each row is in the cell."""
    level: float
    """The cell's own A/E."""


def squares_with_repeats(rows: Rows, cells: Sequence[Suspect], key: str, actual: str, largest_tie: float) -> Floats:
    """Each cell's squared residuals about its own A/E, when rows with equal rates ``key`` are one unit.

    If the rows are independent, that changes nothing on average. Ties that expect nothing, or more than
    ``largest_tie``, are the cells of a tariff, and their rows stay apart. It orders only the rows of the cells.
    """

    def within_cells(batch: Batch) -> Batch:
        parts = []
        for at, cell in enumerate(cells):
            inside = np.flatnonzero(cell.holds(batch))
            rates, exposure, amounts, count = (batch[name].take(inside) for name in (key, "exposure", actual, "count"))
            residual = amounts - cell.level * rates * exposure
            sums = {"expected": rates * exposure, "residual": residual, "square": residual**2 / np.maximum(count, 1)}
            parts.append({"cell": np.full(len(inside), float(at)), "rate": rates} | sums)
        return join(parts)

    def visit(ties: Groups) -> Floats:
        may_be_one_policy = (ties.sums["expected"] > 0) & (ties.sums["expected"] < largest_tie)
        squares = np.where(may_be_one_policy, ties.sums["residual"] ** 2, ties.sums["square"])
        return np.bincount(ties.levels.repeat(np.diff(ties.starts)), squares, ties.level_count).astype(np.float64)

    job = Job(("expected", "residual", "square"), visit, add_up)
    stacked = rows.rebuild(within_cells, ["cell", "rate", *job.sums])
    squares: Floats = walk(stacked, "rate", {"squares": job}, levels=Levels("cell", len(cells))).results["squares"]
    return squares
