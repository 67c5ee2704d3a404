import os
import shutil
import socket
import sys

import pyarrow.parquet as pq
import pytest

import riskrank as rr
from riskrank.engines import budget

SLICES = 3


@pytest.fixture
def small_budget(monkeypatch):
    """Gives a budget in which two threads each hold so many rows."""
    monkeypatch.setattr(budget, "_LEAST_PART_ROWS", 1)
    monkeypatch.setattr(budget, "thread_count", lambda: 2)
    room = budget.LEAST_LIMIT - budget.PROGRAM_BYTES
    return lambda part_rows: budget.Budget(budget.LEAST_LIMIT, room // (2 * part_rows))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@pytest.fixture(scope="session")
def spark(need, tmp_path_factory):
    """A driver and two executors in processes of their own, so that whatever they share must really be sent."""
    need(shutil.which("java") or os.environ.get("JAVA_HOME"), "Java")
    import pyspark
    from pyspark.sql import SparkSession

    folder = tmp_path_factory.mktemp("spark")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("SPARK_HOME", pyspark.__path__[0])
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        settings = {
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.plugins": "org.apache.spark.sql.connect.SparkConnectPlugin",
            "spark.connect.grpc.binding.address": "127.0.0.1",
            "spark.connect.grpc.binding.port": str(free_port()),
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.local.dir": str(folder),
            "spark.sql.warehouse.dir": str(folder / "warehouse"),
            # These processes live for minutes, too short for Java's optimising compiler to pay.
            "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
            "spark.executor.extraJavaOptions": "-XX:TieredStopAtLevel=1",
        }
        session = SparkSession.builder.master("local-cluster[2,1,1024]").config(map=settings).getOrCreate()
        yield session
        session.stop()


@pytest.fixture(scope="session")
def spark_connect(spark):
    """The same cluster, reached through Spark Connect."""
    from pyspark.sql.connect.session import SparkSession

    port = spark.conf.get("spark.connect.grpc.binding.port")
    session = SparkSession.builder.remote(f"sc://127.0.0.1:{port}").create()
    yield session
    session.stop()


@pytest.fixture
def on_disk(monkeypatch, small_budget, tmp_path):
    def validate(table, options, run=rr.validate):
        pq.write_table(table, tmp_path / "book.parquet")
        with monkeypatch.context() as patch:
            patch.setattr(budget.Budget, "of", lambda *_, **__: small_budget(len(table) // SLICES))
            return run(tmp_path / "book.parquet", **options).to_dict()

    return validate


@pytest.fixture
def on_spark(spark, monkeypatch):
    def validate(table, options, session=spark, run=rr.validate):
        monkeypatch.setattr("riskrank.engines.spark.SLICE_ROWS", len(table) // SLICES)
        return run(session.createDataFrame(table), **options).to_dict()

    return validate


@pytest.fixture(params=["duckdb", pytest.param("spark", marks=pytest.mark.spark)])
def engine(request):
    return request.param


@pytest.fixture
def validate(engine, request):
    return request.getfixturevalue("on_spark" if engine == "spark" else "on_disk")
