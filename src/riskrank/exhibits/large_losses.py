"""How much the largest losses decide, and what a cap removed."""

from collections.abc import Iterator
from typing import Self

import numpy as np

from riskrank.exhibits.common.exhibit import MONEY, OUTCOME, Exhibit
from riskrank.exhibits.common.findings import Finding, note, warning
from riskrank.exhibits.common.ladder import Rung, ladder_chart, ladder_of, ladder_table
from riskrank.exhibits.common.result import Result
from riskrank.exhibits.common.tables import ResultTable, row_of
from riskrank.exhibits.common.view import View, numbers
from riskrank.exhibits.ranking import Ranking
from riskrank.inference.revalued import rank_column
from riskrank.inference.sizes import POOLED, size_trend
from riskrank.inputs.arrays.sample import Sample
from riskrank.inputs.wording import counted
from riskrank.measures.lorenz import term_column
from riskrank.measures.ranked import summary_of
from riskrank.portfolio import thresholds
from riskrank.portfolio.portfolio import Model, Portfolio
from riskrank.ranking.levels import unique
from riskrank.ranking.rows import Batch, Floats, join
from riskrank.records import Record, Value
from riskrank.report.blocks import Block, Figure, ReportTable, Section
from riskrank.report.formats import CENTS, FINE, PERCENT, WHOLE

COUNTS = (1, 5, 10)
_ALL_CAPPED = "The predictions are of capped loss, so totals, A/E and all other figures use capped losses."
_LEVEL_UNCAPPED = (
    "Totals and A/E use uncapped losses. Ranking, lift, deviance and the flags of segments use capped ones, with "
    "predictions brought to the capped total."
)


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
    caps: list[Rung] = []
    size_trend: dict[str, float] = {}
    """By model: how far the pooled losses are larger where it sees more risk, in standard errors."""
    gain_size_trend: dict[str, float] = {}
    """By challenger: the same where it sees more risk than the champion does."""


class LargeLosses(Exhibit):
    needs = (OUTCOME, MONEY)

    large_losses: Tail | None

    @classmethod
    def compute(cls, portfolio: Portfolio, result: Result) -> Self:
        amount = "uncapped" if portfolio.conventions.cap else "actual"
        total = float(portfolio.sums([amount], lambda batch: [batch[amount]])[0, 0])
        if not total > 0:
            return cls(None)
        top, largest = _largest_rows(portfolio, amount), []
        for count in (count for count in COUNTS if count <= len(top[amount])):
            rows = {name: column[:count] for name, column in top.items()}
            ginis = {model.name: _gini_without(portfolio, model, rows) for model in portfolio.models}
            largest.append(Largest(count, rows[amount].sum(), rows[amount].sum() / total, ginis))
        cap = _cap(portfolio, total) if portfolio.conventions.cap else None
        caps = [] if portfolio.grouped or not portfolio.whole.study.totals.events[0] else ladder_of(portfolio, total)
        return cls(Tail(largest, cap, caps, *_size_trends(portfolio)))

    def sentence(self, result: Result) -> str | None:
        if not (cap := self.large_losses and self.large_losses.cap):
            return None
        level = "" if result.settings.predicted_capped else "; A/E is on the uncapped losses"
        return f"Losses are capped at {cap.amount:,.10g}, which removes {cap.share:.1%} of them{level}."

    def findings(self, result: Result) -> Iterator[Finding]:
        if not self.large_losses:
            return
        largest = self.large_losses.largest[0]
        if cap := self.large_losses.cap:
            message = (
                f"The cap of {cap.amount:,.10g} removes {cap.removed:,.2f} ({cap.share:.1%} of the loss) from "
                f"{counted(cap.rows, 'row')}. {_ALL_CAPPED if result.settings.predicted_capped else _LEVEL_UNCAPPED}"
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
            advice = "Read the pooled Gini and the ladder of caps, which do not rest on it."
            yield warning("dominant_claim", None, message, advice)
        for model, trend in self.large_losses.size_trend.items():
            if abs(trend) > thresholds.SIZE_TREND:
                message = (
                    f"The large losses are {'larger' if trend > 0 else 'smaller'} where {model} sees more risk, which "
                    f"pooling assumes they are not. Its pooled Gini may be too {'low' if trend > 0 else 'high'}."
                )
                yield note("pooling_in_doubt", model, message, "Read the ladder of caps beside it.")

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
        caps = self.large_losses.caps
        blocks: list[Block] = [Figure(ladder_chart(view, caps)), ladder_table(view, caps)] if caps else []
        blocks.append(
            ReportTable(
                "Without the largest losses", columns, [*notes, view.if_capped(" in the Ginis.")], is_detail=bool(caps)
            )
        )
        if cap := self.large_losses.cap:
            columns = [
                numbers("Cap", [cap.amount], CENTS),
                numbers("Rows capped", [cap.rows], WHOLE),
                numbers("Amount removed", [cap.removed], CENTS),
                numbers("Share of total", [cap.share], PERCENT),
            ]
            blocks.append(ReportTable("Cap on each row's loss", columns, keys=0, is_detail=True))
        yield Section("Large losses", "A few claims can decide a Gini. This is how much rests on them.", blocks)

    def tables(self, view: View) -> dict[str, ResultTable]:
        largest = self.large_losses.largest if self.large_losses else []
        rows = (
            row_of(row, model=model) | {"lorenz_gini": gini}
            for row in largest
            for model, gini in row.lorenz_gini.items()
        )
        caps = self.large_losses.caps if self.large_losses else []
        return {
            "largest_losses": ResultTable(rows, "lorenz_gini"),
            "caps": ResultTable(map(row_of, caps), lambda: [ladder_chart(view, caps)], Rung.__struct_fields__),
        }


def _size_trends(portfolio: Portfolio) -> tuple[dict[str, float], dict[str, float]]:
    """Of each model's ranks, and of each challenger's less the champion's."""
    rows, names = portfolio.whole.study.rows, [model.name for model in portfolio.models]
    if POOLED not in rows.columns:
        return {}, {}
    ranks = [rank_column(model.key) for model in portfolio.models]

    def terms(batch: Batch) -> list[Floats]:
        return [*(batch[rank] for rank in ranks), *(batch[rank] - batch[ranks[0]] for rank in ranks[1:])]

    trends = size_trend(rows, ranks, terms)
    return dict(zip(names, trends[: len(names)], strict=True)), dict(zip(names[1:], trends[len(names) :], strict=True))


def _largest_rows(portfolio: Portfolio, amount: str) -> Batch:
    keys = [model.key for model in portfolio.models]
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
