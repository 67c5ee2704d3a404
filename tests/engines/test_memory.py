"""The ways in which the memory engine spares copies change no value."""

import numpy as np
import pytest

from riskrank.engines import memory
from riskrank.engines.memory import MemoryRows

KEY = np.random.default_rng(0).permutation(50).astype(float)


def test_a_column_shares_memory_only_if_every_batch_hands_it_back():
    def compute(batch):
        key = batch["key"]
        return {"same": key, "capped": key if key.max() < 45 else np.minimum(key, 45)}

    data = MemoryRows({"key": KEY}, 4).extend(compute, ["key"], ["same", "capped"]).data
    assert data["same"] is KEY
    assert np.array_equal(data["capped"], np.minimum(KEY, 45))


@pytest.mark.parametrize("most_copied", [0, 50])
@pytest.mark.parametrize("attached", [1, 4], ids=["scattered back", "left sorted"])
def test_attached_columns_stay_with_their_rows(attached, most_copied, monkeypatch):
    monkeypatch.setattr(memory, "_MOST_COPIED_ROWS", most_copied)
    slices = MemoryRows({"key": KEY, "twin": KEY, "unread": 2 * KEY}, 7).ordered("key")
    lowest = slices.scan(lambda batch: batch["twin"][0], ["twin"])
    names = [f"position {at}" for at in range(attached)]

    def visit(batch, start):
        return None, dict.fromkeys(names, start + np.arange(len(batch["key"])))

    data = slices.revisit(visit, lowest, ["key"], names)[1].data
    assert sorted(data["key"]) == sorted(KEY)
    for name in ("twin", *names):
        assert np.array_equal(data[name], data["key"])
    assert np.array_equal(data["unread"], 2 * data["key"])
