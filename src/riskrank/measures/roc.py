"""How well a score separates events from non-events."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any

import numpy as np

from riskrank.errors import UndefinedError
from riskrank.inference.measure import EVENTS, Measure, Take
from riskrank.inference.study import Study
from riskrank.inference.variance import Influence
from riskrank.inputs.arrays.columns import ArrayLike
from riskrank.inputs.arrays.sample import Direction, checked
from riskrank.measures.docstrings import documented
from riskrank.measures.lorenz import LORENZ_GINI, of_ranking, summary_in, term_column
from riskrank.measures.ranked import (
    ONE_CLASS,
    compact_ranking_of,
    compact_sums_of,
    ranking_of,
    require_both_classes,
    summary_of,
    totals_of,
)
from riskrank.measures.tables import Table
from riskrank.ranking.balance import Summary
from riskrank.ranking.compiling import kernel
from riskrank.ranking.groups import Groups, Job
from riskrank.ranking.levels import Level, codes_in
from riskrank.ranking.ratios import over
from riskrank.ranking.rows import Batch, Floats, Integers
from riskrank.scalars import finite_number


@dataclass(frozen=True, eq=False)
class RocCurve(Table):
    """One point for each distinct prediction, riskiest first, after (0, 0) at an infinite threshold."""

    false_positive_rate: Floats
    true_positive_rate: Floats
    threshold: Floats


@dataclass(frozen=True, eq=False)
class CapCurve(Table):
    """The share of events found against the share of cases selected, riskiest first."""

    selection_rate: Floats
    true_positive_rate: Floats
    threshold: Floats


@dataclass(frozen=True)
class Confusion:
    """The weighted counts at a cut-off. A rate whose denominator is zero raises ``UndefinedError``."""

    tp: float
    fp: float
    tn: float
    fn: float

    @property
    def precision(self) -> float:
        return _share(self.tp, self.fp, "No case reaches the cut-off, so there is no precision.")

    @property
    def recall(self) -> float:
        return _share(self.tp, self.fn, "There are no events, so there is no recall.")

    @property
    def specificity(self) -> float:
        return _share(self.tn, self.fp, "There are no non-events, so there is no specificity.")

    @property
    def false_positive_rate(self) -> float:
        return _share(self.fp, self.tn, "There are no non-events, so there is no false positive rate.")

    @property
    def selection_rate(self) -> float:
        return _share(self.tp + self.fp, self.tn + self.fn, "There are no cases, so there is no selection rate.")

    @property
    def accuracy(self) -> float:
        return _share(self.tp + self.tn, self.fp + self.fn, "There are no cases, so there is no accuracy.")


@documented(ONE_CLASS, "Checked against scikit-learn and R's pROC.")
def auc(
    actual: ArrayLike,
    predicted: ArrayLike,
    *,
    trials: ArrayLike | None = None,
    event: object = None,
    sample_weight: ArrayLike | None = None,
    higher_is: Direction = "riskier",
) -> float:
    """The share of event / non-event pairs that the prediction puts in the right order. A tie counts half.

    A pair weighs the product of its rows' weights. With ``trials``, ``actual`` counts the events among them.

    >>> auc([0, 0, 1, 1], [700, 650, 650, 600], higher_is="safer")
    0.875
    """
    return auc_of(summary_of(checked(actual, predicted, None, sample_weight, higher_is, trials, event, True)))


@documented(ONE_CLASS, "Checked against scikit-learn and R's pROC.")
def accuracy_ratio(
    actual: ArrayLike,
    predicted: ArrayLike,
    *,
    trials: ArrayLike | None = None,
    event: object = None,
    sample_weight: ArrayLike | None = None,
    higher_is: Direction = "riskier",
) -> float:
    """2 x AUC - 1, the Gini of credit risk.

    >>> accuracy_ratio([0, 1, 0, 1], [0.07, 0.075, 0.08, 0.09])
    0.5
    """
    return accuracy_ratio_of(
        summary_of(checked(actual, predicted, None, sample_weight, higher_is, trials, event, True))
    )


@documented(ONE_CLASS, "The two-sample Kolmogorov-Smirnov statistic.")
def ks(
    actual: ArrayLike,
    predicted: ArrayLike,
    *,
    trials: ArrayLike | None = None,
    event: object = None,
    sample_weight: ArrayLike | None = None,
    higher_is: Direction = "riskier",
) -> float:
    """The largest absolute gap between the true and false positive rates, taken between distinct predictions.

    >>> ks([0, 0, 1, 1], [1, 2, 2, 3])
    0.5
    """
    return ks_of(compact_ranking_of(checked(actual, predicted, None, sample_weight, higher_is, trials, event, True)))


@documented(ONE_CLASS, "Checked against scikit-learn.")
def average_precision(
    actual: ArrayLike,
    predicted: ArrayLike,
    *,
    trials: ArrayLike | None = None,
    event: object = None,
    sample_weight: ArrayLike | None = None,
    higher_is: Direction = "riskier",
) -> float:
    """The mean, over events, of the precision when cutting off at the event's own prediction.

    >>> average_precision([0, 1, 0, 0, 1], [1, 2, 3, 4, 5])
    0.75
    """
    sample = checked(actual, predicted, None, sample_weight, higher_is, trials, event, True)
    return average_precision_of(compact_sums_of(sample))


@documented(ONE_CLASS, "The receiver operating characteristic.")
def roc_curve(
    actual: ArrayLike,
    predicted: ArrayLike,
    *,
    trials: ArrayLike | None = None,
    event: object = None,
    sample_weight: ArrayLike | None = None,
    higher_is: Direction = "riskier",
) -> RocCurve:
    """The true against the false positive rate at every distinct prediction.

    >>> roc_curve([0, 0, 1, 1], [1, 2, 2, 3]).true_positive_rate.tolist()
    [0.0, 0.5, 1.0, 1.0]
    """
    sample = checked(actual, predicted, None, sample_weight, higher_is, trials, event, True)
    threshold, events, non_events = selections_of(ranking_of(sample), sample.safer)
    return RocCurve(non_events / non_events[-1], events / events[-1], threshold)


@documented(ONE_CLASS, "The curve behind the accuracy ratio of credit risk.")
def cap_curve(
    actual: ArrayLike,
    predicted: ArrayLike,
    *,
    trials: ArrayLike | None = None,
    event: object = None,
    sample_weight: ArrayLike | None = None,
    higher_is: Direction = "riskier",
) -> CapCurve:
    """The cumulative accuracy profile: the Lorenz curve read from the riskiest end.

    >>> cap_curve([0, 0, 1, 1], [1, 2, 2, 3]).selection_rate.tolist()
    [0.0, 0.25, 0.75, 1.0]
    """
    sample = checked(actual, predicted, None, sample_weight, higher_is, trials, event, True)
    threshold, events, non_events = selections_of(ranking_of(sample), sample.safer)
    return CapCurve((events + non_events) / (events[-1] + non_events[-1]), events / events[-1], threshold)


@documented(None, "The usual two-by-two table.")
def confusion(
    actual: ArrayLike,
    predicted: ArrayLike,
    *,
    cutoff: float,
    trials: ArrayLike | None = None,
    event: object = None,
    sample_weight: ArrayLike | None = None,
    higher_is: Direction = "riskier",
) -> Confusion:
    """Predict an event at or above ``cutoff`` (at or below it when higher is safer) and count the outcomes.

    >>> confusion([0, 0, 1, 1], [0.1, 0.3, 0.3, 0.8], cutoff=0.3)
    Confusion(tp=2.0, fp=1.0, tn=1.0, fn=0.0)
    """
    sample = checked(actual, predicted, None, sample_weight, higher_is, trials, event, True)
    selected = is_selected(sample.key, finite_number(cutoff, "cutoff"), sample.safer)
    cell, weights = confusion_cells(selected, sample.actual != 0), sample.multiplier
    counts = [np.count_nonzero(cell == at) for at in range(4)] if weights is None else np.bincount(cell, weights, 4)
    return Confusion(*map(float, counts))


def is_selected(key: Floats, cutoff: float, safer: bool) -> Any:
    """A prediction that is the cut-off in single precision, as 0.7 there is 0.699999988, is at the cut-off."""
    edge = np.float64(-cutoff if safer else cutoff)
    with np.errstate(over="ignore"):
        single = np.float32(edge)
    return (key >= edge) | (key == np.float64(single)) if single < edge == float(str(single)) else key >= edge


def confusion_cells(selected: Any, is_event: Any) -> Any:
    """Each row's position among the fields of ``Confusion``."""
    return (~selected).view(np.uint8) * np.uint8(2) + (selected != is_event)


