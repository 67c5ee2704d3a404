"""Arrow columns become floats directly, which is many times faster than a query."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from riskrank.ranking.compiling import kernel
from riskrank.ranking.rows import Floats, Integers, Numbers, blank_column

_WIDEST_RANGE = 1 << 16


class Encoded(NamedTuple):
    texts: Sequence[str]
    codes: Any
    """Each row's position in ``texts``, as an Arrow column."""


def is_number(kind: Any) -> bool:
    return bool(pa.types.is_floating(kind) or pa.types.is_integer(kind))


def is_simple(kind: Any) -> bool:
    """Whether Arrow and DuckDB read this type's values alike."""
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    return is_number(kind) or kind in (pa.string(), pa.large_string())


def floats(column: Any) -> Floats:
    """NaN where null. Arrow's own conversion would import pandas."""
    values = whole(column).cast(pa.float64(), safe=False)
    if not len(values):
        return np.empty(0)
    found = np.frombuffer(values.buffers()[1], np.float64, len(values), 8 * values.offset)
    if not values.null_count:
        return found
    return np.where(np.from_dlpack(values.is_null().cast(pa.uint8())), np.nan, found)


def whole(column: Any) -> Any:
    if not isinstance(column, pa.ChunkedArray):
        return column
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def encoded(column: Any) -> Encoded:
    """The labels that some row has, and the rows' codes."""
    column = whole(column)
    if pa.types.is_signed_integer(column.type) and len(column) and not column.null_count:
        low, high = pc.min_max(column).as_py().values()
        if high - low < _WIDEST_RANGE:
            return _encoded_in_order(column.cast(pa.int64()), low, high)
    if pa.types.is_dictionary(column.type):
        used = pc.dictionary_encode(column.indices)
        values = column.dictionary.take(used.dictionary)
    else:
        used = pc.dictionary_encode(column)
        values = used.dictionary
    texts = values.cast(pa.large_string()).to_pylist()
    return Encoded(
        ["" if text in (None, "nan") and is_number(values.type) else text or "" for text in texts], used.indices
    )


def _encoded_in_order(column: Any, low: int, high: int) -> Encoded:
    """Integers that lie close together need no hashing, and their codes are then already in the order of the levels."""
    is_used, codes = np.zeros(high - low + 1, np.bool_), blank_column(len(column))
    _rank(np.frombuffer(column.buffers()[1], np.int64, len(column), 8 * column.offset), low, is_used, codes)
    texts = [str(low + offset) for offset in np.flatnonzero(is_used).tolist()]
    return Encoded(texts, pa.Array.from_buffers(pa.float64(), len(codes), [None, pa.py_buffer(codes)]))


@kernel
def _rank(values: Integers, low: int, is_used: Numbers, ranks: Floats) -> None:
    """Marks the values that occur, and gives each row's position among them."""
    for value in values:
        is_used[np.uint64(value - low)] = True
    positions, count = np.empty(len(is_used)), 0.0
    for offset in range(len(is_used)):
        positions[offset], count = count, count + is_used[offset]
    for row in range(len(values)):
        ranks[row] = positions[np.uint64(values[row] - low)]
