"""What a book offers beyond its rows: grades, products, samples, periods without outcomes and the reconciliation."""

import numpy as np
import pandas as pd
import pytest

from riskrank.errors import InputError
from riskrank.inputs.loading import open_book
from riskrank.settings import Settings

LOANS = {"bad": [0, 1, 0, 1], "pd": [0.01, 0.02, 0.021, 0.4]}
EVENT = {"target": "event", "outcome": "bad", "predicted": "pd"}
POLICIES = {"loss": [0, 90, 0, 30], "n": [0, 2, 0, 1], "e": [1, 0.5, 0.25, 1], "f": [0.1, 0.2, 0.3, 0.4], "s": [50] * 4}
PRICE = {"target": "pure-premium", "loss": "loss", "exposure": "e", "predicted": "f*s"}


def load(data, outcome_optional=False, **options):
    with open_book(pd.DataFrame(data), Settings.from_options(options), outcome_optional=outcome_optional) as book:
        return book


def column(book, key):
    return book.rows.data[key].tolist()


def notes(book):
    return {note.code: note for note in book.notes}


def lines(book):
    """The reconciliation, which must add up."""
    *steps, used = amounts = [(entry.rows, entry.actual, entry.exposure) for entry in book.reconciliation]
    assert np.sum(steps, axis=0) == pytest.approx(used)
    return dict(zip((entry.reason for entry in book.reconciliation), amounts, strict=True))


@pytest.fixture
def scale(tmp_path):
    def write(text="grade,pd\nAA,0.001\nA,0.01\nB,0.04\nC,0.25\n"):
        (tmp_path / "scale.csv").write_text(text)
        return tmp_path / "scale.csv"

    return write


def test_lgd_keeps_values_outside_0_to_1():
    data = {"lgd": [-0.1, 0.5, 1.2, 0.9], "p": [0.2, 0.4, 0.6, 0.6], "ead": [5, 6, 7, 8], "pool": [*"baab"]}
    options = {"target": "lgd", "outcome": "lgd", "predicted": "p"}
    book = load(data, **options, balance="ead", grade="pool")
    assert [column(book, key) for key in ("actual", "exposure", "balance")] == [data["lgd"], [1] * 4, data["ead"]]
    assert (notes(book)["shares_outside"].rows, book.grade.levels, book.grain) == (2, ("a", "b"), "policies")
    with pytest.raises(InputError, match="divide percentages by 100"):
        load(data | {"lgd": [0, 50, 100, 90]}, **options)
    with pytest.raises(InputError, match="--balance"):
        load(data, **options, exposure="ead")
    total = {"lgd": 0.6, "p": 0.5, "ead": 26, "pool": "Total"}
    with pytest.raises(InputError, match="Row 5 is a totals row"):
        load({key: [*data[key], total[key]] for key in data}, **options, balance="ead")


def test_grades_follow_the_scale(scale):
    data = LOANS | {"g": ["c", "A", "NA", "C"], "end": ["left", "B", "A", "D"]}
    book = load(data, **EVENT, grade="g", end_grade="end", scale=scale())
    assert (book.grade.levels, book.grade.is_ordered) == (("AA", "A", "B", "C", "(missing)"), True)
    assert book.end_grade.levels == ("AA", "A", "B", "C", "D", "left")
    assert (column(book, "grade"), column(book, "end_grade")) == ([3, 1, 4, 3], [5, 2, 1, 4])
    with pytest.raises(InputError, match=r"no grade of the scale on row 2 \('Z'\)"):
        load(LOANS | {"g": [*"AZBB"]}, **EVENT, grade="g", scale=scale())
    assert load(LOANS | {"g": [*"AZBB"]}, **EVENT, grade="g", scale=scale(), exclude="g=Z").row_count == 3


def test_pds_are_graded(scale):
    assert column(load(LOANS, **EVENT, scale=scale()), "grade") == [1, 1, 2, 3]
    with pytest.raises(InputError, match="is no PD"):
        load(LOANS | {"pd": [-3.1, -2.2, -1.5, -0.4]}, **EVENT, scale=scale())
    bounded = scale("grade;pd;upper\nA;0,5%;1%\nB;2%;10%\nC;30%;\n")
    assert column(load(LOANS, **EVENT, scale=bounded), "grade") == [0, 1, 1, 2]


