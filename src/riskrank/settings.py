"""Every option of a validation. The command line, a settings file and ``validate`` all fill in this one class."""

import math
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal

from riskrank.errors import InputError
from riskrank.options import Option, label, number_in, path, refuse_unknown, switch
from riskrank.scalars import MOST_BANDS, finite_number, fraction, tweedie_power, whole_number
from riskrank.targets import TARGETS, Target

MOST_FACTORS = 250
DEFAULT_POWER = 1.5


def _one(help: str, metavar: str | None = None, **more: Any) -> Any:
    return field(default=None, metadata={"option": Option(help, metavar, **more)})


def _many(help: str, metavar: str, **more: Any) -> Any:
    return field(default=(), metadata={"option": Option(help, metavar, repeats=True, **more)})


def _switch(help: str, **more: Any) -> Any:
    return field(default=False, metadata={"option": Option(help, check=switch, **more)})


def _bands(value: Any, name: str) -> int:
    return whole_number(value, name, 1, MOST_BANDS)


def _cap(value: Any, name: str) -> float | str:
    if not (isinstance(value, str) and value.endswith("%")):
        return float(number_in(0, math.inf, "an amount above zero")(value, name))
    with suppress(ValueError):
        if 0 < float(value[:-1]) < 100:
            return value
    raise InputError(f"{name} is {value!r:.60}. Give an amount, or a percentile below 100 such as 99.5%.")


def _events(target: Target) -> bool:
    return target.is_events


def _money(target: Target) -> bool:
    return target.is_money


def _prices(target: Target) -> bool:
    return target.is_price


def _credit(target: Target) -> bool:
    return target.is_credit


@dataclass(frozen=True, kw_only=True)
class WhatToValidate:
    target: str = _one(
        "frequency (claims / exposure), severity (loss / claims), pure-premium (loss / exposure), event, or lgd "
        "(a realised share)",
        "TARGET",
        choices=tuple(TARGETS),
    )
    predicted: tuple[str, ...] = _many('the predictions of a model, the champion first; "A*B" multiplies two', "COL")
    claims: str | None = _one("the number of claims", "COL")
    loss: str | None = _one("the amount of loss", "COL")
    exposure: str | None = _one("the time at risk", "COL")
    unit_exposure: bool = _switch("give every row an exposure of 1")
    outcome: str | None = _one("whether the event happened; with --trials, how often; for lgd, the share", "COL")
    event: tuple[str, ...] = _many("an outcome that counts as the event", "LABEL", check=label)
    trials: str | None = _one("the number of cases in each row of a table of grades", "COL")
    weight: str | None = _one("multiplies each row", "COL")
    safer: tuple[str, ...] = _many("a predicted column where higher is safer", "COL")
    score: tuple[str, ...] = _many("a predicted column that only ranks, where higher is riskier", "COL")
    predicted_as: Literal["rate", "total", "probability"] | None = _one(
        "what the predictions are", choices=("rate", "total", "probability")
    )
    actual_as: Literal["rate", "total"] | None = _one(
        "whether the actual is already per unit of exposure", choices=("rate", "total")
    )
    rows: Literal["policies", "groups"] | None = _one(
        "whether a row is one policy or a group of them", choices=("policies", "groups")
    )
    cluster: str | None = _one("rows that share this are not independent, such as one policy's", "COL")
    split: str | None = _one("separates the holdout from other samples", "COL")
    holdout: str | None = _one("the value of --split that marks the holdout", "VALUE", check=label)
    cap: float | str | None = _one(
        "cap each loss at this amount, or at a percentile such as 99.5%",
        "AMOUNT",
        check=_cap,
        is_number=True,
        applies=_money,
    )
    predicted_capped: bool = _switch("the predictions are of capped loss", applies=_money)
    bands: int | None = _one("the number of lift bands (10)", "N", check=_bands, is_number=True)
    power: float | None = _one(
        "of the Tweedie deviance for pure premium (1.5)",
        "P",
        check=tweedie_power,
        is_number=True,
        applies=lambda target: not target.is_events,
    )


@dataclass(frozen=True, kw_only=True)
class WhereItIsWrong:
    by: tuple[str, ...] = _many("the figures for each level", "COL", most=MOST_FACTORS)
    edges: tuple[str, ...] = _many("a numeric column's own band edges", "COL=25,35,65")
    codes: tuple[str, ...] = _many("a column whose numbers are labels", "COL")
    search: bool = _switch("look for mispricing in every other column of the table")
    ignore: tuple[str, ...] = _many("leave this column out of the search", "COL")
    period: str | None = _one("the figures over time", "COL")
    period_unit: Literal["year", "quarter", "month"] | None = _one(
        "how to group dates", choices=("year", "quarter", "month")
    )
    all_by_level: bool = _switch("also give each level the slower measures, such as concordance")


@dataclass(frozen=True, kw_only=True)
class WhatAChangeIsWorth:
    premium: str | None = _one("the current premium", "COL")
    premium_as: Literal["rate", "total"] | None = _one("what the premium is", choices=("rate", "total"))
    rate_change: float | None = _one(
        "the overall change in premium, such as 0.03 (0)",
        "X",
        check=number_in(-1, 1, "a fraction between -1 and 1, such as 0.03 for 3%"),
        is_number=True,
        applies=_prices,
    )
    max_change: float | None = _one(
        "the most that one policy's premium may move, such as 0.2", "X", check=fraction, is_number=True, applies=_prices
    )
    approval: tuple[float, ...] = _many(
        "compare decisions at this share approved", "X", check=fraction, most=20, is_number=True, applies=_events
    )
    cutoff: tuple[float, ...] = _many(
        "decline cases from this prediction on", "X", check=finite_number, most=100, is_number=True, applies=_events
    )
    balance: str | None = _one("the money at risk on each loan; never a weight", "COL", applies=_credit)
    protected: tuple[str, ...] = _many("outcomes across this column's groups", "COL[=REFERENCE]", most=20)


