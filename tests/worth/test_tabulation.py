from operator import itemgetter

import numpy as np
import pytest

from riskrank.engines.memory import MemoryRows
from riskrank.inference.tabulation import Layout, Tabulation
from riskrank.ranking.levels import Levels

ROWS = 400


def error_of_ratio(data, batch_rows):
    terms = {"top": itemgetter("top"), "bottom": itemgetter("bottom")}
    layout = Layout(["top", "bottom"], terms, 2, lambda batch: (batch["top"] > 1).astype(np.int32), Levels("level", 2))
    table = Tabulation(MemoryRows(data, batch_rows), layout)
    ratio = table.total("top", np.array([0.25, 1])) / table.total("bottom")
    return ratio.value, table.errors({"ratio": ratio})["ratio"]


@pytest.fixture
def data():
    random = np.random.default_rng(0)
    top, bottom = random.exponential(size=(2, ROWS))
    return {"top": top, "bottom": bottom, "count": np.ones(ROWS), "level": random.integers(2, size=ROWS) * 1.0}


@pytest.mark.parametrize("clusters", [ROWS, 40, 3])
@pytest.mark.parametrize("batch_rows", [1, 7, ROWS])
def test_the_error_is_the_sandwich_wherever_slices_are_cut(data, clusters, batch_rows):
    cluster = np.arange(ROWS) % clusters
    value, error = error_of_ratio(data | ({"cluster": cluster * 1.0} if clusters < ROWS else {}), batch_rows)
    for level in (0, 1):
        own = data["level"] == level
        top, bottom = (data["top"] * np.where(data["top"] > 1, 1, 0.25))[own], data["bottom"][own]
        influence = np.bincount(cluster[own], top - top.sum() / bottom.sum() * bottom) / bottom.sum()
        units = len(set(cluster[own]))
        assert value[level] == pytest.approx(top.sum() / bottom.sum())
        assert error.se[level] == pytest.approx(np.sqrt((influence**2).sum() * units / (units - 1)))
        assert error.freedom[level] <= units - 1


def test_a_count_stands_for_repeated_rows(data):
    count = np.arange(ROWS) % 3 + 1
    folded = data | {"top": data["top"] * count, "bottom": data["bottom"] * count, "count": count * 1.0}
    errors = []
    for each in (folded, {name: column.repeat(count) for name, column in data.items()}):
        table = Tabulation(MemoryRows(each), Layout(["top", "bottom"], {n: itemgetter(n) for n in ("top", "bottom")}))
        errors.append(table.errors({0: table.total("top") / table.total("bottom")})[0])
    assert (errors[0].se, errors[0].freedom) == (pytest.approx(errors[1].se), pytest.approx(errors[1].freedom))