def accuracy_ratio_of(summary: Summary) -> float:
    events, cases, balance = summary
    require_both_classes(events, cases)
    # Pairs of two events cancel in the balance, which leaves the pairs of an event and a non-event.
    return max(-1.0, min(1.0, balance / (events * (cases - events))))


def auc_of(summary: Summary) -> float:
    return (1 + accuracy_ratio_of(summary)) / 2


def _largest_gaps(groups: Groups) -> Floats:
    events, all_events = groups.through("actual"), groups.total("actual")
    non_events, all_non_events = groups.through("exposure") - events, groups.total("exposure") - all_events
    return groups.by_level(np.abs(events / all_events - non_events / all_non_events), np.maximum)


@kernel
def _sum_precisions(
    events: Floats, cases: Floats, events_above: float, cases_above: float
) -> tuple[float, float, float]:
    """The precision at each group, times its events. Also returns the events and cases from the first group up."""
    total = 0.0
    for group in range(len(events) - 1, -1, -1):
        events_above, cases_above = events_above + events[group], cases_above + cases[group]
        total += events[group] * (events_above / cases_above if events_above < cases_above else 1.0)
    return total, events_above, cases_above


def _precisions(groups: Groups) -> Floats:
    above = (float(groups.after.get(name, 0.0)) for name in ("actual", "exposure"))
    return _sum_precisions(groups.sums["actual"], groups.sums["exposure"], *above)[0] / groups.total("actual")


