import io
import re
from pathlib import Path

import docx
import openpyxl
import pandas as pd
import pytest
from rich.console import Console

import riskrank as rr
from riskrank import demo
from riskrank.exhibits.common.findings import note, problem, warning
from riskrank.report.writers.terminal import show
from riskrank.validation.first_page import gravest
from riskrank.validation.outline import SECTIONS

SETTINGS = """
file = "data/motor.csv"
title = "Annual review"
target = "pure-premium"
loss = "loss"
exposure = "exposure"
predicted = ["glm", "gbm"]
require = ["lorenz_gini.low > 0.9"]
date = 2031-03-01
covers = "Accident year 2030"
currency = "EUR"
model_version = ["gbm=Candidate 8=b"]
preparer = "Pricing"
reviewer = "Model risk"
section = ["lift"]
[[validation]]
title = "All losses"
[[validation]]
title = "Capped"
cap = 20000
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("review")
    (folder / "data").mkdir()
    pd.DataFrame(demo.motor(4000).columns).to_csv(folder / "data" / "motor.csv", index=False)
    (folder / "motor.toml").write_text(SETTINGS)
    return folder


@pytest.fixture(scope="module")
def pack(folder):
    return rr.validate(settings=folder / "motor.toml")


def opening(path, poppler):
    """The text before the first part."""
    if path.suffix == ".pdf":
        return poppler("pdftotext", "-raw", "-l", "1", path, "-")
    if path.suffix == ".html":
        return path.read_text("utf-8").partition('<article id="overview">')[2].partition("</article>")[0]
    if path.suffix == ".docx":
        return re.sub("<.*?>", " ", docx.Document(path).element.xml.partition('"Heading1"')[0])
    return " ".join(str(cell) for row in openpyxl.load_workbook(path)["Summary"].values for cell in row)


@pytest.mark.parametrize("suffix", [".html", ".pdf", ".docx", ".xlsx"])
def test_a_pack_opens_with_its_failed_rules_and_a_place_to_sign(pack, poppler, tmp_path, suffix):
    pack.save(path := tmp_path / f"pack{suffix}")
    text = opening(path, poppler).replace("&gt;", ">")
    wanted = ["Annual review", "All losses", "Capped", "2031-03-01", "Accident year 2030", "EUR", "gbm (Candidate 8=b)"]
    assert [words for words in [*wanted, "Prepared by", "Pricing", "Model risk"] if words not in text] == []
    assert text.count("lorenz_gini.low > 0.9") >= 2
    assert len(re.findall("(?i)fail", text)) >= 2


def test_the_cover_names_the_file_without_its_folder(pack):
    assert {report.source for report in pack.reports("page")} == {"motor.csv"}


def test_only_the_chosen_sections_are_shown_and_no_link_leads_to_another(pack):
    for report in pack.reports("page"):
        assert [section.title for section in report.sections] == ["Lift", "Findings"]
        assert {remark.evidence for remark in report.sections[1].blocks[0].remarks} <= {"", "Lift"}


def test_parts_with_no_title_of_their_own_are_told_apart(folder):
    (folder / "untitled.toml").write_text(re.sub('title = "(All losses|Capped)"', "", SETTINGS))
    show(rr.validate(settings=folder / "untitled.toml"), Console(file=(text := io.StringIO())))
    titles = re.findall("^(Annual review|.*: motor.csv)$", text.getvalue(), re.MULTILINE)
    assert titles == ["Annual review", "1. Pure premium: motor.csv", "2. Pure premium: motor.csv"]


def test_a_finding_links_to_the_section_of_its_exhibit(tmp_path):
    book = pd.DataFrame(demo.credit(3000).columns).assign(low=lambda book: book.gbm / 3)
    result = rr.validate(book, target="event", outcome="default", predicted="low", grade="grade")
    result.save(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    links = re.findall(r'class="rr-evidence" href="#(.*?)">See (.*?)<', page)
    assert any(title.startswith("Grades") for _, title in links)
    assert all(f'<section id="{anchor}">\n<h2>{title}<' in page for anchor, title in links)


def test_each_kind_of_finding_has_its_turn_within_a_severity():
    findings = [
        problem("a", "x", "1"),
        *(warning(code, "x", text) for code, text in ("b2", "b3", "b4", "c5")),
        note("d", "x", "6"),
    ]
    assert [finding.message for finding in gravest(findings, 4)] == ["1", "2", "5", "3"]
    findings.append(warning("b", "adopted", "7"))
    assert [finding.message for finding in gravest(findings, 3, "adopted")] == ["1", "7", "2"]


@pytest.mark.parametrize(
    ("option", "words"),
    [({"section": "lyft"}, "'lyft' is not known. Use .*lift"), ({"model_version": "q=2"}, "like 'p=Version 2'")],
)
def test_an_unknown_section_or_model_is_refused_before_the_input_is_read(tmp_path, option, words):
    with pytest.raises(rr.InputError, match=words):
        rr.validate(tmp_path / "absent.csv", target="event", outcome="y", predicted="p", **option)


def test_the_manual_names_every_section():
    manual = (Path(__file__).parents[2] / "docs" / "report.md").read_text("utf-8")
    assert [name for name in SECTIONS if f"`{name}`" not in manual] == []
