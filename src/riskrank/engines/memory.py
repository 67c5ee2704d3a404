"""Rows held in memory, visited in cache-sized batches on the thread pool."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import reduce

import numpy as np

from riskrank.ranking.ordering import order_by, reordered, scatter
from riskrank.ranking.rows import Batch, Context, Floats, Integers, Summary, blank_column, length_of
from riskrank.threads import in_parallel, spans

BATCH_ROWS = 1 << 16
_MOST_SHARES = 32
_MOST_COPIED_ROWS = 1 << 22
"""Past this, a sorted copy costs more in fresh memory than it saves in gathering each slice a second time."""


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
        added = {name: blank_column(len(self)) for name in writes}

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
        return MemorySlices(self, order_by(self.data[key], self.data[within] if within else None))


@dataclass(frozen=True)
class MemorySlices:
    """A slice is gathered from the columns when it is visited, and what it attaches is scattered to its rows."""

    rows: MemoryRows
    order: Integers
    keeps_places: bool = False
    """Whether the rows that come back from a second visit must be in their old order."""
    _sorted: dict[int, Floats] = field(default_factory=dict)
    """Copies for both visits, by the identity of the column, which two names may share."""

    def scan(self, visit: Callable[[Batch], Summary], reads: Sequence[str]) -> list[Summary]:
        if len(self.order) <= _MOST_COPIED_ROWS:
            self._sort(reads)
        return in_parallel(lambda span: visit(self._slice(span, reads)), self.rows.batches())

    def revisit(
        self,
        visit: Callable[[Batch, Context], tuple[Summary, Batch]],
        contexts: Sequence[Context],
        reads: Sequence[str],
        writes: Sequence[str],
    ) -> tuple[list[Summary], MemoryRows]:
        kept, added = self.rows.data, {name: blank_column(len(self.rows)) for name in writes}
        stays_sorted = len(writes) > len(kept) and not self.keeps_places
        if stays_sorted:
            kept = self._sort(self.rows.columns)

        def attach(job: tuple[slice, Context]) -> Summary:
            span, context = job
            summary, computed = visit(self._slice(span, reads), context)
            for name in writes:
                if stays_sorted:
                    added[name][span] = computed[name]
                else:
                    scatter(computed[name], self.order[span], added[name])
            return summary

        summaries = in_parallel(attach, zip(self.rows.batches(), contexts, strict=True))
        self._sorted.clear()
        return summaries, MemoryRows(kept | added, self.rows.batch_rows)

    def _sort(self, names: Sequence[str]) -> Batch:
        for name in names:
            if id(column := self.rows.data[name]) not in self._sorted:
                self._sorted[id(column)] = reordered(column, self.order)
        return {name: self._sorted[id(self.rows.data[name])] for name in names}

    def _slice(self, span: slice, reads: Sequence[str]) -> Batch:
        def part(column: Floats) -> Floats:
            return self._sorted[id(column)][span] if id(column) in self._sorted else reordered(column, self.order[span])

        return {name: part(self.rows.data[name]) for name in reads}
