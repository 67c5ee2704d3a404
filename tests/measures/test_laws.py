"""Laws that every measure obeys, on seeded books."""

import dataclasses
import inspect

import numpy as np
import pytest
from oracles import random_book

import riskrank as rr

OF_ORDER = [
    *(rr.lorenz_gini, rr.normalized_gini, rr.lorenz_curve, rr.concordance, rr.somers_d, rr.cumulative_lift),
    *(rr.auc, rr.accuracy_ratio, rr.ks, rr.average_precision),
]
MEASURES = [
    *OF_ORDER,
    *(rr.roc_curve, rr.cap_curve, rr.lift, rr.actual_to_expected, rr.deviance, rr.brier, rr.log_loss),
    *(rr.reliability, rr.decompose, rr.ordered_gini, rr.ordered_lorenz_curve, rr.loss_ratio_lift, rr.double_lift),
    *(rr.max_gini, rr.best_lorenz_curve, rr.inequality_gini, rr.inequality_curve, rr.confusion),
]
SEEDS = range(12)


def taking(*names):
    found = [each for each in MEASURES if set(names) <= inspect.signature(each).parameters.keys()]
    return pytest.mark.parametrize("measure", found, ids=lambda each: each.__name__)


def call(measure, book, limits=True, **more):
    """The measure's numbers in one array, with each of its arguments taken from the book."""
    names = inspect.signature(measure).parameters
    given = {"actual": book.actual if "exposure" in names else book.event, "values": book.actual, "cutoff": 0.5}
    given |= {"exposure": book.exposure, "sample_weight": book.weight}
    given |= dict.fromkeys(("predicted", "predicted_a"), book.predicted)
    given |= dict.fromkeys(("predicted_b", "base", "premium"), book.rival)
    found = measure(**{name: value for name, value in (given | more).items() if name in names})
    parts = vars(found) if dataclasses.is_dataclass(found) else {"value": found}
    return np.hstack([part for name, part in parts.items() if limits or not name.endswith(("_low", "_high"))])


def same(first, second):
    np.testing.assert_allclose(first, second, rtol=1e-9, atol=1e-11)


@taking()
def test_row_order_changes_nothing(measure):
    for book in map(random_book, SEEDS):
        for order in (np.argsort(book.actual), np.argsort(-book.actual)):
            same(call(measure, book.at(order)), call(measure, book))


@taking()
def test_integer_weights_equal_repeated_rows(measure):
    for book in map(random_book, SEEDS):
        book.weight[5] = 0
        repeated = book.at(np.arange(len(book.weight)).repeat(book.weight))
        same(call(measure, repeated, limits=False, sample_weight=None), call(measure, book, limits=False))


@taking("predicted", "exposure")
def test_rows_that_add_nothing_need_no_prediction(measure):
    for book in map(random_book, SEEDS):
        padded = book.at(np.arange(-2, len(book.actual)))
        padded.actual[:2], padded.exposure[:2], padded.predicted[:2] = 0, 0, np.nan
        same(call(measure, padded), call(measure, book))


@taking("predicted", "trials")
def test_a_table_of_trials_equals_its_rows(measure):
    for book in map(random_book, SEEDS[::3]):
        values, grade = np.unique(book.predicted, return_inverse=True)
        table = {"actual": np.bincount(grade, book.event), "predicted": values, "trials": np.bincount(grade)}
        plain = {"exposure": None, "sample_weight": None}
        same(call(measure, book, **table, **plain), call(measure, book, actual=book.event, **plain))


@pytest.mark.parametrize("measure", OF_ORDER)
def test_only_the_order_of_predictions_counts(measure):
    for book in map(random_book, SEEDS):
        same(call(measure, book, predicted=1e6 * np.log(book.predicted) + 7), call(measure, book))
        same(call(measure, book, predicted=-book.predicted, higher_is="safer"), call(measure, book))


@pytest.mark.parametrize("measure", [*OF_ORDER[:6], rr.actual_to_expected, rr.deviance, rr.decompose, rr.reliability])
def test_rates_weighted_by_exposure_equal_amounts(measure):
    for book in map(random_book, SEEDS):
        as_rates = call(measure, book, actual=book.actual / book.exposure, exposure=None, sample_weight=book.exposure)
        same(as_rates, call(measure, book, sample_weight=None))


@pytest.mark.parametrize("seed", SEEDS)
def test_a_flat_model_ranks_nothing(seed):
    book = random_book(seed)
    flat = book._replace(predicted=np.where(book.event, 0.0, -0.0))
    scores = {rr.lorenz_gini: 0, rr.normalized_gini: 0, rr.ks: 0, rr.auc: 0.5, rr.concordance: 0.5}
    for measure, expected in (scores | {rr.cumulative_lift: 1}).items():
        same(call(measure, flat), expected)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_measures_of_a_binary_outcome_are_one(seed):
    _, s, _, w, event, _ = random_book(seed)
    ratio = rr.accuracy_ratio(event, s, sample_weight=w)
    same(rr.concordance(event, s, sample_weight=w), rr.auc(event, s, sample_weight=w))
    same(rr.normalized_gini(event, s, sample_weight=w), ratio)
    same(rr.lorenz_gini(event, s, sample_weight=w), (1 - np.average(event, weights=w)) * ratio)
