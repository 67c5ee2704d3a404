"""Run a table's query, and hold its columns in memory or, if they are too many, on disk."""

from collections.abc import Iterator, Sequence

import numpy as np

from riskrank.engines.disk import DiskRows
from riskrank.engines.memory import BATCH_ROWS, MemoryRows
from riskrank.engines.spill import Spill
from riskrank.errors import InputError
from riskrank.inputs.readers.query import Query
from riskrank.inputs.readers.relation import FEW_ROWS, Connection
from riskrank.inputs.source import POSITION
from riskrank.progress import announce
from riskrank.ranking.rows import Batch, Rows, length_of
from riskrank.threads import in_parallel

_BATCH_ROWS = 1 << 17
_ROWS_PER_NOTICE = 10**7


def hold(query: Query, row_count: int, connection: Connection, spill: Spill) -> Rows:
    budget, keys = spill.budget, list(query.expressions)
    query.prepare(connection)
    if not budget.holds(row_count):
        announce("Moving the rows to disk, to stay within the memory limit")
        return DiskRows.of(_batches(query, connection, budget.part_rows), keys, spill).numbered(POSITION)
    data = dict(zip(query.direct, in_parallel(lambda convert: convert(), query.direct.values()), strict=True))
    if keys and row_count > FEW_ROWS:
        data |= _gather(_batches(query, connection, _BATCH_ROWS), keys, row_count)
    elif keys:
        data |= query.fetch(connection, keys)
    # Threads queue for the interpreter less with longer batches, where there are still enough to share out.
    batch_rows = BATCH_ROWS * (2 if row_count > 64 * BATCH_ROWS else 1)
    return MemoryRows(data | {POSITION: np.arange(length_of(data), dtype=np.float64)}, batch_rows)


def _gather(batches: Iterator[Batch], keys: Sequence[str], row_count: int) -> Batch:
    """Batch by batch, DuckDB never holds a second copy of the columns."""
    data, end = {key: np.empty(row_count) for key in keys}, 0
    for batch in batches:
        start, end = end, end + length_of(batch)
        if end > row_count:
            break
        for key in keys:
            data[key][start:end] = batch[key]
    if end != row_count:
        raise InputError("The file has changed while it was read. Try again.")
    return data


def _batches(query: Query, connection: Connection, size: int) -> Iterator[Batch]:
    from riskrank.inputs.readers.arrays import floats

    count = 0
    for record in connection.sql(query.sql(query.expressions)).to_arrow_reader(size):
        yield dict(zip(query.expressions, map(floats, record.columns), strict=True))
        count += len(record)
        if count % _ROWS_PER_NOTICE < len(record):
            announce(f"Read {count // _ROWS_PER_NOTICE * _ROWS_PER_NOTICE:,} rows")
