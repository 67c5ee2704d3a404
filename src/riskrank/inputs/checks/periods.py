"""Dates become years, quarters or months. Other labels of time are put in order."""

import math
import re
from collections.abc import Callable, Collection, Sequence
from datetime import date
from itertools import pairwise
from typing import Any, Literal

from riskrank.errors import InputError
from riskrank.inputs.labels import declared_order, fold, levels_of, natural_order
from riskrank.inputs.readers.numbers import is_blank
from riskrank.inputs.wording import listed, quoted
from riskrank.settings import Settings

Unit = Literal["year", "quarter", "month"]
Month = tuple[int, int]

_MOST_PERIODS = 18
_MONTH_NAMES = (
    "january janvier januar enero janv|february février februar febrero févr|march mars märz marzo mrz|"
    "april avril abril|may mai mayo|june juin juni junio|july juillet juli julio juil|august août agosto|"
    "september septembre septiembre sept|october octobre oktober octubre|november novembre noviembre|"
    "december décembre dezember diciembre"
)
_MONTHS = {
    spelling: number
    for number, names in enumerate(_MONTH_NAMES.split("|"), 1)
    for name in names.split()
    for spelling in (name, name[:3])
    if spelling != "jui"
}
_YEAR = r"(?P<year>\d{4})"
_FULL_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
_ANY_YEAR = r"(?P<year>\d{4}|\d\d)"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_MONTH = r"(?P<month>\d\d?)"
_NAME = r"(?P<month>[^\W\d_]{3,10})"
_BREAK = r"[-/., ]"
_DAY_COUNT = r"[1-5]\d{4}([.,]\d+)?"
_DAY_FIRST = rf"{_DAY}{_BREAK}+{_MONTH}{_BREAK}+{_ANY_YEAR}"
_MONTH_FIRST = rf"{_MONTH}{_BREAK}+{_DAY}{_BREAK}+{_ANY_YEAR}"
_YEAR_FIRST = rf"(?P<year>\d\d){_BREAK}{_MONTH}{_BREAK}{_DAY}"
_DAYS = (
    rf"{_YEAR}{_BREAK}{_MONTH}{_BREAK}{_DAY}",
    r"(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)",
    rf"{_DAY}{_BREAK}*{_NAME}{_BREAK}*{_ANY_YEAR}",
    rf"{_NAME}{_BREAK}*{_DAY}{_BREAK}+{_ANY_YEAR}",
    rf"{_YEAR}{_BREAK}*{_NAME}{_BREAK}*{_DAY}",
)
_PARTS_OF_YEARS = (
    rf"{_YEAR}[-/.m]{_MONTH}",
    r"(?P<year>(?:19|20)\d\d)(?P<month>\d\d)",
    rf"{_MONTH}[-/.]{_YEAR}",
    rf"{_MONTH}(?P<year>(?:19|20)\d\d)",
    rf"{_NAME}{_BREAK}*{_ANY_YEAR}",
    rf"{_YEAR}{_BREAK}*{_NAME}",
    rf"{_ANY_YEAR}{_BREAK}*q(?P<quarter>[1-4])",
    rf"(?P<quarter>[1-4])q{_BREAK}*{_ANY_YEAR}",
    rf"q(?P<quarter>[1-4]){_BREAK}*{_ANY_YEAR}",
)


def periods_of(texts: Sequence[str], declared: Sequence[str], settings: Settings) -> tuple[list[str], list[float]]:
    """The periods in time order, and each text's period, NaN for a blank."""
    name, unit = quoted(str(settings.period)), settings.period_unit
    if declared and not unit:
        return levels_of(texts, declared_order(declared))
    filled = sorted(text for text in texts if not is_blank(text))
    if filled and all(re.fullmatch(_DAY_COUNT, fold(text)) for text in filled) and not _are_quarter_codes(filled):
        raise InputError(
            f"Column {name} holds numbers such as {quoted(filled[0])}, which look like dates that Excel or SAS keeps "
            "as counts of days. Format them as dates and export again."
        )
    months = _months_of_days(filled, name, settings.date_order)
    if months:
        unit = unit or _unit_for(_span(months.values()))
    elif unit and not (unit == "year" and all(re.fullmatch(r"\d{4}", fold(text)) for text in filled)):
        months = _read_all(filled, _PARTS_OF_YEARS)
        if len(months) < len(filled) or (unit == "month" and any("q" in fold(text) for text in filled)):
            raise InputError(
                f"Column {name} holds labels such as {quoted(filled[0])}, which cannot be put into {unit}s. "
                "Remove --period-unit, or name a column of dates."
            )
    if months and unit:
        return levels_of([_period_name(months[text], unit) if text in months else "" for text in texts])
    return levels_of(["" if is_blank(text) else text for text in texts], _time_order(filled, name))


def _are_quarter_codes(texts: Sequence[str]) -> bool:
    return all(re.fullmatch(r"(19|20)\d\d[1-4]", fold(text)) for text in texts)


