"""Time and peak memory of the whole command on a simulated book of two models, under a memory limit.

    python benchmarks/beyond_memory.py ROWS LIMIT [MORE OPTIONS OF riskrank validate]

The Lorenz Gini is checked against a query that shares no code with riskrank.
"""

import json
import math
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import psutil

WARM_UP_ROWS = 5_000_000
OPTIONS = "--target pure-premium --loss loss --exposure exposure --predicted pp_glm --predicted pp_gbm --json"
BOOK = """
    SELECT 'P' || i // 3 AS policy, 'R' || i % 22 AS region, exposure,
        risk * (0.6 + 0.8 * random()) AS pp_glm, risk * (0.8 + 0.4 * random()) AS pp_gbm,
        if(random() < exposure * risk / 4000, round(-4000 * ln(1 - random()), 2), 0) AS loss
    FROM (SELECT i, round(0.01 + random(), 4) AS exposure, 80 * exp(2 * random()) AS risk FROM range($1) AS _(i))"""
GINI = """
    WITH ties AS (SELECT pp_glm, sum(loss) AS loss, sum(exposure) AS exposure FROM read_parquet($1) GROUP BY pp_glm),
        curve AS (SELECT *, sum(loss) OVER (ORDER BY pp_glm ROWS UNBOUNDED PRECEDING) AS through FROM ties)
    SELECT 1 - fsum(exposure * (2 * through - loss)) / fsum(exposure) / fsum(loss) FROM curve"""
WATCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024))"""
"""A process starts with its parent's peak memory, so the command is given a small parent."""


def spilled(process: psutil.Process) -> int:
    """The size of the nameless files that a process's children hold open. Only Linux shows them."""
    with suppress(OSError, psutil.Error):
        files = [file for child in process.children() for file in Path(f"/proc/{child.pid}/fd").iterdir()]
        return sum(file.stat().st_size for file in files if not file.stat().st_nlink)
    return 0


def main(rows: int, limit: str, more: list[str]) -> None:
    with TemporaryDirectory() as folder:
        path, printed = str(Path(folder) / "book.parquet"), Path(folder) / "printed"
        settings = {"temp_directory": folder, "memory_limit": "6GB"}
        with duckdb.connect(config=settings) as connection:
            connection.execute("SET enable_progress_bar = false")
            connection.sql(BOOK, params=[rows]).write_parquet(path)
            ((expected,),) = connection.execute(GINI, [path]).fetchall()
        command = [sys.executable, "-m", "riskrank", "validate", path, *OPTIONS.split(), "--memory-limit", limit, *more]
        # A first run compiles the kernels.
        duckdb.read_parquet(path).limit(WARM_UP_ROWS).write_parquet(small := f"{path}.small")
        subprocess.run([small if word == path else word for word in command], capture_output=True, check=True)
        start, disk = time.perf_counter(), 0
        with printed.open("w") as output:
            process = psutil.Popen([sys.executable, "-c", WATCHER, *command], stdout=output)
            while process.poll() is None:
                disk = max(disk, spilled(process))
                time.sleep(0.1)
        seconds = time.perf_counter() - start
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)
        text, peak = printed.read_text().rsplit(maxsplit=1)
    result = json.loads(text)
    gini = result["models"]["pp_glm"]["measures"]["lorenz_gini"]["value"]
    assert math.isclose(gini, expected, rel_tol=1e-9), (gini, expected)
    print(
        f"{rows:,} rows under {limit}, engine {result['source']['engine']}: {seconds:.1f} s, "
        f"peak memory {int(peak) / 1e9:.2f} GB, peak disk {disk / 1e9:.1f} GB; Gini off by {abs(gini - expected):.0e}"
    )


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2], sys.argv[3:])
