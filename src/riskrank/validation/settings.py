"""Every option of a validation. The command line, a settings file and ``validate`` all fill in this one class."""

from dataclasses import dataclass
from typing import Any, Literal

from riskrank.inputs.layout import Layout


@dataclass(frozen=True, kw_only=True)
class Settings(Layout):
    bands: int | None = None
    cutoff: tuple[float, ...] = ()
    power: float = 1.5
    cap: float | None = None
    reference_auc: float | None = None
    require: tuple[str, ...] = ()
    field: Literal["consumer-credit"] | None = None
    title: str | None = None
    purpose: str | None = None
    limitations: str | None = None

    @classmethod
    def from_options(cls, options: dict[str, Any]) -> "Settings":
        return cls(**{name: tuple(value) if isinstance(value, list) else value for name, value in options.items()})
