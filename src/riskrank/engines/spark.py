"""Rows held on the executors of a Spark session, reached through the DataFrame API alone.

Summaries come back as rows of a result, so a task that is retried counts once. Stored blocks are checkpoints, and a
slice is a function of them alone, so it is the same at every visit.
"""

import pickle
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import islice, starmap
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark import TaskContext
from pyspark.sql import DataFrame

from riskrank.engines.blocks import (
    BLOCKS_PER_PARTITION,
    blocks_in,
    dumps,
    fields,
    packed,
    schema,
    shipped,
    unpacked,
)
from riskrank.engines.checkpoints import Checkpoint, Checkpoints
from riskrank.engines.memory import BATCH_ROWS, MemoryRows
from riskrank.engines.splitting import Splitter
from riskrank.engines.steps import Step, after, needed, step_for
from riskrank.ranking.levels import unique
from riskrank.ranking.rows import Batch, Context, Derived, Floats, Summary, join, length_of
from riskrank.threads import spans

SLICE_ROWS = 1 << 19
MOST_SLICES = 2048
_CONTEXTS_PER_TASK = 32
_BLOCKS_PER_VISIT = 8
"""Blocks are joined for a visit, so that the driver gets few summaries and a shuffle few pieces."""


@dataclass(frozen=True)
class SparkRows:
    checkpoints: Checkpoints
    blocks: Checkpoint
    stored: tuple[str, ...]
    slice_rows: int
    columns: tuple[str, ...]
    steps: tuple[Step, ...] = ()

    @classmethod
    def of(
        cls,
        frame: DataFrame,
        convert: Callable[[Iterator[Any]], Iterator[Batch]],
        columns: Sequence[str],
        checkpoints: Checkpoints,
    ) -> "SparkRows":
        """Store a frame. On the executors, ``convert`` turns a partition's Arrow record batches into batches."""

        def store(records: Iterator[Any]) -> Iterator[Any]:
            task = TaskContext.get()
            assert task
            for number, batch in enumerate(convert(records), task.partitionId() * BLOCKS_PER_PARTITION):
                yield _record(number, batch, columns, b"")

        blocks = checkpoints.make(frame.mapInArrow(shipped(store), _stored_schema(columns)))
        ((size,),) = blocks.frame.selectExpr("coalesce(sum(length(c0)), 0)").collect()
        return cls(checkpoints, blocks, tuple(columns), max(SLICE_ROWS, size // 8 // MOST_SLICES), tuple(columns))

    def mapped(self, work: Callable[[int, Batch], Any], reads: Sequence[str], result: str) -> DataFrame:
        """The record batches, with the schema ``result``, that ``work`` makes of the blocks and their numbers."""
        return self._by_partition(lambda batches: starmap(work, batches), reads, result)

    def _by_partition(
        self, work: Callable[[Iterator[tuple[int, Batch]]], Iterator[Any]], reads: Sequence[str], result: str
    ) -> DataFrame:
        steps, starts_from = needed(self.steps, reads)

        def numbered(records: Iterator[Any]) -> Iterator[tuple[int, Batch]]:
            blocks = blocks_in(records, starts_from)
            while some := dict(islice(blocks, _BLOCKS_PER_VISIT)):
                if left := [batch for block in some.values() if (batch := after(steps, block, reads))]:
                    yield min(some), join(left)

        field_of = dict(zip(self.stored, fields(len(self.stored)), strict=True))
        return self.blocks.frame.select("block", *map(field_of.__getitem__, starts_from)).mapInArrow(
            shipped(lambda records: work(numbered(records))), result
        )

    def summarise(self, visit: Callable[[int, Batch], Summary], reads: Sequence[str]) -> list[Summary]:
        def work(number: int, batch: Batch) -> Any:
            return _record(number, {}, (), dumps(visit(number, batch)))

        return _summaries(self.mapped(work, reads, _stored_schema(())))

    def scan(self, visit: Callable[[Batch], Summary], reads: Sequence[str]) -> list[Summary]:
        return self.summarise(lambda _, batch: visit(batch), reads)

    def total(self, visit: Callable[[Batch], Floats], reads: Sequence[str]) -> Floats:
        def add(batches: Iterator[tuple[int, Batch]]) -> Iterator[Any]:
            for number, first in batches:  # Runs once, as the sum takes the rest.
                yield _record(number, {}, (), dumps(reduce(np.add, (visit(each) for _, each in batches), visit(first))))

        total: Floats = reduce(np.add, _summaries(self._by_partition(add, reads, _stored_schema(()))))
        return total

    def select(self, columns: Sequence[str]) -> "SparkRows":
        return replace(self, columns=unique(columns))

    def extend(self, compute: Callable[[Batch], Batch], reads: Sequence[str], writes: Sequence[str]) -> "SparkRows":
        return replace(self, columns=unique(self.columns, writes), steps=(*self.steps, Step(compute, reads, writes)))

    def derive(self, columns: Mapping[str, Derived]) -> "SparkRows":
        step = step_for(columns)
        return self.extend(step.compute, step.reads, step.writes)

    def rebuild(self, compute: Callable[[Batch], Batch], writes: Sequence[str]) -> "SparkRows":
        return replace(self, columns=unique(writes), steps=(*self.steps, Step(compute, self.columns, writes, True)))

    def ordered(self, key: str, within: str | None = None) -> "SparkSlices":
        return SparkSlices(self, Splitter(key, within, self.slice_rows))


class SparkSlices:
    """Each visit shuffles the columns that it needs: every block sends one piece to each slice that it has rows of."""

    def __init__(self, rows: SparkRows, splitter: Splitter) -> None:
        self._rows, self._splitter = rows, splitter
        self._cuts = splitter.cuts(rows.summarise(splitter.probe, splitter.reads))

    def scan(self, visit: Callable[[Batch], Summary], reads: Sequence[str]) -> list[Summary]:
        contexts = [None] * (len(self._cuts) + 1)
        return self.revisit(lambda batch, _: (visit(batch), {}), contexts, reads, ())[0]

    def revisit(
        self,
        visit: Callable[[Batch, Context], tuple[Summary, Batch]],
        contexts: Sequence[Context],
        reads: Sequence[str],
        writes: Sequence[str],
    ) -> tuple[list[Summary], SparkRows]:
        rows, splitter = self._rows, self._splitter
        kept = unique(rows.columns, writes) if writes else ()
        moved = unique(splitter.reads, reads, [name for name in kept if name not in writes])

        def visit_slice(pieces: Any) -> Any:
            pieces = pieces.sort_by("block")  # They arrive in any order. The context comes first.
            first = pieces["slice"][0].as_py() * BLOCKS_PER_PARTITION
            context = pickle.loads(pieces["c0"][0].as_py())
            data = {name: unpacked(pieces.column(at)[1:].combine_chunks()) for at, name in enumerate(moved, 2)}
            del pieces
            slices = MemoryRows(data, length_of(data)).ordered(splitter.key, splitter.within)
            (summary,), attached = slices.revisit(visit, [context], reads, writes)
            blocks = spans(len(attached), BATCH_ROWS) if kept else [slice(0)]
            return pa.Table.from_batches(
                _record(
                    first + at, {name: attached.data[name][span] for name in kept}, kept, b"" if at else dumps(summary)
                )
                for at, span in enumerate(blocks)
            )

        visited = (
            self._pieces(moved, contexts).groupBy("slice").applyInArrow(shipped(visit_slice), _stored_schema(kept))
        )
        if not writes:
            return _summaries(visited), rows
        blocks = rows.checkpoints.make(visited)
        return _summaries(blocks.frame), SparkRows(rows.checkpoints, blocks, kept, rows.slice_rows, kept)

    def _pieces(self, columns: Sequence[str], contexts: Sequence[object]) -> DataFrame:
        """The pieces of every slice, with its context as one more, so that no task is sent the contexts of others."""
        splitter, cuts, names = self._splitter, self._cuts, ["slice", "block", *fields(len(columns))]

        def split(number: int, batch: Batch) -> Any:
            grouping, counts = splitter.split(number, batch, cuts)
            slices = np.flatnonzero(counts)
            runs = [packed(batch[name].take(grouping), counts[slices]) for name in columns]
            return pa.record_batch([slices, np.full(len(slices), number), *runs], names)

        pieces = self._rows.mapped(split, columns, schema(names[:2], names[2:]))
        count = len(contexts)
        told = pa.table([np.arange(count), np.full(count, -1), list(map(dumps, contexts))], names[:3])
        # Each record batch travels inside a task, whose size Spark limits.
        told = pa.Table.from_batches(told.to_batches(_CONTEXTS_PER_TASK))
        both = pieces.unionByName(pieces.sparkSession.createDataFrame(told), allowMissingColumns=True)
        return both.repartition(count, "slice")


def _stored_schema(columns: Sequence[str]) -> str:
    return schema(["block"], ["summary", *fields(len(columns))])


def _record(number: int, batch: Batch, columns: Sequence[str], summary: bytes) -> Any:
    runs = [packed(batch[name], [len(batch[name])]) for name in columns]
    return pa.record_batch([[number], [summary], *runs], ["block", "summary", *fields(len(columns))])


def _summaries(frame: DataFrame) -> list[Any]:
    found = frame.select("block", "summary").where("length(summary) > 0").collect()
    return [pickle.loads(summary) for _, summary in sorted(found)]
