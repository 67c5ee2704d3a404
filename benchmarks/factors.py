"""Time a whole validation by many factors against a Polars script for just the Gini and A/E by level.

python benchmarks/factors.py [--rows N] [--factors N]

Both read the same Polars frame of a simulated frequency book with two models. The script sorts once for each model, and
has no intervals and no care for ties. Prints a Markdown table.
"""

import argparse
from functools import partial
from itertools import cycle, islice

import numpy as np
import polars as pl
from books import simulate
from race import best_time

import riskrank as rr

MODELS = ["rate", "rival"]
LEVEL_COUNTS = (2, 3, 4, 5, 6, 8, 10, 12, 15, 20)


def frame_of(rows, factors):
    book, random = simulate(rows), np.random.default_rng(2)
    counts = islice(cycle(LEVEL_COUNTS), factors)
    columns = {name: getattr(book, name) for name in ("claims", "exposure", *MODELS)}
    return pl.DataFrame(
        columns | {f"factor_{at}": random.integers(count, size=rows) for at, count in enumerate(counts)}
    )


def polars_script(frame, factors):
    claims, exposure = pl.col("claims"), pl.col("exposure")
    gini = 1 - (exposure * (2 * claims.cum_sum() - claims)).sum() / (exposure.sum() * claims.sum())
    queries = {}
    for model in MODELS:
        ordered, ratio = frame.sort(model).lazy(), claims.sum() / (pl.col(model) * exposure).sum()
        for factor in factors:
            queries[model, factor] = ordered.group_by(factor).agg(lorenz_gini=gini, actual_to_expected=ratio)
    return dict(zip(queries, pl.collect_all(queries.values()), strict=True))


def check_agreement(result, script):
    models = result.to_dict()["models"]
    for (model, factor), table in script.items():
        for level, *theirs in table.rows():
            measures = models[model]["segments"][factor][str(level)]["measures"]
            np.testing.assert_allclose([measures[name]["value"] for name in table.columns[1:]], theirs, 1e-8)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--factors", type=int, default=20)
    given = parser.parse_args()
    frame = frame_of(given.rows, given.factors)
    factors = frame.columns[4:]
    validate = partial(rr.validate, frame, target="frequency", claims="claims", exposure="exposure", predicted=MODELS)
    plain, _ = best_time(validate, 1)
    ours, result = best_time(partial(validate, by=factors), 6)
    theirs, script = best_time(partial(polars_script, frame, factors), 6)
    check_agreement(result, script)
    print(
        "| Rows | Factors | riskrank without them, s | With them, s | Polars script, s | Ratio |\n" + "|--:" * 6 + "|"
    )
    seconds = " | ".join(f"{milliseconds / 1000:.2f}" for milliseconds in (plain, ours, theirs))
    print(f"| {given.rows:,} | {given.factors} | {seconds} | {theirs / ours:.1f}x |")


if __name__ == "__main__":
    main()
