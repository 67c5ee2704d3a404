"""How often the checks refuse a sound simulated book, and how often they catch a planted fault."""

from collections import Counter
from contextlib import suppress

import numpy as np

from riskrank.engines.memory import MemoryRows
from riskrank.errors import InputError
from riskrank.inputs.checks.book import check_book
from riskrank.inputs.source import POSITION, Line, Source
from riskrank.inputs.wanted import wanted_columns
from riskrank.settings import Settings

BOOKS = 3000
EXPOSURES = {
    "days": lambda rng, rows: np.minimum(rng.integers(1, 600, rows), 365) / 365,
    "hundredths": lambda rng, rows: np.minimum(rng.integers(1, 150, rows), 100) / 100,
    "quarters": lambda rng, rows: rng.choice([0.25, 0.5, 0.75, 1, 1, 1], rows),
    "years": lambda rng, rows: np.ones(rows),
    "fleets": lambda rng, rows: np.where(rng.random(rows) < 0.05, rng.integers(2, 60, rows), 1.0),
    "groups": lambda rng, rows: rng.lognormal(4, 1.5, rows).round(1) + 0.1,
}


def simulated(rng):
    """Rows of actual, exposure and predicted rate, and the options that read them."""
    rows = int(10 ** rng.uniform(1.5, 4))
    exposure = EXPOSURES[rng.choice(list(EXPOSURES))](rng, rows)
    rate = rng.choice([0.05, 0.15, 0.5]) * rng.lognormal(0, 0.5, rows)
    claims = rng.poisson(rate * exposure * rng.gamma(2, 0.5, rows) * rng.choice([0.5, 1, 1, 2]))
    if rng.random() < 0.5:
        return np.c_[claims, exposure, rate], {"target": "frequency", "claims": "actual"}
    sizes = rng.lognormal(7, 1.5, claims.sum()).round(2)
    loss = np.bincount(np.repeat(np.arange(rows), claims), sizes, rows)
    return np.c_[loss, exposure, rate * np.exp(7 + 1.5**2 / 2)], {"target": "pure-premium", "loss": "actual"}


def with_subtotals(table, rng):
    groups = np.split(table, np.unique(rng.integers(2, len(table) - 1, rng.integers(1, min(len(table) // 5, 200)))))
    step = rng.choice([1, -1])
    return np.vstack([np.vstack([rows, [*rows[:, :2].sum(0), rows[0, 2]]])[::step] for rows in groups])


def with_one_subtotal(table, rng):
    start, end = len(table) // 3, len(table) // 2
    return np.insert(table, rng.choice([start, end]), [*table[start:end, :2].sum(0), table[0, 2]], axis=0)


def with_stale_total(table, rng):
    return np.vstack([table, [*(table[:, :2].sum(0) * rng.uniform(0.85, 1.15)).round(), table[0, 2]]])


def with_rates(table, rng):
    return np.c_[table[:, 0] / table[:, 1], table[:, 1:]]


def is_refused(table, options):
    settings = Settings.from_options(options | {"exposure": "exposure", "predicted": "rate"})
    data = dict(zip(("actual", "exposure", "model_0"), np.array(table.T, float, order="C"), strict=True))
    rows = MemoryRows(data | {POSITION: np.arange(len(table), dtype=float)})
    line = Line("a row", ["", "", ""], {"actual": 0, "exposure": 1, "rate": 2})
    with suppress(InputError):
        check_book(Source(rows, {}, lambda _: line, "simulated"), wanted_columns(settings), settings)
        return False
    return True


def main():
    rng, tried, refused = np.random.default_rng(0), Counter(), Counter()
    for _ in range(BOOKS):
        table, options = simulated(rng)
        cases = {"sound": table, "sound, in order of exposure": table[table[:, 1].argsort()]}
        if np.count_nonzero(table[:, 0]) >= 60:
            cases |= {"subtotals": with_subtotals(table, rng), "stale total": with_stale_total(table, rng)}
            cases["one subtotal"] = with_one_subtotal(table, rng)
            if table[:, 1].std() > 0:
                cases["actual is a rate"] = with_rates(table, rng)
        for name, case in cases.items():
            tried[name] += 1
            refused[name] += is_refused(case, options)
    for name, count in tried.items():
        print(f"{name}: {refused[name]:,} of {count:,} refused ({refused[name] / count:.1%})")


if __name__ == "__main__":
    main()
