"""The checked arguments of a measure."""

from typing import Literal, NamedTuple

import numpy as np

from riskrank.errors import InputError
from riskrank.inputs.arrays.columns import (
    LARGEST_FLOAT,
    ArrayLike,
    all_binary,
    all_within,
    as_labels,
    as_numbers,
    check_aligned,
    check_length,
    refuse,
)
from riskrank.ranking.rows import Floats, Numbers
from riskrank.ranking.sums import part_of

Direction = Literal["riskier", "safer"]

LARGEST_AMOUNT = 1e60
"""Products of a few sums of amounts must not overflow."""
_EXACT_INTEGERS = 2.0**53
_FILL_OR_REMOVE = "Fill in those rows or remove them from every input."
_NAME_THE_EVENT = "Pass 0 and 1, name the event with event=, or give counts of events with trials=."


class Sample(NamedTuple):
    """Arrays of one length in any numeric type, never modified. None stands for a column of ones."""

    actual: Numbers
    key: Numbers
    """The prediction, negated when higher is safer."""
    exposure: Numbers | None = None
    weight: Numbers | None = None
    copies: Numbers | None = None
    """With trials, the number of identical units in each row: first the rows of events, then those of non-events."""
    safer: bool = False
    is_binary: bool = False
    """True if the actual has been checked to be 0 or 1."""

    @property
    def multiplier(self) -> Numbers | None:
        """What each row's actual and exposure are multiplied by."""
        return product(self.weight, self.copies)

    @property
    def is_events(self) -> bool:
        return self.exposure is None and (self.is_binary or all_binary(self.actual))

    def floats(self, column: Numbers | None) -> Floats:
        return np.ones(len(self.actual)) if column is None else column.astype(np.float64, copy=False)

    def weighted(self, column: Numbers | None) -> Floats:
        return self.floats(product(column, self.multiplier))

    def at(self, rows: slice | Numbers) -> "Sample":
        exposure, weight, copies = (part_of(column, rows) for column in (self.exposure, self.weight, self.copies))
        return Sample(self.actual[rows], self.key[rows], exposure, weight, copies, self.safer)

    def unfolded(self, column: Numbers) -> Numbers:
        """Another column of the caller's, brought to the rows of this sample."""
        return column if self.copies is None else np.tile(column, 2)


def product(first: Numbers | None, second: Numbers | None) -> Numbers | None:
    if first is None or second is None:
        return second if first is None else first
    return np.multiply(first, second, dtype=np.float64)


def checked(
    actual: ArrayLike,
    predicted: ArrayLike,
    exposure: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    higher_is: Direction = "riskier",
    trials: ArrayLike | None = None,
    event: object = None,
    events_only: bool = False,
) -> Sample:
    """Check a measure's arguments. With ``events_only`` the outcome must be one of two classes."""
    if not (type(actual) is type(predicted) is np.ndarray and (sample_weight is None or exposure is trials is None)):
        named = {"exposure": exposure, "sample_weight": sample_weight, "trials": trials}
        check_aligned({"actual": actual, "predicted": predicted} | named)
    if higher_is not in ("riskier", "safer"):
        raise InputError(f'higher_is is {higher_is!r}. Give "riskier" or "safer".')
    if trials is not None and (exposure is not None or event is not None):
        raise InputError("trials cannot be combined with exposure or event. With trials, actual counts the events.")

    is_binary = event is not None or (events_only and trials is None)
    outcome = _events(actual, event) if is_binary else amounts(actual)
    rows = len(outcome)
    if not rows:
        raise InputError("actual is empty. Pass at least one row.")
    exposure = None if exposure is None else sizes(exposure, "exposure", rows)
    weight = None if sample_weight is None else sizes(sample_weight, "sample_weight", rows)
    trials = None if trials is None else sizes(trials, "trials", rows)
    key = predictions(predicted, "predicted", Sample(outcome, outcome, exposure if trials is None else trials, weight))
    safer = higher_is == "safer"
    if safer:
        key = np.subtract(0.0, key, dtype=np.float64)
    if trials is None:
        return Sample(outcome, key, exposure, weight, None, safer, is_binary)
    count = np.concatenate([outcome, _non_events(outcome, trials)])
    weight = None if weight is None else np.tile(weight, 2)
    return Sample(np.repeat(np.array([1, 0], np.uint8), rows), np.tile(key, 2), None, weight, count, safer)


