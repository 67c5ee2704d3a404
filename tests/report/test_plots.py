import html
import re

import altair
import numpy as np
import pytest
import vl_convert

import riskrank as rr
from riskrank import demo
from riskrank.report.drawing import Series, curve_pen
from riskrank.report.plots import altair_of
from riskrank.report.thinning import drawn_points
from riskrank.report.writers.notebook import table_html

BOOK = demo.motor(20_000).columns
LOSS, MODEL, OTHER, EXPOSURE = (BOOK[name] for name in ("loss", "gbm", "glm", "exposure"))
TABLES = {
    "Lorenz curve": lambda: rr.lorenz_curve(LOSS, MODEL, exposure=EXPOSURE),
    "Ordered Lorenz curve": lambda: rr.ordered_lorenz_curve(LOSS, MODEL, base=OTHER, exposure=EXPOSURE),
    "Lorenz curve of inequality": lambda: rr.inequality_curve(MODEL),
    "ROC curve": lambda: rr.roc_curve(LOSS > 0, MODEL),
    "Cumulative accuracy profile": lambda: rr.cap_curve(LOSS > 0, MODEL),
    "Lift": lambda: rr.lift(LOSS, MODEL, exposure=EXPOSURE),
    "Double lift": lambda: rr.double_lift(LOSS, MODEL, OTHER, exposure=EXPOSURE),
    "Loss ratio lift": lambda: rr.loss_ratio_lift(LOSS, MODEL, premium=BOOK["tariff"], exposure=EXPOSURE),
    "Reliability": lambda: rr.reliability(LOSS, MODEL, exposure=EXPOSURE),
}


@pytest.mark.parametrize("title", TABLES)
def test_every_table_plots_as_a_small_altair_chart(title):
    chart = TABLES[title]().plot()
    assert isinstance(chart, altair.LayerChart)
    assert len(chart.to_json(indent=None)) < 35_000
    picture = vl_convert.vegalite_to_svg(chart.to_dict())
    assert f">{title}" in picture
    assert "NaN" not in picture


def texts(chart):
    shown = chart._repr_mimebundle_()
    assert set(shown) == {"image/svg+xml", "text/plain"}  # Nothing that would fetch a script.
    return re.findall(r">([^<]+)</(?:text|tspan)>", shown["image/svg+xml"])


def test_charts_join_and_keep_their_own_legends_offline():
    lorenz, lift, roc = (TABLES[title]().plot() for title in ("Lorenz curve", "Lift", "ROC curve"))
    joined = (lorenz | lift) & roc.properties(title="Mine")
    assert isinstance(joined, altair.VConcatChart)
    shown = texts(joined)
    assert {"Lorenz curve", "Lift", "Mine", "Predicted", "Actual", "Exposure"} <= set(shown)
    assert shown.count("No ranking") == 2


def test_curves_that_are_added_get_pens_of_their_own():
    both = TABLES["Lorenz curve"]().plot() + rr.lorenz_curve(LOSS, OTHER, exposure=EXPOSURE).plot()
    assert [text for text in texts(both) if text.startswith(("Model", "No"))] == ["Model 1", "Model 2", "No ranking"]


def test_a_users_layer_shares_the_scale_of_the_rates():
    def height(node, kind):
        if node.get("marktype") == kind and node["role"] == "mark" and node["items"]:
            return [node["items"][-1]["y"]]
        return [found for item in node.get("items", []) for found in height(item, kind)]

    lift = TABLES["Lift"]()
    mine = altair.Chart(altair.Data(values=[{"y": lift.predicted_rate[-1]}])).mark_text(text="x").encode(y="y:Q")
    scene = vl_convert.vegalite_to_scenegraph((lift.plot() + mine).to_dict())["scenegraph"]
    assert height(scene, "text")[-1:] == pytest.approx(height(scene, "line"), abs=0.01)


def test_a_categorys_name_stands_under_its_middle():
    picture = vl_convert.vegalite_to_svg(TABLES["Lift"]().plot().to_dict())
    assert re.findall(r'text-anchor="(\w+)"[^>]*>7</text>', picture) == ["middle"]


def test_a_reports_charts_stack(every_block):
    charts = [figure.chart for figure in every_block.reports("page")[0].all_figures]
    assert {"A/E by cell", "1.75", "Mix", "old", "new"} <= set(texts(altair_of(charts)))


@pytest.mark.parametrize(
    ("name", "title", "across", "up", "sags"),
    [
        ("plain", "Lorenz curve", "Share of exposure", "Share of (loss|actual)", True),
        ("credit", "ROC curve", "False positive rate", "True positive rate", False),
    ],
)
def test_a_good_models_curve_lies_on_the_right_side_of_the_diagonal(result_of, name, title, across, up, sags):
    [reported, *_] = [one.chart for one in result_of(name).reports("page")[0].all_figures if one.chart.title == title]
    for chart in (altair_of([reported]), TABLES[title]().plot()):
        picture = vl_convert.vegalite_to_svg(chart.to_dict())
        assert f"X-axis titled '{across}" in html.unescape(picture)
        assert re.search(f"Y-axis titled '{up}", html.unescape(picture))
        path = re.search(r'<path[^>]* d="M([^"]*)" stroke="#15568c" stroke-width="2"', picture)[1]
        x, down = np.array([point.split(",") for point in path.split("L")], float).T
        area = np.sum(np.diff(x) * (1 - (down[1:] + down[:-1]) / 2 / down.max())) / (x[-1] - x[0])
        assert area < 0.45 if sags else area > 0.55


def test_a_chart_holds_the_tables_figures():
    lift = TABLES["Lift"]()
    text = lift.plot().to_json()
    assert all(f"{float(f'{rate:.6g}')}" in text for rate in (*lift.observed_rate, *lift.observed_rate_high))


def test_a_score_with_no_rates_plots_without_a_prediction():
    picture = vl_convert.vegalite_to_svg(rr.lift(LOSS > 0, -MODEL, higher_is="safer").plot().to_dict())
    assert ">Actual<" in picture
    assert ">Predicted<" not in picture


def test_thinning_keeps_the_ends_and_both_corners_of_a_jump():
    x = np.linspace(0, 1, 100_001)
    kept = [round(point.x * 100_000) for point in drawn_points(Series("", curve_pen(0), x, x**2 + (x > 0.7)))]
    jump = int(np.argmax(x > 0.7))
    assert {0, jump - 1, jump, 100_000} <= set(kept)
    assert len(kept) < 200


def test_a_result_shows_itself_in_a_notebook_without_scripts(result_of, hostile_texts):
    shown = result_of("hostile")._repr_html_()
    assert "<script" not in shown
    assert shown.count("<img") == shown.count('src="data:image/svg+xml') >= 1
    assert [text for text in hostile_texts if text not in html.unescape(shown)] == []


def test_a_long_table_shows_its_ends():
    curve = TABLES["ROC curve"]()
    shown = table_html(curve)
    assert shown.count("<tr") == 12
    assert f"{len(curve):,} rows" in shown
    assert "true_positive_rate" in shown


def test_a_table_shows_text_and_blanks():
    class Mixed(dict):
        to_dict = dict.copy

    shown = table_html(Mixed(level=["<b>", None, "c"], flagged=np.array([True, False, True]), p=[0.5, None, np.nan]))
    assert re.findall(r"<td[^>]*>(.*?)</td>", shown)[:8] == ["0", "&lt;b&gt;", "True", "0.5000", "1", "", "False", ""]
