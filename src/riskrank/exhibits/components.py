"""Frequency times severity: whether a right total hides a wrong count and a wrong size."""

import math
from collections.abc import Iterator, Mapping
from typing import Self

from riskrank.exhibits.common.decomposition import Decomposition, Split, decomposed
from riskrank.exhibits.common.exhibit import OUTCOME, Exhibit, Need, PerModel
from riskrank.exhibits.common.findings import Finding, in_words, note, passed, warning
from riskrank.exhibits.common.result import Result
from riskrank.exhibits.common.tables import ResultTable, row_of
from riskrank.exhibits.common.view import View, estimates, labels, numbers
from riskrank.inputs.book import Model as Product
from riskrank.portfolio.portfolio import Portfolio
from riskrank.portfolio.thresholds import ERRORS_CANCEL
from riskrank.report.blocks import Block, Column, ReportTable, Section
from riskrank.report.formats import FRACTION

_MOST_SHOWN = 25


def _products(portfolio: Portfolio) -> list[Product]:
    rated = [model.name for model in portfolio.rated_models]
    return [model for model in portfolio.book.models if len(model.parts) == 2 and model.name in rated]


class Components(Exhibit):
    needs = (
        OUTCOME,
        Need(_products, 'No model is a product, such as --predicted "frequency*severity".'),
        Need(lambda portfolio: "claims" in portfolio.rows.columns, "It needs --claims beside a pure premium."),
    )

    components: PerModel[Decomposition] = {}

    @classmethod
    def compute(cls, portfolio: Portfolio, result: Result) -> Self:
        return cls({model.name: own for model in _products(portfolio) if (own := decomposed(portfolio, model))})

    def findings(self, result: Result) -> Iterator[Finding]:
        alpha, least = ERRORS_CANCEL
        for model, own in self.components.items():
            count, paid, size = own.overall.count.value, own.overall.paid, own.overall.size.value
            whole = own.overall.actual_to_expected
            if not (count and paid and size and whole and whole > 0):
                continue
            opening = f"{model} has an A/E of {whole:.2f} only because two errors cancel"
            is_count_off = (own.count_p or 0.0) < alpha and abs(count - 1) >= least
            if is_count_off and _cancel(count, paid * size):
                figures = f"{in_words(own.overall.count, 2)}, and their cost at {paid * size:.2f}"
                advice = f"Bring {own.frequency} and {own.severity} to level separately."
                stake = abs(count - 1) * (result.scope.totals.actual or 0.0) / whole
                yield warning("errors_cancel", model, f"{opening}: claims run at {figures}.", advice, stake)
            elif 1 - paid >= least and _cancel(count * paid, size):
                message = (
                    f"{opening}, unless {own.severity} allows for nil claims: {1 - paid:.0%} of claims have no loss, "
                    f"and the others cost {size:.2f} times what it expects."
                )
                yield note("nil_claims_cancel", model, message, "Fit frequency and severity to the same claims.")
            else:
                yield passed("errors_cancel", model, "Its level does not rest on errors of count and size that cancel.")

    def sections(self, view: View) -> Iterator[Section]:
        if not self.components:
            return
        overall = {model: own.overall for model, own in self.components.items()}
        note = "The three parts multiply to A/E. A nil claim is one on a row without any loss."
        blocks: list[Block] = [ReportTable("A/E split into its parts", _columns("Model", overall), [note])]
        for model, own in self.components.items():
            for column, levels in own.levels.items():
                shown, fewer = _largest(view, levels)
                title = f"A/E split by {column}: {model}"
                blocks.append(ReportTable(title, _columns(column, shown), [fewer], is_detail=True))
        yield Section("Frequency and severity", "A right total can hide a wrong count and a wrong size.", blocks)

    def tables(self, view: View) -> dict[str, ResultTable]:
        rows = []
        for model, own in self.components.items():
            rows.append(row_of(own.overall, model=model, factor=None, level=None))
            for column, levels in own.levels.items():
                rows += [row_of(split, model=model, factor=column, level=level) for level, split in levels.items()]
        return {"components": ResultTable(rows, "count")}


def _cancel(first: float, second: float) -> bool:
    """Whether the second ratio undoes at least half of the first, without overshooting by as much."""
    return abs(math.log(first * second)) < abs(math.log(first)) / 2


def _largest(view: View, levels: Mapping[str, Split]) -> tuple[Mapping[str, Split], str]:
    if view.medium == "workbook" or len(levels) <= _MOST_SHOWN:
        return levels, ""
    kept = set(sorted(levels, key=lambda level: -levels[level].claims)[:_MOST_SHOWN])
    note = f"The {_MOST_SHOWN} levels with most claims are shown. Save as .xlsx or .json for all {len(levels):,}."
    return {level: split for level, split in levels.items() if level in kept}, note


def _columns(heading: str, splits: Mapping[str, Split]) -> list[Column]:
    rows = splits.values()
    return [
        labels(heading, splits),
        numbers("Claims", [row.claims for row in rows]),
        estimates("Count A/E", [row.count for row in rows], FRACTION),
        numbers("Not nil", [row.paid for row in rows], FRACTION),
        estimates("Size A/E", [row.size for row in rows], FRACTION),
        numbers("A/E", [row.actual_to_expected for row in rows], FRACTION),
    ]
