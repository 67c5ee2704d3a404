"""How loops are compiled: serial, free of the GIL, and cached on disk where a folder is writable."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.caching import FunctionCache

from riskrank.progress import announce

Function = TypeVar("Function", bound=Callable[..., Any])


class _Cache(FunctionCache):  # type: ignore[misc]
    def save_overload(self, signature: Any, compiled: Any) -> None:
        """Numba's own cache fails the call when the disk is full, although the compiled code is ready."""
        try:
            super().save_overload(signature, compiled)
        except OSError:
            with suppress(OSError):
                self.flush()  # The index is written first, and might now point to an older version's code.


def kernel(function: Function, **more: Any) -> Function:
    """Compile on first use, once for each combination of argument types."""
    options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True} | more
    compiled: Any = numba.njit(**options)(function)
    with suppress(RuntimeError):  # Numba found nowhere to keep its cache.
        compiled._cache = _Cache(function)
    return cast(Function, compiled)


def summing_kernel(function: Function) -> Function:
    """A kernel whose sums may be taken in any order, which lets them vectorise."""
    return kernel(function, fastmath={"reassoc"})


class _Announcer(event.Listener):  # type: ignore[misc]
    def on_start(self, _: object) -> None:
        announce("Compiling, which only a first run needs")

    def on_end(self, _: object) -> None:
        pass


event.register("numba:compile", _Announcer())
