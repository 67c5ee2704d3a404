"""Simulated books to try riskrank on. Each has a true rate that neither of its models knows exactly."""

from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from riskrank.errors import InputError
from riskrank.ranking.rows import Numbers

REGIONS = np.array(["Capital", "Coast", "Highlands", "Midlands", "North", "South"])


class Demo(NamedTuple):
    columns: dict[str, Numbers]
    options: dict[str, Any]


def motor(policies: int = 80_000, seed: int = 7) -> Demo:
    """A 12-cell tariff, a GLM that lacks two effects, and a boosted model that finds most of them."""
    random = np.random.default_rng(seed)
    age = np.clip(18 + random.gamma(3.2, 9.0, policies), 18, 90).round()
    region = random.choice(len(REGIONS), policies, p=[0.22, 0.16, 0.08, 0.24, 0.14, 0.16])
    power, mileage = random.normal(size=(2, policies))
    exposure = np.where(random.random(policies) < 0.55, 1.0, random.uniform(0.02, 1, policies)).round(3)

    young = np.exp(-(age - 18) / 8)
    known = 1.3 * young + 0.25 * power + np.array([0.35, 0.0, -0.3, 0.0, -0.1, 0.1])[region]
    missed = 0.4 * mileage + 0.5 * young * power + 0.45 * (region == 1)
    frequency = 0.062 * np.exp(known + missed)
    claims = random.poisson(frequency * exposure)
    severity = 2300 * np.exp(0.1 * power)
    claimant = np.repeat(np.arange(policies), claims)
    loss = np.bincount(claimant, severity[claimant] * random.lognormal(-0.5, 1.0, len(claimant)), policies)

    def priced(log_rate: Numbers) -> Numbers:
        rate = np.exp(log_rate) * severity
        return np.asarray(
            rate * np.average(frequency * severity, weights=exposure) / np.average(rate, weights=exposure)
        )

    glm, gbm = priced(known), priced(known + 0.85 * missed + random.normal(0, 0.1, policies))
    cell = 3 * np.digitize(age, [25, 35, 60]) + np.digitize(power, [-0.5, 0.8])
    tariff = np.bincount(cell, glm * exposure) / np.bincount(cell, exposure) / 0.7
    columns = {
        "policy_id": np.arange(1, policies + 1),
        "year": random.integers(2022, 2026, policies),
        "region": REGIONS[region],
        "driver_age": age.astype(int),
        "exposure": exposure,
        "claim_count": claims,
        "loss": loss.round(2),
        "tariff": (tariff[cell] / 5).round() * 5,
        "glm": glm.round(2),
        "gbm": gbm.round(2),
    }
    options = {"target": "pure-premium", "loss": "loss", "exposure": "exposure", "predicted": ["glm", "gbm"]}
    return Demo(
        columns, options | {"premium": "tariff", "by": ["region"], "period": "year", "title": "Simulated motor book"}
    )


def credit(loans: int = 40_000, seed: int = 7) -> Demo:
    """A scorecard with seven grades, and a boosted model. Defaults rise in the last year."""
    random = np.random.default_rng(seed)
    bureau, affordability, behaviour = random.normal(size=(3, loans))
    year, channel = random.integers(2022, 2026, loans), random.choice(["Branch", "Broker", "Online"], loans)
    known = 0.85 * bureau + 0.45 * affordability

    default = random.random(loans) < _chance(-3.7 + known + 0.5 * behaviour + 0.3 * (year == 2025))
    scorecard = _chance(-3.55 + 0.98 * known)
    columns = {
        "loan_id": np.arange(1, loans + 1),
        "year": year,
        "channel": channel,
        "default": default.astype(int),
        "grade": np.array(list("ABCDEFG"))[np.digitize(scorecard, [0.008, 0.015, 0.025, 0.04, 0.07, 0.13])],
        "scorecard": np.maximum(scorecard.round(3), 0.001),
        "gbm": _chance(-3.63 + known + 0.42 * behaviour + random.normal(0, 0.1, loans)).round(5),
    }
    options = {
        "target": "event",
        "outcome": "default",
        "predicted": ["scorecard", "gbm"],
        "grade": "grade",
        "cutoff": [0.08],
    }
    return Demo(
        columns,
        options
        | {"by": ["channel"], "period": "year", "field": "consumer-credit", "title": "Simulated consumer loans"},
    )


def signed(loans: int = 40_000, seed: int = 7, months: bool = False) -> Demo:
    """A right scorecard. With ``months`` it is the next year, in which brokers grow and their loans are worse than
    it says. The last three months have no outcome yet.
    """
    random = np.random.default_rng([seed, months])
    month = np.sort(random.integers(1, 13, loans)) * months
    through_broker = random.random(loans) < 0.2 + 0.03 * month
    channel = np.where(through_broker, "Broker", random.choice(["Branch", "Online"], loans))
    age = np.clip(20 + random.gamma(4.0, 5.5, loans), 20, 80).astype(int)
    log_odds = -3.2 + 0.95 * random.normal(size=loans) - 0.02 * (age - 42) + 0.4 * through_broker
    default = (random.random(loans) < _chance(log_odds + 0.6 * through_broker * months)).astype(int)
    columns = {"loan_id": np.arange(1, loans + 1), "channel": channel, "age": age, "pd": _chance(log_odds).round(5)}
    columns["default"] = np.where(month > 9, "", default.astype(str))
    options = {"target": "event", "outcome": "default", "predicted": ["pd"], "by": ["channel", "age"], "cutoff": [0.1]}
    dates = {"month": np.char.mod("2026-%02d", month)} if months else {}
    return Demo(columns | dates, options | {"title": "Simulated consumer loans"})


def drift(loans: int = 60_000, seed: int = 7) -> Demo:
    return signed(loans, seed, months=True)


def _chance(log_odds: Numbers) -> Numbers:
    return np.asarray(1 / (1 + np.exp(-log_odds)))


def write_demo(name: str) -> tuple[Path, Path, dict[str, Any]]:
    """Write a book into the working folder under a free name. Returns its path, its report's and its options."""
    demo = {"motor": motor, "credit": credit, "signed": signed, "drift": drift}[name]()
    rows = zip(*(map(str, column.tolist()) for column in demo.columns.values()), strict=True)
    text = "".join(",".join(row) + "\n" for row in [list(demo.columns), *rows])
    stems = (f"riskrank-demo-{name}" + (f"-{number}" if number > 1 else "") for number in count(1))
    stem = next(
        stem for stem in stems if not any(Path(stem + suffix).exists() for suffix in (".csv", ".html", ".json"))
    )
    try:
        with open(f"{stem}.csv", "x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise InputError(f"The demo cannot write here: {error.strerror}. Run it in a folder of your own.") from None
    return Path(f"{stem}.csv"), Path(f"{stem}.html"), demo.options
