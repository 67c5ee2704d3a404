"""CSV and its relatives. DuckDB reads the cells as text and guesses nothing."""

import codecs
import csv
import math
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice
from pathlib import Path
from typing import TextIO

from riskrank.errors import InputError
from riskrank.inputs.readers.headers import HEADER_SEARCH_ROWS, Request
from riskrank.inputs.readers.numbers import literal
from riskrank.inputs.readers.relation import Relation, path_sql
from riskrank.inputs.source import Line
from riskrank.inputs.wording import counted, first_line, quoted
from riskrank.progress import announce

MAX_LINE_LENGTH = 2_000_000

# The comma is last, so that a single column may hold decimal commas.
_DELIMITERS = "\t;|,"
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]
_BLOCK = 1 << 18


@dataclass(frozen=True)
class Dialect:
    path: Path
    encoding: str
    delimiter: str
    header: Sequence[str]
    header_end: int
    """The number of the header's last line."""

    def body(self) -> TextIO:
        """The file, open at the line after the header."""
        text = self.path.open(encoding=self.encoding)
        for _ in range(self.header_end):
            text.readline()
        return text

    def records(self) -> Iterator[tuple[int, list[str]]]:
        """The rows that DuckDB counts, each with the number of its first line."""
        with self.body() as text:
            reader = csv.reader(_lines(text), delimiter=self.delimiter, skipinitialspace=True)
            line = self.header_end + 1
            try:
                for cells in reader:
                    if cells or len(self.header) == 1:
                        yield line, cells
                    line = self.header_end + reader.line_num + 1
            except csv.Error as error:
                raise InputError(
                    f"Line {line} cannot be read: {first_line(error)}. Look for a quotation mark that is not closed."
                ) from None


def open_delimited(path: Path, request: Request, encoding: str | None, scratch: Path) -> Relation:
    dialect = _find_dialect(path, request, _codec(encoding or _detect_encoding(path)))
    indexes = request.find(dialect.header)

    @cache
    def look_up(position: int) -> Line:
        line, cells = next(islice(dialect.records(), position, None))
        return Line(f"line {line}", cells + [""] * (len(dialect.header) - len(cells)), indexes)

    def mend() -> Relation:
        announce("Checking each line")
        return table_of(_rewrite(dialect, scratch / "mended.csv"))

    def table_of(file: Path) -> Relation:
        most_rows = file.stat().st_size // len(dialect.header) + 1
        return Relation(
            _relation(file, dialect, has_header=file == path),
            dialect.header,
            indexes,
            look_up,
            most_rows,
            typed_by_hand=True,
        )

    if dialect.encoding == "utf-8" and dialect.header_end == 1:
        return replace(table_of(path), mend=mend)
    with dialect.body() as body, (scratch / "body.csv").open("w", encoding="utf_8", newline="") as copy:
        shutil.copyfileobj(body, copy)
    return replace(table_of(scratch / "body.csv"), mend=mend)


def _codec(encoding: str) -> str:
    try:
        "".encode(encoding)
        return codecs.lookup(encoding).name
    except LookupError:
        raise InputError(f"--encoding {quoted(encoding)} is unknown. Use a name such as cp1250 or shift_jis.") from None


def _detect_encoding(path: Path) -> str:
    with path.open("rb") as file:
        # Only the first stretch that is not plain ASCII can tell encodings apart.
        while (block := file.read(_BLOCK)).isascii() and b"\0" not in block:
            if not block:
                return "utf_8"
        block += file.readline(_BLOCK)
        block += file.read(len(block) % 2 if b"\0" in block else 0)
    from charset_normalizer import from_bytes

    matches = from_bytes(block, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False)
    if not matches:
        raise UnicodeError
    # The best match is the one that looks most like prose, which a table in valid UTF-8 need not.
    return min(matches, key=lambda match: match.encoding != "utf_8" or "\0" in str(match)).encoding


def _lines(text: TextIO) -> Iterator[str]:
    while line := text.readline(MAX_LINE_LENGTH + 1):
        if len(line) > MAX_LINE_LENGTH:
            raise InputError(f"A line is longer than {MAX_LINE_LENGTH:,} characters. Check that the file is a table.")
        yield line


def _find_dialect(path: Path, request: Request, encoding: str) -> Dialect:
    with path.open(encoding=encoding) as text:
        head = list(islice(_lines(text), HEADER_SEARCH_ROWS))
    head[:1] = [line.removeprefix("\ufeff") for line in head[:1]]
    if not any(line.strip() for line in head):
        raise InputError("The file is empty. Export it again.")
    candidates = []
    for delimiter in _DELIMITERS:
        reader = csv.reader(head, delimiter=delimiter, skipinitialspace=True)
        with suppress(csv.Error):
            for cells in reader:
                candidates.append(Dialect(path, encoding, delimiter, cells, reader.line_num))
                if request.is_met_by(cells) and len(cells) > 1:
                    break
    if not candidates:
        raise InputError("The first line is not a row of column names. Check that the file is a table.")
    return max(candidates, key=lambda dialect: request.score(dialect.header))


def _relation(path: Path, dialect: Dialect, has_header: bool) -> str:
    columns = ", ".join(f"c{index}: 'VARCHAR'" for index in range(len(dialect.header)))
    return f"""read_csv({path_sql(path)}, columns = {{{columns}}}, header = {has_header}, auto_detect = false,
        delim = {literal(dialect.delimiter)}, quote = '"', escape = '"', compression = 'none', strict_mode = true,
        hive_partitioning = false, max_line_size = {MAX_LINE_LENGTH})"""


def _rewrite(dialect: Dialect, target: Path) -> Path:
    """Even out line ends, quoting and trailing separators. A line with cells too many or too few is refused."""
    width = len(dialect.header)
    named = max(index for index, name in enumerate(dialect.header, 1) if name.strip())
    with target.open("w", encoding="utf_8", newline="") as file:
        writer = csv.writer(file, delimiter=dialect.delimiter, lineterminator="\n")
        for line, cells in dialect.records():
            if len(cells) != width:
                if "".join(cells if len(cells) < named else cells[width:]).strip(" \t\x1a"):
                    _refuse_ragged(line, cells, dialect)
                cells = (cells + [""] * width)[:width] if len(cells) >= named else [""] * width
            writer.writerow(cells)
    return target


def _refuse_ragged(line: int, cells: Sequence[str], dialect: Dialect) -> None:
    remedy = (
        "The line is cut short, has an unclosed quotation mark or is not data: correct or delete it."
        if len(cells) < len(dialect.header)
        else f"Put quotation marks around any cell that holds {dialect.delimiter!r}."
    )
    raise InputError(
        f"Line {line} has {counted(len(cells), 'cell')} where the header has {len(dialect.header):,}: "
        f"{quoted(dialect.delimiter.join(cells))}. {remedy}"
    )
