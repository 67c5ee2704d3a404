"""A saved result as the baseline of a later run."""

import math
from contextlib import suppress
from dataclasses import replace

import numpy as np

from riskrank.errors import InputError
from riskrank.exhibits.common.result import Result
from riskrank.exhibits.mix import stored_mix
from riskrank.inputs.book import Book, Factor
from riskrank.inputs.labels import MISSING
from riskrank.inputs.wording import quoted
from riskrank.ranking.rows import Batch
from riskrank.settings import Settings
from riskrank.validation.document import result_in
from riskrank.validation.loading import load
from riskrank.validation.results import Pack


def baselines_in(path: str, target: str | None, title: str | None) -> list[Result]:
    """The validations of a saved result that are of this target and, if some have it, this title."""
    saved = load(path)
    results = [result_in(each._document) for each in (saved.validations if isinstance(saved, Pack) else [saved])]
    matching = [each for each in results if target in (None, each.scope.target)]
    if not matching:
        raise InputError(
            f"The baseline {path!r} is of {results[0].scope.target}, not {target}. Name a result of the same target."
        )
    return [each for each in matching if title and each.settings.title == title] or matching


def baseline_for(settings: Settings) -> Result | None:
    if not settings.baseline:
        return None
    found = baselines_in(settings.baseline, settings.target, settings.title)
    if len(found) > 1:
        raise InputError(f"The baseline {settings.baseline!r} has {len(found)} of this target. Choose one by --title.")
    if "ranking" in found[0].skipped:
        raise InputError(f"The baseline {settings.baseline!r} has no outcomes. Name the result of a validation.")
    return found[0]


def read_as_before(settings: Settings, baseline: Result) -> Settings:
    """Numbers that were few enough to be labels stay labels, however many there are now."""
    labels = {spread.column for spread in stored_mix(baseline).mix if not spread.bands}
    banded = {text.rpartition("=")[0] for text in settings.edges}
    return replace(settings, codes=tuple({*settings.codes, *(labels & set(settings.by) - banded)}))


def on_frozen_bands(book: Book, baseline: Result) -> Book:
    """Give each factor that the baseline banded the same bands, unless the user has given other edges."""
    mix, factors = stored_mix(baseline), []
    for factor in book.segments:
        spread = mix.spread(factor.name)
        if spread and spread.bands and not factor.edges:
            book, factor = _as_numbers(book, factor), replace(factor, levels=None, bands=spread.bands)
        factors.append(factor)
    return replace(book, segments=tuple(factors))


def _as_numbers(book: Book, factor: Factor) -> Book:
    """A column with few values now was read as labels."""
    if not factor.levels:
        return book
    column, values = factor.column, np.array([_number(level, factor.name) for level in factor.levels])

    def compute(batch: Batch) -> Batch:
        return {column: values[batch[column].astype(np.intp)]}

    rows, all_rows = (each.extend(compute, [column], [column]) for each in (book.rows, book.all_rows))
    return replace(book, rows=rows, all_rows=all_rows)


def _number(level: str, name: str) -> float:
    with suppress(ValueError):
        return math.nan if level == MISSING else float(level)
    raise InputError(
        f"Column {quoted(name)} held numbers in the baseline, but now holds {quoted(level)}. Correct or blank it."
    )