def _months_of_days(texts: Sequence[str], name: str, order: str | None) -> dict[str, Month]:
    """The month of every text, or of none if they are not dates."""
    readings = {
        key: _read_all(texts, (*_DAYS, pattern))
        for key, pattern in (("dmy", _DAY_FIRST), ("mdy", _MONTH_FIRST), ("ymd", _YEAR_FIRST))
        if order in (None, key)
    }
    # Nearly any date with a short year could be year first, so that counts only if it brings the dates closer together.
    if order is None and texts and len(year_first := readings.pop("ymd")) == len(texts):
        others = [_span(months.values()) for months in readings.values() if len(months) == len(texts)]
        if _span(year_first.values()) < min(others, default=math.inf):
            raise InputError(
                f"Column {name} holds dates such as {quoted(texts[0])}, which may have the year first. "
                "Say which order with --date-order ymd, --date-order dmy or --date-order mdy."
            )
    best = max(readings.values(), key=len)
    if not best and not any(re.fullmatch(_DAY_FIRST, fold(text)) for text in texts):
        return {}
    for text in texts:
        if text not in best:
            spelling = f"under --date-order {order}" if order else "like the others"
            raise InputError(f"Column {name} holds dates, but {quoted(text)} is not a date {spelling}. Correct it.")
    for other in readings.values():
        if len(other) == len(best) and other != best:
            text = next(text for text in texts if other[text] != best[text])
            raise InputError(
                f"Column {name} holds dates such as {quoted(text)}, which can be read day first or month first. "
                "Say which with --date-order dmy or --date-order mdy."
            )
    return best


def _read_all(texts: Sequence[str], patterns: Sequence[str]) -> dict[str, Month]:
    return {text: month for text in texts if (month := _read(fold(text), patterns))}


def _read(text: str, patterns: Sequence[str]) -> Month | None:
    for pattern in patterns:
        if found := re.fullmatch(pattern, text):
            parts = found.groupdict()
            year = int(parts["year"])
            if len(parts["year"]) == 2:
                year += 1900 if year >= 69 else 2000
            try:
                month = 3 * int(parts["quarter"]) if "quarter" in parts else _MONTHS.get(parts["month"])
                day = date(year, month or int(parts["month"]), int(parts.get("day", 1)))
            except ValueError:
                continue
            return day.year, day.month
    return None


def _span(months: Collection[Month]) -> int:
    (first_year, first_month), (last_year, last_month) = min(months), max(months)
    return 12 * (last_year - first_year) + last_month - first_month + 1


def _unit_for(span: int) -> Unit:
    """The finest unit that leaves few enough periods to read."""
    return "month" if span <= _MOST_PERIODS else "quarter" if span <= 3 * _MOST_PERIODS else "year"


def _period_name(month: Month, unit: Unit) -> str:
    year, number = month
    return {"year": f"{year}", "quarter": f"{year}-Q{(number + 2) // 3}", "month": f"{year}-{number:02}"}[unit]


def _time_order(labels: Sequence[str], name: str) -> Callable[[str], Any]:
    """Refuse labels that do not show their own order."""
    folded = {fold(label) for label in labels}
    if len(_read_all(labels, _PARTS_OF_YEARS)) == len(labels):
        return lambda label: (_read(fold(label), _PARTS_OF_YEARS) or (0, 0), label)
    if folded <= _MONTHS.keys() and not _may_pass_new_year({_MONTHS[label] for label in folded}):
        return lambda label: (_MONTHS[fold(label)], label)
    if len(folded) > 1 and (_may_start_again(folded) or not _show_their_order(folded)):
        raise InputError(
            f"Column {name} holds {listed(levels_of(labels)[0])}, whose order in time is not clear. Write the periods "
            "as dates or as in 2024-01, or number them; or pass the column to --by, which needs no order."
        )
    # A year comes first wherever it is written, so that "H2 2023" precedes "H1 2024".
    return lambda label: (_FULL_YEAR.findall(label)[:1], natural_order(label))


def _may_pass_new_year(months: Collection[int]) -> bool:
    return {1, 12} <= set(months) and len(months) < 12


def _may_start_again(labels: Collection[str]) -> bool:
    """Whether labels may be short years on both sides of 2000, or months run together with several short years.

    >>> [_may_start_again(each) for each in (["fy99", "fy00"], ["1223", "0124"], ["fy09", "fy10"], ["2312", "2401"])]
    [True, True, False, False]
    """
    if all(re.fullmatch(r"(0[1-9]|1[0-2])\d\d", label) for label in labels):
        by_year = sorted(labels, key=lambda label: (label[-2:], int(label)))
        return by_year != sorted(labels, key=int)
    years = sorted(int(found[1]) for label in labels if (found := re.fullmatch(r"\D*(\d\d)(\D\d\d)?", label)))
    return len(years) == len(labels) and any(later - year > 50 for year, later in pairwise(years))


def _show_their_order(labels: Collection[str]) -> bool:
    """Whether labels are numbers, or each has its own year or number, or they differ only in numbers that agree.

    >>> [_show_their_order(each) for each in (["fy9", "fy10"], ["h2 2023", "h1 2024"], ["11/23", "01/24"], ["a", "b"])]
    [True, True, False, False]
    """
    years = [_FULL_YEAR.findall(label)[:1] for label in labels]
    numbers = sorted([int(number) for number in re.findall(r"\d{1,18}", label)] for label in labels)
    if all(re.fullmatch(r"-?\d+(\.\d+)?", label) for label in labels):
        return True
    if all(years) and len({year for (year,) in years}) == len(labels):
        return True
    if len({re.sub(r"\d+", "0", label) for label in labels}) == 1:
        return all(years) or sorted(numbers, key=lambda own: own[::-1]) == numbers
    ranks = [re.match(r"(\d+)[\W_]+([^\W\d_]+)", label) for label in labels]  # As in "1 before" and "2 after".
    return all(ranks) and len({rank[1] for rank in ranks if rank and rank[2] not in _MONTHS}) == len(labels)
