"""How the book is spread over its predictions and factors. A later run is compared with this, and needs no old rows."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from riskrank.exhibits.common.exhibit import Exhibit
from riskrank.exhibits.common.result import Result
from riskrank.exhibits.common.view import LEVEL
from riskrank.exhibits.monitoring.shifts import Size
from riskrank.exhibits.segments import Segments
from riskrank.inference.measure import Jobs
from riskrank.inputs.book import Factor
from riskrank.inputs.labels import MISSING
from riskrank.measures.stability import band_names, closed_around
from riskrank.portfolio.portfolio import Model, Portfolio
from riskrank.ranking.bands import quantiles
from riskrank.ranking.bundles import totals_by
from riskrank.ranking.edges import Bands
from riskrank.ranking.groups import Job
from riskrank.ranking.levels import Levels
from riskrank.ranking.rows import Batch, Derived, Floats
from riskrank.records import Record, Value

PSI_BANDS = 10
MOST_LEVELS = 1000


class Spread(Record):
    """The totals in each band of a prediction, or at each level of a factor."""

    column: str
    is_prediction: bool
    levels: list[str]
    bands: Bands | None
    """Of a column of numbers. The last level is then for blanks."""
    exposure: list[float]
    actual: list[Value]
    expected: dict[str, list[Value]]
    """By model."""


class Watched(NamedTuple):
    """A prediction or factor, and how to find its level from the book's column."""

    name: str
    column: str
    levels: Sequence[str]
    bands: Bands | None
    is_prediction: bool = False

    @property
    def key(self) -> tuple[str, bool]:
        return self.name, self.is_prediction

    def codes(self, values: Floats) -> Floats:
        return self.bands.codes(values).astype(np.float64) if self.bands else values


class Mix(Exhibit):
    needs = ()

    mix: list[Spread] = []
    mix_size: Size | None = None

    @classmethod
    def takes(cls, portfolio: Portfolio, model: Model | None) -> Jobs:
        return {"deciles": deciles("exposure")} if model else {}

    @classmethod
    def compute(cls, portfolio: Portfolio, result: Result) -> Self:
        predictions = [watched_prediction(model, _bands_of(portfolio, model)) for model in portfolio.models]
        factors, rated = watched_factors(portfolio), {model.name: model.key for model in portfolio.rated_models}
        signs = {model.key: -1.0 if model.safer else 1.0 for model in portfolio.models}

        def band(prediction: Watched) -> Derived:
            key = prediction.column
            return Derived((key,), lambda batch: prediction.codes(signs[key] * batch[key]))

        def terms(batch: Batch) -> list[Floats]:
            exposure = batch["exposure"]
            return [exposure, batch["actual"], *(exposure * batch[key] for key in rated.values())]

        rows = portfolio.rows.derive({f"{each.column} band": band(each) for each in predictions})
        watched = [*predictions, *map(_as_watched, factors)]
        columns = [*(f"{key} band" for key in signs), *(factor.column for factor in factors)]
        levels = [Levels(column, len(each.levels)) for column, each in zip(columns, watched, strict=True)]
        totals = totals_by(rows, levels, ["exposure", "actual", *rated.values()], terms)
        spreads = [
            Spread(
                each.name,
                each.is_prediction,
                list(each.levels),
                each.bands,
                exposure,
                actual,
                dict(zip(rated, expected, strict=True)),
            )
            for each, (exposure, actual, *expected) in zip(watched, totals, strict=True)
        ]
        return cls(spreads, size_of(portfolio.sums(["exposure", "count"], size_terms)[:, 0]))

    def spread(self, column: str, *, is_prediction: bool = False) -> Spread | None:
        return next((each for each in self.mix if (each.column, each.is_prediction) == (column, is_prediction)), None)


def stored_mix(result: Result) -> Mix:
    """Format 1 kept no band edges, but its segments give the mix of the factors that are labels."""
    if Mix in result:
        return result[Mix]
    spreads = []
    for column, parts in result[Segments].segments.get(result.champion, {}).items():
        if len(parts) <= MOST_LEVELS and not next(iter(parts), "up to ").startswith("up to "):
            exposure, actual = (
                [getattr(part.totals, name) for part in parts.values()] for name in ("exposure", "actual")
            )
            ratios = [part.measures[LEVEL].value for part in parts.values()]
            expected: list[Value] = [own / ratio if ratio else None for own, ratio in zip(actual, ratios, strict=True)]
            spreads.append(Spread(column, False, list(parts), None, exposure, actual, {result.champion: expected}))
    return Mix(spreads, Size(result.scope.totals.rows, result.scope.totals.rows))


def deciles(weight: str) -> Job[Floats]:
    """The keys that close ten even bands, or that close around the only key."""
    even = quantiles(PSI_BANDS, weight)

    def merge(parts: list[tuple[Floats, Floats]]) -> Floats:
        edges, lowest = even.merge(parts), np.concatenate([keys for _, keys in parts])
        return edges if len(edges) or not len(lowest) else closed_around(lowest[0])

    return Job(even.sums, even.visit, merge)


def watched_prediction(model: Model, bands: Bands) -> Watched:
    names = band_names(np.array(bands.edges))
    return Watched(model.name, model.key, [*names, MISSING], bands, is_prediction=True)


def watched_factors(portfolio: Portfolio) -> list[Factor]:
    """The ``--by`` columns and the grade, as far as their levels are few enough to compare."""
    factors = {factor.name: factor for factor in reversed([*portfolio.factors, portfolio.book.grade]) if factor}
    kept = [factor for factor in reversed(factors.values()) if factor.name != portfolio.settings.period]
    return [factor for factor in kept if len(factor.levels or ()) <= MOST_LEVELS]


def size_terms(batch: Batch) -> list[Floats]:
    return [batch["count"], batch["exposure"], batch["exposure"] ** 2 / np.maximum(batch["count"], 1)]


def size_of(totals: Floats) -> Size:
    cases, exposure, squares = totals.tolist()
    return Size(cases, exposure**2 / squares if squares else 0.0)


def _as_watched(factor: Factor) -> Watched:
    return Watched(factor.name, factor.column, factor.levels or (), factor.bands)


def _bands_of(portfolio: Portfolio, model: Model) -> Bands:
    """The baseline's, or else the model's own deciles."""
    baseline: Result | None = portfolio.baseline
    frozen = baseline[Mix].spread(baseline.counterpart(model.name), is_prediction=True) if baseline else None
    if frozen and frozen.bands:
        return frozen.bands
    edges = portfolio.taken(model)["deciles"]
    # Negated, an edge that closed a band of keys would open one, so it moves down by the least step.
    return Bands(tuple((np.nextafter(-edges[::-1], -np.inf) if model.safer else edges).tolist()))
