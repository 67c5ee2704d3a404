"""Premium change: what moves when a model sets the price, and what a rival could take if it does not."""

from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from riskrank.errors import UndefinedError
from riskrank.inference.limits import Limits
from riskrank.inference.relative import relative
from riskrank.inference.tabulation import Layout, Tabulation, Terms
from riskrank.inputs.arrays.columns import ArrayLike
from riskrank.measures.outcomes import Outcomes, from_arrays, times_exposure
from riskrank.ranking.compiling import kernel
from riskrank.ranking.levels import unique
from riskrank.ranking.rows import Batch, Floats, Integers, Rows
from riskrank.ranking.slots import Slots
from riskrank.records import Estimate, Record, Value, records_of
from riskrank.scalars import fraction
from riskrank.settings import OPTIONS

MARGINS = (0.1, 0.2)
"""A rival takes the policies that are overpriced by more than each of these."""
NO_PREMIUM = "The premiums or the predictions do not add up to more than zero, so one cannot be brought to the other."
_STEPS = (0.01, 0.02, 0.05, 0.1)
_STEPS_EACH_WAY = 5
_FAR_EDGES = (-0.75, 1.0)
"""They divide the ends, which hold many policies when a coarse tariff is replaced."""
_DECIMALS = 9
"""Changes are rounded to these, so that a rise of exactly 20% is not "more than 20%" through rounding error."""


class ChangeBand(Record, kw_only=True):
    """The policies whose premium changes by about the same share. An edge belongs to the band nearer to no change."""

    band: str
    change_from: Value
    change_to: Value
    """None at an open end."""
    policies: float
    exposure: float
    premium: float
    new_premium: float
    limited_premium: Value = None
    actual: Value = None
    loss_ratio: Estimate | None = None
    new_loss_ratio: Estimate | None = None


class ChangeLimit(Record):
    """The effect of holding each policy's change within ``max_change``, with nothing recovered from the others."""

    max_change: float
    rises_held: float
    falls_held: float
    """Both in policies."""
    given_up: float
    """The premium by which the rises that are held fall short."""
    kept: float
    """The premium by which the falls that are held stay above."""
    cost: float


class Selection(Record):
    """A rival charges the model's price, and takes each policy whose premium is above it by more than ``margin``."""

    margin: float
    policies_lost: float
    premium_lost: float
    share_lost: float
    """Of the premium."""
    remaining_loss_ratio: Estimate | None = None
    cost: Estimate | None = None
    """The loss on what remains, less what the whole book's loss ratio would give."""
    pooled_cost: Estimate | None = None
    """The same with large losses pooled, given the total loss. Only a validation has it."""


class PremiumChange(Record, kw_only=True):
    """The current premium against a model's predictions, brought to the same total times 1 + ``rate_change``."""

    rate_change: float
    off_balance: float
    policies: float
    premium: float
    new_premium: float
    moved: float
    """The premium that passes from some policies to others, beyond the overall change."""
    largest_rise: Value
    largest_fall: Value
    """The highest and the lowest change. None if a policy that gets a premium has none now."""
    loss_ratio: Estimate | None = None
    step: float
    """The width of the inner bands: 10%, or less if every change is small."""
    bands: list[ChangeBand]
    adverse_selection: list[Selection]
    limit: ChangeLimit | None = None


class Pooled(NamedTuple):
    """The column of losses with the large ones pooled, and the variance of its total over its mean."""

    column: str
    dispersion: float


def premium_change(
    actual: ArrayLike | None,
    predicted: ArrayLike,
    exposure: ArrayLike | None = None,
    *,
    premium: ArrayLike,
    rate_change: float = 0.0,
    max_change: float | None = None,
    sample_weight: ArrayLike | None = None,
    cluster: ArrayLike | None = None,
) -> PremiumChange:
    """The dislocation from repricing by ``predicted``, and the adverse selection from not doing so.

    ``premium`` is a rate, like ``predicted``; P and m are those times exposure. The off-balance factor is
    k = (1 + ``rate_change``) sum P / sum m, a row's change is k m / P - 1, and ``moved`` is half the sum of
    abs(k m - (1 + ``rate_change``) P). Intervals are at 95%. With an ``actual`` of None, the loss ratios are None.

    Raises ``InputError`` for a missing value, and ``UndefinedError`` unless both totals are above zero.

    >>> found = premium_change([0, 150], [40, 120], premium=[100, 100], max_change=0.2)
    >>> found.off_balance, found.moved, found.largest_rise, found.limit.given_up
    (1.25, 50.0, 0.5, 30.0)
    >>> lost = found.adverse_selection[0]
    >>> lost.premium_lost, lost.remaining_loss_ratio.value, lost.cost.value
    (100.0, 1.5, 75.0)
    """
    limit = None if max_change is None else fraction(max_change, "max_change")
    overall = OPTIONS["rate_change"].checked(rate_change, "rate_change")
    keys = {"predicted": predicted, "premium": premium}
    rows, outcomes = from_arrays(actual, keys, exposure, sample_weight, cluster, counts=False)
    return reprice(rows, "predicted", "premium", overall, limit, outcomes).stored()


