"""The measures at every level of several factors."""

from collections.abc import Mapping, Sequence

from riskrank.inference.estimates import Estimates
from riskrank.inference.measure import Measure
from riskrank.inference.study import Conventions, Study
from riskrank.inputs.book import Factor
from riskrank.ranking.levels import Levels
from riskrank.ranking.rows import Rows


def levels_in(factor: Factor) -> Levels:
    assert factor.levels is not None
    return Levels(factor.column, len(factor.levels))


def estimate_by_level(
    rows: Rows,
    conventions: Conventions,
    measures: Mapping[str, Sequence[Measure]],
    factors: Sequence[Factor],
    whole: Estimates,
) -> list[Estimates]:
    """``measures`` are those of each model's key, the champion's first."""
    found, factor_columns = [], {factor.column for factor in factors}
    for factor in factors:
        own = rows.select([name for name in rows.columns if name == factor.column or name not in factor_columns])
        names = dict.fromkeys(measures, f"prediction within {factor.name}")
        study = Study(own, conventions, levels_in(factor)).run(measures, names=names)
        estimates = Estimates(study, no_intervals=whole.no_intervals, whole=whole)
        study.ledger  # noqa: B018  # Summed now, so that the rows and all that was attached to them can go.
        study.rows = rows
        found.append(estimates)
    return found
