"""The grades of a portfolio in their order, and the tests of the default rate in a grade or a period."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np

from riskrank.exhibits.common.exhibit import Need
from riskrank.exhibits.common.view import numbers
from riskrank.exhibits.credit.backtests import adjusted, statuses
from riskrank.inputs.book import Factor
from riskrank.inputs.labels import MISSING
from riskrank.measures import credit
from riskrank.portfolio.by_level import levels_in
from riskrank.portfolio.portfolio import Model, Portfolio
from riskrank.portfolio.thresholds import ADJUSTED_TEST
from riskrank.ranking.levels import WHOLE, Level, Levels, unique
from riskrank.ranking.ratios import over, ratio
from riskrank.ranking.rows import Batch, Floats, Integers, Rows
from riskrank.records import Record, Value, records_of
from riskrank.report.blocks import Column, Status
from riskrank.report.formats import P_VALUE, percentages
from riskrank.report.formats import WHOLE as COUNT
from riskrank.settings import Settings

PORTFOLIO = "Portfolio"
SECTION = "Grades and tests"
MOST_CROSSED = 200
"""The most grades that are set against periods or end grades."""
GRADES = Need(lambda portfolio: portfolio.book.grade, "No --grade or --scale was given.")


class Grade(Record):
    """A grade or the portfolio, in one period or in all."""

    grade: str
    trials: int
    events: int
    mean_pd: Value
    observed_rate: Value
    jeffreys_p: Value
    binomial_p: Value
    correlated_p: Value = None
    adjusted_p: Value = None
    """Of the correlated test if there is one, and otherwise of Jeffreys'."""
    status: Status | None = None
    upper_pd: Value = None
    scale_pd: Value = None
    balance: Value = None
    defaulted_balance: Value = None

    @property
    def excess(self) -> float:
        """The defaults beyond those expected."""
        return self.events - self.trials * (self.mean_pd or 0.0)

    @property
    def is_too_low(self) -> bool:
        """Clearly, and by enough to matter. A single default, however unlikely, is not enough."""
        return self.status == "red" and self.excess >= max(1, ADJUSTED_TEST.least * self.events)

    @property
    def rates_in_words(self) -> str:
        style = percentages([self.mean_pd, self.observed_rate])
        return f"{style.text(self.observed_rate or 0.0)} against a PD of {style.text(self.mean_pd or 0.0)}"


Kind = TypeVar("Kind", bound=Grade)


class Order(NamedTuple):
    """Codes of the grade's levels."""

    grades: Integers
    """Safest first."""
    others: Integers
    """Those that are no rating."""
    ranks: Floats
    """Of each of ``grades``. Those with the same mean prediction share one, unless their order was stated."""

    @property
    def listed(self) -> Integers:
        return np.concatenate([self.grades, self.others])


def order_of(portfolio: Portfolio, obligors: Floats, predicted: Floats) -> Order:
    """The stated order, or else that of the mean prediction. The arguments are totals by grade."""
    grade, unrated = portfolio.book.grade, unrated_names(portfolio)
    assert grade is not None
    is_rating = np.array([name not in unrated for name in grade.levels or ()])
    risk = np.arange(len(obligors)) if grade.is_ordered else ratio(predicted, obligors)
    codes = risk.argsort(kind="stable")
    grades = codes[(is_rating & (grade.is_ordered | (obligors > 0)))[codes]]
    ranks = np.unique(risk[grades], return_inverse=True)[1].astype(np.float64)
    return Order(grades, np.flatnonzero(~is_rating & (obligors > 0)), ranks)


def unrated_names(portfolio: Portfolio) -> list[str]:
    """A blank is no rating, and nor is the scale's class of defaulted obligors."""
    scale = portfolio.book.scale
    return (
        [MISSING, *(name for name, pd in zip(scale.grades, scale.pd, strict=True) if pd == 1)] if scale else [MISSING]
    )


def names_of(factor: Factor, codes: Integers) -> list[str]:
    return [(factor.levels or ())[code] for code in codes]


class GradeSums(NamedTuple):
    """One model's totals by count, for each grade or period. The balances are zero without ``--balance``."""

    obligors: Floats
    defaults: Floats
    balance: Floats
    defaulted_balance: Floats
    predicted: Floats
    sensitivity: Floats
    brier_excess: Floats
    brier_variance: Floats

    def at(self, index: Any) -> "GradeSums":
        return GradeSums(*(column[index] for column in self))

    def pooled(self) -> "GradeSums":
        """Over the grades, which run along the first axis."""
        return GradeSums(*(np.atleast_1d(column.sum(axis=0)) for column in self))

    def counts(self, model: Model) -> tuple[Floats, Floats, Floats]:
        """The obligors, defaults and mean PD."""
        with np.errstate(all="ignore"):
            mean_pd = np.minimum(self.predicted / self.obligors, 1)
        return self.obligors, self.defaults, np.full_like(mean_pd, np.nan) if model.no_rates else mean_pd

    def mixed_p(self, model: Model, correlation: float | None) -> Floats | None:
        """The correlated test of obligors whose PDs differ widely."""
        if model.no_rates or not correlation:
            return None
        totals = np.array([self.obligors, self.obligors, self.defaults, self.predicted, self.sensitivity])
        return credit.swing_p(totals, correlation)[0]

    def balances(self, portfolio: Portfolio) -> dict[str, Floats]:
        columns = {"balance": self.balance, "defaulted_balance": self.defaulted_balance}
        return columns if portfolio.settings.balance else {}


