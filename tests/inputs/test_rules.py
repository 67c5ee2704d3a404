import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from riskrank.errors import InputError
from riskrank.inputs.loading import open_book
from riskrank.settings import Settings

DATA = {"y": [0, 1, 0, 1], "e": [1, 0.5, 0.25, 1], "p": [0.1, 0.2, 0.3, 0.4]}
FREQUENCY = Settings(target="frequency", claims="y", exposure="e", predicted=("p",))
EVENT = {"target": "event", "outcome": "y", "exposure": None}


def load(data=None, **options):
    with open_book(pa.table(DATA | (data or {})), replace(FREQUENCY, **options)) as book:
        return book


def column(book, key):
    return book.rows.data[key].tolist()


def notes(book):
    return {note.code: note for note in book.notes}


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ({}, {"exposure": None}, "--unit-exposure"),
        ({}, {"unit_exposure": True}, "contradict"),
        ({}, {"target": "severity"}, "needs --loss"),
        ({}, {"target": "event"}, "--predicted-as probability"),
        ({}, {"predicted": ("p", "P")}, "twice"),
        ({}, {"safer": ("e",)}, "Add it to --predicted"),
        ({}, {"split": "e"}, "needs --holdout"),
        ({}, {"split": "e", "holdout": "test"}, "'test' is not in column 'e'"),
        ({}, {"grade": "e"}, "--grade is for --target event"),
        ({}, EVENT | {"rows": "groups"}, "need --trials"),
        ({"e": [1, -0.5, 1, -1]}, {}, r"2 rows, first on row 2 \('-0.5'\).*--cluster"),
        ({"e": [0, 0, 0, 0]}, {}, "zero on every row"),
        ({"w": [1, 1, -1, 1]}, {"weight": "w"}, "'w' is negative on row 3"),
        ({"y": [0, 1, 0, -2]}, {}, "adds up to -1"),
        ({"y": [None, 1, None, 1]}, {"drop_missing": True}, "--blank-as-zero"),
        ({"p": [1, None, 1, 1]}, {}, "'p' has no value on row 2.*--drop-missing"),
        ({"p": [1, math.inf, 1, 1]}, {"drop_missing": True}, "not a finite number"),
        ({"p": [None] * 4}, {"drop_missing": True}, "leaves no rows"),
        ({"c": ["a", "", "b", "b"]}, {"cluster": "c"}, "'c' has no value on row 2"),
        ({"m": [1, 0, 1, 1]}, {"premium": "m"}, "premium above zero"),
        ({"y": [1, 2, 1, 2]}, EVENT, "neither 0 nor 1.*--event"),
        ({"y": ["good", "bad", "good", "bad"]}, EVENT, "--event"),
        ({"y": ["good", "bad", "good", "bda"]}, EVENT | {"event": ("bad",)}, "3 different values"),
        ({"y": ["good", "bad", "good", "bad"]}, EVENT | {"event": ("poor",)}, "'poor' is not in"),
        ({"n": [1, 0, 1, 1]}, EVENT | {"trials": "n"}, "above --trials on row 2"),
        ({"n": [9] * 4, "y": [0.1, 0, 0, 0]}, EVENT | {"trials": "n"}, "counts, not rates"),
        ({"d": [44940, 44941, 45000, 45301]}, {"period": "d"}, "'44940'.*counts of days"),
        ({}, EVENT | {"exposure": "e"}, "with --exposure.*--predicted-as"),
        ({"d": ["24/01/15", "23/12/31"] * 2}, {"period": "d"}, "--date-order ymd"),
        ({"d": ["03/04/2026"] * 4}, {"period": "d"}, "--date-order"),
        ({"d": ["2026-01-31"] * 3 + ["2026-02-31"]}, {"period": "d"}, "'2026-02-31' is not a date"),
    ],
)
def test_refusals(data, options, message):
    with pytest.raises(InputError, match=message):
        load(data, **options)


