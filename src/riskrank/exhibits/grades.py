"""Rating grades, and the tests of predicted default rates."""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import Self

import numpy as np

from riskrank.exhibits.common.exhibit import EVENTS, OUTCOME, Exhibit, PerModel
from riskrank.exhibits.common.findings import Finding, in_words
from riskrank.exhibits.common.result import Result
from riskrank.exhibits.common.tables import ResultTable, rows_by_model
from riskrank.exhibits.common.view import View, labels, numbers
from riskrank.exhibits.credit.backtests import (
    Tested,
    against_initial,
    fall_findings,
    ignored_options,
    marks_explained,
    report_of_tests,
    status_column,
    table_of_tests,
    unweighted_note,
)
from riskrank.exhibits.credit.grade_findings import by_convention, low_grades
from riskrank.exhibits.credit.rating import (
    GRADES,
    PORTFOLIO,
    SECTION,
    Grade,
    GradeSums,
    Order,
    governing_test,
    grade_columns,
    grade_sums,
    names_of,
    order_of,
    tested_grades,
)
from riskrank.exhibits.default_history import DefaultHistory
from riskrank.exhibits.ranking import Ranking
from riskrank.inference.estimates import Estimates
from riskrank.inference.study import Study
from riskrank.inputs.wording import counted
from riskrank.measures import credit
from riskrank.measures.roc import AUC
from riskrank.portfolio.portfolio import Model, Portfolio
from riskrank.ranking.rows import Batch
from riskrank.records import Estimate, Record
from riskrank.report import charts
from riskrank.report.blocks import Block, Figure, ReportTable, Section
from riskrank.report.drawing import Chart
from riskrank.report.formats import percentages

UPPER_PD_LEVEL = 0.9
LOW_DEFAULTS = 20
"""With fewer, a bound on the PD says more than a test of it."""
_TESTS = {
    "jeffreys": "Jeffreys, portfolio",
    "correlated_binomial": "Correlated binomial, portfolio",
    "normal": "Normal, over the periods",
    "hosmer_lemeshow": "Hosmer-Lemeshow",
    "spiegelhalter": "Spiegelhalter",
    "reference_auc": "Fall in the AUC on the predictions",
    "reference_auc_on_grades": "Fall in the AUC on the grades",
}


class CreditTests(Record):
    """A test that was not run is None, and has its reason in ``not_run``."""

    portfolio: Grade
    auc_on_grades: Estimate | None
    hosmer_lemeshow: Tested | None
    spiegelhalter: Tested | None
    reference_auc: Tested | None
    reference_auc_on_grades: Tested | None = None
    normal: Tested | None = None
    not_run: dict[str, str] = {}

    def tests(self) -> dict[str, Tested]:
        whole = self.portfolio
        pooled = {"jeffreys": whole.jeffreys_p, "correlated_binomial": whole.correlated_p}
        found = {name: Tested(whole.observed_rate, p) for name, p in pooled.items() if p is not None}
        found |= {name: test for name, test in self.fields().items() if isinstance(test, Tested)}
        found |= {name: Tested.not_run(reason) for name, reason in self.not_run.items()}
        return {name: found[name] for name in _TESTS if name in found}


