"""Sums over rows, for a whole portfolio or for each level of a factor."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from riskrank.ranking.rows import Batch, Floats, Integers, Rows
from riskrank.ranking.sums import sum_of_products

Level = int | Integers
"""Indexes an array that has one value for each level, to give each row's."""


@dataclass(frozen=True)
class Levels:
    """A column of codes from 0 to ``count`` - 1. Without a column, all rows are one level."""

    column: str | None = None
    count: int = 1

    @property
    def reads(self) -> tuple[str, ...]:
        return (self.column,) if self.column else ()

    def of(self, batch: Batch) -> Level:
        return batch[self.column].astype(np.intp) if self.column else 0

    def add(self, level: Level, values: Floats) -> Floats:
        if isinstance(level, int):
            return np.array([sum_of_products(values)])
        return np.bincount(level, values, self.count).astype(np.float64, copy=False)

    def totals(self, rows: Rows, reads: Sequence[str], terms: Callable[[Batch], Sequence[Floats]]) -> Floats:
        """Sum each of the terms that ``terms`` computes row by row. Returns a terms-by-levels array."""

        def visit(batch: Batch) -> Floats:
            level = self.of(batch)
            with np.errstate(all="ignore"):
                return np.array([self.add(level, values) for values in terms(batch)])

        with np.errstate(invalid="ignore"):
            totals: Floats = rows.total(visit, unique(reads, self.reads))
        return totals


WHOLE = Levels()


def codes_in(level: Level) -> Integers | None:
    """For a kernel, where None stands for a single level."""
    return None if isinstance(level, int) else level


def unique(*name_lists: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for names in name_lists for name in names))
