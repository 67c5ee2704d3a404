"""Whether the grades are in order, and how evenly the portfolio fills them."""

from collections.abc import Callable, Iterator
from typing import Self

import numpy as np

from riskrank.errors import UndefinedError
from riskrank.exhibits.common.exhibit import EVENTS, Exhibit
from riskrank.exhibits.common.findings import Finding, first_few, note, passed, warning
from riskrank.exhibits.common.result import Result
from riskrank.exhibits.common.tables import ResultTable, row_of
from riskrank.exhibits.common.view import View, numbers
from riskrank.exhibits.credit.backtests import Tested, adjusted, ignored_options, is_below, p_cell, table_of_tests
from riskrank.exhibits.credit.rating import GRADES, SECTION, grade_sums, names_of, order_of, unrated_names
from riskrank.exhibits.grades import Grades
from riskrank.measures import credit, ratings
from riskrank.portfolio.portfolio import Portfolio
from riskrank.portfolio.thresholds import CROWDING, INVERSION
from riskrank.ranking.rows import Floats
from riskrank.records import Record, Value
from riskrank.report.blocks import Column, ReportTable, Section
from riskrank.report.formats import FRACTION, percentages

_FARTHEST_PAIR = 3
"""Each grade is compared with so many riskier ones, since neighbours on a fine scale are hard to tell apart."""


class Inversion(Record):
    """A grade that clearly defaults more often than a riskier one."""

    safer: str
    riskier: str
    safer_rate: float
    riskier_rate: float
    adjusted_p: float


class Concentration(Record):
    test: Tested
    """Its statistic and its reference are Herfindahl indexes."""
    cv: Value = None
    initial_cv: Value = None

    @property
    def has_risen(self) -> bool:
        """The prescribed test misses even a rise from 16% to 60% in one grade of 12, so it does not decide alone."""
        rise = (self.test.statistic or 0.0) - (self.test.reference or 0.0)
        return is_below(self.test.cautious_p, CROWDING.alpha) and (self.test.fails or rise >= CROWDING.least)


class ScaleReview(Record):
    grades: int
    concentration: Concentration
    herfindahl_by_balance: Value
    inversions: list[Inversion] | None
    """None without an outcome."""
    falling_pds: list[str]
    """The grades whose mean PD is below that of the grade before."""


class RatingScale(Exhibit):
    needs = (EVENTS, GRADES)

    rating_scale: ScaleReview | None = None

    @classmethod
    def compute(cls, portfolio: Portfolio, result: Result) -> Self:
        champion, grade = portfolio.models[0], portfolio.book.grade
        assert grade is not None
        sums = grade_sums(portfolio, grade)[champion]
        order = order_of(portfolio, sums.obligors, sums.predicted)
        names, sums = names_of(grade, order.grades), sums.at(order.grades)
        filled = np.flatnonzero(sums.obligors)
        filled_names, (obligors, defaults, mean_pd) = [names[at] for at in filled], sums.at(filled).counts(champion)
        inversions = inversions_among(filled_names, np.array([obligors, defaults]), order.ranks[filled])
        review = ScaleReview(
            len(names),
            tested_concentration(sums.obligors, lambda: _initial_obligors(portfolio, names)),
            Tested.of(lambda: (ratings.concentration(np.maximum(sums.balance, 0)).herfindahl, None)).statistic,
            inversions if portfolio.book.has_outcome else None,
            [filled_names[at + 1] for at in np.flatnonzero(mean_pd[1:] < mean_pd[:-1] * (1 - 1e-9))],
        )
        return cls(review)

    def findings(self, result: Result) -> Iterator[Finding]:
        review, model = self.rating_scale, result.champion
        assert review is not None
        if review.falling_pds:
            message = f"The mean PD of {model} falls from the grade before at {first_few(review.falling_pds)}."
            advice = "Check that the grades are listed safest first, and that they come from this PD."
            yield note("grade_pd_out_of_order", model, message, advice)
        if ignored_options(result.settings):
            return
        if review.inversions:
            pairs = first_few([_in_words(inversion) for inversion in review.inversions])
            message = f"The grades are out of order. Defaults are clearly more frequent in {pairs}."
            yield warning("grade_inversion", None, message, "Check the order of the grades, and how they are assigned.")
        elif review.inversions is not None:
            yield passed("grade_inversion", None, "No grade clearly defaults more often than a riskier one.")
        test = review.concentration.test
        if review.concentration.has_risen:
            message = (
                "Obligors crowd into fewer grades than at the baseline: the Herfindahl index has risen from "
                f"{test.reference:.3f} to {test.statistic:.3f}."
            )
            yield warning("grade_concentration", None, message, "See whether the fullest grades should be split.")
        elif test.p is not None:
            yield passed("grade_concentration", None, "The grades are not much more concentrated than at the baseline.")

    def sections(self, view: View) -> Iterator[Section]:
        review = self.rating_scale
        assert review is not None
        test = review.concentration.test
        columns = [
            numbers("Grades", [review.grades]),
            numbers("Herfindahl index", [test.statistic], FRACTION),
            numbers("By balance", [review.herfindahl_by_balance], FRACTION),
            numbers("Initial index", [test.reference], FRACTION),
            numbers("CV", [review.concentration.cv], FRACTION),
            numbers("Initial CV", [review.concentration.initial_cv], FRACTION),
            Column("p", [p_cell(test)]),
        ]
        meaning = (
            "The index is 0 when all grades are equally full, and 1 when one holds everything. A small p means that "
            "the coefficient of variation (CV) of their shares has risen."
        )
        table = ReportTable("Concentration", columns, [meaning, test.reason or ""], is_detail=test.p is None)
        yield Section(SECTION, "How the portfolio fills its grades.", [table])

    def tables(self, view: View) -> dict[str, ResultTable]:
        review = self.rating_scale
        assert review is not None
        tests = {"concentration": review.concentration.test}
        if review.herfindahl_by_balance is not None:
            tests["concentration_by_balance"] = Tested(review.herfindahl_by_balance, None)
        return {
            "tests": table_of_tests({view.result.champion: tests}),
            "inversions": ResultTable(map(row_of, review.inversions or ()), "adjusted_p", Inversion.__struct_fields__),
        }


