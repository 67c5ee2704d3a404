"""Simulated books for the speed benchmarks, in the shapes that real data takes."""

from dataclasses import dataclass, fields

import numpy as np

SHAPES = ("continuous", "tied", "sorted", "float32", "zero-heavy", "dense")


@dataclass(frozen=True)
class Book:
    event: np.ndarray
    claims: np.ndarray
    loss: np.ndarray
    severity: np.ndarray
    """A continuous outcome on every row."""
    exposure: np.ndarray
    rate: np.ndarray
    """A probability, which also serves as a predicted rate."""
    rival: np.ndarray

    def held_in(self, container: str) -> "Book":
        """The same columns as NumPy arrays, or as pandas or Polars series."""
        if container == "numpy":
            return self
        series = __import__(container).Series
        return Book(*(series(getattr(self, field.name)) for field in fields(self)))


def simulate(rows: int, shape: str = "continuous", seed: int = 1) -> Book:
    """About 10% of rows have an event: 0.5% in a zero-heavy book and half in a dense one. A tied one has 300 rates."""
    random = np.random.default_rng(seed)
    risk = random.normal(size=rows)
    if shape == "sorted":
        risk.sort()
    centre = {"zero-heavy": -5.6, "dense": 0.0}.get(shape, -2.4)

    def chance(score):
        if shape == "tied":
            score = np.clip(score, -3, 2.98).round(2) // 0.02 * 0.02
        return (1 / (1 + np.exp(-centre - 0.8 * score))).astype(np.float32 if shape == "float32" else np.float64)

    rate, rival = chance(risk), chance(0.8 * risk + 0.6 * random.normal(size=rows))
    exposure = np.minimum(1, random.uniform(0.05, 1.75, rows))
    claims = random.poisson(rate * exposure * (2 if shape == "dense" else 1.3))
    severity = random.lognormal(7 + 0.3 * risk, 1.2)
    return Book(
        (random.random(rows) < rate).astype(np.int64), claims, claims * severity, severity, exposure, rate, rival
    )
