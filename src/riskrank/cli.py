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
from contextlib import contextmanager, suppress
from typing import Any, Literal, TextIO

from riskrank.arguments import parse
from riskrank.errors import InputError, UndefinedError
from riskrank.progress import listening
from riskrank.settings import Settings
from riskrank.shell import command_line

DONE, RULE_FAILED, REFUSED, FAULT, INTERRUPTED, PIPE_CLOSED = 0, 1, 2, 3, 130, 141
_QUIET_SECONDS = 30.0
"""Without a terminal, a step is logged only after this long a silence."""


def run() -> None:
    """The installed command."""
    # The collector finds nothing to free in the libraries, and searching them is a fifth of a small run.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    with _unwinding_when_terminated():
        try:
            status = main()
        except Exception:  # Python's own status for this is 1, which a pipeline would take for a failed rule.
            status = FAULT
            with suppress(OSError):
                traceback.print_exc()
    sys.exit(status)


@contextmanager
def _unwinding_when_terminated() -> Iterator[None]:
    """Treat SIGTERM and SIGHUP as Ctrl-C, so that temporary copies of the input are removed, and only then end."""
    received: list[int] = []

    def interrupt(number: int, _: object) -> None:
        received.append(number)
        if len(received) == 1:  # A second must not cut the cleaning short.
            raise KeyboardInterrupt

    for number in signal.Signals:
        # Windows has no SIGHUP, and nohup has it ignored.
        if number.name in ("SIGTERM", "SIGHUP") and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, interrupt)
    try:
        yield
    finally:
        if received:
            sys.exit(128 + received[0])


def main(arguments: Sequence[str] | None = None) -> int:
    try:
        given = parse(sys.argv[1:] if arguments is None else arguments)
        commands = {"demo": _demo, "validate": _validate, "monitor": _monitor, "inequality": _inequality}
        status = commands[given.pop("command")](given)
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
    except BrokenPipeError:  # The reader has stopped, as head does.
        _discard(sys.stdout)
        return PIPE_CLOSED
    return status


def _validate(given: dict[str, Any]) -> int:
    if given["file"] and not any(given.get(name) for name in ("target", "predicted", "settings", "baseline")):
        return _advise(given)
    return _carry_out(given, "validate")


def _monitor(given: dict[str, Any]) -> int:
    return _carry_out(given, "monitor")


def _carry_out(given: dict[str, Any], verb: Literal["validate", "monitor"]) -> int:
    as_json, full, out = given.pop("json", False), given.pop("full"), given.pop("out")
    with _progress_shown():
        from riskrank.validation.monitoring import inherited
        from riskrank.validation.plan import as_given, plan
        from riskrank.validation.run import carry_out

        source, settings = given.pop("file"), given.pop("settings", None)
        result = carry_out(plan(source, settings, out, given, inherited if verb == "monitor" else as_given), verb)
    if as_json:
        _print_json(result.to_dict())
    else:
        from riskrank.report.writers.terminal import show

        show(result, _console(), full=full)
        if not (full or out) and sys.stdout.isatty():
            _tell("Add --full for every table, or --out report.html for the whole report.")
    for path in out or ():
        _tell(f"Wrote {path}")
    return DONE if result.passed else RULE_FAILED


def _advise(given: dict[str, Any]) -> int:
    """Given only a file, propose a command and run nothing."""
    with _progress_shown():
        from riskrank.first_run import advice

        lines = advice(given["file"], given)
    for line in lines:
        _tell(line)
    return REFUSED


def _demo(given: dict[str, Any]) -> int:
    if given["book"] == "drift":
        return _drift_demo(given["full"])
    from riskrank.demo import write_demo

    book, report, options = write_demo(given["book"])
    status = _validate(options | {"file": str(book), "out": [report], "full": given["full"]})
    print(f"\nThe simulated book is in {book} and its report in {report}. To repeat this run:\n")
    print(f"{command_line(Settings.from_options(options), str(book))} --out {report}")
    return status


def _drift_demo(full: bool) -> int:
    from riskrank.demo import write_demo
    from riskrank.validation.run import validate

    (signed, _, options), (year, report, _) = write_demo("signed"), write_demo("drift")
    baseline = signed.with_suffix(".json")
    with _progress_shown():
        validate(signed, out=baseline, **options)
    status = _monitor({"file": str(year), "baseline": str(baseline), "period": "month", "out": [report], "full": full})
    print(
        f"\nThe simulated book that was signed off is in {signed}, and the year after it in {year}. To repeat this:\n"
    )
    print(f"{command_line(Settings.from_options(options), str(signed))} --out {baseline}")
    print(f"riskrank monitor {year} --baseline {baseline} --period month --out {report}")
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
    json.dump(result, sys.stdout, indent=1, allow_nan=False)  # One string would outweigh the result.
    print()


def _console() -> Any:
    from rich.console import Console

    class PipeAwareConsole(Console):
        def on_broken_pipe(self) -> None:  # Rich would exit with the status of a failed rule.
            raise BrokenPipeError

    return PipeAwareConsole()


def _tell(message: str) -> None:
    try:
        print(_one_line(message), file=sys.stderr, flush=True)
    except OSError:  # Nobody is listening, which changes neither the work nor its status.
        _discard(sys.stderr)


def _one_line(text: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in text)


def _discard(stream: TextIO) -> None:
    """Spare the interpreter's last flush, whose failure would replace the exit status."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


@contextmanager
def _progress_shown() -> Iterator[None]:
    """On a terminal, one line that updates and then vanishes. Elsewhere, a line now and then in long work."""
    if sys.stderr.isatty():
        from rich.cells import set_cell_size
        from rich.console import Console
        from rich.text import Text

        console = Console(stderr=True)

        def update(step: str) -> None:
            status.update(Text(set_cell_size(_one_line(step), console.width - 3).rstrip()))

        with console.status("Starting") as status, listening(update):
            yield
        return
    last_told = time.monotonic()

    def log(step: str) -> None:
        nonlocal last_told
        if time.monotonic() - last_told > _QUIET_SECONDS:
            last_told = time.monotonic()
            _tell(f"{step} ...")

    with listening(log):
        yield
