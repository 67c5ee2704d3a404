"""The variance of A/E comes from the residuals, and its upper limit allows for a tail that was not seen."""

import numpy as np
import pytest
from scipy import stats

import riskrank as rr
from riskrank.inference.multiplicity import off_level


def level(*data, **options):
    return rr.interval(rr.actual_to_expected, *data, **options)


def counts(seed, rows=4000, frailty=0.0):
    random = np.random.default_rng(seed)
    rate = 0.2 * random.lognormal(0, 0.4, rows)
    return random.poisson(rate * (random.gamma(1 / frailty, frailty, rows) if frailty else 1)), rate


@pytest.mark.parametrize("is_weighted", [False, True])
def test_counts_have_the_poisson_variance_times_their_dispersion(is_weighted):
    y, rate = counts(0, frailty=4)
    w = np.random.default_rng(1).uniform(0.5, 3, len(y)) if is_weighted else np.ones(len(y))
    found = level(y, rate, sample_weight=w)
    dispersion = (w**2 * (y - found.value * rate) ** 2).sum() / (w**2 @ y)
    assert dispersion > 1.5
    assert found.se == pytest.approx(np.sqrt(dispersion * (w**2 @ y)) / (w @ rate))


def test_counts_never_vary_less_than_poisson():
    found = level(np.full(50, 2), np.full(50, 2.0))
    assert [found.low, found.high] == pytest.approx(stats.chi2.ppf([0.025, 0.975], [200, 202]) / 200)


def test_overdispersed_counts_are_covered():
    covered = [(found := level(*counts(seed, frailty=4))).low < 1 < found.high for seed in range(400)]
    assert 0.92 < np.mean(covered) < 0.98


def test_a_given_number_of_losses_adds_no_variance():
    found = level([0.49, 0.51] * 50, [0.42] * 100)
    assert [found.low, found.value, found.high] == pytest.approx([1.185, 1.190, 1.196], abs=1e-3)


def test_few_amounts_have_about_students_interval():
    amounts = np.array([0.52, 0.47, 0.55, 0.44, 0.5, 0.53])
    found, exact = level(amounts, np.ones(6)), stats.ttest_1samp(amounts, 0).confidence_interval()
    assert found.low == pytest.approx(exact.low, abs=0.003)
    assert found.high > exact.high


def test_losses_in_whole_thousands_are_money():
    random = np.random.default_rng(0)
    rate = random.uniform(0.2, 0.6, 5000)
    thousands = np.minimum(np.ceil(random.lognormal(1, 1, 5000)), 90) * (random.random(5000) < rate / 4)
    assert vars(level(thousands, rate)) == pytest.approx(vars(level(1000.5 * thousands, 1000.5 * rate)))
    bands = [rr.lift(unit * thousands, unit * rate).actual_to_expected_high for unit in (1, 1000.5)]
    assert bands[0] == pytest.approx(bands[1])


def test_a_heavy_tail_is_seldom_called_too_high():
    random, rate = np.random.default_rng(0), np.full(300, 6.0)  # The mean of a Pareto law of index 1.2.
    too_high = [level(1 + random.pareto(1.2, 300), rate, level=0.99).high < 1 for _ in range(300)]
    assert np.mean(too_high) < 0.05


def test_no_larger_claim_is_awaited_beyond_a_cap():
    losses = np.minimum(1 + np.random.default_rng(0).pareto(1.0, 5000), 200.5)
    found = level(losses, np.full(5000, 6.0))
    assert found.high - found.value < 3 * found.se


def test_double_lift_and_loss_ratio_lift_have_the_limits_of_lift():
    y, rate = counts(2)
    flat, bands = np.full(len(y), 0.25), rr.lift(y, rate)
    assert rr.double_lift(y, rate, flat).actual_index_low == pytest.approx(bands.observed_rate_low / y.mean())
    assert rr.loss_ratio_lift(y, rate, premium=flat).loss_ratio_high == pytest.approx(bands.observed_rate_high / 0.25)


@pytest.mark.parametrize(
    ("actual", "expected", "flagged"),
    [
        ([1000, 1000, 148], [1000, 1000, 0], [2]),
        ([1000, 1000, 0], [1000, 1000, 0], []),
        ([1000, 1000, 1400], [1000, 1000, 1000], [2]),
        ([700, 1000], [1000, 1000], [0]),
        ([1e6, 1.03e6], [1e6, 1e6], []),
    ],
    ids=["none expected", "empty", "no echo", "the one further off", "too small to matter"],
)
def test_which_levels_stand_out(actual, expected, flagged):
    assert off_level(np.array(actual, float), np.array(expected, float), np.ones(len(actual)), 0.03, 0.05) == flagged
