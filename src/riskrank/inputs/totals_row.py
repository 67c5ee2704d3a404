"""A row of totals would count the whole book twice."""

import math
import re
from collections.abc import Sequence

import numpy as np

from riskrank.errors import InputError
from riskrank.inputs.labels import fold
from riskrank.inputs.source import POSITION, Column, Line, Source
from riskrank.inputs.wording import quoted
from riskrank.ranking.rows import Batch

_TOTAL = re.compile(r"(grand |sub-?)?total(s|e|t)?\b(?! loss).*|(totaal|totaux|sum(me|ma)?|somme|gesamt\w*|overall):?")
_ROUNDING = 5e-3
_TOO_MANY_FOR_CHANCE = 8


def refuse_totals_row(source: Source, columns: Sequence[Column]) -> None:
    """Refuse a row that holds the sum of the others in these columns, unless that could well be chance."""
    keys = [column.key for column in columns]

    def visit(batch: Batch) -> list[tuple[float, float, float]]:
        return [_largest_and_sum(batch, key) for key in keys]

    parts = source.rows.scan(visit, [*keys, POSITION])
    suspects: dict[float, list[tuple[Column, float]]] = {}
    for index, column in enumerate(columns):
        largest, position, _ = max((part[index] for part in parts), default=(0.0, 0.0, 0.0))
        # With subtotals as well, the grand total is a third or a quarter of the column.
        shares = sum(part[index][2] for part in parts) / largest if largest > 0 else 0.0
        if any(math.isclose(shares, whole, rel_tol=_ROUNDING) for whole in (2, 3, 4)):
            suspects.setdefault(position, []).append((column, shares))
    for position, sums in suspects.items():
        # One column alone must add up exactly; several that agree may each be rounded.
        tolerance = 1e-9 if len(columns) == 1 else _ROUNDING
        adds_up = sum(math.isclose(shares, 2, rel_tol=tolerance) for _, shares in sums) == len(columns)
        line = source.look_up(int(position))
        if _is_titled_total(line) or (adds_up and _count_filled(source, keys) > _TOO_MANY_FOR_CHANCE):
            column = sums[0][0]
            raise InputError(
                f"{line.place.capitalize()} is a totals row: its {quoted(line.cell(column))} in column "
                f"{quoted(column.name)} is the sum of other rows. Delete it, so that nothing is counted twice."
            )


def _largest_and_sum(batch: Batch, key: str) -> tuple[float, float, float]:
    values = batch[key]
    with np.errstate(invalid="ignore", over="ignore"):
        total = values.sum()
        if not np.isfinite(total):
            values = np.where(np.isfinite(values), values, 0.0)
            total = values.sum()
    largest = values.max()
    return float(largest), float(batch[POSITION][values == largest].max()), float(total)


def _is_titled_total(line: Line) -> bool:
    return any(_TOTAL.fullmatch(fold(cell)) for cell in line.cells)


def _count_filled(source: Source, keys: Sequence[str]) -> int:
    """The rows above zero in the fullest column."""
    parts = source.rows.scan(lambda batch: [np.count_nonzero(batch[key] > 0) for key in keys], keys)
    return int(np.sum(parts, axis=0).max())
