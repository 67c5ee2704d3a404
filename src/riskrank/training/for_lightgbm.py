"""A metric for LightGBM."""

import re
from typing import Any

from riskrank.errors import InputError
from riskrank.training.callers import is_calling, named, nearest, require_known_version, unreadable
from riskrank.training.holdout import holdout_of
from riskrank.training.metric import MeasureFunction, Metric, Offset
from riskrank.training.setups import Link, Remedies, Setup, rows_for

_REMEDIES = Remedies("Dataset(weight=) or eval_sample_weight=", "Dataset(init_score=) or eval_init_score=")
_LINKS: dict[str, Link] = {"poisson": "log", "gamma": "log", "tweedie": "log"}
_OBJECTIVE = re.compile(r"^objective=(\w+)", re.MULTILINE)
_METRIC_KEYS = ("metric", "metrics", "metric_types")
_NO_METRIC = {"none", "null", "na", "custom"}


def lightgbm(
    measure: MeasureFunction, *, weighted: bool = True, offset: Offset = None, **options: Any
) -> "LightGBMMetric":
    """A measure as ``feval=`` of ``lgb.train`` and ``lgb.cv``, or ``eval_metric=`` of ``fit``.

    With early stopping, set LightGBM's ``metric="None"``. Under a Poisson, gamma or Tweedie objective ``init_score``
    is the log of exposure, unless ``offset="prediction"``. ``weighted=False`` ignores weights; further keywords go to
    the measure.
    """
    return LightGBMMetric.of(measure, options, weighted, offset)


class LightGBMMetric(Metric):
    def __call__(self, first: Any, second: Any, weight: Any = None) -> tuple[str, float, bool]:
        """Takes (predictions, Dataset) from ``lgb.train``, and (labels, predictions, weights) from ``fit``."""
        from lightgbm import Booster, Dataset

        require_known_version("lightgbm")
        dataset: Any
        label: Any
        if isinstance(second, Dataset):
            dataset = second
            label, predicted, weight = second.get_field("label"), first, second.get_field("weight")
        else:
            dataset, label, predicted = nearest("lightgbm", Dataset), first, second
        booster, offset, setup = nearest("lightgbm", Booster), dataset and _offset_of(dataset), Setup()
        if booster and dataset:
            self._require_chosen_stopping(booster.params)
            training = booster.train_set
            setup = Setup(_link_of(booster), training.get_weight() is not None, _offset_of(training) is not None)
        elif offset is not None or is_calling("lightgbm"):
            raise unreadable("lightgbm")
        rows = rows_for(self, setup, _REMEDIES, label, weight, offset)
        return self.name, holdout_of(dataset or rows.label, self, rows).score_totals(predicted), self.ranks

    def _require_chosen_stopping(self, params: dict[str, Any]) -> None:
        """LightGBM adds its objective's metric unasked, and keeps the best round of whichever metric stalls first."""
        from lightgbm import LGBMModel

        callbacks = named("lightgbm", "callbacks_after_iter") or ()
        stoppers = [callback for callback in callbacks if hasattr(callback, "stopping_rounds") and callback.enabled]
        built_in = _metrics_in(params)
        if not stoppers or (built_in and built_in <= _NO_METRIC):
            return
        model = nearest("lightgbm", LGBMModel)
        chosen = built_in if model is None else _metrics_in(model.get_params())  # An estimator fills in the default.
        if not (chosen and all(stopper.first_metric_only for stopper in stoppers)):
            raise InputError(
                f"Early stopping would also follow LightGBM's own metric, and might not keep the best {self.name}. "
                'Set metric="None" in the parameters, or name a metric there and set first_metric_only=True.'
            )


def _link_of(booster: Any) -> Link:
    """The saved model names the objective in use, under whichever alias it was given. A custom one has no name."""
    objective = _OBJECTIVE.search(booster.model_to_string(num_iteration=1))
    return _LINKS.get(objective[1], "other") if objective else "unknown"


def _metrics_in(params: dict[str, Any]) -> set[str]:
    names = next((params[key] for key in _METRIC_KEYS if params.get(key)), ())
    return {str(name).lower() for name in (names.split(",") if isinstance(names, str) else names)}


def _offset_of(dataset: Any) -> Any:
    # To continue from an init_model, LightGBM replaces init_score with that model's raw scores.
    return dataset.get_init_score() if dataset._predictor is None else None
