"""The paths that only large inputs take, on keys chosen to defeat their grids, probes and cuts."""

import numpy as np
import pytest
from scipy import stats
from scipy.integrate import trapezoid

import riskrank as rr
from riskrank.ranking.cutting import probe_rows
from riskrank.ranking.ordering import order_by

ROWS = 330_000


def last_bits(random):
    return (np.float64(0.1).view(np.int64) + random.integers(0, 4 * ROWS, ROWS)).view(np.float64)


KEYS = {
    "last bits": last_bits,
    "last bits among wide values": lambda r: np.where(r.random(ROWS) < 0.9, last_bits(r), r.normal(size=ROWS)),
    "one value on most rows": lambda r: np.where(r.random(ROWS) < 0.9, 0.25, r.random(ROWS)),
    "one value on all but five": lambda r: np.where(np.arange(ROWS) % 66_000 == 7, r.random(ROWS), 0.25),
    "every magnitude": lambda r: r.choice([-1.0, 1.0], ROWS) * 10.0 ** r.uniform(-320, 200, ROWS),
    "both zeros": lambda r: r.choice([-0.0, 0.0, 5e-324, -1.0], ROWS),
    "sorted": lambda r: np.sort(r.lognormal(size=ROWS)),
    "sorted down": lambda r: np.sort(r.normal(size=ROWS))[::-1],
    "either sign": lambda r: r.normal(1, size=ROWS).round(5),
    "sorted down, with ties": lambda r: np.sort(r.normal(size=ROWS).round(4))[::-1],
    "sorted but for one row": lambda r: np.where(np.arange(ROWS) == 165_000, 0.1, np.linspace(0, 1, ROWS)),
    "few keys to the probe": lambda r: np.where(np.isin(np.arange(ROWS), probe_rows(ROWS, 2048)), 0.5, r.random(ROWS)),
    "a tariff": lambda r: r.integers(0, 300, ROWS) / 7,
}


@pytest.fixture(params=KEYS)
def keys(request):
    return KEYS[request.param](np.random.default_rng(3))


def book(claim_share):
    random = np.random.default_rng(4)
    return (random.random(ROWS) < claim_share) * random.lognormal(size=ROWS), random.uniform(0.1, 1, ROWS)


def running(keys, *columns):
    group = np.unique(keys, return_inverse=True)[1]
    return [np.append(0, np.bincount(group, column).cumsum()) for column in columns]


@pytest.mark.parametrize("claim_share", [0.05, 0.8])
def test_curve_gini_and_bands(keys, claim_share):
    actual, exposure = book(claim_share)
    x, y = (sums / sums[-1] for sums in running(keys, exposure, actual))
    gini = 1 - 2 * trapezoid(y, x)
    assert rr.lorenz_gini(actual, keys, exposure) == pytest.approx(gini, abs=1e-10)
    np.testing.assert_allclose(rr.lorenz_curve(actual, keys, exposure).actual_share, y, atol=1e-10)
    edges = x if len(x) <= 11 else np.linspace(0, 1, 11)
    shares = rr.lift(actual, keys, exposure).actual / actual.sum()
    np.testing.assert_allclose(shares, np.diff(np.interp(edges, x, y)), atol=1e-9)


@pytest.mark.parametrize("event_share", [0.05, 0.5])
def test_measures_of_events(keys, event_share):
    event = book(event_share)[0] > 0
    events, others = running(-keys, event, ~event)
    recall, fallout = events / events[-1], others / others[-1]
    assert rr.auc(event, keys) == pytest.approx(trapezoid(recall, fallout), abs=1e-12)
    assert rr.ks(event, keys) == pytest.approx(np.abs(recall - fallout).max(), abs=1e-12)
    assert rr.average_precision(event, keys) == pytest.approx(np.diff(recall) @ (events[1:] / (events + others)[1:]))


def test_max_gini():
    actual, exposure = book(0.05)
    actual[:9], exposure[5:20] = -1, 0
    with np.errstate(all="ignore"):
        expected = rr.lorenz_gini(actual, np.nan_to_num(actual / exposure), exposure, sample_weight=1 + exposure)
    assert rr.max_gini(actual, exposure, sample_weight=1 + exposure) == pytest.approx(expected, abs=1e-12)


def test_pairs(keys):
    for actual in (book(0.05)[0], book(0.8)[0].round(2)):
        pairs = rr.pair_counts(actual, keys)
        ordered = pairs.concordant + pairs.discordant
        scale = np.sqrt((ordered + pairs.tied_prediction) * (ordered + pairs.tied_actual))
        assert sum(vars(pairs).values()) == ROWS * (ROWS - 1) / 2
        tau = stats.kendalltau(actual, keys).statistic
        assert (pairs.concordant - pairs.discordant) / scale == pytest.approx(tau, abs=1e-12)
        assert rr.concordance(actual, keys) == pytest.approx(pairs.concordance, abs=1e-13)
    assert rr.interval(rr.concordance, actual, keys).value == pytest.approx(pairs.concordance, abs=1e-12)


def test_ordering(keys):
    levels = np.random.default_rng(5).integers(0, 7, ROWS) * 1.0
    assert np.array_equal(order_by(keys), np.argsort(keys, kind="stable"))
    assert np.array_equal(order_by(keys, levels), np.lexsort((keys, levels)))


def test_read_only_keys_are_ordered():
    keys = np.random.default_rng(6).random(ROWS)
    keys.setflags(write=False)
    assert np.array_equal(order_by(keys), np.argsort(keys, kind="stable"))


def test_a_claim_without_exposure_or_premium_is_banded_last():
    actual, exposure = book(0.05)
    premium = 1 + exposure
    actual[9], exposure[9], premium[9] = 1e6, 0, 0
    table = rr.loss_ratio_lift(actual, np.ones(ROWS), exposure, premium=premium)
    assert table.actual.sum() == pytest.approx(actual.sum())
    assert table.actual[-1] > 1e6


def test_the_number_of_threads_changes_no_bit(monkeypatch):
    (actual, exposure), keys = book(0.8), last_bits(np.random.default_rng(1))
    answers = set()
    for threads in "1", "3":
        monkeypatch.setenv("RISKRANK_THREADS", threads)
        measures = rr.lorenz_gini, rr.concordance, rr.cumulative_lift, rr.deviance
        found = [
            (each(actual, keys, exposure), rr.interval(each, actual, keys, exposure=exposure)) for each in measures
        ]
        answers.add(tuple(found))
    assert len(answers) == 1
