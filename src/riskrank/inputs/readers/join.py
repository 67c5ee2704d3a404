"""Two tables become one. Every row of the first is kept, and what matches nothing is counted."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from riskrank.errors import InputError
from riskrank.inputs.book import Note
from riskrank.inputs.checks.tally import each, tally
from riskrank.inputs.labels import fold
from riskrank.inputs.readers.headers import Request, find_column
from riskrank.inputs.readers.relation import Connection, Relation
from riskrank.inputs.readers.second_table import CLAIM_COUNT, SecondTable, key_sql
from riskrank.inputs.source import CAPPED, Joined, Line, Source, WantedColumn
from riskrank.inputs.wording import amount, counted, listed, quoted
from riskrank.settings import Settings

Ask = Callable[[str], Sequence[Sequence[Any]]]
"""Runs SQL over ``{own}``, the first table with a ``key`` and a ``place``, and ``{second}``."""

_UNMATCHED = WantedColumn("unmatched", "(has no match)")
_CAPPED = WantedColumn(CAPPED, "(capped claims)")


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
            self._refuse_uncounted()
        if not self.second.cells and not self.second.holds_claims:
            both = f" The first table's own {listed(self._in_both)} would be used." if self._in_both else ""
            raise InputError(
                f"No column is taken from {self._name}.{both} Name one that only it has, or leave --join out."
            )

    @property
    def _name(self) -> str:
        return repr(self.settings.join)

    @property
    def _in_both(self) -> list[str]:
        both = set(map(fold, self.first_header)) & set(map(fold, self.second.table.header)) - {
            fold(str(self.settings.on))
        }
        return list(dict.fromkeys(column.name for column in self.wanted if fold(column.name) in both))

    @property
    def columns(self) -> list[WantedColumn]:
        """Those to read from the joined table."""
        return [*self.wanted, _UNMATCHED, *([] if self.second.cap is None else [_CAPPED])]

    @property
    def added(self) -> dict[str, str]:
        """SQL for each column that the join adds, by name."""
        cells = dict(self.second.cells)
        if self.settings.claims == CLAIM_COUNT:
            cells[CLAIM_COUNT] = "row_count"
        if self.second.cap is not None:
            cells[_CAPPED.name] = "capped"
        template = "coalesce(s.{}, 0)" if self.second.holds_claims else "s.{}"
        added = {name: template.format(cell) for name, cell in cells.items()}
        return added | {_UNMATCHED.name: "CAST(s.key IS NULL AS INTEGER)"}

    def match(self, ask: Ask, show: Callable[[int], Line]) -> Joined:
        """Refuse keys that cannot be joined, and count the second table's rows that match nothing."""
        key = WantedColumn("", str(self.settings.on))
        repeated = "SELECT min(place), max(place) FROM {own} WHERE key IS NOT NULL GROUP BY key HAVING count(*) > 1"
        for places in ask(f"{repeated} ORDER BY 1 LIMIT 1"):
            first, last = map(show, places)
            raise InputError(
                f"Column {quoted(key.name)} has {quoted(first.cell(key))} on both {first.place} and {last.place}, so "
                f"rows of {self._name} would count twice. The first table needs one row for each key."
            )
        names = {column.key: column.name for column in self.wanted}
        summed = {name: self.second.cells[name] for name in self.second.amounts} | {CLAIM_COUNT: "row_count"}
        sums = ", ".join(f"coalesce(sum({summed.get(names.get(key, ''), 0)}), 0)" for key in ("actual", "exposure"))
        unmatched = "FROM {second} s WHERE NOT EXISTS (SELECT 1 FROM {own} o WHERE o.key = s.key)"
        ((rows, actual, exposure),) = ask(f"SELECT coalesce(sum(row_count), 0), {sums} {unmatched}")
        table = self.second.table
        if rows == table.row_count:
            example = f"such as {quoted(table.look_up(0).cell(key))}" if rows else "which has no rows"
            raise InputError(f"No {quoted(key.name)} of {self._name}, {example}, is in the first table. Check --on.")
        return Joined(
            str(self.settings.join),
            self.sha256,
            table.row_count,
            int(rows),
            float(actual),
            float(exposure),
            self.second.cap,
        )

    def explained(self, source: Source, joined: Joined) -> Source:
        """The joined rows, with an account of the join."""
        alone = tally(source.rows, {"": each(_UNMATCHED.key, lambda flags: flags == 1)})[""]
        matched = joined.rows - joined.unmatched_rows
        if self.settings.claims == CLAIM_COUNT and not self.second.cells and not alone:
            self._refuse_uncounted()
        actual = next((quoted(column.name) for column in self.wanted if column.key == "actual"), "")

        def rows_with(rows: int, total: float, exposure: float) -> str:
            amounts = [f"{amount(total)} of {actual}"] * bool(total) + [f"an exposure of {amount(exposure)}"] * bool(
                exposure
            )
            return counted(rows, "row") + (f", with {' and '.join(amounts)}" if amounts else "")

        how = f"{'summed for each' if self.second.holds_claims else 'matched by'} {quoted(str(self.settings.on))}"
        supplied = listed([name for name in self.added if name not in (_UNMATCHED.name, _CAPPED.name)])
        both = f" Both tables have {listed(self._in_both)}: the first table's is used." if self._in_both else ""
        notes = [Note("joined", f"{self._name} supplies {supplied} from {counted(matched, 'row')}, {how}.{both}")]
        if alone:
            fate = "They have no claim." if self.second.holds_claims else "Their joined columns are blank."
            message = f"Without a match in {self._name}: {rows_with(alone.rows, alone.actual, alone.exposure)}. {fate}"
            severity: Any = "note" if self.second.holds_claims else "warning"
            notes.append(Note("unmatched_rows", message, severity, alone.rows, alone.actual, alone.exposure))
        if joined.unmatched_rows:
            lost = joined.unmatched_rows, joined.unmatched_actual, joined.unmatched_exposure
            message = f"In {self._name}, without a match in the first table: {rows_with(*lost)}. They are in no figure."
            notes.append(Note("unmatched_joined_rows", message, "warning", *lost))
        return replace(
            source,
            rows=source.rows.select([key for key in source.rows.columns if key != _UNMATCHED.key]),
            columns=[column for column in source.columns if column not in (_UNMATCHED, _CAPPED)],
            skipped=self._not_searched(source) | dict(source.skipped),
            notes=(*source.notes, *self.second.table.notes, *notes),
            joined=joined,
        )

    def _not_searched(self, source: Source) -> dict[str, str]:
        if not self.settings.search:
            return {}
        names = list(dict.fromkeys([*self.first_header, *self.second.table.header]))
        ignored = {fold(names[find_column(names, name)]) for name in self.settings.ignore}
        read = {fold(column.name) for column in source.columns} | {""}
        return {
            name.strip(): "--ignore names it"
            if fold(name) in ignored
            else "it is the key, or has no one value for each key"
            for name in names
            if fold(name) not in read
        }

    def _refuse_uncounted(self) -> None:
        raise InputError(
            f"--target {self.settings.target} needs --claims, the column of claim counts. The rows of {self._name} are "
            "counted only if it is a list of claims, which supplies nothing but their amounts."
        )


