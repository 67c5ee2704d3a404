"""From the rows and money that were read to those that were used."""

from collections.abc import Iterator
from typing import Literal, Self

from riskrank.exhibits.common.exhibit import Exhibit
from riskrank.exhibits.common.result import Result
from riskrank.exhibits.common.tables import ResultTable, row_of
from riskrank.exhibits.common.view import View, labels, numbers
from riskrank.portfolio.portfolio import Portfolio
from riskrank.records import Record, Value
from riskrank.report.blocks import ReportTable, Section
from riskrank.report.formats import CENTS, WHOLE, Style


class Line(Record):
    reason: str
    rows: int
    actual: Value
    exposure: Value
    kind: Literal["read", "change", "used"]


class Reconciliation(Exhibit):
    needs = ()

    reconciliation: list[Line] = []

    @classmethod
    def compute(cls, portfolio: Portfolio, result: Result) -> Self:
        book = portfolio.book
        lines = [Line(**vars(entry)) for entry in book.reconciliation]
        return cls(lines if book.has_outcome else [line.replace(actual=None) for line in lines])

    def sections(self, view: View) -> Iterator[Section]:
        lines = self.reconciliation
        has_changes = any(line.kind == "change" for line in lines)
        if not lines or (view.medium == "terminal" and not has_changes):
            return
        columns = [
            labels("Step", [line.reason for line in lines]),
            numbers("Rows", [line.rows for line in lines], WHOLE),
            numbers(view.words.actual, [line.actual for line in lines], _exactly),
            numbers(view.words.exposure, [line.exposure for line in lines], _exactly),
        ]
        lead = "What was read and each change add up to what was used." if has_changes else "Every row read was used."
        table = ReportTable("From the input to the figures", columns, is_detail=not has_changes)
        yield Section("Reconciliation", lead, [table])

    def tables(self, view: View) -> dict[str, ResultTable]:
        return {"reconciliation": ResultTable(map(row_of, self.reconciliation), "rows", Line.__struct_fields__)}


def _exactly(amounts: list[Value]) -> Style:
    """These are ticked against a ledger, so they keep their cents."""
    return WHOLE if all(float(amount or 0).is_integer() for amount in amounts) else CENTS
