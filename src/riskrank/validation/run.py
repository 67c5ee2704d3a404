"""``validate``: from a table and options to a result."""

import os
from collections.abc import Iterator
from typing import Any, Literal, Unpack, get_args

from riskrank.exhibits import EXHIBITS
from riskrank.exhibits.common.exhibit import Exhibit
from riskrank.exhibits.common.findings import Finding, Severity
from riskrank.exhibits.common.result import Result
from riskrank.exhibits.common.rule_syntax import rules_in
from riskrank.exhibits.common.scope import SCHEMA, scope_of
from riskrank.exhibits.monitoring.then_and_now import Decision
from riskrank.exhibits.verdicts import Code
from riskrank.inference.study import OUTCOME
from riskrank.inputs.loading import open_book
from riskrank.keywords import Keywords, taking_keywords
from riskrank.measures.catalogue import catalogue, reported_for
from riskrank.portfolio.portfolio import Portfolio
from riskrank.portfolio.preparation import portfolio_of
from riskrank.progress import announce
from riskrank.settings import Settings
from riskrank.shell import command_line
from riskrank.validation.baselines import baseline_for, on_frozen_bands, read_as_before
from riskrank.validation.document import PackDocument, blank, document_of, json_schema
from riskrank.validation.outline import check_report_words
from riskrank.validation.plan import Plan, plan
from riskrank.validation.results import Pack, Validation


@taking_keywords
def validate(
    source: object = None,
    *,
    settings: "str | os.PathLike[str] | None" = None,
    out: Any = None,
    **options: Unpack[Keywords],
) -> Validation | Pack:
    """Validate the models in a file or data frame.

    ``source`` is a path, or a pandas, Polars, Arrow, DuckDB or Spark table. ``settings`` names a TOML file of options,
    and ``out`` one or more reports to write. The other keywords are the command's options, with underscores. The
    result is a ``Pack`` only if the settings file holds several validations.

    Raises ``InputError`` for data or options that cannot be used. A figure that does not exist raises nothing: it is
    None, with its reason.

    >>> import pandas as pd
    >>> loans = pd.DataFrame({"default": [0, 0, 1, 0, 1], "pd": [0.1, 0.2, 0.3, 0.4, 0.5]})
    >>> result = validate(loans, target="event", outcome="default", predicted="pd")
    >>> round(result.models["pd"].measures["auc"].value, 4)
    0.8333
    """
    return carry_out(plan(source, settings, out, dict(options)))


def carry_out(planned: Plan, verb: Literal["validate", "monitor"] = "validate") -> Validation | Pack:
    """Whatever can be refused without the data is refused first."""
    check_report_words([settings for _, settings in planned.runs])
    for _, settings in planned.runs:
        _check_rules(settings)
    baselines = [baseline_for(settings) for _, settings in planned.runs]
    if planned.out:
        from riskrank.report.saving import check_destination

        for path in planned.out:
            check_destination(path, planned.inputs)
    documents = [document_of(_run(*run, baseline, verb)) for run, baseline in zip(planned.runs, baselines, strict=True)]
    result: Validation | Pack = Validation(documents[0], planned.inputs)
    if len(documents) > 1:
        result = Pack(PackDocument(schema=SCHEMA, validations=documents, title=planned.title), planned.inputs)
    if planned.out:
        announce("Writing the report")
        result.save(*planned.out)
    return result


def _check_rules(settings: Settings) -> None:
    for rule in rules_in(settings):
        if isinstance(rule.limit, tuple):
            codes = get_args(Code if rule.figure == "verdict" else Decision)
            if not set(rule.limit) <= set(codes):
                raise rule.refusal(f"names no {rule.figure}. Use {', '.join(codes)}.")
        elif rule.figure not in catalogue() and not rule.table and rule.part not in ("p", "statistic"):
            stored = {name for each in json_schema()["$defs"].values() for name in each.get("properties", ())}
            if rule.figure not in stored:
                measures = ", ".join(measure.name for measure in reported_for(settings.predicts))
                raise rule.refusal(f"names no figure. Use a column of the result's tables, or one of {measures}.")


def _run(source: object, settings: Settings, baseline: Result | None, verb: str) -> Result:
    command = command_line(settings, os.fspath(source), verb) if isinstance(source, str | os.PathLike) else None
    reading = read_as_before(settings, baseline) if baseline else settings
    with open_book(source, reading, outcome_optional=verb == "monitor") as book:
        portfolio = portfolio_of(on_frozen_bands(book, baseline) if baseline else book, settings)
        portfolio.baseline = baseline
        return result_of(portfolio, command)


def result_of(portfolio: Portfolio, command: str | None = None) -> Result:
    """Order the rows once for all the exhibits that apply, then compute and judge each."""
    unmet = {
        kind: next((need.otherwise for need in kind.needs if not need.is_met(portfolio)), None) for kind in EXHIBITS
    }
    kinds = [kind for kind, reason in unmet.items() if not reason]
    portfolio.rank(
        [measure for kind in kinds for measure in kind.more_measures(portfolio)],
        {
            model.key if model else OUTCOME: {
                name: job for kind in kinds for name, job in kind.takes(portfolio, model).items()
            }
            for model in (*portfolio.models, None)
        },
    )

    def make(kind: type[Exhibit]) -> Exhibit:
        return kind.compute(portfolio, result).stored() if kind in kinds else blank(kind)

    skipped = {kind.key(): reason for kind, reason in unmet.items() if reason}
    scope = scope_of(portfolio, command)
    if not portfolio.book.has_outcome:
        scope = scope.replace(totals=scope.totals.replace(actual=None, rate=None))
    result = Result(scope, tuple(model.name for model in portfolio.models), kinds, make, skipped)
    found = sorted((each.stored() for each in _findings(result, portfolio)), key=_urgency)
    result.findings = [each for each in found if each.severity != "passed"]
    result.checks_passed = [each for each in found if each.severity == "passed"]
    result.make = blank  # All that apply are made, and the closure would hold on to every row.
    return result


def _findings(result: Result, portfolio: Portfolio) -> Iterator[Finding]:
    for exhibit in result.exhibits():
        yield from (finding.replace(exhibit=exhibit.key()) for finding in exhibit.findings(result))
    for note in portfolio.book.notes:
        yield Finding(
            note.code,
            note.severity,
            None,
            note.message,
            None,
            rows=note.rows,
            actual=note.actual,
            exposure=note.exposure,
        )


def _urgency(finding: Finding) -> tuple[int, float]:
    """Stakes that differ only by rounding are equal, so that the order is the same on every engine."""
    return get_args(Severity).index(finding.severity), -float(f"{abs(finding.stake or 0.0):.8g}")
