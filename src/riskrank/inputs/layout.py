"""What the user says about a table: which column is which, and how to read it."""

from dataclasses import dataclass
from typing import Literal

Target = Literal["frequency", "severity", "pure-premium", "event"]


@dataclass(frozen=True, kw_only=True)
class Layout:
    target: Target
    predicted: tuple[str, ...]
    claims: str | None = None
    loss: str | None = None
    exposure: str | None = None
    unit_exposure: bool = False
    outcome: str | None = None
    event: str | None = None
    trials: str | None = None
    weight: str | None = None
    safer: tuple[str, ...] = ()
    predicted_as: Literal["rate", "total", "probability"] | None = None
    premium: str | None = None
    premium_as: Literal["rate", "total"] | None = None
    rows: Literal["policies", "groups"] | None = None
    cluster: str | None = None
    by: tuple[str, ...] = ()
    period: str | None = None
    period_unit: Literal["year", "quarter", "month"] | None = None
    grade: str | None = None
    split: str | None = None
    holdout: str | None = None
    blank_as_zero: bool = False
    drop_missing: bool = False
    sheet: str | None = None
    encoding: str | None = None
    decimal: Literal["point", "comma"] | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    memory_limit: str | None = None
