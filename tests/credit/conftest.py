import pandas as pd
import pytest

import riskrank as rr


@pytest.fixture
def scale(tmp_path):
    """Writes a master scale, from each grade's PD."""

    def write(**pds):
        pd.DataFrame({"grade": list(pds), "pd": list(pds.values())}).to_csv(tmp_path / "scale.csv", index=False)
        return str(tmp_path / "scale.csv")

    return write


@pytest.fixture
def review():
    """Validates rows of grade, PD, obligors and defaults, and then period or end grade if that option is given."""

    def validate(rows, **options):
        more = [options[name] for name in ("period", "end_grade", "balance") if name in options]
        table = pd.DataFrame(rows, columns=["grade", "pd", "n", "d", *more])
        given = {"target": "event", "outcome": "d", "trials": "n", "predicted": "pd", "grade": "grade"}
        return rr.validate(table, **given | options)

    return validate


@pytest.fixture
def found():
    """A result's findings by code."""
    return lambda result: {finding["code"]: finding for finding in result.to_dict()["findings"]}


@pytest.fixture
def tests_in():
    return lambda result: result.tables["tests"].to_pandas().set_index("test")


@pytest.fixture
def saved(tmp_path):
    def save(result):
        result.save(tmp_path / "baseline.json")
        return str(tmp_path / "baseline.json")

    return save
