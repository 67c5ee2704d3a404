"""What the exhibits on a change of model share."""

from collections.abc import Iterable, Mapping
from typing import TypeVar

from riskrank.exhibits.common.result import Result
from riskrank.exhibits.ranking import Ranking
from riskrank.exhibits.verdicts import Verdicts
from riskrank.portfolio.portfolio import Portfolio
from riskrank.records import Estimate, Value
from riskrank.report import formats
from riskrank.report.blocks import Remark, Remarks
from riskrank.report.formats import Style
from riskrank.settings import Settings

Item = TypeVar("Item")
USUAL_APPROVALS = (0.7, 0.5, 0.9)
"""The first page speaks of the first."""


def approvals_in(settings: Settings) -> tuple[float, ...]:
    return tuple(dict.fromkeys(settings.approval)) or USUAL_APPROVALS


def base_of(portfolio: Portfolio) -> str | None:
    """The column of the current price: the premium, or else the champion."""
    champion = portfolio.models[0]
    if not portfolio.target.is_price:
        return None
    if portfolio.settings.premium:
        return "premium"
    return None if champion.no_rates or len(portfolio.rated_models) < 2 else champion.key


def leading(result: Result, by_model: Mapping[str, Item]) -> tuple[str, Item]:
    """The one that the first page speaks of: a challenger before the champion; the one to adopt, or else the best."""

    def standing(model: str) -> tuple[bool, bool, float]:
        gini = result[Ranking].measures[model][result.ranking].value if Ranking in result else None
        return model != result.champion, model == result[Verdicts].adopt, gini or 0.0

    model = max(by_model, key=standing)
    return model, by_model[model]


def on_the_front(texts: Mapping[str, str | None], evidence: str) -> Remarks:
    """The sentences that there are, by their tags."""
    remarks = [Remark(tag, "note", text, evidence=evidence) for tag, text in texts.items() if text]
    return Remarks("What it is worth", remarks)


def money(result: Result, amount: float) -> str:
    return f"{money_style([amount]).text(amount)} {result.settings.currency or ''}".strip()


def money_style(amounts: Iterable[Value]) -> Style:
    return formats.fitted(amounts, 3)


def share(value: float) -> str:
    """A percentage with no more decimals than it needs."""
    return f"{100 * value:.4g}%"


def interval_words(figure: Estimate, style: Style) -> str:
    """Such as " (95% interval 3 to 9)", or nothing."""
    if figure.low is None or figure.high is None:
        return ""
    return f" (95% interval {style.text(figure.low)} to {style.text(figure.high)})"


def amount_words(result: Result, amount: Estimate) -> str:
    return money(result, amount.value or 0.0) + interval_words(amount, money_style([amount.value]))
