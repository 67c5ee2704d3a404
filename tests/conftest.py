import os
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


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
