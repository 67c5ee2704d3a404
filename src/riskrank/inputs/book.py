"""A checked table, in the columns that a validation works on."""

from dataclasses import dataclass
from typing import Literal

from riskrank.ranking.rows import Rows


@dataclass(frozen=True)
class Model:
    name: str
    column: str
    """Holds a finite rate, probability or score, as given: a ``safer`` column is not negated."""
    safer: bool


@dataclass(frozen=True)
class Factor:
    """A column that divides the rows into levels."""

    name: str
    column: str
    """Holds each row's position in ``levels``; without levels, the numbers themselves, NaN where missing."""
    levels: tuple[str, ...] | None
    """In natural order, with "(missing)" last. None for a numeric column with too many values to list."""


@dataclass(frozen=True)
class Note:
    """Something that was done to the input, or noticed in it, and that the reader of a result must be told."""

    code: str
    message: str
    severity: Literal["warning", "note"] = "note"
    rows: int | None = None
    actual: float | None = None
    exposure: float | None = None


@dataclass(frozen=True)
class Book:
    """The checked rows and what is known about them.

    ``rows`` always has the columns ``actual`` and ``exposure``, not yet multiplied by any weight. For events they
    are 0 or 1, and 1. It has ``weight``, ``premium`` (a rate) and ``cluster`` (a code) when the user named them, and
    ``count`` for a table of trials: each of its lines becomes a row of events and a row of non-events, and ``count``
    (above zero) says how many identical obligors a row stands for. With a split, ``holdout`` is 1 on holdout rows
    and 0 on the others. If some events had no exposure, ``at_risk`` is 0 on those rows and 1 on the others. A row
    that adds nothing may stay, with any finite prediction.
    """

    rows: Rows
    row_count: int
    """Lines of data that were kept, before trials are unfolded; with a split, those of the holdout."""
    models: tuple[Model, ...]
    grain: Literal["policies", "groups", "unclear", "trials"]
    """"unclear" when the rows look like groups and the user has not said."""
    segments: tuple[Factor, ...]
    period: Factor | None
    grade: Factor | None
    notes: tuple[Note, ...]
    source: str
    """The file's name as given, or a description such as "pandas DataFrame"."""
    sha256: str | None
    engine: Literal["memory", "duckdb", "spark"]
