"""Several models on the same rows: the rankings that their measures need, and the estimates that follow.

The rows of a study have the columns ``actual`` and ``exposure`` (both weighted), ``count`` (sampled units, zero for a
row that adds nothing) and a key for each model. ``outcome``, the observed rate, is needed by the measures that compare
with hindsight, and ``cluster`` is optional.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from riskrank.inference import estimates
from riskrank.inference.estimates import Totals
from riskrank.inference.variance import Estimate
from riskrank.measures.ranked import NO_ACTUAL, ONE_CLASS
from riskrank.measures.roc import AVERAGE_PRECISION, KS
from riskrank.measures.scores import Score
from riskrank.ranking.balance import EXPECTED_BALANCE, balance, balance_terms
from riskrank.ranking.bands import between, edge_of
from riskrank.ranking.groups import Job
from riskrank.ranking.levels import WHOLE, Levels
from riskrank.ranking.pairs import across_cells, comparable, within_cells
from riskrank.ranking.ratios import over
from riskrank.ranking.rows import Batch, Floats, Rows
from riskrank.ranking.walk import Attachment, Walked, walk

Jobs = Mapping[str, Job[Any]]

BY_BALANCE = frozenset({"lorenz_gini", "normalized_gini", "accuracy_ratio"})
BY_HINDSIGHT = frozenset({"max_gini", "normalized_gini", "somers_d"})


class Study:
    """Collects ``estimates`` by model key and measure. Those of the outcome alone are under the key "outcome"."""

    def __init__(self, rows: Rows, levels: Levels = WHOLE, walker: Callable[..., Walked] = walk) -> None:
        self.rows, self.levels, self._walk = rows, levels, walker
        self.totals = Totals(*levels.totals(rows, ("actual", "exposure", "count"), _basic_terms))
        self.estimates: dict[tuple[str, str], Estimate] = {}
        self.results: dict[str, dict[str, Any]] = {}
        """What each ranking's jobs gave, by key."""
        self._cell_counts: dict[str, int] = {}

    def rank(self, key: str, measures: Collection[str], jobs: Jobs | None = None, top: float = 0.5) -> None:
        """Rank by one model. Measures that compare with hindsight are finished by ``rank_outcomes``."""
        window = min(0.05, top / 2, (1 - top) / 2)
        needs: dict[str, tuple[Job[Any] | None, Attachment | None]] = {
            "balance": (balance(), balance_terms(f"term:{key}")),
            "expected_gini": (EXPECTED_BALANCE, None),
            "ks": (KS, None),
            "average_precision": (AVERAGE_PRECISION, None),
            "somers_d": (None, within_cells(f"agreement:{key}", f"cell:{key}")),
            "cumulative_lift": (between(1 - top + np.array([-window, 0, window]), ("actual", "exposure")), None),
            "edge": (edge_of(top), None),
        }
        wanted = {*measures, *(["balance"] if BY_BALANCE & set(measures) else [])}
        wanted |= {"edge"} if "cumulative_lift" in measures else set()
        found = self._run(key, {name: need for name, need in needs.items() if name in wanted}, jobs)
        actual, exposure = self.totals.actual, self.totals.exposure
        if "lorenz_gini" in measures:
            self.estimates[key, "lorenz_gini"] = estimates.gini(found["balance"], actual, exposure, f"term:{key}")
        if "accuracy_ratio" in measures:
            self.estimates[key, "accuracy_ratio"] = estimates.accuracy_ratio(
                found["balance"], self.totals, f"term:{key}"
            )
        if "cumulative_lift" in measures:
            bands = found["cumulative_lift"]
            self.estimates[key, "cumulative_lift"] = estimates.cumulative_lift(bands, top, key, found["edge"])
        if "expected_gini" in measures:
            self.estimates[key, "expected_gini"] = Estimate(
                over(found["expected_gini"], self.expected(key) * exposure), NO_ACTUAL
            )
        for name in {"ks", "average_precision"} & set(measures):
            self.estimates[key, name] = Estimate(
                np.where(actual * (exposure - actual) > 0, found[name], np.nan), ONE_CLASS
            )

    def rank_outcomes(self, keys: Sequence[str], measures: Collection[str], jobs: Jobs | None = None) -> None:
        """Rank by observed rate, once for all the models that ``rank`` has been through."""
        needs: dict[str, tuple[Job[Any] | None, Attachment | None]] = {
            "balance": (balance(), balance_terms("term:outcome"))
        }
        if "somers_d" in measures:
            needs["comparable"] = None, comparable("comparable")
            for key in keys:
                needs[key] = None, across_cells(f"agreement:{key}", f"cell:{key}", self._cell_counts[key])
        best = self._run("outcome", needs, jobs)["balance"]
        if "max_gini" in measures:
            self.estimates["outcome", "max_gini"] = estimates.gini(best, *self.totals[:2], "term:outcome")
        for key in keys if "normalized_gini" in measures else ():
            own, terms = self.results[key]["balance"], (f"term:{key}", "term:outcome")
            self.estimates[key, "normalized_gini"] = estimates.normalized_gini(own, best, self.totals, *terms)
        if "somers_d" in measures:
            columns = ["comparable", *(f"agreement:{key}" for key in keys)]
            pairs, *agreements = self._weighted_totals(columns)
            for key, total in zip(keys, agreements, strict=True):
                self.estimates[key, "somers_d"] = estimates.somers_d(total, pairs, f"agreement:{key}", "comparable")

    def rank_against(self, key: str, bases: Sequence[str], jobs: Jobs | None = None) -> None:
        """Rank by a ratio. For each column of base premium, estimate the Gini against it under that column's name."""
        found = self._run(
            key, {base: (balance(base), balance_terms(f"term:{key}:{base}", base)) for base in bases}, jobs
        )
        premiums = self.levels.totals(self.rows, bases, lambda batch: [batch[base] for base in bases])
        for base, premium in zip(bases, premiums, strict=True):
            self.estimates[key, base] = estimates.gini(
                found[base], self.totals.actual, premium, f"term:{key}:{base}", base
            )

    def expected(self, key: str) -> Floats:
        expected: Floats = self._weighted_totals([key])[0]
        return expected

    def level(self, key: str, actual: str = "actual") -> None:
        """Estimate A/E, with the amounts in the column ``actual``."""
        total = self.levels.totals(self.rows, [actual], lambda batch: [batch[actual]])[0]
        self.estimates[key, "actual_to_expected"] = estimates.actual_to_expected(total, self.expected(key), actual, key)

    def score(self, key: str, score: Score, scale: float = 1.0, exposure: str = "exposure") -> tuple[float, float]:
        """Estimate a score, and as "<name> cost" what a difference needs. Returns the total cost and own cost."""
        reads = "actual", exposure, key

        def costs(batch: Batch) -> list[Floats]:
            actual, sizes, rates = (batch[name] for name in reads)
            return [score.costs(actual, sizes, rates * scale), score.own_costs(actual, sizes), sizes]

        cost, own, size = self.levels.totals(self.rows, reads, costs)
        self.estimates[key, f"{score.name} cost"] = estimates.mean_cost(score, cost, size, reads, scale, less_own=False)
        whole = estimates.mean_cost(score, cost - own, size, reads, scale, less_own=True)
        self.estimates[key, score.name] = replace(whole, reason=score.bad_outcome) if np.isfinite(cost).all() else whole
        return float(cost.sum()), float(own.sum())

    def _weighted_totals(self, columns: Sequence[str]) -> Floats:
        return self.levels.totals(
            self.rows, ["exposure", *columns], lambda batch: [batch["exposure"] * batch[name] for name in columns]
        )

    def _run(
        self, key: str, needs: Mapping[str, tuple[Job[Any] | None, Attachment | None]], more: Jobs | None
    ) -> dict[str, Any]:
        jobs = {name: job for name, (job, _) in needs.items() if job} | dict(more or {})
        attachments = [attachment for _, attachment in needs.values() if attachment]
        self.results[key], self.rows, self._cell_counts[key] = self._walk(
            self.rows, key, jobs, attachments, self.levels
        )
        return self.results[key]


def _basic_terms(batch: Batch) -> list[Floats]:
    return [batch["actual"], batch["exposure"], batch["count"], batch["count"] * (batch["actual"] > 0)]
