"""Each piece of work as riskrank does it and as its peers do. Every call returns numbers that must agree."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl
import rapidstats
import scors
from books import Book
from MLstatkit import Delong_test
from rapidstats import drift
from rapidstats import metrics as rapid
from scipy import stats
from sklearn import metrics
from sklearn.isotonic import IsotonicRegression

import riskrank as rr

Call = Callable[[Book], object]


@dataclass(frozen=True)
class Contest:
    ours: Call
    peers: dict[str, Call]
    tolerance: float = 1e-9
    most_rows: int = 10_000_000
    check: Call | None = None
    """Our answer in the peers' terms, where they report something else."""
    breaks_ties: bool = False
    """Whether the peers treat tied predictions otherwise, so that answers agree only without ties."""


def polars_gini(actual, predicted, exposure):
    """Group by prediction, sort, and take running sums."""
    groups = pl.LazyFrame({"s": predicted, "y": actual, "e": exposure}).group_by("s").agg(pl.sum("y", "e")).sort("s")
    y, e = pl.col("y"), pl.col("e")
    return groups.select(1 - (e * (2 * y.cum_sum() - y)).sum() / (e.sum() * y.sum())).collect().item()


def polars_normalized_gini(book):
    best = polars_gini(book.loss, book.loss / book.exposure, book.exposure)
    return polars_gini(book.loss, book.rate, book.exposure) / best


def scors_measure(measure, book, weights=None):
    """scors takes NumPy arrays only, with weights of the predictions' type."""
    rate = np.asarray(book.rate)
    return measure(np.asarray(book.event), rate, weights=None if weights is None else np.asarray(weights, rate.dtype))


def tau_b(actual, predicted):
    pairs = rr.pair_counts(actual, predicted)
    ordered = pairs.concordant + pairs.discordant
    scale = (ordered + pairs.tied_prediction) * (ordered + pairs.tied_actual)
    return (pairs.concordant - pairs.discordant) / np.sqrt(scale)


def concordance_of(outcome: str) -> Contest:
    return Contest(
        lambda b: rr.concordance(getattr(b, outcome), b.rate),
        {"SciPy kendalltau": lambda b: stats.kendalltau(b.rate, getattr(b, outcome)).statistic},
        check=lambda b: tau_b(getattr(b, outcome), b.rate),
    )


def isotonic_levels(book):
    fit = IsotonicRegression().fit(np.asarray(book.rate, np.float64), book.claims / book.exposure, book.exposure)
    return fit.y_thresholds_[[0, -1]]


def delong_z(book):
    found = rr.compare(rr.auc, book.event, book.rate, book.rival)
    return abs(found.value / found.se)


def bootstrap_ends(book):
    found = rr.interval(rr.auc, book.event, book.rate, method="bootstrap")
    return found.low, found.high


def rapid_confusion(book):
    found = rapid.confusion_matrix(book.event, book.rate >= 0.1)
    return found.tp, found.fp, found.tn, found.fn


def rapid_psi(book):
    return drift.psi(book.rate, book.rival, bins=[0.0, *np.quantile(book.rate, np.arange(1, 10) / 10).tolist(), 1.0])


CONTESTS = {
    "AUC": Contest(
        lambda b: rr.auc(b.event, b.rate),
        {"scors": lambda b: scors_measure(scors.roc_auc, b), "rapidstats": lambda b: rapid.roc_auc(b.event, b.rate)},
    ),
    "weighted AUC": Contest(
        lambda b: rr.auc(b.event, b.rate, sample_weight=b.exposure),
        {
            "scors": lambda b: scors_measure(scors.roc_auc, b, b.exposure),
            "rapidstats": lambda b: rapid.roc_auc(b.event, b.rate, b.exposure),
        },
        1e-7,
    ),
    "exposure Gini": Contest(
        lambda b: rr.lorenz_gini(b.loss, b.rate, b.exposure),
        {"Polars query": lambda b: polars_gini(b.loss, b.rate, b.exposure)},
    ),
    "normalized Gini": Contest(
        lambda b: rr.normalized_gini(b.loss, b.rate, b.exposure), {"Polars query": polars_normalized_gini}
    ),
    "ordered Gini": Contest(
        lambda b: rr.ordered_gini(b.loss, b.rate, b.exposure, base=b.rival),
        {"Polars query": lambda b: polars_gini(b.loss, b.rate / b.rival, b.rival * b.exposure)},
        1e-4,
    ),
    "inequality Gini": Contest(
        lambda b: rr.inequality_gini(b.severity),
        {"NumPy sort": lambda b: (2 - 2 * (c := np.sort(b.severity).cumsum()).sum() / c[-1] + len(c) - 1) / len(c)},
    ),
    "concordance, counts": concordance_of("claims"),
    "concordance, continuous": concordance_of("severity"),
    "KS": Contest(lambda b: rr.ks(b.event, b.rate), {"rapidstats": lambda b: rapid.max_ks(b.event, b.rate)}),
    "average precision": Contest(
        lambda b: rr.average_precision(b.event, b.rate),
        {
            "scors": lambda b: scors_measure(scors.average_precision, b),
            "rapidstats": lambda b: rapid.average_precision(b.event, b.rate),
        },
    ),
    "ROC curve": Contest(
        lambda b: rr.roc_curve(b.event, b.rate).true_positive_rate,
        {"scikit-learn": lambda b: metrics.roc_curve(b.event, b.rate, drop_intermediate=False)[1]},
    ),
    "confusion matrix": Contest(
        lambda b: tuple(vars(rr.confusion(b.event, b.rate, cutoff=0.1)).values()), {"rapidstats": rapid_confusion}
    ),
    "lift table": Contest(
        lambda b: rr.lift(b.event, b.rate).observed_rate,
        {"rapidstats": lambda b: rapid.capture_rate_at_quantiles(b.event, b.rate)["capture_rate"]},
        1e-4,
        breaks_ties=True,
    ),
    "reliability curve": Contest(
        lambda b: rr.reliability(b.claims, b.rate, b.exposure).observed_rate[[0, -1]], {"scikit-learn": isotonic_levels}
    ),
    "Brier score": Contest(
        lambda b: rr.brier(b.event, b.rate), {"rapidstats": lambda b: rapid.brier_loss(b.event, b.rate)}
    ),
    "log loss": Contest(
        lambda b: rr.log_loss(b.event, b.rate), {"scikit-learn": lambda b: metrics.log_loss(b.event, b.rate)}, 1e-6
    ),
    "Tweedie deviance": Contest(
        lambda b: rr.deviance(b.loss, b.rate, b.exposure, power=1.5),
        {
            "scikit-learn": lambda b: metrics.mean_tweedie_deviance(
                b.loss / b.exposure, b.rate, sample_weight=b.exposure, power=1.5
            )
        },
        1e-6,
    ),
    "PSI": Contest(
        lambda b: rr.psi(b.rate, b.rival),
        {"rapidstats": rapid_psi},
        1e-3,
        breaks_ties=True,
    ),
    "paired DeLong test": Contest(
        delong_z, {"MLstatkit": lambda b: abs(Delong_test(b.event, b.rate, b.rival)[0])}, 1e-7, 1_000_000
    ),
    "1,000 bootstrap AUCs": Contest(
        bootstrap_ends,
        {"rapidstats": lambda b: rapidstats.Bootstrap(1000, seed=0).roc_auc(b.event, b.rate)[::2]},
        0.05,
        100_000,
    ),
}
