"""From a path, standard input or a data frame to checked columns."""

import errno
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import mkdtemp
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
from riskrank.inputs.readers.folders import naming
from riskrank.inputs.readers.headers import Request
from riskrank.inputs.readers.join import (
    Join,
    counting_claims,
    first_request,
    joined_in_duckdb,
    refuse_absent,
    second_request,
)
from riskrank.inputs.readers.join_account import accounted
from riskrank.inputs.readers.numbers import Mark
from riskrank.inputs.readers.others import columns_in, not_taken, request_for
from riskrank.inputs.readers.query import Planner
from riskrank.inputs.readers.relation import Connection, Relation, connect
from riskrank.inputs.readers.scratch import scratch_folder
from riskrank.inputs.readers.second_table import hold_second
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
    settings = counting_claims(settings)
    wanted, scale = list(wanted_columns(settings, outcome_optional).values()), None
    with ExitStack() as holdings:
        if settings.scale:
            with open_source(settings.scale, SCALE_COLUMNS, Settings(encoding=settings.encoding), holdings) as raw:
                scale = checked_scale(raw)
        with open_source(source, wanted, settings, holdings) as raw:
            announce("Checking the rows")
            book = check_book(raw, {column.key: column for column in raw.columns}, settings, scale, outcome_optional)
        del raw
        if arrow := sys.modules.get("pyarrow"):  # Its pool would keep what reading has freed.
            arrow.default_memory_pool().release_unused()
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
    with _failures_refused(name), ExitStack() as aids:
        scratch = aids.enter_context(scratch_folder())
        reader = _Reader(settings, aids.enter_context(connect(scratch)), scratch, aids, holdings)
        is_spark = hasattr(type(source), "mapInPandas")
        yield reader.from_spark(source, wanted) if is_spark else reader.from_table(source, wanted)


@dataclass(frozen=True)
class _Reader:
    settings: Settings
    connection: Connection
    scratch: Path
    aids: ExitStack
    """Holds what is needed only until the rows are checked."""
    holdings: ExitStack

    def from_table(self, source: object, wanted: Sequence[WantedColumn]) -> Source:
        request = first_request(request_for(wanted, self.settings), self.settings)
        table, digest = self._open(source, request, self.settings)
        if self.settings.join:
            self._budget(table)
            join = self._join(table.header, wanted)
            table, joined = joined_in_duckdb(table, join, self.connection)
            # The join says for itself which columns are ignored.
            reader = replace(self, settings=replace(self.settings, ignore=()))
            return accounted(reader._read(table, join.columns, _name_of(source), digest), join, joined)
        return self._read(table, wanted, _name_of(source), digest)

    def from_spark(self, frame: Any, wanted: Sequence[WantedColumn]) -> Source:
        _refuse_old_spark(frame.sparkSession.version)
        from riskrank.engines.checkpoints import Checkpoints
        from riskrank.inputs.readers.spark import open_joined, open_spark

        if self.settings.memory_limit:
            raise InputError("--memory-limit does not apply on Spark, where the session sets memory. Remove it.")
        if frame.isStreaming:
            raise InputError("A streaming DataFrame has no last row. Validate the table that it writes.")
        announce("Reading the Spark DataFrame")
        request = first_request(request_for(wanted, self.settings), self.settings)
        checkpoints = self.holdings.enter_context(closing(Checkpoints()))
        if self.settings.join:
            join = self._join(frame.columns, wanted)
            return open_joined(frame, request, join, self.connection, checkpoints)
        return open_spark(frame, wanted, self.settings, self.connection, checkpoints)

    def _open(self, source: object, request: Request, settings: Settings) -> tuple[Relation, Callable[[], str | None]]:
        """The table, and a call that waits for its file's hash."""
        announce(f"Reading {_name_of(source)}")
        scratch = Path(mkdtemp(dir=self.scratch))
        if not isinstance(source, str | os.PathLike):
            from riskrank.inputs.readers.frames import open_frame

            return open_frame(source, request, self.connection, scratch), lambda: None
        path = stored(os.fsdecode(source), scratch)
        digest = self.aids.enter_context(hashing(path))
        return open_file(path, request, settings, self.connection, scratch), digest

    def _join(self, first_header: Sequence[str], wanted: Sequence[WantedColumn]) -> Join:
        name, settings = str(self.settings.join), replace(self.settings, sheet=None)
        request = second_request(request_for(wanted, settings), first_header, settings)
        with _failures_refused(name), naming(repr(name)):
            table, digest = self._open(name, request, settings)
        refuse_absent(wanted, [*first_header, *table.header])
        with _failures_refused(name), naming(repr(name)):
            self._budget(table)
            lacking = [column for column in wanted if column.name in request.optional]
            columns = [column for column in columns_in(table.indexes, lacking, settings) if column.name != settings.on]
            second = hold_second(table, columns, settings, self.connection)
        return Join(first_header, second, digest(), wanted, settings)

    def _budget(self, table: Relation) -> Budget:
        """For a table too large for it, DuckDB is held to its share."""
        settings = self.settings
        budget = Budget.of(
            settings.memory_limit, len(table.indexes), len(settings.predicted), clustered=bool(settings.cluster)
        )
        if not budget.holds(table.row_count):
            self.connection.execute(f"SET memory_limit = '{budget.reader_bytes}B'; SET threads = {budget.readers}")
        return budget

    def _read(
        self, table: Relation, wanted: Sequence[WantedColumn], name: str, digest: Callable[[], str | None]
    ) -> Source:
        columns = columns_in(table.indexes, wanted, self.settings)
        skipped = not_taken(table.header, table.indexes, self.settings)
        if not (budget := self._budget(table)).holds(table.row_count):
            table = replace(table, arrays=dict)
        query = Planner(self.connection, table, columns, self.settings.decimal).plan()
        if not query.expressions and not query.direct:
            raise InputError("The table has no column of numbers or labels. Check the file.")
        rows = hold(query, table.row_count, self.connection, self.holdings.enter_context(closing(Spill(budget))))
        return Source(
            rows,
            query.labels,
            table.look_up,
            name,
            digest(),
            "duckdb" if isinstance(rows, DiskRows) else "memory",
            table.orders,
            [column for column in columns if column.name not in query.skipped],
            skipped | query.skipped,
            table.notes,
        )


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
