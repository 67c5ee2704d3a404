"""Sums in the cells of a table, and the standard error of any figure that is built from them."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple, TypeVar

import numpy as np

from riskrank.inference.variance import Error
from riskrank.ranking.compiling import kernel
from riskrank.ranking.levels import WHOLE, Levels, unique
from riskrank.ranking.rows import Batch, Floats, Integers, Numbers, Rows, length_of

Key = TypeVar("Key")
Terms = dict[str, Callable[[Batch], Floats]]
"""How each row's part in each sum is worked out."""
_POWERS = 4
"""Of each unit's influence: the zeroth, which counts the units, and the first, second and fourth."""


@dataclass(frozen=True)
class Total:
    """A figure for each level, with how it moves with each sum of that level. Arithmetic carries both along."""

    value: Floats
    slopes: Floats
    """Levels by cells by terms."""

    def __sub__(self, other: "Total") -> "Total":
        return Total(self.value - other.value, self.slopes - other.slopes)

    def __mul__(self, factor: Floats | float) -> "Total":
        """By one known number, or by one for each level."""
        return Total(self.value * factor, self.slopes * np.reshape(factor, (-1, 1, 1)))

    def __truediv__(self, other: "Total") -> "Total":
        with np.errstate(all="ignore"):
            value = self.value / other.value
            slopes = (self.slopes - value[:, None, None] * other.slopes) / other.value[:, None, None]
        return Total(value, slopes)


class Layout(NamedTuple):
    """What is summed, and in which cells. Its functions may be sent to another machine."""

    reads: Sequence[str]
    terms: Terms
    cell_count: int = 1
    cell_of: Callable[[Batch], Integers] | None = None
    levels: Levels = WHOLE

    def placed(self, batch: Batch) -> tuple[Integers, Integers, Floats]:
        """Each row's level, its cell and its terms."""
        zeros = np.zeros(length_of(batch), np.int32)
        level = batch[self.levels.column].astype(np.int32) if self.levels.column else zeros
        terms = np.array([term(batch) for term in self.terms.values()])
        return level, self.cell_of(batch) if self.cell_of else zeros, terms


class Tabulation:
    """One pass gives the sums, and one more the errors. The rows need ``count``, and may have ``cluster``."""

    def __init__(self, rows: Rows, layout: Layout) -> None:
        self._rows, self._layout = rows, layout
        shape = layout.levels.count, layout.cell_count, len(layout.terms)

        def visit(batch: Batch) -> Floats:
            sums = np.zeros(shape)
            _add_to_cells(*layout.placed(batch), sums)
            return sums

        self._sums = rows.total(visit, unique(layout.reads, layout.levels.reads))
        self.sums = dict(zip(layout.terms, np.moveaxis(self._sums, 2, 0), strict=True))
        """For each term, levels by cells."""

    def total(self, term: str, shares: Floats | float = 1.0) -> Total:
        """The sum of a term, taking these shares of the cells."""
        slopes = np.zeros_like(self._sums)
        slopes[:, :, list(self.sums).index(term)] = shares
        return Total((self.sums[term] * shares).sum(axis=1), slopes)

    def errors(self, figures: Mapping[Key, Total]) -> dict[Key, Error]:
        """By the delta method. Levels are taken one at a time, so a cluster that spans two is a unit in each."""
        slopes = np.stack([figure.slopes for figure in figures.values()], axis=-1)
        slopes[~np.isfinite(slopes)] = 0.0
        is_used = np.asarray(slopes.any(axis=(0, 1, 3)))
        is_used[0] = True
        terms = {name: term for (name, term), used in zip(self._layout.terms.items(), is_used, strict=True) if used}
        summed = _over_clusters if "cluster" in self._rows.columns else _over_rows
        powers = summed(self._rows, self._layout._replace(terms=terms), np.ascontiguousarray(slopes[:, :, is_used]))
        units, _, second, fourth = powers.transpose(1, 2, 0)
        with np.errstate(all="ignore"):
            se = np.where(units > 1, np.sqrt(second * units / (units - 1)), np.nan)
            freedom = np.fmin(2 + second**2 / fourth, units - 1)
        return dict(zip(figures, map(Error, se, freedom, units), strict=True))


@kernel
def _add_to_cells(level: Integers, cell: Integers, terms: Floats, sums: Floats) -> None:
    for row in range(len(cell)):
        for term in range(len(terms)):
            sums[level[row], cell[row], term] += terms[term, row]


@kernel
def _add_powers(
    level: Integers, cell: Integers, terms: Floats, count: Floats, is_last: Numbers, slopes: Floats, powers: Floats
) -> None:
    """A cluster ends at each row that ``is_last``. If that is empty, a row is ``count`` identical units."""
    figures, is_clustered = slopes.shape[3], len(is_last) > 0
    influence, held = np.zeros(figures), 0.0
    for row in range(len(cell)):
        at, held = level[row], held + count[row]
        for term in range(len(terms)):
            amount = terms[term, row]
            if amount != 0:
                for figure in range(figures):
                    influence[figure] += amount * slopes[at, cell[row], term, figure]
        if held > 0 and (not is_clustered or is_last[row]):
            units = 1.0 if is_clustered else held
            share = 1 / units
            for figure in range(figures):
                once, influence[figure] = influence[figure], 0.0
                square = once * once * share
                powers[at, 0, figure] += units
                powers[at, 1, figure] += once
                powers[at, 2, figure] += square
                powers[at, 3, figure] += square * square * share
            held = 0.0


def _powers_in(batch: Batch, layout: Layout, slopes: Floats, is_last: Numbers) -> Floats:
    powers = np.zeros((len(slopes), _POWERS, slopes.shape[3]))
    _add_powers(*layout.placed(batch), batch["count"], is_last, slopes, powers)
    return powers


def _over_rows(rows: Rows, layout: Layout, slopes: Floats) -> Floats:
    reads = unique(layout.reads, layout.levels.reads, ["count"])
    return rows.total(lambda batch: _powers_in(batch, layout, slopes, np.empty(0, bool)), reads)


def _over_clusters(rows: Rows, layout: Layout, slopes: Floats) -> Floats:
    """The first and last cluster of a slice may go on in the next, so they are finished after the pass."""
    order = (*layout.levels.reads, "cluster")

    def visit(batch: Batch) -> tuple[Floats, dict[tuple[float, ...], Floats]]:
        is_last = np.append(np.any([np.diff(batch[name]) != 0 for name in order], axis=0), True)
        starts = np.append(0, np.flatnonzero(is_last) + 1)

        def powers(span: slice) -> Floats:
            return _powers_in({name: column[span] for name, column in batch.items()}, layout, slopes, is_last[span])

        ends = slice(0, starts[1]), slice(starts[-2], None)
        open_ends = {tuple(float(batch[name][end.start]) for name in order): powers(end) for end in ends}
        return powers(slice(starts[1], starts[-2])), open_ends

    reads = unique(layout.reads, order, ["count"])
    parts = rows.select(reads).ordered("cluster", layout.levels.column).scan(visit, reads)
    pieces = defaultdict(list)
    for _, open_ends in parts:
        for cluster, piece in open_ends.items():
            pieces[cluster].append(piece)
    finished = (_as_one_unit(reduce(np.add, own)) for own in pieces.values())
    total: Floats = sum(finished, reduce(np.add, (inner for inner, _ in parts)))
    return total


def _as_one_unit(pieces: Floats) -> Floats:
    influence = pieces[:, 1]
    return np.stack([pieces[:, 0] > 0, influence, influence**2, influence**4], axis=1)
