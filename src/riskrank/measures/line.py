"""Calibration slope and intercept: a logistic regression on logit s for events, a Poisson one on log s for counts."""

from collections.abc import Callable
from functools import partial

import numpy as np

from riskrank.inference.measure import Jobs, Measure, Take
from riskrank.inference.study import Conventions, Study
from riskrank.inference.variance import Influence
from riskrank.measures.level import NO_ORDER
from riskrank.ranking.bands import coarsened
from riskrank.ranking.groups import Groups
from riskrank.ranking.levels import WHOLE, Level, unique
from riskrank.ranking.rows import Batch, Floats, Rows

NO_LINE = "No line fits: the predictions are constant, reach the end of their range, or separate the outcomes."
_MOST_STEPS = 200


def expected_of_groups(groups: Groups) -> Floats:
    return groups.key * groups.sums["exposure"]


def coarse_ranking(conventions: Conventions) -> Jobs:
    sums = unique(["actual", "exposure", "expected"], conventions.rated)
    return {"coarse": coarsened(sums).deriving("expected", expected_of_groups)}


def _take_rated_runs(study: Study, _: str) -> Take:
    return Take(coarse_ranking(study.conventions))


def rated_runs(study: Study, key: str) -> Groups:
    """A coarse ranking, less the rows that were never at risk."""
    runs: Groups = study.taken[key]["coarse"]
    actual, exposure = (runs.sums[name] for name in study.conventions.rated)
    kept = exposure > 0
    sums = {"actual": actual[kept], "exposure": exposure[kept], "expected": runs.sums["expected"][kept]}
    return Groups.whole(runs.key[kept], sums)


def _coefficient(name: str, study: Study, key: str) -> Influence:
    rated, is_events = study.conventions.rated, study.conventions.kind == "events"
    fit = partial(_fit_line, study.rows, key, rated, rated_runs(study, key), is_events=is_events)
    line: dict[str, Influence] = study.once(("line", key), fit)
    return line[name]


def _fit_line(rows: Rows, key: str, rated: tuple[str, str], coarse: Groups, *, is_events: bool) -> dict[str, Influence]:
    """Fit by Newton's method, starting from the fit to a coarse ranking so that the rows need few passes."""
    (actual, size), reads = rated, (*rated, key)

    def fitted(line: Floats, batch: Batch) -> tuple[Floats, Floats, Floats]:
        """Each row's link, its mean on the line, and its residual."""
        rate = np.where(batch[size] > 0, batch[key], 0.5)
        link = np.log(rate / (1 - rate) if is_events else rate)
        mean = np.exp(line[0] + line[1] * link)
        if is_events:
            mean = 1 / (1 + 1 / mean)
        return link, mean, batch[actual] - batch[size] * mean

    def terms(line: Floats, batch: Batch) -> list[Floats]:
        """The two scores and the three distinct parts of the information."""
        link, mean, residual = fitted(line, batch)
        weight = batch[size] * (mean * (1 - mean) if is_events else mean)
        return [residual, residual * link, weight, weight * link, weight * link**2]

    with np.errstate(all="ignore"):
        pooled = {size: coarse.sums["exposure"], actual: coarse.sums["actual"]}
        pooled[key] = coarse.sums["expected"] / pooled[size]
        fit = _newton(np.array([0.0, 1.0]), lambda line: np.array(terms(line, pooled)).sum(axis=1))
        fit = fit and _newton(fit[0], lambda line: WHOLE.totals(rows, reads, partial(terms, line))[:, 0])
    if fit is None:
        return dict.fromkeys(("slope", "intercept"), Influence(np.array([np.nan]), NO_LINE))
    line, inverse = fit

    def influence(index: int, batch: Batch, level: Level) -> Floats:
        link, _, residual = fitted(line, batch)
        change: Floats = residual * (inverse[index, 0] + inverse[index, 1] * link)
        return change

    return {
        name: Influence(line[[index]], NO_LINE, reads, partial(influence, index))
        for name, index in (("slope", 1), ("intercept", 0))
    }


def _newton(line: Floats, totals_at: Callable[[Floats], Floats]) -> tuple[Floats, Floats] | None:
    """The solution and the inverse of its information, if there is one."""
    for _ in range(_MOST_STEPS):
        totals = totals_at(line)
        weight, first, second = totals[2:]
        determinant = weight * second - first**2
        if not (np.isfinite(totals).all() and determinant > 1e-12 * weight * second):
            return None
        inverse = np.array([[second, -first], [-first, weight]]) / determinant
        step = inverse @ totals[:2]
        length = np.abs(step).max()
        line = line + step / max(1.0, length)
        if length < 1e-6:  # The error left is about the square of this.
            return line, inverse
    return None


def _of_line(name: str, formula: str) -> Measure:
    influence = partial(_coefficient, name)
    return Measure(
        name,
        f"Calibration {name}",
        formula,
        NO_ORDER,
        influence,
        _take_rated_runs,
        needs_rates=True,
        better=None,
        scale="ratio",
    )


SLOPE = _of_line("slope", "of the outcome on the log rate or log odds; 1 for a right model")
INTERCEPT = _of_line("intercept", "of that line; 0 for a right model")