def amounts(values: ArrayLike, name: str = "actual") -> Numbers:
    remedy = "Convert it to numbers, or name the event with event=." if name == "actual" else "Convert it to numbers."
    array = as_numbers(values, name, remedy)
    if not all_within(array, -LARGEST_AMOUNT, LARGEST_AMOUNT):
        _refuse_extremes(array, name)
    return array


def sizes(values: ArrayLike, name: str, rows: int | None = None) -> Numbers:
    """Amounts that cannot be negative."""
    array = as_numbers(values, name)
    check_length(array, name, len(array) if rows is None else rows)
    if not all_within(array, 0.0, LARGEST_AMOUNT):
        _refuse_extremes(array, name)
        remedy = "Sum cancellations into their policies first." if name == "exposure" else "Correct those rows."
        refuse(name, array, array < 0, "negative", remedy)
    return array


def predictions(values: ArrayLike, name: str, sample: Sample) -> Numbers:
    """Finite numbers. Only a row that adds nothing may lack one."""
    array = check_length(as_numbers(values, name), name, len(sample.actual))
    if array.dtype.kind != "f":
        if not all_within(array, 1 - _EXACT_INTEGERS, _EXACT_INTEGERS - 1):
            too_long = np.abs(array.astype(np.float64)) >= _EXACT_INTEGERS
            refuse(name, array, too_long, "too long an integer to order exactly", "Subtract a constant or pass ranks.")
    elif not all_within(array, -LARGEST_FLOAT, LARGEST_FLOAT):
        absent = ~np.isfinite(array)
        needed = absent & ((sample.weighted(sample.actual) != 0) | (sample.weighted(sample.exposure) != 0))
        if needed.any():
            refuse(name, array, needed, "missing or infinite", _FILL_OR_REMOVE)
        array = np.where(absent, 0.0, array)
    return array


def _refuse_extremes(array: Numbers, name: str) -> None:
    if (absent := ~np.isfinite(array)).any():
        refuse(name, array, absent, "missing or infinite", _FILL_OR_REMOVE)
    if (huge := np.abs(array.astype(np.float64)) > LARGEST_AMOUNT).any():
        refuse(name, array, huge, f"beyond {LARGEST_AMOUNT:g}", "Express it in larger units.")


def _events(actual: ArrayLike, event: object) -> Numbers:
    if event is None:
        array = as_numbers(actual, "actual", _NAME_THE_EVENT)
        if not all_binary(array):
            _refuse_extremes(array, "actual")
            refuse("actual", array, (array != 0) & (array != 1), "neither 0 nor 1", _NAME_THE_EVENT)
        return array
    labels, codes = as_labels(actual, "actual")
    shown = ", ".join(map(repr, labels[:5]))
    if len(labels) > 2:
        raise InputError(f"actual has {len(labels):,} labels, among them {shown}. Reduce them to two.")
    if len(labels) == 2 and event not in labels:
        raise InputError(f"event is {event!r}, but the labels in actual are {shown}. Name one of those.")
    return np.array([label == event for label in labels], np.uint8)[codes.astype(np.intp)]


def _non_events(events: Numbers, trials: Numbers) -> Floats:
    for name, counts in (("actual", events), ("trials", trials)):
        if (broken := (counts < 0) | (counts != np.floor(counts))).any():
            refuse(name, counts, broken, "not a count", "With trials, pass counts; put weights in sample_weight.")
    if (excess := events > trials).any():
        refuse("actual", events, excess, "above trials", "Pass the number of events and the number of all cases.")
    return np.subtract(trials, events, dtype=np.float64)
