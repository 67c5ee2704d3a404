"""Open a file by what it holds, whatever it is called."""

import hashlib
import os
import shutil
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path

from riskrank.errors import InputError
from riskrank.inputs.readers.folders import Parts, is_delta, naming, parts_in
from riskrank.inputs.readers.formats import format_of
from riskrank.inputs.readers.headers import Request
from riskrank.inputs.readers.packing import unpacked
from riskrank.inputs.readers.parquet import open_parquet
from riskrank.inputs.readers.relation import Connection, Relation
from riskrank.settings import Settings

_WORKBOOKS = ("Excel", "zip")
"""A zip archive that is still whole after unpacking is a workbook."""


def stored(name: str, scratch: Path) -> Path:
    """A path that can be read more than once. Standard input and pipes are copied."""
    path, copy = Path(name).expanduser(), scratch / "input"
    if name != "-" and (path.is_file() or path.is_dir()):
        return path
    with nullcontext(sys.stdin.buffer) if name == "-" else path.open("rb") as stream, copy.open("wb") as file:
        shutil.copyfileobj(stream, file)
    return copy


@contextmanager
def hashing(path: Path) -> Iterator[Callable[[], str]]:
    """Work out a SHA-256 beside other work. Leaving the block gives up on it.

    A folder's is that of the lines that ``sha256sum`` prints for its parts, or for a Delta table's log.
    """
    left = threading.Event()

    def of_file(file: Path) -> str:
        digest = hashlib.sha256()
        with file.open("rb") as content:
            while not left.is_set() and (block := content.read(1 << 20)):
                digest.update(block)
        return digest.hexdigest()

    def of_folder(folder: Path) -> str:
        files = sorted(folder.glob("_delta_log/*.json")) or parts_in(folder).files
        lines = (f"{of_file(file)}  {file.relative_to(folder).as_posix()}\n" for file in files)
        return hashlib.sha256(os.fsencode("".join(lines))).hexdigest()

    with ThreadPoolExecutor(1) as beside:
        try:
            yield beside.submit(of_folder if path.is_dir() else of_file, path).result
        finally:
            left.set()


def open_file(path: Path, request: Request, settings: Settings, connection: Connection, scratch: Path) -> Relation:
    path = path if path.is_dir() else unpacked(path, scratch)
    if is_delta(path):
        kind, parts = "Delta", Parts([path])
    else:
        parts = parts_in(path) if path.is_dir() else Parts([path])
        kind, parts = _unpacked_alike(parts, scratch)
    if settings.sheet is not None and kind not in _WORKBOOKS:
        raise InputError("--sheet is for Excel workbooks, and this file is not one. Remove it.")
    table = _open_parts(parts, kind, request, settings, connection, scratch)
    return replace(table, notes=parts.notes + table.notes)


def _unpacked_alike(parts: Parts, scratch: Path) -> tuple[str, Parts]:
    """The one format of all the parts, and the parts unpacked."""
    files, kinds = [], []
    for at, file in enumerate(parts.files):
        with naming(parts.place(at)):
            files.append(file := unpacked(file, scratch))
            kinds.append("zip" if file.is_dir() else format_of(file))
        if at and (kinds[at] != kinds[0] or kinds[0] not in ("text", "Parquet")):
            raise InputError(
                f"{parts.place(0)} is {kinds[0]} and {parts.place(at)} is {kinds[at]}, but the parts of a table must "
                "be all text or all Parquet. Name one file, or keep only the table's parts together."
            )
    return kinds[0], replace(parts, files=files)


def _open_parts(
    parts: Parts, kind: str, request: Request, settings: Settings, connection: Connection, scratch: Path
) -> Relation:
    """Each reader is imported only when its format is met."""
    path = parts.files[0]
    if kind == "Parquet":
        return open_parquet(parts, request, connection)
    if kind in _WORKBOOKS:
        from riskrank.inputs.readers.excel import open_workbook

        return open_workbook(path, request, settings.sheet, connection)
    if kind.startswith("Arrow"):
        from riskrank.inputs.readers.frames import open_arrow

        return open_arrow(path, request, connection, scratch, is_stream=kind == "Arrow stream")
    if kind == "Delta":
        from riskrank.inputs.readers.extras import open_delta

        return open_delta(path, request, connection, scratch)
    if kind.startswith(("SAS", "SPSS", "Stata")):
        from riskrank.inputs.readers.extras import open_statistical

        return open_statistical(path, kind, request, settings.encoding, connection, scratch)
    from riskrank.inputs.readers.text import open_delimited

    return open_delimited(parts, request, settings.encoding, scratch)
