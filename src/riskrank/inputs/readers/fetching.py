"""Run a table's query, and hold its columns in memory or, once they prove too many, on disk."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from riskrank.engines.disk import DiskRows
from riskrank.engines.memory import MemoryRows
from riskrank.engines.spill import Spill
from riskrank.inputs.readers.query import Query
from riskrank.inputs.readers.relation import FEW_ROWS, Connection
from riskrank.inputs.source import POSITION
from riskrank.progress import announce
from riskrank.ranking.rows import Batch, Rows, length_of
from riskrank.threads import in_parallel, spans

_ROWS_PER_NOTICE = 10**7


def hold(query: Query, row_count: int, connection: Connection, spill: Spill) -> Rows:
    budget, keys = spill.budget, list(query.expressions)
    query.prepare(connection)
    if not query.direct and (row_count > FEW_ROWS or not budget.holds(row_count)):
        return _gather(_batches(query, connection, budget.part_rows), keys, row_count, spill)
    data = dict(zip(query.direct, in_parallel(lambda convert: convert(), query.direct.values()), strict=True))
    return _numbered(data | (query.fetch(connection, keys) if keys else {}))


def _batches(query: Query, connection: Connection, size: int) -> Iterator[Batch]:
    from riskrank.inputs.readers.arrays import floats

    count = 0
    for record in connection.sql(query.sql(query.expressions)).to_arrow_reader(size):
        yield dict(zip(query.expressions, map(floats, record.columns), strict=True))
        count += len(record)
        if count % _ROWS_PER_NOTICE < len(record):
            announce(f"Read {count // _ROWS_PER_NOTICE * _ROWS_PER_NOTICE:,} rows")


def _gather(batches: Iterator[Batch], keys: Sequence[str], row_count: int, spill: Spill) -> Rows:
    budget = spill.budget
    # Only the pages that are written to take up memory.
    data, count = {key: np.empty(min(row_count, budget.rows)) for key in keys}, 0
    for batch in batches:
        end = count + length_of(batch)
        if end > budget.rows:
            announce("Moving the rows to disk, to stay within the memory limit")
            earlier = ({key: data[key][span] for key in keys} for span in spans(count, budget.part_rows))
            return DiskRows.of(chain(earlier, [batch], batches), keys, spill).numbered(POSITION)
        for key in keys:
            data[key][count:end] = batch[key]
        count = end
    return _numbered({key: values[:count] for key, values in data.items()})


def _numbered(data: Batch) -> MemoryRows:
    return MemoryRows(data | {POSITION: np.arange(length_of(data), dtype=np.float64)})
