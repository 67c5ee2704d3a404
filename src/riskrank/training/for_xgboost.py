"""A metric for XGBoost."""

import json
from typing import Any

import numpy as np

from riskrank.errors import InputError
from riskrank.ranking.rows import Numbers
from riskrank.training.callers import is_calling, named, nearest, require_known_version, unreadable
from riskrank.training.holdout import holdout_of, notes_on
from riskrank.training.metric import MeasureFunction, Metric, Offset
from riskrank.training.setups import Link, Remedies, Setup, rows_for

_REMEDIES = Remedies("DMatrix(weight=) or sample_weight_eval_set=", "DMatrix(base_margin=) or base_margin_eval_set=")
_LINKS: dict[str, Link] = {
    "count:poisson": "log",
    "reg:gamma": "log",
    "reg:tweedie": "log",
    "binary:logitraw": "unknown",
}
_GIVE_LABELS = ("binary:hinge", "multi:softmax")


def xgboost(
    measure: MeasureFunction, *, weighted: bool = True, offset: Offset = None, **options: Any
) -> "XGBoostMetric":
    """A measure as ``custom_metric=`` of ``xgb.train`` and ``xgb.cv``, or ``eval_metric=`` of an estimator.

    A measure where higher is better is logged as ``predictive_<name>``, which makes early stopping maximise it. Under
    a Poisson, gamma or Tweedie objective ``base_margin`` is the log of exposure, unless ``offset="prediction"``.
    ``weighted=False`` ignores weights; further keywords go to the measure.
    """
    return XGBoostMetric.of(measure, options, weighted, offset)


class XGBoostMetric(Metric):
    @property
    def __name__(self) -> str:
        # XGBoost maximises a metric only if its name starts like one of its own: auc, map, ndcg or pre.
        return f"predictive_{self.name}" if self.ranks else self.name

    def __call__(self, first: Any, second: Any, sample_weight: Any = None) -> tuple[str, float] | float:
        """Takes (predictions, DMatrix) from ``xgb.train``, and (labels, predictions, weights) from an estimator."""
        from xgboost import DMatrix

        require_known_version("xgboost")
        if isinstance(second, DMatrix):
            return self.__name__, self._score(second, second.get_label(), first, _or_none(second.get_weight()))
        return self._score(nearest("xgboost", DMatrix), first, second, sample_weight)

    def _score(self, matrix: Any, label: Any, predicted: Any, weight: Any) -> float:
        from xgboost import Booster

        self._require_right_direction()
        booster = nearest("xgboost", Booster)
        offset, setup = matrix and _or_none(matrix.get_base_margin()), Setup()
        if booster and matrix and named("xgboost", "output_margin") is not None:
            setup = _setup_of(booster)
        elif offset is not None or is_calling("xgboost"):
            raise unreadable("xgboost")
        rows = rows_for(self, setup, _REMEDIES, label, weight, offset)
        holdout = holdout_of(matrix or rows.label, self, rows)
        if booster and rows.log_exposure is not None:
            return holdout.score(_rates(booster, matrix, predicted, rows.log_exposure))
        return holdout.score_totals(predicted)

    def _require_right_direction(self) -> None:
        from xgboost.callback import CallbackContainer, EarlyStopping

        container = nearest("xgboost", CallbackContainer)
        for callback in container.callbacks if container else ():
            if not isinstance(callback, EarlyStopping):
                continue
            if callback.metric_name in (None, self.__name__) and callback.maximize not in (None, self.ranks):
                raise InputError(f"Early stopping would keep the worst {self.name}. Set maximize={self.ranks}.")


def _setup_of(booster: Any) -> Setup:
    objective = json.loads(booster.save_config())["learner"]["objective"]["name"]
    if objective in _GIVE_LABELS:
        raise InputError(f"The objective {objective} predicts labels, not probabilities. Use binary:logistic.")
    link = "unknown" if named("xgboost", "output_margin") else _LINKS.get(objective, "other")
    if (training := named("xgboost", "dtrain")) is None:
        return Setup(link)
    weights = training.get_weight()
    return Setup(link, bool((weights != weights[:1]).any()), training.get_base_margin().size > 0)


def _rates(booster: Any, matrix: Any, totals: Numbers, log_exposure: Numbers) -> Numbers:
    """Predict afresh with an offset of zero: dividing single-precision totals by exposure would split every tie.

    XGBoost keeps its predictions for the twin matrix, and adds only each new tree.
    """
    from xgboost import DMatrix

    notes = notes_on(matrix)
    if "twin" not in notes:
        rows = matrix.num_row()
        twin = matrix.slice(np.arange(rows)) if type(matrix) is DMatrix else DMatrix(matrix.get_data())
        twin.set_base_margin(np.zeros(rows, np.float32))
        notes["twin"] = twin
    rates: Numbers = booster.predict(notes["twin"], validate_features=False)
    probe = slice(None, None, 1 + len(rates) // 10_000)
    if not np.allclose(rates[probe] * np.exp(log_exposure[probe]), totals[probe], rtol=1e-3):
        raise InputError(  # The features that a QuantileDMatrix gives back have lost their category names.
            "The validation rows cannot be predicted without their offset, as their categories are coded differently. "
            "Give them the categories of the training rows, or put them in a plain DMatrix."
        )
    return rates


def _or_none(column: Any) -> Any:
    return column if column.size else None
