"""Prices, approvals and errors across groups of customers, each against a reference group."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from operator import itemgetter
from typing import Any, Literal, NamedTuple

import numpy as np

from riskrank.errors import InputError, UndefinedError
from riskrank.inference.intervals import ROUNDING
from riskrank.inference.limits import Limits
from riskrank.inference.tabulation import Layout, Tabulation, Terms, Total
from riskrank.inputs.arrays.columns import ArrayLike, all_within, as_labels, check_aligned
from riskrank.inputs.arrays.sample import Direction
from riskrank.inputs.book import Factor
from riskrank.inputs.labels import MISSING
from riskrank.measures.decisions import ByCutoff, ByShare, Cells, Decision, Ranked, edge_jobs
from riskrank.measures.outcomes import Outcomes, from_arrays, times_exposure
from riskrank.measures.premiums import off_balance
from riskrank.measures.ranked import NO_EXPOSURE
from riskrank.ranking.levels import Levels
from riskrank.ranking.ratios import over
from riskrank.ranking.rows import Batch, Rows
from riskrank.ranking.walk import walk
from riskrank.records import Estimate, Record, Value
from riskrank.scalars import finite_number, fraction

MOST_GROUPS = 250
_LEAST_GAP = 0.01
"""A ratio nearer to 1 than this is on neither side of it."""
Gap = Literal["widens", "narrows", "reverses", "no clear change"]


class Group(Record, kw_only=True):
    """One group under one model, and for events under one decision. What does not apply is None."""

    factor: str
    level: str
    reference: str
    approval: Value = None
    """The share of all cases that is approved."""
    cutoff: Value = None
    exposure: float
    rate: Estimate | None = None
    """The group's approval rate, or its mean prediction by exposure."""
    ratio: Estimate | None = None
    """That over the reference group's."""
    ratio_before: Value = None
    """The ratio under the model or premium that this model is compared with."""
    ratio_change: Estimate | None = None
    """The ratio over the ratio before."""
    gap: Gap | None = None
    actual_to_expected: Estimate | None = None
    actual_to_expected_ratio: Estimate | None = None
    """That over the reference group's."""
    loss_ratio: Estimate | None = None
    new_loss_ratio: Estimate | None = None
    premium_change: Estimate | None = None
    good_declined: Estimate | None = None
    """The share of non-events that is declined: the false positive rate."""
    bad_approved: Estimate | None = None
    """The share of events that is approved: the false negative rate."""


def group_ratios(
    actual: ArrayLike | None,
    predicted: ArrayLike,
    exposure: ArrayLike | None = None,
    *,
    group: ArrayLike,
    reference: object = None,
    approval: float | None = None,
    cutoff: float | None = None,
    against: ArrayLike | None = None,
    premium: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    cluster: ArrayLike | None = None,
    higher_is: Direction = "riskier",
    trials: ArrayLike | None = None,
    event: object = None,
) -> dict[Any, Group]:
    """For each label in ``group``, its mean prediction over the ``reference`` group's, by default the largest.

    With ``approval`` or ``cutoff``, the ratio is of approval rates, and error rates are added. ``against`` is another
    model, to see whether the gap widens. ``premium``, a rate, adds loss ratios and the premium change. Intervals are at
    95%, and a ratio's is taken on the log scale. With an ``actual`` of None, the figures that rest on it are None.

    Raises ``InputError`` for a missing value, an absent reference, or more than 250 groups.

    >>> groups = group_ratios(None, [1, 2, 3, 4, 5, 6], group=list("aabaab"), approval=0.5)
    >>> groups["b"].rate.value, groups["b"].ratio.value, groups["b"].reference
    (0.5, 1.0, 'a')
    """
    decides = approval is not None or cutoff is not None
    if decides and not (exposure is premium is None and None in (approval, cutoff)):
        raise InputError("Give approval or cutoff, for events, or else exposure and premium, for prices.")
    if higher_is == "safer" and not decides:
        raise InputError("A score where higher is safer has no mean price. Give approval or cutoff.")
    given = {"predicted": predicted, "against": against, "premium": premium}
    keys = {name: column for name, column in given.items() if column is not None}
    labels, codes = as_labels(group, "group")
    if reference is not None and reference not in labels:
        raise InputError(f"reference is {reference!r}, which is not in group. Name one such as {labels[0]!r}.")
    check_aligned({"predicted": predicted, "group": group})
    rows, outcomes = from_arrays(
        actual, keys, exposure, sample_weight, cluster, higher_is, trials, event, events_only=decides, group=codes
    )
    names = tuple(map(str, labels))
    factor = Factor("group", "group", names, reference=None if reference is None else names[labels.index(reference)])
    groups, rival = Grouping(rows, factor, outcomes), None if against is None else "against"

    def deciding(key: str) -> Decision:
        if approval is None:
            return ByCutoff(key, finite_number(cutoff, "cutoff"), higher_is == "safer")
        share = fraction(approval, "approval")
        return Ranked(key, walk(rows, key, edge_jobs([share])).results).deciding(share)

    if decides:
        are_rates = all(rows.scan(lambda batch: all_within(batch["predicted"], 0.0, 1.0), ["predicted"]))
        found = groups.approvals([Choice(deciding("predicted"), deciding(rival) if rival else None)], are_rates)
    else:
        base = None if premium is None else "premium"
        found = groups.prices("predicted", rival or base, base)
    return {labels[names.index(each.level)]: each.stored() for each in found}


