"""A Spark DataFrame is joined and searched as a file is."""

import numpy as np
import pytest

from riskrank.errors import InputError
from riskrank.inputs.loading import open_book
from riskrank.settings import Settings


@pytest.mark.spark
@pytest.mark.parametrize("session", ["spark", "spark_connect"])
def test_join_and_search(request, session, tmp_path):
    policies = [(1e7 + row, 1.0, 10.0 + row, "AB"[row % 2], [row]) for row in range(4)]
    frame = request.getfixturevalue(session).createDataFrame(policies, ["id", "exposure", "p", "area", "list"])
    (tmp_path / "claims.csv").write_text("id,amount\n10000001,50\n10000001,300\n7,9\n")
    given = {"target": "pure-premium", "loss": "amount", "exposure": "exposure", "predicted": "p", "cap": 100}
    settings = Settings.from_options(given | {"join": tmp_path / "claims.csv", "on": "id", "search": True})
    with open_book(frame, settings) as book:
        keys = ["model_0", "actual", "capped"]
        rows = np.concatenate(book.rows.scan(lambda batch: np.column_stack([batch[key] for key in keys]), keys))
    assert sorted(rows.tolist()) == [[10, 0, 0], [11, 350, 150], [12, 0, 0], [13, 0, 0]]
    assert (book.joined.unmatched_rows, book.joined.unmatched_actual) == (1, 9)
    assert [factor.name for factor in book.searched] == ["area"]
    with pytest.raises(InputError, match="on both row 1 and row 5"), open_book(frame.union(frame), settings):
        pass
