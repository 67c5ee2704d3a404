import io
import pickle
import re
import subprocess
import sys
from functools import partial

import pytest
from rich.cells import cell_len
from rich.console import Console

from riskrank.report.blocks import Number, ReportTable
from riskrank.report.writers import terminal
from riskrank.validation.inequality import inequality_of, show_inequality

FULL = partial(terminal.show, full=True)


def shown(result, width=100, view=FULL, encoding="utf-8"):
    stream = io.TextIOWrapper(io.BytesIO(), encoding=encoding)
    view(result, Console(file=stream, width=width, color_system=None))
    stream.seek(0)
    return stream.read()


@pytest.mark.parametrize("width", [80, 100, 120])
def test_every_figure_is_whole_and_within_the_width(any_result, width):
    result = any_result
    text = shown(result, width)
    assert max(map(cell_len, text.splitlines())) <= width
    words = set(text.split())
    for report in result.reports("terminal"):
        tables = [block for section in report.sections for block in section.blocks if isinstance(block, ReportTable)]
        cells = [cell for table in [report.totals, *tables] for column in table.columns for cell in column.cells]
        numbers = [cell for cell in cells if isinstance(cell, Number) and cell.value is not None]
        assert {cell.style.text(cell.value) for cell in numbers} <= words


def test_a_gini_has_its_interval_its_formula_and_the_level_beside_it(result_of):
    result = result_of("plain")
    gini = result.to_dict()["models"]["glm"]["measures"]["lorenz_gini"]
    lines = [" ".join(line.split()) for line in shown(result).splitlines()]
    at = lines.index("Lorenz Gini {value:.4f} {low:.4f} to {high:.4f}".format(**gini))
    assert lines[at + 1] == "= 1 - 2 x area under the Lorenz curve"
    assert lines[at + 2].startswith("A/E ")


def test_the_totals_are_in_full_and_the_answer_is_given(result_of):
    result = result_of("motor").to_dict()
    text = " ".join(shown(result_of("motor")).split())
    messages = [finding["message"] for finding in result["findings"]]
    for words in [f"{result['totals']['actual']:,.2f}", result["basis"]["statement"], result["verdict"], *messages]:
        assert words in text
    assert "✕ Fails" in text


@pytest.mark.parametrize("name", ["motor", "credit"])
def test_the_answer_takes_about_a_screen(result_of, name):
    result = result_of(name)
    text = shown(result, view=terminal.show)
    assert len(text.splitlines()) <= 55
    assert result.to_dict()["verdict"] in " ".join(text.split())
    assert "Headline measures" in text
    assert "Lift by band" not in text


def test_a_status_shows_without_colour_in_any_encoding(every_block):
    assert {"✓ 0.04", "▲ 0.17", "✕ Fails"} <= set(re.findall(r"\S \S+", shown(every_block)))
    assert {"+ 0.04", "! 0.17", "x Fails"} <= set(re.findall(r"\S \S+", shown(every_block, encoding="ascii")))


def test_an_undefined_figure_gives_its_reason(result_of):
    result = result_of("no claims")
    assert f"[1] {result.to_dict()['models']['glm']['measures']['lorenz_gini']['reason']}" in shown(result)


def test_names_are_neither_markup_nor_escape_codes(result_of, hostile_texts):
    text = shown(result_of("hostile"), 400)
    assert "\x1b" not in text
    assert [name for name in hostile_texts if name not in text] == []


def test_a_stream_that_cannot_take_accents_gets_them_spelt_out(result_of):
    assert "\\xcele-de-France" in shown(result_of("hostile"), encoding="ascii")


def test_many_levels_are_cut_short_with_a_note(result_of):
    assert "25 of 5,000 are shown" in shown(result_of("many levels"))


def test_inequality(tmp_path):
    path = tmp_path / "incomes.csv"
    path.write_text("income\n0\n0\n0\n100\n")
    text = shown(inequality_of(str(path), "income", None), view=show_inequality)
    assert "0.7500" in text
    assert "= mean absolute difference / (2 x mean)" in text


def test_nothing_heavy_is_imported(result_of):
    script = (
        "import pickle, sys, types; from rich.console import Console; from riskrank.report.writers import terminal;"
        "result = types.SimpleNamespace(reports=lambda medium: pickle.load(sys.stdin.buffer));"
        "terminal.show(result, Console(quiet=True)); print(*sys.modules)"
    )
    result = pickle.dumps(result_of("motor").reports("terminal"))
    loaded = subprocess.run(
        [sys.executable, "-c", script], input=result, capture_output=True, check=True
    ).stdout.decode()
    assert "riskrank.report.writers.terminal" in loaded
    assert not {"altair", "docx", "jinja2", "numpy", "typst", "vl_convert", "xlsxwriter"} & set(loaded.split())
