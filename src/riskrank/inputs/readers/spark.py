"""A Spark DataFrame. Its query is planned on the driver, from a few telling values, and run on the executors."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame, types

from riskrank.engines.blocks import fields
from riskrank.engines.checkpoints import Checkpoint, Checkpoints
from riskrank.engines.spark import SparkRows
from riskrank.inputs.readers.frames import arrow_table, as_text
from riskrank.inputs.readers.headers import Request
from riskrank.inputs.readers.join import Join
from riskrank.inputs.readers.join_account import accounted
from riskrank.inputs.readers.numbers import CURRENCY
from riskrank.inputs.readers.others import columns_in, not_taken, request_for
from riskrank.inputs.readers.query import NESTED_OR_BINARY, SURELY_MANY, Planner, Query
from riskrank.inputs.readers.relation import Connection, connect
from riskrank.inputs.readers.second_table import key_sql
from riskrank.inputs.source import MAX_LEVELS, POSITION, Line, Source, WantedColumn
from riskrank.settings import Settings

_NESTED_OR_BINARY = (types.ArrayType, types.MapType, types.StructType, types.BinaryType)
_HEAD_ROWS = 10_000
_RECORDS_PER_QUERY = 6


def open_spark(
    frame: DataFrame,
    asked: Sequence[WantedColumn],
    settings: Settings,
    connection: Connection,
    checkpoints: Checkpoints,
) -> Source:
    found = request_for(asked, settings).find(frame.columns)
    skipped = not_taken(frame.columns, found, settings)
    columns = columns_in(found, asked, settings)
    for column in columns:
        if column.searched and isinstance(frame.schema[found[column.name]].dataType, _NESTED_OR_BINARY):
            skipped[column.name] = NESTED_OR_BINARY
            del found[column.name]
    columns = [column for column in columns if column.name in found]
    wanted = sorted(set(found.values()))
    indexes = {name: wanted.index(index) for name, index in found.items()}
    kinds = [{column.kind for column in columns if found[column.name] == index} for index in wanted]
    # The user's query, which may be costly or random, runs once.
    cells = checkpoints.make(_cells(frame, wanted, kinds))

    schema = cells.frame.limit(0).toArrow().schema
    telling = [_telling_values(cells.frame, f"c{at}", own) for at, own in enumerate(kinds)]
    length = max(map(len, telling))
    samples = {at: pa.array(own + [None] * (length - len(own)), schema[at].type) for at, own in enumerate(telling)}

    def look_up_sample(position: int) -> Line:
        return Line("a row", [as_text(values[position]) for values in samples.values()], indexes)

    sample = replace(arrow_table(samples, frame.columns, indexes, look_up_sample, connection), arrays=dict)
    query = Planner(connection, sample, columns, settings.decimal).plan()
    query = query.having({POSITION: f"{POSITION}::DOUBLE"})
    rows = SparkRows.of(cells.frame, partial(_convert, query), list(query.expressions), checkpoints)
    return Source(
        rows,
        query.labels,
        partial(_look_up, cells, indexes),
        "Spark DataFrame",
        engine="spark",
        columns=[column for column in columns if column.name not in query.skipped],
        skipped=skipped | query.skipped,
    )


def open_joined(
    frame: DataFrame, request: Request, join: Join, connection: Connection, checkpoints: Checkpoints
) -> Source:
    """The second table is a file, which the driver has read. It is sent to every executor."""
    on, session = str(join.settings.on), frame.sparkSession
    found = request.find(frame.columns)
    indexes = {name: at for at, name in enumerate(found)}
    # As text, Spark writes a large float with an exponent.
    is_float = isinstance(frame.schema[found[on]].dataType, types.FloatType | types.DoubleType)
    key = key_sql(f"try_cast(c{found[on]} AS DECIMAL(38, 6))" if is_float else f"c{found[on]}")
    chosen = [f"c{index} AS c{at}" for at, index in enumerate(found.values())]
    numbered = frame.toDF(*fields(len(frame.columns))).selectExpr(
        *chosen, f"{key} AS key", f"monotonically_increasing_id() AS {POSITION}"
    )
    own = checkpoints.make(numbered)
    frames = {
        "own": own.frame.withColumnRenamed(POSITION, "place"),
        "second": session.createDataFrame(connection.table("second").to_arrow_table()).hint("broadcast"),
    }

    def ask(sql: str) -> DataFrame:
        return session.sql(sql, None, **{name: each for name, each in frames.items() if f"{{{name}}}" in sql})

    joined = join.match(lambda sql: ask(sql).collect(), partial(_look_up, own, indexes))
    names, query = join.selection({name: f"c{at}" for name, at in indexes.items()})
    both = ask(query).toDF(*names)
    settings = replace(join.settings, ignore=())
    return accounted(open_spark(both, join.columns, settings, connection, checkpoints), join, joined)


def _cells(frame: DataFrame, wanted: Sequence[int], kinds: Sequence[set[Any]]) -> DataFrame:
    """The wanted columns as c0, c1 and so on, each of numbers or of plain text, and a rising position."""
    stored = [field.dataType for field in frame.schema]

    def cell(index: int, own: set[Any]) -> str:
        if isinstance(stored[index], types.NumericType | types.BooleanType):
            return f"c{index}"
        is_time = isinstance(stored[index], types.TimestampType | types.TimestampNTZType)
        return f"string(date(c{index}))" if is_time and own == {"day"} else f"string(c{index})"

    chosen = [f"{cell(index, kinds[at])} AS c{at}" for at, index in enumerate(wanted)]
    return frame.toDF(*fields(len(stored))).selectExpr(*chosen, f"monotonically_increasing_id() AS {POSITION}")


def _telling_values(frame: DataFrame, cell: str, kinds: set[Any]) -> list[Any]:
    """A column's labels, or some of the numbers that may show its decimal mark."""
    values, is_text = frame.select(cell), isinstance(frame.schema[cell].dataType, types.StringType)

    def first(chosen: DataFrame, count: int) -> list[Any]:
        return [value for (value,) in chosen.limit(count).collect()]

    labelled = kinds & {"label", "day", "segment", *(["flag"] if is_text else [])}
    if not labelled:
        return (
            first(values.where(values[cell].rlike(f"[.,]|{CURRENCY}")), _HEAD_ROWS)
            if is_text and "number" in kinds
            else []
        )
    if labelled == {"segment"} and not is_text:
        head = list({value for value in first(values, _HEAD_ROWS) if value == value})
        if len(head) > SURELY_MANY + 1:
            return head
    return first(values.distinct(), MAX_LEVELS + 2)


def _convert(query: Query, records: Iterator[Any]) -> Iterator[dict[str, Any]]:
    with TemporaryDirectory(prefix="riskrank-") as folder, connect(Path(folder), threads=1) as connection:
        query.prepare(connection)
        # One of Spark's record batches is too small to be worth a query.
        while some := list(islice(records, _RECORDS_PER_QUERY)):
            connection.register(query.relation, pa.Table.from_batches(some))
            yield query.fetch(connection, query.expressions)


def _look_up(cells: Checkpoint, indexes: Mapping[str, int], position: int) -> Line:
    frame = cells.frame
    (row,) = frame.where(frame[POSITION] == position).drop(POSITION).collect()
    return Line(f"row {frame.where(frame[POSITION] <= position).count()}", list(map(as_text, row)), indexes)
