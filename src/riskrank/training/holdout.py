"""Score one set of rows round after round."""

import weakref
from collections.abc import Callable
from copy import deepcopy
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from riskrank.inputs.arrays.columns import refuse
from riskrank.inputs.arrays.sample import predictions
from riskrank.measures import lorenz, roc
from riskrank.measures.catalogue import call_of
from riskrank.measures.ranked import summary_of
from riskrank.ranking.balance import Summary
from riskrank.ranking.ratios import ratio
from riskrank.ranking.rows import Numbers
from riskrank.training.metric import Metric

_notes: dict[int, dict[Any, Any]] = {}


def notes_on(owner: object) -> dict[Any, Any]:
    """A place for what has been worked out about a library's data set, which is freed along with it."""
    if id(owner) not in _notes:
        _notes[id(owner)] = {}
        weakref.finalize(owner, _notes.pop, id(owner), None)
    return _notes[id(owner)]


class Rows(NamedTuple):
    label: Numbers
    weight: Numbers | None = None
    log_exposure: Numbers | None = None

    def same_as(self, other: "Rows") -> bool:
        return all(
            mine is theirs if mine is None or theirs is None else np.array_equal(mine, theirs)
            for mine, theirs in zip(self, other, strict=True)
        )


class Holdout:
    """Rows whose actuals are checked, and whose best possible Gini is computed, only once."""

    def __init__(self, metric: Metric, rows: Rows) -> None:
        self.metric = metric
        self.rows = deepcopy(rows)  # The library may change or free its own.
        self.keywords: dict[str, Any] = dict(
            metric.options, sample_weight=self.rows.weight if metric.weighted else None
        )
        if self.rows.log_exposure is not None:
            self.keywords["exposure"] = np.exp(self.rows.log_exposure, dtype=np.float64)
        flat = np.zeros(len(rows.label), np.float32)
        self.sample = call_of(metric.measure, (self.rows.label, flat), self.keywords).sample

    def score(self, rates: Numbers) -> float:
        formulas: dict[str, Callable[[Summary], float]] = {
            "auc": roc.auc_of,
            "accuracy_ratio": roc.accuracy_ratio_of,
            "lorenz_gini": lorenz.gini_of,
            "normalized_gini": lambda summary: lorenz.normalized(lorenz.gini_of(summary), self._max_gini),
        }
        if self.metric.options or self.metric.name not in formulas:
            return self.metric.measure(self.rows.label, rates, **self.keywords)
        ranked = self.sample._replace(key=predictions(rates, "predicted", self.sample))
        return formulas[self.metric.name](summary_of(ranked))

    def score_totals(self, totals: Numbers) -> float:
        """Score predictions that include the offset, if there is one."""
        return self.score(totals if self.sample.exposure is None else ratio(totals, self._divisor))

    @cached_property
    def _max_gini(self) -> float:
        return lorenz.max_gini_of(self.sample)

    @cached_property
    def _divisor(self) -> Numbers:
        exposure: Numbers = self.keywords["exposure"]
        if (hidden := (exposure == 0) & (self.sample.actual != 0)).any():
            remedy = "An offset of log(0) hides their predicted rate: give them an exposure or remove them."
            refuse("exposure", exposure, hidden, "zero beside a claim", remedy)
        return exposure


def holdout_of(owner: object, metric: Metric, rows: Rows) -> Holdout:
    """The same holdout as last round, unless the owner's columns have been changed since."""
    notes = notes_on(owner)
    if metric not in notes or not notes[metric].rows.same_as(rows):
        notes[metric] = Holdout(metric, rows)
    holdout: Holdout = notes[metric]
    return holdout
