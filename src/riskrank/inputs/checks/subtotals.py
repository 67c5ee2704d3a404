"""A row of totals would count its rows twice. Such rows are found by arithmetic, whatever they are called.

In any real book some row equals the sum of its neighbours by chance. So it takes more: a row that sums the whole
table, an unbroken chain of rows that each sum their own group, a sum too exact for chance, or a title as well.
"""

import math
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple, NoReturn

import numpy as np

from riskrank.errors import InputError
from riskrank.inputs.checks.tally import Mask
from riskrank.inputs.labels import fold
from riskrank.inputs.source import POSITION, Source, WantedColumn
from riskrank.inputs.wording import quoted
from riskrank.ranking.rows import Batch, Floats, Integers, Rows

_TITLE = re.compile(
    r"(.* |sub-?|sous-)?total(s|e|t)?\b(?! loss).*"
    r"|(.* )?((sub)?totaal|totaux|(zwischen|del)?sum(me|ma)?|som(me|ma)|gesamt\w*|ergebnis|overall):?|all|portfolio"
    r"|razem|celkem|összesen|yhteensä|i alt|toplam|итого|всего|[合总總小][計计]|합계"
)
_IF_REAL = " If the row is real, pass --rows groups or --rows policies."
_ROUNDING, _EXACT = 5e-3, 1e-9
_SINGLED_OUT = 512
"""From each end of a batch, so many rows are looked at one by one, and so many large ones."""
_SHORT_BATCH = 1 << 14
"""All the rows of a shorter batch are."""
_MOST_ENTRIES = 20_000
"""A chain is looked for among the first and the last so many."""
_LARGE = 4
"""Times the mean of a batch."""
_SURE_LINKS = 5
_STARTS = 12
_NESTING = 3
_SMALL_SUM, _SMALL_COUNT = 6, 30
_LEAST_PARTS, _MOST_CHANCE = 5, 5e-4
"""Of a lone subtotal."""


class Outline(NamedTuple):
    """The table in order, with each run of small rows far from a batch's ends added up into one entry."""

    position: Floats
    rows: Floats
    """How many each entry stands for."""
    amounts: Floats
    """Columns by entries. The last column is the steadiest: exposure, if there is one."""

    def reversed(self) -> "Outline":
        return Outline(self.position[::-1], self.rows[::-1], self.amounts[:, ::-1])


def refuse_totals_rows(
    source: Source, rows: Rows, columns: Sequence[WantedColumn], grain_is_stated: bool = False
) -> None:
    """Refuse a row that holds the sum of others in these columns, unless that could well be chance."""
    keys = [column.key for column in columns]
    if not keys:
        return
    table = np.concatenate(rows.scan(lambda batch: _outline(batch, keys), [*keys, POSITION]), axis=1)
    table = table[:, table[0].argsort(kind="stable")]
    if len(keys) == 2 and _are_proportional(table[2], table[3]):
        table, columns = np.delete(table, 2, axis=0), columns[1:]
    outline = Outline(table[0], table[1], table[2:])

    def refuse(at: int, finding: str = "is the sum of other rows", other_remedy: str = "") -> NoReturn:
        line = source.look_up(int(outline.position[at]))
        column = columns[int(np.argmax(outline.amounts[:, at] != 0))]
        raise InputError(
            f"{line.place.capitalize()} is a totals row: its {quoted(line.cell(column))} in column "
            f"{quoted(column.name)} {finding}. Delete all totals and subtotals, or leave them out with --exclude, so "
            f"that nothing is counted twice.{other_remedy}"
        )

    with np.errstate(all="ignore"):
        for at in _untitled_totals(outline):
            refuse(at)
        for at in _suspects(outline):
            if _is_titled(source, outline, at):
                refuse(at, "stands for other rows")
        if not grain_is_stated and _is_lone_subtotal(outline, peak := _peak(outline)):
            refuse(peak, "is the sum of the rows next to it", _IF_REAL)
        # A table of levels often opens with its largest, so a first row must stand out further.
        for at, times in ((len(outline.rows) - 1, 10), (0, 50)):
            if not grain_is_stated and _dwarfs_the_rest(outline, at, times):
                refuse(at, "is near the sum of all other rows", _IF_REAL)


def _outline(batch: Batch, keys: Sequence[str]) -> Floats:
    with np.errstate(all="ignore"):
        amounts = [values if np.isfinite(values.sum()) else _finite(values) for values in map(batch.__getitem__, keys)]
        count = len(amounts[0])
        large = np.flatnonzero(amounts[-1] > _LARGE * amounts[-1].mean())
        ends = np.arange(count) if count < _SHORT_BATCH else np.r_[:_SINGLED_OUT, count - _SINGLED_OUT : count]
        peak = _peak_and_reach(amounts[-1]) if len(large) else amounts[-1].argmax()
        single = np.r_[ends, large[:_SINGLED_OUT], large[-_SINGLED_OUT:], peak]
        starts = np.union1d(single, single + 1)[:-1]
        sums = [np.add.reduceat(values, starts) for values in amounts]
    return np.array([batch[POSITION][starts], np.diff(starts, append=count), *sums])


