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


@pytest.mark.parametrize(
    ("models", "adopt", "opening"),
    [
        (["blurred", "rate"], "rate", "Adopt rate. rate is better than blurred"),
        (["rate", "blurred", "noise"], "rate", "Keep rate. All 2 challengers are worse."),
        (["noise", "blurred", "rate"], "rate", "Adopt rate, the best of 2 challengers."),
        (["noise", "rate", "copy"], "rate", "Adopt rate, which fits best, though it is not clearly better than copy."),
        (["blurred", "rate", "points"], "rate", "Adopt rate, which fits best"),
        (["blurred", "points"], None, "For ranking alone, prefer points."),
        (
            ["rate", "copy", "blurred"],
            None,
            "Keep rate for now: none of its 2 challengers is clearly better. We cannot",
        ),
    ],
)
def test_the_verdict_opens_with_the_decision(validate, book, models, adopt, opening):
    book = book.assign(copy=book.rate, points=600 - 50 * np.log(book.rate), noise=0.1 * book.noise)
    result = validate.frequency(book, predicted=models, safer=[name for name in models if name == "points"])
    assert result["verdict"].startswith(opening)
    assert result.get("adopt") == adopt
    assert "no winner" not in result["verdict"]
    for name in set(models) - {"points"}:
        assert f"{result['models'][name]['measures']['actual_to_expected']['value']:.2f}" in result["verdict"]


def test_a_book_that_cannot_tell_says_what_it_could_have_shown(validate, book):
    twins = book.assign(first=book.rate * book.noise**0.1, second=book.rate * np.roll(book.noise, 1) ** 0.1)
    result = validate.frequency(twins, predicted=["first", "second"])
    gain = next(each for each in result["comparisons"] if each["measure"] == "lorenz_gini")
    assert f"could have shown a gap of about {2.8 * gain['se']:.2g} in Lorenz Gini" in result["verdict"]


@pytest.mark.parametrize("seed", range(3))
def test_overdispersed_counts_do_not_condemn_a_right_model(validate, book, seed):
    random = np.random.default_rng(seed)
    claims = random.poisson(book.rate * book.exposure * random.gamma(0.05, 20, len(book)))
    assert not faults(validate.frequency(book.assign(claim_count=claims), by="region"))


def test_a_segment_predicted_at_zero_is_flagged(validate, book):
    result = validate.frequency(book.assign(rate=book.rate.mask(book.region == "c", 0)), by="region")
    assert "region is c (nothing was expected" in faults(result)["segment_level"]


def test_a_few_rows_do_not_raise_a_flag_but_are_named(validate, book):
    book = book.assign(region=book.region.mask(book.index < 3000, "small"))
    assert "segment_few_rows" not in {each["code"] for each in validate.frequency(book, by="region")["findings"]}
    result = validate.frequency(book.assign(claim_count=book.claim_count.mask(book.index < 6, 15)), by="region")
    (few,) = (each["message"] for each in result["findings"] if each["code"] == "segment_few_rows")
    assert "region is small (half of the excess is on" in few
    assert "segment_level" not in faults(result)


@pytest.mark.parametrize(
    ("factor", "correlation", "code", "words"),
    [
        (0.7, None, "off_level", "does not show that a long-run PD is wrong"),
        (0.7, 0.12, "level_swing", "which one year can give"),
        (0.1, 0.12, "off_level", "One year does not explain that"),
    ],
)
def test_a_bad_year_is_not_taken_for_a_wrong_pd(validate, loans, factor, correlation, code, words):
    result = validate.event(loans.assign(gbm=factor * loans.gbm), predicted="gbm", correlation=correlation)
    (found,) = (each for each in result["findings"] if each["code"] in ("off_level", "level_swing", "miscalibrated"))
    assert (found["code"], words in found["message"], "rescale" in found["advice"]) == (code, True, False)


@pytest.mark.parametrize(("pd", "severity"), [(1e-3, "warning"), (0.1, "problem")])
def test_no_defaults_are_a_fault_only_if_some_were_expected(validate, loans, pd, severity):
    result = validate.event(loans[:500].assign(default=0, gbm=pd), predicted="gbm")
    assert [each["severity"] for each in result["findings"] if each["code"] == "no_events"] == [severity]


def test_rates_that_bend_with_the_right_slope_are_miscalibrated(validate, book):
    risk = np.log(book.rate / 0.1) / 0.6
    truth = book.rate * np.exp(0.35 * np.cos(2 * (risk - 0.6)))
    claims = np.random.default_rng(0).poisson(truth * book.exposure)
    rates = book.rate * claims.sum() / (book.rate @ book.exposure)
    assert set(faults(validate.frequency(book.assign(claim_count=claims, rate=rates)))) == {"miscalibrated"}


def test_small_books_and_few_clusters_are_warned_of(validate, book):
    found = faults(validate.frequency(book[:400].assign(rate=lambda rows: 0.1 * rows.noise), cluster="region"))
    assert {"few_events", "few_clusters", "no_clear_ranking"} <= set(found)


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
