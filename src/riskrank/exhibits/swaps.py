"""Whom a challenger approves that the champion does not, and the other way round."""

from collections.abc import Iterator
from typing import Self

from riskrank.exhibits.common.exhibit import CHALLENGER, EVENTS, Exhibit, PerModel
from riskrank.exhibits.common.result import Result
from riskrank.exhibits.common.tables import ResultTable, row_of, rows_by_model
from riskrank.exhibits.common.view import View, estimates, labels, numbers
from riskrank.exhibits.common.worth import (
    amount_words,
    approvals_in,
    leading,
    money_style,
    on_the_front,
    share,
)
from riskrank.inference.measure import Jobs
from riskrank.measures.decisions import Ranked
from riskrank.measures.swaps import Swap, swap_jobs, swaps
from riskrank.portfolio.ledger import outcomes_in
from riskrank.portfolio.portfolio import Model, Portfolio
from riskrank.records import Estimate
from riskrank.report import drawing
from riskrank.report.blocks import Block, Figure, Remarks, ReportTable, Section
from riskrank.report.drawing import Axis, Chart, Series
from riskrank.report.formats import PERCENT, WHOLE, Style, percentages

_TITLE = "Swap sets"
_COUNT = Style(1)
"""Ties are shared, so counts have fractions."""


class Swaps(Exhibit):
    needs = (EVENTS, CHALLENGER)

    swaps: PerModel[list[Swap]] = {}
    """Of each challenger against the champion, lowest approval rate first."""

    @classmethod
    def takes(cls, portfolio: Portfolio, model: Model | None) -> Jobs:
        return swap_jobs(approvals_in(portfolio.settings), portfolio.conventions) if model else {}

    @classmethod
    def compute(cls, portfolio: Portfolio, result: Result) -> Self:
        champion, *challengers = (Ranked(model.key, portfolio.taken(model)) for model in portfolio.models)
        approvals, outcomes = sorted(approvals_in(portfolio.settings)), outcomes_in(portfolio)
        found = [swaps(portfolio.rows, model, champion, approvals, outcomes) for model in challengers]
        return cls(dict(zip(result.models[1:], found, strict=True)))

    def sentence(self, result: Result) -> str | None:
        model, swap = self._leading(result)
        if result.scope.totals.actual == 0:
            return None
        opening = f"Approving {share(swap.approval)} of cases, {model}"
        if not swap.events_avoided:
            return f"{opening} would swap {WHOLE.text(swap['in'].cases)} of them for others."
        count, interval = _fewer_or_more(swap.events_avoided, "fewer", "more")
        if not round(swap.events_avoided.value or 0.0):
            return f"{opening} would take on as many bad cases as {result.champion}{interval}."
        return f"{opening} would take on {count} bad cases than {result.champion}{interval}."

    def front(self, view: View) -> Iterator[Remarks]:
        result = view.result
        model, swap = self._leading(result)
        opening = f"At {share(swap.approval)} approved, {model}"
        if not (result.scope.totals.actual and swap["in"].cases):
            return
        texts = {}
        if swap["in"].bad_rate and swap["out"].bad_rate:
            rates = [swap["in"].bad_rate.value or 0.0, swap["out"].bad_rate.value or 0.0]
            rate_in, rate_out = map(percentages(rates).text, rates)
            swapped = f"swaps in {WHOLE.text(swap['in'].cases)} cases with a bad rate of {rate_in}"
            texts["Swaps"] = f"{opening} {swapped} for as many with {rate_out}."
            if swap.bad_balance_avoided:
                texts["Swaps"] += f" The bad balance avoided is {amount_words(result, swap.bad_balance_avoided)}."
        if swap.more_approved:
            count, interval = _fewer_or_more(swap.more_approved, "more", "fewer")
            texts["Approvals"] = f"At the same bad rate, it could approve {count} cases{interval}."
        yield on_the_front(texts, _TITLE)

    def sections(self, view: View) -> Iterator[Section]:
        blocks: list[Block] = [*map(Figure, self._charts(view)), *self._gains(view)]
        blocks += [_sets(view, model, own) for model, own in self.swaps.items()]
        lead = (
            "Each model approves the same share of the cases, safest first. A case is assumed to turn out as it did "
            "whoever approves it, so this says nothing of applicants who are not in the data."
        )
        yield Section(_TITLE, lead, blocks)

    def tables(self, view: View) -> dict[str, ResultTable]:
        sets = (
            row_of(each, model=model, approval=swap.approval)
            for model, own in self.swaps.items()
            for swap in own
            for each in swap.sets
        )
        return {
            "swaps": ResultTable(sets, lambda: self._charts(view)),
            "swap_summary": ResultTable(rows_by_model(self.swaps), "events_avoided"),
        }

    def _leading(self, result: Result) -> tuple[str, Swap]:
        model, own = leading(result, self.swaps)
        return model, {swap.approval: swap for swap in own}[approvals_in(result.settings)[0]]

    def _charts(self, view: View) -> Iterator[Chart]:
        champion = view.result.champion
        for model, own in self.swaps.items():
            series = []
            sides = (
                (f"In: {model} alone", model, -0.1, [swap["in"].bad_rate for swap in own]),
                (f"Out: {champion} alone", champion, 0.1, [swap["out"].bad_rate for swap in own]),
            )
            for name, owner, shift, rates in sides:
                figures = ([getattr(rate, part, None) for rate in rates] for part in ("value", "low", "high"))
                pen, at = drawing.marker_pen(view.result.models.index(owner), 0), range(len(own))
                series.append(Series(name, pen, [place + shift for place in at], *figures))
            chart = Chart(
                f"Bad rate of the swapped cases: {model}",
                "The challenger gains where the cases that it swaps in go bad less often than those it swaps out.",
                Axis("Approval rate", labels=[share(swap.approval) for swap in own]),
                Axis("Bad rate", percent=True),
                series,
            )
            if chart.drawn:
                yield chart

    def _gains(self, view: View) -> Iterator[ReportTable]:
        rows, champion = [swap for own in self.swaps.values() for swap in own], view.result.champion
        keys = [
            labels("Model", [model for model, own in self.swaps.items() for _ in own]),
            numbers("Approval rate", [swap.approval for swap in rows], PERCENT),
        ]
        columns = [
            numbers("Swapped", [swap["in"].cases for swap in rows], WHOLE),
            estimates("Bad cases avoided", [swap.events_avoided for swap in rows], _COUNT._replace(signed=True)),
            estimates("More approved", [swap.more_approved for swap in rows], WHOLE._replace(signed=True)),
        ]
        notes = [f"That many cases are swapped each way, against {champion}."]
        if rows[0].more_approved:
            notes.append(f"More approved is what the model gains if it keeps {champion}'s bad rate instead.")
        yield ReportTable("What the swaps gain", [*keys, *columns], notes, keys=2)
        if rows[0]["in"].balance is not None:
            style = money_style([swap["out"].balance for swap in rows])
            columns = [
                numbers("Balance in", [swap["in"].balance for swap in rows], style),
                numbers("Balance out", [swap["out"].balance for swap in rows], style),
                estimates("Bad balance avoided", [swap.bad_balance_avoided for swap in rows], style),
            ]
            yield ReportTable("The swaps in money", [*keys, *columns], keys=2)


