"""Realised loss given default, or conversion factors, against their estimates."""

from collections.abc import Iterator
from typing import Self

import numpy as np

from riskrank.exhibits.common.exhibit import OUTCOME, RATES, Exhibit, Need, PerModel
from riskrank.exhibits.common.findings import Finding, first_few, in_words, passed, warning
from riskrank.exhibits.common.result import Result
from riskrank.exhibits.common.tables import ResultTable, row_of, rows_by_model
from riskrank.exhibits.common.view import View, estimates, labels
from riskrank.exhibits.credit.backtests import (
    Tested,
    against_initial,
    fall_findings,
    ignored_options,
    is_below,
    report_of_tests,
    table_of_tests,
    unweighted_note,
)
from riskrank.exhibits.credit.pool_blocks import pools_chart, pools_tables, segments_map, segments_table
from riskrank.exhibits.credit.pools import SEGMENT_NAMES, LgdReview, pooling_of
from riskrank.exhibits.ranking import Ranking
from riskrank.inference.estimates import Estimates
from riskrank.inference.study import OUTCOME as OUTCOME_COLUMN
from riskrank.inference.study import Study
from riskrank.measures.lgd import GENERALISED_AUC, NO_T
from riskrank.measures.lorenz import NORMALIZED_GINI
from riskrank.portfolio.portfolio import Model, Portfolio
from riskrank.portfolio.thresholds import ADJUSTED_TEST
from riskrank.ranking.rows import Batch
from riskrank.report.blocks import Block, Figure, ReportTable, Section
from riskrank.report.formats import FINE, FRACTION, P_VALUE

_TESTS = {
    "t": "t-test, portfolio",
    "reference_auc": "Fall in the generalised AUC",
    "reference_auc_on_pools": "Fall in the generalised AUC on the pools",
}


class Lgd(Exhibit):
    needs = (OUTCOME, Need(lambda portfolio: portfolio.target.kind == "shares", "The target is not LGD."), RATES)

    lgd: PerModel[LgdReview] = {}

    @classmethod
    def compute(cls, portfolio: Portfolio, result: Result) -> Self:
        captured = _by_balance(portfolio)
        return cls({model.name: _review(portfolio, model, captured) for model in portfolio.rated_models})

    def findings(self, result: Result) -> Iterator[Finding]:
        for model, review in self.lgd.items():
            if not ignored_options(result.settings):
                yield from _too_low(model, review)
            forms = {
                "generalised AUC": (result[Ranking].measures[model]["generalised_auc"], review.tests["reference_auc"]),
                "generalised AUC on the pools": (review.auc_on_pools, review.tests["reference_auc_on_pools"]),
            }
            yield from fall_findings(model, forms)
        yield from unweighted_note(result.settings, "The tables of pools and segments, and the t-tests,")

    def sentence(self, result: Result) -> str | None:
        model = next(iter(self.lgd))
        whole = self.lgd[model].portfolio
        if whole.p is None or ignored_options(result.settings):
            return None
        auc = result[Ranking].measures[model]["generalised_auc"]
        return (
            f"Realised LGD averages {whole.realised:.1%} against {whole.estimated:.1%} from {model} (t-test, p "
            f"{P_VALUE.text(whole.p)}), whose generalised AUC is {in_words(auc)}."
        )

    def sections(self, view: View) -> Iterator[Section]:
        blocks: list[Block] = []
        for at, (model, review) in enumerate(self.lgd.items()):
            blocks += [
                Figure(chart, is_detail=at > 0)
                for chart in (pools_chart(view, model, review), segments_map(model, review))
            ]
            blocks += [*pools_tables(view, model, review, is_detail=at > 0), segments_table(model, review)]
        blocks += [self._ranking_table(view), report_of_tests(self._tests(view.result), _TESTS)]
        yield Section("Pools and tests", "Estimates are tested against the values that were realised.", blocks)

    def tables(self, view: View) -> dict[str, ResultTable]:
        reviews = self.lgd.items()
        segments = (
            {"model": model, "estimated": estimated, "realised": realised, "facilities": count}
            for model, review in reviews
            for estimated, row in zip(SEGMENT_NAMES, review.segments, strict=True)
            for realised, count in zip(SEGMENT_NAMES, row, strict=True)
        )
        measures = (
            row_of(figure, model=model, measure=name)
            for model, review in reviews
            for name, figure in (
                ("generalised_auc_on_pools", review.auc_on_pools),
                ("loss_capture", review.loss_capture),
            )
        )
        gains = (
            row_of(review.loss_capture_gain, model=model, against=view.result.champion, measure="loss_capture")
            for model, review in reviews
            if review.loss_capture_gain
        )
        return {
            "pools": ResultTable(
                rows_by_model({model: [*review.pools, review.portfolio] for model, review in reviews}),
                lambda: [pools_chart(view, *each) for each in reviews],
            ),
            "lgd_segments": ResultTable(segments, lambda: [segments_map(*each) for each in reviews]),
            "measures": ResultTable(measures),
            "comparisons": ResultTable(gains),
            "tests": table_of_tests(self._tests(view.result)),
        }

    def _tests(self, result: Result) -> dict[str, dict[str, Tested]]:
        of_a_score = {"t": Tested.not_run("The model states no LGD.")}
        return {model: self.lgd[model].tests if model in self.lgd else of_a_score for model in result.models}

    def _ranking_table(self, view: View) -> ReportTable:
        reviews, measures = self.lgd.values(), view.result[Ranking].measures
        on_pools = [review.auc_on_pools if review.auc_on_pools.value is not None else None for review in reviews]
        columns = [
            labels("Model", self.lgd),
            estimates("Generalised AUC", [measures[model]["generalised_auc"] for model in self.lgd], FINE),
            estimates("On the pools", on_pools, FINE),
            estimates("Loss capture", [review.loss_capture for review in reviews], FRACTION),
            estimates("Its gain", [review.loss_capture_gain for review in reviews], FRACTION._replace(signed=True)),
        ]
        basis = "balance" if view.result.settings.balance else "count, since no --balance was given"
        notes = [
            "A generalised AUC of 0.5 is no ranking. It classes estimates and outcomes into 12 segments, or on the "
            "pools cuts outcomes at the pools' estimates.",
            f"Loss capture is the share of the best possible ranking of loss that a model achieves, by {basis}.",
        ]
        return ReportTable("Ranking of LGD", columns, notes)


