"""Find the header by the columns that the user named."""

from collections.abc import Sequence
from difflib import get_close_matches

from riskrank.errors import InputError
from riskrank.inputs.labels import fold
from riskrank.inputs.wording import listed, quoted

HEADER_SEARCH_ROWS = 100
MAX_COLUMNS = 20_000


def header_score(cells: Sequence[str], names: Sequence[str]) -> tuple[int, int]:
    """The row with the highest score is the header: it has the most wanted names, or failing that the most cells."""
    filled = [fold(cell) for cell in cells[: MAX_COLUMNS + 1] if cell.strip()]
    return len(set(map(fold, names)).intersection(filled)), len(filled)


def find_columns(header: Sequence[str], names: Sequence[str]) -> dict[str, int]:
    """Where each name is in the header. Case and spacing count only when they tell two columns apart."""
    if len(header) > MAX_COLUMNS:
        raise InputError(f"The table has more than {MAX_COLUMNS:,} columns. Export only the columns that you need.")
    folded = [fold(cell) for cell in header]
    indexes = {}
    for name in names:
        alike = [index for index, cell in enumerate(folded) if cell == fold(name)]
        found = [index for index in alike if header[index].strip() == name.strip()] or alike
        if len(found) > 1:
            raise InputError(
                f"Columns {found[0] + 1} and {found[1] + 1} are both named {quoted(name)}. Rename or remove one."
            )
        if not found:
            nearest = get_close_matches(fold(name), folded, n=1)
            hint = f"Did you mean {quoted(header[folded.index(nearest[0])].strip())}?" if nearest else ""
            raise InputError(f"There is no column {quoted(name)}. {hint or f'The columns are {listed(header)}.'}")
        indexes[name] = found[0]
    return indexes
