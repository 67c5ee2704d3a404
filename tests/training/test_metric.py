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


def test_imports_no_model_library():
    code = """
import sys, riskrank as rr
for name in rr.training.__all__:
    getattr(rr.training, name)(rr.auc)
print(sorted(sys.modules.keys() & {"sklearn", "lightgbm", "xgboost", "catboost"}))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