class Grades(Exhibit):
    needs = (OUTCOME, EVENTS)

    grades: PerModel[list[Grade]]
    """Safest first."""
    credit: PerModel[CreditTests]
    has_stated_order: bool = False

    @classmethod
    def compute(cls, portfolio: Portfolio, result: Result) -> Self:
        grade, grades, tests = portfolio.book.grade, {}, {}
        auc_in_order = cache(partial(_auc_on_grades, portfolio))  # Most models put the grades in the same order.
        for model, sums in grade_sums(portfolio, grade).items():
            auc_on_grades = None
            if grade:
                order = order_of(portfolio, sums.obligors, sums.predicted)
                grades[model.name] = _grades(portfolio, model, sums, order)
                auc_on_grades = auc_in_order(tuple(order.grades), tuple(order.ranks))
            tests[model.name] = _tests(portfolio, result, model, sums, auc_on_grades)
        return cls(grades, tests, bool(grade and grade.is_ordered))

    def findings(self, result: Result) -> Iterator[Finding]:
        settings = result.settings
        for model, own in self.credit.items():
            measures, tests = result[Ranking].measures[model], own.tests()
            if not ignored_options(settings):
                yield from low_grades(model, self.grades.get(model, []), settings)
            forms: dict[str, tuple[Estimate | None, Tested]] = {}
            forms["AUC on the predictions"] = measures["auc"], tests["reference_auc"]
            if model == result.champion:  # The grades are not a challenger's doing.
                forms["AUC on the grades"] = own.auc_on_grades, tests["reference_auc_on_grades"]
            yield from fall_findings(model, forms)
            if settings.field and (accuracy := measures["accuracy_ratio"].value) is not None:
                yield by_convention(model, accuracy)
        yield from unweighted_note(settings, "The grade table and the tests of PD, concentration and migration")

    def sentence(self, result: Result) -> str | None:
        whole = self.credit[result.champion].portfolio
        if whole.events >= LOW_DEFAULTS or whole.upper_pd is None or ignored_options(result.settings):
            return None
        return (
            f"With {counted(whole.events, 'default')} among {counted(whole.trials, 'obligor')}, the portfolio's PD is "
            f"at most {percentages([whole.upper_pd]).text(whole.upper_pd)}, at {UPPER_PD_LEVEL:.0%} confidence and "
            "if defaults are independent."
        )

    def sections(self, view: View) -> Iterator[Section]:
        shown = self._shown()
        blocks: list[Block] = [Figure(chart, is_detail=at > 0) for at, chart in enumerate(self._charts(view))]
        blocks += [self._grades_table(view, model, is_detail=at > 0) for at, model in enumerate(shown)]
        blocks += [self._sizes_table(view, model) for model in list(shown)[:1]]
        notes = [
            f"The AUC of {model} on the grades is {in_words(own.auc_on_grades)}."
            for model, own in self.credit.items()
            if own.auc_on_grades
        ]
        if view.result.settings.correlation:
            notes.append("Jeffreys, Hosmer-Lemeshow and Spiegelhalter take defaults to be independent.")
        blocks.append(report_of_tests(self._tests(), _TESTS, notes))
        lead = "Predicted probabilities are tested against the defaults that followed."
        yield Section(SECTION if self.grades else "Tests", lead, blocks)

    def tables(self, view: View) -> dict[str, ResultTable]:
        columns = "model", *Grade.__struct_fields__
        return {
            "grades": ResultTable(rows_by_model(self.grades), lambda: self._charts(view), columns),
            "tests": table_of_tests(self._tests()),
        }

    def _tests(self) -> dict[str, dict[str, Tested]]:
        return {model: own.tests() for model, own in self.credit.items()}

    def _shown(self) -> list[str]:
        """A score states no PD, so its grades would only repeat the counts."""
        with_pd = [model for model, grades in self.grades.items() if any(row.mean_pd for row in grades)]
        return with_pd or list(self.grades)

    def _charts(self, view: View) -> Iterator[Chart]:
        for model in self._shown():
            rows = view.some(self.grades[model], "grades")[0]
            yield charts.grades(view.drawn(model, rows), view.words, [row.grade for row in rows])

    def _rows(self, view: View, model: str) -> tuple[list[Grade], str]:
        shown, fewer = view.some(self.grades[model], "grades")
        return [*shown, self.credit[model].portfolio], fewer

    def _grades_table(self, view: View, model: str, *, is_detail: bool) -> ReportTable:
        rows, fewer = self._rows(view, model)
        settings, marks = view.result.settings, [row.status for row in rows]
        order = "in the scale's order" if self.has_stated_order else "by mean prediction; give --scale to fix the order"
        notes = [f"Safest grade first, {order}. A small p means more defaults than the PD allows."]
        if any(marks):
            notes.append(marks_explained(governing_test(settings), "grades"))
        if settings.correlation and settings.period:
            notes.append("The correlated test here treats all the periods as one year, which is lenient.")
        columns = [labels("Grade", [row.grade for row in rows]), *grade_columns(rows), status_column(marks)]
        return ReportTable(f"Grades: {model}", columns, [*notes, fewer], is_detail=is_detail)

    def _sizes_table(self, view: View, model: str) -> ReportTable:
        rows, fewer = self._rows(view, model)
        rate = percentages([rate for row in rows for rate in (row.scale_pd, row.upper_pd)])
        columns = [
            labels("Grade", [row.grade for row in rows]),
            numbers("Share of obligors", [row.trials / (rows[-1].trials or 1) for row in rows], percentages),
            numbers("Balance", [row.balance for row in rows]),
            numbers("Defaulted balance", [row.defaulted_balance for row in rows]),
            numbers("PD of the scale", [row.scale_pd for row in rows], rate),
            numbers("Upper PD", [row.upper_pd for row in rows], rate),
        ]
        meaning = (
            f"Upper PD is the {UPPER_PD_LEVEL:.0%} bound of Pluto and Tasche, which pools a grade with all riskier "
            "ones and takes defaults to be independent. It is meant for portfolios with few defaults."
        )
        is_detail = rows[-1].events >= LOW_DEFAULTS
        return ReportTable(
            "Size and upper PD of each grade",
            columns,
            [meaning if rows[-1].upper_pd else "", fewer],
            is_detail=is_detail,
        )


