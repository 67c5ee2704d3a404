"""A Parquet file, or a folder of them."""

import json
import re
from base64 import b64decode
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from riskrank.errors import InputError
from riskrank.inputs.readers.cells import ZONED_TYPES
from riskrank.inputs.readers.folders import Parts, with_partitions
from riskrank.inputs.readers.headers import Request
from riskrank.inputs.readers.numbers import literal
from riskrank.inputs.readers.relation import FEW_ROWS, Connection, Relation, path_sql
from riskrank.inputs.source import Line
from riskrank.inputs.wording import first_line, quoted

_PERIODS = {
    "period[D]": "DATE '1970-01-01' + {0}::INTEGER",
    "period[M]": "strftime(DATE '1970-01-01' + to_months({0}::INTEGER), '%Y-%m')",
    "period[Q-DEC]": "(({0} + 4 * 1970) // 4) || 'Q' || (({0} + 4 * 1970) % 4 + 1)",
    "period[Y-DEC]": "{0} + 1970",
    "period[A-DEC]": "{0} + 1970",
}


def open_parquet(parts: Parts, request: Request, connection: Connection) -> Relation:
    files = parts.files
    # Without union_by_name, every file would be cast to the types of the first.
    scan = f"read_parquet([{', '.join(map(path_sql, files))}], union_by_name = true, hive_partitioning = false)"
    described, stored = connection.sql(f"FROM {scan}"), _stored_names(files[0], connection)
    partitions, width = parts.partitions(described.columns), len(described.columns)
    indexes = request.find(names := [*stored, *described.columns[len(stored) :], *partitions])
    relation = with_partitions(f"{scan} AS parts({', '.join(f'c{at}' for at in range(width))})", width, partitions)

    # What Parquet has no type for is noted beside the table by its writer.
    noted = dict(connection.sql(f"SELECT key, value FROM parquet_kv_metadata({path_sql(files[0])})").fetchall())
    units = _period_units(noted.get(b"pandas"))
    is_zoned = any(str(described.types[at]) in ZONED_TYPES for at in indexes.values() if at < width)
    zones = _time_zones(noted.get(b"ARROW:schema")) if is_zoned else {}
    restored = {at: _local_sql(at, zones[names[at]]) for at in indexes.values() if names[at] in zones} | {
        at: _period_sql(name, at, units[names[at]])
        for name, at in indexes.items()
        if names[at] in units and (name in request.names or units[names[at]] in _PERIODS)
    }
    if restored:
        relation = (
            f"(SELECT * REPLACE ({', '.join(f'{sql} AS c{at}' for at, sql in restored.items())}) FROM {relation})"
        )

    def look_up(position: int) -> Line:
        (cells,) = connection.sql(f"SELECT COLUMNS(*)::VARCHAR FROM {relation} LIMIT 1 OFFSET {position}").fetchall()
        return Line(f"row {position + 1}", [cell or "" for cell in cells], indexes)

    ((count,),) = connection.sql(f"SELECT count(*) FROM {scan}").fetchall()
    plain = {name: names[at] for name, at in indexes.items() if at < len(stored) and names[at] not in units}
    return Relation(
        relation, names, indexes, look_up, count, arrays=lambda: _arrays(files, plain) if count > FEW_ROWS else {}
    )


def _arrays(files: Sequence[Path], stored_as: Mapping[str, str]) -> dict[str, Any]:
    """The simple columns that have one type in all the files. Labels stay the codes that Parquet keeps them as."""
    import pyarrow as pa
    from pyarrow.parquet import ParquetFile

    from riskrank.inputs.readers.arrays import is_simple

    try:
        fields = [{(field.name, field.type) for field in ParquetFile(file).schema_arrow} for file in files]
        names = sorted(
            name for name, kind in set.intersection(*fields) if is_simple(kind) and name in stored_as.values()
        )
        # Buffering would hold the whole file beside its columns.
        parts = [ParquetFile(file, read_dictionary=names, pre_buffer=False).read(names) for file in files]
    except pa.ArrowException:  # It lacks some of the types that DuckDB reads, such as Polars' largest integers.
        return {}
    table = pa.concat_tables(parts, promote_options="default")
    return {name: table[own] for name, own in stored_as.items() if own in names}


def _time_zones(schema: bytes | None) -> dict[str, str]:
    if schema is None:
        return {}
    import pyarrow as pa

    try:
        fields = pa.ipc.read_schema(pa.py_buffer(b64decode(schema)))
    except pa.ArrowException as error:
        raise InputError(f"The file's time zones cannot be read ({first_line(error)}). Save times as dates.") from None
    return {field.name: zone for field in fields if (zone := getattr(field.type, "tz", None))}


def _local_sql(index: int, zone: str) -> str:
    """Midnight on New Year's Day in Paris must not fall into the year before."""
    if re.fullmatch(r"[-+]\d\d:\d\d", zone):
        return f"timezone('UTC', c{index}::TIMESTAMPTZ) {zone[0]} INTERVAL '{zone[1:]}:00'"
    return f"timezone({literal(zone)}, c{index}::TIMESTAMPTZ)"


def _period_units(note: bytes | None) -> dict[str, str]:
    """pandas stores a period as a count from 1970."""
    described = json.loads(note)["columns"] if note else []
    return {str(each["name"]): each["numpy_type"] for each in described if str(each["numpy_type"]).startswith("period")}


def _period_sql(name: str, index: int, unit: str) -> str:
    if unit not in _PERIODS:
        raise InputError(f"Column {quoted(name)} holds pandas periods ({quoted(unit)}). Save them as text or dates.")
    return _PERIODS[unit].format(f"c{index}")


def _stored_names(file: Path, connection: Connection) -> list[str]:
    """The file's own column names: DuckDB renames a column that differs from another only in case."""
    names, nested = [], 0
    _, *fields = connection.sql(f"SELECT name, num_children FROM parquet_schema({path_sql(file)})").fetchall()
    for name, children in fields:
        if nested:
            nested -= 1
        else:
            names.append(name)
        nested += children or 0
    return names
