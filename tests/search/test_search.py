from itertools import combinations, product

import numpy as np
import pytest
from scipy.stats import binom

from riskrank.engines.memory import MemoryRows
from riskrank.inputs.book import Factor
from riskrank.ranking.edges import histograms
from riskrank.search import sums
from riskrank.search.axes import axes_of
from riskrank.search.cells import worst_cell
from riskrank.search.screening import IS_CONSTANT, IS_EXPOSURE, IS_OUTCOME, IS_PREDICTION, screen
from riskrank.search.stepwise import Evidence, search
from riskrank.targets import FREQUENCY, SEVERITY

ROWS = 40_000
LEVELS = {"region": tuple("ABCDEFGH"), "fuel": ("diesel", "petrol"), "doors": ("2", "3", "4", "5", "(missing)")}


@pytest.fixture
def book():
    random = np.random.default_rng(1)
    columns = {name: random.integers(0, len(levels), ROWS) for name, levels in LEVELS.items()}
    columns |= {"age": random.integers(18, 90, ROWS), "value": random.lognormal(9, 1, ROWS)}
    return columns | {"model": random.uniform(0.1, 0.3, ROWS), "exposure": np.ones(ROWS), "count": np.ones(ROWS)}


def with_claims(book, times=1.0):
    return book | {"actual": np.random.default_rng(2).poisson(book["model"] * book["exposure"] * times)}


def prepared(book, names=("region", "fuel", "doors", "age", "value"), batch_rows=9000):
    rows = MemoryRows({name: np.asarray(column, float) for name, column in book.items()}, batch_rows)
    factors = [Factor(name, name, LEVELS.get(name)) for name in names]
    return rows, axes_of(factors, histograms(rows, [name for name in names if name not in LEVELS]))


def cells_of(book, least_dispersion=1.0, **more):
    rows, axes = prepared(book, **more)
    sizes = screen(rows, axes, (), "actual", "model", FREQUENCY).sizes
    claims = float(book["count"] @ (book["actual"] > 0))
    return search(rows, sizes, Evidence("actual", claims, {"model": least_dispersion}))["model"]


def named(cells):
    return [(cell.factor, cell.level, cell.other_factor, cell.other_level) for cell in cells]


def test_sums_agree_with_a_plain_count_however_many_passes_they_take(book, monkeypatch):
    monkeypatch.setattr(sums, "_MOST_SUMS", 2000)
    rows, axes = prepared(with_claims(book))
    crossings = [*((axis, None) for axis in axes), *combinations(axes, 2)]
    names = ["model", "exposure", "value", "age", "actual"]
    tables = sums.table_sums(rows, crossings, names, lambda batch: [batch[name] for name in names], 5)
    for crossing, table in zip(crossings, tables, strict=True):
        slots = tuple(
            0 if not axis else np.searchsorted(axis.bands.edges, book[axis.name]) if axis.bands else book[axis.name]
            for axis in crossing
        )
        plain = np.zeros(table.shape)
        np.add.at(plain, slots, np.column_stack([rows.data[name] for name in names]))
        np.testing.assert_allclose(table, plain)


def test_the_worst_cell_is_the_one_with_the_least_exact_adjusted_p(book):
    _, (region, _, doors, *_) = prepared(book)
    for seed in range(6):
        random = np.random.default_rng(seed)
        expected = random.uniform(100, 200, (8, 5))
        times = np.ones((8, 5))
        times[seed % 8, seed % 3 : seed % 3 + 1 + seed % 2] = 0.5 + seed % 2
        actual = random.poisson(expected * times)
        table = np.dstack([actual, expected, actual, expected])

        def adjusted(down, across, actual=actual, expected=expected):
            runs = slice(*down[0]), slice(*across[0])
            law = binom(actual.sum(), expected[runs].sum() / expected.sum())
            return min(law.cdf(actual[runs].sum()), law.sf(actual[runs].sum() - 1)) / down[1] / across[1], runs

        conditions = (zip(*axis.conditions, strict=True) for axis in (region, doors))
        _, runs = min((adjusted(*each) for each in product(*conditions)), key=lambda found: found[0])
        assert worst_cell((region, doors), table, 1.0, 1.0, 30.0, -50.0).runs == runs


