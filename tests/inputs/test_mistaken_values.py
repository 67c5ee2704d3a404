"""Values that are something other than they are taken for. Each remedy is followed to the right answer."""

import numpy as np
import pandas as pd
import pytest

import riskrank as rr
from riskrank.engines.memory import MemoryRows
from riskrank.errors import InputError
from riskrank.inputs.checks.ties import tariff_rates
from riskrank.inputs.loading import open_book
from riskrank.settings import Settings

EVENT = {"target": "event", "outcome": "bad", "predicted": "pd"}
FREQUENCY = {"target": "frequency", "claims": "claims", "exposure": "exposure", "predicted": "rate"}
PRICE = {"target": "pure-premium", "loss": "loss", "exposure": "exposure", "predicted": "price"}
REAL_BOOKS = ["fremtpl2_holdout.parquet", "datacar_holdout.csv", "ohlsson_holdout.csv"]


def load(table, **options):
    with open_book(table, Settings.from_options(options)) as book:
        return book


def notes(book):
    return {note.code: note for note in book.notes}


def figures(table, **options):
    (model,) = rr.validate(table, **options).to_dict()["models"].values()
    return {name: figure["value"] for name, figure in model["measures"].items()}


def loans(rows=400):
    rng = np.random.default_rng(0)
    chance = rng.beta(1, 6, rows)
    return pd.DataFrame({"bad": (rng.random(rows) < chance) * 1, "pd": chance})


def policies(rows=3000):
    rng = np.random.default_rng(0)
    exposure, rate = rng.integers(10, 366, rows) / 365, rng.choice([0.1, 0.25, 0.6], rows)
    claims = rng.poisson(rate * exposure)
    table = {"exposure": exposure, "rate": rate, "claims": claims, "price": 1000 * rate}
    return pd.DataFrame(table | {"loss": rng.gamma(2 * claims, 500), "area": np.sort(rng.integers(0, 9, rows))})


def real(shared, name):
    return (pd.read_parquet if name.endswith("parquet") else pd.read_csv)(shared / "data" / name)


@pytest.mark.parametrize(
    ("name", "options", "refusal", "remedy", "right"),
    [
        (
            "subtotals",
            FREQUENCY,
            "Line 42 is a totals row.*--exclude",
            {"exclude": "area=Zwischensumme"},
            {},
        ),
        (
            "actual_is_rate",
            FREQUENCY | {"claims": "frequency"},
            "'frequency' holds fractions.*--actual-as rate",
            {"actual_as": "rate"},
            {"lorenz_gini": 0.2619, "actual_to_expected": 0.8195},
        ),
        (
            "score_codes",
            EVENT | {"predicted": "score", "safer": "score"},
            "--missing 9999 and --drop-missing",
            {"missing": 9999, "drop_missing": True},
            {"auc": 0.9167},
        ),
        (
            "lgd_with_balance",
            PRICE | {"loss": "realised_lgd", "exposure": "ead", "predicted": "predicted_lgd"},
            "^Column 'realised_lgd'.*--actual-as rate",
            {"actual_as": "rate"},
            {"lorenz_gini": 0.1945, "actual_to_expected": 0.9999},
        ),
        (
            "rounded_totals",
            FREQUENCY | {"predicted": "fitted"},
            "--predicted-as total",
            {"predicted_as": "total"},
            {"lorenz_gini": 0},
        ),
        ("year_month", EVENT | {"period": "month"}, "order in time.*--by", {"period": None, "by": "month"}, {"auc": 1}),
        (
            "one_row_a_claim",
            {"target": "severity", "loss": "amount", "predicted": "predicted"},
            "--unit-exposure",
            {"unit_exposure": True},
            {"lorenz_gini": 0.3833, "actual_to_expected": 1.25},
        ),
        (
            "statuses",
            EVENT | {"outcome": "status"},
            "--event.*--exclude",
            {"event": ["Written off", "Default"], "exclude": "status=Open"},
            {"auc": 0.8333},
        ),
    ],
)
def test_a_refusal_leads_to_the_right_answer(shared, name, options, refusal, remedy, right):
    path = shared / "inputs" / f"{name}.csv"
    with pytest.raises(InputError, match=refusal):
        load(path, **options)
    found = figures(path, **options | remedy)
    assert {key: found[key] for key in right} == pytest.approx(right, abs=5e-5)


