"""How much the largest losses decide, and what a cap removed."""

from typing import Any

import numpy as np

from riskrank.inputs.arrays.sample import Sample
from riskrank.measures.ranked import summary_of
from riskrank.ranking.levels import WHOLE, unique
from riskrank.ranking.rows import Batch, Floats, join
from riskrank.validation.headline import Headline

COUNTS = (1, 5, 10)


def large_losses_of(headline: Headline) -> dict[str, Any] | None:
    subject, study, total = headline.subject, headline.study, headline.assessment.actual[0]
    if subject.kind != "money" or not total > 0:
        return None
    amount, keys = subject.ledger[0], [model.key for model in subject.models]
    order = unique([amount, "exposure", *keys])

    def largest(batch: Batch) -> Batch:
        amounts = batch[amount]
        losses = np.flatnonzero(amounts > 0)
        if len(losses) > COUNTS[-1]:
            losses = losses[amounts[losses] >= np.partition(amounts[losses], -COUNTS[-1])[-COUNTS[-1]]]
        # The other columns settle equal amounts, so that row order does not.
        rows = losses[np.lexsort([-batch[name][losses] for name in reversed(order)])[: COUNTS[-1]]]
        return {name: column[rows] for name, column in batch.items()}

    parts = study.rows.scan(largest, unique(order, ["actual"], [f"term:{key}" for key in keys]))
    top = largest(join(parts))
    table = []
    for count in (count for count in COUNTS if count <= len(top[amount])):
        rows = {name: column[:count] for name, column in top.items()}
        ginis = {model.name: _gini_without(headline, rows, model.key) for model in subject.models}
        table.append(
            {"count": count, "amount": rows[amount].sum(), "share": rows[amount].sum() / total, "lorenz_gini": ginis}
        )
    return {"largest": table, "cap": _cap(headline) if subject.settings.cap else None}


def _gini_without(headline: Headline, rows: Batch, key: str) -> float | None:
    """Take the rows' terms out of the balance, and put back the pairs among them, which that took out twice."""
    totals, actual, exposure = headline.study.totals, rows["actual"], rows["exposure"]
    rest = (totals.actual[0] - actual.sum()) * (totals.exposure[0] - exposure.sum())
    if len(actual) >= totals.events[0] or not rest > 0:
        return None
    among = summary_of(Sample(actual, rows[key], exposure))[2]
    return float((headline.study.results[key]["balance"][0] - rows[f"term:{key}"].sum() + among) / rest)


def _cap(headline: Headline) -> dict[str, Any]:
    def removed(batch: Batch) -> list[Floats]:
        excess = batch["uncapped"] - batch["actual"]
        return [np.sign(excess), excess]

    rows, amount = WHOLE.totals(headline.study.rows, ["uncapped", "actual"], removed)[:, 0]
    share = amount / headline.assessment.actual[0]
    return {"amount": headline.subject.settings.cap, "rows": int(rows), "removed": amount, "share": share}
