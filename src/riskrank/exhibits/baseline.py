"""Then and now: each model against the result that was signed off, and what to do about it."""

from collections.abc import Iterator
from typing import Self

from riskrank.exhibits.common.exhibit import BASELINE, Exhibit, PerModel
from riskrank.exhibits.common.findings import Finding, note, passed, problem, warning
from riskrank.exhibits.common.result import Result
from riskrank.exhibits.common.tables import ResultTable, row_of, rows_by_model
from riskrank.exhibits.common.view import View, cell, labels, measure_style, numbers
from riskrank.exhibits.monitoring.then_and_now import Decision, SinceBaseline, ThenAndNow, since_baseline
from riskrank.exhibits.ranking import Ranking
from riskrank.measures.catalogue import catalogue
from riskrank.portfolio.portfolio import Portfolio
from riskrank.records import Estimate, Record
from riskrank.report.blocks import Column, Facts, Marked, Number, ReportTable, Section, Status
from riskrank.report.formats import FRACTION, GENERAL, P_VALUE, PERCENT

_DECISIONS: dict[Decision, tuple[str, Status]] = {
    "no_change": ("no change", "green"),
    "recalibrate": ("recalibrate", "amber"),
    "refit": ("refit", "red"),
    "too_early": ("too early to tell", "amber"),
}


class Signed(Record):
    """Which result the baseline is."""

    source: str
    sha256: str | None
    schema: int
    rows: int


class Baseline(Exhibit):
    needs = (BASELINE,)

    baseline: Signed | None = None
    since_baseline: PerModel[SinceBaseline] = {}

    @classmethod
    def compute(cls, portfolio: Portfolio, result: Result) -> Self:
        scope = portfolio.baseline.scope
        signed = Signed(scope.source.name, scope.source.sha256, scope.schema, scope.totals.rows)
        return cls(signed, {model.name: since_baseline(portfolio, result, model) for model in portfolio.models})

    def findings(self, result: Result) -> Iterator[Finding]:
        for model, own in self.since_baseline.items():
            if own.decision == "refit":
                advice = "Check that the outcomes are mature and the inputs are as before, then refit."
                yield problem("ranking_fell", model, f"Since the baseline, {model} has worsened: {own.reason}.", advice)
            elif own.decision == "recalibrate":
                advice = "Its order still holds. Find out whether the change will last, then recalibrate."
                yield warning(
                    "calibration_moved", model, f"Since the baseline, {model} has moved: {own.reason}.", advice
                )
            elif own.decision == "no_change":
                yield passed(
                    "ranking_fell", model, "Its ranking and calibration are not clearly worse than in the baseline."
                )
            if own.against != model:
                yield note(
                    "baseline_lacks", model, f"The baseline has no model {model}, so it is compared with {own.against}."
                )

    def sentence(self, result: Result) -> str:
        reasons = {(own.decision, own.reason) for own in self.since_baseline.values()}
        if len(reasons) == 1:
            decision, reason = reasons.pop()
            return f"Against the baseline, {reason}: {_DECISIONS[decision][0]}."
        return " ".join(
            f"For {model}, {own.reason}: {_DECISIONS[own.decision][0]}." for model, own in self.since_baseline.items()
        )

    def front(self, view: View) -> Iterator[ReportTable]:
        models = self.since_baseline.values()
        rankings = [own.measures.get(view.result.ranking) for own in models]
        columns = [
            labels("Model", self.since_baseline),
            Column(
                "Mean prediction", [Number(own.mean_prediction_change, PERCENT._replace(signed=True)) for own in models]
            ),
            Column("Gini then", [Number(each.then.value if each else None, FRACTION) for each in rankings]),
            Column("Gini to expect", [Number(own.if_right, FRACTION) for own in models]),
            Column("Gini now", [Number(each.now.value if each and each.now else None, FRACTION) for each in rankings]),
            Column(
                "Decision",
                [Marked(_DECISIONS[own.decision][0].capitalize(), _DECISIONS[own.decision][1]) for own in models],
            ),
        ]
        notes, is_headline = (
            [f"Gini is the {view.result.ranking_words}. To expect is that of a model that is right on the new mix."],
            Ranking not in view.result,
        )
        yield ReportTable("Since the baseline", columns, notes, details_are="Standing" if is_headline else "Formula")

    def sections(self, view: View) -> Iterator[Section]:
        if not self.baseline:
            return
        facts = {"Data": f"{self.baseline.source}, {self.baseline.rows:,} rows", "SHA-256": self.baseline.sha256}
        tables = [_table(model, own) for model, own in self.since_baseline.items() if own.measures]
        if approvals := [(model, row) for model, own in self.since_baseline.items() for row in own.approvals]:
            columns = [
                labels("Model", [model for model, _ in approvals]),
                numbers("Cut-off", [row.cutoff for _, row in approvals], GENERAL),
                numbers("Then", [row.approval_then for _, row in approvals], PERCENT),
                numbers("Now", [row.approval_now for _, row in approvals], PERCENT),
            ]
            tables.append(ReportTable("Approval rate then and now", columns, keys=2))
        lead = (
            "Each figure as it was signed off and as it is now. The interval of a change allows for the error of both."
        )
        yield Section(
            "Then and now",
            lead,
            [*tables, Facts("The baseline", [(name, text) for name, text in facts.items() if text], True)],
        )

    def tables(self, view: View) -> dict[str, ResultTable]:
        changes = (
            row_of(each, model=model, measure=name) | {"p": each.change.p if each.change else None}
            for model, own in self.since_baseline.items()
            for name, each in own.measures.items()
        )
        decisions = (row_of(own, model=model) for model, own in self.since_baseline.items())
        approvals = rows_by_model({model: own.approvals for model, own in self.since_baseline.items()})
        return {
            "approval_change": ResultTable(approvals, "approval_now"),
            "baseline": ResultTable(changes, "change"),
            "decisions": ResultTable(decisions, "if_right"),
        }


def _table(model: str, own: SinceBaseline) -> ReportTable:
    rows = {catalogue()[name].label: (each, measure_style(name, [each.then])) for name, each in own.measures.items()}
    if own.on_new_mix is not None:
        moved = Estimate(value=own.on_new_mix, se=None, low=None, high=None)
        rows["Gini, allowing for the mix"] = (
            ThenAndNow(moved, own.measures[own.judged_on].now, own.beyond_mix),
            measure_style(own.judged_on),
        )
    columns = [
        labels("Measure", rows),
        Column("Then", [cell(each.then, style) for each, style in rows.values()]),
        Column("Now", [cell(each.now, style) for each, style in rows.values()]),
        Column("Change", [cell(each.change, style._replace(signed=True)) for each, style in rows.values()]),
        Column("p", [Number(each.change.p if each.change else None, P_VALUE) for each, _ in rows.values()]),
    ]
    meaning = (
        "A narrower spread of risk lowers any model's Gini. The last row moves the baseline's "
        f"{catalogue()[own.judged_on].label} by as much as the spread of the predictions has changed."
    )
    return ReportTable(f"Then and now: {model}", columns, [meaning if own.on_new_mix is not None else ""])
