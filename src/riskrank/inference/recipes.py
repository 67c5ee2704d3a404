"""How to check the arguments of each public measure, and how to compute it again under other weights."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from riskrank.errors import InputError
from riskrank.inputs.arrays.sample import Sample, checked
from riskrank.measures import concordance, lift, lorenz, roc, scores
from riskrank.measures.ranked import Reweighted
from riskrank.ranking.balance import summarise
from riskrank.ranking.groups import Groups
from riskrank.ranking.rows import Floats, Numbers
from riskrank.ranking.sums import sum_of_products

Measure = Callable[..., float]
Statistic = Callable[[Numbers], float]
"""A measure as a function of how many times each row is drawn."""

OPTIONS = ("bands", "top", "power")
"""The arguments of measures that are no data."""


@dataclass(frozen=True)
class Call:
    """One call of a measure, with its data checked."""

    name: str
    sample: Sample
    options: dict[str, Any] = field(default_factory=dict)

    @property
    def score(self) -> scores.Score | None:
        if self.name == "deviance":
            return scores.tweedie(self.options["power"])
        return {"brier": scores.BRIER, "log_loss": scores.LOG_LOSS}.get(self.name)


_OF_EVENTS = (roc.auc, roc.accuracy_ratio, roc.ks, roc.average_precision, scores.brier, scores.log_loss)
_OF_AMOUNTS = (
    lorenz.lorenz_gini,
    lorenz.normalized_gini,
    concordance.concordance,
    concordance.somers_d,
    lift.cumulative_lift,
    lift.actual_to_expected,
    scores.deviance,
)
_SAMPLERS: dict[Measure, Callable[..., Sample]] = {
    **dict.fromkeys(_OF_EVENTS, lambda **data: checked(**data, events_only=True)),
    **dict.fromkeys(_OF_AMOUNTS, checked),
    lorenz.max_gini: lorenz.hindsight_sample,
    lorenz.ordered_gini: lorenz.ordered_sample,
    lorenz.inequality_gini: lorenz.inequality_sample,
}


def call_of(measure: Measure, data: tuple[Any, ...], keywords: dict[str, Any]) -> Call:
    if not callable(measure) or measure not in _SAMPLERS:
        names = ", ".join(sorted(known.__name__ for known in _SAMPLERS))
        raise InputError(
            f"{getattr(measure, '__name__', measure)!r} is not a measure. Pass one of the functions {names}."
        )
    if len(data) > 1 and "predicted" not in inspect.signature(measure).parameters:
        raise InputError(f"{measure.__name__} takes no prediction. Pass its other arguments by keyword.")
    bound = inspect.signature(measure).bind(*data, **keywords)
    bound.apply_defaults()
    options: dict[str, Any] = {name: bound.arguments.pop(name) for name in OPTIONS if name in bound.arguments}
    if "top" in options:
        options["top"] = lift.top_share(options["top"])
    return Call(measure.__name__, _SAMPLERS[measure](**bound.arguments), options)


def statistic_of(call: Call, *, as_difference: bool = False) -> Statistic:
    """Order the rows once. The sample's own ``copies`` give way to the numbers drawn."""
    sample, name = call.sample._replace(copies=None), call.name
    if score := call.score:
        actual, exposure = sample.weighted(sample.actual), sample.weighted(sample.exposure)
        own = np.zeros(len(actual)) if as_difference else score.own_costs(actual, exposure)
        costs = score.costs(actual, exposure, sample.floats(sample.key))
        score.mean(costs.sum(), own.sum(), exposure.sum())  # Raises if the score does not exist.
        costs -= own
        return lambda drawn: float(np.float64(sum_of_products(costs, drawn)) / sum_of_products(exposure, drawn))
    if name == "actual_to_expected":
        return lambda drawn: lift.actual_to_expected_of(sample._replace(copies=drawn))
    if name in ("concordance", "somers_d"):
        pairing, weights = (
            concordance.Pairing(sample.key, lorenz.by_outcome(sample).key),
            sample.weighted(sample.exposure),
        )
        return lambda drawn: float(getattr(pairing.counts(weights * drawn), name))
    if name == "normalized_gini":
        own_ranking, best = Reweighted(sample), Reweighted(lorenz.by_outcome(sample))
        return lambda drawn: lorenz.normalized(_gini(own_ranking(drawn)), _gini(best(drawn)))
    formulas: dict[str, Callable[[Groups], float]] = {
        "auc": lambda groups: roc.auc_of(summarise(*_sums(groups))),
        "accuracy_ratio": lambda groups: roc.accuracy_ratio_of(summarise(*_sums(groups))),
        "ks": roc.ks_of,
        "average_precision": lambda groups: roc.average_precision_of([_sums(groups)]),
        "cumulative_lift": lambda groups: lift.cumulative_lift_of(groups, call.options["top"]),
    }
    bands = call.options.get("bands")
    formula = formulas.get(name, _gini if bands is None else lambda groups: lorenz.banded_gini_of(groups, bands))
    ranking = Reweighted(sample)
    return lambda drawn: formula(ranking(drawn))


def _sums(groups: Groups) -> tuple[Floats, Floats]:
    return groups.sums["actual"], groups.sums["exposure"]


def _gini(groups: Groups) -> float:
    return lorenz.gini_of(summarise(*_sums(groups)))
