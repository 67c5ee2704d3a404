"""A validation's figures against the measures called one by one."""

import numpy as np
import pandas as pd
import pytest

import riskrank as rr


def interval_in(found):
    return {part: found[part] for part in ("value", "se", "low", "high")}


def leaves(value, path=()):
    if isinstance(value, dict | list):
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(each, (*path, key))
    else:
        yield path, value


def assert_same(first, second):
    assert dict(leaves(first)) == {
        path: pytest.approx(value, rel=1e-8, abs=1e-10) if isinstance(value, float) else value
        for path, value in leaves(second)
    }


@pytest.mark.parametrize("options", [{}, {"weight": "year"}, {"cluster": "driver_age"}])
def test_intervals_and_comparisons_are_those_of_the_functions(validate, motor, options):
    result = validate.premium(motor, **options)
    data = {"exposure": motor.exposure, "sample_weight": motor.get(options.get("weight"))}
    data["cluster"] = motor.get(options.get("cluster"))
    for name in ("lorenz_gini", "normalized_gini", "concordance", "cumulative_lift", "actual_to_expected", "deviance"):
        measure, more = getattr(rr, name), data | ({"power": 1.5} if name == "deviance" else {})
        found = result["models"]["glm"]["measures"][name]
        assert_same(interval_in(found), vars(rr.interval(measure, motor.loss, motor.glm, **more)))
        found = next(each for each in result["comparisons"] if each["measure"] == name)
        paired = rr.compare(measure, motor.loss, motor.gbm, motor.glm, **more)
        assert_same(interval_in(found) | {"p": found["p"]}, vars(paired))


def test_tables_are_those_of_the_functions(validate, motor):
    result, (y, e) = validate.premium(motor, premium="tariff", bands=7), (motor.loss, motor.exposure)
    own = result["models"]["gbm"]
    for rows, table in (
        (own["lift"], rr.lift(y, motor.gbm, e, bands=7)),
        (own["loss_ratio_lift"], rr.loss_ratio_lift(y, motor.gbm, e, premium=motor.tariff, bands=7)),
        (result["double_lift"][0]["bands"], rr.double_lift(y, motor.gbm, motor.glm, e, bands=7)),
    ):
        assert_same(pd.DataFrame(rows).drop(columns="band").to_dict("list"), table.to_pandas().to_dict("list"))
    for cell in result["ordered_gini"]["cells"]:
        expected = rr.interval(rr.ordered_gini, y, motor[cell["model"]], exposure=e, base=motor[cell["base"]])
        assert interval_in(cell) == pytest.approx(vars(expected), abs=1e-6)
    assert result["ordered_gini"]["minimax"] == "gbm"
    parts = rr.decompose(y, motor.gbm, e, power=1.5)
    assert own["calibration"]["measures"]["miscalibration"]["value"] == pytest.approx(parts.miscalibration)
    assert own["measures"]["expected_gini"]["value"] == pytest.approx(rr.inequality_gini(motor.gbm, sample_weight=e))


def test_row_order_changes_nothing(validate, motor, loans):
    options = {"by": ["region", "driver_age"], "period": "year", "premium": "tariff"}
    assert_same(validate.premium(motor.sort_values("loss"), **options), validate.premium(motor, **options))
    options = {"grade": "grade", "cutoff": 0.1}
    assert_same(validate.event(loans.sort_values("default"), **options), validate.event(loans, **options))


def test_each_level_has_the_figures_of_its_own_rows(validate, motor):
    motor = motor.assign(region=motor.region.mask(motor.policy_id % 9 == 0).mask(motor.index < 3, "Quiet"))
    levels = validate.premium(motor, by="region", all_by_level=True)["models"]["glm"]["segments"]["region"]
    assert list(levels)[-2:] == ["South", "(missing)"]
    assert "nothing to rank" in levels.pop("Quiet")["measures"]["lorenz_gini"]["reason"]
    for name, level in levels.items():
        rows = motor[motor.region.fillna("(missing)") == name]
        assert level["totals"]["rows"] == len(rows)
        for measure in (rr.lorenz_gini, rr.normalized_gini, rr.concordance):
            expected = rr.interval(measure, rows.loss, rows.glm, exposure=rows.exposure)
            assert_same(interval_in(level["measures"][measure.__name__]), vars(expected))


def test_a_numeric_column_is_banded_by_exposure(validate, motor):
    levels = validate.premium(motor.assign(value=motor.policy_id), by="value")["models"]["glm"]["segments"]["value"]
    assert next(iter(levels)).startswith("up to ")
    exposures = [level["totals"]["exposure"] for level in levels.values()]
    assert sum(exposures) == pytest.approx(motor.exposure.sum())
    assert max(exposures[0], exposures[-1]) < motor.exposure.sum() / 20 < max(exposures)


def test_cut_offs_and_approvals(validate, loans):
    loans = loans.assign(points=(600 - 50 * np.log(loans.gbm)).round())
    options = {"predicted": ["gbm", "points"], "safer": "points", "cutoff": [0.1, 720], "by": "channel"}
    models = validate.event(loans, **options)["models"]
    assert [[row["cutoff"] for row in model["cutoffs"]] for model in models.values()] == [[0.1], [720]]
    online = loans[loans.channel == "Online"]
    expected = rr.confusion(online.default, online.points, cutoff=720, higher_is="safer")
    found = models["points"]["segments"]["channel"]["Online"]["cutoffs"][0]
    assert [found["tp"], found["false_positive_rate"]] == [expected.tp, expected.false_positive_rate]
    for row in models["points"]["approval"][:-1]:
        approved = loans.points > row["cutoff"]
        assert [row["approval_rate"], row["bad_rate"]] == pytest.approx(
            [approved.mean(), loans.default[approved].mean()]
        )
    assert "score" in models["points"]["measures"]["brier"]["reason"]


