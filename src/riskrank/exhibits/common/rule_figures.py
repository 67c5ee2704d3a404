"""Find the figures that a rule names among a result's tables."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from riskrank.exhibits.common.rule_syntax import Rule
from riskrank.exhibits.common.tables import ResultTable, Row
from riskrank.inputs.labels import fold

_FIRST_TABLES = ("drift", "grades", "segments", "groups", "premium_summary", "information", "decisions")
"""Where several tables have a column of one name, a rule means the first of these."""
_KEYS = (
    "column",
    "factor",
    "level",
    "other_factor",
    "other_level",
    "period",
    "sample",
    "grade",
    "end_grade",
    "band",
    "set",
)
_NUMBERED_KEYS = ("cutoff", "cap")


class Reading(NamedTuple):
    model: str | None
    keys: dict[str, str]
    value: float | str | None

    @property
    def where(self) -> str | None:
        return ", ".join(self.keys.values()) or None

    def is_named(self, name: str) -> bool:
        """By a key, such as "North", "region" or "period", or by several, as in "region=North"."""
        own = {fold(text) for text in (*self.keys, *self.keys.values())}
        return fold(name) in own or all(fold(part) in own for part in name.split("="))


def readings_for(rule: Rule, tables: Mapping[str, ResultTable]) -> list[Reading] | None:
    """None if no table has the figure."""
    sources = list(_sources(rule, tables))
    if not sources:
        return None
    found = [
        [reading for row in rows if rule.model in (None, (reading := _reading(row, column)).model)]
        for rows, column in (sources if rule.where else sources[:1])
    ]
    return [reading for name in rule.where for reading in _named(rule, name, found)] if rule.where else found[0]


def _named(rule: Rule, name: str, found: list[list[Reading]]) -> list[Reading]:
    for readings in found:
        if named := [reading for reading in readings if reading.is_named(name)]:
            return named
    raise rule.refusal(f"names {name!r:.60}, but no grade, period, level or column of that name has the figure.")


def _sources(rule: Rule, tables: Mapping[str, ResultTable]) -> Iterator[tuple[list[Row], str]]:
    """The rows of each table that has the figure, with its column there."""
    figure, part = rule.figure, rule.part
    suffixed = figure if part == "value" else f"{figure}_{part}"
    if rule.table:
        named: list[tuple[str, str | None, str]] = [(rule.table, None, suffixed)]
    elif rule.view == "change":
        named = [("baseline", "measure", {"value": "change", "p": "p"}.get(part, f"change_{part}"))]
    elif figure == "verdict":
        named = [("verdicts", None, "code")]
    elif rule.view == "gain":
        named = [("comparisons", "measure", part)]
    else:
        named = [] if rule.where else [("measures", "measure", part), ("calibration", "measure", part)]
        named += [("tests", "test", "statistic" if part == "value" else part)]
        named += [(name, None, suffixed) for name in dict.fromkeys([*_FIRST_TABLES, *tables])]
        named += [("tests", "test", "p")] if figure.endswith("_p") else []  # Without grades, the portfolio's.
    for name, key, column in named:
        if not (table := tables.get(name)):
            continue
        if key:
            wanted = figure.removesuffix("_p") if column == "p" else figure
            if rows := [row for row in table.records if row.get(key) == wanted and column in row]:
                yield rows, column
        elif column in table.columns:
            yield table.records, column
        elif figure in table.columns and part in ("low", "high") and part in table.columns:
            yield table.records, part


def _reading(row: Row, column: str) -> Reading:
    keys = {name: str(row[name]) for name in _KEYS if row.get(name) is not None}
    keys |= {name: f"{row[name]:g}" for name in _NUMBERED_KEYS if isinstance(row.get(name), float) and name != column}
    model = row.get("model") or (row["column"] if row.get("is_prediction") else None)
    return Reading(model, keys, row.get(column))
