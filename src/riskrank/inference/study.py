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
BOOTSTRAP_ONLY = frozenset({"ks", "average_precision"})
_PLAIN_JOBS = {"expected_gini": EXPECTED_BALANCE, "ks": KS, "average_precision": AVERAGE_PRECISION}


class Study:
    """Collects ``estimates`` by model key and measure. Those of the outcome alone are under the key "outcome"."""

    def __init__(self, rows: Rows, levels: Levels = WHOLE, walker: Callable[..., Walked] = walk) -> None:
        self.rows, self.levels, self._walk = rows, levels, walker
        self.totals = Totals(*levels.totals(rows, ("actual", "exposure", "count"), _basic_terms))
        self.estimates: dict[tuple[str, str], Estimate] = {}
        self.results: dict[str, dict[str, Any]] = {}
        """What each ranking's jobs gave, by key."""
        self._cell_counts: dict[str, int] = {}
        self._expected: dict[str, Floats] = {}

    def rank(self, key: str, measures: Collection[str], jobs: Jobs | None = None, top: float = 0.5) -> None:
        """Rank by one model. Measures that compare with hindsight are finished by ``rank_outcomes``."""
        wanted, term, attachments = set(measures), f"term:{key}", []
        own: dict[str, Job[Any]] = {name: job for name, job in _PLAIN_JOBS.items() if name in wanted}
        if wanted & BY_BALANCE:
            own["balance"] = balance()
            attachments.append(balance_terms(term))
        if "somers_d" in wanted:
            attachments.append(within_cells(f"agreement:{key}", f"cell:{key}"))
        if "cumulative_lift" in wanted:
            window = min(0.05, top / 2, (1 - top) / 2)
            own["window"] = between(1 - top + np.array([-window, 0, window]), ("actual", "exposure"))
            own["edge"] = edge_of(top)
        found = self._run(key, own | dict(jobs or {}), attachments)

        actual, exposure = self.totals.actual, self.totals.exposure
        has_both_classes = actual * (exposure - actual) > 0
        recipes: dict[str, Callable[[], Estimate]] = {
            "lorenz_gini": lambda: estimates.gini(found["balance"], actual, exposure, term),
            "accuracy_ratio": lambda: estimates.accuracy_ratio(found["balance"], self.totals, term),
            "cumulative_lift": lambda: estimates.cumulative_lift(found["window"], top, key, found["edge"]),
            "expected_gini": lambda: Estimate(over(found["expected_gini"], self.expected(key) * exposure), NO_ACTUAL),
            "ks": lambda: Estimate(np.where(has_both_classes, found["ks"], np.nan), ONE_CLASS),
            "average_precision": lambda: Estimate(
                np.where(has_both_classes, found["average_precision"], np.nan), ONE_CLASS
            ),
        }
        self.estimates.update({(key, name): recipe() for name, recipe in recipes.items() if name in wanted})

    def rank_outcomes(self, keys: Sequence[str], measures: Collection[str], jobs: Jobs | None = None) -> None:
        """Rank by observed rate, once for all the models that ``rank`` has been through."""
        attachments = [balance_terms("term:outcome")]
        if "somers_d" in measures:
            attachments.append(comparable("comparable"))
            attachments += [across_cells(f"agreement:{key}", f"cell:{key}", self._cell_counts[key]) for key in keys]
        best = self._run("outcome", {"balance": balance(), **(jobs or {})}, attachments)["balance"]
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
        terms = {base: f"term:{key}:{base}" for base in bases}
        attachments = [balance_terms(term, base) for base, term in terms.items()]
        found = self._run(key, {base: balance(base) for base in bases} | dict(jobs or {}), attachments)
        premiums = self.levels.totals(self.rows, bases, lambda batch: [batch[base] for base in bases])
        for base, premium in zip(bases, premiums, strict=True):
            self.estimates[key, base] = estimates.gini(found[base], self.totals.actual, premium, terms[base], base)

    def expected(self, key: str) -> Floats:
        """A model's expected total by level. Several measures ask for it, and it costs a pass over the rows."""
        if key not in self._expected:
            self._expected[key] = self._weighted_totals([key])[0]
        return self._expected[key]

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

    def _run(self, key: str, jobs: Jobs, attachments: Sequence[Attachment]) -> dict[str, Any]:
        walked = self._walk(self.rows, key, jobs, attachments, self.levels)
        self.results[key], self.rows, self._cell_counts[key] = walked
        return self.results[key]


def _basic_terms(batch: Batch) -> list[Floats]:
    return [batch["actual"], batch["exposure"], batch["count"], batch["count"] * (batch["actual"] > 0)]