_LARGEST_GAP: Job[Floats] = Job(("actual", "exposure"), _largest_gaps, lambda parts: reduce(np.maximum, parts))
_MEAN_PRECISION: Job[Floats] = Job(("actual", "exposure"), _precisions)
"""For one level only."""


def ks_of(groups: Groups) -> float:
    require_both_classes(*totals_of(groups))
    return float(_LARGEST_GAP.on(groups)[0])


def average_precision_of(slices: Sequence[Sequence[Floats]]) -> float:
    """From the events and cases of each slice's groups."""
    total = all_events = all_cases = 0.0
    for events, cases in slices[::-1]:
        part, all_events, all_cases = _sum_precisions(events, cases, all_events, all_cases)
        total += part
    require_both_classes(all_events, all_cases)
    return min(1.0, total / all_events)


def selections_of(groups: Groups, safer: bool) -> tuple[Floats, Floats, Floats]:
    """Each threshold from the riskiest down, with the events and non-events that it selects."""
    require_both_classes(*totals_of(groups))
    events, cases = groups.sums["actual"][::-1], groups.sums["exposure"][::-1]
    threshold = np.append(np.inf, groups.key[::-1])
    return (
        0.0 - threshold if safer else threshold,
        np.append(0.0, events.cumsum()),
        np.append(0.0, (cases - events).cumsum()),
    )


def _share(part: float, rest: float, reason: str) -> float:
    if part + rest == 0:
        raise UndefinedError(reason)
    return part / (part + rest)


@kernel
def _placements(
    actual: Floats, exposure: Floats, term: Floats, level: Integers | None, per_term: Floats, per_weight: Floats
) -> Floats:
    """The last two arguments are classes by levels, with the events second."""
    placements = np.empty(len(term))
    for row in range(len(term)):
        side, at = np.uint8(actual[row] > 0), 0 if level is None else level[row]
        placements[row] = term[row] * per_term[side, at] - exposure[row] * per_weight[side, at]
    return placements


def _delong_influence(study: Study, key: str) -> Influence:
    """Each class's placements, centred, over one less than the size of the class."""
    totals, term = study.totals, term_column(key)
    events, others = totals.actual, totals.exposure - totals.actual
    value = np.clip(over(study.taken[key]["balance"], events * others), -1, 1)
    sizes = np.array([totals.units - totals.events, totals.events])
    with np.errstate(all="ignore"):
        unbiased = np.sqrt(sizes / (sizes - 1))
        per_term, per_weight = unbiased / (events * others), unbiased * value / np.array([others, events])

    def of_units(row: Batch, level: Level) -> Floats:
        return _placements(row["actual"], row["exposure"], row[term], codes_in(level), per_term, per_weight)

    return Influence(value, ONE_CLASS, ("actual", "exposure", term), of_units, tails="normal")


def _given_both_classes(job: str, study: Study, key: str) -> Influence:
    events, cases = study.totals.actual, study.totals.exposure
    return Influence(np.where(events * (cases - events) > 0, study.taken[key][job], np.nan), ONE_CLASS)


HALF_A_PAIR = "A pair with equal predictions counts half."
_TOGETHER = "Equal predictions are cut off together."
of_events = partial(Measure, sample=partial(checked, events_only=True), reported=EVENTS)

ACCURACY_RATIO = of_events(
    "accuracy_ratio",
    "Accuracy ratio (Gini)",
    "2 x AUC - 1",
    HALF_A_PAIR,
    influence=_delong_influence,
    by_prediction=LORENZ_GINI.by_prediction,
    needs_every_key=False,
    function=accuracy_ratio,
    resampled=of_ranking(lambda groups: accuracy_ratio_of(summary_in(groups))),
    bounds=(-1, 1),
    is_gini=True,
    by_level=EVENTS,
)
AUC = of_events(
    "auc",
    "AUC",
    "share of event / non-event pairs in the right order",
    HALF_A_PAIR,
    halves=ACCURACY_RATIO,
    function=auc,
    resampled=of_ranking(lambda groups: auc_of(summary_in(groups))),
    bounds=(0, 1),
    by_level=EVENTS,
)
KS = of_events(
    "ks",
    "KS",
    "largest gap between true and false positive rate",
    _TOGETHER,
    influence=partial(_given_both_classes, "ks"),
    by_prediction=lambda *_: Take({"ks": _LARGEST_GAP}),
    interval="bootstrap",
    function=ks,
    resampled=of_ranking(ks_of),
    by_level=EVENTS,
    place=10,
)
AVERAGE_PRECISION = of_events(
    "average_precision",
    "Average precision",
    "mean precision at each event's prediction",
    _TOGETHER,
    influence=partial(_given_both_classes, "precision"),
    by_prediction=lambda *_: Take({"precision": _MEAN_PRECISION}),
    interval="bootstrap",
    function=average_precision,
    resampled=of_ranking(lambda groups: average_precision_of([(groups.sums["actual"], groups.sums["exposure"])])),
    place=20,
)
