"""Concentration and migration, against their definitions cell by cell."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import riskrank as rr


def matrix(seed):
    return np.random.default_rng(seed).integers(1, 30, (5, 7))


@pytest.mark.parametrize("seed", range(5))
def test_concentration_against_its_definition(seed):
    counts = matrix(seed)[0]
    shares, found = counts / counts.sum(), rr.concentration(counts, reference_cv=0.4)
    assert found.cv == pytest.approx(stats.variation(counts))
    assert found.herfindahl == pytest.approx(1 + np.log(shares @ shares) / np.log(7))
    assert rr.concentration(counts[::-1] * 2.5, reference_cv=0.4) == pytest.approx(found)
    assert rr.concentration(counts, reference_cv=found.cv).p == 0.5


def test_concentration_counts_empty_grades_and_spans_0_to_1():
    assert rr.concentration([5, 3, 2, 0]).herfindahl == pytest.approx(0.302036, abs=1e-6)
    assert rr.concentration([4, 4, 4], reference_cv=0.2) == (0, 0, 1)
    assert rr.concentration([0, 9, 0]).herfindahl == pytest.approx(1)


@pytest.mark.parametrize("seed", range(5))
def test_migration_against_its_definition(seed):
    counts = matrix(seed)
    moves = [(i, j) for i, j in itertools.product(range(5), repeat=2) for _ in range(counts[i, j])]
    for bandwidth, sign in ((rr.upper_bandwidth, 1), (rr.lower_bandwidth, -1)):
        own = [(i, j) for i, j in moves if np.sign(j - i) == sign]
        assert bandwidth(counts) == pytest.approx(sum(abs(i - j) for i, j in own) / sum(max(4 - i, i) for i, _ in own))
    found = rr.migration_test(counts)
    for i, j in itertools.permutations(range(5), 2):
        ends = np.arange(7).repeat(counts[i])
        nearer_less_farther = (ends == j - np.sign(j - i)) * 1.0 - (ends == j)
        z = nearer_less_farther.mean() / stats.sem(nearer_less_farther, ddof=0)
        assert (found.z[i, j], found.p[i, j]) == pytest.approx((z, stats.norm.cdf(z)))
    assert np.isnan(found.p.diagonal()).all()


def test_reversing_the_scale_swaps_upgrades_and_downgrades():
    counts = matrix(0)[:, :5]
    assert rr.upper_bandwidth(counts) == rr.lower_bandwidth(counts[::-1, ::-1])
    np.testing.assert_allclose(rr.migration_test(counts).p, rr.migration_test(counts[::-1, ::-1]).p[::-1, ::-1])


def test_cells_without_variance_are_not_tested():
    assert np.isnan(rr.migration_test([[0, 1, 0], [0, 0, 0], [0, 0, 7]]).p).all()


def test_a_cross_table_is_taken_only_if_its_columns_follow_its_rows():
    assert rr.upper_bandwidth(pd.crosstab(list("AABB"), list("ABBD"))) == 1
    with pytest.raises(rr.InputError, match="reindex"):
        rr.upper_bandwidth(pd.crosstab(list("AACC"), list("ABCD")))


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: rr.concentration([5]), rr.UndefinedError, "two grades"),
        (lambda: rr.concentration([5, -1]), rr.InputError, "negative"),
        (lambda: rr.concentration([5, 1], reference_cv=-1), rr.InputError, "reference_cv"),
        (lambda: rr.upper_bandwidth([[3, 0], [1, 2]]), rr.UndefinedError, "downgraded"),
        (lambda: rr.upper_bandwidth([[3], [1]]), rr.InputError, "a column for every grade"),
        (lambda: rr.upper_bandwidth([[3, 1], [1]]), rr.InputError, "a column for every grade"),
        (lambda: rr.migration_test([[0.9, 0.1], [0.2, 0.8]]), rr.InputError, "not their share"),
        (lambda: rr.migration_test([[1, None], [2, 8]]), rr.InputError, "missing"),
    ],
)
def test_what_cannot_be_tested_says_why(call, error, words):
    with pytest.raises(error, match=words):
        call()
