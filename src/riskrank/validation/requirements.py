"""Rules such as "lorenz_gini.low >= 0.25", which a pipeline can gate on. They are parsed, never evaluated."""

import math
import operator
import re
from typing import Any, NamedTuple

from riskrank.errors import InputError
from riskrank.settings import Settings
from riskrank.validation.definitions import measures_of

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

    def outcomes(self, models: dict[str, Any]) -> list[dict[str, Any]]:
        """An undefined figure fails."""
        values = {name: models[name]["measures"][self.measure][self.part] for name in self.models}
        holds = _OPERATORS[self.operator]
        return [
            {"rule": self.text, "model": name, "value": value, "passed": value is not None and holds(value, self.limit)}
            for name, value in values.items()
        ]


def parse_rule(text: str, settings: Settings) -> Rule:
    found = _RULE.fullmatch(text.strip()) if len(text) <= LONGEST_RULE else None
    if not found or not math.isfinite(float(found["limit"])):
        raise InputError(
            f'--require {text!r:.80} is not a rule. Write one like "lorenz_gini >= 0.25" or "MODEL: auc.low > 0.7".'
        )
    if found["measure"] not in measures_of(settings):
        raise InputError(f"--require names {found['measure']!r}. Use one of {', '.join(measures_of(settings))}.")
    if found["model"] and found["model"] not in settings.predicted:
        raise InputError(f"--require names the model {found['model']!r}. Use one of {', '.join(settings.predicted)}.")
    models = (found["model"],) if found["model"] else settings.predicted
    return Rule(text, models, found["measure"], found["part"] or "value", found["operator"], float(found["limit"]))
