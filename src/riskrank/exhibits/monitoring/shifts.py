"""How far one column's mix has moved from a reference."""

from collections.abc import Mapping, Sequence

import numpy as np

from riskrank.inputs.labels import fold
from riskrank.measures.stability import psi_terms, shift_p, with_half_a_case
from riskrank.records import Record, Value


class Size(Record):
    cases: float
    effective: float
    """The number of cases of equal exposure that would give shares as precise."""


class BandShift(Record):
    band: str
    reference_share: float
    share: float
    psi: float


class Shift(Record):
    column: str
    is_prediction: bool
    period: str | None
    """None for the whole file."""
    psi: float
    beyond_chance: float
    """PSI less what chance alone gives on average."""
    p: Value
    flagged: bool
    bands: list[BandShift]

    @property
    def new_levels(self) -> list[str]:
        return [each.band for each in self.bands if not each.reference_share]

    @property
    def vanished_levels(self) -> list[str]:
        return [each.band for each in self.bands if not each.share]

    @property
    def largest_move(self) -> BandShift:
        return max(self.bands, key=lambda each: each.psi)


def shift_of(
    column: str,
    is_prediction: bool,
    period: str | None,
    then: Mapping[str, float],
    now: Mapping[str, float],
    sizes: tuple[Size, Size],
) -> Shift:
    """From the exposure at each level, then and now. Spellings of a level that differ only in case are one."""
    names = {fold(name): name for name in [*then, *now]}
    weights = np.array([[own.get(key, 0.0) for key in names] for own in (_folded(then), _folded(now))])
    kept = weights.sum(axis=0) > 0
    before, after = weights[:, kept]
    terms = psi_terms(with_half_a_case(before, after, sizes[0].cases), with_half_a_case(after, before, sizes[1].cases))
    chance = (len(terms) - 1) * sum(1 / size.effective for size in sizes)
    shown = [name for name, is_kept in zip(names.values(), kept, strict=True) if is_kept]
    bands = list(
        map(BandShift, shown, (before / before.sum()).tolist(), (after / after.sum()).tolist(), terms.tolist())
    )
    p = shift_p(before, after, sizes[0].effective, sizes[1].effective)
    return Shift(column, is_prediction, period, float(terms.sum()), float(terms.sum() - chance), p, False, bands)


def _folded(weights: Mapping[str, float]) -> dict[str, float]:
    return {fold(name): weight for name, weight in weights.items()}


class MixEffect(Record):
    model: str
    factor: str
    effect: float
    """The change in the mean prediction, as a share, that the factor's new mix would give alone."""


class Trend(Record):
    period: str
    cases: float
    exposure: float
    mean_predictions: dict[str, Value]
    """By model."""


def mix_effect(
    levels: Sequence[str], exposure: Sequence[float], expected: Sequence[Value] | None, now: Mapping[str, float]
) -> float | None:
    """Each level keeps the mean prediction that it had. Levels that had none are left out."""
    current = _folded(now)
    known = [
        (then, amount, current.get(fold(level), 0.0))
        for level, then, amount in zip(levels, exposure, expected or [None] * len(levels), strict=True)
        if then and amount is not None
    ]
    before, amounts, after = np.array(known).reshape(-1, 3).T
    if not (after.sum() > 0 and amounts.sum() > 0):
        return None
    return float(after @ (amounts / before) / after.sum() / (amounts.sum() / before.sum()) - 1)
