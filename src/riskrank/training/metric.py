"""A measure with its options and its direction."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, Self

from riskrank.errors import InputError
from riskrank.measures import concordance, lift, lorenz, roc, scores
from riskrank.measures.catalogue import record_of

MeasureFunction = Callable[..., float]
_RANKINGS = (
    lorenz.lorenz_gini,
    lorenz.normalized_gini,
    roc.auc,
    roc.accuracy_ratio,
    roc.ks,
    roc.average_precision,
    concordance.concordance,
    concordance.somers_d,
    lift.cumulative_lift,
)
_LOSSES = (scores.deviance, scores.brier, scores.log_loss)

Offset = Literal["exposure", "prediction"] | None
"""What an offset under a log link is the log of. None means exposure, unless the rows leave that in doubt."""


@dataclass(frozen=True)
class Metric:
    """Holds no data, so it is cheap to pickle and safe to share between models."""

    measure: MeasureFunction
    options: tuple[tuple[str, Any], ...]
    weighted: bool
    offset: Offset

    @classmethod
    def of(cls, measure: MeasureFunction, options: dict[str, Any], weighted: bool, offset: Offset = None) -> Self:
        if measure not in _RANKINGS + _LOSSES:
            names = ", ".join(f"rr.{known.__name__}" for known in _RANKINGS + _LOSSES)
            shown = getattr(measure, "__name__", repr(measure))
            raise InputError(f"A model cannot be tuned on {shown}. Pass one of the functions {names}.")
        if unknown := sorted(options.keys() - record_of(measure).options.keys()):
            raise InputError(
                f"{measure.__name__} takes no {unknown[0]}= while training. "
                "Remove it, and give exposure or weights to the library along with the rows."
            )
        if offset is not None and str(offset) not in ("exposure", "prediction"):
            raise InputError('offset says what the library\'s offset stands for. Give "exposure" or "prediction".')
        return cls(measure, tuple(sorted(options.items())), weighted, offset)

    @property
    def name(self) -> str:
        return self.measure.__name__

    @property
    def ranks(self) -> bool:
        """Whether only the order of the predictions counts. Higher is better for these, and lower for the rest."""
        return self.measure in _RANKINGS

    @property
    def takes_exposure(self) -> bool:
        return "exposure" in inspect.signature(self.measure).parameters

    @property
    def removes_offset(self) -> bool:
        """Whether an offset under a log link is taken out of the predictions and used as exposure."""
        return self.takes_exposure and self.offset != "prediction"

    def __deepcopy__(self, memo: object) -> Self:
        # CatBoost copies its parameters, and scikit-learn's clone then insists on the very same object.
        return self
