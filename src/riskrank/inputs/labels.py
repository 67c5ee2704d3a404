"""A column's distinct texts become levels, outcomes or a split. Each function gives the new value of every code."""

import math
import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

from riskrank.errors import InputError
from riskrank.inputs.readers.numbers import is_blank
from riskrank.inputs.wording import listed, quoted

MISSING = "(missing)"

_TRUTH = dict.fromkeys(("1", "true", "t", "yes", "y"), 1.0) | dict.fromkeys(("0", "false", "f", "no", "n"), 0.0)
_WHOLE_WITH_POINT = re.compile(r"^(-?\d+)\.0$")
_NUMBER_IN_LABEL = re.compile(r"(^-?[0-9]+(?:\.[0-9]+)?(?:e[-+][0-9]+)?|[0-9]+)")


def tidy(text: str) -> str:
    return _WHOLE_WITH_POINT.sub(r"\1", unicodedata.normalize("NFC", text).replace("\0", "").strip())


@lru_cache(4096)
def fold(text: str) -> str:
    """What is left of a name or label when case, spacing and the style of apostrophes are set aside."""
    return " ".join(unicodedata.normalize("NFKC", tidy(text)).casefold().replace("\u2019", "'").split())


def natural_order(label: str) -> tuple[list[str | float], str]:
    """Sort numbers by value, alone or inside a label.

    >>> sorted(["B10", "b9", "10", "-1", "2.5"], key=natural_order)
    ['-1', '2.5', '10', 'b9', 'B10']
    """
    parts = _NUMBER_IN_LABEL.split(fold(label))
    return [float(part) if index % 2 else part for index, part in enumerate(parts)], label


def declared_order(labels: Sequence[str]) -> Callable[[str], Any]:
    """These labels in their own order, and any others in natural order."""
    places = {fold(label): place for place, label in enumerate(labels)}
    return lambda label: (places.get(fold(label), len(places)), natural_order(label))


def levels_of(texts: Sequence[str], order: Callable[[str], Any] = natural_order) -> tuple[list[str], list[float]]:
    """Merge the spellings of each label. Returns the levels in order, and each text's level, NaN for a blank."""
    folded = [fold(text) for text in texts]
    spellings: dict[str, list[str]] = {}
    for key, text in zip(folded, texts, strict=True):
        if key not in ("", MISSING):
            spellings.setdefault(key, []).append(tidy(text))
    # "North" is shown rather than "NORTH" or "north", whichever of them the file has first.
    names = {key: min(found, key=lambda text: (not text.istitle(), text)) for key, found in spellings.items()}
    codes = {key: float(code) for code, key in enumerate(sorted(names, key=lambda key: order(names[key])))}
    return [names[key] for key in codes], [codes.get(key, math.nan) for key in folded]


def places_in(levels: Sequence[str], texts: Sequence[str]) -> list[float]:
    """Each text's position among these levels, or NaN. Case counts only where it tells two levels apart.

    >>> places_in(["A", "Aa", "AA"], ["a", "Aa", "AA", "B"])
    [0.0, 1.0, 2.0, nan]
    """
    exact, folded = ({spell(level): float(at) for at, level in enumerate(levels)} for spell in (tidy, fold))
    return [exact.get(tidy(text), folded.get(fold(text), math.nan)) for text in texts]


def outcomes_of(
    texts: Sequence[str], kept: Sequence[str], name: str, events: Sequence[str], must_occur: bool
) -> list[float]:
    """1 for an event, 0 for another outcome and NaN for a blank. ``kept`` are the texts of rows not excluded."""
    filled = [text for text in texts if text in events or not is_blank(text)]
    matchers = {event: matcher(event, filled if events else []) for event in events or ["1"]}

    def is_event(text: str) -> bool:
        return any(matches(text) for matches in matchers.values())

    levels, _ = levels_of([text for text in kept if is_event(text) or not is_blank(text)])
    truths = all(fold(level) in _TRUTH for level in levels)
    if not truths and len(levels) > 2 and len(events) < 2:
        raise InputError(
            f"Column {quoted(name)} has {len(levels):,} different values ({listed(levels)}), but an outcome has two. "
            "Name each one that is an event with --event, and leave out those not yet known with --exclude; "
            "or recode it, or give --trials if it counts events."
        )
    if not truths and not events:
        raise InputError(f"Column {quoted(name)} holds {listed(levels)}. Say which is the event with --event.")
    may_lack_events = not levels or (not must_occur and sum(not is_event(level) for level in levels) <= 1)
    for event, matches in matchers.items():
        if not may_lack_events and not any(map(matches, texts)) and not (truths and fold(event) in _TRUTH):
            raise InputError(f"--event {quoted(event)} is not in column {quoted(name)}, which holds {listed(levels)}.")
    return [1.0 if is_event(text) else math.nan if is_blank(text) else 0.0 for text in texts]


def holdout_of(texts: Sequence[str], name: str, holdout: str) -> list[float]:
    """1 for the holdout, 0 for any other label and NaN for a blank."""
    is_holdout = matcher(holdout, texts)
    if not any(map(is_holdout, texts)):
        raise InputError(
            f"--holdout {quoted(holdout)} is not in column {quoted(name)}, which holds {listed(levels_of(texts)[0])}."
        )
    return [float(is_holdout(text)) if fold(text) else math.nan for text in texts]


def matcher(label: str, texts: Sequence[str]) -> Callable[[str], bool]:
    """Match a label. Formats store truth differently, so 1, true and yes stand for one another.

    They do so only in a column of just such words, and a label that is there as typed also needs its opposite there.
    So F is not N in a column of F and N, nor in one of grades.
    """
    wanted, held = fold(label), {fold(text) for text in texts} - {""}
    truths = {_TRUTH.get(text) for text in held}
    if None in truths or (wanted in held and len(truths) < 2):
        return lambda text: fold(text) == wanted
    return lambda text: _TRUTH.get(fold(text), fold(text)) == _TRUTH.get(wanted, wanted)
