"""Where the obligors of each grade stood at the end of the window."""

from collections.abc import Iterator
from typing import Self

import numpy as np

from riskrank.exhibits.common.exhibit import EVENTS, Exhibit, Need
from riskrank.exhibits.common.findings import Finding, first_few, note, passed, warning
from riskrank.exhibits.common.result import Result
from riskrank.exhibits.common.tables import ResultTable, row_of
from riskrank.exhibits.common.view import View, labels, numbers
from riskrank.exhibits.credit.backtests import SINGLE_TEST, Tested, adjusted, ignored_options, is_below, table_of_tests
from riskrank.exhibits.credit.rating import GRADES, MOST_CROSSED, crossed_sums, names_of, order_of
from riskrank.measures import credit, ratings
from riskrank.portfolio.portfolio import Portfolio
from riskrank.portfolio.thresholds import LONGER_MOVE
from riskrank.ranking.rows import Floats
from riskrank.records import Record, Value, records_of
from riskrank.report.blocks import MARKS, Column, Figure, Number, ReportTable, Section, Status
from riskrank.report.drawing import Axis, HeatMap
from riskrank.report.formats import FRACTION, P_VALUE, PERCENT, WHOLE

_BANDWIDTHS = {"upper_bandwidth": "Upper bandwidth (downgrades)", "lower_bandwidth": "Lower bandwidth (upgrades)"}


class Move(Record):
    grade: str
    end_grade: str
    cases: int
    share: Value
    z: Value
    p: Value
    flagged: bool


class Matrix(Record):
    grades: list[str]
    end_grades: list[str]
    """The grades, and then any other states."""
    moves: list[Move]
    """Row by row."""
    bandwidths: dict[str, Tested]
    has_stated_order: bool

    @property
    def rows(self) -> list[list[Move]]:
        width = len(self.end_grades)
        return [self.moves[start : start + width] for start in range(0, len(self.moves), width)]


class Migration(Exhibit):
    needs = (
        EVENTS,
        GRADES,
        Need(lambda portfolio: portfolio.book.end_grade, "No --end-grade was given."),
        Need(
            lambda portfolio: len(portfolio.book.end_grade.levels) <= MOST_CROSSED,  # type: ignore[union-attr, arg-type]
            f"There are more than {MOST_CROSSED} end grades.",
        ),
    )

    migration: Matrix | None = None

    @classmethod
    def compute(cls, portfolio: Portfolio, result: Result) -> Self:
        start, end, key = portfolio.book.grade, portfolio.book.end_grade, portfolio.models[0].key
        assert start is not None
        assert end is not None
        cases, predicted = crossed_sums(
            portfolio.rows, ["count", key], lambda batch: [batch["count"], batch["count"] * batch[key]], [start, end]
        )
        rows = order_of(portfolio, cases.sum(axis=1), predicted.sum(axis=1)).grades
        if not len(rows):
            return cls()
        columns = np.concatenate([rows, np.setdiff1d(np.flatnonzero(cases[rows].any(axis=0)), rows)])
        counts, grades, end_grades = cases[np.ix_(rows, columns)], names_of(start, rows), names_of(end, columns)
        bandwidths = {
            "upper_bandwidth": Tested.of(lambda: (ratings.upper_bandwidth(counts), None)),
            "lower_bandwidth": Tested.of(lambda: (ratings.lower_bandwidth(counts), None)),
        }
        return cls(Matrix(grades, end_grades, tested_moves(grades, end_grades, counts), bandwidths, start.is_ordered))

    def findings(self, result: Result) -> Iterator[Finding]:
        if not (matrix := self.migration):
            return
        if others := matrix.end_grades[len(matrix.grades) :]:
            message = f"End grades that are no rating count in each row's total, and in no test: {first_few(others)}."
            advice = None if matrix.has_stated_order else "If one of them is a grade, give all the grades with --scale."
            yield note("other_end_grades", None, message, advice)
        if ignored_options(result.settings):
            return
        if flagged := [f"{move.grade} to {move.end_grade} ({move.share:.1%})" for move in matrix.moves if move.flagged]:
            message = f"These moves are clearly more common than the move one grade shorter: {first_few(flagged)}."
            advice = "Look for overrides or a change of model, and for grades much narrower than their neighbours."
            yield warning("migration_out_of_order", None, message, advice)
        elif any(move.p is not None for move in matrix.moves):
            yield passed(
                "migration_out_of_order", None, "No move between grades is clearly more common than a shorter."
            )

    def sections(self, view: View) -> Iterator[Section]:
        if matrix := self.migration:
            tables = _bandwidths_table(matrix), _counts_table(matrix), _p_table(matrix)
            lead = "Ratings should move seldom, and short moves more often than long ones."
            yield Section("Migration", lead, [Figure(_heat_map(matrix)), *tables])

    def tables(self, view: View) -> dict[str, ResultTable]:
        if not (matrix := self.migration):
            return {}
        return {
            "migration": ResultTable(map(row_of, matrix.moves), lambda: [_heat_map(matrix)]),
            "tests": table_of_tests({view.result.champion: matrix.bandwidths}),
        }


