"""What each slice must know about the others: the part of its first and last tie, and level, that they hold."""

from collections.abc import Sequence
from typing import Any, NamedTuple

Totals = dict[str, Any]
"""Sums by name. Each is a number or a small array."""


class Ends(NamedTuple):
    """The first and last run of a slice, where a run is a tie or a level. They may be the same run."""

    first: object
    head: Totals
    last: object
    tail: Totals


class Seam(NamedTuple):
    """The totals of a slice's end runs that lie in earlier and in later slices. Empty where the run stops here."""

    before: Totals
    after: Totals


def seams(slices: Sequence[Ends]) -> list[Seam]:
    backwards = [Ends(ends.last, ends.tail, ends.first, ends.head) for ends in reversed(slices)]
    return [Seam(*pair) for pair in zip(_carried(slices), reversed(_carried(backwards)), strict=True)]


def _carried(slices: Sequence[Ends]) -> list[Totals]:
    carried: list[Totals] = []
    run: object = None
    running: Totals = {}
    for ends in slices:
        before = running if ends.first == run else {}
        carried.append(before)
        run, running = ends.last, plus(ends.tail, before) if ends.first == ends.last else ends.tail
    return carried


def plus(totals: Totals, others: Totals, sign: float = 1.0) -> Totals:
    return {name: total + sign * others.get(name, 0.0) for name, total in totals.items()}


def cell_numbers(ties: Sequence[Seam], ends: Sequence[Ends]) -> list[tuple[int, int, int]]:
    """Number the cells of an ordering, upwards: each tie that crosses a cut is one, and so is the rest of each slice.

    Returns the cell of each slice's first group, of its middle and of its last group.
    """
    cells: list[tuple[int, int, int]] = []
    for index, (seam, end) in enumerate(zip(ties, ends, strict=True)):
        middle = 2 * index
        head = cells[-1][2] if seam.before else middle
        tail = middle + bool(seam.after)
        if end.first == end.last:
            head = tail = head if seam.before else tail
        cells.append((head, middle, tail))
    return cells
