"""One model against another, and against the premium."""

from collections.abc import Sequence

from riskrank.report import charts
from riskrank.report.blocks import Block, Column, Data, Figure, Number, Remark, Remarks, ReportTable, Section, Tone
from riskrank.report.content.view import View, difference, labels, sized
from riskrank.report.formats import FINE, P_VALUE, PERCENT, RATIO

STANDINGS: dict[str, tuple[str, Tone]] = {
    "better": ("Better", "good"),
    "worse": ("Worse", "problem"),
    "ranks_better": ("Ranks better", "good"),
    "ranks_worse": ("Ranks worse", "problem"),
    "ranks_better_off_level": ("Ranks better, off level", "warning"),
    "ranks_worse_better_level": ("Ranks worse, better level", "warning"),
    "mixed": ("Mixed", "warning"),
    "cannot_tell": ("Cannot tell apart", "note"),
}


def section(view: View) -> Section:
    result = view.result
    blocks: list[Block] = []
    if result["verdicts"]:
        verdicts = [Remark(*STANDINGS[one["code"]], one["message"]) for one in result["verdicts"]]
        blocks += [Remarks("Verdict on each challenger", verdicts), _differences(view)]
    for one in result["double_lift"] or []:
        if bands := one["bands"]:
            chart = charts.double_lift(view.banded(one["model"], bands), one["against"])
            blocks += [Figure(chart), _double_lift(view, one["model"], one["against"], bands)]
    lead = "Each challenger meets the champion on the same rows: a sharper test than comparing two intervals."
    return Section("Comparison", lead, blocks)


def pricing(view: View) -> Section:
    ratios, ordered = view.parts("loss_ratio_lift"), view.result["ordered_gini"]
    lifts = [charts.loss_ratio_lift(view.banded(name, bands)) for name, bands in ratios.items()]
    blocks: list[Block] = [*map(Figure, charts.on_one_scale(lifts))]
    blocks += [_loss_ratios(view, name, rows) for name, rows in ratios.items()]
    if ordered:
        blocks += [*_ordered_curves(view, ordered["cells"]), _ordered_ginis(ordered)]
    return Section(
        "Adverse selection",
        "Whether a rival pricing with one model could pick off business priced with another.",
        blocks,
    )


def _differences(view: View) -> ReportTable:
    rows = view.result["comparisons"]
    scores = "log loss and Brier score" if view.is_event else "deviance"
    several = len(view.models) > 2
    columns = [
        labels("Challenger", rows, "model"),
        Column("Measure", [view.label(row["measure"]) for row in rows]),
        Column("Difference", [difference(row["measure"], row) for row in rows]),
        Column.of("p", rows, "p", P_VALUE),
        *([Column.of("Holm p", rows, "p_adjusted", P_VALUE)] if several else []),
    ]
    notes = [
        f"Higher is better for ranking measures, and lower for {scores}."
        + (" Holm's p allows for the number of challengers." if several else ""),
        *view.formulas(row["measure"] for row in rows),
    ]
    return ReportTable(f"Challenger minus {view.champion}", columns, notes, keys=2)


def _double_lift(view: View, model: str, against: str, bands: Sequence[Data]) -> ReportTable:
    rows, note = view.some(bands, "bands")
    columns = [
        labels("Band", rows, "band"),
        sized(view.words.exposure, rows, "exposure"),
        Column.of("Ratio", rows, "ratio", RATIO),
        Column.of("Actual", rows, "actual_index", RATIO),
        Column.of(against, rows, "against_index", RATIO),
        Column.of(model, rows, "model_index", RATIO),
    ]
    meaning = "Ratio is challenger over champion. The last three columns are rates, each over its own mean."
    return ReportTable(f"Double lift: {model} against {against}", columns, [meaning, note])


def _loss_ratios(view: View, name: str, bands: Sequence[Data]) -> ReportTable:
    rows, note = view.some(bands, "bands")
    columns = [
        labels("Band", rows, "band"),
        sized(view.words.exposure, rows, "exposure"),
        sized("Premium", rows, "premium"),
        sized(view.words.actual, rows, "actual"),
        Column.of("Loss ratio", rows, "loss_ratio", PERCENT),
        Column.of("Predicted loss ratio", rows, "predicted_loss_ratio", PERCENT),
    ]
    return ReportTable(f"Loss ratio lift: {name}", columns, [view.if_capped("."), note])


def _ordered_curves(view: View, cells: Sequence[Data]) -> list[Figure]:
    """Against the premium or, without one, the champion. A workbook takes every base."""
    bases = list(dict.fromkeys(cell["base"] for cell in cells))
    if view.medium != "workbook":
        bases = [base for base in bases if base not in view.models] or bases[:1]
    headings = [
        ("premium_share", "Share of base premium", PERCENT),
        ("actual_share", f"Share of {view.words.actual.lower()}", PERCENT),
    ]
    exhibits = []
    for base in bases:
        if curves := {cell["model"]: cell["curve"] for cell in cells if cell["base"] == base and cell.get("curve")}:
            chart = charts.ordered_lorenz(view.all_drawn(curves), view.words, base)
            exhibits.append(Figure(chart, view.curve_tables(chart.title, curves, headings)))
    return exhibits


def _ordered_ginis(ordered: Data) -> ReportTable:
    bases = [cell["base"] for cell in ordered["cells"]]
    rows = sorted(ordered["cells"], key=lambda cell: bases.index(cell["base"]))
    columns = [
        labels("Base", rows, "base"),
        labels("Rival", rows, "model"),
        Column("Ordered Gini", [Number.of(row, FINE) for row in rows]),
        Column.of("Standard error", rows, "se", FINE),
    ]
    notes = [
        "Ordered Gini = 1 - 2 x area under the curve of actual against base premium, in order of rival / base. "
        "The higher it is, the more the rival gains on the base.",
        f"The minimax choice, whose largest Gini as a base is the smallest, is {ordered['minimax']}."
        if ordered["minimax"]
        else "",
    ]
    return ReportTable("Ordered Ginis", columns, notes, keys=2)
