"""The user's own limits, such as "lorenz_gini.low >= 0.25". They are parsed, never evaluated."""

import math
import operator
import re
from collections.abc import Iterator
from typing import NamedTuple, Self

from riskrank.errors import InputError
from riskrank.exhibits.common.exhibit import Exhibit, Need
from riskrank.exhibits.common.findings import Finding, problem
from riskrank.exhibits.common.result import Result
from riskrank.exhibits.common.tables import ResultTable, row_of
from riskrank.exhibits.common.view import View, labels, numbers
from riskrank.exhibits.ranking import Ranking
from riskrank.measures.catalogue import reported_for
from riskrank.portfolio.portfolio import Portfolio
from riskrank.records import Record, Value
from riskrank.report.blocks import ReportTable
from riskrank.report.formats import FINE
from riskrank.settings import Settings

LONGEST_RULE = 500
_OPERATORS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
_RULE = re.compile(
    r"(?:(?P<model>.+?)\s*[:.]\s*)??(?P<measure>[a-z_]+)(?:\.(?P<part>value|se|low|high))?"
    r"\s*(?P<operator>[<>]=?)\s*(?P<limit>[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[-+]?[0-9]+)?)"
)


class Rule(NamedTuple):
    text: str
    models: tuple[str, ...]
    measure: str
    part: str
    operator: str
    limit: float


class Requirement(Record):
    rule: str
    model: str
    value: Value
    passed: bool


def parse_rule(text: str, settings: Settings) -> Rule:
    found = _RULE.fullmatch(text.strip()) if len(text) <= LONGEST_RULE else None
    if not found or not math.isfinite(float(found["limit"])):
        raise InputError(
            f'--require {text!r:.80} is not a rule. Write one like "lorenz_gini >= 0.25" or "MODEL: auc.low > 0.7".'
        )
    measures = [measure.name for measure in reported_for(settings.predicts)]
    if found["measure"] not in measures:
        raise InputError(f"--require names {found['measure']!r}. Use one of {', '.join(measures)}.")
    if found["model"] and found["model"] not in settings.predicted:
        raise InputError(f"--require names the model {found['model']!r}. Use one of {', '.join(settings.predicted)}.")
    models = (found["model"],) if found["model"] else settings.predicted
    return Rule(text, models, found["measure"], found["part"] or "value", found["operator"], float(found["limit"]))


class Rules(Exhibit):
    place = 10
    needs = (Need(lambda portfolio: portfolio.settings.require, "No rule was given."),)

    requirements: list[Requirement]

    @classmethod
    def compute(cls, portfolio: Portfolio, result: Result) -> Self:
        """An undefined figure fails."""
        found = []
        for rule in (parse_rule(text, portfolio.settings) for text in portfolio.settings.require):
            for model in rule.models:
                value = getattr(result[Ranking].measures[model][rule.measure], rule.part)
                found.append(
                    Requirement(
                        rule.text, model, value, value is not None and _OPERATORS[rule.operator](value, rule.limit)
                    )
                )
        return cls(found)

    def findings(self, result: Result) -> Iterator[Finding]:
        for each in self.requirements:
            if not each.passed:
                value = "undefined" if each.value is None else f"{each.value:.4g}"
                yield problem(
                    "requirement_failed",
                    each.model,
                    f'{each.model} fails the requirement "{each.rule}": the figure is {value}.',
                )

    def front(self, view: View) -> Iterator[ReportTable]:
        if rows := self.requirements:
            outcomes = [
                "Passed" if row.passed else "FAILED, undefined" if row.value is None else "FAILED" for row in rows
            ]
            columns = [
                labels("Rule", [row.rule for row in rows]),
                labels("Model", [row.model for row in rows]),
                numbers("Value", [row.value for row in rows], FINE),
                labels("Result", outcomes),
            ]
            yield ReportTable("Requirements", columns, keys=2)

    def tables(self, view: View) -> dict[str, ResultTable]:
        return {"rules": ResultTable(map(row_of, self.requirements))}
