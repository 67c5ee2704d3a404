import re
import shutil
import subprocess

import pytest

RIGHT_MARGIN, FOOT = 595.3 - 48, 841.9 - 20


@pytest.fixture
def poppler(need):
    def run(tool, *arguments):
        need(shutil.which(tool), tool)
        return subprocess.run([tool, *arguments], capture_output=True, encoding="utf-8", check=True).stdout

    return run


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


def test_only_the_fonts_that_come_with_the_libraries_are_used(saved, poppler):
    fonts = poppler("pdffonts", saved("plain", ".pdf")).splitlines()[2:]
    assert {re.search(r"\+([A-Za-z]+)", line)[1] for line in fonts} == {"LibertinusSerif", "LiberationSans"}


def assert_within_margins(boxes):
    corners = [tuple(map(float, found)) for found in re.findall(r'xMax="([\d.]+)" yMax="([\d.]+)"', boxes)]
    assert max(x for x, _ in corners) <= RIGHT_MARGIN
    assert max(y for _, y in corners) <= FOOT
