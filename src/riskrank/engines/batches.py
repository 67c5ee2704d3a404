"""Batches as they arrive, brought to the size that an engine works on."""

from collections.abc import Iterable, Iterator

from riskrank.ranking.rows import Batch, join, length_of


def joined(batches: Iterable[Batch], most_rows: int) -> Iterator[Batch]:
    """Join neighbours for as long as they stay within ``most_rows``."""
    waiting: list[Batch] = []
    count = 0
    for batch in batches:
        if count and count + length_of(batch) > most_rows:
            yield join(waiting)
            waiting, count = [], 0
        waiting.append(batch)
        count += length_of(batch)
    if count:
        yield join(waiting)
