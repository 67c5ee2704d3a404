"""What happens to premiums if a model sets the price, and to the loss ratio if only a rival uses it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Self

from riskrank.errors import UndefinedError
from riskrank.exhibits.common import premium_blocks as blocks
from riskrank.exhibits.common.exhibit import Exhibit, Need, PerModel
from riskrank.exhibits.common.premium_blocks import LevelChange
from riskrank.exhibits.common.result import Result
from riskrank.exhibits.common.tables import ResultTable, row_of, rows_by_model
from riskrank.exhibits.common.view import View
from riskrank.exhibits.common.worth import (
    amount_words,
    base_of,
    leading,
    money,
    on_the_front,
    share,
)
from riskrank.inference.sizes import POOLED
from riskrank.measures.premiums import Pooled, PremiumChange, reprice
from riskrank.portfolio.judged import POOLED_WORDS, judged_losses
from riskrank.portfolio.ledger import outcomes_in
from riskrank.portfolio.portfolio import Portfolio
from riskrank.ranking.levels import unique
from riskrank.ranking.ratios import over
from riskrank.report.blocks import Block, Figure, Remarks, Section
from riskrank.report.formats import PERCENT

_TITLE = "Premium change"


class Premiums(Exhibit):
    needs = (Need(base_of, "There is no premium, and no second model of pure premium."),)

    premium_change: PerModel[PremiumChange] = {}
    premium_by_level: PerModel[list[LevelChange]] = {}

    @classmethod
    def compute(cls, portfolio: Portfolio, result: Result) -> Self:
        settings, outcomes, base = portfolio.settings, outcomes_in(portfolio), base_of(portfolio)
        assert base
        is_pooled = outcomes and POOLED in portfolio.rows.columns
        pooled = Pooled(POOLED, judged_losses(portfolio).dispersion) if is_pooled else None
        scenario = settings.rate_change or 0.0, settings.max_change
        changes = {}
        for model in portfolio.rated_models:
            if model.key != base:
                with suppress(UndefinedError):
                    changes[model.name] = reprice(portfolio.rows, model.key, base, *scenario, outcomes, pooled)
        return cls(changes, _by_level(portfolio, base, changes))

    def sentence(self, result: Result) -> str | None:
        if not self.premium_change:
            return None
        model, change = leading(result, self.premium_change)
        moved = f"{money(result, change.moved)} ({PERCENT.text(change.moved / change.new_premium)} of the premium)"
        return f"Pricing by {model} in place of {blocks.base_name(result)} would move {moved} between policies."

    def front(self, view: View) -> Iterator[Remarks]:
        if self.premium_change:
            model, change = leading(view.result, self.premium_change)
            texts = {"Premiums": _dislocation(view.result, model, change), "Rival": _rival(view.result, model, change)}
            yield on_the_front(texts, _TITLE)

    def sections(self, view: View) -> Iterator[Section]:
        if not (changes := self.premium_change):
            return
        foremost = leading(view.result, changes)[0]
        shown: list[Block] = [
            *(
                Figure(chart, is_detail=model != foremost)
                for model, change in changes.items()
                for chart in blocks.band_charts(view, {model: change})
            ),
            blocks.summary(view, changes),
            *blocks.limits(view, changes),
            *blocks.selection(view, changes),
            *(table for model, change in changes.items() for table in blocks.bands(view, model, change)),
            *blocks.levels(view, self.premium_by_level),
        ]
        overall = next(iter(changes.values())).rate_change
        total = f"{share(abs(overall))} {'above' if overall > 0 else 'below'} the" if overall else "the same"
        lead = (
            f"Each model's predictions replace {blocks.base_name(view.result)}, scaled to {total} total. "
            "Every policy is assumed to stay, with the losses that it had."
        )
        yield Section(_TITLE, lead, shown)

    def tables(self, view: View) -> dict[str, ResultTable]:
        changes = self.premium_change
        return {
            "premium_summary": ResultTable(
                (row_of(change, model=model) for model, change in changes.items()),
                "moved",
                ["model", "off_balance", "moved"],
            ),
            "premium_change": ResultTable(
                rows_by_model({model: change.bands for model, change in changes.items()}),
                lambda: blocks.band_charts(view, changes),
                ["model", "band", "exposure", "premium", "new_premium", "actual"],
            ),
            "premium_by_level": ResultTable(rows_by_model(self.premium_by_level), "change"),
            "adverse_selection": ResultTable(
                rows_by_model({model: change.adverse_selection for model, change in changes.items()}), "share_lost"
            ),
        }


def _by_level(portfolio: Portfolio, base: str, changes: dict[str, PremiumChange]) -> dict[str, list[LevelChange]]:
    models = [model for model in portfolio.models if model.name in changes]
    rates: Sequence[str] = [base, *(model.key for model in models)]
    totals = portfolio.sums_by(
        unique(["exposure"], rates),
        lambda batch: [batch["exposure"], *(batch["exposure"] * batch[rate] for rate in rates)],
        portfolio.factors,
    )
    found: dict[str, list[LevelChange]] = {model.name: [] for model in models if portfolio.factors}
    for factor, (exposure, premium, *expected) in zip(portfolio.factors, totals, strict=True):
        for model, own in zip(models, expected, strict=True):
            new = changes[model.name].off_balance * own
            rows = zip(factor.levels or (), exposure, premium, new, over(new, premium) - 1, strict=True)
            found[model.name] += [LevelChange(factor.name, *row) for row in rows if row[1]]
    return found


def _dislocation(result: Result, model: str, change: PremiumChange) -> str:
    """At the limit if there is one, or else at the edge between the second and third band from no change."""
    policies = "rows" if result.has_grouped_rows else "policies"
    if limit := change.limit:
        touched = PERCENT.text((limit.rises_held + limit.falls_held) / change.policies)
        effect = f"{'costs' if limit.cost >= 0 else 'keeps'} {money(result, abs(limit.cost))} of premium"
        return f"Under {model}, a limit of {share(limit.max_change)} touches {touched} of {policies} and {effect}."
    edge = 2 * change.step
    rises = sum(band.policies for band in change.bands if (band.change_from or 0) >= edge)
    falls = sum(band.policies for band in change.bands if (band.change_to or 0) <= -edge)
    up, down = (PERCENT.text(count / change.policies) for count in (rises, falls))
    return f"Under {model}, {up} of {policies} would pay over {share(edge)} more, and {down} over {share(edge)} less."


def _rival(result: Result, model: str, change: PremiumChange) -> str | None:
    lost = change.adverse_selection[0]
    if not lost.share_lost:
        return None
    taken = (
        f"If prices stay, a rival using {model} could take the {PERCENT.text(lost.share_lost)} of premium that is "
        f"overpriced by over {share(lost.margin)}"
    )
    before, after = change.loss_ratio, lost.remaining_loss_ratio
    if not (before and after and lost.cost):
        return f"{taken}."
    ratios = f"from {PERCENT.text(before.value or 0.0)} to {PERCENT.text(after.value or 0.0)}"
    cost = amount_words(result, lost.cost)
    if lost.pooled_cost and (lost.cost.low or 0) < 0 < (lost.pooled_cost.low or 0):
        cost += f", or {amount_words(result, lost.pooled_cost)} {POOLED_WORDS}"
    return f"{taken}. The loss ratio would go {ratios}, a cost of {cost}."
