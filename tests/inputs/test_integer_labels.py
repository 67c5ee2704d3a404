"""Integers that lie close together are encoded without hashing."""

import pyarrow as pa
import pytest

from riskrank.inputs.readers.arrays import encoded, floats


@pytest.mark.parametrize(
    "column",
    [
        pa.array([5, -3, 5, 100, 0], pa.int8()),
        pa.array([9, 7, 2**63 - 1, 2**63 - 3, 2**63 - 1])[2:],
        pa.chunked_array([[4, 2], [2, 8]], pa.int32()),
        pa.array([-(2**63), 2**63 - 1, 0]),
    ],
    ids=["gaps", "a slice of large values", "chunks", "far apart"],
)
def test_each_row_keeps_its_label_and_every_label_has_a_row(column):
    texts, codes = encoded(column)
    labels = [texts[int(code)] for code in floats(codes)]
    assert labels == [str(value) for value in column.to_pylist()]
    assert sorted(texts) == sorted(set(labels))
