"""A faster walk for rows in memory, when only the balance is wanted: it sorts the keys of the claims and no row."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from riskrank.engines.memory import MemoryRows
from riskrank.ranking.groups import Groups, Job
from riskrank.ranking.levels import WHOLE, Levels
from riskrank.ranking.pooling import grid_for, slots_and_sums
from riskrank.ranking.rows import Batch
from riskrank.ranking.walk import Attachment, Slice, Walked


def walk_unordered(
    rows: MemoryRows, key: str, jobs: Mapping[str, Job[Any]], attachments: Sequence[Attachment], levels: Levels
) -> Walked:
    """As ``walk``, but each run of rows without an actual is one group, and the groups have no true keys."""
    assert levels == WHOLE
    data, names = rows.data, ("actual", "exposure")
    slots, sums = slots_and_sums(grid_for(data[key], data["actual"]), data[key], [data[name] for name in names], None)
    groups = Groups.whole(np.zeros(sums.shape[1]), dict(zip(names, sums, strict=True)))
    for name in names:
        groups.lead(name)  # Once, before the threads ask for it.
    writes = [name for attachment in attachments for name in attachment.writes]

    def attach(batch: Batch) -> Batch:
        piece = Slice(batch, batch["slot"].astype(np.intp), groups)
        return dict(zip(writes, (column for each in attachments for column in each.compute(piece)), strict=True))

    placed: dict[str, Any] = data | {"slot": slots}
    attached = MemoryRows(placed).extend(attach, [*names, "slot"], writes).select([*data, *writes])
    return Walked({name: job.on(groups) for name, job in jobs.items()}, attached, 1)
