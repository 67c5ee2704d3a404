"""Every chart, defined once for the reports and for ``plot()``."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from riskrank.report import drawing
from riskrank.report.drawing import Axis, Chart, Series, Values, curve_pen, marker_pen

Columns = Mapping[str, Values]
_UNIT = (0.0, 1.0)
_SELECTED = Axis("Share of cases selected, riskiest first", True, _UNIT)
_MOST_MARKERS = 25
_BANDS = "Band, least risky first"


class Model(NamedTuple):
    """One model's curve or table. Its slot picks the pen, so that it looks the same on every chart."""

    name: str
    slot: int
    data: Columns


class Words(NamedTuple):
    actual: str = "Actual"
    exposure: str = "Exposure"
    rate: str = "Rate"
    percent: bool = False
    """Whether a rate is a probability."""


def lorenz(models: Sequence[Model], words: Words, best: Columns | None = None) -> Chart:
    limit = [Series("Best possible", drawing.LIMIT, best["exposure_share"], best["actual_share"])] if best else []
    return Chart(
        "Lorenz curve",
        "The further a curve sags below the diagonal, the better the model ranks.",
        Axis(f"Share of {words.exposure.lower()}, least risky first", True, _UNIT),
        Axis(f"Share of {words.actual.lower()}", True),
        [*_curves(models, "exposure_share", "actual_share"), *limit, _diagonal("No ranking")],
    )


def ordered_lorenz(models: Sequence[Model], words: Words, base: str) -> Chart:
    return Chart(
        f"Ordered Lorenz curve against {base}",
        "A curve that sags below the diagonal finds business that the base overprices, and business it underprices.",
        Axis("Share of base premium, lowest model / base first", True, _UNIT),
        Axis(f"Share of {words.actual.lower()}", True),
        [*_curves(models, "premium_share", "actual_share"), _diagonal("No gain on the base")],
    )


def inequality(model: Model) -> Chart:
    return Chart(
        "Lorenz curve of inequality",
        "The further the curve sags below the diagonal, the more of the total is held by few.",
        Axis("Share of population, smallest value first", True, _UNIT),
        Axis("Share of total", True, _UNIT),
        [*_curves([model], "population_share", "value_share"), _diagonal("Equal shares")],
    )


def roc(models: Sequence[Model]) -> Chart:
    return Chart(
        "ROC curve",
        "The nearer a curve comes to the top left corner, the better the model ranks.",
        Axis("False positive rate", True, _UNIT),
        Axis("True positive rate", True, _UNIT),
        [*_curves(models, "false_positive_rate", "true_positive_rate"), _diagonal("No ranking")],
    )


def cap(models: Sequence[Model], event_rate: float | None = None) -> Chart:
    limit = [Series("Best possible", drawing.LIMIT, [0, event_rate, 1], [0, 1, 1])] if event_rate else []
    return Chart(
        "Cumulative accuracy profile (CAP)",
        "The faster a curve rises, the more of the events lie among the cases that the model calls riskiest.",
        _SELECTED,
        Axis("Share of events found", True, _UNIT),
        [*_curves(models, "selection_rate", "true_positive_rate"), *limit, _diagonal("No ranking")],
    )


def ks(model: Model) -> Chart:
    selected, events, others = (model.data[f"{key}_rate"] for key in ("selection", "true_positive", "false_positive"))
    widest = max(range(len(selected)), key=lambda at: abs((events[at] or 0) - (others[at] or 0)))
    return Chart(
        f"Kolmogorov-Smirnov (KS): {model.name}",
        "KS is the widest gap between the share of events and the share of non-events selected.",
        _SELECTED,
        Axis("Share of each class selected", True, _UNIT),
        [
            Series("Events", curve_pen(model.slot)._replace(dash=()), selected, events),
            Series("Non-events", drawing.Pen(drawing.GREY, 2, (7, 3)), selected, others),
            Series("Widest gap", drawing.ACTUAL_LINE, [selected[widest]] * 2, [others[widest], events[widest]]),
        ],
    )


def precision_recall(model: Model) -> Chart:
    cutoffs = model.data["threshold"]
    return Chart(
        f"Precision and recall: {model.name}",
        "Precision is the bad rate of the declined; recall is the share of all bad cases that is declined.",
        Axis("Cut-off"),
        Axis("Precision and recall", True, _UNIT),
        [
            Series("Precision", curve_pen(model.slot)._replace(dash=()), cutoffs, model.data["precision"]),
            Series("Recall", drawing.Pen(drawing.GREY, 2, (7, 3)), cutoffs, model.data["true_positive_rate"]),
        ],
    )


