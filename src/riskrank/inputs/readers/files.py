"""Open a file by what it holds, whatever it is called."""

import gzip
import hashlib
import shutil
import sys
import threading
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from pathlib import Path

from riskrank.errors import InputError
from riskrank.inputs.readers.headers import Request
from riskrank.inputs.readers.parquet import open_parquet
from riskrank.inputs.readers.relation import Connection, Relation
from riskrank.inputs.readers.text import open_delimited
from riskrank.settings import Settings

_WORKBOOK = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_ARROW_STREAM = b"\xff\xff\xff\xff"
_SAS = bytes(12) + b"\xc2\xea\x81\x60"


def stored(name: str, scratch: Path) -> Path:
    """A path that can be read more than once. Standard input and pipes are copied."""
    path, copy = Path(name).expanduser(), scratch / "input"
    if name != "-" and (path.is_file() or path.is_dir()):
        return path
    with nullcontext(sys.stdin.buffer) if name == "-" else path.open("rb") as stream, copy.open("wb") as file:
        shutil.copyfileobj(stream, file)
    return copy


@contextmanager
def hashing(path: Path) -> Iterator[Callable[[], str | None]]:
    """Work out a file's SHA-256 beside other work. Leaving the block gives up on it."""
    left = threading.Event()

    def sha256() -> str | None:
        if path.is_dir():
            return None
        digest = hashlib.sha256()
        with path.open("rb") as file:
            while not left.is_set() and (block := file.read(1 << 20)):
                digest.update(block)
        return digest.hexdigest()

    with ThreadPoolExecutor(1) as beside:
        try:
            yield beside.submit(sha256).result
        finally:
            left.set()


def open_file(path: Path, request: Request, settings: Settings, connection: Connection, scratch: Path) -> Relation:
    if _start(path).startswith(b"\x1f\x8b"):
        path = _unpack(path, scratch / "unpacked")
    start = _start(path)
    if start.startswith(_WORKBOOK):
        from riskrank.inputs.readers.excel import open_workbook

        return open_workbook(path, request, settings.sheet, connection)
    if settings.sheet is not None:
        raise InputError("--sheet is for Excel workbooks, and this file is not one. Remove it.")
    if path.is_dir() or start.startswith(b"PAR1"):
        return open_parquet(path, request, connection)
    if start.startswith((b"ARROW1\0", _ARROW_STREAM)):
        from riskrank.inputs.readers.frames import open_arrow

        return open_arrow(path, request, connection, scratch, start.startswith(_ARROW_STREAM))
    if start.startswith(_SAS):
        from riskrank.inputs.readers.frames import open_sas

        return open_sas(path, request, connection, scratch, settings.encoding)
    return open_delimited(path, request, settings.encoding, scratch)


def _start(path: Path) -> bytes:
    if path.is_dir():
        return b""
    with path.open("rb") as file:
        return file.read(16)


def _unpack(path: Path, target: Path) -> Path:
    try:
        with gzip.open(path) as packed, target.open("wb") as file:
            shutil.copyfileobj(packed, file)
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise InputError("The gzip file is damaged or cut short. Copy or export it again.") from None
    return target
