"""The answer in plain sentences: for each challenger against the champion, and for the validation as a whole."""

import math
from collections.abc import Iterator
from typing import Literal, Self

from riskrank.exhibits.calibration import Calibration, too_low_or_high
from riskrank.exhibits.common.exhibit import Exhibit
from riskrank.exhibits.common.findings import in_words
from riskrank.exhibits.common.result import Result
from riskrank.exhibits.common.view import LEVEL, View
from riskrank.exhibits.comparisons import Comparisons, Gain, comparison_section
from riskrank.exhibits.ranking import Ranking
from riskrank.portfolio import thresholds
from riskrank.portfolio.portfolio import Portfolio
from riskrank.records import Record
from riskrank.report.blocks import Remark, Remarks, Section, Tone

Code = Literal[
    "better",
    "worse",
    "ranks_better",
    "ranks_worse",
    "ranks_better_off_level",
    "ranks_worse_better_level",
    "mixed",
    "cannot_tell",
]
STANDINGS: dict[Code, tuple[str, Tone]] = {
    "better": ("Better", "good"),
    "worse": ("Worse", "problem"),
    "ranks_better": ("Ranks better", "good"),
    "ranks_worse": ("Ranks worse", "problem"),
    "ranks_better_off_level": ("Ranks better, off level", "warning"),
    "ranks_worse_better_level": ("Ranks worse, better level", "warning"),
    "mixed": ("Mixed", "warning"),
    "cannot_tell": ("Cannot tell apart", "note"),
}
_MOST_SENTENCES = 2


class Standing(Record):
    """Of a challenger against the champion."""

    model: str
    against: str
    code: Code
    message: str


class Verdicts(Exhibit):
    place = 200
    needs = ()

    verdict: str
    verdicts: list[Standing]
    adopt: str | None = None
    """The model to use, where the evidence names one."""

    @classmethod
    def compute(cls, portfolio: Portfolio, result: Result) -> Self:
        challengers = result.models[1:] if Comparisons in result else ()
        standings = [Standing(model, result.champion, *_Contest(result, model).decide()) for model in challengers]
        own = _summary(result, standings) if Ranking in result else None
        others = [result[kind].sentence(result) for kind in result.kinds if kind.sentence is not Exhibit.sentence]
        return cls(" ".join(filter(None, [own, *others])), standings)

    def sections(self, view: View) -> Iterator[Section]:
        if remarks := [Remark(*STANDINGS[each.code], each.message) for each in self.verdicts]:
            yield comparison_section(Remarks("Verdict on each challenger", remarks))


