"""``validate``: from a table and options to a result."""

import os
from typing import Any

from riskrank._version import __version__
from riskrank.inputs.book import Book
from riskrank.inputs.loading import open_book
from riskrank.progress import announce
from riskrank.ranking.levels import WHOLE
from riskrank.settings import Settings
from riskrank.shell import command_line
from riskrank.validation.credit import credit_of, cutoffs_of
from riskrank.validation.definitions import basis_of, definitions_of, ranking_measure
from riskrank.validation.figures import plain
from riskrank.validation.findings import findings_of
from riskrank.validation.findings.of_level import is_off_level
from riskrank.validation.headline import Headline
from riskrank.validation.large_losses import large_losses_of
from riskrank.validation.periods import periods_of
from riskrank.validation.plan import plan
from riskrank.validation.requirements import Rule, parse_rule
from riskrank.validation.result import SCHEMA, Pack, Validation
from riskrank.validation.rivals import rivals_of
from riskrank.validation.segments import Breakdown
from riskrank.validation.split import training_of
from riskrank.validation.subject import subject_of
from riskrank.validation.verdicts import summary_of, verdicts_of


def validate(
    source: object = None, *, settings: "str | os.PathLike[str] | None" = None, out: Any = None, **options: Any
) -> Validation | Pack:
    """Validate the models in a file or data frame. The keywords are the command's options, with underscores.

    ``settings`` names a TOML file of options, and ``out`` one or more reports to write. The result is a ``Pack`` only
    if the settings file holds several validations.

    >>> import pandas as pd
    >>> loans = pd.DataFrame({"default": [0, 0, 1, 0, 1], "pd": [0.1, 0.2, 0.3, 0.4, 0.5]})
    >>> result = validate(loans, target="event", outcome="default", predicted="pd")
    >>> round(result.to_dict()["models"]["pd"]["measures"]["auc"]["value"], 4)
    0.8333
    """
    runs, outputs, inputs = plan(source, settings, out, options)
    rules = [[parse_rule(text, each) for text in each.require] for _, each in runs]
    if outputs:
        from riskrank.report.saving import check_destination

        for path in outputs:
            check_destination(path, inputs)
    parts = [_validate(table, each, own) for (table, each), own in zip(runs, rules, strict=True)]
    result = Validation(parts[0], inputs) if len(parts) == 1 else Pack({"schema": SCHEMA, "validations": parts}, inputs)
    if outputs:
        announce("Writing the report")
        result.save(*outputs)
    return result


def _validate(source: object, settings: Settings, rules: list[Rule]) -> dict[str, Any]:
    command = command_line(settings, os.fspath(source)) if isinstance(source, str | os.PathLike) else None
    with open_book(source, settings) as book:
        return _result_of(book, settings, rules, command)


def _result_of(book: Book, settings: Settings, rules: list[Rule], command: str | None) -> dict[str, Any]:
    subject = subject_of(book, settings)
    headline = Headline(subject)
    result: dict[str, Any] = {
        "schema": SCHEMA,
        "version": __version__,
        "target": settings.target,
        "basis": basis_of(settings) | {"rows": book.grain, "ranking": ranking_measure(settings)},
        "source": {"name": book.source, "sha256": book.sha256, "engine": book.engine},
        "settings": settings.given(),
        "command": command,
        "definitions": definitions_of(settings),
        "totals": headline.assessment.totals() | {"rows": book.row_count},
        "verdict": None,
        "models": {model.name: headline.model(model) for model in subject.models},
        "comparisons": headline.comparisons(),
        "best_curve": headline.best_curve(),
        "large_losses": large_losses_of(headline),
        "factors": {"period": book.period and book.period.name, "grade": book.grade and book.grade.name},
    }
    headline.release_rows()
    _add_exhibits(result, headline)
    result = dict(plain(result))
    off_level = [model.name for model in subject.models if is_off_level(headline.assessment, model)]
    result["verdicts"] = verdicts_of(result, off_level)
    result["verdict"] = summary_of(result, off_level)
    result["requirements"] = [outcome for rule in rules for outcome in rule.outcomes(result["models"])]
    result["findings"] = plain(findings_of(headline, result, off_level))
    return result


def _add_exhibits(result: dict[str, Any], headline: Headline) -> None:
    """Each of these needs rankings of its own."""
    subject, claims = headline.subject, headline.assessment.claims
    models = [(model, result["models"][model.name]) for model in subject.models]
    rivals = rivals_of(subject)
    result |= {"double_lift": rivals.double_lift, "ordered_gini": rivals.ordered_gini}
    training = {} if subject.training is None else training_of(subject, subject.training, result)
    for model, own in models:
        own |= {
            "loss_ratio_lift": rivals.loss_ratio_lift.get(model.name, []),
            "cutoffs": cutoffs_of(subject.rows, WHOLE, model)[0],
            "segments": {},
            "periods": {},
            "training": training.get(model.name),
        }
        own |= (
            credit_of(subject, model, own["measures"]["auc"]) if subject.is_events else {"grades": [], "credit": None}
        )
    for factor in subject.book.segments:
        breakdown = Breakdown(subject, factor, claims)
        for model, own in models:
            own["segments"][factor.name] = breakdown.entries(model)
    if subject.book.period:
        breakdown = Breakdown(subject, subject.book.period, claims)
        for model, own in models:
            own["periods"] = periods_of(breakdown, model)
