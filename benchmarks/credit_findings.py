"""How often each finding of a credit review is raised, on simulated books. Prints a Markdown table.

python benchmarks/credit_findings.py [BOOKS]

The books are simulated as counts and sums, and judged by the functions that a validation hands its own sums to.
"""

import sys
from functools import cache

import numpy as np
from scipy.special import ndtr, ndtri

import riskrank as rr
from riskrank.exhibits.credit.backtests import is_below
from riskrank.exhibits.credit.pools import tested_pools
from riskrank.exhibits.credit.rating import Grade, GradeSums, tested_grades
from riskrank.exhibits.default_history import long_run_findings, tested_history
from riskrank.exhibits.migration import tested_moves
from riskrank.exhibits.rating_scale import inversions_among, tested_concentration
from riskrank.measures import credit
from riskrank.portfolio.portfolio import Model
from riskrank.portfolio.thresholds import ADJUSTED_TEST

PDS = np.geomspace(0.0003, 0.2, 12)
OBLIGORS = np.array([300, 600, 1200, 2000, 2800, 3200, 3200, 2800, 2000, 1200, 500, 200], float)
GRADES = [f"G{at}" for at in range(1, 13)]
MODEL = Model("model", "model")
RHO = 0.12
random = np.random.default_rng(0)


def defaults_of(obligors, pds, rho=0.0, years=1):
    """Grades by years."""
    pd_of_year = ndtr((ndtri(pds)[:, None] - np.sqrt(rho) * random.normal(size=years)) / np.sqrt(1 - rho))
    return random.binomial(obligors.astype(int)[:, None], pd_of_year).astype(float)


def grade_flag(obligors=OBLIGORS, pds=PDS, times=1.0, rho=0.0, correlation=None):
    counts = obligors, defaults_of(obligors, pds * times, rho)[:, 0], pds
    correlated_p = credit.correlated_p(*counts, correlation) if correlation else None
    return any(grade.is_too_low for grade in tested_grades(Grade, counts, correlated_p, grade=GRADES))


def history(years, times=1.0, correlation=None):
    defaults, obligors = defaults_of(OBLIGORS, PDS * times, RHO, years), np.outer(OBLIGORS, np.ones(years))
    nothing, pds = 0 * obligors, PDS[:, None]
    predicted, sensitivity = obligors * pds, obligors * credit.sensitivity_of(pds)
    sums = GradeSums(obligors, defaults, nothing, nothing, predicted, sensitivity, nothing, nothing)
    return tested_history(MODEL, sums, GRADES, [str(2000 + year) for year in range(years)], correlation)


def long_run_flag(years, times=1.0):
    return any(finding.severity == "warning" for finding in long_run_findings("model", history(years, times)))


def inversion_flag(pds):
    return bool(inversions_among(GRADES, np.array([OBLIGORS, defaults_of(OBLIGORS, pds)[:, 0]]), np.arange(12.0)))


def migration_flag(size, decay, jump=0.0):
    chances = decay ** np.abs(np.arange(12) - np.arange(12)[:, None])
    chances[5, 9] += jump * chances[5].sum()
    counts = random.multinomial((size * OBLIGORS).astype(int), chances / chances.sum(axis=1, keepdims=True))
    return any(move.flagged for move in tested_moves(GRADES, GRADES, counts.astype(float)))


def concentration_flag(fullest, obligors=2000, *, plain=False):
    shares = OBLIGORS * np.where(np.arange(12) == 5, fullest, 1)
    before, after = (random.multinomial(obligors, each / each.sum()) for each in (OBLIGORS, shares))
    found = tested_concentration(after, lambda: before)
    return found.test.fails if plain else found.has_risen


def lgd_flag(size, more=0.0, *, plain=False):
    """Five pools whose losses are mostly nil or total."""
    estimated = np.array([[0.1], [0.3], [0.5], [0.7], [0.9]]).repeat(size, axis=1)
    realised = random.beta((estimated + more) / 2, (1 - estimated - more) / 2)
    excess, nothing = realised - estimated, 0 * estimated
    totals = np.sum([nothing + 1, estimated, realised, excess, excess**2, nothing, nothing, nothing], axis=2)
    pools = tested_pools(GRADES[:5], totals, has_balance=False)
    (whole,) = tested_pools(["all"], totals.sum(axis=1, keepdims=True), has_balance=False)
    if plain:
        return any(is_below(pool.p, ADJUSTED_TEST.alpha / 5) for pool in pools)
    return any(pool.status == "red" and pool.is_material for pool in [*pools, whole])


