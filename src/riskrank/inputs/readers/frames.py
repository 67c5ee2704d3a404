"""Tables that arrive as Arrow columns: data frames and Arrow files."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from riskrank.errors import InputError
from riskrank.inputs.readers.arrays import is_simple, whole
from riskrank.inputs.readers.folders import Parts
from riskrank.inputs.readers.headers import Request
from riskrank.inputs.readers.numbers import reads_two_ways
from riskrank.inputs.readers.parquet import open_parquet
from riskrank.inputs.readers.relation import Connection, Relation
from riskrank.inputs.source import Line
from riskrank.inputs.wording import first_line


def open_frame(native: Any, request: Request, connection: Connection, scratch: Path) -> Relation:
    import narwhals as nw

    try:
        frame = nw.from_native(native)
    except TypeError:
        raise InputError(f"Give a path or a data frame, not a {type(native).__name__}.") from None
    except nw.exceptions.DuplicateError:
        raise InputError("Two columns of the table have one name. Rename or remove one.") from None
    header = frame.columns
    indexes = request.find(names := [str(name) for name in header])
    if isinstance(frame, nw.LazyFrame):
        # Its query runs once, and its rows need never be in memory together.
        wanted = frame.select(*(header[at] for at in request.to_copy(names)))
        zoned = [name for name, kind in wanted.collect_schema().items() if getattr(kind, "time_zone", None)]
        local = wanted.with_columns(nw.col(zoned).dt.replace_time_zone(None)) if zoned else wanted
        local.sink_parquet(copy := scratch / "frame.parquet")
        return open_parquet(Parts([copy]), request, connection)

    def column(index: int) -> Any:
        series = frame.get_column(header[index])
        try:
            dtype = getattr(series.to_native(), "dtype", None)
            if str(getattr(getattr(dtype, "categories", None), "dtype", dtype)).startswith(("period", "interval")):
                return pa.array(series.to_native().astype("string"))
            return series.to_arrow()
        except (pa.ArrowException, OverflowError):
            return mixed_column(None if blank else cell for cell, blank in zip(series, series.is_null(), strict=True))

    def look_up(position: int) -> Line:
        cells = [frame.get_column(name)[position] for name in header]
        return Line(f"row {position + 1}", [as_text(cell) for cell in cells], indexes)

    orders = {
        name: list(map(as_text, kind.categories))
        for name, index in indexes.items()
        if isinstance(kind := frame.get_column(header[index]).dtype, nw.Enum)
    }
    table = arrow_table({index: column(index) for index in indexes.values()}, names, indexes, look_up, connection)
    return replace(table, orders=orders)


def open_arrow(path: Path, request: Request, connection: Connection, scratch: Path, is_stream: bool) -> Relation:
    opener = pa.ipc.open_stream if is_stream else pa.ipc.open_file
    try:
        with pa.OSFile(str(path)) as file:
            wanted = request.to_copy(opener(file).schema.names)
            file.seek(0)
            reader = opener(file, options=pa.ipc.IpcReadOptions(included_fields=wanted))
            batches = reader if is_stream else map(reader.get_batch, range(reader.num_record_batches))
            return open_batches(reader.schema, batches, request, connection, scratch)
    except pa.ArrowException as error:
        raise InputError(f"The Arrow file is damaged: {first_line(error)}. Export it again.") from None
    except TypeError:  # Once pandas has registered its Arrow types, a file with its interval categories will not open.
        raise InputError(
            "The Arrow file has a type that cannot be opened. Save bands from pandas.cut as text."
        ) from None


def open_batches(
    schema: Any, batches: Iterable[Any], request: Request, connection: Connection, scratch: Path
) -> Relation:
    """They pass through Parquet one at a time, so the table need not fit in memory."""
    from pyarrow.parquet import ParquetWriter

    def plain(batch: Any) -> Any:
        return pa.table([_for_duckdb(column) for column in batch.columns], batch.schema.names)

    written, copy = plain(schema.empty_table()).schema.with_metadata(schema.metadata or {}), scratch / "frame.parquet"
    with ParquetWriter(copy, written, compression="none", use_dictionary=False) as writer:
        for batch in batches:
            writer.write(plain(batch))
    return open_parquet(Parts([copy]), request, connection)


def arrow_table(
    columns: Mapping[int, Any],
    header: Sequence[str],
    indexes: Mapping[str, int],
    look_up: Callable[[int], Line],
    connection: Connection,
) -> Relation:
    table = pa.table({f"c{index}": _for_duckdb(column) for index, column in columns.items()})
    connection.register(view := f"frame_{id(table)}", table)
    arrays = {name: table[f"c{index}"] for name, index in indexes.items() if is_simple(table[f"c{index}"].type)}
    return Relation(view, header, indexes, look_up, len(table), arrays=lambda: arrays)


def _for_duckdb(column: Any) -> Any:
    if pa.types.is_timestamp(column.type) and column.type.tz:
        from pyarrow.compute import local_timestamp

        # Midnight on New Year's Day in Paris must not fall into the year before.
        return local_timestamp(column)
    if pa.types.is_dictionary(column.type) and column.type.value_type == pa.string_view():  # As Polars writes them.
        return column.cast(pa.dictionary(column.type.index_type, pa.large_string()))
    if pa.types.is_dictionary(column.type) and pa.types.is_nested(column.type.value_type):  # As pandas.cut makes.
        return whole(column).dictionary_decode()
    if column.type == pa.string_view() or pa.types.is_decimal256(column.type):
        return column.cast(pa.large_string())
    return column.cast(pa.float32()) if column.type == pa.float16() else column


def mixed_column(cells: Iterable[object]) -> Any:
    """Numbers and text in one column, all as text."""
    # A further zero keeps the number 1.234 from being taken for a thousand and more.
    texts = ((as_text(cell), isinstance(cell, str)) for cell in cells)
    return pa.array([text + "0" if not typed and reads_two_ways(text) else text for text, typed in texts], pa.string())


def as_text(cell: object) -> str:
    if isinstance(cell, pa.Scalar):
        cell = cell.as_py()
    if isinstance(cell, float):
        return "" if math.isnan(cell) else str(cell).removesuffix(".0")
    return "" if cell is None else str(cell)
