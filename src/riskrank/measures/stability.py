"""The population stability index."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from numbers import Number
from typing import NamedTuple

import numpy as np

from riskrank.errors import InputError, UndefinedError
from riskrank.inputs.arrays.columns import ArrayLike, as_array, as_labels, check_aligned
from riskrank.inputs.arrays.sample import Sample, amounts, sizes
from riskrank.inputs.labels import MISSING
from riskrank.measures.ranked import ranking_near
from riskrank.measures.tables import Table
from riskrank.ranking.bands import equal_shares, quantiles
from riskrank.ranking.edges import Bands
from riskrank.ranking.pivots import grid_of
from riskrank.ranking.pooling import sums_by_slot
from riskrank.ranking.rows import Floats, Numbers
from riskrank.ranking.sums import part_of
from riskrank.scalars import MOST_BANDS, finite_number, whole_number

_LEAST_EXPECTED = 5


@dataclass(frozen=True, eq=False)
class PsiBands(Table):
    """Each band's share of the two samples, and its part in the index."""

    band: Numbers
    reference_share: Floats
    current_share: Floats
    psi: Floats


def psi(
    reference: ArrayLike,
    current: ArrayLike,
    *,
    bands: int = 10,
    edges: Sequence[float] | None = None,
    reference_weight: ArrayLike | None = None,
    current_weight: ArrayLike | None = None,
) -> float:
    """The population stability index: the sum of (q - p) ln(q / p) over the shares p of the reference and q of now.

    Numbers are cut into ``bands`` of equal weight in the reference, each closed at its top and never splitting a tie,
    or at the given ``edges``, each of which opens a band. Labels are compared category by category. Missing values
    are a band of their own. The weights, such as exposure, default to 1.

    Raises ``UndefinedError``, naming the band, if one is empty on one side only, which makes the index infinite.

    >>> round(psi(list("aaaaabbbcc"), list("aaaabbbbcc")), 6)
    0.051083
    """
    return float(_psi_bands(reference, current, bands, edges, reference_weight, current_weight, finite=True).psi.sum())


def psi_table(
    reference: ArrayLike,
    current: ArrayLike,
    *,
    bands: int = 10,
    edges: Sequence[float] | None = None,
    reference_weight: ArrayLike | None = None,
    current_weight: ArrayLike | None = None,
) -> PsiBands:
    """The bands behind ``psi``, which takes the same arguments. A band that is empty on one side has an infinite part.

    >>> psi_table([1, 2, 3, 4], [1, 3, 4, 4], edges=[3]).current_share.tolist()
    [0.25, 0.75]
    """
    return _psi_bands(reference, current, bands, edges, reference_weight, current_weight, finite=False)


def psi_terms(reference: Floats, current: Floats) -> Floats:
    """Each band's part in the index, from its weight in the two samples."""
    before, after = reference / reference.sum(), current / current.sum()
    with np.errstate(all="ignore"):
        return np.where(before == after, 0.0, (after - before) * np.log(after / before))


def with_half_a_case(weights: Floats, other: Floats, cases: float) -> Floats:
    """Put half a case in each band that only the other sample has, so that the index is finite."""
    return np.where((weights <= 0) & (other > 0), weights.sum() / cases / 2, weights)


def shift_p(reference: Floats, current: Floats, reference_size: float, current_size: float) -> float:
    """The p of Pearson's test that two samples of these effective sizes have equal shares. Thin bands are pooled."""
    from scipy.special import chdtrc

    before, after = reference / reference.sum(), current / current.sum()
    both = (before * reference_size + after * current_size) / (reference_size + current_size)
    is_thin = both * min(reference_size, current_size) < _LEAST_EXPECTED
    before, after, both = (np.append(each[~is_thin], each[is_thin].sum()) for each in (before, after, both))
    kept = both > 0
    statistic = (np.square(after - before)[kept] / both[kept]).sum() / (1 / reference_size + 1 / current_size)
    return float(chdtrc(kept.sum() - 1, statistic)) if kept.sum() > 1 else 1.0


def closed_around(value: float) -> Floats:
    """Edges for a reference with one value. One open band would hold any sample."""
    return np.array([np.nextafter(value, -np.inf), value])


