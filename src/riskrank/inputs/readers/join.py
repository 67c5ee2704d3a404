"""Two tables become one. Every row of the first is kept, and what matches nothing is counted."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NoReturn

from riskrank.errors import InputError
from riskrank.inputs.labels import fold
from riskrank.inputs.readers.headers import Request, find_column
from riskrank.inputs.readers.relation import Connection, Relation
from riskrank.inputs.readers.second_table import CLAIM_COUNT, SecondTable, key_sql
from riskrank.inputs.source import CAPPED, Joined, Line, WantedColumn
from riskrank.inputs.wording import listed, quoted
from riskrank.settings import Settings

Ask = Callable[[str], Sequence[Sequence[Any]]]
"""Runs SQL over ``{own}``, the first table with a ``key`` and a ``place``, and ``{second}``."""

UNMATCHED = WantedColumn("unmatched", "(has no match)")
CAPPED_CLAIMS = WantedColumn(CAPPED, "(capped claims)")
_NAME_OF_COUNT = re.compile(r"(n|nb|no|num(ber)?)[ _]?(of[ _])?claims|claims?[ _]?(count|cnt|nb)")


def counting_claims(settings: Settings) -> Settings:
    """Without a column of claim counts, each row of the second table is a claim."""
    target = settings.predicts
    if not settings.join or settings.claims or "claims" not in (target.numerator, target.denominator):
        return settings
    return replace(settings, claims=CLAIM_COUNT, unit_exposure=settings.unit_exposure and not target.has_given_count)


def first_request(request: Request, settings: Settings) -> Request:
    if bool(settings.join) != bool(settings.on):
        raise InputError("--join names a second table, and --on the column that both tables have. Give both.")
    if not settings.on:
        return request
    return replace(request, names=[settings.on, *request.names], optional=set(request.names) - {settings.on})


def second_request(request: Request, first_header: Sequence[str], settings: Settings) -> Request:
    """The key, and whatever the first table lacks."""
    held = set(map(fold, first_header))
    lacking = [name for name in request.names if fold(name) not in held]
    return Request([str(settings.on), *lacking], lacking, request.takes_others, [*request.ignored, *first_header])


def refuse_absent(wanted: Sequence[WantedColumn], both_headers: Sequence[str]) -> None:
    held = {CLAIM_COUNT, *map(fold, both_headers)}
    for column in wanted:
        if not column.optional and fold(column.name) not in held:
            find_column(both_headers, column.name)


@dataclass(frozen=True)
class Join:
    first_header: Sequence[str]
    second: SecondTable
    sha256: str | None
    wanted: Sequence[WantedColumn]
    settings: Settings

    def __post_init__(self) -> None:
        if self.settings.claims == CLAIM_COUNT and not self.second.holds_claims:
            self.refuse_to_count()
        if not self.second.cells and not self.second.holds_claims:
            both = f" The first table's own {listed(self.in_both)} would be used." if self.in_both else ""
            raise InputError(
                f"No column is taken from {self.name}.{both} Name one that only it has, or leave --join out."
            )

    @property
    def name(self) -> str:
        return repr(self.settings.join)

    @property
    def key(self) -> WantedColumn:
        return WantedColumn("key", str(self.settings.on))

    @property
    def in_both(self) -> list[str]:
        both = set(map(fold, self.first_header)) & set(map(fold, self.second.table.header))
        both.discard(fold(self.key.name))
        return list(dict.fromkeys(column.name for column in self.wanted if fold(column.name) in both))

    @property
    def columns(self) -> list[WantedColumn]:
        """Those to read from the joined table."""
        return [*self.wanted, UNMATCHED, *([] if self.second.cap is None else [CAPPED_CLAIMS])]

    @property
    def added(self) -> dict[str, str]:
        """SQL for each column that the join adds, by name."""
        cells = dict(self.second.cells)
        if self.settings.claims == CLAIM_COUNT:
            cells[CLAIM_COUNT] = "row_count"
        if self.second.cap is not None:
            cells[CAPPED_CLAIMS.name] = "capped"
        template = "coalesce(s.{}, 0)" if self.second.holds_claims else "s.{}"
        added = {name: template.format(cell) for name, cell in cells.items()}
        return added | {UNMATCHED.name: "CAST(s.key IS NULL AS INTEGER)"}

    def selection(self, own: Mapping[str, str]) -> tuple[list[str], str]:
        """The joined table's names, and its query. ``own`` gives the first table's cells by name."""
        is_key_wanted = self.key.name in (column.name for column in self.wanted)
        cells = {name: f"o.{cell}" for name, cell in own.items() if is_key_wanted or name != self.key.name} | self.added
        chosen = ", ".join(f"{sql} AS c{at}" for at, sql in enumerate(cells.values()))
        return list(cells), f"SELECT {chosen} FROM {{own}} o LEFT JOIN {{second}} s ON o.key = s.key"

    def match(self, ask: Ask, show: Callable[[int], Line]) -> Joined:
        """Refuse keys that cannot be joined, and count the second table's rows that match nothing."""
        key = self.key
        repeated = "SELECT min(place), max(place) FROM {own} WHERE key IS NOT NULL GROUP BY key HAVING count(*) > 1"
        for places in ask(f"{repeated} ORDER BY 1 LIMIT 1"):
            first, last = map(show, places)
            raise InputError(
                f"Column {quoted(key.name)} has {quoted(first.cell(key))} on both {first.place} and {last.place}, so "
                f"rows of {self.name} would count twice. The first table needs one row for each key."
            )
        self._refuse_unnamed_counts(ask)
        names = {column.key: column.name for column in self.wanted}
        summed = {name: self.second.cells[name] for name in self.second.amounts} | {CLAIM_COUNT: "row_count"}
        sums = ", ".join(f"coalesce(sum({summed.get(names.get(key, ''), 0)}), 0)" for key in ("actual", "exposure"))
        unmatched = "FROM {second} s WHERE NOT EXISTS (SELECT 1 FROM {own} o WHERE o.key = s.key)"
        ((rows, actual, exposure),) = ask(f"SELECT coalesce(sum(row_count), 0), {sums} {unmatched}")
        table = self.second.table
        if rows == table.row_count:
            example = f"such as {quoted(table.look_up(0).cell(key))}" if rows else "which has no rows"
            raise InputError(f"No {quoted(key.name)} of {self.name}, {example}, is in the first table. Check --on.")
        return Joined(
            str(self.settings.join),
            self.sha256,
            table.row_count,
            int(rows),
            float(actual),
            float(exposure),
            self.second.cap,
        )

    def _refuse_unnamed_counts(self, ask: Ask) -> None:
        """A table with one row for each policy and its own count of claims is no list of claims."""
        counts = [name for name in self.second.table.header if _NAME_OF_COUNT.fullmatch(fold(name))]
        if (
            self.settings.claims == CLAIM_COUNT
            and counts
            and not ask("SELECT 1 FROM {second} WHERE row_count > 1 LIMIT 1")
        ):
            raise InputError(
                f"Each row of {self.name} would count as one claim, but it has a column {quoted(counts[0])}. "
                "Name that with --claims."
            )

    def refuse_to_count(self) -> NoReturn:
        raise InputError(
            f"--target {self.settings.target} needs --claims, the column of claim counts. The rows of {self.name} are "
            "counted only if it is a list of claims, which supplies nothing but their amounts."
        )


