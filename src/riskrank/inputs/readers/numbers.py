"""How numbers are spelt. The patterns mean the same to Python and to DuckDB."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Literal

Mark = Literal["point", "comma"]

_SPACES = " \t\u00a0\u2009\u202f"
_GAP = f"[{_SPACES}]*"
_MINUS = "\u2212-"
_GROUPERS = f"{_SPACES}'\u2019"
_CODES = "AUD|BRL|CAD|CHF|CNY|CZK|DKK|EUR|GBP|HKD|HUF|INR|JPY|MXN|NOK|NZD|PLN|SEK|SGD|USD|ZAR|kr|zł|Kč|Ft"
CURRENCY = f"(?:[A-Z]{{0,2}}[$]|[€£¥₹₩₽₺₪]|{_CODES})"
_EXPONENT = "[eE][-+]?[0-9]+"

# What databases, R, SAS and accountants write for "nothing here".
BLANK = rf"(?i){_GAP}(?:|na|n/a|nan|null|none|<na>|\\N|[.]|(?:{CURRENCY}{_GAP})?-(?:{_GAP}{CURRENCY})?){_GAP}"


def _pattern(decimal: str, thousands: str) -> str:
    grouped = f"[1-9][0-9]{{0,2}}(?:[{thousands}{_GROUPERS}][0-9]{{3}})+"
    lakhs = f"[1-9][0-9]?(?:[{thousands}][0-9]{{2}})+[{thousands}][0-9]{{3}}"
    plain = f"(?:[0-9]+(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)"
    digits = f"(?:{plain}(?:{_EXPONENT})?|(?:{grouped}|{lakhs})(?:[{decimal}][0-9]*)?)"
    before, after = f"(?:{CURRENCY}{_GAP})?", f"(?:{_GAP}(?:{CURRENCY}|%))?"
    sign = f"[+{_MINUS}]{_GAP}"
    forms = (
        f"(?:{sign}{before}|{before}(?:{sign})?){digits}{after}",
        f"{before}[(]{_GAP}{before}{digits}{after}{_GAP}[)]{after}",
        f"{before}{digits}-",
    )
    return f"{_GAP}(?:{'|'.join(forms)}){_GAP}"


NUMBER: dict[Mark, str] = {"point": _pattern(".", ","), "comma": _pattern(",", ".")}


def is_blank(text: str) -> bool:
    return re.fullmatch(BLANK, text) is not None


def marks_that_read(text: str) -> list[Mark]:
    """The decimal marks under which this is a number.

    >>> marks_that_read("1.234"), marks_that_read("0.234"), marks_that_read("1.234,5 €"), marks_that_read("1.2.3")
    (['point', 'comma'], ['point'], ['comma'], [])
    """
    return [mark for mark, pattern in NUMBER.items() if re.fullmatch(pattern, text)]


def reads_two_ways(text: str) -> bool:
    return ("." in text or "," in text) and len(marks_that_read(text)) == 2


def mark_shown_by(texts: Iterable[str]) -> Mark | None:
    """The decimal mark of most of the texts that can be read in only one way."""
    votes = Counter(marks[0] for marks in map(marks_that_read, texts) if len(marks) == 1)
    return max(sorted(votes), key=votes.__getitem__) if votes else None


def are_quantities(texts: Iterable[str]) -> bool:
    """Whether these are all numbers or blanks, and not codes such as 00123 or ones too long for a float."""
    filled = [text for text in texts if not is_blank(text)]
    return bool(filled) and all(marks_that_read(text) and not re.match(r"\s*(0\d|\d{16})", text) for text in filled)


def literal(text: str) -> str:
    """Text as an SQL constant."""
    return "'" + text.replace("'", "''") + "'"


def matches_sql(cell: str, pattern: str) -> str:
    return f"regexp_full_match({cell}, {literal(pattern)})"


def currency_sql(cell: str) -> str:
    return f"if(try_cast({cell} AS DOUBLE) IS NULL, regexp_extract({cell}, {literal(CURRENCY)}), '')"


def number_sql(cell: str, mark: Mark, currencies: Iterable[str] = ()) -> str:
    """SQL that reads a cell of text: NaN if it is blank, and infinite if it is no number or in another currency."""
    is_number = (
        f"{matches_sql(cell, NUMBER[mark])} AND {currency_sql(cell)} IN ({', '.join(map(literal, ['', *currencies]))})"
    )
    body = literal(f"[.,]?[0-9][0-9.,{_GROUPERS}]*(?:{_EXPONENT})?")
    grouping = literal(f"[{',' if mark == 'point' else '.'}{_GROUPERS}]")
    digits = f"replace(regexp_replace(regexp_extract({cell}, {body}), {grouping}, '', 'g'), ',', '.')"
    sign = f"if(regexp_matches({cell}, '^[^0-9]*[({_MINUS}]|-{_GAP}$'), '-', '')"
    # Moving the exponent gives the very float that 0.123 gives, which 12.3 / 100 does not.
    percent = f"if(contains({cell}, '%'), 'e-2', '')"
    plain = cell if mark == "point" else f"if(contains({cell}, '.'), NULL, replace({cell}, ',', '.'))"
    return f"""coalesce(
        try_cast({plain} AS DOUBLE),
        CASE WHEN {cell} IS NULL OR {matches_sql(cell, BLANK)} THEN 'nan'::DOUBLE
             WHEN {is_number} THEN try_cast({sign} || {digits} || {percent} AS DOUBLE) END,
        'inf'::DOUBLE)"""
