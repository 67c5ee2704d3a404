"""Rows held in memory, visited in cache-sized batches on the thread pool."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import reduce

import numpy as np

from riskrank.ranking.ordering import Ordering, ordering_of
from riskrank.ranking.rows import Batch, Context, Floats, Summary, length_of
from riskrank.threads import in_parallel, spans

BATCH_ROWS = 1 << 16
_MOST_SHARES = 32


@dataclass(frozen=True)
class MemoryRows:
    data: Batch
    batch_rows: int = BATCH_ROWS

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(self.data)

    def __len__(self) -> int:
        return length_of(self.data)

    def batches(self) -> list[slice]:
        return spans(len(self), self.batch_rows)

    def scan(self, visit: Callable[[Batch], Summary], reads: Sequence[str]) -> list[Summary]:
        return in_parallel(lambda span: visit({name: self.data[name][span] for name in reads}), self.batches())

    def total(self, visit: Callable[[Batch], Floats], reads: Sequence[str]) -> Floats:
        def add(batches: list[slice]) -> Floats:
            return reduce(np.add, (visit({name: self.data[name][span] for name in reads}) for span in batches))

        batches = self.batches()
        shares = [batches[share] for share in spans(len(batches), -(-len(batches) // _MOST_SHARES))]
        return reduce(np.add, in_parallel(add, shares))

    def select(self, columns: Sequence[str]) -> "MemoryRows":
        return MemoryRows({name: self.data[name] for name in columns}, self.batch_rows)

    def extend(self, compute: Callable[[Batch], Batch], reads: Sequence[str], writes: Sequence[str]) -> "MemoryRows":
        added = {name: np.empty(len(self)) for name in writes}

        def fill(span: slice) -> None:
            computed = compute({name: self.data[name][span] for name in reads})
            for name in writes:
                added[name][span] = computed[name]

        in_parallel(fill, self.batches())
        return MemoryRows(self.data | added, self.batch_rows)

    def rebuild(self, compute: Callable[[Batch], Batch], writes: Sequence[str]) -> "MemoryRows":
        parts = self.scan(compute, self.columns)
        joined = {name: np.concatenate([np.empty(0), *(part[name] for part in parts)]) for name in writes}
        return MemoryRows(joined, self.batch_rows)

    def ordered(self, key: str, within: str | None = None) -> "MemorySlices":
        return MemorySlices(self, ordering_of(self.data[key], self.data[within] if within else None))


@dataclass(frozen=True)
class MemorySlices:
    rows: MemoryRows
    ordering: Ordering
    _sorted: Batch = field(default_factory=dict)
    """Sorting columns is the costly part of a visit, so the second visit reuses the first one's."""

    def _in_order(self, reads: Sequence[str]) -> MemoryRows:
        for name in reads:
            if name not in self._sorted:
                self._sorted[name] = self.ordering.sorted(self.rows.data[name])
        return MemoryRows(self._sorted, self.rows.batch_rows)

    def scan(self, visit: Callable[[Batch], Summary], reads: Sequence[str]) -> list[Summary]:
        return self._in_order(reads).scan(visit, reads)

    def revisit(
        self,
        visit: Callable[[Batch, Context], tuple[Summary, Batch]],
        contexts: Sequence[Context],
        reads: Sequence[str],
        writes: Sequence[str],
    ) -> tuple[list[Summary], MemoryRows]:
        data = self._in_order(reads).data
        added = {name: np.empty(len(self.rows)) for name in writes}

        def attach(job: tuple[slice, Context]) -> Summary:
            span, context = job
            summary, computed = visit({name: data[name][span] for name in reads}, context)
            for name in writes:
                added[name][span] = computed[name]
            return summary

        summaries = in_parallel(attach, zip(self.rows.batches(), contexts, strict=True))
        self._sorted.clear()
        attached = dict(zip(writes, self.ordering.unsorted(list(added.values())), strict=True))
        return summaries, MemoryRows(self.rows.data | attached, self.rows.batch_rows)