def test_letter_grades_and_numeric_codes(shared, tmp_path):
    path, options = shared / "inputs" / "letter_grades.csv", EVENT | {"predicted": "grade"}
    with pytest.raises(InputError, match="--scale"):
        load(path, **options)
    (tmp_path / "scale.csv").write_text("grade,pd\nA,0.1\nB,0.4\nC,0.6\n")
    assert figures(path, **options, scale=tmp_path / "scale.csv")["auc"] == pytest.approx(0.7917, abs=5e-5)
    book = load(shared / "inputs" / "numeric_codes.csv", **EVENT, by="industry", codes="industry")
    assert len(book.segments[0].levels) == 24


@pytest.mark.parametrize("predicted_as", ["rate", "total"])
def test_no_word_on_the_predictions_lets_shares_pass_as_losses(shared, predicted_as):
    options = PRICE | {"loss": "realised_lgd", "exposure": "ead", "predicted": "predicted_lgd"}
    with pytest.raises(InputError, match="--actual-as rate"):
        load(shared / "inputs" / "lgd_with_balance.csv", **options, predicted_as=predicted_as)


@pytest.mark.parametrize("name", REAL_BOOKS)
def test_real_actuals_as_rates(shared, name):
    table = real(shared, name).query("exposure > 0").eval("x = claim_count / exposure").eval("y = loss / exposure")
    for options, total in [({"claims": "x", "predicted": "freq_glm"}, "claim_count"), ({"loss": "y"}, "loss")]:
        options = (FREQUENCY if "claims" in options else PRICE | {"predicted": "pp_glm"}) | options
        with pytest.raises(InputError, match="--actual-as rate"):
            load(table, **options)
        np.testing.assert_allclose(load(table, **options, actual_as="rate").rows.data["actual"], table[total])


def test_rates_of_a_small_book_show_in_their_digits(shared):
    swedish = real(shared, "ohlsson_holdout.csv").query("claim_count > 0").eval("y = loss / claim_count")
    with pytest.raises(InputError, match="whole numbers when multiplied by 'claim_count'"):
        load(swedish, target="severity", loss="y", claims="claim_count", predicted="sev_glm")
    small = policies(100).round({"loss": 2})
    with pytest.raises(InputError, match="whole cents when multiplied by 'exposure'"):
        load(small.eval("loss = loss / exposure"), **PRICE)
    balances = small.assign(exposure=(small.exposure * 50 + 1).round() * 1000, price=0.01)
    assert load(balances, **PRICE).row_count == 100


def test_average_severities_and_developed_counts():
    table = policies(20_000).query("claims > 0").eval("y = loss / claims").assign(size=1000)
    with pytest.raises(InputError, match="'y' does not grow with 'claims'"):
        load(table, target="severity", loss="y", claims="claims", predicted="size")
    assert load(policies().eval("claims = claims * 1.05"), **FREQUENCY).row_count == 3000
    rounded = policies().assign(frequency=lambda table: (table.claims / table.exposure).round(3))
    book = load(rounded, **FREQUENCY | {"claims": "frequency"}, actual_as="rate")
    assert book.rows.data["actual"].tolist() == rounded.claims.tolist()


@pytest.mark.parametrize("rows", [8, 400])
@pytest.mark.parametrize("stray", [1.0001, -0.001, -999, -1, 2, 99, 9999, 1e20])
def test_a_stray_probability(rows, stray):
    table = loans(rows)
    table.loc[6, "pd"] = stray
    with pytest.raises(InputError, match=r"on row 7 .*--missing"):
        load(table, **EVENT)
    assert load(table, **EVENT, missing=stray, drop_missing=True).row_count == rows - 1


@pytest.mark.parametrize("name", ["pd", "model"])
@pytest.mark.parametrize("digits", [0, 2])
def test_percentages(name, digits):
    table = loans(2000).assign(**{name: lambda table: (100 * table.pd).round(digits)})
    with pytest.raises(InputError, match=r"in percent.*--score"):
        load(table, **EVENT | {"predicted": name})
    assert load(table, **EVENT | {"predicted": name}, score=name).models[0].is_score


@pytest.mark.parametrize(
    "score",
    [
        lambda chance: np.log(chance / (1 - chance)),
        lambda chance: (600 + 40 * np.log(chance)).round(),
        lambda chance: (chance - chance.mean()) / chance.std(),
        lambda chance: (99 * chance.rank(pct=True)).round(),
        lambda chance: (10 * chance).round(),
        lambda chance: (400 * chance).round(-2),
        lambda chance: (300 + 2000 * chance).round().clip(upper=999),
    ],
)
def test_true_scores_pass(score):
    book = load(loans().assign(x=lambda table: score(table.pd)), **EVENT | {"predicted": "x"})
    assert not book.notes


