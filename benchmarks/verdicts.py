"""How often verdicts, flags and A/E intervals are right, on books simulated from the French holdout. Prints Markdown.

python benchmarks/verdicts.py fremtpl2_holdout.parquet [BOOKS] [decisions|level|coverage|pooling ...]
"""

import sys
from collections.abc import Callable
from unittest.mock import patch

import numpy as np
import pandas as pd
from rough_books import REGION, French, frailty, undersampled

import riskrank as rr
from riskrank.measures.catalogue import catalogue
from riskrank.validation import run

PREMIUM = {"target": "pure-premium", "loss": "loss", "exposure": "exposure"}
FREQUENCY = {"target": "frequency", "claims": "claims", "exposure": "exposure"}
SEVERITY = {"target": "severity", "loss": "loss", "claims": "claims"}
TIED = ["tied_a", "tied_b"]
WHOLE, HALF, SMALL = 271_773, 135_886, 40_000
DECIDING_MEASURES = ("lorenz_gini", "pooled_gini", "expected_gini", "actual_to_expected", "deviance")
DECIDING_EXHIBITS = ("ranking", "verdicts", "comparisons", "calibration", "segments", "large_losses")
CHECKED_BOOKS = 3

Trial = Callable[[np.random.Generator], object]


def decide(book: pd.DataFrame, **options) -> tuple[str | None, set[str]]:
    """The verdict's code, and the regions whose A/E is flagged for the last model."""
    result = rr.validate(book, **options).to_dict()
    regions = [*result["models"].values()][-1].get("segments", {}).get("region", {})
    code = result["verdicts"][0]["code"] if result["verdicts"] else None
    return code, {name for name, part in regions.items() if "level" in part["flags"]}


def shares(trial: Trial, books: int) -> np.ndarray:
    return 100 * np.mean([trial(np.random.default_rng(seed)) for seed in range(books)], axis=0)


def quick_shares(trial: Trial, books: int) -> np.ndarray:
    """With only the measures and exhibits that a decision reads, which the first books show to change nothing."""
    in_full = [trial(np.random.default_rng(seed)) for seed in range(CHECKED_BOOKS)]
    measures = {name: catalogue()[name] for name in DECIDING_MEASURES}
    exhibits = [kind for kind in run.EXHIBITS if kind.key() in DECIDING_EXHIBITS]
    with patch.dict(catalogue(), measures, clear=True), patch.object(run, "EXHIBITS", exhibits):
        assert in_full == [trial(np.random.default_rng(seed)) for seed in range(CHECKED_BOOKS)]
        return shares(trial, books)


def show(name: str, *figures: float) -> None:
    print(f"| {name} | {' | '.join(f'{figure:.1f}' for figure in figures)} |", flush=True)


def has_winner(code: str | None) -> bool:
    return str(code).startswith(("better", "worse"))


def decisions(french: French, books: int) -> None:
    def better(rows):
        return lambda random: str(
            decide(rows.assign(loss=french.losses(rows, random)), **PREMIUM, predicted=["glm", "true"])[0]
        ).startswith("better")

    def region(rows):
        return lambda random: (
            REGION
            in decide(rows.assign(loss=french.losses(rows, random)), **PREMIUM, predicted="low_region", by="region")[1]
        )

    print("| Found | Whole book | Half |\n|---|--:|--:|")
    for name, trial in {"the better model": better, "a region predicted at 0.7": region}.items():
        show(name, *(quick_shares(trial(french.rows(count)), books) for count in (WHOLE, HALF)))


def level(french: French, books: int) -> None:
    print("| Claims | Called too high | Called too low | 95% interval covers |\n|--:|--:|--:|--:|")
    for claims in (100, 500, 2500, 10_000):
        rows = french.rows(round(claims * WHOLE / 10_660))

        def trial(random, rows=rows):
            data = rr.actual_to_expected, french.losses(rows, random), rows.true
            strict, usual = (rr.interval(*data, exposure=rows.exposure, level=each) for each in (0.99, 0.95))
            return strict.high < 1, strict.low > 1, usual.low <= 1 <= usual.high

        show(f"{claims:,}", *shares(trial, books))


