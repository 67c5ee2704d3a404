import numpy as np
import pandas as pd
import pytest
from scipy.stats.contingency import relative_risk

import riskrank as rr
from riskrank.measures.groups import group_ratios

CREDIT = {"target": "event", "outcome": "bad"}


def test_the_swedish_loss_ratios_are_shown(shared):
    path = shared / "data" / "ohlsson_holdout.csv"
    options = {"loss": "loss", "exposure": "exposure", "premium": "current_premium", "protected": "gender"}
    result = rr.validate(path, target="pure-premium", predicted=["pp_glm", "pp_gbm"], **options)
    groups = result.tables["groups"].to_pandas().set_index(["model", "level"]).loc["pp_gbm"]
    assert groups.loss_ratio.round(2).to_dict() == {"K": 0.46, "M": 0.80}
    assert groups.approval.isna().all()
    assert (groups.ratio["M"], groups.gap["K"]) == (1, "widens")
    remarks = [remark.text for block in result.reports("page")[0].notices for remark in block.remarks]
    assert any("loss ratio is now 46.1%" in text and "M is 79.7%" in text for text in remarks)


def test_prices_are_sums_over_the_rows(policies):
    book, others = policies, {"against": policies.old, "premium": policies.tariff, "sample_weight": policies.weight}
    women = group_ratios(book.loss, book.new, book.exposure, group=book.sex, **others)["F"]
    amounts = book[["new", "old", "tariff"]].mul(book.exposure, axis=0).assign(loss=book.loss, exposure=book.exposure)
    sums = amounts.mul(book.weight, axis=0).groupby(book.sex).sum()
    relative = sums.loc["F"] / sums.loc["M"]
    assert women.ratio.value == pytest.approx(relative.new / relative.exposure)
    assert women.ratio_before == pytest.approx(relative.old / relative.exposure)
    assert women.actual_to_expected_ratio.value == pytest.approx(relative.loss / relative.new)
    assert women.loss_ratio.value == pytest.approx(sums.loss["F"] / sums.tariff["F"])
    shares = sums / sums.sum()
    assert women.premium_change.value == pytest.approx(shares.new["F"] / shares.tariff["F"] - 1)


def test_approvals_are_sums_over_the_rows(loans, approved):
    options = {"approval": 0.6, "higher_is": "safer", "sample_weight": loans.weight}
    young = group_ratios(loans.bad, loans.points, group=loans.young, **options)["yes"]
    share, is_young = approved(-loans.points, 0.6, loans.weight), loans.young == "yes"
    rate, other, of_bad, of_good = (
        np.average(share, weights=loans.weight * among)
        for among in (is_young, ~is_young, is_young * loans.bad, is_young * (1 - loans.bad))
    )
    figures = young.rate, young.ratio, young.bad_approved, young.good_declined
    assert [figure.value for figure in figures] == pytest.approx([rate, rate / other, of_bad, 1 - of_good])
    assert young.actual_to_expected is None


def test_the_interval_of_an_approval_ratio_is_scipys(loans):
    ratio = group_ratios(None, loans.new, group=loans.young, cutoff=0.3)["yes"].ratio
    counts = (loans.new < 0.3).groupby(loans.young).agg(["sum", "size"])
    expected = relative_risk(*counts.loc["yes"], *counts.loc["no"])
    assert (ratio.low, ratio.high) == pytest.approx(expected.confidence_interval(), rel=3e-4)


def test_a_group_that_is_all_declined_or_all_approved_has_an_interval():
    risk, group = np.r_[np.linspace(0, 1, 200), [2] * 30, [-1] * 10], ["most"] * 200 + ["none"] * 30 + ["all"] * 10
    found = group_ratios(None, risk, group=group, cutoff=0.5)
    assert (found["none"].ratio.value, found["none"].ratio.low) == (0, 0)
    assert 0.2 < found["none"].ratio.high < 0.3
    assert found["all"].ratio.low < 1.4 < found["all"].ratio.value


@pytest.mark.parametrize(
    ("load", "gap"), [(1.4, "widens"), (1.1, "narrows"), (0.8, "reverses"), (1.2, "no clear change")]
)
def test_a_change_in_the_gap_is_named(policies, load, gap):
    new, old = (policies.new * np.where(policies.sex == "F", each, 1) for each in (load, 1.2))
    assert group_ratios(None, new, group=policies.sex, against=old)["F"].gap == gap


def test_clusters_of_copies_add_no_certainty(loans):
    copied = pd.concat([loans] * 3)
    once = group_ratios(loans.bad, loans.new, group=loans.young, approval=0.7)["yes"]
    thrice = group_ratios(copied.bad, copied.new, group=copied.young, approval=0.7, cluster=copied.index.to_numpy())
    for name in ("ratio", "good_declined", "actual_to_expected_ratio"):
        assert getattr(thrice["yes"], name).low == pytest.approx(getattr(once, name).low, rel=1e-3)


def test_a_validation_has_each_decision_and_the_reference_that_was_named(loans):
    approvals, protected = [0.1, 0.3, 0.5, 0.7, 0.8, 0.9], ["young=yes", "age=40"]
    options = {"approval": approvals, "cutoff": 0.3, "protected": protected, "edges": "age=30,50"}
    groups = rr.validate(loans, **CREDIT, predicted=["old", "new"], **options).tables["groups"].to_pandas()
    assert groups.groupby("factor").reference.unique().map(list).to_dict() == {"young": ["yes"], "age": ["30 to 49"]}
    older = groups.query("model == 'new' and level == 'no'")
    assert older.approval.tolist() == pytest.approx([*approvals, (loans.new < 0.3).mean()])
    alone = group_ratios(None, loans.new, group=loans.young, reference="yes", approval=0.9, against=loans.old)["no"]
    row = older.iloc[5]
    assert (row.ratio, row.low, row.ratio_change_high) == pytest.approx(
        (alone.ratio.value, alone.ratio.low, alone.ratio_change.high)
    )


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"reference": "z"}, "not in group"),
        ({"approval": 0.5, "cutoff": 0.5}, "approval or cutoff"),
        ({"higher_is": "safer"}, "no mean price"),
        ({"group": np.arange(300)}, "at most 250"),
        ({"group": [1, 2]}, "group has 2 rows"),
    ],
)
def test_bad_arguments_are_refused(options, words):
    with pytest.raises(rr.InputError, match=words):
        group_ratios(None, np.ones(300), **{"group": np.arange(300) % 2} | options)


def test_a_reference_that_is_no_band_is_refused(loans):
    with pytest.raises(rr.InputError, match="'old' is not among the groups of age"):
        rr.validate(loans, **CREDIT, predicted="new", protected="age=old")


def test_the_error_of_a_premium_change_allows_for_the_off_balance_factor(policies):
    book = policies.assign(new=policies.new * np.where(policies.sex == "F", 2, 1))
    found = group_ratios(None, book.new, book.exposure, group=book.sex, premium=book.tariff)["M"].premium_change
    counts = np.random.default_rng(0).poisson(size=(1000, len(book))) * book.exposure.to_numpy()
    new, now = (counts @ (book[name] * (book.sex == "M")) / (counts @ book[name]) for name in ("new", "tariff"))
    assert found.high - found.low == pytest.approx(2 * 1.96 * np.std(new / now), rel=0.1)
