"""The answer in plain sentences: which model to adopt, and how each challenger stands against the champion."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Self

import numpy as np

from riskrank.exhibits.calibration import Calibration, too_low_or_high
from riskrank.exhibits.common.contest import Code as Code
from riskrank.exhibits.common.contest import Contest, Lead
from riskrank.exhibits.common.exhibit import Exhibit
from riskrank.exhibits.common.findings import first_few, in_words
from riskrank.exhibits.common.result import Result
from riskrank.exhibits.common.tables import ResultTable, row_of
from riskrank.exhibits.common.view import LEVEL, View
from riskrank.exhibits.comparisons import Comparisons, Gain, comparison_section, gains_over
from riskrank.exhibits.large_losses import LargeLosses
from riskrank.exhibits.ranking import Ranking
from riskrank.measures.catalogue import catalogue
from riskrank.measures.pooled import POOLED_GINI
from riskrank.measures.scores import costs_in, score_named
from riskrank.portfolio.judged import judged_losses
from riskrank.portfolio.portfolio import Portfolio
from riskrank.ranking.rows import Batch, Floats
from riskrank.records import Record
from riskrank.report.blocks import Remark, Remarks, Section, Tone

STANDINGS: dict[Code, tuple[str, Tone]] = {
    "better": ("Better", "good"),
    "worse": ("Worse", "problem"),
    "better_pooled": ("Better, pooled", "good"),
    "worse_pooled": ("Worse, pooled", "problem"),
    "ranks_better": ("Ranks better", "good"),
    "ranks_worse": ("Ranks worse", "problem"),
    "ranks_better_off_level": ("Ranks better, worse A/E", "warning"),
    "ranks_worse_better_level": ("Ranks worse, better A/E", "warning"),
    "mixed": ("Mixed", "warning"),
    "cannot_tell": ("Cannot tell apart", "note"),
}
_WINS, _LOSSES = ("better", "better_pooled"), ("worse", "worse_pooled", "ranks_worse")


class Standing(Record):
    model: str
    against: str
    code: Code
    message: str


class Verdicts(Exhibit):
    needs = ()

    verdict: str
    verdicts: list[Standing]
    """Of each challenger against the champion."""
    adopt: str | None = None
    """The model to use, where the evidence names one."""
    against_best: list[Standing] = []
    """Of the other challengers against the one to adopt."""

    @classmethod
    def compute(cls, portfolio: Portfolio, result: Result) -> Self:
        if Comparisons not in result:
            return cls(_described(result, result.champion) if Ranking in result else "", [])._with_others(result)
        costs = _costs_as_given(portfolio)
        standings = _standings(result, result[Comparisons].comparisons, costs)
        winners = [each.model for each in standings if each.code in _WINS]
        adopt = min(winners, key=lambda model: costs.get(model, np.inf), default=None)
        against_best = _standings(result, _gains_over_best(portfolio, adopt), costs) if adopt else []
        if all(each.code in _LOSSES for each in standings):
            adopt = result.champion
        sentences = _decision(result, standings, against_best, adopt), _described(result, adopt or result.champion)
        return cls(" ".join(sentences), standings, adopt, against_best)._with_others(result)

    def _with_others(self, result: Result) -> Self:
        """Their sentences may speak of the model to adopt, so they see this exhibit as it stands."""
        so_far = replace(result, make=lambda kind: self if kind is type(self) else result[kind], _made={})
        # What a report shows first is said last, so that a monitoring run ends with its decision.
        kinds = [kind for kind in reversed(result.kinds) if kind.sentence is not Exhibit.sentence]
        others = [result[kind].sentence(so_far) for kind in kinds]
        return self.replace(verdict=" ".join(filter(None, [self.verdict, *others])))

    def sections(self, view: View) -> Iterator[Section]:
        for title, standings in (
            ("Verdict on each challenger", self.verdicts),
            (f"The other challengers against {self.adopt}", self.against_best),
        ):
            if remarks := [Remark(*STANDINGS[each.code], each.message) for each in standings]:
                yield comparison_section(Remarks(title, remarks, is_detail=len(view.result.models) == 2))

    def tables(self, view: View) -> dict[str, ResultTable]:
        return {
            "verdicts": ResultTable(map(row_of, self.verdicts)),
            "against_best": ResultTable(map(row_of, self.against_best)),
        }


def _costs_as_given(portfolio: Portfolio) -> dict[str, float]:
    """Each model's total score, unscaled. Capped losses are loaded to the total on which level is judged."""
    study, models = portfolio.whole.study, portfolio.rated_models
    score = score_named(portfolio.target.scores[0], portfolio.conventions.power)
    if portfolio.target.is_money and (judged := judged_losses(portfolio)).total > 0:
        actual, exposure, keys = judged.column, portfolio.conventions.rated[1], [model.key for model in models]
        load = study.ledger[0][0] / judged.total

        def terms(batch: Batch) -> list[Floats]:
            loaded = load * batch[actual]
            return [score.costs(loaded, batch[exposure], batch[key]) for key in keys]

        costs = portfolio.sums([actual, exposure, *keys], terms).ravel().tolist() if keys else []
    else:
        costs = [float(costs_in(study, model.key, score).cost[0]) for model in models]
    return {model.name: cost for model, cost in zip(models, costs, strict=True) if np.isfinite(cost)}


