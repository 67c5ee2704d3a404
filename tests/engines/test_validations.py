"""Whole validations give the same result, or the same refusal, in memory, on disk and on Spark."""

from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest
from results import differences

import riskrank as rr

ROWS = 6000
FREQUENCY = {"target": "frequency", "claims": "claims", "exposure": "exposure"}
PURE_PREMIUM = {"target": "pure-premium", "loss": "loss", "exposure": "exposure"}
EVENT = {"target": "event", "outcome": "claimed"}


@cache
def simulated():
    random = np.random.default_rng(1)
    risk, exposure = random.lognormal(-1.5, 0.7, ROWS), random.uniform(0.1, 1, ROWS)
    claims = random.poisson(risk * exposure)
    return pa.table(
        {
            "claims": claims,
            "claimed": np.where(claims > 0, "Yes", "no"),
            "loss": random.gamma(2 * claims, 0.5),
            "exposure": exposure,
            "smooth": risk,
            "noisy": risk * random.lognormal(0, 0.3, ROWS),
            "tariff": np.clip(risk, 0.1, 0.9).round(1),
            "flat": np.where(risk > 0.7, risk, 0.25),
            "gappy": pa.array(risk, mask=random.random(ROWS) < 0.02),
            "written": [f"{value:.2f} €".replace(".", ",") for value in exposure],
            "age": random.integers(18, 400, ROWS),
            "policy": [f"P{number}" for number in random.integers(0, 900, ROWS)],
            "day": np.datetime64("2022-01-01", "us") + random.integers(0, 700, ROWS).astype("timedelta64[D]"),
        }
    )


SIMULATED = {
    "continuous": PURE_PREMIUM | {"predicted": ["smooth", "noisy"], "cluster": "policy", "cap": 3},
    "tied": EVENT | {"predicted": "tariff", "period": "day", "period_unit": "year", "cutoff": 0.3},
    "skewed": FREQUENCY | {"predicted": ["flat", "tariff"], "by": ["age", "policy"]},
    "untidy": FREQUENCY | {"predicted": "gappy", "exposure": "written", "drop_missing": True},
}
REAL = {
    "fremtpl2_holdout.parquet": PURE_PREMIUM | {"predicted": "pp_gbm", "premium": "current_premium", "by": "area"},
    "ohlsson_holdout.csv": FREQUENCY | {"claims": "claim_count", "predicted": "freq_glm"},
    "datacar_holdout.csv": {"target": "severity", "claims": "claim_count", "loss": "loss", "predicted": "sev_glm"},
    "taiwan_credit_holdout.csv": EVENT
    | {"outcome": "default", "predicted": ["pd_gbm", "score"], "safer": "score", "grade": "grade"},
}


def assert_as_in_memory(result, engine, table, options):
    expected = rr.validate(table, **options).to_dict()
    assert (result["source"]["engine"], expected["source"]["engine"]) == (engine, "memory")
    whence = {"source": None, "command": None}
    assert list(differences(result | whence, expected | whence)) == []


@pytest.mark.parametrize("book", SIMULATED)
def test_simulated_books(validate, engine, book):
    assert_as_in_memory(validate(simulated(), SIMULATED[book]), engine, simulated(), SIMULATED[book])


@pytest.mark.parametrize("name", REAL)
def test_real_books(validate, engine, shared, name):
    table = (pq.read_table if name.endswith("parquet") else pyarrow.csv.read_csv)(shared / "data" / name)
    assert_as_in_memory(validate(table, REAL[name]), engine, table, REAL[name])


@pytest.mark.parametrize(
    "options",
    [
        FREQUENCY | {"predicted": "gappy"},
        FREQUENCY | {"predicted": "smooth", "exposure": "policy"},
        FREQUENCY | {"predicted": "smoth"},
        EVENT | {"predicted": "smooth", "outcome": "claims"},
    ],
    ids=["blank", "text", "misspelt", "three outcomes"],
)
def test_refusals(validate, options):
    with pytest.raises(rr.InputError) as expected:
        rr.validate(simulated(), **options)
    with pytest.raises(rr.InputError) as found:
        validate(simulated(), options)
    assert str(found.value) == str(expected.value)


@pytest.mark.spark
def test_spark_connect(on_spark, spark_connect):
    with pytest.raises(rr.InputError, match="'gappy' has no value on"):
        on_spark(simulated(), FREQUENCY | {"predicted": "gappy"}, spark_connect)
    options = EVENT | {"predicted": "tariff", "weight": "written"}
    assert_as_in_memory(on_spark(simulated(), options, spark_connect), "spark", simulated(), options)


@pytest.mark.spark
def test_the_session_is_left_as_it_was(on_spark, spark):
    settings, stored = spark.conf.getAll, spark.sparkContext._jsc.getPersistentRDDs
    before = set(stored())
    with pytest.raises(rr.InputError, match="has no value") as still_referred_to:
        on_spark(simulated(), FREQUENCY | {"predicted": "gappy"})
    assert still_referred_to.traceback
    assert (spark.conf.getAll, set(stored()) - before) == (settings, set())


@pytest.mark.spark
def test_spark_refuses_a_memory_limit(on_spark):
    with pytest.raises(rr.InputError, match="memory_limit does not apply on Spark"):
        on_spark(simulated(), FREQUENCY | {"predicted": "smooth", "memory_limit": "1GB"})


def test_the_search_finds_the_same_cells(validate, engine):
    table = simulated()
    missed = np.where((table["age"].to_numpy() > 200) & (table["tariff"].to_numpy() > 0.3), 0.4, 1)
    added = {
        "frequency": table["smooth"].to_numpy() * missed,
        "severity": np.ones(ROWS),
        "part": np.arange(ROWS) % 7 // 5,
    }
    table = pa.table({name: table[name] for name in ("claims", "loss", "exposure", "age", "policy")} | added)
    table = table.append_column("band", pa.array(simulated()["tariff"].to_numpy() > 0.3))
    options = PURE_PREMIUM | {"claims": "claims", "predicted": "frequency*severity", "cluster": "policy"}
    options |= {"by": "age", "search": True, "split": "part", "holdout": "0"}
    result = validate(table, options)
    assert result["models"]["frequency*severity"]["mispricing"][0]["other_factor"] == "band"
    assert_as_in_memory(result, engine, table, options)