def test_the_chances_of_a_column_add_up_to_one(book):
    for axis in prepared(book)[1]:
        assert axis.conditions[1].sum() == pytest.approx(1)


def test_a_true_model_has_no_cell(book):
    assert cells_of(with_claims(book, 1.3)) == []


def test_a_pair_is_named_once_with_the_figures_of_its_rows(book):
    inside = (book["fuel"] == 1) & (book["age"] <= 30)
    book = with_claims(book, 1 + 0.8 * inside)
    (cell,) = cells_of(book)
    assert named([cell]) == [("fuel", "petrol", "age", "up to 30")]
    assert (cell.actual, cell.expected) == pytest.approx((book["actual"] @ inside, book["model"] @ inside))
    assert cell.relative == pytest.approx(cell.actual / cell.expected * book["model"].sum() / book["actual"].sum())
    assert cell.relative_low < cell.relative < cell.relative_high
    assert cell.grid.relative[1][cell.grid.columns.index("up to 30")] == pytest.approx(cell.relative)


def test_one_column_is_preferred_and_cells_come_by_what_is_at_stake(book):
    times = np.where(book["region"] == 2, 0.2, 1) * np.where(book["age"] > 60, 1.6, 1) * (1 + (book["doors"] == 4) / 5)
    assert named(cells_of(with_claims(book, times))) == [
        ("age", "over 60", None, None),
        ("region", "C", None, None),
        ("doors", "(missing)", None, None),
    ]


def test_a_range_of_listed_numbers(book):
    assert named(cells_of(with_claims(book, 1 + (book["doors"] < 2) / 2))) == [("doors", "2 to 3", None, None)]


def test_a_few_rows_with_many_claims_make_no_cell(book):
    book = with_claims(book)
    book["actual"][np.flatnonzero((book["region"] == 0) & (book["fuel"] == 0))[:6]] = 40
    assert cells_of(book) == []


def test_one_bad_fleet_makes_no_cell_once_it_is_known_to_be_one(book):
    fleet = (book["region"] == 0) & (book["doors"] == 0)
    book = with_claims(book, 1 + fleet)
    assert cells_of(book)
    assert cells_of(book | {"cluster": np.where(fleet, -1, np.arange(ROWS))}) == []


def test_rows_that_repeat_a_policy_and_its_claim_make_no_cell(book):
    book = with_claims(book)
    repeated = np.flatnonzero((book["region"] == 0) & (book["doors"] == 0) & (book["actual"] == 1))[:12].repeat(8)
    book = {name: np.append(column, column[repeated]) for name, column in book.items()}
    assert cells_of(book) == []
    assert cells_of(book | {"model": book["model"] + np.arange(len(book["model"])) * 1e-12})


def test_the_ties_of_a_tariff_are_not_taken_for_repeats(book):
    book = with_claims(book | {"model": book["model"].round(1)}, 1 + 0.8 * (book["region"] == 0) * (book["doors"] == 0))
    assert named(cells_of(book)) == [("region", "A", "doors", "2")]


def test_the_scale_of_weights_and_the_order_of_rows_change_nothing(book):
    book = with_claims(book, 1 + (book["fuel"] == 1) * (book["value"] > 20_000))
    order = np.random.default_rng(3).permutation(ROWS)
    weighted = book | {name: book[name] * 7.0 for name in ("actual", "exposure")}
    cells, others = cells_of(book), cells_of({name: column[order] for name, column in weighted.items()}, 7.0)
    assert named(cells) == named(others) == [("fuel", "petrol", "value", "over 20,000")]
    assert others[0].p == pytest.approx(cells[0].p, rel=1e-6, abs=0)


