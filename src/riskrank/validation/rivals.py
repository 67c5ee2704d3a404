"""Exhibits that order the rows by the ratio of two rates: double lift, loss ratio lift and the ordered Ginis."""

from functools import partial
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from riskrank.inference.readings import Readings
from riskrank.inference.study import Jobs, Study
from riskrank.measures.lift import banding, double_lift_table, loss_ratio_table
from riskrank.progress import announce
from riskrank.ranking.bands import coarsened
from riskrank.ranking.groups import Groups
from riskrank.ranking.ratios import ratio
from riskrank.ranking.rows import Batch
from riskrank.validation.figures import figure, records
from riskrank.validation.headline import lorenz_points
from riskrank.validation.subject import Candidate, Subject


class Rivals(NamedTuple):
    double_lift: list[dict[str, Any]]
    loss_ratio_lift: dict[str, list[dict[str, Any]]]
    ordered_gini: dict[str, Any] | None


def rivals_of(subject: Subject) -> Rivals:
    """Only positive rates have ratios. Each pair is ordered once, for the Gini against either of them."""
    models = _with_positive_rates(subject)
    premium = [Candidate(subject.settings.premium, "premium", False, None)] if subject.settings.premium else []
    if premium and premium[0].name in [model.name for model in models]:
        premium = [premium[0]._replace(name=f"{premium[0].name} (premium)")]
    double_lift, loss_ratio_lift, cells = [], {}, []
    for base, model in combinations([*premium, *models], 2):
        announce(f"Ranking by {model.name} / {base.name}")
        study = _ratio_study(subject, base, model)
        bands, coarse = study.results["ratio"]["bands"], study.results["ratio"]["coarse"]
        if base in premium:
            loss_ratio_lift[model.name] = records(loss_ratio_table(bands), numbered=True)
        elif base == subject.models[0]:
            table = records(double_lift_table(bands), numbered=True)
            double_lift.append({"model": model.name, "against": base.name, "bands": table})
        readings = Readings(study, with_errors=not subject.grouped)
        cells.append(_cell(subject, readings, "base", coarse) | {"base": base.name, "model": model.name})
        cells.append(_cell(subject, readings, "model", coarse) | {"base": model.name, "model": base.name})
    return Rivals(double_lift, loss_ratio_lift, {"minimax": _minimax(cells), "cells": cells} if cells else None)


def _with_positive_rates(subject: Subject) -> list[Candidate]:
    priced = [model for model in subject.models if not model.no_rates]
    keys = [model.key for model in priced]
    parts = subject.rows.scan(
        lambda batch: [((batch[key] <= 0) & (batch["exposure"] > 0)).any() for key in keys], ["exposure", *keys]
    )
    return [model for model, unpriced in zip(priced, np.any(parts, axis=0), strict=True) if not unpriced]


def _ratio_study(subject: Subject, base: Candidate, model: Candidate) -> Study:
    def compute(batch: Batch) -> Batch:
        rates, bases, exposure = batch[model.key], batch[base.key], batch["exposure"]
        return {"ratio": ratio(rates, bases) + 0.0, "model": rates * exposure, "base": bases * exposure}

    added, sums = ["ratio", "model", "base"], ("actual", "exposure", "model", "base")
    rows = subject.rows.extend(compute, ["exposure", model.key, base.key], added)
    study = Study(rows.select([*subject.unit_columns, *added]))
    jobs: Jobs = {"bands": banding(sums, subject.settings.bands, is_table=False), "coarse": coarsened(sums)}
    study.rank_against("ratio", ["base", "model"], jobs)
    return study


def _cell(subject: Subject, readings: Readings, axis: str, coarse: Groups) -> dict[str, Any]:
    """With the model as the base, the order is the reverse of the one that was ranked."""
    found = figure(partial(readings.value, "ratio", axis), subject.grouped or partial(readings.interval, "ratio", axis))
    step = 1 if axis == "base" else -1
    if step < 0:
        value, low, high = (None if found[name] is None else 0.0 - found[name] for name in ("value", "high", "low"))
        found |= {"value": value, "low": low, "high": high}
    groups = Groups.whole(
        coarse.key[::step], {"actual": coarse.sums["actual"][::step], "exposure": coarse.sums[axis][::step]}
    )
    return found | {"curve": lorenz_points(groups, "premium_share")}


def _minimax(cells: list[dict[str, Any]]) -> str | None:
    """The base whose largest Gini is smallest."""
    if any(cell["value"] is None for cell in cells):
        return None
    bases = dict.fromkeys(cell["base"] for cell in cells)
    return str(min(bases, key=lambda name: max(cell["value"] for cell in cells if cell["base"] == name)))
