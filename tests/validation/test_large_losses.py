"""Verdicts, flags and bands where a few losses dominate, with and without a cap."""

import numpy as np
import pandas as pd
import pytest

import riskrank as rr

OPTIONS = {"target": "pure-premium", "loss": "loss", "exposure": "exposure"}


@pytest.fixture(scope="module")
def book():
    """The giant claim falls where the two models agree least in the blurred one's favour."""
    random, rows = np.random.default_rng(3), 60_000
    chance, exposure = 0.1 * random.lognormal(0, 0.5, rows), random.uniform(0.3, 1, rows)
    loss = (random.random(rows) < chance * exposure) * 1000 * random.lognormal(0, 1.2, rows)
    noise = random.lognormal(0, 0.6, rows)
    loss[np.argsort(noise)[-6000]] = 1.2e6
    true = chance * loss.sum() / (chance @ exposure)
    frame = pd.DataFrame({"loss": loss, "exposure": exposure, "true": true, "blurred": true * noise / noise.mean()})
    return frame.assign(region=random.choice(list("abcdef"), rows), premium=1.4 * true.mean())


def validate(book, predicted=("blurred", "true"), **options):
    return rr.validate(book, **OPTIONS, predicted=list(predicted), **options)


def messages(result):
    return {each.code: each.message for each in result.findings}


@pytest.mark.parametrize(
    ("models", "code"), [(("blurred", "true"), "better_pooled"), (("true", "blurred"), "worse_pooled")]
)
def test_pooled_losses_decide_what_observed_ones_cannot(book, models, code):
    result = validate(book, models).to_dict()
    assert (result["verdicts"][0]["code"], result["adopt"]) == (code, "true")
    assert result["verdict"].startswith(("Adopt true.", "Keep true."))
    assert "not their mean size" in result["verdict"]


def test_the_pooled_figures_are_those_of_the_function(book):
    (found,) = (each for each in validate(book).to_dict()["comparisons"] if each["measure"] == "pooled_gini")
    direct = rr.compare(rr.pooled_gini, book.loss, book.true, book.blurred, exposure=book.exposure)
    assert {name: found[name] for name in vars(direct)} == pytest.approx(vars(direct))


@pytest.mark.parametrize("options", [{}, {"cap": "99%"}])
def test_a_model_that_fits_worse_as_given_is_never_better(book, options):
    result = validate(book.assign(true=2.5 * book.true), **options).to_dict()
    assert result["verdicts"][0]["code"] in ("mixed", "ranks_better_off_level")
    assert result["verdict"].startswith("Keep blurred for now")


@pytest.mark.parametrize("options", [{}, {"cap": 7000}, {"weight": "weight"}, {"cluster": "policy"}])
def test_each_rung_is_the_comparison_of_capped_losses(book, options):
    book = book.assign(weight=1 + book.index % 3 * ("weight" in options), policy=book.index // 3)
    caps = validate(book, **options).tables["caps"].to_pandas().query("model == 'true'")
    assert len(caps) == 5 + ("cap" in options)
    data = {"exposure": book.exposure, "sample_weight": book.weight}
    for rung in caps.itertuples():
        capped = book.loss.clip(upper=rung.cap)
        cluster = book.policy if "cluster" in options else None
        gain = rr.compare(rr.lorenz_gini, capped, book.true, book.blurred, cluster=cluster, **data)
        assert rung.lorenz_gini == pytest.approx(rr.lorenz_gini(capped, book.true, **data))
        assert rung.share_removed == pytest.approx(1 - (capped @ book.weight) / (book.loss @ book.weight), abs=1e-12)
        assert rung.difference == pytest.approx(gain.value)
        assert rung.difference_high - rung.difference == pytest.approx(gain.high - gain.value, rel=0.05)


def test_a_cap_at_a_percentile_is_named_in_the_verdict(book):
    result, cap = validate(book, cap="99.5%"), np.quantile(book.loss[book.loss > 0], 0.995, method="inverted_cdf")
    assert result.to_dict()["large_losses"]["cap"]["amount"] == cap
    assert f"capped at {cap:,.10g}" in result.verdict
    assert "capped" in result.models["true"].measures["pooled_gini"].reason


def test_under_a_cap_all_bands_meet_predictions_of_the_capped_total(book):
    result, capped = validate(book, cap=7000, premium="premium"), book.loss.clip(upper=7000).sum()
    lift, ratios = (result.tables[name].to_pandas().query("model == 'true'") for name in ("lift", "loss_ratio_lift"))
    assert [lift.expected.sum(), ratios.predicted_loss_ratio @ ratios.premium] == pytest.approx([capped, capped])
    assert ((ratios.loss_ratio_low < ratios.loss_ratio) & (ratios.loss_ratio < ratios.loss_ratio_high)).all()
    assert result.models["true"].measures["actual_to_expected"].value == pytest.approx(1)


@pytest.mark.parametrize(("factor", "is_found"), [(1, False), (1.1, True)])
def test_predictions_of_capped_loss_are_judged_on_it(book, factor, is_found):
    share = book.loss.clip(upper=7000).sum() / book.loss.sum()
    result = validate(book.assign(true=factor * share * book.true), ["true"], cap=7000, predicted_capped=True)
    assert result.models["true"].measures["actual_to_expected"].value == pytest.approx(1 / factor)
    assert ("off_level" in messages(result)) == is_found


def test_joined_claims_are_capped_one_by_one(book, tmp_path):
    policies = book[:5000].assign(policy=range(5000))
    claims = policies.loc[policies.index[policies.loss > 0].repeat(2), ["policy", "loss"]]
    claims.to_csv(tmp_path / "claims.csv", index=False)
    result = validate(policies.drop(columns="loss"), join=tmp_path / "claims.csv", on="policy", cap=3000)
    expected = rr.lorenz_gini(policies.loss.clip(upper=3000), policies.true, policies.exposure)
    assert result.models["true"].measures["lorenz_gini"].value == pytest.approx(expected)


def test_a_region_is_flagged_on_pooled_losses_and_not_for_its_giant(book):
    giant = book.loc[book.loss.idxmax()]
    low = next(name for name in "ab" if name != giant.region)
    result = validate(book.assign(true=book.true * np.where(book.region == low, 0.6, 1)), ["true"], by="region")
    levels = result.tables["segments"].to_pandas().set_index("level")
    assert list(levels.index[levels.flagged]) == [low]
    assert levels.relative_low[low] > 1
    assert "with large losses pooled" in messages(result)["segment_level"]
    rest = book[(book.region == giant.region) & (book.loss < giant.loss)]
    assert levels.without_largest[giant.region] == pytest.approx(rest.loss.sum() / (rest.true @ rest.exposure))
    assert levels.without_largest.count() == 1


def test_sizes_that_grow_with_risk_put_pooling_in_doubt(book):
    assert "pooling_in_doubt" not in messages(validate(book, ["true"]))
    is_grown = (book.loss > book.loss[book.loss > 0].quantile(0.95)) & (book.true > book.true.median())
    result = validate(book.assign(loss=book.loss.mask(is_grown, 3 * book.loss)), ["true"])
    assert "larger where true sees more risk" in messages(result)["pooling_in_doubt"]
