"""How rows and functions travel in Spark.

One row of a data frame holds a whole block: its number, and each column as the bytes of an array. Spark then moves
and stores blocks without handling their rows one by one.
"""

import io
import pickle
import pkgutil
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numba.core.dispatcher import Dispatcher
from pyspark.cloudpickle import CloudPickler

from riskrank.ranking.rows import Batch, Floats, Integers

Block = tuple[int, Batch]
"""A number that no other block has, and some rows."""

BLOCKS_PER_PARTITION = 1 << 16


def fields(count: int) -> list[str]:
    """What a frame calls its columns of data. Their own names may hold anything."""
    return [f"c{index}" for index in range(count)]


def schema(numbers: Sequence[str], binaries: Sequence[str]) -> str:
    return ", ".join([*(f"{name} long" for name in numbers), *(f"{name} binary" for name in binaries)])


def packed(values: Floats, lengths: Integers | Sequence[int]) -> Any:
    """Consecutive runs of an array as Arrow binaries, without a copy."""
    offsets = np.append(0, np.cumsum(lengths) * 8).astype(np.int32)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(np.ascontiguousarray(values, np.float64))]
    return pa.Array.from_buffers(pa.binary(), len(lengths), buffers)


def unpacked(binaries: Any) -> Floats:
    """The runs in an Arrow array of binaries, joined."""
    binaries = binaries.cast(pa.large_binary())
    _, offsets, data = binaries.buffers()
    start, end = np.frombuffer(offsets, np.int64)[[binaries.offset, binaries.offset + len(binaries)]]
    # The copy is aligned and writable like any other array, so the kernels need no second compilation.
    return np.frombuffer(data[start:end], np.float64).copy()


def blocks_in(records: Iterator[Any], columns: Sequence[str]) -> Iterator[Block]:
    """Read record batches that have a block's number and then its columns."""
    for record in records:
        for row, number in enumerate(record.column(0).to_pylist()):
            yield number, {name: unpacked(record.column(at).slice(row, 1)) for at, name in enumerate(columns, 1)}


class _Pickler(CloudPickler):
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, Dispatcher):  # Sent by value, a kernel would be compiled anew by every worker.
            return pkgutil.resolve_name, (f"{value.py_func.__module__}:{value.py_func.__qualname__}",)
        return super().reducer_override(value)  # type: ignore[no-untyped-call]


def dumps(value: object) -> bytes:
    _Pickler(file := io.BytesIO()).dump(value)  # type: ignore[no-untyped-call]
    return file.getvalue()


def shipped(work: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """The function in a form that Spark can send to its executors."""
    payload = dumps(work)
    return lambda data: pickle.loads(payload)(data)
