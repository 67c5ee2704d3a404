"""What is being validated: a book's rows in the columns of a study, and what its models can be asked."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from riskrank.inputs.book import Book
from riskrank.inputs.checks.tally import keep
from riskrank.measures.amounts import Kind, are_counts
from riskrank.measures.lift import NOTHING_EXPECTED
from riskrank.measures.ranked import NO_RATES
from riskrank.measures.scores import BRIER, LOG_LOSS, Score, tweedie
from riskrank.ranking.levels import unique
from riskrank.ranking.ratios import rate
from riskrank.ranking.rows import Batch, Floats, Rows
from riskrank.settings import Settings

NO_PROBABILITIES = "The prediction is outside 0 to 1, so it is read as a score that ranks and states no probability."
_GRAIN_REASONS = {
    "groups": "The rows are groups of policies, and this needs single policies.",
    "unclear": "The rows look like groups of policies. Pass --rows policies if they are not.",
}


class Candidate(NamedTuple):
    name: str
    key: str
    """The column of its predictions, negated when higher is safer."""
    safer: bool
    no_rates: str | None
    """Why the level of its predictions cannot be judged, if it cannot."""
    cutoffs: tuple[float, ...] = ()


@dataclass(frozen=True)
class Subject:
    settings: Settings
    book: Book
    rows: Rows
    """With a split, the holdout. ``actual`` is capped if there is a cap."""
    training: Rows | None
    models: tuple[Candidate, ...]
    rated: tuple[str, str]
    """The columns of actual and exposure that are zero on rows which were never at risk, and so have no rate."""

    @property
    def kind(self) -> Kind:
        return "events" if self.is_events else "counts" if self.settings.target == "frequency" else "money"

    @property
    def is_events(self) -> bool:
        return self.settings.target == "event"

    @property
    def scores(self) -> tuple[Score, ...]:
        return (LOG_LOSS, BRIER) if self.is_events else (tweedie(self.settings.deviance_power),)

    @property
    def ledger(self) -> tuple[str, str]:
        """The columns of uncapped actuals and their spread, on which level is judged."""
        return ("uncapped", "uncapped spread") if self.settings.cap else ("actual", "spread")

    @property
    def grouped(self) -> str | None:
        """Why figures that need single policies are withheld, if they are."""
        return _GRAIN_REASONS.get(self.book.grain)

    @property
    def no_level_limits(self) -> str | None:
        """Why A/E and band rates have no interval, if they have none. The counts of groups are still Poisson."""
        return None if self.kind == "counts" else self.grouped

    @property
    def unit_columns(self) -> tuple[str, ...]:
        """Those that any study of these rows needs."""
        return "actual", "exposure", "count", *(["cluster"] if self.settings.cluster else [])

    @property
    def columns(self) -> tuple[str, ...]:
        """Those that a study of the models needs."""
        return unique(self.unit_columns, self.ledger, [model.key for model in self.models])


def subject_of(book: Book, settings: Settings) -> Subject:
    rows, training = _study_columns(book, settings), None
    if settings.split:
        if not all(rows.scan(lambda batch: batch["holdout"].all(), ["holdout"])):
            training = keep(rows, lambda batch: batch["holdout"] == 0)
        rows = keep(rows, lambda batch: batch["holdout"] == 1)
    keys = [model.column for model in book.models]

    def survey(batch: Batch) -> Floats:
        exposure = batch["exposure"]
        improbable = [((batch[key] < 0) | (batch[key] > 1)) @ (exposure > 0) for key in keys]
        return np.array(
            [*improbable, *((batch[key] * exposure).sum() for key in keys), batch["actual"][exposure == 0].any()]
        )

    *found, has_unexposed = rows.total(survey, ["actual", "exposure", *keys])
    models = []
    for model, improbable, expected in zip(book.models, found[: len(keys)], found[len(keys) :], strict=True):
        reasons = {
            NO_RATES: model.safer,
            NO_PROBABILITIES: improbable and settings.target == "event",
            NOTHING_EXPECTED: not 0 < expected < np.inf,
        }
        no_rates = next((reason for reason, applies in reasons.items() if applies), None)
        models.append(Candidate(model.name, model.column, model.safer, no_rates, settings.cutoff))
    if settings.cutoff and len(models) > 1:
        models = _with_own_cutoffs(rows, models)
    rated = "actual", "exposure"
    if has_unexposed or "at_risk" in rows.columns:
        rated, flag = ("rated actual", "rated exposure"), "exposure" if has_unexposed else "at_risk"

        def at_risk(batch: Batch) -> Batch:
            return {f"rated {name}": batch[name] * (batch[flag] > 0) for name in ("actual", "exposure")}

        rows = rows.extend(at_risk, unique(["actual", "exposure", flag]), rated)
    return Subject(settings, book, rows, training, tuple(models), rated)


def _with_own_cutoffs(rows: Rows, models: list[Candidate]) -> list[Candidate]:
    """Of probabilities and points scores side by side, each takes the cut-offs that are on its own scale."""
    keys = [model.key for model in models]
    ends = np.array(rows.scan(lambda batch: [(batch[key].min(), batch[key].max()) for key in keys], keys))
    is_points = [
        bool(ends[:, at].min() < -model.safer or ends[:, at].max() > 1 - model.safer) for at, model in enumerate(models)
    ]
    if len(set(is_points)) == 1:
        return models
    return [
        model._replace(cutoffs=tuple(cutoff for cutoff in model.cutoffs if points != (0 < cutoff < 1)))
        for model, points in zip(models, is_points, strict=True)
    ]


def _are_weighted_rates(rows: Rows) -> bool:
    """Whether the claims are frequencies that their weights turn back into counts."""
    parts = rows.scan(
        lambda batch: [are_counts(batch["actual"]), are_counts(batch["actual"] * batch["weight"])], ["actual", "weight"]
    )
    plain, weighted = np.all(parts, axis=0)
    return bool(weighted and not plain)


def _study_columns(book: Book, settings: Settings) -> Rows:
    cap, is_money = settings.cap, settings.target in ("severity", "pure-premium")
    signs = {model.column: -1.0 if model.safer else 1.0 for model in book.models}
    multipliers = [name for name in ("weight", "count") if name in book.rows.columns]
    are_rates = settings.target == "frequency" and bool(multipliers) and _are_weighted_rates(book.rows)

    def compute(batch: Batch) -> Batch:
        weight, copies = batch.get("weight", 1.0), batch.get("count", 1.0)
        multiplier = weight * copies

        def with_spread(amount: Floats) -> tuple[Floats, Floats]:
            weighted = amount * multiplier
            if are_rates:
                return weighted, weighted
            return weighted, weighted * (amount * weight if is_money else weight)

        capped = batch["actual"] if cap is None else np.minimum(batch["actual"], cap)
        columns = {key: sign * batch[key] + 0.0 for key, sign in signs.items()}
        columns["actual"], columns["spread"] = with_spread(capped)
        if cap:
            columns["uncapped"], columns["uncapped spread"] = with_spread(batch["actual"])
        columns["exposure"], columns["outcome"] = batch["exposure"] * multiplier, rate(capped, batch["exposure"]) + 0.0
        adds = (columns["actual"] != 0) | (columns["exposure"] != 0)
        return columns | {"count": adds * copies, "cases": adds * multiplier}

    writes = ["spread", "outcome", "count", *signs]
    if multipliers or cap:
        writes += ["actual", "exposure"]
    if cap:
        writes += ["uncapped", "uncapped spread"]
    if book.period:
        writes.append("cases")
    return book.rows.extend(compute, ["actual", "exposure", *multipliers, *signs], writes)
