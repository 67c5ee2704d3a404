"""A test's result, its mark and its place in a report, for the exhibits of a credit review."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Self

import numpy as np

from riskrank.errors import UndefinedError
from riskrank.exhibits.common.findings import Finding, in_words, note, passed, warning
from riskrank.exhibits.common.tables import ResultTable, row_of
from riskrank.inference.multiplicity import holm
from riskrank.measures.credit import fall_from
from riskrank.options import flag
from riskrank.portfolio import thresholds
from riskrank.portfolio.portfolio import Model, Portfolio
from riskrank.portfolio.thresholds import ADJUSTED_TEST, FALL_FROM_BASELINE
from riskrank.ranking.rows import Floats, Numbers
from riskrank.records import Estimate, Record, Value
from riskrank.report.blocks import MARKS, Column, Marked, Number, ReportTable, Status
from riskrank.report.formats import FRACTION, P_VALUE
from riskrank.settings import Settings

SINGLE_TEST = 0.05
"""The level at which one test, taken alone, is marked as failing."""
_OUTCOMES: dict[Status, str] = {"green": "Passes", "amber": "Fails singly", "red": "Fails"}


class Tested(Record):
    statistic: Value
    p: Value
    reference: Value = None
    """The initial value that it was tested against."""
    cautious_p: Value = None
    """What a finding rests on, where the prescribed p misjudges the sampling error."""
    reason: str | None = None
    """Why there is no p."""

    @classmethod
    def not_run(cls, reason: str) -> Self:
        return cls(None, None, reason=reason)

    @classmethod
    def of(cls, test: Callable[[], tuple[float, Value]]) -> Self:
        try:
            return cls(*test())
        except UndefinedError as error:
            return cls.not_run(str(error))

    @property
    def fails(self) -> bool:
        return is_below(self.p, SINGLE_TEST)


Tests = Mapping[str, Mapping[str, Tested]]
"""By model, and then by the name of the test."""


def is_below(p: Value, alpha: float) -> bool:
    return p is not None and p < alpha


def adjusted(p: Floats) -> Floats:
    """By Holm's method, over all the cells that have a p."""
    found, is_tested = np.array(p), ~np.isnan(p)
    found[is_tested] = holm(p[is_tested].tolist())
    return found


def statuses(p: Floats, adjusted_p: Floats) -> Numbers:
    """Amber fails as a single test, and red even after allowing for how many there are."""
    conditions = [np.isnan(p), adjusted_p < ADJUSTED_TEST.alpha, p < SINGLE_TEST]
    return np.select(conditions, [np.array(each, object) for each in (None, "red", "amber")], np.array("green", object))


def status_column(marks: Sequence[Status | None]) -> Column:
    return Column("Result", [Marked(_OUTCOMES[mark], mark) if mark else "" for mark in marks])


def marks_explained(test: str, nouns: str) -> str:
    return (
        f"{MARKS['amber']} fails the {test} test singly, at {SINGLE_TEST:.0%}. {MARKS['red']} also fails at "
        f"{ADJUSTED_TEST.alpha:.0%} after Holm's adjustment for the number of {nouns}."
    )


def ignored_options(settings: Settings) -> str:
    """Those that a test by count cannot follow. No finding rests on it then."""
    return " and ".join(flag(name) for name in ("weight", "cluster") if getattr(settings, name))


def unweighted_note(settings: Settings, tests: str) -> Iterator[Finding]:
    if ignored := ignored_options(settings):
        message = f"{tests} count each row once, as independent, and ignore {ignored}. No finding rests on them."
        advice = "Disregard them if the weights undo a sampling, or if the rows of a cluster move together."
        yield note("unweighted_tests", None, message, advice)


def against_initial(
    portfolio: Portfolio, model: Model, figure: Estimate, in_baseline: Callable[[str], Estimate | None]
) -> Tested:
    """Test a fall from ``--reference-auc``, or else from the figure of the model's counterpart in the baseline."""
    if figure.value is None or not figure.se:
        return Tested.not_run(str(figure.reason))
    reference, initial = portfolio.settings.reference_auc, None
    if reference is None:
        if not portfolio.baseline:
            return Tested.not_run("Give the initial value with --reference-auc or --baseline.")
        with suppress(KeyError):  # It has no such model, or not this figure of it.
            initial = in_baseline(portfolio.baseline.counterpart(model.name))
        if not initial or initial.value is None:
            return Tested.not_run("The baseline does not have this figure.")
        reference = initial.value
    with_both_errors = (
        fall_from(reference, figure.value, math.hypot(figure.se, initial.se or 0.0)).p if initial else None
    )
    return Tested(*fall_from(reference, figure.value, figure.se), reference, with_both_errors)


def fall_findings(model: str, tests: Mapping[str, tuple[Estimate | None, Tested]]) -> Iterator[Finding]:
    """One finding for all the forms of a model's AUC, each under its name in a sentence."""
    falls, is_clear = [], False
    for name, (figure, test) in tests.items():
        if figure and figure.value is not None and test.reference and test.fails:
            falls.append(f"its {name} ({in_words(figure)}) is below the initial {test.reference:.3f}")
            is_large = test.reference - figure.value >= FALL_FROM_BASELINE.least
            is_clear |= test.cautious_p is None or (test.cautious_p < FALL_FROM_BASELINE.alpha and is_large)
    message = f"{model} fails the test of ranking at {thresholds.REFERENCE_AUC.alpha:.0%}: {', and '.join(falls)}."
    if is_clear:
        yield warning("below_reference_auc", model, message, "Find out what has changed since then.")
    elif falls:
        caveat = "That test takes the baseline as exact. The fall is small, or within the error of the two samples."
        yield note("below_reference_auc", model, f"{message} {caveat}")
    elif any(test.p is not None for _, test in tests.values()):
        yield passed("below_reference_auc", model, "Its AUC is not clearly below the initial value.")


def table_of_tests(tests: Tests) -> ResultTable:
    rows = (row_of(test, model=model, test=name) for model, own in tests.items() for name, test in own.items())
    return ResultTable(rows, "p", ("model", "test", *Tested.__struct_fields__))


def report_of_tests(tests: Tests, labels: Mapping[str, str], more_notes: Sequence[str] = ()) -> ReportTable:
    """A row for each test that was run. The others say why not in a note."""
    every = [(model, labels[name], test) for model, own in tests.items() for name, test in own.items()]
    rows = [(model, label, test) for model, label, test in every if not test.reason] or every
    not_run: dict[str, dict[str, None]] = defaultdict(dict)
    for model, label, test in every:
        if test.reason:
            is_shared = all(other.reason == test.reason for _, name, other in every if name == label)
            not_run[test.reason][label if is_shared else f"{label} ({model})"] = None
    columns = [
        Column("Model", [model for model, _, _ in rows]),
        Column("Test", [label for _, label, _ in rows]),
        Column("Initial", [Number(test.reference, FRACTION) for *_, test in rows]),
        Column("Statistic", [Number(test.statistic, FRACTION) for *_, test in rows]),
        Column("p", [p_cell(test) for *_, test in rows]),
    ]
    notes = [f"A small p is evidence against the model. {MARKS['amber']} fails at {SINGLE_TEST:.0%}."]
    notes += [f"Not run: {'; '.join(names)}. {reason}" for reason, names in not_run.items()]
    return ReportTable("Tests", columns, [*notes, *more_notes], keys=2)


def p_cell(test: Tested) -> Number | str:
    return "not run" if test.p is None else Number(test.p, P_VALUE, status="amber" if test.fails else None)
