"""From a path, standard input or a data frame to checked columns."""

import errno
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from riskrank.engines.budget import Budget
from riskrank.engines.disk import DiskRows
from riskrank.engines.spill import Spill, no_room
from riskrank.errors import InputError
from riskrank.inputs.book import Book
from riskrank.inputs.checks.book import check_book, check_numbers
from riskrank.inputs.checks.tally import keep
from riskrank.inputs.readers.fetching import hold
from riskrank.inputs.readers.files import hashing, open_file, stored
from riskrank.inputs.readers.numbers import Mark
from riskrank.inputs.readers.others import columns_in, not_taken, request_for
from riskrank.inputs.readers.query import Planner, Query
from riskrank.inputs.readers.relation import connect
from riskrank.inputs.source import Source, WantedColumn
from riskrank.inputs.wanted import wanted_columns
from riskrank.inputs.wording import first_line
from riskrank.progress import announce
from riskrank.ranking.rows import Floats, Rows
from riskrank.settings import Settings


@contextmanager
def open_book(source: object, settings: Settings) -> Iterator[Book]:
    """Read and check the columns that ``settings`` names. ``source`` is a path, "-" or a data frame.

    What the rows take up on disk or on a cluster is freed when the block ends.
    """
    with ExitStack() as holdings:
        with open_source(source, list(wanted_columns(settings).values()), settings, holdings) as raw:
            announce("Checking the rows")
            book = check_book(raw, {column.key: column for column in raw.columns}, settings)
        del raw
        yield book


def load_numbers(
    source: object,
    columns: Sequence[str],
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    decimal: Mark | None = None,
) -> dict[str, Floats]:
    """Read columns of finite numbers, zero or more. The first is checked for a totals row."""
    wanted = [WantedColumn(f"values_{index}", name) for index, name in enumerate(columns)]
    settings = Settings(sheet=sheet, encoding=encoding, decimal=decimal)
    with ExitStack() as holdings, open_source(source, wanted, settings, holdings) as raw:
        check_numbers(raw, wanted)
        parts = raw.rows.scan(lambda batch: batch, raw.rows.columns)
    return {column.name: np.concatenate([part[column.key] for part in parts]) for column in wanted}


@contextmanager
def open_source(
    source: Any, wanted: Sequence[WantedColumn], settings: Settings, holdings: ExitStack
) -> Iterator[Source]:
    """Read the columns unchecked. Rows can be looked up until the block ends, and last until ``holdings`` closes."""
    name = _name_of(source)
    announce(f"Reading {name}")
    with _failures_refused(name), TemporaryDirectory(prefix="riskrank-") as folder, ExitStack() as reading_aids:
        scratch, request = Path(folder), request_for(wanted, settings)
        connection, digest = reading_aids.enter_context(connect(scratch)), None
        if isinstance(source, str | os.PathLike):
            path = stored(os.fsdecode(source), scratch)
            digest = reading_aids.enter_context(hashing(path))
            table = open_file(path, request, settings, connection, scratch)
        elif hasattr(type(source), "mapInArrow"):
            from riskrank.engines.checkpoints import Checkpoints
            from riskrank.inputs.readers.spark import open_spark

            if settings.memory_limit:
                raise InputError("--memory-limit does not apply on Spark, where the session sets memory. Remove it.")
            checkpoints = holdings.enter_context(closing(Checkpoints()))
            yield open_spark(source, wanted, settings, connection, checkpoints)
            return
        else:
            from riskrank.inputs.readers.frames import open_frame

            table = open_frame(source, request, connection, scratch)
        columns, skipped = columns_in(table.indexes, wanted, settings), not_taken(table.header, table.indexes, settings)
        budget = Budget.of(
            settings.memory_limit, len(columns), len(settings.predicted), clustered=bool(settings.cluster)
        )
        if not budget.holds(table.most_rows):
            table = replace(table, arrays=dict)
            connection.execute(f"SET memory_limit = '{budget.reader_bytes}B'; SET threads = {budget.readers}")
        spill = holdings.enter_context(closing(Spill(budget)))
        rows, query = _read(Planner(connection, table, columns, settings.decimal), spill)
        found = Source(
            rows,
            query.labels,
            table.look_up,
            name,
            digest() if digest else None,
            orders=table.orders,
            columns=[column for column in columns if column.name not in query.skipped],
            skipped=skipped | query.skipped,
            notes=table.notes,
        )
        yield replace(found, engine="duckdb") if isinstance(rows, DiskRows) else found


def _name_of(source: object) -> str:
    if isinstance(source, str | os.PathLike):
        return "standard input" if os.fsdecode(source) == "-" else os.fsdecode(source)
    return f"{type(source).__module__.partition('.')[0].lstrip('_')} {type(source).__name__}"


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
    except RuntimeError as error:
        if str(error) != "Query interrupted":  # DuckDB's answer to Ctrl-C.
            raise
        raise KeyboardInterrupt from None
    except duckdb.OutOfMemoryException:
        raise InputError(f"{name!r} cannot be read in so little memory. Raise --memory-limit.") from None
    except (OSError, duckdb.Error) as error:
        if (full := os.strerror(errno.ENOSPC)) in str(error):
            raise no_room(full) from None
        raise InputError(f"{name!r} cannot be read: {first_line(error)}.") from None


def _read(planner: Planner, spill: Spill) -> tuple[Rows, Query]:
    if planner.table.mend is None:
        return _read_cells(planner, spill)
    with _passing_over("Invalid Input Error"):
        return _read_cells(planner, spill)
    return _read_cells(replace(planner, table=planner.table.mend()), spill)


@contextmanager
def _passing_over(kind: str) -> Iterator[None]:
    """In a stream of batches, only the words tell the kind of DuckDB's error."""
    import duckdb

    try:
        yield
    except (duckdb.Error, OSError) as error:
        if kind not in first_line(error):
            raise


def _read_cells(planner: Planner, spill: Spill) -> tuple[Rows, Query]:
    query = planner.plan()
    if shortcuts := planner.shortcuts():
        with _passing_over("Conversion Error"):
            rows = hold(query.having(shortcuts), planner, spill)
            if not any(rows.scan(lambda batch: any(np.isinf(batch[key]).any() for key in batch), list(shortcuts))):
                return rows, query
            del rows
    rows = hold(query, planner, spill)
    # Telling an empty row from one that lacks only the wanted cells means reading every column, so it waits for need.
    if planner.table.typed_by_hand and _may_have_empty_rows(rows, planner.columns, query):
        names = rows.columns
        rows = hold(query.having({"filled": planner.filled_sql()}), planner, spill)
        rows = keep(rows, lambda batch: batch["filled"] == 1).select(names)
    return rows, query


def _may_have_empty_rows(rows: Rows, columns: Sequence[WantedColumn], query: Query) -> bool:
    keys = [column.key for column in columns if column.key not in query.labels and not column.searched]
    return any(rows.scan(lambda batch: np.logical_and.reduce([np.isnan(batch[key]) for key in keys]).any(), keys))