def _sets(view: View, model: str, own: list[Swap]) -> ReportTable:
    rows = [each for swap in own for each in swap.sets]
    names = {"both": "both", "in": f"{model} alone", "out": f"{view.result.champion} alone", "neither": "neither"}
    balances, rates = money_style([row.balance for row in rows]), [row.bad_rate for row in rows]
    columns = [
        numbers("Approval rate", [swap.approval for swap in own for _ in swap.sets], PERCENT),
        labels("Approved by", [names[row.set] for row in rows]),
        numbers("Cases", [row.cases for row in rows], _COUNT),
        numbers("Bad cases", [row.events for row in rows], _COUNT),
        estimates("Bad rate", rates, percentages(rate.value for rate in rates if rate)),
        numbers("Balance", [row.balance for row in rows], balances),
        numbers("Good balance", [row.good_balance for row in rows], balances),
        numbers("Bad balance", [row.bad_balance for row in rows], balances),
    ]
    note = "A tie at the edge is approved pro rata, and the two models' shares of a case multiply."
    return ReportTable(f"Swap sets: {model}", columns, [note], keys=2, is_detail=True)


def _fewer_or_more(gain: Estimate, above: str, below: str) -> tuple[str, str]:
    """A count and its interval, in the words for a gain ``above`` or ``below`` zero."""

    def words(count: float) -> str:
        return f"{WHOLE.text(abs(count))} {above if count >= 0 else below}"

    if gain.low is None or gain.high is None or gain.low == gain.high:
        return words(gain.value or 0.0), ""
    nearer, further = sorted([gain.low, gain.high], key=abs)
    start = WHOLE.text(abs(nearer)) if nearer * further > 0 else words(nearer)
    return words(gain.value or 0.0), f" (95% interval {start} to {words(further)})"
