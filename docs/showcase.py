"""Runs on simulated books that together use every exhibit, for the gallery and for the tests."""

import numpy as np
import pandas as pd

import riskrank as rr
from riskrank import demo

RUNS = ("pricing", "credit", "lgd", "monitoring")


def motor(rows):
    book = pd.DataFrame(demo.motor(rows).columns)
    book = book.assign(frequency=book.gbm / 2300, size=2300.0 + book.driver_age, sex=np.resize(list("FMM"), rows))
    book["loss"] *= np.where(book.region == "Coast", 4, 1)
    options = demo.motor(100).options | {"predicted": ["glm", "frequency*size"], "claims": "claim_count"}
    options |= {"by": ["region", "driver_age"], "search": True, "protected": "sex", "max_change": 0.2}
    return book.assign(part=np.resize(["test", "test", "test", "train"], rows)), options | {
        "split": "part",
        "holdout": "test",
    }


def loans(rows):
    book = pd.DataFrame(demo.credit(rows).columns)
    book = book.assign(
        balance=100.0 * (book.loan_id % 37), later=np.roll(book.grade, 1), sex=np.resize(list("FMM"), rows)
    )
    more = {"balance": "balance", "end_grade": "later", "protected": "sex", "correlation": 0.1, "reference_auc": 0.8}
    return book, demo.credit(100).options | more | {"warn": "jeffreys_p > 0.2", "exclude": "channel=Online"}


def facilities(rows):
    random = np.random.default_rng(3)
    estimate = random.beta(2, 3, rows)
    columns = {
        "lgd": np.clip(estimate + random.normal(0, 0.25, rows), 0, 1.1),
        "fine": estimate,
        "rough": estimate.round(1),
    }
    book = pd.DataFrame(columns).assign(
        pool=random.choice(list("abc"), rows), balance=random.integers(1, 90, rows) * 1.0
    )
    return book, {
        "target": "lgd",
        "outcome": "lgd",
        "predicted": ["rough", "fine"],
        "grade": "pool",
        "balance": "balance",
    }


def run_of(name, rows, baseline):
    """The function, table and options of a run. Monitoring first saves the credit run to the path ``baseline``."""
    book, options = {"pricing": motor, "credit": loans, "lgd": facilities, "monitoring": loans}[name](rows)
    if name != "monitoring":
        return rr.validate, book, options
    rr.validate(book, **options, out=baseline)
    return (
        rr.monitor,
        book.drop(columns="default").query("channel != 'Branch' or loan_id % 3 == 0"),
        {"baseline": baseline},
    )
