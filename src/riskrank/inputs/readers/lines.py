"""Account for every line below a header: it is a row, is empty, is a note below the table, or is refused."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple, NoReturn, TextIO

import numpy as np

from riskrank.errors import InputError
from riskrank.inputs.readers.numbers import marks_that_read
from riskrank.inputs.readers.remarks import is_remark
from riskrank.inputs.wording import counted, quoted
from riskrank.ranking.compiling import kernel
from riskrank.ranking.rows import Integers
from riskrank.threads import in_parallel

MAX_LINE_LENGTH = 2_000_000

_BLOCK = 1 << 18
_BLOCKS_AT_ONCE = 16
_NEWLINE, _SPACE, _QUOTE = b'\n "'
_EMPTY = " \t\x1a"


class Record(NamedTuple):
    line: int
    """The number of its first line."""
    lines: Sequence[str]
    cells: list[str]


class Run(NamedTuple):
    """Consecutive rows, as text that any parser reads alike."""

    line: int
    rows: int
    text: bytes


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

    def plain_rows(self, block: bytes) -> int:
        return _plain_rows(np.frombuffer(block, np.uint8), ord(self.delimiter), len(self.header))


def rows_in_place(dialect: Dialect) -> int | None:
    """The number of rows, if the file is one line of names and then plain rows, and so needs no tidying."""
    if dialect.encoding != "utf-8" or dialect.header_end > 1:
        return None
    total = 0
    with dialect.body() as text:
        blocks = map(str.encode, _blocks(text))
        while counts := in_parallel(dialect.plain_rows, islice(blocks, _BLOCKS_AT_ONCE)):
            if not all(counts):
                return None
            total += sum(counts)
        return total if text.newlines in ("\n", "\r\n") else None


def runs_of(dialect: Dialect, remarks: list[Record]) -> Iterator[Run]:
    """All the rows. What is written below the last of them is left in ``remarks``."""
    writer = csv.writer(SimpleNamespace(write=str.encode), delimiter=dialect.delimiter, lineterminator="\n")
    is_after_gap = False
    for piece in _pieces(dialect):
        if isinstance(piece, Record):
            if not "".join(piece.cells).strip(_EMPTY):
                is_after_gap = True
                continue
            if is_remark(piece.cells, len(dialect.header), is_after_gap):
                remarks.append(piece)
                continue
        # With a row below them, the remarks were rows too.
        for row in [*remarks, piece]:
            yield row if isinstance(row, Run) else Run(row.line, 1, writer.writerow(_fitted(row, dialect)))
        remarks.clear()
        is_after_gap = False


def row_at(dialect: Dialect, position: int) -> Record:
    for run in runs_of(dialect, []):
        if position < run.rows:
            text = run.text.decode().split("\n")[position] if run.rows > 1 else run.text.decode()
            return next(records_in([text], dialect.delimiter, run.line + position, skips_spaces=False))
        position -= run.rows
    raise InputError("The file has changed while it was read. Try again.")


def lines_in(text: TextIO) -> Iterator[str]:
    while line := text.readline(MAX_LINE_LENGTH + 1):
        if len(line) > MAX_LINE_LENGTH:
            raise InputError(f"A line is longer than {MAX_LINE_LENGTH:,} characters. Check that the file is a table.")
        yield line


def records_in(lines: Iterable[str], delimiter: str, line: int, *, skips_spaces: bool = True) -> Iterator[Record]:
    """Split lines into cells. ``line`` is the number of the first."""
    taken: list[str] = []

    def take(text: str) -> str:
        taken.append(text)
        return text

    try:
        for cells in csv.reader(map(take, lines), delimiter=delimiter, skipinitialspace=skips_spaces):
            yield Record(line, tuple(taken), cells)
            line += len(taken)
            taken.clear()
    except csv.Error:
        raise InputError(
            f"Line {line} starts a cell of more than {csv.field_size_limit():,} characters. "
            "Look there for a quotation mark that is not closed."
        ) from None


def refuse_open_quote(record: Record, delimiter: str) -> None:
    """A cell may hold line breaks, but not when its quotation marks are ill matched or it has swallowed rows."""
    if len(record.lines) == 1 and "\n" not in "".join(record.cells[-1:]):
        return
    try:
        list(csv.reader(record.lines, delimiter=delimiter, skipinitialspace=True, strict=True))
        if sum(_is_like_row(line, record.cells, delimiter) for line in record.lines) < 2:
            return
    except csv.Error:
        pass
    raise InputError(
        f"Line {record.line} opens a quotation mark that it does not close: {quoted(record.lines[0].strip())}. "
        "The lines below would be taken for part of that cell. Close the mark or delete it."
    )


def _is_like_row(line: str, row: Sequence[str], delimiter: str) -> bool:
    """Whether a line on its own has the cells of a row, with numbers where the row has them."""
    numeric = [at for at, cell in enumerate(row) if marks_that_read(cell)]
    return any(
        len(cells) == len(row) and 2 * sum(bool(marks_that_read(cells[at].strip())) for at in numeric) >= len(numeric)
        for cells in (line.split(delimiter), next(records_in([line], delimiter, 0)).cells)
    )


def _blocks(text: TextIO) -> Iterator[str]:
    while block := text.read(_BLOCK):
        block += next(lines_in(text), "")
        yield block if block.endswith("\n") else block + "\n"


def _pieces(dialect: Dialect) -> Iterator[Run | Record]:
    """A block of plain rows passes whole. Any other is taken apart."""
    line = dialect.header_end + 1
    with dialect.body() as text:
        for block in _blocks(text):
            if rows := dialect.plain_rows(content := block.encode()):
                yield Run(line, rows, content)
                line += rows
                continue
            end = line + block.count("\n")
            for record in records_in(chain(io.StringIO(block), lines_in(text)), dialect.delimiter, line):
                refuse_open_quote(record, dialect.delimiter)
                yield record
                if (line := line + len(record.lines)) >= end:
                    break


@kernel
def _plain_rows(block: Integers, delimiter: int, width: int) -> int:
    """The number of lines, or 0 unless all are plain.

    A plain line has ``width`` cells, something beyond the first, and quotation marks only around whole cells.
    """
    rows, cell, last_filled, is_quoted = 0, 1, 0, False
    for at in range(len(block)):
        byte = block[at]
        if byte > _QUOTE and is_quoted:
            last_filled = cell
        elif byte > _QUOTE:
            last_filled = last_filled if byte == delimiter else cell
            cell += byte == delimiter
        elif byte == _NEWLINE:
            if is_quoted or cell != width or last_filled < min(2, width):
                return 0
            rows, cell, last_filled = rows + 1, 1, 0
        elif byte == _QUOTE:
            # Before the first byte comes the last, which is a newline.
            outside = block[at + 1] if is_quoted else block[at - 1]
            if outside not in (delimiter, _QUOTE, _NEWLINE):
                return 0
            is_quoted = not is_quoted
        elif byte == delimiter and not is_quoted:
            if byte == _SPACE and block[at - 1] in (_SPACE, _NEWLINE):
                return 0
            cell += 1
    return rows


def _fitted(record: Record, dialect: Dialect) -> list[str]:
    """A row's cells, but for separators too many or too few at its end."""
    cells, width = record.cells, len(dialect.header)
    if len(cells) == width:
        return cells
    if "".join([*cells[width:], *dialect.header[len(cells) :]]).strip(_EMPTY):
        _refuse_ragged(record, dialect)
    return (cells + [""] * width)[:width]


def _refuse_ragged(record: Record, dialect: Dialect) -> NoReturn:
    remedy = (
        "The line is cut short, has an unclosed quotation mark or is not data: correct or delete it."
        if len(record.cells) < len(dialect.header)
        else f"Give every column a name, and put quotation marks around any cell that holds {dialect.delimiter!r}."
    )
    raise InputError(
        f"Line {record.line} has {counted(len(record.cells), 'cell')} where the header has {len(dialect.header):,}: "
        f"{quoted(record.lines[0].strip())}. {remedy}"
    )
