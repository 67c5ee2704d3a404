"""What a booster's predictions mean, and the set-ups in which a metric would be silently wrong."""

from typing import Literal, NamedTuple

import numpy as np

from riskrank.errors import InputError
from riskrank.inputs.arrays.columns import all_binary, as_numbers
from riskrank.ranking.rows import Numbers
from riskrank.training.holdout import Rows
from riskrank.training.metric import Metric

Link = Literal["log", "other", "unknown"]


class Setup(NamedTuple):
    """How the model is being trained. The defaults serve a metric that is called by hand, without an offset."""

    link: Link = "log"
    """Unknown when the metric is handed raw scores that only the user knows how to transform."""
    has_weights: bool = False
    has_offset: bool = False


class Remedies(NamedTuple):
    """Where a library takes the columns of its validation rows."""

    weight: str
    offset: str


def rows_for(
    metric: Metric, setup: Setup, remedies: Remedies, label: Numbers, weight: Numbers | None, offset: Numbers | None
) -> Rows:
    """Under a log link an offset is the log of exposure. Under any other it is simply part of the prediction."""
    label = as_numbers(label, "actual")
    # The training weights of a 0/1 outcome usually balance the classes, which validation should not do.
    if metric.weighted and setup.has_weights and weight is None and not all_binary(label):
        raise InputError(
            "The training rows have weights and the validation rows have none. "
            f"Give them with {remedies.weight}, or make the metric with weighted=False."
        )
    if setup.has_offset and offset is None:
        raise InputError(
            f"The training rows have an offset and the validation rows have none. Give it with {remedies.offset}."
        )
    if not metric.removes_offset or setup.link == "other":
        offset = None
    if setup.link == "unknown" and (offset is not None or not metric.ranks):
        raise InputError(
            f"This objective gives raw scores, which cannot be turned into the predictions that {metric.name} needs. "
            "Use a built-in objective, or a ranking measure without an offset."
        )
    if offset is not None and weight is not None and metric.offset is None and (label != np.rint(label)).any():
        raise InputError(
            "These rows have both weights and an offset, and either could be their exposure. Make the metric with "
            'offset="exposure" if the labels are amounts, or offset="prediction" if it holds an earlier model\'s rates.'
        )
    return Rows(label, weight, offset)
