"""The bootstrap: draw rows or clusters with replacement, as weights on one fixed ordering."""

from collections.abc import Callable, Sequence

import numpy as np

from riskrank.errors import UndefinedError
from riskrank.inference.intervals import NO_VARIANCE, ROUNDING, TOO_FEW_EVENTS, Comparison, Interval
from riskrank.inference.measure import Call, Statistic
from riskrank.ranking.compiling import kernel
from riskrank.ranking.groups import add_up
from riskrank.ranking.ordering import order_by
from riskrank.ranking.rows import Floats, Integers, Numbers
from riskrank.threads import in_parallel, spans

MOST_UNDEFINED = 0.2
"""The largest share of resamples without the measure, as when they draw no event, that an interval may pass over."""
_LEAST_THREADED_ROWS = 15_000
_GOLDEN = 0x9E3779B97F4A7C15


@kernel
def _mix(bits: np.uint64) -> np.uint64:
    """The output function of the SplitMix64 generator."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@kernel
def _absorb(hashes: Integers, words: Integers) -> None:
    for row in range(len(hashes)):
        hashes[row] = _mix(hashes[row] + words[row] + np.uint64(_GOLDEN))


@kernel
def _draw(units: int, stream: np.uint64) -> Integers:
    """How often each unit comes up in as many draws as there are units. Each random word serves two draws."""
    drawn, size, half = np.zeros(units, np.uint8), np.uint64(units), np.uint64(32)
    state = _mix(stream)
    for draw in range(0, units, 2):
        state += np.uint64(_GOLDEN)
        word = _mix(state)
        drawn[((word >> half) * size) >> half] += 1
        drawn[((word & np.uint64(0xFFFFFFFF)) * size) >> half] += draw + 1 < units
    return drawn


def bootstrap(calls: Sequence[Call], cluster: Floats | None, level: float, resamples: int, seed: int) -> Interval:
    """The percentile interval of one call's measure, or the comparison of two calls'."""
    rows = _in_standard_order(calls, cluster)
    calls = [call._replace(sample=call.sample.at(rows)) for call in calls]
    sample = calls[0].sample
    compared = [call.sample for call in calls] if len(calls) == 2 else []
    statistics = [_statistic(call._replace(compared=compared)) for call in calls]
    copies = sample.floats(sample.copies)
    draw = _drawing(
        copies if sample.copies is not None else None, None if cluster is None else cluster[rows], len(rows)
    )
    streams = np.random.SeedSequence(seed).generate_state(resamples, np.uint64)

    def measure(drawn: Numbers) -> float:
        first, *second = (statistic(drawn) for statistic in statistics)
        return first - sum(second)

    def resample(stream: np.uint64) -> float:
        try:
            return measure(draw(stream))
        except UndefinedError:
            return np.nan

    value = measure(copies)
    has_actual = sample.actual != 0
    if (copies[has_actual].sum() if cluster is None else len(np.unique(cluster[rows][has_actual]))) < 2:
        raise UndefinedError(TOO_FEW_EVENTS)
    parts = spans(resamples, 25 if len(rows) > _LEAST_THREADED_ROWS else resamples)
    values = np.concatenate(in_parallel(lambda part: list(map(resample, streams[part])), parts))
    return _summarised(value, values[np.isfinite(values)], resamples, level, is_difference=len(calls) == 2)


def _statistic(call: Call) -> Statistic:
    """The sample's own copies give way to the numbers drawn."""
    assert call.measure.resampled
    return call.measure.resampled(call._replace(sample=call.sample._replace(copies=None)))


def _in_standard_order(calls: Sequence[Call], cluster: Floats | None) -> Integers:
    """The rows that add something, ordered by a hash of their contents, so that row order cannot change a result."""
    sample = calls[0].sample
    rows = np.flatnonzero((sample.weighted(sample.actual) != 0) | (sample.weighted(sample.exposure) != 0))
    if not len(rows):
        return np.arange(len(sample.actual))

    def hashed(*columns: Numbers | None) -> Integers:
        hashes = np.zeros(len(rows), np.uint64)
        for column in columns:
            if column is not None:
                _absorb(hashes, (column[rows] + np.float64(0)).view(np.uint64))
        return hashes

    # Added, so that swapping the two models of a comparison draws the same rows.
    hashes = add_up(
        [hashed(call.sample.key, sample.actual, sample.exposure, sample.weight, sample.copies) for call in calls]
    )
    return rows[order_by((hashes >> np.uint64(11)).astype(np.float64))]


def _drawing(copies: Floats | None, cluster: Floats | None, rows: int) -> Callable[[np.uint64], Numbers]:
    if cluster is not None:
        labels, codes = np.unique(cluster, return_inverse=True)
        return lambda stream: _draw(len(labels), stream).take(codes) * (np.uint8(1) if copies is None else copies)
    if copies is not None:
        return lambda stream: np.random.default_rng(stream).multinomial(int(copies.sum()), copies / copies.sum())
    return lambda stream: _draw(rows, stream)


def _summarised(value: float, values: Floats, resamples: int, level: float, *, is_difference: bool) -> Interval:
    if len(values) < max(2, (1 - MOST_UNDEFINED) * resamples):
        raise UndefinedError(f"The measure does not exist in {resamples - len(values):,} of {resamples:,} resamples.")
    se = float(values.std(ddof=1))
    if se < ROUNDING and not (is_difference and abs(value) < ROUNDING):
        raise UndefinedError(NO_VARIANCE)
    low, high = np.quantile(values, [(1 - level) / 2, (1 + level) / 2]).tolist()
    if not is_difference:
        return Interval(value, se, low, high)
    beyond = min(np.count_nonzero(values <= 0), np.count_nonzero(values >= 0))
    return Comparison(value, se, low, high, min(1.0, float(2 * (beyond + 1) / (len(values) + 1))))
