"""Every measure against its definition, on seeded books full of ties."""

import numpy as np
import oracles
import pytest
from scipy.integrate import trapezoid
from sklearn import metrics

import riskrank as rr


def close(expected):
    return pytest.approx(expected, rel=1e-10, abs=1e-11)


@pytest.fixture(params=range(30))
def book(request):
    return oracles.random_book(request.param)


def test_ginis(book):
    y, s, e, w, _, base = book
    assert rr.lorenz_gini(y, s, e, sample_weight=w) == close(oracles.lorenz_gini(y * w, s, e * w))
    assert rr.max_gini(y, e) == close(oracles.lorenz_gini(y, y / e, e))
    assert rr.normalized_gini(y, s, e) == close(oracles.normalized_gini(y, s, e))
    assert rr.inequality_gini(y, sample_weight=w) == close(oracles.inequality_gini(y, w))
    assert rr.ordered_gini(y, s, e, base=base) == close(oracles.lorenz_gini(y, (s / base).round(11), base * e))


def test_curves_enclose_their_ginis(book):
    y, s, e, w, event, _ = book
    curve, best = rr.lorenz_curve(y, s, e), rr.best_lorenz_curve(y, e)
    roc, cap = rr.roc_curve(event, s, sample_weight=w), rr.cap_curve(event, s)
    assert len(curve) == len(roc) == len(np.unique(s)) + 1
    assert 1 - 2 * trapezoid(curve.actual_share, curve.exposure_share) == close(rr.lorenz_gini(y, s, e))
    assert 1 - 2 * trapezoid(best.actual_share, best.exposure_share) == close(rr.max_gini(y, e))
    assert trapezoid(roc.true_positive_rate, roc.false_positive_rate) == close(rr.auc(event, s, sample_weight=w))
    assert 2 * trapezoid(cap.true_positive_rate, cap.selection_rate) - 1 == close(rr.lorenz_gini(event, s))


def test_pairs(book):
    y, s, e, w, event, _ = book
    assert vars(rr.pair_counts(y, s, e)) == close(oracles.pair_counts(y / e, s, e))
    assert rr.concordance(y, s, e, sample_weight=w) == close(oracles.concordance(y / e, s, e * w))
    assert rr.somers_d(y, s) == close(2 * oracles.concordance(y, s, np.ones(len(y))) - 1)
    assert rr.auc(event, s, sample_weight=w) == close(oracles.concordance(event, s, w))


def test_cut_off_measures(book):
    _, s, _, w, event, _ = book
    assert rr.ks(event, s, sample_weight=w) == close(oracles.ks(event, s, w))
    assert rr.average_precision(event, s, sample_weight=w) == close(oracles.average_precision(event, s, w))
    found = rr.confusion(event, s, cutoff=s[0], sample_weight=w)
    expected = metrics.confusion_matrix(event, s >= s[0], sample_weight=w).ravel().tolist()
    assert [found.tn, found.fp, found.fn, found.tp] == expected


def test_a_single_precision_prediction_can_be_at_the_cut_off():
    event, predicted = [0, 1, 1, 1], np.float32([0.1, 0.7, 0.7, 0.9])
    assert rr.confusion(event, predicted, cutoff=0.7).tp == 3
    assert rr.confusion(event, predicted, cutoff=0.1, higher_is="safer").fp == 1
    assert rr.confusion([1], [0.5], cutoff=np.nextafter(0.5, 1)).tp == 0


def test_bands(book):
    y, s, e, _, _, rival = book
    shares = np.linspace(0, 1, 3)
    table, actual = rr.lift(y, s, e, bands=2), oracles.band_totals(y, s, e, shares)
    if len(np.unique(s)) > 2:
        assert table.actual == close(actual)
        assert table.expected == close(oracles.band_totals(s * e, s, e, shares))
        assert table.cumulative_lift == close([1, 2 * actual[1] / y.sum()])
    assert rr.lorenz_gini(y, s, e, bands=2) == close((actual[1] - actual[0]) / 2 / y.sum())
    assert rr.cumulative_lift(y, s, e, top=0.3) == close(oracles.band_totals(y, s, e, [0.7, 1])[0] / 0.3 / y.sum())

    ratio = (s / rival).round(11)
    actual, model, base = (oracles.band_totals(column, ratio, e, shares) for column in (y, s * e, rival * e))
    assert rr.double_lift(y, s, rival, e, bands=2).model_index == close(2 * model / model.sum())
    assert rr.loss_ratio_lift(y, s, e, premium=rival, bands=2).loss_ratio == close(actual / base)


@pytest.mark.parametrize("power", [0, 1, 1.5, 1.9])
def test_deviance_and_its_parts(book, power):
    y, s, e, *_ = book

    def deviance(rates):
        return metrics.mean_tweedie_deviance(y / e, np.maximum(rates, 1e-300), sample_weight=e, power=power)

    fitted, flat = deviance(oracles.isotonic_rates(y, s, e)), deviance(np.full(len(y), y.sum() / e.sum()))
    expected = [deviance(s) - fitted, flat - fitted, flat, deviance(s)]
    assert rr.deviance(y, s, e, power=power) == close(deviance(s))
    assert list(vars(rr.decompose(y, s, e, power=power)).values()) == pytest.approx(expected, abs=1e-10 * expected[3])


def test_reliability_and_event_scores(book):
    y, s, e, w, event, _ = book
    levels = np.unique(oracles.isotonic_rates(y, s, e).round(9))
    assert rr.reliability(y, s, e).observed_rate == pytest.approx(levels, abs=1e-9)
    assert rr.brier(event, s, sample_weight=w) == close(metrics.brier_score_loss(event, s, sample_weight=w))
    assert rr.log_loss(event, s, sample_weight=w) == close(metrics.log_loss(event, s, sample_weight=w))


@pytest.mark.parametrize("rows", [1000, 50_000])
def test_psi_of_numbers(rows):
    reference, current = np.random.default_rng(rows).normal([[0], [0.3]], 1, (2, rows))
    edges = np.sort(reference)[np.arange(1, 10) * rows // 10 - 1]
    before, after = (np.bincount(edges.searchsorted(values)) / rows for values in (reference, current))
    assert rr.psi(reference, current) == close(((after - before) * np.log(after / before)).sum())


def test_infinite_psi_names_the_band():
    with pytest.raises(rr.UndefinedError, match="'c' is empty in the current"):
        rr.psi(list("abc"), list("abb"))
    with pytest.raises(rr.UndefinedError, match="'over 0' is empty in the reference"):
        rr.psi([0, 0], [0, 1])
