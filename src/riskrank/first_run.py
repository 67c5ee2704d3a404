"""For a file given with no options: its columns, and the commands that their names and values suggest."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from riskrank.inputs.labels import levels_of
from riskrank.inputs.loading import open_source
from riskrank.inputs.source import POSITION, Source, WantedColumn
from riskrank.inputs.wording import counted, listed, quoted
from riskrank.ranking.rows import Batch, Floats, Integers
from riskrank.settings import OPTIONS, HowToReadTheFile, Settings
from riskrank.shell import command_line

_PLAIN_NUMBER = r"(-?\d+(\.\d+)?(e[-+]\d+)?)?"
_MOST_SHOWN = 60
_MOST_MODELS = 4
_FURTHEST_LEVEL = 3.0
"""A column predicts a rate only if its mean is within this factor of it."""

_PREDICTION = r"pred\w*|fit(ted)?|expected|model\w*|glm|gam|gbm|xgb\w*|lgb\w*|hat|pd|p|prob\w*|rate|freq\w*|pp|sev\w*"
_EXPOSURE = r"expos?|exposures?|duration|(car|policy|earned) years"
_CLAIMS = r"\w*claims?|n?clms?|claim(nb|count)|count"
_LOSS = r"loss(es)?|incurred|paid|amount|amt|cost|claimcst\d?|claimamount"
_OUTCOME = r"default\w*|bad|event|target|outcome|label|y|status|class|fraud|lapsed?|churn\w*"
_TRIALS = r"obligors|trials|accounts|loans|cases|n"
_SCORE = r"\w*score|points"
_EXAMPLES: list[dict[str, Any]] = [
    {"target": "frequency", "predicted": ("COL",), "claims": "COL", "exposure": "COL"},
    {"target": "event", "predicted": ("COL",), "outcome": "COL"},
]


@dataclass(frozen=True)
class _Column:
    name: str
    labels: Sequence[str]
    """Empty for numbers."""
    counts: Sequence[int] = ()
    low: float = math.nan
    high: float = math.nan
    mean: float = math.nan
    is_whole: bool = False

    def says(self, pattern: str) -> bool:
        words = re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", self.name).lower()
        return re.search(rf"\b({pattern})\b", words) is not None

    def __str__(self) -> str:
        if self.labels:
            return f"{counted(len(self.labels), 'label')}: {listed(self.labels[:4])}{', ...' * (len(self.labels) > 4)}"
        if math.isnan(self.mean):
            return "empty"
        kind = "whole numbers" if self.is_whole else "numbers"
        return f"{kind} from {self.low:,.8g} to {self.high:,.8g}, mean {self.mean:,.{2 if self.mean > 10 else 4}f}"


def advice(path: str, given: Mapping[str, Any]) -> list[str]:
    """The lines to show. ``given`` may hold options that say how to read the file. Nothing is validated."""
    reading = {
        each.name: OPTIONS[each.name].checked(given[each.name], each.name)
        for each in fields(HowToReadTheFile)
        if given.get(each.name) is not None
    }
    with ExitStack() as holdings, open_source(path, [], Settings(search=True, **reading), holdings) as source:
        columns = [_described(source, column) for column in source.columns]
        rows = sum(source.rows.scan(lambda batch: len(batch[POSITION]), [POSITION]))
    shown = [*((column.name, str(column)) for column in columns), *source.skipped.items()]
    width = min(max(len(name) for name, _ in shown), 30)
    proposals = list(_proposals(columns))
    lines = [
        f"{source.name} has {counted(rows, 'row')} and {counted(len(shown), 'column')}:",
        *(f"  {name:{width}}  {text}" for name, text in shown[:_MOST_SHOWN]),
        *([f"  and {len(shown) - _MOST_SHOWN:,} more"] if len(shown) > _MOST_SHOWN else []),
        "",
        "Nothing was validated: say what is predicted with --target, and name the columns.",
        "Their names and values suggest this. Check it, then run it:" if proposals else "For example:",
    ]
    for options in proposals or _EXAMPLES:
        lines += ["", f"  {command_line(Settings(**options | reading), path)} --out report.html"]
    predicted = {name for options in proposals for name in options["predicted"]}
    if scores := [column.name for column in columns if column.name in predicted and column.says(_SCORE)]:
        lines += ["", f"If a higher {quoted(scores[0])} means a safer case, name that column with --safer too."]
    return lines


def _described(source: Source, column: WantedColumn) -> _Column:
    key, texts = column.key, source.labels.get(column.key)
    if texts is None:
        return _of_numbers(column.name, source.rows.scan(lambda batch: _summary(batch[key]), [key]))

    def count(batch: Batch) -> Integers:
        return np.bincount(np.fmin(batch[key], len(texts)).astype(np.intp), minlength=len(texts) + 1)[:-1]

    counts: Floats = np.sum([np.zeros(len(texts)), *source.rows.scan(count, [key])], axis=0)
    if all(re.fullmatch(_PLAIN_NUMBER, text) for text in texts):
        return _of_numbers(column.name, [_summary(np.array([float(text or "nan") for text in texts]), counts)])
    levels, codes = levels_of(texts)
    return _Column(column.name, levels, [int(counts[np.equal(codes, code)].sum()) for code in range(len(levels))])


def _summary(values: Floats, counts: Floats | None = None) -> list[float]:
    """The least and greatest value, the total, the count, and how many values are not whole."""
    is_known = np.isfinite(values)
    values, counts = values[is_known], np.ones(is_known.sum()) if counts is None else counts[is_known]
    ends = values.min(initial=math.inf), values.max(initial=-math.inf)
    return [*ends, float(values @ counts), counts.sum(), int(np.count_nonzero(values % 1))]


def _of_numbers(name: str, summaries: Sequence[Sequence[float]]) -> _Column:
    lows, highs, totals, counts, fractions = np.reshape(summaries, (-1, 5)).T
    if not counts.sum():
        return _Column(name, ())
    return _Column(name, (), (), lows.min(), highs.max(), totals.sum() / counts.sum(), not fractions.any())


def _proposals(columns: Sequence[_Column]) -> Iterator[dict[str, Any]]:
    """The options of each validation that has both an actual and a prediction of about its level."""
    amounts = [column for column in columns if column.mean > 0]
    # A rate that is zero on some rows is an observed one.
    models = [column for column in amounts if column.says(_PREDICTION) and column.low > 0 and not column.is_whole]
    facts = [column for column in amounts if column not in models]

    def first(pattern: str, among: Sequence[_Column]) -> _Column | None:
        return next((column for column in among if column.says(pattern)), None)

    def near(rate: float, highest: float = math.inf) -> tuple[str, ...]:
        close = (each for each in models if 1 / _FURTHEST_LEVEL < each.mean / rate < _FURTHEST_LEVEL)
        return tuple(each.name for each in close if each.high <= highest)[:_MOST_MODELS]

    exposure, trials = first(_EXPOSURE, facts), first(_TRIALS, [each for each in facts if each.is_whole])
    claims = first(_CLAIMS, [each for each in facts if each.is_whole and not each.says(f"{_LOSS}|id|number")])
    loss = first(_LOSS, [each for each in facts if each != claims and each.low <= 0 and not each.says("with")])
    per_exposure = {"exposure": exposure.name} if exposure else {"unit_exposure": True}
    for target, role, actual in (("frequency", "claims", claims), ("pure-premium", "loss", loss)):
        if actual and (predicted := near(actual.mean / (exposure.mean if exposure else 1))):
            yield {"target": target, "predicted": predicted, role: actual.name} | per_exposure

    share = first("lgd", [each for each in facts if each.mean < 1])
    if share and (predicted := near(share.mean)):
        yield {"target": "lgd", "predicted": predicted, "outcome": share.name}

    events = first(_OUTCOME, [each for each in facts if each.is_whole and each.high > 1])
    if events and trials and (predicted := near(events.mean / trials.mean, 1)):
        yield {"target": "event", "predicted": predicted, "outcome": events.name, "trials": trials.name}

    pairs = [each for each in columns if len(each.labels) == 2 or (each.is_whole and (each.low, each.high) == (0, 1))]
    if outcome := first(_OUTCOME, pairs):
        scores = tuple(each.name for each in amounts if each.says(_SCORE))[:_MOST_MODELS]
        # Of two labels, the rarer is likely the event.
        event = (outcome.labels[int(np.argmin(outcome.counts))],) if outcome.labels else ()
        rate = min(outcome.counts) / sum(outcome.counts) if outcome.labels else outcome.mean
        if predicted := near(rate, 1) or scores:
            yield {"target": "event", "predicted": predicted, "outcome": outcome.name, "event": event}
