"""CSV and its relatives. Every line is accounted for first, so that DuckDB reads plain rows and guesses nothing."""

import codecs
import math
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import accumulate, islice
from pathlib import Path

from charset_normalizer import from_bytes

from riskrank.errors import InputError
from riskrank.inputs.labels import fold
from riskrank.inputs.readers.folders import Parts, naming, with_partitions
from riskrank.inputs.readers.headers import HEADER_SEARCH_ROWS, Request
from riskrank.inputs.readers.lines import (
    MAX_LINE_LENGTH,
    Dialect,
    Record,
    lines_in,
    records_in,
    refuse_open_quote,
    row_at,
    rows_in_place,
    runs_of,
)
from riskrank.inputs.readers.numbers import literal
from riskrank.inputs.readers.relation import Relation, path_sql
from riskrank.inputs.readers.remarks import notes_on
from riskrank.inputs.source import Line
from riskrank.inputs.wording import listed, quoted

# The comma is last, so that a single column may hold decimal commas.
_DELIMITERS = "\t;|,"
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]
_ENCODING_SAMPLE = 1 << 23


def open_delimited(parts: Parts, request: Request, encoding: str | None, scratch: Path) -> Relation:
    dialects: list[Dialect] = []
    for at, path in enumerate(parts.files):
        with naming(parts.place(at)):
            dialects.append(_find_dialect(path, request, _codec(encoding or _detect_encoding(path))))
            _refuse_unlike(dialects[-1], dialects[0])
    partitions = parts.partitions(dialects[0].header)
    indexes = request.find(header := [*dialects[0].header, *partitions])

    files, counts, remarks = [], [], []
    for at, (path, dialect) in enumerate(zip(parts.files, dialects, strict=True)):
        with naming(parts.place(at)):
            if (rows := rows_in_place(dialect)) is None:
                rows, below = _write_tidy(dialect, path := scratch / f"tidy-{at}.csv")
                remarks += below
        files.append(path)
        counts.append(rows)
    starts = [0, *accumulate(counts)]

    @cache
    def look_up(position: int) -> Line:
        at = bisect_right(starts, position) - 1
        row = row_at(dialects[at], position - starts[at])
        cells = [*row.cells, *(values[at] or "" for values in partitions.values())]
        return Line(f"line {row.line}{f' of {parts.place(at)}' if parts.place(at) else ''}", cells, indexes)

    relation = with_partitions(_scan(files, dialects[0]), len(dialects[0].header), partitions)
    return Relation(relation, header, indexes, look_up, starts[-1], notes=notes_on(remarks))


def _codec(encoding: str) -> str:
    try:
        "".encode(encoding)
        return codecs.lookup(encoding).name
    except LookupError:
        raise InputError(f"--encoding {quoted(encoding)} is unknown. Use a name such as cp1250 or shift_jis.") from None


def _detect_encoding(path: Path) -> str:
    with path.open("rb") as file:
        sample = file.read(_ENCODING_SAMPLE)
        while sample[-1:] > b"\x7f" and (rest_of_character := file.read(2)):
            sample += rest_of_character
    matches = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False)
    if not matches:
        raise UnicodeError
    # The best match is the one that looks most like prose, which a table in valid UTF-8 need not.
    return min(matches, key=lambda match: match.encoding != "utf_8" or "\0" in str(match)).encoding


def _find_dialect(path: Path, request: Request, encoding: str) -> Dialect:
    with path.open(encoding=encoding) as text:
        head = list(islice(lines_in(text), HEADER_SEARCH_ROWS))
    head[:1] = [line.removeprefix("\ufeff") for line in head[:1]]
    if not any(line.strip() for line in head):
        raise InputError("The file is empty. Export it again.")
    found = [(delimiter, record) for delimiter in f"{_DELIMITERS} " for record in _headers(head, delimiter, request)]
    if not found:
        raise InputError("The first line is not a row of column names. Check that the file is a table.")

    def score(candidate: tuple[str, Record]) -> tuple[int, int]:
        named, words = request.score(candidate[1].cells)
        # Names and titles hold spaces too, so a space wins only by the names that it finds, or for want of a rival.
        return named, 0 if candidate[0] == " " and (named or has_rival) else words

    has_rival = any(len(record.cells) > 1 for delimiter, record in found if delimiter != " ")
    delimiter, header = max(found, key=score)
    if re.search("[\0-\x08]", "".join(header.cells)):
        raise UnicodeError
    refuse_open_quote(header, delimiter)
    dialect = Dialect(path, encoding, delimiter, header.cells, header.line + len(header.lines) - 1)
    return replace(dialect, header=["", *header.cells]) if _has_row_names(header, head, dialect) else dialect


def _headers(head: Sequence[str], delimiter: str, request: Request) -> Iterator[Record]:
    """The records that may be the header."""
    with suppress(InputError):
        for record in records_in(head, delimiter, 1):
            if delimiter != " " or set(_DELIMITERS).isdisjoint(record.lines[0]):
                yield record
            if request.is_met_by(record.cells) and len(record.cells) > 1:
                return


def _has_row_names(header: Record, head: Sequence[str], dialect: Dialect) -> bool:
    """R starts each row with its name in quotation marks, and gives that column no place in the header."""
    rows = [row for row in records_in(head[dialect.header_end :], dialect.delimiter, 0) if row.cells]
    return (
        all(record.lines[0].startswith('"') for record in (header, *rows))
        and all(len(row.cells) == len(header.cells) + 1 for row in rows)
        and any(row.cells[-1].strip() for row in rows)
        and len({row.cells[0] for row in rows}) == len(rows)
    )


def _refuse_unlike(dialect: Dialect, first: Dialect) -> None:
    if dialect.delimiter != first.delimiter or list(map(fold, dialect.header)) != list(map(fold, first.header)):
        raise InputError(
            f"The columns are {listed(dialect.header)}, split by {dialect.delimiter!r}, unlike those of the first "
            "file. Keep only the parts of one table together."
        )


def _write_tidy(dialect: Dialect, target: Path) -> tuple[int, list[str]]:
    """Write a line in place of the header, and then plain rows. Gives their number, and the remarks below them."""
    rows = 0
    remarks: list[Record] = []
    with target.open("wb") as file:
        file.write(b"names\n")
        for run in runs_of(dialect, remarks):
            file.write(run.text)
            rows += run.rows
    return rows, [dialect.delimiter.join(remark.cells).strip(f"{dialect.delimiter} ") for remark in remarks]


def _scan(files: Sequence[Path], dialect: Dialect) -> str:
    columns = ", ".join(f"c{index}: 'VARCHAR'" for index in range(len(dialect.header)))
    return f"""read_csv([{", ".join(map(path_sql, files))}], columns = {{{columns}}}, header = false, skip = 1,
        auto_detect = false, delim = {literal(dialect.delimiter)}, quote = '"', escape = '"', compression = 'none',
        strict_mode = true, hive_partitioning = false, max_line_size = {MAX_LINE_LENGTH})"""
