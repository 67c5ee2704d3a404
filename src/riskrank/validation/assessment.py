"""Run a study of every model on some rows, and read its measures as figures, level by level."""

from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np

from riskrank.inference.intervals import Interval
from riskrank.inference.level import level_intervals, require_sizes
from riskrank.inference.readings import Readings, estimated_as
from riskrank.inference.study import BOOTSTRAP_ONLY, BY_HINDSIGHT, Jobs, Study
from riskrank.measures.amounts import Claims
from riskrank.progress import announce
from riskrank.ranking.levels import Levels
from riskrank.ranking.rows import Floats, Rows
from riskrank.validation.figures import Figure, figure, undefined
from riskrank.validation.subject import Candidate, Subject

_OF_RATES = {"actual_to_expected", "expected_gini", "deviance", "log_loss", "brier"}
_WITHOUT_INTERVAL = {"expected_gini", *BOOTSTRAP_ONLY}


def reason_withheld(subject: Subject, model: Candidate, measure: str) -> str | None:
    if measure in _OF_RATES:
        return model.no_rates
    return subject.grouped if estimated_as(measure) in BY_HINDSIGHT else None


def run_study(
    subject: Subject,
    rows: Rows,
    levels: Levels,
    measures: Collection[str],
    jobs: Callable[[Candidate], Jobs] = lambda _: {},
    outcome_jobs: Jobs | None = None,
    scope: str = "",
) -> Study:
    """Rank by each model and by outcome, as far as the measures need, and estimate A/E."""
    wanted = {estimated_as(name) for name in measures} - (BY_HINDSIGHT if subject.grouped else set())
    study = Study(rows, levels)
    for model in subject.models:
        announce(f"Ranking by {model.name}{scope}")
        study.rank(model.key, wanted - (_OF_RATES if model.no_rates else set()), jobs(model))
        if not model.no_rates:
            study.level(model.key, subject.ledger[0])
    if wanted & BY_HINDSIGHT:
        announce(f"Ranking by outcome{scope}")
        study.rank_outcomes([model.key for model in subject.models], wanted, outcome_jobs)
    return study


class Assessment:
    """``claims`` describes the uncapped claims of the whole portfolio."""

    def __init__(self, subject: Subject, readings: Readings, claims: Claims) -> None:
        self.subject, self.readings, self.claims, study = subject, readings, claims, readings.study
        ledger = subject.ledger
        self.actual, self.spread = study.levels.totals(
            study.rows, ledger, lambda batch: [batch[name] for name in ledger]
        )
        self._events = float(study.totals.events.sum())
        self.expected = {model.key: study.expected(model.key) for model in subject.models if not model.no_rates}
        self._limits = {key: self.level_limits(key) for key in self.expected}

    def level_limits(self, key: str, level: float = 0.95) -> list[Floats]:
        exposure = self.readings.study.totals.exposure
        return level_intervals(self.claims, self.actual, self.spread, exposure, self.expected[key], level)

    def totals(self, at: int = 0) -> dict[str, Any]:
        totals = self.readings.study.totals
        exposure = totals.exposure[at]
        return {
            "rows": int(totals.units[at]),
            "actual": self.actual[at],
            "exposure": exposure,
            "rate": self.actual[at] / exposure if exposure else np.nan,
            "events": int(totals.events[at]),
        }

    def measures(self, model: Candidate, names: Sequence[str], at: int = 0) -> dict[str, Figure]:
        return {name: self.measure(model, name, at) for name in names}

    def measure(self, model: Candidate, name: str, at: int = 0) -> Figure:
        if reason := reason_withheld(self.subject, model, name):
            return undefined(reason)
        key, grouped = "outcome" if name == "max_gini" else model.key, self.subject.grouped

        def value() -> float:
            return self.readings.value(key, name, at)

        def level_interval() -> Interval:
            # A level borrows the size of claims from the portfolio.
            require_sizes(self.subject.kind, self._events)
            return Interval(value(), *(float(column[at]) for column in self._limits[key]))

        if name in _WITHOUT_INTERVAL:
            return figure(value)
        if name == "actual_to_expected":
            return figure(value, self.subject.no_level_limits or level_interval)
        return figure(value, grouped or (lambda: self.readings.interval(key, name, at)))
