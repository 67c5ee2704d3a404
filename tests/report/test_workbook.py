import openpyxl
import pytest

import riskrank as rr
from riskrank.report.writers import workbook


def rows_under(sheet, title):
    """A table's rows of cells, from its headings to the blank line after it."""
    rows = iter(sheet.iter_rows())
    next(row for row in rows if row[0].value == title)
    return list(iter(lambda: (row := next(rows, None)) and row[0].value and row, None))


def test_numbers_are_numbers_in_full_precision(saved, result_of):
    book = openpyxl.load_workbook(saved("plain", ".xlsx"))
    headings, first, *_ = rows_under(book["Lift"], "Lift by band: glm")
    band = result_of("plain").to_dict()["models"]["glm"]["lift"][0]
    assert [cell.value for cell in headings[4:7]] == ["Actual rate", "95% low", "95% high"]
    expected = [band[f"observed_rate{end}"] for end in ("", "_low", "_high")]
    assert [cell.value for cell in first[4:7]] == pytest.approx(expected, rel=1e-14)
    assert first[4].number_format == "#,##0.0"
    assert len(book["Charts"]._images) == 4


def test_names_are_text_and_never_formulas(saved, hostile_texts):
    book = openpyxl.load_workbook(saved("hostile", ".xlsx"))
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row if cell.value is not None]
    assert {cell.data_type for cell in cells} == {"s", "n"}
    assert {*hostile_texts, "=2+2\n= Heading"} <= {cell.value for cell in cells}


def test_every_level_is_kept_with_the_reason_for_an_undefined_figure(saved):
    sheet = openpyxl.load_workbook(saved("many levels", ".xlsx"), read_only=True)["Segments"]
    rows = [row for row in sheet.iter_rows(values_only=True) if row and str(row[0]).startswith("P")]
    assert len(rows) == 2 * 5000
    assert any("nothing to rank" in str(cell) for row in rows for cell in row)


def test_a_pack_has_sheets_for_each_validation(saved):
    assert {"1 Frequency", "1 Lift", "2 Severity", "2 Lift"} <= set(
        openpyxl.load_workbook(saved("pack", ".xlsx")).sheetnames
    )


def test_more_rows_than_a_sheet_holds_are_refused(saved, monkeypatch):
    monkeypatch.setattr(workbook, "_LAST_ROW", 20)
    with pytest.raises(rr.InputError, match="more rows than an Excel sheet holds"):
        saved("plain", ".xlsx")
