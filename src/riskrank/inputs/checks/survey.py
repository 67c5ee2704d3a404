"""The book's totals: those that cannot be used, the odd rows in them, and how they follow from what was read."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from riskrank.errors import InputError
from riskrank.inputs.book import Entry, Grain, Note
from riskrank.inputs.checks.draft import Draft
from riskrank.inputs.checks.outcomes import has_outcome
from riskrank.inputs.checks.tally import Mask, Tally, Test, each, every_row, tally
from riskrank.inputs.checks.values import MOSTLY_PERCENT, adds_nothing, is_negative
from riskrank.inputs.wording import amount, counted
from riskrank.ranking.rows import Batch


@dataclass(frozen=True)
class Survey:
    """Amounts are weighted."""

    judged: Tally
    """The rows with an outcome; with a split, those of the holdout."""
    idle: Tally
    unexposed: Tally
    """Rows with an actual and no exposure."""
    grain: Grain


def _is_pending(batch: Batch) -> Mask:
    return ~has_outcome(batch)


def _is_other_sample(batch: Batch) -> Mask:
    return (batch["holdout"] == 0) & ~_is_pending(batch) if "holdout" in batch else ~every_row(batch)


def _is_judged(batch: Batch) -> Mask:
    return ~(_is_pending(batch) | _is_other_sample(batch))


def survey(draft: Draft) -> Survey:
    """Refuse totals that cannot be used, note odd rows, and say what a row is."""
    target = draft.settings.predicts
    claims = "exposure" if target.denominator == "claims" else "actual"
    parts: dict[str, Test] = {"judged": _is_judged, "others": _is_other_sample, "pending": _is_pending}
    oddities: dict[str, Test] = {
        "idle": adds_nothing,
        "unexposed": lambda batch: (batch["exposure"] == 0) & ~adds_nothing(batch),
        "negative": each("actual", is_negative),
        "group-like": each(claims, (lambda loss: loss > 0) if target.is_price else (lambda count: count >= 2)),
    }
    if target.kind == "shares":
        oddities["above 1"] = each("actual", lambda shares: shares > 1)
        oddities["percent-like"] = each("actual", lambda shares: shares > MOSTLY_PERCENT)
        oddities["positive"] = each("actual", lambda shares: shares > 0)
    found = tally(draft.rows, parts | oddities)
    _refuse_totals(draft, found)
    if target.kind == "shares":
        _check_shares(draft, found)
    else:
        _note_oddities(draft, found)
    plain = tally(draft.rows, parts, weighted=False) if draft.settings.weight else found
    for part, reason in (("pending", "No outcome yet"), ("others", "Outside the holdout")):
        if plain[part]:
            draft.write_off(reason, plain[part])
    if draft.settings.weight:
        _restate(draft, f"Weighted by {draft.columns['weight'].name}", found["judged"])
    return Survey(found["judged"], found["idle"], found["unexposed"], _grain(draft, found))


def close_reconciliation(draft: Draft, found: Survey) -> None:
    used, settings = found.judged, draft.settings
    if settings.predicts.is_events and not settings.trials and (not settings.outcome or "exposure" in draft.columns):
        used = tally(draft.rows, {"judged": _is_judged})["judged"]
        _restate(draft, "Each row at risk is one case, and at most one event", used)
    draft.entries.append(Entry("Used", found.judged.rows, used.actual, used.exposure, "used"))


def _restate(draft: Draft, reason: str, now: Tally) -> None:
    actual, exposure = np.sum([(entry.actual, entry.exposure) for entry in draft.entries], axis=0).tolist()
    draft.entries.append(Entry(reason, 0, now.actual - actual, now.exposure - exposure))


def _refuse_totals(draft: Draft, found: Mapping[str, Tally]) -> None:
    judged, settings = found["judged"], draft.settings
    if not judged and found["pending"]:
        raise InputError("No row that is to be validated has an outcome yet. Follow them with riskrank monitor.")
    if not judged:
        raise InputError("--drop-missing leaves no rows to validate. Fill in the missing values.")
    amounts = " or ".join(draft.name(key) for key in ("actual", "exposure", "weight") if key in draft.columns)
    if not math.isfinite(judged.actual + judged.exposure):
        raise InputError(f"Column {amounts} is too large to add up. Check the units.")
    if judged.exposure == 0 and settings.predicts.denominator != "claims":
        names = " or ".join(draft.name(key) for key in ("exposure", "weight") if key in draft.columns)
        raise InputError(
            f"Column {names} is zero on every {'holdout ' if settings.split else ''}row. Check the column."
        )
    for part, where in (
        (judged, " on the holdout" if settings.split else ""),
        (found["others"], " outside the holdout"),
    ):
        if part.actual < 0 and not settings.predicts.is_credit:
            raise InputError(
                f"Column {draft.name('actual')} adds up to {amount(part.actual)}{where}, and a negative total cannot "
                "be ranked. If the ledger shows payments as negative, reverse their sign."
            )


def _check_shares(draft: Draft, found: Mapping[str, Tally]) -> None:
    if 2 * found["percent-like"].rows > found["positive"].rows:
        remedy = "A share such as 45% is written 0.45: divide percentages by 100, or amounts by their balance."
        draft.refuse("actual", found["percent-like"], "is far above 1", remedy)
    if outside := found["negative"] + found["above 1"]:
        message = (
            f"{draft.name('actual')} is below 0 on {counted(found['negative'].rows, 'row')} and above 1 on "
            f"{counted(found['above 1'].rows, 'row')}. Those values are kept."
        )
        draft.notes.append(Note("shares_outside", message, "note", outside.rows, outside.actual, outside.exposure))


def _note_oddities(draft: Draft, found: Mapping[str, Tally]) -> None:
    is_event = draft.settings.predicts.is_events
    if part := found["unexposed"]:
        fate = (
            "with a probability of zero" if is_event else "in the totals and curves; measures of rates leave them out"
        )
        message = (
            f"{draft.name('exposure')} is zero on {counted(part.rows, 'row')} with {amount(part.actual)} "
            f"of {draft.name('actual')}. Such rows are kept {fate}."
        )
        draft.warn("zero_exposure", message, part)
    if part := found["negative"]:
        fate = "count as having no event" if is_event else "are kept, as recoveries"
        message = f"{draft.name('actual')} is negative on {counted(part.rows, 'row')}, {amount(part.actual)} in all."
        draft.warn("negative_actual", f"{message} Such rows {fate}.", part)


def _grain(draft: Draft, found: Mapping[str, Tally]) -> Grain:
    settings, target = draft.settings, draft.settings.predicts
    if settings.trials or settings.rows or target.kind == "shares":
        return "trials" if settings.trials else settings.rows or "policies"
    active = found["judged"].rows + found["others"].rows - found["idle"].rows
    share, sign = (0.9, "nearly all have a loss") if target.is_price else (0.5, "most hold several claims")
    if found["group-like"].rows <= share * active or active <= 0:
        return "policies"
    groups = "--trials" if target.is_events else "--rows groups"
    message = (
        f"The rows look like groups of policies: {sign}. Figures that hold only for single policies are "
        f"withheld until you pass --rows policies or {groups}."
    )
    draft.warn("rows_unclear", message)
    return "unclear"
