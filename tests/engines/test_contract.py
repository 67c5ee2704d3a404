"""The engines beside the memory engine, with slices so small that cuts fall inside ties and levels."""

from contextlib import closing
from dataclasses import replace
from uuid import uuid4

import numpy as np
import pyarrow as pa
import pytest

from riskrank.engines.disk import DiskRows
from riskrank.engines.memory import MemoryRows
from riskrank.engines.spill import Spill
from riskrank.inference.study import Conventions, Study
from riskrank.inference.variance import standard_errors
from riskrank.measures.catalogue import catalogue
from riskrank.ranking.levels import WHOLE, Levels
from riskrank.ranking.rows import Derived
from riskrank.threads import spans

ROWS = 6000
SLICE_ROWS = 1500
MEASURES = ("lorenz_gini", "normalized_gini", "somers_d")


def simulated():
    random = np.random.default_rng(1)
    risk, exposure = random.lognormal(-1, 0.7, ROWS), random.uniform(0.1, 1, ROWS)
    actual = random.poisson(risk * exposure) * random.gamma(2, 1, ROWS)
    return {
        "actual": actual,
        "exposure": exposure,
        "count": np.ones(ROWS),
        "outcome": actual / exposure,
        "smooth": risk,
        "tariff": np.select([risk > 1.2, risk < 0.1], [np.inf, 0.1], 0.4),
        "level": random.choice(3, ROWS, p=[0.7, 0.01, 0.29]).astype(float),
        "cluster": random.integers(0, 900, ROWS).astype(float),
    }


@pytest.fixture(params=["disk", pytest.param("spark", marks=pytest.mark.spark)])
def hold(request, small_budget):
    """Puts columns on an engine."""
    if request.param == "disk":
        with closing(Spill(small_budget(SLICE_ROWS))) as spill:
            yield lambda data: DiskRows.of(
                ({name: column[span] for name, column in data.items()} for span in spans(ROWS, 700)), list(data), spill
            )
        return
    spark = request.getfixturevalue("spark")
    from riskrank.engines.checkpoints import Checkpoints
    from riskrank.engines.spark import SparkRows

    def convert(records):
        return ({name: np.asarray(record[name]) for name in record.column_names} for record in records)

    def on_spark(data):
        rows = SparkRows.of(spark.createDataFrame(pa.table(data)), convert, list(data), checkpoints)
        return replace(rows, slice_rows=SLICE_ROWS)

    with closing(Checkpoints()) as checkpoints:
        yield on_spark


def figures(rows, levels):
    measures = [catalogue()[name] for name in MEASURES]
    study = Study(rows, Conventions(), levels).run({"smooth": measures, "tariff": measures})
    errors = standard_errors(study.rows, levels, study.influences, [(("smooth", m), ("tariff", m)) for m in MEASURES])
    return np.array([*(e.value for e in study.influences.values()), *(error.se for error in errors.values())])


@pytest.mark.parametrize("levels", [WHOLE, Levels("level", 3)], ids=["whole", "levels"])
def test_a_study_agrees_with_the_memory_engine(hold, levels):
    data = simulated()
    np.testing.assert_allclose(figures(hold(data), levels), figures(MemoryRows(data), levels), rtol=1e-9)


def test_one_large_tie_is_spread_over_even_slices(hold):
    data = simulated()
    slices = hold(data).ordered("tariff").scan(lambda batch: batch["tariff"], ["tariff"])
    assert np.array_equal(np.concatenate(slices), np.sort(data["tariff"]))
    assert max(map(len, slices)) < 1.3 * SLICE_ROWS


def test_rows_can_be_dropped_doubled_and_replaced(hold):
    def double_the_last(batch):
        return {"id": batch["id"][batch["id"] >= ROWS - 10].repeat(2)}

    rows = hold({"id": np.arange(float(ROWS)), "other": np.zeros(ROWS)}).select(["id"])
    rows = rows.rebuild(double_the_last, ["id"]).extend(lambda batch: {"id": ROWS - batch["id"]}, ["id"], ["id"])
    assert rows.columns == ("id",)
    (ordered,) = rows.ordered("id").scan(lambda batch: batch["id"].tolist(), ["id"])
    assert ordered == sorted([*range(1, 11)] * 2)


@pytest.mark.spark
@pytest.mark.parametrize("hold", ["spark"], indirect=True)
def test_a_retried_task_counts_once(hold, tmp_path):
    def count(batch):
        (tmp_path / str(uuid4())).touch()
        if len(list(tmp_path.iterdir())) >= 3 and not (tmp_path / "failed").exists():
            (tmp_path / "failed").touch()
            raise OSError("A passing fault.")
        return len(batch["smooth"])

    counts = hold(simulated()).ordered("smooth").scan(count, ["smooth"])
    assert (tmp_path / "failed").exists()
    assert sum(counts) == ROWS


def test_a_derived_column_keeps_the_values_that_its_sources_had(hold):
    def ordered_doubles(rows):
        rows = rows.derive({"double": Derived(("id",), lambda batch: 2 * batch["id"])})
        rows = rows.extend(lambda batch: {"id": 0 * batch["id"]}, ["id"], ["id"]).select(["double"])
        return np.concatenate(rows.ordered("double").scan(lambda batch: batch["double"], ["double"])).tolist()

    data = {"id": np.arange(float(ROWS))[::-1].copy()}
    assert ordered_doubles(hold(data)) == ordered_doubles(MemoryRows(data, 700)) == [*range(0, 2 * ROWS, 2)]