def test_untitled_totals_row():
    data = {"y": [1, 0] * 10, "e": [0.5] * 20, "p": [0.1] * 20}
    with pytest.raises(InputError, match="Row 21 is a totals row"):
        load({name: [*values, sum(values)] for name, values in data.items()})
    assert load({"y": [0, 1, 0, 1], "e": [1, 2, 3, 6]}).row_count == 4


@pytest.mark.parametrize("title", ["Portfolio", "All", None])
def test_total_of_a_few_grades(title):
    data = {"y": [1, 3, 4, 9, 17], "n": [90, 70, 50, 30, 240], "e": [1] * 5, "p": [0.1] * 5, "g": [*"ABCD", title]}
    with pytest.raises(InputError, match="Row 5 is a totals row"):
        load(data, **EVENT, trials="n", grade="g")


@pytest.mark.parametrize(("groups", "size"), [(1500, 3), (6, 1500)])
@pytest.mark.parametrize("step", [1, -1], ids=["below", "above"])
def test_subtotals(groups, size, step):
    rng, rows = np.random.default_rng(0), []
    for group in range(groups):
        own = rng.uniform(0.1, 1, (size, 2))
        rows += [*([*row, f"G{group}"] for row in own), [*own.sum(axis=0), f"G{group} Total"]][::step]
    data = dict(zip("yeg", zip(*rows, strict=True), strict=True)) | {"p": [1] * len(rows)}
    with pytest.raises(InputError, match="is a totals row"):
        load(data)


def test_a_label_with_total_in_it_is_no_subtotal():
    data = {"y": [0, 2, 0, 1, 0], "e": [0.3, 1, 0.4, 0.9, 0.6], "p": [1] * 5, "g": ["Casco total"] * 5}
    assert load(data).row_count == 5


@pytest.mark.parametrize(("kind", "expected"), [("rate", [0.1, 0, 0.1]), ("total", [0.1, 0.2, 0.4])])
def test_events_without_exposure_are_marked(kind, expected):
    book = load({"e": [1, 0, 0, 0.25]}, target="event", predicted_as=kind)
    assert (column(book, "at_risk"), column(book, "exposure")) == ([1, 0, 1], [1] * 3)
    assert column(book, "model_0") == pytest.approx(-np.expm1(-np.array(expected)))
    assert "at_risk" not in load(target="event", predicted_as=kind).rows.columns


def test_oddities_are_kept_and_noted():
    book = load({"y": [0, 3, -1, 1], "e": [0, 0, 1, 1], "p": [None, 1, 1, 1]})
    assert column(book, "actual") == [0, 3, -1, 1]
    assert np.isfinite(column(book, "model_0")).all()
    assert (notes(book)["zero_exposure"].rows, notes(book)["zero_exposure"].actual) == (1, 3)
    assert notes(book)["negative_actual"].actual == -1


def test_blanks_and_dropped_rows_are_accounted_for():
    data = {"y": [None, 2, 0, 1], "p": [1, None, 1, 1], "g": ["b", "a", None, "b"]}
    book = load(data, blank_as_zero=True, drop_missing=True, by=("g",))
    dropped = notes(book)["dropped_rows"]
    assert (book.row_count, dropped.rows, dropped.actual, dropped.exposure) == (3, 1, 2, 0.5)
    assert notes(book)["blank_as_zero"].rows == 1
    assert (book.segments[0].levels, column(book, "segment_0")) == (("b", "(missing)"), [0, 1, 0])


@pytest.mark.parametrize(
    ("outcomes", "event"),
    [
        (["No", "yes ", "N", "YES"], None),
        ([False, True, False, True], None),
        ([False, True, False, True], "1"),
        (["Good", "bad", "good", "Bad"], "BAD"),
        ([1.0, 2.0, 1.0, 2.0], "2"),
    ],
)
def test_outcomes(outcomes, event):
    book = load({"y": outcomes}, **EVENT, event=(event,) if event else ())
    assert (column(book, "actual"), column(book, "exposure")) == ([0, 1, 0, 1], [1] * 4)