def test_real_scores_pass(shared):
    book = load(shared / "data" / "asah.csv", target="event", outcome="poor", predicted=["wfns", "s100b", "ndka"])
    assert "'s100b' is outside 0 to 1 on line 56" in notes(book)["read_as_score"].message


@pytest.mark.parametrize("codes", [[0], [-1, -2], [-1, -99], [1, 4], [8888], [999], [9001, 9002], [-999], [99999]])
def test_codes_among_points(codes):
    table = loans().assign(pd=lambda table: (850 - 550 * table.pd.rank(pct=True)).round())
    table.loc[: len(codes) - 1, "pd"] = codes
    with pytest.raises(InputError, match="looks like a code"):
        load(table, **EVENT, safer="pd")
    assert load(table, **EVENT, safer="pd", missing=codes, drop_missing=True).row_count == 400 - len(codes)


@pytest.mark.parametrize("stray", [-1, -9.99, -999, 9999, 1e20])
def test_a_stray_rate(stray):
    table = policies().assign(size=1000)
    table.loc[6, "rate"] = stray
    for options in (FREQUENCY, PRICE | {"predicted": "rate*size"}):
        with pytest.raises(InputError, match=r"on row 7.*--missing"):
            load(table, **options)
        assert load(table, **options, missing=stray, drop_missing=True).row_count == 2999


def test_a_few_negative_rates_are_kept_and_log_rates_only_rank():
    table = policies()
    table.loc[6, "rate"] = -0.02
    book = load(table, **FREQUENCY)
    assert (notes(book)["negative_prediction"].severity, book.models[0].is_score) == ("warning", False)
    assert load(policies().eval("rate = log(rate)"), **FREQUENCY).models[0].is_score


def test_loans_already_in_default_are_counted():
    table = loans()
    table.loc[:29] = 1
    assert notes(load(table, **EVENT))["certain_events"].rows == 30
    assert set(notes(load(table, **EVENT, exclude="pd=1"))) == {"excluded_rows"}


@pytest.mark.parametrize(
    "save",
    [
        lambda values: values.map("{:.7g}".format).astype(float),
        lambda values: values.round(2),
        lambda values: values.astype(np.float32),
    ],
    ids=["7 digits", "cents", "single precision"],
)
def test_rounded_totals_tie(save):
    table = policies().eval("price = price / 0.73")
    saved = table.assign(price=save(table.price * table.exposure))
    rates = load(saved, **PRICE, predicted_as="total").rows.data["model_0"]
    assert len(set(rates)) == 3
    np.testing.assert_allclose(rates, table.price, rtol=1e-4)
    data = {"price": saved.price.to_numpy(float), "exposure": saved.exposure.to_numpy()}
    assert tariff_rates(MemoryRows(data, 100), "price").tolist() == sorted(set(rates))


def test_rates_that_differ_are_not_tied():
    table = policies().assign(price=np.random.default_rng(1).uniform(100, 900, 3000))
    saved = table.assign(price=(table.price * table.exposure).round(4))
    assert "tied_totals" not in notes(load(saved, **PRICE, predicted_as="total"))
    coarse = policies().assign(rate=lambda table: (table.rate * table.exposure).round(2))
    assert "rounded_totals" in notes(load(coarse, **FREQUENCY, predicted_as="total"))


def subtotals(table, keys):
    return table.groupby(keys, as_index=False).agg({"exposure": "sum", "claims": "sum", "rate": "mean"})


