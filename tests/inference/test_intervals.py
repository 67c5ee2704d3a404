"""Analytic standard errors against brute force, and the limits of sums against their distributions."""

import numpy as np
import oracles
import pytest
from scipy import stats

import riskrank as rr

SEEDS = range(6)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("rows_per_unit", [1, 3])
@pytest.mark.parametrize("name", ["lorenz_gini", "normalized_gini"])
def test_gini_errors_are_the_jackknife(seed, rows_per_unit, name):
    y, s, e, _, _, rival = oracles.random_book(seed, 90)
    # Equal rows form no ordered pair within their cluster, so that leaving it out is exact.
    y, s, e, rival = (column.repeat(rows_per_unit) for column in (y, s, e, rival))
    units, gini = np.arange(len(y)) // rows_per_unit, getattr(oracles, name)
    options = {"exposure": e, "cluster": units if rows_per_unit > 1 else None}

    def of(predicted):
        return lambda kept: gini(y[kept], predicted[kept], e[kept])

    single = rr.interval(getattr(rr, name), y, s, **options)
    paired = rr.compare(getattr(rr, name), y, s, rival, **options)
    assert single.se == pytest.approx(oracles.jackknife_se(of(s), units))
    assert paired.se == pytest.approx(oracles.jackknife_se(lambda kept: of(s)(kept) - of(rival)(kept), units))


def test_clusters_of_unlike_rows_are_near_the_jackknife():
    y, s, e, *_ = oracles.random_book(5, 120)
    units = np.arange(120) % 40
    brute = oracles.jackknife_se(lambda kept: oracles.lorenz_gini(y[kept], s[kept], e[kept]), units)
    assert rr.interval(rr.lorenz_gini, y, s, exposure=e, cluster=units).se == pytest.approx(brute, rel=0.03)


def test_large_claims_cost_degrees_of_freedom():
    y, s, e, *_ = oracles.random_book(3, 400)
    found = rr.interval(rr.lorenz_gini, y, s, exposure=e, level=0.9)
    freedom = 2 + (y**2).sum() ** 2 / (y**4).sum()
    assert (found.high - found.value) / found.se == pytest.approx(stats.t.ppf(0.95, freedom))


def test_cumulative_lift_error_is_near_the_jackknife():
    y, s, e, *_ = oracles.random_book(11, 600)
    brute = oracles.jackknife_se(lambda kept: rr.cumulative_lift(y[kept], s[kept], e[kept]), np.arange(600))
    assert rr.interval(rr.cumulative_lift, y, s, exposure=e).se == pytest.approx(brute, rel=0.15)


@pytest.mark.parametrize("measure", [rr.auc, rr.lorenz_gini, rr.concordance, rr.cumulative_lift, rr.brier])
def test_scaling_weights_or_grouping_into_trials_changes_no_interval(measure):
    _, s, _, w, event, _ = oracles.random_book(1, 300)
    weighted = rr.interval(measure, event, s, sample_weight=w)
    assert vars(rr.interval(measure, event, s, sample_weight=w / 1000)) == pytest.approx(vars(weighted))
    values, grade = np.unique(s, return_inverse=True)
    table = rr.interval(measure, np.bincount(grade, event), values, trials=np.bincount(grade))
    assert vars(table) == pytest.approx(vars(rr.interval(measure, event, s)))