def approval(models: Sequence[Model]) -> Chart:
    return Chart(
        "Approval rate against bad rate",
        "At any approval rate, the lower line takes on fewer bad cases.",
        Axis("Approval rate", True, _UNIT),
        Axis("Bad rate among the approved", True),
        [Series(name, marker_pen(slot), data["approval_rate"], data["bad_rate"]) for name, slot, data in models],
    )


def lift(model: Model, words: Words) -> Chart:
    data = model.data
    at = range(len(data["exposure"]))
    chart = Chart(
        _titled("Lift", model),
        "Actual rates should climb from left to right, and their 95% intervals should hold the predicted line."
        if any(data["predicted_rate"])
        else "Actual rates, shown with their 95% intervals, should climb from left to right.",
        _bands(_BANDS, data),
        Axis(words.rate, words.percent),
        [
            Series("Predicted", marker_pen(model.slot), at, data["predicted_rate"]),
            Series("Actual", drawing.ACTUAL, at, *_with_limits(data, "observed_rate")),
        ],
        Series(words.exposure, drawing.SHADE, at, data["exposure"]),
    )
    return focused(chart)


def cumulative_lift(models: Sequence[Model], words: Words) -> Chart:
    series = []
    for name, slot, data in models:
        sizes = [size or 0 for size in data["exposure"]]
        total = sum(sizes)
        shares = [sum(sizes[at:]) / total for at in range(len(sizes))]
        pen = marker_pen(slot) if len(sizes) <= _MOST_MARKERS else curve_pen(slot)
        series.append(Series(name, pen, shares, data["cumulative_lift"]))
    return Chart(
        "Cumulative lift",
        "The rate in the riskiest share as a multiple of the portfolio's. Higher is better, and 1 is no ranking.",
        Axis(f"Share of {words.exposure.lower()}, riskiest first", True, _UNIT),
        Axis("Cumulative lift"),
        series,
        rule=1,
    )


def double_lift(model: Model, against: str) -> Chart:
    data = model.data
    at = range(len(data["exposure"]))
    chart = Chart(
        f"Double lift: {model.name} against {against}",
        "The models disagree most in the outer bands. The one nearer the actual there is the better.",
        _bands("Band, lowest challenger / champion first", data),
        Axis("Rate over its own mean"),
        [
            Series(against, marker_pen(0), at, data["against_index"]),
            Series(model.name, marker_pen(model.slot), at, data["model_index"]),
            Series("Actual", drawing.ACTUAL_LINE, at, *_with_limits(data, "actual_index")),
        ],
        rule=1,
    )
    return focused(chart)


def loss_ratio_lift(model: Model) -> Chart:
    data = model.data
    at = range(len(data["exposure"]))
    chart = Chart(
        _titled("Loss ratio lift", model),
        "Actual loss ratios that climb from left to right show that the model sees risk which the premium misses.",
        _bands("Band, lowest predicted loss ratio first", data),
        Axis("Loss ratio", True),
        [
            Series("Predicted", marker_pen(model.slot), at, data["predicted_loss_ratio"]),
            Series("Actual", drawing.ACTUAL_LINE, at, *_with_limits(data, "loss_ratio")),
        ],
        Series("Premium", drawing.SHADE, at, data["premium"]),
    )
    return focused(chart)


def reliability(model: Model, words: Words, right: Columns | None = None, bands: Columns | None = None) -> Chart:
    """With the range that a right model would give or, failing that, the lift bands and their intervals."""
    predicted = model.data["predicted_rate"]
    series = [Series("Isotonic fit", curve_pen(model.slot)._replace(dash=()), predicted, model.data["observed_rate"])]
    top = max(filter(None, [*predicted, *(bands["predicted_rate"] if bands else ())]), default=1)
    reading = "Where the curve runs above the diagonal the model predicts too little; below it, too much."
    if bands and (riskiest := max(filter(None, bands["predicted_rate"]), default=0)) and top > 2 * riskiest:
        # A few extreme predictions would squeeze the whole book into one corner.
        top = 2 * riskiest
        reading += " The highest predictions are beyond the axis."
    if right:
        series.insert(
            0,
            Series(
                "A right model", drawing.SHADE, right["predicted_rate"], *(right[end] for end in ("low", "low", "high"))
            ),
        )
    elif bands:
        observed = _with_limits(bands, "observed_rate")
        series.append(Series("Lift bands", drawing.ACTUAL, bands["predicted_rate"], *observed))
    seen = max(filter(None, (bands or model.data)["observed_rate"]), default=0)
    height = 1.25 * max(top, seen)
    return Chart(
        _titled("Reliability", model),
        reading,
        Axis(f"Predicted {words.rate.lower()}", words.percent, (0, top)),
        Axis(f"Actual {words.rate.lower()}", words.percent, (0, min(height, 1) if words.percent else height)),
        [*series, Series("Actual = predicted", drawing.GUIDE, [0, top], [0, top])],
    )


