"""Where a challenger loses: its paired gain over the champion in each level, period or fold."""

from collections.abc import Iterator, Mapping
from typing import Self

import numpy as np

from riskrank.exhibits.common.exhibit import CHALLENGER, OUTCOME, Exhibit, Need, PerModel
from riskrank.exhibits.common.findings import Finding, first_few, passed, warning
from riskrank.exhibits.common.result import Result
from riskrank.exhibits.common.tables import ResultTable, row_of
from riskrank.exhibits.common.view import View, difference_cell, labels, numbers
from riskrank.exhibits.ranking import Ranking
from riskrank.inference.multiplicity import holm
from riskrank.measures.catalogue import catalogue
from riskrank.portfolio import thresholds
from riskrank.portfolio.portfolio import Portfolio
from riskrank.portfolio.thresholds import CHALLENGER_LOSES
from riskrank.records import Difference
from riskrank.report import formats
from riskrank.report.blocks import MARKS, Block, Column, Figure, ReportTable, Section
from riskrank.report.drawing import Axis, Chart, Series, marker_pen

_MOST_SHOWN = 25


class Gain(Difference, kw_only=True):
    """In the ranking measure, over the champion, within one level."""

    is_tested: bool
    """Whether the level has enough claims to be flagged."""
    loses: bool


class Gains(Exhibit):
    needs = (
        OUTCOME,
        CHALLENGER,
        Need(lambda portfolio: portfolio.factors or portfolio.book.period, "Neither --by nor --period was given."),
    )

    gains: PerModel[dict[str, dict[str, Gain]]] = {}
    """For each challenger, by column and then by level."""

    @classmethod
    def compute(cls, portfolio: Portfolio, result: Result) -> Self:
        period, measure = portfolio.book.period, catalogue()[portfolio.target.ranking]
        factors = [*portfolio.factors, *filter(None, [period])]
        by_name = dict(zip(factors, portfolio.estimate(portfolio.level_measures, by=factors), strict=True))
        levels = {
            (factor.name, (factor.levels or ())[at]): (estimates, at)
            for factor, estimates in by_name.items()
            for at in np.flatnonzero(estimates.study.totals.units).tolist()
        }
        large = {
            key
            for key, (estimates, at) in levels.items()
            if estimates.study.totals.events[at] >= thresholds.LEAST_EVENTS_IN_A_PART
        }
        found: dict[str, dict[str, dict[str, Gain]]] = {}
        for model in portfolio.models[1:]:
            gains = {key: portfolio.gain(model, measure, *place) for key, place in levels.items()}
            tested = {key: gain for key, gain in gains.items() if key in large and gain.p is not None}
            losing = _clear_losses(tested)
            for (column, level), gain in gains.items():
                own = Gain(**gain.fields(), is_tested=(column, level) in tested, loses=(column, level) in losing)
                found.setdefault(model.name, {}).setdefault(column, {})[level] = own
        return cls(found)

    def findings(self, result: Result) -> Iterator[Finding]:

        overall = {model: own[result.ranking].value or 0.0 for model, own in result[Ranking].measures.items()}
        for model, columns in self.gains.items():
            if overall[model] < overall[result.champion]:  # Then the verdict says that it loses.
                continue
            gains = [(column, level, gain) for column, levels in columns.items() for level, gain in levels.items()]
            lost = sorted((gain.value, f"{column} is {level}") for column, level, gain in gains if gain.loses)
            if lost:
                where = first_few([f"{name} ({result.ranking_words} {value:+.3f})" for value, name in lost])
                message = f"{model} ranks clearly worse than {result.champion} where {where}."
                yield warning(
                    "challenger_loses", model, message, f"Find what {result.champion} knows about these rows."
                )
            elif any(gain.is_tested for *_, gain in gains):
                message = f"In no level or period does it rank clearly worse than {result.champion}."
                yield passed("challenger_loses", model, message)

    def sections(self, view: View) -> Iterator[Section]:
        blocks: list[Block] = []
        for column, models in self._by_column().items():
            has_loss = any(gain.loses for levels in models.values() for gain in levels.values())
            is_in_view = has_loss or column == view.result.scope.factors.period or len(self._by_column()) == 1
            blocks += [Figure(chart, is_detail=not is_in_view) for chart in _charts(view, column, models)]
            blocks.append(_table(view, column, models))
        lead = "A gain overall can hide a loss in one place. Both models are judged on the same rows of each level."
        yield Section("Where the challenger loses", lead, blocks)

    def tables(self, view: View) -> dict[str, ResultTable]:
        rows = (
            row_of(gain, model=model, against=view.result.champion, factor=column, level=level)
            for model, columns in self.gains.items()
            for column, levels in columns.items()
            for level, gain in levels.items()
        )
        columns = self._by_column().items()
        return {"gains": ResultTable(rows, lambda: [one for each in columns for one in _charts(view, *each)])}

    def _by_column(self) -> dict[str, dict[str, dict[str, Gain]]]:
        columns = next(iter(self.gains.values()), ())
        return {column: {model: own[column] for model, own in self.gains.items()} for column in columns}


