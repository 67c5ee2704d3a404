"""A sheet of an Excel workbook."""

import logging
import re
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, Literal
from xml.etree.ElementTree import ParseError

import fastexcel
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from riskrank.errors import InputError
from riskrank.inputs.book import Note
from riskrank.inputs.labels import fold
from riskrank.inputs.readers.currencies import refuse_mixed
from riskrank.inputs.readers.frames import arrow_table, mixed_column
from riskrank.inputs.readers.headers import HEADER_SEARCH_ROWS, Request
from riskrank.inputs.readers.relation import Connection, Relation
from riskrank.inputs.readers.remarks import is_remark, notes_on
from riskrank.inputs.readers.sheet_markup import Markup, markup_of
from riskrank.inputs.source import Line
from riskrank.inputs.wording import counted, first_line, listed, quoted
from riskrank.ranking.rows import Integers

MAX_UNPACKED_BYTES = 4 * 10**9

# It would print a warning for each empty column.
logging.getLogger("fastexcel").addHandler(logging.NullHandler())


def open_workbook(path: Path, request: Request, sheet: str | None, connection: Connection) -> Relation:
    @cache
    def markup(name: str) -> Markup:
        if not zipfile.is_zipfile(path):
            return Markup()
        with zipfile.ZipFile(path) as archive:
            return markup_of(archive, name)

    try:
        _refuse_oversized(path)
        reader = fastexcel.read_excel(path.read_bytes())
        # Before any sheet is loaded, its markup must show that it fits in memory.
        for name in reader.sheet_names if sheet is None else ():
            markup(name)
        chosen = _choose_sheet(reader, request, sheet)
        return _open_sheet(reader, chosen, markup(chosen), request, connection)
    except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, ParseError, KeyError) as error:
        raise InputError(
            f"The file is not a readable workbook ({first_line(error)}). Save it again as .xlsx, without a password."
        ) from None


def _refuse_oversized(path: Path) -> None:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise InputError(
                    f"The workbook unpacks to more than {MAX_UNPACKED_BYTES / 1e9:g} GB. Save the sheet as CSV."
                )


def _choose_sheet(reader: fastexcel.ExcelReader, request: Request, sheet: str | None) -> str:
    sheets = reader.sheet_names
    if sheet is not None:
        for name in sheets:
            if fold(name) == fold(sheet):
                return name
        raise InputError(f"There is no sheet {quoted(sheet)}. The sheets are {listed(sheets)}.")
    if len(sheets) == 1:
        return sheets[0]
    matches = {}
    for name in sheets:
        head = reader.load_sheet(name, header_row=None, n_rows=HEADER_SEARCH_ROWS, dtypes="string").to_arrow()
        matches[name] = max((request.score(cells)[0] for cells in _head(head)), default=0)
    complete = [
        name
        for name in sheets
        if matches[name] == max(matches.values()) >= len(set(map(fold, request.names))) - len(request.optional)
    ]
    if len(complete) > 1:
        raise InputError(f"The sheets {listed(complete)} all have these columns. Choose one with --sheet.")
    return max(sheets, key=matches.__getitem__)


def _head(texts: Any) -> list[list[str]]:
    return [[cell or "" for cell in row.values()] for row in texts.slice(0, HEADER_SEARCH_ROWS).to_pylist()]


