"""The review of a PD model: grades, the scale, several years and migration."""

import numpy as np
import pandas as pd
import pytest

import riskrank as rr

SOUND = [("A", 0.01, 5000, 50), ("B", 0.03, 3000, 90), ("C", 0.1, 2000, 200)]
BAD_YEAR = [(grade, pd, n, 2 * d) for grade, pd, n, d in SOUND]
OURS = {"grade_pd_too_low", "grade_fails_singly", "grade_inversion", "grade_pd_out_of_order", "grade_concentration"}
OURS |= {"long_run_pd_too_low", "grade_period_too_low", "below_reference_auc", "unweighted_tests", "possible_leakage"}


def years(multiples, label=lambda at: 2001 + at):
    return [(g, pd, n, round(d * times), label(at)) for at, times in enumerate(multiples) for g, pd, n, d in SOUND]


def page(result, tmp_path):
    result.save(tmp_path / "report.html")
    return (tmp_path / "report.html").read_text("utf-8")


def test_a_sound_model_raises_nothing_and_says_which_tests_were_not_run(review, found, tests_in):
    result = review(SOUND)
    assert not OURS & found(result).keys()
    assert set(result.tables["grades"].status) == {"green"}
    reasons = tests_in(result).query("p != p").reason
    assert set(reasons.index) == {"normal", "reference_auc", "reference_auc_on_grades", "concentration"}
    assert all("--" in reason for reason in reasons)


def test_the_taiwan_grades_are_marked_singly_and_adjusted(shared, found, tests_in):
    path = shared / "data" / "taiwan_credit_holdout.csv"
    loans, options = pd.read_csv(path), {"grade": "grade", "balance": "balance", "reference_auc": 0.76}
    result = rr.validate(path, target="event", outcome="default", predicted="pd_logit", **options)
    grades, tests = result.tables["grades"].to_pandas().set_index("grade"), tests_in(result)
    assert list(grades.status != "green") == list(grades.jeffreys_p < 0.05)
    for name, rows in loans.groupby("grade"):
        assert grades.jeffreys_p[name] == pytest.approx(rr.jeffreys_test(rows.default, rows.pd_logit).p)
        assert (grades.balance[name], grades.defaulted_balance[name]) == (
            rows.balance.sum(),
            rows.balance @ rows.default,
        )
    for name, predicted in (("reference_auc", loans.pd_logit), ("reference_auc_on_grades", loans.grade.map(ord))):
        assert tests.p[name] == pytest.approx(rr.reference_test(rr.auc, loans.default, predicted, reference=0.76).p)
    assert "Jeffreys test at 1% adjusted" in found(result)["grade_pd_too_low"]["message"]


def test_the_reference_fires_on_the_grades_alone(review, found, tests_in):
    split = [(grade, pd * times, n * 5, d * times * 5) for grade, pd, n, d in SOUND for times in (0.2, 1.8)]
    result = review([(g, pd, n, round(d)) for g, pd, n, d in split], reference_auc=0.78)
    assert tests_in(result).p["reference_auc"] > 0.5
    message = found(result)["below_reference_auc"]["message"]
    assert "on the grades" in message
    assert "on the predictions" not in message


def test_the_scale_keeps_its_order_and_its_empty_grades(review, scale, found, tests_in):
    swapped = [("A", 0.03, 3000, 90), ("B", 0.01, 5000, 50), ("D", 0.1, 2000, 200)]
    result = review(swapped, scale=scale(A=0.01, B=0.03, C=0.05, D=0.1, Default=1))
    grades = result.tables["grades"]
    assert (list(grades.grade), list(grades.trials)) == (list("ABCD"), [3000, 5000, 0, 2000])
    np.testing.assert_allclose(grades.upper_pd, rr.upper_pd(grades.events, trials=grades.trials))
    on_grades = result.to_dict()["models"]["pd"]["credit"]["auc_on_grades"]["value"]
    assert on_grades == pytest.approx(rr.auc([90, 50, 200], [1, 2, 3], trials=[3000, 5000, 2000]))
    assert tests_in(result).statistic["concentration"] == pytest.approx(0.302036, abs=1e-6)
    assert "A (3.00%) than in B (1.00%)" in found(result)["grade_inversion"]["message"]
    assert "grade_pd_out_of_order" in found(result)
    assert list(review(swapped).tables["grades"].grade) == list("BAD")


