"""A checked book becomes a portfolio: its rows in the columns of a study, and what each model can be asked."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from riskrank.inference.claims import Residuals, are_whole
from riskrank.inference.sizes import POOLED, Sizes, with_pooled
from riskrank.inference.study import OUTCOME, Conventions, study_columns, units_in
from riskrank.inputs.arrays.sample import Sample
from riskrank.inputs.book import Book
from riskrank.inputs.checks.tally import keep
from riskrank.inputs.source import CAPPED
from riskrank.measures.level import NOTHING_EXPECTED
from riskrank.measures.lorenz import by_outcome
from riskrank.measures.ranked import NO_RATES
from riskrank.portfolio.banding import all_banded
from riskrank.portfolio.judged import UNWEIGHTED, sizes_in, spread_column
from riskrank.portfolio.portfolio import Model, Portfolio
from riskrank.ranking.levels import WHOLE, unique
from riskrank.ranking.rows import Batch, Derived, Floats, Rows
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
    cap = _cap(book, settings)
    rows, training = study_rows(book.rows, book, settings, cap), None
    if settings.split:
        if not all(rows.scan(lambda batch: batch["holdout"].all(), ["holdout"])):
            training = keep(rows, lambda batch: batch["holdout"] == 0)
        rows = keep(rows, lambda batch: batch["holdout"] == 1)
    predictions, has_unexposed_claims = _survey(rows, book)
    models = _models(book, settings, predictions)
    rows, rated = _with_rated_columns(rows, has_unexposed_claims)
    rows, factors = all_banded(rows, book.segments)

    # Predictions of uncapped loss are judged for level on that. Elsewhere they are brought to the capped total,
    # since an underpriced model would otherwise score best.
    rescales = bool(cap) and not settings.predicted_capped
    expected = {model.key: own.expected for model, own in zip(models, predictions, strict=True) if not model.no_rates}
    spreads, closest = _spreads(rows, expected, "uncapped" if rescales else "actual", len(expected) < len(models))
    rows, training = _with_spreads(rows, spreads), None if training is None else _with_spreads(training, spreads)
    if settings.predicts.is_money and not cap and book.grain == "policies":
        rows = with_pooled(rows, sizes_in(rows), spreads.values())
    conventions = Conventions(
        settings.predicts.kind,
        settings.deviance_power,
        ledger=("uncapped", "uncapped spread") if rescales else ("actual", spread_column(closest)),
        rated=rated,
        rescales=rescales,
        cap=cap,
        poisson_size=_poisson_size(rows) if settings.weight and settings.predicts.kind == "counts" else 1.0,
        closest=closest,
        carried=unique(
            list(spreads), [POOLED] if POOLED in rows.columns else [], sizes_in(rows).reads, ["uncapped"] if cap else []
        ),
    )
    return Portfolio(settings, book, rows, training, models, factors, conventions)


def study_rows(rows: Rows, book: Book, settings: Settings, cap: float | None = None) -> Rows:
    """Weight and cap the rows of a book, and negate the predictions where higher is safer."""
    signs = {model.column: -1.0 if model.safer else 1.0 for model in book.models}
    multipliers = [name for name in ("weight", "count") if name in rows.columns]
    by_claim = [CAPPED] if cap and CAPPED in rows.columns else []

    def given(batch: Batch) -> Sample:
        return Sample(batch["actual"], batch["actual"], batch["exposure"], batch.get("weight"), batch.get("count"))

    def capped(batch: Batch) -> Sample:
        sample = given(batch)
        return sample._replace(actual=batch[CAPPED] if by_claim else np.minimum(sample.actual, cap)) if cap else sample

    def compute(batch: Batch) -> Batch:
        # A column that is handed back shares its memory. Adding zero turns -0.0 into 0.0.
        keys = {
            key: batch[key] if sign > 0 and batch[key].all() else sign * batch[key] + 0.0 for key, sign in signs.items()
        }
        columns = study_columns(capped(batch)) | keys | {UNWEIGHTED: batch["actual"]}
        return columns | {"uncapped": given(batch).weighted(batch["actual"])} if cap else columns

    def count(batch: Batch) -> Floats:
        return units_in(batch["actual"], batch["exposure"], batch.get("count"))

    amounts, writes = ("actual", "exposure"), [*signs]
    writes += amounts if multipliers or cap else []
    writes += ["uncapped"] if cap else []
    writes += [UNWEIGHTED] if "weight" in multipliers else []
    rows = rows.derive({OUTCOME: Derived((*amounts, *by_claim), lambda batch: by_outcome(capped(batch)).key + 0.0)})
    rows = rows.extend(compute, [*amounts, *multipliers, *signs, *by_claim], writes)
    rows = rows.derive({"count": Derived((*amounts, "count") if "count" in multipliers else amounts, count)})
    if "weight" not in multipliers:
        return rows.derive({"cases": Derived(("count",), lambda batch: batch["count"])})
    return rows.derive({"cases": Derived(("count", "weight"), lambda batch: batch["count"] * batch["weight"])})


def _cap(book: Book, settings: Settings) -> float | None:
    """As an amount. A percentile of no losses caps nothing."""
    if book.joined and book.joined.cap:
        return book.joined.cap
    if not isinstance(settings.cap, str):
        return settings.cap
    sizes = Sizes("actual", "weight" if settings.weight else None)
    (cap,) = sizes.percentiles(book.rows, [float(settings.cap.removesuffix("%")) / 100])
    return cap if cap < np.inf else None


def _spreads(
    rows: Rows, expected: Mapping[str, float], ledger: str, has_scores: bool
) -> tuple[dict[str, Residuals], str | None]:
    """The residuals behind each column of spread, and the key of the model that fits closest.

    A model's bands take its own residuals, and a score's those of a flat rate. Segments take the closest model's.
    """
    names = "exposure", "actual", ledger
    exposure, total, in_ledger = WHOLE.totals(rows, names, lambda batch: [batch[name] for name in names])[:, 0]
    totals: dict[str | None, float] = dict([*expected.items(), *([(None, exposure)] if has_scores else [])])
    fits = [Residuals.at_level("actual", key, total, amount) for key, amount in totals.items()]
    closest = fits[0].key
    if len(fits) > 1:
        reads = unique(*(fit.reads for fit in fits))
        closest = fits[WHOLE.totals(rows, reads, lambda batch: [fit.spread(batch) for fit in fits]).argmin()].key
    spreads = {spread_column(fit.key): fit for fit in fits}
    if ledger != "actual":
        spreads["uncapped spread"] = Residuals.at_level(ledger, closest, in_ledger, totals[closest])
    return spreads, closest


def _with_spreads(rows: Rows, spreads: Mapping[str, Residuals]) -> Rows:
    return rows.derive({name: Derived(each.reads, each.spread) for name, each in spreads.items()})


def _poisson_size(rows: Rows) -> float:
    """The mean weight of a claim, or 1 if the claims are frequencies that their weights turn back into counts."""

    def visit(batch: Batch) -> Floats:
        fractional = [not are_whole(batch[name]) for name in (UNWEIGHTED, "actual")]
        return np.array([*fractional, (batch["actual"] * batch["weight"]).sum(), batch["actual"].sum()])

    as_given, weighted, squares, total = rows.total(visit, [UNWEIGHTED, "actual", "weight"])
    are_rates = as_given and not weighted
    return 1.0 if are_rates or not total > 0 else float(squares / total)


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
