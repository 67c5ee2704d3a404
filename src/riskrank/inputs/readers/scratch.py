"""A private folder for copies of the input, which does not outlive the process."""

import os
import shutil
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

_ENDINGS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A signal that would end the process at once removes the folder first. The caller's own handlers stay."""
    # Python lets only the main thread set a handler.
    is_main = threading.current_thread() is threading.main_thread()
    fatal = [ending for ending in _ENDINGS if is_main and signal.getsignal(ending) == signal.SIG_DFL]
    folder = TemporaryDirectory(prefix="riskrank-")

    def remove_and_end(ending: int, _: object) -> None:
        shutil.rmtree(folder.name, ignore_errors=True)
        signal.signal(ending, signal.SIG_DFL)
        os.kill(os.getpid(), ending)
        raise SystemExit(128 + ending)  # The first process of a container outlives its own signal.

    for ending in fatal:
        signal.signal(ending, remove_and_end)
    try:
        with folder:
            yield Path(folder.name)
    finally:
        for ending in fatal:
            signal.signal(ending, signal.SIG_DFL)
