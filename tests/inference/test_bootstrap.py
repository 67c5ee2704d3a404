import numpy as np
import pytest
from oracles import random_book

import riskrank as rr

BOOK = random_book(11, 1500)
OF_AMOUNTS = [rr.lorenz_gini, rr.normalized_gini, rr.concordance, rr.cumulative_lift, rr.deviance]


def resampled(measure, *data, **options):
    return rr.interval(measure, *data, method="bootstrap", **{"resamples": 400} | options)


@pytest.mark.parametrize("measure", OF_AMOUNTS)
def test_agrees_with_the_analytic_error(measure):
    found = resampled(measure, BOOK.actual, BOOK.predicted, exposure=BOOK.exposure)
    analytic = rr.interval(measure, BOOK.actual, BOOK.predicted, exposure=BOOK.exposure)
    assert found.value == pytest.approx(analytic.value)
    assert found.se == pytest.approx(analytic.se, rel=0.15)


@pytest.mark.parametrize("measure", [rr.ks, rr.average_precision])
def test_agrees_with_resampling_the_rows(measure):
    draws = np.random.default_rng(0).integers(0, 1500, (400, 1500))
    plain = np.std([measure(BOOK.event[rows], BOOK.predicted[rows]) for rows in draws])
    found = rr.interval(measure, BOOK.event, BOOK.predicted)
    assert found.low < measure(BOOK.event, BOOK.predicted) == pytest.approx(found.value)
    assert found.se == pytest.approx(plain, rel=0.15)


def test_only_the_seed_changes_the_result(monkeypatch):
    first = resampled(rr.auc, BOOK.event, BOOK.predicted)
    assert resampled(rr.auc, BOOK.event[::-1], BOOK.predicted[::-1]) == first
    assert resampled(rr.auc, BOOK.event, BOOK.predicted, seed=1) != first
    for threads in "1", "5":
        monkeypatch.setenv("RISKRANK_THREADS", threads)
        assert resampled(rr.auc, BOOK.event, BOOK.predicted) == first


def test_clusters_and_trials_are_drawn_as_their_units():
    event, rate = BOOK.event, BOOK.predicted.round(1)
    analytic, (values, grade) = rr.interval(rr.auc, event, rate).se, np.unique(rate, return_inverse=True)
    copied = resampled(rr.auc, event.repeat(3), rate.repeat(3), cluster=np.arange(4500) // 3)
    table = resampled(rr.auc, np.bincount(grade, event), values, trials=np.bincount(grade))
    assert [copied.se, table.se] == pytest.approx([analytic, analytic], rel=0.15)


def test_a_comparison_is_paired():
    found = rr.compare(rr.auc, BOOK.event, BOOK.predicted, BOOK.rival, method="bootstrap")
    assert found.se == pytest.approx(rr.compare(rr.auc, BOOK.event, BOOK.predicted, BOOK.rival).se, rel=0.1)
    assert found.low > 0
    assert found.p < 0.01
