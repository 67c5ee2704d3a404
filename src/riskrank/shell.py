"""The command that repeats a run, as it is typed in a shell."""

import shlex

from riskrank.options import flag
from riskrank.settings import Settings


def command_line(settings: Settings, path: str, verb: str = "validate") -> str:
    words = ["riskrank", verb, f"./{path}" if path.startswith("-") and path != "-" else path]
    for name, given in settings.given().items():
        for value in given if isinstance(given, list) else [given]:
            text = str(value).removesuffix(".0") if isinstance(value, float) else str(value)
            if value is True:
                words.append(flag(name))
            else:
                words += [f"{flag(name)}={text}"] if text.startswith("-") else [flag(name), text]
    return shlex.join(words)
