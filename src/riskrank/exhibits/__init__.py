"""One module for each exhibit: its result, its findings and its part of the report."""

from riskrank.exhibits.baseline import Baseline
from riskrank.exhibits.calibration import Calibration
from riskrank.exhibits.common.exhibit import Exhibit
from riskrank.exhibits.comparisons import Comparisons
from riskrank.exhibits.components import Components
from riskrank.exhibits.cutoffs import Cutoffs
from riskrank.exhibits.default_history import DefaultHistory
from riskrank.exhibits.drift import Drift
from riskrank.exhibits.exposure_length import ExposureLength
from riskrank.exhibits.gains import Gains
from riskrank.exhibits.grades import Grades
from riskrank.exhibits.groups import ProtectedGroups
from riskrank.exhibits.information import Information
from riskrank.exhibits.large_losses import LargeLosses
from riskrank.exhibits.lgd import Lgd
from riskrank.exhibits.lift import Lift
from riskrank.exhibits.migration import Migration
from riskrank.exhibits.mispricing import Mispricing
from riskrank.exhibits.mix import Mix
from riskrank.exhibits.periods import Periods
from riskrank.exhibits.premiums import Premiums
from riskrank.exhibits.ranking import Ranking
from riskrank.exhibits.rating_scale import RatingScale
from riskrank.exhibits.reconciliation import Reconciliation
from riskrank.exhibits.relativities import Relativities
from riskrank.exhibits.rules import Rules
from riskrank.exhibits.samples import Samples
from riskrank.exhibits.segments import Segments
from riskrank.exhibits.sufficiency import Sufficiency
from riskrank.exhibits.swaps import Swaps
from riskrank.exhibits.verdicts import Verdicts

EXHIBITS: tuple[type[Exhibit], ...] = (
    Rules,
    Sufficiency,
    Baseline,
    Ranking,
    Verdicts,
    Comparisons,
    Gains,
    Premiums,
    Swaps,
    ProtectedGroups,
    Lift,
    Calibration,
    Mispricing,
    ExposureLength,
    Components,
    Segments,
    Information,
    Periods,
    Mix,
    Drift,
    Samples,
    Grades,
    RatingScale,
    DefaultHistory,
    Migration,
    Lgd,
    Cutoffs,
    Relativities,
    LargeLosses,
    Reconciliation,
)
"""In the order of a report."""
