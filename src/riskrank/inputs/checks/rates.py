"""Predictions and premiums become rates, or probabilities of an event."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from riskrank.errors import InputError
from riskrank.inputs.book import Model, Note
from riskrank.inputs.checks.draft import Draft
from riskrank.inputs.checks.tally import each
from riskrank.inputs.checks.values import adds_nothing, is_negative
from riskrank.inputs.source import WantedColumn
from riskrank.inputs.wording import counted, listed, quoted
from riskrank.ranking.ratios import ratio
from riskrank.ranking.rows import Batch, Floats, Rows


@dataclass(frozen=True)
class Scaling:
    """The two signs that a column holds totals."""

    grows_with_exposure: bool
    """The slope of its log on log exposure is confidently near 1."""
    balances_as_totals: bool
    """A/E is far nearer 1 when it is read as totals."""


def convert_to_rates(draft: Draft, models: Sequence[Model]) -> None:
    settings, columns = draft.settings, draft.columns
    # A score has no scale to convert.
    rated = [columns[model.column] for model in models if not model.is_score]
    premium = [columns["premium"]] if settings.premium else []
    if settings.predicts.is_events and not settings.trials:
        if settings.predicted_as == "rate" or (settings.predicted_as == "total" and not settings.outcome):
            _convert_to_probabilities(draft, [column.key for column in rated])
        if premium and "exposure" in columns and settings.premium_as != "total":  # An event is per row.
            draft.rows = draft.rows.extend(
                lambda batch: {"premium": batch["premium"] * batch["exposure"]}, ["premium", "exposure"], ["premium"]
            )
    elif "exposure" in columns:
        per = columns["exposure"].name
        unstated = rated if settings.predicted_as is None and not settings.predicts.is_events else []
        draft.notes += _read_as_rates(draft.rows, unstated + (premium if settings.premium_as is None else []), per)
        totals = rated if settings.predicted_as == "total" else []
        if totals := totals + (premium if settings.premium_as == "total" else []):
            draft.rows, notes = _divide(draft.rows, totals, per)
            draft.notes += notes


def _convert_to_probabilities(draft: Draft, keys: Sequence[str]) -> None:
    remedy = "An expected number of claims cannot be. Name a code with --missing, or a score with --score."
    draft.enforce(*((key, each(key, is_negative), "is negative", remedy) for key in keys))
    are_rates = draft.settings.predicted_as == "rate"

    def compute(batch: Batch) -> Batch:
        return {key: -np.expm1(-batch[key] * (batch["exposure"] if are_rates else 1.0)) for key in keys}

    draft.rows = draft.rows.extend(compute, [*keys, "exposure"], keys)
    message = "Predictions were turned into probabilities of an event: 1 - exp(-expected claims on the row)."
    draft.notes.append(Note("rate_to_probability", message))


def _read_as_rates(rows: Rows, columns: Sequence[WantedColumn], per: str) -> list[Note]:
    """Refuse columns that look like totals, and say that the others were read as rates."""
    if not columns:
        return []
    keys = [column.key for column in columns]
    sums = rows.total(lambda batch: _scaling_sums(batch, keys), rows.columns)
    notes = []
    for column, scaling in zip(columns, map(_scaling, sums), strict=True):
        option = "--premium-as" if column.key == "premium" else "--predicted-as"
        sign = f"{quoted(column.name)} grows in proportion to {quoted(per)}"
        # A premium is not meant to balance the losses, so its slope is all there is to go by.
        if scaling.grows_with_exposure and (scaling.balances_as_totals or column.key == "premium"):
            raise InputError(
                f"Column {sign}, so it looks like a total for each row rather than a rate. "
                f"Pass {option} total to divide it by {quoted(per)}, or {option} rate if it is a rate."
            )
        if scaling.grows_with_exposure:
            message = f"Column {sign}, as a total would, but was read as a rate. Settle it with {option}."
            notes.append(Note("may_be_totals", message, "warning"))
    message = f"Read as rates per unit of {quoted(per)}: {listed([column.name for column in columns])}."
    return [*notes, Note("read_as_rates", message)]


def _scaling_sums(batch: Batch, keys: Sequence[str]) -> Floats:
    """For each column, the sums of a regression of its log on log exposure, and of A/E read both ways."""
    exposure, weight = batch["exposure"], batch.get("weight", 1.0)
    sums = []
    with np.errstate(all="ignore"):
        log_exposure, actual = _rough_log(exposure), np.sum(batch["actual"] * weight)
        for key in keys:
            x, y = log_exposure, _rough_log(batch[key])
            if not np.isfinite(x.sum() + y.sum()):
                usable = np.isfinite(x + y)
                x, y = x[usable], y[usable]
            weighted = batch[key] * weight
            products = [np.einsum("i,i", a, b) for a, b in ((x, x), (x, y), (y, y), (weighted, exposure))]
            sums.append([len(x), x.sum(), y.sum(), *products, weighted.sum(), actual])
    return np.array(sums)


def _rough_log(values: Floats) -> Floats:
    """Seven digits are plenty for the slope, and come three times as fast."""
    return np.log(values, dtype=np.float32).astype(np.float64)


def _scaling(sums: Floats) -> Scaling:
    count, x, y, xx, xy, yy, as_rates, as_totals, actual = map(float, sums)
    spread = xx - x * x / max(count, 1)
    if count < 4 or spread <= 1e-9 * max(xx, 1):
        return Scaling(False, False)
    slope = (xy - x * y / count) / spread
    error = math.sqrt(max(yy - y * y / count - slope * slope * spread, 0) / (count - 2) / spread)
    balances = all(0 < total < math.inf for total in (actual, as_rates, as_totals)) and (
        abs(math.log(actual) - math.log(as_totals)) < 2 / 3 * abs(math.log(actual) - math.log(as_rates))
    )
    return Scaling(abs(slope - 1) + 2 * error < 0.5, balances)


def _divide(rows: Rows, columns: Sequence[WantedColumn], per: str) -> tuple[Rows, list[Note]]:
    keys, names = [column.key for column in columns], listed([column.name for column in columns])

    def survey(batch: Batch) -> Floats:
        exposed = batch["exposure"] > 0
        counts = [np.count_nonzero(~exposed & ~adds_nothing(batch)), np.count_nonzero(batch["exposure"][exposed] != 1)]
        finer = [np.count_nonzero(np.abs(batch[key] - batch[key].round(2)) > 1e-13 * abs(batch[key])) for key in keys]
        return np.array([*counts, batch["exposure"].sum(), *(batch[key][exposed].sum() for key in keys), *finer])

    rateless, divided, exposure, *sums = rows.total(survey, rows.columns).tolist()
    means = {key: total / exposure if exposure else 0.0 for key, total in zip(keys, sums, strict=False)}
    notes = [Note("divided_totals", f"Read as totals and divided by {quoted(per)}: {names}.")]
    if rateless:
        message = (
            f"A total gives no rate where {quoted(per)} is zero, so {counted(int(rateless), 'row')} with an actual "
            f"took the average rate of {names}."
        )
        notes.append(Note("totals_without_rate", message, "warning", int(rateless)))
    rounded = [column.name for column, finer in zip(columns, sums[len(keys) :], strict=True) if divided and not finer]
    if rounded:
        message = (
            f"The totals in {listed(rounded)} are rounded to cents, so dividing them can split one rate into many "
            "and break its ties. Give the column of rates if you have it."
        )
        notes.append(Note("rounded_totals", message, "warning"))

    def compute(batch: Batch) -> Batch:
        exposure = batch["exposure"]
        return {key: np.where(exposure > 0, ratio(batch[key], exposure), means[key]) for key in keys}

    return rows.extend(compute, [*keys, "exposure"], keys), notes