@pytest.mark.parametrize("measure", [rr.lorenz_gini, rr.concordance, rr.cumulative_lift, rr.actual_to_expected])
def test_copies_within_a_cluster_add_no_certainty(measure):
    y, s, e, *_ = oracles.random_book(5, 300)
    copied = rr.interval(measure, y.repeat(4), s.repeat(4), exposure=e.repeat(4), cluster=np.arange(1200) // 4)
    assert copied.se == pytest.approx(rr.interval(measure, y, s, exposure=e).se, rel=0.02)


def test_level_limits_are_exact_for_counts_and_events():
    counts = rr.interval(rr.actual_to_expected, [3, 0, 4], [1, 2, 2], exposure=[1, 1, 1])
    assert [counts.low, counts.high] == pytest.approx(stats.chi2.ppf([0.025, 0.975], [14, 16]) / 2 / 5)
    events = rr.interval(rr.actual_to_expected, [7], [0.1], trials=[50])
    assert [events.low, events.high] == pytest.approx(np.array(stats.binomtest(7, 50).proportion_ci()) / 0.1)


def test_level_limits_hold_when_non_events_are_sampled():
    random, covered = np.random.default_rng(0), []
    for _ in range(300):
        chance = random.beta(1, 4, 3000)
        event = random.random(3000) < chance
        kept = event | (random.random(3000) < 0.1)
        data, weight = (event[kept], chance[kept]), np.where(event[kept], 1, 10)
        whole, bands = (
            rr.interval(rr.actual_to_expected, *data, sample_weight=weight),
            rr.lift(*data, sample_weight=weight),
        )
        covered.append(
            [whole.low < 1 < whole.high, bands.actual_to_expected_low[-1] < 1 < bands.actual_to_expected_high[-1]]
        )
    assert np.mean(covered, axis=0).min() > 0.92


def test_band_limits_for_money_are_fay_and_feuers():
    loss, rate = np.tile([100.5, 0, 0, 100.5, 100.5, 0], 2000), np.tile([1, 1, 1, 2, 2, 2], 2000)
    table, squares = rr.lift(loss, rate), (loss - rate * loss.sum() / rate.sum()) ** 2
    total, variance, size = loss[rate == 1].sum(), squares[rate == 1].sum(), squares.sum() / loss.sum()
    low = stats.gamma.ppf(0.025, total**2 / variance, scale=variance / total)
    total, variance = total + size, variance + size**2
    high = stats.gamma.ppf(0.975, total**2 / variance, scale=variance / total)
    limits = [table.observed_rate_low[0], table.observed_rate_high[0]]
    assert limits == pytest.approx([low / 6000, high / 6000], rel=1e-4)


def test_cumulative_lift_has_wilsons_interval():
    y, s, e, *_ = oracles.random_book(3, 400)
    found = rr.interval(rr.cumulative_lift, y, s, exposure=e, top=0.1)
    t = stats.t.ppf(0.975, 2 + (y**2).sum() ** 2 / (y**4).sum())
    for end in (found.low, found.high):
        se_there = found.se * np.sqrt(end * (10 - end) / (found.value * (10 - found.value)))
        assert abs(end - found.value) == pytest.approx(t * se_there)


def test_deviances_differ_even_where_they_do_not_exist():
    loss, first, second = [0, -5, 100, 40], [20, 30, 50, 60], [40, 40, 40, 40]
    with pytest.raises(rr.UndefinedError, match="recoveries"):
        rr.deviance(loss, first, power=2)
    costs = [np.mean(2 * (np.divide(loss, rates) + np.log(rates))) for rates in (first, second)]
    assert rr.compare(rr.deviance, loss, first, second, power=2).value == pytest.approx(costs[0] - costs[1])


@pytest.mark.parametrize("method", ["analytic", "bootstrap"])
@pytest.mark.parametrize("measure", [rr.lorenz_gini, rr.auc, rr.concordance, rr.log_loss])
def test_equal_predictions_cannot_be_told_apart(measure, method):
    _, s, _, _, event, _ = oracles.random_book(1, 100)
    assert rr.compare(measure, event, s, s, method=method, resamples=50) == rr.Comparison(0, 0, 0, 0, 1)


@pytest.mark.parametrize("method", ["analytic", "bootstrap"])
def test_an_interval_without_variance_says_why(method):
    with pytest.raises(rr.UndefinedError, match="fewer than two events"):
        rr.interval(rr.lorenz_gini, [0, 0, 5, 0], [1, 2, 3, 4], method=method)
    with pytest.raises(rr.UndefinedError, match="no variance"):
        rr.interval(rr.auc, [0] * 20 + [1] * 20, range(40), method=method)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"level": 95}, "0.9 for 90%"), ({"method": "delong"}, "bootstrap"), ({"cluster": [1, None, 2, 2]}, "missing")],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(rr.InputError, match=message):
        rr.interval(rr.auc, [0, 1, 0, 1], [1, 2, 3, 4], **options)
