"""No figure or sentence changes unnoticed. After a change that is meant, run with --refreeze and read the diff."""

import io
import json
from pathlib import Path

import jsonschema
import pytest
from results import BOOKS, result_of
from rich.console import Console

from riskrank.report.writers.terminal import show
from riskrank.validation.document import json_schema

EXPECTED = Path(__file__).parent / "expected"
MOST_ITEMS, MOST_LINES = 8, 300


def leaves(value, place=""):
    """Each figure and text by its place. Of a long list, or a column's many levels, a few evenly spread."""
    if value in ([], {}):
        return {place: "empty"}
    if not isinstance(value, dict | list):
        return {place: float(f"{value:.9g}") if isinstance(value, float) else value}
    items = list(value.items() if isinstance(value, dict) else enumerate(value))
    found = {}
    if len(items) > (100 if isinstance(value, dict) or place.endswith("findings") else MOST_ITEMS):
        found[f"{place} length"], items = len(items), items[:: len(items) // 2]
    for key, item in items:
        found |= leaves(item, f"{place}/{key}")
    return found


def full_text(result):
    text = io.StringIO()
    show(result, Console(file=text, width=100, color_system=None), full=True)
    return text.getvalue()


def frozen(request, file_name, text):
    path = EXPECTED / file_name.replace(" ", "-")
    if request.config.getoption("refreeze"):
        path.write_text(text, encoding="utf-8")
    return path.read_text(encoding="utf-8")


@pytest.mark.parametrize("name", BOOKS)
def test_the_figures_are_as_frozen(request, name):
    found = {place: leaf for place, leaf in leaves(result_of(name).to_dict()).items() if not place.endswith("/version")}
    expected = json.loads(frozen(request, f"{name}.json", json.dumps(found, indent=0, sort_keys=True) + "\n"))
    figures = {place: leaf for place, leaf in expected.items() if isinstance(leaf, float)}
    assert found == expected | {place: pytest.approx(leaf, rel=1e-6, abs=1e-9) for place, leaf in figures.items()}


@pytest.mark.parametrize("name", BOOKS)
def test_the_text_is_as_frozen(request, name):
    found = "".join(f"{line}\n" for line in full_text(result_of(name)).splitlines()[-MOST_LINES:])
    assert found == frozen(request, f"{name}.txt", found)


def test_the_published_schema_is_the_one_in_use(request):
    path = Path(__file__).parents[2] / "docs" / "result.schema.json"
    if request.config.getoption("refreeze"):
        path.write_text(json.dumps(json_schema(), indent=1) + "\n", encoding="utf-8")
    assert json.loads(path.read_text(encoding="utf-8"))["$defs"].keys() == json_schema()["$defs"].keys()
    validator = jsonschema.Draft202012Validator(json.loads(path.read_text(encoding="utf-8")))
    for name in ("motor", "points", "pack"):
        validator.validate(result_of(name).to_dict())
    assert not validator.is_valid(result_of("plain").to_dict() | {"totals": {}})
