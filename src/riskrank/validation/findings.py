"""What a reviewer should know, in plain words and with what to do next."""

from collections.abc import Iterator
from typing import Any, Literal

from riskrank.inference.intervals import holm
from riskrank.validation.headline import Headline
from riskrank.validation.subject import Candidate
from riskrank.validation.verdicts import Result, comparison_of, gini_name, measure_of, shown

Finding = dict[str, Any]
Severity = Literal["problem", "warning", "note"]

ALPHA = 0.01
"""For each test of a whole model. It is strict because a validation makes several."""
_Z = 2.576
LEAST_LEVEL_ERROR, LEAST_SLOPE_ERROR, LEAST_GINI_ERROR = 0.02, 0.05, 0.02
"""Smaller faults are not reported, however certain a large book makes them."""
FEW_EVENTS, FEW_CLUSTERS = 60, 30
DOMINANT_SHARE = 0.05
LEAKAGE = 0.8
_MOST_NAMED = 5
_FLAGS = {
    "level": ("A/E stands apart from the rest", "Check the rating of these rows, and the data behind them."),
    "ranking": ("the ranking falls short of the rest", "Look for a risk factor that is missing or miscoded there."),
    "fall": (
        "the Gini is below the first period's",
        "Check that the period is fully developed, then consider refitting.",
    ),
    "shift": (
        "the predictions have shifted from the first period's",
        "Find out whether the business or the data changed.",
    ),
}


def finding(
    code: str, severity: Severity, message: str, advice: str | None = None, model: str | None = None
) -> Finding:
    return {"code": code, "severity": severity, "model": model, "message": message, "advice": advice}


def is_off_level(headline: Headline, model: Candidate, result: Result) -> bool:
    level = measure_of(result, model.name, "actual_to_expected")
    if level["low"] is None:
        return False
    _, low, high = (column[0] for column in headline.assessment.level_limits(model.key, 1 - ALPHA))
    return bool((low > 1 or high < 1) and abs(level["value"] - 1) >= LEAST_LEVEL_ERROR)


def findings_of(headline: Headline, result: Result) -> list[Finding]:
    """Worst first."""
    found = [*_of_requirements(result), *_of_data(headline, result)]
    for model in headline.subject.models:
        for check in (_of_ranking, _of_level, _of_parts, _of_credit):
            found += [each | {"model": model.name} for each in check(headline, model, result)]
    found += _of_disagreement(result)
    for note in headline.subject.book.notes:
        amounts = {"rows": note.rows, "actual": note.actual, "exposure": note.exposure}
        found.append(finding(note.code, note.severity, note.message) | amounts)
    return sorted(found, key=lambda each: ("problem", "warning", "note").index(each["severity"]))


def _of_requirements(result: Result) -> Iterator[Finding]:
    for each in result["requirements"]:
        if not each["passed"]:
            value = "undefined" if each["value"] is None else f"{each['value']:.4g}"
            message = f'{each["model"]} fails the requirement "{each["rule"]}": the figure is {value}.'
            yield finding("requirement_failed", "problem", message, model=each["model"])


def _of_data(headline: Headline, result: Result) -> Iterator[Finding]:
    events, losses = result["totals"]["events"], result["large_losses"]
    what = "an event" if result["target"] == "event" else "a claim"
    if not events:
        yield finding(
            "no_events",
            "problem",
            f"No row has {what}, so no ranking can be judged.",
            "Check the column and the period.",
        )
    elif events < FEW_EVENTS and not headline.subject.grouped:
        message = f"Only {events} {'case has' if events == 1 else 'cases have'} {what}. Below about {FEW_EVENTS}, the intervals are rough."
        yield finding("few_events", "warning", message, "Validate on more data before deciding.")
    if headline.subject.book.grain == "groups":
        message = (
            "The rows are groups, so the maximum and normalized Gini, concordance and most intervals are withheld."
        )
        yield finding("grouped_rows", "note", message, "Validate on single policies to get them.")
    if 0 < (clusters := headline.readings.clusters) < FEW_CLUSTERS:
        message = f"The intervals rest on only {clusters} {'cluster' if clusters == 1 else 'clusters'}."
        yield finding("few_clusters", "warning", message, "Cluster by the unit that was sampled, such as the policy.")
    if losses and losses["cap"]:
        cap = losses["cap"]
        message = (
            f"The cap of {cap['amount']:,.0f} removes {cap['removed']:,.2f} ({cap['share']:.1%} of the loss) from "
            f"{cap['rows']:,} {'row' if cap['rows'] == 1 else 'rows'}. Totals and A/E use uncapped losses; ranking, lift and deviance use capped "
            "ones, with predictions scaled down to match."
        )
        yield finding("cap", "note", message) | {"rows": cap["rows"], "actual": cap["removed"], "exposure": None}
    elif (
        losses
        and losses["largest"]
        and losses["largest"][0]["share"] >= DOMINANT_SHARE
        and not headline.subject.grouped
    ):
        largest, champion = losses["largest"][0], next(iter(result["models"]))
        message = f"One claim of {largest['amount']:,.0f} is {largest['share']:.0%} of all loss."
        if (without := largest["lorenz_gini"][champion]) is not None:
            message += f" Without it, the Lorenz Gini of {champion} is {without:.3f}, not {measure_of(result, champion)['value']:.3f}."
        yield finding(
            "dominant_claim", "warning", message, "Run again with --cap, and see whether the conclusions hold."
        )


