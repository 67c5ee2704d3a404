import pickle

import catboost as cb
import numpy as np
import pytest

import riskrank as rr

LOSSES = {"rates": "Poisson", "counts": "Poisson", "events": "Logloss"}
PARAMS = {"iterations": 200, "learning_rate": 0.5, "depth": 4, "thread_count": 1, "verbose": False}
GINI = rr.training.catboost(rr.normalized_gini)


def pool(part, **columns):
    return cb.Pool(part.X, part.y, **{"weight": part.weight, "baseline": part.offset} | columns)


def params_for(part, metric, **changes):
    return PARAMS | {"loss_function": LOSSES[part.setup], "eval_metric": metric} | changes


def outcome(model, part, features):
    kind = "Probability" if part.setup == "events" else "Exponent"
    predicted = model.predict(features, prediction_type=kind)
    return (
        model.evals_result_["validation"],
        model.tree_count_ - 1,
        predicted[:, 1] if predicted.ndim > 1 else predicted,
    )


def native(train, valid, metric, *, validation=None, **changes):
    params = params_for(train, metric, **changes)
    model = cb.train(pool(train), params, eval_set=validation or pool(valid), early_stopping_rounds=5)
    return outcome(model, valid, valid.X)


def estimator(train, valid, metric, **changes):
    changes = {"has_time": train.offset is not None} | changes
    kind = cb.CatBoostClassifier if train.setup == "events" else cb.CatBoostRegressor
    model = kind(**params_for(train, metric, **changes)).fit(
        train.with_categories,
        train.y,
        cat_features=["region"],
        sample_weight=train.weight,
        baseline=train.offset,
        eval_set=cb.Pool(valid.with_categories, valid.y, ["region"], weight=valid.weight, baseline=valid.offset),
        early_stopping_rounds=5,
    )
    pickle.loads(pickle.dumps(model))
    return outcome(model, valid, valid.with_categories)


@pytest.mark.parametrize("fit", [native, estimator])
@pytest.mark.parametrize(
    ("setup", "name", "best_of"),
    [
        ("rates", "normalized_gini", np.argmax),
        ("rates", "deviance", np.argmin),
        ("counts", "normalized_gini", np.argmax),
        ("counts", "deviance", np.argmin),
        ("events", "auc", np.argmax),
        ("events", "brier", np.argmin),
    ],
)
def test_keeps_the_best_round_and_logs_what_validation_shows(motor, fit, setup, name, best_of):
    train, valid = motor(setup)
    log, kept, predicted = fit(train, valid, pickle.loads(pickle.dumps(rr.training.catboost(getattr(rr, name)))))
    assert 0 < kept == best_of(log[name]) == len(log[name]) - 6
    assert log[name][kept] == pytest.approx(valid.validated(predicted)[name], abs=1e-6)


def test_a_tweedie_loss_is_scored_on_rates(motor):
    train, valid = motor("counts")
    metric = rr.training.catboost(rr.deviance, power=1.5)
    log, kept, predicted = native(train, valid, metric, loss_function="Tweedie:variance_power=1.5")
    assert log["deviance"][kept] == pytest.approx(rr.deviance(valid.y, predicted, valid.exposure, power=1.5), abs=1e-6)


def test_the_size_of_losses_counts():
    assert GINI.evaluate([[1.0, 2.0, 3.0, 4.0]], [10, 20, 30, 40], None)[0] == 1


@pytest.mark.parametrize("setup", ["rates", "counts"])
def test_a_constant_round_scores_zero(motor, setup):
    train, valid = motor(setup)
    valid.policies = valid.policies.assign(driver_age=40, vehicle_age=5, bonus_malus=50)
    log, _, _ = native(train, valid, GINI)
    assert log["normalized_gini"][0] == pytest.approx(0, abs=1e-12)


def test_training_rows_are_scored_with_their_own_baseline(motor):
    train, valid = motor("counts")
    params = params_for(train, GINI, iterations=3, use_best_model=False)
    model = cb.train(pool(train), params, eval_set=pool(valid))
    expected = rr.normalized_gini(train.y, model.predict(train.X), train.exposure)
    assert model.evals_result_["learn"]["normalized_gini"][-1] == pytest.approx(expected, abs=1e-6)


def test_refuses_rows_that_were_shuffled_away_from_their_baseline(motor):
    with pytest.raises(cb.CatBoostError, match="has_time=True"):
        estimator(*motor("counts"), GINI, has_time=False)


def test_cross_validation_takes_rates_and_refuses_a_baseline(motor):
    train, _ = motor("rates")
    first, second = np.arange(6000), np.arange(6000, 12_000)
    params = params_for(train, rr.training.catboost(rr.deviance), iterations=3)
    log, (model,) = cb.cv(pool(train), params, folds=[(first, second)], return_models=True)
    predicted = model.predict(train.X.iloc[second], prediction_type="Exponent")
    expected = rr.deviance(train.y[second], predicted, sample_weight=train.weight[second])
    assert log["test-deviance-mean"].iloc[-1] == pytest.approx(expected, abs=1e-6)
    with pytest.raises(cb.CatBoostError, match="Train on rates"):
        cb.cv(pool(motor("counts")[0]), params)


@pytest.mark.parametrize(("setup", "remedy"), [("rates", r"Pool\(weight=\)"), ("counts", "Baseline")])
def test_refuses_validation_rows_without_exposure(motor, setup, remedy):
    train, valid = motor(setup)
    with pytest.raises(cb.CatBoostError, match=remedy):
        native(train, valid, GINI, validation=(valid.X, valid.y))


def test_class_weights_stay_out_of_the_metric(motor):
    train, valid = motor("events")
    log, kept, predicted = estimator(train, valid, rr.training.catboost(rr.lorenz_gini), auto_class_weights="Balanced")
    assert log["lorenz_gini"][kept] == pytest.approx(valid.validated(predicted)["lorenz_gini"], abs=1e-6)