def test_rate_becomes_probability():
    book = load({"y": [0, 2, 0, 1], "e": [1, 0.5, 0, 1]}, target="event", predicted_as="rate")
    assert (column(book, "actual"), column(book, "exposure")) == ([0, 1, 1], [1] * 3)
    assert column(book, "model_0") == pytest.approx(1 - np.exp([-0.1, -0.1, -0.4]))


def test_trials_unfold():
    book = load({"n": [5, 1, 0, 7]}, **EVENT, trials="n")
    assert (book.grain, book.row_count) == ("trials", 4)
    assert (column(book, "actual"), column(book, "count")) == ([0, 1, 1, 0], [5, 1, 1, 6])


def test_split():
    book = load({"s": ["train", "Test", "test", "valid"]}, split="s", holdout="test")
    assert (book.row_count, column(book, "holdout")) == (2, [0, 1, 1, 0])


@pytest.mark.parametrize(
    "labels",
    [["b", "a", "B ", "c"], ["7", "007", "7.0", "-7"], [2**60, 2**60 + 1, 2**60, 1], [0.0, 0.5, -0.0, 1e300]],
)
def test_clusters(labels):
    codes = column(load({"c": labels}, cluster="c"), "cluster")
    assert [codes.index(code) for code in codes] == [0, 1, 0, 3]
    assert np.isfinite(codes).all()


def test_groups_are_suspected():
    book = load({"y": [30, 12, 7, 1]})
    assert book.grain == "unclear"
    assert "--rows" in notes(book)["rows_unclear"].message
    assert load({"y": [30, 12, 7, 1]}, rows="groups").grain == "groups"


@pytest.mark.parametrize(
    ("values", "levels"),
    [
        ([10.0, 3.0, None, 2.5], ("2.5", "3", "10", "(missing)")),
        (["10", "3,0", "", "2,50"], ("2.5", "3", "10", "(missing)")),
        (["00123", "NA", "123", "R10"], ("00123", "123", "NA", "R10")),
        (["1.1", "1.10", "1.1", "1.2"], ("1.1", "1.10", "1.2")),
    ],
)
def test_levels(values, levels):
    assert load({"g": values}, by=("g",)).segments[0].levels == levels


def test_many_numbers_stay_numbers_unless_they_are_codes():
    data = {"y": [0, 1] * 15, "e": [1] * 30, "p": [1] * 30, "age": [None, *range(29)]}
    book = load(data | {"zip": [f"{code:05}" for code in range(30)]}, by=("age", "zip"))
    assert (book.segments[0].levels, len(book.segments[1].levels)) == (None, 30)
    np.testing.assert_array_equal(column(book, "segment_0"), [np.nan, *range(29)])


@pytest.mark.parametrize(
    ("values", "options", "levels"),
    [
        (["2024-02-01 10:30:00", "2023-12-31T23:00:00"], {}, ("2023-12", "2024-02")),
        (["01/02/2024", "31.12.2021"], {}, ("2021-Q4", "2024-Q1")),
        (["2/1/24", "12/31/15 1:05 PM"], {}, ("2015", "2024")),
        (["03/04/2026", "03/05/2026"], {"date_order": "dmy"}, ("2026-04", "2026-05")),
        (["01FEB2024:00:00:00", "Dec 31, 2023"], {}, ("2023-12", "2024-02")),
        ([20240201, 20231231], {"period_unit": "year"}, ("2023", "2024")),
        (pd.to_datetime(["2024-01-01", "2023-06-01"]).tz_localize("Europe/Paris"), {}, ("2023-06", "2024-01")),
        (["Q1 2024", "Q4 2023"], {}, ("Q4 2023", "Q1 2024")),
        (["2024-04", "2024-03"], {"period_unit": "quarter"}, ("2024-Q1", "2024-Q2")),
        ([20241, 20234], {}, ("20234", "20241")),
        (["1Q24", "4Q23"], {}, ("4Q23", "1Q24")),
        (["24/01/15", "23/12/31"], {"date_order": "ymd"}, ("2023-12", "2024-01")),
        (["15/01/24", "31/12/23"], {}, ("2023-12", "2024-01")),
        (["April", "March"], {}, ("March", "April")),
        ([2024.0, 2023.0], {"period_unit": "year"}, ("2023", "2024")),
    ],
)
def test_periods(values, options, levels):
    assert load({"d": [*values, *values]}, period="d", **options).period.levels == levels


