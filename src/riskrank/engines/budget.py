"""How much memory a job may use, and how many rows that holds."""

import math
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from riskrank.errors import InputError
from riskrank.threads import thread_count

LEAST_LIMIT = 500 * 10**6
PROGRAM_BYTES = 400 * 10**6
"""What Python and the libraries take before any row is read."""
PART_ROWS = 1 << 20

_SHARE_OF_AVAILABLE = 0.6
_LEAST_PART_ROWS = 1 << 17
_READER_BYTES = 90 * 10**6
_LEVEL_BYTES = 10_000
"""What one model's figures for one level take in a result that is being written."""
_SIZE = re.compile(r"\s*([0-9]+(?:\.[0-9]+)?)\s*([kmgt])(i?)b?\s*", re.IGNORECASE)
_CGROUP_FILES = {"": ("memory.max", "anon"), "memory": ("memory.limit_in_bytes", "total_rss")}


def bytes_in(limit: str) -> int:
    """
    >>> bytes_in("2GB"), bytes_in("1.5 g"), bytes_in("512MiB")
    (2000000000, 1500000000, 536870912)
    """
    if not (match := _SIZE.fullmatch(limit)):
        raise InputError(f"--memory-limit {limit!r} is not a size. Give a number and a unit, such as 2GB or 800MB.")
    number, prefix, binary = match.groups()
    size = int(float(number) * (1024 if binary else 1000) ** " kmgt".index(prefix.lower()))
    if size < LEAST_LIMIT:
        raise InputError(f"--memory-limit {limit!r} is too little to run in. Allow {LEAST_LIMIT // 10**6}MB or more.")
    return size


def require_room_for_levels(limit: str | None, levels: Mapping[str, int], models: int) -> None:
    """A result cannot go to disk, so it has half of the room, and the rows the rest."""
    needed = PROGRAM_BYTES + 2 * _LEVEL_BYTES * models * sum(levels.values())
    if limit is not None and needed > bytes_in(limit):
        largest = max(levels, key=levels.__getitem__)
        raise InputError(
            f"Column {largest!r} has {levels[largest]:,} levels, and the figures for every level would not fit in "
            f"--memory-limit {limit}. Allow {math.ceil(needed / 10**8) * 100}MB, or group the levels."
        )


@dataclass(frozen=True)
class Budget:
    stated: int | None
    row_bytes: int
    """The most that a row needs while it is worked on."""

    @classmethod
    def of(cls, limit: str | None, columns: int, models: int, *, clustered: bool = False) -> "Budget":
        """A validation attaches working columns to the rows, most of them for each model."""
        working = 20 + 2 * columns + models * (24 if clustered else 12)
        return cls(None if limit is None else bytes_in(limit), 8 * working)

    def holds(self, rows: int) -> bool:
        # A small table need not wait for a look at the machine.
        return rows * self.row_bytes <= LEAST_LIMIT - PROGRAM_BYTES or rows <= self.rows

    @property
    def rows(self) -> int:
        return self.room // self.row_bytes

    @property
    def reader_bytes(self) -> int:
        """What DuckDB may use. It is done before the rest of the program is loaded."""
        return self.room // 2 + PROGRAM_BYTES // 3

    @property
    def readers(self) -> int:
        return min(thread_count(), self.reader_bytes // _READER_BYTES)

    @cached_property
    def room(self) -> int:
        """The bytes left for rows."""
        return (self.stated or max(int(_SHARE_OF_AVAILABLE * _available()), LEAST_LIMIT)) - PROGRAM_BYTES

    @property
    def workers(self) -> int:
        """Small parts cost many small reads, so threads give way before parts do."""
        return max(1, min(thread_count(), self.rows // _LEAST_PART_ROWS))

    @property
    def part_rows(self) -> int:
        return min(PART_ROWS, self.rows // self.workers)


def _available() -> int:
    import psutil

    return min([psutil.virtual_memory().available, *cgroup_headroom(Path("/"))])


def cgroup_headroom(root: Path) -> Iterator[int]:
    """What each control group around this process still allows. A container's limit is one of these."""
    memberships = root / "proc/self/cgroup"
    for line in memberships.read_text().splitlines() if memberships.exists() else ():
        _, controller, group = line.split(":", 2)
        if controller in _CGROUP_FILES:
            limit_file, used = _CGROUP_FILES[controller]
            for member in (own := Path(group.lstrip("/")), *own.parents):
                folder = root / "sys/fs/cgroup" / controller / member
                with suppress(OSError, ValueError):  # No such group here, or "max" for no limit.
                    usage = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
                    yield int((folder / limit_file).read_text()) - int(usage.get(used, 0))