def _peak_and_reach(values: Floats) -> Integers:
    """The largest row, and the rows at which its group would start or end if it were a subtotal."""
    peak, through = values.argmax(), values.cumsum()
    reach = through.searchsorted(through[peak] + values[peak] * np.array([-2, 1]))
    return np.concatenate([[peak], reach - 1, reach, reach + 1]).clip(0, len(values) - 1)


def _finite(values: Floats) -> Floats:
    return np.where(np.isfinite(values), values, 0.0)


def _are_proportional(first: Floats, second: Floats) -> bool:
    """Fixed benefits, say, and their claims. Two such columns are no more evidence than one."""
    with np.errstate(all="ignore"):
        ratios = first[second > 0] / second[second > 0]
        return bool(len(ratios) and np.median(ratios) > 0 and np.isclose(ratios, np.median(ratios)).mean() > 0.5)


def _agree(sums: Floats, totals: Floats, tolerance: float | None = None) -> Mask:
    """In every column. One column alone must add up exactly; several that agree may each be rounded."""
    tolerance = tolerance or (_ROUNDING if len(sums) > 1 else _EXACT)
    return np.asarray((np.abs(sums - totals) <= tolerance * np.abs(totals)).all(axis=0))


def _untitled_totals(outline: Outline) -> Iterator[int]:
    last = len(outline.rows) - 1
    yield from _subtotals_below(outline)[:1]
    yield from (last - at for at in _subtotals_below(outline.reversed())[-1:])
    yield from _grand_total(outline)
    yield from _closing_block(outline)[:1]
    yield from (last - at for at in _closing_block(outline.reversed())[-1:])


def _peak(outline: Outline, end: int | None = None) -> int:
    """The last of the largest single rows."""
    sizes = np.where(outline.rows == 1, outline.amounts[-1], -np.inf)[:end]
    return len(sizes) - 1 - int(sizes[::-1].argmax())


def _smallest(outline: Outline) -> float:
    return float(outline.amounts[-1].min(where=outline.amounts[-1] > 0, initial=np.inf))


def _grand_total(outline: Outline) -> Iterator[int]:
    """With subtotals as well, in whatever order, it is a third or a quarter of each column, or an eighth of a cube."""
    at, amounts = _peak(outline), outline.amounts
    own, totals = amounts[:, at], amounts.sum(axis=1)
    is_one, times = len(own) == 1, totals[-1] / own[-1]
    if not 1.5 < times < 8.5 or own[-1] == 1:
        return
    times, filled = round(times), outline.rows[amounts[-1] > 0].sum()
    is_exact = not is_one and _agree(own * times, totals, _EXACT)
    is_alone = np.count_nonzero(amounts[-1][outline.rows == 1] == own[-1]) == 1
    if times == 2:
        found = _agree(own * 2, totals) and filled > (4 if is_exact else 8)
    else:
        found = is_alone and own.all() and filled > 2 * times and is_exact and own[0] > 1
    if found:
        yield at


def _subtotals_below(outline: Outline) -> list[int]:
    """The rows of a chain, in which each sums all since the one before."""
    amounts, count = outline.amounts[:, :_MOST_ENTRIES], len(outline.rows)
    before = np.cumsum(np.pad(amounts, ((0, 0), (1, 0))), axis=1)
    singles = np.flatnonzero(outline.rows[:_MOST_ENTRIES] == 1)
    own, above = amounts[:, singles], before[:, singles]
    # In one column of counts or of fixed amounts, small sums match all the time.
    least = 1 if len(amounts) > 1 else _SMALL_SUM * _smallest(outline)
    links: dict[int, int | None] = {}

    def link(start: int) -> int | None:
        if start not in links:
            near = np.flatnonzero(np.abs(above[-1] - before[-1, start] - own[-1]) <= _ROUNDING * own[-1])
            near = near[(singles[near] > start) & (own[-1, near] > 0)]
            sums, totals = above[:, near] - before[:, [start]], own[:, near]
            ends = [*singles[near[_agree(sums, totals)]], *singles[near[_agree(sums, totals, _EXACT)]]]
            links[start] = int(ends[-1]) if ends else None  # The longest group, and an exact one if there is one.
        return links[start]

    def is_telling(start: int, end: int) -> bool:
        """A group of one row, or one with no actual, adds up too easily."""
        parts = outline.rows[start:end][amounts[-1, start:end] > 0].sum()
        return bool(parts > 1 and amounts[:, end].all() and amounts[-1, end] > least)

    # A damaged or very short group breaks the chain, so it may also start after one of the first large rows.
    large = singles[own[-1] > 2 * amounts[-1].sum() / outline.rows[:_MOST_ENTRIES].sum()]
    for first in (0, *(large[:_STARTS] + 1).tolist()):
        start, chain = first, []
        for _ in range(20 * _SURE_LINKS):
            # Totals of a higher level follow a subtotal, and are at least as large.
            skipped = range(start, min(start + (_NESTING if start > first else 0), amounts.shape[1] - 1) + 1)
            starts = [at for at in skipped if (amounts[-1, start:at] >= amounts[-1, start - 1]).all()]
            found = next(((at, end) for at in starts if (end := link(at)) is not None), None)
            if found is None:
                break
            chain += [found[1]] if is_telling(*found) else []
            start = found[1] + 1
        is_whole = first == 0 and outline.rows[start:].sum() <= _NESTING and start >= count - _NESTING
        if len(chain) >= _SURE_LINKS or (is_whole and len(chain) >= 2):
            return chain
        if first == 0 and chain and _is_beyond_chance(outline, chain[0]):
            return chain
    return []


