"""What an .xlsx file says about its cells beyond their values: formulas, formats, hidden rows and extent."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.etree import ElementTree
from zipfile import ZipFile

from riskrank.errors import InputError
from riskrank.inputs.readers.numbers import CURRENCY
from riskrank.inputs.wording import quoted

_SMALL_AREA = 20_000_000
_MOST_CELLS_PER_VALUE = 20
_BLOCK = 1 << 22
_TAG = rb"<(?:\w+:)?"
_FILLED = re.compile(rb' r="([A-Z]+)(\d+)"(?:(?: t="\w+")? s="(\d+)")?[^>/]*+>(?!</)')
_FORMULA = re.compile(
    _TAG + rb'c (?=[^>]*?\br="([A-Z]+)(\d+)")([^>/]*+)>\s*' + _TAG + rb"f\b(?:[^>]*/>|[^>]*>[^<]*<[^>]*>)\s*"
    rb"(?:" + _TAG + rb"v>([^<]*))?"
)
_HIDDEN = re.compile(_TAG + rb'row (?=[^>]*\bhidden="(?:1|true)")[^>]*?\br="(\d+)"')


@dataclass
class Markup:
    """Rows and columns count from 0."""

    first_column: int = 0
    hidden_rows: set[int] = field(default_factory=set)
    uncalculated: dict[int, list[int]] = field(default_factory=dict)
    """The rows of formulas that have no stored value, by column."""
    currencies: dict[int, dict[str, int]] = field(default_factory=dict)
    """By column, the last row that is formatted in each currency."""


def markup_of(archive: ZipFile, sheet: str) -> Markup:
    """Refuses a sheet that is nearly all empty cells, since the reader would take memory for each of them."""
    if "xl/workbook.xml" not in archive.namelist():
        return Markup()
    markup, count, formulas = Markup(), 0, []
    last_rows: dict[tuple[bytes, bytes], bytes] = {}
    for block in _blocks(archive, _part_of(archive, sheet)):
        cells = _FILLED.findall(block)
        count += len(cells)
        last_rows |= {(letters, style): row for letters, row, style in cells}
        if b"hidden=" in block:
            markup.hidden_rows.update(int(row) - 1 for row in _HIDDEN.findall(block))
        if b"f>" in block or b"f t=" in block:
            formulas += _FORMULA.findall(block)
    if not last_rows:
        return markup
    places = [(_column(letters), int(row) - 1, int(style or 0)) for (letters, style), row in last_rows.items()]
    columns, rows, _ = zip(*places, strict=True)
    if (max(columns) + 1) * (max(rows) + 1) > max(_SMALL_AREA, _MOST_CELLS_PER_VALUE * count):
        raise InputError(
            f"The sheet {quoted(sheet)} has a stray cell far from its table: it reaches to column "
            f"{max((letters for letters, _ in last_rows), key=_column).decode()} and row {max(rows) + 1}. "
            "Press Ctrl+End in Excel to go there, and delete the rows and columns beyond the table."
        )
    markup.first_column = min(columns)
    currencies = _currencies_of_styles(archive)
    for column, row, style in sorted(places):
        if style in currencies:
            markup.currencies.setdefault(column, {})[currencies[style]] = row
    # XlsxWriter stores 0 for every formula, and asks Excel to work them out on opening.
    are_stand_ins = b"fullCalcOnLoad" in archive.read("xl/workbook.xml") and all(each[3] == b"0" for each in formulas)
    for letters, row, attributes, value in formulas:
        if are_stand_ins or not (value or b't="str"' in attributes):
            markup.uncalculated.setdefault(_column(letters), []).append(int(row) - 1)
    return markup


def _part_of(archive: ZipFile, sheet: str) -> str:
    listed = (each for each in _elements(archive, "xl/workbook.xml", "sheets/{*}sheet") if each.get("name") == sheet)
    links = {value for each in listed for name, value in each.attrib.items() if name.endswith("}id")}
    targets = _elements(archive, "xl/_rels/workbook.xml.rels", "Relationship")
    target = next(each.attrib["Target"] for each in targets if each.get("Id") in links)
    return posixpath.normpath(posixpath.join("xl", target)).lstrip("/")


def _currencies_of_styles(archive: ZipFile) -> dict[int, str]:
    formats = {
        each.get("numFmtId"): re.search(CURRENCY, each.get("formatCode", "").replace("[$", "["))
        for each in _elements(archive, "xl/styles.xml", "numFmts/{*}numFmt")
    }
    styles = enumerate(_elements(archive, "xl/styles.xml", "cellXfs/{*}xf"))
    return {at: found[0] for at, style in styles if (found := formats.get(style.get("numFmtId")))}


def _elements(archive: ZipFile, part: str, path: str) -> list[ElementTree.Element]:
    return ElementTree.fromstring(archive.read(part)).findall("{*}" + path) if part in archive.namelist() else []


def _blocks(archive: ZipFile, part: str) -> Iterator[bytes]:
    """Whole rows of a sheet's XML."""
    with archive.open(part) as file:
        rest = b""
        while block := file.read(_BLOCK):
            rows, end, rest = (rest + block).rpartition(b"row>")
            yield rows + end


def _column(letters: bytes) -> int:
    """
    >>> _column(b"A"), _column(b"AA")
    (0, 26)
    """
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters))) - 1
