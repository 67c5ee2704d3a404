"""Rating grades, and the tests of predicted default rates."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self

import numpy as np

from riskrank.errors import UndefinedError
from riskrank.exhibits.common.exhibit import EVENTS, OUTCOME, Exhibit, PerModel
from riskrank.exhibits.common.findings import Finding, first_few, in_words, note, passed, warning
from riskrank.exhibits.common.result import Result
from riskrank.exhibits.common.tables import ResultTable, records_of, row_of, rows_by_model
from riskrank.exhibits.common.view import View, cell, labels, numbers
from riskrank.exhibits.ranking import Ranking
from riskrank.inference.estimates import Estimates
from riskrank.inference.multiplicity import holm
from riskrank.inference.study import Study
from riskrank.inputs.book import Factor
from riskrank.inputs.labels import MISSING
from riskrank.measures import credit
from riskrank.measures.roc import AUC
from riskrank.options import flag
from riskrank.portfolio import thresholds
from riskrank.portfolio.by_level import levels_in
from riskrank.portfolio.portfolio import Model, Portfolio
from riskrank.ranking.ratios import ratio
from riskrank.ranking.rows import Batch, Floats
from riskrank.records import Estimate, Record, Value
from riskrank.report import charts
from riskrank.report.blocks import Block, Cell, Column, Figure, Number, ReportTable, Section
from riskrank.report.drawing import Chart
from riskrank.report.formats import FINE, FRACTION, P_VALUE

_TESTS = {
    "hosmer_lemeshow": "Hosmer-Lemeshow",
    "spiegelhalter": "Spiegelhalter",
    "reference_auc": "AUC against the reference",
}
_CREDIT_BANDS = (
    (0.2, "below weak"),
    (0.3, "weak"),
    (0.4, "between weak and useful"),
    (0.5, "useful"),
    (0.6, "between useful and strong"),
    (1.0, "strong"),
)


class Grade(Record):
    grade: str
    trials: int
    events: int
    mean_pd: Value
    observed_rate: Value
    jeffreys_p: Value
    binomial_p: Value


class Tested(Record):
    statistic: Value
    p: Value


class CreditTests(Record):
    portfolio: Grade
    auc_on_grades: Estimate | None
    hosmer_lemeshow: Tested | None
    spiegelhalter: Tested | None
    reference_auc: Tested | None

    def tests(self) -> dict[str, Tested]:
        return {name: test for name, test in self.fields().items() if isinstance(test, Tested)}


class Grades(Exhibit):
    place = 800
    needs = (OUTCOME, EVENTS)

    grades: PerModel[list[Grade]]
    """Safest first."""
    credit: PerModel[CreditTests]

    @classmethod
    def compute(cls, portfolio: Portfolio, result: Result) -> Self:
        found = {model.name: _review(portfolio, model) for model in portfolio.models}
        return cls(
            {name: own[0] for name, own in found.items() if own[0]}, {name: own[1] for name, own in found.items()}
        )

    def findings(self, result: Result) -> Iterator[Finding]:
        settings = result.settings
        ignored = [flag(name) for name in ("weight", "cluster") if getattr(settings, name)]
        for model, tests in self.credit.items():
            measures = result[Ranking].measures[model]
            if not ignored:
                yield from _low_grades(model, self.grades.get(model, []))
            if tests.reference_auc and (tests.reference_auc.p or 0.0) < thresholds.REFERENCE_AUC.alpha:
                auc = in_words(measures["auc"])
                message = f"The AUC of {model} ({auc}) is below the reference of {settings.reference_auc:g}."
                yield warning("below_reference_auc", model, message, "Find out what has changed since then.")
            if settings.field and (accuracy := measures["accuracy_ratio"].value) is not None:
                yield _by_convention(model, accuracy)
        if ignored:
            message = (
                "The grade table and the Jeffreys, binomial, Hosmer-Lemeshow and Spiegelhalter tests count each row "
                f"once, as independent, and ignore {' and '.join(ignored)}. No finding rests on them."
            )
            advice = "Disregard them if the weights undo a sampling, or if the rows of a cluster default together."
            yield note("unweighted_tests", None, message, advice)

    def sections(self, view: View) -> Iterator[Section]:
        blocks: list[Block] = [*map(Figure, self._charts(view))]
        blocks += [self._grades_table(view, model, grades) for model, grades in self._shown().items()]
        if rows := [(model, *row) for model, tests in self.credit.items() for row in _test_rows(tests)]:
            columns = map(Column, ("Model", "Test", "Statistic", "p"), zip(*rows, strict=True))
            blocks.append(ReportTable("Tests", list(columns), ["A small p is evidence against the model."], keys=2))
        lead = "Predicted probabilities are tested against the events that followed."
        yield Section("Grades and tests" if self.grades else "Tests", lead, blocks)

    def tables(self, view: View) -> dict[str, ResultTable]:
        tests = (
            row_of(test, model=model, test=name)
            for model, own in self.credit.items()
            for name, test in own.tests().items()
        )
        return {
            "grades": ResultTable(rows_by_model(self.grades), lambda: self._charts(view)),
            "tests": ResultTable(tests, "p"),
        }

    def _shown(self) -> dict[str, list[Grade]]:
        """A score states no PD, so its grades would only repeat the counts."""
        return {
            model: grades for model, grades in self.grades.items() if any(row.mean_pd for row in grades)
        } or self.grades

    def _charts(self, view: View) -> Iterator[Chart]:
        for model, grades in self._shown().items():
            rows = view.some(grades, "grades")[0]
            yield charts.grades(view.drawn(model, rows), view.words, [row.grade for row in rows])

    def _grades_table(self, view: View, model: str, grades: Sequence[Grade]) -> ReportTable:
        shown, fewer = view.some(grades, "grades")
        rows = [*shown, self.credit[model].portfolio]
        rate = view.rate_style(row.observed_rate for row in rows)
        columns = [
            labels("Grade", [row.grade for row in rows]),
            numbers("Obligors", [row.trials for row in rows]),
            numbers("Defaults", [row.events for row in rows]),
            numbers("Mean PD", [row.mean_pd for row in rows], rate),
            numbers("Observed rate", [row.observed_rate for row in rows], rate),
            numbers("Jeffreys p", [row.jeffreys_p for row in rows], P_VALUE),
            numbers("Binomial p", [row.binomial_p for row in rows], P_VALUE),
        ]
        return ReportTable(
            f"Grades: {model}", columns, ["Safest grade first. A small p means that the PD is too low.", fewer]
        )


def _review(portfolio: Portfolio, model: Model) -> tuple[list[Grade], CreditTests]:
    grade, key, rated, has_pd = portfolio.book.grade, model.key, portfolio.conventions.rated[1], not model.no_rates
    names = np.array(grade.levels if grade else ["all"], object)

    def terms(batch: Batch) -> list[Floats]:
        obligors, defaults = batch["count"], batch["count"] * (batch["actual"] > 0)
        at_risk = batch[rated] > 0
        brier = credit.spiegelhalter_terms(obligors * at_risk, defaults * at_risk, batch[key])
        return [obligors, defaults, obligors * batch[key], *brier]

    totals = portfolio.sums(["actual", "count", key, rated], terms, grade)
    risk = ratio(totals[2], totals[0]) + 0.0
    order = [at for at in risk.argsort(kind="stable") if totals[0, at]]
    order.sort(key=lambda at: names[at] == MISSING)
    (obligors, defaults, expected), overall = totals[:3, order], totals.sum(axis=1)
    auc, reference = portfolio.figure(model, AUC), portfolio.settings.reference_auc
    tests = CreditTests(
        portfolio=_tested(["Portfolio"], overall[:3, None], has_pd)[0],
        auc_on_grades=_auc_on_grades(portfolio, grade, risk) if grade else None,
        hosmer_lemeshow=_test(credit.hosmer_lemeshow, obligors, defaults, expected / obligors)
        if has_pd and grade
        else None,
        spiegelhalter=_test(credit.spiegelhalter, *overall[3:]) if has_pd else None,
        reference_auc=_test(credit.reference_auc_test, auc.value, auc.se, reference) if reference and auc.se else None,
    )
    return _tested(names[order], totals[:3, order], has_pd) if grade else [], tests


def _tested(names: Any, totals: Floats, has_pd: bool) -> list[Grade]:
    obligors, defaults, expected = totals
    mean_pd = np.minimum(expected / obligors, 1) if has_pd else np.full(len(obligors), np.nan)
    columns = {
        "grade": names,
        "trials": obligors.astype(np.int64),
        "events": defaults.astype(np.int64),
        "mean_pd": mean_pd,
        "observed_rate": defaults / obligors,
        "jeffreys_p": credit.jeffreys_p(obligors, defaults, mean_pd),
        "binomial_p": credit.binomial_p(obligors, defaults, mean_pd) if has_pd else mean_pd,
    }
    return records_of(Grade, columns)


def _test(test: Callable[..., tuple[float, float]], *arguments: Any) -> Tested | None:
    try:
        return Tested(*test(*arguments))
    except UndefinedError:
        return None


def _auc_on_grades(portfolio: Portfolio, grade: Factor, risk: Floats) -> Estimate:
    levels = levels_in(grade)
    rows = portfolio.rows.extend(lambda batch: {"risk": risk[levels.of(batch)]}, levels.reads, ["risk"])
    study = Study(rows.select([*portfolio.unit_columns, "risk"]), portfolio.conventions)
    return Estimates(study.run({"risk": [AUC]}, names={"risk": "grade"}), no_intervals=portfolio.grouped).estimate(
        "risk", AUC
    )


def _low_grades(model: str, grades: Sequence[Grade]) -> Iterator[Finding]:
    tested = [grade for grade in grades if grade.jeffreys_p is not None]
    low = [
        f"{grade.grade} ({grade.mean_pd:.2%} against {grade.observed_rate:.2%} observed)"
        for grade, p in zip(tested, holm([grade.jeffreys_p or 0.0 for grade in tested]), strict=True)
        if p < thresholds.GRADE_PD.alpha
    ]
    if low:
        message = f"The PD of {model} is too low in {'grade' if len(low) == 1 else 'grades'} {first_few(low)}."
        yield warning("grade_pd_too_low", model, message, "Recalibrate the PD there.")
    elif tested:
        yield passed("grade_pd_too_low", model, "No grade's PD is clearly too low.")


def _by_convention(model: str, accuracy: float) -> Finding:
    if accuracy > thresholds.LEAKING_ACCURACY_RATIO:
        message = f"An accuracy ratio of {accuracy:.3f} for {model} is unusually high in consumer credit."
        return warning("possible_leakage", model, message, "Check that no input was recorded after the default.")
    words = next(words for limit, words in _CREDIT_BANDS if accuracy < limit)
    return note(
        "credit_band",
        model,
        f"By consumer-credit convention, the accuracy ratio of {model} ({accuracy:.3f}) is {words}.",
    )


def _test_rows(tests: CreditTests) -> Iterator[tuple[str, Cell, Cell]]:
    if tests.portfolio.jeffreys_p is not None:
        yield "Jeffreys, portfolio", "", Number(tests.portfolio.jeffreys_p, P_VALUE)
    for name, test in tests.tests().items():
        yield _TESTS[name], Number(test.statistic, FRACTION), Number(test.p, P_VALUE)
    if tests.auc_on_grades:
        yield "AUC on the grades", cell(tests.auc_on_grades, FINE), ""
