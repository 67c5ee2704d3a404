"""Every line of a text file is a row, or is empty, or is named in a note or a refusal."""

import csv
import io
import random
import signal
import subprocess
import sys
from contextlib import ExitStack

import pytest
from small_book import CLEAN, assert_clean, load

from riskrank.errors import InputError
from riskrank.inputs.loading import open_source
from riskrank.inputs.readers import lines, text
from riskrank.inputs.source import WantedColumn
from riskrank.settings import Settings


def numbered(path):
    """Each row's number as it was read, and the line that a message would name."""
    with ExitStack() as holdings, open_source(path, [WantedColumn("n", "n")], Settings(), holdings) as source:
        numbers = source.rows.data["n"].tolist()
        return numbers, [source.look_up(position).place for position in range(len(numbers))]


def test_shared_stray_quote(shared):
    with pytest.raises(InputError, match="Line 21 opens a quotation mark"):
        load(shared / "inputs/stray_quote.csv", by=())


@pytest.mark.parametrize("delimiter", ",\t")
@pytest.mark.parametrize("column", range(3))
@pytest.mark.parametrize("marks", [('"see', '"see'), ('"see', '12"'), ('"', '"'), ('"see', "ok")])
@pytest.mark.parametrize("gap", [1, 5])
def test_stray_marks_swallow_no_rows(write, delimiter, column, marks, gap):
    rows = [["n", "p"], *([str(row), "0.5"] for row in range(12))]
    for at, row in enumerate(rows):
        row.insert(column, {0: "note", 3: marks[0], 3 + gap: marks[1]}.get(at, "ok"))
    with pytest.raises(InputError, match="Line 4 opens a quotation mark"):
        numbered(write("".join(delimiter.join(row) + "\n" for row in rows)))


def test_a_mark_in_the_header_swallows_no_rows(write):
    with pytest.raises(InputError, match="Line 1 opens"):
        numbered(write('n,p,"note\n1,0.5,ok\n2,0.5,12"\n3,0.5,ok\n'))


def test_addresses_may_span_lines(write):
    content = 'n,p,"postal\naddress"\n1,0.5,"Flat 2, High St\nEly, Cambs, UK"\n2,0.5,none\n'
    assert numbered(write(content)) == ([1, 2], ["line 3", "line 5"])


def test_encoding_that_shows_only_far_down(write, monkeypatch):
    monkeypatch.setattr(text, "_ENCODING_SAMPLE", CLEAN.index("ü") + 1)
    assert_clean(load(write(CLEAN)))
    monkeypatch.setattr(text, "_ENCODING_SAMPLE", 30)
    with pytest.raises(InputError, match="--encoding cp1252"):
        load(write(CLEAN.encode("cp1252")))


@pytest.mark.parametrize("seed", range(20))
def test_what_a_csv_writer_writes_is_read_back(write, monkeypatch, seed):
    rng = random.Random(seed)
    monkeypatch.setattr(lines, "_BLOCK", rng.choice([1, 40, 1000]))
    file, places = io.StringIO(), []
    quoting = rng.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL])
    writer = csv.writer(file, delimiter=rng.choice(",;\t|"), lineterminator="\n", quoting=quoting)
    writer.writerow(["before", "n", "after"])
    letters = rng.choice(['ab "', "ab,;\t|é\0", 'ab,"\n'])
    for row in range(30):
        file.write("\n" * (rng.random() < 0.03))
        places.append(f"line {file.getvalue().count(chr(10)) + 1}")
        before, after = ("".join(rng.choices(letters, k=rng.randrange(4))) for _ in range(2))
        writer.writerow([before, row, after])
    content = file.getvalue().replace("\n", rng.choice(["\n", "\r\n"]))
    assert numbered(write(content, "fuzz.csv")) == (list(range(30)), places)


@pytest.mark.parametrize("seed", range(4))
def test_damage_never_loses_a_row(write, monkeypatch, seed):
    """Only the words of a row are damaged, so a file that is accepted must give all the numbers."""
    rng, accepted = random.Random(seed), 0
    for _ in range(40):
        monkeypatch.setattr(lines, "_BLOCK", rng.choice([1, 1000]))
        delimiter = rng.choice(",\t ")
        rows = [["ab", str(row), "cd", "0.5", "ef"] for row in range(8)]
        for _ in range(rng.randint(1, 3)):
            row, at, cut = rng.choice(rows), rng.choice([0, 2, 4]), rng.choice([0, 0, 1, 9])
            row[at] = row[at][:cut] + rng.choice(['"', '"', '""', "'", "\\", "#", "\0", "é", ' "']) + row[at][cut:]
        try:
            numbers, _ = numbered(write("\n".join(map(delimiter.join, [["a", "n", "c", "p", "e"], *rows]))))
        except InputError as error:
            assert str(error).startswith("Line "), rows  # noqa: PT017
        else:
            assert numbers == list(range(8)), rows
            accepted += 1
    assert 0 < accepted < 40


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such signals")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_signal_leaves_no_copy_of_the_input(tmp_path, name):
    program = f"""
import contextlib, os, pathlib, signal, tempfile
from riskrank.inputs.loading import Settings, WantedColumn, open_source
signal.signal(signal.{name}, signal.SIG_DFL)
tempfile.tempdir = {str(tmp_path)!r}
with open_source("-", [WantedColumn("loss", "loss")], Settings(), contextlib.ExitStack()):
    assert any(file.is_file() for file in pathlib.Path(tempfile.tempdir).rglob("*"))
    os.kill(os.getpid(), signal.{name})
"""
    done = subprocess.run([sys.executable, "-c", program], input=CLEAN.encode(), check=False)
    assert done.returncode == -getattr(signal, name)
    assert not list(tmp_path.iterdir())
