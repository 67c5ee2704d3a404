"""What must hold of every exhibit. Together, these runs on simulated books leave none out."""

import pickle
from functools import cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from results import differences

import riskrank as rr
from riskrank import demo
from riskrank.exhibits import EXHIBITS

ROWS = 4500
RUNS = ("pricing", "credit", "lgd", "monitoring")


def motor():
    book = pd.DataFrame(demo.motor(ROWS).columns)
    book = book.assign(frequency=book.gbm / 2300, size=2300.0 + book.driver_age, sex=np.resize(list("FMM"), ROWS))
    book["loss"] *= np.where(book.region == "Coast", 4, 1)
    options = demo.motor(100).options | {"predicted": ["glm", "frequency*size"], "claims": "claim_count"}
    options |= {"by": ["region", "driver_age"], "search": True, "protected": "sex", "max_change": 0.2}
    return book.assign(part=np.resize(["test", "test", "test", "train"], ROWS)), options | {
        "split": "part",
        "holdout": "test",
    }


def loans():
    book = pd.DataFrame(demo.credit(ROWS).columns)
    book = book.assign(
        balance=100.0 * (book.loan_id % 37), later=np.roll(book.grade, 1), sex=np.resize(list("FMM"), ROWS)
    )
    more = {"balance": "balance", "end_grade": "later", "protected": "sex", "correlation": 0.1, "reference_auc": 0.8}
    return book, demo.credit(100).options | more | {"warn": "jeffreys_p > 0.2", "exclude": "channel=Online"}


def facilities():
    random = np.random.default_rng(3)
    estimate = random.beta(2, 3, 900)
    columns = {
        "lgd": np.clip(estimate + random.normal(0, 0.25, 900), 0, 1.1),
        "fine": estimate,
        "rough": estimate.round(1),
    }
    book = pd.DataFrame(columns).assign(pool=random.choice(list("abc"), 900), balance=random.integers(1, 90, 900) * 1.0)
    return book, {
        "target": "lgd",
        "outcome": "lgd",
        "predicted": ["rough", "fine"],
        "grade": "pool",
        "balance": "balance",
    }


@pytest.fixture(scope="module")
def case_of(tmp_path_factory):
    """The function, table and options of each run, and its result in memory."""

    @cache
    def case(name):
        book, options = {"pricing": motor, "credit": loans, "lgd": facilities, "monitoring": loans}[name]()
        run = rr.monitor if name == "monitoring" else rr.validate
        if name == "monitoring":
            options = {"baseline": tmp_path_factory.mktemp("signed") / "signed.json"}
            case("credit")[3].save(options["baseline"])
            book = book.drop(columns="default").query("channel != 'Branch' or loan_id % 3 == 0")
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
