"""The tables that a result hands to its user, in long form."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from riskrank.measures.tables import Table
from riskrank.ranking.rows import Numbers
from riskrank.records import Estimate, Record
from riskrank.report import drawing
from riskrank.report.drawing import Axis, Chart, Drawing, Series

if TYPE_CHECKING:
    import polars

Row = Mapping[str, Any]
_MOST_PLOTTED = 60


class ResultTable(Table):
    """Each column is a NumPy array, as ``table["name"]`` or ``table.name``. A missing number is NaN, other cells None.

    ``plot`` gives the report's charts of the table, or names the column to draw for each row.
    """

    _rows: list[Row]
    _names: list[str]
    _plot: Callable[[], Iterable[Drawing]] | str

    def __init__(
        self,
        rows: Iterable[Row],
        plot: Callable[[], Iterable[Drawing]] | str = "value",
        columns: Sequence[str] = (),
    ) -> None:
        """``columns`` are there even when no row is."""
        rows = list(rows)
        names = list(dict.fromkeys([*columns, *(name for row in rows for name in row)]))
        vars(self).update(_rows=rows, _names=names, _plot=plot)

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, name: str) -> Numbers:
        if name not in self._names:
            raise KeyError(f"There is no column {name!r}. The table has {', '.join(self._names)}.")
        cells = [row.get(name) for row in self._rows]
        kinds = set(map(type, cells))
        is_numeric = kinds <= {int, float, type(None)} and kinds != {type(None)}
        column: Numbers = np.array(cells, kinds.pop() if kinds in ({int}, {bool}) else float if is_numeric else object)
        column.setflags(write=False)
        return column

    def __getattr__(self, name: str) -> Numbers:
        if name not in vars(self).get("_names", ()):
            raise AttributeError(name)
        return self[name]

    def __repr__(self) -> str:
        return f"<Table of {len(self):,} rows: {', '.join(self._names)}>"

    @property
    def columns(self) -> list[str]:
        return list(self._names)

    @property
    def records(self) -> list[Row]:
        return self._rows

    def to_dict(self) -> dict[str, Numbers]:
        return {name: self[name] for name in self._names}

    def to_polars(self) -> "polars.DataFrame":
        import polars

        return polars.DataFrame({name: [row.get(name) for row in self._rows] for name in self._names}, strict=False)

    def joined(self, other: "ResultTable") -> "ResultTable":
        return ResultTable([*self._rows, *other._rows], self._plot, [*self._names, *other._names])

    def plot(self) -> Any:
        """The Altair chart that a report shows for this table; several are stacked."""
        from riskrank.report.plots import altair_of

        charts = list(self._plot()) if callable(self._plot) else []
        return altair_of(charts or [self._dots()])

    def _dots(self) -> Chart:
        numeric = [name for name in self._names if self[name].dtype.kind in "if"]
        drawn = self._plot if isinstance(self._plot, str) else next(reversed(numeric), "value")
        rows, ends = self._rows[:_MOST_PLOTTED], (f"{drawn}_low", f"{drawn}_high")
        names = [
            name
            for name in self._names
            if name != "reason" and len({row.get(name) for row in rows}) > 1 and name not in numeric
        ]
        labels = [", ".join(str(row.get(name)) for name in names) or str(at) for at, row in enumerate(rows, 1)]
        columns = [drawn, *(("low", "high") if drawn == "value" else ends)]
        series = Series("", drawing.ACTUAL, range(len(rows)), *([row.get(name) for row in rows] for name in columns))
        reading = f"The first {len(rows)} of {len(self):,} rows." if len(rows) < len(self) else "One mark for each row."
        return Chart(drawn, reading, Axis(", ".join(names), labels=labels), Axis(drawn), [series], sideways=True)


def row_of(record: Record, **keys: Any) -> dict[str, Any]:
    """The keys, then a record's figures. An estimate among them gives three columns, and lists are left out."""
    row = dict(keys)
    for name, value in record.fields().items():
        if isinstance(value, Estimate):
            row |= estimate_cells(name, value)
        elif isinstance(value, Record):
            row |= row_of(value)
        elif not isinstance(value, list | dict):
            row[name] = value
    return row


def estimate_cells(name: str, figure: Estimate) -> dict[str, Any]:
    return {name: figure.value, f"{name}_low": figure.low, f"{name}_high": figure.high}


def rows_by_model(parts: Mapping[str, Sequence[Record]]) -> Iterator[Row]:
    return (row_of(record, model=model) for model, records in parts.items() for record in records)


def points_of(curve: Record, **keys: Any) -> Iterator[Row]:
    """A row for each point of a curve, whose fields are equally long lists."""
    columns = curve.fields()
    return (keys | dict(zip(columns, point, strict=True)) for point in zip(*columns.values(), strict=True))


def numbered(table: Table) -> dict[str, Any]:
    """The columns of a table of bands, after their numbers."""
    return {"band": range(1, len(table) + 1)} | table.to_dict()
