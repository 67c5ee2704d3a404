"""Whatever the values and options, a table is refused or becomes a book that keeps its promises."""

import numpy as np
import pandas as pd
import pytest

from riskrank.errors import InputError
from riskrank.inputs.loading import open_book
from riskrank.settings import Settings

ODD_VALUES = [0, 1, -1, 0.5, 2, 99, 9999, -999, 1e20, 1e300, 5e-324, np.nan, np.inf]
TARGETS = [
    {"target": "frequency", "claims": "claims", "exposure": "exposure"},
    {"target": "pure-premium", "loss": "loss", "claims": "claims", "exposure": "exposure"},
    {"target": "severity", "loss": "loss", "claims": "claims"},
    {"target": "event", "outcome": "bad"},
    {"target": "event", "claims": "claims", "exposure": "exposure", "predicted_as": "rate"},
    {"target": "event", "outcome": "bad", "trials": "cases", "balance": "loss"},
    {"target": "lgd", "outcome": "share", "balance": "loss"},
]
OPTIONS = [
    {"predicted": "pd*share"},
    {"predicted_as": "total"},
    {"actual_as": "rate"},
    {"safer": "pd"},
    {"weight": "cases"},
    {"cluster": "area"},
    {"premium": "cases"},
    {"period": "year"},
    {"split": "area", "holdout": "a"},
    {"exclude": "year=2023"},
    {"by": "share", "edges": "share=0.5"},
    {"protected": "area"},
    {"search": True},
    {"missing": 9999},
    {"drop_missing": True},
    {"blank_as_zero": True},
]


def degenerate(rng):
    rows = rng.choice([1, 2, 3, 9, 60])
    claims = rng.poisson(0.8, rows)
    numbers = {"claims": claims, "loss": claims * 700.5, "bad": claims > 0, "cases": rng.integers(1, 9, rows)}
    numbers |= {name: rng.random(rows).round(3) for name in ("exposure", "pd", "share")}
    table = pd.DataFrame(numbers, dtype=float)
    table = table.assign(area=rng.choice(["a", "b"], rows), year=rng.choice([2023, 2024], rows))
    for name in rng.choice(list(numbers), rng.integers(4)):
        chosen = [rng.integers(rows), slice(None), table.year == 2024][rng.integers(3)]
        table.loc[chosen, name] = rng.choice(ODD_VALUES)
    options = {"predicted": "pd"} | rng.choice(TARGETS)
    for option in rng.choice(OPTIONS, rng.integers(5)):
        options |= option
    return table, options


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("seed", range(150))
def test_a_book_or_a_refusal(seed):
    table, options = degenerate(np.random.default_rng(seed))
    try:
        with open_book(table, Settings.from_options(options), outcome_optional=seed % 3 == 0) as book:
            data = book.all_rows.data
    except InputError:
        return
    assert all(np.isfinite(data[key]).all() for key in ("actual", "exposure", "model_0"))
    assert (data["exposure"] >= 0).all()
    assert sum(entry.rows for entry in book.reconciliation[:-1]) == book.row_count
    for factor in filter(None, [*book.protected, *book.searched, book.period, book.samples]):
        assert factor.levels is None or set(data[factor.column]) == set(range(len(factor.levels)))
