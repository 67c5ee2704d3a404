import numpy as np
import pyarrow.parquet as pq
import pytest

from riskrank.engines.memory import MemoryRows
from riskrank.ranking.edges import Bands, histograms

RANDOM = np.random.default_rng(0)
ROWS = 20_000
COLUMNS = {
    "age": RANDOM.integers(18, 95, ROWS).astype(float),
    "year": RANDOM.integers(1950, 2025, ROWS).astype(float),
    "latitude": RANDOM.normal(48.85, 0.01, ROWS),
    "income": RANDOM.lognormal(10, 2, ROWS),
    "signed": RANDOM.normal(size=ROWS),
    "negative": -RANDOM.lognormal(size=ROWS),
    "tiny": RANDOM.random(ROWS) * 1e-30,
    "huge": RANDOM.uniform(1, 1.79, ROWS) * -1e308,
    "with a code for unknown": np.append(RANDOM.random(ROWS - 5), [99_999_999] * 5),
    "with gaps": np.append(RANDOM.random(ROWS - 3), [np.nan, np.inf, -np.inf]),
}


def bands_of(values, exposure=None, most=12, batch_rows=4096):
    exposure = np.ones(len(values)) if exposure is None else exposure
    rows = MemoryRows({"x": np.asarray(values, float), "exposure": exposure}, batch_rows)
    return histograms(rows, ["x"])["x"].bands(most)


@pytest.mark.parametrize("name", COLUMNS)
def test_bands_are_thin_in_the_tails_and_none_is_wide(name):
    bands = bands_of(COLUMNS[name])
    shares = np.bincount(bands.codes(COLUMNS[name]))[: len(bands.names)] / ROWS
    assert len(set(bands.names)) == len(shares) >= 11
    assert 0 < shares.min() <= max(shares[0], shares[-1]) < 0.05
    assert shares.max() < 0.25


@pytest.mark.parametrize("name", COLUMNS)
def test_bands_do_not_depend_on_the_order_or_batching_of_rows(name):
    exposure, order = np.full(ROWS, 0.1), np.random.default_rng(1).permutation(ROWS)
    assert bands_of(COLUMNS[name], exposure) == bands_of(COLUMNS[name][order], exposure, batch_rows=777)


def test_exposure_counts_as_repeated_rows():
    copies = np.where(COLUMNS["age"] > 60, 5, 1)
    assert bands_of(COLUMNS["age"], copies * 1.0) == bands_of(COLUMNS["age"].repeat(copies))


def test_codes_agree_with_bisection():
    bands, values = Bands((-1, 0, 0.5)), np.append(COLUMNS["signed"], [-1, 0, 0.5, np.inf, -np.inf])
    assert (bands.codes(values) == np.searchsorted(bands.edges, values)).all()
    assert bands.codes(np.array([np.nan])).tolist() == [4]
    assert (Bands(bands.edges, edges_open=True).codes(values) == np.searchsorted(bands.edges, values, "right")).all()


@pytest.mark.parametrize("values", [[7.5] * 3, [0.0] * 3, [np.nan] * 3])
def test_a_column_that_does_not_vary_is_one_band(values):
    assert bands_of(values).names == ("all",)


def test_a_value_that_most_rows_share_is_a_band():
    assert bands_of(np.append(np.zeros(ROWS * 50), COLUMNS["income"])).names[0] == "0"


def test_names():
    assert Bands((1999, 25_000), is_whole=True).names == ("up to 1999", "2000 to 25,000", "over 25,000")
    assert Bands((24.5, 30.5), is_whole=True).names[1] == "25 to 30"
    assert Bands((1, 2, 3), is_whole=True).name(1, 2) == "2 to 3"


def test_the_french_tails_stay_apart(shared):
    table = pq.read_table(shared / "data/fremtpl2_holdout.parquet")
    exposure = table["exposure"].to_numpy()
    assert bands_of(table["bonus_malus"].to_numpy(), exposure).names[-1] == "over 100"
    assert bands_of(table["vehicle_age"].to_numpy(), exposure).names[0] == "0"
