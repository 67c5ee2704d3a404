import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

import riskrank as rr
from riskrank.measures.swaps import swap_set

CREDIT = {"target": "event", "outcome": "bad"}


def test_the_taiwan_accounts_give_the_checked_values(shared):
    path, models = shared / "data" / "taiwan_credit_holdout.csv", ["pd_logit", "pd_gbm"]
    result = rr.validate(path, target="event", outcome="default", predicted=models, approval=0.7, balance="balance")
    swaps = result.tables["swaps"].to_pandas().set_index("set")
    assert swaps.cases[["in", "out"]].tolist() == pytest.approx([708, 708], abs=0.5)
    assert swaps.events[["in", "out"]].tolist() == pytest.approx([117.0, 195.0], abs=0.05)
    assert swaps.balance.sum() == pytest.approx(pd.read_csv(path).balance.sum())
    assert "pd_gbm would take on 78 fewer bad cases than pd_logit (95% interval" in result.to_dict()["verdict"]


@pytest.mark.parametrize("approval", [0.01, 0.37, 0.99])
def test_each_set_is_the_sum_over_its_rows(loans, approved, approval):
    challenger, weight = loans.new.round(1), loans.weight
    found = swap_set(
        loans.bad, challenger, -loans.points, approval=approval, balance=loans.balance, sample_weight=weight
    )
    new, old = (approved(risk, approval, weight) for risk in (challenger, -loans.points))
    shares = {"both": new * old, "in": new * (1 - old), "out": (1 - new) * old, "neither": (1 - new) * (1 - old)}
    for name, share in shares.items():
        own = found[name]
        sums = [(share * weight * each).sum() for each in (1, loans.bad, loans.balance, loans.balance * loans.bad)]
        assert [own.cases, own.events, own.balance, own.bad_balance] == pytest.approx(sums)
    assert found.events_avoided.value == pytest.approx(found["out"].events - found["in"].events)
    assert found.bad_balance_avoided.value == pytest.approx(found["out"].bad_balance - found["in"].bad_balance)


def test_more_approved_keeps_the_champions_bad_rate(loans, approved):
    more = swap_set(loans.bad, loans.new, loans.old, approval=0.6).more_approved
    new, old = approved(loans.new, 0.6 + more.value / len(loans)), approved(loans.old, 0.6)
    assert np.average(loans.bad, weights=new) == pytest.approx(np.average(loans.bad, weights=old), abs=1 / 1800)
    assert 0 < more.low < more.value < more.high


def test_the_errors_are_those_of_resampling(loans):
    found, draws = swap_set(loans.bad, loans.new, loans.old, approval=0.7, balance=loans.balance), []
    random, columns = np.random.default_rng(0), loans[["bad", "balance", "old", "new"]].to_numpy()
    for _ in range(600):
        bad, balance, *risks = columns[random.integers(len(loans), size=len(loans))].T
        old, new = (np.argsort(risk)[:2100] for risk in risks)
        draws.append([amount[old].sum() - amount[new].sum() for amount in (bad, bad * balance)])
    assert [found.events_avoided.se, found.bad_balance_avoided.se] == pytest.approx(np.std(draws, axis=0), rel=0.1)


def test_a_model_gains_nothing_over_itself(loans):
    found = swap_set(loans.bad, loans.new, loans.new, approval=0.5)
    assert (found["in"].cases, found["in"].bad_rate, found.events_avoided.p) == (0, None, 1)
    assert found.more_approved.value == 0


def test_trials_are_their_obligors(loans):
    graded = loans.assign(new=loans.new.round(1), old=loans.old.round(1))
    table = graded.groupby(["new", "old"]).bad.agg(["sum", "size"]).reset_index()
    folded = swap_set(table["sum"], table.new, table.old, trials=table["size"], approval=0.7).events_avoided
    single = swap_set(graded.bad, graded.new, graded.old, approval=0.7).events_avoided
    assert (folded.value, folded.low) == pytest.approx((single.value, single.low))


def test_clusters_of_copies_add_no_certainty(loans):
    copied = pd.concat([loans] * 3)
    once = swap_set(loans.bad, loans.new, loans.old, approval=0.7).events_avoided
    thrice = swap_set(copied.bad, copied.new, copied.old, approval=0.7, cluster=copied.index.to_numpy()).events_avoided
    assert (thrice.value, thrice.se) == pytest.approx((3 * once.value, 3 * once.se))


def test_too_few_swapped_events_give_no_interval():
    found = swap_set([0, 0, 1, 0, 1], [1, 2, 4, 3, 5], [1, 2, 3, 4, 5], approval=0.6).events_avoided
    assert (found.value, found.low) == (pytest.approx(1), None)
    assert "fewer than two events" in found.reason


def test_a_points_score_is_validated_against_probabilities(loans):
    result = rr.validate(loans, **CREDIT, predicted=["points", "new"], safer="points", balance="balance")
    assert [swap.approval for swap in result.models["new"].swaps] == [0.5, 0.7, 0.9]
    ours = result.models["new"].swaps[1]
    theirs = swap_set(loans.bad, loans.new, -loans.points, approval=0.7, balance=loans.balance)
    for name in ("events_avoided", "bad_balance_avoided", "more_approved"):
        assert getattr(ours, name).fields() == pytest.approx(getattr(theirs, name).fields())


def test_a_cutoff_approves_and_declines(loans):
    result = rr.validate(loans, **CREDIT, predicted="points", safer="points", cutoff=620, by="young")
    (row,), accepted = result.models["points"].cutoffs, loans.points > 620
    assert (row.approval_rate, row.bad_rate.value) == pytest.approx((accepted.mean(), loans.bad[accepted].mean()))
    exact = binomtest(int(row.fn), int(row.fn + row.tn)).proportion_ci()
    assert (row.bad_rate.low, row.bad_rate.high) == pytest.approx(exact)
    headings = {column.heading for table in result.reports("page")[0].all_tables for column in table.columns}
    assert {"Declined", "Approved"} <= headings
    assert "Selected" not in headings


def test_monitoring_needs_no_outcome(loans, tmp_path):
    options = {"predicted": ["old", "new"], "cutoff": 0.3, "balance": "balance", "protected": "young"}
    signed = rr.validate(loans, **CREDIT, **options, out=tmp_path / "signed.json")
    result = rr.monitor(loans.drop(columns="bad"), baseline=tmp_path / "signed.json", out=tmp_path / "now.xlsx")
    for table, column in (("swaps", "cases"), ("swaps", "balance"), ("cutoffs", "approval_rate"), ("groups", "low")):
        assert result.tables[table][column] == pytest.approx(signed.tables[table][column])
    own = result.models["new"]
    swap, cutoff, group = own.swaps[0], own.cutoffs[0], own.groups[0]
    resting = swap.events_avoided, swap["in"].events, cutoff.tp, cutoff.bad_rate, own.approval[0].bad_rate
    assert {*resting, group.good_declined, group.actual_to_expected} == {None}
