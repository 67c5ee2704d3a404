"""A table whose parts are the files of a folder. No file is passed over in silence."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn
from urllib.parse import unquote

from riskrank.errors import InputError
from riskrank.inputs.book import Note
from riskrank.inputs.labels import fold
from riskrank.inputs.readers.numbers import literal
from riskrank.inputs.wording import counted, listed

Partitions = Mapping[str, Sequence[str | None]]
"""Every file's value of each ``name=value`` folder, by name."""

_LOGS = {"Delta": "_delta_log", "Iceberg": "metadata/*.metadata.json*", "Hudi": ".hoodie"}
_BOOKKEEPING = re.compile(
    r"_SUCCESS|_(common_)?metadata|_(started|committed)_.*|.*\.crc|\._.*|\.DS_Store|Thumbs\.db|desktop\.ini"
)
_PROSE = re.compile(r"(?i)(readme|licen[cs]e)(\..*)?|.*\.(md|pdf|docx?|html?|log|png)")
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class Parts:
    files: Sequence[Path]
    names: Sequence[Path] = ()
    """Their paths within the folder, if there is one."""
    notes: tuple[Note, ...] = ()

    def place(self, at: int) -> str:
        """A part's name for a message, or nothing for a lone file."""
        return repr(self.names[at].as_posix()) if self.names else ""

    def partitions(self, header: Sequence[str]) -> Partitions:
        """DuckDB's own reading of them takes in the folders above too, and lets them replace a column."""
        folders = [[part.partition("=") for part in name.parent.parts] for name in self.names]
        own = [{unquote(name): unquote(value) for name, is_pair, value in parts if is_pair} for parts in folders]
        names = dict.fromkeys(name for found in own for name in found if fold(name) not in map(fold, header))
        return {name: [None if found.get(name) == _NO_VALUE else found.get(name) for found in own] for name in names}


def with_partitions(scan: str, width: int, partitions: Partitions) -> str:
    """A scan of the parts, with the partitions as further columns."""
    lists = (", ".join("NULL" if text is None else literal(text) for text in texts) for texts in partitions.values())
    added = [f"([{values}]::VARCHAR[])[file_index::BIGINT + 1] AS c{at}" for at, values in enumerate(lists, width)]
    return f"(SELECT *, {', '.join(added)} FROM {scan})" if added else scan


@contextmanager
def naming(file: str) -> Iterator[None]:
    """Say which of several files a refusal is about."""
    try:
        yield
    except InputError as error:
        raise InputError(f"In {file}: {error}" if file else str(error)) from None


def is_delta(folder: Path) -> bool:
    return (folder / _LOGS["Delta"]).is_dir()


def parts_in(folder: Path) -> Parts:
    """Every file but prose and those that writers hide by a leading dot or underscore."""
    for above in folder.resolve().parents:
        _refuse_logged(above)
    found = []
    for inside, _, files in os.walk(folder, onerror=_fail, followlinks=True):
        _refuse_logged(Path(inside))
        found += [Path(inside, file).relative_to(folder) for file in files if not _BOOKKEEPING.fullmatch(file)]
    names, passed = [], []
    for name in sorted(found):
        is_hidden = any(part.startswith((".", "_")) and "=" not in part for part in name.parts)
        if is_hidden or _PROSE.fullmatch(name.name) or not (folder / name).stat().st_size:
            passed.append(name.as_posix())
        else:
            names.append(name)
    if not names:
        raise InputError("The folder or archive holds no table. Name a file instead.")
    message = f"Not read, being hidden, empty or not a table: {counted(len(passed), 'file')}, {listed(passed)}."
    notes = (Note("files_not_read", message, "warning"),) if passed else ()
    return Parts([folder / name for name in names], names, notes)


def _refuse_logged(folder: Path) -> None:
    for kind, log in _LOGS.items():
        if any(folder.glob(log)):
            remedy = "Name that folder itself" if kind == "Delta" else "Export it to Parquet, or pass a Spark DataFrame"
            raise InputError(
                f"{str(folder)!r} is a table in the {kind} format, where only the log says which files are current. "
                f"{remedy}."
            )


def _fail(error: OSError) -> NoReturn:
    raise error
