"""A file given with no options is described, and the command proposed for it works."""

import shlex

import pytest

from riskrank.arguments import parse
from riskrank.first_run import advice


def proposed(path, **given):
    lines = [line.strip() for line in advice(str(path), given)]
    found = [parse(shlex.split(line)[1:]) for line in lines if line.startswith("riskrank validate")]
    return [
        {name: value for name, value in each.items() if value and name not in ("command", "file", "out")}
        for each in found
    ]


def test_motor_book(shared):
    assert proposed(shared / "data/ohlsson_holdout.csv") == [
        {"target": "frequency", "predicted": ["freq_glm", "freq_gbm"], "claims": "claim_count", "exposure": "exposure"},
        {"target": "pure-premium", "predicted": ["pp_glm", "pp_gbm"], "loss": "loss", "exposure": "exposure"},
    ]


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (
            "Loan Status;PD\nGood;0,1\nBad;0,4\nGood;0,2\n",
            {"outcome": "Loan Status", "event": ["Bad"], "predicted": ["PD"]},
        ),
        (
            "obligors,defaults,pd\n100,2,0.01\n50,4,0.1\n",
            {"outcome": "defaults", "trials": "obligors", "predicted": ["pd"]},
        ),
        ("bad,score\n0,700\n1,500\n", {"outcome": "bad", "predicted": ["score"]}),
    ],
)
def test_loans(tmp_path, content, options):
    (tmp_path / "loans.csv").write_text(content)
    assert proposed(tmp_path / "loans.csv", encoding="cp1250") == [{"target": "event", "encoding": "cp1250"} | options]


def test_columns_are_shown_when_nothing_can_be_proposed(tmp_path):
    (tmp_path / "book.csv").write_text("a,b,c\n1,x,\n3,y,\n")
    lines = advice(str(tmp_path / "book.csv"), {})
    assert lines[1:4] == ["  a  whole numbers from 1 to 3, mean 2.0000", "  b  2 labels: 'x', 'y'", "  c  empty"]
    assert "For example:" in lines
