"""Small simulated results: ordinary ones, degenerate ones, and one whose every name is hostile."""

import json
import math
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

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
    saved = [part.to_dict() for part in parts]
    with TemporaryDirectory() as folder:
        Path(folder, "pack.json").write_text(json.dumps({"schema": saved[0]["schema"], "validations": saved}))
        return rr.load(Path(folder, "pack.json"))


def _counts():
    book = _motor().assign(glm=lambda book: book.glm / 2300, gbm=lambda book: book.gbm / 2300)
    book = book.assign(household=book.policy_id // 3, weight=1 + book.policy_id % 2)
    options = {"claims": "claim_count", "exposure": "exposure", "predicted": ["glm", "gbm"], "period": "year"}
    return rr.validate(book, target="frequency", **options, by="driver_age", cluster="household", weight="weight")


def _points():
    book = _credit().assign(points=lambda book: (500 - 40 * np.log(book.gbm)).round())
    options = {"predicted": ["scorecard", "points"], "safer": "points", "cutoff": [0.08, 600], "reference_auc": 0.85}
    return rr.validate(book, target="event", outcome="default", grade="grade", by="channel", **options)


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
    "counts": _counts,
    "points": _points,
    "flat": lambda: rr.validate(_credit().assign(scorecard=0.04, gbm=0.05), **demo.credit(100).options),
}


@cache
def result_of(name):
    return BOOKS[name]()


def differences(ours, theirs, path=""):
    if isinstance(ours, dict) and isinstance(theirs, dict) and list(ours) == list(theirs):
        for key in ours:
            yield from differences(ours[key], theirs[key], f"{path}/{key}")
    elif isinstance(ours, list) and isinstance(theirs, list) and len(ours) == len(theirs):
        for index, pair in enumerate(zip(ours, theirs, strict=True)):
            yield from differences(*pair, f"{path}/{index}")
    elif isinstance(ours, float) and isinstance(theirs, float):
        if not math.isclose(ours, theirs, rel_tol=1e-9, abs_tol=1e-12):
            yield path, ours, theirs
    elif ours != theirs:
        yield path, ours, theirs
