"""The user's own limits: red where a ``require`` rule fails, and amber where a ``warn`` rule does."""

from collections.abc import Iterator, Sequence
from typing import Self

from riskrank.exhibits.common.exhibit import Exhibit, Need
from riskrank.exhibits.common.findings import Finding, first_few, note, problem, warning
from riskrank.exhibits.common.result import Result
from riskrank.exhibits.common.rule_figures import Reading, readings_for
from riskrank.exhibits.common.rule_syntax import Rule, rules_in
from riskrank.exhibits.common.tables import ResultTable
from riskrank.exhibits.common.view import View, labels
from riskrank.portfolio.portfolio import Portfolio
from riskrank.records import Record, Value
from riskrank.report.blocks import MARKS, Cell, Column, Marked, Number, ReportTable, Section, Status
from riskrank.report.formats import GENERAL

_STYLE = GENERAL._replace(digits=4)


class Outcome(Record):
    """Of one rule, for one model and at one place."""

    rule: str
    model: str | None
    value: Value
    passed: bool
    where: str | None = None
    code: str | None = None
    """In place of a value, for a rule on a verdict or decision."""

    @property
    def shown(self) -> str:
        return self.code or ("undefined" if self.value is None else f"{self.value:.4g}")


class Rules(Exhibit):
    needs = (Need(lambda portfolio: portfolio.settings.require or portfolio.settings.warn, "No rule was given."),)

    requirements: list[Outcome]
    warnings: list[Outcome] = []
    rules_waiting: list[str] = []
    """The baseline's rules that cannot be judged until outcomes are known."""

    @classmethod
    def compute(cls, portfolio: Portfolio, result: Result) -> Self:
        tables, has_outcome = View(result, "page").tables(but=[cls]), portfolio.book.has_outcome
        inherited = (
            {*portfolio.baseline.settings.require, *portfolio.baseline.settings.warn} if portfolio.baseline else set()
        )
        found: dict[str, list[Outcome]] = {"--require": [], "--warn": []}
        waiting = []
        for rule in rules_in(portfolio.settings):
            readings = readings_for(rule, tables)
            if readings is None and has_outcome:
                raise rule.refusal(
                    "names a figure that this run does not give. Add the option that it needs, or remove the rule."
                )
            defined = [each for each in readings or () if each.value is not None]
            if not (has_outcome or defined) and rule.text in inherited:
                waiting.append(rule.text)
            else:
                found[rule.option] += _outcomes(rule, readings or [])
        return cls(found["--require"], found["--warn"], waiting)

    def findings(self, result: Result) -> Iterator[Finding]:
        for status, outcomes in self._by_rule():
            failed: dict[str | None, list[Outcome]] = {}
            for outcome in (each for each in outcomes if not each.passed):
                failed.setdefault(outcome.model, []).append(outcome)
            for model, own in failed.items():
                figures = first_few([each.shown + (f" at {each.where}" if each.where else "") for each in own])
                kind, raised, code = (
                    ("requirement", problem, "requirement_failed")
                    if status == "red"
                    else ("limit", warning, "warning_raised")
                )
                message = f'{model or "The book"} fails the {kind} "{own[0].rule}": the figure is {figures}.'
                yield raised(code, model, message)
        if self.rules_waiting:
            yield note("rules_waiting", None, f"These rules wait for outcomes: {first_few(self.rules_waiting)}.")

    def front(self, view: View) -> Iterator[ReportTable]:
        rows: list[tuple[Cell, Cell, Cell, Cell]] = [_summary(status, outcomes) for status, outcomes in self._by_rule()]
        rows += [(rule, "Waits for outcomes", "", "") for rule in self.rules_waiting]
        if rows:
            yield ReportTable(
                "Rules", list(map(Column, ("Rule", "Status", "Figure", "Where"), zip(*rows, strict=True)))
            )

    def sections(self, view: View) -> Iterator[Section]:
        rows, fewer = view.some(sorted(self._rows(), key=lambda row: row[0].passed), "rows")
        if len(rows) > len(self._by_rule()):
            columns = [
                labels("Rule", [outcome.rule for outcome, _ in rows]),
                labels("Model", [outcome.model or "" for outcome, _ in rows]),
                labels("Where", [outcome.where or "" for outcome, _ in rows]),
                Column("Figure", [_figure(outcome, status) for outcome, status in rows]),
            ]
            marks = f"{MARKS['green']} holds, {MARKS['amber']} is a warning, {MARKS['red']} fails."
            table = ReportTable("Each rule at each place", columns, [marks, fewer], is_detail=True)
            yield Section("Rules", "Your own limits, for each model and wherever their figures exist.", [table])

    def tables(self, view: View) -> dict[str, ResultTable]:
        rows = (
            {
                "rule": each.rule,
                "model": each.model,
                "where": each.where,
                "value": each.value,
                "status": status,
                "code": each.code,
            }
            for each, status in self._rows()
        )
        return {"rules": ResultTable(rows, columns=("rule", "model", "where", "value", "status"))}

    def _rows(self) -> list[tuple[Outcome, Status]]:
        return [(each, "green" if each.passed else status) for status, outcomes in self._by_rule() for each in outcomes]

    def _by_rule(self) -> list[tuple[Status, list[Outcome]]]:
        """Each rule's outcomes, with the status that a failure has."""
        found: dict[tuple[Status, str], list[Outcome]] = {}
        for outcome in self.requirements:
            found.setdefault(("red", outcome.rule), []).append(outcome)
        for outcome in self.warnings:
            found.setdefault(("amber", outcome.rule), []).append(outcome)
        return [(status, outcomes) for (status, _), outcomes in found.items()]


def _outcomes(rule: Rule, readings: Sequence[Reading]) -> list[Outcome]:
    """Places where the figure does not exist, such as an empty grade, are passed over unless a model has no other."""
    has_figure = {each.model for each in readings if each.value is not None}
    judged = [each for each in readings if each.value is not None or each.model not in has_figure]
    if not rule.model and not rule.where and has_figure:  # A score has no PDs to test, which is no fault of the others.
        judged = [each for each in judged if each.value is not None or not each.keys]
    return [
        Outcome(rule.text, model, None, rule.holds(value), where, value)
        if isinstance(value, str)
        else Outcome(rule.text, model, None if value is None else float(value), rule.holds(value), where)
        for model, value, where in [(each.model, each.value, each.where) for each in judged]
        or [(rule.model, None, None)]
    ]


def _summary(status: Status, outcomes: Sequence[Outcome]) -> tuple[Cell, Cell, Cell, Cell]:
    """With the figure that is furthest on the failing side."""
    failed = [each for each in outcomes if not each.passed]
    sign = 1.0 if "<" in outcomes[0].rule.rpartition("]")[2] else -1.0
    worst = max(failed or outcomes, key=lambda each: float("inf") if each.value is None else sign * each.value)
    words = "Holds" if not failed else "Fails" if status == "red" else "Warning"
    count = f" in {len(failed):,} of {len(outcomes):,}" if failed and len(outcomes) > 1 else ""
    place = ", ".join(dict.fromkeys(filter(None, [worst.model, *(worst.where or "").split(", ")])))
    return worst.rule, Marked(words + count, status if failed else "green"), _figure(worst, None), place


def _figure(outcome: Outcome, status: Status | None) -> Cell:
    if outcome.value is None:
        return Marked(outcome.shown, status) if status else outcome.shown
    return Number(outcome.value, _STYLE, status=status)
