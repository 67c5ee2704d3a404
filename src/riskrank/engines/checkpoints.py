"""Data frames whose rows are fixed on the executors, and their release."""

from contextlib import suppress
from dataclasses import dataclass
from weakref import ref

from pyspark.sql import DataFrame


@dataclass(frozen=True, eq=False)
class Checkpoint:
    """A frame that is computed once. If an executor loses part of it, Spark fails rather than compute other rows."""

    frame: DataFrame


class Checkpoints:
    """Makes the checkpoints of one job, and frees those that nothing refers to any more."""

    def __init__(self) -> None:
        self._frames: dict[ref[Checkpoint], DataFrame] = {}

    def make(self, frame: DataFrame) -> Checkpoint:
        for unused in [user for user in self._frames if user() is None]:
            _release(self._frames.pop(unused))
        checkpoint = Checkpoint(frame.localCheckpoint(eager=False))
        self._frames[ref(checkpoint)] = checkpoint.frame
        return checkpoint

    def close(self) -> None:
        while self._frames:
            _release(self._frames.popitem()[1])


def _release(frame: DataFrame) -> None:
    # DataFrame.unpersist does not reach a checkpoint. Spark Connect lets go of one when its client drops the frame.
    if java_frame := vars(frame).get("_jdf"):
        with suppress(Exception):  # A session that has stopped holds nothing.
            stored = java_frame.logicalPlan().rdd()
            stored.context().unpersistRDD(stored.id(), False)
