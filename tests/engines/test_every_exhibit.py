"""What must hold of every exhibit. Together, these runs on simulated books leave none out."""

import pickle
from functools import cache
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from results import differences
from showcase import RUNS, run_of

import riskrank as rr
from riskrank.exhibits import EXHIBITS

ROWS = 4500


@pytest.fixture(scope="module")
def case_of(tmp_path_factory):
    """The function, table and options of each run, and its result in memory."""

    @cache
    def case(name):
        run, book, options = run_of(name, ROWS, tmp_path_factory.mktemp("signed") / "signed.json")
        table = pa.Table.from_pandas(book, preserve_index=False)
        return run, table, options, run(table, **options)

    return case


@pytest.fixture(params=RUNS)
def case(request, case_of):
    return case_of(request.param)


def assert_same(result, expected):
    whence = {"source": None, "command": None}
    assert list(differences(result | whence, expected | whence)) == []


def test_the_runs_leave_no_exhibit_out(case_of):
    assert {key for name in RUNS for key in case_of(name)[3].exhibits} == {kind.key() for kind in EXHIBITS}


def test_saving_and_loading_change_nothing(case, tmp_path):
    result = case[3]
    result.save(tmp_path / "result.json")
    for again in (rr.load(tmp_path / "result.json"), pickle.loads(pickle.dumps(result))):
        assert again.to_dict() == result.to_dict()
        assert repr(again) == repr(result)
        assert {name: table.records for name, table in again.tables.items()} == {
            name: table.records for name, table in result.tables.items()
        }


def test_row_order_changes_nothing(case):
    run, table, options, result = case
    assert_same(
        run(table.take(np.random.default_rng(0).permutation(len(table))), **options).to_dict(), result.to_dict()
    )


def test_every_engine_gives_the_same(case, validate):
    run, table, options, result = case
    assert_same(validate(table, options, run=run), result.to_dict())


@pytest.mark.parametrize("suffix", [".html", ".xlsx", ".pdf", ".docx"])
def test_every_writer_takes_it(case, suffix, tmp_path):
    case[3].save(tmp_path / f"report{suffix}")
    assert (tmp_path / f"report{suffix}").stat().st_size > 10_000


def test_every_table_converts_and_draws(case):
    for name, table in case[3].tables.items():
        shape = len(table), len(table.columns)
        assert table.to_pandas().shape == table.to_polars().shape == shape, name
        assert "<table" in table._repr_html_()
        assert table.plot().to_dict(validate=False), name


def test_every_table_is_documented(case):
    page = (Path(__file__).parents[2] / "docs" / "results.md").read_text(encoding="utf-8")
    assert [name for name in case[3].tables if f"`{name}`" not in page] == []
