"""The last pass: sum squared influence values over rows or clusters, for single measures and paired differences."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from riskrank.ranking.groups import Groups, Job, add_up
from riskrank.ranking.levels import Level, Levels, unique
from riskrank.ranking.rows import Batch, Floats, Rows
from riskrank.ranking.walk import walk

Name = tuple[str, str]
"""A model's key and a measure."""


@dataclass(frozen=True)
class Estimate:
    """A measure for each level, and how much each sampled unit moves it."""

    value: Floats
    """NaN where the measure is undefined."""
    reason: str
    reads: tuple[str, ...] = ()
    influence: Callable[[Batch, Level], Floats] | None = None
    leaves_out: bool = False
    """True if ``influence`` is the exact change on leaving out a unit, given the unit's sums of ``reads``.
    Otherwise it is linear, and a cluster's influence is the sum of its rows'."""
    tails: Literal["normal", "claims", "influence"] = "claims"
    """Whether Student's t is needed, and if so whose concentration sets its degrees of freedom."""


@dataclass(frozen=True)
class Error:
    """For each level: a standard error, its degrees of freedom, and the units that had an actual."""

    se: Floats
    freedom: Floats
    events: Floats
    clusters: int = 0


def errors_of(
    rows: Rows, levels: Levels, estimates: Mapping[Name, Estimate], pairs: Sequence[tuple[Name, Name]] = ()
) -> dict[Name | tuple[Name, Name], Error]:
    """The error of each estimate that has an influence, and of each pair's first minus its second."""
    known = {name: estimate for name, estimate in estimates.items() if estimate.influence}
    pairs = [pair for pair in pairs if pair[0] in known and pair[1] in known]
    reported: dict[Name | tuple[Name, Name], Estimate] = dict(known.items())
    reported.update({pair: known[pair[0]] for pair in pairs})
    tails = [estimate.tails for estimate in reported.values()]
    is_clustered = "cluster" in rows.columns

    def moments(units: Batch, level: Level, influences: Sequence[Floats]) -> Floats:
        """Units, events, and the actual's second and fourth moments; then each influence's first, second and fourth."""
        count = units["count"]
        named = dict(zip(known, influences, strict=True))
        squares = np.square(units["actual"])
        sums = [count, count * (squares > 0), count * squares, count * np.square(squares)]
        totals = [levels.add(level, terms) for terms in sums]
        for kind, influence in zip(tails, [*influences, *(named[a] - named[b] for a, b in pairs)], strict=True):
            first = influence * count
            second = first * influence
            totals += [levels.add(level, first), levels.add(level, second)]
            totals.append(levels.add(level, second * np.square(influence)) if kind == "influence" else totals[-1])
        return np.array(totals)

    totals = (_over_clusters if is_clustered else _over_rows)(rows, levels, list(known.values()), moments)
    units, events, squares, fourths = totals[:4]
    # A handful of clusters bounds the degrees of freedom, whatever the measure.
    most = np.where(units < totals[-1], units - 1, np.inf) if is_clustered else np.inf
    errors: dict[Name | tuple[Name, Name], Error] = {}
    with np.errstate(all="ignore"):
        for index, (name, estimate) in enumerate(reported.items()):
            first, second, fourth = totals[4 + 3 * index : 7 + 3 * index]
            variance = (second - first**2 / units) * (units - 1) / units if estimate.leaves_out else second
            effective = {"normal": np.inf, "claims": squares**2 / fourths, "influence": second**2 / fourth}
            freedom = np.fmin(2 + effective[estimate.tails] * np.ones(levels.count), most)
            errors[name] = Error(np.sqrt(np.maximum(variance, 0.0)), freedom, events, int(units.sum()) * is_clustered)
    return errors


Moments = Callable[[Batch, Level, Sequence[Floats]], Floats]


def _influence(estimate: Estimate, batch: Batch, level: Level) -> Floats:
    assert estimate.influence
    with np.errstate(all="ignore"):
        return estimate.influence(batch, level)


def _over_rows(rows: Rows, levels: Levels, estimates: Sequence[Estimate], moments: Moments) -> Floats:
    reads = unique(["actual", "count"], levels.reads, *(estimate.reads for estimate in estimates))

    def visit(batch: Batch) -> Floats:
        level, count = levels.of(batch), batch["count"]
        if count.max() > 1:  # A row stands for several units, and each has its share of the row's sums.
            copies = np.maximum(count, 1)
            unit = {name: column / copies for name, column in batch.items()} | {"count": count}
            shares = [
                _influence(e, unit, level) if e.leaves_out else _influence(e, batch, level) / copies for e in estimates
            ]
        else:
            unit, shares = batch, [_influence(estimate, batch, level) for estimate in estimates]
        with np.errstate(all="ignore"):
            return moments(unit, level, shares)

    with np.errstate(all="ignore"):
        totals: Floats = add_up(rows.scan(visit, reads))
    return totals


def _over_clusters(rows: Rows, levels: Levels, estimates: Sequence[Estimate], moments: Moments) -> Floats:
    """A cluster is a tie in the ordering by cluster, so ranking pools it. The last total is the number of rows."""
    linear = {f"influence:{index}": estimate for index, estimate in enumerate(estimates) if not estimate.leaves_out}
    sums = unique(["actual", "count"], list(linear), *(estimate.reads for estimate in estimates if estimate.leaves_out))

    def linear_influences(batch: Batch) -> Batch:
        return {name: _influence(estimate, batch, levels.of(batch)) for name, estimate in linear.items()}

    def visit(clusters: Groups) -> Floats:
        level = clusters.levels.repeat(np.diff(clusters.starts)) if levels.column else 0
        influences = [
            _influence(estimate, clusters.sums, level) if estimate.leaves_out else clusters.sums[f"influence:{index}"]
            for index, estimate in enumerate(estimates)
        ]
        count = clusters.sums["count"]
        totals = moments(clusters.sums | {"count": np.minimum(count, 1)}, level, influences)
        return np.vstack([totals, levels.add(level, count)])

    reads = unique(["count"], levels.reads, *(estimate.reads for estimate in linear.values()))
    extended = rows.extend(linear_influences, reads, list(linear)).select(unique(["cluster"], levels.reads, sums))
    with np.errstate(all="ignore"):
        totals: Floats = walk(extended, "cluster", {"moments": Job(sums, visit)}, levels=levels).results["moments"]
    return totals
