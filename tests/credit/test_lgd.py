"""The tests of LGD, against all pairs, SciPy and the values worked out for a real file."""

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats

import riskrank as rr
from riskrank.measures import lgd

EDGES = [0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0]
each_form = pytest.mark.parametrize("measure", [rr.generalised_auc, rr.generalised_auc_on_pools])


def facilities(seed, count=60):
    """Rounded, so that many values are tied or on an edge, and some are outside 0 to 1."""
    random = np.random.default_rng(seed)
    estimated = random.uniform(0, 1, count).round(1)
    return (estimated + random.normal(0, 0.3, count)).round(1), estimated, random.integers(0, 4, count)


def over_all_pairs(outcome, estimate):
    agree = np.sign(np.subtract.outer(outcome, outcome))[np.greater.outer(estimate, estimate)]
    return (agree.mean() + 1) / 2


def segments(values):
    return np.array([sum(value >= edge for edge in EDGES) for value in values])


@pytest.mark.parametrize("seed", range(5))
def test_the_generalised_auc_against_all_pairs_and_scipy(seed):
    realised, estimated, _ = facilities(seed)
    found = rr.generalised_auc(realised, estimated)
    assert found == pytest.approx(over_all_pairs(segments(realised), segments(estimated)))
    assert found == pytest.approx((stats.somersd(segments(estimated), segments(realised)).statistic + 1) / 2)
    assert found == rr.generalised_auc(realised.astype(np.float32), estimated.astype(np.float32))
    exceeded = np.array([sum(value > pool for pool in set(estimated)) for value in realised])
    assert rr.generalised_auc_on_pools(realised, estimated) == pytest.approx(over_all_pairs(exceeded, estimated))


@each_form
def test_whole_weights_are_repeated_rows(measure):
    realised, estimated, copies = facilities(0, 25)
    repeated = measure(realised.repeat(copies)[::-1], estimated.repeat(copies)[::-1])
    assert measure(realised, estimated, sample_weight=copies / 7) == pytest.approx(repeated)
    assert rr.interval(measure, realised, estimated, sample_weight=copies / 7).value == pytest.approx(repeated)


@each_form
def test_errors_agree_with_the_bootstrap(measure):
    realised, estimated, _ = facilities(0, 400)
    rival = (estimated + np.random.default_rng(1).normal(0, 0.2, 400)).clip(0, 1).round(1)
    for function, models in ((rr.interval, [estimated]), (rr.compare, [estimated, rival])):
        analytic, drawn = (function(measure, realised, *models, method=each) for each in ("analytic", "bootstrap"))
        assert analytic.value == pytest.approx(drawn.value)
        assert analytic.se == pytest.approx(drawn.se, rel=0.1)


def test_the_influence_is_the_derivative_and_gives_the_stated_error():
    table = np.array([[2.0, 1, 0], [0, 1, 2]])
    found = lgd.agreement(table)
    assert (found.value, (table * found.influence**2).sum()) == pytest.approx((17 / 18, 1 / 243))
    nudged = lgd.agreement(table + 1e-7 * np.eye(6).reshape(6, 2, 3)).value
    np.testing.assert_allclose((nudged - found.value) / 1e-7, found.influence.ravel(), atol=1e-6)


@pytest.mark.parametrize("seed", range(5))
def test_the_t_test_against_scipy(seed):
    realised, estimated, _ = facilities(seed)
    expected = stats.ttest_rel(realised, estimated, alternative="greater")
    assert rr.lgd_t_test(realised, estimated) == pytest.approx((expected.statistic, expected.pvalue))


@pytest.mark.parametrize("seed", range(5))
def test_loss_capture_against_the_areas_under_its_curves(seed):
    realised, estimated, balance = facilities(seed)

    def gain(ranking):
        amounts = pd.DataFrame({"balance": balance, "loss": balance * realised}).groupby(-ranking).sum()
        curve = np.vstack([[0, 0], amounts.cumsum() / amounts.sum()])
        return integrate.trapezoid(curve[:, 1], curve[:, 0]) - 0.5

    assert rr.loss_capture(realised, estimated, balance=balance) == pytest.approx(gain(estimated) / gain(realised))
    assert rr.loss_capture(realised, np.full(60, 0.4), balance=balance) == 0


def test_the_small_business_loans(shared):
    loans = pd.read_csv(shared / "data" / "sba_lgd.csv")
    assert rr.lgd_t_test(loans.lgd, loans.lgd_low).statistic == pytest.approx(5.325874, abs=1e-6)
    found = rr.interval(rr.generalised_auc, loans.lgd, loans.lgd_model)
    assert (found.value, found.se) == pytest.approx((0.731733, 0.012390), abs=1e-6)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: rr.lgd_t_test([0.5], [0.4]), rr.UndefinedError, "two facilities"),
        (lambda: rr.lgd_t_test([0.5, 0.8, 0.3], [0.4, 0.7, 0.2]), rr.UndefinedError, "different distances"),
        (lambda: rr.lgd_t_test([0.5, None], [0.4, 0.4]), rr.InputError, "missing"),
        (lambda: rr.generalised_auc([0.1, 0.9], [0.41, 0.45]), rr.UndefinedError, "same segment"),
        (lambda: rr.generalised_auc_on_pools(np.ones(30), np.arange(30) / 30), rr.InputError, "20 distinct"),
        (lambda: rr.loss_capture([0.1, 0.9], [0.2, 0.4], balance=[5, -1]), rr.InputError, "balance is negative"),
    ],
)
def test_what_cannot_be_tested_says_why(call, error, words):
    with pytest.raises(error, match=words):
        call()
