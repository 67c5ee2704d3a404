"""From a path, standard input or a data frame to checked columns."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from riskrank.engines.memory import MemoryRows
from riskrank.errors import InputError
from riskrank.inputs.book import Book
from riskrank.inputs.files import Reading, open_file, sha256, stored
from riskrank.inputs.layout import Layout
from riskrank.inputs.numerals import Mark
from riskrank.inputs.options import wanted_columns
from riskrank.inputs.query import Planner, Query
from riskrank.inputs.rules import check_book, check_numbers
from riskrank.inputs.source import POSITION, Column, Source
from riskrank.inputs.table import Connection, Table, connect
from riskrank.inputs.tally import keep
from riskrank.inputs.wording import first_line
from riskrank.progress import announce
from riskrank.ranking.rows import Batch, Floats, Rows


def load_book(source: object, layout: Layout) -> Book:
    """Read and check the columns that ``layout`` names. ``source`` is a path, "-" or a data frame."""
    columns = wanted_columns(layout)
    with open_source(source, list(columns.values()), Reading(layout.sheet, layout.encoding, layout.decimal)) as raw:
        return check_book(raw, columns, layout)


def load_numbers(
    source: object,
    columns: Sequence[str],
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    decimal: Mark | None = None,
) -> dict[str, Floats]:
    """Read columns of finite numbers, zero or more. The first is checked for a totals row."""
    wanted = [Column(f"values_{index}", name) for index, name in enumerate(columns)]
    with open_source(source, wanted, Reading(sheet, encoding, decimal)) as raw:
        check_numbers(raw, wanted)
        parts = raw.rows.scan(lambda batch: batch, raw.rows.columns)
    return {column.name: np.concatenate([part[column.key] for part in parts]) for column in wanted}


@contextmanager
def open_source(source: object, columns: Sequence[Column], reading: Reading) -> Iterator[Source]:
    """Read the columns unchecked. Rows can be looked up until the block ends."""
    names = list(dict.fromkeys(column.name for column in columns))
    is_path = isinstance(source, str | os.PathLike)
    given = os.fsdecode(source) if isinstance(source, str | os.PathLike) else _describe(source)
    name = "standard input" if given == "-" else given
    announce(f"Reading {name}")
    with (
        _failures_refused(name),
        TemporaryDirectory(prefix="riskrank-") as folder,
        connect(Path(folder)) as connection,
        ThreadPoolExecutor(1) as beside,
    ):
        if is_path:
            path = stored(given, Path(folder))
            digest = beside.submit(sha256, path)
            table = open_file(path, names, reading, connection, Path(folder))
        else:
            from riskrank.inputs.frames import open_frame

            table = open_frame(source, names, connection)
        rows, query = _read(Planner(connection, table, columns, reading.decimal))
        yield Source(rows, query.labels, table.look_up, name, digest.result() if is_path else None)


def _describe(frame: object) -> str:
    return f"{type(frame).__module__.partition('.')[0]} {type(frame).__name__}"


@contextmanager
def _failures_refused(name: str) -> Iterator[None]:
    import duckdb

    try:
        yield
    except FileNotFoundError:
        raise InputError(f"There is no file {name!r}. Check the path.") from None
    except UnicodeError:
        raise InputError(
            f"{name!r} is not text in the expected encoding. Name its encoding with --encoding, or save it as UTF-8."
        ) from None
    except duckdb.InterruptException:
        raise KeyboardInterrupt from None
    except (OSError, duckdb.Error) as error:
        raise InputError(f"{name!r} cannot be read: {first_line(error)}.") from None


def _read(planner: Planner) -> tuple[Rows, Query]:
    import duckdb

    try:
        return _read_cells(planner)
    except duckdb.InvalidInputException:
        if planner.table.mend is None:
            raise
    return _read_cells(replace(planner, table=planner.table.mend()))


def _read_cells(planner: Planner) -> tuple[Rows, Query]:
    query = planner.plan()
    rows: Rows = _fetch(query, planner.connection, planner.table, planner.columns)
    # Telling an empty row from one that lacks only the wanted cells means reading every column, so it waits for need.
    if planner.table.typed_by_hand and _may_have_empty_rows(rows, planner.columns, query):
        wider = replace(query, expressions={**query.expressions, "filled": planner.filled_sql()})
        marked = _fetch(wider, planner.connection, planner.table, planner.columns)
        rows = keep(marked, lambda batch: batch["filled"] == 1).select(rows.columns)
    return rows, query


def _may_have_empty_rows(rows: Rows, columns: Sequence[Column], query: Query) -> bool:
    keys = [column.key for column in columns if column.key not in query.labels]
    return any(rows.scan(lambda batch: np.logical_and.reduce([np.isnan(batch[key]) for key in keys]).any(), keys))


def _fetch(query: Query, connection: Connection, table: Table, columns: Sequence[Column]) -> MemoryRows:
    """Bring the query's columns into memory, without copying those that are there already."""
    data: Batch = {
        column.key: table.arrays[column.name]()
        for column in columns
        if column.name in table.arrays and column.kind != "identifier" and column.key not in query.labels
    }
    if keys := [key for key in query.expressions if key not in data]:
        data |= {key: np.asarray(values) for key, values in connection.sql(query.sql(keys)).fetchnumpy().items()}
    return MemoryRows(data | {POSITION: np.arange(len(data[columns[0].key]), dtype=np.float64)})