def _psi_bands(
    reference: ArrayLike,
    current: ArrayLike,
    bands: int,
    edges: Sequence[float] | None,
    reference_weight: ArrayLike | None,
    current_weight: ArrayLike | None,
    *,
    finite: bool,
) -> PsiBands:
    whole_number(bands, "bands", 2, MOST_BANDS)
    samples = _checked(reference, reference_weight, "reference"), _checked(current, current_weight, "current")
    is_numeric = {sample.is_numeric for sample in samples if len(sample.values)}
    if len(is_numeric) > 1:
        raise InputError("One of reference and current holds numbers and the other labels. Pass the same kind in both.")
    if edges is not None and is_numeric == {False}:
        raise InputError("edges apply to numbers, but these are labels. Leave edges out.")
    names, weights = _by_band(samples, bands, edges) if is_numeric == {True} else _by_label(samples)
    before, after = (np.append(own, sample.blank) for own, sample in zip(weights, samples, strict=True))
    if not min(before.sum(), after.sum()) > 0:
        raise UndefinedError("The weights of one sample add up to zero, so it has no shares.")
    kept = (before > 0) | (after > 0)
    labels, before, after = np.array([*names, MISSING], object)[kept], before[kept], after[kept]
    if finite and len(lopsided := np.flatnonzero((before > 0) != (after > 0))):
        side = "current" if before[lopsided[0]] > 0 else "reference"
        raise UndefinedError(
            f"PSI is infinite, because the band {labels[lopsided[0]]!r} is empty in the {side} sample."
        )
    return PsiBands(labels, before / before.sum(), after / after.sum(), psi_terms(before, after))


class _Known(NamedTuple):
    """A sample's values and weights, less its missing values."""

    name: str
    values: Numbers
    weight: Numbers | None
    is_numeric: bool
    blank: float
    """The weight of those that are missing."""


def _checked(column: ArrayLike, weight: ArrayLike | None, name: str) -> _Known:
    check_aligned({name: column, f"{name}_weight": weight})
    values = as_array(column, name)
    if not len(values):
        raise InputError(f"{name} is empty. Pass at least one row.")
    weights, blank = None if weight is None else sizes(weight, f"{name}_weight", len(values)), 0.0
    if (missing := _is_missing(values)).any():
        blank = float(missing.sum() if weights is None else weights[missing].sum())
        values, weights = values[~missing], part_of(weights, ~missing)
    if not len(values):
        return _Known(name, np.empty(0), weights, False, blank)
    is_numeric = _is_numeric(column, values)
    return _Known(name, amounts(values, name) if is_numeric else values, weights, is_numeric, blank)


def _is_missing(values: Numbers) -> Numbers:
    if values.dtype.kind == "O":
        # pandas' NA cannot be compared, and NaN and NaT differ from themselves.
        return np.array([each is None or type(each).__name__ == "NAType" or each != each for each in values], bool)
    return np.asarray(values != values)


def _by_band(
    samples: Sequence[_Known], bands: int, given: Sequence[float] | None
) -> tuple[Sequence[str], list[Floats]]:
    first = samples[0]
    if given is not None:
        opening = sorted({finite_number(edge, "An edge") for edge in given})
        edges, names = np.nextafter(np.array(opening), -np.inf), list(Bands(tuple(opening), edges_open=True).names)
    elif not len(first.values):
        edges, names = np.empty(0), ["all"]
    else:
        ranking = ranking_near(
            Sample(np.ones(len(first.values), np.uint8), first.values, first.weight), equal_shares(bands)
        )
        edges = quantiles(bands, "exposure").on(ranking)
        edges = edges if len(edges) else np.array([closed_around(float(first.values.min()))[0], first.values.max()])
        names = band_names(edges)
    grid = grid_of(edges)
    return names, [
        sums_by_slot(grid, each.values, [each.weight], None)[0].reshape(-1, 2).sum(axis=1) for each in samples
    ]


def _by_label(samples: Sequence[_Known]) -> tuple[Sequence[str], list[Floats]]:
    tallies: list[dict[object, float]] = []
    for sample in samples:
        labels, codes = as_labels(sample.values, sample.name) if len(sample.values) else ([], np.empty(0))
        tallies.append(dict(zip(labels, np.bincount(codes.astype(np.intp), sample.weight), strict=True)))
    union = list(tallies[0] | tallies[1])
    return list(map(str, union)), [np.array([tally.get(label, 0) for label in union], np.float64) for tally in tallies]


def band_names(edges: Floats) -> list[str]:
    """Names for the bands that ascending edges close, with as many digits as it takes to tell the edges apart."""
    if len(edges) == 2 and edges[0] == closed_around(edges[1])[0]:
        return [f"under {edges[1]:g}", f"{edges[1]:g}", f"over {edges[1]:g}"]
    for digits in (4, 6, 9, 17):
        shown = [np.format_float_positional(edge, digits, fractional=False, trim="-") for edge in edges]
        if len(set(shown)) == len(shown):
            break
    if not shown:
        return ["all"]
    inner = [f"over {low} to {high}" for low, high in pairwise(shown)]
    return [f"up to {shown[0]}", *inner, f"over {shown[-1]}"]


def _is_numeric(column: ArrayLike, values: Numbers) -> bool:
    if str(getattr(column, "dtype", "")) == "category":
        return False
    if values.dtype.kind == "O":
        return all(isinstance(value, Number) for value in values)
    return values.dtype.kind in "iuf"