def test_many_labels_are_pooled_and_the_pool_is_no_cell(book):
    _, (region, *_) = prepared(book)
    pooled = region.grouped(np.array([5.0, 1, 0, 9, 2, 8, 1, 1]), most=4)
    assert [pooled.describe(slot, slot + 1) for slot in range(pooled.size)] == ["A", "D", "F", "(others)"]
    assert pooled.conditions[0].tolist() == [[0, 1], [1, 2], [2, 3]]


def test_outcomes_and_predictions_are_left_out_and_rating_factors_are_not(book):
    book, random = with_claims(book), np.random.default_rng(4)
    others = {
        "paid": book["actual"] * random.lognormal(7, 1, ROWS) * (random.random(ROWS) < 0.7),
        "notified": book["actual"] + (random.random(ROWS) < 0.02),
        "closed_on": np.where(book["actual"] > 0, random.integers(1, 365, ROWS), np.nan),
        "second": book["model"] * random.lognormal(0, 0.1, ROWS),
        "sevGlm": random.lognormal(7, 1, ROWS),
        "one": np.ones(ROWS),
        "driver": np.log(book["model"]),
        "uniform": (book["model"] - 0.1) * 5,
        "model_year": random.integers(1990, 2025, ROWS),
    }
    rows, axes = prepared(book | others, names=["region", "age", *others])
    assert screen(rows, axes, (), "actual", "model", FREQUENCY).left_out == {
        **dict.fromkeys(["paid", "notified", "closed_on"], IS_OUTCOME),
        **dict.fromkeys(["second", "sevGlm"], IS_PREDICTION),
        "one": IS_CONSTANT,
    }
    assert "paid" not in screen(rows, axes, ["paid"], "actual", "model", FREQUENCY).left_out


def test_days_of_cover_are_the_exposure(book):
    days = np.random.default_rng(6).integers(1, 366, ROWS)
    rows, axes = prepared(with_claims(book | {"days": days, "exposure": days / 365}), names=["age", "region", "days"])
    assert screen(rows, axes, (), "actual", "model", FREQUENCY).left_out == {"days": IS_EXPOSURE}


def test_a_restated_loss_is_left_out_where_every_row_has_one(book):
    loss = np.random.default_rng(5).gamma(2, 1, ROWS)
    rows, axes = prepared(book | {"actual": loss, "net": loss * 900}, names=["age", "net"])
    assert screen(rows, axes, (), "actual", "model", SEVERITY).left_out == {"net": IS_OUTCOME}


def test_the_p_of_a_cell_is_close_to_the_exact_mid_p(book):
    _, (region, *_) = prepared(book)
    for own in (15, 25, 80, 95):
        actual, expected = np.array([own, *[50.0] * 7]), np.full(8, 50.0)
        table = np.column_stack([actual, expected, actual, expected])[:, None]
        found, law = worst_cell((region, None), table, 1.0, 1.0, 30.0, -50.0), binom(actual.sum(), 1 / 8)
        exact = 2 * min(law.cdf(own), law.sf(own - 1)) - law.pmf(own)
        assert np.log(found.p / 8) == pytest.approx(np.log(exact), rel=0.05)


def test_a_column_of_two_levels_takes_less_of_the_false_alarms_than_one_of_eight(book):
    book = with_claims(book, 1 + (book["region"] == 0) / 2)
    (alone,), (with_fuel,), (with_age,) = (cells_of(book, names=["region", *more]) for more in ([], ["fuel"], ["age"]))
    assert alone.p / with_fuel.p == pytest.approx(0.15 * 5 / 7)
    assert alone.p / with_age.p == pytest.approx(0.15 / 2)


@pytest.mark.parametrize(("excess_of_the_oldest", "ages"), [(0.1, None), (-0.2, "up to 80")])
def test_a_second_column_must_clearly_add_something(book, excess_of_the_oldest, ages):
    times = 1 + (book["region"] == 0) * np.where(book["age"] > 80, excess_of_the_oldest, 0.4)
    (cell,) = cells_of(book | {"actual": book["model"] * times}, names=["region", "age"])
    assert (cell.level, cell.other_level) == ("A", ages)
