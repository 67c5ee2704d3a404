"""How often a validation finds a planted fault, and how often it flags the true model. Prints a Markdown table.

python benchmarks/planted_faults.py [BOOKS]
"""

import sys
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pandas as pd

import riskrank as rr

ROWS = 50_000
TARGETS = {
    "frequency": {"claims": "claims", "exposure": "exposure"},
    "pure-premium": {"loss": "loss", "exposure": "exposure"},
    "event": {"outcome": "event", "grade": "grade"},
}
MEAN_CLAIM = 2000
FAULTS = {
    "Rates doubled": "off_level",
    "Rates too spread": "too_spread",
    "One region in eight 30% too low": "segment_level",
    "Last year in five ranks half as well": "period_fall",
}


def simulate(seed: int) -> pd.DataFrame:
    """About 3,000 claims with lognormal sizes (sigma 1), and a column of predictions for each fault."""
    random = np.random.default_rng(seed)
    risk, noise = np.clip(random.normal(size=(2, ROWS)), -3, 3)
    region, year = random.integers(0, 8, ROWS), random.integers(2020, 2025, ROWS)
    rate, exposure = 0.065 * np.exp(0.6 * risk), np.minimum(1, random.uniform(0.05, 1.75, ROWS))
    claims = random.poisson(rate * exposure)
    sizes = MEAN_CLAIM * random.lognormal(-0.5, 1, claims.sum())
    spread, blurred = rate**1.3, 0.065 * np.exp(0.6 * (0.5 * risk + 0.866 * noise))
    faulty = [2 * rate, spread * rate.mean() / spread.mean(), rate * (1 - 0.3 * (region == 3))]
    faulty.append(np.where(year == 2024, blurred, rate))
    columns = {"claims": claims, "loss": np.bincount(np.arange(ROWS).repeat(claims), sizes, ROWS)}
    columns |= {"event": random.random(ROWS) < rate, "grade": np.digitize(risk, [-1.5, -0.7, 0, 0.7, 1.5])}
    columns |= {"exposure": exposure, "region": region, "year": year, "true": rate}
    return pd.DataFrame(columns | dict(zip(FAULTS, faulty, strict=True)))


def flags(seed: int) -> list[list[bool]]:
    """For each target, whether each fault was found and whether the true model drew any warning or problem."""
    book, models, found = simulate(seed), [*FAULTS, "true"], []
    for target, columns in TARGETS.items():
        scaled = book.assign(**book[models] * (MEAN_CLAIM if target == "pure-premium" else 1))
        result = rr.validate(scaled, target=target, **columns, predicted=models, by="region", period="year").to_dict()
        raised = {(each["model"], each["code"]) for each in result["findings"] if each["severity"] != "note"}
        found.append([*(fault in raised for fault in FAULTS.items()), any(model == "true" for model, _ in raised)])
    return found


if __name__ == "__main__":
    with ProcessPoolExecutor(2) as pool:
        shares = np.mean(list(pool.map(flags, range(int(sys.argv[1]) if sys.argv[1:] else 400))), axis=0)
    print(f"| Model | {' | '.join(TARGETS)} |\n|---|--:|--:|--:|")
    for name, row in zip([*FAULTS, "The true model: any flag"], shares.T, strict=True):
        print(f"| {name} | {' | '.join(f'{share:.0%}' for share in row)} |")