class Choice(NamedTuple):
    """A model's decision, and the one that it is compared with."""

    new: Decision
    old: Decision | None


@dataclass(frozen=True)
class Grouping:
    """The rows of a study, divided by a factor with levels. ``no_errors`` says why rows give no intervals."""

    rows: Rows
    factor: Factor
    outcomes: Outcomes | None
    no_errors: str | None = None

    def __post_init__(self) -> None:
        if len(self._names) > MOST_GROUPS:
            problem = f"{self.factor.name} has {len(self._names):,} groups, and at most {MOST_GROUPS} can be compared"
            raise InputError(f"{problem}. Combine the small ones.")

    def prices(self, key: str, against: str | None, base: str | None, rate_change: float = 0.0) -> list[Group]:
        """From the columns of the model's rate, of the rate that it is compared with, and of the current premium."""
        given = {"expected": key, "before": against, "premium": base}
        keys = {name: column for name, column in given.items() if column}
        table = self._table({name: times_exposure(column) for name, column in keys.items()}, [*keys.values()])
        reference, sums, expected = self._reference(table), _by_level(table), table.total("expected")
        divisors = {"rate": "exposure", "ratio_change": "before"}
        means = {name: expected / table.total(term) for name, term in divisors.items() if term in sums}
        errors = table.errors(means | (_premium_shifts(expected, table.total("premium")) if base else {}))
        figures = {name: Limits.logarithmic(mean.value, errors[name]) for name, mean in means.items()}
        figures["ratio"] = figures["rate"].over_part(reference)
        observed = self._level(sums, reference)
        if base:
            factor = off_balance(sums["premium"].sum(), sums["expected"].sum(), rate_change)
            change, outside = over(factor * sums["expected"], sums["premium"]), np.nan_to_num(errors["book"].se) ** 2
            se = change * np.sqrt(errors["own"].se ** 2 + (outside.sum() - outside))
            figures["premium_change"] = Limits(
                *np.subtract(Limits.logarithmic(change, replace(errors["own"], se=se)), 1)
            )
            if self.outcomes:
                observed["loss_ratio"] = self.outcomes.limits(sums).per(sums["premium"])
                observed["new_loss_ratio"] = observed["actual_to_expected"].per(factor)
        return self._groups(sums, reference, figures, observed)

    def approvals(self, choices: Sequence[Choice], are_rates: bool) -> list[Group]:
        """For each of one model's decisions in turn. The cells grow with their square, so pass a few at a time."""
        cells, key = Cells([each for choice in choices for each in choice if each]), choices[0].new.key
        table = self._table({"expected": times_exposure(key)} if are_rates else {}, cells.keys, cells)
        cases, events = table.total("exposure"), table.total("actual") if self.outcomes else None
        wholes = {"rate": cases} | ({"good_declined": cases - events, "bad_approved": events} if events else {})
        means: dict[tuple[Choice | None, str], Total] = {(None, name): whole for name, whole in wholes.items()}
        for choice in choices:
            shares = cells.approved(choice.new)
            parts = {"rate": table.total("exposure", shares)}
            if events:
                parts["good_declined"] = table.total("exposure", 1 - shares) - table.total("actual", 1 - shares)
                parts["bad_approved"] = table.total("actual", shares)
            means |= {(choice, name): part / wholes[name] for name, part in parts.items()}
            if choice.old:
                means[choice, "ratio_change"] = parts["rate"] / table.total("exposure", cells.approved(choice.old))
        errors, reference, sums = table.errors(means), self._reference(table), _by_level(table)
        with np.errstate(all="ignore"):  # Kish's effective sample size, of rows or of clusters.
            units = {name: (whole.value / errors[None, name].se) ** 2 for name, whole in wholes.items()}
        observed, found = self._level(sums, reference), []
        for choice in choices:
            own = {name: (mean.value, errors[choice, name]) for (of, name), mean in means.items() if of == choice}
            figures = {name: Limits.binomial(*own[name], units[name]) for name in wholes}
            # Where all of a group are approved, or none, the log scale gives no margin.
            rate = np.where(own["rate"][1].se > ROUNDING, Limits.logarithmic(*own["rate"]), figures["rate"])
            figures["ratio"] = Limits(*rate).over_part(reference)
            if choice.old:
                figures["ratio_change"] = Limits.logarithmic(*own["ratio_change"])
            if isinstance(choice.new, ByShare):
                decided = {"approval": choice.new.approval}
            else:
                approved = table.total("exposure", cells.approved(choice.new)).value.sum()
                decided = {"approval": approved / cases.value.sum(), "cutoff": choice.new.cutoff}
            found += [group.replace(**decided) for group in self._groups(sums, reference, figures, observed)]
        return found

    @property
    def _names(self) -> tuple[str, ...]:
        return self.factor.levels or ()

    def _table(self, terms: Terms, reads: Sequence[str], cells: Cells | None = None) -> Tabulation:
        terms = {"exposure": itemgetter("exposure"), **terms, **(self.outcomes.terms if self.outcomes else {})}
        reads = ["exposure", *reads, *(self.outcomes.reads if self.outcomes else ())]
        layout = Layout(reads, terms, levels=Levels(self.factor.column, len(self._names)))
        return Tabulation(self.rows, layout._replace(cell_count=cells.count, cell_of=cells.of) if cells else layout)

    def _reference(self, table: Tabulation) -> int:
        sizes = {name: size for name, size in zip(self._names, table.total("exposure").value, strict=True) if size > 0}
        if not sizes:
            raise UndefinedError(NO_EXPOSURE)
        largest = max(sizes, key=lambda name: (name != MISSING, round(sizes[name] / max(sizes.values()), 9)))
        if self.factor.reference and self.factor.reference not in sizes:
            problem = f"The reference {self.factor.reference!r} is not among the groups of {self.factor.name} in use"
            raise InputError(f"{problem}. Name one such as {largest!r}.")
        return self._names.index(self.factor.reference or largest)

    def _level(self, sums: Batch, reference: int) -> dict[str, Limits]:
        if not (self.outcomes and "expected" in sums):
            return {}
        level = self.outcomes.limits(sums).per(sums["expected"])
        return {"actual_to_expected": level, "actual_to_expected_ratio": level.over_part(reference)}

    def _groups(
        self, sums: Batch, reference: int, figures: Mapping[str, Limits], observed: Mapping[str, Limits]
    ) -> list[Group]:
        """``observed`` are the figures whose limits are those of a sum of claims."""
        if "ratio_change" in figures:
            figures = {**figures, "ratio_change": figures["ratio_change"].over_part(reference)}
        no_limits, groups = self.outcomes.no_limits if self.outcomes else None, []
        for at in np.flatnonzero(sums["exposure"]).tolist():
            own: dict[str, Any] = {name: limits.at(at, self.no_errors) for name, limits in figures.items()}
            own |= {name: limits.at(at, no_limits) for name, limits in observed.items()}
            if at != reference:
                own |= _gap(own["ratio"], own.get("ratio_change"))
            own |= {"factor": self.factor.name, "level": self._names[at], "reference": self._names[reference]}
            groups.append(Group(exposure=sums["exposure"][at], **own))
        return groups


