"""Time ``riskrank validate`` against a pandas, scikit-learn and SciPy script for the same point estimates.

python benchmarks/whole_job.py [--rows N ...] [--format Parquet|CSV ...]

Each runs as a process of its own, on a simulated pure premium book with two models. Linux only.
Prints a Markdown table.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from books import simulate

OPTIONS = "--target pure-premium --loss loss --exposure exposure --predicted a --predicted b --json"


def timed(*command):
    """The faster of two runs in seconds, or the first if it is long, with its peak in GB and the JSON printed."""
    runs = []
    while len(runs) < 2 and sum(run[0] for run in runs) < 20:
        started = time.perf_counter()
        with subprocess.Popen([sys.executable, *command], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
            printed = process.stdout.read()
            usage = os.wait4(process.pid, 0)[2]
        runs.append((time.perf_counter() - started, usage.ru_maxrss * 1024 / 1e9))
    return *min(runs), json.loads(printed)


def race(path):
    ours, our_peak, result = timed("-m", "riskrank", "validate", path, *OPTIONS.split())
    theirs, their_peak, figures = timed(Path(__file__).with_name("pandas_script.py"), path)
    for model, expected in figures.items():
        found = result["models"][model]["measures"] | result["models"][model]["calibration"]["measures"]
        np.testing.assert_allclose([found[name]["value"] for name in expected], list(expected.values()), 1e-6)
    return f"{ours:.2f} | {theirs:.2f} | {theirs / ours:.1f}x | {our_peak:.1f} | {their_peak:.1f}"


def write_book(rows, path):
    book = simulate(rows)
    frame = pd.DataFrame({"loss": book.loss, "exposure": book.exposure, "a": 3000 * book.rate, "b": 3000 * book.rival})
    (frame.to_csv if path.suffix == ".csv" else frame.to_parquet)(path, index=False)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[1000, 100_000, 1_000_000, 10_000_000])
    parser.add_argument("--format", choices=["Parquet", "CSV"], nargs="+", default=["Parquet"])
    given = parser.parse_args()
    print("| Rows | File | riskrank, s | Script, s | Ratio | riskrank, GB | Script, GB |\n|--:|---" + "|--:" * 5 + "|")
    for rows, name in product(given.rows, given.format):
        with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1) as writer:
            # A child's peak starts from its parent's, so the book is made elsewhere.
            writer.submit(write_book, rows, path := Path(folder, f"book.{name.lower()}")).result()
            print(f"| {rows:,} | {name} | {race(path)} |", flush=True)


if __name__ == "__main__":
    main()
