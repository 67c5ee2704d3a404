"""The sum behind every Gini and AUC, and its merge."""

from collections.abc import Sequence

import numpy as np

from riskrank.ranking.compiling import kernel
from riskrank.ranking.groups import Groups, Job
from riskrank.ranking.rows import Floats, Integers
from riskrank.ranking.walk import Attachment, Slice

Summary = tuple[float, float, float]
"""Total actual, total exposure, and their balance."""


@kernel
def summarise(actual: Floats, exposure: Floats) -> Summary:
    """Summarise groups in ascending order. The balance is the sum over i, j of e_i y_j sign(j - i)."""
    total_actual = total_exposure = moment = 0.0
    for group in range(len(actual)):
        moment += actual[group] * (2.0 * total_exposure + exposure[group])
        total_actual += actual[group]
        total_exposure += exposure[group]
    return total_actual, total_exposure, moment - total_actual * total_exposure


def merge(summaries: Sequence[Summary]) -> Summary:
    """Merge consecutive slices. Seen from another slice, a slice is one group."""
    if len(summaries) == 1:
        return summaries[0]
    actual, exposure, balances = np.array(summaries).T.copy()
    total_actual, total_exposure, between = summarise(actual, exposure)
    return total_actual, total_exposure, between + float(balances.sum())


@kernel
def _summarise_runs(actual: Floats, exposure: Floats, starts: Integers) -> Floats:
    summaries = np.empty((3, len(starts) - 1))
    for run in range(len(starts) - 1):
        start, end = starts[run], starts[run + 1]
        summaries[0, run], summaries[1, run], summaries[2, run] = summarise(actual[start:end], exposure[start:end])
    return summaries


def _part(groups: Groups, actual: Floats, exposure: str) -> Floats:
    """This slice's part of each level's balance."""
    actuals, _, balances = _summarise_runs(actual, groups.sums[exposure], groups.starts)
    balances[0] += actuals[0] * groups.before.get(exposure, 0.0)
    balances[-1] -= actuals[-1] * groups.after.get(exposure, 0.0)
    by_level = np.zeros(groups.level_count)
    by_level[groups.levels] = balances
    return by_level


def balance(exposure: str = "exposure") -> Job[Floats]:
    """The balance of each level, against the column ``exposure``."""
    return Job(("actual", exposure), lambda groups: _part(groups, groups.sums["actual"], exposure))


EXPECTED_BALANCE: Job[Floats] = Job(
    ("exposure",), lambda groups: _part(groups, groups.key * groups.sums["exposure"], "exposure")
)
"""The balance if every actual were just as predicted."""


@kernel
def _terms(group: Integers, actual: Floats, exposure: Floats, actual_lead: Floats, exposure_lead: Floats) -> Floats:
    terms = np.empty(len(group))
    for row in range(len(group)):
        terms[row] = actual[row] * exposure_lead[group[row]] - exposure[row] * actual_lead[group[row]]
    return terms


def balance_terms(name: str, exposure: str = "exposure") -> Attachment:
    """Attach each row's part in the balance: the sum over all the pairs that include it."""

    def compute(piece: Slice) -> list[Floats]:
        leads = piece.groups.lead("actual"), piece.groups.lead(exposure)
        return [_terms(piece.group, piece.rows["actual"], piece.rows[exposure], *leads)]

    return Attachment((name,), compute, sums=("actual", exposure))


@kernel
def gini_changes(
    actual: Floats,
    exposure: Floats,
    term: Floats,
    level: Integers | None,
    ginis: Floats,
    balances: Floats,
    actuals: Floats,
    exposures: Floats,
) -> Floats:
    """How much each unit adds to the Gini of its level. The last four arguments are by level."""
    changes = np.empty(len(term))
    for row in range(len(term)):
        at = 0 if level is None else level[row]
        without = (actuals[at] - actual[row]) * (exposures[at] - exposure[row])
        changes[row] = ginis[at] - (balances[at] - term[row]) / without
    return changes
