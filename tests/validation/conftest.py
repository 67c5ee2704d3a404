import json

import pandas as pd
import pytest

import riskrank as rr
from riskrank import demo


@pytest.fixture(scope="session")
def motor():
    return pd.DataFrame(demo.motor(20_000).columns)


@pytest.fixture(scope="session")
def loans():
    return pd.DataFrame(demo.credit(20_000).columns)


def validator(**defaults):
    def run(frame, **options):
        result = rr.validate(frame, **defaults | options).to_dict()
        json.dumps(result, allow_nan=False)
        return result

    return staticmethod(run)


class Validate:
    """Each target on the columns of the demo's books."""

    frequency = validator(target="frequency", claims="claim_count", exposure="exposure", predicted="rate")
    premium = validator(target="pure-premium", loss="loss", exposure="exposure", predicted=["glm", "gbm"])
    event = validator(target="event", outcome="default", predicted=["scorecard", "gbm"])


@pytest.fixture(scope="session")
def validate():
    return Validate
