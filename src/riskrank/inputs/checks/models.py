"""The predicted columns become one column of numbers for each model."""

import math
from collections.abc import Sequence

import numpy as np

from riskrank.errors import InputError
from riskrank.inputs.book import Model, Note, Scale
from riskrank.inputs.checks.codes import recoded, table_of
from riskrank.inputs.checks.draft import Draft
from riskrank.inputs.checks.grades import refuse_unknown_grades
from riskrank.inputs.checks.tally import copied, each, tally
from riskrank.inputs.labels import places_in
from riskrank.inputs.source import WantedColumn
from riskrank.inputs.wanted import is_among, model_key, parts_of
from riskrank.inputs.wording import quoted
from riskrank.ranking.rows import Batch


def given_keys(models: Sequence[Model]) -> list[str]:
    """The columns that the file holds for these models."""
    return [key for model in models for key in model.parts or [model.column]]


def read_models(draft: Draft) -> list[Model]:
    """Blank the codes for a missing prediction, and turn grades into numbers."""
    settings = draft.settings
    models = []
    for index, name in enumerate(settings.predicted):
        key, safer = model_key(index), is_among(name, settings.safer)
        ranks = key in draft.labels and not draft.scale
        models.append(Model(name, key, safer, safer or ranks or is_among(name, settings.score), _parts(draft, index)))
    if codes := settings.missing:
        keys = [key for key in given_keys(models) if key not in draft.labels]
        draft.rows = draft.rows.extend(
            lambda batch: {key: np.where(np.isin(batch[key], codes), np.nan, batch[key]) for key in keys}, keys, keys
        )
    for model in models:
        if draft.scale and not model.parts:
            _read_grades(draft, model, draft.scale)
        elif model.column in draft.labels:
            places = places_in(draft.declared_order(model.column), draft.labels.pop(model.column))
            draft.rows = recoded(draft.rows, {model.column: table_of(places) + 1})
    return models


def multiply_parts(draft: Draft, models: Sequence[Model]) -> None:
    products = {model.column: model.parts for model in models if model.parts}

    def compute(batch: Batch) -> Batch:
        with np.errstate(over="ignore"):
            return {key: np.prod([batch[part] for part in parts], axis=0) for key, parts in products.items()}

    if products:
        draft.rows = draft.rows.extend(compute, [part for parts in products.values() for part in parts], list(products))
        draft.columns |= {model.column: WantedColumn(model.column, model.name) for model in models if model.parts}


def _parts(draft: Draft, index: int) -> tuple[str, ...]:
    name = draft.settings.predicted[index]
    parts = parts_of(index, name)
    keys = tuple(part.key for part in parts)
    if model_key(index) in draft.columns:
        draft.discard(keys)
        return ()
    for part in parts:
        if part.key not in draft.columns or part.key in draft.labels:
            raise InputError(
                f"There is no column {quoted(name)}, and no one column of numbers {quoted(part.name)} to multiply. "
                "Check the names."
            )
    return keys


def _read_grades(draft: Draft, model: Model, scale: Scale) -> None:
    """A prediction that holds grades becomes the scale's PD."""
    key = model.column
    if key not in draft.labels and (model.is_score or not _label_numbered_grades(draft, key, scale)):
        return
    if model.is_score:
        raise InputError(f"Column {draft.name(key)} holds grades, which the scale orders. Remove --safer or --score.")
    refuse_unknown_grades(draft, key, scale)
    texts = draft.labels.pop(key)
    if key == model_key(0) and "grade" not in draft.columns:
        draft.rows, draft.labels["grade"] = copied(draft.rows, key, "grade"), texts
        draft.columns["grade"] = WantedColumn("grade", model.name, "label")
    places = places_in(scale.grades, texts)
    draft.rows = recoded(draft.rows, {key: table_of([at if math.isnan(at) else scale.pd[int(at)] for at in places])})
    draft.notes.append(Note("grades_as_pd", f"Each grade in {draft.name(key)} stands for its PD on the scale."))


def _label_numbered_grades(draft: Draft, key: str, scale: Scale) -> bool:
    """Where a scale's grades are 1, 2, 3 and so on, read a column of just those numbers as labels."""
    texts = sorted((grade for grade in scale.grades if grade.isdecimal()), key=int)
    numbers = np.array(texts, np.float64)
    tests = {
        "foreign": each(key, lambda values: ~np.isin(values, numbers) & ~np.isnan(values)),
        "above 1": each(key, lambda values: values > 1),
    }
    if not texts or (found := tally(draft.rows, tests))["foreign"] or not found["above 1"]:
        return False
    draft.rows = draft.rows.extend(
        lambda batch: {key: np.where(np.isnan(batch[key]), np.nan, numbers.searchsorted(batch[key]))}, [key], [key]
    )
    draft.labels[key] = texts
    return True
