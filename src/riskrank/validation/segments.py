"""The measures for each level of a column, and the levels that stand out."""

from typing import Any

import numpy as np

from riskrank.inference.intervals import holm, lower_tail
from riskrank.inference.outliers import off_level
from riskrank.inference.readings import Readings
from riskrank.inputs.book import Factor
from riskrank.inputs.labels import MISSING
from riskrank.measures.amounts import Claims
from riskrank.measures.stability import band_names
from riskrank.ranking.bands import quantiles
from riskrank.ranking.levels import Levels, unique
from riskrank.ranking.rows import Batch, Rows
from riskrank.ranking.walk import walk
from riskrank.validation.assessment import Assessment, run_study
from riskrank.validation.credit import cutoffs_of
from riskrank.validation.definitions import ranking_measure
from riskrank.validation.subject import Candidate, Subject

NUMERIC_BANDS = 10
LEAST_EVENTS = 20
"""A level with fewer has too rough a standard error for its ranking to be flagged."""
LEVEL_ALPHA, RANKING_ALPHA = 0.02, 0.01
"""The chances that a right model has any level of any column flagged."""
LEAST_LEVEL_GAP, LEAST_GINI_GAP = 0.05, 0.02
"""Smaller gaps are not flagged, however certain a large book makes them."""

Entry = dict[str, Any]


def level_measures(subject: Subject) -> tuple[str, ...]:
    if subject.is_events:
        return "auc", "accuracy_ratio", "actual_to_expected", "ks", "lorenz_gini", "expected_gini"
    return "lorenz_gini", "actual_to_expected", "normalized_gini", "expected_gini", "concordance"


def assess(subject: Subject, rows: Rows, levels: Levels, claims: Claims, scope: str) -> Assessment:
    needed = unique(subject.columns, levels.reads, [] if subject.is_events else ["outcome"])
    study = run_study(subject, rows.select(needed), levels, level_measures(subject), scope=scope)
    return Assessment(subject, Readings(study, with_errors=not subject.grouped), claims)


class Breakdown:
    """One column's levels. Those without rows are left out."""

    def __init__(self, subject: Subject, factor: Factor, claims: Claims) -> None:
        self.subject = subject
        self.rows, names = (subject.rows, factor.levels) if factor.levels else _banded(subject.rows, factor.column)
        self.levels = Levels(factor.column, len(names))
        self.assessment = assess(subject, self.rows, self.levels, claims, f" within {factor.name}")
        self.present = {names[at]: int(at) for at in np.flatnonzero(self.assessment.readings.study.totals.units)}
        self._columns = len(subject.book.segments) + (subject.book.period is not None)

    def entries(self, model: Candidate) -> dict[str, Entry]:
        subject, assessment = self.subject, self.assessment
        cutoffs = cutoffs_of(self.rows, self.levels, model)
        entries: dict[int, Entry] = {
            at: {
                "totals": assessment.totals(at),
                "measures": assessment.measures(model, level_measures(subject), at),
                "cutoffs": cutoffs[at],
                "flags": [],
            }
            for at in self.present.values()
        }
        for flag, flagged in (("level", self._mispriced(model)), ("ranking", self._badly_ranked(model, entries))):
            for at in flagged:
                entries[at]["flags"].append(flag)
        return {name: entries[at] for name, at in self.present.items()}

    def freedom(self, model: Candidate, at: int) -> float:
        return float(self.assessment.readings.error(model.key, ranking_measure(self.subject.settings)).freedom[at])

    def _mispriced(self, model: Candidate) -> list[int]:
        found, subject = self.assessment, self.subject
        if model.no_rates or subject.no_level_limits:
            return []
        with np.errstate(all="ignore"):
            sizes = found.claims.unit(found.actual, found.spread, found.readings.study.totals.exposure)
        return off_level(found.actual, found.expected[model.key], sizes, LEVEL_ALPHA / self._columns, LEAST_LEVEL_GAP)

    def _badly_ranked(self, model: Candidate, entries: dict[int, Entry]) -> list[int]:
        """Levels whose Gini falls clearly short of what the model's own spread of rates there promises.

        The promise is cut by the share that the model fails to keep across all levels, which is no one level's
        fault. A score without rates promises half of its mean over the levels.
        """
        name = ranking_measure(self.subject.settings)
        judged = {at: entry for at, entry in entries.items() if can_be_tested(entry, name)}
        if len(judged) < 2:
            return []
        totals, figures = (
            [entry["totals"] for entry in judged.values()],
            [entry["measures"] for entry in judged.values()],
        )
        events = np.array([each["events"] for each in totals])
        value, se = (np.array([each[name][part] for each in figures]) for part in ("value", "se"))
        promised = np.array([each["expected_gini"]["value"] or 0.0 for each in figures])
        if self.subject.is_events:
            promised /= 1 - np.array([each["rate"] for each in totals])
        if model.no_rates:
            promised[:] = np.average(value, weights=events) / 2
        elif promised.any():
            promised *= np.clip(events @ value / (events @ promised), 0, 1)
        p = holm(
            [lower_tail(z, self.freedom(model, at)) for at, z in zip(judged, (value - promised) / se, strict=True)]
        )
        short = (np.array(p) < RANKING_ALPHA / self._columns) & (promised - value >= LEAST_GINI_GAP)
        return [at for at, is_short in zip(judged, short, strict=True) if is_short]


def can_be_tested(entry: Entry, measure: str) -> bool:
    return entry["measures"][measure]["se"] is not None and entry["totals"]["events"] >= LEAST_EVENTS


def _banded(rows: Rows, column: str) -> tuple[Rows, tuple[str, ...]]:
    """Replace numbers by their band of about equal exposure."""

    def known(batch: Batch) -> Batch:
        missing = np.isnan(batch[column])
        return {column: np.where(missing, np.inf, batch[column] + 0.0), "exposure": batch["exposure"] * ~missing}

    names = [column, "exposure"]
    jobs = {"edges": quantiles(NUMERIC_BANDS, "exposure")}
    edges = walk(rows.select(names).extend(known, names, names), column, jobs).results["edges"]

    def band(batch: Batch) -> Batch:
        return {column: np.where(np.isnan(batch[column]), len(edges) + 1.0, edges.searchsorted(batch[column]))}

    return rows.extend(band, [column], [column]), (*band_names(edges), MISSING)
