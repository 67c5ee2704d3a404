"""Plain sums over arrays of any numeric type, in float64 and without temporary copies."""

from riskrank.ranking.compiling import summing_kernel
from riskrank.ranking.rows import Numbers
from riskrank.threads import in_parallel, spans

_CHUNK_ROWS = 1 << 18


@summing_kernel
def _sum_of_products(first: Numbers, second: Numbers | None, third: Numbers | None) -> float:
    total = 0.0
    for row in range(len(first)):
        term = 1.0 * first[row]
        if second is not None:
            term *= second[row]
        if third is not None:
            term *= third[row]
        total += term
    return total


def sum_of_products(first: Numbers, second: Numbers | None = None, third: Numbers | None = None) -> float:
    """None stands for ones."""
    if len(first) <= _CHUNK_ROWS:
        return _sum_of_products(first, second, third)

    def add(rows: slice) -> float:
        return _sum_of_products(first[rows], part_of(second, rows), part_of(third, rows))

    return sum(in_parallel(add, spans(len(first), _CHUNK_ROWS)), 0.0)


def part_of(column: Numbers | None, rows: slice | Numbers) -> Numbers | None:
    return None if column is None else column[rows]
