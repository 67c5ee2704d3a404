import msgspec
import numpy as np
import pandas as pd
import pytest
from results import differences

import riskrank as rr
from riskrank import demo
from riskrank.measures.premiums import premium_change

PRICING = {"target": "pure-premium", "loss": "loss", "exposure": "exposure"}


def of_book(book, **options):
    return premium_change(book.loss, book.new, book.exposure, premium=book.tariff, **options)


def test_the_french_tariff_gives_the_checked_values(shared):
    path = shared / "data" / "fremtpl2_holdout.parquet"
    tables = rr.validate(path, **PRICING, predicted="pp_gbm", premium="current_premium").tables
    summary, bands = tables["premium_summary"], tables["premium_change"]
    assert summary.off_balance[0] == pytest.approx(1.431115, abs=5e-7)
    assert summary.moved[0] == pytest.approx(5_834_899.60, abs=0.005)
    assert bands.policies[bands.change_from >= 0.5].sum() / 271_773 == pytest.approx(0.187, abs=5e-4)
    assert bands.premium.sum() == pytest.approx(bands.new_premium.sum())


@pytest.mark.parametrize("rate_change", [0, 0.03, -0.15])
def test_every_figure_is_the_sum_over_its_rows(policies, rate_change):
    found = of_book(policies, rate_change=rate_change, max_change=0.25, sample_weight=policies.weight)
    weight, loss = policies.weight, policies.weight * policies.loss
    now, expected = (weight * policies.exposure * policies[name] for name in ("tariff", "new"))
    new = expected * (1 + rate_change) * now.sum() / expected.sum()
    change = new / now - 1
    assert found.moved == pytest.approx((new - (1 + rate_change) * now).abs().sum() / 2)
    assert (found.largest_fall, found.largest_rise) == pytest.approx((change.min(), change.max()))
    assert sum(band.policies for band in found.bands) == weight.sum()
    for band in found.bands:
        own = change.between(-np.inf if band.change_from is None else band.change_from, band.change_to or np.inf)
        own &= (change < 0) | (band.change_to != 0)
        sums = [column[own].sum() for column in (weight, now, new, loss)]
        assert [band.policies, band.premium, band.new_premium, band.actual] == pytest.approx(sums)
        assert band.new_loss_ratio.value == pytest.approx(sums[3] / sums[2])
        assert band.loss_ratio.low <= sums[3] / sums[1] <= band.loss_ratio.high
    assert found.limit.cost == pytest.approx((new - new.clip(0.75 * now, 1.25 * now)).sum())
    assert found.limit.rises_held + found.limit.falls_held == weight[change.abs() > 0.25].sum()
    for selection in found.adverse_selection:
        stays = (1 + rate_change) * now <= (1 + selection.margin) * new
        assert selection.premium_lost == pytest.approx(now[~stays].sum())
        assert selection.remaining_loss_ratio.value == pytest.approx(loss[stays].sum() / now[stays].sum())
        assert selection.cost.value == pytest.approx(loss[stays].sum() - loss.sum() * now[stays].sum() / now.sum())


def test_a_change_on_an_edge_is_not_beyond_it():
    found = premium_change(None, [0.3 * 0.8, 0.3, 0.3 * 1.2], premium=[0.1] * 3, max_change=0.2)
    held = [band.band for band in found.bands if band.policies]
    assert held == ["-20% to -15%", "no change", "+15% to +20%"]
    assert (found.limit.rises_held, found.limit.falls_held, found.limit.cost) == (0, 0, 0)


def test_a_model_in_proportion_to_the_premium_moves_nothing(policies):
    found = of_book(policies.assign(new=0.37 * policies.tariff), rate_change=0.03)
    assert (found.moved, [band.band for band in found.bands]) == (0, ["+2% to +3%"])
    assert [each.premium_lost for each in found.adverse_selection] == [0, 0]


def test_rows_without_exposure_or_premium_stay_in_the_totals():
    found = premium_change([5, 7, 0, 1], [1, 9, 2, 1], [1, 0, 1, 1], premium=[2, 0, 0, 2])
    assert (found.policies, found.moved, found.largest_rise) == (3, 2, None)
    assert sum(band.actual for band in found.bands) == 13


