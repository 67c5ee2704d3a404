"""Factors that share one ordering have the figures and errors that an ordering of their own gives them."""

from contextlib import closing

import numpy as np
import pytest
from oracles import random_book

from riskrank.engines.disk import DiskRows
from riskrank.engines.memory import MemoryRows
from riskrank.engines.spill import Spill
from riskrank.inference.study import Conventions, Study
from riskrank.measures.catalogue import catalogue
from riskrank.portfolio.bundled import BundleStudy, has_running_sums
from riskrank.ranking.bundles import Bundle
from riskrank.ranking.levels import Levels

ROWS = 140
BUNDLE = Bundle(tuple(Levels(f"factor {count}", count) for count in (1, 2, 3, 7, 60)))
OF_AMOUNTS = ("lorenz_gini", "normalized_gini", "expected_gini", "actual_to_expected")
OF_EVENTS = ("accuracy_ratio", "auc", "ks", "lorenz_gini", "expected_gini", "actual_to_expected")


def columns_of(seed, kind):
    book, random = random_book(seed, ROWS), np.random.default_rng(seed)
    count = random.integers(1, 30, ROWS) * 1.0 if kind == "trials" else np.ones(ROWS)
    actual, exposure = (book.actual, book.exposure) if kind == "amounts" else (book.event * count, count)
    if kind == "amounts":  # A recovery, and a claim without exposure.
        actual[5:7], exposure[6] = (-0.5, 2.0), 0.0
    with np.errstate(divide="ignore"):
        columns = {"actual": actual, "exposure": exposure, "count": count, "outcome": actual / exposure}
    weight = random.choice([0.0, 0.5, 1.0, 3.0], ROWS, p=[0.05, 0.3, 0.35, 0.3]) if seed % 2 else np.ones(ROWS)
    columns |= {"actual": actual * weight, "exposure": exposure * weight, "count": count * (weight > 0)}
    columns |= {"spread": actual**2, "a": book.predicted, "b": book.rival, "c": book.predicted.round(1)}
    return columns | {each.column: random.integers(each.count, size=ROWS) * 1.0 for each in BUNDLE.factors}


def check_against_own_orderings(rows, columns, names):
    measures = {key: [catalogue()[name] for name in names] for key in "abc"}
    kept = [name for name in columns if name not in BUNDLE.codes]
    studies = BundleStudy(rows, kept, Conventions(), BUNDLE, with_errors=True).run(measures, catalogue()[names[0]])
    pairs = [((key, names[0]), ("a", names[0])) for key in "bc"]
    for study in studies:
        alone = Study(MemoryRows(columns), Conventions(), study.levels).run(measures)
        np.testing.assert_allclose([*study.totals, *study.ledger], [*alone.totals, *alone.ledger], atol=1e-9)
        for name, influence in alone.influences.items():
            np.testing.assert_allclose(study.influences[name].value, influence.value, atol=1e-11, err_msg=str(name))
        found, expected = study.errors(study.influences, pairs), alone.errors(alone.influences, pairs)
        with_errors = {(key, name) for key in "abc" for name in {names[0], "lorenz_gini"}}
        assert set(found) == with_errors | set(pairs)
        for name, error in found.items():
            stands = (expected[name].events >= 2) & np.isfinite(alone.influences["a", names[0]].value)
            for part in ("se", "freedom", "events"):
                own, other = (getattr(each, part)[stands] for each in (error, expected[name]))
                # Where one unit decides a figure, its error is NaN or infinite as the rounding falls.
                own, other = (np.nan_to_num(each, nan=-1, posinf=-1) for each in (own, other))
                np.testing.assert_allclose(own, other, 1e-8, 1e-11, err_msg=f"{name} {part}")


@pytest.mark.parametrize("batch_rows", [3, 50, ROWS])
@pytest.mark.parametrize("kind", ["amounts", "events", "trials"])
@pytest.mark.parametrize("seed", range(6))
def test_in_memory(seed, kind, batch_rows):
    columns = columns_of(seed, kind)
    check_against_own_orderings(
        MemoryRows(columns, batch_rows), columns, OF_AMOUNTS if kind == "amounts" else OF_EVENTS
    )


@pytest.mark.parametrize("seed", [0, 5])
def test_on_disk(seed, small_budget):
    columns = columns_of(seed, "amounts")
    batches = ({name: column[start : start + 20] for name, column in columns.items()} for start in range(0, ROWS, 20))
    with closing(Spill(small_budget(30))) as spill:
        check_against_own_orderings(DiskRows.of(batches, list(columns), spill), columns, OF_AMOUNTS)


def test_only_some_measures_have_running_sums():
    study = Study(MemoryRows(columns_of(0, "amounts")), Conventions())
    given = {name for name, measure in catalogue().items() if has_running_sums(study, {"a": [measure]})}
    assert given >= {*OF_AMOUNTS, *OF_EVENTS}
    assert not given & {"concordance", "cumulative_lift", "average_precision", "max_gini"}
