"""The tests of default rates, against slow sums, SciPy and the laws that they must obey."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, special, stats

import riskrank as rr
from riskrank.measures import credit

POOLED = [rr.jeffreys_test, rr.binomial_test, rr.spiegelhalter_test]


def table(seed):
    random = np.random.default_rng(seed)
    obligors, pds = random.integers(20, 200, 6), random.uniform(0.01, 0.4, 6)
    return obligors, random.binomial(obligors, pds), pds


def every_test(actual, predicted, label, **more):
    return [
        *(test(actual, predicted, **more) for test in POOLED),
        rr.binomial_test(actual, predicted, correlation=0.1, **more),
        rr.hosmer_lemeshow_test(actual, predicted, grade=label, **more),
        rr.normal_test(actual, predicted, period=label, **more),
    ]


@pytest.mark.parametrize("seed", range(5))
def test_a_table_of_counts_gives_what_its_obligors_give_in_any_order(seed):
    obligors, defaults, pds = table(seed)
    label = np.array(list("abcabc"))
    outcome = np.concatenate(
        [np.where(np.arange(n) < d, "bad", "good") for n, d in zip(obligors, defaults, strict=True)]
    )
    order = np.random.default_rng(seed).permutation(len(outcome))
    by_obligor = every_test(outcome[order], pds.repeat(obligors)[order], label.repeat(obligors)[order], event="bad")
    with_an_empty_grade = every_test([*defaults, 0], [*pds, 0.5], [*label, "d"], trials=[*obligors, 0])
    np.testing.assert_allclose(by_obligor, with_an_empty_grade, rtol=1e-9)


@pytest.mark.parametrize("seed", range(5))
def test_each_against_its_definition(seed):
    n, d, pds = table(seed)
    labels, mean_pd = list("abcdef"), n @ pds / n.sum()
    jeffreys, binomial, spiegelhalter, _, hosmer, normal = every_test(d, pds, labels, trials=n)
    posterior = stats.beta(d.sum() + 0.5, n.sum() - d.sum() + 0.5)
    assert jeffreys.p == pytest.approx(integrate.quad(posterior.pdf, 0, mean_pd)[0], rel=1e-6)
    assert binomial.p == pytest.approx(stats.binom.pmf(np.arange(d.sum(), n.sum() + 1), n.sum(), mean_pd).sum())
    assert hosmer == pytest.approx(tuple(stats.chisquare([*d, *(n - d)], [*(n * pds), *(n - n * pds)], ddof=5)))
    assert normal.statistic == pytest.approx(stats.ttest_1samp(d / n - pds, 0).statistic)
    brier, promised = d @ (1 - pds) ** 2 + (n - d) @ pds**2, n @ (pds * (1 - pds))
    variance = n @ (pds * (1 - pds) ** 4 + (1 - pds) * pds**4 - (pds * (1 - pds)) ** 2)
    assert spiegelhalter.statistic == pytest.approx((brier - promised) / np.sqrt(variance))


@pytest.mark.parametrize("correlation", [1e-4, 0.03, 0.24, 0.9])
@pytest.mark.parametrize(("n", "d", "pd"), [(1, 1, 0.3), (300, 2, 0.0003), (300, 40, 0.05), (100_000, 5200, 0.05)])
def test_the_correlated_test_against_a_fine_grid_of_years(n, d, pd, correlation):
    year = np.linspace(-9, 9, 12_001)
    pd_of_year = stats.norm.cdf((stats.norm.ppf(pd) - np.sqrt(correlation) * year) / np.sqrt(1 - correlation))
    expected = integrate.trapezoid(stats.binom.sf(d - 1, n, pd_of_year) * stats.norm.pdf(year), year)
    assert rr.binomial_test(d, pd, trials=n, correlation=correlation).p == pytest.approx(expected, rel=1e-7)


@pytest.mark.parametrize(("defaults", "pd", "p"), [(0, 0.1, 1), (0, 0.0, 1), (1, 0.0, 0), (10, 1.0, 1)])
def test_certain_outcomes(defaults, pd, p):
    for correlation in (None, 0.2):
        assert rr.binomial_test(defaults, pd, trials=10, correlation=correlation).p == p


def test_a_book_of_mixed_pds_is_tested_at_its_stated_level():
    random, n = np.random.default_rng(0), np.array([[1200.0], [1100], [900], [950], [90]])
    pds = np.array([[0.0004], [0.002], [0.01], [0.053], [0.22]])
    pd_of_year = stats.norm.cdf((stats.norm.ppf(pds) - np.sqrt(0.12) * random.normal(size=3000)) / np.sqrt(0.88))
    defaults = random.binomial(n.astype(int), pd_of_year)
    totals = np.array(
        [np.broadcast_to(term, defaults.shape).sum(axis=0) for term in credit.swing_terms(n, n, defaults, pds)]
    )
    for p in credit.swing_p(totals, 0.12):
        assert 0.035 < np.mean(p < 0.05) < 0.065


def test_binomial_tests_of_the_taiwan_grades(shared):
    values = json.loads((shared / "data" / "reference.json").read_text())["values"]
    expected = next(value["value"] for value in values if value["metric"] == "binomial_test")
    grades = pd.read_csv(shared / "data" / "taiwan_credit_holdout.csv").groupby("grade")
    assert {name: rr.binomial_test(rows.default, rows.pd_grade).p for name, rows in grades} == pytest.approx(expected)


def test_upper_pds_are_exact_limits_of_each_grade_pooled_with_the_riskier_ones():
    found = rr.upper_pd([0, 0, 2, 1, 0], trials=[100, 0, 400, 300, 0])
    limits = [
        stats.binomtest(d, n, alternative="less").proportion_ci(0.9).high for d, n in [(3, 800), (3, 700), (1, 300)]
    ]
    np.testing.assert_allclose(found, [limits[0], limits[1], limits[1], limits[2], np.nan])
    assert rr.upper_pd([2], trials=[2]).tolist() == [1]


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: rr.jeffreys_test([0, 1], [2.5, 40]), rr.InputError, "outside 0 to 1"),
        (lambda: rr.jeffreys_test([0, 2], [0.1, 0.1]), rr.InputError, "trials="),
        (lambda: rr.jeffreys_test(5, 0.1, trials=4), rr.InputError, "above trials"),
        (lambda: rr.jeffreys_test(0, 0.1, trials=0), rr.UndefinedError, "no obligor"),
        (lambda: rr.binomial_test(1, 0.1, trials=4, correlation=12), rr.InputError, "correlation is 12"),
        (lambda: rr.normal_test([0, 1], [0.1, 0.1], period=[1]), rr.InputError, "period has 1 rows"),
        (lambda: rr.normal_test([0, 1], [0.1, 0.1], period=[1, 1]), rr.UndefinedError, "two periods"),
        (lambda: rr.normal_test([0] * 3, [0.1] * 3, period=[1, 2, 3]), rr.UndefinedError, "same distance"),
        (lambda: rr.hosmer_lemeshow_test([0, 1], [0, 0.5], grade=[1, 2]), rr.UndefinedError, "0 or 1"),
        (lambda: rr.spiegelhalter_test([0, 1], [0.5, 0.5]), rr.UndefinedError, "0.5"),
        (lambda: rr.upper_pd([0, 0], trials=[5]), rr.InputError, "trials has 1 rows"),
        (lambda: rr.upper_pd([0, 0], trials=[5, 5], level=90), rr.InputError, "level is 90"),
    ],
)
def test_what_cannot_be_tested_says_why(call, error, words):
    with pytest.raises(error, match=words):
        call()


@pytest.mark.parametrize("factor", [-2, 0, 2])
def test_a_year_moves_the_slope_and_the_accuracy_ratio_about_as_foreseen(factor):
    pds, n = np.geomspace(0.0003, 0.2, 12), 1e6 * stats.norm.pdf(np.linspace(-2, 2, 12))
    pd_of_year = stats.norm.cdf((stats.norm.ppf(pds) - np.sqrt(0.12) * factor) / np.sqrt(0.88))
    slope = credit.slope_in_year(n @ pds / n.sum(), n @ pd_of_year / n.sum(), 0.12)
    fitted = np.polyfit(special.logit(pds), special.logit(pd_of_year), 1, w=np.sqrt(n * pd_of_year))[0]
    assert slope == pytest.approx(fitted, rel=0.05)
    usual, this_year = (rr.accuracy_ratio((n * each).round(), pds, trials=n.round()) for each in (pds, pd_of_year))
    assert credit.accuracy_ratio_at(slope, usual) == pytest.approx(this_year, abs=0.02)
