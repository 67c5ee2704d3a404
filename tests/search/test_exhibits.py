import numpy as np
import pandas as pd
import pytest

import riskrank as rr

ROWS = 30_000
FREQUENCY = {"target": "frequency", "claims": "claims", "exposure": "exposure"}
PREMIUM = {"target": "pure-premium", "loss": "loss", "claims": "claims", "exposure": "exposure"}


@pytest.fixture(scope="module")
def book():
    """``blind`` misses that young drivers of petrol cars have twice the claims."""
    random = np.random.default_rng(7)
    book = pd.DataFrame(
        {
            "fuel": random.choice(["diesel", "petrol"], ROWS),
            "age": random.integers(18, 90, ROWS),
            "region": random.choice(list("ABCD"), ROWS),
            "exposure": random.uniform(0.05, 1, ROWS),
            "blind": 0.25 * random.lognormal(0, 0.6, ROWS),
            "severity": random.uniform(800, 1200, ROWS),
        }
    )
    book["true"] = book.blind * np.where((book.fuel == "petrol") & (book.age <= 30), 2, 1)
    book["claims"] = random.poisson(book.true * book.exposure)
    return book.assign(loss=random.gamma(2 * book.claims, book.severity / 2))


def raised(result, code):
    return [each for each in result.to_dict()["findings"] if each["code"] == code]


def has_passed(result, code, model):
    return any((each["code"], each["model"]) == (code, model) for each in result.to_dict()["checks_passed"])


def cells(result):
    return (
        result.tables["mispricing"]
        .to_pandas()[["model", "factor", "level", "other_factor", "other_level"]]
        .values.tolist()
    )


def test_the_search_names_the_cell_and_what_it_left_out(book, tmp_path):
    result = rr.validate(book, **FREQUENCY, predicted=["blind", "true"], search=True, ignore="severity")
    assert cells(result) == [["blind", "fuel", "petrol", "age", "up to 30"]]
    inside = book[(book.fuel == "petrol") & (book.age <= 30)]
    excess = inside.claims.sum() - inside.blind @ inside.exposure * book.claims.sum() / (book.blind @ book.exposure)
    (finding,) = raised(result, "mispriced_cells")
    assert finding["stake"] == pytest.approx(excess)
    assert f"where fuel is petrol and age is up to 30 (claims are {excess:.0f} above expected)" in finding["message"]
    assert "blind is underpriced by" in finding["message"]
    assert has_passed(result, "mispriced_cells", "true")
    assert not raised(result, "not_searched")
    searched = result.to_dict()["search"]
    assert searched["columns"] == ["fuel", "age", "region"]
    assert searched["left_out"]["loss"] == "an outcome"
    result.save(tmp_path / "result.json")
    rr.load(tmp_path / "result.json").save(tmp_path / "result.html")
    assert "Relative A/E by fuel and age: blind" in (tmp_path / "result.html").read_text()


def test_by_columns_are_searched_unasked_and_credit_speaks_of_pd(book):
    loans = book.assign(bad=book.claims > 0, pd=1 - np.exp(-book.blind * book.exposure))
    result = rr.validate(loans, target="event", outcome="bad", predicted="pd", by=["fuel", "age"])
    assert cells(result) == [["pd", "fuel", "petrol", "age", "up to 30"]]
    assert "pd has its PD too low by" in raised(result, "mispriced_cells")[0]["message"]


def test_one_huge_loss_neither_makes_a_cell_nor_hides_one(book):
    book = book.assign(rate=book.blind * book.severity)
    book.loc[book.index[(book.region == "A") & (book.age > 60) & (book.claims > 0)][0], "loss"] = 5e6
    result = rr.validate(book, **PREMIUM, predicted="rate", by=["fuel", "age", "region"])
    assert cells(result) == [["rate", "fuel", "petrol", "age", "up to 30"]]


def test_a_small_book_says_that_it_was_not_searched(book):
    result = rr.validate(book[:100], **FREQUENCY, predicted="blind", search=True)
    assert raised(result, "not_searched")
    assert not has_passed(result, "mispriced_cells", "blind")
    assert len(result.tables["mispricing"]["other_level"]) == 0


