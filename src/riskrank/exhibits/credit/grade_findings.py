"""What the grades' tests and the conventions of consumer credit say of a model."""

from collections.abc import Iterator, Sequence

from riskrank.exhibits.common.findings import Finding, first_few, note, passed, warning
from riskrank.exhibits.credit.backtests import (
    SINGLE_TEST,
)
from riskrank.exhibits.credit.rating import (
    Grade,
    governing_test,
)
from riskrank.portfolio import thresholds
from riskrank.portfolio.thresholds import ADJUSTED_TEST
from riskrank.settings import Settings

_CREDIT_BANDS = (
    (0.2, "below weak"),
    (0.3, "weak"),
    (0.4, "between weak and useful"),
    (0.5, "useful"),
    (0.6, "between useful and strong"),
    (1.0, "strong"),
)


def low_grades(model: str, grades: Sequence[Grade], settings: Settings) -> Iterator[Finding]:
    low = [grade for grade in grades if grade.is_too_low]
    singly = [grade.grade for grade in grades if grade.status in ("amber", "red") and not grade.is_too_low]
    test = governing_test(settings)
    if low:
        named = first_few([f"{grade.grade} ({grade.rates_in_words})" for grade in low])
        message = (
            f"Defaults exceed the PD of {model} in {'grade' if len(low) == 1 else 'grades'} {named}, by the {test} "
            f"test at {ADJUSTED_TEST.alpha:.0%} adjusted for the number of grades."
        )
        if singly:
            message += f" Taken singly at {SINGLE_TEST:.0%}, it also fails in {first_few(singly)}."
        if settings.correlation:
            message += f" A bad year does not explain that, at an asset correlation of {settings.correlation:g}."
            advice = "Review the long-run PD of those grades."
        else:
            message += " That is true of the defaults observed, and does not show that a long-run PD is wrong."
            advice = (
                "If the PD is meant for this window, find the cause. If it is a long-run PD, pass --correlation, "
                "which allows for good and bad years."
            )
        yield warning("grade_pd_too_low", model, message, advice, sum(grade.excess for grade in low))
    elif singly:
        message = (
            f"Taken singly at {SINGLE_TEST:.0%}, the PD of {model} fails the {test} test in {first_few(singly)}. "
            f"No gap is both material and clear at {ADJUSTED_TEST.alpha:.0%} adjusted for the number of grades."
        )
        yield note("grade_fails_singly", model, message, "See whether the same grades fail at the next review.")
    elif any(grade.status for grade in grades):
        yield passed("grade_pd_too_low", model, f"No grade fails the {test} test.")


def by_convention(model: str, accuracy: float) -> Finding:
    if accuracy > thresholds.LEAKING_ACCURACY_RATIO:
        message = f"An accuracy ratio of {accuracy:.3f} for {model} is unusually high in consumer credit."
        return warning("possible_leakage", model, message, "Check that no input was recorded after the default.")
    words = next(words for limit, words in _CREDIT_BANDS if accuracy < limit)
    message = f"By consumer-credit convention, the accuracy ratio of {model} ({accuracy:.3f}) is {words}."
    return note("credit_band", model, message)
