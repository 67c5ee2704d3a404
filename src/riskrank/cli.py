"""The ``riskrank`` command: arguments in, a result shown, an exit status out."""

import atexit
import gc
import json
import os
import signal
import sys
import time
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from riskrank.arguments import parse
from riskrank.errors import InputError, UndefinedError
from riskrank.progress import listening
from riskrank.settings import Settings
from riskrank.shell import command_line

DONE, RULE_FAILED, REFUSED, FAULT, INTERRUPTED = 0, 1, 2, 3, 130
_QUIET_SECONDS = 2.0
"""Without a terminal, steps are logged only once the work has proved this long."""


def run() -> None:
    """The installed command."""
    # The collector finds nothing to free in the libraries, and searching them is a fifth of a small run.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    try:
        sys.exit(main())
    except Exception:  # Python's own status for this is 1, which a pipeline would take for a failed rule.
        traceback.print_exc()
        sys.exit(FAULT)


def main(arguments: Sequence[str] | None = None) -> int:
    try:
        given = parse(sys.argv[1:] if arguments is None else arguments)
        status = {"demo": _demo, "validate": _validate, "inequality": _inequality}[given.pop("command")](given)
        sys.stdout.flush()
    except (InputError, UndefinedError) as error:
        _tell(f"riskrank: {error}")
        return REFUSED
    except MemoryError:
        _tell(
            "riskrank: There is not enough memory. Pass a lower --memory-limit, so that the work goes through the disk."
        )
        return REFUSED
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:  # The reader has stopped, as head does. Spare the interpreter's last flush.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + getattr(signal, "SIGPIPE", 13)
    return status


def _validate(given: dict[str, Any]) -> int:
    as_json = given.pop("json", False)
    with _progress_shown():
        from riskrank.validation.run import validate

        result = validate(given.pop("file"), **given)
    if as_json:
        _print_json(result.to_dict())
    else:
        from riskrank.report.writers.terminal import show

        show(result, _console())
    for path in given["out"] or ():
        _tell(f"Wrote {path}")
    return DONE if result.passed else RULE_FAILED


def _demo(given: dict[str, Any]) -> int:
    from riskrank.demo import write_demo

    book, report, options = write_demo(given["book"])
    status = _validate(options | {"file": str(book), "out": [report]})
    print(f"\nThe simulated book is in {book} and its report in {report}. To repeat this run:\n")
    print(f"{command_line(Settings.from_options(options), str(book))} --out {report}")
    return status


def _inequality(given: dict[str, Any]) -> int:
    as_json = given.pop("json")
    with _progress_shown():
        from riskrank.validation.inequality import inequality_of, show_inequality

        result = inequality_of(given.pop("file"), **given)
    if as_json:
        _print_json(result)
    else:
        show_inequality(result, _console())
    return DONE


def _print_json(result: dict[str, Any]) -> None:
    print(json.dumps(result, indent=1, allow_nan=False))


def _console() -> Any:
    from rich.console import Console

    return Console()


def _tell(message: str) -> None:
    print("".join(letter if letter.isprintable() else " " for letter in message), file=sys.stderr, flush=True)


@contextmanager
def _progress_shown() -> Iterator[None]:
    """A spinner on a terminal. Elsewhere a line for each step of long work."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.text import Text

        with (
            Console(stderr=True).status("Starting") as status,
            listening(lambda step: status.update(Text(repr(step)[1:-1]))),
        ):
            yield
        return
    started, told = time.monotonic(), set()

    def log(step: str) -> None:
        if step not in told and time.monotonic() - started > _QUIET_SECONDS:
            told.add(step)
            _tell(f"{step} ...")

    with listening(log):
        yield
