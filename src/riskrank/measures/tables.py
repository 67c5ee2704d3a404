"""The base of every curve and table that a measure returns."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from riskrank.ranking.rows import Floats

if TYPE_CHECKING:
    import altair
    import pandas
    import polars


@dataclass(frozen=True, eq=False)
class Table:
    """Equally long, read-only NumPy columns. NaN marks a cell that does not exist."""

    def __post_init__(self) -> None:
        for column in self.to_dict().values():
            column.setflags(write=False)

    def __len__(self) -> int:
        return len(next(iter(self.to_dict().values())))

    def to_dict(self) -> dict[str, Floats]:
        """The columns by name."""
        return dict(vars(self))

    def to_pandas(self) -> "pandas.DataFrame":
        import pandas

        return pandas.DataFrame(self.to_dict())

    def to_polars(self) -> "polars.DataFrame":
        import polars

        return polars.DataFrame(self.to_dict())

    def plot(self) -> "altair.LayerChart":
        """The Altair chart that a report shows for this table."""
        from riskrank.report.plots import plot

        return plot(self)

    def _repr_html_(self) -> str:
        from riskrank.report.writers.notebook import table_html

        return table_html(self)
