import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2_contingency, entropy

import riskrank as rr
from riskrank.measures.stability import shift_p


def divergence(before, after):
    """PSI is the sum of the two Kullback-Leibler divergences."""
    return entropy(before, after) + entropy(after, before)


@pytest.mark.parametrize("seed", range(5))
def test_weights_blanks_and_edges_match_a_plain_count(seed):
    random = np.random.default_rng(seed)
    values = [np.where(random.random(400) < 0.1, np.nan, random.integers(0, 9, 400)) for _ in range(2)]
    weights = [random.random(400) for _ in range(2)]
    sums = [
        np.bincount(np.where(np.isnan(x), 3, (x >= 2) * 1 + (x >= 5)), w) for x, w in zip(values, weights, strict=True)
    ]
    options = {"edges": [5, 2], "reference_weight": weights[0], "current_weight": weights[1]}
    assert rr.psi(*values, **options) == pytest.approx(divergence(*sums))
    table = rr.psi_table(*values, **options)
    assert table.band.tolist() == ["under 2", "2 to 5", "5 and over", "(missing)"]
    assert table.current_share == pytest.approx(sums[1] / sums[1].sum())


@pytest.mark.parametrize(
    "draw", [lambda random: random.normal(size=300), lambda random: random.choice(list("abc"), 300)]
)
def test_whole_weights_are_repeated_rows(draw):
    random = np.random.default_rng(1)
    before, after, (first, second) = draw(random), draw(random), random.integers(0, 4, (2, 300))
    repeated = rr.psi(before.repeat(first), after.repeat(second))
    assert rr.psi(before, after, reference_weight=first, current_weight=second) == pytest.approx(repeated)


@pytest.mark.parametrize("kind", [list, pd.Series, lambda values: pd.Series(values, dtype="string")])
def test_blank_labels_are_a_band(kind):
    assert rr.psi(kind(["a", "a", "a", None]), kind(["a", None])) == pytest.approx(divergence([3, 1], [1, 1]))


def test_a_band_that_is_empty_on_one_side_is_named():
    with pytest.raises(rr.UndefinedError, match=r"\(missing\).* empty in the reference"):
        rr.psi([1, 2], [1, 2, None])
    assert rr.psi_table([1, 2], [1, 2, None]).psi[-1] == np.inf


def test_edges_are_refused_for_labels():
    with pytest.raises(rr.InputError, match="labels"):
        rr.psi(["a"], ["a"], edges=[1])


def test_the_evidence_is_pearsons_test():
    counts = np.array([[30.0, 50, 20], [25, 20, 35]])
    assert shift_p(*counts, *counts.sum(axis=1)) == pytest.approx(chi2_contingency(counts).pvalue)
