"""With ``--cluster``, a row of negative exposure is netted against the other rows of its policy."""

from collections.abc import Sequence

import numpy as np

from riskrank.inputs.book import Entry, Model, Note
from riskrank.inputs.checks.draft import Draft
from riskrank.inputs.checks.tally import Mask, each, tally
from riskrank.inputs.checks.values import is_negative
from riskrank.inputs.source import CAPPED, POSITION
from riskrank.inputs.wording import amount, counted
from riskrank.ranking.rows import Batch, Floats, Integers, join

MOST_NETTED = 5_000_000
"""Rows of the policies that have a cancellation. They are netted in memory."""
_OUTCOMES = ("actual", "claims", CAPPED)
_ROUNDING = 1e-6


def net_cancellations(draft: Draft, models: Sequence[Model]) -> None:
    settings = draft.settings
    if not settings.cluster or settings.trials or "exposure" not in draft.columns:
        return
    is_cancellation = each("exposure", is_negative)
    if not (found := tally(draft.rows, {"": is_cancellation})[""]):
        return
    rated = [model.column for model in models if not model.is_score]
    totals = (rated if settings.predicted_as == "total" else []) + (["premium"] * (settings.premium_as == "total"))
    _refuse_unstated_totals(draft, [key for key in (*rated, "premium") if key in draft.columns and key not in totals])
    summed = [key for key in ("exposure", *_OUTCOMES, *totals) if key in draft.rows.columns]
    policy = [key for key in ("cluster", "holdout", "weight") if key in draft.rows.columns]
    terms = [key for key in ("period", *(model.column for model in models)) if key in draft.columns.keys() - totals]
    table = _policies_with_cancellations(draft, [POSITION, *summed, *policy, *terms])
    # A cancellation undoes the rows that were rated like it. If there are none, it shortens the whole policy.
    for alike in ([*policy, *terms], policy):
        table = _netted(table, alike, summed)
    if (left := table[POSITION][table["exposure"] < 0]).size:
        remedy = f"Add the rows that it cancels, or check {draft.name('cluster')}."
        is_left = each(POSITION, lambda positions: np.isin(positions, left))
        draft.enforce(("exposure", is_left, "cancels more than its policy has", remedy))
    _replace_rows(draft, table, summed)
    message = (
        f"Negative {draft.name('exposure')} on {counted(found.rows, 'row')}, {amount(found.exposure)} in all, was "
        f"netted against the other rows with the same {draft.name('cluster')}."
    )
    draft.notes.append(Note("cancellations", message, "note", found.rows, found.actual, found.exposure))
    draft.entries.append(Entry("Cancellations, netted against their policies", -found.rows, 0.0, 0.0))


def _refuse_unstated_totals(draft: Draft, keys: Sequence[str]) -> None:
    for key in keys:

        def is_refund(batch: Batch, key: str = key) -> Mask:
            return (batch["exposure"] < 0) & (batch[key] < 0)

        option = "--premium-as" if key == "premium" else "--predicted-as"
        remedy = f"A rate stays positive there. If it is each row's total, pass {option} total."
        draft.enforce((key, is_refund, "is negative for a cancellation", remedy))


def _policies_with_cancellations(draft: Draft, keys: Sequence[str]) -> Batch:
    parts = draft.rows.scan(lambda batch: np.unique(batch["cluster"][batch["exposure"] < 0]), ["cluster", "exposure"])
    policies = np.unique(np.concatenate(parts))
    is_affected = each("cluster", lambda clusters: _found_in(policies, clusters)[1])
    if (affected := tally(draft.rows, {"": is_affected})[""]).rows > MOST_NETTED:
        remedy = f"At most {MOST_NETTED:,} such rows can be netted. Sum the rows by policy first."
        draft.refuse("cluster", affected, "has a cancellation", remedy)

    def pick(batch: Batch) -> Batch:
        chosen = is_affected(batch)
        return {key: values[chosen] for key, values in batch.items()}

    table = join(draft.rows.scan(pick, keys))
    order = table[POSITION].argsort()
    return {key: values[order] for key, values in table.items()}


def _netted(table: Batch, alike: Sequence[str], summed: Sequence[str]) -> Batch:
    """Fold the cancellations into the rows that are alike, wherever those have enough exposure."""
    _, group = np.unique(np.nan_to_num([table[key] for key in alike], nan=-1), axis=1, return_inverse=True)
    group, exposure = group.ravel(), table["exposure"]
    written, cancelled = (np.bincount(group, np.maximum(sign * exposure, 0)) for sign in (1, -1))
    is_covered = (cancelled <= written * (1 + _ROUNDING))[group]
    folded = is_covered & (exposure < 0)
    share = np.divide(exposure, written[group], out=np.zeros(len(group)), where=exposure > 0)
    # Claims stay whole: those on a cancellation, often reversals, go to the row that has the most.
    order = np.lexsort((-table["actual"], exposure <= 0, group))
    takes_claims = np.zeros(len(group))
    takes_claims[order[np.diff(group[order], prepend=-1) > 0]] = 1
    netted = dict(table)
    for key in summed:
        moved = np.bincount(group, table[key] * folded)[group]
        net = table[key] + moved * (takes_claims if key in _OUTCOMES else share)
        netted[key] = np.where(np.abs(net) <= _ROUNDING * np.abs(table[key]), 0.0, net)
    return {key: values[~folded] for key, values in netted.items()}


def _replace_rows(draft: Draft, table: Batch, summed: Sequence[str]) -> None:
    def compute(batch: Batch) -> Batch:
        at, is_netted = _found_in(table[POSITION], batch[POSITION])
        netted = batch | {key: np.where(is_netted, table[key][at], batch[key]) for key in summed}
        return {key: values[batch["exposure"] >= 0] for key, values in netted.items()}

    draft.rows = draft.rows.rebuild(compute, draft.rows.columns)


def _found_in(ascending: Floats, values: Floats) -> tuple[Integers, Mask]:
    at = np.minimum(ascending.searchsorted(values), len(ascending) - 1)
    return at, ascending[at] == values
