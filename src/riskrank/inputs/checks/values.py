"""Values that are unreadable, missing or impossible."""

from collections.abc import Collection, Sequence
from functools import reduce
from typing import NoReturn

import numpy as np

from riskrank.errors import InputError
from riskrank.inputs.book import Note
from riskrank.inputs.checks.draft import Draft, Rule
from riskrank.inputs.checks.tally import Mask, Tally, Test, each, fill_blanks, keep, refuse, tally, without
from riskrank.inputs.readers.numbers import marks_that_read
from riskrank.inputs.source import Source, WantedColumn
from riskrank.inputs.wanted import outcome_keys
from riskrank.inputs.wording import amount, counted, listed, quoted
from riskrank.ranking.rows import Batch, Floats
from riskrank.settings import Settings

MOSTLY_PERCENT = 2.0
"""When most shares are above this, they are no shares."""


def adds_nothing(batch: Batch) -> Mask:
    idle: Mask = batch["actual"] == 0
    idle &= batch["exposure"] == 0
    return idle | (batch["weight"] == 0) if "weight" in batch else idle


def is_negative(values: Floats) -> Mask:
    return values < 0


def refuse_unreadable(source: Source, column: WantedColumn, found: Tally) -> NoReturn:
    cell = source.look_up(int(found.first)).cell(column)
    if cell.startswith("#"):
        refuse(source, column, found, "has a spreadsheet error", "Correct the formula, or empty the cell.")
    if len(marks := marks_that_read(cell)) == 1 and ("." in cell or "," in cell):
        other = "comma" if marks == ["point"] else "point"
        remedy = "Write all its numbers one way, and check --decimal if you gave it."
        refuse(source, column, found, f"is read with a decimal {other}, which does not fit", remedy)
    remedy = "Correct the value, or delete the row if it is not data."
    if column.key.startswith("model_") and cell[:1].isalpha():
        remedy += " If the column holds rating grades, give their PDs with --scale."
    refuse(source, column, found, "is not a finite number", remedy)


def settle_gaps(draft: Draft, predictions: Collection[str], factors: Collection[str]) -> None:
    """Leave only finite values: refuse the rest, or fill and drop them as the user asked. Factors may be blank."""
    settings = draft.settings
    numbers = [key for key, column in draft.columns.items() if key not in draft.labels and not column.searched]
    are_finite = draft.rows.scan(lambda batch: [np.isfinite(batch[key]).all() for key in numbers], numbers)
    keys = [key for key, is_finite in zip(numbers, np.all(are_finite, axis=0), strict=True) if not is_finite]
    if not keys:
        return
    if settings.blank_as_zero:
        _blanks_as_zero(draft)
    # A row that adds nothing needs no prediction.
    excused = {"premium", "balance", *predictions}
    required = [key for key in keys if key not in factors]
    tests = {(key, fault): _fails(key, fault, key in excused) for key in keys for fault in ("unreadable", "missing")}
    missing = _any_of([tests[key, "missing"] for key in required])
    found = tally(draft.rows, tests | {("actual", "zero"): lambda batch: batch["actual"] == 0})
    for key in keys:
        if found[key, "unreadable"]:
            refuse_unreadable(draft.source, draft.columns[key], found[key, "unreadable"])
    incomplete = [key for key in required if found[key, "missing"]]
    for key in incomplete:
        # Where no row says zero, the blanks are the claim-free rows, and dropping them would ruin every figure.
        joined = key == "actual" and not settings.predicts.has_given_count and not found["actual", "zero"]
        if joined or not settings.drop_missing:
            draft.refuse(key, found[key, "missing"], "has no value", _remedy(key, settings, joined))
    if incomplete:
        dropped = tally(draft.rows, {"missing": missing}, weighted=False)["missing"]
        names = listed([draft.columns[key].name for key in incomplete])
        message = f"Missing values in {names} left {extent(dropped, settings)} out for all models."
        draft.warn("dropped_rows", message, dropped)
        draft.write_off("Missing values", dropped)
        draft.rows = keep(draft.rows, lambda batch: ~missing(batch))
    draft.rows = fill_blanks(draft.rows, [key for key in keys if key in excused], 0.0)


