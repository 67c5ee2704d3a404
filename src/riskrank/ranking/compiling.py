"""How loops are compiled: serial, free of the GIL, and cached on disk where a folder is writable."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from riskrank.progress import announce

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function, **more: Any) -> Function:
    """Compile on first use, once for each combination of argument types."""
    options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True} | more
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # Numba found nowhere to keep its cache.
        return cast(Function, numba.njit(**options)(function))


def summing_kernel(function: Function) -> Function:
    """A kernel whose sums may be taken in any order, which lets them vectorise."""
    return kernel(function, fastmath={"reassoc"})


class _Announcer(event.Listener):  # type: ignore[misc]
    def on_start(self, _: object) -> None:
        announce("Compiling, which only a first run needs")

    def on_end(self, _: object) -> None:
        pass


event.register("numba:compile", _Announcer())
