"""The result of a validation: plain data that can be shown, saved and read back."""

import copy
import io
import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from riskrank.errors import InputError
from riskrank.report.blocks import Medium, Report
from riskrank.report.content.outline import reports_of

SCHEMA = 1
_KEYS = {"target", "basis", "totals", "models", "comparisons", "findings", "requirements"}


class _Result:
    def __init__(self, data: dict[str, Any], inputs: Sequence[Path] = ()) -> None:
        self._data, self._inputs = data, tuple(inputs)

    def to_dict(self) -> dict[str, Any]:
        """A copy of everything, in JSON's types."""
        return copy.deepcopy(self._data)

    def reports(self, medium: Medium) -> Sequence[Report]:
        return reports_of(self._data, medium)

    def save(self, *paths: "str | os.PathLike[str]") -> None:
        """Write a report to each path: .html, .pdf, .xlsx or .json. A file is written whole or not at all."""
        from riskrank.report.saving import save

        save(self, paths, self._inputs)

    @property
    def passed(self) -> bool:
        """Whether every ``require`` rule holds."""
        parts = self._data.get("validations", [self._data])
        return all(each["passed"] for part in parts for each in part["requirements"])

    def __repr__(self) -> str:
        from rich.console import Console

        from riskrank.report.writers.terminal import show

        text = io.StringIO()
        show(self, Console(file=text, width=100, force_jupyter=False, color_system=None))
        return text.getvalue().rstrip()

    def _repr_html_(self) -> str:
        from riskrank.report.writers.notebook import as_html

        return as_html(self)


class Validation(_Result):
    """One target's validation."""


class Pack(_Result):
    """The validations of one settings file, reported together."""

    @property
    def validations(self) -> list[Validation]:
        return [Validation(data, self._inputs) for data in self._data["validations"]]


def load(path: "str | os.PathLike[str]") -> Validation | Pack:
    """Read a result that was saved as JSON."""
    name = repr(os.fspath(path))
    try:
        data = json.loads(Path(path).expanduser().read_bytes())
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is not JSON: {error}.") from None
    schema = data.get("schema") if isinstance(data, dict) else None
    if isinstance(schema, int) and schema > SCHEMA:
        raise InputError(f"{name} was written by a newer riskrank (format {schema}). Upgrade riskrank to read it.")
    parts = data.get("validations", [data]) if schema == SCHEMA else None
    if not (
        isinstance(parts, list) and parts and all(isinstance(part, dict) and part.keys() >= _KEYS for part in parts)
    ):
        raise InputError(f"{name} is not a riskrank result. Pass a file written by --out or save().")
    return Pack(data) if "validations" in data else Validation(data)
