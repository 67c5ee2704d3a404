import subprocess
import sys

import pytest

import riskrank as rr

MAKERS = [rr.training.scorer, rr.training.lightgbm, rr.training.xgboost, rr.training.catboost]


@pytest.mark.parametrize("make", MAKERS)
@pytest.mark.parametrize("measure", [rr.actual_to_expected, rr.lift, "auc"])
def test_refuses_what_has_no_direction(make, measure):
    with pytest.raises(rr.InputError, match=r"rr\.normalized_gini"):
        make(measure)


@pytest.mark.parametrize("make", MAKERS)
@pytest.mark.parametrize("keyword", ["exposure", "offset"])
def test_refuses_data_as_an_option(make, keyword):
    with pytest.raises(rr.InputError, match=keyword):
        make(rr.normalized_gini, **{keyword: [1.0, 0.5]})


@pytest.mark.parametrize(
    ("package", "version", "score"),
    [
        ("xgboost", "1.7.6", lambda: rr.training.xgboost(rr.auc)([0, 1], [0.1, 0.2])),
        ("lightgbm", "3.3.5", lambda: rr.training.lightgbm(rr.auc)([0, 1], [0.1, 0.2])),
        ("catboost", "2.0", lambda: rr.training.catboost(rr.auc).evaluate([[0.1, 0.2]], [0, 1], None)),
        ("sklearn", "1.2.2", lambda: rr.training.scorer(rr.auc)(None, [[0], [1]], [0, 1])),
    ],
)
def test_refuses_a_version_whose_calls_are_not_known(monkeypatch, package, version, score):
    monkeypatch.setattr(f"{package}.__version__", version)
    with pytest.raises(rr.InputError, match=f"{version}. Install a version from"):
        score()


def test_imports_no_model_library():
    code = """
import sys, riskrank as rr
for name in rr.training.__all__:
    getattr(rr.training, name)(rr.auc)
print(sorted(sys.modules.keys() & {"sklearn", "lightgbm", "xgboost", "catboost"}))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
