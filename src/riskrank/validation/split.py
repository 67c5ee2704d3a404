"""The training rows beside the holdout."""

from typing import Any

from riskrank.inference.level import claims_of
from riskrank.ranking.levels import WHOLE
from riskrank.ranking.rows import Rows
from riskrank.validation.figures import gap
from riskrank.validation.segments import assess, level_measures
from riskrank.validation.subject import Subject


def training_of(subject: Subject, rows: Rows, holdout: dict[str, Any]) -> dict[str, Any]:
    """For each model, its figures on the training rows and their gap to those in ``holdout``."""
    claims = claims_of(rows, subject.kind, *subject.ledger)
    assessment, found = assess(subject, rows, WHOLE, claims, " on the training rows"), {}
    for model in subject.models:
        measures = assessment.measures(model, level_measures(subject))
        freedom = 2 + min(assessment.totals()["events"], holdout["totals"]["events"])
        own = holdout["models"][model.name]["measures"]
        gaps = {name: gap(measures[name], own[name], freedom) for name in measures}
        found[model.name] = {"totals": assessment.totals(), "measures": measures, "gap": gaps}
    return found
