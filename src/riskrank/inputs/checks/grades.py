"""Rating grades are placed on the master scale."""

import math

import numpy as np

from riskrank.errors import InputError
from riskrank.inputs.book import Model, Note, Scale
from riskrank.inputs.checks.codes import has_label
from riskrank.inputs.checks.draft import Draft
from riskrank.inputs.checks.tally import each
from riskrank.inputs.labels import places_in
from riskrank.inputs.readers.numbers import is_blank, marks_that_read
from riskrank.inputs.scale import upper_bounds
from riskrank.inputs.source import WantedColumn
from riskrank.inputs.wording import listed


def refuse_unknown_grades(draft: Draft, key: str, scale: Scale) -> None:
    texts = draft.labels[key]
    places = places_in(scale.grades, texts)
    unknown = [math.isnan(place) and not is_blank(text) for text, place in zip(texts, places, strict=True)]
    if not any(unknown):
        return
    # In a column of PDs with a stray text, it is the text that is at fault.
    stray = [is_unknown and not marks_that_read(text) for text, is_unknown in zip(texts, unknown, strict=True)]
    remedy = f"The scale has {listed(scale.grades)}. Add the grade to it, or leave those rows out with --exclude."
    draft.enforce((key, has_label(key, stray if any(stray) else unknown), "holds no grade of the scale", remedy))


def grade_by_pd(draft: Draft, champion: Model, scale: Scale) -> None:
    """Add a column of grades, from the champion's PDs."""
    key, bounds = champion.column, upper_bounds(scale)
    if champion.is_score:
        raise InputError(f"Column {draft.name(key)} is a score, so the scale cannot grade it. Give --grade as well.")
    remedy = "Correct the last upper bound, or give the grades with --grade."
    draft.enforce(
        (key, each(key, lambda pd: (pd < 0) | (pd > 1)), "is no PD", "To use the scale, give the grades with --grade."),
        (key, each(key, lambda pd: pd > bounds[-1]), "is above the scale's last bound", remedy),
    )
    # A PD on a bound belongs to the grade that it closes, even when it was stored in single precision.
    closing = bounds * (1 + 1e-7)
    draft.rows = draft.rows.extend(
        lambda batch: {"grade": closing.searchsorted(batch[key]).astype(np.float64)}, [key], ["grade"]
    )
    draft.labels["grade"], draft.columns["grade"] = scale.grades, WantedColumn("grade", "grade", "label")
    rule = "its upper bounds" if scale.upper else "the geometric means of neighbouring PDs as bounds"
    draft.notes.append(Note("pd_to_grades", f"{draft.name(key)} was put into the scale's grades, with {rule}."))
