"""The pooled Gini against brute force, the laws of weights, and simulation."""

import numpy as np
import oracles
import pandas as pd
import pytest

import riskrank as rr


def book(seed, rows=3000):
    random = np.random.default_rng(seed)
    rate, exposure = 0.1 * random.lognormal(0, 0.5, rows), random.uniform(0.3, 1, rows)
    loss = (random.random(rows) < rate * exposure) * (1 + random.pareto(1.1, rows))
    return loss, rate, exposure


def pooled(loss, expected):
    def percentile(losses):
        return np.quantile(losses[losses > 0], 0.95, method="inverted_cdf")

    kept = expected * loss.sum() / expected.sum() <= percentile(loss) / 4
    large = kept & (loss > percentile(loss[kept]))
    return np.where(large, loss[large].mean(), loss)


@pytest.mark.parametrize("seed", range(4))
def test_it_is_the_lorenz_gini_of_the_pooled_losses(seed):
    loss, rate, exposure = book(seed, 1500)
    exposure[:15] *= 200  # Fleets, with losses to match, and a recovery.
    loss[:16] = *(rate * exposure * 5)[:15], -3
    expected = oracles.lorenz_gini(pooled(loss, rate * exposure), rate.round(2), exposure)
    assert pooled(loss, rate * exposure)[loss[:15].argmax()] == loss[:15].max()
    assert rr.pooled_gini(loss, rate.round(2), exposure) == pytest.approx(expected)
    assert rr.interval(rr.pooled_gini, loss, rate.round(2), exposure=exposure).value == pytest.approx(expected)


def test_weights_are_repeated_rows_whatever_their_scale():
    loss, rate, exposure = book(1)
    weight = np.random.default_rng(1).integers(0, 4, len(loss))
    repeated = rr.pooled_gini(*(column.repeat(weight) for column in (loss, rate, exposure)))
    assert rr.pooled_gini(loss, rate, exposure, sample_weight=weight / 7) == pytest.approx(repeated)


def test_scale_and_row_order_do_not_matter():
    loss, rate, exposure = book(2)
    assert rr.pooled_gini(1e3 * loss[::-1], 40 * rate[::-1], exposure[::-1]) == pytest.approx(
        rr.pooled_gini(loss, rate, exposure)
    )
    assert rr.pooled_gini(loss, np.ones(len(loss)), exposure) == 0


def test_with_nothing_to_pool_its_error_is_the_jackknife():
    loss, rate, exposure = book(3)
    ours, plain = (
        rr.interval(each, np.sign(loss) * 9.5, rate, exposure=exposure) for each in (rr.pooled_gini, rr.lorenz_gini)
    )
    assert (ours.value, ours.se) == pytest.approx((plain.value, plain.se), rel=1e-3)


def test_the_bootstrap_agrees():
    loss, rate, exposure = book(4, 20_000)
    data = rr.pooled_gini, loss, rate, rate * np.random.default_rng(0).lognormal(0, 0.5, len(rate))
    analytic, drawn = (
        rr.compare(*data, exposure=exposure, method=each, resamples=300) for each in ("analytic", "bootstrap")
    )
    assert drawn.value == pytest.approx(analytic.value)
    assert drawn.se == pytest.approx(analytic.se, rel=0.2)


def test_tied_models_are_seldom_told_apart():
    winners = []
    for seed in range(200):
        loss, rate, exposure = book(seed, 6000)
        first, second = rate * np.random.default_rng(1000 + seed).lognormal(0, 0.3, (2, len(rate)))
        winners.append(rr.compare(rr.pooled_gini, loss, first, second, exposure=exposure).p < 0.05)
    assert 0 < np.mean(winners) < 0.08


def test_no_loss_has_no_gini():
    with pytest.raises(rr.UndefinedError, match="nothing to rank"):
        rr.pooled_gini([0, 0, 0], [1, 2, 3])


def test_the_french_gain(shared):
    rows = pd.read_parquet(shared / "data" / "fremtpl2_holdout.parquet")
    gain = rr.compare(rr.pooled_gini, rows.loss, rows.pp_gbm, rows.pp_glm, exposure=rows.exposure)
    assert [gain.low, gain.value, gain.high] == pytest.approx([0.016, 0.030, 0.045], abs=5e-4)
