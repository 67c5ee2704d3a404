"""What only events have: cut-offs, rating grades and the tests of predicted default rates."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from riskrank.errors import UndefinedError
from riskrank.inference.readings import Readings
from riskrank.inference.study import Study
from riskrank.inputs.labels import MISSING
from riskrank.measures import credit
from riskrank.measures.roc import Confusion, confusion_cells, is_selected
from riskrank.ranking.levels import WHOLE, Levels
from riskrank.ranking.ratios import ratio
from riskrank.ranking.rows import Batch, Floats, Rows
from riskrank.validation.figures import Figure, figure, records
from riskrank.validation.subject import Candidate, Subject

_RATES = ("selection_rate", "precision", "recall", "specificity", "false_positive_rate")


def cutoffs_of(rows: Rows, levels: Levels, model: Candidate) -> list[list[dict[str, Any]]]:
    """For each level, the confusion matrix and its rates at each cut-off."""
    cutoffs, key, safer = model.cutoffs, model.key, model.safer

    def cells(batch: Batch) -> list[Floats]:
        found = [confusion_cells(is_selected(batch[key], cutoff, safer), batch["actual"] > 0) for cutoff in cutoffs]
        return [batch["exposure"] * (cell == index) for cell in found for index in range(4)]

    def row(cutoff: float, counts: Floats) -> dict[str, Any]:
        matrix = Confusion(*counts.tolist())
        return (
            {"cutoff": cutoff}
            | vars(matrix)
            | {name: figure(partial(getattr, matrix, name))["value"] for name in _RATES}
        )

    if not cutoffs:
        return [[] for _ in range(levels.count)]
    totals = levels.totals(rows, ["actual", "exposure", key], cells).T.reshape(levels.count, len(cutoffs), 4)
    return [list(map(row, cutoffs, level)) for level in totals]


def credit_of(subject: Subject, model: Candidate, auc: Figure) -> dict[str, Any]:
    """The keys ``grades`` and ``credit`` of a model's result."""
    grade, key, reference = subject.book.grade, model.key, subject.settings.reference_auc
    names = np.array(grade.levels or (), object) if grade else np.array(["all"], object)
    levels, rated = Levels(grade.column, len(names)) if grade else WHOLE, subject.rated[1]

    def terms(batch: Batch) -> list[Floats]:
        obligors, defaults = batch["count"], batch["count"] * (batch["actual"] > 0)
        at_risk = batch[rated] > 0
        brier = credit.spiegelhalter_terms(obligors * at_risk, defaults * at_risk, batch[key])
        return [obligors, defaults, obligors * batch[key], *brier]

    totals = levels.totals(subject.rows, ["actual", "count", key, rated], terms)
    risk = ratio(totals[2], totals[0]) + 0.0
    order = [at for at in risk.argsort(kind="stable") if totals[0, at]]
    order.sort(key=lambda at: names[at] == MISSING)
    graded, overall = totals[:3, order], totals.sum(axis=1)
    has_pd = not model.no_rates
    tests = dict.fromkeys(("hosmer_lemeshow", "spiegelhalter", "reference_auc"))
    if has_pd:
        tests["spiegelhalter"] = _test(credit.spiegelhalter, *overall[3:])
    if has_pd and grade:
        tests["hosmer_lemeshow"] = _test(credit.hosmer_lemeshow, graded[0], graded[1], graded[2] / graded[0])
    if reference and auc["se"]:
        tests["reference_auc"] = _test(credit.reference_auc_test, auc["value"], auc["se"], reference)
    return {
        "grades": _tested(names[order], graded, has_pd) if grade else [],
        "credit": {
            "portfolio": _tested(["Portfolio"], overall[:3, None], has_pd)[0],
            "auc_on_grades": _auc_on_grades(subject, levels, risk) if grade else None,
            **tests,
        },
    }


def _tested(names: Any, totals: Floats, has_pd: bool) -> list[dict[str, Any]]:
    obligors, defaults, expected = totals
    mean_pd = np.minimum(expected / obligors, 1) if has_pd else np.full(len(obligors), np.nan)
    table = {
        "grade": names,
        "trials": obligors.astype(np.int64),
        "events": defaults.astype(np.int64),
        "mean_pd": mean_pd,
        "observed_rate": defaults / obligors,
        "jeffreys_p": credit.jeffreys_p(obligors, defaults, mean_pd),
        "binomial_p": credit.binomial_p(obligors, defaults, mean_pd) if has_pd else mean_pd,
    }
    return records(table)


def _test(test: Callable[..., tuple[float, float]], *arguments: Any) -> dict[str, float] | None:
    try:
        return dict(zip(("statistic", "p"), test(*arguments), strict=True))
    except UndefinedError:
        return None


def _auc_on_grades(subject: Subject, levels: Levels, risk: Floats) -> Figure:
    rows = subject.rows.extend(lambda batch: {"risk": risk[levels.of(batch)]}, levels.reads, ["risk"])
    study = Study(rows.select([*subject.unit_columns, "risk"]))
    study.rank("risk", {"accuracy_ratio"})
    readings = Readings(study)
    return figure(partial(readings.value, "risk", "auc"), subject.grouped or partial(readings.interval, "risk", "auc"))