class _Contest:
    """``ranks``, ``fits`` and ``level`` are 1 where the model clearly leads, -1 where the champion does, or else 0."""

    def __init__(self, result: Result, model: str) -> None:
        self.model, self.champion, self.off_level = model, result.champion, result[Calibration].off_level
        score = result.target.scores[0]
        self.score = score.replace("_", " ")
        self.gini, self.fit = (result[Comparisons].gain(model, name) for name in (result.ranking, score))
        self.ratios = {name: result[Ranking].measures[name][LEVEL].value or 0.0 for name in (model, self.champion)}
        self.ranks, self.fits, self.level = _clear_sign(self.gini), -_clear_sign(self.fit), self._level_lead()
        model_leads = (self.ranks or self.fits or self.level) > 0
        self.leader, self.other = (model, self.champion) if model_leads else (self.champion, model)
        has_gini = self.gini.value is not None
        self.gap = f"{result.ranking_words} {in_words(self.gini, sign='+')}" if has_gini else "no Gini"

    def decide(self) -> tuple[Code, str]:
        if self.gini.p is None and self.fit.p is None:
            return self._undecided(f"cannot be tested. {str(self.gini.reason).removesuffix('.')}")
        if self.ranks:
            return self._on_ranking()
        if self.fits and self.fits == -self.level:
            fault = f"{self.leader} has the lower {self.score} but is off level (A/E {self.ratios[self.leader]:.2f})"
            return "mixed", f"{fault}, and neither clearly ranks better ({self.gap})."
        if self.fits:
            change = f"its {self.score} is clearly {'lower' if self.fits > 0 else 'higher'}"
            return self._decided(f"{change}, though their ranking is not clearly different ({self.gap})")
        if self.level and self.leader not in self.off_level:
            ratios = f"A/E {self.ratios[self.other]:.2f} against {self.ratios[self.leader]:.2f}"
            return self._decided(f"they rank alike ({self.gap}), but {self.other} is off level ({ratios})")
        if self.level:
            return "mixed", f"{self.model} and {self.champion} rank alike ({self.gap}), and both are off level."
        also = "" if self.fit.value is None else f" or in {self.score}"
        if any(each.p is not None and each.p < thresholds.CLEAR_DIFFERENCE.alpha for each in (self.gini, self.fit)):
            also += ", after allowing for the number of challengers"
        return self._undecided(f"do not clearly differ in ranking ({self.gap}){also}")

    def _on_ranking(self) -> tuple[Code, str]:
        """A clear lead in ranking wins only if level and fit do not speak against it."""
        direction = "better" if self.ranks > 0 else "worse"
        lead = f"{self.model} ranks {direction} than {self.champion} ({self.gap})"
        outweighed = self.other not in self.off_level or self.ranks in (-self.level, -self.fits)
        if self.leader in self.off_level and outweighed:
            fault = f"is off level (A/E {self.ratios[self.leader]:.2f})."
            if self.ranks > 0:
                return "ranks_better_off_level", f"{lead} but {fault}"
            return "ranks_worse_better_level", f"{lead}, but {self.champion} {fault}"
        if self.fit.value is None:
            code: Code = "ranks_better" if self.ranks > 0 else "ranks_worse"
            return code, f"{lead}. Their {self.score} cannot be compared, so no winner is named."
        change = f"its {self.score} is {'lower' if self.fit.value < 0 else 'higher'}"
        if self.fit.value * self.ranks >= 0:
            return "mixed", f"{lead} but {change}, so neither wins."
        doubt = "" if self.fits else ", though not clearly"
        return self._decided(f"it ranks {direction} ({self.gap}) and {change}{doubt}")

    def _decided(self, evidence: str) -> tuple[Code, str]:
        code: Code = "better" if self.leader == self.model else "worse"
        return code, f"{self.model} is {code} than {self.champion}: {evidence}."

    def _undecided(self, reason: str) -> tuple[Code, str]:
        return "cannot_tell", f"We cannot tell them apart: {self.model} and {self.champion} {reason}."

    def _level_lead(self) -> int:
        """One model leads if the other is off level and it is itself markedly nearer to 1."""
        if min(self.ratios.values()) <= 0:
            return 0
        lead = abs(math.log(self.ratios[self.champion])) - abs(math.log(self.ratios[self.model]))
        behind = self.champion if lead > 0 else self.model
        if abs(lead) < thresholds.LEVEL_LEAD.least or behind not in self.off_level:
            return 0
        return 1 if lead > 0 else -1


def _clear_sign(gain: Gain) -> int:
    if gain.value is None or gain.p_adjusted is None or gain.p_adjusted >= thresholds.CLEAR_DIFFERENCE.alpha:
        return 0
    return 1 if gain.value > 0 else -1


def _summary(result: Result, standings: list[Standing]) -> str:
    champion = result.champion
    gini = result[Ranking].measures[champion][result.ranking]
    if gini.value is None:
        return f"The ranking cannot be judged. {gini.reason}"
    opening = f"{champion} {_ranking_words(result, champion)}; {_level_words(result, champion)}."
    if len(standings) <= _MOST_SENTENCES:
        return " ".join([opening, *(each.message for each in standings)])
    if winners := ", ".join(each.model for each in standings if each.code == "better"):
        return f"{opening} Of its {len(standings)} challengers, these are better: {winners}."
    return f"{opening} None of its {len(standings)} challengers is clearly better."


def _ranking_words(result: Result, model: str) -> str:
    gini = result[Ranking].measures[model][result.ranking]
    if gini.low is None or gini.high is None:
        return f"scores {in_words(gini)} on the {result.ranking_words}, with no interval"
    words = "ranks risk" if gini.low > 0 else "runs backward" if gini.high < 0 else "does not clearly rank risk"
    return f"{words} ({result.ranking_words} {in_words(gini)})"


def _level_words(result: Result, model: str) -> str:
    level = result[Ranking].measures[model][LEVEL]
    if level.value is None:
        return "it states no rate, so its level is not judged"
    if model in result[Calibration].off_level:
        words = f"its predictions are {too_low_or_high(level)}"
    elif level.low is None or level.high is None:
        words = "its level cannot be tested"
    elif level.low <= 1 <= level.high:
        words = "its level is not clearly off"
    else:
        somewhat = "somewhat " if abs(level.value - 1) < 0.1 else ""
        words = f"its predictions may be {somewhat}{too_low_or_high(level)}"
    return f"{words} (A/E {in_words(level, 2)})"
