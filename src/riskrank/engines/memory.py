"""Rows held in memory, visited in cache-sized batches on the thread pool."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from riskrank.ranking.ordering import order_by
from riskrank.ranking.rows import Batch, Context, Floats, Integers, Summary
from riskrank.threads import in_parallel, spans

BATCH_ROWS = 1 << 16


@dataclass(frozen=True)
class MemoryRows:
    data: Batch
    batch_rows: int = BATCH_ROWS

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(self.data)

    def __len__(self) -> int:
        return len(next(iter(self.data.values())))

    def batches(self) -> list[slice]:
        return spans(len(self), self.batch_rows)

    def scan(self, visit: Callable[[Batch], Summary], reads: Sequence[str]) -> list[Summary]:
        return in_parallel(lambda span: visit({name: self.data[name][span] for name in reads}), self.batches())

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
        return MemorySlices(self, order_by(self.data[key], self.data[within] if within else None))


@dataclass(frozen=True)
class MemorySlices:
    rows: MemoryRows
    order: Integers
    _gathered: dict[tuple[str, int], Floats] = field(default_factory=dict)

    def _slice(self, span: slice, reads: Sequence[str]) -> Batch:
        # Gathering is the costly part of a visit, so the second visit reuses the first one's.
        for name in reads:
            if (name, span.start) not in self._gathered:
                self._gathered[name, span.start] = self.rows.data[name].take(self.order[span])
        return {name: self._gathered[name, span.start] for name in reads}

    def scan(self, visit: Callable[[Batch], Summary], reads: Sequence[str]) -> list[Summary]:
        return in_parallel(lambda span: visit(self._slice(span, reads)), self.rows.batches())

    def revisit(
        self,
        visit: Callable[[Batch, Context], tuple[Summary, Batch]],
        contexts: Sequence[Context],
        reads: Sequence[str],
        writes: Sequence[str],
    ) -> tuple[list[Summary], MemoryRows]:
        added = {name: np.empty(len(self.order)) for name in writes}

        def attach(job: tuple[slice, Context]) -> Summary:
            span, context = job
            summary, computed = visit(self._slice(span, reads), context)
            for name in writes:
                added[name][self.order[span]] = computed[name]
            return summary

        summaries = in_parallel(attach, zip(self.rows.batches(), contexts, strict=True))
        return summaries, MemoryRows(self.rows.data | added, self.rows.batch_rows)