def _premium_shifts(expected: Total, premium: Total) -> dict[str, Total]:
    """How a group's rows move the log of the book's off-balance factor, and the log of the group's own new premium.

    The rows of every other group move that group's new premium too, through the factor.
    """
    with np.errstate(all="ignore"):
        book = premium * (1 / premium.value.sum()) - expected * (1 / expected.value.sum())
        return {"book": book, "own": book - (premium * (1 / premium.value) - expected * (1 / expected.value))}


def _by_level(table: Tabulation) -> Batch:
    return {term: sums.sum(axis=1) for term, sums in table.sums.items()}


def _gap(ratio: Estimate | None, change: Estimate | None) -> dict[str, Any]:
    """The ratio before, and what has clearly become of its distance from 1."""
    if not (ratio and ratio.value and change and change.value):
        return {}
    before = ratio.value / change.value
    if change.low is None or change.high is None:
        return {"ratio_before": before}
    if change.low - ROUNDING <= 1 <= change.high + ROUNDING:
        return {"ratio_before": before, "gap": "no clear change"}
    now, then = np.log([ratio.value, before])
    is_wider, has_crossed = abs(now) > abs(then), now * then < 0 and min(abs(now), abs(then)) > _LEAST_GAP
    return {"ratio_before": before, "gap": "reverses" if has_crossed else "widens" if is_wider else "narrows"}
