"""Default rates period by period, and whether a PD holds over the long run."""

import re
from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np

from riskrank.exhibits.common.exhibit import EVENTS, OUTCOME, RATES, Exhibit, Need, PerModel
from riskrank.exhibits.common.findings import Finding, first_few, passed, warning
from riskrank.exhibits.common.result import Result
from riskrank.exhibits.common.tables import ResultTable, row_of, rows_by_model
from riskrank.exhibits.common.view import View, labels, numbers
from riskrank.exhibits.credit.backtests import (
    Tested,
    ignored_options,
    is_below,
    marks_explained,
    p_cell,
    status_column,
)
from riskrank.exhibits.credit.rating import (
    MOST_CROSSED,
    PORTFOLIO,
    Grade,
    GradeSums,
    governing_test,
    grade_columns,
    grade_sums,
    names_of,
    order_of,
    tested_grades,
)
from riskrank.inference.intervals import lower_tail
from riskrank.inputs.book import Factor
from riskrank.inputs.labels import MISSING
from riskrank.measures import credit
from riskrank.portfolio.portfolio import Model, Portfolio
from riskrank.portfolio.thresholds import ADJUSTED_TEST, LONG_RUN_PD
from riskrank.records import Record
from riskrank.report.blocks import Block, Column, Figure, ReportTable, Section
from riskrank.report.drawing import Axis, HeatMap
from riskrank.report.formats import FRACTION, RATIO
from riskrank.settings import Settings

_MOST_DRAWN = 40
_PART_OF_A_YEAR = re.compile(r"\d{4}-(Q\d|\d\d)")


class GradeInPeriod(Grade, kw_only=True):
    period: str


class History(Record):
    periods: list[GradeInPeriod]
    """Of the whole portfolio."""
    normal: Tested
    grades: list[GradeInPeriod]
    """Period by period, safest first."""
    normal_by_grade: dict[str, Tested]

    @property
    def normal_tests(self) -> list[tuple[str, Tested, list[GradeInPeriod]]]:
        """Each with its name and the periods behind it."""
        by_grade = [
            (name, test, [row for row in self.grades if row.grade == name])
            for name, test in self.normal_by_grade.items()
        ]
        return [*by_grade, (PORTFOLIO, self.normal, self.periods)]


class DefaultHistory(Exhibit):
    needs = (OUTCOME, EVENTS, RATES, Need(lambda portfolio: portfolio.book.period, "No --period was given."))

    history: PerModel[History] = {}

    @classmethod
    def compute(cls, portfolio: Portfolio, result: Result) -> Self:
        grade = portfolio.book.grade
        grade = grade if grade and len(grade.levels or ()) <= MOST_CROSSED else None
        sums = grade_sums(portfolio, grade, portfolio.book.period)
        return cls({model.name: _history(portfolio, model, grade, sums[model]) for model in portfolio.rated_models})

    def findings(self, result: Result) -> Iterator[Finding]:
        if ignored_options(result.settings):
            return
        for model, history in self.history.items():
            yield from long_run_findings(model, history)
            if result.settings.correlation and history.grades:
                yield _beyond_a_bad_year(model, history.grades, result.settings.correlation)

    def sections(self, view: View) -> Iterator[Section]:
        blocks: list[Block] = []
        for at, (model, history) in enumerate(self.history.items()):
            if history.grades:
                blocks.append(Figure(_heat_map(model, history, view.result.settings), is_detail=at > 0))
                blocks.append(_normal_table(model, history, is_detail=at > 0))
                blocks.append(_periods_table(view, f"Grades by period: {model}", history.grades, "grades and periods"))
            blocks.append(_periods_table(view, f"Defaults by period: {model}", history.periods, "periods"))
        lead = "Defaults move together, so one period says little about a long-run PD. Many periods say more."
        yield Section("Defaults over time", lead, blocks)

    def tables(self, view: View) -> dict[str, ResultTable]:
        histories = self.history.items()
        normal = (
            row_of(test, model=model, grade=name) for model, own in histories for name, test, _ in own.normal_tests
        )
        return {
            "grades_by_period": ResultTable(
                rows_by_model({model: own.grades for model, own in histories}),
                lambda: [_heat_map(model, own, view.result.settings) for model, own in histories if own.grades],
                ("model", "period", *Grade.__struct_fields__),
            ),
            "defaults_by_period": ResultTable(
                rows_by_model({model: own.periods for model, own in histories}), "observed_rate", ("model", "period")
            ),
            "normal_tests": ResultTable(normal, "p"),
        }


def _history(portfolio: Portfolio, model: Model, grade: Factor | None, sums: GradeSums) -> History:
    period, grades = portfolio.book.period, []
    assert period is not None
    if grade:
        order = order_of(portfolio, sums.obligors.sum(axis=1), sums.predicted.sum(axis=1)).listed
        sums, grades = sums.at(order), names_of(grade, order)
    kept = np.flatnonzero(sums.obligors.any(axis=0) & (np.array(period.levels) != MISSING))
    return tested_history(
        model, sums.at(np.s_[:, kept]), grades, names_of(period, kept), portfolio.settings.correlation
    )


