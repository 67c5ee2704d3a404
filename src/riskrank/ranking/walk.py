"""Rank rows on any engine, in two passes.

The first pass summarises the two ends of each slice, and a merge turns those summaries into each slice's offsets. The
second pass pools each slice into groups, takes each job's part, and attaches new columns to the rows.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from riskrank.ranking.compiling import kernel
from riskrank.ranking.groups import Groups, Job
from riskrank.ranking.levels import WHOLE, Levels, unique
from riskrank.ranking.rows import Batch, Floats, Integers, Rows, length_of
from riskrank.ranking.seams import Ends, Seam, Totals, cell_numbers, plus, seams
from riskrank.ranking.sums import sum_of_products


class Place(NamedTuple):
    """Where a slice lies among the others."""

    tie: Seam = Seam({}, {})
    level: Seam = Seam({}, {})
    cells: tuple[int, int, int] = (0, 0, 0)


class Slice(NamedTuple):
    """Rows with the groups that they belong to. A group's sums include its rows in other slices."""

    rows: Batch
    group: Integers
    groups: Groups
    place: Place = Place()


@dataclass(frozen=True)
class Attachment:
    """Columns computed from each row's position in a ranking."""

    writes: tuple[str, ...]
    compute: Callable[[Slice], Sequence[Floats]]
    sums: tuple[str, ...] = ()
    reads: tuple[str, ...] = ()
    carries: Mapping[str, Callable[[Batch], Floats]] = field(default_factory=dict)
    """Further totals of a run of rows, to be found in the slice's seams. They cannot use what is written."""


class Walked(NamedTuple):
    results: dict[str, Any]
    rows: Rows
    cell_count: int


def walk(
    rows: Rows, key: str, jobs: Mapping[str, Job[Any]], attachments: Sequence[Attachment] = (), levels: Levels = WHOLE
) -> Walked:
    """Rank the rows by ``key`` within each level, run the jobs and attach the columns."""
    sums = unique(*(job.sums for job in jobs.values()), *(attachment.sums for attachment in attachments))
    carried = [name for each in attachments if each.carries for name in each.reads if name not in each.writes]
    summarised = unique([key], levels.reads, sums, carried)
    reads = unique(summarised, *(attachment.reads for attachment in attachments))
    writes = unique(*(attachment.writes for attachment in attachments))
    carries = {name: carry for attachment in attachments for name, carry in attachment.carries.items()}

    def totals(batch: Batch) -> Totals:
        more = {name: carry(batch) for name, carry in carries.items()}
        # The number of rows keeps a seam from looking empty when nothing else is summed.
        return {"rows": len(batch[key])} | {name: sum_of_products(batch[name]) for name in sums} | more

    def summarise(batch: Batch) -> tuple[Ends, Ends]:
        @cache  # A run may be the whole slice, and both a tie and a level.
        def of_run(start: int, end: int) -> Totals:
            return totals({name: column[start:end] for name, column in batch.items()})

        return _ends(batch, (*levels.reads, key), of_run), _ends(batch, levels.reads, of_run)

    def revisit(batch: Batch, place: Place) -> tuple[dict[str, Any], Batch]:
        piece = _pooled(batch, key, sums, levels, place)
        own = _without_first(piece.groups) if place.tie.before else piece.groups
        with np.errstate(divide="ignore", invalid="ignore"):
            parts = {name: job.visit(own) for name, job in jobs.items()} if len(own.key) else {}
            columns = [column for attachment in attachments for column in attachment.compute(piece)]
        return parts, dict(zip(writes, columns, strict=True))

    slices = rows.ordered(key, levels.column)
    tie_ends, level_ends = zip(*slices.scan(summarise, summarised), strict=True)
    ties = seams(tie_ends)
    places = list(map(Place, ties, seams(level_ends), cell_numbers(ties, tie_ends)))
    parts, attached = slices.revisit(revisit, places, reads, writes)
    results = {name: job.merge([part[name] for part in parts if part]) for name, job in jobs.items()}
    return Walked(results, attached, 2 * len(places))


def _ends(batch: Batch, order: Sequence[str], totals: Callable[[int, int], Totals]) -> Ends:
    """The first and last run of rows that agree in the columns ``order``."""
    length = length_of(batch)
    head_end, tail_start = length, 0
    for name in order:
        column = batch[name]
        head_end = int(column[:head_end].searchsorted(column[0], "right"))
        tail_start += int(column[tail_start:].searchsorted(column[-1], "left"))
    head, tail = totals(0, head_end), totals(tail_start, length)
    return Ends([float(batch[name][0]) for name in order], head, [float(batch[name][-1]) for name in order], tail)


@kernel
def find_ties(key: Floats, level: Floats) -> tuple[Integers, Integers]:
    """Each row's group, and a row of each group."""
    group, members = np.zeros(len(key), np.uint32), np.zeros(len(key), np.int64)
    count = np.uint32(0)
    for row in range(1, len(key)):
        count += np.uint32((key[row] != key[row - 1]) | (level[row] != level[row - 1]))
        group[row], members[count] = count, row
    return group, members[: count + 1]


@kernel
def _sum_ties(group: Integers, values: Floats) -> Floats:
    sums, running = np.empty(group[-1] + 1), values[0]
    for row in range(1, len(group)):
        sums[group[row - 1]] = running
        running = values[row] + (running if group[row] == group[row - 1] else 0.0)
    sums[-1] = running
    return sums


def _pooled(batch: Batch, key: str, names: Sequence[str], levels: Levels, place: Place) -> Slice:
    group, members = find_ties(batch[key], batch[levels.column or key])
    has_ties = len(members) < len(group)
    sums = {name: _sum_ties(group, batch[name]) if has_ties else batch[name] for name in names}
    for name in names if place.tie.before or place.tie.after else ():
        sums[name] = column = sums[name].copy()
        column[0] += place.tie.before.get(name, 0.0)
        column[-1] += place.tie.after.get(name, 0.0)
    starts, codes = np.array([0, len(members)]), np.zeros(1, np.intp)
    if levels.column:
        level = batch[levels.column].take(members)
        starts = np.concatenate([[0], np.flatnonzero(level[1:] != level[:-1]) + 1, [len(level)]])
        codes = level[starts[:-1]].astype(np.intp)
    before, after = plus(place.level.before, place.tie.before, -1), plus(place.level.after, place.tie.after, -1)
    groups = Groups(
        batch[key].take(members) if has_ties else batch[key], sums, starts, codes, levels.count, before, after
    )
    return Slice(batch, group, groups, place)


def _without_first(groups: Groups) -> Groups:
    """Leave out a tie that an earlier slice has counted."""
    sums = {name: column[1:] for name, column in groups.sums.items()}
    if groups.starts[1] == 1:
        starts, levels, before = groups.starts[1:] - 1, groups.levels[1:], {}
    else:
        starts, levels = np.maximum(groups.starts - 1, 0), groups.levels
        before = plus({name: column[0] for name, column in groups.sums.items()}, dict(groups.before))
    return Groups(groups.key[1:], sums, starts, levels, groups.level_count, before, groups.after)