def joined_in_duckdb(first: Relation, join: Join, connection: Connection) -> tuple[Relation, Joined]:
    own = {name: first.cell(name) for name in first.indexes}
    key = key_sql(own[join.key.name])
    chosen = [f"{key} AS key", "row_number() OVER () - 1 AS place", *dict.fromkeys(own.values())]
    connection.execute(f"CREATE TEMP TABLE own AS SELECT {', '.join(chosen)} FROM {first.relation}")
    tables = {"own": "own", "second": "second"}
    joined = join.match(lambda sql: connection.sql(sql.format(**tables)).fetchall(), first.look_up)
    names, query = join.selection(own)
    connection.execute(f"CREATE TEMP TABLE joined AS {query.format(**tables)} ORDER BY o.place")
    connection.execute("DROP TABLE own; DROP TABLE second")
    indexes = {name: at for at, name in enumerate(names)}

    def look_up(position: int) -> Line:
        line = first.look_up(position)
        (row,) = connection.sql(f"SELECT COLUMNS(*)::VARCHAR FROM joined WHERE rowid = {position}").fetchall()
        added = {name: (row[indexes[name]] or "").removesuffix(".0") for name in join.added}
        is_alone = added[UNMATCHED.name] == "1" and not join.second.holds_claims
        return Line(
            line.place + (f", which matches no row of {joined.name!r}" if is_alone else ""),
            [*line.cells, *added.values()],
            {**line.indexes, **{name: at for at, name in enumerate(added, len(line.cells))}},
        )

    table = Relation("joined", names, indexes, look_up, first.row_count, notes=first.notes, orders=first.orders)
    return table, joined
