"""Whether the predictions are right in level, from the lowest to the highest."""

from riskrank.report import charts, formats
from riskrank.report.blocks import Block, Column, Data, Figure, Number, ReportTable, Section
from riskrank.report.content.view import View

_LINE = {"slope": "Calibration slope", "intercept": "Calibration intercept"}
_SPLIT = {"miscalibration": "Miscalibration", "discrimination": "Discrimination", "uncertainty": "Uncertainty"}


def section(view: View) -> Section:
    parts = view.parts("calibration")
    blocks: list[Block] = [_exhibit(view, name, part) for name, part in parts.items() if part["reliability"]]
    if parts:
        blocks.append(_table(view, parts))
    return Section(
        "Calibration", "A model multiplied by ten keeps its ranking. These checks look at the level.", blocks
    )


def _exhibit(view: View, name: str, part: Data) -> Figure:
    curve, bands = part["reliability"], view.models[name]["lift"]
    chart = charts.reliability(
        view.drawn(name, curve), view.words, part["band"], view.banded(name, bands).data if bands else None
    )
    style = view.rate_style(curve["predicted_rate"])
    headings = [("predicted_rate", "Predicted rate", style), ("observed_rate", "Actual rate, fitted", style)]
    return Figure(chart, view.curve_tables("Reliability", {name: curve}, headings))


def _table(view: View, parts: Data) -> ReportTable:
    measures = [part["measures"] for part in parts.values()]
    # Money has no calibration line, so there the rows would hold nothing but a reason.
    line = {} if view.is_money else _LINE
    split = formats.fitted(
        [found[key]["value"] for found in measures for key in ("miscalibration", "discrimination") if key in found], 3
    )
    cells = {
        label: [Number.of(found.get(key), formats.FRACTION if key in line else split) for found in measures]
        for key, label in (line | _SPLIT).items()
    }
    tested = any(part["p"] is not None for part in parts.values())
    if tested:
        cells["p of miscalibration"] = [Number(part["p"], formats.FRACTION) for part in parts.values()]
    columns = [Column(name, [row[at] for row in cells.values()]) for at, name in enumerate(parts)]
    score = view.label(next(iter(parts.values()))["score"])
    notes = [
        (
            "A right model has slope 1 and intercept 0; a slope below 1 means that its rates are too spread. "
            if line
            else ""
        )
        + f"{score} = miscalibration - discrimination + uncertainty."
        + (" p is how often a right model shows as much miscalibration." if tested else "")
    ]
    return ReportTable("Calibration measures", [Column("Measure", list(cells)), *columns], notes)
