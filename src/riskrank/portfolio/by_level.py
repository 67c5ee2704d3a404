"""The measures at every level of several factors."""

from collections.abc import Mapping, Sequence

from riskrank.inference.estimates import Estimates
from riskrank.inference.measure import Measure
from riskrank.inference.study import Study
from riskrank.inputs.book import Factor
from riskrank.portfolio.bundled import BundleStudy, has_running_sums
from riskrank.ranking.bundles import bundled
from riskrank.ranking.levels import Levels
from riskrank.ranking.rows import Rows


def levels_in(factor: Factor) -> Levels:
    assert factor.levels is not None
    return Levels(factor.column, len(factor.levels))


def estimate_by_level(
    rows: Rows,
    measures: Mapping[str, Sequence[Measure]],
    compared: Measure,
    factors: Sequence[Levels],
    whole: Estimates,
) -> dict[Levels, Estimates]:
    """``measures`` are those of each model's key. Each model is ``compared`` with the first, the champion.

    Factors share one ordering for each model where they can. Otherwise the rows are ordered again for each.
    """
    champion, *challengers = measures
    has_compared = all(compared in (each.estimated for each in own) for own in measures.values())
    pairs = [(key, champion, compared) for key in challengers if has_compared]
    conventions, found = whole.study.conventions, {}
    shared = [name for name in rows.columns if name not in {levels.column for levels in factors}]

    def keep(study: Study) -> None:
        found[study.levels] = Estimates(study, pairs, whole.no_intervals, whole)
        study.rows = rows  # All that was attached to them can go.

    if "cluster" not in rows.columns and has_running_sums(Study(rows, conventions), measures):
        for bundle in bundled(factors):
            together = BundleStudy(rows, shared, conventions, bundle, with_errors=not whole.no_intervals)
            for study in together.run(measures, compared if pairs else None):
                keep(study)
    for levels in factors:
        if levels not in found:
            study = Study(rows.select([*shared, *levels.reads]), conventions, levels)
            keep(study.run(measures, names=dict.fromkeys(measures, "prediction within each level")))
    return found
