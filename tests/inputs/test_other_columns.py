"""Optional columns, the columns of a search, and factors that are read without a query."""

from contextlib import ExitStack

import numpy as np
import pandas as pd
import polars as pl
import pytest

from riskrank.errors import InputError
from riskrank.inputs.loading import open_source
from riskrank.inputs.readers import parquet
from riskrank.inputs.source import WantedColumn
from riskrank.settings import Settings

ROWS = 3000
WANTED = [WantedColumn("actual", "Y"), WantedColumn("exposure", "absent", optional=True)]
BOOK = pd.DataFrame(
    {
        "y": np.arange(ROWS) % 2,
        "id": [f"P{row}" for row in range(ROWS)],
        "age": np.arange(ROWS) % 60 + 18,
        "doors": pd.array([2, 4, None] * (ROWS // 3), dtype="Int8"),
        "share": [0.5, np.nan, 1.0] * (ROWS // 3),
        "fuel": pd.Categorical(["gas", None, "diesel"] * (ROWS // 3), ["steam", "gas", "diesel"]),
        "town": ["Ayr", "Ely"] * (ROWS // 2),
        "trade": np.arange(ROWS) % 30,
        "secret": 1,
    }
)


def read(table, **options):
    with ExitStack() as holdings, open_source(table, WANTED, Settings(**options), holdings) as source:
        return source


def cells(source, name):
    (key,) = (column.key for column in source.columns if column.name == name)
    values = source.rows.data[key][:3].tolist()
    if key not in source.labels:
        return values
    return ["" if np.isnan(code) else source.labels[key][int(code)] for code in values]


@pytest.fixture(params=["pandas", "polars", "lazy", "csv", "parquet", "long parquet", "long parts"])
def table(request, tmp_path, monkeypatch):
    if request.param.startswith("long"):
        monkeypatch.setattr(parquet, "FEW_ROWS", 0)
    if request.param == "long parts":
        BOOK[:1].to_parquet(tmp_path / "a.parquet")
        BOOK[1:].astype({"age": float}).to_parquet(tmp_path / "b.parquet", index=False)
        return tmp_path
    if request.param.endswith(("csv", "parquet")):
        getattr(BOOK, f"to_{request.param.split()[-1]}")(tmp_path / "book", index=False)
        return tmp_path / "book"
    return {"pandas": BOOK, "polars": pl.from_pandas(BOOK), "lazy": pl.from_pandas(BOOK).lazy()}[request.param]


def test_every_other_column_is_read_or_has_a_reason(table):
    source = read(table, search=True, ignore=("Secret",), codes=("trade",))
    assert {column.name: cells(source, column.name) for column in source.columns if column.searched} == {
        "age": [18, 19, 20],
        "doors": ["2", "4", ""],
        "share": ["0.5", "", "1"],
        "fuel": ["gas", "", "diesel"],
        "town": ["Ayr", "Ely", "Ayr"],
        "trade": ["0", "1", "2"],
    }
    assert source.skipped == {"secret": "--ignore names it", "id": "it has more than 1,000 different values"}
    assert not any("steam" in texts for texts in source.labels.values())


def test_an_optional_column_may_be_absent(table):
    assert read(table).columns == WANTED[:1]


def test_odd_columns_do_not_stop_a_search(tmp_path):
    frame = pd.DataFrame({"y": [0, 1], "list": [[1], [2]], "bytes": [b"\xff", b"a"], "mixed": [1, "a"]})
    source = read(frame, search=True)
    assert list(source.skipped) == ["list", "bytes"]
    assert cells(source, "mixed") == ["1", "a"]
    (tmp_path / "book.csv").write_text(",y,a,a,b\n" + "".join(f"0,1,2,3,1.{row}\n" for row in range(100, 130)))
    assert list(read(tmp_path / "book.csv", search=True).skipped) == ["column 1", "a", "b"]


def test_a_misspelt_ignore_is_refused():
    with pytest.raises(InputError, match="Did you mean 'secret'"):
        read(BOOK, search=True, ignore=("secrets",))


def test_a_search_of_too_many_columns_is_refused_until_one_is_ignored():
    wide = pd.DataFrame({name: [0, 1] for name in ["y", *(f"x{at}" for at in range(251))]})
    with pytest.raises(InputError, match="251 columns, and the most is 250"):
        read(wide, search=True)
    assert len(read(wide, search=True, ignore=("x0",)).columns) == 251
