"""A whole validation of one simulated credit model on Spark, beside Spark's own evaluator of AUC with binning off.

python benchmarks/on_spark.py [ROWS]
"""

import os
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import pyspark
from pyspark.ml.evaluation import BinaryClassificationEvaluator
from pyspark.sql import DataFrame, SparkSession

import riskrank as rr

WARM_UP_ROWS = 100_000


def by_spark(frame: DataFrame) -> float:
    return BinaryClassificationEvaluator(rawPredictionCol="pd", labelCol="bad", numBins=0).evaluate(frame)


def by_riskrank(frame: DataFrame) -> float:
    result = rr.validate(frame, target="event", outcome="bad", predicted="pd").to_dict()
    return result["models"]["pd"]["measures"]["auc"]["value"]


def simulated(spark: SparkSession, rows: int, path: Path) -> DataFrame:
    chances = spark.range(rows, numPartitions=max(2, rows // 2_500_000))
    chances = chances.selectExpr("1 / (1 + exp(2.4 - 0.8 * randn(1))) AS pd")
    chances.selectExpr("pd", "double(rand(2) < pd) AS bad").write.parquet(str(path))
    return spark.read.parquet(str(path))


def work_so_far(spark: SparkSession) -> tuple[int, int]:
    """Jobs run and bytes shuffled."""
    store = spark.sparkContext._jsc.sc().statusStore()
    executors = store.executorList(True)
    return store.jobsList(None).size(), sum(executors.apply(at).totalShuffleWrite() for at in range(executors.size()))


def main(rows: int) -> None:
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", SPARK_HOME=pyspark.__path__[0], PYSPARK_PYTHON=sys.executable)
    with TemporaryDirectory() as folder:
        settings = {
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.local.dir": folder,
            "spark.sql.warehouse.dir": folder,
        }
        with SparkSession.builder.master("local-cluster[2,1,1024]").config(map=settings).getOrCreate() as spark:
            small, frame = (simulated(spark, n, Path(folder) / str(at)) for at, n in enumerate([WARM_UP_ROWS, rows]))
            for name, auc_of in {"Spark's AUC alone": by_spark, "riskrank's validation": by_riskrank}.items():
                auc_of(small)
                before, start = work_so_far(spark), time.perf_counter()
                auc = auc_of(frame)
                seconds = time.perf_counter() - start
                jobs, shuffled = (now - then for now, then in zip(work_so_far(spark), before, strict=True))
                print(f"{name:22} AUC {auc:.12f}, {seconds:.1f} s, {jobs} jobs, {shuffled / rows:.0f} B shuffled a row")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 10_000_000)
