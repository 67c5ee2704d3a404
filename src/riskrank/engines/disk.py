"""Rows held in temporary files, a store to a column. Each part in turn is handed to the memory engine.

An ordering moves only the columns that its visits read. Each part is written again, grouped by range of key, and a
range is then one run from every part. Attached columns go back the same way, so the rows keep their places.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import accumulate, chain

import numpy as np

from riskrank.engines.batches import joined
from riskrank.engines.memory import BATCH_ROWS, MemoryRows, MemorySlices
from riskrank.engines.spill import Spill, Store
from riskrank.engines.splitting import Splitter
from riskrank.engines.steps import step_for
from riskrank.ranking.ordering import order_by
from riskrank.ranking.rows import Batch, Context, Derived, Floats, Integers, Summary, length_of
from riskrank.threads import spans

_BATCHES = 256
"""Batches grow rather than pass this number by much, because every one leaves a summary in memory."""


@dataclass(frozen=True)
class DiskRows:
    spill: Spill
    readers: Mapping[str, Callable[[int], Floats]]
    """For each column, what gives a part of it."""
    lengths: Sequence[int]

    @classmethod
    def of(cls, batches: Iterable[Batch], columns: Sequence[str], spill: Spill) -> "DiskRows":
        stores = {name: spill.store() for name in columns}
        parts = joined(batches, spill.budget.part_rows)
        lengths = [_write(stores, part, batch) for part, batch in enumerate(parts)]
        return cls(spill, _readers(stores), lengths)

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(self.readers)

    @property
    def batch_rows(self) -> int:
        return max(BATCH_ROWS, sum(self.lengths) // _BATCHES)

    def numbered(self, name: str) -> "DiskRows":
        """Add a column that counts the rows from zero. It takes no disk."""
        starts = [0, *accumulate(self.lengths)]
        numbers = {name: lambda part: np.arange(starts[part], starts[part + 1], dtype=np.float64)}
        return replace(self, readers={**self.readers, **numbers})

    def part(self, part: int, reads: Sequence[str]) -> MemoryRows:
        return MemoryRows({name: self.readers[name](part) for name in reads}, self.batch_rows)

    def each(self, work: Callable[[int], Summary]) -> list[Summary]:
        return self.spill.each(work, len(self.lengths))

    def scan(self, visit: Callable[[Batch], Summary], reads: Sequence[str]) -> list[Summary]:
        return list(chain.from_iterable(self.each(lambda part: self.part(part, reads).scan(visit, reads))))

    def total(self, visit: Callable[[Batch], Floats], reads: Sequence[str]) -> Floats:
        def add(share: int) -> Floats:
            return reduce(np.add, (self.part(part, reads).total(visit, reads) for part in parts[share::shares]))

        parts = [part for part, length in enumerate(self.lengths) if length]
        shares = min(len(parts), self.spill.budget.workers)
        return reduce(np.add, self.spill.each(add, shares))

    def select(self, columns: Sequence[str]) -> "DiskRows":
        return replace(self, readers={name: self.readers[name] for name in columns})

    def extend(self, compute: Callable[[Batch], Batch], reads: Sequence[str], writes: Sequence[str]) -> "DiskRows":
        stores = {name: self.spill.store() for name in writes}
        if stores:
            self.each(lambda part: _write(stores, part, self.part(part, reads).extend(compute, reads, writes).data))
        return replace(self, readers={**self.readers, **_readers(stores)})

    def derive(self, columns: Mapping[str, Derived]) -> "DiskRows":
        step = step_for(columns)
        return self.extend(step.compute, step.reads, step.writes)

    def rebuild(self, compute: Callable[[Batch], Batch], writes: Sequence[str]) -> "DiskRows":
        stores = {name: self.spill.store() for name in writes}
        lengths = self.each(lambda at: _write(stores, at, self.part(at, self.columns).rebuild(compute, writes).data))
        return DiskRows(self.spill, _readers(stores), lengths)

    def ordered(self, key: str, within: str | None = None) -> "DiskSlices":
        return DiskSlices(self, Splitter(key, within, self.spill.budget.part_rows))


class DiskSlices:
    def __init__(self, rows: DiskRows, splitter: Splitter) -> None:
        self._rows, spill = rows, rows.spill
        self._grouped = {name: spill.store() for name in splitter.reads}
        self._groupings, self._orders = spill.store(np.uint32), spill.store(np.uint32)
        cuts = splitter.cuts(rows.each(lambda part: splitter.probe(part, rows.part(part, splitter.reads).data)))

        def split(part: int) -> Integers:
            batch = rows.part(part, splitter.reads).data
            grouping, counts = splitter.split(part, batch, cuts)
            self._groupings.write(part, grouping)
            _write(self._grouped, part, {name: column.take(grouping) for name, column in batch.items()})
            return counts

        def sort(at: int) -> None:
            batch = self._range(at, splitter.reads).data
            self._orders.write(at, order_by(batch[splitter.key], batch[splitter.within] if splitter.within else None))

        self._counts = np.array(rows.each(split))
        """The rows of each part in each range."""
        self._starts = self._counts.cumsum(axis=1) - self._counts
        self._range_count = len(cuts) + 1
        spill.each(sort, self._range_count)

    def scan(self, visit: Callable[[Batch], Summary], reads: Sequence[str]) -> list[Summary]:
        self._group(reads)
        parts = self._rows.spill.each(lambda at: self._slices(at, reads).scan(visit, reads), self._range_count)
        return list(chain.from_iterable(parts))

    def revisit(
        self,
        visit: Callable[[Batch, Context], tuple[Summary, Batch]],
        contexts: Sequence[Context],
        reads: Sequence[str],
        writes: Sequence[str],
    ) -> tuple[list[Summary], DiskRows]:
        self._group(reads)
        rows, counts = self._rows, self._counts
        stores = {name: rows.spill.store() for name in writes}
        firsts = [0, *accumulate(len(spans(length, rows.batch_rows)) for length in counts.sum(axis=0).tolist())]

        def attach(at: int) -> list[Summary]:
            own = contexts[firsts[at] : firsts[at + 1]]
            summaries, attached = self._slices(at, reads).revisit(visit, own, reads, writes)
            _write(stores, at, attached.data)
            return summaries

        summaries = list(chain.from_iterable(rows.spill.each(attach, self._range_count)))
        starts = counts.cumsum(axis=0) - counts
        readers = {name: partial(_put_back, store, self._groupings, starts, counts) for name, store in stores.items()}
        return summaries, replace(rows, readers={**rows.readers, **readers})

    def _group(self, reads: Sequence[str]) -> None:
        stores = {name: self._rows.spill.store() for name in reads if name not in self._grouped}

        def group(part: int) -> None:
            grouping = self._groupings.read(part).astype(np.intp)
            for name, store in stores.items():
                store.write(part, self._rows.readers[name](part).take(grouping))

        if stores:
            self._rows.each(group)
            self._grouped |= stores

    def _range(self, at: int, reads: Sequence[str]) -> MemoryRows:
        runs = self._starts[:, at], self._counts[:, at]
        return MemoryRows({name: self._grouped[name].read_across(*runs) for name in reads}, self._rows.batch_rows)

    def _slices(self, at: int, reads: Sequence[str]) -> MemorySlices:
        return MemorySlices(self._range(at, reads), self._orders.read(at), keeps_places=True)


def _put_back(store: Store, groupings: Store, starts: Integers, counts: Integers, part: int) -> Floats:
    """A part of a column that was written range by range."""
    grouped = store.read_across(starts[part], counts[part])
    values = np.empty_like(grouped)
    values[groupings.read(part)] = grouped
    return values


def _write(stores: Mapping[str, Store], part: int, batch: Batch) -> int:
    for name, store in stores.items():
        store.write(part, batch[name])
    return length_of(batch)


def _readers(stores: Mapping[str, Store]) -> dict[str, Callable[[int], Floats]]:
    return {name: store.read for name, store in stores.items()}
