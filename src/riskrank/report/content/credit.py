"""Rating grades, the tests of a PD model, and cut-offs."""

from collections.abc import Sequence

from riskrank.report import charts
from riskrank.report.blocks import Block, Column, Data, Figure, Number, ReportTable, Section
from riskrank.report.content.ranking import roc_tables
from riskrank.report.content.view import View, labels, sized
from riskrank.report.formats import FINE, FRACTION, GENERAL, P_VALUE, PERCENT

_TESTS = {
    "hosmer_lemeshow": "Hosmer-Lemeshow",
    "spiegelhalter": "Spiegelhalter",
    "reference_auc": "AUC against the reference",
}


def grades(view: View) -> Section:
    parts = view.parts("grades")
    # A score states no PD, so its grades would only repeat the counts.
    parts = {name: rows for name, rows in parts.items() if any(row["mean_pd"] for row in rows)} or parts
    blocks: list[Block] = []
    for name, all_rows in parts.items():
        rows, _ = view.some(all_rows, "grades")
        blocks.append(Figure(charts.grades(view.drawn(name, rows), view.words, [str(row["grade"]) for row in rows])))
    blocks += [_grades(view, name, rows) for name, rows in parts.items()]
    if tests := [row for name, credit in view.parts("credit").items() for row in _tests(name, credit)]:
        columns = [labels("Model", tests, "model"), labels("Test", tests, "test")]
        columns += [Column("Statistic", [row["statistic"] for row in tests]), Column("p", [row["p"] for row in tests])]
        blocks.append(ReportTable("Tests", columns, ["A small p is evidence against the model."], keys=2))
    return Section(
        "Grades and tests" if parts else "Tests",
        "Predicted probabilities are tested against the events that followed.",
        blocks,
    )


def cutoffs(view: View) -> Section:
    curves = zip(view.all_drawn(view.parts("roc_curve")), roc_tables(view), strict=True)
    blocks: list[Block] = [
        Figure(charts.precision_recall(model), [table]) for model, table in curves if len(model.data["threshold"]) > 2
    ]
    approvals = view.parts("approval")
    if approvals:
        blocks.append(Figure(charts.approval(view.all_drawn(approvals))))
    if rows := [{"model": name} | row for name, part in view.parts("cutoffs").items() for row in part]:
        columns = [labels("Model", rows, "model"), *cutoff_columns(rows, counts=True)]
        note = "A case is selected at the cut-off or on its riskier side. T and F are true and false; P is selected."
        blocks.append(ReportTable("At each cut-off", columns, [note], keys=2))
    bad_rate = view.rate_style(row["bad_rate"] for part in approvals.values() for row in part)
    for name, part in approvals.items():
        columns = [
            Column.of("Cut-off", part, "cutoff", GENERAL),
            Column.of("Approval rate", part, "approval_rate", PERCENT),
            Column.of("Bad rate among the approved", part, "bad_rate", bad_rate),
        ]
        blocks.append(ReportTable(f"Approval and bad rate: {name}", columns))
    return Section("Cut-offs", "What is caught, and what is turned away, when the model makes a decision.", blocks)


def cutoff_columns(rows: Sequence[Data], *, counts: bool) -> list[Column]:
    rates = {"selection_rate": "Selected", "precision": "Precision", "recall": "Recall"}
    rates |= {"specificity": "Specificity"} if counts else {}
    return [
        Column.of("Cut-off", rows, "cutoff", GENERAL._replace(digits=12)),
        *(sized(key.upper(), rows, key) for key in ("tp", "fp", "tn", "fn") if counts),
        *(Column.of(heading, rows, key, PERCENT) for key, heading in rates.items()),
        Column.of("False positive rate", rows, "false_positive_rate", PERCENT),
    ]


def _grades(view: View, name: str, all_rows: Sequence[Data]) -> ReportTable:
    rows, note = view.some(all_rows, "grades")
    if portfolio := (view.models[name]["credit"] or {}).get("portfolio"):
        rows = [*rows, portfolio | {"grade": "Portfolio"}]
    rate = view.rate_style(row["observed_rate"] for row in rows)
    columns = [
        labels("Grade", rows, "grade"),
        sized("Obligors", rows, "trials"),
        sized("Defaults", rows, "events"),
        Column.of("Mean PD", rows, "mean_pd", rate),
        Column.of("Observed rate", rows, "observed_rate", rate),
        Column.of("Jeffreys p", rows, "jeffreys_p", P_VALUE),
        Column.of("Binomial p", rows, "binomial_p", P_VALUE),
    ]
    return ReportTable(
        f"Grades: {name}", columns, ["Safest grade first. A small p means that the PD is too low.", note]
    )


def _tests(name: str, credit: Data) -> list[Data]:
    found: list[tuple[str, Number | str, Number | str]] = [
        (label, Number(credit[key]["statistic"], FRACTION), Number(credit[key]["p"], P_VALUE))
        for key, label in _TESTS.items()
        if credit[key]
    ]
    if credit["portfolio"] and credit["portfolio"]["jeffreys_p"] is not None:
        found.insert(0, ("Jeffreys, portfolio", "", Number(credit["portfolio"]["jeffreys_p"], P_VALUE)))
    if credit["auc_on_grades"]:
        found.append(("AUC on the grades", Number.of(credit["auc_on_grades"], FINE), ""))
    return [{"model": name, "test": test, "statistic": statistic, "p": p} for test, statistic, p in found]
