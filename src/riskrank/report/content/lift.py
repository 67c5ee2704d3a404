"""Rates by band of prediction."""

from collections.abc import Sequence

from riskrank.report import charts
from riskrank.report.blocks import Block, Column, Data, Figure, ReportTable, Section
from riskrank.report.content.view import LEVEL, View, labels, sized
from riskrank.report.formats import RATIO


def section(view: View) -> Section:
    lifts = view.parts("lift")
    blocks: list[Block] = [*exhibits(view)]
    if any(row["cumulative_lift"] for rows in lifts.values() for row in rows):
        blocks.append(Figure(charts.cumulative_lift(view.all_drawn(lifts), view.words)))
    blocks += [_table(view, name, rows) for name, rows in lifts.items()]
    lead = "The book is put in order of prediction and cut into bands. A single reversal between bands is often chance."
    return Section("Lift", lead, blocks)


def exhibits(view: View) -> list[Figure]:
    lifts = [charts.lift(view.banded(name, bands), view.words) for name, bands in view.parts("lift").items()]
    return [Figure(chart) for chart in charts.on_one_scale(lifts)]


def _table(view: View, name: str, bands: Sequence[Data]) -> ReportTable:
    rows, note = view.some(bands, "bands")
    rate = view.rate_style(row["observed_rate"] or row["predicted_rate"] for row in rows)
    # To fit 80 columns, the terminal leaves out the two columns that A/E and its interval imply.
    brief = view.medium == "terminal" and any(row[LEVEL] is not None for row in rows)
    columns = [
        labels("Band", rows, "band"),
        sized(view.words.exposure, rows, "exposure"),
        sized(view.words.actual, rows, "actual"),
        *([] if brief else [sized("Expected", rows, "expected")]),
        Column.of("Actual rate", rows, "observed_rate", rate, limits=not brief),
        Column.of("Predicted rate", rows, "predicted_rate", rate),
        Column.of("Lift", rows, "lift", RATIO),
        Column.of("Cum. lift", rows, "cumulative_lift", RATIO),
        Column.of("A/E", rows, LEVEL, RATIO),
    ]
    meaning = "Band 1 is the least risky. Lift is its rate over the portfolio's; cum. lift takes in all riskier bands."
    return ReportTable(
        f"Lift by band: {name}", columns, [meaning, view.if_capped(", and predictions scaled down to match."), note]
    )