def _clear_losses(gains: Mapping[tuple[str, str], Difference]) -> set[tuple[str, str]]:
    """One-sided tests, with Holm's correction over the levels of all the columns."""
    alpha, least = CHALLENGER_LOSES
    figures = {key: (gain.value or 0.0, gain.p or 0.0) for key, gain in gains.items()}
    adjusted = holm([p / 2 if value < 0 else 1 - p / 2 for value, p in figures.values()])
    return {key for key, p in zip(figures, adjusted, strict=True) if p < alpha and figures[key][0] <= -least}


def _shown(view: View, models: Mapping[str, Mapping[str, Gain]]) -> tuple[list[str], str]:
    """In their own order: the levels where a challenger loses, then the most precise."""
    levels = next(iter(models.values()))
    if view.medium == "workbook" or len(levels) <= _MOST_SHOWN:
        return list(levels), ""
    lost = {level for own in models.values() for level, gain in own.items() if gain.loses}
    kept = sorted(
        levels, key=lambda level: (level not in lost, not levels[level].is_tested, levels[level].se or np.inf)
    )
    note = f"{_MOST_SHOWN} of {len(levels):,} levels are shown. Save as .xlsx or .json for all of them."
    return [level for level in levels if level in kept[:_MOST_SHOWN]], note


def _charts(view: View, column: str, models: Mapping[str, Mapping[str, Gain]]) -> Iterator[Chart]:
    """Levels with few claims are left out, as their intervals would squeeze the others."""
    shown = [level for level in _shown(view, models)[0] if any(own[level].is_tested for own in models.values())]
    series, step = [], min(0.24, 0.7 / len(models))
    for place, (model, levels) in enumerate(models.items()):
        at = [position + step * (place - (len(models) - 1) / 2) for position in range(len(shown))]
        figures = ([getattr(levels[level], end) for level in shown] for end in ("value", "low", "high"))
        series.append(Series(model, marker_pen(view.result.models.index(model), 0), at, *figures))
    if shown:
        yield Chart(
            f"Gain over {view.result.champion} by {column}",
            "Below 0 the champion ranks better. A 95% interval that holds 0 is no evidence either way.",
            Axis(column, labels=shown),
            Axis(f"Gain in {view.result.ranking_words}"),
            series,
            rule=0,
            sideways=column != view.result.scope.factors.period,
        )


def _table(view: View, column: str, models: Mapping[str, Mapping[str, Gain]]) -> ReportTable:
    (shown, note), columns = _shown(view, models), []
    for model, levels in models.items():
        cells = [difference_cell(view.result.ranking, levels[level]) for level in shown]
        marked = [
            cell._replace(status="red") if levels[level].loses else cell
            for level, cell in zip(shown, cells, strict=True)
        ]
        p = numbers(f"p of {model}" if len(models) > 1 else "p", [levels[level].p for level in shown], formats.P_VALUE)
        columns += [Column(model, marked), p]
    has_loss = any(levels[level].loses for levels in models.values() for level in shown)
    notes = [note, f"{MARKS['red']} is a clear loss, allowing for the number of levels." * has_loss]
    title = f"Gain in {view.result.ranking_words} over {view.result.champion}, by {column}"
    return ReportTable(title, [labels(column, shown), *columns], notes, is_detail=True)
