"""The figures of a part of the portfolio, such as a segment or a period, and the parts that stand out."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal

import numpy as np

from riskrank.exhibits.common.confusion import AtCutoff, at_cutoffs
from riskrank.exhibits.common.findings import Finding, first_few, passed, warning
from riskrank.exhibits.common.result import Result
from riskrank.exhibits.common.scope import Totals, totals_at
from riskrank.exhibits.common.tables import estimate_cells, row_of
from riskrank.exhibits.common.view import LEVEL
from riskrank.inference.estimates import Estimates
from riskrank.inference.intervals import lower_tail
from riskrank.inference.multiplicity import holm, off_level
from riskrank.inputs.book import Factor
from riskrank.measures.catalogue import catalogue
from riskrank.portfolio import thresholds
from riskrank.portfolio.portfolio import Model, Portfolio
from riskrank.records import Estimate, Record

Flag = Literal["level", "ranking", "fall", "shift"]


class Part(Record):
    totals: Totals
    measures: dict[str, Estimate]
    cutoffs: list[AtCutoff]
    flags: list[Flag]

    def can_be_tested(self, measure: str) -> bool:
        return self.measures[measure].se is not None and self.totals.events >= thresholds.LEAST_EVENTS_IN_A_PART

    def row(self, **keys: Any) -> dict[str, Any]:
        """For a table in long form."""
        cells = {
            name: each for key, figure in self.measures.items() for name, each in estimate_cells(key, figure).items()
        }
        return row_of(self, **keys) | cells | {"flagged": bool(self.flags)}


def parts_of(portfolio: Portfolio, model: Model, factor: Factor, estimates: Estimates) -> dict[int, Part]:
    """By the position of each level that has rows."""
    cutoffs, measures = at_cutoffs(portfolio, model, factor), portfolio.level_measures
    parts = {
        at: Part(
            totals_at(estimates.study, at),
            {measure.name: portfolio.figure(model, measure, estimates, at) for measure in measures},
            cutoffs[at],
            [],
        )
        for at in np.flatnonzero(estimates.study.totals.units).tolist()
    }
    columns = len(portfolio.factors) + (portfolio.book.period is not None)
    for at in _mispriced(model, estimates, columns):
        parts[at].flags.append("level")
    for at in _badly_ranked(portfolio, model, estimates, parts, columns):
        parts[at].flags.append("ranking")
    return parts


def ranking_freedom(portfolio: Portfolio, model: Model, estimates: Estimates, at: int) -> float:
    return float(estimates.error(model.key, catalogue()[portfolio.target.ranking]).freedom[at])


def _mispriced(model: Model, estimates: Estimates, columns: int) -> list[int]:
    if model.no_rates or estimates.no_claim_limits:
        return []
    study, (alpha, least) = estimates.study, thresholds.PART_LEVEL
    with np.errstate(all="ignore"):
        sizes = estimates.claims.unit(study.ledger[0], study.ledger[1], study.totals.exposure)
    return off_level(study.ledger[0], study.weighted_sum(model.key), sizes, alpha / columns, least)


def _badly_ranked(
    portfolio: Portfolio, model: Model, estimates: Estimates, parts: Mapping[int, Part], columns: int
) -> list[int]:
    """Levels whose Gini falls clearly short of what the model's own spread of rates there promises.

    The promise is cut by the share that the model fails to keep across all levels, which is no one level's
    fault. A score without rates promises half of its mean over the levels.
    """
    name, (alpha, least) = portfolio.target.ranking, thresholds.PART_RANKING
    judged = {at: part for at, part in parts.items() if part.can_be_tested(name)}
    if len(judged) < 2:
        return []
    events = np.array([part.totals.events for part in judged.values()])
    value, se = np.array([(part.measures[name].value, part.measures[name].se) for part in judged.values()]).T
    promised = np.array([part.measures["expected_gini"].value or 0.0 for part in judged.values()])
    if portfolio.target.is_events:
        promised /= 1 - np.array([part.totals.rate for part in judged.values()])
    if model.no_rates:
        promised[:] = np.average(value, weights=events) / 2
    elif promised.any():
        promised *= np.clip(events @ value / (events @ promised), 0, 1)
    freedoms = [ranking_freedom(portfolio, model, estimates, at) for at in judged]
    p = np.array(holm(list(map(lower_tail, (value - promised) / se, freedoms))))
    is_short = (p < alpha / columns) & (promised - value >= least)
    return [at for at, short in zip(judged, is_short, strict=True) if short]


def part_findings(result: Result, kind: str, model: str, column: str, parts: Mapping[str, Part]) -> Iterator[Finding]:
    """``kind`` is "segment" or "period"."""
    mispriced = [
        f"{name} (A/E {part.measures[LEVEL].value:.2f})" for name, part in parts.items() if "level" in part.flags
    ]
    if mispriced:
        message = f"For {model}, A/E stands apart from the rest where {column} is {first_few(mispriced)}."
        yield warning(f"{kind}_level", model, message, "Check the rating of these rows, and the data behind them.")
    elif any(part.measures[LEVEL].low is not None for part in parts.values()):
        yield passed(f"{kind}_level", model, f"No level of {column} has an A/E that stands apart.")
    if weak := with_ranking(result, parts, "ranking"):
        message = f"For {model}, the ranking falls short of the rest where {column} is {first_few(weak)}."
        yield warning(f"{kind}_ranking", model, message, "Look for a risk factor that is missing or miscoded there.")
    elif sum(part.can_be_tested(result.ranking) for part in parts.values()) > 1:
        yield passed(f"{kind}_ranking", model, f"No level of {column} is ranked clearly worse than the rest.")


def with_ranking(result: Result, parts: Mapping[str, Part], flag: Flag) -> Sequence[str]:
    """The parts that have a flag, each named with its Gini."""
    flagged = {name: part.measures[result.ranking].value for name, part in parts.items() if flag in part.flags}
    return [f"{name} ({result.ranking_words} {gini:.3f})" for name, gini in flagged.items()]
