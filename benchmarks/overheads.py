"""Start-up time, extra memory and the cost of segments. Linux only. Prints a Markdown table.

python benchmarks/overheads.py
"""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from books import simulate
from race import best_time

import riskrank as rr

OPTIONS = {"target": "frequency", "claims": "claims", "exposure": "exposure", "predicted": "rate"}


def frame_of(rows):
    book = simulate(rows)
    return pd.DataFrame({name: getattr(book, name) for name in ("claims", "exposure", "rate")})


def seconds(*arguments, **environment):
    started = time.perf_counter()
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True, env=os.environ | environment)
    return time.perf_counter() - started


def start_up():
    with tempfile.TemporaryDirectory() as folder:
        frame_of(1000).to_csv(path := Path(folder, "book.csv"), index=False)
        validate = ["-m", "riskrank", "validate", path, *(f"--{name}={value}" for name, value in OPTIONS.items())]
        yield "The very first `riskrank validate`", f"{seconds(*validate, NUMBA_CACHE_DIR=folder):.1f} s"
        commands = {"`riskrank validate` on 1,000 rows after that": validate, "`riskrank --help`": validate[:2]}
        for name, command in commands.items():
            yield name, f"{min(seconds(*command) for _ in range(5)):.2f} s"


def kilobytes(field):
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field))


def extra_memory():
    for shape in ("continuous", "dense"):
        book = simulate(10_000_000, shape)
        for measure, columns in (
            (rr.auc, (book.event, book.rate)),
            (rr.lorenz_gini, (book.loss, book.rate, book.exposure)),
        ):
            measure(*(column[:3_000_000] for column in columns))
            Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
            before = kilobytes("VmRSS")
            measure(*columns)
            share = 1024 * (kilobytes("VmHWM") - before) / sum(column.nbytes for column in columns)
            yield f"Extra memory of `{measure.__name__}`, 10 million {shape} rows", f"{share:.1f}x its columns"


def segments():
    frame = frame_of(1_000_000)
    for levels in (0, 5, 5000):
        frame["level"] = pd.Categorical.from_codes(
            np.arange(len(frame)) % max(levels, 1), [*map("L{}".format, range(5000))]
        )
        milliseconds, _ = best_time(partial(rr.validate, frame, **OPTIONS, by="level" if levels else None), 2)
        yield (
            f"`rr.validate` on 1 million rows, by {levels:,} levels".removesuffix(", by 0 levels"),
            f"{milliseconds / 1000:.2f} s",
        )


if __name__ == "__main__":
    print("| What | Measured |\n|---|--:|")
    for part in (start_up, extra_memory, segments):
        for name, figure in part():
            print(f"| {name} | {figure} |", flush=True)
