"""The charts and tables of a premium change."""

from collections.abc import Iterator, Mapping, Sequence

from riskrank.exhibits.common.result import Result
from riskrank.exhibits.common.view import View, estimates, labels, numbers
from riskrank.exhibits.common.worth import money_style
from riskrank.measures.premiums import PremiumChange
from riskrank.records import Record, Value
from riskrank.report import drawing
from riskrank.report.blocks import Block, Figure, ReportTable
from riskrank.report.charts import focused
from riskrank.report.drawing import Axis, Chart, Series
from riskrank.report.formats import FINE, PERCENT, Style

Changes = Mapping[str, PremiumChange]
_CHANGE = PERCENT._replace(signed=True)
_MOST_LEVELS_DRAWN = 25


class LevelChange(Record):
    factor: str
    level: str
    exposure: float
    premium: float
    new_premium: float
    change: Value


def base_name(result: Result) -> str:
    return result.settings.premium or result.champion


def band_charts(view: View, changes: Changes) -> Iterator[Chart]:
    for model, change in changes.items():
        slot, at = view.result.models.index(model), range(len(change.bands))
        bands = Axis("Change in premium", labels=[band.band for band in change.bands])
        shares = [band.policies / change.policies for band in change.bands]
        yield Chart(
            f"Premium change: {model}",
            "The further the bars reach from no change, the more customers will notice.",
            bands,
            Axis(f"Share of {_policies(view).lower()}", percent=True),
            [Series("", drawing.bar_pen(slot), at, shares)],
            sideways=True,
        )
        if change.loss_ratio:
            before = [band.loss_ratio.value if band.loss_ratio else None for band in change.bands]
            after = [band.new_loss_ratio.value if band.new_loss_ratio else None for band in change.bands]
            ends = ([getattr(band.new_loss_ratio, end, None) for band in change.bands] for end in ("low", "high"))
            yield focused(
                Chart(
                    f"Loss ratio before and after: {model}",
                    "If the changes are deserved, the loss ratio climbs with them before, and is level after.",
                    bands,
                    Axis("Loss ratio", percent=True),
                    [
                        Series("Before", drawing.ACTUAL, [place - 0.15 for place in at], before),
                        Series("After", drawing.marker_pen(slot, 0), [place + 0.15 for place in at], after, *ends),
                    ],
                    rule=(change.loss_ratio.value or 0.0) / (1 + change.rate_change),
                    sideways=True,
                )
            )


def summary(view: View, changes: Changes) -> ReportTable:
    rows, money = list(changes.values()), _money(changes)
    columns = [
        labels("Model", changes),
        numbers("Off-balance factor", [row.off_balance for row in rows], FINE),
        numbers("Premium", [row.premium for row in rows], money),
        *([numbers("New premium", [row.new_premium for row in rows], money)] if rows[0].rate_change else []),
        numbers("Moved", [row.moved for row in rows], money),
        numbers("Largest rise", [row.largest_rise for row in rows], _CHANGE),
        numbers("Largest fall", [row.largest_fall for row in rows], _CHANGE),
    ]
    notes = [
        "The new premium is the prediction times the off-balance factor. Moved is what passes between policies.",
        "" if view.result.settings.premium else f"With no --premium, {view.result.champion} stands for it.",
        view.if_capped(" in every loss ratio.") if view.result.settings.predicted_capped else "",
    ]
    return ReportTable("Premium moved", columns, notes)


def limits(view: View, changes: Changes) -> Iterator[ReportTable]:
    if held := {model: change.limit for model, change in changes.items() if change.limit}:
        rows, money = list(held.values()), _money(changes)
        columns = [
            labels("Model", held),
            numbers("Limit", [row.max_change for row in rows], PERCENT),
            numbers("Rises held", [row.rises_held for row in rows]),
            numbers("Falls held", [row.falls_held for row in rows]),
            numbers("Given up", [row.given_up for row in rows], money),
            numbers("Kept", [row.kept for row in rows], money),
            numbers("Net cost", [row.cost for row in rows], money),
        ]
        note = (
            f"{_policies(view)} that would move further are held at the limit, and no others make up for it. "
            "Premium is given up on the rises and kept on the falls."
        )
        yield ReportTable("The limit on each change", columns, [note])


