"""How often the 95% intervals of swaps, adverse selection and groups hold the truth, on simulated books.

python benchmarks/worth_coverage.py [--books N]

Each book is drawn, by customer, from a population of a million rows whose own figures are the truth. A book without
an interval is left out of the count. Prints Markdown tables.
"""

import argparse
from collections import defaultdict

import numpy as np
import pandas as pd
from scipy.special import expit

import riskrank as rr
from riskrank.measures.groups import group_ratios
from riskrank.measures.swaps import swap_set

POPULATION = 1_000_000
PURE_PREMIUM = {"target": "pure-premium", "loss": "loss", "unit_exposure": True, "predicted": "new", "premium": "old"}
CREDIT = {
    "10,000 loans, 10% bad": {},
    "5,000 loans, 1.5% bad": {"rows": 5000, "centre": -4.8},
    "ten grades": {"step": 0.6},
    "a fifth of good loans kept, with weights": {"rows": 30_000, "kept": 0.2},
    "five loans a customer": {"size": 5},
}
PRICING = {
    "2,000 lognormal claims": {},
    "200 lognormal claims": {"rows": 2000},
    "2,000 Pareto claims, index 1.3": {"index": 1.3},
    "five policies a customer, sharing a hidden risk": {"size": 5},
}


def customers(random, size):
    """The known and the hidden risk, the group and the two models' errors, shared by a customer's rows."""
    known, hidden, old, new = random.normal(size=(4, POPULATION // size)).repeat(size, axis=1)
    group = (random.random(POPULATION // size) < 0.25).repeat(size)
    return known + 0.4 * group, hidden * (size > 1), group, 0.6 * old, 0.3 * new


def drawn(random, population, rows, size):
    chosen = random.integers(POPULATION // size, size=rows // size)
    book = population.iloc[(size * chosen[:, None] + np.arange(size)).ravel()].reset_index(drop=True)
    return book, {"cluster": np.arange(rows) // size} if size > 1 else {}


def credit_figures(book, **sampling):
    """Each with the size that its truth grows with."""
    swap = swap_set(book.bad, book.new, book.old, approval=0.7, balance=book.balance, **sampling)
    group = group_ratios(
        book.bad, book.new, group=book.group, approval=0.7, against=book.old, reference=False, **sampling
    )
    cases, group = sum(each.cases for each in swap.sets), group[True]
    return {
        "Bad cases avoided": (swap.events_avoided, cases),
        "Bad balance avoided": (swap.bad_balance_avoided, cases),
        "More approved": (swap.more_approved, cases),
        "Approval ratio": (group.ratio, 1),
        "Its change": (group.ratio_change, 1),
        "Bad cases approved": (group.bad_approved, 1),
        "A/E ratio": (group.actual_to_expected_ratio, 1),
    }


def credit_books(random, rows=10_000, centre=-2.7, step=1e-9, kept=1.0, size=1):
    risk, hidden, group, *errors = customers(random, size)
    old, new = (expit(centre + ((risk + error) / step).round() * step) for error in errors)
    bad = random.random(POPULATION) < expit(centre + risk + 1.5 * hidden)
    balance = random.lognormal(8 - 0.3 * risk, 1)
    population = pd.DataFrame({"bad": bad, "old": old, "new": new, "group": group, "balance": balance})
    yield credit_figures(population)
    while True:
        book, sampling = drawn(random, population, rows, size)
        book = book[book.bad | (random.random(rows) < kept)]
        yield credit_figures(book, sample_weight=np.where(book.bad, 1, 1 / kept), **sampling)


def pricing_figures(book, loss, **sampling):
    frame, options = book.assign(loss=loss, **sampling), dict.fromkeys(sampling, "cluster")
    change = rr.validate(frame, **PURE_PREMIUM, **options).models["new"].premium_change
    group = group_ratios(loss, book.new, group=book.group, premium=book.old, **sampling)[True]
    return {
        "Loss ratio of the rest": (change.adverse_selection[0].remaining_loss_ratio, 1),
        "Cost of a rival": (change.adverse_selection[0].cost, change.premium),
        "Pooled": (change.adverse_selection[0].pooled_cost, loss.sum()),
        "Price ratio": (group.ratio, 1),
        "Its change": (group.ratio_change, 1),
        "A group's premium change": (group.premium_change, 1),
        "Its loss ratio": (group.loss_ratio, 1),
        "A/E ratio": (group.actual_to_expected_ratio, 1),
    }


def pricing_books(random, rows=20_000, index=None, size=1):
    risk, hidden, group, *errors = customers(random, size)
    old, new = (np.exp(0.5 * (risk + error)) for error in errors)
    frequency = np.exp(0.5 * risk + hidden)
    population = pd.DataFrame({"frequency": 0.1 * frequency / frequency.mean(), "old": old, "new": new, "group": group})
    truth = pricing_figures(population, population.frequency)
    yield truth | {"Pooled": (truth["Cost of a rival"][0], population.frequency.sum())}
    while True:
        book, sampling = drawn(random, population, rows, size)
        claimant = np.arange(rows).repeat(random.poisson(book.frequency))
        count = len(claimant)
        sizes = random.pareto(index, count) * (index - 1) if index else random.lognormal(-0.72, 1.2, count)  # Mean 1.
        yield pricing_figures(book, np.bincount(claimant, sizes, rows), **sampling)


def coverage(figures, books):
    truth, held = {name: figure.value / size for name, (figure, size) in next(figures).items()}, defaultdict(list)
    for _ in range(books):
        for name, (figure, size) in next(figures).items():
            if figure and figure.low is not None:
                held[name].append(figure.low <= truth[name] * size <= figure.high)
    return {name: np.mean(held[name]) for name in truth}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--books", type=int, default=500)
    books = parser.parse_args().books
    for simulated, scenarios in ((credit_books, CREDIT), (pricing_books, PRICING)):
        found = {name: coverage(simulated(np.random.default_rng(1), **own), books) for name, own in scenarios.items()}
        figures = list(next(iter(found.values())))
        print(f"| Book | {' | '.join(figures)} |\n|---{'|--:' * len(figures)}|")
        for name, shares in found.items():
            print(f"| {name} | {' | '.join(f'{100 * share:.0f}' for share in shares.values())} |")
        print()


if __name__ == "__main__":
    main()
