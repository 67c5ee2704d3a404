"""What a reviewer should know, in plain words and with what to do next."""

from collections.abc import Sequence
from typing import Literal

from msgspec import UNSET, UnsetType

from riskrank.records import Estimate, Record, Value

Severity = Literal["problem", "warning", "note", "passed"]
_MOST_NAMED = 5


class Finding(Record):
    """Something that a reviewer should know. Match on its ``code``; the words may change."""

    code: str
    severity: Severity
    model: str | None
    message: str
    advice: str | None
    stake: Value = None
    """The money, claims or events that it puts at stake."""
    exhibit: str | None = None
    """Where its evidence is."""
    rows: int | UnsetType | None = UNSET
    """This and the next two are what a finding about the input applies to."""
    actual: Value | UnsetType = UNSET
    exposure: Value | UnsetType = UNSET


def problem(code: str, model: str | None, message: str, advice: str | None = None, stake: Value = None) -> Finding:
    return Finding(code, "problem", model, message, advice, stake)


def warning(code: str, model: str | None, message: str, advice: str | None = None, stake: Value = None) -> Finding:
    return Finding(code, "warning", model, message, advice, stake)


def note(code: str, model: str | None, message: str, advice: str | None = None) -> Finding:
    return Finding(code, "note", model, message, advice)


def passed(code: str, model: str | None, message: str) -> Finding:
    """A check that could be made and raised nothing."""
    return Finding(code, "passed", model, message, None)


def first_few(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more


def in_words(figure: Estimate, digits: int = 3, sign: str = "") -> str:
    """A figure with its interval, such as "0.465, 95% interval 0.301 to 0.629"."""
    if any(end and round(end, digits) == 0 for end in (figure.low, figure.high)):
        digits += 1  # Show on which side of zero that end lies.
    style = f"{sign}.{digits}f"
    if figure.value is None:
        return "undefined"
    if figure.low is None or figure.high is None:
        return f"{figure.value:{style}}"
    return f"{figure.value:{style}}, 95% interval {figure.low:{style}} to {figure.high:{style}}"
