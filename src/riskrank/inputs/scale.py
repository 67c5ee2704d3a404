"""The master scale: each grade's PD, and perhaps its upper bound."""

import math
from itertools import pairwise

import numpy as np

from riskrank.errors import InputError
from riskrank.inputs.book import Scale
from riskrank.inputs.labels import tidy
from riskrank.inputs.source import POSITION, Source, WantedColumn
from riskrank.inputs.wording import quoted
from riskrank.ranking.rows import Floats, join, length_of

SCALE_COLUMNS = (
    WantedColumn("grade", "grade", "label"),
    WantedColumn("pd", "pd"),
    WantedColumn("upper", "upper", optional=True),
)
MOST_GRADES = 1000


def checked_scale(source: Source) -> Scale:
    """Refuse a scale whose grades repeat, or whose PDs or bounds are out of order."""
    count = sum(source.rows.scan(length_of, [POSITION]))
    if not 2 <= count <= MOST_GRADES:
        raise InputError(f"The scale {quoted(source.name)} needs 2 to {MOST_GRADES:,} grades, and has {count:,}.")
    table = join(source.rows.scan(lambda batch: batch, source.rows.columns))
    grades = ["" if math.isnan(code) else tidy(source.labels["grade"][int(code)]) for code in table["grade"]]
    pd, upper = table["pd"].tolist(), table["upper"].tolist() if "upper" in table else None
    if upper and math.isnan(upper[-1]):
        upper[-1] = 1.0
    for at in range(count):
        if fault := _fault(grades[: at + 1], pd, upper):
            place = source.look_up(int(table[POSITION][at])).place
            raise InputError(f"On {place} of the scale {quoted(source.name)}, {fault}")
    return Scale(tuple(grades), tuple(pd), None if upper is None else tuple(upper), source.name, source.sha256)


def _fault(grades: list[str], pd: list[float], upper: list[float] | None) -> str | None:
    """What is wrong with the last of these grades."""
    at = len(grades) - 1
    if not grades[at] or grades[at] in grades[:at]:
        return "the grade is blank or repeated. Name each grade once."
    if not 0 <= pd[at] <= 1:
        return "the PD is not a number from 0 to 1. Write 2.5% as 0.025 or with its % sign."
    if at and pd[at] < pd[at - 1]:
        return "the PD is below the one before it. List the safest grade first."
    if upper and not (pd[at] <= upper[at] <= 1 and (at == 0 or upper[at - 1] <= pd[at])):
        return "the PD is not between the upper bound before it and its own, which is at most 1. Correct the bounds."
    return None


def upper_bounds(scale: Scale) -> Floats:
    """Without bounds of its own, a grade ends at the geometric mean of its PD and the next.

    >>> upper_bounds(Scale(("A", "B", "C"), (0.01, 0.04, 0.25), None)).tolist()
    [0.02, 0.1, 1.0]
    """
    return np.array(scale.upper or [*(math.sqrt(low * high) for low, high in pairwise(scale.pd)), 1.0])