@dataclass(frozen=True, kw_only=True)
class TheCreditReview:
    grade: str | None = _one("test each rating grade, or each pool of LGD", "COL")
    scale: str | None = _one("the master scale: grade, pd and maybe upper", "FILE", check=path, applies=_events)
    end_grade: str | None = _one("the grade at the end of the window", "COL", applies=_events)
    correlation: float | None = _one("the asset correlation", "RHO", check=fraction, is_number=True, applies=_events)
    reference_auc: float | None = _one(
        "test for a fall from this value", "AUC", check=fraction, is_number=True, applies=_credit
    )
    field: Literal["consumer-credit"] | None = _one(
        "add the conventions of this field", choices=("consumer-credit",), applies=_events
    )


@dataclass(frozen=True, kw_only=True)
class YourLimits:
    baseline: str | None = _one("a saved result to compare with", "FILE.json", check=path)
    require: tuple[str, ...] = _many(
        'red, and exit with 1, unless it holds, such as "lorenz_gini >= 0.25" or "MODEL: auc.low > 0.7"', "RULE"
    )
    warn: tuple[str, ...] = _many("amber unless it holds", "RULE")


@dataclass(frozen=True, kw_only=True)
class HowToReadTheFile:
    join: str | None = _one("take further columns from a second table", "FILE", check=path)
    on: str | None = _one("the column that the two tables share", "COL")
    exclude: tuple[str, ...] = _many("leave these rows out, and count them", "COL=VALUE")
    missing: tuple[float, ...] = _many(
        "a code that stands for a missing prediction, such as 9999", "VALUE", check=finite_number, is_number=True
    )
    blank_as_zero: bool = _switch("read blank claims and losses as zero")
    drop_missing: bool = _switch("drop rows with other missing values, for all models alike")
    sheet: str | None = _one("the worksheet of an Excel file", "NAME")
    encoding: str | None = _one("of text that is not UTF-8, UTF-16 or cp1252", "NAME")
    decimal: Literal["point", "comma"] | None = _one(
        "the decimal mark, where the file does not settle it", choices=("point", "comma")
    )
    date_order: Literal["dmy", "mdy", "ymd"] | None = _one(
        "of day, month and year, where the file does not settle it", choices=("dmy", "mdy", "ymd")
    )
    memory_limit: str | None = _one("such as 2GB; a larger job goes through the disk", "SIZE")


@dataclass(frozen=True, kw_only=True)
class WordsForTheReport:
    title: str | None = _one("its title", "TEXT")
    purpose: str | None = _one("what the validation is for", "TEXT")
    limitations: str | None = _one("what it does not cover", "TEXT")
    date: str | None = _one("the date of the report", "TEXT", check=label)
    covers: str | None = _one("the period that the data cover", "TEXT", check=label)
    model_version: tuple[str, ...] = _many("a model's full name or version", "MODEL=TEXT")
    currency: str | None = _one("of the amounts", "TEXT")
    preparer: str | None = _one("who prepared the report", "NAME")
    reviewer: str | None = _one("who reviews it", "NAME")
    section: tuple[str, ...] = _many("show only these sections after the first page", "NAME")


GROUPS = (
    WhatToValidate,
    WhereItIsWrong,
    WhatAChangeIsWorth,
    TheCreditReview,
    YourLimits,
    HowToReadTheFile,
    WordsForTheReport,
)
"""The headings of ``--help``."""
OPTIONS: dict[str, Option] = {each.name: each.metadata["option"] for group in GROUPS for each in fields(group)}


@dataclass(frozen=True, kw_only=True)
class Settings(
    WordsForTheReport, HowToReadTheFile, YourLimits, TheCreditReview, WhatAChangeIsWorth, WhereItIsWrong, WhatToValidate
):
    @classmethod
    def from_options(cls, given: Mapping[str, Any]) -> "Settings":
        """Check the names and values of options. None counts as not given."""
        refuse_unknown(given, OPTIONS)
        values = {name: OPTIONS[name].checked(value, name) for name, value in given.items() if value is not None}
        if "target" not in values:
            raise InputError(f"Say what is predicted, with --target {' or '.join(TARGETS)}.")
        if not values.get("predicted"):
            raise InputError("Name the column of predictions with --predicted, once for each model.")
        settings = cls(**values)
        for name in settings.given():
            OPTIONS[name].refuse_for(settings.predicts, name)
        if settings.power not in (None, settings.deviance_power):
            raise InputError(
                f"--target {settings.target} has the power {settings.deviance_power:g}. Leave --power out."
            )
        if settings.predicted_capped and not settings.cap:
            raise InputError("--predicted-capped needs --cap, the cap that the models were fitted with.")
        return settings

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> "Settings":
        """As a result holds them. They once ran, so limits that have been set since do not apply."""
        refuse_unknown(stored, OPTIONS)
        values = {name: replace(OPTIONS[name], most=sys.maxsize).checked(value, name) for name, value in stored.items()}
        return cls(**values)

    @property
    def predicts(self) -> Target:
        return TARGETS[self.target]

    @property
    def deviance_power(self) -> float:
        return next(power for power in (self.predicts.power, self.power, DEFAULT_POWER) if power is not None)

    def given(self) -> dict[str, Any]:
        """The options that differ from their defaults, as a settings file would hold them."""
        values = {
            each.name: getattr(self, each.name) for each in fields(self) if getattr(self, each.name) != each.default
        }
        if len(self.event) == 1:
            values["event"] = self.event[0]
        return {name: list(value) if isinstance(value, tuple) else value for name, value in values.items()}
