"""Formats whose readers are installed as extras: SAS, SPSS, Stata and Delta."""

from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import pyarrow as pa

from riskrank.errors import InputError
from riskrank.inputs.readers.frames import open_batches, open_frame
from riskrank.inputs.readers.headers import Request
from riskrank.inputs.readers.relation import Connection, Relation
from riskrank.inputs.wording import first_line

_READERS = {"SAS": "read_sas7bdat", "SAS transport": "read_xport", "SPSS": "read_sav", "Stata": "read_dta"}


def open_statistical(
    path: Path, kind: str, request: Request, encoding: str | None, connection: Connection, scratch: Path
) -> Relation:
    pyreadstat = _library("pyreadstat", "sas", f"{kind} files")
    read = partial(getattr(pyreadstat, _READERS[kind]), str(path), encoding=encoding, output_format="dict")
    try:
        header = read(metadataonly=True)[1].column_names
        data, _ = read(usecols=[header[index] for index in request.to_copy(header)])
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise InputError(f"The {kind} file cannot be read: {first_line(error)}. Export it again.") from None
    return open_frame(pa.table(data), request, connection, scratch)


def open_delta(folder: Path, request: Request, connection: Connection, scratch: Path) -> Relation:
    """The current version, as the table's log gives it."""
    deltalake = _library("deltalake", "delta", "Delta tables")
    try:
        table = deltalake.DeltaTable(folder.absolute()).to_pyarrow_dataset()
        header = table.schema.names
        reader = table.scanner([header[index] for index in request.to_copy(header)]).to_reader()
        return open_batches(reader.schema, reader, request, connection, scratch)
    except (deltalake.exceptions.DeltaError, pa.ArrowException) as error:
        raise InputError(
            f"The Delta table cannot be read: {first_line(error)}. Export it to Parquet, or pass a Spark DataFrame."
        ) from None


def _library(name: str, extra: str, purpose: str) -> Any:
    try:
        return import_module(name)
    except ImportError:
        raise InputError(
            f"""Reading {purpose} needs the {extra} extra: run pip install ".[{extra}]" in riskrank's folder."""
        ) from None
