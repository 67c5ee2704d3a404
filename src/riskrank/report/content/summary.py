"""The first page: totals, headline measures, findings and requirements."""

from riskrank.report import formats
from riskrank.report.blocks import Column, Facts, Number, Remark, Remarks, ReportTable
from riskrank.report.content.comparison import STANDINGS
from riskrank.report.content.view import LEVEL, View, labels, measured


def totals(view: View) -> ReportTable:
    found, words = view.result["totals"], view.words
    cells = {
        "Rows": Number(found["rows"], formats.WHOLE),
        words.exposure: Number(found["exposure"], formats.in_full(found["exposure"])),
        words.actual: Number(found["actual"], formats.CENTS if view.is_money else formats.in_full(found["actual"])),
        words.rate: Number(
            found["rate"],
            formats.CENTS if view.is_money and (found["rate"] or 0) >= 1 else view.rate_style([found["rate"]]),
        ),
    }
    if not view.is_event:
        cells["Rows with a loss" if view.is_money else "Rows with a claim"] = Number(
            found["events"], formats.in_full(found["events"])
        )
    return ReportTable("Control totals", [Column(heading, [cell]) for heading, cell in cells.items()], keys=0)


def headline(view: View) -> ReportTable:
    keys = ["auc", view.ranking, LEVEL] if view.is_event else [view.ranking, LEVEL, "concordance"]
    standings = {one["model"]: STANDINGS[one["code"]][0] for one in view.result["verdicts"]}
    if len(view.models) > 1:
        standings[view.champion] = "Champion"
    columns = [
        measured(view.label(key), [model["measures"][key] for model in view.models.values()], formats.FRACTION)
        for key in keys
    ]
    return ReportTable(
        "Headline measures",
        [Column("Model", list(view.models)), *columns],
        [*view.formulas(keys), view.if_capped(", except in A/E and the totals.")],
        details=[standings.get(name, "") for name in view.models],
        details_are="Standing",
    )


def findings(view: View) -> Remarks:
    found = [
        Remark(one["severity"].capitalize(), one["severity"], one["message"], one["advice"] or "")
        for one in view.result["findings"]
    ]
    return Remarks("Findings", found or [Remark("None", "good", "No check raised a finding.")])


def requirements(view: View) -> ReportTable | None:
    rows = view.result["requirements"]
    if not rows:
        return None
    outcomes = [
        "Passed" if row["passed"] else "FAILED, undefined" if row["value"] is None else "FAILED" for row in rows
    ]
    values = Column.of("Value", rows, "value", formats.FINE)
    return ReportTable(
        "Requirements",
        [labels("Rule", rows, "rule"), labels("Model", rows, "model"), values, Column("Result", outcomes)],
        keys=2,
    )


def scope(view: View) -> Facts | None:
    settings = view.result["settings"]
    facts = [(key.capitalize(), settings[key]) for key in ("purpose", "limitations") if settings.get(key)]
    return Facts("Scope", facts) if facts else None