def joined_in_duckdb(first: Relation, join: Join, connection: Connection) -> tuple[Relation, Joined]:
    on = str(join.settings.on)
    named = {column.name for column in join.wanted}
    own = {name: first.cell(name) for name in first.indexes if name != on or name in named}
    chosen = [f"{key_sql(first.cell(on))} AS key", "row_number() OVER () - 1 AS place", *dict.fromkeys(own.values())]
    connection.execute(f"CREATE TEMP TABLE own AS SELECT {', '.join(chosen)} FROM {first.relation}")
    joined = join.match(lambda sql: connection.sql(sql.format(own="own", second="second")).fetchall(), first.look_up)

    cells: Mapping[str, str] = {name: f"o.{cell}" for name, cell in own.items()} | join.added
    connection.execute(
        f"""CREATE TEMP TABLE joined AS SELECT {", ".join(f"{sql} AS c{at}" for at, sql in enumerate(cells.values()))}
        FROM own o LEFT JOIN second s ON o.key = s.key ORDER BY o.place"""
    )
    connection.execute("DROP TABLE own; DROP TABLE second")
    indexes = {name: at for at, name in enumerate(cells)}

    def look_up(position: int) -> Line:
        line = first.look_up(position)
        (row,) = connection.sql(f"SELECT COLUMNS(*)::VARCHAR FROM joined WHERE rowid = {position}").fetchall()
        added = {name: (row[indexes[name]] or "").removesuffix(".0") for name in join.added}
        is_alone = added[_UNMATCHED.name] == "1" and not join.second.holds_claims
        return Line(
            line.place + (f", which matches no row of {joined.name!r}" if is_alone else ""),
            [*line.cells, *added.values()],
            {**line.indexes, **{name: at for at, name in enumerate(added, len(line.cells))}},
        )

    table = Relation("joined", list(cells), indexes, look_up, first.row_count, notes=first.notes, orders=first.orders)
    return table, joined