def _of_ranking(headline: Headline, model: Candidate, result: Result) -> Iterator[Finding]:
    name, gini, values = model.name, measure_of(result, model.name), headline.distinct_values(model)
    if gini["value"] is None:
        return
    if values == 1:
        yield finding(
            "constant_prediction",
            "problem",
            f"{name} is the same on every row, so it ranks nothing.",
            "Check the column.",
        )
        return
    if values == 2:
        message = f"{name} has only two values. If they are class labels, its ranking is understated."
        yield finding("two_values", "warning", message, "Pass the probabilities or rates behind them.")
    if gini["value"] < -LEAST_GINI_ERROR if gini["high"] is None else gini["high"] < 0:
        advice = (
            "Remove it from --safer if higher is riskier."
            if model.safer
            else "If higher means safer, name it with --safer."
        )
        yield finding("backward", "problem", f"{name} runs backward: its {gini_name(result)} is {shown(gini)}.", advice)
    elif gini["low"] is not None and gini["low"] <= 0:
        message = f"{name} cannot be told from a random order: its {gini_name(result)} is {shown(gini)}."
        yield finding("no_clear_ranking", "warning", message, "Validate on more data, or do not rely on its order.")
    training = result["models"][name]["training"]
    gap = training and training["gap"][result["basis"]["ranking"]]
    if gap and gap["p"] is not None and gap["p"] < 2 * ALPHA and gap["value"] >= LEAST_GINI_ERROR:
        message = f"The {gini_name(result)} of {name} is {gini['value'] + gap['value']:.3f} in training but {gini['value']:.3f} on the holdout."
        yield finding(
            "training_gap", "warning", message, "The model is probably overfitted. Quote the holdout figure only."
        )


def _of_level(headline: Headline, model: Candidate, result: Result) -> Iterator[Finding]:
    name, calibration = model.name, result["models"][model.name]["calibration"]
    if model.no_rates:
        yield finding("no_level", "note", f"The level of {name} is not judged. {model.no_rates}")
        return
    gini, level = measure_of(result, name), measure_of(result, name, "actual_to_expected")
    faults = []
    if is_off_level(headline, model, result):
        opening = "ranks well but is off level" if (gini["low"] or 0) > 0 else "is off level"
        message = f"{name} {opening}: its predictions are too {'low' if level['value'] > 1 else 'high'} (A/E {shown(level, 2)})."
        advice = "Check that the predictions are in the units of the target, then rescale them to the observed total."
        faults.append(finding("off_level", "problem", message, advice))
    # Counts and events have a slope. For money, a Gini away from the expected one is the same sign.
    slope, expected = calibration["measures"]["slope"], measure_of(result, name, "expected_gini")["value"]
    if headline.subject.kind != "money":
        seen, target, least, evidence = slope, 1.0, LEAST_SLOPE_ERROR, f"its calibration slope is {shown(slope, 2)}"
    else:
        seen, target, least = gini, expected or 0.0, LEAST_GINI_ERROR
        evidence = f"its Lorenz Gini is {shown(gini)}, where right rates would give {target:.3f}"
    if seen["se"] and not headline.subject.settings.cap and (gini["low"] or 0) > 0:
        margin = (seen["high"] - seen["low"]) / 2 * _Z / 1.96
        if abs(seen["value"] - target) > max(margin, least):
            code, words, move = (
                ("too_spread", "widely", "Pull them towards")
                if seen["value"] < target
                else ("too_flat", "narrowly", "Stretch them away from")
            )
            faults.append(
                finding(
                    code,
                    "warning",
                    f"{name} spreads its rates too {words}: {evidence}.",
                    f"{move} the mean, or recalibrate.",
                )
            )
    parts = calibration["measures"]
    if (
        not faults
        and calibration["p"] is not None
        and calibration["p"] <= ALPHA
        and parts["miscalibration"]["value"] > 0.01 * parts["discrimination"]["value"]
    ):
        message = f"The rates of {name} stray further from the observed ones than chance explains (p = {calibration['p']:.3f})."
        faults.append(
            finding("miscalibrated", "warning", message, "See on the reliability curve where, and recalibrate.")
        )
    yield from faults