def rolled_up(layout):
    table = policies().assign(band=np.arange(3000) // 7 % 4, all=0)
    cells = subtotals(table, ["area", "band"])
    areas, whole = subtotals(table, ["area"]), subtotals(table, ["all"])
    return {
        "below": lambda: pd.concat([table, areas]).sort_values("area", kind="stable"),
        "above": lambda: pd.concat([areas, table]).sort_values("area", kind="stable"),
        "rounded": lambda: pd.concat([table, areas]).sort_values("area", kind="stable").round({"exposure": 2}),
        "nested": lambda: pd.concat([table, cells, areas]).sort_values(["area", "band"], kind="stable"),
        "rollup": lambda: pd.concat([cells, areas, whole]).sort_values(["area", "band"]),
        "rollup in any order": lambda: pd.concat([cells, areas, whole]).sample(frac=1, random_state=0),
        "grouping sets": lambda: pd.concat([cells, areas]),
        "stale": lambda: pd.concat([table[:2800], whole]),
        "stale and titled": lambda: pd.concat([cells[:20], whole.assign(name="Итого")]),
        "first group only": lambda: pd.concat([table, areas[:1]]).sort_values("area", kind="stable"),
    }[layout]().reset_index(drop=True)


@pytest.mark.parametrize(
    "layout",
    [
        "below",
        "above",
        "rounded",
        "nested",
        "rollup",
        "rollup in any order",
        "grouping sets",
        "stale",
        "stale and titled",
        "first group only",
    ],
)
def test_totals_are_found_by_arithmetic(layout):
    with pytest.raises(InputError, match="is a totals row"):
        load(rolled_up(layout), **FREQUENCY)


@pytest.mark.parametrize("rows", [3000, 40_000])
@pytest.mark.parametrize("step", [1, -1])
def test_one_subtotal_in_the_middle(rows, step):
    table = policies(rows)
    table = pd.concat([table, subtotals(table, ["area"])[4:5]]).sort_values("area", kind="stable")[::step]
    with pytest.raises(InputError, match=r"is a totals row.*--rows policies"):
        load(table, **FREQUENCY)
    assert load(table, **FREQUENCY, rows="policies").row_count == rows + 1


def test_a_lone_fleet_that_sums_its_neighbours_is_chance():
    table = pd.DataFrame({"exposure": 1.0, "claims": np.resize([0, 0, 0, 0, 1], 1000), "rate": 0.2})
    table.loc[500] = 200, 40, 0.2
    assert load(table, **FREQUENCY).row_count == 1000


def test_subtotals_of_grades_and_of_one_column(shared):
    grades = pd.read_csv(shared / "data" / "sp_defaults.csv").assign(pd=0.02)
    years = grades.groupby("year", as_index=False).agg({"obligors": "sum", "defaults": "sum", "pd": "mean"})
    options = EVENT | {"outcome": "defaults", "trials": "obligors"}
    assert load(grades, **options).row_count == 100
    with pytest.raises(InputError, match="is a totals row"):
        load(pd.concat([grades, years]).sort_values("year", kind="stable"), **options)
    with pytest.raises(InputError, match="is a totals row"):
        load(rolled_up("below"), **FREQUENCY | {"exposure": None}, unit_exposure=True)


@pytest.mark.parametrize("seed", range(20))
def test_fixed_benefits_are_no_subtotals(seed):
    claims = np.random.default_rng(seed).poisson(0.15, 1000)
    table = pd.DataFrame({"claims": claims, "loss": claims * 1204.5, "price": 1200})
    assert load(table, target="severity", loss="loss", claims="claims", predicted="price").row_count == 1000
    assert load(table, **PRICE | {"exposure": None}, unit_exposure=True).row_count == 1000


def test_a_real_row_as_large_as_the_rest_can_be_declared():
    assert load(rolled_up("stale"), **FREQUENCY, rows="groups").row_count == 2801


@pytest.mark.parametrize("name", REAL_BOOKS)
def test_real_books_and_their_summaries_have_no_totals(shared, name):
    table = real(shared, name).rename(columns={"claim_count": "claims", "freq_glm": "rate"})
    summaries = [
        subtotals(table, [key])
        for key in table.columns.drop(["exposure", "claims", "rate"])
        if table[key].nunique() < 130 and "claims" not in key
    ]
    for each in [table.sort_values(["exposure", "claims"]), *summaries, *(summary[::-1] for summary in summaries)]:
        assert load(each, **FREQUENCY).row_count == len(each)


@pytest.mark.parametrize(
    "labels",
    [
        ["before", "after"],
        ["11/23", "01/24"],
        ["Nov", "Dec", "Jan"],
        ["Spring 2023", "Autumn 2023"],
        ["9-Nov", "10-Jan"],
        ["FY99", "FY00"],
        ["98/99", "00/01"],
        ["1223", "0124"],
    ],
)
def test_periods_of_unknown_order(labels):
    table = loans().assign(when=np.resize(labels, 400))
    with pytest.raises(InputError, match="order in time is not clear"):
        load(table, **EVENT, period="when")
    table["when"] = pd.Categorical(table.when, labels, ordered=True)
    assert load(table, **EVENT, period="when").period.levels == tuple(labels)


@pytest.mark.parametrize(
    "labels",
    [
        ("P9", "P10"),
        ("122023", "012024"),
        ("2312", "2401"),
        ("H2 2023", "H1 2024"),
        ("2019/20", "2020/21"),
        ("1 before", "2 after"),
        ("dev 2019", "crisis 2020"),
    ],
)
def test_periods_that_show_their_order(labels):
    assert load(loans().assign(when=np.resize(labels[::-1], 400)), **EVENT, period="when").period.levels == labels


def test_merged_labels_are_said():
    table = loans().assign(grade=np.resize(["AA", "Aa", "B", "B "], 400))
    note = notes(load(table, **EVENT, grade="grade"))["merged_labels"]
    assert ("'AA = Aa'." in note.message, note.severity) == (True, "warning")


@pytest.mark.parametrize("option", ["by", "period", "grade", "protected"])
def test_a_column_that_identifies_rows(option):
    table = loans().assign(loan=[f"L{row // 2}" for row in range(400)], cases=10)
    with pytest.raises(InputError, match="'loan' has a different value for every row or two"):
        load(table, **EVENT, **{option: "loan"})
    assert load(table, **EVENT, **{option: "loan"}, trials="cases").row_count == 400


@pytest.mark.parametrize("options", [{}, {"codes": "policy_id"}, {"codes": "policy_id", "rows": "groups"}])
@pytest.mark.parametrize(("holders", "rows_each"), [(15, 1), (3000, 1), (250, 12)])
def test_numbered_policies(options, holders, rows_each):
    table = policies(holders * rows_each).assign(policy_id=np.arange(holders).repeat(rows_each))
    with pytest.raises(InputError, match="'policy_id' identifies single policies"):
        load(table, **PRICE, by="policy_id", **options)
    assert "policy_id" in dict(load(table, **PRICE, search=True, **options).left_out)


def test_a_few_large_clients_are_segments():
    table = policies().assign(client_id=np.arange(3000) % 15)
    assert len(load(table, **PRICE, by="client_id").segments[0].levels) == 15


def ledger():
    rows = [(1, 1.0, 0.1, 0), (1, 1.0, 0.2, 2), (2, 1.0, 0.3, 0), (3, 0.5, 0.1, 0), (3, 1.0, 0.2, 1), (4, 1.0, 0.4, 1)]
    cancellations = [(1, -0.4, 0.2, -1), (2, -1.0, 0.3, 0), (3, -0.3, 0.5, 0)]
    return pd.DataFrame(cancellations + rows, columns=["policy", "exposure", "rate", "claims"])


def test_cancellations_net_against_their_policy():
    with pytest.raises(InputError, match="--cluster"):
        load(ledger(), **FREQUENCY)
    book = load(ledger(), **FREQUENCY, cluster="policy")
    assert book.rows.data["exposure"].tolist() == pytest.approx([1, 0.6, 0, 0.4, 0.8, 1])
    assert book.rows.data["actual"].tolist() == [0, 1, 0, 0, 1, 1]
    assert [(entry.rows, round(entry.exposure, 9)) for entry in book.reconciliation] == [(9, 3.8), (-3, 0), (6, 3.8)]
    with pytest.raises(InputError, match="cancels more than its policy has on row 2"):
        load(ledger().drop(5), **FREQUENCY, cluster="policy")


def test_refunds_net_when_they_are_totals():
    table = ledger().eval("premium = 100 * exposure")
    with pytest.raises(InputError, match="--premium-as total"):
        load(table, **FREQUENCY, cluster="policy", premium="premium")
    book = load(table, **FREQUENCY, cluster="policy", premium="premium", premium_as="total")
    assert book.rows.data["premium"].tolist() == pytest.approx([100] * 6)


def test_the_reconciliation_is_shown():
    result = rr.validate(policies(), **FREQUENCY, exclude="area=0")
    table, gone = result.tables["reconciliation"], policies().query("area == 0")
    assert table["reason"].tolist() == ["Read", "Excluded: area=0", "Used"]
    assert (table["rows"][1], table["actual"][1]) == (-len(gone), -gone.claims.sum())
    assert table["exposure"][2] == pytest.approx(result.to_dict()["totals"]["exposure"])
