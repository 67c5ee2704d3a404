"""The charts and tables of drift."""

from collections.abc import Iterator, Sequence

from riskrank.exhibits.common.findings import first_few
from riskrank.exhibits.common.view import View, labels, numbers
from riskrank.exhibits.monitoring.shifts import MixEffect, Shift, Trend
from riskrank.report import drawing
from riskrank.report.blocks import MARKS, Block, Column, Figure, Number, ReportTable
from riskrank.report.drawing import Axis, Chart, Drawing, HeatMap, Series
from riskrank.report.formats import FRACTION, P_VALUE, PERCENT, RATIO, fitted

_MOST_COLUMNS, _MOST_PERIODS, _MOST_BANDS, _MOST_CHARTS = 25, 24, 25, 4
_SIGNED_PERCENT = PERCENT._replace(signed=True)


def shift_blocks(view: View, shifts: Sequence[Shift], reference: str, least: float) -> Iterator[Block]:
    whole = [shift for shift in shifts if shift.period is None]
    by_period = [shift for shift in shifts if shift.period is not None]
    notes = [
        f"PSI is by {view.words.exposure.lower()}, on the bands of {reference}. {MARKS['amber']} marks one that is at "
        f"least {least:g} more than chance gives, and clear after allowing for how many were looked at.",
        "A band that is empty on one side counts as half a case there."
        if any(shift.new_levels or shift.vanished_levels for shift in shifts)
        else "",
    ]
    if whole:
        yield _psi_table(view, "PSI by column", whole, notes, is_detail=False)
    if len({shift.period for shift in by_period}) > 1:
        yield Figure(psi_chart(by_period, reference))
    if by_period:
        yield _psi_table(view, "PSI by column and period", by_period, notes, is_detail=True)
    # The bands of the whole file or, failing that, of each column's furthest period.
    furthest = {
        (shift.column, shift.is_prediction): shift for shift in sorted(by_period, key=lambda shift: shift.beyond_chance)
    }
    behind = sorted(whole or furthest.values(), key=lambda shift: -shift.psi)
    for shift in [shift for shift in behind if shift.flagged][:_MOST_CHARTS]:
        yield Figure(_shares_chart(view, shift, reference))
    for shift in behind if view.medium == "workbook" else behind[:_MOST_COLUMNS]:
        yield _bands_table(view, shift, reference)


def psi_chart(shifts: Sequence[Shift], reference: str) -> Drawing:
    largest = {(shift.column, shift.is_prediction): shift.psi for shift in sorted(shifts, key=lambda shift: shift.psi)}
    kept = sorted(largest, key=largest.__getitem__)[-_MOST_COLUMNS:]
    columns = [key for key in dict.fromkeys((shift.column, shift.is_prediction) for shift in shifts) if key in kept]
    periods = list(dict.fromkeys(shift.period for shift in shifts))[-_MOST_PERIODS:]
    found = {((shift.column, shift.is_prediction), shift.period): shift for shift in shifts}
    grid = [[found.get((column, period)) for period in periods] for column in columns]
    return HeatMap(
        "Drift by column and period",
        f"PSI against {reference}. The darker a cell, the further that column has moved; outlined cells are flagged.",
        Axis("Period", labels=[period or "All" for period in periods]),
        Axis("Column", labels=[name for name, _ in columns]),
        "PSI",
        [[shift.psi if shift else None for shift in row] for row in grid],
        RATIO,
        reach=0.3,
        marked=[(row, at) for row, own in enumerate(grid) for at, shift in enumerate(own) if shift and shift.flagged],
    )


def trend_charts(view: View, trends: Sequence[Trend]) -> list[Chart]:
    """Scores have scales of their own, so each has its own chart."""
    shown, scores = trends[-_MOST_PERIODS:], {*view.result.settings.safer, *view.result.settings.score}
    at, models = range(len(shown)), view.result.models
    groups = {"Mean prediction by period": [model for model in models if model not in scores]}
    groups |= {f"Mean {model} by period": [model] for model in models if model in scores}
    return [
        Chart(
            title,
            "A mean that moves shows a change in the business, in the data, or in how the model is run.",
            Axis("Period", labels=[trend.period for trend in shown]),
            Axis("Mean prediction", view.words.percent and own[0] not in scores),
            [
                Series(
                    model,
                    drawing.marker_pen(models.index(model)),
                    at,
                    [trend.mean_predictions[model] for trend in shown],
                )
                for model in own
            ],
            Series(view.words.exposure, drawing.SHADE, at, [trend.exposure for trend in shown]),
        )
        for title, own in groups.items()
        if own
    ]


