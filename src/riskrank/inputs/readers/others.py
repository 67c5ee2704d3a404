"""The columns that are read only to be searched."""

from collections.abc import Mapping, Sequence

from riskrank.errors import InputError
from riskrank.inputs.labels import fold
from riskrank.inputs.readers.headers import Request, find_column
from riskrank.inputs.source import WantedColumn
from riskrank.settings import MOST_FACTORS, Settings


def request_for(wanted: Sequence[WantedColumn], settings: Settings) -> Request:
    names = list(dict.fromkeys(column.name for column in wanted))
    optional = set(names) - {column.name for column in wanted if not column.optional}
    return Request(names, optional, settings.search, settings.ignore)


def columns_in(indexes: Mapping[str, int], wanted: Sequence[WantedColumn], settings: Settings) -> list[WantedColumn]:
    """The wanted columns that the table has, and then any others that were taken."""
    named, codes = {column.name for column in wanted}, set(map(fold, settings.codes))
    others = [name for name in indexes if name not in named]
    if (count := len(others) + len(settings.by)) > MOST_FACTORS:
        raise InputError(
            f"--search would look at {count:,} columns, and the most is {MOST_FACTORS}. Leave some out with --ignore, "
            "or drop --search and name the ones to search with --by."
        )
    return [column for column in wanted if column.name in indexes] + [
        WantedColumn(f"other_{at}", name, "label" if fold(name) in codes else "segment", searched=True)
        for at, name in enumerate(others)
    ]


def not_taken(header: Sequence[str], indexes: Mapping[str, int], settings: Settings) -> dict[str, str]:
    """Why a column was not even read for the search, by name."""
    if not settings.search:
        return {}
    ignored, taken = {find_column(header, name) for name in settings.ignore}, set(indexes.values())
    return {
        name.strip() or f"column {at + 1}": "--ignore names it" if at in ignored else "it has no name of its own"
        for at, name in enumerate(header)
        if at not in taken
    }
