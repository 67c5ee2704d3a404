"""Count the pairs that two orderings of the same rows agree and disagree on, in n log n time.

A row's *agreement* is the weight of the rows that it is ordered against in the same way by both, less the weight of
those ordered in opposite ways.

On slices, the ordering by prediction counts the pairs within each of its cells and marks every row with its cell. The
ordering by outcome then counts the pairs across cells, for which the cell stands in for the prediction.
"""

import numpy as np

from riskrank.ranking.compiling import kernel
from riskrank.ranking.ordering import dense_ranks
from riskrank.ranking.rows import Batch, Floats, Integers
from riskrank.ranking.walk import Attachment, Slice


@kernel
def _tree_of(weights: Floats) -> Floats:
    """A binary tree whose leaves hold the weight of each rank, and whose nodes that of their left half."""
    leaves = 1
    while leaves < len(weights):
        leaves *= 2
    tree = np.zeros(2 * leaves)
    for rank in range(len(weights)):
        tree[leaves + rank] = weights[rank]
    for node in range(leaves - 1, 0, -1):
        tree[node] = tree[2 * node] + tree[2 * node + 1]
    for node in range(1, leaves):
        tree[node] = tree[2 * node]
    return tree


@kernel
def _enter(tree: Floats, leaf: np.uint64, weight: float) -> float:
    """Add weight at a leaf. Returns twice the weight at lower leaves plus that at this one, as they were."""
    one, lower, here = np.uint64(1), 0.0, tree[leaf]
    tree[leaf] = here + weight
    while leaf > one:  # The same length for every leaf and free of branches, unlike a Fenwick tree's loops.
        is_right = np.float64(np.int64(leaf & one))
        leaf >>= one
        lower += tree[leaf] * is_right
        tree[leaf] += weight - weight * is_right
    return float(2.0 * lower + here)


@kernel
def sweep(ties: Integers, ranks: Integers, weights: Floats, earlier: Floats, later: Floats) -> tuple[Floats, float]:
    """Each row's agreement, and the sum of w_i w_j over all i, j that are tied in both orderings.

    The rows are in the order of ``ties``, and ``ranks`` gives the other ordering. ``earlier`` and ``later`` hold, by
    rank, the weight of further rows that come before and after all of these.
    """
    everything = earlier + later
    for row in range(len(ranks)):
        everything[ranks[row]] += weights[row]
    overall, lower, total = np.empty(len(everything)), 0.0, everything.sum()
    for rank in range(len(everything)):
        overall[rank] = 2.0 * lower + everything[rank] - total
        lower += everything[rank]

    tree, entered = _tree_of(earlier), earlier.sum()
    first_leaf = np.uint64(len(tree) // 2)
    agreement, tied, start = np.empty(len(ranks)), 0.0, 0
    while start < len(ranks):
        end = start + 1
        while end < len(ranks) and ties[end] == ties[start]:
            end += 1
        if end == start + 1:
            agreement[start] = 2.0 * (_enter(tree, first_leaf + ranks[start], weights[start]) - entered)
            entered += weights[start]
            tied += weights[start] ** 2
        else:
            # Rows after a tie count with the opposite sign: they are all the rows less those up to its end.
            for row in range(start, end):
                agreement[row] = _enter(tree, first_leaf + ranks[row], 0.0) - entered
                tied -= weights[row] * tree[first_leaf + ranks[row]]
            for row in range(start, end):
                _enter(tree, first_leaf + ranks[row], weights[row])
                entered += weights[row]
            for row in range(start, end):
                agreement[row] += _enter(tree, first_leaf + ranks[row], 0.0) - entered
                tied += weights[row] * tree[first_leaf + ranks[row]]
        start = end
    for row in range(len(ranks)):
        agreement[row] -= overall[ranks[row]]
    return agreement, tied


@kernel
def _sweep_levels(ties: Integers, ranks: Integers, weights: Floats, starts: Integers) -> Floats:
    agreement = np.empty(len(ranks))
    for level in range(len(starts) - 1):
        rows = slice(starts[level], starts[level + 1])
        local = ranks[rows].copy()
        lowest, highest = local[0], local[0]
        for rank in local:
            lowest, highest = min(lowest, rank), max(highest, rank)
        for row in range(len(local)):
            local[row] -= lowest
        nothing = np.zeros(highest - lowest + 1)
        swept = sweep(ties[rows], local, weights[rows], nothing, nothing)[0]
        for row in range(len(swept)):
            agreement[starts[level] + row] = swept[row]
    return agreement


def _level_starts(piece: Slice) -> Integers:
    return piece.group.searchsorted(piece.groups.starts.astype(np.uint32))


def within_cells(agreement: str, cell: str) -> Attachment:
    """In the ordering by prediction: attach each row's cell and its agreement with the rows of that cell."""

    def compute(piece: Slice) -> list[Floats]:
        head, middle, tail = piece.place.cells
        cells = np.full(len(piece.group), float(middle))
        cells[piece.group == 0], cells[piece.group == piece.group[-1]] = head, tail
        alone = cells == middle  # The other cells are single ties, with no pair in any order.
        starts = _level_starts(piece)
        ranks, count = dense_ranks(piece.rows["outcome"])
        if len(starts) > 2:  # Keep each level's ranks together, so that its tree is small.
            ranks, _ = dense_ranks(np.arange(len(starts) - 1.0).repeat(np.diff(starts)) * count + ranks)
        return [_sweep_levels(piece.group, ranks, piece.rows["exposure"] * alone, starts) * alone, cells]

    return Attachment((agreement, cell), compute, reads=("outcome", "exposure"))


def across_cells(agreement: str, cell: str, cell_count: int) -> Attachment:
    """In the ordering by outcome: add each row's agreement with the rows of other cells."""

    def by_cell(batch: Batch) -> Floats:
        return np.bincount(batch[cell].astype(np.intp), batch["exposure"], cell_count).astype(np.float64)

    def compute(piece: Slice) -> list[Floats]:
        cells, starts = piece.rows[cell].astype(np.uint32), _level_starts(piece)
        total = piece.rows[agreement] + _sweep_levels(piece.group, cells, piece.rows["exposure"], starts)
        # Other slices hold lower and higher outcomes of the same level, but for those tied with this slice's ends.
        first_tie, last_tie = piece.group.searchsorted(np.array([1, piece.group[-1]], np.uint32))
        for totals, rows, sign in (
            (piece.place.level.before, slice(starts[1]), 1),
            (piece.place.tie.before, slice(first_tie), -1),
            (piece.place.level.after, slice(starts[-2], None), -1),
            (piece.place.tie.after, slice(last_tie, None), 1),
        ):
            if totals:
                through = totals[cell].cumsum()
                total[rows] += (sign * (2 * through - totals[cell] - through[-1])).take(cells[rows])
        return [total]

    return Attachment((agreement,), compute, reads=(agreement, cell, "exposure"), carries={cell: by_cell})


def comparable(name: str) -> Attachment:
    """In the ordering by outcome: attach the weight of the rows with another outcome."""

    def compute(piece: Slice) -> list[Floats]:
        return [(piece.groups.total("exposure") - piece.groups.sums["exposure"]).take(piece.group)]

    return Attachment((name,), compute, sums=("exposure",))
