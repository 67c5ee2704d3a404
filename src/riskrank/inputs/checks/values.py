"""Values that are unreadable, missing or impossible."""

from collections.abc import Mapping
from functools import reduce
from typing import NoReturn

import numpy as np

from riskrank.errors import InputError
from riskrank.inputs.book import Note
from riskrank.inputs.checks.tally import Mask, Tally, Test, each, fill_blanks, keep, refuse, tally
from riskrank.inputs.readers.numbers import marks_that_read
from riskrank.inputs.source import Source, WantedColumn
from riskrank.inputs.wanted import model_key
from riskrank.inputs.wording import amount, counted, listed, quoted
from riskrank.ranking.rows import Batch, Floats, Rows
from riskrank.settings import Settings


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
    refuse(source, column, found, "is not a finite number", remedy)


def settle_gaps(source: Source, columns: Mapping[str, WantedColumn], settings: Settings) -> tuple[Rows, list[Note]]:
    """Leave only finite values: refuse the rest, or fill and drop them as the user asked."""
    rows, notes = source.rows, list[Note]()
    gaps = tally(rows, {key: each(key, lambda values: ~np.isfinite(values)) for key in columns})
    keys = [key for key in columns if gaps[key]]
    if not keys:
        return rows, []
    if settings.blank_as_zero:
        rows, notes = _blanks_as_zero(rows, columns, settings)
    # A row that adds nothing needs no prediction, and a factor needs no value.
    excused = {"premium", *map(model_key, range(len(settings.predicted)))}
    required = [key for key in keys if columns[key].kind != "segment"]
    tests = {(key, fault): _fails(key, fault, key in excused) for key in keys for fault in ("unreadable", "missing")}
    missing = _any_of([tests[key, "missing"] for key in required])
    found = tally(rows, tests | {("", "missing"): missing, ("actual", "zero"): lambda batch: batch["actual"] == 0})
    for key in keys:
        if found[key, "unreadable"]:
            refuse_unreadable(source, columns[key], found[key, "unreadable"])
    incomplete = [key for key in required if found[key, "missing"]]
    for key in incomplete:
        # Where no row says zero, the blanks are the claim-free rows, and dropping them would ruin every figure.
        joined = key == "actual" and settings.target != "severity" and not found["actual", "zero"]
        if joined or not settings.drop_missing:
            refuse(source, columns[key], found[key, "missing"], "has no value", _remedy(key, settings, joined))
    if incomplete:
        rows = keep(rows, lambda batch: ~missing(batch))
        notes.append(_dropped_note(found["", "missing"], [columns[key].name for key in incomplete], settings))
    return fill_blanks(rows, [key for key in keys if key in excused], 0.0), notes


def _fails(key: str, fault: str, excused: bool) -> Test:
    test = each(key, np.isinf if fault == "unreadable" else np.isnan)
    return (lambda batch: test(batch) & ~adds_nothing(batch)) if excused else test


def _any_of(tests: list[Test]) -> Test:
    return lambda batch: reduce(np.logical_or, (test(batch) for test in tests), np.zeros(len(batch["actual"]), bool))


def _claim_keys(settings: Settings) -> list[str]:
    """The columns that a left join to the claims leaves blank."""
    return ["actual", "exposure"] if settings.target == "severity" else ["actual"]


def _remedy(key: str, settings: Settings, joined: bool) -> str:
    if joined:
        return "If a blank means none, as after a left join, pass --blank-as-zero; if not, delete those rows."
    if key in _claim_keys(settings):
        return "Pass --blank-as-zero if a blank means none, or --drop-missing to leave those rows out."
    return "Fill it in, or pass --drop-missing to leave those rows out for all models."


def _blanks_as_zero(rows: Rows, columns: Mapping[str, WantedColumn], settings: Settings) -> tuple[Rows, list[Note]]:
    blanks = tally(rows, {key: each(key, np.isnan) for key in _claim_keys(settings)})
    keys = [key for key, found in blanks.items() if found]
    notes = [
        Note(
            "blank_as_zero",
            f"Blanks in {quoted(columns[key].name)} were read as zero on {_extent(blanks[key], settings)}.",
            rows=blanks[key].rows,
            actual=blanks[key].actual,
            exposure=blanks[key].exposure,
        )
        for key in keys
    ]

    def compute(batch: Batch) -> Batch:
        return {key: np.where(np.isnan(batch[key]), 0.0, batch[key]) for key in keys}

    return rows.extend(compute, keys, keys), notes


def _dropped_note(dropped: Tally, names: list[str], settings: Settings) -> Note:
    message = f"Missing values in {listed(names)} left {_extent(dropped, settings)} out for all models."
    return Note("dropped_rows", message, "warning", dropped.rows, dropped.actual, dropped.exposure)


def _extent(found: Tally, settings: Settings) -> str:
    actual = {"frequency": "claims", "event": "events" if settings.outcome else "claims"}.get(settings.target, "loss")
    exposure = "claims" if settings.target == "severity" else "trials" if settings.trials else "exposure"
    return f"{counted(found.rows, 'row')} ({actual} {amount(found.actual)}, {exposure} {amount(found.exposure)})"


def refuse_impossible(source: Source, columns: Mapping[str, WantedColumn], settings: Settings) -> None:
    """Refuse values that are finite but cannot be what their column stands for."""
    cancellations = "If these are cancellations, sum the rows by policy first."
    rules: list[tuple[str, Test, str, str]] = [
        ("exposure", each("exposure", is_negative), "is negative", cancellations),
        ("weight", each("weight", is_negative), "is negative", "A weight must be zero or more."),
        (
            "premium",
            lambda batch: (batch["premium"] <= 0) & (batch["exposure"] > 0) & ~adds_nothing(batch),
            "is zero or negative",
            f"Every row with exposure needs a premium above zero. {cancellations}",
        ),
    ]
    if settings.trials:
        counts = "With --trials, events and trials are counts, not rates."
        rules += [(key, each(key, _is_no_count), "is not a whole number", counts) for key in ("actual", "exposure")]
        rules.append(("actual", _exceeds_trials, "is negative or above --trials", "Check both columns."))
    elif settings.target == "event" and settings.outcome:
        remedy = "Name the event with --event, or give --trials if the column counts events."
        rules.append(("actual", each("actual", _is_no_flag), "is neither 0 nor 1", remedy))
    rules = [rule for rule in rules if rule[0] in columns]
    found = tally(source.rows, {index: rule[1] for index, rule in enumerate(rules)})
    for index, (key, _, fault, remedy) in enumerate(rules):
        if found[index]:
            refuse(source, columns[key], found[index], fault, remedy)


def _is_no_count(values: Floats) -> Mask:
    return np.asarray(values != np.floor(values))


def _is_no_flag(values: Floats) -> Mask:
    return np.asarray((values != 0) & (values != 1))


def _exceeds_trials(batch: Batch) -> Mask:
    return (batch["actual"] < 0) | (batch["actual"] > batch["exposure"])


def refuse_empty(source: Source) -> None:
    if not source.rows.scan(len, source.rows.columns[:1]):
        raise InputError(f"{quoted(source.name)} has column names but no rows of data.")
