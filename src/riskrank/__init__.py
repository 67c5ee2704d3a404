"""Does the model rank risk, is its level right, does it beat the other model, and how sure can we be.

The names in ``__init__.pyi`` are imported on first use, so that ``import riskrank`` loads no heavy library.
"""

from typing import Any

import lazy_loader

_NO_GINI = (
    "riskrank has no gini, because four numbers share that word. Use lorenz_gini (1 - 2 x the area under the Lorenz "
    "curve), normalized_gini (that over its maximum), accuracy_ratio (2 x AUC - 1) or inequality_gini "
    "(the economists')."
)
_load, __dir__, _names = lazy_loader.attach_stub(__name__, __file__)
__all__ = [name for name in _names if name != "__version__"]


def __getattr__(name: str) -> Any:
    if name == "gini":
        raise AttributeError(_NO_GINI)
    globals()[name] = _load(name)
    return globals()[name]
