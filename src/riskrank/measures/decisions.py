"""Whom a model approves, at a share of the cases or at a cut-off."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from riskrank.inference.measure import Jobs
from riskrank.measures.roc import is_selected
from riskrank.ranking.bands import edge_of
from riskrank.ranking.rows import Batch, Floats, Integers
from riskrank.ranking.slots import Slots


class ByShare(NamedTuple):
    """Approves the keys below ``edge``, and part of the tie on it."""

    key: str
    approval: float
    edge: float
    declined_on_edge: float

    @property
    def edges(self) -> tuple[float, ...]:
        return (self.edge,)

    def approves(self, keys: Floats) -> Floats:
        return np.where(keys == self.edge, 1 - self.declined_on_edge, keys < self.edge)


class ByCutoff(NamedTuple):
    """Declines at the cut-off and on its riskier side."""

    key: str
    cutoff: float
    safer: bool

    @property
    def edges(self) -> tuple[float, ...]:
        """A prediction in single precision is at the cut-off too."""
        edge = -self.cutoff if self.safer else self.cutoff
        with np.errstate(over="ignore"):
            return edge, float(np.float32(edge))

    def approves(self, keys: Floats) -> Floats:
        return np.where(is_selected(keys, self.cutoff, self.safer), 0.0, 1.0)


Decision = ByShare | ByCutoff


def edge_jobs(approvals: Sequence[float]) -> Jobs:
    return {_job_name(approval): edge_of(1 - approval) for approval in approvals}


def _job_name(approval: float) -> str:
    return f"edge at {approval!r}"


class Ranked(NamedTuple):
    """A model's key, with what was taken from its order."""

    key: str
    taken: Mapping[str, Any]

    def deciding(self, approval: float) -> ByShare:
        """It needs the ``edge_jobs`` of this approval rate."""
        return ByShare(self.key, approval, *self.taken[_job_name(approval)])


class Cells:
    """Divides the cases so that, under each of the decisions, all those of a cell fare alike."""

    def __init__(self, decisions: Sequence[Decision]) -> None:
        self.keys = tuple(dict.fromkeys(decision.key for decision in decisions))
        self._slots = [
            Slots(edge for decision in decisions if decision.key == key for edge in decision.edges) for key in self.keys
        ]
        grids = np.meshgrid(*(slots.keys for slots in self._slots), indexing="ij")
        self._typical = {key: grid.ravel() for key, grid in zip(self.keys, grids, strict=True)}
        self.count = grids[0].size

    def of(self, batch: Batch) -> Integers:
        cell = self._slots[0].of(batch[self.keys[0]])
        for key, slots in zip(self.keys[1:], self._slots[1:], strict=True):
            cell = cell * np.int32(len(slots)) + slots.of(batch[key])
        return cell

    def approved(self, decision: Decision) -> Floats:
        """The share of each cell."""
        return decision.approves(self._typical[decision.key])
