"""What a reviewer should know, in plain words and with what to do next."""

from collections.abc import Collection, Iterator
from typing import get_args

from riskrank.validation.findings import of_credit, of_data, of_level, of_parts, of_ranking
from riskrank.validation.findings.form import Finding, Severity, finding
from riskrank.validation.headline import Headline
from riskrank.validation.phrases import Result


def findings_of(headline: Headline, result: Result, off_level: Collection[str]) -> list[Finding]:
    """Worst first."""
    subject = headline.subject
    found = [*_failed_requirements(result), *of_data.check(headline, result)]
    for model in subject.models:
        own = [
            *of_ranking.check(result, model, headline.distinct_values(model)),
            *of_level.check(result, subject, model, is_off=model.name in off_level),
            *of_parts.check(result, model.name),
            *of_credit.check(result, subject.settings, model.name),
        ]
        found += [each | {"model": model.name} for each in own]
    found += [*of_credit.disagreements(result), *of_credit.limits_of_tests(subject.settings)]
    for note in subject.book.notes:
        amounts = {"rows": note.rows, "actual": note.actual, "exposure": note.exposure}
        found.append(finding(note.code, note.severity, note.message) | amounts)
    return sorted(found, key=lambda each: get_args(Severity).index(each["severity"]))


def _failed_requirements(result: Result) -> Iterator[Finding]:
    for each in result["requirements"]:
        if not each["passed"]:
            value = "undefined" if each["value"] is None else f"{each['value']:.4g}"
            message = f'{each["model"]} fails the requirement "{each["rule"]}": the figure is {value}.'
            yield finding("requirement_failed", "problem", message, model=each["model"])
