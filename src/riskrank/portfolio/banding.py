"""A numeric factor's values become bands."""

from dataclasses import replace

import numpy as np

from riskrank.inputs.book import Factor
from riskrank.inputs.labels import MISSING
from riskrank.measures.stability import band_names
from riskrank.ranking.bands import quantiles
from riskrank.ranking.rows import Batch, Rows
from riskrank.ranking.walk import walk

NUMERIC_BANDS = 10


def banded(rows: Rows, factor: Factor) -> tuple[Rows, Factor]:
    """Add a column with each number's band of about equal exposure. The numbers stay."""
    if factor.levels:
        return rows, factor
    column, band_column = factor.column, f"{factor.column} band"

    def known(batch: Batch) -> Batch:
        missing = np.isnan(batch[column])
        return {column: np.where(missing, np.inf, batch[column] + 0.0), "exposure": batch["exposure"] * ~missing}

    names, jobs = [column, "exposure"], {"edges": quantiles(NUMERIC_BANDS, "exposure")}
    edges = walk(rows.select(names).extend(known, names, names), column, jobs).results["edges"]

    def band(batch: Batch) -> Batch:
        return {band_column: np.where(np.isnan(batch[column]), len(edges) + 1.0, edges.searchsorted(batch[column]))}

    return rows.extend(band, [column], [band_column]), replace(
        factor, column=band_column, levels=(*band_names(edges), MISSING)
    )
