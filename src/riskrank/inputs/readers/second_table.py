"""The table that ``--join`` names, brought to one row for each key."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from riskrank.errors import InputError
from riskrank.inputs.readers.query import Planner
from riskrank.inputs.readers.relation import Connection, Relation
from riskrank.inputs.source import WantedColumn
from riskrank.inputs.wording import quoted
from riskrank.settings import Settings

CLAIM_COUNT = "number of claims"
"""Stands for ``--claims`` when the second table's rows are counted."""


@dataclass(frozen=True)
class SecondTable:
    """It is held as ``second``, with the columns ``key``, ``place``, ``row_count`` and those of ``cells``."""

    table: Relation
    cells: Mapping[str, str]
    """The columns that it supplies, by name."""
    amounts: Sequence[str]
    """The names of those that were summed as numbers."""
    holds_claims: bool
    cap: float | None = None
    """The amount that gave the column ``capped``."""


def key_sql(cell: str) -> str:
    """Keys match whatever their type, case, padding and leading zeros. DuckDB and Spark both take this."""
    text = f"lower(nullif(trim(CAST({cell} AS STRING)), ''))"
    return f"regexp_replace(regexp_replace({text}, '[.]0+$', ''), '^0+', '')"


def hold_second(
    table: Relation, columns: Sequence[WantedColumn], settings: Settings, connection: Connection
) -> SecondTable:
    """A table that supplies only claims or losses is one of claims, and may repeat a key."""
    named = [column for column in columns if not column.searched or column.name == settings.claims]
    is_summed = (
        all(column.name in (settings.claims, settings.loss) for column in named) and settings.actual_as != "rate"
    )
    holds_claims = is_summed and (bool(named) or settings.claims == CLAIM_COUNT)
    cells = {column.name: table.cell(column.name) for column in (named if holds_claims else columns)}

    numbers = [column for column in named if column.kind in ("number", "flag")]
    query = Planner(connection, replace(table, arrays=dict), numbers, settings.decimal).plan()
    numbers = [column for column in numbers if column.key not in query.labels]
    parsed = {column.name: f"nullif({query.expressions[column.key]}, 'nan')" for column in numbers}
    chosen = [key_sql(table.cell(str(settings.on))) + " AS key"]
    chosen += [f"{parsed.get(name, cell)} AS {cell}" for name, cell in cells.items()]
    connection.execute(f"CREATE TEMP TABLE listed AS SELECT {', '.join(chosen)} FROM {table.relation}")
    for column in numbers:
        _refuse_first(
            table, column, f"isinf({cells[column.name]})", "is not a finite number", "Correct it.", connection
        )
        if holds_claims and not settings.blank_as_zero:
            remedy = "Fill it in, or pass --blank-as-zero."
            _refuse_first(table, column, f"{cells[column.name]} IS NULL", "has no value", remedy, connection)

    # Sums are taken in the file's order, so that they round alike in every run.
    total = "sum({} ORDER BY rowid)" if holds_claims else "sum({})"
    totals = [
        f"{total.format(cell) if name in parsed else f'any_value({cell})'} AS {cell}" for name, cell in cells.items()
    ]
    cap = (
        _cap(cells[settings.loss], settings.cap, connection)
        if settings.cap and holds_claims and settings.loss in cells
        else None
    )
    if cap is not None:
        totals.append(total.format(f"least(coalesce({cells[str(settings.loss)]}, 0), {cap!r}::DOUBLE)") + " AS capped")
    totals += ["min(rowid) AS place", "max(rowid) AS last_place", "count(*) AS row_count"]
    connection.execute(f"CREATE TEMP TABLE second AS SELECT key, {', '.join(totals)} FROM listed GROUP BY key")
    connection.execute("DROP TABLE listed")
    if cells and not holds_claims:
        _refuse_repeats(table, named, settings, connection)
    return SecondTable(table, cells, list(parsed), holds_claims, cap)


def _cap(losses: str, cap: float | str, connection: Connection) -> float | None:
    if not isinstance(cap, str):
        return cap
    share = f"{float(cap.removesuffix('%')) / 100:.14f}"
    ((amount,),) = connection.sql(f"SELECT quantile_disc({losses}, {share}) FROM listed WHERE {losses} > 0").fetchall()
    return None if amount is None else float(amount)


def _refuse_first(
    table: Relation, column: WantedColumn, test: str, fault: str, remedy: str, connection: Connection
) -> None:
    ((position,),) = connection.sql(f"SELECT min(rowid) FROM listed WHERE {test}").fetchall()
    if position is not None:
        line = table.look_up(position)
        value = f" ({quoted(cell)})" if (cell := line.cell(column)) else ""
        raise InputError(f"Column {quoted(column.name)} {fault} on {line.place}{value}. {remedy}")


def _refuse_repeats(table: Relation, named: Sequence[WantedColumn], settings: Settings, connection: Connection) -> None:
    repeated = "SELECT place, last_place FROM second WHERE row_count > 1 AND key IS NOT NULL ORDER BY place LIMIT 1"
    for places in connection.sql(repeated).fetchall():
        first, last = map(table.look_up, places)
        others = [column.name for column in named if column.name not in (settings.claims, settings.loss)]
        remedy = "Keep one row for each key"
        if others and len(others) < len(named):
            remedy = f"If its rows are claims, drop the option that names {quoted(others[0])}, or filter the file first"
        raise InputError(
            f"Column {quoted(str(settings.on))} has {quoted(first.cell(WantedColumn('', str(settings.on))))} on both "
            f"{first.place} and {last.place}. Only claims and losses are summed for a key"
            f"{f', not {quoted(others[0])}' if others else ''}. {remedy}."
        )
