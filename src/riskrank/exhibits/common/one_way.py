"""The one-way chart and table of a pricing review: exposure, the actual rate and every model's, level by level."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from riskrank.exhibits.common.faults import treatment
from riskrank.exhibits.common.parts import Part
from riskrank.exhibits.common.view import LEVEL, View, labels, numbers
from riskrank.inference.credibility import credibility
from riskrank.inference.estimates import Estimates
from riskrank.portfolio.judged import Judged, judged_losses
from riskrank.portfolio.portfolio import Model, Portfolio
from riskrank.ranking.ratios import over
from riskrank.ranking.rows import Batch, Floats
from riskrank.records import Value
from riskrank.report import drawing, formats
from riskrank.report.blocks import Column, ReportTable
from riskrank.report.charts import focused
from riskrank.report.drawing import Axis, Chart, Series, marker_pen

_OBSERVED = drawing.Pen(drawing.GREY, marker="cross")
_IN_ORDER = re.compile(r"(up to |under |over )?-?\d|\(missing\)")


class Segment(Part, kw_only=True):
    """Format 1 has none of these, and a model that only ranks has no figure that needs its rates."""

    expected: Value = None
    judged_rate: Value = None
    """For money, the actual rate with the large losses pooled, or capped and brought back to the total."""
    premium: Value = None
    loss_ratio: Value = None
    credibility: Value = None
    adjustment: Value = None
    """The change in the level's rates, relative to the others', that its credible experience asks for."""


class LevelSums(NamedTuple):
    judged: Floats
    spread: Floats
    premium: Floats | None = None


def level_sums(portfolio: Portfolio) -> list[LevelSums]:
    """For each factor, in one pass."""
    judged, premium = judged_losses(portfolio), ["premium"] if portfolio.settings.premium else []

    def terms(batch: Batch) -> list[Floats]:
        return [
            batch[judged.column],
            judged.spread.compute(batch),
            *(batch[name] * batch["exposure"] for name in premium),
        ]

    reads = [judged.column, "exposure", *judged.spread.reads, *premium]
    return [LevelSums(*own) for own in portfolio.sums_by(reads, terms, portfolio.factors)]


def own_dispersion(judged: Judged, sums: LevelSums, due: Floats) -> Floats:
    """The larger of each level's and the portfolio's. ``due`` is the expected, brought to the actual total."""
    return np.fmax(judged.dispersion, over(sums.spread, np.maximum(sums.judged, due)))


def one_way_figures(portfolio: Portfolio, model: Model, found: Estimates, sums: LevelSums) -> dict[str, Floats]:
    """What a ``Segment`` adds to a part, for every level."""
    figures, judged = {}, judged_losses(portfolio)
    if judged.words and judged.total > 0:
        rescaled = sums.judged * found.study.ledger[0].sum() / judged.total
        figures["judged_rate"] = over(rescaled, found.study.totals.exposure)
    if sums.premium is not None:
        figures["premium"] = sums.premium
        if portfolio.target.is_money:
            figures["loss_ratio"] = over(found.study.ledger[0], sums.premium)
    if model.no_rates:
        return figures
    figures["expected"] = found.study.weighted_sum(model.key)
    if not found.no_claim_limits and judged.total > 0:
        due = figures["expected"] * judged.total / figures["expected"].sum()
        figures["credibility"] = credibility(sums.judged, due, own_dispersion(judged, sums, due))
        figures["adjustment"] = figures["credibility"] * (over(sums.judged, due) - 1)
    return figures


def one_way_chart(view: View, column: str, models: Mapping[str, Sequence[Segment]], shown: Sequence[str]) -> Chart:
    at, first = range(len(shown)), next(iter(models.values()))
    rated = {model: rows for model, rows in models.items() if any(row.expected is not None for row in rows)}
    width = 1.75 if all(map(_IN_ORDER.match, shown)) else 0  # A line between labels would suggest a trend.
    predicted = [
        Series(model, marker_pen(view.result.models.index(model), width), at, [_per_exposure(row, 1) for row in rows])
        for model, rows in rated.items()
    ]
    chart = Chart(
        f"{view.words.rate} by {column}",
        "Each model's rate should lie within the 95% interval, most of all where the bars are tall."
        if rated
        else "The bars show how much lies behind each rate.",
        Axis(column, labels=shown),
        Axis(view.words.rate, view.words.percent),
        [*predicted, *_actual_series(view, next(iter(rated.values()), first))],
        Series(view.words.exposure, drawing.SHADE, at, [row.totals.exposure for row in first]),
    )
    return _without_outliers(chart) or focused(chart)


def _without_outliers(chart: Chart) -> Chart | None:
    """With its axis drawn in, if one large loss would flatten the rest."""
    steady = [rate for series in chart.series if series.pen != _OBSERVED for rate in series.y if rate]
    top = 1.5 * max(steady, default=0)
    if top <= 0 or not any((rate or 0) > top for series in chart.series for rate in series.y):
        return None
    reading = f"{chart.reading} Large losses take some actual rates off the axis."
    return replace(chart, y=chart.y._replace(ends=(min(0, *steady), top)), reading=reading)


def _actual_series(view: View, rows: Sequence[Segment]) -> list[Series]:
    """The limits of an A/E times the expected are those of the actual.

    For money they go on the pooled or capped rate, since those of the observed one would flatten the chart.
    """
    at, observed = range(len(rows)), [row.totals.rate for row in rows]
    if not any(row.judged_rate and row.relative for row in rows):
        limits = ([_per_exposure(row, getattr(row.measures[LEVEL], end)) for row in rows] for end in ("low", "high"))
        return [Series("Actual", drawing.ACTUAL, at, observed, *limits)]

    def limit(row: Segment, end: str) -> Value:
        if not (row.judged_rate and row.relative and row.relative.value) or getattr(row.relative, end) is None:
            return None
        return float(row.judged_rate * getattr(row.relative, end) / row.relative.value)

    name = f"Actual, {'capped, rescaled' if view.result.settings.cap else 'pooled'}"
    limits = ([limit(row, end) for row in rows] for end in ("low", "high"))
    return [
        Series("Actual", _OBSERVED, at, observed),
        Series(name, drawing.ACTUAL, at, [row.judged_rate for row in rows], *limits),
    ]


def _per_exposure(row: Segment, ratio: Value) -> Value:
    if ratio is None or row.expected is None or not row.totals.exposure:
        return None
    return ratio * row.expected / row.totals.exposure


def one_way_table(
    view: View, column: str, models: Mapping[str, Sequence[Segment]], shown: Sequence[str], note: str
) -> ReportTable:
    notes = [note]
    if any(row.adjustment is not None for rows in models.values() for row in rows):
        notes.append(
            f"The adjustment is the gap between the level's A/E and the portfolio's{treatment(view.result)}, times its "
            "Bühlmann-Straub credibility. Those of two columns overlap: refit, rather than apply both."
        )
    columns = [labels(column, shown), *_columns(view, models)]
    return ReportTable(f"One-way by {column}", columns, notes, is_detail=len(view.result.settings.by) > 1)


def _columns(view: View, models: Mapping[str, Sequence[Segment]]) -> Iterator[Column]:
    first, words = next(iter(models.values())), view.words
    yield numbers(words.exposure, [row.totals.exposure for row in first])
    yield numbers(words.actual, [row.totals.actual for row in first])
    yield numbers(words.rate, [row.totals.rate for row in first], view.rate_style)
    yield numbers("Premium", [row.premium for row in first])
    yield numbers("Loss ratio", [row.loss_ratio for row in first], formats.PERCENT)
    for model, rows in models.items():
        of = f", {model}" if len(models) > 1 else ""
        yield numbers(f"Expected{of}", [row.expected for row in rows])
        yield numbers(f"A/E{of}", [row.measures[LEVEL].value for row in rows], formats.RATIO)
        yield numbers(f"Adjustment{of}", [row.adjustment for row in rows], formats.PERCENT._replace(signed=True))
