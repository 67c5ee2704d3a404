"""Each value of the split apart: the training rows, the holdout and any others."""

import re
from collections.abc import Iterator, Mapping
from typing import Self

import numpy as np

from riskrank.exhibits.common.exhibit import OUTCOME, Exhibit, Need, PerModel
from riskrank.exhibits.common.findings import Finding, note, passed, warning
from riskrank.exhibits.common.result import Result
from riskrank.exhibits.common.scope import Totals, totals_at
from riskrank.exhibits.common.tables import ResultTable, estimate_cells, row_of
from riskrank.exhibits.common.view import LEVEL, View, difference_cell, estimates, labels, measure_style, numbers
from riskrank.exhibits.mix import Watched, watched_prediction
from riskrank.exhibits.monitoring.period_mix import PeriodMix
from riskrank.exhibits.monitoring.shifts import shift_of
from riskrank.exhibits.ranking import Ranking
from riskrank.inference.estimates import Estimates, gap_between
from riskrank.inputs.book import Factor
from riskrank.inputs.checks.tally import keep
from riskrank.portfolio import thresholds
from riskrank.portfolio.by_level import levels_in
from riskrank.portfolio.portfolio import Portfolio
from riskrank.records import Difference, Estimate, Record, Value
from riskrank.report import formats
from riskrank.report.blocks import Block, Column, Number, ReportTable, Section

_NAME_OF_TRAINING = re.compile(r"(?i)(train|dev|fit|build|learn|in.?sample)")


class Sample(Record):
    totals: Totals
    measures: dict[str, Estimate]
    psi: Value
    """Of the predictions, against the training sample."""


class Training(Record):
    totals: Totals
    measures: dict[str, Estimate]
    gap: dict[str, Difference]
    """Training minus holdout."""
    sample: str | None = None
    """The one that is named like training, or else the largest. Format 1 pooled all but the holdout."""


class Samples(Exhibit):
    needs = (OUTCOME, Need(lambda portfolio: portfolio.settings.split, "No --split column was given."))

    training: PerModel[Training]
    samples: PerModel[dict[str, Sample]] = {}
    """The training sample first and the holdout last."""
    sample_psi: dict[str, dict[str, float]] = {}
    """By factor, and then by sample."""

    @classmethod
    def compute(cls, portfolio: Portfolio, result: Result) -> Self:
        split = portfolio.book.samples
        if portfolio.training is None or not split:
            return cls({})
        names, studied = split.levels or (), _estimates_by_sample(portfolio, split)
        first, *_, holdout = studied
        of_models, of_factors = _psi(portfolio, split, first)
        samples, training = {}, {}
        for model in portfolio.models:
            samples[model.name] = own = {
                names[at]: Sample(
                    result.scope.totals if at == holdout else totals_at(found.study),
                    {each.name: portfolio.figure(model, each, found) for each in portfolio.level_measures},
                    of_models.get(model.name, {}).get(names[at]),
                )
                for at, found in studied.items()
            }
            trained, held = own[names[first]], own[names[holdout]]
            freedom = 2 + min(trained.totals.events, held.totals.events)
            gaps = {name: gap_between(each, held.measures[name], freedom) for name, each in trained.measures.items()}
            training[model.name] = Training(trained.totals, trained.measures, gaps, names[first])
        return cls(training, samples, of_factors)

    def findings(self, result: Result) -> Iterator[Finding]:
        if not self.training:
            yield note("no_training", None, "Every row is in the holdout, so there is no training figure.")
        alpha, least = thresholds.TRAINING_GAP
        for model, training in self.training.items():
            gap, trained = training.gap[result.ranking], training.measures[result.ranking].value
            if gap.p is None or gap.value is None or trained is None:
                continue
            if gap.p / 2 < alpha and gap.value >= least:
                where = f"where {result.settings.split} is {training.sample}"
                figures = f"{trained:.3f} {where} but {trained - gap.value:.3f} on the holdout"
                advice = "The model is probably overfitted. Quote the holdout figure only."
                yield warning("training_gap", model, f"The {result.ranking_words} of {model} is {figures}.", advice)
            else:
                yield passed("training_gap", model, "It ranks the holdout about as well as the training rows.")

    def sections(self, view: View) -> Iterator[Section]:
        blocks: list[Block] = [_sample_table(view, self.samples)] if self.samples else []
        blocks += [_gap_table(view, model, own, is_detail=bool(self.samples)) for model, own in self.training.items()]
        if self.sample_psi:
            blocks.append(_psi_table(self.sample_psi))
        lead = "Every other figure is of the holdout alone. A model that does much better in training has learnt noise."
        yield Section("Training and holdout", lead, blocks)

    def tables(self, view: View) -> dict[str, ResultTable]:
        gaps = (
            row_of(gap, model=model, measure=name, training=own.measures[name].value)
            for model, own in self.training.items()
            for name, gap in own.gap.items()
        )
        samples = (
            row_of(sample, model=model, sample=name)
            | {heading: cell for each in sample.measures.items() for heading, cell in estimate_cells(*each).items()}
            for model, own in self.samples.items()
            for name, sample in own.items()
        )
        shifts = (
            {"factor": factor, "sample": name, "psi": psi}
            for factor, own in self.sample_psi.items()
            for name, psi in own.items()
        )
        return {
            "samples": ResultTable(samples, view.target.leading[0]),
            "sample_psi": ResultTable(shifts, "psi"),
            "training_gaps": ResultTable(gaps),
        }


