"""Read what a library knows but does not hand to a metric: its objective, offsets and early stopping.

A metric that is given expected counts and no offset cannot tell that it is wrong. The library's own calls in progress
hold the rest, so it is read there. Nothing is changed.
"""

import inspect
from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

Kind = TypeVar("Kind")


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
