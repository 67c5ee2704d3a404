"""The answer in plain sentences: for each challenger against the champion, and for the validation as a whole."""

import math
from collections.abc import Collection

from riskrank.validation.figures import Figure
from riskrank.validation.phrases import Result, comparison_of, gini_name, measure_of, shown, too_low_or_high

ALPHA = 0.05
LEAST_LEVEL_LEAD = 0.05
"""How much nearer to 1 one model's A/E must be, as a log ratio, to count in its favour."""
_MOST_SENTENCES = 2

Verdict = tuple[str, str]
"""A code and a sentence."""


def verdicts_of(result: Result, off_level: Collection[str]) -> list[dict[str, str]]:
    champion, *challengers = result["models"]
    found = [(model, *_Contest(result, model, champion, off_level).verdict()) for model in challengers]
    return [{"model": model, "against": champion, "code": code, "message": message} for model, code, message in found]


class _Contest:
    """``ranks``, ``fits`` and ``level`` are 1 where the model clearly leads, -1 where the champion does, or else 0."""

    def __init__(self, result: Result, model: str, champion: str, off_level: Collection[str]) -> None:
        self.model, self.champion, self.off_level = model, champion, off_level
        score = "log_loss" if result["target"] == "event" else "deviance"
        self.score = score.replace("_", " ")
        self.gini, self.fit = (comparison_of(result, model, name) for name in (result["basis"]["ranking"], score))
        self.ratios = {name: measure_of(result, name, "actual_to_expected")["value"] for name in (model, champion)}
        self.ranks, self.fits, self.level = _clear_sign(self.gini), -_clear_sign(self.fit), self._level_lead()
        self.leader, self.other = (model, champion)[:: 1 if (self.ranks or self.fits or self.level) > 0 else -1]
        has_gini = self.gini["value"] is not None
        self.gap = f"{gini_name(result)} {shown(self.gini, sign='+')}" if has_gini else "no Gini"

    def verdict(self) -> Verdict:
        if self.gini["p"] is None and self.fit["p"] is None:
            return self._no_verdict(f"cannot be tested. {self.gini['reason'].removesuffix('.')}")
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
        also = "" if self.fit["value"] is None else f" or in {self.score}"
        if any(each["p"] is not None and each["p"] < ALPHA for each in (self.gini, self.fit)):
            also += ", after allowing for the number of challengers"
        return self._no_verdict(f"do not clearly differ in ranking ({self.gap}){also}")

    def _on_ranking(self) -> Verdict:
        """A clear lead in ranking wins only if level and fit do not speak against it."""
        direction = "better" if self.ranks > 0 else "worse"
        lead = f"{self.model} ranks {direction} than {self.champion} ({self.gap})"
        outweighed = self.other not in self.off_level or self.ranks in (-self.level, -self.fits)
        if self.leader in self.off_level and outweighed:
            fault = f"is off level (A/E {self.ratios[self.leader]:.2f})."
            if self.ranks > 0:
                return "ranks_better_off_level", f"{lead} but {fault}"
            return "ranks_worse_better_level", f"{lead}, but {self.champion} {fault}"
        if self.fit["value"] is None:
            return f"ranks_{direction}", f"{lead}. Their {self.score} cannot be compared, so no winner is named."
        change = f"its {self.score} is {'lower' if self.fit['value'] < 0 else 'higher'}"
        if self.fit["value"] * self.ranks >= 0:
            return "mixed", f"{lead} but {change}, so neither wins."
        doubt = "" if self.fits else ", though not clearly"
        return self._decided(f"it ranks {direction} ({self.gap}) and {change}{doubt}")

    def _decided(self, evidence: str) -> Verdict:
        code = "better" if self.leader == self.model else "worse"
        return code, f"{self.model} is {code} than {self.champion}: {evidence}."

    def _no_verdict(self, reason: str) -> Verdict:
        return "cannot_tell", f"We cannot tell them apart: {self.model} and {self.champion} {reason}."

    def _level_lead(self) -> int:
        """One model leads if the other is off level and it is itself markedly nearer to 1."""
        if not all(ratio is not None and ratio > 0 for ratio in self.ratios.values()):
            return 0
        lead = abs(math.log(self.ratios[self.champion])) - abs(math.log(self.ratios[self.model]))
        behind = self.champion if lead > 0 else self.model
        return int(math.copysign(abs(lead) >= LEAST_LEVEL_LEAD and behind in self.off_level, lead))


def _clear_sign(comparison: Figure) -> int:
    p = comparison["p_adjusted"]
    return 0 if p is None or p >= ALPHA else 1 if comparison["value"] > 0 else -1


def summary_of(result: Result, off_level: Collection[str]) -> str:
    champion, verdicts = next(iter(result["models"])), result["verdicts"]
    if measure_of(result, champion)["value"] is None:
        return f"The ranking cannot be judged. {measure_of(result, champion)['reason']}"
    opening = f"{champion} {_ranking_words(result, champion)}; {_level_words(result, champion, champion in off_level)}."
    if len(verdicts) <= _MOST_SENTENCES:
        return " ".join([opening, *(verdict["message"] for verdict in verdicts)])
    if winners := ", ".join(verdict["model"] for verdict in verdicts if verdict["code"] == "better"):
        return f"{opening} Of its {len(verdicts)} challengers, these are better: {winners}."
    return f"{opening} None of its {len(verdicts)} challengers is clearly better."


def _ranking_words(result: Result, model: str) -> str:
    gini = measure_of(result, model)
    if gini["low"] is None:
        return f"scores {shown(gini)} on the {gini_name(result)}, with no interval"
    words = "ranks risk" if gini["low"] > 0 else "runs backward" if gini["high"] < 0 else "does not clearly rank risk"
    return f"{words} ({gini_name(result)} {shown(gini)})"


def _level_words(result: Result, model: str, is_off: bool) -> str:
    level = measure_of(result, model, "actual_to_expected")
    if level["value"] is None:
        return "it states no rate, so its level is not judged"
    if is_off:
        words = f"its predictions are {too_low_or_high(level)}"
    elif level["low"] is None:
        words = "its level cannot be tested"
    elif level["low"] <= 1 <= level["high"]:
        words = "its level is not clearly off"
    else:
        words = f"its predictions may be {'somewhat ' * (abs(level['value'] - 1) < 0.1)}{too_low_or_high(level)}"
    return f"{words} (A/E {shown(level, 2)})"
