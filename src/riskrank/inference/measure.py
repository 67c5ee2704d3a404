"""Everything that the rest of riskrank knows about a measure."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from riskrank.inference.variance import Influence
from riskrank.inputs.arrays.sample import Sample, checked
from riskrank.ranking.groups import Job
from riskrank.ranking.rows import Numbers
from riskrank.ranking.walk import Attachment
from riskrank.targets import Kind

if TYPE_CHECKING:
    from riskrank.inference.study import Study

Jobs = Mapping[str, Job[Any]]
Statistic = Callable[[Numbers], float]
"""A measure as a function of how many times each row is drawn."""

AMOUNTS: tuple[Kind, ...] = ("counts", "money", "shares")
EVENTS: tuple[Kind, ...] = ("events",)
ALL_KINDS = AMOUNTS + EVENTS


class Take(NamedTuple):
    """What a measure takes from an ordering: totals by name, and columns for each row."""

    jobs: Jobs
    attachments: Sequence[Attachment] = ()


class Call(NamedTuple):
    """One call of a measure's function, with its data checked."""

    measure: "Measure"
    sample: Sample
    options: dict[str, Any]
    compared: Sequence[Sample] = ()
    """The samples of both calls, if only their difference is wanted."""


@dataclass(frozen=True, eq=False)
class Measure:
    name: str
    label: str
    formula: str
    ties: str

    influence: Callable[["Study", str], Influence] | None = None
    """Its value and each row's part in its error, for the model with this key."""
    by_prediction: Callable[["Study", str], Take] | None = None
    by_outcome: Callable[["Study", str], Take] | None = None
    """A measure that compares with hindsight needs single policies."""
    contrast: Callable[["Study", str], Influence] | None = None
    """What two models are compared on, if that exists where the measure itself does not."""
    halves: "Measure | None" = None
    """Set for a measure that is (1 + another) / 2, and takes all of the above from it."""
    needs_rates: bool = False
    needs_prediction: bool = True
    needs_every_key: bool = True
    """False if rows without an actual may be pooled in runs, which spares sorting them."""
    interval: Literal["analytic", "bootstrap"] | None = "analytic"

    function: Callable[..., float] | None = None
    sample: Callable[..., Sample] = checked
    """Checks the function's data."""
    options: Mapping[str, Callable[[Any], Any]] = field(default_factory=dict)
    """The function's arguments that are no data, each with its check."""
    resampled: Callable[[Call], Statistic] | None = None
    """Orders the rows once, for the bootstrap."""
    on_own_sample: "Measure | None" = None
    """The measure that the function is, once ``sample`` has chosen the key and the exposure."""

    better: Literal["higher", "lower", "nearer 1"] | None = "higher"
    """None for a measure in which models are not compared."""
    bounds: tuple[float, float] = (-float("inf"), float("inf"))
    scale: Literal["rank", "ratio", "score"] = "rank"
    """Sets how many digits a report shows."""
    is_gini: bool = False
    """Several numbers share that word, so a report gives the formula wherever one stands."""
    reported: tuple[Kind, ...] = ()
    """The kinds of target whose validations give it."""
    by_level: tuple[Kind, ...] = ()
    """Those that give it for each segment and period too."""
    is_slow_by_level: bool = False
    place: int = 1000
    """Its place in a table, after the target's leading measures."""

    @property
    def estimated(self) -> "Measure":
        return self.halves or self
