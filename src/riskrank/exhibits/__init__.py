"""One module for each exhibit: its result, its findings and its part of the report."""

import pkgutil
from importlib import import_module

from riskrank.exhibits.common.exhibit import Exhibit

for _module in pkgutil.iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")

EXHIBITS = tuple(sorted(Exhibit.__subclasses__(), key=lambda kind: kind.place))
"""In the order of a report."""