@pytest.mark.parametrize("grades", ["ABC", "123"])
def test_grades_as_a_prediction(scale, grades):
    path = scale("grade,pd\n" + "".join(f"{grade},0.{at + 1}\n" for at, grade in enumerate(grades)))
    book = load(LOANS | {"pd": [grades[at] for at in (2, 0, 0, 2)]}, **EVENT, scale=path)
    assert (column(book, "model_0"), column(book, "grade")) == ([0.3, 0.1, 0.1, 0.3], [2, 0, 0, 2])


def test_an_ordered_categorical_ranks_and_keeps_its_empty_grades():
    grades = pd.Categorical(["low", "high", "low", "high"], ["low", "mid", "high"], ordered=True)
    book = load(LOANS | {"pd": grades}, **EVENT, grade="pd", by="pd")
    assert (column(book, "model_0"), book.models[0].is_score) == ([1, 3, 1, 3], True)
    assert (book.grade.levels, book.segments[0].levels) == (("low", "mid", "high"), ("low", "high"))
    assert book.grade.is_ordered


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("grade,pd\nA,0.1\nA,0.2\n", "line 3.*repeated"),
        ("grade,pd\nA,0.2\nB,0.1\n", "safest grade first"),
        ("grade,pd\nA,0.5\nB,2.5\n", "0 to 1"),
        ("grade,pd,upper\nA,0.1,0.3\nB,0.2,1\n", "bounds"),
        ("grade,pd,upper\nA,0.01,0.1\nB,0.2,0.3\n", "above the scale's last bound on row 4"),
    ],
)
def test_faulty_scales(scale, text, message):
    with pytest.raises(InputError, match=message):
        load(LOANS, **EVENT, scale=scale(text))


def test_edges_codes_and_references():
    data = {"bad": [0, 1] * 36, "pd": [0.4] * 72, "age": [20, 30, 40] * 24, "nace": [*range(24)] * 3}
    options = {"by": ["age", "nace"], "edges": "age=25,35", "codes": "nace", "protected": ["sex=f", "age"]}
    book = load(data | {"sex": ["M", "F"] * 36}, **EVENT, **options)
    age, nace = book.segments
    assert (age.levels, age.edges, column(book, age.column)[:3], len(nace.levels)) == (None, (25, 35), [20, 30, 40], 24)
    assert [(factor.reference, factor.edges) for factor in book.protected] == [("F", None), (None, (25, 35))]
    for wrong, message in [({"edges": "age=35,25"}, "rising"), ({"protected": "age=7"}, "reference '7'")]:
        with pytest.raises(InputError, match=message):
            load(data, **EVENT, by="age", **wrong)


def test_the_search_leaves_out_identifiers_and_columns_with_a_role():
    rng = np.random.default_rng(0)
    data = {key: values * 25 for key, values in POLICIES.items()} | {"area": [*"ab"] * 50, "zone": [1, 2, 3, 4] * 25}
    data |= {"row": range(100), "policy_id": rng.permutation(100), "name": [f"N{row}" for row in range(100)]}
    data |= {"income": rng.integers(10_000, 99_000, 100), "note": ["x"] * 100}
    book = load(data, **PRICE, claims="n", search=True, by="area", ignore="note", edges="zone=3")
    assert {factor.name: factor.edges for factor in book.searched} == {"zone": (3,), "income": None}
    assert column(book, book.searched[0].column)[:4] == [1, 2, 3, 4]
    assert set(dict(book.left_out)) == {"loss", "n", "e", "f", "s", "row", "policy_id", "name", "note"}


def test_samples_stay_apart():
    book = load(LOANS | {"part": ["train", "oot", "test", "oot"]}, **EVENT, split="part", holdout="oot")
    assert (book.samples.levels, column(book, "sample")) == (("oot", "test", "train"), [2, 0, 1, 0])
    assert lines(book)["Outside the holdout"] == (-2, 0, -2)


def test_a_product_and_its_claims():
    book = load(POLICIES, **PRICE, claims="n")
    (model,) = book.models
    assert (model.part_names, column(book, model.column)) == (("f", "s"), [5, 10, 15, 20])
    assert (column(book, model.parts[0]), column(book, "claims")) == (POLICIES["f"], POLICIES["n"])
    book = load(POLICIES | {"f*s": [7] * 4}, **PRICE)
    assert (book.models[0].parts, column(book, "model_0")) == ((), [7] * 4)
    with pytest.raises(InputError, match="'size'"):
        load(POLICIES, **PRICE | {"predicted": "f*size"})


