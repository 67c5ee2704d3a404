"""How obligors are spread over a rating scale, and how they move on it."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from riskrank.errors import InputError, UndefinedError
from riskrank.inputs.arrays.columns import ArrayLike
from riskrank.inputs.arrays.sample import sizes
from riskrank.ranking.rows import Floats, Integers
from riskrank.scalars import finite_number


class Concentration(NamedTuple):
    herfindahl: float
    """0 when all grades are equally full, and 1 when one holds everything."""
    cv: float
    """The coefficient of variation of the grades' shares."""
    p: float | None
    """Small when ``cv`` has risen from the reference. None without one."""


class MigrationTests(NamedTuple):
    """Two square arrays: the grade at the start by the grade at the end."""

    z: Floats
    p: Floats


def concentration(obligors: ArrayLike, *, reference_cv: float | None = None) -> Concentration:
    """How unevenly a portfolio fills its scale, and whether that has grown.

    ``obligors`` has the count, or the balance, of each of the K grades of the scale, empty ones included. With shares
    R, CV = sqrt(K sum (R - 1/K)^2) and the Herfindahl index is 1 + ln((CV^2 + 1) / K) / ln K. Against the initial
    ``reference_cv``, p = 1 - Phi(sqrt(K - 1)(CV - reference) / sqrt(CV^2 (0.5 + CV^2))), whatever the number of
    obligors. Raises ``InputError`` for a negative number, and ``UndefinedError`` with one grade or no obligor.

    Source: ECB, Instructions for reporting the validation results of internal models (2019).

    >>> found = concentration([50, 30, 20], reference_cv=0.3)
    >>> round(found.herfindahl, 6), round(found.p, 6)
    (0.119267, 0.363019)
    """
    counts = sizes(obligors, "obligors").astype(np.float64)
    if reference_cv is not None and finite_number(reference_cv, "reference_cv") < 0:
        raise InputError(f"reference_cv is {reference_cv!r}. Give the initial coefficient of variation, 0 or more.")
    grades = len(counts)
    if grades < 2 or not counts.any():
        raise UndefinedError("Concentration needs two grades or more, and something in one of them.")
    cv = float(counts.std() / counts.mean())
    herfindahl = float(np.log1p(cv**2) / np.log(grades))
    if reference_cv is None:
        return Concentration(herfindahl, cv, None)
    if cv == 0:  # An even spread cannot have become more concentrated.
        return Concentration(herfindahl, cv, 1.0)
    z = np.sqrt(grades - 1) * (cv - reference_cv) / (cv * np.sqrt(0.5 + cv**2))
    return Concentration(herfindahl, cv, float(ndtr(-z)))


def upper_bandwidth(matrix: ArrayLike) -> float:
    """How far downgrades go, as a share of the farthest that each obligor could have moved.

    ``matrix`` counts obligors by their grade at the start (rows) and at the end (columns). Both have all K grades,
    safest first, and any further columns, such as default, come last. Over the cells of grades above the diagonal,
    the bandwidth is sum N_ij |i - j| / sum N_ij max(K - i, i - 1). Raises ``InputError`` unless the matrix holds counts
    and has a column for each row, and ``UndefinedError`` if nobody was downgraded.

    Source: ECB, Instructions for reporting the validation results of internal models (2019).

    >>> upper_bandwidth([[6, 3, 1], [2, 5, 3], [1, 1, 8]]) == 8 / 11
    True
    """
    return _bandwidth(np.triu(_among_grades(_checked(matrix)), 1), "downgraded")


def lower_bandwidth(matrix: ArrayLike) -> float:
    """``upper_bandwidth`` for the upgrades, which are below the diagonal.

    >>> lower_bandwidth([[6, 3, 1], [2, 5, 3], [1, 1, 8]]) == 5 / 6
    True
    """
    return _bandwidth(np.tril(_among_grades(_checked(matrix)), -1), "upgraded")


def migration_test(matrix: ArrayLike) -> MigrationTests:
    """Whether each move is rarer than the move one grade shorter, as it should be. A small p says that it is not.

    With b a cell's share of the N obligors in its row, and a the share of its neighbour nearer the diagonal,
    z = (a - b) / sqrt((a (1 - a) + b (1 - b) + 2ab) / N) and p = Phi(z). Both are NaN on the diagonal, and where the
    two cells are empty or one holds the whole row. ``matrix`` is as in ``upper_bandwidth``; its further columns count
    towards N.

    Source: ECB, Instructions for reporting the validation results of internal models (2019).

    >>> migration_test([[6, 3, 1], [2, 5, 3], [1, 1, 8]]).p[0].round(6).tolist()
    [nan, 0.85408, 0.85408]
    """
    counts = _checked(matrix)
    obligors = counts.sum(axis=1, keepdims=True)
    with np.errstate(all="ignore"):
        a, b = nearer_cells(counts) / obligors, _among_grades(counts) / obligors
        variance = (a * (1 - a) + b * (1 - b) + 2 * a * b) / obligors
        z = np.where((variance > 0) & (_steps(len(counts)) != 0), (a - b) / np.sqrt(variance), np.nan)
    return MigrationTests(z, ndtr(z))


def crowding_p(before: Floats, after: Floats) -> float:
    """Small when two obligors have become likelier to share a grade, beyond the sampling error of both counts."""
    samples = np.array([before, after])
    obligors = samples.sum(axis=1)
    shares = samples / obligors[:, None]
    sharing = np.square(shares).sum(axis=1)
    variance = 4 * ((shares**3).sum(axis=1) - sharing**2) / obligors + 2 * sharing / obligors**2
    unbiased = sharing - (1 - sharing) / np.maximum(obligors - 1, 1)
    return float(ndtr((unbiased[0] - unbiased[1]) / np.sqrt(variance.sum())))


def nearer_cells(counts: Floats) -> Floats:
    """For each move between grades, the count of the move that is one grade shorter."""
    grades = len(counts)
    return np.take_along_axis(counts, np.arange(grades) - np.sign(_steps(grades)), axis=1)


def _steps(grades: int) -> Integers:
    """How many grades down each cell's move goes."""
    return np.arange(grades) - np.arange(grades)[:, None]


def _among_grades(counts: Floats) -> Floats:
    return counts[:, : len(counts)]


def _bandwidth(moves: Floats, moved: str) -> float:
    if not moves.any():
        raise UndefinedError(f"No obligor was {moved}.")
    distance = np.abs(_steps(len(moves)))
    return float((moves * distance).sum() / (moves * distance.max(axis=1, keepdims=True)).sum())


def _checked(matrix: ArrayLike) -> Floats:
    cells = np.asarray(matrix, object)
    if cells.ndim != 2 or not 0 < len(cells) <= cells.shape[1]:
        raise InputError(
            f"matrix has shape {cells.shape}. Pass a row and a column for every grade of the scale, empty ones "
            "included, and then any other columns."
        )
    if hasattr(matrix, "iloc") and _are_misaligned(list(matrix.index), list(matrix.columns)):
        raise InputError(
            "The columns of matrix do not start with the grades of its rows. Put both in the scale's order, as "
            "matrix.reindex(index=grades, columns=[*grades, *others], fill_value=0) does."
        )
    counts = sizes(cells.ravel(), "matrix").astype(np.float64)
    if (counts != np.floor(counts)).any():
        raise InputError("matrix holds fractions. Pass the number of obligors in each cell, not their share.")
    return counts.reshape(cells.shape)


def _are_misaligned(starts: list[object], ends: list[object]) -> bool:
    return bool(set(starts) & set(ends)) and ends[: len(starts)] != starts
