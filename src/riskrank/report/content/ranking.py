"""The measures side by side, and the curves behind them."""

from riskrank.report import charts
from riskrank.report.blocks import Block, Column, Figure, Number, ReportTable, Section
from riskrank.report.content.view import GINIS, View, measure_style
from riskrank.report.formats import GENERAL, PERCENT


def section(view: View) -> Section:
    blocks: list[Block] = [_measures(view)]
    curves = view.parts("roc_curve")
    if curves:
        drawn, tables = view.all_drawn(curves), roc_tables(view)
        blocks += [Figure(charts.cap(drawn, view.result["totals"]["rate"]), tables), *_lorenz(view)]
        blocks += [Figure(charts.ks(model), [table]) for model, table in zip(drawn, tables, strict=True)]
    lead = "Ranking measures say whether a model puts risks in the right order. Only A/E and the scores see its level."
    return Section("Measures", lead, blocks)


def main_curve(view: View) -> list[Figure]:
    """The ROC curve for events, and the Lorenz curve for the rest."""
    curves = view.parts("roc_curve")
    return [Figure(charts.roc(view.all_drawn(curves)), roc_tables(view))] if curves else _lorenz(view)


def roc_tables(view: View) -> list[ReportTable]:
    headings = [
        ("selection_rate", "Share selected", PERCENT),
        ("threshold", "Cut-off", GENERAL),
        ("true_positive_rate", "True positive rate", PERCENT),
        ("false_positive_rate", "False positive rate", PERCENT),
        ("precision", "Precision", PERCENT),
    ]
    return view.curve_tables("ROC, CAP, KS and precision", view.parts("roc_curve"), headings)


def _lorenz(view: View) -> list[Figure]:
    curves, best, words = view.parts("lorenz_curve"), view.result["best_curve"], view.words
    if not curves:
        return []
    headings = [
        ("exposure_share", f"Share of {words.exposure.lower()}", PERCENT),
        ("actual_share", f"Share of {words.actual.lower()}", PERCENT),
    ]
    listed = curves | ({"(best possible)": best} if best and view.medium == "workbook" else {})
    return [
        Figure(charts.lorenz(view.all_drawn(curves), words, best), view.curve_tables("Lorenz curve", listed, headings))
    ]


def _measures(view: View) -> ReportTable:
    measures = view.parts("measures")
    keys = list(measures[view.champion])
    styles = {key: measure_style(key, [found[key] for found in measures.values()]) for key in keys}
    columns = [Column(name, [Number.of(found[key], styles[key]) for key in keys]) for name, found in measures.items()]
    safer = [name for name, model in view.models.items() if model["higher_is"] == "safer"]
    return ReportTable(
        "Measures by model",
        [Column("Measure", [view.label(key) for key in keys]), *columns],
        [f"Higher is safer for {', '.join(safer)}." if safer else "", view.if_capped(", except in A/E.")],
        details=[view.formula(key) if key in GINIS or view.medium != "terminal" else "" for key in keys],
    )
