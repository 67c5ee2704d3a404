"""A row of totals would count the whole book twice."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, NoReturn

import numpy as np

from riskrank.errors import InputError
from riskrank.inputs.labels import fold
from riskrank.inputs.source import POSITION, Line, Source, WantedColumn
from riskrank.inputs.wording import quoted
from riskrank.ranking.rows import Batch, Floats, Rows

_TOTAL = re.compile(
    r"(.* |sub-?|sous-)?total(s|e|t)?\b(?! loss).*"
    r"|(.* )?(totaal|totaux|sum(me|ma)?|somme|gesamt\w*|ergebnis|overall):?|all|portfolio"
)
_ROUNDING = 5e-3
_HEAD_ROWS = 1000
_LONGEST_GROUP = 1 << 20
_LARGE_SHARE = 1e-3
_SMALL_COUNT = 30


class _Peak(NamedTuple):
    """A column's largest value, the last row that holds it, and the column's total."""

    value: float
    position: float
    total: float

    @property
    def times(self) -> float:
        """How many times the value goes into the total."""
        return self.total / self.value if self.value > 0 else 0.0


def refuse_totals_row(source: Source, rows: Rows, columns: Sequence[WantedColumn]) -> None:
    """Refuse a row that holds the sum of others in these columns, unless that could well be chance."""
    keys = [column.key for column in columns]
    if not keys:
        return
    source = replace(source, rows=rows)

    def visit(batch: Batch) -> tuple[list[_Peak], list[_Peak]]:
        head = {key: values[:_HEAD_ROWS] for key, values in batch.items()}
        return [_peak(batch, key) for key in keys], [_peak(head, key) for key in keys if head[POSITION][0] < _HEAD_ROWS]

    parts, heads = zip(*source.rows.scan(visit, [*keys, POSITION]), strict=True)
    peaks = [max(own)._replace(total=sum(peak.total for peak in own)) for own in zip(*parts, strict=True)]
    _refuse_grand_total(source, columns, peaks)
    # A subtotal of a short group is the largest of the first rows, and one of a long group a large share of all.
    large = [peaks[-1]] if 0 < peaks[-1].times < 1 / _LARGE_SHARE else []
    for position in sorted({peak.position for head in (*heads, large) for peak in head}):
        if _is_titled_total(source, position) and _sums_its_neighbours(source, keys, position):
            _refuse(source.look_up(int(position)), columns[0])


def _refuse_grand_total(source: Source, columns: Sequence[WantedColumn], peaks: Sequence[_Peak]) -> None:
    for column, peak in zip(columns, peaks, strict=True):
        # With subtotals as well, the grand total is a third or a quarter of the column.
        if peak.value == 1 or not any(math.isclose(peak.times, whole, rel_tol=_ROUNDING) for whole in (2, 3, 4)):
            continue
        misses = [abs(each.times / 2 - 1) if each.position == peak.position else math.inf for each in peaks]
        # One column alone must add up exactly; several that agree may each be rounded.
        is_exact, is_one = max(misses) <= 1e-9, len(columns) == 1
        adds_up = is_exact or (not is_one and max(misses) <= _ROUNDING)
        too_many_for_chance = 4 if is_exact and not is_one else 8
        if _is_titled_total(source, peak.position) or (
            adds_up and _count_filled(source, columns) > too_many_for_chance
        ):
            _refuse(source.look_up(int(peak.position)), column)


def _refuse(line: Line, column: WantedColumn) -> NoReturn:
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
    own = amounts[at]
    if len(keys) > 1:
        return bool(own.all() and np.isclose(sums, own, rtol=_ROUNDING).all(axis=1).any())
    # In one column, some running sum meets any small count, and comes near any amount.
    return bool(own[0] > _SMALL_COUNT and np.isclose(sums, own, rtol=1e-9).any())


def _peak(batch: Batch, key: str) -> _Peak:
    values = batch[key]
    with np.errstate(invalid="ignore", over="ignore"):
        total = values.sum()
        if not np.isfinite(total):
            values = np.where(np.isfinite(values), values, 0.0)
            total = values.sum()
    largest = values.max()
    return _Peak(float(largest), float(batch[POSITION][values == largest].max()), float(total))


def _is_titled_total(source: Source, position: float) -> bool:
    return any(_TOTAL.fullmatch(fold(cell)) for cell in source.look_up(int(position)).cells)


def _count_filled(source: Source, columns: Sequence[WantedColumn]) -> int:
    """The rows above zero in the fullest column."""
    keys = [column.key for column in columns]
    return int(source.rows.total(lambda batch: np.array([np.sum(batch[key] > 0) for key in keys]), keys).max())
