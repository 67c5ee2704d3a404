"""The last pass: sum squared influence values over rows or clusters, for single measures and paired differences."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from riskrank.ranking.compiling import summing_kernel
from riskrank.ranking.groups import Groups, Job
from riskrank.ranking.levels import Level, Levels, codes_in, unique
from riskrank.ranking.rows import Batch, Derived, Floats, Integers, Rows
from riskrank.ranking.walk import walk

Name = tuple[str, str]
"""A model's key and a measure."""
_ROUNDING = 1e-13


@dataclass(frozen=True)
class Influence:
    """A measure for each level, and how much each sampled unit moves it."""

    value: Floats
    """NaN where the measure is undefined."""
    reason: str
    reads: tuple[str, ...] = ()
    of_units: Callable[[Batch, Level], Floats] | None = None
    leaves_out: bool = False
    """True if ``of_units`` is the exact change on leaving out a unit, given the unit's sums of ``reads``.
    Otherwise it is linear, and a cluster's influence is the sum of its rows'."""
    tails: Literal["normal", "claims", "influence"] = "claims"
    """Whether Student's t is needed, and if so whose concentration sets its degrees of freedom."""
    limits: Literal["symmetric", "share", "claims"] = "symmetric"
    """A share of ``whole`` varies less near either end, and a sum of claims is skewed."""
    whole: float = 1.0
    derived: Mapping[str, Derived] = field(default_factory=dict)
    """Those of ``reads`` that the rows do not hold."""


@dataclass(frozen=True)
class Error:
    """For each level: a standard error, its degrees of freedom, and the units that had an actual."""

    se: Floats
    freedom: Floats
    events: Floats
    clusters: int = 0


Errors = dict[Name | tuple[Name, Name], Error]
"""Of single measures, and of one minus another."""


@summing_kernel
def _add_powers(count: Floats, values: Floats, less: Floats | None, level: Integers | None, sums: Floats) -> None:
    first = second = fourth = 0.0
    for row in range(len(count)):
        value = values[row] if less is None else values[row] - less[row]
        once = count[row] * value
        if level is None:
            first, second, fourth = first + once, second + once * value, fourth + once * value**3
        else:
            at = level[row]
            sums[at, 0] += once
            sums[at, 1] += once * value
            sums[at, 2] += once * value**3
    if level is None:
        sums[0, 0], sums[0, 1], sums[0, 2] = first, second, fourth


def powers_of(count: Floats, level: Level, level_count: int, values: Floats, less: Floats | None = None) -> Floats:
    """The sums of the first, second and fourth powers of each unit's value less the other: three rows, by level."""
    sums = np.zeros((level_count, 3))
    _add_powers(count, values, less, codes_in(level), sums)
    return sums.T


class Census(NamedTuple):
    """What an error needs to know about the units of each level, whatever the measure."""

    units: Floats
    events: Floats
    rows: Floats
    """More than the units where those are clusters."""
    squares: Floats
    """Of the units' actuals, as are the fourth powers."""
    fourth_powers: Floats

    def error(self, influence: Influence, powers: Floats, *, is_clustered: bool = False) -> Error:
        (first, second, fourth), units = powers, self.units
        with np.errstate(all="ignore"):
            centred = second - first**2 / units
            centred[centred < _ROUNDING * second] = 0.0  # All the units move it alike.
            variance = centred * (units - 1) / units if influence.leaves_out else second
            claims = self.squares**2 / self.fourth_powers
            effective = {"normal": np.inf, "claims": claims, "influence": second**2 / fourth}[influence.tails]
        # A handful of clusters bounds the degrees of freedom, whatever the measure.
        freedom = np.fmin(2 + effective, np.where(units < self.rows, units - 1, np.inf))
        return Error(np.sqrt(variance), freedom, self.events, int(units.sum()) * is_clustered)


def standard_errors(
    rows: Rows, levels: Levels, estimates: Mapping[Name, Influence], pairs: Sequence[tuple[Name, Name]] = ()
) -> Errors:
    """The error of each estimate that has an influence, and of each pair's first minus its second."""
    known = {name: estimate for name, estimate in estimates.items() if estimate.of_units}
    if not known:
        return {}
    pairs = [pair for pair in pairs if pair[0] in known and pair[1] in known]
    reported: dict[Name | tuple[Name, Name], Influence] = dict(known.items())
    reported.update({pair: known[pair[0]] for pair in pairs})

    def moments(units: Batch, level: Level, influences: Sequence[Floats]) -> Floats:
        """By level: the units, events and rows, and then the powers of the actual and of each influence."""
        count, named = units["count"], dict(zip(known, influences, strict=True))
        powers = partial(powers_of, count, level, levels.count)
        counts = [levels.add(level, each) for each in (count, count * (units["actual"] != 0), units["rows"])]
        differences = [powers(named[first], named[second]) for first, second in pairs]
        return np.array([counts, powers(units["actual"]), *map(powers, influences), *differences])

    is_clustered = "cluster" in rows.columns
    counts, actual, *powers = (_over_clusters if is_clustered else _over_rows)(rows, levels, [*known.values()], moments)
    census = Census(*counts, *actual[1:])
    return {
        name: census.error(estimate, own, is_clustered=is_clustered)
        for (name, estimate), own in zip(reported.items(), powers, strict=True)
    }


