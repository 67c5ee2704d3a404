"""One pool of worker threads. Kernels are serial and release the GIL, which is safe under fork and other threads."""

import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import cache
from typing import TypeVar

import numpy as np

Item = TypeVar("Item")
Result = TypeVar("Result")

_LIMITS = ("RISKRANK_THREADS", "NUMBA_NUM_THREADS", "OMP_NUM_THREADS")
_KEPT_BYTES = 16 << 20
_state = threading.local()


def thread_count() -> int:
    """The first limit set in the environment, or else the cores that this process may use."""
    for name in _LIMITS:
        limit = os.environ.get(name, "")
        if limit.isdecimal() and int(limit) > 0:
            return int(limit)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    # Once it has freed a block this large, glibc keeps smaller ones for reuse and spares their page faults.
    np.empty(_KEPT_BYTES, np.uint8)
    # Keyed by process, because a forked child inherits the pool but not its threads.
    return ThreadPoolExecutor(threads, "riskrank", initializer=setattr, initargs=(_state, "is_worker", True))


def in_parallel(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Map over the pool, in order. Work that is already on the pool stays on its thread."""
    items = list(items)
    if len(items) < 2 or hasattr(_state, "is_worker") or (threads := thread_count()) == 1:
        return [work(item) for item in items]
    return on_threads(threads, work, items)


def on_threads(threads: int, work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Map over a pool of this size, in order."""
    context = copy_context()
    return list(_pool(threads, os.getpid()).map(lambda item: context.copy().run(work, item), items))


def spans(length: int, size: int) -> list[slice]:
    """Cut ``range(length)`` into even runs of at most ``size``."""
    count = -(-length // size)
    return [slice(length * part // count, length * (part + 1) // count) for part in range(count)]
