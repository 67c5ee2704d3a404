"""A file or frame as DuckDB sees it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from glob import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

from riskrank.inputs.book import Note
from riskrank.inputs.readers.numbers import literal
from riskrank.inputs.source import Line
from riskrank.threads import thread_count

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Connection
else:
    Connection = object

__all__ = ["FEW_ROWS", "Connection", "Relation", "connect", "path_sql"]

FEW_ROWS = 1 << 19
"""So few are fetched by one query, which spares a small file the import of Arrow."""


@dataclass(frozen=True)
class Relation:
    relation: str
    """What follows FROM. Its columns are c0, c1 and so on, so that no name of the user's reaches a query."""
    header: Sequence[str]
    """The names of all the table's columns."""
    indexes: Mapping[str, int]
    """The number of each wanted column, by name."""
    look_up: Callable[[int], Line]
    row_count: int
    arrays: Callable[[], Mapping[str, Any]] = dict
    """Gives the columns that can be had in memory as Arrow numbers or text without a query, by name."""
    notes: tuple[Note, ...] = ()
    orders: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The labels of ordered categorical columns, by name."""

    def cell(self, name: str) -> str:
        return f"c{self.indexes[name]}"


def connect(scratch: Path, threads: int | None = None) -> Connection:
    """A database that downloads nothing and spills only into ``scratch``."""
    import duckdb

    connection = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
            "temp_directory": str(scratch / "spill"),
            "threads": threads or thread_count(),
        }
    )
    connection.execute("SET enable_progress_bar = false")
    return connection


def path_sql(path: Path) -> str:
    """DuckDB takes a path for a glob pattern, and a relative one perhaps for an address."""
    return literal(escape(str(path.absolute())))
