"""Counts of claims or of events become rows that are each an event or not."""

import numpy as np

from riskrank.inputs.checks.draft import Draft
from riskrank.inputs.checks.survey import Survey
from riskrank.inputs.checks.tally import keep, with_constant
from riskrank.ranking.rows import Batch, Rows


def convert_to_events(draft: Draft, found: Survey) -> None:
    settings, rows = draft.settings, draft.rows
    if settings.trials:
        draft.rows = _unfolded(rows)
        return
    if settings.predicted_as in ("rate", "total") and settings.exposure:
        if found.idle:
            # A policy that was never at risk is not a non-event.
            rows = keep(rows, lambda batch: (batch["exposure"] > 0) | (batch["actual"] != 0))
        if found.unexposed:
            rows = rows.extend(lambda batch: {"at_risk": np.sign(batch["exposure"])}, ["exposure"], ["at_risk"])
        rows = with_constant(rows, "exposure", 1.0)
    if not settings.outcome:
        rows = rows.extend(lambda batch: {"actual": (batch["actual"] > 0).astype(np.float64)}, ["actual"], ["actual"])
    draft.rows = rows


def _unfolded(rows: Rows) -> Rows:
    def compute(batch: Batch) -> Batch:
        count = np.column_stack([batch["actual"], batch["exposure"] - batch["actual"]])
        line, side = np.nonzero(count)
        unfolded = {key: values[line] for key, values in batch.items()}
        if "balance" in unfolded:
            unfolded["balance"] /= unfolded["exposure"]
        return unfolded | {"actual": 1.0 - side, "exposure": np.ones(len(line)), "count": count[line, side]}

    return rows.rebuild(compute, [*rows.columns, "count"])
