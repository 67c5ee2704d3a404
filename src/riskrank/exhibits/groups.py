"""Prices, approvals and errors across the groups of each protected column."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Self

from riskrank.exhibits.common.confusion import CUTOFF
from riskrank.exhibits.common.exhibit import Exhibit, Need, PerModel
from riskrank.exhibits.common.result import Result
from riskrank.exhibits.common.tables import ResultTable, row_of
from riskrank.exhibits.common.view import View, cell, estimates, labels, numbers
from riskrank.exhibits.common.worth import (
    approvals_in,
    base_of,
    interval_words,
    leading,
    on_the_front,
    share,
)
from riskrank.inference.measure import Jobs
from riskrank.measures.decisions import ByCutoff, Decision, Ranked, edge_jobs
from riskrank.measures.groups import Choice, Group, Grouping
from riskrank.portfolio.banding import all_banded
from riskrank.portfolio.ledger import outcomes_in
from riskrank.portfolio.portfolio import Model, Portfolio
from riskrank.records import Estimate
from riskrank.report import charts
from riskrank.report.blocks import Block, Column, Figure, Number, Remarks, ReportTable, Section
from riskrank.report.drawing import Axis, Chart
from riskrank.report.formats import FRACTION, PERCENT, RATIO, Style
from riskrank.threads import spans

_TITLE = "Across groups"
_DECISIONS_IN_A_PASS = 5
_MOST_DRAWN = 25


class ProtectedGroups(Exhibit):
    needs = (
        Need(lambda portfolio: portfolio.book.protected, "No --protected column was given."),
        Need(lambda portfolio: portfolio.target.is_events or portfolio.rated_models, "No model states a rate."),
    )

    groups: PerModel[list[Group]] = {}

    @classmethod
    def takes(cls, portfolio: Portfolio, model: Model | None) -> Jobs:
        return edge_jobs(approvals_in(portfolio.settings)) if model and portfolio.target.is_events else {}

    @classmethod
    def compute(cls, portfolio: Portfolio, result: Result) -> Self:
        rows, factors = all_banded(portfolio.rows, portfolio.book.protected)
        outcomes = outcomes_in(portfolio)
        groupings = [Grouping(rows, factor, outcomes, portfolio.grouped) for factor in factors]
        is_events = portfolio.target.is_events
        compare, models = (_approvals, portfolio.models) if is_events else (_prices, portfolio.rated_models)
        return cls(
            {model.name: [row for each in groupings for row in compare(portfolio, model, each)] for model in models}
        )

    def front(self, view: View) -> Iterator[Remarks]:
        """The group that is most surely furthest from its reference."""
        model, rows = leading(view.result, self.groups)
        if others := [row for row in _foremost(view, rows) if row.level != row.reference and row.ratio]:
            row = max(others, key=lambda row: _sure_distance(row.ratio))
            (reference,) = (each for each in _foremost(view, rows, row.factor) if each.level == row.reference)
            yield on_the_front({"Groups": _words(view, model, row, reference)}, _TITLE)

    def sections(self, view: View) -> Iterator[Section]:
        blocks: list[Block] = []
        for factor in self._factors:
            blocks += map(Figure, self._charts(view, factor))
            for model, every in self.groups.items():
                rows, note = view.some([row for row in every if row.factor == factor], "rows")
                is_detail = model != leading(view.result, self.groups)[0] or len(rows) > _MOST_DRAWN / 2
                blocks += _tables(view, model, rows, note, is_detail=is_detail)
        lead = (
            "Each group against a reference group, with nothing else held equal. A gap can come from a real difference "
            "in risk, and these figures draw no legal conclusion."
        )
        yield Section(_TITLE, lead, blocks)

    def tables(self, view: View) -> dict[str, ResultTable]:
        rows = (row_of(row, model=model) for model, own in self.groups.items() for row in own)
        with_limits = (row | {"low": row.get("ratio_low"), "high": row.get("ratio_high")} for row in rows)
        return {
            "groups": ResultTable(
                with_limits,
                lambda: [chart for factor in self._factors for chart in self._charts(view, factor)],
                ["model", "factor", "level", "approval", "ratio", "low", "high"],
            )
        }

    @property
    def _factors(self) -> list[str]:
        return list(dict.fromkeys(row.factor for rows in self.groups.values() for row in rows))

    def _charts(self, view: View, factor: str) -> Iterator[Chart]:
        shown = {model: _foremost(view, rows, factor) for model, rows in self.groups.items()}
        first = next(iter(shown.values()))
        largest = sorted(range(len(first)), key=lambda at: -first[at].exposure)[:_MOST_DRAWN]
        axis = Axis(factor, labels=[first[at].level for at in sorted(largest)])
        decided = f", at {share(first[0].approval)} approved" if first[0].approval else ""
        decided += f". The {_MOST_DRAWN} largest groups are shown" if len(first) > _MOST_DRAWN else ""
        readings = {
            "ratio": (f"{_rate_name(view)} ratio", f"Over that of {first[0].reference}{decided}. At 1 they are equal."),
            "actual_to_expected_ratio": (
                "A/E ratio",
                f"Over that of {first[0].reference}. Below 1, the model overstates the group's risk by comparison.",
            ),
        }
        for name, (measure, reading) in readings.items():
            figures = {
                model: [getattr(rows[at], name) or Estimate.undefined("") for at in sorted(largest)]
                for model, rows in shown.items()
                if any(getattr(row, name) for row in rows)
            }
            if figures:
                chart = charts.by_level(view.all_drawn(figures), measure, axis, is_ratio=True, in_time=False)
                yield charts.focused(replace(chart, reading=reading, y=Axis(measure)))


def _approvals(portfolio: Portfolio, model: Model, grouping: Grouping) -> Iterator[Group]:
    def decisions(of: Model) -> dict[tuple[str, float], Decision]:
        ranked, approvals = Ranked(of.key, portfolio.taken(of)), sorted(approvals_in(portfolio.settings))
        by_share: dict[tuple[str, float], Decision] = {("approval", each): ranked.deciding(each) for each in approvals}
        return by_share | {("cutoff", each): ByCutoff(of.key, each, of.safer) for each in of.cutoffs}

    champion = portfolio.models[0]
    old = {} if model == champion else decisions(champion)
    choices = [Choice(decision, old.get(name)) for name, decision in decisions(model).items()]
    for some in spans(len(choices), _DECISIONS_IN_A_PASS):
        yield from grouping.approvals(choices[some], are_rates=not model.no_rates)


def _prices(portfolio: Portfolio, model: Model, grouping: Grouping) -> list[Group]:
    champion, base = portfolio.models[0], base_of(portfolio)
    premium = base if portfolio.settings.premium else None
    against = premium if model == champion else None if champion.no_rates else champion.key
    return grouping.prices(model.key, against, None if base == model.key else base, portfolio.settings.rate_change or 0)


def _compared_with(view: View, model: str) -> str | None:
    return view.result.settings.premium if model == view.result.champion else view.result.champion


def _rate_name(view: View) -> str:
    return "Approval rate" if view.target.is_events else "Mean price" if view.target.is_price else "Mean prediction"


def _foremost(view: View, rows: Sequence[Group], factor: str | None = None) -> list[Group]:
    """For events, the rows at the first approval rate."""
    decision = approvals_in(view.result.settings)[0] if view.target.is_events else None
    return [row for row in rows if (row.approval, row.cutoff) == (decision, None) and factor in (None, row.factor)]


def _sure_distance(ratio: Estimate | None) -> tuple[float, float]:
    """From 1 on the log scale: of the nearer limit, and then of the ratio itself."""
    assert ratio
    nearer = max(ratio.low or 1.0, 1 / (ratio.high or 1.0), 1.0)
    return nearer, abs(math.log(ratio.value)) if ratio.value else math.inf


def _words(view: View, model: str, row: Group, reference: Group) -> str:
    assert row.ratio
    decided = f" at {share(row.approval)} approved" if row.approval else ""
    text = (
        f"Where {row.factor} is {row.level}, {model}'s {_rate_name(view).lower()}{decided} is "
        f"{RATIO.text(row.ratio.value or 0.0)} times that of {row.reference}{interval_words(row.ratio, RATIO)}"
    )
    if row.ratio_before is not None:
        text += f", against {RATIO.text(row.ratio_before)} under {_compared_with(view, model)}"
    if view.result.settings.premium and row.loss_ratio and reference.loss_ratio:
        own, other = (PERCENT.text(each.value or 0.0) for each in (row.loss_ratio, reference.loss_ratio))
        own += interval_words(row.loss_ratio, PERCENT)
        text += f". Its loss ratio is now {own}, and that of {row.reference} is {other}"
    return f"{text}."


def _tables(view: View, model: str, rows: Sequence[Group], note: str, *, is_detail: bool) -> Iterator[ReportTable]:
    factor, reference, against = rows[0].factor, rows[0].reference, _compared_with(view, model)
    keys = [labels(factor, [row.level for row in rows])]
    if view.target.is_events:
        keys.append(labels("Decision", map(_decision, rows)))

    def figures(heading: str, name: str, style: Style, among: Sequence[Group] = rows) -> Column:
        return estimates(heading, [getattr(row, name) for row in among], style)

    def ratios(heading: str, name: str, among: Sequence[Group] = rows) -> Column:
        """The reference's own is 1 by definition, and has no interval to show."""
        cells = [cell(getattr(row, name), FRACTION) for row in among]
        marked = zip(cells, among, strict=True)
        return Column(heading, [Number(one.value, FRACTION) if row.level == reference else one for one, row in marked])

    rate = PERCENT if view.target.is_events else view.rate_style(row.rate.value for row in rows if row.rate)
    columns = [
        figures(_rate_name(view), "rate", rate),
        ratios("Ratio", "ratio"),
        numbers(f"Ratio under {against}", [row.ratio_before for row in rows], FRACTION),
        *([ratios("Change in ratio", "ratio_change")] if view.medium == "workbook" else []),
        labels("Gap", [row.gap or "" for row in rows]),
    ]
    notes = [f"Ratios are over {reference}.", note]
    if any(row.gap for row in rows):
        notes.append(f"The gap widens, narrows or reverses if the change from {against} is clear at 95%.")
    yield ReportTable(f"Groups of {factor}: {model}", [*keys, *columns], notes, len(keys), is_detail=is_detail)

    if any(row.good_declined or row.bad_approved for row in rows):
        errors = [
            figures("Good cases declined", "good_declined", PERCENT),
            figures("Bad cases approved", "bad_approved", PERCENT),
        ]
        notes = ["Each is a share of the group's good cases, or of its bad ones.", note]
        yield ReportTable(f"Errors by {factor}: {model}", [*keys, *errors], notes, len(keys), is_detail=True)

    once = list({row.level: row for row in rows}.values())
    names = labels(factor, [row.level for row in once])
    if any(row.premium_change for row in once):
        columns = [
            figures("Loss ratio", "loss_ratio", PERCENT, once),
            figures("Premium change", "premium_change", PERCENT._replace(signed=True), once),
            figures("Loss ratio after", "new_loss_ratio", PERCENT, once),
        ]
        yield ReportTable(f"Premium of the groups of {factor}: {model}", [names, *columns], is_detail=is_detail)
    if any(row.actual_to_expected for row in once):
        columns = [
            numbers(view.words.exposure, [row.exposure for row in once]),
            figures("A/E", "actual_to_expected", RATIO, once),
            ratios("A/E ratio", "actual_to_expected_ratio", once),
        ]
        notes = [f"Ratios are over {reference}."]
        yield ReportTable(f"A/E of the groups of {factor}: {model}", [names, *columns], notes, is_detail=True)


def _decision(row: Group) -> str:
    if row.cutoff is None:
        return f"approve {share(row.approval or 0.0)}"
    return f"cut-off {CUTOFF.text(row.cutoff)}"
