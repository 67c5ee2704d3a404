"""Temporary files of numbers, and how much of them may be in memory at once."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from tempfile import TemporaryFile, gettempdir
from typing import TypeVar
from weakref import WeakSet, finalize, ref

import numpy as np
from numpy.typing import DTypeLike

from riskrank.engines.budget import Budget
from riskrank.errors import InputError
from riskrank.ranking.rows import Integers, Numbers
from riskrank.threads import on_threads

Result = TypeVar("Result")

_FILES_PER_DOUBLING = 32


class _File:
    """A private file without a name, which vanishes with this object or with the process."""

    def __init__(self) -> None:
        with _failures_refused():
            self._file = TemporaryFile(prefix="riskrank-")  # noqa: SIM115
        self.close = finalize(self, _discard, self._file.close)
        self._lock = threading.Lock()

    def append(self, values: Numbers) -> int:
        with self._lock, _failures_refused():
            offset = self._file.seek(0, 2)
            self._file.write(values.data)
            self._file.flush()
        return offset

    def fill(self, values: Numbers, offset: int) -> None:
        with self._lock:
            self._file.seek(offset)
            if self._file.readinto(values.data) != values.nbytes:
                raise EOFError("A temporary file was cut short.")


class Store:
    """Numbered arrays in a temporary file."""

    def __init__(self, file: _File, dtype: DTypeLike) -> None:
        self._file, self._dtype = file, np.dtype(dtype)
        self._extents: dict[int, tuple[int, int]] = {}

    def write(self, part: int, values: Numbers) -> None:
        self._extents[part] = self._file.append(np.ascontiguousarray(values, self._dtype)), len(values)

    def read(self, part: int) -> Numbers:
        offset, length = self._extents[part]
        values = np.empty(length, self._dtype)
        self._file.fill(values, offset)
        return values

    def read_across(self, starts: Integers, lengths: Integers) -> Numbers:
        """One run from every part, joined."""
        values, filled = np.empty(lengths.sum(), self._dtype), 0
        for part, (start, length) in enumerate(zip(starts.tolist(), lengths.tolist(), strict=True)):
            if length:
                self._file.fill(values[filled : filled + length], self._extents[part][0] + start * values.itemsize)
                filled += length
        return values


def no_room(reason: str | None) -> InputError:
    return InputError(
        f"Temporary files cannot be written in {gettempdir()!r}: {reason}. "
        "Make room there, or set TMPDIR to a folder on a larger disk."
    )


@contextmanager
def _failures_refused() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise no_room(error.strerror) from None


def _discard(close: Callable[[], None]) -> None:
    with suppress(OSError):  # Closing tries again to write what a full disk has refused.
        close()


class Spill:
    """Makes the stores of one job, and lets as many threads hold a part as the budget allows."""

    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self._files: WeakSet[_File] = WeakSet()
        self._places: list[ref[_File]] = []

    def store(self, dtype: DTypeLike = np.float64) -> Store:
        """A file to each store frees the disk soonest. As more are open they share, since macOS allows only 256."""
        file = self._places.pop()() if self._places else None
        if file is None:
            self._files.add(file := _File())
            sharers = 2 ** (len(self._files) // _FILES_PER_DOUBLING)
            self._places = [ref(file)] * (sharers - 1)
        return Store(file, dtype)

    def each(self, work: Callable[[int], Result], parts: int) -> list[Result]:
        return on_threads(self.budget.workers, work, range(parts))

    def close(self) -> None:
        """Free the disk now, even if a traceback still refers to the rows."""
        for file in list(self._files):
            file.close()
