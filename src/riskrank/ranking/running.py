"""Rank every cell of a bundle in one ordering by key, by carrying running sums for each cell.

A slice has three parts: its first tie, its last tie, and the middle. Only those two ties can cross a cut, so the first
pass sums each part by cell, and the merge joins the parts of a tie. The second pass gives each row its term in the
balance of each of its cells.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import groupby, islice
from typing import NamedTuple

import numpy as np

from riskrank.ranking.bundles import WIDTH, Bundle
from riskrank.ranking.compiling import kernel
from riskrank.ranking.levels import unique
from riskrank.ranking.rows import Batch, Floats, Integers, Rows, Summary

_ACTUAL, _EXPOSURE, _EXPECTED, _BALANCE, _EXPECTED_BALANCE = range(5)
"""The columns of an array of sums, which has a row for each cell."""
_AMOUNTS = slice(_ACTUAL, _EXPOSURE + 1)

_inlined = partial(kernel, inline="always")

_Span = tuple[float | None, slice]
"""A part's tie, as in ``_Part``, and its rows."""


class _Part(NamedTuple):
    tie: float | None
    """The key that its rows share, or None for a middle."""
    sums: Floats


class _Place(NamedTuple):
    """The actual and exposure of each cell below a part, and through it. A tie includes its rows in other slices."""

    below: Floats
    through: Floats


class Piece(NamedTuple):
    """A slice, and for each factor in turn its rows' terms in the balance of their level, as in ``balance_terms``."""

    rows: Batch
    terms: Iterator[Floats]


class CellRanking:
    """Packed rows, ranked by ``key`` within each cell. Making it is the first pass, and each array is by cell."""

    def __init__(self, rows: Rows, key: str, bundle: Bundle) -> None:
        self._key, self._bundle, self._slices = key, bundle, rows.ordered(key)
        self._reads = unique([key, "actual", "exposure"], bundle.reads)

        def summarise(batch: Batch) -> list[_Part]:
            parts, keys, actual, exposure = [], batch[key], batch["actual"], batch["exposure"]
            for tie, span in _parts_of(keys):
                parts.append(_Part(tie, np.zeros((bundle.count, 5))))
                for cells in bundle.cells(batch):
                    _summarise(keys[span], actual[span], exposure[span], cells[span], parts[-1].sums)
            return parts

        slices = self._slices.scan(summarise, self._reads)
        sums, self._places = _merged([part for parts in slices for part in parts])
        self._part_counts = [len(parts) for parts in slices]
        self._totals = sums[:, _AMOUNTS].copy()
        self.expected: Floats = sums[:, _EXPECTED]
        self.balance: Floats = sums[:, _BALANCE]
        self.expected_balance: Floats = sums[:, _EXPECTED_BALANCE]
        """The balance if every actual were just as predicted."""

    def revisit(
        self,
        visit: Callable[[Piece], tuple[Summary, Batch]],
        reads: Sequence[str],
        writes: Sequence[str] = (),
        *,
        with_gaps: bool = False,
    ) -> tuple[list[Summary], Rows, Floats]:
        """The second pass, as ``Slices.revisit``. Also returns each cell's KS if asked, and otherwise zeros."""
        key, bundle, totals = self._key, self._bundle, self._totals

        def revisit(batch: Batch, places: list[_Place]) -> tuple[tuple[Summary, Floats], Batch]:
            columns = batch[key], batch["actual"], batch["exposure"]
            parts = list(zip(_parts_of(batch[key]), places, strict=True))
            terms = (each for cells in bundle.cells(batch) for each in _terms(parts, totals, *columns, cells))
            summary, attached = visit(Piece(batch, islice(terms, len(bundle.factors))))
            gaps = np.zeros(bundle.count)
            for (tie, span), (below, through) in parts if with_gaps else ():
                if tie is not None:
                    _widen_all_gaps(below, through, totals, gaps)
                    continue
                for cells in bundle.cells(batch):
                    _widen_running_gaps(below.copy(), totals, *columns, cells, span.start, span.stop, gaps)
            return (summary, gaps), attached

        places = iter(self._places)
        contexts = [[next(places) for _ in range(count)] for count in self._part_counts]
        found, rows = self._slices.revisit(revisit, contexts, unique(self._reads, reads), writes)
        return [summary for summary, _ in found], rows, np.max([gaps for _, gaps in found], axis=0)


def _terms(
    parts: list[tuple[_Span, _Place]], totals: Floats, key: Floats, actual: Floats, exposure: Floats, cells: Integers
) -> Floats:
    """For the factors of one packed column: factors by rows."""
    terms = np.empty(cells.shape[::-1])
    for (tie, span), (below, through) in parts:
        if tie is None:
            _fill_running_terms(2 * below - totals, key, actual, exposure, cells, span.start, span.stop, terms)
        else:
            _fill_terms(below + (through - totals), actual, exposure, cells, span.start, span.stop, terms)
    return terms


def _parts_of(key: Floats) -> list[_Span]:
    head_end, tail_start = int(key.searchsorted(key[0], "right")), int(key.searchsorted(key[-1]))
    head = float(key[0]), slice(0, head_end)
    if not tail_start:
        return [head]
    return [head, (None, slice(head_end, tail_start)), (float(key[-1]), slice(tail_start, len(key)))]


