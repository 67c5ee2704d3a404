"""Swap sets: whom one model approves and the other does not, and the bad cases that this avoids."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from operator import itemgetter
from typing import Any, Literal, NamedTuple

import numpy as np

from riskrank.errors import UndefinedError
from riskrank.inference.intervals import Interval, paired, symmetric
from riskrank.inference.measure import Jobs
from riskrank.inference.study import Conventions
from riskrank.inference.tabulation import Layout, Tabulation, Terms, Total
from riskrank.inference.variance import Error
from riskrank.inputs.arrays.columns import ArrayLike
from riskrank.inputs.arrays.sample import Direction
from riskrank.measures.decisions import ByShare, Cells, Ranked, edge_jobs
from riskrank.measures.line import coarse_ranking
from riskrank.measures.outcomes import Outcomes, from_arrays
from riskrank.measures.ranked import NO_EXPOSURE
from riskrank.ranking.groups import Groups
from riskrank.ranking.rows import Floats, Rows
from riskrank.ranking.walk import walk
from riskrank.records import Difference, Estimate, Record, Value, records_of
from riskrank.scalars import fraction

SetName = Literal["both", "in", "out", "neither"]
_WINDOW = 0.05
"""The bad rate at an edge is that of this share of the cases on each side."""


class SwapSet(Record):
    """The cases that both models approve, or the challenger alone ("in"), the champion alone ("out") or neither."""

    set: SetName
    cases: float
    events: Value = None
    bad_rate: Estimate | None = None
    balance: Value = None
    bad_balance: Value = None
    good_balance: Value = None


class Swap(Record):
    """What changes when a challenger, in place of the champion, approves the share ``approval`` of the cases."""

    approval: float
    sets: list[SwapSet]
    events_avoided: Difference | None = None
    """The events that are swapped out, less those swapped in."""
    bad_balance_avoided: Difference | None = None
    more_approved: Estimate | None = None
    """How many more cases than the champion the challenger can approve, without passing the champion's bad rate."""

    def __getitem__(self, name: SetName) -> SwapSet:
        return {each.set: each for each in self.sets}[name]


def swap_set(
    actual: ArrayLike | None,
    predicted_a: ArrayLike,
    predicted_b: ArrayLike,
    *,
    approval: float,
    balance: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    cluster: ArrayLike | None = None,
    higher_is: Direction = "riskier",
    trials: ArrayLike | None = None,
    event: object = None,
) -> Swap:
    """What changes when the challenger a, in place of the champion b, approves the safest share ``approval``.

    A tie at the edge is approved pro rata, and the two models' shares of a row multiply. ``balance`` is one case's
    money at risk. If only one model is a score where higher is safer, negate it. The intervals are paired, at 95%, and
    allow for the edges being estimated. With an ``actual`` of None, the figures that rest on it are None.

    Raises ``InputError`` for a missing value, or an outcome that is not one of two classes.

    >>> swap = swap_set([0, 1, 0, 1], [1, 3, 2, 4], [1, 2, 3, 4], approval=0.5)
    >>> swap["in"].cases, swap["in"].events, swap["out"].events, swap.events_avoided.value
    (1.0, 0.0, 1.0, 1.0)
    """
    approvals = [fraction(approval, "approval")]
    keys = {"predicted_a": predicted_a, "predicted_b": predicted_b}
    rows, outcomes = from_arrays(
        actual, keys, None, sample_weight, cluster, higher_is, trials, event, events_only=True, balance=balance
    )
    jobs = swap_jobs(approvals, Conventions("events"))
    model, champion = (Ranked(key, walk(rows, key, jobs).results) for key in keys)
    return swaps(rows, model, champion, approvals, outcomes)[0].stored()


def swap_jobs(approvals: Sequence[float], conventions: Conventions) -> Jobs:
    return {**edge_jobs(approvals), **coarse_ranking(conventions)}