def _of_parts(_: Headline, model: Candidate, result: Result) -> Iterator[Finding]:
    own = result["models"][model.name]
    columns = [("segment", column, levels) for column, levels in own["segments"].items()]
    for kind, column, levels in [*columns, ("period", result["factors"]["period"], own["periods"])]:
        for flag, (words, advice) in _FLAGS.items():
            flagged = [(level, entry) for level, entry in levels.items() if flag in entry["flags"]]
            if flagged:
                named = [f"{level} ({_evidence(result, entry, flag)})" for level, entry in flagged[:_MOST_NAMED]]
                more = f" and {len(flagged) - _MOST_NAMED} more" if len(flagged) > _MOST_NAMED else ""
                message = f"For {model.name}, {words} where {column} is {', '.join(named)}{more}."
                yield finding(f"{kind}_{flag}", "warning", message, advice)


def _evidence(result: Result, entry: dict[str, Any], flag: str) -> str:
    if flag == "shift":
        return "PSI infinite" if entry["psi"]["value"] is None else f"PSI {entry['psi']['value']:.2f}"
    if flag == "level":
        return f"A/E {entry['measures']['actual_to_expected']['value']:.2f}"
    return f"{gini_name(result)} {entry['measures'][result['basis']['ranking']]['value']:.3f}"


def _of_credit(headline: Headline, model: Candidate, result: Result) -> Iterator[Finding]:
    name, own, settings = model.name, result["models"][model.name], headline.subject.settings
    if not own["credit"]:
        return
    grades = [grade for grade in own["grades"] if grade["jeffreys_p"] is not None]
    low = [grade for grade, p in zip(grades, holm([grade["jeffreys_p"] for grade in grades]), strict=True) if p < ALPHA]
    if low:
        named = ", ".join(
            f"{grade['grade']} ({grade['mean_pd']:.2%} against {grade['observed_rate']:.2%} observed)"
            for grade in low[:_MOST_NAMED]
        )
        yield finding(
            "grade_pd_too_low", "warning", f"The PD of {name} is too low in grade {named}.", "Recalibrate those grades."
        )
    test = own["credit"]["reference_auc"]
    if test and test["p"] < 0.05:
        message = f"The AUC of {name} ({shown(measure_of(result, name, 'auc'))}) is below the reference of {settings.reference_auc:g}."
        yield finding(
            "below_reference_auc", "warning", message, "Find out what has changed since the initial validation."
        )
    ratio = measure_of(result, name)["value"]
    if settings.field and ratio is not None:
        if ratio > LEAKAGE:
            message = f"An accuracy ratio of {ratio:.3f} for {name} is unusually high in consumer credit."
            yield finding("possible_leakage", "warning", message, "Check that no input was recorded after the default.")
        else:
            words = next(words for limit, words in _CREDIT_BANDS if ratio < limit)
            yield finding(
                "credit_band",
                "note",
                f"By consumer-credit convention, the accuracy ratio of {name} ({ratio:.3f}) is {words}.",
            )


_CREDIT_BANDS = (
    (0.2, "below weak"),
    (0.3, "weak"),
    (0.4, "between weak and useful"),
    (0.5, "useful"),
    (0.6, "between useful and strong"),
    (1.0, "strong"),
)


def _of_disagreement(result: Result) -> Iterator[Finding]:
    for verdict in result["verdicts"] if result["target"] == "event" else ():
        gini, ks = (comparison_of(result, verdict["model"], name)["value"] or 0.0 for name in ("accuracy_ratio", "ks"))
        if gini * ks < 0 and min(abs(gini), abs(ks)) > 1e-12:
            first, second = (verdict["model"], verdict["against"])[:: 1 if gini > 0 else -1]
            message = f"Gini and KS disagree: {first} has the higher Gini and {second} the higher KS, so their ROC curves cross."
            yield finding(
                "gini_ks_disagree", "note", message, "Compare them at the cut-off that you will use.", verdict["model"]
            )
