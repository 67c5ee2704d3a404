"""A ranking: tied rows pooled into groups, in order, each knowing the totals below it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

import numpy as np

from riskrank.ranking.compiling import kernel
from riskrank.ranking.rows import Batch, Floats, Integers

Result = TypeVar("Result")


@kernel
def _running(values: Floats, starts: Integers, before: float) -> Floats:
    below = np.empty(len(values))
    for run in range(len(starts) - 1):
        running = before if run == 0 else 0.0
        for group in range(starts[run], starts[run + 1]):
            below[group] = running
            running += values[group]
    return below


@dataclass(frozen=True)
class Groups:
    """Consecutive groups of one ranking, or of one ranking for each level.

    They may be one slice of many: ``before`` and ``after`` hold what other slices have of the first and last level.
    """

    key: Floats
    sums: Batch
    starts: Integers
    """Where the groups of each level here begin, and where the last ones end."""
    levels: Integers
    level_count: int = 1
    before: Mapping[str, float] = field(default_factory=dict)
    after: Mapping[str, float] = field(default_factory=dict)
    _below: Batch = field(default_factory=dict, init=False, repr=False)
    _leads: Batch = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def whole(cls, key: Floats, sums: Batch) -> "Groups":
        """A complete ranking of a single level."""
        return cls(key, sums, np.array([0, len(key)]), np.zeros(1, np.intp))

    def below(self, name: str) -> Floats:
        """For each group, the sum over the lower groups of its level."""
        if name not in self._below:
            self._below[name] = _running(self.sums[name], self.starts, float(self.before.get(name, 0.0)))
        return self._below[name]

    def through(self, name: str) -> Floats:
        """The same with the group itself."""
        return self.below(name) + self.sums[name]

    def total(self, name: str) -> Floats:
        """For each group, the sum over its whole level. With one level, one number that broadcasts."""
        lasts = self.starts[1:] - 1
        totals = self.below(name)[lasts] + self.sums[name][lasts]
        totals[-1] += self.after.get(name, 0.0)
        return totals if len(totals) == 1 else totals.repeat(np.diff(self.starts))

    def lead(self, name: str) -> Floats:
        """For each group, the sum below it minus the sum above it."""
        if name not in self._leads:
            self._leads[name] = lead = self.through(name)
            lead -= self.total(name)
            lead += self.below(name)
        return self._leads[name]

    def by_level(self, values: Floats, combine: np.ufunc = np.add) -> Floats:
        """Combine a value of each group into one for each level; zero for levels that are not here."""
        combined = np.zeros(self.level_count)
        combined[self.levels] = combine.reduceat(values, self.starts[:-1])
        return combined


def add_up(parts: list[Any]) -> Any:
    return sum(parts[1:], parts[0])


@dataclass(frozen=True)
class Job(Generic[Result]):
    """A statistic of a ranking: what to take from each slice, and how to merge those parts in order."""

    sums: tuple[str, ...]
    visit: Callable[[Groups], Any]
    merge: Callable[[list[Any]], Result] = add_up

    def on(self, groups: Groups) -> Result:
        """The statistic of a complete ranking."""
        return self.merge([self.visit(groups)])

    def deriving(self, name: str, derive: Callable[[Groups], Floats]) -> "Job[Result]":
        """The job, with the sum ``name`` worked out from each group's key and other sums instead of from a column."""

        def visit(groups: Groups) -> Any:
            if name not in groups.sums:
                groups.sums[name] = derive(groups)
            return self.visit(groups)

        return Job(tuple(other for other in self.sums if other != name), visit, self.merge)
