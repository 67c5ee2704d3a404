"""Run a table's query, and hold its columns in memory or, once they prove too many, on disk."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from riskrank.engines.disk import DiskRows
from riskrank.engines.memory import MemoryRows
from riskrank.engines.spill import Spill
from riskrank.inputs.readers.query import Planner, Query
from riskrank.inputs.readers.relation import Connection
from riskrank.inputs.source import POSITION
from riskrank.progress import announce
from riskrank.ranking.rows import Batch, Rows, length_of
from riskrank.threads import spans

_FEW_ROWS = 1 << 19
"""So few are fetched at once, which spares a small file the import of Arrow."""
_ROWS_PER_NOTICE = 10**7


def hold(query: Query, planner: Planner, spill: Spill) -> Rows:
    table, budget, keys = planner.table, spill.budget, list(query.expressions)
    query.prepare(planner.connection)
    if not budget.holds(table.most_rows) or (table.most_rows > _FEW_ROWS and not table.arrays):
        return _gather(_batches(query, planner.connection, budget.part_rows), keys, table.most_rows, spill)
    data: Batch = {
        column.key: table.arrays[column.name]()
        for column in planner.columns
        if column.name in table.arrays and column.kind != "identifier" and column.key not in query.labels
    }
    if others := [key for key in keys if key not in data]:
        data |= query.fetch(planner.connection, others)
    return _numbered(data)


def _batches(query: Query, connection: Connection, size: int) -> Iterator[Batch]:
    count = 0
    for record in connection.sql(query.sql(query.expressions)).to_arrow_reader(size):
        # Arrow's own conversion would import pandas.
        yield {
            key: np.frombuffer(values.buffers()[1], np.float64, len(values), 8 * values.offset)
            for key, values in zip(query.expressions, record.columns, strict=True)
        }
        count += len(record)
        if count % _ROWS_PER_NOTICE < len(record):
            announce(f"Read {count // _ROWS_PER_NOTICE * _ROWS_PER_NOTICE:,} rows")


def _gather(batches: Iterator[Batch], keys: Sequence[str], most_rows: int, spill: Spill) -> Rows:
    budget = spill.budget
    # Only the pages that are written to take up memory.
    data, count = {key: np.empty(min(most_rows, budget.rows)) for key in keys}, 0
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
