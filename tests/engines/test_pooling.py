"""Pooled losses, the ladder of caps and the best of several challengers are the same on disk as in memory."""

import numpy as np
import pyarrow as pa
import pytest
from results import differences

import riskrank as rr

ROWS = 6000


@pytest.mark.parametrize(
    "options", [{"weight": "weight", "cluster": "policy"}, {"cap": "99%"}], ids=["pooled", "capped"]
)
def test_large_losses(on_disk, options):
    random = np.random.default_rng(1)
    risk, noise = random.lognormal(-2, 0.7, ROWS), random.lognormal(0, 0.3, ROWS)
    columns = {"loss": (random.random(ROWS) < risk) * random.lognormal(-0.5, 1, ROWS), "exposure": np.ones(ROWS)}
    columns |= {"tariff": np.where(risk > 0.4, 0.5, 0.15), "smooth": risk, "noisy": risk * noise}
    columns |= {"weight": random.integers(1, 4, ROWS), "policy": random.integers(0, 900, ROWS)}
    table = pa.table(columns | {"area": random.choice(list("abc"), ROWS)})
    options = options | {"target": "pure-premium", "loss": "loss", "exposure": "exposure", "by": "area"}
    options["predicted"] = ["tariff", "smooth", "noisy"]
    expected, whence = rr.validate(table, **options).to_dict(), {"source": None, "command": None}
    assert expected["against_best"]
    assert list(differences(on_disk(table, options) | whence, expected | whence)) == []
