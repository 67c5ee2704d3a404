"""Findings about the rows, whatever the model."""

from collections.abc import Iterator
from typing import Any

from riskrank.inputs.wording import counted
from riskrank.validation.findings.form import Finding, finding
from riskrank.validation.headline import Headline
from riskrank.validation.phrases import Result, measure_of

FEW_EVENTS, FEW_CLUSTERS = 60, 30
DOMINANT_SHARE = 0.05


def check(headline: Headline, result: Result) -> Iterator[Finding]:
    events, losses, grouped = result["totals"]["events"], result["large_losses"], headline.subject.grouped
    what = "an event" if result["target"] == "event" else "a claim"
    if not events:
        message = f"No row has {what}, so no ranking can be judged."
        yield finding("no_events", "problem", message, "Check the column and the period.")
    elif events < FEW_EVENTS and not grouped:
        cases = counted(events, "case")
        message = f"The book has only {cases} with {what}. Below about {FEW_EVENTS}, the intervals are rough."
        yield finding("few_events", "warning", message, "Validate on more data before deciding.")
    if result["basis"]["rows"] == "groups":
        message = (
            "The rows are groups, so the maximum and normalized Gini, concordance and most intervals are withheld."
        )
        yield finding("grouped_rows", "note", message, "Validate on single policies to get them.")
    if headline.subject.settings.split and headline.subject.training is None:
        yield finding("no_training", "note", "Every row is in the holdout, so there is no training figure.")
    if 0 < (clusters := headline.readings.clusters) < FEW_CLUSTERS:
        message = f"The intervals rest on only {counted(clusters, 'cluster')}."
        yield finding("few_clusters", "warning", message, "Cluster by the unit that was sampled, such as the policy.")
    if losses and losses["cap"]:
        yield _cap(losses["cap"])
    elif losses and not grouped and losses["largest"][0]["share"] >= DOMINANT_SHARE:
        yield _dominant_claim(result, losses["largest"][0])


def _cap(cap: dict[str, Any]) -> Finding:
    message = (
        f"The cap of {cap['amount']:,.10g} removes {cap['removed']:,.2f} ({cap['share']:.1%} of the loss) from "
        f"{counted(cap['rows'], 'row')}. Totals and A/E use uncapped losses; ranking, lift and deviance use "
        "capped ones, with predictions scaled down to match."
    )
    return finding("cap", "note", message) | {"rows": cap["rows"], "actual": cap["removed"], "exposure": None}


def _dominant_claim(result: Result, largest: dict[str, Any]) -> Finding:
    champion = next(iter(result["models"]))
    message = f"One claim of {largest['amount']:,.0f} is {largest['share']:.0%} of all loss."
    without, gini = largest["lorenz_gini"][champion], measure_of(result, champion)["value"]
    if without is not None and gini is not None:
        message += f" Without it, the Lorenz Gini of {champion} is {without:.3f}, not {gini:.3f}."
    return finding("dominant_claim", "warning", message, "Run again with --cap, and see whether the conclusions hold.")
