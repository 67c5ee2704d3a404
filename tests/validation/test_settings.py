"""Options, settings files, rules and saved results."""

import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import riskrank as rr
from riskrank.exhibits.rules import parse_rule
from riskrank.settings import Settings

PACK = """
file = "book.csv"
out = ["pack.json"]
require = "lorenz_gini > -1"

[[validation]]
target = "pure-premium"
loss = "loss"
exposure = "exposure"
predicted = ["glm", "gbm"]
period = "year"

[[validation]]
target = "severity"
loss = "loss"
claims = "claim_count"
predicted = "glm"
predicted-as = "rate"
"""
TWO_MODELS = Settings(target="event", outcome="y", predicted=("a", "pd.v2: new"))


def test_a_settings_file_makes_a_pack_beside_itself(motor, tmp_path):
    motor.to_csv(tmp_path / "book.csv", index=False)
    (tmp_path / "pack.toml").write_text(PACK, encoding="utf-8-sig")
    pack = rr.validate(settings=tmp_path / "pack.toml", bands=4)
    assert [part.to_dict()["target"] for part in pack.validations] == ["pure-premium", "severity"]
    assert len(pack.validations[1].to_dict()["models"]["glm"]["lift"]) == 4
    assert pack.passed
    assert rr.load(tmp_path / "pack.json").to_dict() == pack.to_dict()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('exposur = "e"', "Did you mean 'exposure'"),
        ('[[validation]]\ntarget = "event"\npredicted = "s"\nbands = 2.7', "^bands is 2.7"),
        ('target = "event"\npredicted = 3', "^predicted is 3"),
        ('target = "event"\npredicted = "s"\ncap = 1000', "^cap applies only to target="),
        ('target = "severity"\npredicted = "s"\npower = 1.5', "has the power 2"),
        ("[validation]", "double brackets"),
        ("target = event", "not TOML"),
    ],
)
def test_a_faulty_settings_file_is_refused(tmp_path, text, message):
    (tmp_path / "run.toml").write_text(text)
    with pytest.raises(rr.InputError, match=message):
        rr.validate("absent.csv", settings=tmp_path / "run.toml")


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("auc>=.7", (TWO_MODELS.predicted, "auc", "value", ">=", 0.7)),
        (" a: auc.low > 7e-1 ", (("a",), "auc", "low", ">", 0.7)),
        ("a.brier <= 1", (("a",), "brier", "value", "<=", 1)),
        ("pd.v2: new: actual_to_expected.high < 1.1", (("pd.v2: new",), "actual_to_expected", "high", "<", 1.1)),
    ],
)
def test_rules_are_parsed(text, parts):
    assert parse_rule(text, TWO_MODELS)[1:] == parts


@pytest.mark.parametrize("text", ["gini > 0", "b: auc > 0", "auc == 1", "auc > 1e999", "auc > 0 or 1", "print(1) > 0"])
def test_other_text_is_no_rule(text):
    with pytest.raises(rr.InputError):
        parse_rule(text, TWO_MODELS)


@settings(derandomize=True, max_examples=500, database=None)
@given(st.lists(st.sampled_from(["auc", "a", ".low", ":", ".", " ", ">", "=", "-", "1", "e", "9"]) | st.text()))
def test_any_text_is_a_rule_or_refused(pieces):
    with contextlib.suppress(rr.InputError):
        assert parse_rule("".join(pieces), TWO_MODELS).operator in (">", ">=", "<", "<=")


def test_an_undefined_figure_fails_its_rule(validate, loans):
    result = validate.event(loans.assign(default=0), require="gbm: auc < 2")
    assert result["requirements"] == [{"rule": "gbm: auc < 2", "model": "gbm", "value": None, "passed": False}]


@pytest.mark.parametrize(
    ("content", "message"), [("{", "not JSON"), ("[]", "not a riskrank result"), ('{"schema": 99}', "newer riskrank")]
)
def test_load_refuses_other_files(tmp_path, content, message):
    (tmp_path / "result.json").write_text(content)
    with pytest.raises(rr.InputError, match=message):
        rr.load(tmp_path / "result.json")


def test_an_input_named_from_the_home_folder_is_not_overwritten(validate, motor, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    motor[:500].to_excel(tmp_path / "book.xlsx", index=False)
    with pytest.raises(rr.InputError, match="input"):
        validate.premium("~/book.xlsx", out="~/book.xlsx")