def _grades(portfolio: Portfolio, model: Model, sums: GradeSums, order: Order) -> list[Grade]:
    grade, scale, correlation = portfolio.book.grade, portfolio.book.scale, portfolio.settings.correlation
    assert grade is not None
    listed, names = sums.at(order.listed), names_of(grade, order.listed)
    counts = listed.counts(model)
    bounds = credit.most_prudent_pd(sums.obligors[order.grades], sums.defaults[order.grades], UPPER_PD_LEVEL)
    return tested_grades(
        Grade,
        counts,
        credit.correlated_p(*counts, correlation) if correlation else None,
        grade=names,
        upper_pd=[*bounds, *[None] * len(order.others)],
        scale_pd=scale and map(dict(zip(scale.grades, scale.pd, strict=True)).get, names),
        **listed.balances(portfolio),
    )


def _tests(
    portfolio: Portfolio, result: Result, model: Model, sums: GradeSums, auc_on_grades: Estimate | None
) -> CreditTests:
    whole, baseline, no_grades = sums.pooled(), portfolio.baseline, Tested.not_run(GRADES.otherwise)
    history = result[DefaultHistory].history.get(model.name)
    over_grades = partial(credit.hosmer_lemeshow, *sums.counts(model))
    tests = {
        "normal": history.normal if history else Tested.not_run("No --period was given."),
        "hosmer_lemeshow": Tested.of(over_grades) if portfolio.book.grade else no_grades,
        "spiegelhalter": Tested.of(lambda: credit.spiegelhalter(whole.brier_excess[0], whole.brier_variance[0])),
    }
    if model.no_rates:
        tests = dict.fromkeys(["jeffreys", *tests], Tested.not_run(model.no_rates))
    tests["reference_auc"] = against_initial(
        portfolio, model, portfolio.figure(model, AUC), lambda name: baseline[Ranking].measures[name]["auc"]
    )
    tests["reference_auc_on_grades"] = (
        against_initial(portfolio, model, auc_on_grades, lambda name: baseline[Grades].credit[name].auc_on_grades)
        if auc_on_grades
        else no_grades
    )
    row = tested_grades(
        Grade,
        whole.counts(model),
        whole.mixed_p(model, portfolio.settings.correlation),
        grade=[PORTFOLIO],
        adjusted_p=None,
        status=None,
        upper_pd=credit.most_prudent_pd(whole.obligors, whole.defaults, UPPER_PD_LEVEL),
        **whole.balances(portfolio),
    )[0]
    stored = {name: None if test.reason else test for name, test in tests.items() if name != "jeffreys"}
    reasons = {name: test.reason for name, test in tests.items() if test.reason}
    return CreditTests(row, auc_on_grades, **stored, not_run=reasons)


def _auc_on_grades(portfolio: Portfolio, grades: Sequence[int], ranks: Sequence[float]) -> Estimate:
    """Obligors without a rating are left out."""
    grade = portfolio.book.grade
    assert grade is not None
    column, rank_of, amounts = grade.column, np.full(len(grade.levels or ()), -1.0), ["actual", "exposure", "count"]
    rank_of[list(grades)] = ranks

    def ranked(batch: Batch) -> Batch:
        rank = rank_of[batch[column].astype(np.intp)]
        return {"rank": rank} | {name: batch[name] * (rank >= 0) for name in amounts}

    rows = portfolio.rows.select([*portfolio.unit_columns, column])
    rows = rows.extend(ranked, [column, *amounts], ["rank", *amounts])
    study = Study(rows.select([*portfolio.unit_columns, "rank"]), portfolio.conventions)
    study.run({"rank": [AUC]}, names={"rank": "grade"})
    return Estimates(study, no_intervals=portfolio.grouped).estimate("rank", AUC)
