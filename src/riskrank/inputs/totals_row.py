"""A row of totals would count the whole book twice."""

import math
import re
from collections.abc import Sequence
from typing import NoReturn

import numpy as np

from riskrank.errors import InputError
from riskrank.inputs.labels import fold
from riskrank.inputs.source import POSITION, Column, Line, Source
from riskrank.inputs.wording import quoted
from riskrank.ranking.rows import Batch, Floats

_TOTAL = re.compile(
    r"(.* |sub-?|sous-)?total(s|e|t)?\b(?! loss).*"
    r"|(.* )?(totaal|totaux|sum(me|ma)?|somme|gesamt\w*|ergebnis|overall):?|all|portfolio"
)
_ROUNDING = 5e-3
_HEAD_ROWS = 1000
_LONGEST_GROUP = 1 << 20
_LARGE_SHARE = 1e-3


def refuse_totals_row(source: Source, columns: Sequence[Column]) -> None:
    """Refuse a row that holds the sum of the others in these columns, unless that could well be chance."""
    keys = [column.key for column in columns]
    if not keys:
        return

    def visit(batch: Batch) -> tuple[list[tuple[float, float, float]], list[float]]:
        early = []
        if batch[POSITION][0] < _HEAD_ROWS:
            head = {key: values[:_HEAD_ROWS] for key, values in batch.items()}
            early = [_largest_and_sum(head, key)[1] for key in keys]
        return [_largest_and_sum(batch, key) for key in keys], early

    found = source.rows.scan(visit, [*keys, POSITION])
    # A subtotal of a short group is the largest of the first rows, and one of a long group a large share of all.
    parts, subtotals = [part for part, _ in found], {position for _, early in found for position in early}
    suspects: dict[float, list[tuple[Column, float]]] = {}
    for index, column in enumerate(columns):
        largest, position, _ = max((part[index] for part in parts), default=(0.0, 0.0, 0.0))
        # With subtotals as well, the grand total is a third or a quarter of the column.
        shares = sum(part[index][2] for part in parts) / largest if largest > 0 else 0.0
        if any(math.isclose(shares, whole, rel_tol=_ROUNDING) for whole in (2, 3, 4)):
            suspects.setdefault(position, []).append((column, shares))
        if column == columns[-1] and 0 < shares < 1 / _LARGE_SHARE:
            subtotals.add(position)
    for position, sums in suspects.items():
        # One column alone must add up exactly; several that agree may each be rounded.
        tolerance = 1e-9 if len(columns) == 1 else _ROUNDING
        adds_up = sum(math.isclose(shares, 2, rel_tol=tolerance) for _, shares in sums) == len(columns)
        is_exact = all(math.isclose(shares, 2, rel_tol=1e-9) for _, shares in sums)
        too_many_for_chance = 4 if is_exact and len(columns) > 1 else 8
        line = source.look_up(int(position))
        if _is_titled_total(line) or (adds_up and _count_filled(source, keys) > too_many_for_chance):
            _refuse(line, sums[0][0])
    for position in sorted(subtotals):
        if _is_titled_total(line := source.look_up(int(position))) and _sums_its_neighbours(source, keys, position):
            _refuse(line, columns[0])


def _refuse(line: Line, column: Column) -> NoReturn:
    raise InputError(
        f"{line.place.capitalize()} is a totals row: its {quoted(line.cell(column))} in column {quoted(column.name)} "
        "is the sum of other rows. Delete all totals and subtotals, so that nothing is counted twice."
    )


def _sums_its_neighbours(source: Source, keys: Sequence[str], position: float) -> bool:
    """Whether a row is the sum of two or more rows just above it, or just below."""

    def near(batch: Batch) -> Floats:
        return np.column_stack([*batch.values()])[np.abs(batch[POSITION] - position) <= _LONGEST_GROUP]

    rows = np.concatenate(source.rows.scan(near, [POSITION, *keys]))
    rows = np.nan_to_num(rows[rows[:, 0].argsort()], posinf=0.0, neginf=0.0)
    at, amounts = int(rows[:, 0].searchsorted(position)), rows[:, 1:]
    sums = np.concatenate([amounts[:at][::-1].cumsum(axis=0)[1:], amounts[at + 1 :].cumsum(axis=0)[1:]])
    return bool(amounts[at].all() and np.isclose(sums, amounts[at], rtol=_ROUNDING).all(axis=1).any())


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
