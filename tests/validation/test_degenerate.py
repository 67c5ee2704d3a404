"""However degenerate a table, the run ends in a refusal, or in a result that loads and draws."""

import os

import numpy as np
import pandas as pd
import pytest

import riskrank as rr

TARGETS = [
    {"target": "frequency", "claims": "claims", "exposure": "exposure"},
    {"target": "severity", "claims": "claims", "loss": "loss"},
    {"target": "pure-premium", "loss": "loss", "exposure": "exposure"},
    {"target": "event", "outcome": "bad"},
    {"target": "lgd", "outcome": "share"},
]
MORE = {
    "by": "group", "period": "year", "weight": "weight", "cluster": "family", "protected": "group", "search": True,
    "bands": 3, "drop_missing": True, "rows": "policies", "warn": "lorenz_gini > 0", "all_by_level": True,
}  # fmt: skip
MORE_BY_TARGET = {
    "frequency": {"premium": "premium"},
    "severity": {"cap": 50},
    "pure-premium": {"premium": "premium", "cap": "90%", "max_change": 0.1, "claims": "claims"},
    "event": {"grade": "group", "cutoff": 0.3, "balance": "premium", "correlation": 0.1, "reference_auc": 0.7},
    "lgd": {"grade": "group", "balance": "premium"},
}
FORMATS = (".html", ".xlsx", ".pdf", ".docx")
SEEDS = int(os.environ.get("RISKRANK_SEEDS", 60))


def degenerate(seed):
    random = np.random.default_rng(seed)
    rows = int(random.choice([1, 2, 3, 7, 40, 40, 300]))

    def column(ordinary, *odd):
        """Mostly ordinary, or else one odd value on one row, on many or on all."""
        if random.random() < 0.7:
            return ordinary
        share = random.choice([1 / rows, 0.5, 1])
        return np.where(random.random(rows) < share, random.choice(odd), ordinary)

    claims = column(random.poisson(0.5, rows), 0, 1)
    book = {
        "claims": claims,
        "loss": claims * column(random.gamma(2, 50, rows), 0, 100, 1e12, -30),
        "exposure": column(random.uniform(0.1, 1, rows), 0, 1, 1e-9),
        "bad": column(claims > 0, 0, 1) * 1,
        "share": column(random.random(rows), 0, 1, 1.2),
        "a": column(random.uniform(0.05, 0.6, rows), 0, 0.3, 1, 5e-324, 1e20),
        "b": column(random.uniform(0.05, 0.6, rows).round(1), 0, 0.3, np.nan),
        "premium": column(random.uniform(1, 2, rows), 1, 0),
        "weight": column(random.integers(1, 4, rows), 0, 1e-9),
        "group": column(random.choice(list("xyz"), rows), "x", ""),
        "year": column(random.integers(2020, 2023, rows), 2020),
        "family": column(np.arange(rows) // 2, 0),
    }
    options = TARGETS[seed % len(TARGETS)] | {"predicted": ["a", "b"][: random.integers(1, 3)]}
    more = MORE | MORE_BY_TARGET[options["target"]]
    return pd.DataFrame(book), options | {name: value for name, value in more.items() if random.random() < 0.4}


@pytest.mark.parametrize("seed", range(SEEDS))
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_result_or_a_refusal(seed, tmp_path):
    book, options = degenerate(seed)
    try:
        result = rr.validate(book, **options, out=tmp_path / "result.json")
    except rr.InputError as refusal:
        assert str(refusal).endswith((".", "?"))  # noqa: PT017
        return
    assert rr.load(tmp_path / "result.json").to_dict() == result.to_dict()
    assert result.verdict
    assert "nan" not in repr(result).split()
    assert len(result.tables["totals"]) == 1
    assert all(result.reports(medium) for medium in ("terminal", "page", "workbook"))
    if seed < 16:
        result.save(tmp_path / f"report{FORMATS[seed % len(FORMATS)]}")
    later = book.drop(columns=["bad", "share", "loss"]) if seed % 2 else book
    try:
        assert rr.monitor(later, baseline=tmp_path / "result.json").reports("page")
    except rr.InputError as refusal:
        assert str(refusal).endswith((".", "?"))  # noqa: PT017
