"""Where keys lie among a few edges: on one of them, or in a gap."""

from collections.abc import Iterable

import numpy as np

from riskrank.ranking.compiling import kernel
from riskrank.ranking.rows import Floats, Integers


class Slots:
    """Whatever changes only at the edges is the same for all keys of a slot, so it can be worked out on ``keys``.

    >>> Slots([2, 5]).of(np.array([1.0, 2, 3, 5, 9])).tolist()
    [0, 1, 2, 3, 4]
    """

    def __init__(self, edges: Iterable[float]) -> None:
        self._edges = np.unique(np.fromiter(edges, np.float64))
        below_and_on = np.column_stack([np.nextafter(self._edges, -np.inf), self._edges])
        self.keys = np.append(below_and_on, np.inf)
        """One key in each slot."""

    def __len__(self) -> int:
        return len(self.keys)

    def of(self, keys: Floats) -> Integers:
        return _slots(self._edges, keys)


@kernel
def _slots(edges: Floats, keys: Floats) -> Integers:
    slots = np.zeros(len(keys), np.int32)
    for edge in edges:  # With so few edges, comparing all of them in vectors beats a search.
        for row in range(len(keys)):
            slots[row] += np.int32(keys[row] >= edge) + np.int32(keys[row] > edge)
    return slots
