"""The definitions, written slowly and plainly, and small random books to try them on."""

from typing import NamedTuple

import numpy as np


class Book(NamedTuple):
    actual: np.ndarray
    predicted: np.ndarray
    exposure: np.ndarray
    weight: np.ndarray
    event: np.ndarray
    rival: np.ndarray

    def at(self, rows):
        return Book(*(column[rows] for column in self))


def random_book(seed, rows=None):
    """Seeds differ in size, in how many predictions and amounts tie, and in how many rows have a claim."""
    random = np.random.default_rng(seed)
    rows = rows or int(random.integers(12, 150))
    risk, values = random.normal(size=rows), [3, 20, 10**9][seed % 3]

    def chances(score):
        return (np.floor(values / (1 + np.exp(-score))) + 0.5) / values

    event = random.random(rows) < chances(risk) * [0.2, 1.0][seed % 2]
    event[:4] = True, True, False, False
    sizes = random.integers(1, 4, rows) if seed % 5 < 2 else random.lognormal(5, 1, rows)
    exposure = random.choice([0.25, 0.5, 1.0], rows) if seed % 4 else random.uniform(0.05, 1, rows)
    rival = chances(risk + random.normal(size=rows))
    return Book(1.0 * event * sizes, chances(risk), exposure, random.integers(1, 4, rows), 1 * event, rival)


def signs(values):
    return np.sign(values[:, None] - values)


def lorenz_gini(actual, predicted, exposure):
    return actual @ signs(predicted) @ exposure / (actual.sum() * exposure.sum())


def normalized_gini(actual, predicted, exposure):
    return lorenz_gini(actual, predicted, exposure) / lorenz_gini(actual, actual / exposure, exposure)


def inequality_gini(values, weight):
    return weight @ np.abs(values[:, None] - values) @ weight / (2 * weight.sum() * (weight @ values))


def pair_counts(outcome, predicted, weight):
    pairs, by_outcome, by_prediction = np.triu(np.outer(weight, weight), 1), signs(outcome), signs(predicted)
    kinds = {
        "concordant": by_outcome * by_prediction > 0,
        "discordant": by_outcome * by_prediction < 0,
        "tied_prediction": (by_outcome != 0) & (by_prediction == 0),
        "tied_actual": (by_outcome == 0) & (by_prediction != 0),
        "tied_both": (by_outcome == 0) & (by_prediction == 0),
    }
    return {name: pairs[kind].sum() for name, kind in kinds.items()}


def concordance(outcome, predicted, weight):
    right, wrong, tied, *_ = pair_counts(outcome, predicted, weight).values()
    return (right + tied / 2) / (right + wrong + tied)


def selected(event, predicted, weight):
    """The events and non-events at or above each distinct prediction, riskiest first."""
    above = predicted >= np.unique(predicted)[::-1, None]
    return above @ (weight * event), above @ (weight * (1 - event))


def ks(event, predicted, weight):
    events, others = selected(event, predicted, weight)
    return np.abs(events / events[-1] - others / others[-1]).max()


def average_precision(event, predicted, weight):
    events, others = selected(event, predicted, weight)
    return np.diff(events, prepend=0) @ (events / (events + others)) / events[-1]


def band_totals(values, predicted, exposure, shares):
    """The values between shares of exposure, read off the straight segments of their cumulative curve."""
    below = predicted <= np.unique(predicted)[:, None]
    curve = np.append(0, below @ exposure) / exposure.sum(), np.append(0, below @ values)
    return np.diff(np.interp(shares, *curve))


def isotonic_rates(actual, predicted, exposure):
    """Each row's fitted rate, by the max-min formula."""
    values, group = np.unique(predicted, return_inverse=True)
    amounts, sizes = (np.append(0, np.bincount(group, column).cumsum()) for column in (actual, exposure))
    with np.errstate(invalid="ignore"):
        means = (amounts[1:] - amounts[:-1, None]) / (sizes[1:] - sizes[:-1, None])
    return np.array([means[: at + 1, at:].min(axis=1).max() for at in range(len(values))])[group]


def jackknife_se(statistic, units):
    """``statistic`` takes a mask of the rows to keep, and ``units`` labels the rows that leave together."""
    left_out = np.array([statistic(units != unit) for unit in np.unique(units)])
    return np.sqrt((len(left_out) - 1) * left_out.var())
