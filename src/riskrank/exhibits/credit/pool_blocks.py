"""The charts and tables of one LGD model."""

from collections.abc import Iterator, Sequence

from riskrank.exhibits.common.view import View, labels, numbers
from riskrank.exhibits.credit.backtests import (
    marks_explained,
    status_column,
)
from riskrank.exhibits.credit.pools import SEGMENT_NAMES, LgdReview, Pool
from riskrank.measures.lgd import NO_T
from riskrank.report import drawing
from riskrank.report.blocks import ReportTable
from riskrank.report.drawing import Axis, Chart, HeatMap, Series
from riskrank.report.formats import FRACTION, P_VALUE, PERCENT, WHOLE


def pools_chart(view: View, model: str, review: LgdReview) -> Chart:
    pools = view.some(review.pools, "pools")[0]
    at, pen = range(len(pools)), drawing.marker_pen(view.result.models.index(model))
    return Chart(
        f"Realised and estimated LGD: {model}",
        "A realised value above the line means that the estimate was too low. The table tests each gap.",
        Axis(review.pooled_by, labels=[pool.pool for pool in pools]),
        Axis("Mean LGD", True),
        [
            Series("Estimated", pen, at, [pool.estimated for pool in pools]),
            Series("Realised", drawing.ACTUAL, at, [pool.realised for pool in pools]),
        ],
        Series("Facilities", drawing.SHADE, at, [pool.facilities for pool in pools]),
    )


def segments_map(model: str, review: LgdReview) -> HeatMap:
    return HeatMap(
        f"Estimated by realised LGD: {model}",
        "Facilities in the 12 segments. With a good ranking they lie along the diagonal.",
        Axis("Realised", labels=SEGMENT_NAMES),
        Axis("Estimated", labels=SEGMENT_NAMES),
        "Facilities",
        [[count or None for count in row] for row in review.segments],
        WHOLE,
    )


def pools_tables(view: View, model: str, review: LgdReview, *, is_detail: bool) -> Iterator[ReportTable]:
    shown, fewer = view.some(review.pools, "pools")
    rows: Sequence[Pool] = [*shown, review.portfolio]
    names = labels(review.pooled_by, [row.pool for row in rows])
    columns = [
        numbers("Facilities", [row.facilities for row in rows], WHOLE),
        numbers("Estimated", [row.estimated for row in rows], PERCENT),
        numbers("Realised", [row.realised for row in rows], PERCENT),
        numbers("t", [row.t for row in rows], FRACTION),
        numbers("p", [row.p for row in rows], P_VALUE),
        numbers("Adjusted p", [row.adjusted_p for row in rows], P_VALUE),
        status_column([row.status for row in rows]),
    ]
    notes = [
        "Means by count. A small p means that the estimate is too low.",
        marks_explained("t", "pools")
        + " That test adds one full recovery to each pool, in case it was too small to see any.",
        NO_T if any(row.t is None for row in rows) else "",
    ]
    yield ReportTable(f"Pools: {model}", [names, *columns], [*notes, fewer], is_detail=is_detail)
    if review.portfolio.balance is not None:
        columns = [
            numbers("Balance", [row.balance for row in rows]),
            numbers("Estimated", [row.estimated_by_balance for row in rows], PERCENT),
            numbers("Realised", [row.realised_by_balance for row in rows], PERCENT),
        ]
        notes = ["Means weighted by balance. A negative balance counts as zero.", fewer]
        yield ReportTable(f"Pools by balance: {model}", [names, *columns], notes, is_detail=is_detail)


def segments_table(model: str, review: LgdReview) -> ReportTable:
    columns = [numbers(name, counts, WHOLE) for name, *counts in zip(SEGMENT_NAMES, *review.segments, strict=True)]
    note = "A row for each segment of the estimate, and a column for each of the realised value. Each holds its start."
    return ReportTable(
        f"The 12 segments: {model}", [labels("Estimated", SEGMENT_NAMES), *columns], [note], is_detail=True
    )