Moments = Callable[[Batch, Level, Sequence[Floats]], Floats]


def _influence(estimate: Influence, batch: Batch, level: Level) -> Floats:
    assert estimate.of_units
    with np.errstate(all="ignore"):
        return estimate.of_units(batch, level)


def _derived_in(estimates: Sequence[Influence]) -> dict[str, Derived]:
    return {name: column for estimate in estimates for name, column in estimate.derived.items()}


def columns_read(estimates: Sequence[Influence]) -> list[str]:
    derived = _derived_in(estimates)
    sources = [estimate.reads for estimate in estimates] + [column.reads for column in derived.values()]
    return [name for name in unique(["actual", "count"], *sources) if name not in derived]


def unit_influences(batch: Batch, level: Level, estimates: Sequence[Influence]) -> tuple[Batch, list[Floats]]:
    """The columns of one unit of each row, and its influence on each estimate."""
    count = batch["count"]
    batch = batch | {name: column.compute(batch) for name, column in _derived_in(estimates).items()}
    if count.max() <= 1:
        return batch, [_influence(estimate, batch, level) for estimate in estimates]
    copies = np.maximum(count, 1)  # A row stands for several units, and each has its share of the row's sums.
    unit = {name: column / copies for name, column in batch.items()} | {"count": count}
    return unit, [
        _influence(each, unit, level) if each.leaves_out else _influence(each, batch, level) / copies
        for each in estimates
    ]


def _over_rows(rows: Rows, levels: Levels, estimates: Sequence[Influence], moments: Moments) -> Floats:
    def visit(batch: Batch) -> Floats:
        level = levels.of(batch)
        unit, influences = unit_influences(batch, level, estimates)
        with np.errstate(all="ignore"):
            return moments(unit | {"rows": batch["count"]}, level, influences)

    with np.errstate(all="ignore"):
        totals: Floats = rows.total(visit, unique(columns_read(estimates), levels.reads))
    return totals


def _over_clusters(rows: Rows, levels: Levels, estimates: Sequence[Influence], moments: Moments) -> Floats:
    """A cluster is a tie in the ordering by cluster, so ranking pools it."""
    linear = {f"influence:{index}": estimate for index, estimate in enumerate(estimates) if not estimate.leaves_out}
    sums = unique(["actual", "count"], list(linear), *(estimate.reads for estimate in estimates if estimate.leaves_out))

    derived = _derived_in(estimates)

    def row_terms(batch: Batch) -> Batch:
        influences = {name: _influence(estimate, batch, levels.of(batch)) for name, estimate in linear.items()}
        return influences | {name: column.compute(batch) for name, column in derived.items()}

    def visit(clusters: Groups) -> tuple[Integers, Floats]:
        level = clusters.levels.repeat(np.diff(clusters.starts)) if levels.column else 0
        influences = [
            _influence(estimate, clusters.sums, level) if estimate.leaves_out else clusters.sums[f"influence:{index}"]
            for index, estimate in enumerate(estimates)
        ]
        count = clusters.sums["count"]
        totals = moments(clusters.sums | {"count": np.minimum(count, 1), "rows": count}, level, influences)
        return clusters.levels, totals[..., clusters.levels]  # A slice holds few of the levels.

    def merge(parts: list[tuple[Integers, Floats]]) -> Floats:
        totals = np.zeros((*parts[0][1].shape[:2], levels.count))
        for held, part in parts:
            totals[..., held] += part
        return totals

    sources = [estimate.reads for estimate in linear.values()] + [column.reads for column in derived.values()]
    reads = unique(["count"], levels.reads, *sources)
    extended = rows.extend(row_terms, reads, [*linear, *derived]).select(unique(["cluster"], levels.reads, sums))
    with np.errstate(all="ignore"):
        totals: Floats = walk(extended, "cluster", {"moments": Job(sums, visit, merge)}, levels=levels).results[
            "moments"
        ]
    return totals
