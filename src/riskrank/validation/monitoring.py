"""``monitor``: a live model against the result that was signed off."""

import os
from typing import Any, Unpack

from riskrank.errors import InputError
from riskrank.exhibits.common.result import Result
from riskrank.exhibits.large_losses import LargeLosses
from riskrank.keywords import Keywords, taking_keywords
from riskrank.settings import OPTIONS
from riskrank.validation.baselines import baselines_in
from riskrank.validation.plan import plan
from riskrank.validation.results import Pack, Validation
from riskrank.validation.run import carry_out

_OF_ONE_RUN = (
    "split",
    "holdout",
    "join",
    "on",
    "end_grade",
    "sheet",
    "encoding",
    "memory_limit",
    "date",
    "covers",
    "section",
)
"""Options that describe the baseline's own file or report, and so are not taken over."""


@taking_keywords
def monitor(
    source: object = None,
    *,
    settings: "str | os.PathLike[str] | None" = None,
    out: Any = None,
    **options: Unpack[Keywords],
) -> Validation | Pack:
    """Compare new rows with ``baseline``, the path of a result that was saved as JSON.

    The columns and settings are the baseline's, and any keyword of ``validate`` overrides them. The outcome may be
    absent, or blank in the latest periods. Each model's ``since_baseline.decision`` is "no_change", "recalibrate",
    "refit" or "too_early". A baseline that is a pack gives a ``Pack``.

    Raises ``InputError`` for a baseline, data or options that cannot be used.
    """
    return carry_out(plan(source, settings, out, dict(options), inherited), "monitor")


def inherited(given: dict[str, Any]) -> list[dict[str, Any]]:
    """For each validation of the baseline, its options under those that were given."""
    if not given.get("baseline"):
        raise InputError(
            "Name the result to compare with, as --baseline FILE.json. Validating with --out FILE.json saves one."
        )
    path = OPTIONS["baseline"].checked(given["baseline"], "baseline")
    return [_options_of(each, given) | given for each in baselines_in(path, given.get("target"), given.get("title"))]


def _options_of(baseline: Result, given: dict[str, Any]) -> dict[str, Any]:
    options = {name: value for name, value in baseline.scope.settings.items() if name not in _OF_ONE_RUN}
    if "predicted" in given:  # What was said of the baseline's models holds only for those that remain.
        models = OPTIONS["predicted"].checked(given["predicted"], "predicted")
        for name in options.keys() & {"safer", "score", "model_version"}:
            options[name] = [entry for entry in options[name] if entry in models or entry.partition("=")[0] in models]
    tail = baseline[LargeLosses].large_losses
    # A percentile would move with the new losses.
    return options | {"cap": tail.cap.amount} if tail and tail.cap else options
