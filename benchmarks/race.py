"""Race each measure against its peers in one process, check that the answers agree, and print a Markdown table.

python benchmarks/race.py [--rows N ...] [--shape SHAPE ...] [--container numpy|pandas|polars] [--work TEXT ...]
"""

import argparse
import time
from functools import partial

import numpy as np
from books import SHAPES, simulate
from contests import CONTESTS

import riskrank as rr


def best_time(call, budget=0.4):
    """The fastest of at least two calls, in milliseconds, and the answer. The first call also warms up."""
    times, started = [], time.perf_counter()
    while len(times) < 2 or time.perf_counter() - started < budget:
        before = time.perf_counter()
        answer = call()
        times.append(time.perf_counter() - before)
    return 1000 * min(times), answer


def race(contest, book, has_ties):
    contest.ours(book)  # Compiles if need be.
    ours, answer = best_time(partial(contest.ours, book))
    answer = contest.check(book) if contest.check else answer
    peers = {}
    for name, call in contest.peers.items():
        peers[name], theirs = best_time(partial(call, book))
        if not (has_ties and contest.breaks_ties):
            np.testing.assert_allclose(answer, theirs, contest.tolerance, contest.tolerance, err_msg=name)
    fastest = min(peers, key=peers.get)
    return f"{ours:,.4g} | {fastest} | {peers[fastest]:,.4g} | {peers[fastest] / ours:.1f}x"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[1000, 100_000, 1_000_000, 10_000_000])
    parser.add_argument("--shape", choices=SHAPES, nargs="+", default=["continuous"])
    parser.add_argument("--container", choices=["numpy", "pandas", "polars"], default="numpy")
    parser.add_argument("--work", nargs="+", default=[""], help="only work whose name holds one of these")
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    print("| Work | Shape | Rows | riskrank, ms | Fastest peer | Peer, ms | Ratio |\n|---|---|--:|--:|---|--:|--:|")
    for shape in given.shape:
        for rows in given.rows:
            book = simulate(rows, shape, given.seed).held_in(given.container)
            for work, contest in CONTESTS.items():
                if rows <= contest.most_rows and any(part in work for part in given.work):
                    try:
                        outcome = race(contest, book, shape in ("tied", "float32"))
                    except rr.UndefinedError:
                        continue  # Too few events in a small book.
                    print(f"| {work} | {shape} | {rows:,} | {outcome} |", flush=True)


if __name__ == "__main__":
    main()
