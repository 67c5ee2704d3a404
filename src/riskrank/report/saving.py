"""Where a report may be written, and in which format."""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

from riskrank.errors import InputError
from riskrank.report.blocks import Reportable
from riskrank.report.files import draft_of, write_whole

_WRITERS = {".html": "page", ".pdf": "pdf", ".docx": "word", ".xlsx": "workbook"}
_SUFFIXES = ".html, .pdf, .docx, .xlsx or .json"


def check_destination(path: str | os.PathLike[str], inputs: Iterable[Path] = ()) -> Path:
    """Refuse a path that cannot take a report. Returns the file that it stands for, behind any links."""
    name = repr(os.fspath(path))
    if "\0" in os.fspath(path) or _suffix(path) not in (*_WRITERS, ".json"):
        raise InputError(f"The format of {name} is not known. End its name with {_SUFFIXES}.")
    target = Path(os.path.realpath(os.path.expanduser(path)))
    with _refusing():
        if not target.parent.is_dir():
            raise InputError(f"The folder of {name} does not exist. Create it, or choose another.")
        if os.path.lexists(target):
            if not target.is_file():
                raise InputError(f"{name} exists and is not an ordinary file. Choose another name.")
            if any(os.path.exists(source) and target.samefile(source) for source in inputs):
                raise InputError(f"{name} is an input of this run. Choose another name for the report.")
            # Opening finds a read-only file, and one that Excel holds on Windows.
            target.open("r+b").close()
        with draft_of(target, b""):
            return target


def save(result: Reportable, paths: Sequence[str | os.PathLike[str]], inputs: Sequence[Path] = ()) -> None:
    """Write a report to each path. If one cannot be made, none is written."""
    if not paths:
        raise InputError(f"Name a file to write, ending with {_SUFFIXES}.")
    suffixes = {check_destination(path, inputs): _suffix(path) for path in paths}
    contents = {suffix: _content(result, suffix) for suffix in set(suffixes.values())}
    with _refusing():
        write_whole({target: contents[suffix] for target, suffix in suffixes.items()})


def _suffix(path: str | os.PathLike[str]) -> str:
    return Path(path).suffix.lower()


def _content(result: Reportable, suffix: str) -> bytes:
    if suffix == ".json":
        return (json.dumps(result.to_dict(), indent=1, allow_nan=False) + "\n").encode()
    return bytes(import_module(f"riskrank.report.writers.{_WRITERS[suffix]}").content(result))


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{error.filename!r} cannot be written: {error.strerror}.") from None
