"""Planted faults are found and named, and a right model is left alone."""

import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="module")
def book():
    random, rows = np.random.default_rng(2), 60_000
    risk, exposure = random.normal(size=rows), random.uniform(0.2, 1, rows)
    rate = 0.1 * np.exp(0.6 * risk)
    columns = {"rate": rate, "exposure": exposure, "claim_count": random.poisson(rate * exposure)}
    columns["noise"] = np.exp(0.6 * random.normal(size=rows))
    columns["blurred"] = 0.1 * np.exp(0.3 * risk + np.log(columns["noise"]) / 2 + 0.09)
    return pd.DataFrame(columns | {"region": random.choice(list("abcdef"), rows), "year": np.arange(rows) % 4 + 2020})


def faults(result):
    return {each["code"]: each["message"] for each in result["findings"] if each["severity"] != "note"}


def test_a_right_model_raises_nothing(validate, book):
    assert not faults(validate.frequency(book, by="region", period="year"))


@pytest.mark.parametrize(
    ("rates", "code", "words"),
    [
        (lambda b: 2 * b.rate, "off_level", "ranks well, but its predictions are too high"),
        (lambda b: b.rate**1.5 * b.rate.mean() / (b.rate**1.5).mean(), "too_spread", "too widely"),
        (lambda b: b.rate**0.5 * b.rate.mean() / (b.rate**0.5).mean(), "too_flat", "too narrowly"),
        (lambda b: b.rate * np.where(b.region == "c", 0.7, 1), "segment_level", "region is c (underpriced by"),
        (lambda b: b.rate.mask(b.region == "e", 0.1 * b.noise), "segment_ranking", "region is e"),
        (lambda b: b.rate.mask(b.year == 2023, 0.1 * b.noise), "period_fall", "year is 2023"),
        (lambda b: b.rate * np.where(b.year == 2023, 1.6, 1), "period_shift", "2023 (PSI"),
        (lambda b: 0.01 / b.rate, "backward", "runs backward"),
        (lambda b: np.where(b.rate > 0.1, 0.17, 0.06), "two_values", "only two values"),
        (lambda b: 0.12, "constant_prediction", "ranks nothing"),
    ],
)
def test_a_planted_fault_is_found(validate, book, rates, code, words):
    assert words in faults(validate.frequency(book.assign(rate=rates), by="region", period="year"))[code]


@pytest.mark.parametrize(
    ("champion", "challenger", "code"),
    [
        ("blurred", "rate", "better"),
        ("rate", "blurred", "worse"),
        ("rate", "copy", "cannot_tell"),
        ("blurred", "doubled", "ranks_better_off_level"),
        ("doubled", "blurred", "ranks_worse_better_level"),
        ("rate", "doubled", "worse"),
        ("halved", "raised", "mixed"),
    ],
)
def test_verdicts(validate, book, champion, challenger, code):
    factors = {"copy": 1, "doubled": 2, "halved": 0.5, "raised": 1.75}
    book = book.assign(**{name: factor * book.rate for name, factor in factors.items()})
    result = validate.frequency(book, predicted=[champion, challenger])
    assert result["verdicts"][0]["code"] == code
    assert result["verdicts"][0]["message"] in result["verdict"]
    assert ("cannot tell them apart" in result["verdict"]) == (code == "cannot_tell")


def test_several_challengers_need_more_evidence(validate, book):
    near = {f"near{at}": book.rate * np.roll(book.noise, at) ** 0.1 for at in range(3)}
    result = validate.frequency(book.assign(**near), predicted=["rate", *near])
    tests = sorted(
        (each["p"], each["p_adjusted"]) for each in result["comparisons"] if each["measure"] == "lorenz_gini"
    )
    assert tests[0][1] == pytest.approx(min(1, 3 * tests[0][0]))


def test_recoveries_do_not_cost_the_verdict(validate, motor):
    motor = motor.assign(loss=motor.loss.mask(motor.index < 3, -400.0), glm=motor.glm[::-1].to_numpy())
    result = validate.premium(motor)
    assert "ecoveries" in result["models"]["gbm"]["measures"]["deviance"]["reason"]
    assert result["verdicts"][0]["code"] == "better"


def test_one_claim_that_dominates_is_named(validate, motor):
    assert (
        "5,000,000"
        in faults(validate.premium(motor.assign(loss=motor.loss.mask(motor.index == 0, 5e6))))["dominant_claim"]
    )


def test_credit_conventions_apply_only_when_asked_for(validate, loans):
    leaky = loans.assign(gbm=loans.gbm + 0.2 * loans.default)
    assert "possible_leakage" not in faults(validate.event(leaky))
    assert "gbm" in faults(validate.event(leaky, field="consumer-credit"))["possible_leakage"]


def test_gini_and_ks_in_opposite_orders_are_pointed_out(validate):
    default = np.repeat([0, 1], 200)
    spread = np.tile(np.linspace(0.01, 0.6, 200), 2)
    frame = {"default": default, "scorecard": spread + 0.2 * default}
    frame["gbm"] = np.where((default == 1) & (spread > 0.36), 0.9, spread - 0.1 * default * spread)
    assert "gini_ks_disagree" in {each["code"] for each in validate.event(pd.DataFrame(frame))["findings"]}


def test_a_sampled_book_is_not_condemned_by_unweighted_tests(validate, loans):
    sample = loans[(loans.default == 1) | (loans.loan_id % 10 == 0)].assign(weight=lambda rows: 10 - 9 * rows.default)
    result = validate.event(sample, weight="weight", grade="grade", by="channel")
    assert not faults(result)
    assert "unweighted_tests" in {each["code"] for each in result["findings"]}


def test_claims_without_exposure_do_not_make_a_right_model_miscalibrated(validate, book):
    unexposed = book.nsmallest(40, "rate").assign(exposure=0, claim_count=1)
    plain, padded = (validate.frequency(rows)["models"]["rate"] for rows in (book, pd.concat([book, unexposed])))
    assert padded["calibration"]["p"] == pytest.approx(plain["calibration"]["p"], abs=0.1)
