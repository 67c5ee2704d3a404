import math
import random

import duckdb
import pytest

from riskrank.inputs.readers.numbers import is_blank, marks_that_read, number_sql


def read(texts, mark):
    sql = f"SELECT {number_sql('cell', mark, ['$', '€', 'EUR'])} FROM unnest($1) AS texts(cell)"
    return [value for (value,) in duckdb.connect().execute(sql, [texts]).fetchall()]


SPELLINGS = {
    "1,234.5": 1234.5,
    "1'234.5": 1234.5,
    "1\u202f234.5": 1234.5,
    "12,34,567": 1234567,
    "(1,234.50)": -1234.5,
    "$ (12)": -12,
    "-€12.5": -12.5,
    "EUR -12": -12,
    "12.5 EUR": 12.5,
    "12.5-": -12.5,
    "\u22123": -3,
    "12.3%": 0.123,
    "1.5E-3": 0.0015,
    ".5": 0.5,
    **dict.fromkeys(["1,23", "1.2.3", "0,123", "12 kg", "£5", "#REF!", "(-1)", "1e999", "2024-01-01"], math.inf),
}


@pytest.mark.parametrize("mark", ["point", "comma"])
def test_spellings(mark):
    texts = [text.translate({44: ".", 46: ","} if mark == "comma" else {}) for text in SPELLINGS]
    assert read(texts, mark) == list(SPELLINGS.values())


def test_blanks():
    assert all(map(math.isnan, read(["", " ", "NA", "NULL", "nan", ".", " $ - ", None], "point")))


@pytest.mark.parametrize("mark", ["point", "comma"])
def test_python_and_sql_agree_on_random_text(mark):
    rng = random.Random(0)
    texts = ["".join(rng.choices("0112345.,.,-()%$ 'e", k=rng.randrange(8))) for _ in range(5000)]
    for text, value in zip(texts, read(texts, mark), strict=True):
        assert math.isnan(value) == is_blank(text), text
        if "e" not in text:
            assert math.isfinite(value) == (mark in marks_that_read(text)), text
