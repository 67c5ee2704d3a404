"""What people and programs write below a table, such as its source or a count of its rows."""

from collections.abc import Sequence

from riskrank.inputs.book import Note
from riskrank.inputs.readers.numbers import marks_that_read
from riskrank.inputs.wording import counted, listed


def is_remark(cells: Sequence[str], width: int, is_after_gap: bool) -> bool:
    """Whether a line would be a remark if no row followed it. One that could be a row cut short is not.

    >>> is_remark(["Source: claims system"], 5, False), is_remark(["P-1047"], 5, False)
    (True, False)
    """
    first, *others = [cell.strip() for cell in cells]
    if width == 1 or not any(map(str.isalpha, first)) or marks_that_read(first):
        return False
    is_short, is_alone = len(cells) < width, not any(others)
    if is_after_gap:
        return is_alone or (is_short and sum(bool(marks_that_read(cell)) for cell in others) <= 1)
    return is_alone and " " in first and (is_short or width > 2)


def notes_on(remarks: Sequence[str]) -> tuple[Note, ...]:
    message = f"Below the table, and not read as data: {counted(len(remarks), 'line')}, {listed(remarks)}."
    return (Note("text_below_table", message),) if remarks else ()
