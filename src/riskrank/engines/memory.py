"""Rows held in memory, visited in cache-sized batches on the thread pool."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce

import numpy as np

from riskrank.ranking.ordering import order_by, reordered, scatter
from riskrank.ranking.rows import Batch, Context, Derived, Floats, Integers, Numbers, Summary, blank_column
from riskrank.threads import in_parallel, spans

BATCH_ROWS = 1 << 16
_MOST_SHARES = 32
_MOST_COPIED_ROWS = 1 << 22
"""Past this, a sorted copy costs more in fresh memory than it saves in gathering each slice a second time."""


@dataclass(frozen=True)
class _Formula:
    """A column that is worked out whenever it is visited. Fresh memory costs more than simple arithmetic."""

    compute: Callable[[Batch], Floats]
    sources: Mapping[str, "Column"]

    def __len__(self) -> int:
        return len(next(iter(self.sources.values())))


Column = Floats | _Formula


def _batch_of(columns: Mapping[str, Column], part: Callable[[Floats], Floats], found: dict[int, Floats]) -> Batch:
    """``part`` takes the batch's rows from an array. ``found`` spares doing so twice, for two names or formulas."""
    for column in columns.values():
        if id(column) in found:
            continue
        if isinstance(column, _Formula):
            found[id(column)] = column.compute(_batch_of(column.sources, part, found))
        else:
            found[id(column)] = part(column)
    return {name: found[id(column)] for name, column in columns.items()}


def _widened(column: Numbers) -> Column:
    if column.dtype == np.float64:
        return column
    return _Formula(lambda batch: batch["narrow"].astype(np.float64), {"narrow": column})


@dataclass(frozen=True)
class MemoryRows:
    held: Mapping[str, Column]
    batch_rows: int = BATCH_ROWS

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(self.held)

    @cached_property
    def data(self) -> Batch:
        """Every column as an array."""
        arrays = {name: column for name, column in self.held.items() if not isinstance(column, _Formula)}
        worked_out = {name: blank_column(len(self)) for name in self.held if name not in arrays}

        def fill(span: slice) -> None:
            for name, values in self._batch(span, [*worked_out]).items():
                worked_out[name][span] = values

        in_parallel(fill, self.batches() if worked_out else [])
        return {name: (arrays | worked_out)[name] for name in self.held}

    def __len__(self) -> int:
        return len(next(iter(self.held.values())))

    def batches(self) -> list[slice]:
        return spans(len(self), self.batch_rows)

    def scan(self, visit: Callable[[Batch], Summary], reads: Sequence[str]) -> list[Summary]:
        return in_parallel(lambda span: visit(self._batch(span, reads)), self.batches())

    def total(self, visit: Callable[[Batch], Floats], reads: Sequence[str]) -> Floats:
        def add(batches: list[slice]) -> Floats:
            return reduce(np.add, (visit(self._batch(span, reads)) for span in batches))

        batches = self.batches()
        shares = [batches[share] for share in spans(len(batches), -(-len(batches) // _MOST_SHARES))]
        return reduce(np.add, in_parallel(add, shares))

    def select(self, columns: Sequence[str]) -> "MemoryRows":
        return MemoryRows({name: self.held[name] for name in columns}, self.batch_rows)

    def extend(self, compute: Callable[[Batch], Batch], reads: Sequence[str], writes: Sequence[str]) -> "MemoryRows":
        added = {name: blank_column(len(self)) for name in writes}

        def fill(span: slice) -> dict[str, str]:
            """Returns the columns that were handed back as they came, each with its source, and leaves them blank."""
            batch = self._batch(span, reads)
            computed = compute(batch)
            sources = {name: source for name in writes for source in reads if computed[name] is batch[source]}
            for name in set(writes) - set(sources):
                added[name][span] = computed[name]
            return sources

        batches, shared = self.batches(), {}
        found = in_parallel(fill, batches)
        for name in writes:
            sources = [each.get(name) for each in found]
            if len(set(sources)) == 1 and sources[0]:  # Memory that is never touched costs nothing.
                shared[name] = self.held[sources[0]]
                continue
            for span, source in zip(batches, sources, strict=True):
                if source:
                    added[name][span] = self._batch(span, [source])[source]
        return MemoryRows({**self.held, **added, **shared}, self.batch_rows)

    def derive(self, columns: Mapping[str, Derived]) -> "MemoryRows":
        formulas = {name: _Formula(each.compute, self.select(each.reads).held) for name, each in columns.items()}
        return MemoryRows({**self.held, **formulas}, self.batch_rows)

    def rebuild(self, compute: Callable[[Batch], Batch], writes: Sequence[str]) -> "MemoryRows":
        parts = self.scan(compute, self.columns)
        joined = {name: np.concatenate([np.empty(0), *(part[name] for part in parts)]) for name in writes}
        return MemoryRows(joined, self.batch_rows)

    def ordered(self, key: str, within: str | None = None) -> "MemorySlices":
        keys = self.select([key, within or key]).data
        return MemorySlices(self, order_by(keys[key], keys[within] if within else None))

    def _batch(self, span: slice, reads: Sequence[str]) -> Batch:
        return _batch_of({name: self.held[name] for name in reads}, lambda column: column[span], {})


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
            self._sort(self.rows.select(reads).held)
        return in_parallel(lambda span: visit(self._slice(span, reads)), self.rows.batches())

    def revisit(
        self,
        visit: Callable[[Batch, Context], tuple[Summary, Batch]],
        contexts: Sequence[Context],
        reads: Sequence[str],
        writes: Sequence[str],
    ) -> tuple[list[Summary], MemoryRows]:
        stays_sorted = len(writes) > len(self.rows.held) and not self.keeps_places
        kept = self._sort(self.rows.held) if stays_sorted else self.rows.held
        added = {name: old for name in writes if name in reads and isinstance(old := kept[name], np.ndarray)}

        def attach(job: tuple[slice, Context]) -> Summary:
            span, context = job
            summary, computed = visit(self._slice(span, reads), context)
            for name in writes:
                if name not in added:  # Of two threads that get here at once, the first has its column kept.
                    added.setdefault(name, blank_column(len(self.order), computed[name].dtype))
                if stays_sorted:
                    added[name][span] = computed[name]
                else:
                    scatter(computed[name], self.order[span], added[name])
            return summary

        summaries = in_parallel(attach, zip(self.rows.batches(), contexts, strict=True))
        self._sorted.clear()
        attached = {name: _widened(added.get(name, np.empty(0))) for name in writes}
        return summaries, MemoryRows({**kept, **attached}, self.rows.batch_rows)

    def _sort(self, columns: Mapping[str, Column]) -> dict[str, Column]:
        def in_order(column: Column) -> Column:
            if isinstance(column, _Formula):
                return _Formula(column.compute, self._sort(column.sources))
            if id(column) not in self._sorted:
                self._sorted[id(column)] = reordered(column, self.order)
            return self._sorted[id(column)]

        return {name: in_order(column) for name, column in columns.items()}

    def _slice(self, span: slice, reads: Sequence[str]) -> Batch:
        def part(column: Floats) -> Floats:
            return self._sorted[id(column)][span] if id(column) in self._sorted else reordered(column, self.order[span])

        return _batch_of(self.rows.select(reads).held, part, {})