def _merged(parts: list[_Part]) -> tuple[Floats, list[_Place]]:
    """The sums of all the parts, and the place of each. No two middles are neighbours, so only ties are joined."""
    running, places = np.zeros_like(parts[0].sums), []
    for _, run in groupby(parts, lambda part: part.tie):
        joined = [part.sums for part in run]
        sums, below = np.sum(joined, axis=0), running[:, _AMOUNTS].copy()
        with np.errstate(invalid="ignore", over="ignore"):  # An observed rate as the key may be infinite.
            for balance, amount in ((_BALANCE, _ACTUAL), (_EXPECTED_BALANCE, _EXPECTED)):
                sums[:, balance] += sums[:, amount] * running[:, _EXPOSURE] - sums[:, _EXPOSURE] * running[:, amount]
            running += sums
        places += [_Place(below, running[:, _AMOUNTS].copy())] * len(joined)
    return running, places


@_inlined
def _tie_end(key: Floats, start: int) -> int:
    end = start + 1
    while end < len(key) and key[end] == key[start]:
        end += 1
    return end


@kernel
def _summarise(key: Floats, actual: Floats, exposure: Floats, cells: Integers, sums: Floats) -> None:
    """Each row is paired with the rows of its cell strictly below it, so a tie adds exactly nothing to a balance."""
    start = 0
    while start < len(key):
        end = _tie_end(key, start)
        for row in range(start, end if start else 0):
            amount, size, expected = actual[row], exposure[row], key[row] * exposure[row]
            for factor in range(WIDTH):
                cell = cells[row, factor]
                below = sums[cell, _EXPOSURE]
                sums[cell, _BALANCE] += amount * below - size * sums[cell, _ACTUAL]
                sums[cell, _EXPECTED_BALANCE] += expected * below - size * sums[cell, _EXPECTED]
        for row in range(start, end):
            amount, size, expected = actual[row], exposure[row], key[row] * exposure[row]
            for factor in range(WIDTH):
                cell = cells[row, factor]
                sums[cell, _ACTUAL] += amount
                sums[cell, _EXPOSURE] += size
                sums[cell, _EXPECTED] += expected
        start = end


@_inlined
def _advance(sums: Floats, actual: Floats, exposure: Floats, cells: Integers, start: int, end: int) -> None:
    for row in range(start, end):
        amount, size = actual[row], exposure[row]
        for factor in range(WIDTH):
            cell = cells[row, factor]
            sums[cell, _ACTUAL] += amount
            sums[cell, _EXPOSURE] += size


@_inlined
def _fill_terms(
    leads: Floats, actual: Floats, exposure: Floats, cells: Integers, start: int, end: int, terms: Floats
) -> None:
    """For the rows of one tie. A lead is a cell's sum below the tie less its sum above."""
    for row in range(start, end):
        amount, size = actual[row], exposure[row]
        for factor in range(WIDTH):
            cell = cells[row, factor]
            terms[factor, row] = amount * leads[cell, _EXPOSURE] - size * leads[cell, _ACTUAL]


@kernel
def _fill_running_terms(
    leads: Floats, key: Floats, actual: Floats, exposure: Floats, cells: Integers, start: int, stop: int, terms: Floats
) -> None:
    """Each tie is taken from above, is given its terms, and is then put below."""
    while start < stop:
        end = _tie_end(key, start)
        if end == start + 1:  # The same in one step, as a row's pair with itself cancels.
            amount, size = actual[start], exposure[start]
            for factor in range(WIDTH):
                cell = cells[start, factor]
                actual_lead, exposure_lead = leads[cell, _ACTUAL], leads[cell, _EXPOSURE]
                terms[factor, start] = amount * exposure_lead - size * actual_lead
                leads[cell, _ACTUAL], leads[cell, _EXPOSURE] = actual_lead + 2 * amount, exposure_lead + 2 * size
        else:
            _advance(leads, actual, exposure, cells, start, end)
            _fill_terms(leads, actual, exposure, cells, start, end, terms)
            _advance(leads, actual, exposure, cells, start, end)
        start = end


@_inlined
def _widen(gaps: Floats, below: Floats, totals: Floats, cell: int) -> None:
    events, all_events = below[cell, _ACTUAL], totals[cell, _ACTUAL]
    others, all_others = below[cell, _EXPOSURE] - events, totals[cell, _EXPOSURE] - all_events
    gaps[cell] = max(gaps[cell], abs(events / all_events - others / all_others))


@kernel
def _widen_all_gaps(below: Floats, through: Floats, totals: Floats, gaps: Floats) -> None:
    for cell in range(len(gaps)):
        _widen(gaps, below, totals, cell)
        _widen(gaps, through, totals, cell)


@kernel
def _widen_running_gaps(
    below: Floats,
    totals: Floats,
    key: Floats,
    actual: Floats,
    exposure: Floats,
    cells: Integers,
    start: int,
    stop: int,
    gaps: Floats,
) -> None:
    """The gap between the two classes' shares can turn only just before and just after a tie that has an event."""
    while start < stop:
        end = _tie_end(key, start)
        for is_before in (True, False):
            for row in range(start, end):
                for factor in range(WIDTH if actual[row] else 0):
                    _widen(gaps, below, totals, cells[row, factor])
            if is_before:
                _advance(below, actual, exposure, cells, start, end)
        start = end
