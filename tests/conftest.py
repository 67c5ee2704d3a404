import os
from pathlib import Path

import pytest
import results

SHARED = Path(__file__).resolve().parents[2] / "shared"


def pytest_addoption(parser):
    parser.addoption("--refreeze", action="store_true", help="store today's results as the frozen ones")


def need(present, what):
    """Skip when something outside the project is absent, except in CI, where that is a failure."""
    if not present:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{what} is not available")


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
