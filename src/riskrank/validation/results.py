"""What ``validate`` and ``load`` return: a result that can be read, shown and saved."""

import io
import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from types import MappingProxyType
from typing import Any

import msgspec

from riskrank.exhibits.common.findings import Finding
from riskrank.exhibits.common.result import Result
from riskrank.exhibits.common.scope import Totals
from riskrank.exhibits.common.tables import ResultTable, row_of
from riskrank.exhibits.common.view import View
from riskrank.exhibits.verdicts import Standing
from riskrank.report.blocks import Medium, Report
from riskrank.validation.document import result_in
from riskrank.validation.outline import pack_of, report_of

_FINDING_COLUMNS = ("code", "severity", "model", "message", "advice", "stake")


class Verdict(str):
    """The answer in a few sentences, with its parts."""

    adopt: str | None
    """The model to use, where the evidence names one."""
    challengers: Mapping[str, Standing]
    """Each one's ``code`` and ``message``, against the champion."""


class _Saved:
    def __init__(self, document: Any, inputs: Sequence[Path] = ()) -> None:
        self._document, self._inputs = document, tuple(inputs)

    def to_dict(self) -> dict[str, Any]:
        """A copy of everything, in JSON's types."""
        data: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(self._document))
        return data

    def save(self, *paths: "str | os.PathLike[str]") -> None:
        """Write a report to each path: .html, .pdf, .docx, .xlsx or .json. A file is written whole or not at all."""
        from riskrank.report.saving import save

        save(self, paths, self._inputs)

    def reports(self, medium: Medium) -> Sequence[Report]:
        raise NotImplementedError

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._document, self._inputs)

    def __repr__(self) -> str:
        from rich.console import Console

        from riskrank.report.writers.terminal import show

        text = io.StringIO()
        show(self, Console(file=text, width=100, force_jupyter=False, color_system=None))
        return text.getvalue().rstrip()

    def _repr_html_(self) -> str:
        from riskrank.report.writers.notebook import as_html

        return as_html(self)


class Validation(_Saved):
    """One target's validation. Each key of its JSON is also an attribute, such as ``result.models["glm"].lift``."""

    @property
    def verdict(self) -> Verdict:
        verdict = Verdict(self._document.verdict)
        verdict.adopt = self._document.adopt
        verdict.challengers = {standing.model: standing for standing in self._document.verdicts}
        return verdict

    @property
    def findings(self) -> Sequence[Finding]:
        """Worst first, and then by what is at stake."""
        return tuple(self._document.findings)

    @property
    def totals(self) -> Totals:
        return self._result.scope.totals

    @property
    def passed(self) -> bool:
        """Whether every ``require`` rule holds."""
        return all(each.passed for each in self._document.requirements)

    @cached_property
    def tables(self) -> Mapping[str, ResultTable]:
        """Every table that a report shows, by name and in long form."""
        findings = ({name: getattr(each, name) for name in _FINDING_COLUMNS} for each in self.findings)
        tables = {
            "totals": ResultTable([row_of(self.totals)], "rate"),
            "findings": ResultTable(findings, "stake", _FINDING_COLUMNS),
        }
        return MappingProxyType(tables | View(self._result, "page").tables())

    def reports(self, medium: Medium) -> Sequence[Report]:
        return [report_of(View(self._result, medium))]

    @cached_property
    def _result(self) -> Result:
        return result_in(self._document)

    def __getattr__(self, name: str) -> Any:
        if name not in getattr(vars(self).get("_document"), "__struct_fields__", ()):
            raise AttributeError(f"A validation has no {name!r}.")
        return getattr(self._document, name)

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *self._document.__struct_fields__})


class Pack(_Saved):
    """The validations of one settings file, reported together."""

    @cached_property
    def validations(self) -> list[Validation]:
        return [Validation(document, self._inputs) for document in self._document.validations]

    @property
    def title(self) -> str | None:
        """That at the top of the settings file."""
        title: str | None = self._document.title
        return title

    @property
    def passed(self) -> bool:
        """Whether every ``require`` rule holds."""
        return all(each.passed for each in self.validations)

    def reports(self, medium: Medium) -> Sequence[Report]:
        return pack_of([View(each._result, medium) for each in self.validations], self.title)
