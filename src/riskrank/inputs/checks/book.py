"""Raw columns become a checked book. The rules reach the data only through ``Rows``, so they serve every engine."""

from collections.abc import Mapping, Sequence

import numpy as np

from riskrank.inputs.book import Book, Scale
from riskrank.inputs.checks.cancellations import net_cancellations
from riskrank.inputs.checks.codes import recoded, table_of
from riskrank.inputs.checks.draft import Draft
from riskrank.inputs.checks.events import convert_to_events
from riskrank.inputs.checks.exclusions import mark_exclusions, remove_exclusions
from riskrank.inputs.checks.factors import leave_out_roles, read_factors
from riskrank.inputs.checks.grades import grade_by_pd
from riskrank.inputs.checks.models import given_keys, multiply_parts, read_models
from riskrank.inputs.checks.outcomes import PENDING, has_outcome, read_outcomes, set_aside_pending
from riskrank.inputs.checks.predictions import check_predictions, check_probabilities
from riskrank.inputs.checks.rates import convert_to_rates
from riskrank.inputs.checks.subtotals import refuse_totals_rows
from riskrank.inputs.checks.survey import close_reconciliation, survey
from riskrank.inputs.checks.tally import copied, each, keep, refuse, tally, without
from riskrank.inputs.checks.values import (
    is_negative,
    refuse_empty,
    refuse_impossible,
    refuse_unreadable,
    settle_claim_counts,
    settle_gaps,
)
from riskrank.inputs.labels import holdout_of
from riskrank.inputs.source import POSITION, Source, WantedColumn
from riskrank.inputs.wanted import factor_keys, protected_key, segment_key
from riskrank.settings import Settings


def check_book(
    source: Source,
    columns: Mapping[str, WantedColumn],
    settings: Settings,
    scale: Scale | None = None,
    outcome_optional: bool = False,
) -> Book:
    refuse_empty(source)
    draft = Draft(source, columns, settings, scale)
    left_out = leave_out_roles(draft)
    # A row of totals holds the mean of the shares, and the sum of the balances.
    amounts = ["balance"] if settings.predicts.kind == "shares" and settings.balance else ["actual", "exposure"]
    summed = [columns[key] for key in amounts if key in columns and key not in source.labels]

    # A month that is monitored may well have no row with a label that its baseline excluded, or called an event.
    mark_exclusions(draft, must_occur=not outcome_optional)
    read_outcomes(draft, must_occur=not outcome_optional)
    remove_exclusions(draft)
    refuse_totals_rows(source, draft.rows, summed, grain_is_stated=bool(settings.rows or settings.trials))
    _read_split(draft)
    models = read_models(draft)
    pending_periods = set_aside_pending(draft, outcome_optional)
    settle_gaps(draft, given_keys(models), factor_keys(settings))
    settle_claim_counts(draft)
    multiply_parts(draft, models)
    net_cancellations(draft, models)
    refuse_impossible(draft)
    found = survey(draft)
    models = check_predictions(draft, models)
    convert_to_rates(draft, models)
    if settings.predicts.is_events:
        check_probabilities(draft, models)
    if scale and "grade" not in draft.columns:
        grade_by_pd(draft, models[0], scale)
    factors, identifiers = read_factors(draft, found.grain)
    if settings.predicts.is_events:
        convert_to_events(draft, found)
    close_reconciliation(draft, found)

    with_outcomes = keep(draft.rows, has_outcome) if pending_periods else draft.rows
    return Book(
        rows=without(with_outcomes, [POSITION, PENDING]),
        all_rows=without(draft.rows, [POSITION, PENDING]),
        has_outcome=draft.has_outcome,
        row_count=found.judged.rows,
        models=tuple(models),
        grain=found.grain,
        notes=tuple(draft.notes),
        reconciliation=tuple(draft.entries),
        source=source.name,
        sha256=source.sha256,
        engine=source.engine,
        joined=source.joined,
        segments=tuple(factors[segment_key(index)] for index in range(len(settings.by))),
        period=factors.get("period"),
        pending_periods=pending_periods,
        samples=factors.get("sample"),
        protected=tuple(factors[protected_key(index)] for index in range(len(settings.protected))),
        searched=tuple(factor for key, factor in factors.items() if draft.columns[key].searched),
        left_out=(*left_out, *identifiers),
        scale=scale,
        grade=factors.get("grade"),
        end_grade=factors.get("end_grade"),
    )


def check_numbers(source: Source, columns: Sequence[WantedColumn]) -> None:
    """Refuse all but finite values of zero or more."""
    refuse_empty(source)
    refuse_totals_rows(source, source.rows, columns[:1])
    for column in columns:
        tests = [each(column.key, np.isinf), each(column.key, np.isnan), each(column.key, is_negative)]
        found = tally(source.rows, dict(zip(("unreadable", "missing", "negative"), tests, strict=True)))
        if found["unreadable"]:
            refuse_unreadable(source, column, found["unreadable"])
        if found["missing"]:
            refuse(source, column, found["missing"], "has no value", "Fill it in, or delete those rows.")
        if found["negative"]:
            refuse(source, column, found["negative"], "is negative", "Its values must be zero or more.")


def _read_split(draft: Draft) -> None:
    """``sample`` keeps the labels, and ``holdout`` becomes 0 and 1."""
    if draft.settings.split:
        texts = draft.labels["sample"] = draft.labels.pop("holdout")
        draft.columns["sample"] = draft.columns["holdout"]
        table = table_of(holdout_of(texts, draft.settings.split, str(draft.settings.holdout)))
        draft.rows = recoded(copied(draft.rows, "holdout", "sample"), {"holdout": table})
