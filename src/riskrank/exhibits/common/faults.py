"""A part that a model has wrong, in the words of the target's field."""

from riskrank.exhibits.common.result import Result
from riskrank.portfolio.judged import CAPPED_WORDS, POOLED_WORDS
from riskrank.report import formats
from riskrank.targets import Target


def treatment(result: Result) -> str:
    """What is done to money before a part is judged on it, to end a sentence."""
    if not result.target.is_money:
        return ""
    return f", {CAPPED_WORDS if result.settings.cap else POOLED_WORDS}"


def fault_words(target: Target, relative: float | None) -> str:
    """The gap is a share of the prediction. A ``relative`` of None stands for an actual where none was expected.

    >>> from riskrank.targets import EVENT, FREQUENCY
    >>> fault_words(FREQUENCY, 1.39), fault_words(EVENT, 0.61)
    ('underpriced by 39%', 'PD too high by 39%')
    """
    if relative is None:
        return f"{'PD' if target.is_events else target.title} at zero" if target.is_credit else "priced at zero"
    if target.is_credit:
        direction = f"{'PD' if target.is_events else target.title} too {'low' if relative > 1 else 'high'}"
    else:
        direction = "underpriced" if relative > 1 else "overpriced"
    return f"{direction} by {abs(relative - 1):,.0%}"


def excess_words(target: Target, excess: float) -> str:
    """The actual against the expected.

    >>> from riskrank.targets import FREQUENCY
    >>> excess_words(FREQUENCY, 402.3)
    'claims are 402 above expected'
    """
    subject = f"{target.actual_word.lower()} are" if target.is_counted else "losses are"
    unit = " whole balances" if target.kind == "shares" else ""
    return (
        f"{subject} {formats.fitted([excess], 2).text(abs(excess))}{unit} {'above' if excess > 0 else 'below'} expected"
    )
