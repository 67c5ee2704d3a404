"""Change over time, against the first period."""

from functools import partial

from riskrank.inference.intervals import holm, lower_tail
from riskrank.inputs.labels import MISSING
from riskrank.measures.stability import band_names, psi_of
from riskrank.ranking.bands import quantiles
from riskrank.ranking.rows import Batch, Floats
from riskrank.ranking.walk import walk
from riskrank.validation.definitions import ranking_measure
from riskrank.validation.figures import figure, gap
from riskrank.validation.segments import LEAST_GINI_GAP, Breakdown, Entry, can_be_tested
from riskrank.validation.subject import Candidate

PSI_BANDS = 10
LARGE_PSI = 0.25
FALL_ALPHA = 0.015


def periods_of(breakdown: Breakdown, model: Candidate) -> dict[str, Entry]:
    """Each period's entry, with its PSI and its test for a fall in Gini, both against the first period."""
    entries, at = breakdown.entries(model), breakdown.present
    if not entries:
        return {}
    first = next(iter(entries))
    weights, names = _weights_by_band(breakdown, model, at[first])
    for period, entry in entries.items():
        entry |= {"psi": figure(partial(psi_of, weights[at[first]], weights[at[period]], names)), "fall_p": None}
        rows = entries[first]["totals"]["rows"], entry["totals"]["rows"]
        if period != MISSING and _has_shifted(weights[at[first]], weights[at[period]], *rows):
            entry["flags"].append("shift")

    name = ranking_measure(breakdown.subject.settings)
    changes = {}
    for period in [period for period in entries if period not in (first, MISSING)]:
        freedom = (
            min(breakdown.freedom(model, at[each]) for each in (first, period))
            if entries[period]["measures"][name]["se"]
            else 0
        )
        change = gap(entries[period]["measures"][name], entries[first]["measures"][name], freedom)
        if change["se"]:
            entries[period]["fall_p"] = lower_tail(change["value"] / change["se"], freedom)
            changes[period] = change["value"]
    for period, p in zip(changes, holm([entries[period]["fall_p"] for period in changes]), strict=True):
        testable = can_be_tested(entries[period], name) and can_be_tested(entries[first], name)
        if testable and p < FALL_ALPHA and changes[period] <= -LEAST_GINI_GAP:
            entries[period]["flags"].append("fall")
    return entries


def _weights_by_band(breakdown: Breakdown, model: Candidate, first: int) -> tuple[Floats, list[str]]:
    """The rows of each period in each band of the first period's predictions, as given."""
    levels, key, sign = breakdown.levels, model.key, -1.0 if model.safer else 1.0
    reads = [key, "cases", *levels.reads]

    def reference(batch: Batch) -> Batch:
        return {key: sign * batch[key] + 0.0, "cases": batch["cases"] * (levels.of(batch) == first)}

    rows = breakdown.rows.extend(reference, reads, [key, "cases"]).select([key, "cases"])
    edges = walk(rows, key, {"edges": quantiles(PSI_BANDS, "cases")}).results["edges"]

    def by_band(batch: Batch) -> list[Floats]:
        band = edges.searchsorted(sign * batch[key])
        return [batch["cases"] * (band == index) for index in range(len(edges) + 1)]

    return levels.totals(breakdown.rows, reads, by_band).T, band_names(edges)


def _has_shifted(reference: Floats, current: Floats, reference_rows: int, current_rows: int) -> bool:
    """Whether PSI is large after taking off three times what chance gives. Half a row fills each empty band."""
    filled = [
        weights / weights.sum() * rows + 0.5 for weights, rows in ((reference, reference_rows), (current, current_rows))
    ]
    chance = (len(reference) - 1) * (1 / reference_rows + 1 / current_rows)
    return psi_of(filled[0], filled[1], []) - 3 * chance > LARGE_PSI
