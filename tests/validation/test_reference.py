"""Whole validations of real files against values from R and Python tools, and published check values."""

import json

import pandas as pd
import pytest

import riskrank as rr

NAMES = {
    "gini": "lorenz_gini",
    "gini_normalized": "normalized_gini",
    "actual_over_expected": "actual_to_expected",
    **{name: name for name in ("deviance", "auc", "ks", "average_precision", "brier", "log_loss", "concordance")},
}
TAIWAN = {"target": "event", "outcome": "default", "predicted": ["pd_logit", "pd_gbm", "pd_grade", "score"]}


@pytest.fixture(scope="module")
def reference(shared):
    return json.loads((shared / "data" / "reference.json").read_text())["values"]


@pytest.fixture(scope="module")
def taiwan(shared):
    path = shared / "data" / "taiwan_credit_holdout.csv"
    return rr.validate(path, **TAIWAN, safer="score", by="segment", grade="grade").to_dict()


def check_measures(result, entries):
    checked = 0
    for entry in entries:
        if entry["metric"] in NAMES and entry["score"] in result["models"] and entry["variant"] in (None, "rate"):
            value = entry["value"]
            expected = value.get("ratio", value.get("concordance")) if isinstance(value, dict) else value
            found = result["models"][entry["score"]]["measures"][NAMES[entry["metric"]]]["value"]
            assert found == pytest.approx(expected, rel=1e-9), entry["id"]
            checked += 1
    assert checked >= 10


@pytest.mark.parametrize("file", ["fremtpl2_holdout.parquet", "datacar_holdout.csv"])
@pytest.mark.parametrize(("target", "prefix"), [("frequency", "freq"), ("severity", "sev"), ("pure-premium", "pp")])
def test_insurance_targets(shared, reference, file, target, prefix):
    claims = "claims_with_amount" if (file[0], prefix) == ("f", "sev") else "claim_count"
    columns = {"freq": {"claims": claims}, "sev": {"claims": claims, "loss": "loss"}, "pp": {"loss": "loss"}}[prefix]
    columns |= {} if prefix == "sev" else {"exposure": "exposure"}
    result = rr.validate(shared / "data" / file, target=target, predicted=[f"{prefix}_glm", f"{prefix}_gbm"], **columns)
    wanted = file, target.replace("-", "_")
    check_measures(result.to_dict(), [e for e in reference if (e["file"], e["target"]) == wanted and e["weight"]])


def test_claims_without_exposure_are_kept_and_told(shared, reference):
    entry = next(e for e in reference if e["variant"] == "zero_exposure_kept" and e["score"] == "pp_glm")
    options = {"target": "pure-premium", "loss": "loss", "exposure": "exposure", "predicted": "pp_glm"}
    result = rr.validate(shared / "data" / entry["file"], **options).to_dict()
    assert result["models"]["pp_glm"]["measures"]["lorenz_gini"]["value"] == pytest.approx(entry["value"], rel=1e-9)
    assert [3, 71441] in [[each.get("rows"), each.get("actual")] for each in result["findings"]]


def test_a_claim_without_exposure_is_left_out_of_the_scores_of_occurrence(shared):
    frame = pd.read_csv(shared / "data" / "ohlsson_holdout.csv")
    options = {"target": "event", "claims": "claim_count", "exposure": "exposure", "predicted_as": "rate"}
    kept, dropped = (
        rr.validate(rows, **options, predicted="freq_glm").to_dict() for rows in (frame, frame[frame.exposure > 0])
    )
    assert kept["totals"]["events"] == dropped["totals"]["events"] + 3
    kept, dropped = (each["models"]["freq_glm"] for each in (kept, dropped))
    assert kept["measures"]["log_loss"]["value"] == pytest.approx(dropped["measures"]["log_loss"]["value"])
    for name, found in kept["calibration"]["measures"].items():
        assert found["value"] == pytest.approx(dropped["calibration"]["measures"][name]["value"])


def test_events(taiwan, reference):
    entries = [e for e in reference if e["target"] == "default" and not e["weight"] and e["metric"] != "gini_max"]
    check_measures(taiwan, entries)
    for entry in entries:
        model, expected = taiwan["models"].get(entry["score"]), entry["value"]
        if (entry["metric"], entry["variant"]) == ("auc", "by_segment") and model:
            found = {name: level["measures"]["auc"]["value"] for name, level in model["segments"]["segment"].items()}
        elif entry["metric"] == "calibration_line":
            found = {name: model["calibration"]["measures"][name]["value"] for name in expected}
        elif entry["metric"] == "binomial_test":
            found = {grade["grade"]: grade["binomial_p"] for grade in model["grades"]}
        elif entry["metric"] == "auc_delong" and model:
            found, expected = model["measures"]["auc"]["se"] ** 2, expected["var"]
        elif entry["metric"] == "totals":
            found, expected = (
                [grade["events"] for grade in taiwan["models"]["pd_grade"]["grades"]],
                expected["defaults"],
            )
        else:
            continue
        assert found == pytest.approx(expected, rel=1e-8), entry["id"]


def graded(*grades, **options):
    table = pd.DataFrame(grades, columns=["n", "pd", "d"]).assign(grade=list("cab")[: len(grades)])
    result = rr.validate(table, target="event", outcome="d", trials="n", predicted="pd", grade="grade", **options)
    return result.to_dict()["models"]["pd"]


def test_check_values_of_the_grade_tests():
    five, none = graded((100, 0.02, 5), (100, 0.02001, 0))["grades"][0], graded((100, 0.02, 0))["grades"][0]
    assert [five["jeffreys_p"], five["binomial_p"]] == pytest.approx([0.028614, 0.050830], abs=1e-6)
    assert none["jeffreys_p"] == pytest.approx(0.955846, abs=1e-6)
    three = graded((20, 0.05, 2), (10, 0.2, 1), (10, 0.5, 7))
    assert [grade["grade"] for grade in three["grades"]] == ["c", "a", "b"]
    assert three["credit"]["hosmer_lemeshow"] == pytest.approx({"statistic": 2491 / 760, "p": 0.35077}, abs=1e-5)


def test_check_values_of_the_portfolio_tests():
    def credit(outcomes, predictions, **options):
        frame = pd.DataFrame({"y": outcomes, "s": predictions})
        return rr.validate(frame, target="event", outcome="y", predicted="s", **options).to_dict()["models"]["s"]

    found = credit([0, 0, 1, 1], [0.1, 0.2, 0.3, 0.4])["credit"]["spiegelhalter"]
    assert pytest.approx(0.502519, abs=1e-6) in found.values()
    found = credit([0, 0, 0, 1, 1], [1, 2, 3, 2, 4], reference_auc=0.9)["credit"]["reference_auc"]
    assert found["p"] == pytest.approx(0.301666, abs=1e-6)
