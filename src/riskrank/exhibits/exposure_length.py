"""A/E by how long a policy ran. It stands apart from the search, since a claim can end a policy."""

from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np

from riskrank.exhibits.common.exhibit import OUTCOME, RATES, Exhibit, Need, PerModel
from riskrank.exhibits.common.faults import treatment
from riskrank.exhibits.common.findings import Finding, note, passed
from riskrank.exhibits.common.one_way import LevelSums, own_dispersion
from riskrank.exhibits.common.result import Result
from riskrank.exhibits.common.tables import ResultTable, rows_by_model
from riskrank.exhibits.common.view import View, intervals, labels, numbers
from riskrank.inference.relative import relative
from riskrank.portfolio.judged import judged_losses
from riskrank.portfolio.portfolio import Portfolio
from riskrank.portfolio.thresholds import SHORT_POLICIES
from riskrank.ranking.edges import histograms
from riskrank.ranking.levels import unique
from riskrank.ranking.rows import Batch, Floats
from riskrank.records import Record, Value, records_of
from riskrank.report import formats
from riskrank.report.blocks import ReportTable, Section
from riskrank.search.axes import Axis
from riskrank.search.sums import table_sums

_BANDS = 6


class Length(Record):
    band: str
    exposure: float
    actual: float
    """Pooled or capped, if it is money."""
    expected: float
    relative: Value
    relative_low: Value
    relative_high: Value
    p: Value

    @property
    def is_off(self) -> bool:
        alpha, least = SHORT_POLICIES
        return self.p is not None and self.p < alpha and abs((self.relative or 0.0) - 1) >= least


class ExposureLength(Exhibit):
    needs = (
        OUTCOME,
        RATES,
        Need(
            lambda portfolio: (
                portfolio.target.denominator == "exposure"
                and portfolio.settings.exposure
                and portfolio.book.grain == "policies"
            ),
            "The rows are not single policies with a time at risk.",
        ),
    )

    exposure_lengths: PerModel[list[Length]] = {}
    """The shortest first."""

    @classmethod
    def compute(cls, portfolio: Portfolio, result: Result) -> Self:
        rows, column, judged = portfolio.rows, "exposure", judged_losses(portfolio)
        if portfolio.settings.weight:
            column = "length"
            rows = rows.extend(_unweighted, ["exposure", "weight"], [column])
        bands = histograms(rows, [column], "cases")[column].bands(_BANDS)
        if not bands.edges or not judged.total > 0:
            return cls()
        keys = [model.key for model in portfolio.rated_models]

        def terms(batch: Batch) -> list[Floats]:
            exposure = batch["exposure"]
            return [
                exposure,
                judged.spread.compute(batch),
                *(exposure * batch[key] for key in keys),
                batch[judged.column],
            ]

        axis = Axis(column, column, bands.names, np.arange(len(bands.names)), bands)
        reads = unique(["exposure", judged.column], judged.spread.reads, keys)
        (table,) = table_sums(rows, [(axis, None)], reads, terms, len(keys) + 3)
        exposed = table[:, 0, 0] > 0
        exposure, spread, *expected, actual = table[exposed, 0].T
        sums = {"band": np.array(bands.names)[exposed].tolist(), "exposure": exposure, "actual": actual}
        found = {}
        for model, own in zip(portfolio.rated_models, expected, strict=True):
            dispersion = own_dispersion(judged, LevelSums(actual, spread), own * judged.total / own.sum())
            figures = relative(actual, own, judged.total, own.sum(), dispersion)
            named = dict(zip(("relative", "relative_low", "relative_high", "p"), figures, strict=True))
            found[model.name] = records_of(Length, sums | {"expected": own} | named)
        return cls(found)

    def findings(self, result: Result) -> Iterator[Finding]:
        shortest = {model: lengths[0] for model, lengths in self.exposure_lengths.items()}
        off = {model: own for model, own in shortest.items() if own.is_off}
        yield from (
            passed("short_policies", model, "The shortest policies run at about the portfolio's A/E.")
            for model in shortest
            if model not in off
        )
        if off:
            ratios = " and ".join(f"{own.relative or 0.0:.2f} times the A/E of {model}" for model, own in off.items())
            band = next(iter(off.values())).band
            message = f"The shortest policies (exposure {band}) run at {ratios}{treatment(result)}."
            advice = "A claim may have ended them, which is no fault of the rates. If not, rate short terms apart."
            yield note("short_policies", None, message, advice)

    def sections(self, view: View) -> Iterator[Section]:
        tables = [_table(view, self.exposure_lengths)] if self.exposure_lengths else []
        lead = (
            "Rates take claims to grow in step with exposure. Short policies often have more, as a claim can end one."
        )
        yield Section("Length of exposure", lead, tables)

    def tables(self, view: View) -> dict[str, ResultTable]:
        return {"exposure_lengths": ResultTable(rows_by_model(self.exposure_lengths), "relative")}


def _unweighted(batch: Batch) -> Batch:
    """Rounded, so that a whole year stays one after its weight is taken out."""
    weight = batch["weight"]
    return {"length": (batch["exposure"] / np.where(weight > 0, weight, 1)).round(12)}


def _table(view: View, models: dict[str, list[Length]]) -> ReportTable:
    first: Sequence[Length] = next(iter(models.values()))
    columns = [
        labels("Exposure of a row", [row.band for row in first]),
        numbers(view.words.exposure, [row.exposure for row in first]),
        numbers(view.words.actual, [row.actual for row in first]),
    ]
    for model, rows in models.items():
        figures = [(row.relative, row.relative_low, row.relative_high) for row in rows]
        columns.append(intervals(model, figures, formats.RATIO))
    title = f"Relative A/E by length of exposure{treatment(view.result)}"
    return ReportTable(title, columns, is_detail=not any(rows[0].is_off for rows in models.values()))
