import pytest
from results import HOSTILE_COLUMN, HOSTILE_LABELS, HOSTILE_MODELS


@pytest.fixture
def hostile_texts():
    """As a report shows them."""
    return [*HOSTILE_MODELS, HOSTILE_COLUMN, *HOSTILE_LABELS[:-1], "\\x1b[31m", "<h1>#title</h1>"]


@pytest.fixture
def saved(result_of, tmp_path):
    def save(name, suffix):
        path = tmp_path / f"report{suffix}"
        result_of(name).save(path)
        return path

    return save
