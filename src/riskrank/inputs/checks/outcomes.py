"""The actual: its labels become 0 and 1, its rates become totals, and periods without one are set apart."""

import numpy as np

from riskrank.inputs.book import Note
from riskrank.inputs.checks.codes import count_codes, has_label, recoded, table_of
from riskrank.inputs.checks.digits import last_places
from riskrank.inputs.checks.draft import Draft
from riskrank.inputs.checks.periods import periods_of
from riskrank.inputs.checks.tally import Mask, Test, each, every_row, tally, with_constant
from riskrank.inputs.labels import levels_of, outcomes_of
from riskrank.inputs.readers.numbers import is_blank
from riskrank.inputs.wanted import outcome_keys
from riskrank.inputs.wording import listed
from riskrank.ranking.rows import Batch, Floats

PENDING = "pending"
"""A column that is 1 on the rows of periods with no outcome yet, if there are any."""


def has_outcome(batch: Batch) -> Mask:
    return batch[PENDING] == 0 if PENDING in batch else every_row(batch)


def read_outcomes(draft: Draft, must_occur: bool) -> None:
    """Leave numbers in ``actual`` and ``exposure``, with the actual as a total for its row."""
    settings = draft.settings
    if "actual" in draft.labels:
        _read_labels(draft, must_occur)
    if "actual" not in draft.columns:
        draft.rows = with_constant(draft.rows, "actual", np.nan)
    if "exposure" not in draft.columns:
        draft.rows = with_constant(draft.rows, "exposure", 1.0)
    elif settings.actual_as == "rate" and "actual" in draft.columns:
        _multiply_rates(draft)


def _read_labels(draft: Draft, must_occur: bool) -> None:
    events, kept, texts = draft.settings.event, draft.labels.pop("actual"), draft.source.labels["actual"]
    outcomes = outcomes_of(texts, kept, draft.columns["actual"].name, events, must_occur)
    draft.rows = recoded(draft.rows, {"actual": table_of(outcomes)})
    others, _ = levels_of([text for text, outcome in zip(kept, outcomes, strict=True) if outcome == 0])
    if len(events) > 1 and len(others) > 1:
        message = f"In {draft.name('actual')}, all of {listed(others)} count as no event."
        draft.warn("several_non_events", f"{message} Leave out any whose outcome is not yet known with --exclude.")


def _multiply_rates(draft: Draft) -> None:
    # A count that was saved as a rounded rate is restored, and a developed count such as 1.05 is left alone.
    most_change = np.inf if draft.settings.trials else 0.0 if draft.settings.predicts.is_money else 0.01

    def compute(batch: Batch) -> Batch:
        rate, exposure = batch["actual"], batch["exposure"]
        with np.errstate(invalid="ignore", over="ignore"):
            total = np.where(np.isfinite(rate + exposure), rate * exposure, rate)
            total[np.isnan(rate) & (exposure == 0)] = 0.0
            rounding = np.minimum(last_places(rate) / 2 * exposure + 1e-6 * total, most_change * total)
            return {"actual": np.where(np.abs(total - np.rint(total)) <= rounding, np.rint(total), total)}

    draft.rows = draft.rows.extend(compute, ["actual", "exposure"], ["actual"])
    message = f"{draft.name('actual')} was read as a rate, and multiplied by {draft.name('exposure')}."
    draft.notes.append(Note("actual_as_rate", message))


def set_aside_pending(draft: Draft, outcome_optional: bool) -> tuple[str, ...]:
    """Give an actual of 0 to rows that cannot have one yet. Returns the periods in which every outcome is blank."""
    is_known = each("actual", _is_filled)
    if outcome_optional and not tally(draft.rows, {"known": is_known})["known"]:
        draft.has_outcome = False
        _zero_outcomes(draft, every_row)
        return ()
    if "period" not in draft.columns:
        return ()
    texts = draft.labels["period"]
    known = count_codes(draft.rows, {"period": texts}, is_known)["period"]
    if not known.any() or all(count or is_blank(text) for text, count in zip(texts, known, strict=False)):
        return ()
    levels, codes = periods_of(texts, draft.declared_order("period"), draft.settings)
    present = count_codes(draft.rows, {"period": texts})["period"]
    with_rows, with_outcomes = (
        {code for code, count in zip(codes, counts, strict=False) if count and code >= 0} for counts in (present, known)
    )
    if not (pending := with_rows - with_outcomes):
        return ()
    periods = tuple(levels[int(code)] for code in sorted(pending))
    message = f"Every outcome is blank in {listed(periods)}."
    if draft.settings.blank_as_zero:
        draft.warn("blank_periods", f"{message} These were read as zero. If they are not known yet, exclude them.")
        return ()
    draft.notes.append(Note("no_outcome_yet", f"{message} Those rows count only where no outcome is needed."))
    is_pending = has_label("period", [code in pending for code in codes])
    draft.rows = draft.rows.extend(lambda batch: {PENDING: is_pending(batch).astype(float)}, ["period"], [PENDING])
    _zero_outcomes(draft, is_pending)
    return periods


def _is_filled(values: Floats) -> Mask:
    return ~np.isnan(values)


def _zero_outcomes(draft: Draft, is_pending: Test) -> None:
    keys = [key for key in (*outcome_keys(draft.settings), "claims") if key in draft.rows.columns]

    def compute(batch: Batch) -> Batch:
        pending = is_pending(batch)
        # A severity model has no claims to count yet, so each row counts once.
        return {key: np.where(pending, float(key == "exposure"), batch[key]) for key in keys}

    draft.rows = draft.rows.extend(compute, draft.rows.columns, keys)
