"""How an option is declared, checked and named, on the command line and in Python."""

import difflib
import os
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from riskrank.errors import InputError
from riskrank.scalars import finite_number
from riskrank.targets import TARGETS, Target

Check = Callable[[Any, str], Any]
"""Takes a value and the option's flag. Returns the clean value or refuses it."""

BACKSLASHES = r"Put a Windows path in single quotes, as in file = 'C:\data\book.csv', or use forward slashes."
_QUOTED_OR_FLAG = re.compile(
    r"""(?<!\w)'[^']*'|"[^"]*"|--(?P<name>[a-z][a-z-]*)(?: (?P<word>[\w.%+-]*[\w%]|(?=['"])))?"""
)
_VERB = re.compile(r"[a-z]+s|cannot|contradict|was")


def text(value: Any, name: str) -> str:
    if not isinstance(value, str):
        raise InputError(f"{name} is {value!r:.60}. Give text.")
    return str(value)


def label(value: Any, name: str) -> str:
    """A value in a column, which may well be a number."""
    if isinstance(value, Iterable):
        return text(value, name)
    return str(value).lower() if isinstance(value, bool) else str(value)


def path(value: Any, name: str) -> str:
    if not isinstance(value, str | os.PathLike):
        raise InputError(f"{name} is {value!r:.60}. Give a file's path.")
    if re.search(r"[\b\t\n\f\r]", os.fsdecode(value)):
        raise InputError(f"{name} is {value!r:.60}, in which a backslash was read as an escape. {BACKSLASHES}")
    return os.fsdecode(value)


def switch(value: Any, name: str) -> bool:
    if not isinstance(value, bool):
        raise InputError(f"{name} is {value!r:.60}. Give true or false.")
    return value


def number_in(low: float, high: float, wanted: str) -> Check:
    """Above ``low`` and below ``high``."""

    def check(value: Any, name: str) -> float:
        if not low < finite_number(value, name) < high:
            raise InputError(f"{name} is {value:g}. Give {wanted}.")
        return float(value)

    return check


@dataclass(frozen=True)
class Option:
    help: str
    metavar: str | None = None
    check: Check = text
    choices: Collection[str] = ()
    repeats: bool = False
    most: int = 1000
    """The limit on repeats."""
    is_number: bool = False
    """Whether text typed on the command line is read as a number first."""
    applies: Callable[[Target], bool] = lambda _: True

    def checked(self, value: Any, name: str) -> Any:
        if not self.repeats:
            return self._single(value, name)
        if isinstance(value, Mapping) and "=" in (self.metavar or ""):
            value = [pair for column, given in value.items() for pair in self._pairs(column, given, name)]
        is_many = isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping | set)
        values = tuple(self._single(each, name) for each in (value if is_many else [value]))
        if len(values) > self.most:
            raise InputError(f"{flag(name)} is given {len(values):,} times. Give at most {self.most:,}.")
        return values

    def _single(self, value: Any, name: str) -> Any:
        if self.choices and not (isinstance(value, str) and value in self.choices):
            raise InputError(f"{flag(name)} is {value!r:.60}. Give {' or '.join(self.choices)}.")
        return self.check(value, flag(name))

    def _pairs(self, column: str, given: Any, name: str) -> list[str]:
        """An entry of a dictionary as the COL=VALUE that the command line takes."""
        is_many = isinstance(given, Iterable) and not isinstance(given, str)
        values = [label(each, flag(name)) for each in (given if is_many else [given])]
        takes_list = "," in (self.metavar or "")
        return [f"{column}={value}" for value in ([",".join(values)] if takes_list else values)]

    def refuse_for(self, target: Target, name: str) -> None:
        if not self.applies(target):
            targets = " or ".join(each.name for each in TARGETS.values() if self.applies(each))
            raise InputError(f"{flag(name)} applies only to --target {targets}. Leave it out.")


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def in_keywords(message: str, options: Mapping[str, Option]) -> str:
    """A message about flags as a Python caller should read it. Quoted text is the user's, and stays.

    >>> from riskrank.settings import OPTIONS
    >>> in_keywords("Pass --rows groups or --drop-missing.", OPTIONS)
    'Pass rows="groups" or drop_missing=True.'
    >>> print(in_keywords("--holdout 'oot' is absent. Pass --missing -999 or --encoding cp1252.", OPTIONS))
    holdout='oot' is absent. Pass missing=-999 or encoding="cp1252".
    """

    def reworded(found: re.Match[str]) -> str:
        name, word = (found["name"] or "").replace("-", "_"), found["word"]
        if name not in options:
            return found[0]
        if word and re.fullmatch(r"[-+.e0-9]+", word):
            return f"{name}={word}"
        if word and (word in options[name].choices or re.search("[0-9]", word)):
            return f'{name}="{word}"'
        if word and _VERB.fullmatch(word):
            return f"{name} {word}"
        value = "True" if options[name].check is switch else ""
        return f"{name}={value} {word}" if word else f"{name}={value}"

    return _QUOTED_OR_FLAG.sub(reworded, message)


def refuse_unknown(names: Iterable[str], known: Iterable[str], where: str = "") -> None:
    choices = list(known)
    for name in names:
        if name not in choices:
            nearest = difflib.get_close_matches(name, choices, 1)
            remedy = f"Did you mean {nearest[0]!r}?" if nearest else "See riskrank validate --help."
            raise InputError(f"There is no option {name!r:.60}{where}. {remedy}")
