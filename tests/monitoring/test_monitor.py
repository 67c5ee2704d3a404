import json
import lzma
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import entropy

import riskrank as rr
from riskrank import demo
from riskrank.cli import main

EVENT = {"target": "event", "outcome": "bad", "predicted": "pd"}


def codes(result):
    return {finding.code for finding in result.findings}


def psi_by(result, *keys):
    return result.tables["drift"].to_pandas().set_index(list(keys)).psi


def divergence(before, after):
    return entropy(before, after) + entropy(after, before)


def test_an_unchanged_book_raises_nothing(loans, signed):
    result = rr.monitor(loans(1), baseline=signed, period="month")
    assert [finding for finding in result.findings if finding.severity != "note"] == []
    assert result.verdict.endswith("no change.")
    assert not result.tables["drift"].flagged.any()


def test_drift_is_measured_without_outcomes(loans, signed):
    then, now = loans(0), loans(1, brokers=0.5).drop(columns="bad")
    result = rr.monitor(now, baseline=signed)
    psi = psi_by(result, "column")
    assert psi["channel"] == pytest.approx(divergence(*(book.groupby("channel").size() for book in (then, now))))
    assert psi["pd"] == pytest.approx(rr.psi(then.pd, now.pd))
    assert codes(result) == {"factor_drift", "rules_waiting"}
    assert result.passed
    assert result.verdict.endswith("too early to tell.")
    effects = result.tables["mix_effects"].to_pandas().set_index("factor").effect
    mixed = then.groupby("channel").pd.mean() @ now.channel.value_counts(normalize=True)
    assert effects["channel"] == pytest.approx(mixed / then.pd.mean() - 1)
    assert abs(effects["age"]) < 0.005
    own = result.models["pd"].since_baseline
    assert own.mean_prediction_change == pytest.approx(now.pd.mean() / then.pd.mean() - 1)
    as_predicted = rr.accuracy_ratio(
        np.repeat([1, 0], len(now)), np.tile(now.pd, 2), sample_weight=np.r_[now.pd, 1 - now.pd]
    )
    assert own.if_right == pytest.approx(as_predicted)


def test_a_rule_given_now_does_not_wait_for_outcomes(loans, signed):
    assert not rr.monitor(loans(1).drop(columns="bad"), baseline=signed, require="auc > 0.5").passed


@pytest.mark.parametrize(
    ("change", "decision", "words", "raised"),
    [
        ({"odds": 0.4}, "recalibrate", "A/E has gone", {"calibration_moved"}),
        ({"noise": 0.7}, "refit", "more than the new mix explains", {"ranking_fell"}),
        ({"spread": 0.6}, "no_change", "the new mix explains that", {"prediction_drift"}),
        ({"rows": 300}, "too_early", "too few outcomes", set()),
        ({"rows": 780}, "too_early", "could hide a fall", set()),
    ],
)
def test_the_decision(loans, signed, change, decision, words, raised):
    result = rr.monitor(loans(2, **change), baseline=signed)
    assert result.models["pd"].since_baseline.decision == decision
    assert words in result.verdict
    assert codes(result) & {"calibration_moved", "ranking_fell", "prediction_drift", "factor_drift"} == raised


def test_a_scores_fall_is_set_against_its_mix_too(loans, tmp_path):
    rr.validate(loans(0), target="event", outcome="bad", predicted="points", safer="points", out=tmp_path / "then.json")
    decisions = [
        rr.monitor(book, baseline=tmp_path / "then.json").models["points"].since_baseline.decision
        for book in (loans(3).query("points > 580 and points < 630"), loans(3, noise=0.7))
    ]
    assert decisions == ["no_change", "refit"]


def test_a_change_allows_for_the_error_of_both(loans, signed):
    then, now = (rr.interval(rr.auc, book.bad, book.pd) for book in (loans(0), loans(4)))
    change = rr.validate(loans(4), **EVENT, baseline=signed).models["pd"].since_baseline.measures["auc"].change
    assert change.value == pytest.approx(now.value - then.value)
    assert change.high - change.value == pytest.approx(1.959964 * np.hypot(then.se, now.se))


def test_blanks_and_new_and_vanished_levels_are_named(loans, signed):
    now = loans(1).assign(age=lambda book: book.age.where(book.index % 5 > 0))
    result = rr.monitor(now.replace({"channel": {"Online": "App", "Branch": "BRANCH"}}), baseline=signed)
    messages = " ".join(finding.message for finding in result.findings if finding.code == "levels_changed")
    assert "channel have changed. New since the baseline: App. No longer there: Online." in messages
    assert "age have changed. New since the baseline: (missing)." in messages
    assert np.isfinite(psi_by(result, "column")).all()


