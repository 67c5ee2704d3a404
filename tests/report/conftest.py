"""Small simulated results: ordinary ones, degenerate ones, and one whose every name is hostile."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

import riskrank as rr
from riskrank import demo

HOSTILE_MODELS = ["</script><img src=x onerror=console.error(1)>", "=1+1 #x $y$ a.b[0] é " + "W" * 90]
HOSTILE_COLUMN = '<b>[eur]</b> \\ "q" *a*'
HOSTILE_LABELS = [
    "=SUM(A1)",
    "</script><!--",
    "#panic()",
    "$a$",
    "constructor",
    "datum.label",
    "<r>&</r>",
    "{{7*7}}",
    "Île-de-France",
    "\x1b[31m",
]
PURE_PREMIUM = {"target": "pure-premium", "loss": "loss", "exposure": "exposure"}


def _motor():
    return pd.DataFrame(demo.motor(4000).columns)


def _credit():
    return pd.DataFrame(demo.credit(3000).columns)


def _full():
    book = _motor().assign(part=np.resize(["test", "test", "train"], 4000))
    more = {"cap": 10_000, "split": "part", "holdout": "test", "require": "lorenz_gini >= 0.9", "purpose": "A review."}
    return rr.validate(book, **demo.motor(100).options, **more)


def _hostile():
    book = _credit().rename(columns=dict(zip(["scorecard", "gbm"], HOSTILE_MODELS, strict=True)))
    book[HOSTILE_COLUMN] = np.resize(HOSTILE_LABELS, len(book))
    options = {"by": HOSTILE_COLUMN, "grade": HOSTILE_COLUMN, "title": "<h1>#title</h1>", "purpose": "=2+2\n= Heading"}
    return rr.validate(book, target="event", outcome="default", predicted=HOSTILE_MODELS, **options)


def _six():
    book = _motor()
    rivals = {f"challenger_{power}": book.gbm ** (power / 2) for power in range(1, 6)}
    return rr.validate(book.assign(**rivals), **PURE_PREMIUM, predicted=["glm", *rivals], by="region")


def _grouped():
    groups = _motor().groupby("tariff", as_index=False)[["exposure", "claim_count"]].sum()
    options = {"claims": "claim_count", "exposure": "exposure", "predicted": "rate", "rows": "groups"}
    return rr.validate(groups.assign(rate=groups.tariff / 3000), target="frequency", **options)


def _many_levels():
    book = pd.DataFrame(demo.motor(15_000).columns).assign(postcode=[f"P{row % 5000}" for row in range(15_000)])
    return rr.validate(book, **PURE_PREMIUM, predicted=["glm", "gbm"], by="postcode", premium="tariff", bands=1000)


def _pack():
    counts = {"claims": "claim_count", "predicted": "glm", "title": "Review"}
    parts = [
        rr.validate(
            _motor().assign(glm=lambda book: book.glm / 2300), target="frequency", exposure="exposure", **counts
        ),
        rr.validate(_motor().assign(glm=lambda book: book.glm + 2000), target="severity", loss="loss", **counts),
    ]
    return rr.Pack({"schema": 1, "validations": [part.to_dict() for part in parts]})


BOOKS = {
    "motor": _full,
    "credit": lambda: rr.validate(_credit(), **demo.credit(100).options),
    "plain": lambda: rr.validate(_motor(), **PURE_PREMIUM, predicted="glm"),
    "hostile": _hostile,
    "six": _six,
    "grouped": _grouped,
    "many levels": _many_levels,
    "pack": _pack,
    "no claims": lambda: rr.validate(_motor().assign(loss=0.0), **demo.motor(100).options),
    "no events": lambda: rr.validate(_credit().assign(default=0), **demo.credit(100).options),
    "flat": lambda: rr.validate(_credit().assign(scorecard=0.04, gbm=0.05), **demo.credit(100).options),
}


@pytest.fixture(scope="session")
def result_of():
    return cache(lambda name: BOOKS[name]())


@pytest.fixture(params=BOOKS)
def any_result(request, result_of):
    return result_of(request.param)


@pytest.fixture
def hostile_texts():
    """As a report shows them."""
    return [*HOSTILE_MODELS, HOSTILE_COLUMN, *HOSTILE_LABELS[:-1], "\\x1b[31m", "<h1>#title</h1>"]


@pytest.fixture
def saved(result_of, tmp_path):
    def save(name, suffix):
        path = tmp_path / f"report{suffix}"
        result_of(name).save(path)
        return path

    return save
