from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

import riskrank as rr

NUMBERS = ["driver_age", "vehicle_age", "bonus_malus"]


@dataclass
class Part:
    """Some policies, set up as rates, counts, money or events."""

    policies: pd.DataFrame
    setup: str

    @property
    def X(self):
        return self.policies[NUMBERS]

    @property
    def with_categories(self):
        return self.policies[[*NUMBERS, "region"]]

    @property
    def exposure(self):
        return self.policies.exposure.to_numpy()

    @property
    def y(self):
        claims, loss = self.policies.claim_count.to_numpy(), self.policies.loss.to_numpy()
        labels = {"rates": claims / self.exposure, "counts": claims, "money": loss, "events": (claims > 0).astype(int)}
        return labels[self.setup]

    @property
    def weight(self):
        return self.exposure if self.setup == "rates" else None

    @property
    def offset(self):
        return np.log(self.exposure) if self.setup in ("counts", "money") else None

    def validated(self, predicted):
        """The value of each measure in a validation of these predictions."""
        if self.setup == "events":
            options = {"target": "event", "outcome": "outcome"}
        elif self.setup == "money":
            options = {"target": "pure-premium", "loss": "loss", "exposure": "exposure"}
        else:
            options = {"target": "frequency", "claims": "claim_count", "exposure": "exposure"}
        table = self.policies.assign(outcome=self.y, model=np.asarray(predicted, np.float64))
        measures = rr.validate(table, predicted="model", **options).to_dict()["models"]["model"]["measures"]
        return {name: measure["value"] for name, measure in measures.items()}


@pytest.fixture(scope="session")
def motor():
    """Gives the training and validation parts of a simulated motor book, in a set-up."""
    random, rows = np.random.default_rng(0), 24_000
    driver_age, vehicle_age, region = (
        random.integers(18, 85, rows),
        random.integers(0, 20, rows),
        random.integers(0, 8, rows),
    )
    bonus_malus = 50 + random.geometric(0.1, rows)
    exposure = np.where(random.random(rows) < 0.4, 1.0, random.uniform(0.05, 1, rows).round(2))
    known = 0.09 * np.exp(0.03 * (bonus_malus - 50) - 0.02 * vehicle_age)
    claims = random.poisson(exposure * known * np.exp(np.exp((18 - driver_age) / 10) + 0.06 * region))
    policies = pd.DataFrame(
        {
            "driver_age": driver_age,
            "vehicle_age": vehicle_age,
            "bonus_malus": bonus_malus,
            "region": pd.Categorical([f"R{code}" for code in region]),
            "exposure": exposure,
            "claim_count": claims,
            "loss": random.gamma(claims, 1500).round(2),
            "freq_glm": known,
        }
    )
    return lambda setup: (Part(policies[:12_000], setup), Part(policies[12_000:], setup))


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # CatBoost writes its logs into the working folder.