def _estimates_by_sample(portfolio: Portfolio, split: Factor) -> dict[int, Estimates]:
    """By the position of each sample that has rows: the training sample first and the holdout last."""
    rows, levels, names = portfolio.training, levels_in(split), split.levels or ()
    assert rows
    held, sizes = (levels.totals(each, ["count"], lambda batch: [batch["count"]])[0] for each in (portfolio.rows, rows))
    others = [at for at, size in enumerate(sizes) if size]
    first = max(others, key=lambda at: (bool(_NAME_OF_TRAINING.match(names[at])), sizes[at]))

    def estimated(at: int) -> Estimates:
        own = rows if len(others) == 1 else keep(rows, lambda batch: np.equal(levels.of(batch), at))
        return portfolio.estimate_on(own, portfolio.level_measures)

    return {at: estimated(at) for at in dict.fromkeys([first, *others])} | {int(held.argmax()): portfolio.whole}


def _psi(portfolio: Portfolio, split: Factor, first: int) -> tuple[dict[str, dict[str, float]], ...]:
    """Of each model's predictions and of each factor, in every other sample against the first."""
    mix, names = PeriodMix(portfolio, split), split.levels or ()
    if first not in mix.totals:
        return {}, {}
    watched = [watched_prediction(model, mix.deciles(model, first)) for model in portfolio.models]
    watched += [
        Watched(banded.name, given.column, banded.levels or (), banded.bands)
        for given, banded in zip(portfolio.book.segments, portfolio.factors, strict=True)
    ]
    of_models: dict[str, dict[str, float]] = {}
    of_factors: dict[str, dict[str, float]] = {}
    for each, exposure in zip(watched, mix.exposure(watched), strict=True):
        shares = [dict(zip(each.levels, own, strict=True)) for own in exposure.tolist()]
        (of_models if each.is_prediction else of_factors)[each.name] = {
            names[at]: shift_of(
                each.name, False, None, shares[first], shares[at], (mix.totals[first].size, own.size)
            ).psi
            for at, own in mix.totals.items()
            if at != first
        }
    return of_models, of_factors


def _sample_table(view: View, samples: Mapping[str, Mapping[str, Sample]]) -> ReportTable:
    models, names, rows = zip(*((model, *each) for model, own in samples.items() for each in own.items()), strict=True)
    measures = [view.target.leading[0], LEVEL]
    columns = [
        labels("Model", models),
        labels(str(view.result.settings.split), names),
        numbers(view.words.exposure, [row.totals.exposure for row in rows]),
        numbers(view.words.actual, [row.totals.actual for row in rows]),
        *(estimates(view.label(name), [row.measures[name] for row in rows], formats.FRACTION) for name in measures),
        numbers("PSI", [row.psi for row in rows], formats.FRACTION),
    ]
    notes = [f"The holdout is {names[-1]}. PSI is of the predictions, against {names[0]}.", *view.formulas(measures)]
    return ReportTable("Each sample", columns, notes, keys=2)


def _psi_table(factors: Mapping[str, Mapping[str, float]]) -> ReportTable:
    samples = next(iter(factors.values()))
    columns = [numbers(name, [own[name] for own in factors.values()], formats.FRACTION) for name in samples]
    return ReportTable(
        "PSI of the factors against the training sample", [labels("Factor", factors), *columns], is_detail=True
    )


def _gap_table(view: View, model: str, training: Training, *, is_detail: bool) -> ReportTable:
    trained, held, totals, words = training.measures, view.result[Ranking].measures[model], training.totals, view.words
    styles = {name: measure_style(name, [held[name]]) for name in trained}
    columns = [
        labels("Measure", map(view.label, trained)),
        Column("Training", [Number(trained[name].value, style) for name, style in styles.items()]),
        Column("Holdout", [Number(held[name].value, style) for name, style in styles.items()]),
        Column("Gap", [difference_cell(name, training.gap[name]) for name in trained]),
        numbers("p", [training.gap[name].p for name in trained], formats.P_VALUE),
    ]
    exposure, actual = (formats.in_full(amount).text(amount) for amount in (totals.exposure, totals.actual or 0.0))
    size = f"{totals.rows:,} rows, {words.exposure.lower()} {exposure}, {words.actual.lower()} {actual}"
    named = f" is {training.sample}" if training.sample else ""
    notes = [f"The gap is training minus holdout. Training{named}: {size}.", *view.formulas(trained)]
    return ReportTable(f"Training and holdout: {model}", columns, notes, is_detail=is_detail)
