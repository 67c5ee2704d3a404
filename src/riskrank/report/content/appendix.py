"""What a reviewer needs in order to check the figures and repeat the run."""

from typing import Any

from riskrank.report.blocks import Block, Facts, ReportTable, Section
from riskrank.report.content.summary import totals
from riskrank.report.content.view import View, labels

_ROWS = {
    "policies": "Each row is one policy or case.",
    "groups": "Each row is a group of policies.",
    "unclear": "The rows may be groups of policies, so figures that need single policies are withheld.",
    "trials": "Each row is a count of cases and of their events.",
}
_SHOWN_ELSEWHERE = ("title", "purpose", "limitations")


def section(view: View) -> Section:
    result = view.result
    source = result["source"]
    run = {
        "Target": result["basis"]["statement"],
        "Rows": _ROWS[result["basis"]["rows"]],
        "Input": source["name"],
        "SHA-256": source["sha256"],
        "Software": f"riskrank {result['version']}, {source['engine']} engine",
        "Command": result["command"],
    }
    settings = [(key, _setting(value)) for key, value in result["settings"].items() if key not in _SHOWN_ELSEWHERE]
    rows = list(result["definitions"].values())
    definitions = [labels("Measure", rows, "label"), labels("Formula", rows, "formula"), labels("Ties", rows, "ties")]
    blocks: list[Block] = [
        Facts("The run", [(name, text) for name, text in run.items() if text]),
        totals(view),
        Facts("Settings that differ from the defaults", settings),
        ReportTable("Definitions", definitions),
    ]
    lead = "Intervals are at 95%. The report holds no policy-level rows, and claims compliance with no regulation."
    return Section("Appendix", lead, blocks)


def _setting(value: Any) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(_setting, value))
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    return str(value).lower() if isinstance(value, bool) else str(value)
