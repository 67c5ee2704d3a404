"""Swaps and groups order the rows by cluster for themselves, and a slice may end inside one."""

import numpy as np
import pyarrow as pa
from results import differences

import riskrank as rr
from riskrank import demo

ROWS = 4500


def test_every_engine_gives_the_same(validate):
    table = pa.table(demo.credit(ROWS).columns | {"customer": np.arange(ROWS) % 40, "balance": np.arange(ROWS) * 1.0})
    options = {"target": "event", "outcome": "default", "predicted": ["scorecard", "gbm"], "approval": 0.7}
    options |= {"cluster": "customer", "balance": "balance", "protected": "channel"}
    found, expected = validate(table, options), rr.validate(table, **options).to_dict()
    assert expected["models"]["gbm"]["swaps"][0]["events_avoided"]["se"] > 0
    assert list(differences(found["models"], expected["models"])) == []
