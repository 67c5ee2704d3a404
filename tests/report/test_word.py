import docx
import pytest

from riskrank.report.saving import save


def styled(document, style):
    return [paragraph.text for paragraph in document.paragraphs if paragraph.style.name == style]


def rows(table):
    return [[cell.text for cell in row.cells] for row in table.rows]


def test_headings_and_tables_are_real_and_detail_is_at_the_back(every_block, tmp_path):
    save(every_block, [tmp_path / "report.docx"])
    document = docx.Document(tmp_path / "report.docx")
    assert styled(document, "Heading 1") == ["Made up", "Detail"]
    assert styled(document, "Heading 2") == ["Drift", "Drift: detail", "Appendix"]
    limits = [["Grade", "PSI", "Result"], ["A", "✓ 0.04", "✓ Passes"], ["B", "▲ 0.17", ""], ["C", "0.31", "✕ Fails"]]
    tables = [rows(table) for table in document.tables]
    assert tables.index(limits) < tables.index([["Grade", "Cases"], ["A", "4,321"]])
    assert len(document.inline_shapes) == 2


@pytest.mark.parametrize("name", ["pack", "no claims"])
def test_the_answer_is_there_and_every_link_leads_somewhere(saved, result_of, name):
    document, result = docx.Document(saved(name, ".docx")), result_of(name).to_dict()
    assert styled(document, "Verdict") == [part["verdict"] for part in result.get("validations", [result])]
    body = document.element.body
    assert set(body.xpath("//w:hyperlink/@w:anchor")) <= set(body.xpath("//w:bookmarkStart/@w:name"))


def test_names_stay_text(saved, hostile_texts):
    document = docx.Document(saved("hostile", ".docx"))
    cells = [cell for table in document.tables for row in rows(table) for cell in row]
    assert set(hostile_texts) <= {*cells, *styled(document, "Heading 1")}
