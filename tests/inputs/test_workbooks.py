"""What a workbook says beyond its values."""

import openpyxl
import pytest
import xlsxwriter
from small_book import SHEET, assert_clean, load

from riskrank.errors import InputError

SHIFTED = [[], *([None, *row] for row in SHEET)]


@pytest.fixture
def edited(excel):
    def edited(edit):
        book = openpyxl.load_workbook(path := excel(data=SHIFTED))
        edit(book["data"])
        book.save(path)
        return path

    return edited


def test_formula_without_a_value(edited):
    assert_clean(load(edited(lambda sheet: sheet.cell(4, 8, "=1+1"))))
    with pytest.raises(InputError, match="'loss' has 1 formula with no stored value, first on row 4"):
        load(edited(lambda sheet: sheet.cell(4, 2, "=1200+0.5")), blank_as_zero=True)


def test_formulas_from_xlsxwriter(tmp_path):
    def written(**stored):
        with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
            sheet = book.add_worksheet()
            for at, row in enumerate(SHEET):
                sheet.write_row(at, 0, row)
            sheet.write_formula("A3", "=1200+0.5", **stored)
        return tmp_path / "book.xlsx"

    assert_clean(load(written(value=1200.5)))
    with pytest.raises(InputError, match="no stored value, first on row 3"):
        load(written())


def test_hidden_rows_are_included_and_named(edited):
    book = load(edited(lambda sheet: sheet.row_dimensions.group(4, 5, hidden=True)))
    assert_clean(book)
    assert (book.notes[0].code, book.notes[0].rows) == ("hidden_rows", 2)


def test_cells_formatted_in_two_currencies(edited):
    def formatted(first, second):
        def edit(sheet):
            sheet["B4"].number_format, sheet["B6"].number_format = first, second

        return edited(edit)

    assert_clean(load(formatted("[$€-407] #,##0.00", '#,##0 "€"')))
    with pytest.raises(InputError, match="one currency"):
        load(formatted("[$€-407] #,##0.00", "[$$-409]#,##0.00"))


def test_note_below_the_table(excel):
    book = load(excel(data=[*SHEET, [], ["Unaudited"], ["Source: claims system"]]))
    assert_clean(book)
    assert "'Unaudited', 'Source: claims system'" in book.notes[0].message


def test_stray_cell(edited, shared):
    assert_clean(load(edited(lambda sheet: setattr(sheet["XFD1048576"], "number_format", "0.0"))))
    with pytest.raises(InputError, match="column XFD and row 1048576"):
        load(shared / "inputs/stray_cell.xlsx", by=())
