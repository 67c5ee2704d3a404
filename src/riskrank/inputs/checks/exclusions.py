"""Rows that the user leaves out with ``--exclude``."""

import math
from collections.abc import Sequence

import numpy as np

from riskrank.errors import InputError
from riskrank.inputs.book import Entry, Note
from riskrank.inputs.checks.codes import count_codes, has_label
from riskrank.inputs.checks.draft import Draft
from riskrank.inputs.checks.tally import Tally, Test, each, every_row, keep, tally, without
from riskrank.inputs.checks.values import extent
from riskrank.inputs.labels import levels_of, matcher
from riskrank.inputs.wanted import column_and_value, exclusion_key
from riskrank.inputs.wording import listed, quoted
from riskrank.ranking.rows import Batch

_RULE = "exclusion"
"""The number of the first exclusion that a row meets, from 1, or else 0."""


def mark_exclusions(draft: Draft, must_occur: bool) -> None:
    """Mark the rows, and blank the labels that only they have, so that no later check reads those."""
    pairs = draft.settings.exclude
    if not pairs:
        return
    keys = [exclusion_key(index) for index in range(len(pairs))]
    tests = [_test(key, column_and_value(pair)[1], draft) for key, pair in zip(keys, pairs, strict=True)]
    found = tally(draft.rows, dict(zip(keys, tests, strict=True)) | {"left": _none_of(tests)})
    if not found["left"]:
        raise InputError("--exclude leaves no rows to validate. Check its values.")
    for key, pair in zip(keys, pairs, strict=True):
        if must_occur and not found[key]:
            holds = f", which holds {listed(levels_of(draft.labels[key])[0])}" if key in draft.labels else ""
            raise InputError(f"--exclude {quoted(pair)} matches no row of column {draft.name(key)}{holds}.")

    def first_met(batch: Batch) -> Batch:
        return {_RULE: np.select([test(batch) for test in tests], np.arange(1.0, len(tests) + 1).tolist())}

    draft.rows = draft.rows.extend(first_met, keys, [_RULE])
    draft.discard(keys)
    for key, counts in count_codes(draft.rows, draft.labels, _meets(0)).items():
        draft.labels[key] = [text if count else "" for text, count in zip(draft.labels[key], counts, strict=False)]


def remove_exclusions(draft: Draft) -> None:
    """Open the reconciliation with all that was read, and take the marked rows out."""
    pairs, joined = draft.settings.exclude, draft.source.joined
    tests = {0: every_row} | {rule: _meets(rule) for rule in range(1, len(pairs) + 1)}
    read, *parts = tally(draft.rows, tests, weighted=False).values()
    unmatched = Tally(joined.unmatched_rows, 0, joined.unmatched_actual, joined.unmatched_exposure) if joined else None
    read += unmatched or Tally()
    draft.entries.append(Entry("Read", read.rows, read.actual, read.exposure, "read"))
    if joined and unmatched:
        draft.write_off(f"In {joined.name}, with no match", unmatched)
    for pair, part in zip(pairs, parts, strict=True):
        draft.write_off(f"Excluded: {pair}", part)
    if pairs:
        gone = sum(parts, Tally())
        message = f"Excluding {listed(pairs)} left out {extent(gone, draft.settings)}."
        draft.notes.append(Note("excluded_rows", message, "note", gone.rows, gone.actual, gone.exposure))
        draft.rows = without(keep(draft.rows, _meets(0)), [_RULE])


def _test(key: str, value: str, draft: Draft) -> Test:
    if key in draft.labels:
        texts = draft.labels[key]
        return has_label(key, list(map(matcher(value, texts), texts)), blank=not value)
    if not value:
        return each(key, np.isnan)
    try:
        number = float(value)
    except ValueError:
        number = math.nan
    return each(key, lambda values: values == number)


def _none_of(tests: Sequence[Test]) -> Test:
    return lambda batch: ~np.logical_or.reduce([test(batch) for test in tests])


def _meets(rule: int) -> Test:
    return each(_RULE, lambda rules: rules == rule)