def test_unrated_obligors_are_listed_last_and_left_out_of_the_scale(review, tests_in):
    plain, result = review(SOUND, reference_auc=0.8), review([(None, 0.02, 900, 400), *SOUND], reference_auc=0.8)
    assert result.tables["grades"].grade[-1] == "(missing)"
    for name in ("concentration", "reference_auc_on_grades"):
        assert tests_in(result).statistic[name] == pytest.approx(tests_in(plain).statistic[name])


def test_a_portfolio_without_defaults_gets_bounds_and_no_failing_grade(review, found, tmp_path):
    result = review([("A", 0.0003, 100, 0), ("B", 0.004, 400, 0), ("C", 0.01, 300, 0)])
    assert result.tables["grades"].upper_pd == pytest.approx([0.002874, 0.003284, 0.007646], abs=1e-6)
    assert "at most 0.287%" in result.to_dict()["verdict"]
    assert ">0.030%<" in page(result, tmp_path)
    tiny = review([("A", 0.0001, 3, 0), *SOUND[1:]])
    assert tiny.tables["grades"].jeffreys_p[0] < 0.05
    assert not OURS & found(tiny).keys()


def test_one_default_raises_no_warning(review, found):
    assert OURS & found(review([("A", 0.0001, 20, 1), *SOUND[1:]])).keys() == {"grade_fails_singly"}


def test_a_bad_year_is_true_of_that_year_and_a_correlation_explains_it(review, found):
    finding = found(review(BAD_YEAR))["grade_pd_too_low"]
    assert "long-run" in finding["message"]
    assert "--correlation" in finding["advice"]
    assert finding["stake"] == pytest.approx(340)
    result = review(BAD_YEAR, correlation=0.12)
    assert not OURS & found(result).keys()
    expected = [rr.binomial_test(d, pd, trials=n, correlation=0.12).p for _, pd, n, d in BAD_YEAR]
    assert result.tables["grades"].correlated_p == pytest.approx(expected)
    assert "bad year does not explain" in found(review(BAD_YEAR, correlation=0.001))["grade_pd_too_low"]["message"]


def test_no_finding_rests_on_a_test_that_ignores_weights(review, found):
    assert OURS & found(review(BAD_YEAR, weight="n")).keys() == {"unweighted_tests"}


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (years([0.5, 2, 0.7, 1.3, 0.4, 1.1]), set()),
        (years([1.5, 1.8, 1.6, 1.4, 1.7, 1.6]), {"long_run_pd_too_low"}),
        (years([1.5, 1.8, 1.6, 1.4, 1.7, 1.6], lambda at: f"2024-0{at + 1}"), set()),
        (years([1.5, 1.6]), set()),
        (years([0.5, 0.4, 0.6, 9, 0.5, 0.4]), {"grade_period_too_low"}),
    ],
)
def test_findings_over_several_periods(review, found, rows, expected):
    assert OURS & found(review(rows, period="year", correlation=0.12)).keys() == expected


def test_long_run_pds_of_rated_companies_hold_in_every_year(shared, found, tests_in):
    table = pd.read_csv(shared / "data" / "sp_defaults.csv")
    totals = table.groupby("grade")[["defaults", "obligors"]].transform("sum")
    table["pd"] = totals.defaults / totals.obligors
    options = {"outcome": "defaults", "trials": "obligors", "predicted": "pd", "grade": "grade", "correlation": 0.12}
    result = rr.validate(table, target="event", period="year", **options)
    assert not OURS & found(result).keys()
    normal = rr.normal_test(table.defaults, table.pd, period=table.year, trials=table.obligors)
    assert tuple(tests_in(result).loc["normal", ["statistic", "p"]]) == pytest.approx(normal)
    cell = result.tables["grades_by_period"].to_pandas().set_index(["period", "grade"]).loc["1991", "B"]
    assert (cell.trials, cell.events, cell.correlated_p) == pytest.approx((287, 39, 0.0525), abs=1e-4)


