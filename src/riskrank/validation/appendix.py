"""The appendix of a report."""

from typing import Any

from riskrank.exhibits.common.view import View, labels
from riskrank.report.blocks import Block, Facts, ReportTable, Section
from riskrank.validation.first_page import totals

_ROWS = {
    "policies": "Each row is one {unit}.",
    "groups": "Each row is a group of {units}.",
    "unclear": "The rows may be groups of {units}, so figures that need single {units} are withheld.",
    "trials": "Each row is a count of cases and of their events.",
}
_SHOWN_ELSEWHERE = ("title", "purpose", "limitations")


def appendix(view: View) -> Section:
    """What a reviewer needs in order to check the figures and repeat the run."""
    scope, checks = view.result.scope, view.result.checks_passed
    unit, units = ("case", "cases") if view.target.is_credit else ("policy", "policies")
    other_files = {"Joined table": scope.source.joined, "Master scale": scope.source.scale}
    run = {
        "Target": scope.basis.statement,
        "Rows": _ROWS[scope.basis.rows].format(unit=unit, units=units),
        "Input": scope.source.name,
        "SHA-256": scope.source.sha256,
        **{label: f"{file.name}, SHA-256 {file.sha256}" for label, file in other_files.items() if file},
        "Software": f"riskrank {scope.version}, {scope.source.engine} engine",
        "Command": scope.command,
    }
    settings = [(name, _setting(value)) for name, value in scope.settings.items() if name not in _SHOWN_ELSEWHERE]
    definitions = [
        labels("Measure", [each.label for each in scope.definitions.values()]),
        labels("Formula", [each.formula for each in scope.definitions.values()]),
        labels("Ties", [each.ties for each in scope.definitions.values()]),
    ]
    blocks: list[Block] = [Facts("The run", [(name, text) for name, text in run.items() if text]), totals(view)]
    if checks:
        columns = [
            labels("Model", [each.model or "" for each in checks]),
            labels("Check", [each.message for each in checks]),
        ]
        blocks.append(ReportTable("Checks that passed", columns, is_detail=True))
    blocks += [
        Facts("Settings that differ from the defaults", settings, is_detail=True),
        ReportTable("Definitions", definitions, is_detail=True),
    ]
    lead = (
        f"Intervals are at 95%. The report lists no {unit}, but the largest loss, the extreme predictions and a very "
        f"small segment can each be one {unit}'s. It claims compliance with no regulation."
    )
    return Section("Appendix", lead, blocks)


def _setting(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_setting, value))
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    return str(value).lower() if isinstance(value, bool) else str(value)