def test_totals_are_refused_until_declared():
    rng = np.random.default_rng(0)
    rate, exposure = rng.choice([0.1, 0.3, 0.7], 2000), rng.uniform(0.05, 1, 2000)
    data = {"y": rng.poisson(rate * exposure), "e": exposure, "p": rate * exposure, "r": rate}
    with pytest.raises(InputError, match="--predicted-as total"):
        load(data)
    with pytest.raises(InputError, match="--premium-as total"):
        load(data, predicted=("r",), premium="p")
    assert len(set(column(load(data, predicted_as="total"), "model_0"))) == 3
    assert "rounded_totals" not in notes(load(data, predicted_as="total"))
    assert "rounded_totals" in notes(load(data | {"p": data["p"].round(2)}, predicted_as="total"))


def test_total_without_exposure_takes_the_average_rate():
    book = load({"e": [1, 0, 1, 2], "p": [1, 0, 3, 4]}, predicted_as="total")
    assert (column(book, "model_0"), notes(book)["totals_without_rate"].rows) == ([1, 2, 3, 2], 1)


@pytest.mark.parametrize("name", ["fremtpl2_holdout.parquet", "datacar_holdout.csv", "ohlsson_holdout.csv"])
@pytest.mark.parametrize(("target", "prefix"), [("frequency", "freq"), ("severity", "sev"), ("pure-premium", "pp")])
def test_real_rates_pass(shared, name, target, prefix):
    columns = {"claims": "claim_count", "loss": "loss", "exposure": "exposure", "premium": "current_premium"}
    settings = Settings(target=target, predicted=(f"{prefix}_glm", f"{prefix}_gbm"), **columns)
    with open_book(shared / "data" / name, settings) as book:
        assert book.grain == "policies"
    assert set(notes(book)) <= {"read_as_rates", "zero_exposure"}


@pytest.mark.parametrize("label", ["All", "Total Care"])
@pytest.mark.parametrize("amounts", ["events", "counts", "money"])
def test_a_product_named_like_a_total_is_no_totals_row(label, amounts):
    rng = np.random.default_rng(1)
    claims = rng.poisson(0.3, 3000)
    actual = {"events": claims > 0, "counts": claims, "money": claims * rng.lognormal(7, 1, 3000)}[amounts] * 1.0
    data = {"y": actual, "e": np.ones(3000), "p": rng.random(3000), "product": [label] * 3000}
    assert load(data, exposure=None, unit_exposure=True).row_count == 3000


def test_letters_that_could_mean_false_stay_apart():
    assert column(load({"y": [*"NFNN"]}, **EVENT, event=("F",)), "actual") == [0, 1, 0, 0]
    assert column(load({"y": ["Y", "no", "yes", "N"]}, **EVENT, event=("Y",)), "actual") == [1, 0, 1, 0]
    assert column(load({"s": [*"FNON"]}, split="s", holdout="N"), "holdout") == [0, 1, 0, 1]
    with pytest.raises(InputError, match="matches no row"):
        load({"g": [*"ABNA"]}, exclude=("g=F",))


@pytest.mark.parametrize("labels", [["$500", "€500"], ["20%", "80%"], ["1", "2-"], ["1E3", "1000"]])
def test_labels_that_read_as_numbers_stay_as_typed(labels):
    assert load({"g": labels * 2}, by=("g",)).segments[0].levels == tuple(labels)


def test_a_premium_rate_becomes_per_row_with_the_event():
    options = {"target": "event", "predicted_as": "rate", "premium": "t"}
    assert column(load({"t": [8] * 4}, **options), "premium") == [8, 4, 2, 8]
    assert column(load({"t": [8] * 4}, **options, premium_as="total"), "premium") == [8] * 4