def test_periods_have_their_psi_against_the_first(validate, loans):
    periods = validate.event(loans, period="year")["models"]["gbm"]["periods"]
    first, last = (loans.gbm[loans.year == year] for year in (2022, 2025))
    assert periods["2022"]["psi"]["value"] == 0
    assert periods["2025"]["psi"]["value"] == pytest.approx(rr.psi(first, last))


def test_the_headline_of_a_split_is_the_holdout_alone(validate, loans):
    training = loans.year < 2024
    loans = loans.assign(part=np.where(training, "train", "test"), gbm=loans.gbm + 0.3 * loans.default * training)
    result = validate.event(loans, split="part", holdout="test")
    own, alone = result["models"]["gbm"], validate.event(loans[~training])
    assert_same([own["measures"], result["totals"]], [alone["models"]["gbm"]["measures"], alone["totals"]])
    in_sample = rr.auc(loans.default[training], loans.gbm[training])
    assert own["training"]["gap"]["auc"]["value"] == pytest.approx(in_sample - own["measures"]["auc"]["value"])
    assert [each["model"] for each in result["findings"] if each["code"] == "training_gap"] == ["gbm"]


def test_a_table_of_grades_equals_its_obligors(validate, loans):
    loans = loans.assign(pd=loans.groupby("grade").scorecard.transform("mean"))
    table = loans.groupby(["grade", "pd"], as_index=False).agg(default=("default", "sum"), n=("default", "size"))
    options = {"predicted": "pd", "grade": "grade", "cutoff": 0.05, "reference_auc": 0.8}
    assert_same(validate.event(table, trials="n", **options)["models"], validate.event(loans, **options)["models"])


def test_groups_keep_only_the_figures_that_hold_for_them(validate, motor):
    motor = motor.assign(rate=motor.tariff / 3400)
    groups = motor.groupby("rate", as_index=False)[["claim_count", "exposure"]].sum()
    single = validate.frequency(motor)["models"]["rate"]["measures"]
    for options, reason in (({}, "--rows"), ({"rows": "groups"}, "groups of policies")):
        model = validate.frequency(groups, **options)["models"]["rate"]
        assert len(model["lift"]) == len(groups)
        assert model["measures"]["lorenz_gini"]["value"] == pytest.approx(single["lorenz_gini"]["value"])
        assert model["measures"]["lorenz_gini"]["low"] is None
        assert model["measures"]["actual_to_expected"] == pytest.approx(single["actual_to_expected"], abs=0.002)
        assert reason in model["measures"]["normalized_gini"]["reason"]


def test_the_gini_without_the_largest_losses(validate, motor):
    for row in validate.premium(motor)["large_losses"]["largest"]:
        rest = motor.sort_values("loss")[: -row["count"]]
        assert row["lorenz_gini"]["gbm"] == pytest.approx(rr.lorenz_gini(rest.loss, rest.gbm, rest.exposure))


def test_a_cap_is_disclosed_and_does_not_reward_underpricing(validate, motor):
    result = validate.premium(motor.assign(cheap=motor.gbm / 2), predicted=["gbm", "cheap"], cap=1500)
    capped, measures = motor.loss.clip(upper=1500), result["models"]["gbm"]["measures"]
    assert result["large_losses"]["cap"]["removed"] == pytest.approx((motor.loss - capped).sum())
    assert measures["lorenz_gini"]["value"] == pytest.approx(rr.lorenz_gini(capped, motor.gbm, motor.exposure))
    uncapped_level = rr.actual_to_expected(motor.loss, motor.gbm, motor.exposure)
    assert measures["actual_to_expected"]["value"] == pytest.approx(uncapped_level)
    assert result["verdicts"][0]["code"] == "worse"


@pytest.mark.parametrize("claims", [0, 1, 2])
@pytest.mark.parametrize("rows", [2, 50])
def test_next_to_no_data_gives_reasons_and_a_report(motor, claims, rows, tmp_path):
    frame = motor[:rows].assign(loss=(np.arange(rows) < claims) * 100.0, claims=(np.arange(rows) < claims) * 1)
    frame[["glm", "gbm"]] /= 10_000
    targets = {"pure-premium": {"loss": "loss", "exposure": "exposure"}, "event": {"outcome": "claims"}}
    for target, columns in (targets | {"frequency": {"claims": "claims", "exposure": "exposure"}}).items():
        result = rr.validate(frame, target=target, **columns, predicted=["glm", "gbm"], by="region", period="year")
        assert repr(result)
        figures = result.to_dict()["models"]["glm"]["measures"].values()
        assert all(each["value"] is not None or each["reason"] for each in figures)
        assert {"few_events", "no_events"} & {each["code"] for each in result.to_dict()["findings"]} or claims == rows


def test_frequency_weighted_by_exposure_has_the_limits_of_its_counts(validate, motor):
    motor = motor.assign(rate=motor.glm / 2400, frequency=motor.claim_count / motor.exposure)
    as_rates = {"claims": "frequency", "exposure": None, "unit_exposure": True, "weight": "exposure"}
    assert_same(*(validate.frequency(motor, **options)["models"]["rate"]["lift"] for options in (as_rates, {})))


def test_a_split_without_training_rows_goes_on(validate, loans):
    result = validate.event(loans.assign(part="test"), split="part", holdout="test")
    assert result["models"]["gbm"]["training"] is None
    assert "no_training" in {each["code"] for each in result["findings"]}


def test_severity_without_claims_has_no_periods(motor):
    options = {"target": "severity", "claims": "claim_count", "loss": "loss", "predicted": "glm", "period": "year"}
    assert rr.validate(motor[motor.claim_count == 0], **options).to_dict()["models"]["glm"]["periods"] == {}
