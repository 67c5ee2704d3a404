"""Compressed files and zip archives."""

import bz2
import gzip
import lzma
import shutil
import zipfile
import zlib
from pathlib import Path
from tempfile import mkdtemp

from riskrank.engines.spill import no_room
from riskrank.errors import InputError
from riskrank.inputs.readers.formats import format_of
from riskrank.inputs.wording import first_line

_OPENERS = {"gzip": gzip.GzipFile, "bzip2": bz2.BZ2File, "xz": lzma.LZMAFile}
_SIGNS_OF_WORKBOOKS = {"[Content_Types].xml", "mimetype"}


def unpacked(path: Path, scratch: Path) -> Path:
    """A file's content, as a file or a folder. What is not packed stays where it is."""
    kind = format_of(path)
    try:
        if kind == "zip":
            return _unzipped(path, scratch)
        if kind not in _OPENERS:
            return path
        target = Path(mkdtemp(dir=scratch), "unpacked")
        with _OPENERS[kind](path) as packed, target.open("wb") as file:
            shutil.copyfileobj(packed, file)
    except (EOFError, gzip.BadGzipFile, zipfile.BadZipFile, lzma.LZMAError, zlib.error):
        raise InputError(f"The {kind} file is damaged or cut short. Copy or export it again.") from None
    return target


def _unzipped(path: Path, scratch: Path) -> Path:
    with zipfile.ZipFile(path) as archive:
        if not _SIGNS_OF_WORKBOOKS.isdisjoint(archive.namelist()):
            return path
        members = [each for each in archive.infolist() if not each.is_dir() and "__MACOSX/" not in each.filename]
        if (size := sum(each.file_size for each in members)) > shutil.disk_usage(scratch).free:
            raise no_room(f"the archive unpacks to {size / 1e9:,.1f} GB")
        folder = mkdtemp(dir=scratch)
        try:
            files = [archive.extract(member, folder) for member in members]
        except RuntimeError as error:  # A password, or a method of packing that Python lacks.
            raise InputError(f"The zip file cannot be opened ({first_line(error)}). Unpack it first.") from None
    if len(set(files)) < len(files):
        raise InputError("The zip file holds two files of one name. Unpack it, and name the one to read.")
    return Path(files[0] if len(files) == 1 else folder)
