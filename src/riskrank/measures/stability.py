"""The population stability index."""

from collections.abc import Sequence
from itertools import pairwise
from numbers import Number

import numpy as np

from riskrank.errors import InputError, UndefinedError
from riskrank.inputs.arrays.columns import ArrayLike, as_array, as_labels
from riskrank.inputs.arrays.sample import Sample, amounts
from riskrank.measures.ranked import ranking_near
from riskrank.ranking.bands import equal_shares, quantiles
from riskrank.ranking.pivots import grid_of
from riskrank.ranking.pooling import sums_by_slot
from riskrank.ranking.rows import Floats, Numbers
from riskrank.scalars import MOST_BANDS, whole_number


def psi(reference: ArrayLike, current: ArrayLike, *, bands: int = 10) -> float:
    """The sum of (q - p) ln(q / p) over the shares p of the reference and q of the current sample.

    Numbers are cut into ``bands`` of equal count in the reference, each closed at its top and never splitting a
    tie. Text and other labels are compared category by category. A band that is empty on one side only makes the
    index infinite, which raises ``UndefinedError`` and names the band.

    >>> round(psi(list("aaaaabbbcc"), list("aaaabbbbcc")), 6)
    0.051083
    """
    whole_number(bands, "bands", 2, MOST_BANDS)
    samples = {"reference": as_array(reference, "reference"), "current": as_array(current, "current")}
    for name, values in samples.items():
        if not len(values):
            raise InputError(f"{name} is empty. Pass at least one row.")
    numeric = [
        _is_numeric(column, values) for column, values in zip((reference, current), samples.values(), strict=True)
    ]
    if numeric[0] != numeric[1]:
        raise InputError("One of reference and current holds numbers and the other labels. Pass the same kind in both.")
    if numeric[0]:
        columns = [amounts(values, name) for name, values in samples.items()]
        ones = np.ones(len(columns[0]), np.uint8)
        edges = quantiles(bands, "exposure").on(ranking_near(Sample(ones, columns[0]), equal_shares(bands)))
        names = band_names(edges)
        if not len(edges):  # One open band would hold any sample, so it is closed at both ends.
            edges = np.array([np.nextafter(float(columns[0].min()), -np.inf), columns[0].max()])
            names = [f"below {columns[0].min():g}", "all", f"over {columns[0].max():g}"]
        counts = [
            sums_by_slot(grid_of(edges), column, [None], None)[0].reshape(-1, 2).sum(axis=1) for column in columns
        ]
        return psi_of(counts[0], counts[1], names)
    tallies = []
    for name, values in samples.items():
        labels, codes = as_labels(values, name)
        tallies.append(dict(zip(labels, np.bincount(codes.astype(np.intp)), strict=True)))
    union = list(tallies[0] | tallies[1])
    counts = [np.array([tally.get(label, 0) for label in union], np.float64) for tally in tallies]
    return psi_of(counts[0], counts[1], [repr(label) for label in union])


def psi_of(reference: Floats, current: Floats, names: Sequence[str]) -> float:
    """The index from the weight in each band."""
    lopsided = np.flatnonzero((reference > 0) != (current > 0))
    if len(lopsided):
        side = "current" if reference[lopsided[0]] > 0 else "reference"
        raise UndefinedError(f"PSI is infinite, because the band {names[lopsided[0]]} is empty in the {side} sample.")
    before, after = (weights[weights > 0] / weights.sum() for weights in (reference, current))
    return float(((after - before) * np.log(after / before)).sum())


def band_names(edges: Floats) -> list[str]:
    """Names for the bands that ascending edges close, with as many digits as it takes to tell the edges apart."""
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
        return all(value is None or isinstance(value, Number) for value in values)
    return values.dtype.kind in "iuf"
