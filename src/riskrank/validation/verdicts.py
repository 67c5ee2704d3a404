"""The answer in plain sentences: for each challenger against the champion, and for the validation as a whole."""

import math
from collections.abc import Collection
from typing import Any

from riskrank.validation.figures import Figure

Result = dict[str, Any]

ALPHA = 0.05
LEAST_LEVEL_LEAD = 0.05
"""How much nearer to 1 one model's A/E must be, as a log ratio, to count in its favour."""
_MOST_SENTENCES = 2


def shown(found: Figure, digits: int = 3, sign: str = "") -> str:
    """A figure with its interval, such as "0.465, 95% interval 0.301 to 0.629"."""
    value, low, high = (
        None if found[part] is None else f"{found[part]:{sign}.{digits}f}" for part in ("value", "low", "high")
    )
    return f"{value}, 95% interval {low} to {high}" if low and high else str(value)


def gini_name(result: Result) -> str:
    return "accuracy ratio" if result["target"] == "event" else "Lorenz Gini"


def measure_of(result: Result, model: str, measure: str | None = None) -> Figure:
    found: Figure = result["models"][model]["measures"][measure or result["basis"]["ranking"]]
    return found


def comparison_of(result: Result, model: str, measure: str) -> Figure:
    return next(each for each in result["comparisons"] if each["model"] == model and each["measure"] == measure)


def verdicts_of(result: Result, off_level: Collection[str]) -> list[dict[str, str]]:
    champion, *challengers = result["models"]
    found = [(model, *_judge(result, model, champion, off_level)) for model in challengers]
    return [{"model": model, "against": champion, "code": code, "message": message} for model, code, message in found]


def _sign(comparison: Figure) -> int:
    """1 or -1 for a clear difference, 0 otherwise."""
    p = comparison["p_adjusted"]
    return 0 if p is None or p >= ALPHA else 1 if comparison["value"] > 0 else -1


def _judge(result: Result, model: str, champion: str, off_level: Collection[str]) -> tuple[str, str]:
    score = "log_loss" if result["target"] == "event" else "deviance"
    gini, fit = comparison_of(result, model, result["basis"]["ranking"]), comparison_of(result, model, score)
    score, ranks, fits = score.replace("_", " "), _sign(gini), -_sign(fit)
    if gini["p"] is None and fit["p"] is None:
        return "cannot_tell", f"We cannot tell them apart: {model} and {champion} cannot be tested. {gini['reason']}"
    gap = f"{gini_name(result)} {shown(gini, sign='+')}" if gini["value"] is not None else "no Gini"
    ratios = {name: measure_of(result, name, "actual_to_expected")["value"] for name in (model, champion)}
    level = _level_lead(ratios, model, champion, off_level)
    better, worse = (model, champion) if (ranks or fits or level) > 0 else (champion, model)

    if ranks and better in off_level and (worse not in off_level or ranks in (-level, -fits)):
        code = "ranks_better_off_level" if ranks > 0 else "ranks_worse_better_level"
        whose = "is off level" if ranks > 0 else f"{champion} is off level"
        direction = "better" if ranks > 0 else "worse"
        return code, f"{model} ranks {direction} than {champion} ({gap}) but {whose} (A/E {ratios[better]:.2f})."
    if ranks:
        direction = "better" if ranks > 0 else "worse"
        if fit["value"] is None:
            return (
                f"ranks_{direction}",
                f"{model} ranks {direction} than {champion} ({gap}), but ranking alone names no winner, and their {score} cannot be compared.",
            )
        change = "lower" if fit["value"] < 0 else "higher"
        if fit["value"] * ranks >= 0:
            return (
                "mixed",
                f"{model} ranks {direction} than {champion} ({gap}) but its {score} is {change}, so neither wins.",
            )
        evidence = f"it ranks {direction} ({gap}) and its {score} is {change}{'' if fits else ', though not clearly'}"
    elif fits and fits != -level:
        evidence = f"its {score} is clearly {'lower' if fits > 0 else 'higher'}, though their ranking is not clearly different ({gap})"
    elif fits:
        return (
            "mixed",
            f"{better} has the lower {score} but is off level (A/E {ratios[better]:.2f}), and neither clearly ranks better ({gap}).",
        )
    elif level:
        evidence = (
            f"they rank alike ({gap}), but {worse} is off level (A/E {ratios[worse]:.2f} against {ratios[better]:.2f})"
        )
    else:
        also = "" if fit["value"] is None else f" or in {score}"
        return (
            "cannot_tell",
            f"We cannot tell them apart: {model} and {champion} do not clearly differ in ranking ({gap}){also}.",
        )
    code = "better" if better == model else "worse"
    return code, f"{model} is {code} than {champion}: {evidence}."


def _level_lead(ratios: dict[str, Any], model: str, champion: str, off_level: Collection[str]) -> int:
    """1 if the champion is off level and the model markedly nearer to 1, -1 the other way round."""
    if not (ratios[model] and ratios[champion]):
        return 0
    lead = abs(math.log(ratios[champion])) - abs(math.log(ratios[model]))
    return (lead >= LEAST_LEVEL_LEAD and champion in off_level) - (lead <= -LEAST_LEVEL_LEAD and model in off_level)


def summary_of(result: Result, off_level: Collection[str]) -> str:
    champion, verdicts = next(iter(result["models"])), result["verdicts"]
    if measure_of(result, champion)["value"] is None:
        return f"The ranking cannot be judged. {measure_of(result, champion)['reason']}"
    sentences = [
        f"{champion} {_ranking_words(result, champion)}{_level_words(result, champion, champion in off_level)}."
    ]
    if len(verdicts) <= _MOST_SENTENCES:
        return " ".join(sentences + [verdict["message"] for verdict in verdicts])
    winners = ", ".join(verdict["model"] for verdict in verdicts if verdict["code"] == "better")
    challengers = f"its {len(verdicts)} challengers"
    return f"{sentences[0]} " + (
        f"Of {challengers}, these are better: {winners}." if winners else f"None of {challengers} is clearly better."
    )


def _ranking_words(result: Result, model: str) -> str:
    gini = measure_of(result, model)
    if gini["low"] is None:
        return f"has a {gini_name(result)} of {shown(gini)}".replace("a accuracy", "an accuracy")
    words = (
        "ranks risk" if gini["low"] > 0 else "ranks risk backward" if gini["high"] < 0 else "does not clearly rank risk"
    )
    return f"{words} ({gini_name(result)} {shown(gini)})"


def _level_words(result: Result, model: str, is_off: bool) -> str:
    level = measure_of(result, model, "actual_to_expected")
    if level["value"] is None:
        return "; it states no rate, so its level is not judged"
    if is_off:
        words = f"its predictions are too {'low' if level['value'] > 1 else 'high'}"
    elif level["low"] is None:
        words = "its level cannot be tested"
    elif level["low"] <= 1 <= level["high"]:
        words = "its level is not clearly off"
    else:
        words = f"its predictions may be {'somewhat ' if abs(level['value'] - 1) < 0.1 else ''}too {'low' if level['value'] > 1 else 'high'}"
    return f"; {words} (A/E {shown(level, 2)})"
