"""Count the rows that fail a test, and refuse them by name."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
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


def tally(rows: Rows, tests: Mapping[Name, Test], weighted: bool = True) -> dict[Name, Tally]:
    """Run all the tests in one pass. Amounts leave out what is not finite."""

    def visit(batch: Batch) -> list[Tally]:
        return [_tally_batch(batch, test(batch), weighted and "weight" in batch) for test in tests.values()]

    parts = rows.scan(visit, rows.columns) if tests else []
    return {name: sum((part[index] for part in parts), Tally()) for index, name in enumerate(tests)}


def _tally_batch(batch: Batch, picked: Mask, weighted: bool) -> Tally:
    count = int(np.count_nonzero(picked))
    if not count:
        return Tally()
    where = slice(None) if count == len(picked) else np.flatnonzero(picked)

    def total(key: str) -> float:
        if key not in batch:
            return 0.0
        with np.errstate(invalid="ignore", over="ignore"):
            values = batch[key][where] * batch["weight"][where] if weighted else batch[key][where]
            plain = float(values.sum())
            return (
                plain
                if math.isfinite(plain)
                else float(values[np.isfinite(batch[key][where]) & ~np.isnan(values)].sum())
            )

    return Tally(count, float(batch[POSITION][where].min()), total("actual"), total("exposure"))


def each(key: str, test: Callable[[Floats], Mask]) -> Test:
    """A test of one column."""
    return lambda batch: test(batch[key])


def every_row(batch: Batch) -> Mask:
    return np.ones(len(batch[POSITION]), bool)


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


def with_constant(rows: Rows, key: str, value: float) -> Rows:
    return rows.extend(lambda batch: {key: np.full(len(batch[POSITION]), value)}, [POSITION], [key])


def copied(rows: Rows, key: str, to: str) -> Rows:
    return rows.extend(lambda batch: {to: batch[key]}, [key], [to])


def without(rows: Rows, keys: Collection[str]) -> Rows:
    return rows.select([key for key in rows.columns if key not in keys])


def described(source: Source, column: WantedColumn, found: Tally, fault: str) -> str:
    """Name the column, the number of rows, the first of them and its value."""
    line = source.look_up(int(found.first))
    value = f" ({quoted(cell)})" if column.name in line.indexes and (cell := line.cell(column)) else ""
    where = line.place if found.rows == 1 else f"{counted(found.rows, 'row')}, first on {line.place}"
    return f"Column {quoted(column.name)} {fault} on {where}{value}."


def refuse(source: Source, column: WantedColumn, found: Tally, fault: str, remedy: str) -> NoReturn:
    raise InputError(f"{described(source, column, found, fault)} {remedy}")
