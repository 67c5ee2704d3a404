"""The checks make the same book of a table in memory, on disk and on Spark."""

import numpy as np
import pandas as pd
import pytest

from riskrank.engines.budget import Budget
from riskrank.errors import InputError
from riskrank.inputs.loading import open_book
from riskrank.ranking.rows import join
from riskrank.settings import Settings

ROWS = 3000
PRICE = {"target": "pure-premium", "loss": "loss", "exposure": "exposure", "predicted": "total"}


def policies():
    rng = np.random.default_rng(0)
    exposure, rate = rng.integers(60, 366, ROWS) / 365, rng.choice([0.11, 0.23, 0.37], ROWS)
    claims, year = rng.poisson(rate * exposure), rng.integers(2021, 2025, ROWS)
    table = pd.DataFrame({"policy": range(ROWS), "exposure": exposure, "rate": rate, "year": year, "claims": claims})
    table = table.assign(loss=np.where(year < 2024, claims * 900.0, np.nan), area=np.sort(rng.choice([*"abcd"], ROWS)))
    cancelled = table[::10].assign(exposure=-0.1, loss=lambda rows: rows.loss * 0, claims=0)
    table = pd.concat([table, cancelled], ignore_index=True)
    return table.assign(total=(900 * table.rate * table.exposure).round(4))


def contents(source, **options):
    with open_book(source, Settings.from_options(options)) as book:
        rows = pd.DataFrame(join(book.all_rows.scan(lambda batch: batch, book.all_rows.columns)))
        said = [note.message for note in book.notes], [(entry.reason, entry.rows) for entry in book.reconciliation]
        return book.engine, rows.sort_values("cluster", ignore_index=True), (said, book.searched, book.period)


@pytest.fixture(params=["duckdb", pytest.param("spark", marks=pytest.mark.spark)])
def engine(request):
    return request.param


@pytest.fixture
def elsewhere(engine, request, monkeypatch, small_budget, tmp_path):
    def place(table):
        if engine == "spark":
            return request.getfixturevalue("spark").createDataFrame(table)
        monkeypatch.setattr(Budget, "of", lambda *_, **__: small_budget(ROWS // 4))
        table.to_parquet(tmp_path / "book.parquet")
        return tmp_path / "book.parquet"

    return place


def test_exclusions_cancellations_ties_and_pending_periods(elsewhere, engine):
    options = PRICE | {"predicted_as": "total", "cluster": "policy", "period": "year", "exclude": "area=d"}
    _, rows, facts = contents(policies(), **options, claims="claims", search=True)
    found = contents(elsewhere(policies()), **options, claims="claims", search=True)
    assert (found[0], found[2], rows.model_0.nunique()) == (engine, facts, 3)
    pd.testing.assert_frame_equal(found[1], rows, check_like=True)


def test_subtotals(elsewhere):
    table = policies()[:ROWS].fillna(0)
    areas = table.groupby("area", as_index=False).sum()
    with pytest.raises(InputError, match=f"Row {(table.area == 'a').sum() + 1} is a totals row"):
        contents(elsewhere(pd.concat([table, areas]).sort_values("area", kind="stable")), **PRICE)
