"""The order of a report."""

from riskrank.report.blocks import Data, Report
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
from riskrank.report.content.view import Medium, View

_TARGETS = {"frequency": "Frequency", "severity": "Severity", "pure-premium": "Pure premium", "event": "Event"}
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
    return [_report(View(one, medium)) for one in result.get("validations", [result])]


def _report(view: View) -> Report:
    result = view.result
    target = _TARGETS[result["target"]]
    return Report(
        title=result["settings"].get("title") or f"{target} model validation",
        target=target,
        source=result["source"]["name"],
        statement=result["basis"]["statement"],
        verdict=result["verdict"],
        totals=summary.totals(view),
        headline=summary.headline(view),
        findings=summary.findings(view),
        requirements=summary.requirements(view),
        exhibits=[*ranking.main_curve(view), *lift.exhibits(view)[:1]],
        scope=summary.scope(view),
        sections=[section for build in _SECTIONS if (section := build(view)).blocks],
        appendix=appendix.section(view),
        version=result["version"],
    )
