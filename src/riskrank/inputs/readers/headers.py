"""Find the header by the columns that the user named."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches

from riskrank.errors import InputError
from riskrank.inputs.labels import fold
from riskrank.inputs.wording import listed, quoted

HEADER_SEARCH_ROWS = 100
MAX_COLUMNS = 20_000


@dataclass(frozen=True)
class Request:
    """The columns that a reader is asked for."""

    names: Sequence[str]
    optional: Collection[str] = ()
    """Those of ``names`` that the table may lack."""
    takes_others: bool = False
    ignored: Sequence[str] = ()
    """Other columns that are not taken."""

    def score(self, cells: Sequence[str]) -> tuple[int, int]:
        """The row with the highest score is the header: it has the most wanted names, or else the most words."""
        filled = [fold(cell) for cell in cells[: MAX_COLUMNS + 1] if cell.strip()]
        words = sum(any(map(str.isalpha, cell)) for cell in filled)
        return len(set(map(fold, self.names)).intersection(filled)), words

    def is_met_by(self, cells: Sequence[str]) -> bool:
        needed = {fold(name) for name in self.names if name not in self.optional}
        return bool(needed) and needed <= set(map(fold, cells[: MAX_COLUMNS + 1]))

    def find(self, header: Sequence[str]) -> dict[str, int]:
        """Where each column is in the header, by name."""
        if len(header) > MAX_COLUMNS:
            raise InputError(f"The table has more than {MAX_COLUMNS:,} columns. Export only the columns that you need.")
        present = set(map(fold, header))
        names = [name for name in self.names if name not in self.optional or fold(name) in present]
        indexes = {name: find_column(header, name) for name in names}
        if not self.takes_others:
            return indexes
        taken, ignored = set(indexes.values()), set(map(fold, self.ignored))
        uses = Counter(name.strip() for name in header)
        return indexes | {
            name: index
            for index, name in enumerate(map(str.strip, header))
            if name and uses[name] == 1 and index not in taken and fold(name) not in ignored
        }

    def to_copy(self, header: Sequence[str]) -> list[int]:
        """The columns to copy out of a table. Ignored ones come too, so that their names can be checked."""
        return sorted(set(replace(self, ignored=()).find(header).values()))


def find_column(header: Sequence[str], name: str) -> int:
    """Case and spacing count only when they tell two columns apart."""
    folded = [fold(cell) for cell in header]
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
    return found[0]
