"""Monitoring on simulated books: false alarms, power and speed.

python benchmarks/monitoring.py alarms [RUNS]
python benchmarks/monitoring.py speed
"""

import sys
import time
from collections import Counter
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

import riskrank as rr

COLUMNS = [f"x{at}" for at in range(20)]
FREQUENCY = {"target": "frequency", "claims": "claims", "exposure": "exposure", "predicted": "rate", "by": COLUMNS}


def book(seed, rows, level=1.0, noise=0.0, spread=1.0, shift=0.0):
    """Overdispersed counts and uneven exposure. Half of the columns are skewed labels, some of them very thin."""
    random = np.random.default_rng(seed)
    columns = {name: random.normal(size=rows) for name in COLUMNS[:10]}
    columns |= {name: np.minimum(random.geometric(0.4, rows), 12) for name in COLUMNS[10:]}
    month = random.integers(1, 13, rows)
    columns["x1"] += shift * (month == 12)
    known, unknown = spread * 0.7 * columns["x0"], spread * 0.7 * random.normal(size=rows)
    exposure = np.where(random.random(rows) < 0.02, 20, random.uniform(0.02, 1, rows))
    truth = 0.1 * level * np.exp(known * np.sqrt(1 - noise**2) + unknown * noise)
    claims = random.poisson(truth * exposure * random.gamma(1.0, 1.0, rows))
    return pl.DataFrame(columns | {"month": month, "exposure": exposure, "rate": 0.1 * np.exp(known), "claims": claims})


def alarms(baseline, runs=100):
    print("| New book | Any drift flag | No change | Recalibrate | Refit | Too early |\n|---|--:|--:|--:|--:|--:|")
    cases = {
        "unchanged, 2,400 rows": {"rows": 2400},
        "unchanged": {},
        "one column moves by half a deviation in one month": {"shift": 0.5},
        "rates 25% higher": {"level": 1.25},
        "half of the signal's variance is lost": {"noise": 0.707},
        "a right model on a narrower mix": {"spread": 0.6},
    }
    counts = {name: Counter() for name in cases}
    for run in range(runs):
        rr.validate(book([run, 0], 60_000), **FREQUENCY, out=baseline)
        for name, case in cases.items():
            result = rr.monitor(book([run, 1], **{"rows": 60_000} | case), baseline=baseline, period="month")
            counts[name].update([result.models["rate"].since_baseline.decision])
            counts[name]["flag"] += any(shift.flagged for shift in result.drift)
    for name, own in counts.items():
        shares = [own[key] / runs for key in ("flag", "no_change", "recalibrate", "refit", "too_early")]
        print(f"| {name} | {' | '.join(f'{share:.0%}' for share in shares)} |")


def best_of(work, times):
    def timed():
        started = time.perf_counter()
        work()
        return time.perf_counter() - started

    return min(timed() for _ in range(times))


def speed(baseline, rows=1_000_000):
    random = np.random.default_rng(0)
    then, now = (
        book(seed, rows).with_columns(pl.Series(name, random.lognormal(size=rows)) for name in COLUMNS[10:])
        for seed in (0, 1)
    )
    rr.validate(then, **FREQUENCY, out=baseline)
    now = now.drop("claims")
    times = {"rr.monitor": best_of(lambda: rr.monitor(now, baseline=baseline), 5)}
    times["rr.psi in a loop"] = best_of(lambda: [rr.psi(then[name], now[name]) for name in COLUMNS], 3)
    if find_spec("rapidstats"):
        from rapidstats.drift import psi

        times["rapidstats in a loop"] = best_of(lambda: [psi(then[name], now[name]) for name in COLUMNS], 3)
    if find_spec("evidently"):
        from evidently import Report
        from evidently.presets import DataDriftPreset

        frames = [each.select(COLUMNS).to_pandas() for each in (now, then)]
        times["Evidently"] = best_of(lambda: Report([DataDriftPreset(method="psi")]).run(*frames), 1)
    for name, seconds in times.items():
        print(f"{name}: {seconds:.3f} s, {seconds / times['rr.monitor']:.1f} times rr.monitor")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        {"alarms": alarms, "speed": speed}[sys.argv[1]](Path(folder, "signed.json"), *map(int, sys.argv[2:]))
