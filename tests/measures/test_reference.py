"""Values from R and Python tools on real data."""

import json
from fractions import Fraction
from functools import cache

import numpy as np
import pandas as pd
import pytest

import riskrank as rr


@cache
def table(path, rows):
    frame = pd.read_parquet(path) if path.suffix == ".parquet" else pd.read_csv(path)
    return frame.query(rows) if rows else frame


class Case:
    """A reference value's data, as arguments of a measure."""

    def __init__(self, entry, folder):
        frame = table(folder / entry["file"], entry["rows"])
        self.frame, self.variant, target = frame, entry["variant"], entry["target"]
        self.weight = frame[entry["weight"]] if entry["weight"] else None
        names = (entry["score"] or "").replace("-", ",").split(",")
        riskier = {"score": lambda points: -points, "grade": lambda letters: letters.map(ord)}
        self.scores = [riskier.get(name, lambda column: column)(frame[name]) for name in names if name]
        self.power = {"frequency": 1, "severity": 2, "pure_premium": 1.5}.get(target)
        self.options = {"exposure" if self.power else "sample_weight": self.weight}
        if self.power:
            self.actual = frame["claim_count" if target == "frequency" else "loss"]
            claims = "claims_with_amount" if "claims_with_amount" in frame else "claim_count"
            self.rate = self.actual / frame[claims if target == "severity" else "exposure"]
        elif target != "inequality":
            self.actual = self.rate = frame.claim_count > 0 if target == "any_claim" else frame[target]

    def of(self, measure, **more):
        return measure(self.actual, self.scores[0], **self.options, **more)

    def pairs(self, function, *leading, scores=1):
        outcome = self.actual if self.variant == "count" else self.rate
        return function(*leading, outcome, *self.scores[:scores], sample_weight=self.weight)

    def interval(self, measure):
        return rr.interval(measure, self.actual, self.scores[0], **self.options)


def delong(case):
    found = case.interval(rr.auc)
    return {"auc": found.value, "var": found.se**2, "ci95": [found.low, found.high]}


def delong_test(case):
    found = rr.compare(rr.auc, case.actual, *case.scores)
    return {"z": found.value / found.se, "p": found.p, "diff_ci95": [found.low, found.high]}


def concordance(case):
    counts, found = case.pairs(rr.pair_counts), case.pairs(rr.interval, rr.concordance)
    assert found.value == pytest.approx(case.pairs(rr.concordance), abs=1e-11)
    names = ["concordant", "discordant", "tied.x", "tied.y", "tied.xy"]
    return {"concordance": found.value, "var": found.se**2, **dict(zip(names, vars(counts).values(), strict=True))}


def covariance(case):
    first, second = (rr.interval(rr.concordance, case.rate, score, sample_weight=case.weight) for score in case.scores)
    shared = (first.se**2 + second.se**2 - case.pairs(rr.compare, rr.concordance, scores=2).se ** 2) / 2
    return {"concordance": [first.value, second.value], "var": [[first.se**2, shared], [shared, second.se**2]]}


def level(case):
    """The other tool's interval is Poisson's, which is that of the totals alone."""
    value = case.of(rr.actual_to_expected)
    if case.power != 1:
        return value
    total = case.actual.sum()
    found = rr.interval(rr.actual_to_expected, [total], [total / value], counts=True)
    return {"ratio": value, "ci95": [found.low, found.high]}


def decomposition(case):
    found = case.of(rr.decompose, **({"power": case.power} if case.power else {"score": "brier"}))
    # The other tool merges a lowest block of zero into the next, so there only two of its figures are comparable.
    has_zero_block = case.power and case.of(rr.reliability).observed_rate[0] == 0
    return {
        name: value for name, value in vars(found).items() if not has_zero_block or name in ("score", "uncertainty")
    }


def bottom_shares(case):
    curve = rr.inequality_curve(case.scores[0], sample_weight=case.weight)
    return np.interp(np.arange(1, 10) / 10, curve.population_share, curve.value_share)


MEASURED = {
    "gini": lambda case: case.of(rr.lorenz_gini),
    "gini_normalized": lambda case: case.of(rr.normalized_gini),
    "gini_max": lambda case: rr.max_gini(case.actual, **case.options),
    "top_share": lambda case: [top * case.of(rr.cumulative_lift, top=top) for top in np.arange(1, 10) / 10],
    "gini_cplm": lambda case: {"gini_pct": 100 * case.of(rr.lorenz_gini)},
    "ordered_gini": lambda case: case.of(rr.ordered_gini, base=case.frame[case.variant.removeprefix("base=")]),
    "gini_inequality": lambda case: rr.inequality_gini(case.scores[0], sample_weight=case.weight),
    "gini_inequality_pct": lambda case: 100 * rr.inequality_gini(case.scores[0], sample_weight=case.weight),
    "bottom_share": bottom_shares,
    "auc": lambda case: case.of(rr.auc),
    "somers2": lambda case: {"C": case.of(rr.auc), "Dxy": case.of(rr.accuracy_ratio)},
    "somers_d": lambda case: case.pairs(rr.somers_d),
    "ks": lambda case: case.of(rr.ks),
    "average_precision": lambda case: case.of(rr.average_precision),
    "auc_delong": delong,
    "delong_paired_test": delong_test,
    "concordance": concordance,
    "concordance_covariance": covariance,
    "actual_over_expected": level,
    "deviance": lambda case: case.of(rr.deviance, power=case.power),
    "brier": lambda case: case.of(rr.brier),
    "log_loss": lambda case: case.of(rr.log_loss),
    "decompose": decomposition,
}
# Variances are small, so only a relative margin tests them. The other tool's division splits some tied ratios.
MARGINS = {"concordance": 0, "concordance_covariance": 0, "auc_delong": 0, "ordered_gini": 2e-7}
OTHER_CONVENTIONS = {"sorted_by_amount", "file_order", "reversed", "small_sample_corrected", "by_segment"}


@pytest.mark.parametrize("metric", MEASURED)
def test_agrees_with_other_tools(metric, shared):
    entries = json.loads((shared / "data" / "reference.json").read_text())["values"]
    entries = [entry for entry in entries if entry["metric"] == metric and entry["variant"] not in OTHER_CONVENTIONS]
    assert entries
    for entry in entries:
        found, expected = MEASURED[metric](Case(entry, shared / "data")), entry["value"]
        pairs = [(found[name], expected[name]) for name in found] if isinstance(found, dict) else [(found, expected)]
        for ours, theirs in pairs:
            np.testing.assert_allclose(ours, theirs, rtol=1e-9, atol=MARGINS.get(metric, 1e-9), err_msg=entry["id"])


def test_ordered_gini_ties_the_ratios_that_exact_arithmetic_ties(shared):
    frame = table(shared / "data" / "datacar_holdout.csv", None)
    rates = zip(frame.pp_glm, frame.current_premium, strict=True)
    exact = [float(Fraction(str(rate)) / Fraction(str(base))) for rate, base in rates]
    found = rr.ordered_gini(frame.loss, frame.pp_glm, frame.exposure, base=frame.current_premium)
    assert found == pytest.approx(rr.lorenz_gini(frame.loss, exact, frame.exposure * frame.current_premium), abs=1e-13)
