"""A part's relative A/E."""

import numpy as np
import pytest
from scipy.stats import binomtest

from riskrank.inference.relative import relative


@pytest.mark.parametrize("claims", [0, 3, 30, 100])
def test_counts_have_the_exact_binomial_limits(claims):
    found, exact = relative(claims, 50, 100, 250, 1), binomtest(claims, 100, 0.2)
    assert (found.low * 0.2, found.high * 0.2) == pytest.approx(exact.proportion_ci())
    sides = [binomtest(claims, 100, 0.2, alternative=side).pvalue for side in ("less", "greater")]
    assert found.p == pytest.approx(min(1, 2 * min(sides)))


def test_the_currency_does_not_matter():
    actual, expected = np.array([30.0, 70.0]), np.array([20.0, 80.0])
    assert np.allclose(relative(actual, expected, 100, 100, 2), relative(1e3 * actual, expected, 1e5, 100, 2e3))


def test_claims_where_none_were_expected_are_certain_evidence():
    found = relative(148, 0, 1000, 900, 1)
    assert (found.value, found.p) == (np.inf, 0)


def test_without_a_total_nothing_is_said():
    assert np.isnan(relative(0, 5, 0, 10, 1)).all()
    assert np.isnan(relative(5, 0, 10, 0, 1)).all()
