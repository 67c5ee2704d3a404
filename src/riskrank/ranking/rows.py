"""What an engine must offer. Every statistic of a validation is computed through these few calls.

A batch maps column names to float64 arrays of one length. Batches are never empty and never modified. The functions
handed to an engine are pure, may run on any thread or machine, and may run more than once. What they return to the
caller is small.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.integer[Any]]
Numbers = NDArray[Any]
Batch = dict[str, Floats]
Summary = TypeVar("Summary")
Context = TypeVar("Context")

_HUGE_PAGE = 1 << 21


class Derived(NamedTuple):
    """A column that is cheaper to work out from others when needed than to keep."""

    reads: tuple[str, ...]
    compute: Callable[[Batch], Floats]


def blank_column(length: int, dtype: DTypeLike = np.float64) -> Numbers:
    """As ``np.empty``, on whole huge pages. The odd ends of a long column cost more to touch than all the rest."""
    size = length * np.dtype(dtype).itemsize
    if size < _HUGE_PAGE:
        return np.empty(length, dtype)
    room = np.empty(size + 2 * _HUGE_PAGE, np.uint8)
    start = -room.ctypes.data % _HUGE_PAGE
    return room[start : start + size].view(dtype)


def length_of(batch: Batch) -> int:
    return len(next(iter(batch.values())))


def join(batches: Sequence[Batch]) -> Batch:
    return {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}


class Rows(Protocol):
    """An immutable table, delivered in batches of any size and order."""

    @property
    def columns(self) -> tuple[str, ...]: ...

    def scan(self, visit: Callable[[Batch], Summary], reads: Sequence[str]) -> list[Summary]:
        """Visit every batch once, with the columns ``reads``."""

    def total(self, visit: Callable[[Batch], Floats], reads: Sequence[str]) -> Floats:
        """The sum of the visits, in a fixed order. They may be large, so only a few are held at once."""

    def select(self, columns: Sequence[str]) -> "Rows":
        """Keep these columns, so that no later ordering has to move the others."""

    def extend(self, compute: Callable[[Batch], Batch], reads: Sequence[str], writes: Sequence[str]) -> "Rows":
        """Add or replace the columns ``writes``, computed row by row from ``reads``."""

    def derive(self, columns: Mapping[str, Derived]) -> "Rows":
        """As ``extend``, but the engine may work the columns out again at each visit in place of keeping them."""

    def rebuild(self, compute: Callable[[Batch], Batch], writes: Sequence[str]) -> "Rows":
        """Replace each batch by one with the columns ``writes`` and any number of rows, or none."""

    def ordered(self, key: str, within: str | None = None) -> "Slices":
        """Order by the level codes in ``within`` and then by ``key``, which may be infinite but never NaN or -0.0."""


class Slices(Protocol):
    """Ordered rows, cut into slices that stay the same from one visit to the next.

    Each slice is sorted and follows the one before. A cut may fall anywhere, even among equal keys.
    """

    def scan(self, visit: Callable[[Batch], Summary], reads: Sequence[str]) -> list[Summary]:
        """Visit every slice once. The summaries come back in slice order."""

    def revisit(
        self,
        visit: Callable[[Batch, Context], tuple[Summary, Batch]],
        contexts: Sequence[Context],
        reads: Sequence[str],
        writes: Sequence[str],
    ) -> tuple[list[Summary], Rows]:
        """Visit every slice with its own context, and attach the columns ``writes`` that each visit returns.

        The rows that come back keep all their other columns. One that is both read and written may be changed in place,
        so no other rows may need it. The visits may agree to give a new column in a narrower type.
        """
