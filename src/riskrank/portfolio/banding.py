"""A numeric factor's values become bands."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from riskrank.inputs.book import Factor
from riskrank.inputs.labels import MISSING
from riskrank.ranking.edges import Bands, histograms
from riskrank.ranking.rows import Batch, Rows


def all_banded(rows: Rows, factors: Sequence[Factor]) -> tuple[Rows, tuple[Factor, ...]]:
    """Add a column with the band of each number, as frozen, by the user's edges or by round ones. The numbers stay."""
    numeric = {factor.column: factor for factor in factors if not factor.levels}
    if not numeric:
        return rows, tuple(factors)
    found = histograms(rows, [column for column, factor in numeric.items() if not factor.bands])
    bands = {column: factor.bands or found[column].bands(edges=factor.edges) for column, factor in numeric.items()}
    in_bands = {column: _in_bands(numeric[column], own) for column, own in bands.items()}

    def compute(batch: Batch) -> Batch:
        return {in_bands[column].column: own.codes(batch[column]).astype(float) for column, own in bands.items()}

    rows = rows.extend(compute, [*numeric], [factor.column for factor in in_bands.values()])
    return rows, tuple(in_bands.get(factor.column, factor) for factor in factors)


def banded(rows: Rows, factor: Factor) -> tuple[Rows, Factor]:
    rows, (factor,) = all_banded(rows, [factor])
    return rows, factor


def _in_bands(factor: Factor, bands: Bands) -> Factor:
    """A reference that is a number becomes the band that holds it."""
    levels, reference = (*bands.names, MISSING), factor.reference
    if reference and reference not in levels:
        with suppress(ValueError):
            reference = levels[bands.codes(np.array([float(reference)]))[0]]
    column = f"{factor.column} band"
    return replace(factor, column=column, levels=levels, is_ordered=True, reference=reference, bands=bands)
