"""Findings about the size of a model's predictions."""

from collections.abc import Iterator

from scipy.special import ndtri

from riskrank.validation.assessment import Assessment
from riskrank.validation.findings.form import (
    ALPHA,
    LEAST_GINI_ERROR,
    LEAST_LEVEL_ERROR,
    LEAST_SLOPE_ERROR,
    Finding,
    finding,
)
from riskrank.validation.phrases import Result, measure_of, shown, too_low_or_high
from riskrank.validation.subject import Candidate, Subject

LEAST_MISCALIBRATION = 0.01
"""As a share of discrimination."""


def is_off_level(assessment: Assessment, model: Candidate) -> bool:
    level = assessment.measure(model, "actual_to_expected")
    if level["low"] is None:
        return False
    _, low, high = (column[0] for column in assessment.level_limits(model.key, 1 - ALPHA))
    return bool((low > 1 or high < 1) and abs(level["value"] - 1) >= LEAST_LEVEL_ERROR)


def check(result: Result, subject: Subject, model: Candidate, *, is_off: bool) -> Iterator[Finding]:
    name = model.name
    if model.no_rates:
        yield finding("no_level", "note", f"The level of {name} is not judged. {model.no_rates}")
        return
    ranks = (measure_of(result, name)["low"] or 0) > 0
    if is_off:
        level = measure_of(result, name, "actual_to_expected")
        opening = "ranks well but is off level" if ranks else "is off level"
        message = f"{name} {opening}: its predictions are {too_low_or_high(level)} (A/E {shown(level, 2)})."
        advice = "Check that the predictions are in the units of the target, then rescale them to the observed total."
        yield finding("off_level", "problem", message, advice)
    # A cap takes more from the riskiest rows, so right rates look too spread against capped losses.
    spread = _wrong_spread(result, name, subject.kind == "money") if ranks and not subject.settings.cap else None
    if spread:
        yield spread
    elif not is_off and _strays(result, name):
        p = result["models"][name]["calibration"]["p"]
        message = f"The rates of {name} stray further from the observed ones than chance explains (p = {p:.3f})."
        yield finding("miscalibrated", "warning", message, "See on the reliability curve where, and recalibrate.")


def _wrong_spread(result: Result, name: str, is_money: bool) -> Finding | None:
    """Counts and events have a slope. For money, a Gini away from the expected one is the same sign."""
    if is_money:
        seen, least = measure_of(result, name), LEAST_GINI_ERROR
        target = measure_of(result, name, "expected_gini")["value"] or 0.0
        evidence = f"its Lorenz Gini is {shown(seen)}, where right rates would give {target:.3f}"
    else:
        seen, least, target = result["models"][name]["calibration"]["measures"]["slope"], LEAST_SLOPE_ERROR, 1.0
        evidence = f"its calibration slope is {shown(seen, 2)}"
    if not seen["se"]:
        return None
    margin = (seen["high"] - seen["low"]) / 2 * ndtri(ALPHA / 2) / ndtri(0.025)
    if abs(seen["value"] - target) <= max(margin, least):
        return None
    if seen["value"] < target:
        message = f"{name} spreads its rates too widely: {evidence}."
        return finding("too_spread", "warning", message, "Pull them towards the mean, or recalibrate.")
    message = f"{name} spreads its rates too narrowly: {evidence}."
    return finding("too_flat", "warning", message, "Stretch them away from the mean, or recalibrate.")


def _strays(result: Result, name: str) -> bool:
    calibration = result["models"][name]["calibration"]
    if calibration["p"] is None or calibration["p"] > ALPHA:
        return False
    parts = calibration["measures"]
    return bool(parts["miscalibration"]["value"] > LEAST_MISCALIBRATION * parts["discrimination"]["value"])
