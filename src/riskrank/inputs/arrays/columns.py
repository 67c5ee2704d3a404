"""Turn what a caller passes into one-dimensional NumPy arrays, and refuse what cannot be used."""

import sys
from collections.abc import Mapping
from decimal import Decimal
from numbers import Real
from typing import Any, NoReturn

import numpy as np

from riskrank.errors import InputError
from riskrank.ranking.compiling import kernel
from riskrank.ranking.rows import Floats, Numbers
from riskrank.threads import in_parallel, spans

ArrayLike = Any
"""A list, a NumPy array, or a pandas, Polars or Arrow column."""

LARGEST_FLOAT = sys.float_info.max
_NATIVE = frozenset(np.dtype(code) for code in "bBhHiIlLqQfd")
_BOOL = np.dtype(bool)
_CHECK_ROWS = 1 << 19


def as_array(values: ArrayLike, name: str) -> Numbers:
    """One dimension of any type. Masked values become None."""
    if isinstance(values, np.ma.MaskedArray) and values.mask.any():
        values = np.where(values.mask, np.array(None), values.data)
    try:
        # The series of pandas and Polars convert themselves several times faster.
        array: Numbers = values.to_numpy() if type(values).__name__ == "Series" else np.asarray(values)
    except ValueError:
        raise InputError(f"{name} is not a flat list of values. Pass one value for each row.") from None
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        got = f"has shape {array.shape}" if array.ndim else f"is a single {type(values).__name__}"
        hint = ", such as predict_proba(X)[:, 1]" if name.startswith("predicted") and array.ndim == 2 else ""
        raise InputError(f"{name} {got}. Pass one column with a value for each row{hint}.")
    return array


def as_numbers(values: ArrayLike, name: str, remedy: str = "Convert it to numbers first.") -> Numbers:
    """A contiguous numeric array, in its own type where the kernels can read that. Missing values become NaN."""
    array = values if type(values) is np.ndarray and values.ndim == 1 else as_array(values, name)
    if array.dtype in _NATIVE:
        return np.ascontiguousarray(array)
    if array.dtype == _BOOL:
        return np.ascontiguousarray(array).view(np.uint8)
    if array.dtype.kind == "O":
        if not all(issubclass(kind, Real | Decimal | np.bool_) for kind in set(map(type, array))):
            array = np.where(missing(array), np.nan, array)
            foreign = np.array([not isinstance(value, Real | Decimal | np.bool_) for value in array])
            if foreign.any():
                refuse(name, array, foreign, "not a number", remedy)
    elif array.dtype.kind not in "iuf":
        refuse(name, array, np.ones(len(array), bool), "not a number", remedy)
    return array.astype(np.float64)


def missing(array: Numbers) -> Numbers:
    """Where an array of any type holds None, NaN, NaT or pandas' NA."""
    if array.dtype.kind != "O":
        return np.asarray(array != array)
    return np.array([value is None or type(value).__name__ == "NAType" or value != value for value in array], bool)


def refuse(name: str, array: Numbers, wrong: Numbers, problem: str, remedy: str) -> NoReturn:
    rows = np.flatnonzero(wrong)
    if not len(rows):
        raise InputError(f"{name} is empty. Pass at least one row.")
    first = array[rows[0]]
    shown = repr(first.item() if isinstance(first, np.generic) else first)
    where = "1 row, at" if len(rows) == 1 else f"{len(rows):,} rows, the first at"
    raise InputError(f"{name} is {problem} in {where} position {rows[0]} ({shown}). {remedy}")


@kernel
def _count_outside(values: Numbers, low: float, high: float) -> int:
    outside = 0
    for row in range(len(values)):
        outside += not ((values[row] >= low) & (values[row] <= high))
    return outside


@kernel
def _count_not_binary(values: Numbers) -> int:
    others = 0
    for row in range(len(values)):
        others += (values[row] != 0) & (values[row] != 1)
    return others


def all_within(values: Numbers, low: float, high: float) -> bool:
    """False also when any value is NaN."""
    if len(values) <= _CHECK_ROWS:
        return not _count_outside(values, low, high)
    return not any(in_parallel(lambda rows: _count_outside(values[rows], low, high), spans(len(values), _CHECK_ROWS)))


def all_binary(values: Numbers) -> bool:
    if len(values) <= _CHECK_ROWS:
        return not _count_not_binary(values)
    return not any(in_parallel(lambda rows: _count_not_binary(values[rows]), spans(len(values), _CHECK_ROWS)))


def check_aligned(columns: Mapping[str, ArrayLike]) -> None:
    """Rows are matched by position, so pandas indexes that say otherwise are refused."""
    indexed = [(name, column.index) for name, column in columns.items() if hasattr(column, "iloc")]
    for name, index in indexed[1:]:
        if len(index) == len(indexed[0][1]) and not index.equals(indexed[0][1]):
            raise InputError(
                f"{indexed[0][0]} and {name} have different pandas indexes, so their rows may not match. "
                "Align them first, or pass .to_numpy() to match them by position."
            )


def check_length(array: Numbers, name: str, rows: int) -> Numbers:
    if len(array) != rows:
        raise InputError(f"{name} has {len(array):,} rows and actual has {rows:,}. Pass one value for each row.")
    return array


def as_labels(values: ArrayLike, name: str) -> tuple[list[Any], Floats]:
    """The distinct values in order, and each row's position among them."""
    array = as_array(values, name)
    if (absent := missing(array)).any():
        refuse(name, array, absent, "missing", "Fill in those rows or remove them.")
    if array.dtype.kind != "O":
        labels, codes = np.unique(array, return_inverse=True)
        return labels.tolist(), codes.astype(np.float64)
    distinct = sorted(set(array), key=lambda label: (0, label, "") if isinstance(label, Real) else (1, 0, str(label)))
    position = {label: float(index) for index, label in enumerate(distinct)}
    return distinct, np.array([position[label] for label in array])
