"""Findings that only events have."""

from collections.abc import Iterator

from riskrank.inference.intervals import holm
from riskrank.options import flag
from riskrank.settings import Settings
from riskrank.validation.findings.form import ALPHA, Finding, finding, listed
from riskrank.validation.phrases import Result, comparison_of, measure_of, shown

REFERENCE_ALPHA = 0.05
"""The user asked for this one test, so it is held to the usual level."""
LEAKAGE = 0.8
_CREDIT_BANDS = (
    (0.2, "below weak"),
    (0.3, "weak"),
    (0.4, "between weak and useful"),
    (0.5, "useful"),
    (0.6, "between useful and strong"),
    (1.0, "strong"),
)


def check(result: Result, settings: Settings, name: str) -> Iterator[Finding]:
    own = result["models"][name]
    if not own["credit"]:
        return
    grades = [grade for grade in own["grades"] if grade["jeffreys_p"] is not None]
    low = [
        f"{grade['grade']} ({grade['mean_pd']:.2%} against {grade['observed_rate']:.2%} observed)"
        for grade, p in zip(grades, holm([grade["jeffreys_p"] for grade in grades]), strict=True)
        if p < ALPHA
    ]
    if low and not (settings.weight or settings.cluster):
        message = f"The PD of {name} is too low in {'grade' if len(low) == 1 else 'grades'} {listed(low)}."
        yield finding("grade_pd_too_low", "warning", message, "Recalibrate the PD there.")

    test = own["credit"]["reference_auc"]
    if test and test["p"] < REFERENCE_ALPHA:
        auc = shown(measure_of(result, name, "auc"))
        message = f"The AUC of {name} ({auc}) is below the reference of {settings.reference_auc:g}."
        yield finding("below_reference_auc", "warning", message, "Find out what has changed since then.")

    ratio = measure_of(result, name)["value"]
    if settings.field and ratio is not None:
        if ratio > LEAKAGE:
            message = f"An accuracy ratio of {ratio:.3f} for {name} is unusually high in consumer credit."
            yield finding("possible_leakage", "warning", message, "Check that no input was recorded after the default.")
        else:
            words = next(words for limit, words in _CREDIT_BANDS if ratio < limit)
            message = f"By consumer-credit convention, the accuracy ratio of {name} ({ratio:.3f}) is {words}."
            yield finding("credit_band", "note", message)


def limits_of_tests(settings: Settings) -> Iterator[Finding]:
    ignored = [flag(name) for name in ("weight", "cluster") if getattr(settings, name)]
    if settings.target == "event" and ignored:
        message = (
            "The grade table and the Jeffreys, binomial, Hosmer-Lemeshow and Spiegelhalter tests count each row once, "
            f"as independent, and ignore {' and '.join(ignored)}. No finding rests on them."
        )
        advice = "Disregard them if the weights undo a sampling, or if the rows of a cluster default together."
        yield finding("unweighted_tests", "note", message, advice)


def disagreements(result: Result) -> Iterator[Finding]:
    """Pairs of models that Gini and KS put in opposite orders."""
    for verdict in result["verdicts"] if result["target"] == "event" else ():
        model = verdict["model"]
        gini, ks = (comparison_of(result, model, name)["value"] or 0.0 for name in ("accuracy_ratio", "ks"))
        if gini * ks < 0 and min(abs(gini), abs(ks)) > 1e-12:
            first, second = (model, verdict["against"])[:: 1 if gini > 0 else -1]
            message = f"Gini and KS disagree: {first} has the higher Gini and {second} the higher KS."
            advice = "Each is ahead on a different part of the book. Compare them at the cut-off that you will use."
            yield finding("gini_ks_disagree", "note", message, advice, model)
