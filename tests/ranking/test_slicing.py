"""However the rows are cut into slices, even inside ties and levels, every estimate and error is the same."""

import numpy as np
import pytest
from oracles import random_book

from riskrank.engines.memory import MemoryRows
from riskrank.inference.study import Conventions, Study
from riskrank.inference.variance import standard_errors
from riskrank.measures.catalogue import catalogue
from riskrank.ranking.levels import WHOLE, Levels

BY_LEVEL = {"lorenz_gini", "normalized_gini", "max_gini", "somers_d", "expected_gini"}
OF_EVENTS = {"accuracy_ratio", "ks"}
OF_WHOLE = {"cumulative_lift", "average_precision"}


def figures(columns, batch_rows, levels, measures):
    study = Study(MemoryRows(columns, batch_rows), Conventions(top=0.3), levels)
    study.run({"key": [catalogue()[name] for name in sorted(measures)]})
    errors = standard_errors(study.rows, levels, study.influences)
    return np.hstack([each.value for each in study.influences.values()] + [each.se for each in errors.values()])


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("levels", [WHOLE, Levels("level", 3)], ids=["whole", "by level"])
def test_any_slicing_gives_the_same_figures(seed, levels):
    book, rows = random_book(seed, 120), np.arange(120)
    is_events = seed % 4 == 1
    actual, exposure = (book.event * 1.0, np.ones(120)) if is_events else (book.actual, book.exposure)
    columns = {"actual": actual, "exposure": exposure, "outcome": actual / exposure, "key": book.predicted}
    columns |= {"count": np.ones(120), "level": rows % 3 * 1.0} | ({"cluster": rows // 4 * 1.0} if seed > 7 else {})
    measures = BY_LEVEL | (OF_WHOLE if levels == WHOLE else set()) | OF_EVENTS
    if not is_events:
        measures -= OF_EVENTS | {"average_precision"}
    whole = figures(columns, 120, levels, measures)
    assert np.isfinite(whole).mean() > 0.8
    for batch_rows in (2, 7, 50):
        np.testing.assert_allclose(figures(columns, batch_rows, levels, measures), whole, rtol=1e-9, atol=1e-11)
