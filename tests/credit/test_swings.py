"""With a correlation, a good or bad year raises no finding against a right long-run PD, and a real fault still does."""

import numpy as np
from scipy.special import ndtr, ndtri

PDS = np.geomspace(0.001, 0.2, 8)
OBLIGORS = 20_000


def in_year(factor):
    return ndtr((ndtri(PDS) - np.sqrt(0.12) * factor) / np.sqrt(0.88))


def rows(rates, *more):
    return [(at, pd, OBLIGORS, round(OBLIGORS * rates[at]), *more) for at, pd in enumerate(PDS)]


def test_a_good_year_steepens_the_slope(review, found):
    assert "too_flat" in found(review(rows(in_year(1.5))))
    assert "too_flat" not in found(review(rows(in_year(1.5)), correlation=0.12))
    assert "too_spread" in found(review(rows(PDS**0.6 / 2.5), correlation=0.12))


def test_a_bad_year_lowers_the_gini(review, found):
    earlier = [row for year, factor in enumerate([1, 0.5, 0.8], 2021) for row in rows(in_year(factor), year)]
    swinging, weakened = earlier + rows(in_year(-2), 2024), earlier + rows(PDS**0.5 / 4, 2024)
    codes = {"period_fall", "period_ranking"}
    assert codes <= found(review(swinging, period="year")).keys()
    assert not codes & found(review(swinging, period="year", correlation=0.12)).keys()
    assert codes <= found(review(weakened, period="year", correlation=0.12)).keys()