def test_a_baseline_gives_the_initial_auc_and_concentration(review, saved, found, tests_in):
    def grades(counts):
        return [(f"G{at}", 0.002 * 2**at, n, round(n * 0.002 * 2**at)) for at, n in enumerate(counts)]

    even, peaked = [2000, 2200] * 4, [500, 1000, 3000, 5000, 5000, 2000, 500, 200]
    baseline = saved(review(grades(even)))
    assert not OURS & found(review(grades(even), baseline=baseline)).keys()
    result = review(grades(peaked), baseline=baseline)
    assert {found(result)[code]["severity"] for code in ("below_reference_auc", "grade_concentration")} == {"warning"}
    expected = rr.concentration(peaked, reference_cv=rr.concentration(even).cv)
    assert tests_in(result).p["concentration"] == pytest.approx(expected.p)
    assert "--scale" in tests_in(review(grades(even[:7]), baseline=baseline)).reason["concentration"]


def test_a_fall_within_the_baselines_own_error_is_a_note(review, saved, found):
    baseline = saved(review([("A", 0.01, 500, 3), ("B", 0.03, 300, 9), ("C", 0.1, 200, 22)]))
    assert found(review(SOUND, baseline=baseline))["below_reference_auc"]["severity"] == "note"


def test_a_score_says_why_it_has_no_test_of_pd(review, tests_in):
    result = review([(grade, 700 - 1000 * pd, n, d) for grade, pd, n, d in SOUND], safer="pd", correlation=0.1)
    assert list(result.tables["grades"].grade) == list("ABC")
    assert tests_in(result).reason[["jeffreys", "hosmer_lemeshow", "spiegelhalter"]].notna().all()


@pytest.mark.parametrize(("defaults", "code"), [((50, 90, 200), "credit_band"), ((0, 0, 900), "possible_leakage")])
def test_the_conventions_of_consumer_credit(review, found, defaults, code):
    rows = [(*row[:3], d) for row, d in zip(SOUND, defaults, strict=True)]
    assert {"credit_band", "possible_leakage"} & found(review(rows, field="consumer-credit")).keys() == {code}


def moves(matrix, ends="ABC"):
    pds = {"A": 0.01, "B": 0.03, "C": 0.1}
    return [
        (grade, pds[grade], n, n * (end == "D"), end)
        for grade, row in zip(pds, matrix, strict=True)
        for end, n in zip(ends, row, strict=True)
    ]


def test_migration_has_the_worked_values(review, found, tests_in):
    result = review(moves([[6, 3, 1], [2, 5, 3], [1, 1, 8]]), end_grade="end")
    assert list(tests_in(result).statistic[["upper_bandwidth", "lower_bandwidth"]]) == [8 / 11, 5 / 6]
    table = result.tables["migration"]
    assert (table.grade[1], table.end_grade[1], table.cases[1]) == ("A", "B", 3)
    assert table.p[1] == pytest.approx(0.854080, abs=1e-6)
    assert not {"migration_out_of_order", "other_end_grades"} & found(result).keys()


def test_migration_keeps_empty_grades_and_counts_other_states_in_the_total(review, scale, found, tests_in, tmp_path):
    rows = moves([[600, 20, 90, 5], [0, 500, 30, 15], [0, 0, 800, 90]], "ABCD")
    result = review(rows, end_grade="end", scale=scale(AA=0.001, A=0.01, B=0.03, C=0.1, D=1))
    table = result.tables["migration"].to_pandas()
    counts = table.cases.to_numpy().reshape(4, 5)
    assert counts[:2].tolist() == [[0] * 5, [0, 600, 20, 90, 5]]
    np.testing.assert_allclose(table.p.to_numpy().reshape(4, 5)[:, :4], rr.migration_test(counts).p)
    assert "A to C (12.6%)." in found(result)["migration_out_of_order"]["message"]
    assert found(result)["other_end_grades"]["message"].endswith(": D.")
    assert tests_in(result).reason["lower_bandwidth"] == "No obligor was upgraded."
    assert "No obligor was upgraded." in page(result, tmp_path)
