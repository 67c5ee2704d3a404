"""What the measures accept as a column, and what they refuse."""

from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import riskrank as rr

LOSS, RATE = [0, 0, 10, 30], [1, 2, 2, 3]


def read_only(values):
    array = np.array(values, float)
    array.setflags(write=False)
    return array


FORMS = {
    "tuple": tuple,
    "float32": lambda values: np.array(values, np.float32),
    "float16": lambda values: np.array(values, np.float16),
    "int8": lambda values: np.array(values, np.int8),
    "big-endian": lambda values: np.array(values, ">f8"),
    "strided": lambda values: np.repeat(values, 2).astype(float)[::2],
    "read-only": read_only,
    "one column": lambda values: np.array(values, float)[:, None],
    "unmasked": lambda values: np.ma.array(values, dtype=float),
    "Decimal": lambda values: [Decimal(value) for value in values],
    "pandas": pd.Series,
    "pandas nullable": lambda values: pd.Series(values, dtype="Int64"),
    "Polars": pl.Series,
    "Polars decimal": lambda values: pl.Series(values).cast(pl.Decimal(10, 2)),
    "Arrow chunks": lambda values: pa.chunked_array([values[:1], values[1:]]),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_kind_of_column_gives_the_same_answer_and_stays_as_it_was(form):
    loss, rate = FORMS[form](LOSS[::-1]), FORMS[form](RATE[::-1])
    assert rr.lorenz_gini(loss, rate) == 0.5625
    assert np.ravel(np.asarray(rate)).tolist() == RATE[::-1]


def test_small_types_do_not_overflow():
    amounts = np.full(1000, 100, np.int8)
    assert rr.actual_to_expected(amounts, amounts, amounts, sample_weight=amounts) == 0.01


def test_labels_need_their_event():
    labels = ["good", "good", "bad", "bad"]
    assert rr.auc(labels, RATE, event="bad") == rr.auc([False, False, True, True], RATE) == 0.875
    with pytest.raises(rr.InputError, match="event="):
        rr.auc(labels, RATE)
    with pytest.raises(rr.InputError, match="labels in actual are 'bad', 'good'"):
        rr.auc(labels, RATE, event="Bad")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"actual": [0, np.nan, None, 1]}, "actual is missing or infinite in 2 rows, the first at position 1"),
        ({"actual": np.ma.array(LOSS, mask=[0, 0, 1, 0])}, "actual is missing or infinite in 1 row, at position 2"),
        ({"predicted": pl.Series([1, None, 2, 3])}, "predicted is missing"),
        ({"predicted": pd.Series([1, None, 2, 3], dtype="Int64")}, "predicted is missing"),
        ({"predicted": [1, 2, 3, np.inf]}, "predicted is missing or infinite"),
        ({"predicted": ["1", "2", "3", "4"]}, "predicted is not a number"),
        ({"predicted": [1, 2, 3]}, "predicted has 3 rows and actual has 4"),
        ({"predicted": np.ones((4, 2))}, r"predict_proba\(X\)\[:, 1\]"),
        ({"predicted": [1, 2, 2**60, 2**60 + 1]}, "too long an integer"),
        ({"exposure": [1, -1, 1, 1]}, "exposure is negative.*cancellations"),
        ({"sample_weight": [1, -1, 1, 1]}, "sample_weight is negative"),
        ({"actual": [], "predicted": []}, "empty"),
        ({"actual": pd.Series(LOSS), "predicted": pd.Series(RATE, [3, 2, 1, 0])}, "different pandas indexes"),
        ({"higher_is": "better"}, "riskier"),
        ({"bands": 2.5}, "whole number"),
        ({"trials": [5, 5, 5, 5]}, "above trials"),
    ],
)
def test_bad_input_is_refused_by_name(changes, message):
    with pytest.raises(rr.InputError, match=message):
        rr.lorenz_gini(**{"actual": LOSS, "predicted": RATE} | changes)


def test_a_bad_row_is_found_at_the_end_of_a_long_column():
    rates = np.append(np.ones(1_200_000), np.nan)
    with pytest.raises(rr.InputError, match="position 1200000"):
        rr.lorenz_gini(np.ones(len(rates)), rates)


@pytest.mark.parametrize("measure", [rr.lorenz_gini, rr.normalized_gini, rr.auc, rr.ks, rr.concordance, rr.lift])
def test_no_claims_is_undefined(measure):
    with pytest.raises(rr.UndefinedError):
        measure([0, 0, 0, 0], RATE)


def test_results_are_frozen_and_convert_to_frames():
    table = rr.lift(LOSS, RATE)
    with pytest.raises(ValueError, match="read-only"):
        table.actual[0] = 1
    assert table.to_pandas()["actual"].tolist() == table.to_polars()["actual"].to_list() == [0, 10, 30]
