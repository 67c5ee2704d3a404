import html

import altair
import numpy as np
import pytest
import vl_convert

import riskrank as rr
from riskrank import demo
from riskrank.report.vega import thinned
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
    assert len(chart.to_json(indent=None)) < 30_000
    picture = vl_convert.vegalite_to_svg(chart.to_dict())
    assert f">{title}" in picture
    assert "NaN" not in picture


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
    kept = thinned(x, x**2 + (x > 0.7))
    jump = int(np.argmax(x > 0.7))
    assert {0, jump - 1, jump, 100_000} <= set(kept)
    assert len(kept) < 200


def test_a_result_shows_itself_in_a_notebook_without_scripts(result_of, hostile_texts):
    shown = result_of("hostile")._repr_html_()
    assert "<script" not in shown
    assert shown.count("<img") == shown.count('src="data:image/svg+xml') == 2
    assert [text for text in hostile_texts if text not in html.unescape(shown)] == []


def test_a_long_table_shows_its_ends():
    curve = TABLES["ROC curve"]()
    shown = table_html(curve)
    assert shown.count("<tr") == 12
    assert f"{len(curve):,} rows" in shown
    assert "true_positive_rate" in shown
