import re

import pandas as pd
import pytest

import riskrank as rr
from riskrank.report.saving import save

RIGHT_MARGIN, FOOT = 595.3 - 48, 841.9 - 20


def squeezed(text):
    return "".join(text.split())


@pytest.mark.parametrize("name", ["motor", "six", "pack", "no events"])
def test_the_answer_is_there_and_nothing_leaves_the_page(saved, result_of, poppler, name):
    path, result = saved(name, ".pdf"), result_of(name).to_dict()
    text = squeezed(poppler("pdftotext", "-raw", path, "-"))
    for part in result.get("validations", [result]):
        assert squeezed(part["verdict"]) in text
        for model in part["models"].values():
            assert f"{model['measures']['actual_to_expected']['value']:.3f}" in text
    assert "Band,leastriskyfirst" in text
    assert_within_margins(poppler("pdftotext", "-bbox", path, "-"))


def test_names_stay_text_and_long_ones_wrap(saved, poppler, hostile_texts):
    path = saved("hostile", ".pdf")
    text = squeezed(poppler("pdftotext", "-raw", path, "-"))
    assert [name for name in hostile_texts if squeezed(name) not in text] == []
    assert_within_margins(poppler("pdftotext", "-bbox", path, "-"))


def test_detail_goes_to_the_back_and_a_finding_names_its_page(every_block, poppler, tmp_path):
    save(every_block, [tmp_path / "report.pdf"])
    front, back = map(squeezed, poppler("pdftotext", "-raw", tmp_path / "report.pdf", "-").split("\f")[:2])
    assert [text for text in ("Drift,page1", "Detail,page2", "1.75", "✕Fails", "▲0.17") if text not in front] == []
    assert "4,321" in back


def test_a_crowded_first_page_still_holds_its_signatures(poppler, tmp_path):
    loans = pd.DataFrame({"bad": [0, 1, 0, 1, 0], "pd": [0.1, 0.2, 0.3, 0.5, 0.4]})
    result = rr.validate(loans, target="event", outcome="bad", predicted="pd", purpose="A line.\n" * 35)
    result.save(tmp_path / "report.pdf")
    assert "Reviewed by" in poppler("pdftotext", "-l", "1", tmp_path / "report.pdf", "-")


def test_only_the_fonts_that_come_with_the_libraries_are_used(saved, poppler):
    fonts = poppler("pdffonts", saved("plain", ".pdf")).splitlines()[2:]
    assert {re.search(r"\+([A-Za-z]+)", line)[1] for line in fonts} == {"LibertinusSerif", "LiberationSans"}


def assert_within_margins(boxes):
    corners = [tuple(map(float, found)) for found in re.findall(r'xMax="([\d.]+)" yMax="([\d.]+)"', boxes)]
    assert max(x for x, _ in corners) <= RIGHT_MARGIN
    assert max(y for _, y in corners) <= FOOT
