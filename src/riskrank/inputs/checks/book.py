"""Raw columns become a checked book. The rules reach the data only through ``Rows``, so they serve every engine."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from riskrank.errors import InputError
from riskrank.inputs.book import Book, Factor, Model, Note
from riskrank.inputs.checks.periods import periods_of
from riskrank.inputs.checks.rates import as_rates
from riskrank.inputs.checks.subtotals import refuse_totals_row
from riskrank.inputs.checks.tally import Tally, Test, each, keep, refuse, tally
from riskrank.inputs.checks.values import (
    adds_nothing,
    is_negative,
    refuse_empty,
    refuse_impossible,
    refuse_unreadable,
    settle_gaps,
)
from riskrank.inputs.labels import MISSING, declared_order, holdout_of, levels_of, outcomes_of
from riskrank.inputs.source import POSITION, Source, WantedColumn
from riskrank.inputs.wanted import is_safer, model_key, segment_key
from riskrank.inputs.wording import amount, counted, quoted
from riskrank.ranking.rows import Batch, Rows
from riskrank.settings import Settings


def check_book(source: Source, columns: Mapping[str, WantedColumn], settings: Settings) -> Book:
    refuse_empty(source)
    summed = [columns[key] for key in ("actual", "exposure") if key in columns and key not in source.labels]
    refuse_totals_row(source, summed)
    rows = _read_choices(source, columns, settings)
    if "exposure" not in columns:
        rows = _with_unit_exposure(rows)

    numbers = {
        key: column for key, column in columns.items() if key in ("actual", "holdout") or key not in source.labels
    }
    rows, gap_notes = settle_gaps(replace(source, rows=rows), numbers, settings)
    source = replace(source, rows=rows)
    refuse_impossible(source, columns, settings)
    found = _survey(rows, settings)
    _refuse_totals(found, columns, settings)
    rows, rate_notes = as_rates(source, columns, settings)
    rows, factors = _read_factors(rows, source, columns, settings)

    if settings.trials:
        rows = _unfold_trials(rows)
    elif settings.target == "event":
        rows = _as_events(rows, found, settings)
    grain, grain_notes = _grain(found, settings)
    return Book(
        rows=rows.select([key for key in rows.columns if key != POSITION]),
        row_count=found["judged"].rows,
        models=tuple(
            Model(name, model_key(at), is_safer(name, settings)) for at, name in enumerate(settings.predicted)
        ),
        grain=grain,
        segments=tuple(factors[segment_key(index)] for index in range(len(settings.by))),
        period=factors.get("period"),
        grade=factors.get("grade"),
        notes=(*gap_notes, *_oddity_notes(found, columns, settings), *rate_notes, *grain_notes),
        source=source.name,
        sha256=source.sha256,
        engine=source.engine,
    )


def check_numbers(source: Source, columns: Sequence[WantedColumn]) -> None:
    """Refuse all but finite values of zero or more."""
    refuse_empty(source)
    refuse_totals_row(source, columns[:1])
    for column in columns:
        tests = [each(column.key, np.isinf), each(column.key, np.isnan), each(column.key, is_negative)]
        found = tally(source.rows, dict(zip(("unreadable", "missing", "negative"), tests, strict=True)))
        if found["unreadable"]:
            refuse_unreadable(source, column, found["unreadable"])
        if found["missing"]:
            refuse(source, column, found["missing"], "has no value", "Fill it in, or delete those rows.")
        if found["negative"]:
            refuse(source, column, found["negative"], "is negative", "Its values must be zero or more.")


def _recode(rows: Rows, key: str, values: Sequence[float], blank: float = math.nan) -> Rows:
    """Replace each code by its entry in ``values``."""
    table = np.nan_to_num(np.array([*values, math.nan]), nan=blank)
    # fmin sends NaN to the last entry.
    return rows.extend(lambda batch: {key: table[np.fmin(batch[key], len(table) - 1).astype(np.intp)]}, [key], [key])


def _read_choices(source: Source, columns: Mapping[str, WantedColumn], settings: Settings) -> Rows:
    """Turn labelled outcomes and the split into 0 and 1."""
    rows, labels = source.rows, source.labels
    if "actual" in labels:
        rows = _recode(
            rows, "actual", outcomes_of(labels["actual"], columns["actual"].name, next(iter(settings.event), None))
        )
    if settings.split:
        rows = _recode(rows, "holdout", holdout_of(labels["holdout"], settings.split, str(settings.holdout)))
    return rows


def _read_factors(
    rows: Rows, source: Source, columns: Mapping[str, WantedColumn], settings: Settings
) -> tuple[Rows, dict[str, Factor]]:
    keys = [key for key, column in columns.items() if column.kind == "segment" or key in ("period", "grade")]
    factors = {key: Factor(columns[key].name, key, None) for key in keys}
    for key in [key for key in keys if key in source.labels]:
        texts, declared = source.labels[key], source.orders.get(columns[key].name, ())
        if key == "period" and (settings.period_unit or not declared):
            levels, codes = periods_of(texts, settings)
        else:
            levels, codes = levels_of(texts, declared_order(declared))
        table = np.nan_to_num([*codes, math.nan], nan=len(levels)).astype(np.intp)
        # Only levels that still have rows are listed: dropped rows may have taken some away.
        used = np.unique(table[_codes_in_use(rows, key, len(codes))])
        rows = _recode(rows, key, np.searchsorted(used, table[:-1]).tolist(), blank=len(used) - 1)
        names = [*levels, MISSING]
        factors[key] = Factor(columns[key].name, key, tuple(names[code] for code in used))
    return rows, factors


def _codes_in_use(rows: Rows, key: str, blank: int) -> list[int]:
    parts = rows.scan(lambda batch: np.flatnonzero(np.bincount(np.fmin(batch[key], blank).astype(np.intp))), [key])
    return list(np.unique(np.concatenate(parts)))


def _with_unit_exposure(rows: Rows) -> Rows:
    return rows.extend(lambda batch: {"exposure": np.ones(len(batch["actual"]))}, ["actual"], ["exposure"])


def _survey(rows: Rows, settings: Settings) -> dict[str, Tally]:
    claims = "exposure" if settings.target == "severity" else "actual"
    tests: dict[str, Test] = {
        "judged": each("holdout", lambda values: values == 1) if settings.split else each("actual", np.isfinite),
        "idle": adds_nothing,
        "unexposed": lambda batch: (batch["exposure"] == 0) & ~adds_nothing(batch),
        "negative": each("actual", is_negative),
        "group-like": each(
            claims, (lambda loss: loss > 0) if settings.target == "pure-premium" else (lambda n: n >= 2)
        ),
    }
    if settings.split:
        tests["others"] = each("holdout", lambda values: values == 0)
    return {"others": Tally()} | tally(rows, tests)


def _refuse_totals(found: Mapping[str, Tally], columns: Mapping[str, WantedColumn], settings: Settings) -> None:
    judged, actual = found["judged"], quoted(columns["actual"].name)
    if not judged:
        raise InputError("--drop-missing leaves no rows to validate. Fill in the missing values.")
    if not math.isfinite(judged.actual + judged.exposure):
        raise InputError(f"Column {actual}, or its exposure or weight, is too large to add up. Check the units.")
    if judged.exposure == 0 and settings.target != "severity":
        names = " or ".join(quoted(columns[key].name) for key in ("exposure", "weight") if key in columns)
        raise InputError(
            f"Column {names} is zero on every {'holdout ' if settings.split else ''}row. Check the column."
        )
    for part, where in (
        (judged, " on the holdout" if settings.split else ""),
        (found["others"], " outside the holdout"),
    ):
        if part.actual < 0 and settings.target != "event":
            raise InputError(
                f"Column {actual} adds up to {amount(part.actual)}{where}, and a negative total cannot be ranked. "
                "If the ledger shows payments as negative, reverse their sign."
            )


def _oddity_notes(found: Mapping[str, Tally], columns: Mapping[str, WantedColumn], settings: Settings) -> list[Note]:
    notes, actual, is_event = [], quoted(columns["actual"].name), settings.target == "event"
    if part := found["unexposed"]:
        fate = (
            "with a probability of zero" if is_event else "in the totals and curves; measures of rates leave them out"
        )
        message = (
            f"{quoted(columns['exposure'].name)} is zero on {counted(part.rows, 'row')} with {amount(part.actual)} "
            f"of {actual}. Such rows are kept {fate}."
        )
        notes.append(Note("zero_exposure", message, "warning", part.rows, part.actual, 0.0))
    if part := found["negative"]:
        fate = "count as having no event" if is_event else "are kept, as recoveries"
        message = (
            f"{actual} is negative on {counted(part.rows, 'row')}, {amount(part.actual)} in all. Such rows {fate}."
        )
        notes.append(Note("negative_actual", message, "warning", part.rows, part.actual, part.exposure))
    return notes


def _grain(
    found: Mapping[str, Tally], settings: Settings
) -> tuple[Literal["policies", "groups", "unclear", "trials"], list[Note]]:
    if settings.trials or settings.rows:
        return "trials" if settings.trials else settings.rows or "policies", []
    active = found["judged"].rows + found["others"].rows - found["idle"].rows
    share, sign = (
        (0.9, "Nearly all have a loss") if settings.target == "pure-premium" else (0.5, "Most hold several claims")
    )
    if found["group-like"].rows <= share * active or not active:
        return "policies", []
    groups = "--trials" if settings.target == "event" else "--rows groups"
    message = (
        f"The rows look like groups of policies: {sign.lower()}. Figures that hold only for single policies are "
        f"withheld until you pass --rows policies or {groups}."
    )
    return "unclear", [Note("rows_unclear", message, "warning")]


def _as_events(rows: Rows, found: Mapping[str, Tally], settings: Settings) -> Rows:
    if settings.predicted_as in ("rate", "total") and settings.exposure:
        if found["idle"]:
            # A policy that was never at risk is not a non-event.
            rows = keep(rows, lambda batch: (batch["exposure"] > 0) | (batch["actual"] != 0))
        if found["unexposed"]:
            rows = rows.extend(lambda batch: {"at_risk": np.sign(batch["exposure"])}, ["exposure"], ["at_risk"])
        rows = _with_unit_exposure(rows)
    if settings.outcome:
        return rows
    return rows.extend(lambda batch: {"actual": (batch["actual"] > 0).astype(np.float64)}, ["actual"], ["actual"])


def _unfold_trials(rows: Rows) -> Rows:
    def compute(batch: Batch) -> Batch:
        count = np.column_stack([batch["actual"], batch["exposure"] - batch["actual"]])
        line, side = np.nonzero(count)
        unfolded = {key: values[line] for key, values in batch.items()}
        return unfolded | {"actual": 1.0 - side, "exposure": np.ones(len(line)), "count": count[line, side]}

    return rows.rebuild(compute, [*rows.columns, "count"])
