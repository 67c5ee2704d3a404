import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import time
from types import SimpleNamespace

import pandas as pd
import psutil
import pytest

import riskrank as rr
from riskrank import cli, demo, shell
from riskrank.cli import main
from riskrank.options import flag
from riskrank.progress import announce
from riskrank.settings import OPTIONS, Settings

VALIDATE = "validate book.csv --target pure-premium --loss loss --exposure exposure --predicted glm"
COMMAND = [sys.executable, "-m", "riskrank"]
AWKWARD = [
    "a b",
    "x > 0.3",
    "99.5%",
    "$HOME",
    "$(echo 1)",
    "`n",
    "it's $5",
    "\u2019$",
    'a "b"',
    "a,b",
    "@a",
    "007",
    "A*B",
]
on_posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and pipes")


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(shell, "_quoting", lambda: shlex.quote)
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


def test_every_table_is_printed_on_request(run):
    (_, short, _), (_, full, _) = (run(f"{VALIDATE} --by region {more}") for more in ("", "--full"))
    assert all(region in full for region in demo.REGIONS)
    assert not all(region in short for region in demo.REGIONS)


def test_a_file_alone_gets_a_command_that_runs(run):
    status, printed, told = run("validate book.csv")
    assert (status, printed) == (2, "")
    proposed = next(line.strip() for line in told.splitlines() if line.strip().startswith("riskrank validate"))
    assert run(proposed)[0] == 0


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


@on_posix
@pytest.mark.usefixtures("run")
@pytest.mark.parametrize(("more", "status"), [("", 141), ("--json", 141), ("--by absent", 2)])
def test_a_closed_pipe_is_not_a_failed_rule(more, status):
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([*COMMAND, *f"{VALIDATE} {more}".split()], stdout=writing, stderr=writing)
    os.close(writing)
    assert done.returncode == status


@on_posix
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP", "SIGINT"])
def test_a_signal_leaves_no_copy_of_the_input(tmp_path, name):
    def as_in_a_terminal():
        signal.signal(signal.Signals[name], signal.SIG_DFL)

    with subprocess.Popen(
        [*COMMAND, *VALIDATE.replace("book.csv", "-").split()],
        stdin=subprocess.PIPE,
        env=os.environ | {"TMPDIR": str(tmp_path)},
        preexec_fn=as_in_a_terminal,
    ) as process:
        process.stdin.write(b"loss,exposure,glm\n" + b"0,1,2\n" * 500_000)  # Returns once most has been taken.
        assert any(tmp_path.glob("riskrank-*/*"))
        process.send_signal(signal.Signals[name])
        process.stdin.close()
    assert (process.returncode, list(tmp_path.iterdir())) == (128 + signal.Signals[name], [])


def test_progress_in_a_pipe_is_rare(capsys, monkeypatch):
    with cli._progress_shown():
        started = time.monotonic()
        for seconds in (1, 20, 40, 41, 60, 80):
            monkeypatch.setattr(cli, "time", SimpleNamespace(monotonic=lambda now=started + seconds: now))
            announce(f"At {seconds}")
    assert capsys.readouterr().err == "At 40 ...\nAt 80 ...\n"


@pytest.mark.parametrize(
    ("parents", "ending"),
    [
        (["python.exe", "cmd.exe", "pwsh.exe"], '--title "Up 5"^%" in $"'),
        (["python.exe", "PowerShell.exe"], "--title 'Up 5% in $'"),
        (["explorer.exe"], "--title 'Up 5% in $'"),
    ],
)
def test_on_windows_the_command_is_quoted_for_the_nearest_shell(monkeypatch, parents, ending):
    monkeypatch.setattr(shell, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(psutil.Process, "parents", lambda _: [SimpleNamespace(name=name.__str__) for name in parents])
    settings = Settings.from_options({"target": "event", "outcome": "bad", "predicted": "pd", "title": "Up 5% in $"})
    command = shell.command_line(settings, r"C:\My files\loans.csv")
    assert command.startswith(r'riskrank validate "C:\My files\loans.csv" --target event')
    assert command.endswith(ending)


@pytest.mark.parametrize(("name", "quoting"), [("pwsh", shell.for_powershell), ("cmd", shell.for_command_prompt)])
def test_a_shell_gives_back_the_words_that_were_quoted(tmp_path, name, quoting):
    if not shutil.which(name):
        pytest.skip(f"{name} is not installed")
    words = [*AWKWARD, "%PATH%", "C:\\My files\\", "a & b"]
    (script := tmp_path / "echo.py").write_text("import json, sys; print(json.dumps(sys.argv[1:]))")
    line = " ".join(map(quoting, [sys.executable, str(script), *words]))
    command = line if name == "cmd" else [name, "-NoProfile", "-Command", f"& {line}"]
    assert json.loads(subprocess.check_output(command, shell=name == "cmd")) == words
