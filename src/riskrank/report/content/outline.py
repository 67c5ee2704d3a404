"""The order of a report."""

from riskrank.report.blocks import Data, Medium, Report
from riskrank.report.content import (
    appendix,
    calibration,
    comparison,
    credit,
    levels,
    lift,
    ranking,
    robustness,
    summary,
)
from riskrank.report.content.view import View

_TARGETS = {"frequency": "Frequency", "severity": "Severity", "pure-premium": "Pure premium", "event": "Event"}
_NOTICES = (summary.findings, summary.requirements, summary.scope)
_SECTIONS = (
    ranking.section,
    comparison.section,
    lift.section,
    calibration.section,
    levels.segments,
    levels.periods,
    robustness.training,
    credit.grades,
    credit.cutoffs,
    comparison.pricing,
    robustness.large_losses,
)


def reports_of(result: Data, medium: Medium) -> list[Report]:
    """A report for one validation, or for each of a pack. The medium sets how much of a long table is kept."""
    return [_report(View(one, medium), "validations" in result) for one in result.get("validations", [result])]


def _report(view: View, in_pack: bool) -> Report:
    result = view.result
    target = _TARGETS[result["target"]]
    title = result["settings"].get("title")
    if title and in_pack:
        title += f": {target.lower()}"
    return Report(
        title=title or f"{target} model validation",
        target=target,
        source=result["source"]["name"],
        statement=result["basis"]["statement"],
        verdict=result["verdict"],
        totals=summary.totals(view),
        headline=summary.headline(view),
        notices=[block for build in _NOTICES if (block := build(view))],
        figures=[*ranking.main_curve(view), *lift.exhibits(view)[:1]],
        sections=[section for build in _SECTIONS if (section := build(view)).blocks],
        appendix=appendix.section(view),
        version=result["version"],
    )
