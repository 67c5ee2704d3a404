import errno
import json
import os
import stat

import pytest

import riskrank as rr
from riskrank.report.saving import check_destination, save
from riskrank.report.writers import page


@pytest.fixture
def result(result_of):
    return result_of("plain")


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("report.odt", "End its name with .html, .pdf, .docx, .xlsx or .json"),
        ("report", "End its name with"),
        ("nul\0.html", "is not known"),
        ("absent/report.html", "does not exist"),
        ("folder.html", "not an ordinary file"),
        ("x" * 300 + ".html", "cannot be written"),
    ],
)
def test_a_bad_path_is_refused(tmp_path, name, words):
    (tmp_path / "folder.html").mkdir()
    with pytest.raises(rr.InputError, match=words):
        check_destination(tmp_path / name, [])


def test_a_bad_path_is_refused_before_the_input_is_read(tmp_path):
    with pytest.raises(rr.InputError, match="End its name with"):
        rr.validate(tmp_path / "absent.csv", target="event", outcome="y", predicted="p", out=tmp_path / "report.doc")


def test_checking_leaves_nothing_behind(tmp_path):
    check_destination(tmp_path / "Report.HTML", [])
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("link", [None, os.symlink, os.link])
def test_an_input_is_never_overwritten(tmp_path, result, link):
    book = destination = tmp_path / "book.xlsx"
    book.write_bytes(b"policies")
    if link:
        link(book, destination := tmp_path / "report.json")
    with pytest.raises(rr.InputError, match="is an input"):
        save(result, [destination], [book])
    assert book.read_bytes() == b"policies"


def test_a_report_that_cannot_be_drawn_leaves_every_old_file(tmp_path, result, monkeypatch):
    paths = [tmp_path / "report.json", tmp_path / "report.html"]
    for path in paths:
        path.write_text("old")
    monkeypatch.setattr(page, "content", lambda _: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        save(result, paths)
    assert {path: path.read_text() for path in tmp_path.iterdir()} == dict.fromkeys(paths, "old")


def test_a_full_disk_leaves_every_old_file(tmp_path, result, monkeypatch):
    paths, written = [tmp_path / "first.json", tmp_path / "second.json"], []
    for path in paths:
        path.write_text("old")

    def fill_up(descriptor):
        written.append(os.fstat(descriptor).st_size)
        if sum(map(bool, written)) == 2:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fill_up)
    with pytest.raises(rr.InputError, match=r"second\.json' cannot be written: No space left"):
        save(result, paths)
    assert {path: path.read_text() for path in tmp_path.iterdir()} == dict.fromkeys(paths, "old")


def test_a_new_file_has_the_usual_permissions_and_a_replaced_one_keeps_its_own(tmp_path, result):
    usual, new, private = (tmp_path / f"{name}.json" for name in ("usual", "new", "private"))
    usual.touch()
    private.touch(0o600)
    save(result, [new, private])
    assert new.stat().st_mode == usual.stat().st_mode
    assert stat.S_IMODE(private.stat().st_mode) == 0o600


def test_a_link_is_written_through(tmp_path, result):
    (tmp_path / "latest.json").symlink_to("dated.json")
    save(result, [tmp_path / "latest.json"])
    assert json.loads((tmp_path / "dated.json").read_text()) == result.to_dict()


def test_saving_to_nowhere_is_refused(result):
    with pytest.raises(rr.InputError, match="Name a file"):
        save(result, [])
