"""Changes to rows that are put off until a visit needs them, for an engine on which every pass is dear."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from riskrank.ranking.levels import unique
from riskrank.ranking.rows import Batch, Derived


class Step(NamedTuple):
    compute: Callable[[Batch], Batch]
    reads: Sequence[str]
    writes: Sequence[str]
    rebuilds: bool = False


def step_for(columns: Mapping[str, Derived]) -> Step:
    reads = unique(*(column.reads for column in columns.values()))
    return Step(lambda batch: {name: column.compute(batch) for name, column in columns.items()}, reads, [*columns])


def needed(steps: Sequence[Step], columns: Sequence[str]) -> tuple[list[Step], Sequence[str]]:
    """The steps that lead to these columns, and the stored columns that they start from."""
    kept: list[Step] = []
    for step in reversed(steps):
        if step.rebuilds or set(step.writes) & set(columns):
            kept.insert(0, step)
            columns = unique([name for name in columns if name not in step.writes], step.reads)
    return kept, columns


def after(steps: Sequence[Step], batch: Batch, columns: Sequence[str]) -> Batch | None:
    """These columns of a batch once the steps are taken, or None if no row is left."""
    for step in steps:
        computed = step.compute({name: batch[name] for name in step.reads})
        batch = batch | {name: computed[name].astype(float, copy=False) for name in step.writes}
        if not len(batch[step.writes[0]]):
            return None
    return {name: batch[name] for name in columns}