def tested_concentration(obligors: Floats, initial: Callable[[], Floats]) -> Concentration:
    """``initial`` gives the baseline's obligors, or raises why it cannot."""
    try:
        now = ratings.concentration(obligors)
    except UndefinedError as error:
        return Concentration(Tested.not_run(str(error)))
    try:
        before = ratings.concentration(initial_obligors := initial())
    except UndefinedError as error:
        return Concentration(Tested(now.herfindahl, None, reason=str(error)), now.cv)
    p = ratings.concentration(obligors, reference_cv=before.cv).p
    test = Tested(now.herfindahl, p, before.herfindahl, ratings.crowding_p(initial_obligors, obligors))
    return Concentration(test, now.cv, before.cv)


def _initial_obligors(portfolio: Portfolio, names: list[str]) -> Floats:
    """The baseline's, in each of today's grades."""
    baseline = portfolio.baseline
    if not baseline:
        raise UndefinedError("Give the initial concentration with --baseline.")
    initial = {row.grade: row.trials for row in baseline[Grades].grades.get(baseline.champion, ()) if row.trials}
    if not initial:
        raise UndefinedError("The baseline has no grades.")
    if unknown := initial.keys() - {*names, *unrated_names(portfolio)}:
        raise UndefinedError(
            f"The baseline has grades that are not known here: {first_few(sorted(unknown))}. Give all with --scale."
        )
    return np.array([initial.get(name, 0) for name in names], np.float64)


def inversions_among(names: list[str], counts: Floats, ranks: Floats) -> list[Inversion]:
    """``counts`` are the obligors and defaults of the grades that have an obligor, safest first."""
    pairs = [
        (safer, riskier)
        for safer in range(len(names))
        for riskier in range(safer + 1, min(len(names), safer + 1 + _FARTHEST_PAIR))
        if ranks[riskier] > ranks[safer]
    ]
    safer_ones, riskier_ones = np.array(pairs, np.intp).reshape(-1, 2).T
    p_values, rates = (
        adjusted(credit.inversion_p(counts[:, safer_ones], counts[:, riskier_ones])),
        counts[1] / counts[0],
    )
    return [
        Inversion(names[safer], names[riskier], rates[safer], rates[riskier], p)
        for (safer, riskier), p in zip(pairs, p_values, strict=True)
        if p < INVERSION.alpha and rates[safer] >= rates[riskier] * (1 + INVERSION.least)
    ]


def _in_words(inversion: Inversion) -> str:
    rates = inversion.safer_rate, inversion.riskier_rate
    higher, lower = map(percentages(rates).text, rates)
    return f"{inversion.safer} ({higher}) than in {inversion.riskier} ({lower})"
