"""The words for each target and measure, which a result carries so that every report says the same."""

from typing import NamedTuple

from riskrank.settings import Settings


class Definition(NamedTuple):
    label: str
    formula: str
    ties: str


_SEGMENT = "Equal predictions form one straight segment."
_HALF = "A pair with equal predictions counts half."
_NO_ORDER = "Order plays no part."
_TOGETHER = "Equal predictions are cut off together."

DEFINITIONS = {
    "lorenz_gini": Definition("Lorenz Gini", "1 - 2 x area under the Lorenz curve", _SEGMENT),
    "normalized_gini": Definition("Normalized Gini", "Lorenz Gini / maximum Gini", _SEGMENT),
    "max_gini": Definition(
        "Maximum Gini", "Lorenz Gini of rows ordered by observed rate", "Equal rates form one straight segment."
    ),
    "expected_gini": Definition("Expected Gini", "Lorenz Gini if the predictions were right", _SEGMENT),
    "actual_to_expected": Definition("A/E", "total actual / total expected", _NO_ORDER),
    "concordance": Definition("Concordance", "share of pairs with different outcomes in the right order", _HALF),
    "somers_d": Definition("Somers' D", "2 x concordance - 1", _HALF),
    "cumulative_lift": Definition(
        "Lift, riskier half", "rate of the riskier half / overall rate", "A tie across the middle is shared pro rata."
    ),
    "deviance": Definition("Deviance", "mean {family} deviance; lower is better", _NO_ORDER),
    "auc": Definition("AUC", "share of event / non-event pairs in the right order", _HALF),
    "accuracy_ratio": Definition("Accuracy ratio (Gini)", "2 x AUC - 1", _HALF),
    "ks": Definition("KS", "largest gap between true and false positive rate", _TOGETHER),
    "average_precision": Definition("Average precision", "mean precision at each event's prediction", _TOGETHER),
    "log_loss": Definition("Log loss", "-mean log probability of the outcome; lower is better", _NO_ORDER),
    "brier": Definition("Brier score", "mean (outcome - probability)^2; lower is better", _NO_ORDER),
}
_RANKS = ("normalized_gini", "max_gini", "expected_gini", "concordance", "somers_d", "cumulative_lift")
_OF_AMOUNTS = ("lorenz_gini", "actual_to_expected", *_RANKS, "deviance")
_OF_EVENTS = (
    "auc",
    "accuracy_ratio",
    "actual_to_expected",
    "ks",
    "average_precision",
    "lorenz_gini",
    *_RANKS,
    "log_loss",
    "brier",
)


def measures_of(settings: Settings) -> tuple[str, ...]:
    return _OF_EVENTS if settings.target == "event" else _OF_AMOUNTS


def ranking_measure(settings: Settings) -> str:
    return "accuracy_ratio" if settings.target == "event" else "lorenz_gini"


def definitions_of(settings: Settings) -> dict[str, dict[str, str]]:
    power = settings.deviance_power
    family = {1.0: "Poisson", 2.0: "gamma"}.get(power, f"Tweedie (power {power:g})")
    found = {name: DEFINITIONS[name] for name in measures_of(settings)}
    return {name: each._asdict() | {"formula": each.formula.format(family=family)} for name, each in found.items()}


def basis_of(settings: Settings) -> dict[str, str]:
    exposure = _named("exposure", settings.exposure or "1 for each row")
    claims, loss = _named("claims", settings.claims), _named("loss", settings.loss)
    outcome = settings.outcome or (settings.claims if settings.trials else f"{settings.claims} above 0")
    events = _named("events", f"{outcome} is {' or '.join(settings.event)}" if settings.event else outcome)
    cases = _named("case", settings.trials) if settings.trials else "row"
    actual, per, rate, statement = {
        "frequency": ("Claims", "Exposure", "Claim frequency", f"{claims} per {exposure}"),
        "severity": ("Loss", "Claims", "Severity", f"{loss} per {_named('claim', settings.claims)}"),
        "pure-premium": ("Loss", "Exposure", "Pure premium", f"{loss} per {exposure}"),
        "event": ("Events", "Cases", "Event rate", f"{events} per {cases}"),
    }[settings.target]
    weighted = f", weighted by {settings.weight}" if settings.weight else ""
    holdout = f", on the rows where {settings.split} is {settings.holdout}" if settings.split else ""
    return {"actual": actual, "exposure": per, "rate": rate, "statement": f"{rate}: {statement}{weighted}{holdout}"}


def _named(word: str, column: str | None) -> str:
    return word if column is None or column.casefold() == word else f"{word} ({column})"