def settle_claim_counts(draft: Draft) -> None:
    """Beside a pure premium the counts only add detail, so they are let go unless they are usable."""
    if draft.settings.claims and draft.settings.predicts.is_price:
        column, zeroed = draft.columns.pop("claims", None), draft.settings.blank_as_zero

        def unusable(batch: Batch) -> Mask:
            claims = batch["claims"]
            means_none = np.isnan(claims) & (zeroed | (batch["actual"] == 0))
            return np.asarray(~((np.isfinite(claims) & (claims >= 0)) | means_none))

        if column and not tally(draft.rows, {"unusable": unusable})["unusable"]:
            draft.rows = fill_blanks(draft.rows, ["claims"], 0.0)
            return
        draft.rows = without(draft.rows, ["claims"])
        message = f"{quoted(draft.settings.claims)} does not hold a count of claims for every row, so it is not used."
        draft.notes.append(Note("claims_unused", message))


def _fails(key: str, fault: str, excused: bool) -> Test:
    test = each(key, np.isinf if fault == "unreadable" else np.isnan)
    return (lambda batch: test(batch) & ~adds_nothing(batch)) if excused else test


def _any_of(tests: Sequence[Test]) -> Test:
    return lambda batch: reduce(np.logical_or, (test(batch) for test in tests), np.zeros(len(batch["actual"]), bool))


def _remedy(key: str, settings: Settings, joined: bool) -> str:
    if joined:
        return "If a blank means none, as after a left join, pass --blank-as-zero; if not, delete those rows."
    if key in outcome_keys(settings):
        return "Pass --blank-as-zero if a blank means none, or --drop-missing to leave those rows out."
    return "Fill it in, or pass --drop-missing to leave those rows out for all models."


def _blanks_as_zero(draft: Draft) -> None:
    blanks = tally(draft.rows, {key: each(key, np.isnan) for key in outcome_keys(draft.settings)})
    keys = [key for key, found in blanks.items() if found]
    for key in keys:
        found = blanks[key]
        message = f"Blanks in {draft.name(key)} were read as zero on {extent(found, draft.settings)}."
        draft.notes.append(Note("blank_as_zero", message, "note", found.rows, found.actual, found.exposure))

    def compute(batch: Batch) -> Batch:
        return {key: np.where(np.isnan(batch[key]), 0.0, batch[key]) for key in keys}

    draft.rows = draft.rows.extend(compute, keys, keys)


def extent(found: Tally, settings: Settings) -> str:
    """How many rows, and what they hold."""
    target = settings.predicts
    actual = "claims" if target.is_events and not settings.outcome else target.actual_word.lower()
    exposure = "trials" if settings.trials else "exposure" if target.is_events else target.exposure_word.lower()
    return f"{counted(found.rows, 'row')} ({actual} {amount(found.actual)}, {exposure} {amount(found.exposure)})"


def refuse_impossible(draft: Draft) -> None:
    """Refuse values that are finite but cannot be what their column stands for."""
    settings = draft.settings
    cancellations = "If these are cancellations, name the column of policies with --cluster to net them."
    if settings.trials:
        cancellations = "Correct those rows."
    rules: list[Rule] = [
        ("exposure", each("exposure", is_negative), "is negative", cancellations),
        ("weight", each("weight", is_negative), "is negative", "A weight must be zero or more."),
        (
            "premium",
            lambda batch: (batch["premium"] <= 0) & (batch["exposure"] > 0) & ~adds_nothing(batch),
            "is zero or negative",
            "Every row with exposure needs a premium above zero. Correct those rows, or leave them out with --exclude.",
        ),
    ]
    if settings.trials:
        counts = "With --trials, events and trials are counts, not rates."
        fault, remedy = "is not a whole number", f"{counts} If it holds event rates, pass --actual-as rate."
        if settings.actual_as == "rate":
            fault, remedy = "is a rate that no whole number of events gives", "Check it against --trials."
        rules += [
            ("exposure", each("exposure", is_fractional), "is not a whole number", counts),
            ("actual", _exceeds_trials, "is negative or above --trials", "Check both columns. A rate is from 0 to 1."),
            ("actual", each("actual", is_fractional), fault, remedy),
        ]
    elif settings.predicts.is_events and settings.outcome:
        remedy = "Name the event with --event, or give --trials if the column counts events or holds their rate."
        rules.append(("actual", each("actual", _is_no_flag), "is neither 0 nor 1", remedy))
    draft.enforce(*(rule for rule in rules if rule[0] in draft.columns))


def is_fractional(values: Floats) -> Mask:
    return np.asarray(values != np.floor(values))


def _is_no_flag(values: Floats) -> Mask:
    return np.asarray((values != 0) & (values != 1))


def _exceeds_trials(batch: Batch) -> Mask:
    return (batch["actual"] < 0) | (batch["actual"] > batch["exposure"])


def refuse_empty(source: Source) -> None:
    if not source.rows.scan(len, source.rows.columns[:1]):
        raise InputError(f"{quoted(source.name)} has column names but no rows of data.")
