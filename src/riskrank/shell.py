"""The command that repeats a run, as it is typed in a shell."""

import re
import shlex
import sys
from collections.abc import Callable
from contextlib import suppress

from riskrank.options import flag
from riskrank.settings import Settings

_PLAIN_ON_WINDOWS = re.compile(r"[\w./\\:=+-]+", re.ASCII)
_SINGLE_QUOTES = "'\u2018\u2019\u201a\u201b"
_LIVE_IN_DOUBLE_QUOTES = set('$`"\u201c\u201d\u201e')
"""PowerShell takes typographic quotation marks for the plain ones."""


def command_line(settings: Settings, path: str, verb: str = "validate") -> str:
    words = ["riskrank", verb, f"./{path}" if path.startswith("-") and path != "-" else path]
    for name, given in settings.given().items():
        for value in given if isinstance(given, list) else [given]:
            text = str(value).removesuffix(".0") if isinstance(value, float) else str(value)
            if value is True:
                words.append(flag(name))
            else:
                words += [f"{flag(name)}={text}"] if text.startswith("-") else [flag(name), text]
    return " ".join(map(_quoting(), words))


def for_powershell(word: str) -> str:
    """Double quotes where they are safe, since Command Prompt reads those too."""
    if _PLAIN_ON_WINDOWS.fullmatch(word):
        return word
    if _LIVE_IN_DOUBLE_QUOTES.isdisjoint(word):
        return f'"{word}"'
    return "'" + re.sub(f"[{_SINGLE_QUOTES}]", r"\g<0>\g<0>", word) + "'"


def for_command_prompt(word: str) -> str:
    """A percent sign can be escaped only outside quotes. Backslashes are doubled only before a quote."""
    if _PLAIN_ON_WINDOWS.fullmatch(word):
        return word
    pieces = (re.sub(r'(\\+)(?="|\Z)', r"\1\1", piece).replace('"', '""') for piece in word.split("%"))
    return "^%".join(piece and f'"{piece}"' for piece in pieces) or '""'


def _quoting() -> Callable[[str], str]:
    """On Windows, that of the nearest shell among the programs that started this one."""
    if sys.platform != "win32":
        return shlex.quote
    import psutil

    shells = {"cmd": for_command_prompt, "powershell": for_powershell, "pwsh": for_powershell, "bash": shlex.quote}
    with suppress(psutil.Error):
        for parent in psutil.Process().parents():
            if quoting := shells.get(parent.name().lower().removesuffix(".exe")):
                return quoting
    return for_powershell