def test_the_french_file(shared):
    options = {"target": "frequency", "claims": "claim_count", "exposure": "exposure", "predicted": "freq_glm"}
    result = rr.validate(shared / "data/fremtpl2_holdout.parquet", **options, search=True)
    found = [tuple(cell[1:]) for cell in cells(result)]
    assert found[:2] == [("vehicle_age", "0", "fuel", "Diesel"), ("vehicle_age", "0", "fuel", "Regular")]
    assert result.tables["mispricing"]["relative"][:2] == pytest.approx([0.61, 1.38], abs=0.005)
    assert ("bonus_malus", "over 100") in [cell[2:] for cell in found]
    assert not [cell for cell in found if "R91" in cell]
    assert result.tables["exposure_lengths"]["relative"][0] > 3


def test_the_one_way_table_agrees_with_a_group_by(book):
    book = book.assign(rate=book.blind * book.severity, tariff=400.0, w=1.0 + (book.region == "A"))
    options = {"predicted": "rate", "premium": "tariff", "weight": "w", "by": "age", "edges": "age=25,35,65"}
    table = rr.validate(book, **PREMIUM, **options).tables["segments"]
    amounts = book.assign(expected=book.rate * book.exposure, premium=book.tariff * book.exposure)
    amounts = amounts[["exposure", "loss", "expected", "premium"]].mul(book.w, axis=0)
    sums = amounts.groupby(np.searchsorted([25, 35, 65], book.age, "right")).sum()
    assert table["level"].tolist() == ["under 25", "25 to 34", "35 to 64", "65 and over"]
    for name, column in sums.assign(loss_ratio=sums.loss / sums.premium).rename(columns={"loss": "actual"}).items():
        np.testing.assert_allclose(table[name], column)
    np.testing.assert_allclose(table["adjustment"], table["credibility"] * (table["relative"] - 1))


def test_credibility_moves_rates_toward_the_truth_and_ignores_chance(book):
    table = rr.validate(book, **FREQUENCY, predicted=["blind", "true"], by="age").tables["segments"].to_pandas()
    young = table[table.level == "21 to 30"].set_index("model")
    assert young.credibility["blind"] > 0.9
    assert young.adjustment["blind"] == pytest.approx(1.5 / (book.true.sum() / book.blind.sum()) - 1, abs=0.1)
    assert table[table.model == "true"].adjustment.abs().max() < 0.03


def test_codes_stay_labels(shared):
    options = {"target": "event", "outcome": "bad", "predicted": "pd", "by": "industry", "codes": "industry"}
    assert len(rr.validate(shared / "inputs/numeric_codes.csv", **options).tables["segments"]) == 24


def test_short_policies_are_checked_apart(book):
    ended = book.assign(exposure=np.where(book.claims > 0, book.exposure / 2, book.exposure), w=0.3)
    result = rr.validate(ended, **FREQUENCY, predicted="true", weight="w")
    table, (finding,) = result.tables["exposure_lengths"], raised(result, "short_policies")
    shortest = ended[ended.exposure <= float(table["band"][0].removeprefix("up to "))]
    ratios = [rows.claims.sum() / (rows.true @ rows.exposure) for rows in (shortest, ended)]
    assert f"{ratios[0] / ratios[1]:.2f} times" in finding["message"]
    assert has_passed(rr.validate(book, **FREQUENCY, predicted="true"), "short_policies", "true")


def test_where_the_challenger_loses(book):
    noise = np.random.default_rng(8).lognormal(0, 1, ROWS)
    book = book.assign(champion=book.true * noise, challenger=np.where(book.region == "B", 0.25 * noise, book.true))
    result = rr.validate(book, **FREQUENCY, predicted=["champion", "challenger", "true"], by="region")
    (finding,) = raised(result, "challenger_loses")
    assert "challenger ranks clearly worse than champion where region is B" in finding["message"]
    assert has_passed(result, "challenger_loses", "true")
    alone = rr.validate(book[book.region == "B"], **FREQUENCY, predicted=["champion", "challenger"])
    whole = alone.tables["comparisons"].to_pandas().set_index("measure").loc["lorenz_gini"]
    gain = result.tables["gains"].to_pandas().set_index(["model", "level"]).loc["challenger", "B"]
    assert [gain[name] for name in ("value", "low", "high")] == pytest.approx([whole.value, whole.low, whole.high])


