"""Read what a library knows but does not hand to a metric: its objective, offsets and early stopping.

A metric that is given expected counts and no offset cannot tell that it is wrong. The library's own calls in progress
hold the rest, so it is read there. Nothing is changed.
"""

import inspect
import re
from collections.abc import Iterator, Mapping
from importlib import import_module
from typing import Any, TypeVar

from riskrank.errors import InputError

Kind = TypeVar("Kind")

_READABLE = {
    "catboost": ("CatBoost", (1, 2), (2, 0)),
    "lightgbm": ("LightGBM", (4, 0), (5, 0)),
    "sklearn": ("scikit-learn", (1, 3), (2, 0)),
    "xgboost": ("XGBoost", (2, 0), (4, 0)),
}
"""Each library's name, the first version whose calls are known, and the first whose calls are not."""


def version(package: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", import_module(package).__version__)[:2]))


def require_known_version(package: str) -> None:
    name, first, unknown = _READABLE[package]
    if not first <= version(package) < unknown:
        raise InputError(
            f"riskrank cannot read the weights and offsets of {name} {import_module(package).__version__}. "
            f"Install a version from {first[0]}.{first[1]} and before {unknown[0]}."
        )


def unreadable(package: str) -> InputError:
    return InputError(
        f"riskrank cannot read the objective, weights and offset from this call. Pass the metric itself to "
        f"{_READABLE[package][0]}'s train, cv or fit, or call the measure on the model's predictions."
    )


def is_calling(package: str) -> bool:
    return next(scopes_of(package), None) is not None


def scopes_of(package: str) -> Iterator[Mapping[str, Any]]:
    """The variables of each of the package's calls in progress, innermost first."""
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        if frame.f_globals.get("__name__", "").partition(".")[0] == package:
            yield frame.f_locals


def named(package: str, name: str) -> Any:
    """The innermost variable of this name, or None."""
    return next((scope[name] for scope in scopes_of(package) if name in scope), None)


def nearest(package: str, kind: type[Kind]) -> Kind | None:
    """The innermost variable of this type."""
    return next((value for scope in scopes_of(package) for value in scope.values() if isinstance(value, kind)), None)
