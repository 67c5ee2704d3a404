"""Findings about the order in which a model puts the rows."""

from collections.abc import Iterator

from riskrank.validation.findings.form import ALPHA, LEAST_GINI_ERROR, Finding, finding
from riskrank.validation.phrases import Result, gini_name, measure_of, shown
from riskrank.validation.subject import Candidate


def check(result: Result, model: Candidate, distinct_values: int | None) -> Iterator[Finding]:
    name, gini = model.name, measure_of(result, model.name)
    if gini["value"] is None:
        return
    if distinct_values == 1:
        message = f"{name} is the same on every row, so it ranks nothing."
        yield finding("constant_prediction", "problem", message, "Check the column.")
        return
    if distinct_values == 2:
        message = f"{name} has only two values. If they are class labels, its ranking is understated."
        yield finding("two_values", "warning", message, "Pass the probabilities or rates behind them.")

    evidence = f"its {gini_name(result)} is {shown(gini)}"
    if gini["value"] < -LEAST_GINI_ERROR if gini["high"] is None else gini["high"] < 0:
        advice = "If higher is riskier, take it out of --safer." if model.safer else "If higher is safer, add --safer."
        yield finding("backward", "problem", f"{name} runs backward: {evidence}.", advice)
    elif gini["low"] is not None and gini["low"] <= 0:
        message = f"{name} cannot be told from a random order: {evidence}."
        yield finding("no_clear_ranking", "warning", message, "Validate on more data, or do not rely on its order.")

    training = result["models"][name]["training"]
    gap = training and training["gap"][result["basis"]["ranking"]]
    if gap and gap["p"] is not None and gap["p"] / 2 < ALPHA and gap["value"] >= LEAST_GINI_ERROR:
        figures = f"{gini['value'] + gap['value']:.3f} in training but {gini['value']:.3f} on the holdout"
        advice = "The model is probably overfitted. Quote the holdout figure only."
        yield finding("training_gap", "warning", f"The {gini_name(result)} of {name} is {figures}.", advice)
