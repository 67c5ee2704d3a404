"""Rules such as "lorenz_gini.low >= 0.25" or "psi[region] < 0.1". They are parsed, never evaluated."""

import math
import operator
import re
from typing import NamedTuple

from riskrank.errors import InputError
from riskrank.measures.catalogue import catalogue, reported_for
from riskrank.measures.line import INTERCEPT, SLOPE
from riskrank.settings import Settings

LONGEST_RULE = 500
OF_WORDS = ("verdict", "decision")
"""The figures that are codes, and so are compared with == or !=."""
_OPERATORS = {
    ">=": operator.ge,
    "<=": operator.le,
    ">": operator.gt,
    "<": operator.lt,
    "==": operator.eq,
    "!=": operator.ne,
}
_ENDS = ("low", "high", "se")
_RULE = re.compile(
    r"(?:(?P<owner>.+?)\s*[:.]\s*)??(?P<figure>[a-z_]+)(?:\.(?P<view>change|gain))?(?:\.(?P<part>value|se|low|high|p|statistic))?"
    r"\s*(?:\[(?P<where>.*)\])?\s*(?:(?P<operator>[<>]=?)\s*(?P<limit>[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[-+]?[0-9]+)?)"
    r"|(?P<match>[=!]=)\s*(?P<codes>[a-z_]+(?:\s*\|\s*[a-z_]+)*))"
)


class Rule(NamedTuple):
    text: str
    option: str
    model: str | None
    table: str | None
    figure: str
    view: str | None
    """"change" since the baseline, or "gain" over the champion."""
    part: str
    where: tuple[str, ...]
    """The grades, periods, levels or columns that it holds for. None named means all."""
    operator: str
    limit: float | tuple[str, ...]

    def holds(self, value: float | str | None) -> bool:
        """An undefined figure fails."""
        if value is None:
            return False
        if isinstance(self.limit, tuple):
            return (value in self.limit) == (self.operator == "==")
        return bool(_OPERATORS[self.operator](value, self.limit))

    def refusal(self, fault: str) -> InputError:
        return InputError(f"{self.option} {self.text!r:.80} {fault}")


def rules_in(settings: Settings) -> list[Rule]:
    given = [*(("--require", text) for text in settings.require), *(("--warn", text) for text in settings.warn)]
    return [parse_rule(text, settings, option) for option, text in given]


def parse_rule(text: str, settings: Settings, option: str = "--require") -> Rule:
    found = _RULE.fullmatch(text.strip()) if len(text) <= LONGEST_RULE else None
    is_of_words = bool(found and found["match"])
    if not found or is_of_words != (found["figure"] in OF_WORDS) or not math.isfinite(float(found["limit"] or 0)):
        examples = '"lorenz_gini >= 0.25", "MODEL: auc.low > 0.7", "psi[region] < 0.1" or "verdict != worse"'
        raise InputError(f"{option} {text!r:.80} is not a rule. Write one like {examples}.")
    model, table = _model_and_table(found["owner"], settings)
    where = tuple(name.strip() for name in found["where"].split(",")) if found["where"] else ()
    limit = tuple(re.split(r"\s*\|\s*", found["codes"])) if is_of_words else float(found["limit"])
    sign = found["operator"] or found["match"]
    rule = Rule(
        text, option, model, table, found["figure"], found["view"], found["part"] or "value", where, sign, limit
    )
    if model and model not in settings.predicted:
        raise rule.refusal(f"names the model {model!r}. Use one of {', '.join(settings.predicted)}.")
    if fault := _never_defined(rule, settings):
        raise rule.refusal(f"can never hold: {fault}")
    return rule


def _model_and_table(owner: str | None, settings: Settings) -> tuple[str | None, str | None]:
    """What stands before the figure: a model, a table in ``tables.``, or both."""
    found = re.fullmatch(r"(?:(.+?)\s*[:.]\s*)?tables\.([a-z_]+)", owner or "")
    return (found[1], found[2]) if found and owner not in settings.predicted else (owner, None)


def _never_defined(rule: Rule, settings: Settings) -> str | None:
    target, measure = settings.predicts, None if rule.table else catalogue().get(rule.figure)
    measures = [*reported_for(target), *((SLOPE, INTERCEPT) if target.is_counted else ())]
    if measure and measure not in measures:
        return f"{target.name} has no {measure.name}. Use one of {', '.join(each.name for each in measures)}."
    if measure and measure.interval != "analytic" and (rule.part in _ENDS or rule.part == "p"):
        return f"a validation gives {measure.name} no interval. Leave out .{rule.part}."
    scores = {*settings.safer, *settings.score}.intersection([rule.model] if rule.model else settings.predicted)
    if measure and measure.needs_rates and scores:
        return (
            f"{min(scores)} is a score, which has no {measure.name}. Name another model, as in MODEL: {measure.name}."
        )
    if (rule.view == "change" or rule.figure == "decision") and not settings.baseline:
        return "it needs --baseline."
    if (rule.view == "gain" or rule.figure == "verdict") and (
        len(settings.predicted) < 2 or rule.model == settings.predicted[0]
    ):
        return "it needs a challenger, a second --predicted column."
    if rule.figure == "psi" and not (settings.baseline or settings.period or settings.split):
        return "PSI needs --baseline, --period or --split."
    return None
