"""Predictions that are something else: a code for "no score", a percentage or a slip. True scores pass."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from riskrank.inputs.arrays.sample import LARGEST_AMOUNT
from riskrank.inputs.book import Model
from riskrank.inputs.checks.draft import Draft
from riskrank.inputs.checks.outcomes import has_outcome
from riskrank.inputs.checks.tally import Tally, Test, tally
from riskrank.inputs.checks.values import MOSTLY_PERCENT, adds_nothing, is_fractional
from riskrank.inputs.wording import amount
from riskrank.ranking.rows import Batch, Floats, Rows

LARGEST_RATE = 1e15
_NINES = re.compile(r"99|99[789]|9(99+|00+)\d|8888+")
"""As in 99, 998, 9999, 9001 and 8888."""
_LOWEST_POINTS = 100
"""Where a score starts this high, whole numbers below 10 are codes."""
_NAME_OF_PD = re.compile(r"(?i)(?!.*(score|point|rank|grade|odds))(.*[\W_])?(pd|prob[a-z]*|pct|percent|%)([\W_\d].*)?")
_RARE, _FEW, _MANY = 0.005, 0.1, 0.25
"""Shares of the rows."""
_IF_A_SCORE = "If the column only ranks, name it with --score, or with --safer if higher is safer."


class Span(NamedTuple):
    low: float
    high: float


class _Code(NamedTuple):
    value: float
    nearest: float
    """Values from here to it are codes too."""
    least_gap: float
    """From them to the other values, over the spread of those."""
    lowest_other: float = -math.inf


def check_predictions(draft: Draft, models: Sequence[Model]) -> list[Model]:
    """Before any conversion. A model whose rates turn out to be a score comes back marked as one."""
    target = draft.settings.predicts
    spans = _spans(draft.rows, [key for model in models for key in (*model.parts, model.column)])
    checked = []
    for model in models:
        for key in model.parts or [model.column]:
            _refuse_codes(draft, key, spans[key], ranks=model.is_score or target.is_events)
        span = spans[model.column]
        _refuse_huge(draft, model, span)
        if not (model.is_score or target.is_events):
            if target.kind == "shares" and span.high > MOSTLY_PERCENT:
                _refuse_shares_in_percent(draft, model.column)
            if span.low < 0 and _are_negatives_a_score(draft, model.column, span.high):
                model = replace(model, is_score=True)
        checked.append(model)
    return checked


def check_probabilities(draft: Draft, models: Sequence[Model]) -> None:
    """A column beyond 0 to 1 is read as a score, so one that was meant as a probability must be refused."""
    keys = [model.column for model in models if not model.is_score]
    for key, span in _spans(draft.rows, keys).items():
        if span.low < 0 or span.high > 1:
            _check_beyond_0_to_1(draft, key)
        elif span.high == 1:
            _note_certain_events(draft, key)


def _spans(rows: Rows, keys: Sequence[str]) -> dict[str, Span]:
    if not keys:
        return {}
    ends = np.array(rows.scan(lambda batch: [(batch[key].min(), batch[key].max()) for key in keys], keys))
    return {key: Span(ends[:, at, 0].min(), ends[:, at, 1].max()) for at, key in enumerate(keys)}


def _where(key: str, low: float = -math.inf, high: float = math.inf, inside: bool = True) -> Test:
    """The rows that count, and whose value is from low to high, or else is not."""
    return lambda batch: (((batch[key] >= low) & (batch[key] <= high)) == inside) & ~adds_nothing(batch)


def _span_where(rows: Rows, key: str, test: Test) -> Span:
    def visit(batch: Batch) -> tuple[float, float]:
        values = batch[key][test(batch)]
        return values.min(initial=math.inf), values.max(initial=-math.inf)

    lows, highs = zip(*rows.scan(visit, rows.columns), strict=True)
    return Span(min(lows), max(highs))


def _with_fractional(rows: Rows, key: str, tests: dict[str, Test]) -> dict[str, Tally]:
    """Each test's tally, and under "fractional NAME" that of its rows whose value is not whole."""

    def fractional(test: Test) -> Test:
        return lambda batch: test(batch) & is_fractional(batch[key])

    return tally(rows, tests | {f"fractional {name}": fractional(test) for name, test in tests.items()})


def _if_a_code(value: float) -> str:
    return f"If that stands for no prediction, pass --missing {value:.15g} and --drop-missing"


def _possible_codes(span: Span, ranks: bool) -> Iterator[_Code]:
    for end in span:
        if _NINES.fullmatch(digits := f"{abs(end):.15g}"):
            least_gap = 4 if not ranks else 0.2 if len(digits) > 2 else 1
            yield _Code(end, math.copysign(0.9 * 10 ** len(digits), end), least_gap)
    if ranks and span.low < 10 and span.low % 1 == 0 and span.high > _LOWEST_POINTS:
        yield _Code(span.low, 9, 0.5, _LOWEST_POINTS)


