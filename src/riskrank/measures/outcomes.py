"""What the figures of a change of model share: the rows, and the limits of the actual in any part of them."""

from collections.abc import Callable, Mapping
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from riskrank.engines.memory import MemoryRows
from riskrank.inference.arrays import claims_of, residuals_of
from riskrank.inference.claims import Claims, Residuals, with_clusters
from riskrank.inference.intervals import TOO_FEW_EVENTS
from riskrank.inference.limits import Limits
from riskrank.inference.study import study_columns
from riskrank.inference.tabulation import Terms
from riskrank.inputs.arrays.columns import ArrayLike, as_array, as_labels, as_numbers, check_aligned, check_length
from riskrank.inputs.arrays.sample import Direction, amounts, checked, predictions
from riskrank.ranking.rows import Batch, Floats
from riskrank.records import Estimate


class Outcomes(NamedTuple):
    """``no_limits`` says why the rows give no intervals, if they do not."""

    claims: Claims
    residuals: Residuals
    no_limits: str | None = None

    @property
    def reads(self) -> tuple[str, ...]:
        return self.residuals.reads

    @property
    def terms(self) -> Terms:
        """Those whose sums, with that of ``exposure``, the other methods take."""
        return {"actual": itemgetter(self.residuals.actual), "spread": self.residuals.spread}

    def limits(self, sums: Batch) -> Limits:
        return Limits(sums["actual"], *self.claims.limits(sums["actual"], sums["spread"], sums["exposure"]))

    def rates(self, sums: Batch, divisor: Floats) -> list[Estimate | None]:
        """Each part's actual over an amount, such as its premium."""
        rates = self.limits(sums).per(divisor)
        return [rates.at(part, self.no_limits) for part in range(len(divisor))]


def times_exposure(column: str) -> Callable[[Batch], Floats]:
    return lambda batch: batch[column] * batch["exposure"]


def from_arrays(
    actual: ArrayLike | None,
    keys: Mapping[str, ArrayLike],
    exposure: ArrayLike | None,
    sample_weight: ArrayLike | None,
    cluster: ArrayLike | None,
    higher_is: Direction = "riskier",
    trials: ArrayLike | None = None,
    event: object = None,
    *,
    events_only: bool = False,
    counts: bool | None = None,
    **numbers: ArrayLike | None,
) -> tuple[MemoryRows, Outcomes | None]:
    """Check a caller's arguments into the rows of a study, with a column for each of the keys and other numbers."""
    sizes = {"exposure": exposure, "sample_weight": sample_weight, "trials": trials}
    check_aligned({"actual": actual, **keys, **sizes, "cluster": cluster, **numbers})
    (first, predicted), *others = keys.items()
    length = len(as_array(predicted, first))
    outcome, event = (np.zeros(length), None) if actual is None else (actual, event)
    sample = checked(outcome, predicted, exposure, sample_weight, higher_is, trials, event, events_only)

    def unfolded(values: Floats, name: str) -> Floats:
        return sample.floats(sample.unfolded(check_length(values, name, length)))

    data = study_columns(sample) | {first: sample.floats(sample.key) + 0.0}
    data["cases"] = sample.weighted(data["count"] > 0)
    for name, values in others:
        given = predictions(unfolded(as_numbers(values, name), name), name, sample)
        data[name] = 0.0 - given if sample.safer else given + 0.0
    data |= {name: unfolded(amounts(values, name), name) for name, values in numbers.items() if values is not None}
    if cluster is not None:
        data["cluster"] = unfolded(as_labels(cluster, "cluster")[1], "cluster")
    rows = MemoryRows(data)
    if actual is None:
        return rows, None
    residuals = residuals_of(sample, first)
    claims = with_clusters(claims_of(sample, rows, residuals, counts), rows, residuals)
    has_few_sizes = claims.kind == "money" and np.count_nonzero(data["actual"] > 0) < 2
    return rows, Outcomes(claims, residuals, TOO_FEW_EVENTS if has_few_sizes else None)
