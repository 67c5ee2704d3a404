"""How a number or a user's text is written, the same in every format."""

import math
import re
from collections.abc import Iterable
from statistics import median
from typing import Literal, NamedTuple

_SMALLEST_P = 0.0001
_MOST_DECIMALS = 8
_LONGEST_WHOLE = 1e15
# Control characters, the marks that reorder text, and what UTF-8 or XML cannot hold.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


class Style(NamedTuple):
    """A number format. ``digits`` counts decimals, or significant digits for ``general``."""

    digits: int
    kind: Literal["fixed", "percent", "general", "p"] = "fixed"
    signed: bool = False

    def text(self, value: float) -> str:
        if self.kind == "p" and value < _SMALLEST_P:
            return f"<{_SMALLEST_P}"
        sign = "+" if self.signed and value else ""
        if self.kind == "general" or abs(value) >= _LONGEST_WHOLE:
            return f"{value:{sign}z,.{max(self.digits, 4)}g}"
        return f"{value:{sign}z,.{self.digits}{'%' if self.kind == 'percent' else 'f'}}"

    def excel(self, mark: str = "") -> str:
        """The number format, which shows the mark before the number."""
        mark = mark and f'"{mark}"'
        if self.kind == "general":
            return f"{mark}General"
        pattern = "#,##0" + ("." + "0" * self.digits if self.digits else "") + ("%" if self.kind == "percent" else "")
        if self.kind == "p":
            return f"[=0]{mark}0;[<{_SMALLEST_P}]{mark}0.0E+00;{mark}{pattern}"
        if self.signed or mark:
            return f"{mark}{'+' if self.signed else ''}{pattern};{mark}-{pattern};{mark}{pattern}"
        return pattern


WHOLE = Style(0)
CENTS = Style(2)
RATIO = Style(2)
FRACTION = Style(3)
FINE = Style(4)
PERCENT = Style(1, "percent")
P_VALUE = Style(4, "p")
GENERAL = Style(6, "general")


def fitted(values: Iterable[float | None], digits: int = 4) -> Style:
    """One style for a column, which gives its typical value that many significant digits."""
    sizes = [abs(value) for value in values if value]
    decimals = max(0, digits - 1 - math.floor(math.log10(median(sizes)))) if sizes else 0
    return Style(decimals) if decimals <= _MOST_DECIMALS else Style(digits, "general")


def amounts(values: Iterable[float | None]) -> Style:
    """As ``fitted``, but counts have no decimals."""
    known = [value for value in values if value is not None]
    return WHOLE if all(math.isclose(value, round(value), rel_tol=1e-12) for value in known) else fitted(known)


def percentages(rates: Iterable[float | None]) -> Style:
    """Three digits of the typical rate, and more if a small rate would otherwise read as zero."""
    percents = [abs(100 * rate) for rate in rates if rate]
    typical, smallest = fitted(percents, 3), fitted([min(percents, default=1)], 1)
    if typical.kind == "general":
        return typical
    return Style(max(1, typical.digits, min(smallest.digits, typical.digits + 2)), "percent")


def in_full(value: float) -> Style:
    """For a control total, which must reconcile with a ledger."""
    return WHOLE if value == round(value) else CENTS if abs(value) >= 1 else GENERAL


def printable(text: str, *, lines: bool = False) -> str:
    """The text with its control characters spelt out, so that none takes effect. ``lines`` keeps its line breaks."""
    if lines:
        return "\n".join(map(printable, re.split("\r?\n", text)))
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)