def swaps(
    rows: Rows, model: Ranked, champion: Ranked, approvals: Sequence[float], outcomes: Outcomes | None
) -> list[Swap]:
    """From the rows of a study, which may have ``balance``."""
    contests = [_Contest(model, champion, approval) for approval in approvals]
    cells = Cells([decision for contest in contests for decision in contest.decisions])
    table = Tabulation(rows, _layout(cells, outcomes, has_balance="balance" in rows.columns))
    found = [Swap(contest.approval, contest.sets(table, cells, outcomes)) for contest in contests]
    if outcomes is None:
        return found
    gains = [contest.gains(table, cells) for contest in contests]
    figures = {(at, name): gain for at, own in enumerate(gains) for name, gain in own.items()}
    errors = {} if outcomes.no_limits else table.errors(figures)

    def judged(at: int, contest: _Contest) -> dict[str, Any]:
        events = contest.events_at_stake(table, cells)

        def interval(name: str, method: Callable[[Error], Interval]) -> Callable[[], Interval] | str:
            return outcomes.no_limits or partial(method, replace(errors[at, name], events=events))

        values = {name: float(gain.value[0]) for name, gain in gains[at].items() if name != "bad_rate_gap"}
        avoided = {
            name: Difference.of(partial(float, value), interval(name, partial(paired, value, level=0.95)))
            for name, value in values.items()
        }
        more = Estimate.of(contest.more_approved, interval("bad_rate_gap", contest.more_approved_interval))
        return avoided | {"more_approved": more}

    return [found[at].replace(**judged(at, contest)) for at, contest in enumerate(contests)]


def _layout(cells: Cells, outcomes: Outcomes | None, *, has_balance: bool) -> Layout:
    terms: Terms = {"exposure": itemgetter("exposure")}
    reads = ["exposure", *cells.keys]
    if outcomes:
        terms |= outcomes.terms | {"bad rows": lambda batch: batch["count"] * (batch["actual"] > 0)}
        reads += outcomes.reads
    if has_balance:
        terms["balance"] = lambda batch: batch["balance"] * batch["exposure"]
        terms["bad balance"] = lambda batch: batch["balance"] * batch["actual"]
        reads += ["balance", "actual"]
    return Layout(reads, terms, cells.count, cells.of)


class _Curve:
    """The events against the share of cases approved, both over all the cases. It is straight within a run."""

    def __init__(self, ranked: Ranked) -> None:
        runs: Groups = ranked.taken["coarse"]
        self._key, self._keys, self.cases = ranked.key, runs.key, float(runs.sums["exposure"].sum())
        if not self.cases:
            raise UndefinedError(NO_EXPOSURE)
        self._shares, self._events = (np.append(0, runs.through(name)) / self.cases for name in ("exposure", "actual"))

    def bad_rate(self, low: float, high: float) -> float:
        """Of the cases between two approval rates."""
        return float(np.diff(np.interp([low, high], self._shares, self._events))[0] / (high - low))

    def bad_rate_near(self, approval: float) -> float:
        return self.bad_rate(max(approval - _WINDOW, 0), min(approval + _WINDOW, 1))

    def most_approved(self, bad_rate: float) -> float:
        """The highest approval rate whose bad rate is no more than this."""
        excess = (self._events - max(bad_rate, 0) * self._shares).round(12)
        last = np.flatnonzero(excess <= 0)[-1]
        if last == len(excess) - 1:
            return 1.0
        return float(np.interp(0, excess[last : last + 2], self._shares[last : last + 2]))

    def deciding(self, approval: float) -> ByShare:
        """As near to this approval rate as the runs tell."""
        run = min(self._shares.searchsorted(approval, "right"), len(self._keys)) - 1
        declined = np.interp(approval, self._shares[run : run + 2], [1, 0])
        return ByShare(self._key, approval, self._keys[run], float(declined))


