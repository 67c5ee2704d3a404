"""The notes and verdicts that no other test names: each has a case that raises it and one that does not."""

import numpy as np
import pandas as pd
import pytest

import riskrank as rr

ROWS = 6000
FREQUENCY = {"target": "frequency", "claims": "claims", "exposure": "years", "predicted": "rate"}
EVENT = {"target": "event", "outcome": "bad", "predicted": "pd"}


@pytest.fixture(scope="module")
def book():
    random = np.random.default_rng(5)
    rate, years, year = random.lognormal(-2, 0.6, ROWS), random.uniform(0.1, 1, ROWS), np.arange(ROWS) % 4 + 2021
    pd_, claims = rate / (1 + rate), random.poisson(rate * years)
    columns = {"rate": rate, "years": years, "year": year, "claims": claims, "pd": pd_, "points": -rate}
    columns |= {
        "bad": random.random(ROWS) < pd_,
        "bad_year": random.random(ROWS) < pd_ * np.where(year == 2024, 1.7, 1),
    }
    columns |= {"total": rate * years, "frequency": claims / years, "noise": random.random(ROWS) / 4}
    columns |= {"doubtful": 1.23 * rate * years, "grade": np.where(pd_ < 0.1, "A", "B")}
    return pd.DataFrame(columns | {"fleet_claims": np.where((year == 2024) & (np.arange(ROWS) < 24), 12, claims)})


@pytest.mark.parametrize(
    ("code", "usual", "change"),
    [
        ("no_level", EVENT, {"predicted": "points", "safer": "points"}),
        ("grouped_rows", FREQUENCY, {"rows": "groups"}),
        ("actual_as_rate", FREQUENCY, {"claims": "frequency", "actual_as": "rate"}),
        ("divided_totals", FREQUENCY, {"predicted": "total", "predicted_as": "total"}),
        ("may_be_totals", FREQUENCY, {"predicted": "doubtful"}),
        ("rate_to_probability", EVENT, {"predicted": "rate", "predicted_as": "rate", "exposure": "years"}),
        ("period_level", EVENT | {"period": "year"}, {"outcome": "bad_year"}),
        ("period_within_swing", EVENT | {"period": "year", "outcome": "bad_year"}, {"correlation": 0.15}),
        ("period_few_rows", FREQUENCY | {"period": "year"}, {"claims": "fleet_claims"}),
        ("pd_to_grades", EVENT, {"scale": "scale.csv"}),
        ("grades_as_pd", EVENT | {"scale": "scale.csv"}, {"predicted": "grade"}),
    ],
)
def test_a_finding_is_raised_only_when_it_applies(book, code, usual, change, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "scale.csv").write_text("grade,pd,upper\nA,0.07,0.1\nB,0.17,1\n")
    raised = [{each.code for each in rr.validate(book, **options).findings} for options in (usual, usual | change)]
    assert [code in codes for codes in raised] == [False, True]


def test_a_remark_below_the_table_is_quoted(book, tmp_path):
    for remark in ("", "\nSource: the ledger\n"):
        (tmp_path / "book.csv").write_text(book[["bad", "pd"]].to_csv(index=False) + remark)
        notes = [
            each.message
            for each in rr.validate(tmp_path / "book.csv", **EVENT).findings
            if each.code == "text_below_table"
        ]
        assert ["Source: the ledger" in note for note in notes] == ([True] if remark else [])


@pytest.mark.parametrize(
    ("models", "code"), [(["noise", "points"], "ranks_better"), (["points", "noise"], "ranks_worse")]
)
def test_a_score_can_lead_only_in_ranking(book, models, code):
    result = rr.validate(book, **EVENT | {"predicted": models}, safer="points")
    assert result.verdict.challengers[models[1]].code == code
