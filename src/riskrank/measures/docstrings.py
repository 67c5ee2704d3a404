"""The parameters that the measures share, described once for all their docstrings."""

import inspect
from collections.abc import Callable
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])

_PARAMETERS = {
    "measure": "The function of a measure, such as ``rr.auc``.",
    "actual": "What happened on each row: an amount, such as claims or loss, or a 0/1 outcome.",
    "predicted": "A rate for each unit of exposure, a probability or a score.",
    "predicted_a": "One model's predictions.",
    "predicted_b": "The other's, on the same rows.",
    "values": "Amounts of zero or more, such as incomes.",
    "exposure": "The denominator of the rate, which for severity is the claim count. 1 if left out.",
    "base": "The base premium for each unit of exposure.",
    "premium": "The premium for each unit of exposure.",
    "sample_weight": "Multiplies each row's actual and exposure.",
    "higher_is": '"riskier", or "safer" for a points score.',
    "trials": "The cases in each row, of which ``actual`` counts the events.",
    "event": "The label of the event, for outcomes other than 0/1 and true/false.",
    "bands": "The number of bands of equal exposure.",
    "counts": "Whether ``actual`` counts claims or is money, which decides the limits.",
    "top": "The riskiest share of exposure, above 0 and up to 1.",
    "cutoff": "The prediction from which an event is predicted.",
    "power": "Of the Tweedie deviance: 0 is squared error, 1 Poisson and 2 gamma.",
    "score": '"deviance", "brier" or "log_loss".',
    "level": "The confidence level.",
    "cluster": "Rows that share this label are not independent.",
    "method": '"analytic" or "bootstrap". By default analytic where there is one.',
    "resamples": "Of the bootstrap.",
    "seed": "Of the bootstrap.",
    "keywords": "Passed on to the measure.",
}
_REFUSED = "Columns differ in length, a value is missing or infinite, or an exposure or weight is negative."


def documented(undefined: str | None, source: str) -> Callable[[Function], Function]:
    """Add the parameters, the errors and the source to a docstring. ``undefined`` says when there is no result."""

    def complete(function: Function) -> Function:
        text, prompt, example = inspect.cleandoc(function.__doc__ or "").partition(">>> ")
        parameters = [f"{name}\n    {_PARAMETERS[name]}" for name in inspect.signature(function).parameters]
        errors = [f"InputError\n    {_REFUSED}", *([f"UndefinedError\n    {undefined}"] if undefined else [])]
        sections = {"Parameters": parameters, "Raises": errors, "Source": [source], "Examples": [prompt + example]}
        written = ["\n".join([title, "-" * len(title), *lines]) for title, lines in sections.items()]
        function.__doc__ = "\n\n".join([text.strip(), *written])
        return function

    return complete
