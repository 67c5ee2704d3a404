"""The measures in each segment and in each period."""

from collections.abc import Sequence

from riskrank.report import charts
from riskrank.report.blocks import Block, Column, Data, Figure, ReportTable, Section
from riskrank.report.content.credit import cutoff_columns
from riskrank.report.content.view import LEVEL, View, columns_of, labels, measured, sized
from riskrank.report.drawing import Axis
from riskrank.report.formats import FRACTION, P_VALUE, RATIO, WHOLE

_MOST_LEVELS = 25
_MOST_PERIODS = 60
_FLAGS = {
    "level": "its A/E differs from the rest",
    "ranking": "its ranking falls short of the rest",
    "fall": "its ranking has fallen",
    "shift": "its predictions have shifted",
}


def segments(view: View) -> Section:
    parts = view.parts("segments")
    blocks: list[Block] = []
    for column in next(iter(parts.values()), ()):
        blocks += _blocks(view, column, {name: part[column] for name, part in parts.items()}, in_time=False)
    lead = "A good overall figure can hide a segment where the model is blind. Flags allow for how many were looked at."
    return Section("Segments", lead, blocks)


def periods(view: View) -> Section:
    parts = view.parts("periods")
    blocks = _blocks(view, view.result["factors"]["period"], parts, in_time=True) if parts else []
    return Section(
        "Over time", "Whether ranking and level hold, and whether the predictions drift from the first period.", blocks
    )


def _blocks(view: View, column: str, parts: Data, *, in_time: bool) -> list[Block]:
    shown, note = _shown(view, parts, in_time=in_time)
    blocks: list[Block] = []
    for key in (LEVEL, view.ranking):
        found = {name: [levels[level]["measures"][key] for level in shown] for name, levels in parts.items()}
        ends = {
            name: [{end: one[end] for end in ("value", "low", "high")} for one in rows] for name, rows in found.items()
        }
        drawn = [
            view.drawn(name, columns_of(rows))
            for name, rows in ends.items()
            if any(row["value"] is not None for row in rows)
        ]
        if drawn:
            axis = Axis(column, labels=shown)
            blocks.append(Figure(charts.by_level(drawn, view.label(key), axis, is_ratio=key == LEVEL, in_time=in_time)))
    for name, levels in parts.items():
        rows = [levels[level] for level in shown]
        flags = [" and ".join(_FLAGS[flag] for flag in row["flags"]) for row in rows]
        notes = [note, *view.formulas([view.ranking])]
        if in_time:
            notes.append("PSI and the test for a fall in ranking are against the first period.")
        columns = [Column(column, shown), *_columns(view, rows, in_time=in_time)]
        details = [flag and f"Stands out: {flag}" for flag in flags]
        blocks.append(ReportTable(f"By {column}: {name}", columns, notes, details=details, details_are="Flag"))
    for name, levels in parts.items():
        if cut := [{"level": level} | one for level in shown for one in levels[level]["cutoffs"] or ()]:
            kept, fewer = view.some(cut, "rows")
            columns = [labels(column, kept, "level"), *cutoff_columns(kept, counts=view.medium == "workbook")]
            blocks.append(ReportTable(f"Cut-offs by {column}: {name}", columns, [note, fewer], keys=2))
    return blocks


def _columns(view: View, rows: Sequence[Data], *, in_time: bool) -> list[Column]:
    totals, words = [row["totals"] for row in rows], view.words
    columns = [sized(words.exposure, totals, "exposure"), sized(words.actual, totals, "actual")]
    if view.medium != "terminal":
        columns.append(sized(words.rate, totals, "rate", view.rate_style))
    keys = [view.ranking, LEVEL]
    if view.medium == "workbook":
        columns.insert(0, Column.of("Rows", totals, "rows", WHOLE))
        keys += [key for key in rows[0]["measures"] if key not in keys]
    for key in keys:
        heading, style = ("A/E", RATIO) if key == LEVEL else (view.label(key), FRACTION)
        columns.append(measured(heading, [row["measures"].get(key) for row in rows], style))
    if in_time:
        columns += [
            measured("PSI", [row["psi"] for row in rows], FRACTION),
            Column.of("p of a fall", rows, "fall_p", P_VALUE),
        ]
    return columns


def _shown(view: View, parts: Data, *, in_time: bool) -> tuple[list[str], str]:
    """The levels to show, in their own order: those flagged for any model, then the largest or the latest."""
    levels = next(iter(parts.values()))
    most = _MOST_PERIODS if in_time else _MOST_LEVELS
    if view.medium == "workbook" or len(levels) <= most:
        return list(levels), ""
    flagged = {level for part in parts.values() for level, found in part.items() if found["flags"]}
    size = {level: at if in_time else found["totals"]["exposure"] for at, (level, found) in enumerate(levels.items())}
    kept = set(sorted(levels, key=lambda level: (level in flagged, size[level]), reverse=True)[:most])
    which = ("the flagged and " if flagged else "") + ("the latest" if in_time else "the largest")
    hidden = len(flagged - kept)
    note = (
        f"{most} of {len(levels):,} are shown: {which}. {len(levels) - most:,} more"
        + (f", {hidden:,} of them flagged," if hidden else "")
        + " are in the Excel and JSON files."
    )
    return [level for level in levels if level in kept], note
