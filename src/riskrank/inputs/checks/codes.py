"""Columns of labels, which rows hold as positions in a list of texts, or NaN for a blank."""

from collections.abc import Mapping, Sequence

import numpy as np

from riskrank.inputs.checks.tally import Test
from riskrank.ranking.compiling import kernel
from riskrank.ranking.rows import Batch, Floats, Rows


@kernel
def translated(codes: Floats, table: Floats) -> Floats:
    """Each code's entry in the table, whose last entry is for blanks."""
    values = np.empty(len(codes))
    for row in range(len(codes)):
        values[row] = table[int(codes[row]) if codes[row] >= 0 else len(table) - 1]
    return values


@kernel
def _counts(codes: Floats, size: int) -> Floats:
    counts = np.zeros(size + 1)
    for code in codes:
        counts[int(code) if code >= 0 else size] += 1
    return counts


def table_of(values: Sequence[float], blank: float = np.nan) -> Floats:
    return np.nan_to_num(np.array([*values, np.nan], np.float64), nan=blank)


def recoded(rows: Rows, tables: Mapping[str, Floats]) -> Rows:
    if not tables:
        return rows
    keys = list(tables)
    return rows.extend(lambda batch: {key: translated(batch[key], tables[key]) for key in keys}, keys, keys)


def has_label(key: str, chosen: Sequence[bool], blank: bool = False) -> Test:
    table = np.array([*chosen, blank], np.float64)
    return lambda batch: translated(batch[key], table) == 1


def count_codes(rows: Rows, labels: Mapping[str, Sequence[str]], among: Test | None = None) -> dict[str, Floats]:
    """For each column, the rows with each of its texts, and last the blanks. One pass serves them all."""
    sizes = {key: len(texts) for key, texts in labels.items()}
    if not sizes:
        return {}

    def visit(batch: Batch) -> Floats:
        chosen = among(batch) if among else slice(None)
        return np.concatenate([_counts(batch[key][chosen], size) for key, size in sizes.items()])

    counts = rows.total(visit, rows.columns if among else list(sizes))
    return dict(zip(sizes, np.split(counts, np.cumsum([size + 1 for size in sizes.values()])), strict=False))
