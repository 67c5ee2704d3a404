"""A result as its user holds it: typed, in tables, and safe to load."""

import inspect
import json

import pandas as pd
import pytest

import riskrank as rr
from riskrank.keywords import Keywords
from riskrank.settings import OPTIONS


def test_tables_hold_the_stored_figures(result_of):
    result = result_of("motor")
    stored = result.to_dict()["models"]["gbm"]
    measures = result.tables["measures"].to_pandas().set_index(["model", "measure"])
    assert measures.loc["gbm", "lorenz_gini"].low == stored["measures"]["lorenz_gini"]["low"]
    lift = result.tables["lift"].to_pandas().query("model == 'gbm'")
    assert lift.lift.tolist() == [band["lift"] for band in stored["lift"]]
    segments = result.tables["segments"].to_polars().filter(model="gbm", level="Coast")
    assert segments["exposure"].item() == stored["segments"]["region"]["Coast"]["totals"]["exposure"]


def test_findings_and_the_verdict_are_typed(result_of):
    result = result_of("motor")
    assert result.findings[0].code == "requirement_failed"
    assert result.verdict == result.to_dict()["verdict"]
    assert result.verdict.challengers["gbm"].code == result.to_dict()["verdicts"][0]["code"]
    assert result.models["glm"].lift[0].band == 1
    with pytest.raises(AttributeError, match="lfit"):
        _ = result.lfit
    with pytest.raises(KeyError, match="The table has model"):
        result.tables["lift"]["lfit"]


def test_an_exhibit_that_does_not_apply_says_why(result_of):
    assert result_of("plain").skipped["segments"] == "No --by column was given."


def test_every_option_is_a_keyword_that_an_editor_shows():
    assert Keywords.__annotations__.keys() == OPTIONS.keys()
    for function in (rr.validate, rr.monitor):
        assert inspect.signature(function).parameters.keys() > OPTIONS.keys()


def test_a_refusal_names_keywords_and_leaves_the_users_text():
    book = pd.DataFrame({"--by": [1], "p": [1]})
    with pytest.raises(rr.InputError, match=r'target="frequency" needs exposure=, or unit_exposure=True'):
        rr.validate(book, target="frequency", claims="--by", predicted="p")
    with pytest.raises(rr.InputError, match="'--by'"):
        rr.validate(book, target="frequency", claims="y", predicted="p", unit_exposure=True)


def edited(result, place, value):
    *parents, last = place
    for key in parents:
        result = result[key]
    if value is ...:
        del result[last]
    else:
        result[last] = value


@pytest.mark.parametrize(
    ("place", "value", "message"),
    [
        (("models", "gbm", "lift", 3, "actual"), "12", r"models\.gbm\.lift\[3\]\.actual: Expected `float"),
        (("models", "gbm", "segments", "region", "Coast", "totals", "rows"), 2.7, r"region\.Coast\.totals\.rows"),
        (("models", "glm", "lift"), ..., r"models\.glm: .*missing.*`lift`"),
        (("models", "glm", "lfit"), [], r"models\.glm: .*unknown.*`lfit`"),
        (("verdicts", 0, "code"), "best", r"verdicts\[0\]\.code"),
        (("totals",), ..., "top level.*`totals`"),
        (("models", "glm", "measures", "lorenz_gini", "value"), 0.99, "lorenz_gini: The value lies outside"),
        (("models", "glm", "measures", "lorenz_gini", "value"), float("nan"), r"lorenz_gini\.value"),
        (("models", "glm", "measures", "deviance"), ..., r"models\.glm\.measures"),
        (("models", "glm", "lorenz_curve", "actual_share"), [0.0], "differ in length"),
        (("models", "gbm"), ..., "at models"),
        (("comparisons", 1, "model"), "other", r"comparisons\[1\]"),
        (("settings", "bands"), "many", "at settings"),
        (("target",), "event", "at target"),
    ],
)
def test_a_damaged_result_is_refused_with_the_place(result_of, tmp_path, place, value, message):
    result = result_of("motor").to_dict()
    edited(result, place, value)
    (tmp_path / "result.json").write_text(json.dumps(result))
    with pytest.raises(rr.InputError, match=message):
        rr.load(tmp_path / "result.json")
