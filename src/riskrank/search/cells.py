"""The cell of a table that is least like chance."""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from riskrank.ranking.compiling import kernel
from riskrank.ranking.rows import Floats, Integers
from riskrank.search.sums import Crossing

ACTUAL, EXPECTED, SQUARES, CORRECTED = range(4)
"""The terms of a table. The last two are the squared residuals, and the expected after the steps so far."""
_LARGE_CELL_COST = 6.0
"""A cell and the rest say the same thing. This tips the choice to the smaller of the two."""
_TIE = 1e-6
"""Of scores this close the first is kept, so that the rounding of sums never chooses."""
_ALL = np.array([[0, 1]], np.int64), np.ones(1)


class Candidate(NamedTuple):
    score: float
    """The cell's chi-square, less twice the log of the number of tests that its share of false alarms stands for."""
    runs: tuple[slice, slice]
    chance: float
    """Its share of the false alarms."""
    chi_square: float
    """Before it is divided by the dispersion."""
    dispersion: float

    @property
    def p(self) -> float:
        """Adjusted for the number of cells. An exact p, being discrete, would leave part of the false alarms unused."""
        return float(chdtrc(1, self.chi_square / self.dispersion) / self.chance)


def worst_cell(
    crossing: Crossing, table: Floats, chance: float, dispersion: float, least_expected: float, least_score: float
) -> Candidate | None:
    """The cell with the highest score, if any is above ``least_score``. The table has ``chance`` of the false alarms.

    A cell is scored by the weaker of two cases: against the model as given, and against the model as corrected so far.
    So it is neither an echo of an earlier cell nor a flaw of that cell's correction.
    """
    (down, down_chances), (across, across_chances) = (axis.conditions if axis else _ALL for axis in crossing)
    costs = -2 * np.log(chance * down_chances), -2 * np.log(across_chances)
    score, row, column, *test = _scan(table, down, across, *costs, dispersion, least_expected, least_score)
    if row < 0:
        return None
    runs = slice(*down[row].tolist()), slice(*across[column].tolist())
    return Candidate(score, runs, chance * down_chances[row] * across_chances[column], *test)


@kernel
def _scan(
    table: Floats,
    down: Integers,
    across: Integers,
    down_costs: Floats,
    across_costs: Floats,
    dispersion: float,
    least_expected: float,
    least_score: float,
) -> tuple[float, int, int, float, float]:
    height, width, terms = table.shape
    corner = np.zeros((height + 1, terms, width + 1))  # The sums above and to the left.
    for row in range(height):
        for term in range(terms):
            running = 0.0
            for column in range(width):
                running += table[row, column, term]
                corner[row + 1, term, column + 1] = corner[row, term, column + 1] + running
    totals = corner[height, :, width]
    total, all_squares = totals[ACTUAL], totals[SQUARES]
    scale, corrected_scale = total / totals[EXPECTED], total / totals[CORRECTED]

    best, strip = (least_score, -1, -1, 0.0, dispersion), np.empty((terms, width + 1))
    for row in range(len(down)):
        for term in range(terms):
            for column in range(width + 1):
                strip[term, column] = corner[down[row, 1], term, column] - corner[down[row, 0], term, column]
        for column in range(len(across)):
            start, stop = np.uint32(across[column, 0]), np.uint32(across[column, 1])
            actual, cost = strip[ACTUAL, stop] - strip[ACTUAL, start], down_costs[row] + across_costs[column]
            corrected = (strip[CORRECTED, stop] - strip[CORRECTED, start]) * corrected_scale
            if (actual - corrected) ** 2 <= (best[0] + cost) * dispersion * _variance(actual, corrected, total):
                continue
            expected = (strip[EXPECTED, stop] - strip[EXPECTED, start]) * scale
            is_thin = min(max(expected, actual / 2), total - expected) < least_expected * (1 - _TIE)
            if is_thin or (actual - expected) * (actual - corrected) <= 0:
                continue
            squares = strip[SQUARES, stop] - strip[SQUARES, start]
            inside, outside = squares / max(actual, expected), (all_squares - squares) / (total - min(actual, expected))
            own = max(dispersion, inside, outside)
            as_given = (actual - expected) ** 2 / _variance(actual, expected, total)
            as_corrected = (actual - corrected) ** 2 / _variance(actual, corrected, total)
            chi_square = min(as_given, as_corrected)
            score = chi_square / own - cost - _LARGE_CELL_COST * (expected > total * (0.5 + _TIE))
            if score > best[0] + _TIE:
                best = (score, row, column, chi_square, own)
    return best


@kernel
def _variance(actual: float, expected: float, total: float) -> float:
    """Binomial, taken a third of the way to the actual, which brings chi-square close to the deviance."""
    middle = (2 * expected + min(max(actual, 0.0), total)) * (1 / 3)
    return middle * (1 - middle / total)
