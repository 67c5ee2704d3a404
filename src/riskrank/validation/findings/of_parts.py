"""Findings about segments and periods that stand out."""

from collections.abc import Iterator
from typing import Any

from riskrank.validation.findings.form import Finding, finding, listed
from riskrank.validation.phrases import Result, gini_name

_FLAGS = {
    "level": ("A/E stands apart from the rest", "Check the rating of these rows, and the data behind them."),
    "ranking": ("the ranking falls short of the rest", "Look for a risk factor that is missing or miscoded there."),
    "fall": ("the Gini is below the first period's", "Check that the period is fully developed, then refit."),
    "shift": ("the predictions have shifted since the first period", "Find out if the business or the data changed."),
}


def check(result: Result, name: str) -> Iterator[Finding]:
    own = result["models"][name]
    columns = [("segment", column, levels) for column, levels in own["segments"].items()]
    for kind, column, levels in [*columns, ("period", result["factors"]["period"], own["periods"])]:
        for flag, (words, advice) in _FLAGS.items():
            flagged = {level: entry for level, entry in levels.items() if flag in entry["flags"]}
            if flagged:
                named = listed([f"{level} ({_evidence(result, entry, flag)})" for level, entry in flagged.items()])
                yield finding(f"{kind}_{flag}", "warning", f"For {name}, {words} where {column} is {named}.", advice)


def _evidence(result: Result, entry: dict[str, Any], flag: str) -> str:
    if flag == "shift":
        return "PSI infinite" if entry["psi"]["value"] is None else f"PSI {entry['psi']['value']:.2f}"
    if flag == "level":
        return f"A/E {entry['measures']['actual_to_expected']['value']:.2f}"
    return f"{gini_name(result)} {entry['measures'][result['basis']['ranking']]['value']:.3f}"