def off_balance(premium: float, expected: float, rate_change: float) -> float:
    if not (0 < premium < np.inf and 0 < expected < np.inf):
        raise UndefinedError(NO_PREMIUM)
    return (1 + rate_change) * premium / expected


def reprice(
    rows: Rows,
    key: str,
    base: str,
    rate_change: float,
    max_change: float | None,
    outcomes: Outcomes | None,
    pooled: Pooled | None = None,
) -> PremiumChange:
    """From the rows of a study with ``cases``, and the columns of the model's rate and of the current one."""
    premium, expected, lowest, highest = _survey(rows, key, base)
    factor = off_balance(premium, expected, rate_change)
    fall, rise = np.round([factor * lowest - 1, factor * highest - 1], _DECIMALS).tolist()
    step = next((step for step in _STEPS if max(rise, -fall) <= step * _STEPS_EACH_WAY), _STEPS[-1])
    edges = np.append(step * np.arange(-_STEPS_EACH_WAY, _STEPS_EACH_WAY + 1), _FAR_EDGES).round(_DECIMALS)
    overall = round(rate_change, _DECIMALS)
    undercut = {margin: round((1 + rate_change) / (1 + margin) - 1, _DECIMALS) for margin in MARGINS}
    slots = Slots([*edges, overall, *undercut.values(), *([-max_change, max_change] if max_change else [])])

    def slot_of(batch: Batch) -> Integers:
        return slots.of(_changes(batch[key], batch[base], factor, overall))

    terms: Terms = {
        "policies": lambda batch: batch["cases"] * (batch["exposure"] > 0),
        "exposure": itemgetter("exposure"),
        "premium": times_exposure(base),
        "expected": times_exposure(key),
    }
    reads = ["cases", "exposure", key, base]
    if outcomes:
        terms, reads = terms | outcomes.terms, [*reads, *outcomes.reads]
    if pooled:
        terms, reads = terms | {"pooled": itemgetter(pooled.column)}, [*reads, pooled.column]
    table = Tabulation(rows, Layout(reads, terms, len(slots), slot_of))
    sums = {term: own[0] for term, own in table.sums.items()}
    sums["new_premium"] = factor * sums.pop("expected")
    if max_change:
        is_held, held = np.abs(slots.keys) > max_change, (1 + np.sign(slots.keys) * max_change) * sums["premium"]
        sums["limited_premium"] = np.where(is_held, held, sums["new_premium"])
    book = _Slotted(slots.keys, sums, outcomes)
    whole = book.parts([np.ones(len(slots))])
    return PremiumChange(
        rate_change=rate_change,
        off_balance=factor,
        policies=whole["policies"][0],
        premium=premium,
        new_premium=factor * expected,
        moved=np.abs(sums["new_premium"] - (1 + rate_change) * sums["premium"])[slots.keys != overall].sum() / 2,
        largest_rise=rise,
        largest_fall=fall,
        loss_ratio=outcomes.rates(whole, whole["premium"])[0] if outcomes else None,
        step=step,
        bands=book.bands(edges),
        adverse_selection=[book.selection(margin, below, pooled) for margin, below in undercut.items()],
        limit=book.limit(max_change) if max_change else None,
    )