def grades(model: Model, words: Words, labels: Sequence[str]) -> Chart:
    at = range(len(labels))
    return Chart(
        _titled("Grades", model),
        "An observed rate above the line means that the grade's PD was too low. The table tests each gap."
        if any(model.data["mean_pd"])
        else "Observed rates should climb from left to right.",
        Axis("Grade, safest first", labels=labels),
        Axis("Default rate", True),
        [
            Series("Mean PD", marker_pen(model.slot), at, model.data["mean_pd"]),
            Series("Observed", drawing.ACTUAL, at, model.data["observed_rate"]),
        ],
        Series("Obligors", drawing.SHADE, at, model.data["trials"]),
    )


def by_level(models: Sequence[Model], measure: str, levels: Axis, *, is_ratio: bool, in_time: bool) -> Chart:
    """A measure and its interval at each level of a segment, or in each period."""
    step = min(0.24, 0.7 / len(models)) / (2 if in_time else 1)
    series = []
    for place, (name, slot, data) in enumerate(models):
        at = [level + step * (place - (len(models) - 1) / 2) for level in range(len(levels.labels))]
        pen = marker_pen(slot, 1.5 if in_time else 0)
        series.append(Series(name, pen, at, data["value"], data["low"], data["high"]))
    reading = (
        "Above 1 the model predicts too little. A 95% interval that holds 1 is no evidence of a fault."
        if is_ratio
        else "Higher is better, and 0 is no ranking. Where 95% intervals are wide, a difference may be chance."
    )
    title, rule = f"{measure} by {levels.title}", int(is_ratio)
    return focused(Chart(title, reading, levels, Axis(measure), series, None, rule, not in_time))


def on_one_scale(charts: Sequence[Chart]) -> Sequence[Chart]:
    """So that models can be compared by eye, unless one's scale would flatten another's."""
    spans = [chart.y.ends or (min(_heights(chart)), 1.04 * max(_heights(chart))) for chart in charts]
    tops = [top for _, top in spans]
    if len(charts) < 2 or max(tops) >= 3 * min(tops):
        return charts
    return [replace(chart, y=chart.y._replace(ends=(min(spans)[0], max(tops)))) for chart in charts]


def focused(chart: Chart) -> Chart:
    """With its axis drawn in, if a few very long intervals would squeeze the values together."""
    values, everything = _heights(chart, limits=False), _heights(chart)
    spread = max(values) - min(values)
    top = max(values) + spread / 2
    if not spread or max(everything) <= top + spread:
        return chart
    reading = f"{chart.reading} Long intervals run off the axis."
    return replace(chart, y=chart.y._replace(ends=(min(everything), top)), reading=reading)


def _heights(chart: Chart, *, limits: bool = True) -> list[float]:
    columns = [column for one in chart.series for column in ((one.y, one.low, one.high) if limits else (one.y,))]
    return [0, chart.rule or 0, *(value for column in columns for value in column if value is not None)]


def _with_limits(data: Columns, name: str) -> tuple[Values, Values, Values]:
    return data[name], data.get(f"{name}_low", ()), data.get(f"{name}_high", ())


def _curves(models: Sequence[Model], x: str, y: str) -> list[Series]:
    return [Series(name, curve_pen(slot), data[x], data[y]) for name, slot, data in models]


def _diagonal(name: str) -> Series:
    return Series(name, drawing.GUIDE, _UNIT, _UNIT)


def _bands(title: str, data: Columns) -> Axis:
    numbers = [band or 0 for band in data.get("band", range(1, len(data["exposure"]) + 1))]
    some = f" ({len(numbers)} of {numbers[-1]:,})" if len(numbers) < numbers[-1] else ""
    return Axis(title + some, labels=list(map(str, numbers)))


def _titled(title: str, model: Model) -> str:
    return f"{title}: {model.name}" if model.name else title
