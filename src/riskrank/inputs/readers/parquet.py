"""A Parquet file, or a folder of them."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from riskrank.errors import InputError
from riskrank.inputs.labels import fold
from riskrank.inputs.readers.headers import Request
from riskrank.inputs.readers.numbers import literal
from riskrank.inputs.readers.relation import FEW_ROWS, Connection, Relation, path_sql
from riskrank.inputs.source import Line
from riskrank.inputs.wording import quoted

_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"
_PERIODS = {
    "period[D]": "DATE '1970-01-01' + {0}::INTEGER",
    "period[M]": "strftime(DATE '1970-01-01' + to_months({0}::INTEGER), '%Y-%m')",
    "period[Q-DEC]": "(({0} + 4 * 1970) // 4) || 'Q' || (({0} + 4 * 1970) % 4 + 1)",
    "period[Y-DEC]": "{0} + 1970",
}


def open_parquet(path: Path, request: Request, connection: Connection) -> Relation:
    files = _parts(path) if path.is_dir() else [path]
    # Without union_by_name, every file would be cast to the types of the first.
    scan = f"read_parquet([{', '.join(map(path_sql, files))}], union_by_name = true, hive_partitioning = false)"
    header, stored = connection.sql(f"FROM {scan}").columns, _stored_names(files[0], connection)
    partitions = _partitions(path, files, header) if path.is_dir() else {}
    names = [*stored, *header[len(stored) :], *partitions]
    indexes = request.find(names)
    relation = f"{scan} AS parts({', '.join(f'c{index}' for index in range(len(header)))})"
    if added := [
        f"{values}[file_index::BIGINT + 1] AS c{at}" for at, values in enumerate(partitions.values(), len(header))
    ]:
        relation, header = f"(SELECT *, {', '.join(added)} FROM {relation})", [*header, *partitions]
    units = _period_units(files[0], connection)
    if periods := [_period_sql(header[at], at, units[header[at]]) for at in {*indexes.values()} if header[at] in units]:
        relation = f"(SELECT * REPLACE ({', '.join(periods)}) FROM {relation})"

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

    fields = [{(field.name, field.type) for field in ParquetFile(file).schema_arrow} for file in files]
    names = sorted(name for name, kind in set.intersection(*fields) if is_simple(kind) and name in stored_as.values())
    parts = [ParquetFile(file, read_dictionary=names).read(names) for file in files]
    table = pa.concat_tables(parts, promote_options="default")
    return {name: table[own] for name, own in stored_as.items() if own in names}


def _period_units(file: Path, connection: Connection) -> dict[str, str]:
    """pandas stores a period as a count from 1970, and notes the unit beside the table."""
    notes = connection.sql(f"SELECT value FROM parquet_kv_metadata({path_sql(file)}) WHERE key = 'pandas'").fetchall()
    described = (column for (note,) in notes for column in json.loads(note)["columns"])
    return {str(each["name"]): each["numpy_type"] for each in described if str(each["numpy_type"]).startswith("period")}


def _period_sql(name: str, index: int, unit: str) -> str:
    if unit not in _PERIODS:
        raise InputError(f"Column {quoted(name)} holds pandas periods ({quoted(unit)}). Save them as text or dates.")
    return f"{_PERIODS[unit].format(f'c{index}')} AS c{index}"


def _parts(folder: Path) -> list[Path]:
    """All but the bookkeeping that writers leave, whose names start with a dot or an underscore."""
    files = [
        file
        for file in sorted(folder.rglob("*"))
        if file.is_file() and not any(part.startswith((".", "_")) for part in file.relative_to(folder).parts)
    ]
    parts = [file for file in files if file.suffix.lower() in (".parquet", ".parq", ".pq") or _is_parquet(file)]
    if not parts:
        raise InputError(f"The folder {quoted(str(folder))} holds no Parquet files. Name a file instead.")
    return parts


def _is_parquet(file: Path) -> bool:
    with file.open("rb") as content:
        return content.read(4) == b"PAR1"


def _partitions(folder: Path, files: Sequence[Path], header: Sequence[str]) -> dict[str, str]:
    """For each ``name=value`` folder within ``folder`` that is no column of the files, every file's value as SQL.

    DuckDB's own reading of them takes in the folders above too, and lets them replace a column.
    """
    folders = [[part.partition("=") for part in file.relative_to(folder).parent.parts] for file in files]
    own = [{unquote(name): unquote(value) for name, is_pair, value in parts if is_pair} for parts in folders]

    def values(name: str) -> str:
        texts = (found.get(name, _NO_VALUE) for found in own)
        return f"[{', '.join('NULL' if text == _NO_VALUE else literal(text) for text in texts)}]::VARCHAR[]"

    names = dict.fromkeys(name for found in own for name in found if fold(name) not in map(fold, header))
    return {name: f"({values(name)})" for name in names}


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
