"""The counts and rates at each cut-off, for a portfolio or for each level of a factor."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from riskrank.exhibits.common.view import numbers
from riskrank.inputs.book import Factor
from riskrank.measures.roc import Confusion, confusion_cells, is_selected
from riskrank.portfolio.portfolio import Model, Portfolio
from riskrank.ranking.rows import Batch, Floats
from riskrank.records import Estimate, Record, Value
from riskrank.report.blocks import Column
from riskrank.report.formats import GENERAL, PERCENT

_RATES = ("selection_rate", "precision", "recall", "specificity", "false_positive_rate")


class AtCutoff(Record):
    cutoff: float
    tp: float
    fp: float
    tn: float
    fn: float
    selection_rate: Value
    precision: Value
    recall: Value
    specificity: Value
    false_positive_rate: Value


def at_cutoffs(portfolio: Portfolio, model: Model, by: Factor | None = None) -> list[list[AtCutoff]]:
    """For each level, the confusion matrix and its rates at each of the model's cut-offs."""
    cutoffs, key, safer = model.cutoffs, model.key, model.safer
    level_count = len(by.levels or ()) if by else 1

    def cells(batch: Batch) -> list[Floats]:
        found = [confusion_cells(is_selected(batch[key], cutoff, safer), batch["actual"] > 0) for cutoff in cutoffs]
        return [batch["exposure"] * (cell == index) for cell in found for index in range(4)]

    def row(cutoff: float, counts: Floats) -> AtCutoff:
        matrix = Confusion(*counts.tolist())
        rates: dict[str, Any] = {name: Estimate.of(partial(getattr, matrix, name)).value for name in _RATES}
        return AtCutoff(cutoff, **vars(matrix) | rates)

    if not cutoffs:
        return [[] for _ in range(level_count)]
    totals = portfolio.sums(["actual", "exposure", key], cells, by).T.reshape(level_count, len(cutoffs), 4)
    return [list(map(row, cutoffs, level)) for level in totals]


def cutoff_columns(rows: Sequence[AtCutoff], *, counts: bool) -> list[Column]:
    return [
        numbers("Cut-off", [row.cutoff for row in rows], GENERAL._replace(digits=12)),
        *(numbers(name.upper(), [getattr(row, name) for row in rows]) for name in ("tp", "fp", "tn", "fn") if counts),
        numbers("Selected", [row.selection_rate for row in rows], PERCENT),
        numbers("Precision", [row.precision for row in rows], PERCENT),
        numbers("Recall", [row.recall for row in rows], PERCENT),
        *([numbers("Specificity", [row.specificity for row in rows], PERCENT)] if counts else []),
        numbers("False positive rate", [row.false_positive_rate for row in rows], PERCENT),
    ]