def tested_moves(grades: list[str], end_grades: list[str], counts: Floats) -> list[Move]:
    z, p = ratings.migration_test(counts)
    obligors, farther, nearer = (
        counts.sum(axis=1, keepdims=True),
        counts[:, : len(grades)],
        ratings.nearer_cells(counts),
    )
    # The z-test is too eager on small counts, so a flag takes the exact test of the two cells alone.
    exact_p = np.where(np.eye(len(grades)), np.nan, credit.binomial_p(farther + nearer, farther, np.full_like(p, 0.5)))
    flagged = (adjusted(exact_p) < LONGER_MOVE.alpha) & (farther - nearer >= LONGER_MOVE.least * obligors)
    beside = (0, 0), (0, len(end_grades) - len(grades))
    with np.errstate(invalid="ignore"):
        shares = counts / obligors
    columns = {
        "grade": [grade for grade in grades for _ in end_grades],
        "end_grade": end_grades * len(grades),
        "cases": counts.astype(np.int64).flat,
        "share": shares.flat,
        "z": np.pad(z, beside, constant_values=np.nan).flat,
        "p": np.pad(p, beside, constant_values=np.nan).flat,
        "flagged": np.pad(flagged, beside).flat,
    }
    return records_of(Move, columns)


def _heat_map(matrix: Matrix) -> HeatMap:
    return HeatMap(
        "Migration matrix",
        "Shares should fade away from the diagonal. An outlined cell is more common than its neighbour nearer to it, "
        f"by the z-test at {SINGLE_TEST:.0%}.",
        Axis("Grade at the end", labels=matrix.end_grades),
        Axis("Grade at the start", labels=matrix.grades),
        "Share of the row",
        [[move.share if move.cases else None for move in row] for row in matrix.rows],
        PERCENT,
        marked=[
            (down, across)
            for down, row in enumerate(matrix.rows)
            for across, move in enumerate(row)
            if is_below(move.p, SINGLE_TEST)
        ],
    )


def _bandwidths_table(matrix: Matrix) -> ReportTable:
    cells = [Number(test.statistic, FRACTION, reason=test.reason) for test in matrix.bandwidths.values()]
    notes = ["How far obligors moved, as a share of the farthest that they could have. Lower is steadier."]
    notes += [] if matrix.has_stated_order else ["Grades are in order of mean prediction. Give --scale to fix it."]
    columns = [labels("Measure", map(_BANDWIDTHS.get, matrix.bandwidths)), Column("Value", cells)]
    return ReportTable("Bandwidths", columns, notes)


def _counts_table(matrix: Matrix) -> ReportTable:
    columns = [
        numbers(name, [move.cases for move in moves], WHOLE)
        for name, *moves in zip(matrix.end_grades, *matrix.rows, strict=True)
    ]
    return ReportTable("Obligors by grade and end grade", [labels("From", matrix.grades), *columns], is_detail=True)


def _p_table(matrix: Matrix) -> ReportTable:
    def cell(move: Move) -> Number:
        status: Status | None = "red" if move.flagged else "amber" if is_below(move.p, SINGLE_TEST) else None
        return Number(move.p, P_VALUE, status=status)

    columns = [
        Column(name, list(map(cell, moves))) for name, *moves in zip(matrix.end_grades, *matrix.rows, strict=True)
    ]
    notes = [
        f"A small p means that the move is more common than the one a grade shorter. {MARKS['amber']} fails singly, at "
        f"{SINGLE_TEST:.0%}. {MARKS['red']} also fails an exact test at {LONGER_MOVE.alpha:.0%} over all cells.",
        "There is no test on the diagonal, where both cells are empty, or where one holds the whole row.",
    ]
    return ReportTable("p of the migration z-tests", [labels("From", matrix.grades), *columns], notes, is_detail=True)
