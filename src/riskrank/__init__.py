"""Does the model rank risk, is its level right, does it beat the other model, and how sure can we be.

Each name is imported on first use, so that ``import riskrank`` loads no heavy library. ``__init__.pyi`` lists the
same names for type checkers.
"""

from importlib import import_module
from typing import Any

from riskrank._version import __version__ as __version__

_EXPORTS = {
    "errors": "InputError UndefinedError",
    "inference.intervals": "Comparison Interval",
    "inference.uncertainty": "compare interval",
    "measures.calibration": "Decomposition Reliability decompose reliability",
    "measures.concordance": "PairCounts concordance pair_counts somers_d",
    "measures.lift": (
        "DoubleLift Lift LossRatioLift actual_to_expected cumulative_lift double_lift lift loss_ratio_lift"
    ),
    "measures.lorenz": (
        "InequalityCurve LorenzCurve OrderedLorenzCurve best_lorenz_curve inequality_curve inequality_gini "
        "lorenz_curve lorenz_gini max_gini normalized_gini ordered_gini ordered_lorenz_curve"
    ),
    "measures.roc": (
        "CapCurve Confusion RocCurve accuracy_ratio auc average_precision cap_curve confusion ks roc_curve"
    ),
    "measures.scores": "brier deviance log_loss",
    "measures.stability": "psi",
    "validation.result": "Pack Validation load",
    "validation.run": "validate",
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names.split()}
_NO_GINI = (
    "riskrank has no gini, because four numbers share that word. Use lorenz_gini (1 - 2 x the area under the Lorenz "
    "curve), normalized_gini (that over its maximum), accuracy_ratio (2 x AUC - 1) or inequality_gini "
    "(the economists')."
)

__all__ = sorted([*_HOMES, "training"])


def __getattr__(name: str) -> Any:
    if name == "training":
        return import_module("riskrank.training")
    if name not in _HOMES:
        raise AttributeError(_NO_GINI if name == "gini" else f"module 'riskrank' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"riskrank.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
