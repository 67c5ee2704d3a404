"""Which columns a settings needs, and which combinations of options make no sense."""

import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise

from riskrank.errors import InputError
from riskrank.inputs.labels import fold
from riskrank.inputs.source import WantedColumn
from riskrank.inputs.wording import quoted
from riskrank.settings import Settings

MOST_EDGES = 100


def model_key(index: int) -> str:
    return f"model_{index}"


def segment_key(index: int) -> str:
    return f"segment_{index}"


def protected_key(index: int) -> str:
    return f"protected_{index}"


def exclusion_key(index: int) -> str:
    return f"exclude_{index}"


def factor_keys(settings: Settings) -> list[str]:
    """Of the columns that --by and --protected name."""
    return [*map(segment_key, range(len(settings.by))), *map(protected_key, range(len(settings.protected)))]


def is_among(name: str, names: Iterable[str]) -> bool:
    return fold(name) in map(fold, names)


def column_and_value(pair: str) -> tuple[str, str]:
    """The two sides of COL=VALUE."""
    name, _, value = pair.partition("=")
    return name.strip(), value.strip()


def parts_of(index: int, name: str) -> list[WantedColumn]:
    """The columns that "A*B" multiplies, unless the table turns out to have one of that very name."""
    names = [part.strip() for part in name.split("*")]
    if len(names) < 2 or not all(names):
        return []
    return [WantedColumn(f"{model_key(index)}_part_{at}", part, optional=True) for at, part in enumerate(names)]


def edges_by_column(settings: Settings) -> dict[str, tuple[float, ...]]:
    """By folded name."""
    return {fold(name): _edges(name, text) for name, text in map(column_and_value, settings.edges)}


def wanted_columns(settings: Settings, outcome_optional: bool = False) -> dict[str, WantedColumn]:
    """The columns to read, by key. ``exposure`` is whatever divides the actual: years, claims or trials."""
    _check_lists(settings)
    _check_pairs(settings)
    _check_banding(settings)
    columns = _event_columns(settings) if settings.predicts.is_events else _amount_columns(settings)
    if outcome_optional:
        columns = [replace(each, optional=True) if each.key in outcome_keys(settings) else each for each in columns]
    for index, name in enumerate(settings.predicted):
        parts = parts_of(index, name)
        # With a scale, it may hold grades.
        model = WantedColumn(model_key(index), name, "flag" if settings.scale else "number", optional=bool(parts))
        columns += [model, *parts]
    columns += [_factor(segment_key(index), name, settings) for index, name in enumerate(settings.by)]
    columns += [_factor(protected_key(index), name, settings) for index, name in enumerate(_names(settings.protected))]
    columns += [WantedColumn(exclusion_key(at), name, "segment") for at, name in enumerate(_names(settings.exclude))]
    if_named = [
        WantedColumn("weight", settings.weight or ""),
        WantedColumn("premium", settings.premium or ""),
        WantedColumn("balance", settings.balance or ""),
        WantedColumn("cluster", settings.cluster or "", "identifier"),
        WantedColumn("period", settings.period or "", "day"),
        WantedColumn("grade", settings.grade or "", "label"),
        WantedColumn("end_grade", settings.end_grade or "", "label"),
        WantedColumn("holdout", settings.split or "", "label"),
    ]
    return {column.key: column for column in columns + [column for column in if_named if column.name]}


def outcome_keys(settings: Settings) -> list[str]:
    """The columns that are known only after the fact, and that a left join to the claims leaves blank."""
    return ["actual", "exposure"] if settings.predicts.denominator == "claims" else ["actual"]


def _names(pairs: Iterable[str]) -> list[str]:
    return [column_and_value(pair)[0] for pair in pairs]


def _factor(key: str, name: str, settings: Settings) -> WantedColumn:
    if is_among(name, _names(settings.edges)):
        return WantedColumn(key, name, "number")
    return WantedColumn(key, name, "label" if is_among(name, settings.codes) else "segment")


def _edges(name: str, text: str) -> tuple[float, ...]:
    with suppress(ValueError):
        edges = tuple(map(float, text.split(",")))
        if len(edges) <= MOST_EDGES and all(low < high for low, high in pairwise([-math.inf, *edges, math.inf])):
            return edges
    raise InputError(
        f"--edges gives {quoted(text)} for {quoted(name)}. Give up to {MOST_EDGES} rising numbers, as in age=25,35,65."
    )


def _check_lists(settings: Settings) -> None:
    for option, names in (("--safer", settings.safer), ("--score", settings.score)):
        for name in names:
            if not is_among(name, settings.predicted):
                raise InputError(
                    f"{option} names {quoted(name)}, which is not a predicted column. Add it to --predicted."
                )
    if not settings.predicted:
        raise InputError("Name at least one column of predictions with --predicted.")
    for option, given in (
        ("--predicted", settings.predicted),
        ("--by", settings.by),
        ("--protected", _names(settings.protected)),
        ("--edges or --codes", [*_names(settings.edges), *settings.codes]),
    ):
        folded = [fold(name) for name in given]
        for name in given:
            if folded.count(fold(name)) > 1:
                raise InputError(f"{option} names {quoted(name)} twice. Name each column once.")
    for pair in settings.exclude:
        if "=" not in pair:
            raise InputError(f"--exclude is {quoted(pair)}. Give a column and a value, as in status=Open.")


