"""How far the figures rest on the training rows, or on a few large losses."""

from riskrank.report import formats
from riskrank.report.blocks import Block, Column, Data, Number, ReportTable, Section
from riskrank.report.content.view import View, difference, measure_style


def training(view: View) -> Section:
    blocks = [_training(view, name, part) for name, part in view.parts("training").items()]
    lead = "Every other figure is of the holdout alone. A model that does much better in training has learnt noise."
    return Section("Training and holdout", lead, blocks)


def large_losses(view: View) -> Section:
    losses = view.result["large_losses"] or {}
    blocks: list[Block] = []
    if rows := losses.get("largest"):
        columns = [
            Column.of("Largest rows", rows, "count", formats.WHOLE),
            Column.of(view.words.actual, rows, "amount", formats.CENTS),
            Column.of("Share of total", rows, "share", formats.PERCENT),
            *(Column(name, [Number(row["lorenz_gini"][name], formats.FINE) for row in rows]) for name in view.models),
        ]
        notes = [
            f"Under each model is its {view.label('lorenz_gini')} without those rows.",
            *view.formulas(["lorenz_gini"]),
        ]
        blocks.append(ReportTable("Without the largest losses", columns, notes))
    if cap := losses.get("cap"):
        columns = [
            Column.of("Cap", [cap], "amount", formats.CENTS),
            Column.of("Rows capped", [cap], "rows", formats.WHOLE),
            Column.of("Amount removed", [cap], "removed", formats.CENTS),
            Column.of("Share of total", [cap], "share", formats.PERCENT),
        ]
        blocks.append(ReportTable("Cap on each row's loss", columns, keys=0))
    return Section("Large losses", "A few claims can decide a Gini. This is how much rests on them.", blocks)


def _training(view: View, name: str, part: Data) -> ReportTable:
    trained, held, gaps = part["measures"], view.models[name]["measures"], part["gap"]
    styles = {key: measure_style(key, [held[key]]) for key in trained}
    columns = [
        Column("Measure", [view.label(key) for key in trained]),
        Column("Training", [Number(trained[key]["value"], style) for key, style in styles.items()]),
        Column("Holdout", [Number(held[key]["value"], style) for key, style in styles.items()]),
        Column("Gap", [difference(key, gaps[key]) if key in gaps else "" for key in trained]),
        Column.of("p", [gaps.get(key, {}) for key in trained], "p", formats.P_VALUE),
    ]
    totals, words = part["totals"], view.words
    exposure, actual = (formats.in_full(totals[key]).text(totals[key]) for key in ("exposure", "actual"))
    size = f"{totals['rows']:,} rows, {words.exposure.lower()} {exposure}, {words.actual.lower()} {actual}"
    return ReportTable(
        f"Training and holdout: {name}",
        columns,
        [f"The gap is training minus holdout. Training: {size}.", *view.formulas(trained)],
    )
