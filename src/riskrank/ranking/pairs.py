"""Count the pairs that two orderings of the same rows agree and disagree on, in n log n time.

A row's *agreement* is the weight of the rows that it is ordered against in the same way by both, less the weight of
those ordered in opposite ways.

On slices, the ordering by prediction counts the pairs within each of its cells and marks every row with its cell. The
ordering by outcome then counts the pairs across cells, for which the cell stands in for the prediction.
"""

import numpy as np

from riskrank.ranking.compiling import kernel
from riskrank.ranking.ordering import dense_ranks
from riskrank.ranking.rows import Batch, Floats, Integers, Numbers
from riskrank.ranking.walk import Attachment, Slice


@kernel
def _leads(weights: Floats) -> Floats:
    """For each rank, the weight below it less the weight above it."""
    leads, lower = np.empty(len(weights)), 0.0
    for rank in range(len(weights)):
        leads[rank] = 2.0 * lower + weights[rank]
        lower += weights[rank]
    for rank in range(len(weights)):
        leads[rank] -= lower
    return leads


@kernel
def _enter(tree: Floats, rank: np.uint32, weight: float) -> float:
    """Add weight at a rank. Returns twice the weight at lower ranks plus that at this one, as they were.

    The leaves of the binary tree hold the weight of each rank, and its nodes that of their left half. The lowest
    rank is left out of the nodes, because most policies have no claim and need not climb.
    """
    one, first = np.uint64(1), np.uint64(len(tree) >> 1)
    leaf = first + rank
    lower, here = 0.0, tree[leaf]
    tree[leaf] = here + weight
    if leaf == first:
        return float(here)
    while leaf > one:  # The same length for every leaf and free of branches, unlike a Fenwick tree's loops.
        is_right = np.float64(np.int64(leaf & one))
        leaf >>= one
        lower += tree[leaf] * is_right
        tree[leaf] += weight - weight * is_right
    return float(2.0 * (lower + tree[first]) + here)


@kernel
def _enter_long_tie(tree: Floats, ranks: Integers, weights: Floats, agreement: Floats) -> float:
    """Enter rows together, visiting each node once. Returns the sum of the squared weights by rank."""
    first, added = len(tree) >> 1, np.zeros(len(tree))
    for row in range(len(ranks)):
        added[first + ranks[row]] += weights[row]
    before, own = _leads(tree[first:]), _leads(added[first:])
    for row in range(len(ranks)):
        agreement[row] = 2.0 * before[ranks[row]] + own[ranks[row]]
    squares = 0.0
    for leaf in range(first, len(tree)):
        tree[leaf] += added[leaf]
        squares += added[leaf] ** 2
    added[first] = 0.0
    for node in range(first - 1, 0, -1):
        tree[node] += added[2 * node]
        added[node] = added[2 * node] + added[2 * node + 1]
    return squares


@kernel
def sweep(ties: Integers, ranks: Integers, count: int, weights: Floats) -> tuple[Floats, float]:
    """Each row's agreement, and the sum of w_i w_j over all i, j that are tied in both orderings.

    The rows are in the order of ``ties``, and ``ranks``, below ``count``, gives the other ordering. The rows after a
    tie count with the opposite sign to those before it, and are all the rows less those up to its end.
    """
    leaves = 1
    while leaves < count:
        leaves *= 2
    tree, agreement = np.zeros(2 * leaves), np.empty(len(ranks))
    entered, tied, start = 0.0, 0.0, 0
    while start < len(ranks):
        end, weight = start + 1, weights[start]
        while end < len(ranks) and ties[end] == ties[start]:
            end, weight = end + 1, weight + weights[end]
        if end == start + 1:
            agreement[start] = 2.0 * (_enter(tree, ranks[start], weight) - entered)
            tied += weight**2
        elif end - start > 32 + leaves // 8:
            tied += _enter_long_tie(tree, ranks[start:end], weights[start:end], agreement[start:end])
        else:
            for row in range(start, end):
                agreement[row] = _enter(tree, ranks[row], 0.0) - entered
                tied -= weights[row] * tree[leaves + ranks[row]]
            for row in range(start, end):
                _enter(tree, ranks[row], weights[row])
            for row in range(start, end):
                agreement[row] += _enter(tree, ranks[row], 0.0) - (entered + weight)
                tied += weights[row] * tree[leaves + ranks[row]]
        entered, start = entered + weight, end
    overall = _leads(tree[leaves : leaves + count])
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
        swept = sweep(ties[rows], local, int(highest) - int(lowest) + 1, weights[rows])[0]
        for row in range(len(swept)):
            agreement[starts[level] + row] = swept[row]
    return agreement


def _level_starts(piece: Slice) -> Integers:
    return piece.group.searchsorted(piece.groups.starts.astype(np.uint32))


def within_cells(agreement: str, cell: str) -> Attachment:
    """In the ordering by prediction: attach each row's cell and its agreement with the rows of that cell."""

    def compute(piece: Slice) -> list[Numbers]:
        head, middle, tail = piece.place.cells
        cells = np.full(len(piece.group), middle, np.uint32)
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
                total[rows] += (sign * _leads(totals[cell])).take(cells[rows])
        return [total]

    return Attachment((agreement,), compute, reads=(agreement, cell, "exposure"), carries={cell: by_cell})


def comparable(name: str) -> Attachment:
    """In the ordering by outcome: attach the weight of the rows with another outcome."""

    def compute(piece: Slice) -> list[Floats]:
        return [(piece.groups.total("exposure") - piece.groups.sums["exposure"]).take(piece.group)]

    return Attachment((name,), compute, sums=("exposure",))
