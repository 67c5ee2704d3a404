"""Several factors that travel together, so that one pass over the rows serves every level of them all.

The levels of a bundle's factors are numbered in one run, and called its cells. A row is in one cell of each factor.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise, zip_longest

import numpy as np

from riskrank.ranking.compiling import kernel
from riskrank.ranking.levels import Levels, unique
from riskrank.ranking.rows import Batch, Floats, Integers, Rows, length_of

MOST_CELLS = 1024
"""Every slice of an ordering reports sums for every cell. A factor with more levels is better ordered by itself."""
MOST_FACTORS = 24
"""A comparison of models attaches a column for each factor."""
WIDTH = 4
"""A row's cells in so many factors fill the bytes of one float, so that orderings move less."""


@kernel
def _add_by_cell(cells: Integers, values: Floats, sums: Floats) -> None:
    for row in range(len(values)):
        value = values[row]
        for column in range(len(cells) if value != 0 else 0):
            for place in range(WIDTH):
                sums[cells[column, row, place]] += value


@kernel
def _pack(codes: Floats, first_cell: int, shift: np.uint64, words: Integers) -> None:
    for row in range(len(codes)):
        words[row] += np.uint64(np.int32(codes[row]) + first_cell) << shift


@kernel
def _unpack(words: Integers, first_cell: int, shift: np.uint64) -> Integers:
    codes = np.empty(len(words), np.uint16)
    for row in range(len(words)):
        codes[row] = np.uint16(words[row] >> shift) - first_cell
    return codes


@dataclass(frozen=True)
class Bundle:
    factors: tuple[Levels, ...]

    @cached_property
    def spans(self) -> list[slice]:
        """The cells of each factor."""
        return [slice(*ends) for ends in pairwise([0, *accumulate(factor.count for factor in self.factors)])]

    @property
    def count(self) -> int:
        """The cells of all the factors, and then a spare one for each place that the last column has left."""
        return int(self.spans[-1].stop) + -len(self.factors) % WIDTH

    @property
    def codes(self) -> tuple[str, ...]:
        return tuple(str(factor.column) for factor in self.factors)

    @property
    def reads(self) -> tuple[str, ...]:
        """The columns that ``packed`` adds."""
        return tuple(f"cells:{first}" for first in range(0, len(self.factors), WIDTH))

    def packed(self, rows: Rows, kept: Sequence[str]) -> Rows:
        """The columns ``kept``, and the rows' cells."""
        return rows.extend(self._pack, self.codes, self.reads).select(unique(kept, self.reads))

    def _pack(self, batch: Batch) -> Batch:
        words = np.zeros((len(self.reads), length_of(batch)), np.uint64)
        firsts = [*(span.start for span in self.spans), *range(self.spans[-1].stop, self.count)]
        for at, (name, first) in enumerate(zip_longest(self.codes, firsts)):
            codes = batch[name] if name else np.zeros(length_of(batch))
            _pack(codes, first, np.uint64(16 * (at % WIDTH)), words[at // WIDTH])
        return dict(zip(self.reads, words.view(np.float64), strict=True))

    def cells(self, batch: Batch) -> list[Integers]:
        """For each column of a batch of packed rows, an array of rows by ``WIDTH`` factors."""
        return [batch[name].view(np.uint16).reshape(-1, WIDTH) for name in self.reads]

    def levels(self, batch: Batch, at: int) -> Integers:
        """The codes of one factor, from a batch of packed rows."""
        words = batch[self.reads[at // WIDTH]].view(np.uint64)
        return _unpack(words, self.spans[at].start, np.uint64(16 * (at % WIDTH)))

    def totals(self, rows: Rows, reads: Sequence[str], terms: Callable[[Batch], Sequence[Floats]]) -> Floats:
        """As ``Levels.totals``, whether the rows are packed or not. Returns a terms-by-cells array."""
        is_packed = self.reads[0] in rows.columns

        def visit(batch: Batch) -> Floats:
            cells = np.stack(self.cells(batch if is_packed else self._pack(batch)))
            with np.errstate(all="ignore"):
                columns = terms(batch)
            sums = np.zeros((len(columns), self.count))
            for values, own in zip(columns, sums, strict=True):
                _add_by_cell(cells, np.ascontiguousarray(values, np.float64), own)
            return sums

        with np.errstate(invalid="ignore"):
            return rows.total(visit, unique(reads, self.reads if is_packed else self.codes))


def bundled(factors: Sequence[Levels]) -> list[Bundle]:
    """The distinct factors of at most ``MOST_CELLS`` levels, in order, in bundles that respect both limits."""
    bundles: list[Bundle] = []
    for factor in dict.fromkeys(factors):
        if factor.count > MOST_CELLS:
            continue
        fits = (
            bundles
            and len(bundles[-1].factors) < MOST_FACTORS
            and bundles[-1].spans[-1].stop + factor.count <= MOST_CELLS
        )
        bundles.append(Bundle((*bundles.pop().factors, factor) if fits else (factor,)))
    return bundles


def totals_by(
    rows: Rows, factors: Sequence[Levels], reads: Sequence[str], terms: Callable[[Batch], Sequence[Floats]]
) -> list[Floats]:
    """``Levels.totals`` for each of the factors, in as few passes as their bundles allow."""
    found: dict[Levels, Floats] = {}
    for bundle in bundled(factors):
        totals = bundle.totals(rows, reads, terms)
        found |= {factor: totals[:, span] for factor, span in zip(bundle.factors, bundle.spans, strict=True)}
    return [found[factor] if factor in found else factor.totals(rows, reads, terms) for factor in factors]
