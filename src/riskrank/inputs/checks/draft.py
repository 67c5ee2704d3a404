"""A table on its way to being a book."""

from collections.abc import Collection, Mapping, Sequence
from typing import NoReturn

from riskrank.inputs.book import Entry, Note, Scale
from riskrank.inputs.checks.tally import Tally, Test, described, refuse, tally, without
from riskrank.inputs.source import Source, WantedColumn
from riskrank.inputs.wording import quoted
from riskrank.settings import Settings

Rule = tuple[str, Test, str, str]
"""A column's key, the test that picks its wrong rows, what is wrong with them, and the remedy."""


class Draft:
    """Each check refuses it, or changes it and says so. A function sent to an engine must not hold it."""

    def __init__(
        self, source: Source, columns: Mapping[str, WantedColumn], settings: Settings, scale: Scale | None
    ) -> None:
        self.source, self.settings, self.scale = source, settings, scale
        self.rows, self.columns, self.labels = source.rows, dict(columns), dict(source.labels)
        self.notes: list[Note] = list(source.notes)
        self.entries: list[Entry] = []
        self.has_outcome = True

    def name(self, key: str) -> str:
        return quoted(self.columns[key].name)

    def declared_order(self, key: str) -> Sequence[str]:
        return self.source.orders.get(self.columns[key].name, ())

    def discard(self, keys: Collection[str]) -> None:
        self.rows = without(self.rows, keys)
        self.columns = {key: column for key, column in self.columns.items() if key not in keys}
        self.labels = {key: texts for key, texts in self.labels.items() if key not in keys}

    def describe(self, key: str, found: Tally, fault: str) -> str:
        return described(self.source, self.columns[key], found, fault)

    def refuse(self, key: str, found: Tally, fault: str, remedy: str) -> NoReturn:
        refuse(self.source, self.columns[key], found, fault, remedy)

    def enforce(self, *rules: Rule) -> None:
        """Refuse the rows that the first broken rule picks."""
        found = tally(self.rows, {index: rule[1] for index, rule in enumerate(rules)})
        for index, (key, _, fault, remedy) in enumerate(rules):
            if found[index]:
                self.refuse(key, found[index], fault, remedy)

    def warn(self, code: str, message: str, about: Tally | None = None) -> None:
        extent = (about.rows, about.actual, about.exposure) if about else ()
        self.notes.append(Note(code, message, "warning", *extent))

    def write_off(self, reason: str, part: Tally) -> None:
        """Enter rows that are not used in the reconciliation, by their unweighted amounts."""
        self.entries.append(Entry(reason, -part.rows, 0.0 - part.actual, 0.0 - part.exposure))
