"""A checked table, in the columns that a validation works on."""

from dataclasses import dataclass
from typing import Literal

from riskrank.inputs.source import Joined
from riskrank.ranking.edges import Bands
from riskrank.ranking.rows import Rows

Grain = Literal["policies", "groups", "unclear", "trials"]
"""What a row is. "unclear" when the rows look like groups and the user has not said."""


@dataclass(frozen=True)
class Model:
    name: str
    column: str
    """Holds a finite rate, probability or score, as given: a ``safer`` column is not negated."""
    safer: bool
    is_score: bool = False
    """Whether it only ranks, and states no rate or probability."""
    parts: tuple[str, ...] = ()
    """For "A*B", the columns that hold A and B, as given. ``part_names`` has their names."""

    @property
    def part_names(self) -> tuple[str, ...]:
        return tuple(name.strip() for name in self.name.split("*")) if self.parts else ()


@dataclass(frozen=True)
class Factor:
    """A column that divides the rows into levels."""

    name: str
    column: str
    """Holds each row's position in ``levels``; without levels, the numbers themselves, NaN where missing."""
    levels: tuple[str, ...] | None
    """In declared or else natural order, with "(missing)" last. None for numbers that are to be banded."""
    is_ordered: bool = False
    """Whether the order was declared, by a scale or an ordered categorical."""
    edges: tuple[float, ...] | None = None
    """The user's own, ascending. An edge opens its band: 25, 35 gives under 25, 25 to under 35, and 35 and over."""
    reference: str | None = None
    """The level that the others are compared with, if the user named one. For banded numbers, it is as typed."""
    bands: Bands | None = None
    """The bands of its numbers, once chosen, or as a baseline froze them."""


@dataclass(frozen=True)
class Scale:
    """A master scale, safest grade first."""

    grades: tuple[str, ...]
    pd: tuple[float, ...]
    upper: tuple[float, ...] | None
    """The highest PD that each grade takes."""
    name: str = ""
    sha256: str | None = None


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
class Entry:
    """A line of the reconciliation. What was read and the signed changes add up to what was used."""

    reason: str
    rows: int
    actual: float
    exposure: float
    kind: Literal["read", "change", "used"] = "change"


@dataclass(frozen=True)
class Book:
    """The checked rows and what is known about them.

    ``rows`` always has ``actual`` and ``exposure``, not yet multiplied by any weight. For events they are 0 or 1, and
    1; for LGD, the realised share and 1. A row that adds nothing may stay, with any finite prediction. Besides the
    columns of the models and factors, it may have:

    - ``weight``, ``premium`` (a rate), ``cluster`` (a code) and ``balance``, when the user named them;
    - ``count``, for a table of trials. Each of its lines becomes a row of events and a row of non-events, and
      ``count`` (above zero) says how many identical obligors a row stands for. ``balance`` is then one obligor's;
    - ``holdout``, with a split: 1 on holdout rows and 0 on the others;
    - ``at_risk``, if some events had no exposure: 0 on those rows and 1 on the others;
    - ``claims``, for pure premium with a usable column of claim counts;
    - ``capped``, when a joined table of claims was capped claim by claim.
    """

    rows: Rows
    """Those with an outcome, or all of them if none has one."""
    all_rows: Rows
    """Also those of ``pending_periods``, with an actual of 0. It has the same columns."""
    has_outcome: bool
    row_count: int
    """Lines of data in ``rows``, before trials are unfolded; with a split, those of the holdout."""
    models: tuple[Model, ...]
    grain: Grain
    notes: tuple[Note, ...]
    reconciliation: tuple[Entry, ...]
    source: str
    """The file's name as given, or a description such as "pandas DataFrame"."""
    sha256: str | None
    engine: Literal["memory", "duckdb", "spark"]
    joined: Joined | None
    segments: tuple[Factor, ...]
    period: Factor | None
    pending_periods: tuple[str, ...]
    """The periods that have no outcome yet, in a book that has some."""
    samples: Factor | None
    """Each value of the split."""
    protected: tuple[Factor, ...]
    searched: tuple[Factor, ...]
    """With a search, the table's other columns. ``segments`` are not repeated here."""
    left_out: tuple[tuple[str, str], ...]
    """The name of each column that is not searched, and the reason."""
    scale: Scale | None
    grade: Factor | None
    """With a declared order it has every grade, empty ones too."""
    end_grade: Factor | None
    """The grades in the same order, then any other states, such as default."""