def _is_beyond_chance(outline: Outline, at: int) -> bool:
    """Whether a row is exactly the sum of the many before it, which is not a round number."""
    own = outline.amounts[:, at]
    is_round = (own == np.rint(own)).all() or (len(own) == 1 and own[0] < _SMALL_COUNT * _smallest(outline))
    return bool(outline.rows[:at].sum() >= 10 and not is_round and _agree(outline.amounts[:, :at].sum(1), own, _EXACT))


def _closing_block(outline: Outline) -> list[int]:
    """A few last rows that are together the sum of all the others, as SQL's grouping sets leave them."""
    amounts, rows = outline.amounts[:, ::-1], outline.rows[::-1].cumsum()
    are_half = _agree(2 * amounts.cumsum(axis=1), amounts.sum(axis=1, keepdims=True), _EXACT)
    sizes = np.flatnonzero(are_half & (rows > 1) & (rows <= rows[-1] / 4)) + 1
    totals = amounts.sum(axis=1)
    is_telling = totals.all() and len(totals) > 1 and rows[-1] > 8
    return [len(rows) - int(sizes[0])] if len(sizes) and is_telling else []


def _suspects(outline: Outline) -> Iterator[int]:
    """Large rows that need only a title: those that sum their neighbours, and totals that no longer add up."""
    amounts, peak = outline.amounts, _peak(outline)
    times = amounts[-1].sum() / amounts[-1, peak]
    is_alone = np.count_nonzero(amounts[-1][outline.rows == 1] == amounts[-1, peak]) == 1
    if (1 < times < 3.05 or abs(times - 4) < 0.05) and is_alone and amounts[-1, peak] != 1:
        yield peak
    for at in sorted({peak, _peak(outline, _SINGLED_OUT)}):
        own = amounts[:, [at]]
        sums = _running_sums(amounts, at)
        # In one column, some running sum meets any small count.
        if own.all() and (len(own) > 1 or own[0, 0] > _SMALL_COUNT) and _agree(sums, own).any():
            yield at


def _running_sums(amounts: Floats, at: int) -> Floats:
    """Of two or more entries, from this one upwards and then downwards."""
    sides = amounts[:, :at][:, ::-1], amounts[:, at + 1 :]
    return np.hstack([side.cumsum(axis=1)[:, 1:] for side in sides])


def _is_lone_subtotal(outline: Outline, at: int) -> bool:
    """Whether a row sums several next to it exactly, in amounts too fine to agree by chance."""
    own, filled = outline.amounts[:, at], outline.rows * (outline.amounts[-1] > 0)
    if len(own) == 1 or (own <= 0).any():
        return False
    sums = _running_sums(np.vstack([filled, outline.amounts]), at)
    parts = sums[0, _agree(sums[1:], own[:, None], _EXACT)].max(initial=0)
    if parts < _LEAST_PARTS:
        return False
    others = outline.amounts[:, (outline.rows == 1) & (np.arange(len(filled)) != at)]
    actual_step, step = (np.diff(np.union1d(values.round(6), 0)).min(initial=np.inf) for values in others)
    # A running sum must land on the exposure, and the actual on one of about its square root of values.
    chance = step / (own[-1] / parts) * math.sqrt(actual_step / own[0])
    # A real row seldom stands far above all the others.
    return bool(chance * max(others[-1].max(initial=0) / own[-1], 0.1) < _MOST_CHANCE)


def _is_titled(source: Source, outline: Outline, at: int) -> bool:
    """Whether a cell says "Total" or the like, where the rows around it do not."""

    def titles(entry: int) -> set[str]:
        return {
            cell for cell in map(fold, source.look_up(int(outline.position[entry])).cells) if _TITLE.fullmatch(cell)
        }

    if not (own := titles(at)):
        return False
    others = [entry for entry in (at - 2, at - 1, at + 1, at + 2) if 0 <= entry < len(outline.rows)]
    return bool(own.difference(*map(titles, others)))


def _dwarfs_the_rest(outline: Outline, at: int, times: int) -> bool:
    """Whether a row is about the sum of many others, and far above each, as a total is after rows were edited."""
    own, rest = outline.amounts[:, at], np.delete(outline.amounts, at, axis=1)
    largest = (rest[-1] / np.delete(outline.rows, at)).max(initial=0)
    ratios = own / rest.sum(axis=1)
    return bool(len(own) > 1 and own[-1] > times * largest and (np.abs(np.log(ratios)) < math.log(1.3)).all())
