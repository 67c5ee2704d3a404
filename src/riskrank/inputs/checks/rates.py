"""Predictions and premiums become rates, or probabilities of an event."""

from collections.abc import Sequence

import numpy as np

from riskrank.errors import InputError
from riskrank.inputs.arrays.sample import LARGEST_AMOUNT
from riskrank.inputs.book import Model, Note
from riskrank.inputs.checks.actuals import refuse_actual_rates
from riskrank.inputs.checks.draft import Draft
from riskrank.inputs.checks.scaling import Scaling, imbalance, scalings
from riskrank.inputs.checks.tally import Mask, each, tally
from riskrank.inputs.checks.ties import tariff_rates, tied
from riskrank.inputs.checks.values import adds_nothing, is_negative
from riskrank.inputs.wording import counted, listed
from riskrank.ranking.ratios import ratio
from riskrank.ranking.rows import Batch, Floats


def convert_to_rates(draft: Draft, models: Sequence[Model]) -> None:
    settings, has_exposure = draft.settings, "exposure" in draft.columns
    # A score has no scale to convert.
    rated = [model.column for model in models if not model.is_score]
    premium = ["premium"] if settings.premium else []
    if settings.predicts.is_events and not settings.trials:
        if settings.predicted_as == "rate" or (settings.predicted_as == "total" and not settings.outcome):
            _convert_to_probabilities(draft, rated)
        if premium and has_exposure and settings.premium_as != "total":  # An event is per row.
            draft.rows = draft.rows.extend(
                lambda batch: {"premium": batch["premium"] * batch["exposure"]}, ["premium", "exposure"], ["premium"]
            )
    elif has_exposure:
        _check_unstated(draft, rated, premium if settings.premium_as is None else [])
        totals = rated if settings.predicted_as == "total" else []
        if totals := totals + (premium if settings.premium_as == "total" else []):
            _divide(draft, totals)


def _convert_to_probabilities(draft: Draft, keys: Sequence[str]) -> None:
    remedy = "An expected number of claims cannot be. Name a code with --missing, or a score with --score."
    draft.enforce(*((key, each(key, is_negative), "is negative", remedy) for key in keys))
    are_rates = draft.settings.predicted_as == "rate"

    def compute(batch: Batch) -> Batch:
        return {key: -np.expm1(-batch[key] * (batch["exposure"] if are_rates else 1.0)) for key in keys}

    draft.rows = draft.rows.extend(compute, [*keys, "exposure"], keys)
    message = "Predictions were turned into probabilities of an event: 1 - exp(-expected claims on the row)."
    draft.notes.append(Note("rate_to_probability", message))


def _check_unstated(draft: Draft, rated: Sequence[str], premium: Sequence[str]) -> None:
    """Refuse an actual that looks like a rate and rates that look like totals, and say how the others were read."""
    settings = draft.settings
    has_amounts = not settings.predicts.is_events
    checks_actual = has_amounts and draft.has_outcome and settings.actual_as is None
    unstated = [*(rated if has_amounts and settings.predicted_as is None else []), *premium]
    if not (unstated or checks_actual):
        return
    found = scalings(draft.rows, list(dict.fromkeys(["actual", *rated[:1], *unstated])))
    if checks_actual:
        refuse_actual_rates(draft, found["actual"], found[rated[0]] if rated else None)
    for key in unstated:
        if found[key].is_near(1):
            _question_totals(draft, key, found[key], found["actual"].total)
    if unstated:
        message = f"Read as rates per unit of {draft.name('exposure')}: {_names(draft, unstated)}."
        draft.notes.append(Note("read_as_rates", message))


def _question_totals(draft: Draft, key: str, scaling: Scaling, actual: float) -> None:
    per, option = draft.name("exposure"), "--premium-as" if key == "premium" else "--predicted-as"
    sign = f"Column {draft.name(key)} grows in proportion to {per}"
    # A premium is not meant to balance the losses, so its slope is all there is to go by.
    if key == "premium" or imbalance(actual, scaling.total) < 2 / 3 * imbalance(actual, scaling.times_exposure):
        raise InputError(
            f"{sign}, so it looks like a total for each row rather than a rate. "
            f"Pass {option} total to divide it by {per}, or {option} rate if it is a rate."
        )
    if imbalance(actual, scaling.total) < imbalance(actual, scaling.times_exposure) + 3 or not actual:
        draft.warn("may_be_totals", f"{sign}, as a total would, but was read as a rate. Settle it with {option}.")


def _names(draft: Draft, keys: Sequence[str]) -> str:
    return listed([draft.columns[key].name for key in keys])


def _divide(draft: Draft, keys: Sequence[str]) -> None:
    per, names, rows = draft.name("exposure"), _names(draft, keys), draft.rows
    tests = {
        "rateless": lambda batch: (batch["exposure"] == 0) & ~adds_nothing(batch),
        "divided": each("exposure", lambda exposure: (exposure > 0) & (exposure != 1)),
    }
    found = tally(rows, tests | {key: each(key, _is_finer_than_cents) for key in keys})
    draft.notes.append(Note("divided_totals", f"Read as totals and divided by {per}: {names}."))
    if rateless := found["rateless"].rows:
        message = (
            f"A total gives no rate where {per} is zero, so {counted(rateless, 'row')} with an actual "
            f"took the average rate of {names}."
        )
        draft.notes.append(Note("totals_without_rate", message, "warning", rateless))
    tariffs = {key: rates for key in keys if found["divided"] and (rates := tariff_rates(rows, key)) is not None}
    for key, rates in tariffs.items():
        message = f"To the digits given, {draft.name(key)} holds {counted(len(rates), 'rate')}, whose rows were tied."
        draft.notes.append(Note("tied_totals", message))
    if rounded := [key for key in keys if found["divided"] and not found[key] and key not in tariffs]:
        message = (
            f"The totals in {_names(draft, rounded)} are rounded to cents, so dividing them can split one rate into "
            "many and break its ties. Give the column of rates if you have it."
        )
        draft.warn("rounded_totals", message)

    def sums(batch: Batch) -> Floats:
        return np.array([batch[key][batch["exposure"] > 0].sum() for key in ("exposure", *keys)])

    exposure, *totals = rows.total(sums, ["exposure", *keys]).tolist()
    means = {key: total / exposure if exposure else 0.0 for key, total in zip(keys, totals, strict=True)}

    def compute(batch: Batch) -> Batch:
        rates = {key: np.where(batch["exposure"] > 0, ratio(batch[key], batch["exposure"]), means[key]) for key in keys}
        return rates | {key: tied(rates[key], tariff) for key, tariff in tariffs.items()}

    draft.rows = rows.extend(compute, [*keys, "exposure"], keys)
    remedy = f"Check {per} there."
    draft.enforce(*((key, each(key, _is_huge), f"gives a rate beyond {LARGEST_AMOUNT:g}", remedy) for key in keys))


def _is_huge(rates: Floats) -> Mask:
    return np.abs(rates) > LARGEST_AMOUNT


def _is_finer_than_cents(values: Floats) -> Mask:
    return np.asarray(np.abs(values - values.round(2)) > 1e-13 * np.abs(values))
