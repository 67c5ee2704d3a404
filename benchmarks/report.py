"""Time the whole command, from its start to a report on the disk, in each format.

python benchmarks/report.py fremtpl2_holdout.parquet
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

PLAIN = "--target pure-premium --loss loss --exposure exposure --predicted pp_glm --predicted pp_gbm"
FULL = f"{PLAIN} --premium current_premium --by region --by driver_age --cap 100000"
CASES = [("plain", ""), ("plain", ".html"), *(("full", suffix) for suffix in ("", ".html", ".pdf", ".docx", ".xlsx"))]
RUNS = 3


def seconds(command: list[str]) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", help="the French motor holdout")
    command = [sys.executable, "-m", "riskrank", "validate", parser.parse_args().file]
    with tempfile.TemporaryDirectory() as folder:
        seconds([*command, *FULL.split(), "--out", str(Path(folder, "warm.html"))])  # Fills the caches.
        for options, suffix in CASES:
            report = Path(folder, f"report{suffix}")
            arguments = {"plain": PLAIN, "full": FULL}[options].split() + (["--out", str(report)] if suffix else [])
            taken = median(seconds(command + arguments) for _ in range(RUNS))
            size = f"{report.stat().st_size / 1e6:.1f} MB" if suffix else ""
            print(f"{options:6}{suffix or 'terminal':10}{taken:5.1f} s  {size}")


if __name__ == "__main__":
    main()
