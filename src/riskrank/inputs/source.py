"""What a source of data must deliver, so that one set of rules can check rows wherever they are held."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from riskrank.ranking.rows import Rows

if TYPE_CHECKING:
    from riskrank.inputs.book import Note

POSITION = "position"
CAPPED = "capped"
MAX_LEVELS = 100_000
MAX_SEARCHED_LEVELS = 1000


@dataclass(frozen=True)
class WantedColumn:
    """A column to be read.

    A ``number`` is NaN where blank and infinite where unreadable. The other kinds are NaN where blank, and:

    - ``label``: a position in the column's distinct texts;
    - ``day``: a label without its time of day;
    - ``flag``: a number if the column holds numbers, or else a label;
    - ``segment``: a number if the column holds many numbers, or else a label;
    - ``identifier``: a code that equal labels share, with no texts.
    """

    key: str
    """Its name in the rows."""
    name: str
    """Its name as the user typed it."""
    kind: Literal["number", "label", "day", "flag", "segment", "identifier"] = "number"
    optional: bool = False
    """Whether the table may lack it."""
    searched: bool = False
    """Whether it is read only for ``--search``, so that no fault in it is worth a refusal."""


@dataclass(frozen=True)
class Line:
    """One row as its owner sees it."""

    place: str
    """Such as "line 17" or "row 17"."""
    cells: Sequence[str]
    """All of them, wanted or not."""
    indexes: Mapping[str, int]
    """Where each wanted column is in ``cells``, by name."""

    def cell(self, column: WantedColumn) -> str:
        return self.cells[self.indexes[column.name]].strip()


@dataclass(frozen=True)
class Joined:
    """The second table. Its unmatched rows are in no total."""

    name: str
    sha256: str | None
    rows: int
    unmatched_rows: int
    unmatched_actual: float
    unmatched_exposure: float
    cap: float | None = None
    """The amount at which each of its claims was capped, for the column ``CAPPED``."""


@dataclass(frozen=True)
class Source:
    """The wanted columns, as yet unchecked."""

    rows: Rows
    """Has each column under its key, and ``POSITION``, which rises in the order of the file."""
    labels: Mapping[str, Sequence[str]]
    """The distinct texts of the columns that were read as labels, by key."""
    look_up: Callable[[int], Line]
    """Finds the row at a position. It serves messages, and may be slow."""
    name: str
    sha256: str | None = None
    engine: Literal["memory", "duckdb", "spark"] = "memory"
    orders: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The labels of ordered categorical columns, by name."""
    columns: Sequence[WantedColumn] = ()
    """Those that were read: the wanted ones that the table has, and then the searched ones."""
    skipped: Mapping[str, str] = field(default_factory=dict)
    """Why a column is left out of the search, by name."""
    notes: "tuple[Note, ...]" = ()
    joined: Joined | None = None
