"""Whether the predictions and the factors are still spread as they were: in a baseline, or in an early period."""

from collections.abc import Iterator, Sequence
from typing import Self

from riskrank.exhibits.common.exhibit import Exhibit, Need
from riskrank.exhibits.common.findings import Finding, first_few, note, passed, warning
from riskrank.exhibits.common.result import Result
from riskrank.exhibits.common.tables import ResultTable, row_of
from riskrank.exhibits.common.view import View
from riskrank.exhibits.mix import Mix, Watched, stored_mix, watched_factors, watched_prediction
from riskrank.exhibits.monitoring import drift_blocks
from riskrank.exhibits.monitoring.period_mix import PeriodMix, first_large_enough
from riskrank.exhibits.monitoring.shifts import MixEffect, Shift, Size, Trend, mix_effect, shift_of
from riskrank.inputs.labels import MISSING
from riskrank.portfolio.portfolio import Portfolio
from riskrank.portfolio.thresholds import DRIFT
from riskrank.ranking.rows import Floats
from riskrank.report.blocks import Block, Section

_MOST_CELLS = 200_000
"""Of periods by levels. Beyond it, a factor is compared only over the whole file."""


class Drift(Exhibit):
    needs = (
        Need(lambda portfolio: portfolio.baseline or portfolio.book.period, "There is no --baseline or --period."),
    )

    drift: list[Shift] = []
    reference_period: str | None = None
    """What the periods are compared with, when there is no baseline."""
    not_compared: list[str] = []
    """The columns whose bands the baseline lacks."""
    mix_effects: list[MixEffect] = []
    trends: list[Trend] = []

    @classmethod
    def compute(cls, portfolio: Portfolio, result: Result) -> Self:
        periods = PeriodMix(portfolio, portfolio.book.period) if portfolio.book.period else None
        trends = [
            Trend(
                periods.names[at],
                totals.size.cases,
                totals.exposure,
                dict(zip(result.models, totals.mean_predictions, strict=True)),
            )
            for at, totals in (periods.totals if periods else {}).items()
            if periods
        ]
        if portfolio.baseline:
            return cls._against_baseline(portfolio, result[Mix], periods).replace(trends=trends)
        assert periods
        first = first_large_enough({at: totals.size.cases for at, totals in periods.totals.items()}, periods.names)
        if first is None:
            return cls(trends=trends)
        watched = [watched_prediction(model, periods.deciles(model, first)) for model in portfolio.models]
        watched = _few_enough([*watched, *_factors(portfolio)], periods)
        shifts: list[Shift] = []
        for each, exposure in zip(watched, periods.exposure(watched), strict=True):
            then = _by_level(each.levels, exposure[first])
            shifts += _by_period(each.key, each.levels, exposure, periods, then, periods.totals[first].size)
        return cls(_flagged(shifts), periods.names[first], trends=trends)

    @classmethod
    def _against_baseline(cls, portfolio: Portfolio, now: Mix, periods: PeriodMix | None) -> Self:
        baseline: Result = portfolio.baseline
        then, watched = stored_mix(baseline), _watched_again(portfolio, now)
        assert then.mix_size
        assert now.mix_size
        watched = _few_enough(watched, periods) if periods else []
        by_period = dict(zip((each.key for each in watched), periods.exposure(watched) if periods else (), strict=True))
        shifts, effects, lacking = [], [], []
        for later in now.mix:
            key, size, exposure = (later.column, later.is_prediction), now.mix_size, later.exposure
            name = baseline.counterpart(later.column) if later.is_prediction else later.column
            earlier = then.spread(name, is_prediction=later.is_prediction)
            if not any(later.exposure):
                continue
            if not earlier or earlier.bands != later.bands or not any(earlier.exposure):
                lacking.append(later.column)
                continue
            if periods and key in by_period:  # Only these take in the periods that have no outcome yet.
                size, exposure = periods.whole, by_period[key].sum(axis=0).tolist()
            before, after = _by_level(earlier.levels, earlier.exposure), _by_level(later.levels, exposure)
            shifts.append(shift_of(*key, None, before, after, (then.mix_size, size)))
            if periods and key in by_period:
                shifts += _by_period(key, later.levels, by_period[key], periods, before, then.mix_size)
            for model in () if later.is_prediction else portfolio.rated_models:
                expected = earlier.expected.get(baseline.counterpart(model.name))
                if (effect := mix_effect(earlier.levels, earlier.exposure, expected, after)) is not None:
                    effects.append(MixEffect(model.name, later.column, effect))
        return cls(_flagged(shifts), None, lacking, effects)

    @property
    def reference(self) -> str:
        return self.reference_period or "the baseline"

    def findings(self, result: Result) -> Iterator[Finding]:
        by_column: dict[tuple[str, bool], list[Shift]] = {}
        for shift in self.drift:
            by_column.setdefault((shift.column, shift.is_prediction), []).append(shift)
        for (column, is_prediction), shifts in by_column.items():
            is_said_by_label = is_prediction and (column, False) in by_column  # A grade that is also the prediction.
            if (flagged := [shift for shift in shifts if shift.flagged]) and not is_said_by_label:
                yield self._moved(column, is_prediction, flagged)
            if not is_prediction and shifts[0].period is None and shifts[0].new_levels + shifts[0].vanished_levels:
                yield _changed_levels(shifts[0])
        if self.drift and not any(shift.flagged for shift in self.drift):
            yield passed("factor_drift", None, f"No prediction or factor has clearly drifted from {self.reference}.")
        if self.not_compared:
            message = f"The baseline holds no bands for {first_few(self.not_compared)}, so their drift is not measured."
            yield note(
                "baseline_lacks", None, message, "Validate the baseline's data again with those columns, and save it."
            )

    def sentence(self, result: Result) -> str | None:
        if self.reference_period or not self.drift:
            return None
        worst = sorted((shift for shift in self.drift if shift.flagged), key=lambda shift: -shift.psi)
        drifted = list(dict.fromkeys(shift.column for shift in worst))
        return (
            f"Since the baseline, the mix has drifted in {first_few(drifted)}."
            if drifted
            else "The mix is as in the baseline."
        )

    def sections(self, view: View) -> Iterator[Section]:
        blocks: list[Block] = [*drift_blocks.shift_blocks(view, self.drift, self.reference, DRIFT.least)]
        blocks += [*drift_blocks.trend_blocks(view, self.trends), *drift_blocks.effect_blocks(self.mix_effects)]
        yield Section("Drift", f"Whether the predictions and the factors are spread as in {self.reference}.", blocks)

    def tables(self, view: View) -> dict[str, ResultTable]:
        by_period = [shift for shift in self.drift if shift.period is not None]
        whole = [shift for shift in self.drift if shift.period is None]
        bands = (row_of(band, column=shift.column, period=shift.period) for shift in self.drift for band in shift.bands)
        trends = (
            {"model": model, "period": trend.period, "exposure": trend.exposure, "mean_prediction": mean}
            for trend in self.trends
            for model, mean in trend.mean_predictions.items()
        )
        return {
            "drift": ResultTable(
                map(row_of, by_period or whole),
                lambda: [drift_blocks.psi_chart(by_period or whole, self.reference)] if self.drift else [],
                ("column", "period", "psi", "flagged"),
            ),
            "drift_overall": ResultTable(map(row_of, whole if by_period else []), "psi"),
            "drift_bands": ResultTable(bands, "share"),
            "mix_effects": ResultTable(map(row_of, self.mix_effects), "effect"),
            "trends": ResultTable(trends, lambda: drift_blocks.trend_charts(view, self.trends)),
        }

    def _moved(self, column: str, is_prediction: bool, flagged: Sequence[Shift]) -> Finding:
        worst = max(flagged, key=lambda shift: shift.psi)
        periods, move = [shift.period for shift in flagged if shift.period], worst.largest_move
        when = f" in {first_few(periods)}" if periods else ""
        psi = f"up to {worst.psi:.2f}" if len(periods) > 1 else f"{worst.psi:.2f}"
        subject = f"The predictions of {column} have" if is_prediction else f"The mix of {column} has"
        message = (
            f"{subject} shifted from {self.reference}{when} (PSI {psi}). "
            f'Most of all, "{move.band}" went from {move.reference_share:.0%} to {move.share:.0%}.'
        )
        code = "factor_drift" if not is_prediction else "period_shift" if periods else "prediction_drift"
        return warning(
            code, column if is_prediction else None, message, "Find out if the business or the data changed."
        )


