"""Pooled losses, the ladder of caps and the best of several challengers are the same on every engine."""

import pytest
from test_validations import PURE_PREMIUM, assert_as_in_memory, simulated


@pytest.mark.parametrize("options", [{"weight": "age", "cluster": "policy"}, {"cap": "99%"}], ids=["pooled", "capped"])
def test_large_losses(validate, engine, options):
    options = PURE_PREMIUM | options | {"predicted": ["flat", "smooth", "noisy"], "by": "tariff"}
    assert_as_in_memory(validate(simulated(), options), engine, simulated(), options)