def trend_blocks(view: View, trends: Sequence[Trend]) -> Iterator[Block]:
    if len(trends) > 1:
        yield from map(Figure, trend_charts(view, trends))
        rows, fewer = view.some(trends, "periods")
        columns = [
            labels("Period", [row.period for row in rows]),
            numbers(view.words.exposure, [row.exposure for row in rows]),
            *(numbers(model, [row.mean_predictions[model] for row in rows], fitted) for model in view.result.models),
        ]
        yield ReportTable("Mean prediction in each period", columns, [fewer], is_detail=True)


def effect_blocks(effects: Sequence[MixEffect]) -> Iterator[Block]:
    if not effects:
        return
    found = {(each.model, each.factor): each.effect for each in effects}
    factors = list(dict.fromkeys(each.factor for each in sorted(effects, key=lambda each: -abs(each.effect))))
    columns = [
        numbers(model, [found.get((model, factor)) for factor in factors], _SIGNED_PERCENT)
        for model in dict.fromkeys(each.model for each in effects)
    ]
    meaning = (
        "The change in the mean prediction if only that factor's mix had moved, with each level predicted as in the "
        "baseline. Factors overlap, so these need not add up to the whole change."
    )
    yield ReportTable("What moved the mean prediction", [labels("Factor", factors), *columns], [meaning])


def _psi_table(
    view: View, title: str, shifts: Sequence[Shift], notes: Sequence[str], *, is_detail: bool
) -> ReportTable:
    rows, fewer = view.some(shifts, "rows")
    keys = [labels("Column", [row.column for row in rows])]
    keys += [labels("Period", [row.period for row in rows])] if rows[0].period else []
    moves = [row.largest_move for row in rows]
    columns = [
        Column("PSI", [Number(row.psi, FRACTION, status="amber" if row.flagged else None) for row in rows]),
        numbers("p", [row.p for row in rows], P_VALUE),
        labels(
            "Largest move",
            [f"{move.band}: {move.reference_share:.0%} to {move.share:.0%}" if move.psi else "" for move in moves],
        ),
        labels("New", ["" if row.is_prediction else first_few(row.new_levels) for row in rows]),
        labels("Vanished", ["" if row.is_prediction else first_few(row.vanished_levels) for row in rows]),
    ]
    return ReportTable(title, [*keys, *columns], [*notes, fewer], keys=len(keys), is_detail=is_detail)


def _titled(shift: Shift) -> str:
    return f"{'Predictions' if shift.is_prediction else 'Mix'} of {shift.column}" + (
        f" in {shift.period}" if shift.period else ""
    )


def _shares_chart(view: View, shift: Shift, reference: str) -> Chart:
    largest = sorted(shift.bands, key=lambda band: -band.psi)[:_MOST_BANDS]
    bands = [band for band in shift.bands if band in largest]
    at = range(len(bands))
    return Chart(
        _titled(shift),
        f"Each band's share, as it was in {reference} and as it is now.",
        Axis(shift.column, labels=[band.band for band in bands]),
        Axis(f"Share of {view.words.exposure.lower()}", True),
        [
            Series("Then", drawing.bar_pen(0), at, [band.reference_share for band in bands]),
            Series("Now", drawing.bar_pen(1), at, [band.share for band in bands]),
        ],
        sideways=True,
    )


def _bands_table(view: View, shift: Shift, reference: str) -> ReportTable:
    rows, fewer = view.some(shift.bands, "bands")
    columns = [
        labels(shift.column, [row.band for row in rows]),
        numbers(f"In {reference}", [row.reference_share for row in rows], PERCENT),
        numbers("Now", [row.share for row in rows], PERCENT),
        numbers("Part in PSI", [row.psi for row in rows], FRACTION),
    ]
    return ReportTable(f"{_titled(shift)}, by band", columns, [fewer], is_detail=True)
