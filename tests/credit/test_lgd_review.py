"""The review of an LGD model."""

import numpy as np
import pandas as pd
import pytest

import riskrank as rr

OURS = {"lgd_too_low", "pool_lgd_too_low", "below_reference_auc"}


def facilities(seed=0, count=900):
    random = np.random.default_rng(seed)
    estimate = random.choice([0.1, 0.3, 0.45], count)
    realised = (estimate + random.normal(0, 0.25, count)).round(2)
    columns = {"lgd": realised, "estimate": estimate, "ead": random.lognormal(10, 1, count)}
    return pd.DataFrame(columns | {"pool": pd.Series(estimate).map({0.1: "homes", 0.3: "cars", 0.45: "cards"})})


def validated(table, **options):
    return rr.validate(table, **{"target": "lgd", "outcome": "lgd", "predicted": "estimate"} | options)


def measure(result, model, name):
    return result.tables["measures"].to_pandas().set_index(["model", "measure"]).loc[model, name]


def test_the_small_business_loans(shared, found):
    loans = pd.read_csv(shared / "data" / "sba_lgd.csv")
    result = validated(loans, predicted=["lgd_low", "lgd_model"], balance="balance")
    tests = result.tables["tests"].to_pandas().set_index(["model", "test"])
    assert tests.statistic["lgd_low", "t"] == pytest.approx(5.325874, abs=1e-6)
    auc = measure(result, "lgd_model", "generalised_auc")
    assert (auc.value, auc.se) == pytest.approx((0.731733, 0.012390), abs=1e-6)
    gain = result.tables["comparisons"].to_pandas().set_index("measure").loc["generalised_auc"]
    assert gain.p == pytest.approx(rr.compare(rr.generalised_auc, loans.lgd, loans.lgd_model, loans.lgd_low).p)
    captured = rr.loss_capture(loans.lgd, loans.lgd_low, balance=loans.balance)
    assert measure(result, "lgd_low", "loss_capture").value == pytest.approx(captured)
    assert found(result)["lgd_too_low"]["model"] == "lgd_low"


@pytest.mark.parametrize("options", [{}, {"grade": "pool"}])
def test_pools_agree_with_the_functions(options, found):
    table = facilities()
    result = validated(table, balance="ead", **options)
    pools = result.tables["pools"].to_pandas()
    for pool, rows in zip(pools.itertuples(), [*dict(list(table.groupby("estimate"))).values(), table], strict=True):
        assert (pool.t, pool.p) == pytest.approx(rr.lgd_t_test(rows.lgd, rows.estimate))
        assert pool.realised_by_balance == pytest.approx(np.average(rows.lgd, weights=rows.ead))
    on_pools = rr.generalised_auc_on_pools(table.lgd, table.estimate)
    assert measure(result, "estimate", "generalised_auc_on_pools").value == pytest.approx(on_pools)
    segments = result.tables["lgd_segments"].to_pandas().groupby("realised", sort=False).facilities.sum()
    assert (segments.sum(), segments.iloc[0]) == (900, (table.lgd < 0.05).sum())
    assert not OURS & found(result).keys()


def test_one_low_pool_is_named(found):
    table = facilities()
    table["lgd"] += table.pool.map({"homes": -0.05, "cars": 0.1, "cards": -0.05})
    findings = found(validated(table, grade="pool"))
    assert OURS & findings.keys() == {"pool_lgd_too_low"}
    assert "pool is cars" in findings["pool_lgd_too_low"]["message"]


def test_a_few_total_losses_fail_the_t_test_and_raise_no_warning(found, tests_in):
    result = validated(pd.DataFrame({"lgd": [1, 0.99, 0.98] * 4, "estimate": 0.9}))
    assert tests_in(result).p["t"] < 1e-6
    assert not OURS & found(result).keys()


def test_the_generalised_auc_is_tested_against_a_baseline(saved, found, tests_in):
    baseline, table = saved(initial := validated(facilities())), facilities(1)
    assert not OURS & found(validated(facilities(), baseline=baseline)).keys()
    table["lgd"] = np.random.default_rng(0).permutation(table.lgd)
    result = validated(table, baseline=baseline)
    now, before = (measure(each, "estimate", "generalised_auc") for each in (result, initial))
    assert tests_in(result).statistic["reference_auc"] == pytest.approx((before.value - now.value) / now.se)
    assert "on the pools" in found(result)["below_reference_auc"]["message"]


@pytest.mark.parametrize(
    "change", [{"lgd": 0.0}, {"estimate": 0.4}, {"ead": -1.0}, {"lgd": lambda table: table.estimate}]
)
def test_what_is_undefined_says_why_in_a_report(change, tests_in, tmp_path):
    result = validated(facilities(count=40).assign(**change), balance="ead", reference_auc=0.7)
    tests, measures = tests_in(result), result.tables["measures"].to_pandas()
    assert (tests.p.notna() | tests.reason.notna()).all()
    assert (measures.value.notna() | measures.reason.notna()).all()
    result.save(tmp_path / "report.html")
    assert "Pools and tests" in (tmp_path / "report.html").read_text("utf-8")


def test_a_score_is_not_classed_as_an_estimate():
    table = facilities().assign(recovery=lambda table: 1 - table.estimate)
    result = validated(table, predicted=["recovery", "estimate"], safer="recovery", balance="ead")
    assert "states no rate" in measure(result, "recovery", "generalised_auc").reason
    assert set(result.tables["pools"].model) == {"estimate"}
    assert result.tables["tests"].reason[0] == "The model states no LGD."