@pytest.mark.parametrize("counts", [{}, {"m": ["a"] * 4}, {"m": [0, None, 0, 1]}, {"m": [0, -1, 0, 1]}])
def test_unusable_claims_do_not_stop_a_pure_premium(counts):
    book = load(POLICIES | counts, **PRICE, claims="m")
    assert "claims" not in book.rows.columns
    assert "claims_unused" in notes(book)


@pytest.mark.parametrize("outcome", [{}, {"bad": [None] * 4}, {"bad": [""] * 4}])
def test_no_outcome(outcome):
    data = {"pd": LOANS["pd"]} | outcome
    book = load(data, outcome_optional=True, **EVENT)
    assert (book.has_outcome, book.row_count, column(book, "actual")) == (False, 4, [0] * 4)
    with pytest.raises(InputError, match="'bad'"):
        load(data, **EVENT)


def test_a_monitored_month_may_lack_an_event_or_an_exclusion():
    options = EVENT | {"event": "Default", "exclude": "bad=Open"}
    assert column(load(LOANS | {"bad": ["Repaid"] * 4}, outcome_optional=True, **options), "actual") == [0] * 4
    with pytest.raises(InputError, match="'Default' is not in"):
        load(LOANS | {"bad": ["Repaid", "Defaulted"] * 2}, outcome_optional=True, **options)


def test_periods_with_no_outcome_yet():
    data = LOANS | {"bad": [0, 1, None, None], "month": ["2024-01"] * 2 + ["2024-02"] * 2}
    book = load(data, **EVENT, period="month")
    assert (book.period.levels, book.pending_periods) == (("2024-01", "2024-02"), ("2024-02",))
    assert (column(book, "actual"), book.all_rows.data["actual"].tolist()) == ([0, 1], [0, 1, 0, 0])
    assert lines(book)["No outcome yet"] == (-2, 0, -2)
    assert "blank_periods" in notes(load(data, **EVENT, period="month", blank_as_zero=True))
    with pytest.raises(InputError, match="no value on row 4"):
        load(data | {"bad": [0, 1, 0, None]}, **EVENT, period="month")


def test_default_rates_of_grades():
    data = {"bad": [0, 0.0235, 0.33], "n": [50, 1234, 3], "pd": [0.01, 0.02, 0.3], "ead": [100, 1234, 30]}
    book = load(data, **EVENT, trials="n", actual_as="rate", balance="ead")
    assert (column(book, "count"), column(book, "balance")) == ([50, 29, 1205, 1, 2], [2, 1, 1, 10, 10])
    with pytest.raises(InputError, match="--actual-as rate"):
        load(data, **EVENT, trials="n")
    with pytest.raises(InputError, match="no whole number of events"):
        load(data | {"bad": [0.005, 0.0235, 0.33]}, **EVENT, trials="n", actual_as="rate")


def test_exclusions_and_several_events():
    data = {"bad": ["Repaid", "Written off", "Open", "Default", "Repaid"], "pd": [0.1, 0.2, None, 0.3, 0.4]}
    options = EVENT | {"event": ["Written off", "Default"]}
    book = load(data | {"staff": [0, 0, 1, 1, 0]}, **options, exclude=["bad=open", "staff=true"])
    assert column(book, "actual") == [0, 1, 0]
    assert list(lines(book).values()) == [(5, 2, 5), (-1, 0, -1), (-1, -1, -1), (3, 1, 3)]
    assert "'Open', 'Repaid'" in notes(load(data | {"pd": [0.1] * 5}, **options))["several_non_events"].message
    with pytest.raises(InputError, match="'bad=Opne' matches no row"):
        load(data, **options, exclude="bad=Opne")
    with pytest.raises(InputError, match="'Defualt' is not in"):
        load(data, **EVENT, event=["Written off", "Defualt"], exclude="bad=Open")


def test_weights_and_events_from_claims_reconcile():
    data = POLICIES | {"f": [0.1, 0.2, None, 0.4], "w": [1, 2, 1, 1]}
    options = {"claims": "n", "exposure": "e", "predicted": "f", "predicted_as": "rate", "drop_missing": True}
    found = lines(load(data, target="event", weight="w", **options))
    assert (found["Read"], found["Missing values"], found["Used"]) == ((4, 3, 2.75), (-1, 0, -0.25), (3, 3, 4))
    assert found["Weighted by w"] == (0, 2, 0.5)
