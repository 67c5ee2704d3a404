"""The charts and tables of segments and of periods."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TypeVar

from riskrank.exhibits.common.confusion import cutoff_columns
from riskrank.exhibits.common.parts import Part
from riskrank.exhibits.common.view import LEVEL, View, estimates, labels, numbers
from riskrank.report import charts
from riskrank.report.blocks import Block, Column, Figure, ReportTable
from riskrank.report.drawing import Axis, Chart
from riskrank.report.formats import FRACTION, RATIO, WHOLE

Kind = TypeVar("Kind", bound=Part)
ByModel = Mapping[str, Mapping[str, Part]]
_MOST_LEVELS = 25
_MOST_PERIODS = 60
_FLAGS = {
    "level": "its A/E differs from the rest",
    "ranking": "its ranking falls short of the rest",
    "fall": "its ranking has fallen",
    "shift": "its predictions have shifted",
}


def part_blocks(
    view: View,
    column: str,
    parts: Mapping[str, Mapping[str, Kind]],
    *,
    in_time: bool = False,
    more_columns: Callable[[Sequence[Kind]], Sequence[Column]] = lambda _: (),
    more_notes: Sequence[str] = (),
) -> Iterator[Block]:
    """Those of a segment are detail, since its one-way chart makes the argument."""
    shown, note = shown_levels(view, parts, in_time=in_time)
    if not shown:
        return
    capped = view.if_capped("." if view.result.settings.predicted_capped else " in the Gini and the relative A/E.")
    yield from (Figure(chart, is_detail=not in_time) for chart in part_charts(view, column, parts, in_time=in_time))
    for model, levels in parts.items():
        rows = [levels[level] for level in shown]
        flags = [" and ".join(_FLAGS[flag] for flag in row.flags) for row in rows]
        yield ReportTable(
            f"By {column}: {model}",
            [Column(column, shown), *_columns(view, rows), *more_columns(rows)],
            [note, *view.formulas([view.result.ranking]), capped, *more_notes],
            details=[flag and f"Stands out: {flag}" for flag in flags],
            details_are="Flag",
            is_detail=True,
        )
    for model, levels in parts.items():
        if cut := [(level, row) for level in shown for row in levels[level].cutoffs]:
            kept, fewer = view.some(cut, "rows")
            columns = cutoff_columns([row for _, row in kept], counts=view.medium == "workbook")
            names = labels(column, [level for level, _ in kept])
            yield ReportTable(
                f"Cut-offs by {column}: {model}", [names, *columns], [note, fewer], keys=2, is_detail=True
            )


def part_charts(view: View, column: str, parts: ByModel, *, in_time: bool = False) -> Iterator[Chart]:
    shown = shown_levels(view, parts, in_time=in_time)[0]
    for measure in (LEVEL, view.result.ranking) if in_time else (view.result.ranking,):
        figures = {model: [levels[level].measures[measure] for level in shown] for model, levels in parts.items()}
        if drawn := view.all_drawn(
            {model: own for model, own in figures.items() if any(each.value is not None for each in own)}
        ):
            axis = Axis(column, labels=shown)
            yield charts.by_level(drawn, view.label(measure), axis, is_ratio=measure == LEVEL, in_time=in_time)


def shown_levels(view: View, parts: ByModel, *, in_time: bool) -> tuple[list[str], str]:
    """The levels to show, in their own order: those flagged for any model, then the largest or the latest."""
    levels, most = next(iter(parts.values())), _MOST_PERIODS if in_time else _MOST_LEVELS
    if view.medium == "workbook" or len(levels) <= most:
        return list(levels), ""
    flagged = {level for own in parts.values() for level, part in own.items() if part.flags}
    size = {level: at if in_time else part.totals.exposure for at, (level, part) in enumerate(levels.items())}
    kept = set(sorted(levels, key=lambda level: (level in flagged, size[level]), reverse=True)[:most])
    which = ("the flagged and " if flagged else "") + ("the latest" if in_time else "the largest")
    hidden = f", {len(flagged - kept):,} of them flagged," if flagged - kept else ""
    note = f"{most} of {len(levels):,} are shown: {which}. {len(levels) - most:,} more{hidden} are left out."
    note += " Save as .xlsx or .json for all of them."
    return [level for level in levels if level in kept], note


def _columns(view: View, rows: Sequence[Part]) -> Iterator[Column]:
    totals, words, measures = [row.totals for row in rows], view.words, [view.result.ranking, LEVEL]
    if view.medium == "workbook":
        yield numbers("Rows", [each.rows for each in totals], WHOLE)
        measures += [name for name in rows[0].measures if name not in measures]
    yield numbers(words.exposure, [each.exposure for each in totals])
    yield numbers(words.actual, [each.actual for each in totals])
    if view.medium != "terminal":
        yield numbers(words.rate, [each.rate for each in totals], view.rate_style)
    for name in measures:
        yield estimates(view.label(name), [row.measures[name] for row in rows], RATIO if name == LEVEL else FRACTION)
    if view.medium != "terminal" or view.target.is_money:
        treated = (", capped" if view.result.settings.cap else ", pooled") if view.target.is_money else ""
        yield estimates(f"Relative A/E{treated}", [row.relative for row in rows], RATIO)
