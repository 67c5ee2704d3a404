"""Time the checked read of a simulated CSV file against DuckDB's own typed read, and the read of 20 factors."""

import sys
import time
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import numpy as np
import pandas as pd
import polars as pl

from riskrank.inputs.loading import open_book, open_source
from riskrank.inputs.source import WantedColumn
from riskrank.settings import Settings
from riskrank.threads import thread_count

REPEATS = 3
SETTINGS = Settings(target="pure-premium", loss="loss", exposure="exposure", predicted=("pp_glm", "pp_gbm"))


def checked_losses(path: str) -> np.ndarray:
    with open_book(path, SETTINGS) as book:
        return book.rows.data["actual"]


def main(rows: int) -> None:
    connection = duckdb.connect(config={"threads": thread_count()})
    connection.execute("SET enable_progress_bar = false")
    with TemporaryDirectory() as folder:
        path = str(Path(folder) / "book.csv")
        connection.sql(f"""
            SELECT i AS policy_id, 'R' || i % 22 AS region, round(0.01 + random(), 4) AS exposure,
                if(random() < 0.05, round(5000 * random(), 2), 0) AS loss,
                round(100 + 200 * random(), 3) AS pp_glm, round(100 + 200 * random(), 3) AS pp_gbm
            FROM range({rows}) AS policies(i)""").write_csv(path)
        readers = {
            "DuckDB, typed": lambda: (
                connection.read_csv(path).select("loss, exposure, pp_glm, pp_gbm").fetchnumpy()["loss"]
            ),
            "riskrank, checked and hashed": lambda: checked_losses(path),
        }
        seconds, losses = {name: [] for name in readers}, {}
        for _ in range(REPEATS):
            for name, read in readers.items():
                start = time.perf_counter()
                losses[name] = read()
                seconds[name].append(time.perf_counter() - start)
    np.testing.assert_array_equal(*losses.values())
    for name, times in seconds.items():
        print(f"{name:30}{min(times):7.2f} s")
    theirs, ours = map(min, seconds.values())
    print(f"{rows:,} rows on {thread_count()} threads: {ours / theirs:.2f}x the time of DuckDB")


def factors(rows: int = 1_000_000) -> None:
    """Half are whole numbers and half categories. All are read as for --search, and not yet checked."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"p": rng.random(rows)})
    for at in range(20):
        codes = rng.integers(0, 5 + 2 * at, rows)
        frame[f"factor_{at}"] = codes if at % 2 else pd.Categorical.from_codes(codes, [f"L{n}" for n in range(50)])
    with TemporaryDirectory() as folder:
        frame.to_parquet(path := Path(folder) / "book.parquet")
        for name, table in (("pandas", frame), ("Polars", pl.from_pandas(frame)), ("Parquet", path)):
            times = []
            for _ in range(REPEATS):
                start = time.perf_counter()
                with ExitStack() as held, open_source(table, [WantedColumn("p", "p")], Settings(search=True), held):
                    times.append(time.perf_counter() - start)
            print(f"{rows:,} rows of 20 factors from {name:8}{min(times):7.2f} s")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 10_000_000)
    factors()