def _factors(portfolio: Portfolio) -> list[Watched]:
    """On the book's own columns."""
    columns = {factor.name: factor.column for factor in portfolio.book.segments}
    return [
        Watched(factor.name, columns[factor.name] if factor.bands else factor.column, factor.levels or (), factor.bands)
        for factor in watched_factors(portfolio)
    ]


def _watched_again(portfolio: Portfolio, now: Mix) -> list[Watched]:
    """The predictions on the bands that the whole file was given, and the factors."""
    spreads = {model: now.spread(model.name, is_prediction=True) for model in portfolio.models}
    return [
        *(watched_prediction(model, own.bands) for model, own in spreads.items() if own and own.bands),
        *_factors(portfolio),
    ]


def _few_enough(watched: Sequence[Watched], periods: PeriodMix) -> list[Watched]:
    return [each for each in watched if each.is_prediction or len(each.levels) * len(periods.names) <= _MOST_CELLS]


def _by_level(levels: Sequence[str], exposure: Sequence[float]) -> dict[str, float]:
    return dict(zip(levels, exposure, strict=True))


def _by_period(
    key: tuple[str, bool],
    levels: Sequence[str],
    exposure: Floats,
    periods: PeriodMix,
    then: dict[str, float],
    size: Size,
) -> Iterator[Shift]:
    for at, totals in periods.totals.items():
        yield shift_of(*key, periods.names[at], then, _by_level(levels, exposure[at]), (size, totals.size))


def _flagged(shifts: Sequence[Shift]) -> list[Shift]:
    """A flag needs size, and evidence that allows for the number of columns and periods."""
    alpha = DRIFT.alpha / max(len(shifts), 1)
    return [
        shift.replace(
            flagged=shift.period != MISSING and (shift.p or 0.0) < alpha and shift.beyond_chance >= DRIFT.least
        )
        for shift in shifts
    ]


def _changed_levels(shift: Shift) -> Finding:
    parts = {"New since the baseline": shift.new_levels, "No longer there": shift.vanished_levels}
    listed = " ".join(f"{heading}: {first_few(levels)}." for heading, levels in parts.items() if levels)
    return note("levels_changed", None, f"The levels of {shift.column} have changed. {listed}")
