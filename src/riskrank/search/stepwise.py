"""Find a model's worst cell, take out its effect, and look again.

One pass sums every column and pair. Each further step reads the rows once more, for all models together, and adds up
only the change within the cells just found, in the tables that were near to a finding at the start.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from riskrank.inference.relative import Relative, relative
from riskrank.ranking.levels import unique
from riskrank.ranking.rows import Batch, Floats, Numbers, Rows
from riskrank.ranking.walk import Attachment, Slice, walk
from riskrank.records import Record, Value
from riskrank.search.axes import Axis
from riskrank.search.cells import ACTUAL, CORRECTED, EXPECTED, SQUARES, Candidate, worst_cell
from riskrank.search.grids import Grid, grid_around
from riskrank.search.repeats import Suspect, squares_with_repeats
from riskrank.search.sums import Crossing, table_sums
from riskrank.threads import in_parallel

MOST_CELLS = 10
LEAST_CLAIMS = 30
"""A cell must expect so many, or else have twice as many."""
_LARGEST_TIE = 3
"""Rows with equal predictions may be one policy if together they expect fewer claims than this."""
_MOST_STEPS = 14
"""A few more than are listed, as a cell may be too near to right to list."""
_CHANCE_OF_PAIRS = 0.85
"""The share of the false alarms that goes to pairs."""
_SECOND_COLUMN_COST = 5.0
"""Where both are beyond chance, a pair must outscore one column by so much, which about cancels its larger share."""
_SLOTS_OF_A_FULL_SHARE = 5
"""A column with fewer has fewer cells, and larger ones, so it needs less of the false alarms."""
_NEAR = -8.0
"""The score from which a pair stays in the search after the first step. A finding needs about 2."""
_MOST_SLOTS, _MOST_PAIRED_SLOTS, _ALL_PAIRED_SLOTS = 2000, 64, 2_000_000
"""In one column alone, in one column of a pair, and in the tables of all pairs together."""


class Cell(Record):
    """Where a model is wrong. The figures are those of the model as given; only ``p`` allows for the other cells."""

    factor: str
    level: str
    other_factor: str | None
    other_level: str | None
    actual: float
    expected: float
    excess: float
    """The actual less the expected, once the expected is brought to the portfolio's total."""
    relative: Value
    """None if nothing was expected."""
    relative_low: Value
    relative_high: Value
    p: float
    """Adjusted for the number of cells."""
    grid: Grid | None


class Evidence(NamedTuple):
    """What is judged, and how strictly."""

    actual: str
    """The column of the actual, weighted, and pooled or capped if it is money."""
    claims: float
    """How many claims or events it stands for."""
    dispersions: Mapping[str, float]
    """For the column of each model's rates, the least variance of a sum of the actual over its mean."""
    alpha: float = 0.05
    least_gap: float = 0.05
    """A cell nearer to right is not listed, however certain a large book makes it. A pair needs twice as much."""


class _Step(NamedTuple):
    """A cell, with its terms and the portfolio's as they stood when it was found."""

    crossing: Crossing
    found: Candidate
    sums: Floats
    totals: Floats

    @property
    def level(self) -> float:
        return float(self.totals[ACTUAL] / self.totals[EXPECTED])

    @property
    def relative(self) -> Relative:
        sums, totals = self.sums, self.totals
        return relative(sums[ACTUAL], sums[EXPECTED], totals[ACTUAL], totals[EXPECTED], self.found.dispersion)

    @property
    def correction(self) -> float:
        """What gives the cell the A/E of the rest. Half a claim keeps it finite and above zero."""
        parts = self.sums, self.totals - self.sums
        inside, outside = (max(part[ACTUAL], self.found.dispersion / 2) / part[CORRECTED] for part in parts)
        return float(inside / outside)

    def with_squares(self, squares: float) -> "_Step":
        own = squares / max(self.sums[ACTUAL], self.sums[EXPECTED] * self.level)
        return self._replace(found=self.found._replace(dispersion=max(self.found.dispersion, own)))

    def holds(self, batch: Batch) -> Numbers:
        inside = np.ones(len(batch["exposure"]), bool)
        for axis, run in zip(self.crossing, self.found.runs, strict=True):
            if axis:
                slots = np.zeros(len(inside), np.int32)
                axis.place(batch, slots)
                inside &= (slots >= run.start) & (slots < run.stop)
        return inside


