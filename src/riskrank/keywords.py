"""The options as keywords of Python functions: what an editor shows, and how errors name them."""

import inspect
import os
from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from typing import Literal, ParamSpec, TypedDict, TypeVar

from riskrank.errors import InputError
from riskrank.options import in_keywords
from riskrank.settings import OPTIONS

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")
Names = str | Sequence[str]
Pairs = Names | Mapping[str, object]
Path = str | os.PathLike[str]


class Keywords(TypedDict, total=False):
    """The fields of ``Settings`` as a caller may give them. Editors read only what is written out."""

    target: str | None
    predicted: Names | None
    claims: str | None
    loss: str | None
    exposure: str | None
    unit_exposure: bool | None
    outcome: str | None
    event: object
    trials: str | None
    weight: str | None
    safer: Names | None
    score: Names | None
    predicted_as: Literal["rate", "total", "probability"] | None
    actual_as: Literal["rate", "total"] | None
    rows: Literal["policies", "groups"] | None
    cluster: str | None
    split: str | None
    holdout: object
    cap: float | str | None
    predicted_capped: bool | None
    bands: int | None
    power: float | None
    by: Names | None
    edges: Pairs | None
    codes: Names | None
    search: bool | None
    ignore: Names | None
    period: str | None
    period_unit: Literal["year", "quarter", "month"] | None
    all_by_level: bool | None
    premium: str | None
    premium_as: Literal["rate", "total"] | None
    rate_change: float | None
    max_change: float | None
    approval: float | Sequence[float] | None
    cutoff: float | Sequence[float] | None
    balance: str | None
    protected: Pairs | None
    grade: str | None
    scale: Path | None
    end_grade: str | None
    correlation: float | None
    reference_auc: float | None
    field: Literal["consumer-credit"] | None
    baseline: Path | None
    require: Names | None
    warn: Names | None
    join: Path | None
    on: str | None
    exclude: Pairs | None
    missing: float | Sequence[float] | None
    blank_as_zero: bool | None
    drop_missing: bool | None
    sheet: str | None
    encoding: str | None
    decimal: Literal["point", "comma"] | None
    date_order: Literal["dmy", "mdy", "ymd"] | None
    memory_limit: str | None
    title: str | None
    purpose: str | None
    limitations: str | None
    date: object
    covers: object
    model_version: Pairs | None
    currency: str | None
    preparer: str | None
    reviewer: str | None
    section: Names | None


def taking_keywords(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
    """Spell out a function's ``**options`` for ``help`` and notebooks, and name keywords in its refusals."""

    @wraps(function)
    def reworded(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Returned:
        try:
            return function(*arguments, **keywords)
        except InputError as error:
            error.args = (in_keywords(str(error), OPTIONS),)
            raise

    signature = inspect.signature(function)
    *named, _ = signature.parameters.values()
    options = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None)
        for name in OPTIONS
        if name not in signature.parameters
    ]
    reworded.__signature__ = signature.replace(parameters=[*named, *options])  # type: ignore[attr-defined]
    return reworded