def _refuse_codes(draft: Draft, key: str, span: Span, ranks: bool) -> None:
    """Refuse a highest or lowest value that reads like a code and stands apart from the others."""
    for code, nearest, least_gap, lowest_other in _possible_codes(span, ranks):
        low, high = sorted((nearest, code))
        codes, rest = (_span_where(draft.rows, key, _where(key, low, high, inside)) for inside in (True, False))
        gap, spread = max(codes.low - rest.high, rest.low - codes.high), rest.high - (rest.low if ranks else 0)
        if rest.low >= lowest_other and spread > 0 and gap > least_gap * spread:
            remedy = (
                f"The other values run from {rest.low:.6g} to {rest.high:.6g}. {_if_a_code(code)}; "
                "if not, bring it nearer to them."
            )
            draft.enforce((key, _where(key, code, code), "looks like a code", remedy))


def _refuse_huge(draft: Draft, model: Model, span: Span) -> None:
    limit = LARGEST_AMOUNT if model.is_score else LARGEST_RATE
    if max(-span.low, span.high) > limit:
        remedy = "Correct it, or name it with --missing if it stands for no prediction."
        draft.enforce((model.column, _where(model.column, -limit, limit, inside=False), f"is beyond {limit:g}", remedy))


def _refuse_shares_in_percent(draft: Draft, key: str) -> None:
    found = tally(draft.rows, {"all": _where(key), "high": _where(key, MOSTLY_PERCENT)})
    if 2 * found["high"].rows > found["all"].rows:
        draft.refuse(key, found["high"], "is far above 1", f"Divide percentages by 100. {_IF_A_SCORE}")


def _are_negatives_a_score(draft: Draft, key: str, highest: float) -> bool:
    """A linear model may predict a few rates below zero, and a log rate has many.

    Whole numbers are codes, and so is one value that outweighs every rate.
    """
    negative = _where(key, 0, inside=False)
    found = _with_fractional(draft.rows, key, {"all": _where(key), "negative": negative})
    if not found["negative"]:
        return False
    span = _span_where(draft.rows, key, negative)
    is_one_value, are_whole = span.low == span.high, not found["fractional negative"]
    if (are_whole and found["fractional all"]) or (is_one_value and (are_whole or -span.low > highest)):
        draft.refuse(key, found["negative"], "is negative", f"{_if_a_code(span.low)}. {_IF_A_SCORE}")
    is_score = found["negative"].rows > _MANY * found["all"].rows
    fate = "It is read as a score, which only ranks." if is_score else "Those rates are kept, and lower the total."
    draft.warn("negative_prediction", f"{draft.describe(key, found['negative'], 'is negative')} {fate}")
    return is_score


def _check_beyond_0_to_1(draft: Draft, key: str) -> None:
    outside = _where(key, 0, 1, inside=False)
    found = _with_fractional(draft.rows, key, {"all": _where(key), "outside": outside})
    if not (strays := found["outside"]):
        return
    span, share = _span_where(draft.rows, key, outside), strays.rows / found["all"].rows
    is_slight = span.low > -0.01 and span.high < 1.01
    if not is_slight and 1 < span.low <= span.high <= 100 and _is_percent(draft, key, share, found["fractional all"]):
        remedy = f"It looks like a probability in percent: divide it by 100, or write it with a % sign. {_IF_A_SCORE}"
        draft.refuse(key, strays, "is above 1", remedy)
    fault = "is outside 0 to 1"
    if found["fractional all"] and not found["fractional outside"]:
        code = span.low if span.low < 0 else span.high
        draft.refuse(key, strays, fault, f"{_if_a_code(code)}. {_IF_A_SCORE}")
    # A measurement, such as a ratio, may lie mostly below 1 and have a tail.
    has_tail = share > _RARE and 1.5 < span.high < 10
    if is_slight or (share <= _FEW and not has_tail):
        draft.refuse(key, strays, fault, f"Correct it, or name a code with --missing. {_IF_A_SCORE}")
    if share <= _FEW:
        fate = "It is read as a score, so its level is not checked. If it is a probability, correct those rows."
        draft.warn("read_as_score", f"{draft.describe(key, strays, fault)} {fate}")


def _is_percent(draft: Draft, key: str, share_above_1: float, fractional: Tally) -> bool:
    """Whether a hundredth of it matches the events, or its name says that it is a probability."""
    if fractional and share_above_1 > _MANY and _NAME_OF_PD.fullmatch(draft.columns[key].name):
        return True

    def sums(batch: Batch) -> Floats:
        weight = has_outcome(batch) * batch.get("weight", 1.0)
        cases = batch["exposure"] if per_trial else 1.0
        events = batch["actual"] if per_trial else batch["actual"] > 0
        return np.array([np.sum(weight * events), np.sum(weight * cases * batch[key]) / 100])

    per_trial = bool(draft.settings.trials)
    events, expected = draft.rows.total(sums, draft.rows.columns)
    # Whole numbers are more likely points, so they must match more closely.
    allowed = 1.5 if fractional else 1.15
    return bool(events > 0 and 1 / allowed < events / expected < allowed)


def _note_certain_events(draft: Draft, key: str) -> None:
    found = tally(draft.rows, {"": lambda batch: (batch[key] == 1) & (batch["actual"] > 0)}, weighted=False)[""]
    if found:
        where = draft.describe(key, found, "is 1, and the event happened,")
        cases = f" They hold {amount(found.actual)} events." if draft.settings.trials else ""
        remedy = (
            "Cases that were already in default flatter every measure of ranking: leave them out with "
            f"--exclude {draft.columns[key].name + '=1'!r}."
        )
        draft.warn("certain_events", f"{where}{cases} {remedy}", found)
