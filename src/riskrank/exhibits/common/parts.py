"""The figures of a part of the portfolio, such as a segment or a period, and the parts that stand out."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal

import numpy as np

from riskrank.exhibits.common.confusion import AtCutoff, at_cutoffs
from riskrank.exhibits.common.faults import fault_words
from riskrank.exhibits.common.findings import Finding, first_few, note, passed, warning
from riskrank.exhibits.common.relatives import FewRows, Relatives
from riskrank.exhibits.common.result import Result
from riskrank.exhibits.common.scope import Totals, totals_at
from riskrank.exhibits.common.tables import estimate_cells, row_of
from riskrank.exhibits.common.view import LEVEL
from riskrank.inference.estimates import Estimates
from riskrank.inference.intervals import lower_tail
from riskrank.inference.multiplicity import holm
from riskrank.inputs.book import Factor
from riskrank.inputs.wording import counted
from riskrank.measures.catalogue import catalogue
from riskrank.portfolio import thresholds
from riskrank.portfolio.judged import CAPPED_WORDS, POOLED_WORDS
from riskrank.portfolio.portfolio import Model, Portfolio
from riskrank.records import Estimate, Record, Value

Flag = Literal["level", "ranking", "fall", "shift"]


class Part(Record):
    totals: Totals
    measures: dict[str, Estimate]
    cutoffs: list[AtCutoff]
    flags: list[Flag]
    relative: Estimate | None = None
    """Its A/E over the portfolio's. For money, with the large losses pooled or capped."""
    without_largest: Value = None
    """Its A/E without its largest row, if that row dominates it."""
    few_rows: FewRows | None = None
    """If its A/E stands out, or would but for these rows."""
    excess: Value = None
    """If its A/E stands out: the amount by which it does."""
    size_trend: Value = None
    """If it stands out on pooled losses: how much larger its large losses are than others', in standard errors."""

    def can_be_tested(self, measure: str) -> bool:
        return self.measures[measure].se is not None and self.totals.events >= thresholds.LEAST_EVENTS_IN_A_PART

    def row(self, **keys: Any) -> dict[str, Any]:
        """For a table in long form."""
        cells = {
            name: each for key, figure in self.measures.items() for name, each in estimate_cells(key, figure).items()
        }
        cells |= estimate_cells("relative", self.relative or Estimate.undefined(""))
        cells |= {"few_rows": self.few_rows.rows if self.few_rows else None, "flagged": bool(self.flags)}
        return row_of(self.replace(few_rows=None), **keys) | cells


def parts_of(portfolio: Portfolio, model: Model, factor: Factor, estimates: Estimates) -> dict[int, Part]:
    """By the position of each level that has rows."""
    cutoffs, measures = at_cutoffs(portfolio, model, factor), portfolio.level_measures
    columns = len(portfolio.factors) + (portfolio.book.period is not None)
    alpha = (thresholds.PART_LEVEL_OF_MONEY if portfolio.target.is_money else thresholds.PART_LEVEL).alpha / columns
    relatives = None if model.no_rates else Relatives(portfolio, model, factor, estimates, alpha)
    parts = {
        at: Part(
            totals_at(estimates.study, at),
            {measure.name: portfolio.figure(model, measure, estimates, at) for measure in measures},
            cutoffs[at],
            ["level"] if relatives and at in relatives.flagged else [],
            **(relatives.fields(at) if relatives else {}),
        )
        for at in np.flatnonzero(estimates.study.totals.units).tolist()
    }
    for at in _badly_ranked(portfolio, model, estimates, parts, columns):
        parts[at].flags.append("ranking")
    return parts


def ranking_freedom(portfolio: Portfolio, model: Model, estimates: Estimates, at: int) -> float:
    return float(estimates.error(model.key, catalogue()[portfolio.target.ranking]).freedom[at])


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
    if flagged := {name: part for name, part in parts.items() if "level" in part.flags}:
        yield _level_finding(result, kind, model, column, flagged)
    elif any(part.measures[LEVEL].low is not None for part in parts.values()):
        yield passed(f"{kind}_level", model, f"No level of {column} has an A/E that stands apart.")
    held_back = [
        f"{name} ({_carried(result, part.few_rows)})"
        for name, part in parts.items()
        if part.few_rows and name not in flagged
    ]
    if held_back:
        message = f"For {model}, only a few rows make A/E look high where {column} is {first_few(held_back)}."
        yield note(f"{kind}_few_rows", model, message, "Check those rows before changing any rate.")
    if weak := with_ranking(result, parts, "ranking"):
        message = f"For {model}, the ranking falls short of the rest where {column} is {first_few(weak)}."
        yield warning(f"{kind}_ranking", model, message, "Look for a risk factor that is missing or miscoded there.")
    elif sum(part.can_be_tested(result.ranking) for part in parts.values()) > 1:
        yield passed(f"{kind}_ranking", model, f"No level of {column} is ranked clearly worse than the rest.")


def _level_finding(result: Result, kind: str, model: str, column: str, flagged: Mapping[str, Part]) -> Finding:
    worst_first = sorted(flagged.items(), key=lambda item: -abs(item[1].excess or 0.0))
    named = first_few([f"{name} ({_evidence(result, part)})" for name, part in worst_first])
    treated = f", {CAPPED_WORDS if result.settings.cap else POOLED_WORDS}," if result.target.is_money else ""
    message = f"For {model}, A/E{treated} stands apart from the rest where {column} is {named}."
    if unlike := [name for name, part in worst_first if abs(part.size_trend or 0.0) > thresholds.SIZE_TREND]:
        message += f" Pooling may mislead for {first_few(unlike)}, whose large losses differ in size from the others."
    advice = "Check the rating of these rows, and the data behind them."
    if kind == "period" and result.target.is_events and not result.settings.correlation:
        message += " That is true of the events in those periods, and does not show that a long-run PD is wrong."
        advice = "If the PD is a long-run one, pass --correlation, which allows for good and bad years."
    return warning(f"{kind}_level", model, message, advice, sum(abs(part.excess or 0.0) for part in flagged.values()))


def _evidence(result: Result, part: Part) -> str:
    observed, relative = part.measures[LEVEL].value, part.relative and part.relative.value
    if observed is None or not isinstance(relative, float):
        return f"nothing was expected, against {result.scope.basis.actual.lower()} of {part.totals.actual:,.10g}"
    facts = [f"{fault_words(result.target, relative)} against the portfolio"]
    facts.append(f"A/E {observed:.2f} as observed" if result.target.is_money else f"A/E {observed:.2f}")
    if part.without_largest is not None:
        facts.append(f"{part.without_largest:.2f} without its largest row")
    if part.few_rows:
        facts.append(_carried(result, part.few_rows))
    return "; ".join(facts)


def _carried(result: Result, few: FewRows) -> str:
    amount = f"{few.actual:,.0f} of loss" if result.target.is_money else f"{few.actual:,.0f} claims"
    return f"half of the excess is on {counted(few.rows, 'row')} with {amount}"


def with_ranking(result: Result, parts: Mapping[str, Part], flag: Flag) -> Sequence[str]:
    """The parts that have a flag, each named with its Gini."""
    flagged = {name: part.measures[result.ranking].value for name, part in parts.items() if flag in part.flags}
    return [f"{name} ({result.ranking_words} {gini:.3f})" for name, gini in flagged.items()]
