"""Isotonic regression: pool neighbouring groups until their rates rise."""

import numpy as np

from riskrank.ranking.compiling import kernel
from riskrank.ranking.groups import Job
from riskrank.ranking.rows import Batch, Floats, Integers


@kernel
def rising_blocks(actual: Floats, exposure: Floats) -> Integers:
    """The first group of each block. Blocks have strictly rising rates. Groups without exposure are passed over."""
    starts = np.zeros(len(actual) + 1, np.int64)
    actuals, exposures = np.empty(len(actual)), np.empty(len(actual))
    count = 0
    for group in range(len(actual)):
        if exposure[group] > 0:
            amount, weight, start = actual[group], exposure[group], group
            # Rates that differ only by rounding are equal, so that the blocks do not depend on the order of sums.
            while count and actuals[count - 1] * weight >= (amount - 1e-12 * abs(amount)) * exposures[count - 1]:
                count -= 1
                amount, weight, start = amount + actuals[count], weight + exposures[count], starts[count]
            actuals[count], exposures[count], starts[count] = amount, weight, start
            count += 1
    return starts[:count]


def isotonic(actual: str = "actual", exposure: str = "exposure") -> Job[Batch]:
    """The actual, exposure and expected of each block of one level's fit. The blocks of slices pool like groups."""
    names = (actual, exposure, "expected")

    def pool(*sums: Floats) -> list[Floats]:
        starts = rising_blocks(sums[0], sums[1])
        return [np.add.reduceat(column, starts) for column in sums]

    def merge(parts: list[list[Floats]]) -> Batch:
        blocks = pool(*(np.concatenate(columns) for columns in zip(*parts, strict=True)))
        return dict(zip(("actual", "exposure", "expected"), blocks, strict=True))

    return Job(names, lambda groups: pool(*(groups.sums[name] for name in names)), merge)
