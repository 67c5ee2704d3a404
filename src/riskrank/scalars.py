"""Checks of the single numbers that measures take."""

import math
from numbers import Integral, Real

from riskrank.errors import InputError

MOST_BANDS = 1000


def whole_number(value: object, name: str, low: int, high: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise InputError(f"{name} is {value!r}. Give a whole number from {low:,} to {high:,}.")
    return int(value)


def finite_number(value: object, name: str) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        raise InputError(f"{name} is {value!r}. Give a finite number.")
    return float(value)


def fraction(value: object, name: str, *, whole_allowed: bool = False) -> float:
    number = finite_number(value, name)
    if not (0 < number < 1 or (whole_allowed and number == 1)):
        raise InputError(f"{name} is {value!r}. Give a fraction between 0 and 1, such as 0.9 for 90%.")
    return number


def tweedie_power(value: object, name: str = "power") -> float:
    power = finite_number(value, name)
    if power != 0 and power < 1:
        raise InputError(f"{name} is {value!r}. Give 0 (squared error), 1 (Poisson), 2 (gamma) or another above 1.")
    return power
