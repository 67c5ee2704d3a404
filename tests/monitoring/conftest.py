import numpy as np
import pandas as pd
import pytest

import riskrank as rr


def simulated_loans(seed, rows=20_000, brokers=0.25, spread=1.0, odds=0.0, noise=0.0):
    """The PD is right unless ``odds`` moves the outcomes or ``noise`` takes the place of part of its signal."""
    random = np.random.default_rng(seed)
    channel = np.where(random.random(rows) < brokers, "Broker", random.choice(["Branch", "Online"], rows))
    known, (signal, other) = -2.6 + 0.5 * (channel == "Broker"), spread * random.normal(size=(2, rows))
    truth = known + odds + signal * np.sqrt(1 - noise**2) + other * noise
    columns = {"bad": (random.random(rows) < 1 / (1 + np.exp(-truth))) * 1.0, "pd": 1 / (1 + np.exp(-known - signal))}
    columns |= {"channel": channel, "age": random.integers(20, 80, rows), "month": np.arange(rows) % 4 + 202601}
    return pd.DataFrame(columns).assign(points=lambda book: (500 - 40 * np.log(book.pd)).round())


@pytest.fixture(scope="session")
def loans():
    return simulated_loans


@pytest.fixture(scope="session")
def signed(tmp_path_factory):
    path = tmp_path_factory.mktemp("baseline") / "signed.json"
    options = {"target": "event", "outcome": "bad", "predicted": "pd", "by": ["channel", "age"], "require": "auc > 0.6"}
    rr.validate(simulated_loans(0), **options, out=path)
    return path