def test_a_column_keeps_its_bands_however_few_its_values_are_now(loans, signed):
    result = rr.monitor(loans(1).assign(age=lambda book: 30 + book.age // 60 * 40), baseline=signed)
    bands = result.tables["drift_bands"].to_pandas().query("column == 'age'")
    assert bands.band.tolist() == list(rr.load(signed).models["pd"].segments["age"])
    assert (bands.share > 0).sum() == 2


def test_periods_without_outcomes_stay_in_the_drift_tables(loans, signed):
    now = pd.concat([loans(1), loans(2, 5000, brokers=0.7, spread=2).assign(month=202605, bad=np.nan)])
    for result in (
        rr.monitor(now, baseline=signed, period="month"),
        rr.validate(now, **EVENT, by="channel", period="month"),
    ):
        flagged = result.tables["drift"].to_pandas().query("flagged")
        last = list(result.models["pd"].periods)[-1]
        assert set(zip(flagged.column, flagged.period, strict=True)) == {("pd", last), ("channel", last)}
        assert result.models["pd"].periods[last].measures["auc"].value is None
        assert result.totals.rows == 20_000
        assert {"period_shift", "factor_drift"} <= codes(result)


def test_psi_is_by_exposure():
    book = pd.DataFrame({"year": [1, 1, 2, 2] * 50, "rate": [0.1, 0.2] * 100, "years": [1, 1, 0.2, 0.6] * 50})
    result = rr.validate(
        book.assign(claims=book.index % 7 == 0),
        target="frequency",
        claims="claims",
        exposure="years",
        predicted="rate",
        period="year",
    )
    assert psi_by(result, "period")["2"] == pytest.approx(divergence([1, 1], [1, 3]))


def test_the_reference_period_is_large_enough_and_named(loans):
    book = loans(1).assign(month=lambda book: book.month.where(book.index > 2, 202512))
    result = rr.validate(book, **EVENT, period="month")
    periods = result.models["pd"].periods
    assert result.reference_period == result.fall_from == list(periods)[1]
    assert max(period.psi.value for period in list(periods.values())[1:]) < 0.02


def test_the_shared_case_without_an_outcome_yet(shared):
    result = rr.validate(shared / "inputs" / "no_outcome_yet.csv", **EVENT, period="month")
    assert psi_by(result, "period")["2024-02"] == pytest.approx(0.2747, abs=5e-5)


def test_a_baseline_in_the_first_format_serves_for_what_it_holds(tmp_path):
    stored = Path(__file__).parents[1] / "stored" / "results-1" / "credit.json.xz"
    (tmp_path / "old.json").write_bytes(lzma.decompress(stored.read_bytes()))
    result = rr.monitor(pd.DataFrame(demo.credit(3000).columns), baseline=tmp_path / "old.json")
    assert result.tables["drift"].to_pandas().groupby("column").psi.size().to_dict() == {"channel": 4}
    assert "scorecard, gbm, grade" in next(each.message for each in result.findings if each.code == "baseline_lacks")
    assert result.models["gbm"].since_baseline.measures["auc"].change.value == pytest.approx(0, abs=1e-12)


def test_information_value(loans):
    book = loans(0)
    tables = rr.validate(book, **EVENT, by="channel").tables
    good, bad = pd.crosstab(book.bad, book.channel, normalize="index").to_numpy()
    assert tables["information"].information_value == pytest.approx([divergence(good, bad)])
    assert tables["weight_of_evidence"].weight_of_evidence == pytest.approx(np.log(good / bad))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"baseline": None}, "Name the result"),
        ({"target": "frequency"}, "is of event"),
        ({"baseline": "absent.json"}, "cannot be read"),
    ],
)
def test_refusals(loans, signed, options, message):
    with pytest.raises(rr.InputError, match=message):
        rr.monitor(loans(1, 100), **{"baseline": signed} | options)


def test_the_command_writes_a_report_and_spares_the_baseline(loans, signed, tmp_path, capsys):
    loans(1, 2000).drop(columns="bad").to_csv(tmp_path / "may.csv", index=False)
    command = ["monitor", str(tmp_path / "may.csv"), "--baseline", str(signed), "--period", "month"]
    assert main([*command, "--json", "--out", str(tmp_path / "may.html")]) == 0
    assert json.loads(capsys.readouterr().out)["command"].startswith("riskrank monitor")
    assert "Drift by column and period" in (tmp_path / "may.html").read_text(encoding="utf-8")
    assert main([*command, "--require", "psi > 1"]) == 1
    assert main([*command, "--out", str(signed)]) == 2


def test_the_approval_rate_and_group_ratios_need_no_outcome(loans, tmp_path):
    then, now = loans(0, 4000), loans(1, 4000, brokers=0.8).drop(columns="bad")
    rr.validate(then, **EVENT, cutoff=0.1, protected="channel=Branch", out=tmp_path / "then.json")
    tables = rr.monitor(now, baseline=tmp_path / "then.json").tables
    (row,) = tables["approval_change"].records
    assert (row["approval_then"], row["approval_now"]) == pytest.approx(((then.pd < 0.1).mean(), (now.pd < 0.1).mean()))
    approved = (now.pd < 0.1).groupby(now.channel).mean()
    assert (
        pytest.approx(approved.Broker / approved.Branch)
        in tables["groups"].to_pandas().query("level == 'Broker'").ratio.tolist()
    )
