"""Several models on the same rows: one ordering for each model, and one by outcome, serve all their measures."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from riskrank.inference.measure import Jobs, Measure, Take
from riskrank.inference.variance import Errors, Influence, Name, standard_errors
from riskrank.inputs.arrays.sample import Sample
from riskrank.progress import announce
from riskrank.ranking.compiling import kernel
from riskrank.ranking.levels import WHOLE, Levels
from riskrank.ranking.rows import Batch, Floats, Rows
from riskrank.ranking.walk import Walked, walk
from riskrank.targets import Kind

OUTCOME = "outcome"
"""The column of observed rates, and the key of the measures that need no prediction."""
UNIT_COLUMNS = "actual", "exposure", "count"


class Sums(NamedTuple):
    """For each level. ``units`` are rows or obligors, and ``events`` those of them with an actual above zero."""

    actual: Floats
    exposure: Floats
    units: Floats
    events: Floats


@dataclass(frozen=True)
class Conventions:
    """How a study's measures read its rows."""

    kind: Kind = "money"
    power: float = 1.0
    top: float = 0.5
    ledger: tuple[str, str] = ("actual", "spread")
    """The columns of the actual on which level is judged, and of its spread."""
    rated: tuple[str, str] = ("actual", "exposure")
    """The columns of actual and exposure that are zero on rows which were never at risk, and so have no rate."""
    rescales: bool = False
    """Whether predictions are brought to the total actual before they are scored."""
    cap: float | None = None
    """The amount at which ``actual`` is capped."""
    poisson_size: float = 1.0
    """The variance of the weighted claims over their total, if they were Poisson counts."""
    closest: str | None = None
    """The key of the model whose residuals give the ledger's spread."""
    carried: tuple[str, ...] = ()
    """Further columns that the study of the whole portfolio needs."""


def study_columns(sample: Sample) -> Batch:
    """What every study needs: ``actual`` and ``exposure``, weighted, and the ``count`` of sampled units.

    A study's rows also have a key for each model, and may have ``OUTCOME``, the ledger's columns and ``cluster``.
    """
    actual, exposure = sample.weighted(sample.actual), sample.weighted(sample.exposure)
    copies = None if sample.copies is None else sample.floats(sample.copies)
    return {"actual": actual, "exposure": exposure, "count": units_in(actual, exposure, copies)}


@kernel
def units_in(actual: Floats, exposure: Floats, copies: Floats | None) -> Floats:
    """A row that adds nothing is no unit."""
    units = np.empty(len(actual))
    for row in range(len(actual)):
        units[row] = ((actual[row] != 0) | (exposure[row] != 0)) * (1.0 if copies is None else copies[row])
    return units


class Study:
    def __init__(
        self, rows: Rows, conventions: Conventions, levels: Levels = WHOLE, walker: Callable[..., Walked] = walk
    ) -> None:
        self.rows, self.conventions, self.levels, self._walk = rows, conventions, levels, walker
        self.taken: dict[str, dict[str, Any]] = {}
        """What the jobs of each ordering gave, by key."""
        self.cell_counts: dict[str, int] = {}
        self.influences: dict[Name, Influence] = {}
        self.contrasts: dict[Name, Influence] = {}
        self._kept: dict[object, Any] = {}

    def run(
        self,
        measures: Mapping[str, Sequence[Measure]],
        jobs: Mapping[str, Jobs] | None = None,
        names: Mapping[str, str] | None = None,
    ) -> "Study":
        """Estimate each key's measures. Further ``jobs`` share the orderings, which are announced by ``names``."""
        wanted = _each_once(measures)
        takes: dict[str, list[Take]] = {key: [] for key in [*measures, OUTCOME]}
        for key, measure in wanted:
            if measure.by_prediction:
                takes[key].append(measure.by_prediction(self, key))
        for key in takes:
            if key == OUTCOME:  # Only now, since these build on what the other orderings found.
                takes[key] = [measure.by_outcome(self, model) for model, measure in wanted if measure.by_outcome]
            own_jobs = (jobs or {}).get(key, {})
            if takes[key] or (own_jobs and key != OUTCOME):
                announce(f"Ranking by {(names or {}).get(key, key)}")
                self._order(key, [*takes[key], Take(own_jobs)])
        return self.conclude(measures)

    def conclude(self, measures: Mapping[str, Sequence[Measure]]) -> "Study":
        """Work out the measures from what was taken from the orderings."""
        for key, measure in _each_once(measures):
            if measure.influence:
                self.influences[name_of(key, measure)] = measure.influence(self, key)
            if measure.contrast:
                self.contrasts[name_of(key, measure)] = measure.contrast(self, key)
        return self

    def errors(self, influences: Mapping[Name, Influence], pairs: Sequence[tuple[Name, Name]]) -> Errors:
        """The last pass, over the rows with all that the orderings attached."""
        return standard_errors(self.rows, self.levels, influences, pairs)

    def once(self, name: object, compute: Callable[[], Any]) -> Any:
        """Keep what costs a pass over the rows, for the next measure that asks for it."""
        if name not in self._kept:
            self._kept[name] = compute()
        return self._kept[name]

    def sums(self, *columns: str) -> Floats:
        """The total of each column, by level."""
        return self.levels.totals(self.rows, columns, lambda batch: [batch[name] for name in columns])

    def weighted_sum(self, column: str) -> Floats:
        """The total of a column times exposure, by level. For a model's key, that is its expected amount."""

        def terms(batch: Batch) -> list[Floats]:
            return [batch["exposure"] * batch[column]]

        total: Floats = self.once(column, lambda: self.levels.totals(self.rows, ["exposure", column], terms)[0])
        return total

    @cached_property
    def totals(self) -> Sums:
        return Sums(*self.levels.totals(self.rows, UNIT_COLUMNS, basic_terms))

    @cached_property
    def ledger(self) -> Floats:
        """The ledger's actual and its spread, by level."""
        return self.sums(*self.conventions.ledger)

    def _order(self, key: str, takes: Sequence[Take]) -> None:
        jobs = {name: job for take in takes for name, job in take.jobs.items()}
        attachments = {each.writes: each for take in takes for each in take.attachments}
        walked = self._walk(self.rows, key, jobs, list(attachments.values()), self.levels)
        self.taken[key], self.rows, self.cell_counts[key] = walked


def name_of(key: str, measure: Measure) -> Name:
    return key if measure.needs_prediction else OUTCOME, measure.estimated.name


def _each_once(measures: Mapping[str, Sequence[Measure]]) -> list[tuple[str, Measure]]:
    return [(key, each) for key, own in measures.items() for each in dict.fromkeys(m.estimated for m in own)]


def basic_terms(batch: Batch) -> list[Floats]:
    """The terms of ``Sums``."""
    return [batch["actual"], batch["exposure"], batch["count"], batch["count"] * (batch["actual"] > 0)]
