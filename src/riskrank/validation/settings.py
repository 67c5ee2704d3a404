"""Every option of a validation. The command line, a settings file and ``validate`` all fill in this one class."""

import difflib
import shlex
from collections.abc import Iterable, Mapping
from dataclasses import MISSING, dataclass, fields
from functools import cache
from types import UnionType
from typing import Any, Literal, NamedTuple, Union, get_args, get_origin, get_type_hints

from riskrank.errors import InputError
from riskrank.inputs.layout import Layout
from riskrank.inputs.scalars import MOST_BANDS, finite_number, fraction, tweedie_power, whole_number

MOST_CUTOFFS = 100


@dataclass(frozen=True, kw_only=True)
class Settings(Layout):
    bands: int | None = None
    cutoff: tuple[float, ...] = ()
    power: float | None = None
    cap: float | None = None
    reference_auc: float | None = None
    require: tuple[str, ...] = ()
    field: Literal["consumer-credit"] | None = None
    title: str | None = None
    purpose: str | None = None
    limitations: str | None = None

    def __post_init__(self) -> None:
        if self.power not in (None, tweedie_power(self.deviance_power, "--power")):
            raise InputError(f"--target {self.target} has the power {self.deviance_power:g}. Leave --power out.")
        if self.reference_auc is not None:
            fraction(self.reference_auc, "--reference-auc")
        if self.cap is not None and self.cap <= 0:
            raise InputError(f"--cap is {self.cap:g}. Give an amount above zero.")
        if len(self.cutoff) > MOST_CUTOFFS:
            raise InputError(f"There are {len(self.cutoff):,} cut-offs. Give at most {MOST_CUTOFFS}.")
        for name in self.given():
            targets = _ONLY_FOR.get(name, (self.target,))
            if self.target not in targets:
                raise InputError(f"{flag(name)} applies only to --target {' or '.join(targets)}. Leave it out.")

    @property
    def deviance_power(self) -> float:
        return {"frequency": 1, "severity": 2}.get(self.target, 1.5 if self.power is None else self.power)

    @classmethod
    def from_options(cls, given: Mapping[str, Any]) -> "Settings":
        """Check the names and types of options. None counts as not given."""
        refuse_unknown(given, options())
        values = {name: options()[name].checked(value) for name, value in given.items() if value is not None}
        if "target" not in values:
            raise InputError(f"Say what is predicted, with --target {' or '.join(options()['target'].choices)}.")
        if not values.get("predicted"):
            raise InputError("Name the column of predictions with --predicted, once for each model.")
        return cls(**values)

    def given(self) -> dict[str, Any]:
        """The options that differ from their defaults."""
        values = {field.name: (getattr(self, field.name), field.default) for field in fields(self)}
        return {name: value for name, (value, default) in values.items() if default is MISSING or value != default}

    def command(self, path: str) -> str:
        """The shell command that runs these settings on a file."""
        words = ["riskrank", "validate", f"./{path}" if path.startswith("-") and path != "-" else path]
        for name, given in self.given().items():
            for value in given if isinstance(given, tuple) else [given]:
                text = str(value).removesuffix(".0") if isinstance(value, float) else str(value)
                if value is True:
                    words.append(flag(name))
                else:
                    words += [f"{flag(name)}={text}"] if text.startswith("-") else [flag(name), text]
        return shlex.join(words)


_ONLY_FOR = {
    "cutoff": ("event",),
    "reference_auc": ("event",),
    "field": ("event",),
    "power": ("frequency", "severity", "pure-premium"),
    "cap": ("severity", "pure-premium"),
}
_LABELS = ("event", "holdout")
"""Options that name a value in a column, which may well be a number."""


class Option(NamedTuple):
    """A field of ``Settings``, as its annotation describes it."""

    name: str
    kind: type
    repeats: bool
    choices: tuple[str, ...]

    def checked(self, value: Any) -> Any:
        if not self.repeats:
            return self._single(value)
        many = isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping | set)
        return tuple(map(self._single, value if many else [value]))

    def _single(self, value: Any) -> Any:
        if self.kind is float:
            return finite_number(value, flag(self.name))
        if self.kind is int:
            return whole_number(value, flag(self.name), 1, MOST_BANDS)
        if self.name in _LABELS and not isinstance(value, Iterable):
            return str(value).lower() if isinstance(value, bool) else str(value)
        if not isinstance(value, self.kind) or (self.choices and value not in self.choices):
            wanted = " or ".join(self.choices) or ("true or false" if self.kind is bool else "text")
            raise InputError(f"{flag(self.name)} is {value!r:.60}. Give {wanted}.")
        return self.kind(value)


@cache
def options() -> dict[str, Option]:
    found = {}
    for name, hint in get_type_hints(Settings).items():
        repeats = get_origin(hint) is tuple
        inner = get_args(hint)[0] if repeats or get_origin(hint) in (Union, UnionType) else hint
        choices = get_args(inner)
        found[name] = Option(name, str if choices else inner, repeats, choices)
    return found


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def refuse_unknown(names: Iterable[str], known: Iterable[str], where: str = "") -> None:
    choices = list(known)
    for name in names:
        if name not in choices:
            nearest = difflib.get_close_matches(name, choices, 1)
            remedy = f"Did you mean {nearest[0]!r}?" if nearest else "See riskrank validate --help."
            raise InputError(f"There is no option {name!r:.60}{where}. {remedy}")
