"""Options, settings files, rules and saved results."""

import pytest

import riskrank as rr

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
        (r'file = "C:\Users\book.csv"', "single quotes"),
        (r'file = "C:\temp\new.csv"', "single quotes"),
    ],
)
def test_a_faulty_settings_file_is_refused(tmp_path, text, message):
    (tmp_path / "run.toml").write_text(text)
    with pytest.raises(rr.InputError, match=message):
        rr.validate("absent.csv", settings=tmp_path / "run.toml")


def test_a_tables_rules_add_to_those_at_the_top(motor, tmp_path):
    (tmp_path / "pack.toml").write_text(PACK.replace('period = "year"', 'require = "lorenz_gini > 2"'))
    motor[:2000].to_csv(tmp_path / "book.csv", index=False)
    rules = [
        {each.rule for each in part.requirements} for part in rr.validate(settings=tmp_path / "pack.toml").validations
    ]
    assert rules == [{"lorenz_gini > -1", "lorenz_gini > 2"}, {"lorenz_gini > -1"}]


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
