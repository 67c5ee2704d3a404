"""How often the search lists a cell for a true model, and how often it names a planted cell first. Prints Markdown.

python benchmarks/search_errors.py [BOOKS]
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from itertools import repeat

import numpy as np
import polars as pl

import riskrank as rr

ROWS = 100_000
LEVELS = (5, 6, 2, 3, 4, 4, 5, 5, 6, 8) * 2
CELL_CLAIMS = 250
PLANTED = ("factor_0", "1", "factor_1", "2")
BOOKS = (
    "Counts",
    "Counts, twice the hidden variance",
    "Half the columns continuous",
    "Fleets, with --cluster",
    "Pure premium",
    "Events",
)


def outcomes(seed: int, kind: str) -> list[bool]:
    """Rates have a hidden gamma factor of variance 0.5. One model expects 250 claims in a cell, 0.7 of the truth."""
    random = np.random.default_rng(seed)
    factors = [random.integers(0, count, ROWS) for count in LEVELS]
    if "continuous" in kind:
        factors[10:] = random.normal(size=(10, ROWS))
    cell, exposure = (factors[0] == 1) & (factors[1] == 2), random.uniform(0.1, 1, ROWS)
    variance = 1.0 if "twice" in kind else 0.5
    faulty, hidden = np.exp(0.5 * random.normal(size=ROWS).clip(-3, 3)), random.gamma(1 / variance, variance, ROWS)
    faulty *= CELL_CLAIMS / (faulty * exposure)[cell].sum()
    true = np.where(cell, faulty / 0.7, faulty)
    book, options = {}, {"target": "frequency", "claims": "claims", "exposure": "exposure"}
    if "Fleets" in kind:  # A tenth of the rows, in twenties that share their hidden factor and half of the columns.
        first = np.where(np.arange(ROWS) < ROWS // 10, np.arange(ROWS) // 20 * 20, np.arange(ROWS))
        hidden, factors[10:] = hidden[first], [factor[first] for factor in factors[10:]]
        book["fleet"], options["cluster"] = first, "fleet"
    book |= {"claims": random.poisson(true * exposure * hidden), "exposure": exposure, "true": true, "faulty": faulty}
    if kind == "Pure premium":
        sizes = random.lognormal(-1.125, 1.5, book["claims"].sum())
        book["loss"] = np.bincount(np.arange(ROWS).repeat(book["claims"]), sizes, ROWS)
        options = {"target": "pure-premium", "loss": "loss", "exposure": "exposure"}
    elif kind == "Events":
        book = {"event": random.random(ROWS) < true * exposure, "true": true * exposure, "faulty": faulty * exposure}
        options = {"target": "event", "outcome": "event"}
    frame = pl.DataFrame(book | {f"factor_{at}": factor for at, factor in enumerate(factors)})
    result = rr.validate(frame, **options, predicted=["faulty", "true"], search=True).to_dict()
    cells = {model: own.get("mispricing", []) for model, own in result["models"].items()}
    named = [(each["factor"], each["level"], each["other_factor"], each["other_level"]) for each in cells["faulty"]]
    warned = any(each["model"] == "true" and each["severity"] != "note" for each in result["findings"])
    return [bool(cells["true"]), warned, named[:1] == [PLANTED], len(named) > 1]


if __name__ == "__main__":
    seeds = range(int(sys.argv[1]) if sys.argv[1:] else 200)
    print("| Book | True model: a cell | Any warning | Planted cell first | A second cell |\n|---|--:|--:|--:|--:|")
    with ProcessPoolExecutor(2) as pool:
        for kind in BOOKS:
            shares = np.mean(list(pool.map(outcomes, seeds, repeat(kind))), axis=0)
            print(f"| {kind} | {' | '.join(f'{share:.1%}' for share in shares)} |", flush=True)
