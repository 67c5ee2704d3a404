"""What the first page of a report says."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import get_args

from riskrank.exhibits.common.findings import Finding, Severity
from riskrank.exhibits.common.view import View, estimates, labels, numbers
from riskrank.exhibits.ranking import Ranking
from riskrank.exhibits.verdicts import STANDINGS, Verdicts
from riskrank.report import formats
from riskrank.report.blocks import Block, Facts, Remark, Remarks, ReportTable
from riskrank.settings import Settings

_CHOICE = re.compile(r"(Adopt|Keep|For ranking alone, prefer) .*?\.(?= |$)")


def title(view: View) -> str:
    settings = view.result.settings
    subject = "PD" if view.target.is_events and (settings.grade or settings.scale) else view.target.title
    return settings.title or f"{subject} model {'monitoring' if settings.baseline else 'validation'}"


def recommendation(view: View) -> str:
    """The verdict's first sentence, where that is a choice between models."""
    found = _CHOICE.match(view.result[Verdicts].verdict)
    return found[0] if found and len(view.result.models) > 1 else ""


def totals(view: View) -> ReportTable:
    found, words, is_money = view.result.scope.totals, view.words, view.target.is_money
    columns = [
        numbers("Rows", [found.rows], formats.WHOLE),
        numbers(words.exposure, [found.exposure], formats.in_full(found.exposure)),
    ]
    if found.actual is not None:
        columns += [
            numbers(words.actual, [found.actual], formats.CENTS if is_money else formats.in_full(found.actual)),
            numbers(
                words.rate, [found.rate], formats.CENTS if is_money and (found.rate or 0) >= 1 else view.rate_style
            ),
        ]
        if not view.target.is_events:
            columns.append(
                numbers(
                    "Rows with a claim" if view.target.is_counted else "Rows with a loss",
                    [found.events],
                    formats.WHOLE,
                )
            )
    return ReportTable("Control totals", columns, keys=0)


def headline(view: View) -> ReportTable:
    result, measures = view.result, view.result[Ranking].measures
    valued = [name for name, figure in measures.get(result.champion, {}).items() if figure.value is not None]
    third = "pooled_gini" if "pooled_gini" in valued else "concordance"
    names = [name for name in (*view.target.leading, third) if name in measures.get(result.champion, ())][:3]
    standings = {each.model: STANDINGS[each.code][0] for each in result[Verdicts].verdicts}
    if len(result.models) > 1:
        standings[result.champion] = "Champion"
    columns = [
        estimates(view.label(name), [own[name] for own in measures.values()], formats.FRACTION) for name in names
    ]
    return ReportTable(
        "Headline measures",
        [labels("Model", result.models), *columns],
        [
            *view.formulas(names),
            view.if_capped("." if result.settings.predicted_capped else ", except in A/E and the totals."),
        ],
        details=[standings.get(model, "") for model in result.models],
        details_are="Standing",
    )


def gravest(findings: Sequence[Finding], most: int, adopted: str | None = None) -> list[Finding]:
    """By severity. Within one, those of a model that is passed over come last, and each kind has its turn."""
    seen: Counter[tuple[str, bool]] = Counter()
    turns = []
    for place, finding in enumerate(findings):
        is_passed_over = adopted is not None and finding.model not in (adopted, None)
        kind = finding.code, is_passed_over
        turns.append((get_args(Severity).index(finding.severity), is_passed_over, seen[kind], place))
        seen[kind] += 1
    return [findings[place] for *_, place in sorted(turns)[:most]]


def joined(blocks: Sequence[Block]) -> list[Block]:
    """With the remarks of one title in one block."""
    remarks: dict[str, list[Remark]] = {}
    found: list[Block] = []
    for block in blocks:
        if not isinstance(block, Remarks):
            found.append(block)
        elif block.title in remarks:
            remarks[block.title] += block.remarks
        else:
            found.append(Remarks(block.title, remarks.setdefault(block.title, list(block.remarks))))
    return found


def own_words(settings: Settings) -> list[Facts]:
    words = [("Purpose", settings.purpose), ("Limitations", settings.limitations)]
    return [Facts("Scope", given)] if (given := [(name, text) for name, text in words if text]) else []


def particulars(settings: Settings) -> list[tuple[str, str]]:
    facts = [("Date", settings.date), ("Period covered", settings.covers), ("Currency", settings.currency)]
    return [(name, text) for name, text in facts if text]


def models(settings: Settings) -> list[str]:
    versions = dict(found for entry in settings.model_version if (found := model_version(entry, settings)))
    return [f"{model} ({versions[model]})" if model in versions else model for model in settings.predicted]


def model_version(entry: str, settings: Settings) -> tuple[str, str] | None:
    """The model and the text of "MODEL=TEXT", if it names one of these models. Either may hold an equals sign."""
    named = [model for model in settings.predicted if entry.startswith(f"{model}=")]
    model = max(named, key=len, default=None)
    return None if model is None else (model, entry[len(model) + 1 :].strip())
