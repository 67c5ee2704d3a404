"""What it takes to raise each finding. A finding needs both evidence and size.

The chances share out the false alarms, so that a right model seldom draws any warning.
"""

from typing import NamedTuple


class Threshold(NamedTuple):
    alpha: float
    """The chance that a right model raises it, over all the levels, grades or periods that are looked at."""
    least: float = 0.0
    """A smaller fault is not reported, however certain a large book makes it."""


# The whole portfolio.
CLEAR_DIFFERENCE = Threshold(0.05)
CLEAR_FIT = Threshold(0.01)  # A second way to win, so it is held to more.
LEVEL_LEAD = Threshold(1, least=0.05)  # How much nearer to 1 one model's A/E must be, as a log ratio.
OFF_LEVEL = Threshold(0.01, least=0.02)
SLOPE = Threshold(0.01, least=0.05)
GINI_AGAINST_EXPECTED = Threshold(0.01, least=0.02)
MISCALIBRATION = Threshold(0.01, least=0.01)  # As a share of discrimination.
BACKWARD = Threshold(0.025, least=0.02)
TRAINING_GAP = Threshold(0.01, least=0.02)

# Parts of the portfolio.
PART_LEVEL = Threshold(0.03, least=0.05)
PART_LEVEL_OF_MONEY = Threshold(0.07, least=0.05)
"""Its limits are cautious, so a right model raises it about half as often."""
PART_RANKING = Threshold(0.01, least=0.02)
PERIOD_FALL = Threshold(0.015, least=0.02)
CHALLENGER_LOSES = Threshold(0.01, least=0.02)
MISPRICED_CELL = Threshold(0.05, least=0.05)
"""A bound on false alarms. They are rarer where ranges of a numeric column overlap."""
ERRORS_CANCEL = Threshold(0.01, least=0.05)
SHORT_POLICIES = Threshold(0.005, least=0.1)

# The credit review.
REFERENCE_AUC = Threshold(0.05)  # The user asked for this one test, so it is held to the usual level.
FALL_FROM_BASELINE = Threshold(0.01, least=0.01)  # The same test, allowing for the baseline's own error.
ADJUSTED_TEST = Threshold(0.01, least=0.02)  # Of the PD of grades, and the LGD of pools.
LONG_RUN_PD = Threshold(0.01, least=0.02)
INVERSION = Threshold(0.01, least=0.05)
CROWDING = Threshold(0.01, least=0.1)  # In the Herfindahl index.
LONGER_MOVE = Threshold(0.01, least=0.01)  # As a share of the grade's obligors.

# Monitoring.
DRIFT = Threshold(0.02, least=0.10)
FALL_BEYOND_MIX = Threshold(0.015, least=0.02)
CHANGE_SINCE_BASELINE = Threshold(0.02, least=0.05)

FEW_EVENTS, FEW_CLUSTERS = 60, 30
FEW_EXPECTED = 5
LEAST_EVENTS_IN_A_PART = 20
"""With fewer, a standard error is too rough for a ranking to be flagged."""
DOMINANT_SHARE, DOMINANT_IN_A_PART = 0.05, 0.2
FEW_ROWS = 10
"""A finding rests on a few rows if so many carry half of its excess."""
SIZE_TREND = 1.96
"""Beyond this, the size of the pooled losses varies with what is being judged."""
LEAKING_ACCURACY_RATIO = 0.8