def _gains_over_best(portfolio: Portfolio, name: str) -> list[Gain]:
    (best,) = (model for model in portfolio.models if model.name == name)
    rest, target = [model for model in portfolio.models[1:] if model != best], portfolio.target
    measures = [catalogue()[target.ranking], catalogue()[target.scores[0]], *([POOLED_GINI] if target.is_money else [])]
    pairs = [(model.key, best.key, each) for model in rest for each in measures if not portfolio.withheld(model, each)]
    if pairs:
        portfolio.whole.compare_also(pairs)
    return gains_over(portfolio, best, rest, measures)


def _standings(result: Result, gains: Sequence[Gain], costs: Mapping[str, float]) -> list[Standing]:
    score, tail = result.target.scores[0], result[LargeLosses].large_losses
    ratios = {model: own[LEVEL].value or 0.0 for model, own in result[Ranking].measures.items()}
    words = {result.ranking: result.ranking_words, score: score.replace("_", " "), POOLED_GINI.name: "pooled Gini"}
    standings = []
    for model, against in dict.fromkeys((gain.model, gain.against) for gain in gains):
        leads = {
            gain.measure: Lead(words[gain.measure], gain, gain.p_adjusted)
            for gain in gains
            if gain.model == model and gain.measure in words
        }
        pooled = leads.get(POOLED_GINI.name)
        contest = Contest(
            model,
            against,
            gini=leads[result.ranking],
            pooled=pooled if pooled and pooled.p is not None else None,
            fit=leads[score],
            fit_as_given=costs[model] - costs[against] if model in costs and against in costs else None,
            ratios=ratios,
            off_level=result[Calibration].off_level,
            is_capped=bool(tail and tail.cap),
            size_trend=tail.gain_size_trend.get(model, 0.0) if tail and against == result.champion else 0.0,
        )
        standings.append(Standing(model, against, *contest.decide()))
    return standings


def _decision(result: Result, standings: list[Standing], against_best: list[Standing], adopt: str | None) -> str:
    """The decision, and then the one comparison that it rests on most."""
    champion, count = result.champion, len(standings)
    if adopt == champion:
        return f"Keep {champion}. " + (standings[0].message if count == 1 else f"All {count} challengers are worse.")
    by_model = {each.model: each for each in standings}
    if adopt:
        close = [
            each.model for each in against_best if each.code not in _LOSSES and by_model[each.model].code not in _LOSSES
        ]
        best = "" if count == 1 else f", the best of {count} challengers"
        if close:
            best = f", which fits best, though it is not clearly better than {first_few(close)}"
        return f"Adopt {adopt}{best}. {by_model[adopt].message}"
    open_ones = [each for each in standings if each.code not in _LOSSES]
    nearest = max(open_ones, key=lambda each: result[Ranking].deciding(result, each.model)[0].value or 0.0)
    opening = f"Keep {champion} for now"
    if nearest.code == "ranks_better":
        opening = f"For ranking alone, prefer {nearest.model}"
    elif count > 1:
        alike = [each.model for each in open_ones if each.code == "cannot_tell"]
        opening += f": none of its {count} challengers is clearly better"
        opening += f", and {first_few(alike)} cannot be told from it" if len(alike) > 1 else ""
    return f"{opening}. {nearest.message}"


def _described(result: Result, model: str) -> str:
    """How one model ranks, and the A/E of all of them."""
    measures = result[Ranking].measures
    gini, words = result[Ranking].deciding(result, model)
    if gini.value is None:
        return f"The ranking cannot be judged. {gini.reason}"
    if gini.low is None or gini.high is None:
        ranking = f"scores {in_words(gini)} on the {words}, with no interval"
    else:
        ranks = "ranks risk" if gini.low > 0 else "runs backward" if gini.high < 0 else "does not clearly rank risk"
        ranking = f"{ranks} ({words} {in_words(gini)})"
    levels = [
        f"{level.value:.2f} for {name}"
        + (f" ({too_low_or_high(level)})" if name in result[Calibration].off_level else "")
        for name, own in measures.items()
        if name != model and (level := own[LEVEL]).value is not None
    ]
    return f"{model} {ranking}; {_level_words(result, model)}." + (f" A/E is {', '.join(levels)}." if levels else "")


def _level_words(result: Result, model: str) -> str:
    level = result[Ranking].measures[model][LEVEL]
    if level.value is None:
        return "it states no rate, so its level is not judged"
    if model in result[Calibration].off_level:
        words = f"its predictions are {too_low_or_high(level)}"
        words += " for the events observed" if result.target.is_events and not result.settings.correlation else ""
    elif level.low is None or level.high is None:
        words = "its level cannot be tested"
    elif level.low <= 1 <= level.high:
        words = "its predictions are not clearly too high or too low"
    elif result[Calibration].is_a_swing(model):
        words = "its level is within the swing of one year"
    else:
        somewhat = "somewhat " if abs(level.value - 1) < 0.1 else ""
        words = f"its predictions may be {somewhat}{too_low_or_high(level)}"
    return f"{words} (A/E {in_words(level, 2)})"