class _Approved(NamedTuple):
    """A decision, with the bad rate of the cases at its edge."""

    decision: ByShare
    edge_rate: float

    def mean(self, table: Tabulation, cells: Cells, term: str, per_event: float = 1.0) -> Total:
        """The term among the approved, over all the cases.

        The share approved is fixed, so a case that comes in pushes out one at the edge. That steadies the figure.
        """
        shares, cases = cells.approved(self.decision), table.total("exposure")
        mean, approved = table.total(term, shares) / cases, table.total("exposure", shares) / cases
        return replace(mean - approved * (self.edge_rate * per_event), value=mean.value)


class _Contest:
    """Two models at one approval rate."""

    def __init__(self, model: Ranked, champion: Ranked, approval: float) -> None:
        self.approval, self._curve, own = approval, _Curve(model), _Curve(champion)
        self._bad_rate = own.bad_rate(0, approval)
        self._most = own.most_approved(self._bad_rate)  # Above the approval rate where the bad rate dips again.
        self._new = _Approved(model.deciding(approval), self._curve.bad_rate_near(approval))
        self._old = _Approved(champion.deciding(approval), own.bad_rate_near(approval))
        matching = max(
            self._curve.most_approved(self._bad_rate), min(approval, _WINDOW)
        )  # A bad rate needs some cases.
        self._matched = _Approved(self._curve.deciding(matching), self._curve.bad_rate_near(matching))
        self.decisions = [each.decision for each in (self._new, self._old, self._matched)]

    def sets(self, table: Tabulation, cells: Cells, outcomes: Outcomes | None) -> list[SwapSet]:
        new, old = cells.approved(self._new.decision), cells.approved(self._old.decision)
        shares: Mapping[SetName, Floats] = {
            "both": new * old,
            "in": new * (1 - old),
            "out": (1 - new) * old,
            "neither": (1 - new) * (1 - old),
        }
        sums = {term: np.array([*shares.values()]) @ own[0] for term, own in table.sums.items()}
        columns: dict[str, Any] = {"set": shares, "cases": sums["exposure"]}
        if "balance" in sums:
            columns["balance"] = sums["balance"]
        if outcomes:
            columns |= {"events": sums["actual"], "bad_rate": outcomes.rates(sums, sums["exposure"])}
        if outcomes and "balance" in sums:
            columns |= {"bad_balance": sums["bad balance"], "good_balance": sums["balance"] - sums["bad balance"]}
        return records_of(SwapSet, columns)

    def gains(self, table: Tabulation, cells: Cells) -> dict[str, Total]:
        def avoided(term: str, per_event: float = 1.0) -> Total:
            old, new = (each.mean(table, cells, term, per_event) for each in (self._old, self._new))
            return (old - new) * self._curve.cases

        old, matched = (
            each.mean(table, cells, "actual") * (1 / each.decision.approval) for each in (self._old, self._matched)
        )
        gains = {"events_avoided": avoided("actual"), "bad_rate_gap": old - matched}
        if "balance" in table.sums:
            lost, events = (table.total(term, self._disputed(cells)).value[0] for term in ("bad balance", "actual"))
            gains["bad_balance_avoided"] = avoided("bad balance", lost / events if events else 0.0)
        return gains

    def events_at_stake(self, table: Tabulation, cells: Cells) -> Floats:
        """How many bad rows the two models treat differently."""
        return table.total("bad rows", np.sign(self._disputed(cells))).value

    def more_approved(self, shift: float = 0.0) -> float:
        return (self._curve.most_approved(self._bad_rate + shift) - self._most) * self._curve.cases

    def more_approved_interval(self, error: Error) -> Interval:
        """The limits of the gap in bad rates, read off the challenger's curve."""
        gap = symmetric(0.0, error, 0, 0.95)
        low, high = self.more_approved(gap.low), self.more_approved(gap.high)
        return Interval(self.more_approved(), (high - low) * gap.se / (gap.high - gap.low), low, high)

    def _disputed(self, cells: Cells) -> Floats:
        return np.abs(cells.approved(self._new.decision) - cells.approved(self._old.decision))
