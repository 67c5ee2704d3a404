"""How much of a level's own experience to believe."""

import numpy as np

from riskrank.ranking.rows import Floats


def credibility(actual: Floats, expected: Floats, dispersion: Floats | float) -> Floats:
    """Bühlmann and Straub's weight Z = 1 / (1 + v / t) for the relative A/E of each level of one column.

    With the expected brought to the actual total, v = dispersion / expected is a level's variance by chance. The true
    variance t between levels is what their spread leaves after chance, so a column that the model has right gets
    weights near 0. A level that was expected to have nothing gets 0.

    >>> credibility(np.array([130.0, 70.0]), np.array([100.0, 100.0]), 1.0).round(3).tolist()
    [0.944, 0.944]
    >>> credibility(np.array([103.0, 97.0]), np.array([100.0, 100.0]), 1.0).tolist()
    [0.0, 0.0]
    """
    weights, known = np.zeros(len(actual)), expected > 0
    total = actual[known].sum()
    if known.sum() < 2 or total <= 0:
        return weights
    shares = expected[known] / expected[known].sum()
    chance = np.broadcast_to(dispersion, len(actual))[known] / (shares * total)
    spread = shares @ (actual[known] / (shares * total) - 1) ** 2
    between = (spread - (shares * (1 - shares)) @ chance) / (1 - shares @ shares)
    if between > 0:
        weights[known] = between / (between + chance)
    return weights