def auc_flag(fall):
    """Against the true AUC of the grades, plus ``fall``."""
    initial = rr.auc((1e6 * OBLIGORS * PDS).round(), PDS, trials=1e6 * OBLIGORS) + fall
    return rr.reference_test(rr.auc, defaults_of(OBLIGORS, PDS)[:, 0], PDS, trials=OBLIGORS, reference=initial).p < 0.05


def facilities(count):
    estimated = random.uniform(0.1, 0.9, count)
    return random.beta(estimated / 2, (1 - estimated) / 2), estimated


@cache
def true_generalised_auc():
    return rr.generalised_auc(*facilities(2_000_000))


def generalised_auc_flag(fall):
    return rr.reference_test(rr.generalised_auc, *facilities(300), reference=true_generalised_auc() + fall).p < 0.05


ONE_GRADE = np.where(np.arange(12) == 8, 1.6, 1)
CASES = {
    "`grade_pd_too_low`": {
        "right PDs": grade_flag,
        "right PDs of 0.03% to 0.4%, 1,000 obligors": lambda: grade_flag(OBLIGORS / 20, np.geomspace(3e-4, 4e-3, 12)),
        "one grade defaults 60% more": lambda: grade_flag(times=ONE_GRADE),
        "right long-run PDs, one year, no `--correlation`": lambda: grade_flag(rho=RHO),
        "the same with `--correlation`": lambda: grade_flag(rho=RHO, correlation=RHO),
        "the same, four times the defaults": lambda: grade_flag(times=4, rho=RHO, correlation=RHO),
    },
    "`grade_period_too_low`": {
        "right long-run PDs, 10 years": lambda: any(cell.is_too_low for cell in history(10, 1, RHO).grades),
    },
    "`long_run_pd_too_low`": {
        "right long-run PDs, 10 years": lambda: long_run_flag(10),
        "twice the defaults, 10 years": lambda: long_run_flag(10, 2),
        "twice the defaults, 20 years": lambda: long_run_flag(20, 2),
    },
    "`below_reference_auc`": {
        "the reference is the true AUC": lambda: auc_flag(0),
        "the AUC has fallen by 0.03": lambda: auc_flag(0.03),
        "the reference is the true generalised AUC, 300 facilities": lambda: generalised_auc_flag(0),
        "that has fallen by 0.05": lambda: generalised_auc_flag(0.05),
    },
    "`grade_inversion`": {
        "every grade has the same rate": lambda: inversion_flag(np.full(12, 0.03)),
        "the ninth and tenth grades swapped": lambda: inversion_flag(PDS[[*range(8), 9, 8, 10, 11]]),
    },
    "`grade_concentration`": {
        "the same shares, 50 obligors": lambda: concentration_flag(1, 50),
        "one grade grows from 16% to 36%, 2,000 obligors": lambda: concentration_flag(3),
        "from 16% to 60%, by the prescribed test alone": lambda: concentration_flag(8, plain=True),
    },
    "`migration_out_of_order`": {
        "every move is equally likely, 1,000 obligors": lambda: migration_flag(0.05, 1.0),
        "3% of one grade fall four grades": lambda: migration_flag(1, 0.2, 0.03),
    },
    "`lgd_too_low`, `pool_lgd_too_low`": {
        "right estimates, 5 pools of 20": lambda: lgd_flag(20),
        "the same by the plain t-test, adjusted": lambda: lgd_flag(20, plain=True),
        "right estimates, 5 pools of 200": lambda: lgd_flag(200),
        "5 points more loss, 5 pools of 200": lambda: lgd_flag(200, 0.05),
    },
}

if __name__ == "__main__":
    books = int(sys.argv[1]) if sys.argv[1:] else 1000
    print("| Finding | Books | Raised |\n|---|---|--:|")
    for finding, cases in CASES.items():
        for at, (case, is_raised) in enumerate(cases.items()):
            share = np.mean([is_raised() for _ in range(books)])
            print(f"| {'' if at else finding} | {case} | {share:.1%} |", flush=True)
