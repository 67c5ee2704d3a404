"""What a reader of the result is told about a join."""

from collections.abc import Iterator
from dataclasses import replace

from riskrank.inputs.book import Note
from riskrank.inputs.checks.tally import Tally, each, tally
from riskrank.inputs.labels import fold
from riskrank.inputs.readers.headers import find_column
from riskrank.inputs.readers.join import CAPPED_CLAIMS, UNMATCHED, Join
from riskrank.inputs.source import Joined, Source
from riskrank.inputs.wording import amount, counted, listed, quoted


def accounted(source: Source, join: Join, joined: Joined) -> Source:
    """The joined rows, with notes in place of the join's working columns."""
    found = tally(
        source.rows,
        {
            "alone": each(UNMATCHED.key, lambda flags: flags == 1),
            "paired": each(UNMATCHED.key, lambda flags: flags == 0),
        },
    )
    is_one_to_one = not found["alone"] and found["paired"].rows == joined.rows - joined.unmatched_rows
    if is_one_to_one and not join.second.cells:
        join.refuse_to_count()
    return replace(
        source,
        rows=source.rows.select([key for key in source.rows.columns if key != UNMATCHED.key]),
        columns=[column for column in source.columns if column not in (UNMATCHED, CAPPED_CLAIMS)],
        skipped=(_not_searched(source, join) if join.settings.search else {}) | dict(source.skipped),
        notes=(*source.notes, *join.second.table.notes, *_notes(join, joined, found["alone"])),
        joined=joined,
    )


def _notes(join: Join, joined: Joined, alone: Tally) -> Iterator[Note]:
    holds_claims, matched = join.second.holds_claims, counted(joined.rows - joined.unmatched_rows, "row")
    supplied = listed([name for name in join.added if name not in (UNMATCHED.name, CAPPED_CLAIMS.name)])
    how = f"{'summed for each' if holds_claims else 'matched by'} {quoted(join.key.name)}"
    both = f" Both tables have {listed(join.in_both)}: the first table's is used." if join.in_both else ""
    yield Note("joined", f"{join.name} supplies {supplied} from {matched}, {how}.{both}")
    if alone:
        size = alone.rows, alone.actual, alone.exposure
        fate = "They have no claim." if holds_claims else "Their joined columns are blank."
        message = f"Without a match in {join.name}: {_rows_and_money(join, *size)}. {fate}"
        yield Note("unmatched_rows", message, "note" if holds_claims else "warning", *size)
    if joined.unmatched_rows:
        size = joined.unmatched_rows, joined.unmatched_actual, joined.unmatched_exposure
        message = f"In {join.name}, with no match and so in no figure: {_rows_and_money(join, *size)}."
        yield Note("unmatched_joined_rows", message, "warning", *size)


def _rows_and_money(join: Join, rows: int, actual: float, exposure: float) -> str:
    totals = {"actual": actual, "exposure": exposure}
    money = [f"{amount(total)} of {quoted(column.name)}" for column in join.wanted if (total := totals.get(column.key))]
    return counted(rows, "row") + (f", with {' and '.join(money)}" if money else "")


def _not_searched(source: Source, join: Join) -> dict[str, str]:
    names = list(dict.fromkeys([*join.first_header, *join.second.table.header]))
    read = {fold(column.name) for column in source.columns} | {""}
    reasons = {fold(join.key.name): "it is the key of the join"}
    reasons |= {fold(names[find_column(names, name)]): "--ignore names it" for name in join.settings.ignore}
    unread = (name for name in names if fold(name) not in read)
    return {name.strip(): reasons.get(fold(name), "it has no single value for each key") for name in unread}
