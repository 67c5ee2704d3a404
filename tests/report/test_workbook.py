import re
import zipfile

import openpyxl
import pandas as pd
import pytest

import riskrank as rr
from riskrank.report.blocks import Column, ReportTable
from riskrank.report.saving import save
from riskrank.report.writers import sheets


def sheet_of(book, title):
    """Found as a reader would, through the index."""
    link = next(row[0] for row in book["Index"].iter_rows() if row[2].value == title).hyperlink
    return book[link.location.removesuffix("!A1").strip("'")]


def test_a_table_is_alone_on_its_sheet_in_full_precision(saved, result_of):
    path = saved("plain", ".xlsx")
    book = openpyxl.load_workbook(path)
    sheet = sheet_of(book, "Lift by band: glm")
    table, bands = pd.read_excel(path, sheet.title), result_of("plain").to_dict()["models"]["glm"]["lift"]
    for heading, end in [("Actual rate", ""), ("Actual rate 95% low", "_low"), ("Actual rate 95% high", "_high")]:
        assert list(table[heading]) == pytest.approx([band[f"observed_rate{end}"] for band in bands], rel=1e-14)
    assert sheet["E2"].number_format == "#,##0.0"
    assert sheet.freeze_panes == "B2"
    assert [row[0] for row in book["Index"].values][1:] == book.sheetnames[2:]


def test_charts_are_native_and_draw_the_figures(every_block, tmp_path):
    save(every_block, [tmp_path / "report.xlsx"])
    book = openpyxl.load_workbook(tmp_path / "report.xlsx")
    [bars] = book["Charts"]._charts
    cells = book["Chart data"][bars.series[1].val.numRef.f.partition("!")[2]]
    assert [cell.value for [cell] in cells] == [0.1, -0.2, 0.7]
    assert list(sheet_of(book, "A/E by cell").values)[1:] == [("2023", 0.62, 1.04, None), ("2024", 0.97, 1.31, 1.75)]
    limits = sheet_of(book, "Limits")
    assert [cell.value for cell in limits[3]] == ["B", 0.17, "amber", None]
    assert limits["B3"].number_format.startswith('"▲ "')


def test_names_are_text_and_never_formulas(saved, hostile_texts):
    path = saved("hostile", ".xlsx")
    cells = [cell for sheet in openpyxl.load_workbook(path) for row in sheet for cell in row if cell.value is not None]
    assert {cell.data_type for cell in cells} == {"s", "n"}
    assert {*hostile_texts, "=2+2\n= Heading"} <= {cell.value for cell in cells}
    with zipfile.ZipFile(path) as parts:
        charts = "".join(parts.read(name).decode() for name in parts.namelist() if "charts/chart" in name)
    assert {formula.partition("!")[0] for formula in re.findall("<c:f>(.*?)</c:f>", charts)} == {"'Chart data'"}


def test_long_text_runs_on_or_says_that_it_was_cut(every_block, tmp_path):
    words = " ".join(f"word{at}" for at in range(6000))
    result = rr.validate(
        pd.DataFrame({"y": [0, 1, 0], "p": [0.1, 0.3, 0.2]}), target="event", outcome="y", predicted="p", purpose=words
    )
    result.save(tmp_path / "report.xlsx")
    summary = openpyxl.load_workbook(tmp_path / "report.xlsx")["Summary"]
    assert words in " ".join(str(cell.value) for cell in summary["B"])
    assert max(row.height or 0 for row in summary.row_dimensions.values()) < 409
    every_block.blocks = [ReportTable("Long", [Column("Level", [words])])]
    save(every_block, [tmp_path / "report.xlsx"])
    assert openpyxl.load_workbook(tmp_path / "report.xlsx")["Long"]["A2"].value.startswith("[Cut from 52,889")


def test_every_level_is_kept_with_the_reason_for_an_undefined_figure(saved):
    book = openpyxl.load_workbook(saved("many levels", ".xlsx"), read_only=True)
    rows = [row for sheet in book if "postcode" in sheet.title for row in sheet.values]
    assert {f"P{at}" for at in range(5000)} <= {row[0] for row in rows}
    assert any("nothing to rank" in str(cell) for row in rows for cell in row)


def test_severity_with_no_claims_by_a_factor(tmp_path):
    book = pd.DataFrame({"loss": 0.0, "claims": 0, "p": [1.0, 2, 3, 4], "zone": list("abab")})
    result = rr.validate(book, target="severity", loss="loss", claims="claims", predicted="p", by="zone")
    result.save(*(tmp_path / f"report.{ending}" for ending in ("xlsx", "docx", "pdf", "html")))
    assert openpyxl.load_workbook(tmp_path / "report.xlsx")["Summary"]["A3"].value == result.to_dict()["verdict"]


def test_a_pack_has_sheets_for_each_validation(saved):
    names = openpyxl.load_workbook(saved("pack", ".xlsx")).sheetnames
    assert {"Summary", "Index", "1 Charts", "1 Lift by band glm", "2 Charts", "2 Lift by band glm"} <= set(names)


def test_more_rows_than_a_sheet_holds_are_refused(saved, monkeypatch):
    monkeypatch.setattr(sheets, "_LAST_ROW", 20)
    with pytest.raises(rr.InputError, match="more rows than an Excel sheet holds"):
        saved("plain", ".xlsx")
