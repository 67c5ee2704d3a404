"""The mix of each period, among them those that have no outcome yet."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from riskrank.exhibits.mix import Watched, deciles, size_of, size_terms
from riskrank.exhibits.monitoring.shifts import Size
from riskrank.inputs.book import Factor
from riskrank.inputs.labels import MISSING
from riskrank.portfolio.portfolio import Model, Portfolio
from riskrank.ranking.edges import Bands
from riskrank.ranking.levels import Levels, unique
from riskrank.ranking.rows import Batch, Floats
from riskrank.ranking.walk import walk

_ENOUGH_CASES = 500


class PeriodTotals(NamedTuple):
    size: Size
    exposure: float
    mean_predictions: Sequence[float]


class PeriodMix:
    """Works on the book's own rows, whose predictions are as given and whose numbers are not yet in bands."""

    def __init__(self, portfolio: Portfolio, period: Factor) -> None:
        self.names, self._levels = period.levels or (), Levels(period.column, len(period.levels or ()))
        rows = portfolio.book.all_rows
        multipliers: list[str] = [name for name in ("weight", "count") if name in rows.columns]
        if portfolio.settings.split and period is not portfolio.book.samples:
            multipliers.append("holdout")
        keys = [model.key for model in portfolio.models]

        def weighted(batch: Batch) -> Batch:
            exposure = batch["exposure"] * np.prod([batch[name] for name in multipliers], axis=0)
            return {"exposure": exposure, "count": batch.get("count", 1.0) * (exposure > 0)}

        def terms(batch: Batch) -> list[Floats]:
            return [*size_terms(batch), *(batch["exposure"] * batch[key] for key in keys)]

        self._rows = rows.extend(weighted, ["exposure", *multipliers], ["exposure", "count"])
        sums = self._levels.totals(self._rows, ["exposure", "count", *keys], terms).T
        self.totals = {
            at: PeriodTotals(size_of(own[:3]), own[1], own[3:] / own[1]) for at, own in enumerate(sums) if own[1] > 0
        }
        """By the position of each period that has exposure."""
        self.whole = size_of(sums[:, :3].sum(axis=0))

    def deciles(self, model: Model, period: int) -> Bands:
        levels, key = self._levels, model.key

        def within(batch: Batch) -> Batch:
            return {key: batch[key] + 0.0, "exposure": batch["exposure"] * (levels.of(batch) == period)}

        rows = self._rows.extend(within, [key, "exposure", *levels.reads], [key, "exposure"]).select([key, "exposure"])
        return Bands(tuple(walk(rows, key, {"edges": deciles("exposure")}).results["edges"].tolist()))

    def exposure(self, watched: Sequence[Watched]) -> list[Floats]:
        """For each column, periods by levels."""
        periods, ends = self._levels, np.cumsum([len(each.levels) for each in watched])

        def visit(batch: Batch) -> Floats:
            period, sums = periods.of(batch), []
            for each in watched:
                cells = period * len(each.levels) + each.codes(batch[each.column]).astype(np.intp)
                sums.append(
                    np.bincount(cells, batch["exposure"], periods.count * len(each.levels)).reshape(periods.count, -1)
                )
            return np.hstack(sums)

        reads = unique(["exposure"], periods.reads, [each.column for each in watched])
        return np.hsplit(self._rows.total(visit, reads), ends[:-1]) if watched else []


def first_large_enough(cases: Mapping[int, float], names: Sequence[str]) -> int | None:
    """The first period that has enough cases to compare the others with."""
    dated = {at: count for at, count in cases.items() if names[at] != MISSING}
    enough = min(_ENOUGH_CASES, max(dated.values(), default=0) / 4)
    return next((at for at, count in dated.items() if count >= enough), None)
