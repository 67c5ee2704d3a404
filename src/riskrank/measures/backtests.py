"""The tests of a PD model, on obligors or on a table of counts."""

from collections.abc import Callable
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from riskrank.errors import InputError, UndefinedError
from riskrank.inputs.arrays.columns import ArrayLike, as_labels, check_aligned, check_length, refuse
from riskrank.inputs.arrays.sample import checked
from riskrank.measures import credit
from riskrank.measures.catalogue import record_of
from riskrank.measures.credit import Backtest
from riskrank.measures.uncertainty import interval
from riskrank.ranking.ratios import over
from riskrank.ranking.rows import Floats
from riskrank.scalars import fraction


class _Counts(NamedTuple):
    """By row, or by group of rows."""

    obligors: Floats
    defaults: Floats
    pd: Floats

    def pooled(self, codes: Floats | None = None) -> "_Counts":
        """Added up by code, or into one group."""
        group = np.zeros(len(self.pd), np.intp) if codes is None else codes.astype(np.intp)
        terms = self.obligors, self.defaults, self.obligors * self.pd
        obligors, defaults, expected = (np.bincount(group, term).astype(np.float64) for term in terms)
        return _Counts(obligors, defaults, np.minimum(over(expected, obligors), 1))


def jeffreys_test(
    actual: ArrayLike, predicted: ArrayLike, *, trials: ArrayLike | None = None, event: object = None
) -> Backtest:
    """Whether the PD of one grade, or of a portfolio, is too low.

    With N obligors and D defaults, p is the distribution function of Beta(D + 1/2, N - D + 1/2) at the mean PD. The
    statistic is the default rate. Defaults are taken to be independent.

    ``actual`` says whether each obligor defaulted, with ``event`` naming the label of a default, and ``predicted`` is
    its PD. With ``trials`` they are each row's number of defaults and its PD, and may be single numbers. All rows are
    pooled. Raises ``InputError`` for a PD outside 0 to 1, and ``UndefinedError`` if there is no obligor.

    Source: ECB, Instructions for reporting the validation results of internal models (2019).

    >>> round(jeffreys_test(44, 0.05, trials=600).p, 4)
    0.0065
    """
    grade = _checked(actual, predicted, trials, event).pooled()
    return Backtest(float(grade.defaults[0] / grade.obligors[0]), float(credit.jeffreys_p(*grade)[0]))


def binomial_test(
    actual: ArrayLike,
    predicted: ArrayLike,
    *,
    correlation: float | None = None,
    trials: ArrayLike | None = None,
    event: object = None,
) -> Backtest:
    """The chance of at least as many defaults as one grade had, if its mean PD is right. The statistic is their number.

    With an asset ``correlation`` rho, the PD in a year whose standard normal factor is Z is
    Phi((Phi^-1(PD) - sqrt(rho) Z) / sqrt(1 - rho)), and p is averaged over Z. That tests a long-run PD on one year's
    defaults. The other arguments and the errors are those of ``jeffreys_test``.

    Source: Basel Committee, working paper 14 (2005).

    >>> binomial_test([1, 1, 0], [0.5, 0.5, 0.5])
    Backtest(statistic=2.0, p=0.5)
    >>> round(binomial_test(39, 0.053, trials=287, correlation=0.12).p, 6)
    0.052537
    """
    grade = _checked(actual, predicted, trials, event).pooled()
    if correlation is None:
        p = credit.binomial_p(*grade)
    else:
        p = credit.correlated_p(*grade, fraction(correlation, "correlation"))
    return Backtest(float(grade.defaults[0]), float(p[0]))


def hosmer_lemeshow_test(
    actual: ArrayLike, predicted: ArrayLike, *, grade: ArrayLike, trials: ArrayLike | None = None, event: object = None
) -> Backtest:
    """Whether the PDs of all grades are right together, neither too low nor too high.

    The statistic sums (N PD - D)^2 / (N PD (1 - PD)) over the labels in ``grade``. The PDs are taken not to have been
    fitted to these rows, so its chi-square has as many degrees of freedom as there are grades with an obligor. The
    other arguments are those of ``jeffreys_test``. Raises ``UndefinedError`` if a grade's mean PD is 0 or 1.

    Source: Basel Committee, working paper 14 (2005).

    >>> found = hosmer_lemeshow_test([16, 50], [0.1, 0.5], grade=["A", "B"], trials=[100, 100])
    >>> round(found.statistic, 4), round(found.p, 4)
    (4.0, 0.1353)
    """
    return credit.hosmer_lemeshow(*_checked_by(grade, "grade", actual, predicted, trials, event))