def coverage(french: French, books: int) -> None:
    def premiums(random):
        rows = french.rows(SMALL)
        return rows.assign(loss=french.losses(rows, random))

    scenarios = {
        "Poisson counts": (french.counts, FREQUENCY),
        "counts with dispersion 2": (lambda random: french.counts(random, dispersion=2), FREQUENCY),
        "counts with fleets": (french.fleets, FREQUENCY),
        "counts, claim-free rows undersampled": (
            lambda random: undersampled(french.counts(random), "claims", random),
            FREQUENCY | {"weight": "weight"},
        ),
        "severity, gamma sizes": (lambda random: french.severities(random, random.gamma(2, 0.5, 1200)), SEVERITY),
        "severity, French sizes": (
            lambda random: french.severities(random, random.choice(french.sizes, 2500) / french.sizes.mean()),
            SEVERITY,
        ),
        "shares": (french.shares, {"target": "lgd", "outcome": "lgd"}),
        "pure premium, capped at 99%": (premiums, PREMIUM | {"cap": "99%"}),
    }
    print("| Book | A/E covers | Bands cover | True model warned of |\n|---|--:|--:|--:|")
    for name, (simulate, options) in scenarios.items():

        def trial(random, simulate=simulate, options=options):
            result = rr.validate(simulate(random), **options, predicted="true", by="region").to_dict()
            whole, bands = result["models"]["true"]["measures"]["actual_to_expected"], result["models"]["true"]["lift"]
            held = [band["actual_to_expected_low"] <= 1 <= band["actual_to_expected_high"] for band in bands]
            warned = [each["code"] for each in result["findings"] if each["model"] and each["severity"] != "note"]
            return whole["low"] <= 1 <= whole["high"], np.mean(held), bool(warned)

        show(name, *shares(trial, books))


def pooling(french: French, books: int) -> None:
    rows = french.rows(SMALL)

    def losses(random, rows=rows, **more):
        return rows.assign(loss=french.losses(rows, random, **more))

    def recoveries(random):
        book = losses(random)
        return book.assign(loss=book.loss * np.where(random.random(SMALL) < 0.1, -0.3, 1) / 0.87)

    def clusters(random):
        book = rows.loc[rows.index[: SMALL // 4].repeat(4)].rename_axis("policy").reset_index()
        return losses(random, book, frailty=frailty(random, 4, SMALL // 4).repeat(4))

    def only_fleets(random):
        book = rows[:1000].assign(exposure=np.random.default_rng(0).lognormal(2.5, 1, 1000))
        return losses(random, book)

    scenarios = {
        "common sizes": (losses, PREMIUM),
        "weights": (lambda random: undersampled(losses(random), "loss", random), PREMIUM | {"weight": "weight"}),
        "clusters of four rows": (clusters, PREMIUM | {"cluster": "policy"}),
        "a tenth are recoveries": (recoveries, PREMIUM),
        "only fleets": (only_fleets, PREMIUM | {"rows": "policies"}),
        "severity, French sizes": (
            lambda random: french.severities(random, random.choice(french.sizes, 2500) / french.sizes.mean()),
            SEVERITY,
        ),
        "giants follow the prediction": (
            lambda random: losses(random, giant_odds=rows.true / rows.true.mean()),
            PREMIUM,
        ),
        "giants twice as likely in one region": (
            lambda random: losses(random, giant_odds=np.where(rows.region == REGION, 2, 1)),
            PREMIUM,
        ),
        "giants follow the models' ratio": (
            lambda random: losses(random, giant_odds=rows.tied_a / rows.tied_b),
            PREMIUM,
        ),
    }
    print("| Book | Winner named in a tie | A region flagged |\n|---|--:|--:|")
    for name, (simulate, options) in scenarios.items():

        def trial(random, simulate=simulate, options=options):
            code, regions = decide(simulate(random), **options, predicted=TIED, by="region")
            return has_winner(code), bool(regions)

        show(name, *quick_shares(trial, books))


if __name__ == "__main__":
    tables = {each.__name__: each for each in (decisions, level, coverage, pooling)}
    holdout, books = French(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 1000
    for table in sys.argv[3:] or tables:
        tables[table](holdout, books)
        print()
