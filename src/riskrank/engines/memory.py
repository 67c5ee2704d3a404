"""Rows held in memory, visited in cache-sized batches on the thread pool."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import reduce

import numpy as np

from riskrank.ranking.ordering import Ordering, Permuted, ordering_of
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

        def fill(span: slice) -> dict[str, str]:
            """Returns the columns that were handed back as they came, each with its source, and leaves them blank."""
            batch = {name: self.data[name][span] for name in reads}
            computed = compute(batch)
            sources = {name: source for name in writes for source in reads if computed[name] is batch[source]}
            for name in set(writes) - set(sources):
                added[name][span] = computed[name]
            return sources

        batches = self.batches()
        found = in_parallel(fill, batches)
        for name in writes:
            sources = [each.get(name) for each in found]
            if len(set(sources)) == 1 and sources[0]:  # Memory that is never touched costs nothing.
                added[name] = self.data[sources[0]]
                continue
            for span, source in zip(batches, sources, strict=True):
                if source:
                    added[name][span] = self.data[source][span]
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
    _views: dict[int, Floats | Permuted] = field(default_factory=dict)
    """By the identity of the column, which two names may share. A view may be a sorted copy, dear to make twice."""

    def _reader(self, reads: Sequence[str]) -> Callable[[slice], Batch]:
        for name in reads:
            if id(column := self.rows.data[name]) not in self._views:
                self._views[id(column)] = self.ordering.view(column)
        return lambda span: {name: self._views[id(self.rows.data[name])][span] for name in reads}

    def scan(self, visit: Callable[[Batch], Summary], reads: Sequence[str]) -> list[Summary]:
        read = self._reader(reads)
        return in_parallel(lambda span: visit(read(span)), self.rows.batches())

    def revisit(
        self,
        visit: Callable[[Batch, Context], tuple[Summary, Batch]],
        contexts: Sequence[Context],
        reads: Sequence[str],
        writes: Sequence[str],
    ) -> tuple[list[Summary], MemoryRows]:
        read, added = self._reader(reads), {name: self.ordering.blank() for name in writes}

        def attach(job: tuple[slice, Context]) -> Summary:
            span, context = job
            summary, computed = visit(read(span), context)
            for name in writes:
                added[name][span] = computed[name]
            return summary

        summaries = in_parallel(attach, zip(self.rows.batches(), contexts, strict=True))
        self._views.clear()
        attached = dict(zip(writes, self.ordering.unsorted(list(added.values())), strict=True))
        return summaries, MemoryRows(self.rows.data | attached, self.rows.batch_rows)
