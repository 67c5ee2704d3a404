"""What a right model's reliability curve looks like, by simulating outcomes from the predictions."""

from typing import NamedTuple

import numpy as np

from riskrank.measures.calibration import fitted_cost
from riskrank.measures.scores import Score
from riskrank.ranking.groups import Groups
from riskrank.ranking.hull import rising_blocks
from riskrank.ranking.rows import Floats

SIMULATIONS = 399
_POISSON = 1e-9
"""An excess dispersion that stands for none."""


class Consistency(NamedTuple):
    predicted_rate: Floats
    low: Floats
    high: Floats
    p: float
    """The share of simulations with at least the observed miscalibration."""


def consistency(coarse: Groups, score: Score, dispersions: Floats | None) -> Consistency:
    """Draw outcomes for each run of a coarse ranking, and fit the real ones on the same runs.

    Counts are negative binomial, with the ``dispersions`` of even shares of the runs. Without any, outcomes are events.
    """
    observed, exposure, expected = (coarse.sums[name] for name in ("actual", "exposure", "expected"))
    rates = expected / exposure
    generator, shape = np.random.default_rng(0), (SIMULATIONS, len(rates))
    if dispersions is None:
        draws = generator.binomial(np.rint(exposure).astype(np.int64), np.minimum(rates, 1), shape)
    else:
        share = (exposure.cumsum() - exposure / 2) / exposure.sum()
        excess = np.maximum(dispersions[(share * len(dispersions)).astype(np.intp)] - 1, _POISSON)
        draws = generator.poisson(generator.gamma(expected / excess, excess, shape))

    def fit(actual: Floats) -> tuple[Floats, float]:
        starts = rising_blocks(actual, exposure)
        actuals, exposures = np.add.reduceat(actual, starts), np.add.reduceat(exposure, starts)
        miscalibration = score.costs(actual, exposure, rates).sum() - fitted_cost(score, actuals, exposures)
        return (actuals / exposures).repeat(np.diff(starts, append=len(actual))), float(miscalibration)

    curves, miscalibrations = zip(*map(fit, draws.astype(np.float64)), strict=True)
    low, high = np.quantile(curves, [0.025, 0.975], axis=0)
    as_large = np.count_nonzero(np.array(miscalibrations) >= fit(observed)[1] - 1e-6)
    return Consistency(rates, low, high, float(as_large + 1) / (SIMULATIONS + 1))
