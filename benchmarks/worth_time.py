"""How much premium change, swaps and groups add to a validation of two models, as a share of the time without them.

python benchmarks/worth_time.py [--rows N]

Each exhibit is timed inside the validation of a simulated book, and the fastest run counts. The few edges that it looks
up in the shared orderings count as the validation's. Prints a Markdown table.
"""

import argparse
import time
from unittest import mock

import numpy as np
import polars as pl
from books import simulate

import riskrank as rr
from riskrank.exhibits.groups import ProtectedGroups
from riskrank.exhibits.premiums import Premiums
from riskrank.exhibits.swaps import Swaps

RUNS = 4
PRICING = {"target": "pure-premium", "loss": "loss", "exposure": "exposure", "predicted": ["old_price", "new_price"]}
CREDIT = {"target": "event", "outcome": "event", "predicted": ["rival", "rate"]}
CASES = {
    "Premium change against a tariff, with a limit": (Premiums, PRICING | {"premium": "tariff", "max_change": 0.2}),
    "Swap sets at three approval rates, with balances": (Swaps, CREDIT | {"balance": "severity"}),
    "Prices across one protected column": (ProtectedGroups, PRICING | {"premium": "tariff", "protected": "group"}),
    "Approvals across one protected column": (ProtectedGroups, CREDIT | {"protected": "group"}),
}


def frame_of(rows):
    book = simulate(rows)
    prices = {
        "old_price": 2500 * book.rival,
        "new_price": 2500 * book.rate,
        "tariff": (3000 * book.rival).round(-2) + 50,
    }
    return pl.DataFrame(vars(book) | prices | {"group": np.random.default_rng(2).integers(4, size=rows)})


def timed(frame, exhibit, options):
    """The seconds of the rest of the validation, and of the exhibit."""
    compute, own = exhibit.compute, []

    def clocked(*arguments):
        started = time.perf_counter()
        found = compute(*arguments)
        own.append(time.perf_counter() - started)
        return found

    with mock.patch.object(exhibit, "compute", clocked):
        started = time.perf_counter()
        rr.validate(frame, **options)
        return time.perf_counter() - started - own[0], own[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    frame = frame_of(parser.parse_args().rows)
    print("| Work | Validation without it, s | Added, s | Share |\n|---|--:|--:|--:|")
    for name, case in CASES.items():
        rest, own = np.min([timed(frame, *case) for _ in range(RUNS)], axis=0)
        print(f"| {name} | {rest:.2f} | {own:.3f} | {own / rest:.0%} |")


if __name__ == "__main__":
    main()
