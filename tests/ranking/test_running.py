"""One ordering with running sums gives every level of every factor what all its pairs of rows give."""

import numpy as np
import pytest

from riskrank.engines.memory import MemoryRows
from riskrank.ranking.bundles import MOST_CELLS, MOST_FACTORS, Bundle, bundled, totals_by
from riskrank.ranking.levels import Levels
from riskrank.ranking.running import CellRanking

ROWS = 90
BUNDLE = Bundle(tuple(Levels(f"factor {at}", count) for at, count in enumerate((1, 2, 3, 40, 5))))


def book(seed):
    random = np.random.default_rng(seed)
    key = random.random(ROWS).round((0, 1, 2, 9)[seed % 4])
    weight = random.uniform(0, 2, ROWS) * (random.random(ROWS) < 0.95)
    columns = {"key": key, "actual": weight * (random.random(ROWS) < 0.3), "exposure": weight}
    columns |= {factor.column: random.integers(factor.count, size=ROWS) * 1.0 for factor in BUNDLE.factors}
    return columns | {"row": np.arange(float(ROWS))}


def ranked(columns, batch_rows):
    rows = BUNDLE.packed(MemoryRows(columns, batch_rows), ["key", "actual", "exposure", "row"])
    return CellRanking(rows, "key", BUNDLE)


@pytest.mark.parametrize("batch_rows", [1, 2, 7, ROWS])
@pytest.mark.parametrize("seed", range(8))
def test_every_cell_agrees_with_its_pairs_however_the_rows_are_sliced(seed, batch_rows):
    columns, names = book(seed), [f"term {factor.column}" for factor in BUNDLE.factors]
    ranking = ranked(columns, batch_rows)
    _, rows, gaps = ranking.revisit(
        lambda piece: (None, dict(zip(names, piece.terms, strict=True))), [], names, with_gaps=True
    )
    terms = {name: rows.data[name][rows.data["row"].argsort()] for name in names}
    for factor, span, name in zip(BUNDLE.factors, BUNDLE.spans, names, strict=True):
        for level, cell in enumerate(range(span.start, span.stop)):
            own = columns[factor.column] == level
            key, actual, exposure = (columns[name][own] for name in ("key", "actual", "exposure"))
            signs = np.sign(key[:, None] - key)
            found = ranking.expected[cell], ranking.balance[cell], ranking.expected_balance[cell]
            pairs = key @ exposure, actual @ signs @ exposure, (key * exposure) @ signs @ exposure
            assert found == pytest.approx(pairs, abs=1e-11)
            assert terms[name][own] == pytest.approx(
                actual * (signs @ exposure) - exposure * (signs @ actual), abs=1e-11
            )
            if actual.any() and (others := exposure - actual).any():
                shares = (signs >= 0) @ (actual / actual.sum() - others / others.sum())
                assert gaps[cell] == pytest.approx(np.abs(shares).max(), abs=1e-11)


@pytest.mark.parametrize("batch_rows", [7, ROWS])
def test_a_level_with_one_prediction_has_a_balance_of_exactly_zero(batch_rows):
    columns = book(3)
    ranking = ranked(columns | {"key": columns["factor 4"] * 0.1}, batch_rows)
    assert not ranking.balance[BUNDLE.spans[4]].any()
    assert not ranking.expected_balance[BUNDLE.spans[4]].any()


def test_totals_come_back_for_each_factor_bundled_or_not():
    columns, factors = book(0), [*BUNDLE.factors, Levels("row", MOST_CELLS + 1), BUNDLE.factors[2]]
    found = totals_by(MemoryRows(columns, 7), factors, ["actual"], lambda batch: [batch["actual"]])
    for factor, (totals,) in zip(factors, found, strict=True):
        assert totals == pytest.approx(np.bincount(columns[factor.column].astype(int), columns["actual"], factor.count))


def test_bundles_keep_the_factors_in_order_and_within_both_limits():
    counts = [2] * (MOST_FACTORS + 1) + [MOST_CELLS - 2, 1, MOST_CELLS]
    factors = [Levels(str(at), count) for at, count in enumerate(counts)]
    bundles = bundled(factors)
    assert [len(bundle.factors) for bundle in bundles] == [MOST_FACTORS, 2, 1, 1]
    assert [factor for bundle in bundles for factor in bundle.factors] == factors
