"""What can be predicted. Code asks a target's record what it needs to know, and never compares its name."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal["events", "counts", "money", "shares"]
"""What an actual is, which decides how it varies."""


@dataclass(frozen=True)
class Target:
    name: str
    title: str
    kind: Kind
    numerator: Literal["claims", "loss", "outcome"]
    """The option that names the actual."""
    denominator: Literal["exposure", "claims", "trials"] | None
    """The option that names what divides it."""
    actual_word: str
    exposure_word: str
    rate_word: str
    leading: tuple[str, ...] = ("lorenz_gini", "actual_to_expected")
    """The measures that come first in a table."""
    ranking: str = "lorenz_gini"
    """The measure that a verdict on ranking rests on."""
    scores: tuple[str, ...] = ("deviance",)
    """The first is the one that a verdict on fit rests on."""
    power: float | None = None
    """Of its Tweedie deviance, unless the user may choose."""
    highest_rate: float = float("inf")
    is_credit: bool = False
    """Whether its reports speak of credit, not of pricing."""

    @property
    def is_events(self) -> bool:
        return self.kind == "events"

    @property
    def is_money(self) -> bool:
        return self.kind == "money"

    @property
    def is_counted(self) -> bool:
        """Whether the mean alone gives the outcome a distribution."""
        return self.kind in ("events", "counts")

    @property
    def is_price(self) -> bool:
        """Whether a prediction is money for each unit of exposure, as a premium is."""
        return self.is_money and self.denominator == "exposure"

    @property
    def has_given_count(self) -> bool:
        """Whether the number of losses is given, so that only their sizes vary."""
        return self.denominator == "claims" or self.kind == "shares"


FREQUENCY = Target(
    "frequency", "Frequency", "counts", "claims", "exposure", "Claims", "Exposure", "Claim frequency", power=1
)
SEVERITY = Target("severity", "Severity", "money", "loss", "claims", "Loss", "Claims", "Severity", power=2)
PURE_PREMIUM = Target("pure-premium", "Pure premium", "money", "loss", "exposure", "Loss", "Exposure", "Pure premium")
EVENT = Target(
    "event",
    "Event",
    "events",
    "outcome",
    "trials",
    "Events",
    "Cases",
    "Event rate",
    leading=("auc", "accuracy_ratio", "actual_to_expected"),
    ranking="accuracy_ratio",
    scores=("log_loss", "brier"),
    highest_rate=1.0,
    is_credit=True,
)
LGD = Target(
    "lgd",
    "LGD",
    "shares",
    "outcome",
    None,
    "Realised",
    "Facilities",
    "LGD",
    # A verdict still rests on the Gini: rescaling moves the generalised AUC, and one segment may hold every estimate.
    leading=("generalised_auc", "lorenz_gini", "actual_to_expected"),
    power=0,
    is_credit=True,
)

TARGETS = {target.name: target for target in (FREQUENCY, SEVERITY, PURE_PREMIUM, EVENT, LGD)}