def test_clusters_of_copies_add_no_certainty(policies):
    once, copied = of_book(policies), pd.concat([policies] * 4)
    clustered = of_book(copied, cluster=copied.index.to_numpy()).loss_ratio
    assert clustered.low == pytest.approx(once.loss_ratio.low, rel=1e-3)
    assert of_book(copied).loss_ratio.low > 1.05 * once.loss_ratio.low


@pytest.mark.parametrize(
    ("options", "words"),
    [({"rate_change": 3}, "0.03 for 3%"), ({"max_change": 20}, "fraction"), ({"premium": [1]}, "premium has 1 rows")],
)
def test_bad_arguments_are_refused(options, words):
    with pytest.raises(rr.InputError, match=words):
        premium_change([1, 2], [1, 2], **{"premium": [1, 1]} | options)


def test_predictions_of_nothing_have_no_factor():
    with pytest.raises(rr.UndefinedError):
        premium_change([1, 2], [0, 0], premium=[1, 1])


def test_a_validation_agrees_with_the_function(policies):
    scenario = {"rate_change": 0.03, "max_change": 0.2}
    result = rr.validate(policies, **PRICING, predicted="new", premium="tariff", by="zone", **scenario)
    ours, theirs = result.models["new"].premium_change, of_book(policies, **scenario)
    assert all(each.pooled_cost.low < each.pooled_cost.value < each.pooled_cost.high for each in ours.adverse_selection)
    plain = ours.replace(adverse_selection=[each.replace(pooled_cost=None) for each in ours.adverse_selection])
    assert list(differences(*map(msgspec.to_builtins, (plain, theirs)))) == []
    sums = policies[["tariff", "new"]].mul(policies.exposure, axis=0).groupby(policies.zone).sum()
    assert result.tables["premium_by_level"].change == pytest.approx(ours.off_balance * sums.new / sums.tariff - 1)
    assert "Pricing by new in place of tariff would move" in result.to_dict()["verdict"]


def test_without_a_premium_the_champion_is_the_base(policies):
    summary = rr.validate(policies, **PRICING, predicted=["old", "new"]).tables["premium_summary"]
    assert summary.model.tolist() == ["new"]
    assert summary.premium[0] == pytest.approx(policies.old @ policies.exposure)
    assert "premiums" in rr.validate(policies, **PRICING, predicted="old").to_dict()["skipped"]


def test_a_cap_leaves_the_loss_ratios_whole(policies):
    result = rr.validate(policies, **PRICING, predicted="new", premium="tariff", cap=500)
    assert result.tables["premium_change"].actual.sum() == pytest.approx(policies.loss.sum())


def test_monitoring_needs_no_outcome(policies, tmp_path):
    options = {"predicted": "new", "premium": "tariff", "protected": "sex"}
    signed = rr.validate(policies, **PRICING, **options, out=tmp_path / "signed.json")
    result = rr.monitor(policies.drop(columns="loss"), baseline=tmp_path / "signed.json", out=tmp_path / "now.xlsx")
    change = result.models["new"].premium_change
    assert change.moved == signed.models["new"].premium_change.moved
    assert {change.loss_ratio, change.bands[0].actual, change.adverse_selection[0].cost} == {None}
    assert result.tables["groups"].ratio.tolist() == signed.tables["groups"].ratio.tolist()
    assert {group.loss_ratio for group in result.models["new"].groups} == {None}


def test_the_verdict_prices_the_model_that_it_adopts():
    book = pd.DataFrame(demo.motor(40_000).columns).assign(sharp=lambda book: book.gbm**3 / 1e4)
    book.loc[book.loss.idxmax(), "sharp"] *= 50  # So that it ranks best, and fits worst.
    result = rr.validate(book, **PRICING, predicted=["glm", "sharp", "gbm"]).to_dict()
    assert result["adopt"] == "gbm"
    assert "Pricing by gbm in place of glm" in result["verdict"]
