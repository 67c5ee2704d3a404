"""The whole portfolio: each model's measures, lift and curves, and the paired comparisons."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from riskrank.errors import UndefinedError
from riskrank.inference.consistency import consistency
from riskrank.inference.intervals import holm
from riskrank.inference.level import claims_of, design_effect_of
from riskrank.inference.line import calibration_line
from riskrank.inference.readings import Readings
from riskrank.inference.study import BOOTSTRAP_ONLY, Jobs
from riskrank.measures.calibration import decomposition, reliability_table
from riskrank.measures.lift import banding, lift_table
from riskrank.measures.lorenz import shares_of
from riskrank.measures.roc import selections_of
from riskrank.progress import announce
from riskrank.ranking.bands import coarsened, own_bands
from riskrank.ranking.groups import Groups, Job
from riskrank.ranking.hull import isotonic
from riskrank.ranking.levels import WHOLE, unique
from riskrank.ranking.ratios import over
from riskrank.ranking.rows import Floats
from riskrank.validation.assessment import Assessment, reason_withheld, run_study
from riskrank.validation.definitions import definitions_of, measures_of
from riskrank.validation.figures import Figure, figure, records, undefined
from riskrank.validation.subject import Candidate, Subject

_NOT_COMPARED = {"max_gini", "expected_gini", "somers_d"}
_PARTS = ("miscalibration", "discrimination", "uncertainty")
_NO_DISTRIBUTION = "A mean alone gives no distribution for money, so this exists only for counts and events."


class Headline:
    def __init__(self, subject: Subject) -> None:
        self.subject, names = subject, measures_of(subject.settings)
        rows = subject.rows.select(unique(subject.columns, ["outcome", "spread"], subject.rated))
        best = {"coarse": coarsened(("actual", "exposure"))}
        self.study = study = run_study(subject, rows, WHOLE, names, self._jobs, best)
        self._costs: dict[tuple[str, str], tuple[float, float]] = {}
        announce("Scoring and fitting calibration")
        for model in subject.models:
            if not model.no_rates:
                self._fit(model)

        announce("Working out intervals")
        champion, *challengers = subject.models
        self._compared = [name for name in names if name not in _NOT_COMPARED]
        pairs = [(model.key, champion.key, name) for model in challengers for name in self._compared]
        self.readings = Readings(study, pairs, with_errors=not subject.grouped)
        priced = [model.key for model in subject.models if not model.no_rates]
        claims = claims_of(study.rows, subject.kind, *subject.ledger)
        effect = design_effect_of(self.readings, priced[0], claims) if priced and not subject.grouped else 1.0
        self.assessment = Assessment(subject, self.readings, replace(claims, design_effect=effect))
        capped = claims_of(study.rows, subject.kind) if subject.settings.cap else claims
        self._band_claims = replace(capped, design_effect=effect)

    def _jobs(self, model: Candidate) -> Jobs:
        subject, sums = self.subject, ("actual", "exposure", "expected")
        jobs: dict[str, Job[Any]] = {
            "lift": banding((*sums, "spread"), subject.settings.bands, subject.book.grain in ("groups", "trials")),
            "coarse": coarsened(sums),
            "two values": own_bands(2, ["exposure"]),
        }
        if subject.is_events:  # Rare events crowd the top, so their curves need points along both axes.
            jobs["curve"] = coarsened(("actual", "exposure"), ("actual", "exposure"))
        if not model.no_rates:
            jobs["blocks"] = isotonic(*subject.rated)
        if subject.kind != "money" and subject.rated != sums[:2]:
            jobs["rated"] = coarsened((*sums, *subject.rated))
        return {name: job.deriving("expected", _expected) for name, job in jobs.items()}

    def _fit(self, model: Candidate) -> None:
        subject, study = self.subject, self.study
        for score in subject.scores:
            self._costs[model.key, score.name] = study.score(model.key, score, self._scale(model), subject.rated[1])
        if subject.kind != "money":
            coarse = self._rated_runs(model)
            line = calibration_line(study.rows, model.key, subject.rated, coarse, is_events=subject.is_events)
            study.estimates.update({(model.key, name): estimate for name, estimate in line.items()})

    def _rated_runs(self, model: Candidate) -> Groups:
        """The coarse ranking, less the rows that were never at risk."""
        results = self.study.results[model.key]
        runs: Groups = results.get("rated", results["coarse"])
        actual, exposure = (runs.sums[name] for name in self.subject.rated)
        kept = exposure > 0
        sums = {"actual": actual[kept], "exposure": exposure[kept], "expected": runs.sums["expected"][kept]}
        return Groups.whole(runs.key[kept], sums)

    def _scale(self, model: Candidate) -> float:
        """Predictions are of uncapped loss. Unless scaled to the capped total, an underpriced model scores best."""
        capped = float(self.study.totals.actual[0])
        return capped / float(self.study.expected(model.key)[0]) if self.subject.settings.cap and capped > 0 else 1.0

    @property
    def _kept(self) -> float:
        """The share of loss that a cap leaves. Shown rates fall by as much, so that A/E keeps its uncapped level."""
        ledger = float(self.assessment.actual[0])
        return float(self.study.totals.actual[0]) / ledger if self.subject.settings.cap and ledger > 0 else 1.0

    def release_rows(self) -> None:
        """Let go of the columns that the rankings attached, once nothing more will be read from them."""
        self.study.rows = self.subject.rows

    def distinct_values(self, model: Candidate) -> int | None:
        """How many distinct predictions a model makes, if no more than two."""
        found = self.study.results[model.key]["two values"]
        return None if found is None else len(found["exposure"])

    def model(self, model: Candidate) -> dict[str, Any]:
        results, settings = self.study.results[model.key], self.subject.settings
        measures = self.assessment.measures(model, measures_of(settings))
        curve = results.get("curve", results["coarse"])
        return {
            "higher_is": "safer" if model.safer else "riskier",
            "measures": {
                name: measures[name] | {"formula": each["formula"]} for name, each in definitions_of(settings).items()
            },
            "lift": self._lift(model),
            "lorenz_curve": lorenz_points(curve),
            "roc_curve": _or_none(partial(_roc_points, curve, model.safer)) if self.subject.is_events else None,
            "approval": _approvals(results["coarse"], model.safer) if self.subject.is_events else [],
            "calibration": None if model.no_rates else self._calibration(model),
        }

    def best_curve(self) -> dict[str, Any] | None:
        return lorenz_points(self.study.results["outcome"]["coarse"]) if "outcome" in self.study.results else None

    def _lift(self, model: Candidate) -> list[dict[str, Any]]:
        sums = dict(self.study.results[model.key]["lift"])
        if not sums["exposure"].sum() > 0:
            return []
        sums["expected"] = sums["expected"] * (np.nan if model.no_rates else self._kept)
        bands = records(lift_table(sums, self._band_claims), numbered=True)
        if self.subject.no_level_limits or (self.subject.kind == "money" and self.study.totals.events[0] < 2):
            return [band | {name: None for name in band if name.endswith(("_low", "_high"))} for band in bands]
        return bands

    def _calibration(self, model: Candidate) -> dict[str, Any]:
        subject, results, score = self.subject, self.study.results[model.key], self.subject.scores[0]

        def part(name: str) -> float:
            return float(getattr(decomposition(score, results["blocks"], *self._costs[model.key, score.name]), name))

        measures = {
            name: undefined(_NO_DISTRIBUTION) if subject.kind == "money" else self.assessment.measure(model, name)
            for name in ("slope", "intercept")
        }
        measures |= {name: figure(partial(part, name)) for name in _PARTS}
        curve = reliability_table(results["blocks"] | {"expected": results["blocks"]["expected"] * self._kept})
        shown = np.unique(np.linspace(0, len(curve) - 1, 500).round().astype(np.intp))
        found: dict[str, Any] = {"measures": measures, "score": score.name, "p": None, "band": None}
        found["reliability"] = {
            "predicted_rate": curve.predicted_rate[shown],
            "observed_rate": curve.observed_rate[shown],
        }
        independent = not (subject.settings.weight or subject.settings.cluster)
        if subject.kind != "money" and independent and measures["miscalibration"]["value"] is not None:
            *band, found["p"] = consistency(self._rated_runs(model), score, is_events=subject.is_events)
            found["band"] = dict(zip(("predicted_rate", "low", "high"), band, strict=True))
        return found

    def comparisons(self) -> list[Figure]:
        champion, *challengers = self.subject.models
        found = [self._comparison(model, champion, name) for model in challengers for name in self._compared]
        for name in self._compared:
            tested = [each for each in found if each["measure"] == name and each["p"] is not None]
            for each, adjusted in zip(tested, holm([each["p"] for each in tested]), strict=True):
                each["p_adjusted"] = adjusted
        return found

    def _comparison(self, model: Candidate, champion: Candidate, name: str) -> Figure:
        pair = model.key, champion.key, name
        if reason := reason_withheld(self.subject, model, name) or reason_withheld(self.subject, champion, name):
            found = undefined(reason)
        else:
            test = None if name in BOOTSTRAP_ONLY else self.subject.grouped or partial(self.readings.comparison, *pair)
            found = figure(partial(self.readings.difference, *pair), test)
        return (
            {"model": model.name, "against": champion.name, "measure": name}
            | found
            | {"p": found.get("p"), "p_adjusted": None}
        )


def _expected(groups: Groups) -> Floats:
    return groups.key * groups.sums["exposure"]


def _or_none(compute: Callable[[], dict[str, Any]]) -> dict[str, Any] | None:
    try:
        return compute()
    except UndefinedError:
        return None


def lorenz_points(groups: Groups, axis: str = "exposure_share") -> dict[str, Any] | None:
    return _or_none(lambda: dict(zip((axis, "actual_share"), shares_of(groups), strict=True)))


def _roc_points(groups: Groups, safer: bool) -> dict[str, Any]:
    threshold, events, others = selections_of(groups, safer)
    return {
        "threshold": threshold,
        "false_positive_rate": others / others[-1],
        "true_positive_rate": events / events[-1],
        "selection_rate": (events + others) / (events[-1] + others[-1]),
        "precision": over(events, events + others),
    }


def _approvals(groups: Groups, safer: bool) -> list[dict[str, Any]]:
    """The cut-offs nearest to each tenth of approval. Cases at or beyond a cut-off are declined."""
    approved, bad = groups.through("exposure"), groups.through("actual")
    share = approved / approved[-1]
    nearest = np.unique(np.abs(share - np.arange(1, 11)[:, None] / 10).round(9).argmin(axis=1))
    cutoff = np.append(groups.key[1:], np.nan)[nearest]
    table = {
        "cutoff": 0.0 - cutoff if safer else cutoff,
        "approval_rate": share[nearest],
        "bad_rate": (bad / approved)[nearest],
    }
    return records(table)
