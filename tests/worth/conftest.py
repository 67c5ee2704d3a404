import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def policies():
    random, rows = np.random.default_rng(3), 3000
    risk, exposure = random.lognormal(5, 0.6, rows), random.uniform(0.1, 1, rows)
    columns = {
        "loss": random.gamma(random.poisson(risk * exposure / 1000), 1000),
        "exposure": exposure,
        "old": risk * random.lognormal(0, 0.4, rows),
        "new": risk * random.lognormal(0, 0.1, rows),
        "tariff": np.maximum(risk * random.lognormal(0.3, 0.4, rows), 50).round(-2) + 50,
        "sex": random.choice(["F", "M"], rows, p=[0.3, 0.7]),
        "zone": random.choice(list("abc"), rows),
        "weight": random.integers(1, 4, rows),
    }
    return pd.DataFrame(columns)


@pytest.fixture(scope="session")
def loans():
    """The points score is heavily tied, and the young are riskier."""
    random, rows = np.random.default_rng(4), 3000
    age = random.integers(18, 70, rows)
    odds = -1.5 + random.normal(size=rows) + 0.6 * (age < 30)
    blurred = odds + random.normal(size=rows)
    columns = {
        "bad": (random.random(rows) < 1 / (1 + np.exp(-odds))).astype(int),
        "old": 1 / (1 + np.exp(-blurred)),
        "new": 1 / (1 + np.exp(-odds)),
        "points": 600 - 20 * blurred.round(),
        "balance": random.lognormal(8, 1, rows).round() - 200,
        "age": age,
        "young": np.where(age < 30, "yes", "no"),
        "weight": random.integers(1, 4, rows),
    }
    return pd.DataFrame(columns)


@pytest.fixture(scope="session")
def approved():
    def shares(risk, approval, weight=None):
        """Each row's share approved, by comparing it with every other."""
        risk = np.asarray(risk)
        weight = np.ones(len(risk)) if weight is None else np.asarray(weight)
        safer, tied = (risk < risk[:, None]) @ weight, (risk == risk[:, None]) @ weight
        return np.clip((approval * weight.sum() - safer) / tied, 0, 1)

    return shares