def selection(view: View, changes: Changes) -> Iterator[ReportTable]:
    rows, money = [row for change in changes.values() for row in change.adverse_selection], _money(changes)
    keys = [
        labels("Rival prices by", [model for model, change in changes.items() for _ in change.adverse_selection]),
        numbers("Overpriced by", [row.margin for row in rows], Style(0, "percent")),
    ]
    columns = [
        numbers("Premium lost", [row.premium_lost for row in rows], money),
        numbers("Share", [row.share_lost for row in rows], PERCENT),
        estimates("Loss ratio of the rest", [row.remaining_loss_ratio for row in rows], PERCENT),
    ]
    assumption = (
        f"The rival charges the model's price at the same total, and takes every policy that {base_name(view.result)} "
        "puts more than this much above it."
    )
    whole = next(iter(changes.values())).loss_ratio
    now = f"The whole book's loss ratio is {PERCENT.text(whole.value)}." if whole and whole.value is not None else ""
    yield ReportTable("What a rival could take", [*keys, *columns], [assumption, now], keys=2)
    if any(row.cost for row in rows):
        columns = [
            estimates("Cost", [row.cost for row in rows], money),
            estimates("With large losses pooled", [row.pooled_cost for row in rows], money),
        ]
        notes = ["The cost is the loss on the policies that stay, less what the whole book's loss ratio would give."]
        if any(row.pooled_cost for row in rows):
            notes.append("Pooling takes the total as given, and large losses to have one mean size everywhere.")
        yield ReportTable("What a rival would cost", [*keys, *columns], notes, keys=2, is_detail=True)


def bands(view: View, model: str, change: PremiumChange) -> Iterator[ReportTable]:
    rows, money = change.bands, _money({model: change})
    names = labels("Change", [row.band for row in rows])
    columns = [
        numbers(_policies(view), [row.policies for row in rows]),
        numbers(view.words.exposure, [row.exposure for row in rows]),
        numbers("Premium", [row.premium for row in rows], money),
        numbers("New premium", [row.new_premium for row in rows], money),
        numbers("Within the limit", [row.limited_premium for row in rows], money),
    ]
    notes = ["A change that is on an edge counts in the band nearer to no change."]
    yield ReportTable(f"Premium by band of change: {model}", [names, *columns], notes, is_detail=True)
    if change.loss_ratio:
        columns = [
            numbers(view.words.actual, [row.actual for row in rows], money),
            estimates("Loss ratio before", [row.loss_ratio for row in rows], PERCENT),
            estimates("Loss ratio after", [row.new_loss_ratio for row in rows], PERCENT),
        ]
        yield ReportTable(f"Loss ratio by band of change: {model}", [names, *columns], is_detail=True)


def levels(view: View, by_model: Mapping[str, Sequence[LevelChange]]) -> Iterator[Block]:
    for factor in dict.fromkeys(row.factor for rows in by_model.values() for row in rows):
        every = {model: [row for row in rows if row.factor == factor] for model, rows in by_model.items()}
        shown = {model: view.some(rows, "levels")[0] for model, rows in every.items()}
        first, note = view.some(next(iter(every.values())), "levels")
        names = [row.level for row in first]
        if len(names) <= _MOST_LEVELS_DRAWN:
            series = [
                Series(model, drawing.bar_pen(slot), range(len(names)), data["change"])
                for model, slot, data in view.all_drawn(shown)
            ]
            axes = Axis(factor, labels=names), Axis("Change in premium", percent=True)
            reading = "The change in each level's total premium."
            yield Figure(Chart(f"Premium change by {factor}", reading, *axes, series, sideways=True), is_detail=True)
        columns = [
            labels(factor, names),
            numbers(view.words.exposure, [row.exposure for row in first]),
            numbers("Premium", [row.premium for row in first], money_style),
            *(numbers(f"Change under {model}", [row.change for row in rows], _CHANGE) for model, rows in shown.items()),
        ]
        yield ReportTable(f"Mean premium change by {factor}", columns, [note], is_detail=True)


def _policies(view: View) -> str:
    return "Rows" if view.result.has_grouped_rows else "Policies"


def _money(changes: Changes) -> Style:
    return money_style([band.premium for change in changes.values() for band in change.bands])
