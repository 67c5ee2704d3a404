"""A scorer for scikit-learn."""

from dataclasses import dataclass, field
from itertools import islice
from typing import Any, Self, cast

import numpy as np

from riskrank.errors import InputError
from riskrank.inputs.arrays.columns import ArrayLike, as_array
from riskrank.training.callers import named, require_known_version, scopes_of, version
from riskrank.training.metric import MeasureFunction, Metric

_OFFSETS = ("init_score", "base_margin", "baseline", "offset")
_ROUTE = "sklearn.set_config(enable_metadata_routing=True)"
_SEARCH = "GridSearchCV with fit(sample_weight=)"


def scorer(measure: MeasureFunction, *, event: object = None, weighted: bool = True, **options: Any) -> "Scorer":
    """A measure as scikit-learn's ``scoring=``. Deviance, Brier score and log loss are negated, so higher is better.

    A classifier is scored on its probability of ``event``, which need not be named for 0/1 labels. Under metadata
    routing the scorer asks for ``sample_weight`` and ``exposure``. ``weighted=False`` ignores weights; further
    keywords go to the measure.
    """
    return Scorer(Metric.of(measure, options, weighted), event)


@dataclass(eq=False)
class Scorer:
    metric: Metric
    event: object = None
    requests: dict[str, bool | str | None] = field(default_factory=dict)

    def __call__(
        self,
        estimator: Any,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        exposure: ArrayLike | None = None,
    ) -> float:
        from sklearn.base import is_classifier

        fit_params = named("sklearn", "fit_params")
        fitted_with = {name.rpartition("__")[2] for name, value in (fit_params or {}).items() if value is not None}
        try:
            require_known_version("sklearn")
            if sample_weight is None and not self.requests and version("sklearn") < (1, 7):
                sample_weight = _weights_of_search(X)
            if fit_params == {} and sample_weight is not None and not _takes_routing(estimator):
                raise InputError(
                    f"{type(estimator).__name__} takes no part in metadata routing, so it was fitted without weights. "
                    f"Turn routing off, and use {_SEARCH}."
                )
            self._require_columns(estimator, fitted_with, sample_weight, exposure)
            position = self._event_position(estimator) if is_classifier(estimator) else None
        except InputError as error:
            if any("error_score" in scope for scope in islice(scopes_of("sklearn"), 2)):
                # A search turns a raised error into NaN and crowns its first candidate. It stops at a returned one.
                return cast(float, error)
            raise

        if position is not None:
            y = as_array(y, "actual") == estimator.classes_[position]
            predicted = _likelihoods(estimator, X, position)
        elif "base_margin" in fitted_with:  # Without one, XGBoost adds an intercept that it did not train with.
            predicted = estimator.predict(X, base_margin=np.zeros(len(y)))
        else:
            predicted = estimator.predict(X)
        keywords = dict(self.metric.options, sample_weight=sample_weight if self.metric.weighted else None)
        if exposure is not None:
            keywords["exposure"] = exposure
        value = self.metric.measure(y, predicted, **keywords)
        return value if self.metric.ranks else -value

    def _require_columns(
        self, estimator: Any, fitted_with: set[str], sample_weight: ArrayLike | None, exposure: ArrayLike | None
    ) -> None:
        route = f"Call {_ROUTE}" if version("sklearn") >= (1, 4) else f"Upgrade scikit-learn and call {_ROUTE}"
        if self.metric.weighted and sample_weight is None and "sample_weight" in fitted_with:
            remedy = f"{route} first" if _takes_routing(estimator) else f"Use {_SEARCH}"
            raise InputError(
                "The model was fitted with sample_weight, but scikit-learn did not pass it to the scorer. "
                f"{remedy}, or make the scorer with weighted=False."
            )
        if exposure is None and fitted_with.intersection(_OFFSETS):
            remedy = f"{route} and pass exposure beside the offset, or train" if _takes_routing(estimator) else "Train"
            raise InputError(
                "The model was fitted with an offset, which its predictions lack. "
                f"{remedy} on rates with exposure as the weight."
            )
        if exposure is not None and not self.metric.takes_exposure:
            raise InputError(f"{self.metric.name} takes no exposure. Use one that does, such as rr.normalized_gini.")

    def _event_position(self, classifier: Any) -> int:
        classes: list[object] = np.asarray(classifier.classes_).tolist()
        event = 1 if self.event is None and classes == [0, 1] else self.event
        if len(classes) != 2 or event not in classes:
            shown = ", ".join(map(repr, classes[:5]))
            raise InputError(f"The model's classes are {shown}. There must be two, with one of them named by event=.")
        can_rank = self.metric.ranks and hasattr(classifier, "decision_function")
        if not (can_rank or hasattr(classifier, "predict_proba")):
            raise InputError(f"{self.metric.name} needs probabilities. Use a classifier that has predict_proba.")
        return classes.index(event)

    def set_score_request(self, **requests: bool | str | None) -> Self:
        """Take ``sample_weight`` or ``exposure`` under another name, as scikit-learn's own scorers can."""
        self.requests = requests
        return self

    def get_metadata_routing(self) -> Any:
        from sklearn.utils.metadata_routing import MetadataRequest

        routing = MetadataRequest(owner=repr(self))
        for name, alias in ({"sample_weight": True, "exposure": True} | self.requests).items():
            routing.score.add_request(param=name, alias=alias)
        return routing

    def _accept_sample_weight(self) -> bool:
        """scikit-learn asks this of every scorer in a dictionary of them."""
        return True

    def __repr__(self) -> str:
        return f"scorer({self.metric.name})"


def _takes_routing(estimator: Any) -> bool:
    """CatBoost's estimators do not."""
    return hasattr(estimator, "get_metadata_routing")


def _weights_of_search(X: Any) -> ArrayLike | None:
    """The weights of these rows in a search, which hands them to its scorer only from scikit-learn 1.7."""
    # The task's own arguments hold the weights of every row. The function that it calls keeps only the training ones.
    arguments = (scope.get("kwargs", {}) for scope in scopes_of("sklearn"))
    task: dict[str, Any] = next((each for each in arguments if "fit_params" in each), {})
    if "candidate_progress" not in task or (weights := task["fit_params"].get("sample_weight")) is None:
        return None
    fold = next(scope for scope in scopes_of("sklearn") if "candidate_progress" in scope)
    parts = [part for part in ("test", "train") if X is fold.get(f"X_{part}")]
    return as_array(weights, "sample_weight")[task[parts[0]]] if parts else None


def _likelihoods(classifier: Any, X: Any, position: int) -> ArrayLike:
    """The probability of the class at this position, or failing that a score which rises with it."""
    if hasattr(classifier, "predict_proba"):
        return classifier.predict_proba(X)[:, position]
    return classifier.decision_function(X) * (1 if position else -1)
