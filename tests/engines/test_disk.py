"""The choice of the disk, and what is left of the temporary files."""

import errno
import io
import os
import tempfile

import duckdb
import numpy as np
import polars as pl
import pytest

import riskrank as rr
from riskrank.engines import budget, spill
from riskrank.engines.budget import Budget
from riskrank.progress import listening

ROWS = 3000
OPTIONS = {"target": "event", "outcome": "bad", "predicted": "pd"}


@pytest.fixture(scope="module")
def loans():
    random = np.random.default_rng(0)
    chance = random.beta(1, 5, ROWS)
    return pl.DataFrame({"bad": random.binomial(1, chance), "pd": chance})


@pytest.fixture
def little_memory(monkeypatch, small_budget):
    monkeypatch.setattr(Budget, "of", lambda *_, **__: small_budget(ROWS // 4))


@pytest.fixture
def temporary(monkeypatch, tmp_path_factory):
    """The folder for temporary files, and the nameless ones that were opened in it."""
    folder, opened = tmp_path_factory.mktemp("temporary"), []

    def open_file(**options):
        opened.append(tempfile.TemporaryFile(**options))  # noqa: SIM115
        return opened[-1]

    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    monkeypatch.setattr(spill, "TemporaryFile", open_file)
    return folder, opened


def auc(result):
    return result.to_dict()["models"]["pd"]["measures"]["auc"]["value"]


@pytest.mark.parametrize("form", ["csv", "csv with empty rows", "frame", "lazy frame", "relation"])
def test_every_source_goes_to_disk_when_it_does_not_fit(loans, little_memory, tmp_path, form):
    path, steps = tmp_path / "loans.csv", []
    path.write_text(loans.write_csv() + ",\n\n" * (form == "csv with empty rows"))
    source = {"frame": loans, "lazy frame": loans.lazy(), "relation": duckdb.from_arrow(loans.to_arrow())}
    with listening(steps.append):
        result = rr.validate(source.get(form, path), **OPTIONS)
    assert result.to_dict()["source"]["engine"] == "duckdb"
    assert auc(result) == pytest.approx(rr.auc(loans["bad"], loans["pd"]), rel=1e-12)
    assert any("to disk" in step for step in steps)


def test_the_limit_chooses_the_engine(loans):
    def engine(copies):
        frame = pl.concat([loans] * copies)
        return rr.validate(frame, memory_limit="500MB", **OPTIONS).to_dict()["source"]["engine"]

    assert (engine(1), engine(200)) == ("memory", "duckdb")


@pytest.mark.parametrize("step", ["Checking", "Working out"])
@pytest.mark.parametrize("fault", [KeyboardInterrupt, RuntimeError])
def test_nothing_is_left_after_a_failure(loans, little_memory, temporary, step, fault):
    def fail(announced):
        if announced.startswith(step):
            raise fault

    with listening(fail), pytest.raises(fault) as still_referred_to:
        rr.validate(loans.lazy(), **OPTIONS)
    folder, opened = temporary
    assert still_referred_to.traceback
    assert ({file.closed for file in opened}, list(folder.iterdir())) == ({True}, [])


def test_nothing_is_left_after_success(loans, little_memory, temporary):
    result, (folder, opened) = rr.validate(loans.lazy(), **OPTIONS), temporary
    assert auc(result) > 0.5
    assert ({file.closed for file in opened}, list(folder.iterdir())) == ({True}, [])


def test_many_columns_share_few_files(temporary, small_budget):
    job, (_, opened) = spill.Spill(small_budget(10)), temporary
    stores = [job.store() for _ in range(2000)]
    for part in (1, 0):
        for number, store in enumerate(stores):
            store.write(part, np.array([part, number]))
    assert len(opened) < 200
    assert [store.read(1).tolist() for store in stores] == [[1, number] for number in range(2000)]
    del stores, store
    assert {file.closed for file in opened} == {True}


def test_a_full_disk_is_named(loans, little_memory, monkeypatch):
    class Full(io.BytesIO):
        def write(self, _):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(spill, "TemporaryFile", lambda **_: Full())
    with pytest.raises(rr.InputError, match=r"No space left.*set TMPDIR"):
        rr.validate(loans, **OPTIONS)


@pytest.mark.parametrize(("limit", "message"), [("2", "not a size"), ("lots", "not a size"), ("10MB", "too little")])
def test_bad_limits(loans, limit, message):
    with pytest.raises(rr.InputError, match=message):
        rr.validate(loans, memory_limit=limit, **OPTIONS)


def test_a_result_beyond_the_limit_is_refused_with_a_limit_that_holds_it():
    levels = {"region": 6, "postcode": 100_000}
    with pytest.raises(rr.InputError, match=r"'postcode' has 100,000 levels.*Allow 4500MB"):
        budget.require_room_for_levels("500MB", levels, 2)
    for limit in ("4500MB", None):
        budget.require_room_for_levels(limit, levels, 2)


def test_a_validation_checks_the_room_for_its_levels(loans):
    many = pl.concat([loans] * 20).with_columns(postcode=pl.format("P{}", pl.int_range(pl.len()) % 6000))
    with pytest.raises(rr.InputError, match=r"'postcode' has 6,000 levels.*Allow 600MB"):
        rr.validate(many, by="postcode", memory_limit="500MB", **OPTIONS)


def test_a_container_limit_is_found(tmp_path):
    files = {
        "proc/self/cgroup": "0::/pod/job\n",
        "sys/fs/cgroup/pod/memory.max": "3000\n",
        "sys/fs/cgroup/pod/memory.stat": "anon 1000\nfile 500\n",
        "sys/fs/cgroup/pod/job/memory.max": "max\n",
        "sys/fs/cgroup/pod/job/memory.stat": "anon 10\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert list(budget.cgroup_headroom(tmp_path)) == [2000]