def tested_history(
    model: Model, sums: GradeSums, grades: list[str], periods: list[str], correlation: float | None
) -> History:
    """``sums`` are by grade and period. Without grades they have one row."""
    whole, names = sums.pooled(), {"grade": [PORTFOLIO] * len(periods), "period": periods}
    by_period = tested_grades(GradeInPeriod, whole.counts(model), whole.mixed_p(model, correlation), **names)
    if not grades:
        return History(by_period, _normal(model, whole), [], {})
    cells = GradeSums(*(column.T.ravel() for column in sums)).counts(model)
    names = {"grade": grades * len(periods), "period": [period for period in periods for _ in grades]}
    correlated_p = credit.correlated_p(*cells, correlation) if correlation else None
    by_grade = {name: _normal(model, sums.at(at)) for at, name in enumerate(grades)}
    return History(
        by_period, _normal(model, whole), tested_grades(GradeInPeriod, cells, correlated_p, **names), by_grade
    )


def _normal(model: Model, periods: GradeSums) -> Tested:
    """Over a few periods the normal tail is far too thin, so a finding takes Student's."""
    test = Tested.of(lambda: credit.normal(*periods.counts(model)))
    if test.statistic is None:
        return test
    return test.replace(cautious_p=lower_tail(-test.statistic, float(np.count_nonzero(periods.obligors) - 1)))


def long_run_findings(model: str, history: History) -> Iterator[Finding]:
    """The portfolio has half of the false alarms, and the grades share the rest."""
    tests, half = history.normal_tests, LONG_RUN_PD.alpha / 2
    years = {row.period[:4] if _PART_OF_A_YEAR.fullmatch(row.period) else row.period for row in history.periods}
    if history.normal.p is None or len(years) < len(history.periods):
        return  # The months of one year share its fortunes.
    low = {
        name: excess
        for name, test, rows in tests
        if is_below(test.cautious_p, half if test is history.normal else half / len(history.normal_by_grade))
        and (excess := sum(row.excess for row in rows)) >= LONG_RUN_PD.least * sum(row.events for row in rows)
    }
    if not low:
        yield passed("long_run_pd_too_low", model, "Defaults do not exceed the PD period after period.")
        return
    stake = low.get(PORTFOLIO, sum(low.values()))
    places = first_few(["the portfolio" if name == PORTFOLIO else f"grade {name}" for name in reversed(low)])
    message = (
        f"Over {len(history.periods):,} periods, defaults exceed the PD of {model} in {places}, by more than the "
        "swings between periods explain (normal test)."
    )
    advice = "If the periods hold good years as well as bad, the long-run PD is too low: estimate it again."
    yield warning("long_run_pd_too_low", model, message, advice, stake)


def _beyond_a_bad_year(model: str, cells: Sequence[GradeInPeriod], correlation: float) -> Finding:
    low = [cell for cell in cells if cell.is_too_low]
    if not low:
        return passed("grade_period_too_low", model, "Good and bad years explain every grade's defaults.")
    named = first_few([f"{cell.grade} in {cell.period} ({cell.rates_in_words})" for cell in low])
    message = (
        f"Defaults exceed the PD of {model} by more than a bad year explains, at an asset correlation of "
        f"{correlation:g}, for grade {named}. The test is at {ADJUSTED_TEST.alpha:.0%} over all grades and periods."
    )
    advice = "Find out what happened then, and review both the long-run PD and the correlation."
    return warning("grade_period_too_low", model, message, advice, sum(cell.excess for cell in low))


def _heat_map(model: str, history: History, settings: Settings) -> HeatMap:
    grades, periods = list(history.normal_by_grade), [row.period for row in history.periods][-_MOST_DRAWN:]
    cells = history.grades[-len(periods) * len(grades) :]
    by_grade = [cells[at :: len(grades)] for at in range(len(grades))]
    return HeatMap(
        f"Default rate over PD, by grade and period: {model}",
        f"Above 1, more defaulted than the PD says. An outlined cell fails the {governing_test(settings)} test singly.",
        Axis(str(settings.period), labels=periods),
        Axis("Grade", labels=grades),
        "Default rate over PD",
        [[(cell.observed_rate or 0.0) / cell.mean_pd if cell.mean_pd else None for cell in row] for row in by_grade],
        RATIO._replace(digits=1),
        centre=1,
        reach=2,
        marked=[
            (down, across)
            for down, row in enumerate(by_grade)
            for across, cell in enumerate(row)
            if cell.status in ("amber", "red")
        ],
    )


def _normal_table(model: str, history: History, *, is_detail: bool) -> ReportTable:
    names, tests, rows = zip(*history.normal_tests, strict=True)
    columns = [
        labels("Grade", names),
        numbers("Periods", [sum(row.trials > 0 for row in own) for own in rows]),
        numbers("Failing singly", [sum(row.status in ("amber", "red") for row in own) for own in rows]),
        numbers("z", [test.statistic for test in tests], FRACTION),
        Column("p", list(map(p_cell, tests))),
    ]
    meaning = "A small p means that defaults exceed the PD by more than their swings from period to period explain."
    reasons = dict.fromkeys(f"Not run: {test.reason}" for test in tests if test.reason)
    return ReportTable(f"Normal test: {model}", columns, [meaning, *reasons], is_detail=is_detail)


def _periods_table(view: View, title: str, cells: Sequence[GradeInPeriod], nouns: str) -> ReportTable:
    rows, fewer = view.some([cell for cell in cells if cell.trials], "rows")
    columns = [labels("Period", [row.period for row in rows]), labels("Grade", [row.grade for row in rows])]
    columns += [*grade_columns(rows), status_column([row.status for row in rows])]
    notes = [marks_explained(governing_test(view.result.settings), nouns), fewer]
    return ReportTable(title, columns, notes, keys=2, is_detail=True)
