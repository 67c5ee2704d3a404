"""A file's format is known by its first bytes, whatever it is called."""

import re
from pathlib import Path

from riskrank.errors import InputError

_READ = {
    "gzip": rb"\x1f\x8b",
    "bzip2": rb"BZh\d1AY&SY",
    "xz": rb"\xfd7zXZ",
    "zip": rb"PK\x03\x04",
    "Excel": rb"\xd0\xcf\x11\xe0",
    "Parquet": rb"PAR1",
    "Arrow": rb"ARROW1\0",
    "Arrow stream": rb"\xff{4}",
    "SAS": rb"\0{12}\xc2\xea\x81\x60",
    "SAS transport": rb"HEADER RECORD\*{7}LIB",
    "SPSS": rb"\$FL[23]@\(#\)",
    "Stata": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01",
}
_NOT_READ = {
    "R data": rb"RD[ABX][23]\n|[BX]\n\0\0\0[\x02\x03]",
    "a Python pickle": rb"\x80[\x02-\x05]",
    "a NumPy array": rb"\x93NUMPY",
    "an SQLite database": rb"SQLite format 3",
    "a DuckDB database": rb".{8}DUCK.\0",
    "an Access database": rb"\0\x01\0\0Standard ",
    "in the HDF5 format": rb"\x89HDF",
    "in the ORC format": rb"ORC[\0-\x1f]",
    "in the Avro format": rb"Obj\x01",
    "in the first Feather format": rb"FEA1\0",
    "a MATLAB file": rb"MATLAB \d",
    "a PDF document": rb"%PDF-",
    "JSON": rb'\s*\[?\s*\{\s*"',
    "XML or a web page": rb"(?i)\s*<(\?xml|!doctype|html|table)",
    "a 7-Zip archive": rb"7z\xbc\xaf",
    "a RAR archive": rb"Rar!\x1a",
    "a tar archive": rb".{257}ustar[\0 ]",
    "packed by Zstandard": rb"\x28\xb5\x2f\xfd",
}


def format_of(path: Path) -> str:
    """The name of a format that can be read. What has no signature is "text"."""
    with path.open("rb") as file:
        start = file.read(512)
    found = next((name for name, mark in (_READ | _NOT_READ).items() if re.match(mark, start, re.DOTALL)), "text")
    if found in _NOT_READ:
        raise InputError(f"The file is {found}, which riskrank does not read. Save the table as CSV or Parquet.")
    return found
