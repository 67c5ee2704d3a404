"""Small cases with exact answers."""

import json
from fractions import Fraction

import numpy as np
import pytest

import riskrank as rr


def test_every_case(shared, subtests):
    for case in json.loads((shared / "cases.json").read_text())["cases"]:
        with subtests.test(f"{case['call']}: {case['about']}"):
            measure = getattr(rr, case["call"])
            if "raises" in case:
                with pytest.raises(getattr(rr, case["raises"])):
                    measure(*case["args"], **case["kwargs"])
                continue
            found = measure(*case["args"], **case["kwargs"])
            found = getattr(found, case["field"]) if "field" in case else found
            expected = [float(Fraction(value)) for value in np.atleast_1d(case["value"])]
            assert np.atleast_1d(found) == pytest.approx(expected, abs=1e-12)
