"""The base of everything that a result stores, and the form of one figure."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, Self, TypeVar, dataclass_transform

import msgspec

from riskrank.errors import UndefinedError

Value = float | None
"""A number that may not exist. NaN and infinity are stored as None."""
Kind = TypeVar("Kind", bound="Record")


@dataclass_transform(frozen_default=True)
class Record(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A field without a default is always stored, and one with a default only when it is set.

    So a field that is added to a released format needs a default.
    """

    def stored(self) -> Self:
        """As it is after saving and loading: with Python's own types, and None for what is not finite."""
        return msgspec.json.decode(msgspec.json.encode(self, enc_hook=_as_python), type=type(self))

    def fields(self) -> dict[str, Any]:
        return msgspec.structs.asdict(self)

    def replace(self, **changes: Any) -> Self:
        return msgspec.structs.replace(self, **changes)


class Estimate(Record, kw_only=True):
    """A figure with its standard error and 95% interval. ``reason`` says why any that it should have is None."""

    value: Value
    se: Value
    low: Value
    high: Value
    reason: str | None = None

    @classmethod
    def undefined(cls, reason: str, **more: Any) -> Self:
        found: dict[str, Any] = dict.fromkeys(cls.__struct_fields__) | {"reason": reason} | more
        return cls(**found)

    @classmethod
    def of(cls, value: Callable[[], float], interval: Callable[[], Any] | str | None = None, **more: Any) -> Self:
        """From calls that may raise ``UndefinedError``. In place of the interval may stand why there is none."""
        found: dict[str, Any] = dict.fromkeys(cls.__struct_fields__) | more
        try:
            found["value"] = value()
            if isinstance(interval, str):
                raise UndefinedError(interval)
            if interval:
                found |= vars(interval())
        except UndefinedError as error:
            found["reason"] = str(error)
        return cls(**found)


class Difference(Estimate, kw_only=True):
    """One figure minus another, with the two-sided p of there being no difference."""

    p: Value


def records_of(kind: type[Kind], columns: Mapping[str, Iterable[Any]]) -> list[Kind]:
    """A record for each row of equally long columns."""
    return [kind(**dict(zip(columns, row, strict=True))) for row in zip(*columns.values(), strict=True)]


def _as_python(value: Any) -> Any:
    return value.tolist()  # NumPy's arrays and scalars.
