import os
from importlib.util import find_spec
from pathlib import Path

import pytest
import results

SHARED = Path(__file__).resolve().parents[2] / "shared"
EXTRAS = {"delta": "deltalake", "sas": "pyreadstat", "spark": "pyspark"}
"""A test marked with the name of an extra is skipped without its library."""


def pytest_addoption(parser):
    parser.addoption("--refreeze", action="store_true", help="store today's results as the frozen ones")


def pytest_collection_modifyitems(items):
    absent = [extra for extra, library in EXTRAS.items() if not find_spec(library)]
    for item in items:
        for extra in filter(item.get_closest_marker, absent):
            item.add_marker(pytest.mark.skip(reason=f"The {extra} extra is not installed"))


def need(present, what):
    """Skip when something outside the project is absent. Under .ci/run, which provides it all, that is a failure."""
    if not present:
        (pytest.fail if os.environ.get("RISKRANK_FULL_CHECK") else pytest.skip)(f"{what} is not available")


@pytest.fixture(scope="session")
def shared():
    """The folder of outside answers and real data, beside the checkout."""
    need(SHARED.is_dir(), "../shared")
    return SHARED


@pytest.fixture(scope="session", name="need")
def need_fixture():
    return need


@pytest.fixture(scope="session")
def result_of():
    return results.result_of


@pytest.fixture(params=results.BOOKS)
def any_result(request):
    return results.result_of(request.param)