def _by_balance(portfolio: Portfolio) -> Estimates:
    """Loss capture is the normalized Gini with each facility weighted by its balance."""
    if not portfolio.settings.balance:
        return portfolio.whole

    def weighted(batch: Batch) -> Batch:
        balance = np.maximum(batch["balance"], 0)
        return {"count": batch["count"] * (balance > 0)} | {
            name: batch[name] * balance for name in ("actual", "exposure")
        }

    amounts, keys = ["actual", "exposure", "count"], {model.key: model.name for model in portfolio.models}
    rows = portfolio.rows.extend(weighted, [*amounts, "balance"], amounts)
    study = Study(rows.select([*portfolio.unit_columns, OUTCOME_COLUMN, *keys]), portfolio.conventions)
    champion, *challengers = keys
    pairs = [(key, champion, NORMALIZED_GINI) for key in challengers]
    return Estimates(study.run({key: [NORMALIZED_GINI] for key in keys}, names=keys), pairs, portfolio.grouped)


def _review(portfolio: Portfolio, model: Model, captured: Estimates) -> LgdReview:
    pooling = pooling_of(portfolio, model)
    whole, on_pools, baseline = pooling.portfolio.stored(), pooling.auc_on_pools, portfolio.baseline
    tests = {
        "t": Tested(whole.t, whole.p, cautious_p=whole.cautious_p, reason=NO_T if whole.t is None else None),
        "reference_auc": against_initial(
            portfolio,
            model,
            portfolio.figure(model, GENERALISED_AUC),
            lambda name: baseline[Ranking].measures[name]["generalised_auc"],
        ),
        "reference_auc_on_pools": against_initial(
            portfolio, model, on_pools, lambda name: baseline[Lgd].lgd[name].auc_on_pools
        ),
    }
    gain = None if model is portfolio.models[0] else portfolio.gain(model, NORMALIZED_GINI, captured)
    return LgdReview(*pooling, portfolio.figure(model, NORMALIZED_GINI, captured), gain, tests)


def _too_low(model: str, review: LgdReview) -> Iterator[Finding]:
    """One finding: the portfolio's gap if that is clear, and otherwise its pools'."""
    whole, low = review.portfolio, [pool for pool in review.pools if pool.status == "red" and pool.is_material]
    if is_below(whole.cautious_p, ADJUSTED_TEST.alpha) and whole.is_material:
        message = (
            f"Realised LGD is clearly above the estimates of {model}: {whole.gap_in_words}, with t = {whole.t:.2f}."
        )
        if low:
            message += f" Among its pools, the gap is clear for {first_few([pool.pool for pool in low])}."
        advice = "Find out whether these defaults fell in a downturn or are of a new kind, and review the estimates."
        yield warning("lgd_too_low", model, message, advice, whole.excess)
    elif low:
        named = first_few([f"{pool.pool} ({pool.gap_in_words})" for pool in low])
        message = (
            f"Realised LGD is above the estimates of {model} where {review.pooled_by} is {named}, by the t-test at "
            f"{ADJUSTED_TEST.alpha:.0%} adjusted for the number of pools."
        )
        yield warning(
            "pool_lgd_too_low", model, message, "Review the estimates there.", sum(pool.excess for pool in low)
        )
    elif whole.p is not None:
        yield passed("lgd_too_low", model, "Realised LGD is not clearly above the estimates, overall or in any pool.")