class _Slotted(NamedTuple):
    """The sums of the policies in each slot, and a change that lies in it."""

    changes: Floats
    sums: Batch
    outcomes: Outcomes | None

    def parts(self, members: Any) -> Batch:
        """The sums of each part, given which slots it holds."""
        return {term: np.asarray(members, np.float64) @ own for term, own in self.sums.items()}

    def bands(self, edges: Floats) -> list[ChangeBand]:
        """Without the empty ones at either end. Those who see no change at all are a band of their own."""
        bounds = np.sort([-np.inf, *edges, 0.0, np.inf])
        falls, rises = (bounds.searchsorted(self.changes, side) - 1 for side in ("right", "left"))
        band = np.select([self.changes < 0, self.changes > 0], [falls, rises], bounds.searchsorted(0.0))
        sums = self.parts(band == np.arange(len(bounds) - 1)[:, None])
        columns: dict[str, Any] = {name: own for name, own in sums.items() if name in ChangeBand.__struct_fields__}
        columns |= {"change_from": bounds[:-1], "change_to": bounds[1:], "band": map(_named, bounds[:-1], bounds[1:])}
        if self.outcomes:
            columns["loss_ratio"] = self.outcomes.rates(sums, sums["premium"])
            columns["new_loss_ratio"] = self.outcomes.rates(sums, sums["new_premium"])
        bands = records_of(ChangeBand, columns)
        held = [at for at, each in enumerate(bands) if each.exposure or each.actual]
        return [bands[at] for at in range(held[0], held[-1] + 1) if at in held or bounds[at] != bounds[at + 1]]

    def limit(self, most: float) -> ChangeLimit:
        sums = self.parts([self.changes > most, self.changes < -most])
        given_up, less_kept = sums["new_premium"] - sums["limited_premium"]
        rises, falls = sums["policies"]
        return ChangeLimit(most, rises, falls, given_up, 0.0 - less_kept, given_up + less_kept)

    def selection(self, margin: float, below: float, pooled: Pooled | None) -> Selection:
        lost, kept = (self.parts([members]) for members in (self.changes < below, self.changes >= below))
        share = lost["premium"][0] / self.sums["premium"].sum()
        found = Selection(margin, lost["policies"][0], lost["premium"][0], share)
        if not self.outcomes:
            return found
        found = found.replace(remaining_loss_ratio=self.outcomes.rates(kept, kept["premium"])[0])
        if not 0 < share < 1:
            return found
        cost = self.outcomes.limits(kept).times(share).less(self.outcomes.limits(lost).times(1 - share))
        found = found.replace(cost=cost.at(0, self.outcomes.no_limits))
        if not pooled:
            return found
        total = self.sums["pooled"].sum()
        worsening = relative(kept["pooled"], 1 - share, total, 1.0, pooled.dispersion)
        cost = Limits(*((figure - 1) * (1 - share) * total for figure in worsening[:3]))
        return found.replace(pooled_cost=cost.at(0, self.outcomes.no_limits))


def _survey(rows: Rows, key: str, base: str) -> tuple[float, float, float, float]:
    """The premium, the expected amount, and the lowest and highest ratio of the two rates."""
    reads = [key, base, "exposure"]
    parts = np.array(rows.scan(lambda batch: _totals_and_range(*(batch[name] for name in reads)), unique(reads)))
    return parts[:, 0].sum(), parts[:, 1].sum(), parts[:, 2].min(), parts[:, 3].max()


@kernel
def _totals_and_range(rates: Floats, bases: Floats, exposure: Floats) -> tuple[float, float, float, float]:
    premium, expected, lowest, highest = 0.0, 0.0, np.inf, -np.inf
    for row in range(len(rates)):
        premium, expected = premium + bases[row] * exposure[row], expected + rates[row] * exposure[row]
        if exposure[row] > 0 and (rates[row] != 0 or bases[row] != 0):
            ratio = rates[row] / bases[row] if bases[row] > 0 else np.inf
            lowest, highest = min(lowest, ratio), max(highest, ratio)
    return premium, expected, lowest, highest


@kernel
def _changes(rates: Floats, bases: Floats, factor: float, overall: float) -> Floats:
    """Where there is no premium now, any move is beyond every edge."""
    changes, scale = np.empty(len(rates)), 10.0**_DECIMALS
    for row in range(len(rates)):
        new, old = factor * rates[row], bases[row]
        move = new - (1 + overall) * old
        unpriced = np.inf if move > 0 else -np.inf if move < 0 else overall
        changes[row] = np.rint((new / old - 1) * scale) / scale if old > 0 else unpriced
    return changes


def _named(low: float, high: float) -> str:
    start, end = (f"{edge:+.0%}" if edge else "0%" for edge in (low, high))
    if low == high:
        return "no change"
    return f"below {end}" if np.isinf(low) else f"above {start}" if np.isinf(high) else f"{start} to {end}"
