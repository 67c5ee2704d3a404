"""How often the default 95% intervals cover the truth, on seeded simulated books. Prints Markdown tables.

python benchmarks/interval_coverage.py [BOOKS] [COLUMN ...]
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

import riskrank as rr

POPULATION = 4_000_000
TOP_BAND = 9


@dataclass(frozen=True)
class Scenario:
    name: str
    policies: int
    sizes: str = "counts"
    frequency: float = 0.087
    tariff_cells: int | None = None
    rows_per_policy: int = 1


SCENARIOS = [
    Scenario("counts", 1000),
    Scenario("counts", 5000),
    Scenario("lognormal, sigma 1", 1000, "lognormal 1"),
    Scenario("lognormal, sigma 1", 5000, "lognormal 1"),
    Scenario("lognormal, sigma 2", 1000, "lognormal 2"),
    Scenario("lognormal, sigma 2", 5000, "lognormal 2"),
    Scenario("Pareto, index 1.5", 1000, "pareto"),
    Scenario("Pareto, index 1.5", 5000, "pareto"),
    Scenario("lognormal, sigma 1, 6-value tariff", 5000, "lognormal 1", tariff_cells=6),
    Scenario("counts, 4 rows a policy", 1000, rows_per_policy=4, frequency=0.05),
    Scenario("rare events", 12_000, "events", frequency=0.005),
    Scenario("events, 6 grades", 1000, "events", tariff_cells=6),
]


def simulate(scenario: Scenario, random: np.random.Generator, *, expected_sizes: bool = False) -> dict:
    """Two models that each see the risk with noise. Rows of one policy share its risk and a hidden part."""
    repeat, rows = scenario.rows_per_policy, scenario.policies * scenario.rows_per_policy
    risk, noise_a, noise_b, hidden = random.normal(size=(4, scenario.policies)).repeat(repeat, axis=1)
    rate = scenario.frequency * np.exp(0.6 * risk - 0.18 + (hidden - 0.5) * (repeat > 1))
    seen = [0.8 * risk + 0.6 * noise_a, 0.6 * risk + 0.8 * noise_b]
    if scenario.tariff_cells:
        seen = [np.clip(np.floor(score * 1.2), -3, 2) / 1.2 + 0.4 for score in seen]
    a, b = (scenario.frequency * np.exp(0.45 * score - 0.1) for score in seen)
    book = {"a": a, "b": b, "cluster": np.arange(rows) // repeat if repeat > 1 else None}
    if scenario.sizes == "events":
        return book | {"actual": random.random(rows) < rate, "data": {}}
    exposure = np.minimum(1, random.uniform(0.05, 1.75, rows))
    claims = random.poisson(rate * exposure)
    count = claims.sum()
    sizes = {  # Each has a mean of 1.
        "counts": lambda: np.ones(count),
        "lognormal 1": lambda: random.lognormal(-0.5, 1, count),
        "lognormal 2": lambda: random.lognormal(-2, 2, count),
        "pareto": lambda: (1 + random.pareto(1.5, count)) / 3,
    }["counts" if expected_sizes else scenario.sizes]()
    actual = np.bincount(np.arange(rows).repeat(claims), sizes, rows)
    return book | {"actual": actual, "data": {"exposure": exposure}}


def intervals(scenario: Scenario) -> dict:
    """For each column, its value and its interval as functions of a book."""

    def single(measure, base=False, **more):
        def keywords(book):
            return book["data"] | more | ({"base": book["b"]} if base else {})

        return (
            lambda book: measure(book["actual"], book["a"], **keywords(book)),
            lambda book: rr.interval(measure, book["actual"], book["a"], cluster=book["cluster"], **keywords(book)),
        )

    def paired(measure):
        return (
            lambda book: np.subtract(*(measure(book["actual"], book[name], **book["data"]) for name in "ab")),
            lambda book: rr.compare(
                measure, book["actual"], book["a"], book["b"], cluster=book["cluster"], **book["data"]
            ),
        )

    def band(index):
        def limits(book):
            if book["cluster"] is None or len(book["actual"]) > POPULATION:
                table = rr.lift(book["actual"], book["a"], **book["data"]).to_pandas()
            else:  # Only a validation gives clustered bands.
                rows = pd.DataFrame({name: book[name] for name in ("actual", "a", "cluster")} | book["data"])
                options = {"claims": "actual", "exposure": "exposure", "predicted": "a", "cluster": "cluster"}
                table = pd.DataFrame(rr.validate(rows, target="frequency", **options).to_dict()["models"]["a"]["lift"])
            row = table.iloc[min(index, len(table) - 1)]
            return rr.Interval(row.observed_rate, 0, row.observed_rate_low, row.observed_rate_high)

        return lambda book: limits(book).value, limits

    gini = rr.accuracy_ratio if scenario.sizes == "events" else rr.lorenz_gini
    columns = {
        "Gini": single(gini),
        "Paired Gini": paired(gini),
        "Normalized": single(rr.normalized_gini),
        "Ordered": single(rr.ordered_gini, base=True),
        "Concordance": single(rr.concordance),
        "Lift, top 50%": single(rr.cumulative_lift),
        "Lift, top 10%": single(rr.cumulative_lift, top=0.1),
        "A/E": single(rr.actual_to_expected),
        "Lowest band": band(0),
        "Top band": band(TOP_BAND),
    }
    return {name: columns[name] for name in sys.argv[2:] or columns}


def truths(scenario: Scenario) -> dict[str, float]:
    """Measures that are linear in the actual take every claim at its mean size, which removes the tail's noise."""
    large = replace(scenario, policies=POPULATION * (5 if scenario.frequency < 0.01 else 1))
    drawn, smooth = (simulate(large, np.random.default_rng(0), expected_sizes=flag) for flag in (False, True))
    found = {name: value(smooth) for name, (value, _) in intervals(scenario).items()}
    if "Concordance" in found:
        found["Concordance"] = rr.concordance(drawn["actual"], drawn["a"], **drawn["data"])
    if "Normalized" in found:
        smooth_best, best = (rr.max_gini(book["actual"], **book["data"]) for book in (smooth, drawn))
        found["Normalized"] *= smooth_best / best
    return found


def coverage(job: tuple[Scenario, int]) -> str:
    scenario, books = job
    truth, columns = truths(scenario), intervals(scenario)
    covered, claims = dict.fromkeys(columns, 0), 0
    for seed in range(1, books + 1):
        book = simulate(scenario, np.random.default_rng(seed))
        claims += np.count_nonzero(book["actual"])
        for name, (_, interval) in columns.items():
            with suppress(rr.UndefinedError):  # Counts as a miss.
                found = interval(book)
                covered[name] += found.low <= truth[name] <= found.high
    shares = " | ".join(f"{100 * count / books:.1f}" for count in covered.values())
    return f"| {scenario.name} | {claims / books:.0f} | {shares} |"


if __name__ == "__main__":
    names = list(intervals(SCENARIOS[0]))
    print(f"| Book | Claims | {' | '.join(names)} |\n|---|{'--:|' * (len(names) + 1)}")
    with ProcessPoolExecutor(2) as pool:
        for line in pool.map(coverage, [(each, int(sys.argv[1]) if sys.argv[1:] else 2000) for each in SCENARIOS]):
            print(line, flush=True)
