"""Small pieces of the messages about input."""

from collections.abc import Sequence

_LONGEST_QUOTE = 60
_LONGEST_LIST = 12


def quoted(text: str) -> str:
    """The user's own text, cut short, with control characters made visible."""
    return repr(text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "...")


def listed(texts: Sequence[str]) -> str:
    rest = len(texts) - _LONGEST_LIST
    return ", ".join(map(quoted, texts[:_LONGEST_LIST])) + (f" and {rest:,} more" if rest > 0 else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def amount(value: float) -> str:
    return f"{value:,.2f}".removesuffix(".00")


def first_line(error: Exception) -> str:
    """A library's reason for failing, without its advice to programmers."""
    return str(error).strip().partition("\n")[0].rstrip(".")[:200]