def test_the_parts_of_a_product_multiply_to_its_level(book):
    book = book.assign(many=book.true * 1.25, small=book.severity * 0.8)
    result = rr.validate(book, **PREMIUM, predicted=["true*severity", "small*many"], by="fuel")
    table = result.tables["components"].to_pandas()
    np.testing.assert_allclose(table["count"] * table.paid * table["size"], table.actual_to_expected)
    count = rr.validate(book, **FREQUENCY, predicted="many").models["many"].measures["actual_to_expected"]
    assert table.loc[3, ["count", "count_low", "count_high"]].tolist() == pytest.approx(
        [count.value, count.low, count.high]
    )
    petrol = book[book.fuel == "petrol"]
    assert table["count"][5] == pytest.approx(petrol.claims.sum() / (petrol.many @ petrol.exposure))
    assert [each["model"] for each in raised(result, "errors_cancel")] == ["small*many"]
    assert has_passed(result, "errors_cancel", "true*severity")
    assert not raised(result, "nil_claims_cancel")


def test_nil_claims_hide_an_error_of_size(book):
    book = book.assign(loss=book.loss * (book.index % 4 > 0) / 0.75)
    (finding,) = raised(rr.validate(book, **PREMIUM, predicted="true*severity"), "nil_claims_cancel")
    assert f"{book.claims[book.loss == 0].sum() / book.claims.sum():.0%} of claims have no loss" in finding["message"]


def test_a_product_of_other_things_is_not_split(book):
    book = book.assign(rate=book.true * book.severity, trend=1.05)
    assert not len(rr.validate(book, **PREMIUM, predicted="rate*trend").tables.get("components", ()))


def test_each_sample_stands_apart(shared):
    options = {"target": "event", "outcome": "bad", "predicted": "pd", "split": "part", "holdout": "oot"}
    result = rr.validate(shared / "inputs/three_samples.csv", **options)
    table = result.tables["samples"]
    assert dict(zip(table["sample"], table["auc"], strict=True)) == {"train": 1, "test": 0.5, "oot": 0.75}
    assert result.models["pd"].training.measures["auc"].value == 1


def test_psi_and_the_gap_between_samples(book):
    book = book.assign(part=np.select([book.index < 9000, book.age > 50], ["dev", "later"], "test"))
    book["leaky"] = book.true * np.where(book.part == "dev", 1 + book.claims, 1)
    result = rr.validate(book, **FREQUENCY, predicted=["true", "leaky"], split="part", holdout="test", by="fuel")
    first, later = (book[book.part == name] for name in ("dev", "later"))
    weights = {"reference_weight": first.exposure, "current_weight": later.exposure}
    assert result.tables["samples"]["psi"][1] == pytest.approx(rr.psi(first.true, later.true, **weights))
    assert result.tables["sample_psi"]["psi"][0] == pytest.approx(rr.psi(first.fuel, later.fuel, **weights))
    assert [each["model"] for each in raised(result, "training_gap")] == ["leaky"]
    assert not raised(result, "no_training")
    assert raised(rr.validate(later, **FREQUENCY, predicted="true", split="part", holdout="later"), "no_training")


@pytest.mark.parametrize(("times", "words"), [(0, "priced at zero"), (0.01, "underpriced by")])
def test_a_cell_that_expects_next_to_nothing_is_named_alone(book, times, words):
    book = book.assign(rate=book.true * np.where(book.region == "C", times, 1)).drop(columns=["true", "blind"])
    result = rr.validate(book, **FREQUENCY, predicted="rate", search=True)
    assert cells(result) == [["rate", "region", "C", None, None]]
    assert words in raised(result, "mispriced_cells")[0]["message"]


def test_a_level_that_the_segments_flag_is_listed_but_not_said_twice(book):
    book = book.assign(rate=book.true * np.where(book.region == "C", 0.5, 1))
    result = rr.validate(book, **FREQUENCY, predicted="rate", by="region")
    assert cells(result) == [["rate", "region", "C", None, None]]
    assert raised(result, "segment_level")
    assert not raised(result, "mispriced_cells")
    assert not has_passed(result, "mispriced_cells", "rate")
