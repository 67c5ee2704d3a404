"""From a path, standard input or a data frame to checked columns."""

import errno
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from riskrank.engines.budget import Budget, require_room_for_levels
from riskrank.engines.disk import DiskRows
from riskrank.engines.spill import Spill, no_room
from riskrank.errors import InputError
from riskrank.inputs.book import Book
from riskrank.inputs.checks.book import check_book, check_numbers
from riskrank.inputs.readers.fetching import hold
from riskrank.inputs.readers.files import hashing, open_file, stored
from riskrank.inputs.readers.numbers import Mark
from riskrank.inputs.readers.others import columns_in, not_taken, request_for
from riskrank.inputs.readers.query import Planner
from riskrank.inputs.readers.relation import connect
from riskrank.inputs.readers.scratch import scratch_folder
from riskrank.inputs.scale import SCALE_COLUMNS, checked_scale
from riskrank.inputs.source import Source, WantedColumn
from riskrank.inputs.wanted import wanted_columns
from riskrank.inputs.wording import first_line
from riskrank.progress import announce
from riskrank.ranking.rows import Floats
from riskrank.settings import Settings


@contextmanager
def open_book(source: object, settings: Settings, *, outcome_optional: bool = False) -> Iterator[Book]:
    """Read and check the columns that ``settings`` names. ``source`` is a path, "-" or a data frame.

    With ``outcome_optional``, the outcome may be absent or wholly blank. What the rows take up on disk or on a cluster
    is freed when the block ends.
    """
    wanted, scale = list(wanted_columns(settings, outcome_optional).values()), None
    with ExitStack() as holdings:
        if settings.scale:
            with open_source(settings.scale, SCALE_COLUMNS, Settings(encoding=settings.encoding), holdings) as raw:
                scale = checked_scale(raw)
        with open_source(source, wanted, settings, holdings) as raw:
            announce("Checking the rows")
            book = check_book(raw, {column.key: column for column in raw.columns}, settings, scale, outcome_optional)
        del raw
        factors = filter(None, (*book.segments, book.period, book.grade))
        levels = {factor.name: len(factor.levels or ()) for factor in factors}
        require_room_for_levels(settings.memory_limit, levels, len(book.models))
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
    with _failures_refused(name), scratch_folder() as scratch, ExitStack() as reading_aids:
        request = request_for(wanted, settings)
        connection, digest = reading_aids.enter_context(connect(scratch)), None
        if isinstance(source, str | os.PathLike):
            path = stored(os.fsdecode(source), scratch)
            digest = reading_aids.enter_context(hashing(path))
            table = open_file(path, request, settings, connection, scratch)
        elif hasattr(type(source), "mapInPandas"):
            _refuse_old_spark(source.sparkSession.version)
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
        if not budget.holds(table.row_count):
            table = replace(table, arrays=dict)
            connection.execute(f"SET memory_limit = '{budget.reader_bytes}B'; SET threads = {budget.readers}")
        spill = holdings.enter_context(closing(Spill(budget)))
        query = Planner(connection, table, columns, settings.decimal).plan()
        rows = hold(query, table.row_count, connection, spill)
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


def _refuse_old_spark(cluster: str) -> None:
    import pyspark

    for part, version in (("PySpark", pyspark.__version__), ("Spark", cluster)):
        if int(version.partition(".")[0]) < 4:
            raise InputError(
                f"riskrank needs Spark 4 or later, and this is {part} {version}. Write the table to Parquet and "
                "name that folder, or pass frame.toPandas()."
            )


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
            f"{name!r} is neither in a format that riskrank reads nor text in one expected encoding. If it is text, "
            "name its encoding, such as --encoding cp1252, or save it as UTF-8."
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
