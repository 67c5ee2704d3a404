"""Arrow columns become floats directly, which is many times faster than a query."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from riskrank.ranking.rows import Floats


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
