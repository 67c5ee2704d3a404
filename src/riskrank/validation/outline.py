"""A result as a report: the first page, the exhibits' sections and the appendix."""

from typing import Any

from riskrank.exhibits.common.view import View, estimates, labels, numbers
from riskrank.exhibits.ranking import Ranking
from riskrank.exhibits.verdicts import STANDINGS, Verdicts
from riskrank.report import formats
from riskrank.report.blocks import Block, Facts, Figure, Remark, Remarks, Report, ReportTable, Section

_ROWS = {
    "policies": "Each row is one policy or case.",
    "groups": "Each row is a group of policies.",
    "unclear": "The rows may be groups of policies, so figures that need single policies are withheld.",
    "trials": "Each row is a count of cases and of their events.",
}
_SHOWN_ELSEWHERE = ("title", "purpose", "limitations")


def report_of(view: View, *, in_pack: bool) -> Report:
    result, settings, target = view.result, view.result.settings, view.target.title
    title = f"{settings.title}: {target.lower()}" if settings.title and in_pack else settings.title
    front = [block for exhibit in result.exhibits() for block in exhibit.front(view)]
    own_words = [
        (name, text) for name, text in (("Purpose", settings.purpose), ("Limitations", settings.limitations)) if text
    ]
    return Report(
        title=title or f"{target} model validation",
        target=target,
        source=result.scope.source.name,
        statement=result.scope.basis.statement,
        verdict=result[Verdicts].verdict,
        totals=_totals(view),
        headline=_headline(view),
        notices=[
            _findings(view),
            *(block for block in front if not isinstance(block, Figure)),
            *([Facts("Scope", own_words)] if own_words else []),
        ],
        figures=[block for block in front if isinstance(block, Figure)],
        sections=_sections(view),
        appendix=_appendix(view),
        version=result.scope.version,
    )


def _sections(view: View) -> list[Section]:
    joined: dict[str, Section] = {}
    for exhibit in view.result.exhibits():
        for section in exhibit.sections(view):
            if earlier := joined.get(section.title):
                joined[section.title] = earlier._replace(blocks=[*earlier.blocks, *section.blocks])
            elif section.blocks:
                joined[section.title] = section
    return list(joined.values())


def _totals(view: View) -> ReportTable:
    totals, words, is_money = view.result.scope.totals, view.words, view.target.is_money
    columns = [
        numbers("Rows", [totals.rows], formats.WHOLE),
        numbers(words.exposure, [totals.exposure], formats.in_full(totals.exposure)),
    ]
    if totals.actual is not None:
        columns += [
            numbers(words.actual, [totals.actual], formats.CENTS if is_money else formats.in_full(totals.actual)),
            numbers(
                words.rate, [totals.rate], formats.CENTS if is_money and (totals.rate or 0) >= 1 else view.rate_style
            ),
        ]
        if not view.target.is_events:
            columns.append(
                numbers(
                    "Rows with a claim" if view.target.is_counted else "Rows with a loss",
                    [totals.events],
                    formats.WHOLE,
                )
            )
    return ReportTable("Control totals", columns, keys=0)


def _headline(view: View) -> ReportTable:
    result, measures = view.result, view.result[Ranking].measures
    names = [*view.target.leading, "concordance"][:3]
    standings = {each.model: STANDINGS[each.code][0] for each in result[Verdicts].verdicts}
    if len(result.models) > 1:
        standings[result.champion] = "Champion"
    columns = [
        estimates(view.label(name), [own[name] for own in measures.values()], formats.FRACTION) for name in names
    ]
    return ReportTable(
        "Headline measures",
        [labels("Model", result.models), *columns],
        [*view.formulas(names), view.if_capped(", except in A/E and the totals.")],
        details=[standings.get(model, "") for model in result.models],
        details_are="Standing",
    )


def _findings(view: View) -> Remarks:
    remarks = [
        Remark(
            each.severity.capitalize(),
            "good" if each.severity == "passed" else each.severity,
            each.message,
            each.advice or "",
        )
        for each in view.result.findings
    ]
    return Remarks("Findings", remarks or [Remark("None", "good", "No check raised a finding.")])


def _appendix(view: View) -> Section:
    """What a reviewer needs in order to check the figures and repeat the run."""
    scope, checks = view.result.scope, view.result.checks_passed
    run = {
        "Target": scope.basis.statement,
        "Rows": _ROWS[scope.basis.rows],
        "Input": scope.source.name,
        "SHA-256": scope.source.sha256,
        "Software": f"riskrank {scope.version}, {scope.source.engine} engine",
        "Command": scope.command,
    }
    settings = [(name, _setting(value)) for name, value in scope.settings.items() if name not in _SHOWN_ELSEWHERE]
    definitions = [
        labels("Measure", [each.label for each in scope.definitions.values()]),
        labels("Formula", [each.formula for each in scope.definitions.values()]),
        labels("Ties", [each.ties for each in scope.definitions.values()]),
    ]
    blocks: list[Block] = [Facts("The run", [(name, text) for name, text in run.items() if text]), _totals(view)]
    if checks:
        columns = [
            labels("Model", [each.model or "" for each in checks]),
            labels("Check", [each.message for each in checks]),
        ]
        blocks.append(ReportTable("Checks that passed", columns))
    blocks += [Facts("Settings that differ from the defaults", settings), ReportTable("Definitions", definitions)]
    lead = (
        "Intervals are at 95%. The report lists no policy, but the largest loss, the extreme predictions and a very "
        "small segment can each be one policy's. It claims compliance with no regulation."
    )
    return Section("Appendix", lead, blocks)


def _setting(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_setting, value))
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    return str(value).lower() if isinstance(value, bool) else str(value)
