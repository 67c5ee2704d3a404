"""Count the rows that fail a test, and refuse them by name."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NoReturn, TypeVar

import numpy as np
from numpy.typing import NDArray

from riskrank.errors import InputError
from riskrank.inputs.source import POSITION, Source, WantedColumn
from riskrank.inputs.wording import counted, quoted
from riskrank.ranking.rows import Batch, Floats, Rows

Mask = NDArray[np.bool_]
Test = Callable[[Batch], Mask]
Name = TypeVar("Name")


@dataclass(frozen=True)
class Tally:
    """The rows that a test picked out. False when there are none."""

    rows: int = 0
    first: float = math.inf
    actual: float = 0.0
    exposure: float = 0.0

    def __bool__(self) -> bool:
        return self.rows > 0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(
            self.rows + other.rows,
            min(self.first, other.first),
            self.actual + other.actual,
            self.exposure + other.exposure,
        )


def tally(rows: Rows, tests: Mapping[Name, Test]) -> dict[Name, Tally]:
    """Run all the tests in one pass. Amounts are weighted, and leave out blanks."""

    def visit(batch: Batch) -> list[Tally]:
        return [_tally_batch(batch, test(batch)) for test in tests.values()]

    parts = rows.scan(visit, rows.columns)
    return {name: sum((part[index] for part in parts), Tally()) for index, name in enumerate(tests)}


def _tally_batch(batch: Batch, picked: Mask) -> Tally:
    count = int(np.count_nonzero(picked))
    if not count:
        return Tally()
    where = slice(None) if count == len(picked) else np.flatnonzero(picked)

    def total(key: str) -> float:
        if key not in batch:
            return 0.0
        with np.errstate(invalid="ignore", over="ignore"):
            values = batch[key][where] * batch["weight"][where] if "weight" in batch else batch[key][where]
            plain = float(values.sum())
            return float(np.nansum(values)) if math.isnan(plain) else plain

    return Tally(count, float(batch[POSITION][where].min()), total("actual"), total("exposure"))


def each(key: str, test: Callable[[Floats], Mask]) -> Test:
    """A test of one column."""
    return lambda batch: test(batch[key])


def keep(rows: Rows, test: Test) -> Rows:
    def compute(batch: Batch) -> Batch:
        kept = test(batch)
        return {key: values[kept] for key, values in batch.items()}

    return rows.rebuild(compute, rows.columns)


def fill_blanks(rows: Rows, keys: Sequence[str], value: float) -> Rows:
    """Put ``value`` in place of everything that is not finite."""
    if not keys:
        return rows
    return rows.extend(
        lambda batch: {key: np.where(np.isfinite(batch[key]), batch[key], value) for key in keys}, keys, keys
    )


def refuse(source: Source, column: WantedColumn, found: Tally, fault: str, remedy: str) -> NoReturn:
    """Name the column, the number of rows, the first of them, its value and the remedy."""
    line = source.look_up(int(found.first))
    value = f" ({quoted(cell)})" if (cell := line.cell(column)) else ""
    where = line.place if found.rows == 1 else f"{counted(found.rows, 'row')}, first on {line.place}"
    raise InputError(f"Column {quoted(column.name)} {fault} on {where}{value}. {remedy}")
