"""Time ``riskrank validate`` against a pandas, scikit-learn and SciPy script for the same point estimates.

python benchmarks/whole_job.py [ROWS ...]

Each runs as a process of its own, on a simulated pure premium book with two models. Prints a Markdown table.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from books import simulate

OPTIONS = "--target pure-premium --loss loss --exposure exposure --predicted a --predicted b --json"


def timed(*command):
    """The faster of two runs in seconds, or the first if it is long, and the JSON that it prints."""
    times = []
    while len(times) < 2 and sum(times) < 20:
        started = time.perf_counter()
        printed = subprocess.run([sys.executable, *command], capture_output=True, check=True).stdout
        times.append(time.perf_counter() - started)
    return min(times), json.loads(printed)


def race(path):
    ours, result = timed("-m", "riskrank", "validate", path, *OPTIONS.split())
    theirs, figures = timed(Path(__file__).with_name("pandas_script.py"), path)
    for model, expected in figures.items():
        found = result["models"][model]["measures"] | result["models"][model]["calibration"]["measures"]
        np.testing.assert_allclose([found[name]["value"] for name in expected], list(expected.values()), 1e-6)
    return f"{ours:.2f} | {theirs:.2f} | {theirs / ours:.1f}x"


if __name__ == "__main__":
    print("| Rows | File | riskrank, s | Script, s | Ratio |\n|--:|---|--:|--:|--:|")
    for rows in map(int, sys.argv[1:] or (1000, 100_000, 1_000_000, 10_000_000)):
        book = simulate(rows)
        frame = pd.DataFrame({"loss": book.loss, "exposure": book.exposure, "a": book.rate, "b": book.rival})
        frame[["a", "b"]] *= 3000
        with tempfile.TemporaryDirectory() as folder:
            for name, write in (("Parquet", frame.to_parquet), ("CSV", frame.to_csv)):
                path = Path(folder, f"book.{name.lower()}")
                write(path, index=False)
                print(f"| {rows:,} | {name} | {race(path)} |", flush=True)
