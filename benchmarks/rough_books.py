"""Simulated books on the rows and claim sizes of the French motor holdout. In each, the column ``true`` is right."""

import numpy as np
import pandas as pd

CLAIMS_WITH_AMOUNT = 10_660
REGION = "R82"
"""It has 13% of the exposure."""
GIANTS = 0.005


class French:
    def __init__(self, path: str) -> None:
        rows = pd.read_parquet(path)
        self.sizes = np.sort(rows.loss[(rows.claims_with_amount == 1) & (rows.loss > 0)].to_numpy())
        total = CLAIMS_WITH_AMOUNT * self.sizes.mean()
        noise = np.random.default_rng(0).lognormal(-0.02, 0.2, (2, len(rows)))
        true = rows.pp_gbm * total / (rows.pp_gbm @ rows.exposure)
        columns = {"true": true, "glm": rows.pp_glm * total / (rows.pp_glm @ rows.exposure)}
        columns |= {"tied_a": true * noise[0], "tied_b": true * noise[1]}
        columns["low_region"] = true * np.where(rows.region == REGION, 0.7, 1)
        kept = rows[["exposure", "freq_gbm", "sev_gbm"]].assign(region=rows.region.astype("category"), **columns)
        self._rows = kept.sample(frac=1, random_state=0, ignore_index=True)

    def rows(self, count: int | None = None) -> pd.DataFrame:
        return self._rows[:count].copy()

    def losses(self, rows: pd.DataFrame, random: np.random.Generator, giant_odds=1.0, frailty=1.0) -> np.ndarray:
        """Where the odds of a claim of the top 0.5% are higher, claims are fewer, so that ``true`` stays right."""
        ordinary, giants = np.split(self.sizes, [round((1 - GIANTS) * len(self.sizes))])
        odds = np.broadcast_to(giant_odds * len(giants) / len(ordinary), len(rows))
        chance = odds / (1 + odds)
        mean_size = chance * giants.mean() + (1 - chance) * ordinary.mean()
        claims = random.poisson(rows.true.to_numpy() * rows.exposure.to_numpy() * frailty / mean_size)
        row = np.arange(len(rows)).repeat(claims)
        is_giant = random.random(len(row)) < chance[row]
        sizes = np.where(is_giant, random.choice(giants, len(row)), random.choice(ordinary, len(row)))
        return np.bincount(row, sizes, len(rows))

    def counts(self, random: np.random.Generator, count: int = 20_000, dispersion: float = 1.0) -> pd.DataFrame:
        """Each row has a hidden gamma factor, so that riskier rows are the more dispersed."""
        rows = self.rows(count).assign(true=lambda rows: rows.freq_gbm)
        means = (rows.true * rows.exposure).to_numpy()
        variance = (dispersion - 1) * means.sum() / (means @ means)
        return rows.assign(claims=random.poisson(means * (frailty(random, variance, count) if variance else 1)))

    def fleets(self, random: np.random.Generator) -> pd.DataFrame:
        """One row in a hundred is a fleet of 50, with a hidden factor of its own."""
        rows = self.rows(15_000).assign(true=lambda rows: rows.freq_gbm)
        is_fleet = rows.index % 100 == 0
        rows["exposure"] *= np.where(is_fleet, 50, 1)
        hidden = np.where(is_fleet, frailty(random, 0.5, len(rows)), 1)
        return rows.assign(claims=random.poisson(rows.true * rows.exposure * hidden))

    def severities(self, random: np.random.Generator, sizes: np.ndarray) -> pd.DataFrame:
        """A row for each of the sizes, which have a mean of 1."""
        rows = self.rows(len(sizes))
        true = 2000 * np.random.default_rng(0).lognormal(0, 0.3, len(rows))
        noise = np.random.default_rng(random.integers(2**32)).lognormal(-0.02, 0.2, (2, len(rows)))
        return rows.assign(true=true, tied_a=true * noise[0], tied_b=true * noise[1], claims=1, loss=true * sizes)

    def shares(self, random: np.random.Generator, count: int = 700) -> pd.DataFrame:
        """Most facilities lose nearly nothing or nearly all."""
        true = np.random.default_rng(0).uniform(0.1, 0.8, count)
        return self.rows(count).assign(true=true, lgd=random.beta(true, 1 - true))


def frailty(random: np.random.Generator, variance: float, count: int) -> np.ndarray:
    return random.gamma(1 / variance, variance, count)


def undersampled(rows: pd.DataFrame, actual: str, random: np.random.Generator) -> pd.DataFrame:
    """One claim-free row in ten, with a weight of 10."""
    is_free = rows[actual] == 0
    return rows.assign(weight=np.where(is_free, 10, 1))[~is_free | (random.random(len(rows)) < 0.1)]
