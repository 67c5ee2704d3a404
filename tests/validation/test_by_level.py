"""A level's figures are those of its own rows, whether its factor shares an ordering or has one to itself."""

import numpy as np
import pytest

import riskrank as rr
from riskrank.inputs.loading import open_book
from riskrank.measures.catalogue import catalogue
from riskrank.portfolio.bundled import ONLY_WHEN_ASKED
from riskrank.portfolio.preparation import portfolio_of
from riskrank.ranking import bundles
from riskrank.settings import Settings

pd = pytest.importorskip("pandas")

ROWS = 3000
FACTORS = ("fuel", "area", "brand", "use", "cover")
FREQUENCY = {"target": "frequency", "claims": "claims", "exposure": "exposure", "predicted": ("old", "new")}
EVENT = {"target": "event", "outcome": "event", "predicted": ("old", "new")}


@pytest.fixture(scope="module")
def book():
    random = np.random.default_rng(1)
    risk, exposure = random.beta(2, 6, ROWS), random.uniform(0.1, 1, ROWS)
    columns = {"claims": random.poisson(risk * exposure), "event": 1 * (random.random(ROWS) < risk)}
    columns |= {"exposure": exposure, "old": risk.round(1).clip(0.05, 0.95), "new": risk}
    return pd.DataFrame(columns | {name: random.integers(at + 2, size=ROWS) for at, name in enumerate(FACTORS)})


@pytest.mark.parametrize("limits", [{}, {"MOST_FACTORS": 2}, {"MOST_CELLS": 4}], ids=["one bundle", "three", "alone"])
@pytest.mark.parametrize("options", [FREQUENCY, EVENT], ids=["frequency", "event"])
def test_each_level_has_the_interval_and_paired_gain_of_its_rows(book, options, limits, monkeypatch):
    for name, limit in limits.items():
        monkeypatch.setattr(bundles, name, limit)
    settings, is_events = Settings(**options, by=FACTORS), options is EVENT
    measure = catalogue()["auc" if is_events else "lorenz_gini"]
    with open_book(book, settings) as checked:
        portfolio = portfolio_of(checked, settings)
        portfolio.rank([], {})
        by_factor = portfolio.estimate(portfolio.level_measures, by=portfolio.factors)
    for name, estimates in zip(FACTORS, by_factor, strict=True):
        for at, rows in book.groupby(name):
            actual, more = (rows.event, {}) if is_events else (rows.claims, {"exposure": rows.exposure})
            own = rr.interval(measure.function, actual, rows.new, **more)
            gain = rr.compare(measure.function, actual, rows.new, rows.old, **more)
            for read, expected in ((portfolio.figure, own), (portfolio.gain, gain)):
                found = read(portfolio.models[1], measure, estimates, at).fields()
                assert {part: found[part] for part in vars(expected)} == pytest.approx(vars(expected), rel=1e-8)


def test_the_slower_figures_come_when_asked_for(book):
    quick, full = (
        rr.validate(book, **FREQUENCY, by="fuel", all_by_level=asked).to_dict()["models"]["new"]["segments"]["fuel"]
        for asked in (False, True)
    )
    quick, full = quick["1"]["measures"], full["1"]["measures"]
    assert set(full) - set(quick) == {"concordance"}
    assert (quick["normalized_gini"]["se"], quick["normalized_gini"]["reason"]) == (None, ONLY_WHEN_ASKED)
    assert full["normalized_gini"]["se"] > 0
    assert quick["normalized_gini"]["value"] == pytest.approx(full["normalized_gini"]["value"], rel=1e-10)
