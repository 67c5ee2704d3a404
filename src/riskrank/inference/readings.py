"""Read a study's estimates as named measures with intervals."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from riskrank.errors import UndefinedError
from riskrank.inference.intervals import Comparison, Interval, paired, symmetric, wilson
from riskrank.inference.study import Study
from riskrank.inference.variance import Error, errors_of

HALVED = {"auc": "accuracy_ratio", "concordance": "somers_d"}
"""Measures that are (1 + another) / 2."""
_SCORES = {"deviance", "brier", "log_loss"}


def estimated_as(measure: str) -> str:
    return HALVED.get(measure, measure)


def _compared_as(measure: str) -> str:
    return f"{measure} cost" if measure in _SCORES else estimated_as(measure)


class Readings:
    """Runs the last pass over a study. ``pairs`` lists (model, model to subtract, measure)."""

    def __init__(self, study: Study, pairs: Sequence[tuple[str, str, str]] = (), *, with_errors: bool = True) -> None:
        self.study = study
        named = [((first, _compared_as(name)), (second, _compared_as(name))) for first, second, name in pairs]
        compared = {name for pair in named for name in pair}
        needed = {
            name: estimate
            for name, estimate in study.estimates.items()
            if np.isfinite(estimate.value).any() and (name in compared or not name[1].endswith(" cost"))
        }
        self._errors = errors_of(study.rows, study.levels, needed, list(dict.fromkeys(named))) if with_errors else {}

    @property
    def clusters(self) -> int:
        """How many clusters the errors rest on; zero without any."""
        return next((error.clusters for error in self._errors.values()), 0)

    def value(self, key: str, measure: str, at: int = 0) -> float:
        estimate = self.study.estimates[key, estimated_as(measure)]
        value = float(estimate.value[at])
        if not np.isfinite(value):
            raise UndefinedError(estimate.reason)
        return (1 + value) / 2 if measure in HALVED else value

    def error(self, key: str, measure: str) -> Error:
        if (key, measure) not in self._errors:
            self._errors[key, measure] = _scaled(self._errors[key, estimated_as(measure)], measure)
        return self._errors[key, measure]

    def interval(self, key: str, measure: str, at: int = 0, level: float = 0.95) -> Interval:
        estimate, value = self.study.estimates[key, estimated_as(measure)], self.value(key, measure, at)
        if estimate.is_share:
            return wilson(value, self.error(key, measure), at, level, estimate.bounds[1])
        return symmetric(value, self.error(key, measure), at, level, (0, 1) if measure in HALVED else estimate.bounds)

    def difference(self, first: str, second: str, measure: str) -> float:
        name = _compared_as(measure)
        return (self.value(first, name) - self.value(second, name)) / (2 if measure in HALVED else 1)

    def comparison(self, first: str, second: str, measure: str, level: float = 0.95) -> Comparison:
        name, difference = _compared_as(measure), self.difference(first, second, measure)
        return paired(difference, _scaled(self._errors[(first, name), (second, name)], measure), level)


def _scaled(error: Error, measure: str) -> Error:
    return replace(error, se=error.se / 2) if measure in HALVED else error
