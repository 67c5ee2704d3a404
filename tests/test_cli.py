import json
import shlex

import pandas as pd
import pytest

import riskrank as rr
from riskrank import demo
from riskrank.cli import main
from riskrank.options import flag
from riskrank.settings import OPTIONS

VALIDATE = "validate book.csv --target pure-premium --loss loss --exposure exposure --predicted glm"


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame(demo.motor(3000).columns).to_csv("book.csv", index=False)

    def run(command):
        status = main(shlex.split(command.removeprefix("riskrank ")))
        return status, *capsys.readouterr()

    return run


def test_json_is_the_result_and_its_command_repeats_it(run):
    status, printed, _ = run(f"{VALIDATE} --by region --title '-A \"title\"' --json".replace("--title ", "--title="))
    result = json.loads(printed)
    assert status == 0
    assert result == rr.validate("book.csv", **result["settings"]).to_dict()
    assert run(f"{result['command']} --json")[1] == printed


def test_a_failed_rule_is_status_one_and_still_reports(run, tmp_path):
    assert run(f"{VALIDATE} --require 'lorenz_gini > -1'")[0] == 0
    status, printed, _ = run(f"{VALIDATE} --require 'lorenz_gini.low > 0.9' --out result.json")
    assert status == 1
    assert "lorenz_gini.low > 0.9" in printed
    assert not rr.load(tmp_path / "result.json").passed


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (f"{VALIDATE} --bye region", "Did you mean '--by'"),
        (f"{VALIDATE} --by regoin", "region"),
        (f"{VALIDATE} gbm", "Repeat an option"),
        (f"{VALIDATE} --bands 2.7", "--bands"),
        (f"{VALIDATE} --loss claim_count", "given twice"),
        (f"{VALIDATE} --out book.csv", "book.csv"),
        (f"{VALIDATE} --require gini", "not a rule"),
        (VALIDATE.replace("book.csv", "absent.csv"), "absent.csv"),
        (VALIDATE.replace("--exposure exposure", ""), "--unit-exposure"),
        ("validate book.csv --predicted glm", "--target"),
        ("inequality book.csv --values region", "region"),
        ("check", "invalid choice"),
    ],
)
def test_a_refusal_is_one_line_and_status_two(run, command, message):
    status, printed, told = run(command)
    assert (status, printed, told.count("\n")) == (2, "", 1)
    assert message in told


def test_inequality(run):
    book = pd.read_csv("book.csv")
    found = json.loads(run("inequality book.csv --values glm --weight exposure --json")[1])["measures"]
    assert found["inequality_gini"]["value"] == pytest.approx(rr.inequality_gini(book.glm, sample_weight=book.exposure))
    assert "mean absolute difference" in run("inequality book.csv --values glm")[1]


@pytest.mark.parametrize("book", ["motor", "credit"])
def test_the_demo_replaces_no_file_and_prints_its_command(run, tmp_path, book):
    (tmp_path / f"riskrank-demo-{book}.html").write_text("mine")
    status, printed, _ = run(f"demo {book}")
    assert status == 0
    assert (tmp_path / f"riskrank-demo-{book}.html").read_text() == "mine"
    assert (tmp_path / f"riskrank-demo-{book}-2.html").stat().st_size > 100_000
    assert printed.startswith(run(printed.splitlines()[-1])[1])


def test_every_option_has_its_help(capsys):
    with pytest.raises(SystemExit):
        main(["validate", "--help"])
    shown = capsys.readouterr().out.split()
    assert [name for name in OPTIONS if flag(name) not in shown] == []
