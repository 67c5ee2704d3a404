"""Results as reports: the first page, the exhibits' sections and the appendix."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import PureWindowsPath

from riskrank.errors import InputError
from riskrank.exhibits import EXHIBITS
from riskrank.exhibits.common.exhibit import Exhibit
from riskrank.exhibits.common.findings import Finding
from riskrank.exhibits.common.view import View
from riskrank.exhibits.rules import Rules
from riskrank.exhibits.verdicts import Verdicts
from riskrank.report.blocks import Figure, Remark, Remarks, Report, ReportTable, Section
from riskrank.settings import Settings
from riskrank.validation import first_page
from riskrank.validation.appendix import appendix

SECTIONS = {kind.key().replace("_", "-"): kind.key() for kind in EXHIBITS if kind.sections is not Exhibit.sections}
"""The exhibit that each name in ``--section`` stands for."""
_FINDINGS = "Findings"
_FEWEST_ON_A_PAGE, _MOST_ON_A_PAGE, _MOST_ON_A_SCREEN = 3, 5, 10


def check_report_words(runs: Sequence[Settings]) -> None:
    """Refuse a section or a model that does not exist. The parts of a pack may share one list of versions."""
    for settings in runs:
        if unknown := [name for name in settings.section if _exhibit_named(name) is None]:
            raise InputError(f"--section {unknown[0]!r:.60} is not known. Use {', '.join(SECTIONS)}.")
        for entry in settings.model_version:
            if not any(first_page.model_version(entry, each) for each in runs):
                raise InputError(
                    f"--model-version {entry!r:.80} names no model. Write it like '{settings.predicted[0]}=Version 2'."
                )


def pack_of(views: Sequence[View], title: str | None) -> list[Report]:
    """A part is labelled by its own title, or else by its target. Labels that would repeat are numbered."""
    titles = [view.result.settings.title for view in views]
    title = title or (titles[0] if len(set(titles)) == 1 else None)
    labels = [own if own and own != title else view.target.title for view, own in zip(views, titles, strict=True)]
    labels = [f"{at}. {label}" for at, label in enumerate(labels, 1)] if len(set(labels)) < len(labels) else labels
    return [
        replace(report_of(view), title=label, pack_title=title or "") for view, label in zip(views, labels, strict=True)
    ]


def report_of(view: View) -> Report:
    result, settings = view.result, view.result.settings
    sections, evidence = _sections(view)
    rules = result[Rules].front(view) if Rules in result else ()
    front = [block for exhibit in result.exhibits(but=[Rules]) for block in exhibit.front(view)]
    headlines = [block for block in front if isinstance(block, ReportTable) and block.details_are == "Standing"]
    notices = first_page.joined([block for block in front if not isinstance(block, Figure) and block not in headlines])
    worth = [remark for block in notices if isinstance(block, Remarks) for remark in block.remarks]
    on_a_page = max(_MOST_ON_A_PAGE - len(worth) // 2, _FEWEST_ON_A_PAGE)
    findings, every_finding = _findings(view, evidence, _MOST_ON_A_SCREEN if view.medium == "terminal" else on_a_page)
    alarms = [remark for remark in findings.remarks if remark.tone in ("problem", "warning")]
    return Report(
        title=first_page.title(view),
        source=PureWindowsPath(result.scope.source.name).name or result.scope.source.name,  # It knows both slashes.
        statement=result.scope.basis.statement,
        verdict=result[Verdicts].verdict,
        recommendation=first_page.recommendation(view),
        totals=first_page.totals(view),
        rules=next(iter(rules), None),
        headline=headlines[0] if headlines else first_page.headline(view),
        notices=[*headlines[1:], *notices, *([findings] if findings.remarks else []), *first_page.own_words(settings)],
        highlights=[remark._replace(advice="") for remark in (*worth[:1], *alarms[:1])],
        particulars=first_page.particulars(settings),
        models=first_page.models(settings),
        signatories=[("Prepared by", settings.preparer or ""), ("Reviewed by", settings.reviewer or "")],
        figures=[block for block in front if isinstance(block, Figure)],
        sections=[*sections, *every_finding],
        appendix=appendix(view),
        version=result.scope.version,
    )


def _exhibit_named(name: str) -> str | None:
    return SECTIONS.get("-".join(name.lower().replace("_", " ").split()))


def _sections(view: View) -> tuple[list[Section], dict[str | None, str]]:
    """Those that are chosen, with the title of each exhibit's first. Sections of one title are joined."""
    chosen = {_exhibit_named(name) for name in view.result.settings.section}
    joined: dict[str, Section] = {}
    firsts: dict[str | None, str] = {}
    kept = set()
    for exhibit in view.result.exhibits():
        for section in (section for section in exhibit.sections(view) if section.blocks):
            earlier = joined.get(section.title)
            joined[section.title] = earlier._replace(blocks=[*earlier.blocks, *section.blocks]) if earlier else section
            firsts.setdefault(exhibit.key(), section.title)
            if not chosen or exhibit.key() in chosen:
                kept.add(section.title)
    sections = [section for title, section in joined.items() if title in kept]
    return sections, {exhibit: title for exhibit, title in firsts.items() if title in kept}


def _findings(view: View, evidence: Mapping[str | None, str], most: int) -> tuple[Remarks, list[Section]]:
    """The few for the first page, whose table of rules speaks for itself, and a section of all if there are more."""

    def remark(finding: Finding) -> Remark:
        tone = "good" if finding.severity == "passed" else finding.severity
        proof = evidence.get(finding.exhibit, "")
        return Remark(finding.severity.capitalize(), tone, finding.message, finding.advice or "", proof)

    every = view.result.findings
    if not every:
        return Remarks(_FINDINGS, [Remark("None", "good", "No check raised a finding.")]), []
    others = [finding for finding in every if finding.exhibit != Rules.key()]
    first = first_page.gravest(others, most, view.result[Verdicts].adopt)
    remarks = [remark(finding) for finding in first]
    if left := Counter(finding.severity for finding in others) - Counter(finding.severity for finding in first):
        counts = ", ".join(f"{count:,} {severity}{'s' * (count > 1)}" for severity, count in left.items())
        remarks.append(Remark("More", "note", f"Not shown here: {counts}.", evidence=_FINDINGS))
    listing = Remarks("All findings", [remark(finding) for finding in every], is_detail=True)
    section = Section(_FINDINGS, "The worst first, and then by what is at stake.", [listing])
    return Remarks(_FINDINGS, remarks), [section] if len(first) < len(every) else []