def _check_pairs(settings: Settings) -> None:
    if settings.exposure and settings.unit_exposure:
        raise InputError("--exposure and --unit-exposure contradict each other. Give only one of them.")
    if settings.split and settings.holdout is None:
        raise InputError("--split needs --holdout, the value that marks the holdout rows.")
    if settings.end_grade and not (settings.grade or settings.scale):
        raise InputError("--end-grade needs the grade at the start: give --grade or --scale.")
    for option, value, needed, column in (
        ("--holdout", settings.holdout, "--split", settings.split),
        ("--premium-as", settings.premium_as, "--premium", settings.premium),
        ("--period-unit", settings.period_unit, "--period", settings.period),
        ("--event", settings.event or None, "--outcome", settings.outcome),
    ):
        if value is not None and not column:
            raise InputError(f"{option} needs {needed}, the column that it applies to.")


def _check_banding(settings: Settings) -> None:
    factors = [*settings.by, *_names(settings.protected)]
    for option, names in (("--edges", edges_by_column(settings)), ("--codes", settings.codes)):
        for name in names:
            if not settings.search and not is_among(name, factors):
                raise InputError(f"{option} names {quoted(name)}, which nothing uses. Add it to --by.")


def _amount_columns(settings: Settings) -> list[WantedColumn]:
    target, who = settings.predicts, f"--target {settings.target}"
    for option, given in (
        ("--trials", settings.trials),
        ("--grade", settings.grade and not target.is_credit),
        ("--event", settings.event),
        ("--predicted-as probability", settings.predicted_as == "probability"),
    ):
        if given:
            raise InputError(f"{option} is for --target event, not {settings.target}. Remove it or change the target.")
    if not (name := getattr(settings, target.numerator)):
        holds = {"claims": "claim counts", "loss": "loss amounts", "outcome": "realised shares"}[target.numerator]
        raise InputError(f"{who} needs --{target.numerator}, the column of {holds}.")
    actual = WantedColumn("actual", name)
    if target.denominator is None:
        if settings.exposure or "total" in (settings.actual_as, settings.predicted_as):
            raise InputError(
                f"{who} takes shares, and counts each row once. Name the money at risk with --balance, and leave "
                "out --exposure, --actual-as and --predicted-as."
            )
        return [actual]
    if target.denominator == "claims":
        if not settings.claims and not settings.unit_exposure:
            raise InputError(f"{who} needs --claims, the column of claim counts, or --unit-exposure if a row is one.")
        return [actual, WantedColumn("exposure", settings.claims)] if settings.claims else [actual]
    if target.is_price and settings.claims:
        # The counts only add detail, so a fault in them is no reason to refuse.
        return [
            actual,
            *_exposure(settings, who),
            WantedColumn("claims", settings.claims, optional=True, searched=True),
        ]
    return [actual, *_exposure(settings, who)]


def _event_columns(settings: Settings) -> list[WantedColumn]:
    name = settings.outcome or settings.claims
    if not name:
        raise InputError("--target event needs --outcome, or --claims to count any claim as an event.")
    if settings.trials:
        if settings.event:
            raise InputError("With --trials the outcome is a count of events, so --event does not apply. Remove it.")
        if settings.predicted_as == "rate":
            raise InputError("With --trials, --predicted-as is probability, or total for expected numbers of events.")
        return [WantedColumn("actual", name), WantedColumn("exposure", settings.trials)]
    if settings.actual_as == "rate" and settings.outcome:
        raise InputError("--actual-as rate needs --trials, the number of cases behind each rate.")
    if settings.rows == "groups":
        raise InputError("Groups of events need --trials, the column that says how many each row holds.")
    if settings.predicted_as is None and (settings.exposure or not settings.outcome):
        raise InputError(
            f"For an event {'with --exposure' if settings.outcome else 'taken from --claims'}, say what the "
            "predictions are: --predicted-as probability (of an event on the row) or --predicted-as rate (per unit "
            "of exposure)."
        )
    actual = WantedColumn("actual", name, "number" if not settings.outcome else "label" if settings.event else "flag")
    has_exposure = settings.predicted_as == "rate" or (settings.predicted_as == "total" and settings.exposure)
    return [actual, *(_exposure(settings, "--predicted-as rate") if has_exposure else [])]


def _exposure(settings: Settings, who: str) -> list[WantedColumn]:
    if not settings.exposure and not settings.unit_exposure:
        raise InputError(f"{who} needs --exposure, or --unit-exposure if every row has an exposure of 1.")
    return [WantedColumn("exposure", settings.exposure)] if settings.exposure else []
