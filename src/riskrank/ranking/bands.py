"""Cut a ranking of one level into bands of exposure."""

from collections.abc import Sequence

import numpy as np

from riskrank.ranking.compiling import kernel
from riskrank.ranking.groups import Groups, Job, add_up
from riskrank.ranking.rows import Batch, Floats, Integers, join
from riskrank.ranking.sums import sum_of_products

FINE_BANDS = 500
_HAIR = 1e-11
"""Running sums carry rounding. A group that ends this near an edge, as a share of all exposure, ends on it."""


@kernel
def _share_out(values: Floats, exposure: Floats, below: Floats, edges: Floats, hair: float) -> Floats:
    """Sum values between the edges. A group that straddles an edge is shared pro rata."""
    sums = np.zeros(len(edges) + 1)
    band, running = 0, 0.0
    for group in range(len(values)):
        given = 0.0
        while band < len(edges) and edges[band] <= below[group] + hair:
            sums[band], running, band = running, 0.0, band + 1
        while band < len(edges) and edges[band] < below[group] + exposure[group] - hair:
            share = (edges[band] - below[group]) / exposure[group]
            sums[band], running, band = running + values[group] * (share - given), 0.0, band + 1
            given = share
        running += values[group] * (1.0 - given)
    sums[band] = running
    return sums


def between(shares: Sequence[float] | Floats, names: Sequence[str]) -> Job[Batch]:
    """The sums in the bands that ascending shares of exposure divide: one band more than there are shares."""
    inner = np.asarray(shares, np.float64)

    def visit(groups: Groups) -> Floats:
        exposure, below, total = groups.sums["exposure"], groups.below("exposure"), groups.total("exposure")[0]
        edges, hair = inner * total, _HAIR * total
        first, last = edges.searchsorted([below[0] + hair, below[-1] + exposure[-1] + hair], "right")
        if first < last:
            return np.array([_share_out(groups.sums[name], exposure, below, edges, hair) for name in names])
        sums = np.zeros((len(names), len(edges) + 1))  # Most slices lie within one band.
        sums[:, first] = [sum_of_products(groups.sums[name]) for name in names]
        return sums

    return Job(("exposure", *names), visit, lambda parts: dict(zip(names, add_up(parts), strict=True)))


def edge_of(top: float) -> Job[tuple[float, float]]:
    """The lowest key within the riskiest ``top`` share of exposure, and the part of its group that lies within."""

    def visit(groups: Groups) -> tuple[float, float]:
        exposure, below, total = groups.sums["exposure"], groups.below("exposure"), groups.total("exposure")[0]
        edge, hair = (1 - top) * total, _HAIR * total
        at = int(below.searchsorted(edge - hair))
        if at and (beyond := below[at - 1] + exposure[at - 1] - edge) > hair:
            return float(groups.key[at - 1]), float(beyond / exposure[at - 1])
        return float(groups.key[at]) if at < len(below) else np.inf, 1.0

    return Job(("exposure",), visit, min)


def equal_shares(bands: int) -> Floats:
    return np.arange(1, bands) / bands


def _pool_runs(sums: Batch, starts: Integers) -> Batch:
    return {name: np.add.reduceat(column, starts) for name, column in sums.items()}


def own_bands(limit: int, names: Sequence[str]) -> Job[Batch | None]:
    """One band for each group with exposure, or None if there are more than ``limit`` of those.

    A group without exposure joins the next band up, or the last.
    """

    def fold(sums: Batch, keep_tail: bool) -> Batch | None:
        exposed = sums["exposure"] > 0
        if np.count_nonzero(exposed) > limit:
            return None
        ends = np.flatnonzero(exposed) + 1
        return _pool_runs(sums, np.append(0, ends[ends < len(exposed)] if keep_tail else ends[:-1]))

    def merge(parts: list[Batch | None]) -> Batch | None:
        found = [part for part in parts if part is not None]
        return fold(join(found), keep_tail=False) if len(found) == len(parts) else None

    return Job(tuple(names), lambda groups: fold({name: groups.sums[name] for name in names}, keep_tail=True), merge)


def coarsened(names: Sequence[str], axes: Sequence[str] = ("exposure",)) -> Job[Groups]:
    """At most ``FINE_BANDS`` runs of whole groups, even along the mean share of ``axes``. Each has its lowest key.

    The ends of the runs are exact points of the full ranking's curves.
    """

    def pool(sums: Batch, key: Floats, band: Floats) -> tuple[Batch, Floats, Floats]:
        starts = np.append(0, np.flatnonzero(band[1:] != band[:-1]) + 1)
        return _pool_runs(sums, starts), key[starts], band[starts]

    def visit(groups: Groups) -> tuple[Batch, Floats, Floats]:
        middles = [(groups.below(axis) + groups.sums[axis] / 2) / (groups.total(axis)[0] or 1.0) for axis in axes]
        band = np.floor(add_up(middles) * (FINE_BANDS / len(axes)) + FINE_BANDS * _HAIR)
        return pool({name: groups.sums[name] for name in names}, groups.key, np.minimum(band, FINE_BANDS - 1))

    def merge(parts: list[tuple[Batch, Floats, Floats]]) -> Groups:
        sums, keys, bands = zip(*parts, strict=True)
        pooled, key, _ = pool(join(sums), np.concatenate(keys), np.concatenate(bands))
        return without_empty(key, pooled)

    return Job((*names, *axes), visit, merge)


def without_empty(key: Floats, sums: Batch) -> Groups:
    """The ranking of those groups that have some exposure or some actual."""
    kept = (sums["exposure"] != 0) | (sums["actual"] != 0)
    if kept.all():
        return Groups.whole(key, sums)
    return Groups.whole(key[kept], {name: column[kept] for name, column in sums.items()})


def quantiles(bands: int, weight: str) -> Job[Floats]:
    """The distinct keys that close even bands of ``weight``, without the last band's. Few keys are a band each."""

    def visit(groups: Groups) -> tuple[Floats, Floats]:
        through, total = groups.through(weight), groups.total(weight)[0]
        edges = (equal_shares(bands) - _HAIR) * total
        edges = edges[(edges > groups.below(weight)[0]) & (edges <= through[-1])]
        closing = through.searchsorted(edges)
        lowest = groups.key[groups.sums[weight] > 0][: bands + 1].copy()  # A view would keep the whole slice.
        return groups.key[closing[through[closing] < total * (1 - _HAIR)]], lowest

    def merge(parts: list[tuple[Floats, Floats]]) -> Floats:
        closing, lowest = (np.concatenate(keys) for keys in zip(*parts, strict=True))
        return lowest[:-1] if len(lowest) <= bands else np.unique(closing)

    return Job((weight,), visit, merge)
