"""Every measure, found in the modules of this package, so that a new one needs no entry anywhere."""

import inspect
import pkgutil
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any

from riskrank import measures
from riskrank.errors import InputError
from riskrank.inference.measure import Call, Measure
from riskrank.targets import Target


@cache
def catalogue() -> dict[str, Measure]:
    modules = [import_module(f"{measures.__name__}.{each.name}") for each in pkgutil.iter_modules(measures.__path__)]
    return {each.name: each for module in modules for each in vars(module).values() if isinstance(each, Measure)}


def reported_for(target: Target) -> list[Measure]:
    """In the order of a table."""
    others = [each for each in catalogue().values() if target.kind in each.reported and each.name not in target.leading]
    return [*map(catalogue().__getitem__, target.leading), *sorted(others, key=lambda each: each.place)]


def record_of(function: object) -> Measure:
    public = [each for each in catalogue().values() if each.function]
    for measure in public:
        if measure.function is function:
            return measure
    names = ", ".join(sorted(each.name for each in public))
    raise InputError(
        f"{getattr(function, '__name__', function)!r} is not a measure. Pass one of the functions {names}."
    )


def call_of(function: Callable[..., float], data: tuple[Any, ...], keywords: dict[str, Any]) -> Call:
    """Check the arguments as the function itself would."""
    measure, signature = record_of(function), inspect.signature(function)
    if len(data) > 1 and "predicted" not in signature.parameters:
        raise InputError(f"{measure.name} takes no prediction. Pass its other arguments by keyword.")
    bound = signature.bind(*data, **keywords)
    bound.apply_defaults()
    options = {name: check(bound.arguments.pop(name)) for name, check in measure.options.items()}
    return Call(measure, measure.sample(**bound.arguments), options)