def spiegelhalter_test(
    actual: ArrayLike, predicted: ArrayLike, *, trials: ArrayLike | None = None, event: object = None
) -> Backtest:
    """Whether the Brier score is what the PDs themselves promise. It needs no grades.

    z = sum (y - p)(1 - 2p) / sqrt(sum (1 - 2p)^2 p (1 - p)), and the test is two-sided. The arguments are those of
    ``jeffreys_test``. Raises ``UndefinedError`` if every PD is 0, 0.5 or 1.

    Source: Spiegelhalter, Statistics in Medicine 5 (1986).

    >>> round(spiegelhalter_test(16, 0.1, trials=100).statistic, 4)
    2.0
    """
    numerator, variance = credit.spiegelhalter_terms(*_checked(actual, predicted, trials, event))
    return credit.spiegelhalter(numerator.sum(), variance.sum())


def normal_test(
    actual: ArrayLike, predicted: ArrayLike, *, period: ArrayLike, trials: ArrayLike | None = None, event: object = None
) -> Backtest:
    """Whether the PD is too low over several periods. Defaults may move together within one, but not across them.

    With x the default rate less the mean PD in each of the T labels of ``period``, z = sum x / (sqrt(T) s), where s is
    the sample deviation of x, and p is the normal upper tail. The other arguments are those of ``jeffreys_test``.
    Raises ``UndefinedError`` with one period, or if x does not vary.

    Source: Basel Committee, working paper 14 (2005).

    >>> found = normal_test([3, 1, 5, 3], [0.02] * 4, period=[2021, 2022, 2023, 2024], trials=[100] * 4)
    >>> round(found.statistic, 6), round(found.p, 6)
    (1.224745, 0.110336)
    """
    return credit.normal(*_checked_by(period, "period", actual, predicted, trials, event))


def reference_test(
    measure: Callable[..., float], actual: ArrayLike, predicted: ArrayLike, *, reference: float, **keywords: Any
) -> Backtest:
    """Whether a ranking measure, such as ``auc`` or ``generalised_auc``, has fallen below its initial value.

    The statistic is z = (reference - value) / se, and p its normal upper tail. The ``reference`` is taken as exact. The
    standard error, the further keywords and the errors are those of ``interval``. For the AUC on grades, pass each
    grade's position on the scale as ``predicted``.

    Source: ECB, Instructions for reporting the validation results of internal models (2019).

    >>> import riskrank as rr
    >>> round(reference_test(rr.auc, [0, 0, 0, 1, 1], [1, 2, 3, 2, 4], reference=0.9).p, 6)
    0.301666
    """
    if (record := record_of(measure)).scale != "rank":
        raise InputError(f"{record.name} does not measure ranking. Pass one that does, such as auc.")
    reference = fraction(reference, "reference")
    found = interval(measure, actual, predicted, **keywords)
    return credit.fall_from(reference, found.value, found.se)


def upper_pd(actual: ArrayLike, *, trials: ArrayLike, level: float = 0.9) -> Floats:
    """The most prudent PD of each grade, for portfolios with few defaults or none.

    ``actual`` and ``trials`` are the defaults and obligors of each grade, safest first. A grade is no riskier than
    those after it, so its bound is the ``level`` point of Beta(D + 1, N - D), with D and N counted over it and all of
    those. Defaults are taken to be independent. The bound is NaN where N is 0. Raises ``InputError`` for anything but
    counts.

    Source: Pluto and Tasche, Estimating probabilities of default for low default portfolios (2005).

    >>> upper_pd([0, 0, 0], trials=[100, 400, 300]).round(6).tolist()
    [0.002874, 0.003284, 0.007646]
    """
    grades = _checked(actual, np.zeros(np.size(actual)), trials, None)
    return credit.most_prudent_pd(grades.obligors, grades.defaults, fraction(level, "level"))


def _checked(actual: ArrayLike, predicted: ArrayLike, trials: ArrayLike | None, event: object) -> _Counts:
    if isinstance(trials, Real):
        actual, predicted, trials = (np.atleast_1d(np.asarray(each)) for each in (actual, predicted, trials))
    sample = checked(actual, predicted, trials=trials, event=event, events_only=True)
    if sample.copies is None:
        rows = _Counts(sample.floats(None), sample.floats(sample.actual), sample.floats(sample.key))
    else:
        defaults, survivors = sample.floats(sample.copies).reshape(2, -1)
        rows = _Counts(defaults + survivors, defaults, sample.floats(sample.key)[: len(defaults)])
    if (outside := (rows.pd < 0) | (rows.pd > 1)).any():
        refuse("predicted", rows.pd, outside, "outside 0 to 1", "Pass PDs as fractions, such as 0.02 for 2%.")
    if not rows.obligors.any():
        raise UndefinedError("There is no obligor to test.")
    return rows


def _checked_by(
    labels: ArrayLike, name: str, actual: ArrayLike, predicted: ArrayLike, trials: ArrayLike | None, event: object
) -> _Counts:
    check_aligned({"actual": actual, "predicted": predicted, name: labels})
    rows = _checked(actual, predicted, trials, event)
    codes = as_labels(labels, name)[1]
    check_length(codes, name, len(rows.pd))
    return rows.pooled(codes)
