"""Scatter rows into ranges of key, each small enough to be ranked inside the processor's cache."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from riskrank.ranking.compiling import kernel
from riskrank.ranking.pivots import grid_of, rough_ranks
from riskrank.ranking.rows import Integers, Numbers
from riskrank.threads import in_parallel, spans

SLICE_ROWS = 1 << 16
_MOST_SLICES = 256
_PROBES_PER_SLICE = 32
_CHUNK_ROWS = 1 << 17


def probe_rows(length: int, count: int) -> Integers:
    """Row numbers spread without a period that data could share. They steer the work and never affect an answer."""
    return (np.arange(count) * 0.6180339887498949 % 1 * length).astype(np.intp)


@kernel
def _label(ranks: Integers, labels: Integers) -> Integers:
    counts = np.zeros(_MOST_SLICES, np.uint64)
    for row in range(len(ranks)):
        labels[row] = ranks[row] // _PROBES_PER_SLICE
        counts[labels[row]] += np.uint64(1)
    return counts


@kernel
def _move(labels: Integers, starts: Integers, values: Numbers, moved: Numbers) -> None:
    """Copy each value to the next free place of its label, keeping the order within a label."""
    free = starts.copy()
    for row in range(len(labels)):
        place = free[labels[row]]
        moved[place] = values[row]
        free[labels[row]] = place + np.uint64(1)


def cut(keys: Numbers, columns: Sequence[Numbers]) -> tuple[list[Numbers], list[slice]]:
    """Rearrange copies of the columns into ascending ranges of key. Equal keys stay in one range."""
    count = min(_MOST_SLICES, max(2, len(keys) // SLICE_ROWS))
    probes = keys[probe_rows(len(keys), _PROBES_PER_SLICE * count - 1)].astype(np.float64)
    cells = grid_of(np.sort(probes))[1:]
    labels = np.empty(len(keys), np.uint8)
    chunks = spans(len(keys), _CHUNK_ROWS)
    counts = np.array(in_parallel(lambda chunk: _label(rough_ranks(keys[chunk], *cells), labels[chunk]), chunks))
    starts = np.ascontiguousarray(counts.T.cumsum().reshape(counts.T.shape).T - counts)
    moved = [np.empty_like(column) for column in columns]

    def move_chunk(index: int) -> None:
        for column, target in zip(columns, moved, strict=True):
            _move(labels[chunks[index]], starts[index], column[chunks[index]], target)

    in_parallel(move_chunk, range(len(chunks)))
    return moved, [slice(start, end) for start, end in pairwise([*starts[0].tolist(), len(keys)]) if end > start]