def grade_sums(portfolio: Portfolio, *factors: Factor | None) -> dict[Model, GradeSums]:
    """Every model's in one pass, with an axis for each factor."""
    keys, rated = [model.key for model in portfolio.models], portfolio.conventions.rated[1]
    balance, is_correlated = ["balance"] * bool(portfolio.settings.balance), bool(portfolio.settings.correlation)

    def terms(batch: Batch) -> list[Floats]:
        obligors, at_risk, nothing = batch["count"], batch[rated] > 0, np.zeros_like(batch["count"])
        defaults = obligors * (batch["actual"] > 0)
        found = [obligors, defaults]
        found += [each * batch["balance"] for each in found] if balance else [nothing, nothing]
        for pd in (batch[key] for key in keys):
            found += [obligors * pd, obligors * credit.sensitivity_of(pd) if is_correlated else nothing]
            found += credit.spiegelhalter_terms(obligors * at_risk, defaults * at_risk, pd)
        return found

    add_up = partial(crossed_sums, portfolio.rows, ["actual", "count", rated, *balance, *keys], terms, factors)
    totals = portfolio.whole.study.once(("grade sums", factors), add_up)
    shared, *own = np.split(totals, 1 + len(keys))
    return {model: GradeSums(*shared, *sums) for model, sums in zip(portfolio.models, own, strict=True)}


def crossed_sums(
    rows: Rows, reads: Sequence[str], terms: Callable[[Batch], Sequence[Floats]], factors: Sequence[Factor | None]
) -> Floats:
    """The total of each term, with a further axis for each factor. None stands for a factor of one level."""
    axes = [levels_in(factor) if factor else WHOLE for factor in factors]
    shape, columns = [axis.count for axis in axes], unique(*(axis.reads for axis in axes))
    cells = Levels(count=math.prod(shape))

    def visit(batch: Batch) -> Floats:
        cell: Level = 0
        for axis in axes:
            cell = cell * axis.count + axis.of(batch)
        with np.errstate(all="ignore"):
            return np.array([cells.add(cell, term) for term in terms(batch)])

    return rows.total(visit, unique(reads, columns)).reshape(-1, *shape)


def tested_grades(
    kind: type[Kind], counts: tuple[Floats, Floats, Floats], correlated_p: Floats | None, **more: Any
) -> list[Kind]:
    """From the obligors, defaults and mean PD of each, and any further columns. One that is None is left out."""
    obligors, defaults, _ = counts
    jeffreys_p, binomial_p = credit.jeffreys_p(*counts), credit.binomial_p(*counts)
    p = jeffreys_p if correlated_p is None else correlated_p
    # Jeffreys' p is small for a few obligors with a tiny PD, even when none of them defaults.
    p = np.where((defaults == 0) & ~np.isnan(p), 1.0, p)
    adjusted_p = adjusted(p)
    columns = {
        "trials": obligors.astype(np.int64),
        "events": defaults.astype(np.int64),
        "mean_pd": counts[2],
        "observed_rate": over(defaults, obligors),
        "jeffreys_p": jeffreys_p,
        "binomial_p": binomial_p,
        "correlated_p": correlated_p,
        "adjusted_p": adjusted_p,
        "status": statuses(p, adjusted_p),
    }
    return records_of(kind, {name: each for name, each in (columns | more).items() if each is not None})


def governing_test(settings: Settings) -> str:
    return "correlated binomial" if settings.correlation else "Jeffreys"


def grade_columns(rows: Sequence[Grade]) -> list[Column]:
    rate = percentages([rate for row in rows for rate in (row.mean_pd, row.observed_rate)])
    return [
        numbers("Obligors", [row.trials for row in rows], COUNT),
        numbers("Defaults", [row.events for row in rows], COUNT),
        numbers("Mean PD", [row.mean_pd for row in rows], rate),
        numbers("Default rate", [row.observed_rate for row in rows], rate),
        numbers("Jeffreys p", [row.jeffreys_p for row in rows], P_VALUE),
        numbers("Binomial p", [row.binomial_p for row in rows], P_VALUE),
        numbers("Correlated p", [row.correlated_p for row in rows], P_VALUE),
        numbers("Adjusted p", [row.adjusted_p for row in rows], P_VALUE),
    ]