def _open_sheet(
    reader: fastexcel.ExcelReader, sheet: str, markup: Markup, request: Request, connection: Connection
) -> Relation:
    texts = _texts(reader, sheet)
    head = _head(texts)
    if not head:
        raise InputError(f"The sheet {quoted(sheet)} is empty.")
    header = max(range(len(head)), key=lambda row: request.score(head[row]))
    indexes = request.find(head[header])
    _refuse_misleading(markup, header, {name: indexes[name] for name in request.names if name in indexes})
    wanted, body = sorted(set(indexes.values())), texts.slice(header + 1)

    def load(dtype: Literal["float", "datetime"] | None) -> dict[int, Any]:
        cells = reader.load_sheet(sheet, header_row=None, skip_rows=header + 1, schema_sample_rows=None, dtypes=dtype)
        columns = cells.to_arrow().columns
        return {index: columns[index] for index in wanted}

    # As text, a number has only nine decimals, so numbers are read again as numbers.
    columns = {index: body.column(index) for index in wanted}
    inferred = load(None) if len(body) else {}
    numeric = {
        index: cells
        for index, cells in inferred.items()
        if cells.type == pa.float64() and not _any_match(columns[index], "^#")
    }
    if mixed := [index for index in wanted if index not in numeric and _any_match(columns[index], r"^-?\d+\.\d+$")]:
        floats, days = load("float"), load("datetime")
        for index in mixed:
            # Text that looks like a number converts to a float too, but only a true number converts to a day.
            cells = zip(columns[index].to_pylist(), floats[index].to_pylist(), days[index].is_valid(), strict=True)
            columns[index] = mixed_column(
                number if number is not None and is_day.as_py() else text for text, number, is_day in cells
            )
    written = np.flatnonzero(
        np.any([pc.match_substring_regex(c, r"\S").fill_null(False) for c in body.columns], axis=0)
    )
    filled, remarks = _without_remarks(body, written)

    def look_up(position: int) -> Line:
        row = int(filled[position])
        return Line(f"row {header + row + 2}", _head(body.slice(row, 1))[0], indexes)

    kept = {index: cells.take(filled) for index, cells in (columns | numeric).items()}
    notes = notes_on(remarks) + _notes_on_hidden(markup.hidden_rows.intersection((filled + header + 1).tolist()))
    return replace(arrow_table(kept, head[header], indexes, look_up, connection), notes=notes)


def _refuse_misleading(markup: Markup, header: int, indexes: Mapping[str, int]) -> None:
    for name, index in indexes.items():
        column = markup.first_column + index
        if rows := [row for row in markup.uncalculated.get(column, ()) if row > header]:
            raise InputError(
                f"Column {quoted(name)} has {counted(len(rows), 'formula')} with no stored value, first on row "
                f"{rows[0] + 1}. Open the workbook in Excel and save it, so that they are worked out."
            )
        refuse_mixed(name, (sign for sign, row in markup.currencies.get(column, {}).items() if row > header))


def _without_remarks(body: Any, filled: Integers) -> tuple[Integers, list[str]]:
    """The rows of the table, and the texts below it."""
    tail = filled[1:][-HEADER_SEARCH_ROWS:]
    rows, gaps = _head(body.take(tail)), np.diff(filled)[-HEADER_SEARCH_ROWS:] > 1
    remarks: list[str] = []
    is_after_gap = False
    for cells, is_gap in zip(rows, gaps, strict=True):
        is_after_gap = bool(is_gap or (remarks and is_after_gap))
        remarks = [*remarks, cells[0]] if is_remark(cells, len(cells), is_after_gap) else []
    return filled[: len(filled) - len(remarks)], remarks


def _notes_on_hidden(rows: set[int]) -> tuple[Note, ...]:
    if not rows:
        return ()
    message = (
        f"The sheet hides or filters out {counted(len(rows), 'row')}, first row {min(rows) + 1}. Hidden rows are "
        "included in every figure. To leave them out, delete them or use --exclude."
    )
    return (Note("hidden_rows", message, "warning", len(rows)),)


def _any_match(texts: Any, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(texts, pattern)).as_py())


def _texts(reader: fastexcel.ExcelReader, sheet: str) -> Any:
    """Every cell as text, from the first row of the sheet. An error cell would otherwise pass for an empty one."""
    texts, errors = reader.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="string").to_arrow_with_errors()
    faulty: dict[int, list[str | None]] = {}
    for error in errors.errors if errors else ():
        row, index = error.offset_position
        if index not in faulty:
            faulty[index] = texts.column(index).to_pylist()
        kind = re.search(r"Error\((\w+)\)", error.detail)
        faulty[index][row] = "#" + (kind[1] if kind else "error").upper().replace("DIV0", "DIV/0")
    for index, cells in faulty.items():
        texts = texts.set_column(index, texts.schema.names[index], pa.array(cells, pa.string()))
    return texts
