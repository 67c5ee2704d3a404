"""A checked book becomes a portfolio: its rows in the columns of a study, and what each model can be asked."""

from typing import NamedTuple

import numpy as np

from riskrank.inference.claims import are_counts, spread_of
from riskrank.inference.study import OUTCOME, Conventions, study_columns
from riskrank.inputs.arrays.sample import Sample
from riskrank.inputs.book import Book
from riskrank.inputs.checks.tally import keep
from riskrank.measures.level import NOTHING_EXPECTED
from riskrank.measures.lorenz import by_outcome
from riskrank.measures.ranked import NO_RATES
from riskrank.portfolio.banding import banded
from riskrank.portfolio.portfolio import Model, Portfolio
from riskrank.ranking.levels import unique
from riskrank.ranking.rows import Batch, Floats, Rows
from riskrank.settings import Settings

ONLY_RANKS = "The prediction is a score that only ranks, so it states no rate."
NO_PROBABILITIES = "The prediction is outside 0 to 1, so it is read as a score that ranks and states no probability."


class _Predictions(NamedTuple):
    """The range of a model's predictions on the rows with exposure, and the total that they expect."""

    lowest: float
    highest: float
    expected: float

    @property
    def are_probabilities(self) -> bool:
        return self.lowest >= 0 and self.highest <= 1


def portfolio_of(book: Book, settings: Settings) -> Portfolio:
    rows, training = study_rows(book.rows, book, settings), None
    if settings.split:
        if not all(rows.scan(lambda batch: batch["holdout"].all(), ["holdout"])):
            training = keep(rows, lambda batch: batch["holdout"] == 0)
        rows = keep(rows, lambda batch: batch["holdout"] == 1)
    predictions, has_unexposed_claims = _survey(rows, book)
    rows, rated = _with_rated_columns(rows, has_unexposed_claims)
    factors = []
    for factor in book.segments:
        rows, factor = banded(rows, factor)
        factors.append(factor)
    conventions = Conventions(
        settings.predicts.kind,
        settings.deviance_power,
        ledger=("uncapped", "uncapped spread") if settings.cap else ("actual", "spread"),
        rated=rated,
        carried=("spread",),
        # Predictions are of uncapped loss. Unless scaled to the capped total, an underpriced model scores best.
        rescales=bool(settings.cap),
    )
    return Portfolio(settings, book, rows, training, _models(book, settings, predictions), tuple(factors), conventions)


def study_rows(rows: Rows, book: Book, settings: Settings) -> Rows:
    """Weight and cap the rows of a book, and negate the predictions where higher is safer."""
    cap, kind = settings.cap, settings.predicts.kind
    signs = {model.column: -1.0 if model.safer else 1.0 for model in book.models}
    multipliers = [name for name in ("weight", "count") if name in rows.columns]
    are_rates = kind == "counts" and bool(multipliers) and _are_weighted_rates(rows)

    def compute(batch: Batch) -> Batch:
        given = Sample(batch["actual"], batch["actual"], batch["exposure"], batch.get("weight"), batch.get("count"))
        capped = given._replace(actual=np.minimum(given.actual, cap)) if cap else given
        # A column that is handed back shares its memory. Adding zero turns -0.0 into 0.0.
        keys = {
            key: batch[key] if sign > 0 and batch[key].all() else sign * batch[key] + 0.0 for key, sign in signs.items()
        }
        columns = study_columns(capped) | keys
        columns["spread"] = capped.weighted(spread_of(capped, kind, are_rates))
        columns[OUTCOME] = by_outcome(capped).key + 0.0
        columns["cases"] = columns["count"] * batch.get("weight", 1.0)
        if cap:
            columns["uncapped"] = given.weighted(given.actual)
            columns["uncapped spread"] = given.weighted(spread_of(given, kind, are_rates))
        return columns

    writes = ["spread", OUTCOME, "count", *signs]
    writes += ["actual", "exposure"] if multipliers or cap else []
    writes += ["uncapped", "uncapped spread"] if cap else []
    writes += ["cases"] if "weight" in multipliers else []
    rows = rows.extend(compute, ["actual", "exposure", *multipliers, *signs], writes)
    return rows if "cases" in writes else rows.extend(lambda batch: {"cases": batch["count"]}, ["count"], ["cases"])


def _are_weighted_rates(rows: Rows) -> bool:
    """Whether the claims are frequencies that their weights turn back into counts."""
    parts = rows.scan(
        lambda batch: [are_counts(batch["actual"]), are_counts(batch["actual"] * batch["weight"])], ["actual", "weight"]
    )
    plain, weighted = np.all(parts, axis=0)
    return bool(weighted and not plain)


def _survey(rows: Rows, book: Book) -> tuple[list[_Predictions], bool]:
    """Each model's predictions as they were given, and whether any row has a claim but no exposure."""
    signs = {model.column: -1.0 if model.safer else 1.0 for model in book.models}

    def visit(batch: Batch) -> tuple[Floats, bool]:
        is_exposed, found = batch["exposure"] > 0, []
        for key, sign in signs.items():
            given = sign * (batch[key] if is_exposed.all() else batch[key][is_exposed])
            found.append(
                [given.min(initial=np.inf), given.max(initial=-np.inf), (batch[key] * batch["exposure"]).sum()]
            )
        return np.array(found), bool(batch["actual"][~is_exposed].any())

    parts, unexposed = zip(*rows.scan(visit, ["actual", "exposure", *signs]), strict=True)
    lowest, highest, expected = np.array(parts).T
    return list(map(_Predictions, lowest.min(axis=1), highest.max(axis=1), expected.sum(axis=1))), any(unexposed)


def _models(book: Book, settings: Settings, predictions: list[_Predictions]) -> tuple[Model, ...]:
    mixes_scales = len({each.are_probabilities for each in predictions}) > 1
    models = []
    for model, own in zip(book.models, predictions, strict=True):
        reasons = {
            NO_RATES: model.safer,
            ONLY_RANKS: model.is_score,
            NO_PROBABILITIES: settings.predicts.is_events and not own.are_probabilities,
            NOTHING_EXPECTED: not 0 < own.expected < np.inf,
        }
        no_rates = next((reason for reason, applies in reasons.items() if applies), None)
        # Of probabilities and points scores side by side, each takes the cut-offs that are on its own scale.
        cutoffs = tuple(
            cutoff for cutoff in settings.cutoff if not mixes_scales or own.are_probabilities == (0 < cutoff < 1)
        )
        models.append(Model(model.name, model.column, model.safer, no_rates, cutoffs))
    return tuple(models)


def _with_rated_columns(rows: Rows, has_unexposed_claims: bool) -> tuple[Rows, tuple[str, str]]:
    if not has_unexposed_claims and "at_risk" not in rows.columns:
        return rows, ("actual", "exposure")
    rated, at_risk = ("rated actual", "rated exposure"), "exposure" if has_unexposed_claims else "at_risk"

    def compute(batch: Batch) -> Batch:
        return {f"rated {name}": batch[name] * (batch[at_risk] > 0) for name in ("actual", "exposure")}

    return rows.extend(compute, unique(["actual", "exposure", at_risk]), rated), rated
