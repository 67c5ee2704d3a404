"""The point estimates of a pure premium validation, as a careful analyst would script them. See whole_job.py.

It orders the rows once for each model and reuses that. It has no intervals, and SciPy's Kendall's tau, which takes no
weights, stands in for the weighted concordance.
"""

import json
import sys

import numpy as np
import pandas as pd
from scipy.stats import kendalltau
from sklearn.isotonic import IsotonicRegression
from sklearn.metrics import mean_tweedie_deviance


def pooled(book, key, *columns):
    return book.groupby(key, sort=True)[["loss", "exposure", *columns]].sum()


def gini(actual, exposure):
    actual, exposure = np.asarray(actual), np.asarray(exposure)
    return 1 - exposure @ (2 * actual.cumsum() - actual) / (actual.sum() * exposure.sum())


def deciles(groups):
    running = groups.cumsum()
    edges = np.linspace(0, running.exposure.iloc[-1], 11)
    return {name: np.diff(np.interp(edges, running.exposure, running[name], left=0)) for name in groups}


def deviance(book, rates):
    return mean_tweedie_deviance(book.rate, np.maximum(rates, 1e-300), sample_weight=book.exposure, power=1.5)


def figures(book, model, best):
    groups = pooled(book, model, f"expected {model}")
    lift = deciles(groups)
    fit = IsotonicRegression().fit_transform(book[model], book.rate, sample_weight=book.exposure)
    score, own = deviance(book, book[model]), gini(groups.loss, groups.exposure)
    kendalltau(book[model], book.rate)
    return {
        "lorenz_gini": own,
        "normalized_gini": own / best,
        "expected_gini": gini(groups[f"expected {model}"], groups.exposure),
        "actual_to_expected": book.loss.sum() / book[f"expected {model}"].sum(),
        "cumulative_lift": 2 * lift["loss"][5:].sum() / book.loss.sum(),
        "deviance": score,
        "miscalibration": score - deviance(book, fit),
    }


def main(path):
    book = pd.read_csv(path) if path.endswith(".csv") else pd.read_parquet(path)
    book["rate"], book["ratio"] = book.loss / book.exposure, book.b / book.a
    book["expected a"], book["expected b"] = book.a * book.exposure, book.b * book.exposure
    by_outcome, by_ratio = pooled(book, "rate"), pooled(book, "ratio", "expected a", "expected b")
    deciles(by_ratio)  # Double lift, and then the two ordered Ginis.
    for model in "ab":
        gini(by_ratio.loss, by_ratio[f"expected {model}"])
    best = gini(by_outcome.loss, by_outcome.exposure)
    print(json.dumps({model: figures(book, model, best) for model in "ab"}))


if __name__ == "__main__":
    main(sys.argv[1])