def search(rows: Rows, sizes: Mapping[Axis, Floats], evidence: Evidence) -> dict[str, list[Cell]]:
    """For each model, up to ten cells, the largest excess or shortfall first.

    ``sizes`` gives the exposure in each level of each column. The rows have ``exposure``, ``count`` (the identical
    cases that a row stands for) and maybe ``cluster``.
    """
    keys = list(evidence.dispersions)
    chances = _crossings(sizes, evidence.claims)
    if not chances:
        return {key: [] for key in keys}
    tables = _first_tables(rows, list(chances), keys, evidence.actual)
    searches = dict(zip(keys, in_parallel(lambda key: _Search(tables[key], chances, key, evidence), keys), strict=True))
    going = searches
    while going := {key: each for key, each in going.items() if each.step()}:
        _take_out_last_steps(rows, going)
    return {key: each.cells(rows) for key, each in searches.items()}


def _crossings(sizes: Mapping[Axis, Floats], claims: float) -> dict[Crossing, float]:
    """Every column and pair, with its share of the false alarms."""
    most = min(_MOST_PAIRED_SLOTS, math.isqrt(_ALL_PAIRED_SLOTS // max(math.comb(len(sizes), 2), 1)))

    def in_slots(most: int) -> list[Axis]:
        # A label with far too little exposure for a cell would only use up false alarms.
        grouped = [axis.grouped(own, most, own.sum() * LEAST_CLAIMS / claims / 10) for axis, own in sizes.items()]
        return [axis for axis in grouped if axis.size > 1]

    singles, pairs = [(axis, None) for axis in in_slots(_MOST_SLOTS)], list(combinations(in_slots(most), 2))
    return _shared(1 - _CHANCE_OF_PAIRS * bool(pairs), singles) | _shared(_CHANCE_OF_PAIRS, pairs)


def _shared(chance: float, crossings: Sequence[Crossing]) -> dict[Crossing, float]:
    weights = [math.prod(min(axis.size, _SLOTS_OF_A_FULL_SHARE) for axis in each if axis) for each in crossings]
    total = sum(weights)
    return {crossing: chance * weight / total for crossing, weight in zip(crossings, weights, strict=True)}


def _first_tables(
    rows: Rows, crossings: list[Crossing], keys: Sequence[str], actual: str
) -> dict[str, dict[Crossing, Floats]]:
    """Each model's actual, expected and squared residuals in every table."""
    reads = unique([actual, "exposure", "count"], keys)

    def totals(batch: Batch) -> Floats:
        return np.array([batch[actual].sum(), *((batch[key] * batch["exposure"]).sum() for key in keys)])

    total, *expected = rows.total(totals, reads)
    levels = {key: total / own for key, own in zip(keys, expected, strict=True)}

    def residuals(batch: Batch) -> Batch:
        return {
            f"residual {key}": batch[actual] - level * batch[key] * batch["exposure"] for key, level in levels.items()
        }

    in_cluster = [f"residual {key}" for key in keys if "cluster" in rows.columns]
    if in_cluster:

        def cluster_sums(piece: Slice) -> list[Floats]:
            return [piece.groups.sums[name][piece.group] for name in in_cluster]

        columns = unique(reads, ["cluster"], [axis.column for crossing in crossings for axis in crossing if axis])
        rows = rows.select(columns).extend(residuals, reads, in_cluster)
        rows = walk(rows, "cluster", {}, [Attachment(tuple(in_cluster), cluster_sums, tuple(in_cluster))]).rows

    def terms(batch: Batch) -> list[Floats]:
        found = []
        for key, (name, residual) in zip(keys, residuals(batch).items(), strict=True):
            # A row's residual times its cluster's adds up to the cluster's square.
            partner = batch[name] if in_cluster else residual / np.maximum(batch["count"], 1)
            found += [batch[key] * batch["exposure"], residual * partner]
        return [*found, batch[actual]]  # Last, since alone in its four it is summed only where there are claims.

    sums = table_sums(rows, crossings, unique(reads, in_cluster), terms, 2 * len(keys) + 1)
    return {
        key: {
            crossing: table.take([-1, 2 * at, 2 * at + 1, 2 * at], axis=2)
            for crossing, table in zip(crossings, sums, strict=True)
        }
        for at, key in enumerate(keys)
    }


class _Search:
    """One model's steps so far, and the tables that are still in the search."""

    def __init__(
        self, tables: Mapping[Crossing, Floats], chances: Mapping[Crossing, float], key: str, evidence: Evidence
    ) -> None:
        totals = next(iter(tables.values())).sum(axis=(0, 1))
        self._chances, self._key, self._evidence = chances, key, evidence
        self._dispersion = max(evidence.dispersions[key], totals[SQUARES] / totals[ACTUAL], 1e-12)
        self._least_expected = totals[ACTUAL] * LEAST_CLAIMS / evidence.claims
        self.steps: list[_Step] = []
        self._listed: list[_Step] = []
        self.tables = {
            crossing: table
            for crossing, table in tables.items()
            if crossing[1] is None or self._worst(crossing, table, _NEAR)
        }

    def _worst(self, crossing: Crossing, table: Floats, least_score: float) -> Candidate | None:
        return worst_cell(crossing, table, self._chances[crossing], self._dispersion, self._least_expected, least_score)

    def step(self) -> bool:
        """Find the next cell. Returns whether the search goes on."""
        best: tuple[Crossing, Candidate] | None = None
        to_beat = -math.inf
        for crossing, table in self.tables.items():
            cost = _SECOND_COLUMN_COST * bool(crossing[1])
            found = self._worst(crossing, table, max(to_beat + cost, _NEAR))
            if found and found.p < self._evidence.alpha:
                best, to_beat = (crossing, found), found.score - cost
        if not best:
            return False
        crossing, found = best
        table = self.tables[crossing]
        step = _Step(crossing, found, table[found.runs].sum(axis=(0, 1)), table.sum(axis=(0, 1)))
        is_new = all(each.crossing != crossing or each.found.runs != found.runs for each in self.steps)
        if is_new and abs(step.relative.value - 1) >= self._evidence.least_gap * (2 if crossing[1] else 1):
            self._listed.append(step)
        self.steps.append(step)
        can_be_corrected = step.sums[EXPECTED] > 0
        return bool(can_be_corrected) and len(self.steps) < _MOST_STEPS and len(self._listed) < MOST_CELLS

    def cells(self, rows: Rows) -> list[Cell]:
        """Those that still hold if repeated rows are one policy, the largest excess or shortfall first."""
        steps = self._listed
        if steps and "cluster" not in rows.columns:
            key, actual, level = self._key, self._evidence.actual, steps[0].level
            rows = rows.select(unique([key, actual, "exposure", "count"], _columns_of(steps)))
            suspects = [Suspect(step.holds, step.sums[ACTUAL] / (step.sums[EXPECTED] or np.inf)) for step in steps]
            largest_tie = _LARGEST_TIE / LEAST_CLAIMS * self._least_expected / level
            steps = list(map(_Step.with_squares, steps, squares_with_repeats(rows, suspects, key, actual, largest_tie)))
        cells = [self._cell(step) for step in steps if step.found.p < self._evidence.alpha]
        return sorted(cells, key=lambda cell: -abs(cell.excess))

    def _cell(self, step: _Step) -> Cell:
        (first, second), (down, across) = step.crossing, step.found.runs
        actual, expected = float(step.sums[ACTUAL]), float(step.sums[EXPECTED])
        value, low, high, _ = map(float, step.relative)
        table = self.tables[step.crossing]
        return Cell(
            factor=first.name,
            level=first.describe(down.start, down.stop),
            other_factor=second.name if second else None,
            other_level=second.describe(across.start, across.stop) if second else None,
            actual=actual,
            expected=expected,
            excess=actual - expected * step.level,
            relative=value,
            relative_low=low,
            relative_high=high,
            p=step.found.p,
            grid=grid_around((first, second), step.found.runs, table, self._least_expected) if second else None,
        )


def _columns_of(steps: Iterable[_Step]) -> list[str]:
    return [axis.column for step in steps for axis in step.crossing if axis]


def _take_out_last_steps(rows: Rows, searches: Mapping[str, _Search]) -> None:
    steps = {key: tuple(each.steps) for key, each in searches.items()}
    crossings = list(dict.fromkeys(crossing for each in searches.values() for crossing in each.tables))
    reads = unique(["exposure"], list(steps), *map(_columns_of, steps.values()))

    def changes(batch: Batch) -> list[Floats]:
        found = []
        for key, (*earlier, last) in steps.items():
            inside = np.flatnonzero(last.holds(batch))
            cell = {name: batch[name].take(inside) for name in reads}
            expected = cell[key] * cell["exposure"]
            for step in earlier:
                expected[step.holds(cell)] *= step.correction
            found.append(np.zeros(len(batch[key])))
            found[-1][inside] = expected * (last.correction - 1)
        return found

    for crossing, sums in zip(crossings, table_sums(rows, crossings, reads, changes, len(steps)), strict=True):
        for at, each in enumerate(searches.values()):
            if crossing in each.tables:
                each.tables[crossing][..., CORRECTED] += sums[..., at]
