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
def french(shared):
    """Gives the training and validation parts of a sample of the French motor policies, in a set-up."""
    policies = pd.read_parquet(shared / "data" / "fremtpl2_holdout.parquet").sample(24_000, random_state=0)
    policies = policies.astype({"region": "category"}).reset_index(drop=True)
    return lambda setup: (Part(policies[:12_000], setup), Part(policies[12_000:], setup))


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # CatBoost writes its logs into the working folder.
