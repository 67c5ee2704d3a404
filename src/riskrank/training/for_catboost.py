"""A metric for CatBoost."""

from functools import cache, partial
from typing import Any

import numpy as np

from riskrank.errors import InputError
from riskrank.ranking.rows import Floats, Numbers
from riskrank.training.callers import is_calling, named, nearest, require_known_version, unreadable
from riskrank.training.holdout import Holdout, notes_on
from riskrank.training.metric import MeasureFunction, Metric, Offset
from riskrank.training.setups import Link, Remedies, Setup, rows_for

_REMEDIES = Remedies("eval_set=Pool(weight=)", "eval_set=Pool(baseline=)")
_LOG_LOSSES = ("Poisson", "Tweedie")
_LOGIT_LOSSES = ("Logloss", "CrossEntropy", "Focal")
_CLASS_WEIGHTS = ("class_weights", "auto_class_weights", "scale_pos_weight")


def catboost(
    measure: MeasureFunction, *, weighted: bool = True, offset: Offset = None, **options: Any
) -> "CatBoostMetric":
    """A measure as CatBoost's ``eval_metric=``.

    Under a Poisson or Tweedie loss ``baseline`` is the log of exposure, unless ``offset="prediction"``.
    ``weighted=False`` ignores weights; further keywords go to the measure.
    """
    name = Metric.of(measure, options, weighted, offset).name
    return _class_named(name).of(measure, options, weighted, offset)


class CatBoostMetric(Metric):
    no_jit = True  # Or CatBoost tries to compile these methods, and warns that it cannot.

    def is_max_optimal(self) -> bool:
        return self.ranks

    def get_final_error(self, error: float, weight: float) -> float:
        return error

    def evaluate(self, approxes: Any, target: Any, weight: Any) -> tuple[float, float]:
        if len(approxes) != 1:
            raise InputError(f"{self.name} needs one prediction for each row. Use a loss with one output.")
        require_known_version("catboost")
        pools, params = _pools(), named("catboost", "params") or {}
        if not (pools and params) and is_calling("catboost"):
            raise unreadable("catboost")
        notes = notes_on(pools[0]) if pools else {}
        if self not in notes or notes[self].params is not params:
            notes[self] = _Run(self, params, pools)
        return notes[self].score(target, weight, np.asarray(approxes[0], np.float64)), 1.0

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(catboost, weighted=self.weighted, offset=self.offset, **dict(self.options)), (self.measure,)


@cache
def _class_named(name: str) -> type[CatBoostMetric]:
    """CatBoost logs a metric under the name of its class."""
    return type(name, (CatBoostMetric,), {})


def _pools() -> list[Any]:
    """The training pool, then the validation pools. Cross-validation and searches show only the pool that they cut."""
    from catboost import Pool

    prepared = named("catboost", "train_params") or {"train_pool": nearest("catboost", Pool)}
    return [pool for pool in (prepared["train_pool"], *prepared.get("eval_sets", ())) if pool is not None]


class _Run:
    """One training. CatBoost passes raw scores, and does not say which of its pools they belong to."""

    def __init__(self, metric: Metric, params: dict[str, Any], pools: list[Any]) -> None:
        self.metric, self.params = metric, params
        self.holdouts: list[Holdout] = []
        loss = params.get("loss_function", params.get("objective"))
        self.loss = loss.partition(":")[0] if isinstance(loss, str) else None
        link: Link = "log" if self.loss in _LOG_LOSSES else "other" if self.loss else "unknown"

        weighted = [len(set(pool.get_weight())) > 1 for pool in pools]
        self.has_class_weights = any(params.get(key) not in (None, "None") for key in _CLASS_WEIGHTS)
        if self.has_class_weights and metric.weighted and any(weighted):
            raise InputError(
                "CatBoost multiplies the validation weights by the class weights. "
                "Put the class weights into the training pool's weights, or make the metric with weighted=False."
            )
        self.with_offsets = [
            (np.asarray(pool.get_label(), np.float32), offset)
            for pool in pools
            if metric.removes_offset and link != "other" and (offset := pool.get_baseline().ravel()).size
        ]
        self.setup = Setup(link, has_weights=any(weighted[:1]))

    def score(self, label: Numbers, weight: Numbers | None, raw: Floats) -> float:
        holdout = self._holdout_of(label, None if self.has_class_weights else weight)
        if self.metric.ranks and holdout.rows.log_exposure is None:
            return holdout.score(raw)
        if self.loss in _LOGIT_LOSSES:
            from scipy.special import expit

            return holdout.score(expit(raw))
        return holdout.score_totals(np.exp(raw) if self.loss in _LOG_LOSSES else raw)

    def _holdout_of(self, label: Numbers, weight: Numbers | None) -> Holdout:
        for holdout in self.holdouts:
            if holdout.rows.same_as(holdout.rows._replace(label=label, weight=weight)):
                return holdout
        offsets = [offset for known, offset in self.with_offsets if np.array_equal(known, label)]
        if self.with_offsets and not (offsets and all(np.array_equal(offsets[0], other) for other in offsets)):
            raise InputError(
                "These rows cannot be matched to their baseline, as CatBoost shuffles them for categorical features "
                "and cross-validation. Train on rates with exposure as the weight, or set has_time=True and call fit."
            )
        rows = rows_for(self.metric, self.setup, _REMEDIES, label, weight, offsets[0] if offsets else None)
        self.holdouts.append(Holdout(self.metric, rows))
        return self.holdouts[-1]
