"""How much the largest losses decide, and what a cap removed."""

from collections.abc import Iterator
from typing import Self

import numpy as np

from riskrank.exhibits.common.exhibit import MONEY, OUTCOME, Exhibit
from riskrank.exhibits.common.findings import Finding, note, warning
from riskrank.exhibits.common.result import Result
from riskrank.exhibits.common.tables import ResultTable, row_of
from riskrank.exhibits.common.view import View, numbers
from riskrank.exhibits.ranking import Ranking
from riskrank.inputs.arrays.sample import Sample
from riskrank.inputs.wording import counted
from riskrank.measures.lorenz import term_column
from riskrank.measures.ranked import summary_of
from riskrank.portfolio import thresholds
from riskrank.portfolio.portfolio import Model, Portfolio
from riskrank.ranking.levels import unique
from riskrank.ranking.rows import Batch, Floats, join
from riskrank.records import Record, Value
from riskrank.report.blocks import Block, ReportTable, Section
from riskrank.report.formats import CENTS, FINE, PERCENT, WHOLE

COUNTS = (1, 5, 10)


class Largest(Record):
    count: int
    amount: float
    share: float
    lorenz_gini: dict[str, Value]
    """By model, without those rows."""


class Cap(Record):
    amount: float
    rows: int
    removed: float
    share: float


class Tail(Record):
    largest: list[Largest]
    cap: Cap | None


class LargeLosses(Exhibit):
    place = 1100
    needs = (OUTCOME, MONEY)

    large_losses: Tail | None

    @classmethod
    def compute(cls, portfolio: Portfolio, result: Result) -> Self:
        total, amount = result.scope.totals.actual or 0.0, portfolio.conventions.ledger[0]
        if not total > 0:
            return cls(None)
        top, largest = _largest_rows(portfolio), []
        for count in (count for count in COUNTS if count <= len(top[amount])):
            rows = {name: column[:count] for name, column in top.items()}
            ginis = {model.name: _gini_without(portfolio, model, rows) for model in portfolio.models}
            largest.append(Largest(count, rows[amount].sum(), rows[amount].sum() / total, ginis))
        return cls(Tail(largest, _cap(portfolio, total) if portfolio.conventions.cap else None))

    def findings(self, result: Result) -> Iterator[Finding]:
        if not self.large_losses:
            return
        largest = self.large_losses.largest[0]
        if cap := self.large_losses.cap:
            message = (
                f"The cap of {cap.amount:,.10g} removes {cap.removed:,.2f} ({cap.share:.1%} of the loss) from "
                f"{counted(cap.rows, 'row')}. Totals and A/E use uncapped losses; ranking, lift and deviance use "
                "capped ones, with predictions scaled down to match."
            )
            yield note("cap", None, message).replace(rows=cap.rows, actual=cap.removed, exposure=None)
        elif not result.has_grouped_rows and largest.share >= thresholds.DOMINANT_SHARE:
            message = f"One claim of {largest.amount:,.0f} is {largest.share:.0%} of all loss."
            without, gini = (
                largest.lorenz_gini[result.champion],
                result[Ranking].measures[result.champion]["lorenz_gini"].value,
            )
            if without is not None and gini is not None:
                message += f" Without it, the Lorenz Gini of {result.champion} is {without:.3f}, not {gini:.3f}."
            yield warning(
                "dominant_claim", None, message, "Run again with --cap, and see whether the conclusions hold."
            )

    def sections(self, view: View) -> Iterator[Section]:
        if not self.large_losses:
            return
        rows = self.large_losses.largest
        columns = [
            numbers("Largest rows", [row.count for row in rows], WHOLE),
            numbers(view.words.actual, [row.amount for row in rows], CENTS),
            numbers("Share of total", [row.share for row in rows], PERCENT),
            *(numbers(model, [row.lorenz_gini[model] for row in rows], FINE) for model in view.result.models),
        ]
        notes = [
            f"Under each model is its {view.label('lorenz_gini')} without those rows.",
            *view.formulas(["lorenz_gini"]),
        ]
        blocks: list[Block] = [ReportTable("Without the largest losses", columns, notes)]
        if cap := self.large_losses.cap:
            columns = [
                numbers("Cap", [cap.amount], CENTS),
                numbers("Rows capped", [cap.rows], WHOLE),
                numbers("Amount removed", [cap.removed], CENTS),
                numbers("Share of total", [cap.share], PERCENT),
            ]
            blocks.append(ReportTable("Cap on each row's loss", columns, keys=0))
        yield Section("Large losses", "A few claims can decide a Gini. This is how much rests on them.", blocks)

    def tables(self, view: View) -> dict[str, ResultTable]:
        largest = self.large_losses.largest if self.large_losses else []
        rows = (
            row_of(row, model=model) | {"lorenz_gini": gini}
            for row in largest
            for model, gini in row.lorenz_gini.items()
        )
        return {"largest_losses": ResultTable(rows, "lorenz_gini")}


def _largest_rows(portfolio: Portfolio) -> Batch:
    amount, keys = portfolio.conventions.ledger[0], [model.key for model in portfolio.models]
    order = unique([amount, "exposure", *keys])

    def largest(batch: Batch) -> Batch:
        amounts = batch[amount]
        losses = np.flatnonzero(amounts > 0)
        if len(losses) > COUNTS[-1]:
            losses = losses[amounts[losses] >= np.partition(amounts[losses], -COUNTS[-1])[-COUNTS[-1]]]
        # The other columns settle equal amounts, so that row order does not.
        rows = losses[np.lexsort([-batch[name][losses] for name in reversed(order)])[: COUNTS[-1]]]
        return {name: column[rows] for name, column in batch.items()}

    return largest(
        join(portfolio.whole.study.rows.scan(largest, unique(order, ["actual"], list(map(term_column, keys)))))
    )


def _gini_without(portfolio: Portfolio, model: Model, rows: Batch) -> Value:
    """Take the rows' terms out of the balance, and put back the pairs among them, which that took out twice."""
    totals, actual, exposure = portfolio.whole.study.totals, rows["actual"], rows["exposure"]
    rest = (totals.actual[0] - actual.sum()) * (totals.exposure[0] - exposure.sum())
    if len(actual) >= totals.events[0] or not rest > 0:
        return None
    among = summary_of(Sample(actual, rows[model.key], exposure))[2]
    return float((portfolio.taken(model)["balance"][0] - rows[term_column(model.key)].sum() + among) / rest)


def _cap(portfolio: Portfolio, total: float) -> Cap:
    def removed(batch: Batch) -> list[Floats]:
        excess = batch["uncapped"] - batch["actual"]
        return [np.sign(excess), excess]

    rows, amount = portfolio.sums(["uncapped", "actual"], removed)[:, 0]
    return Cap(portfolio.conventions.cap or 0.0, int(rows), amount, amount / total)
