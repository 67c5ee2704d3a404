import pickle

import numpy as np
import pytest
import xgboost as xgb

import riskrank as rr
from riskrank.training.callers import version

OBJECTIVES = {"rates": "count:poisson", "counts": "count:poisson", "money": "reg:tweedie", "events": "binary:logistic"}
PARAMS = {"learning_rate": 0.4, "max_depth": 4, "n_jobs": 1}
GINI = rr.training.xgboost(rr.normalized_gini)


def matrix(part, **columns):
    columns = {"weight": part.weight, "base_margin": part.offset} | columns
    return xgb.DMatrix(part.with_categories, part.y, enable_categorical=True, nthread=1, **columns)


def params_for(part, **changes):
    return PARAMS | {"objective": OBJECTIVES[part.setup]} | changes


def no_offset(part):
    return None if part.offset is None else np.zeros(len(part.y))


def native(train, valid, metric, *, validation=None, maximize=None, **changes):
    log = {}
    model = xgb.train(
        params_for(train, **changes),
        matrix(train),
        200,
        evals=[(validation or matrix(valid), "valid")],
        custom_metric=metric,
        early_stopping_rounds=5,
        maximize=maximize,
        evals_result=log,
        verbose_eval=False,
    )
    rounds = (0, model.best_iteration + 1)
    predicted = model.predict(matrix(valid, base_margin=no_offset(valid)), iteration_range=rounds)
    return log["valid"], model.best_iteration, predicted


def estimator(train, valid, metric, **changes):
    kind = xgb.XGBClassifier if train.setup == "events" else xgb.XGBRegressor
    params = params_for(train, **changes)
    model = kind(n_estimators=200, eval_metric=metric, early_stopping_rounds=5, enable_categorical=True, **params).fit(
        train.with_categories,
        train.y,
        sample_weight=train.weight,
        base_margin=train.offset,
        eval_set=[(valid.with_categories, valid.y)],
        sample_weight_eval_set=[valid.weight],
        base_margin_eval_set=[valid.offset],
        verbose=False,
    )
    model = pickle.loads(pickle.dumps(model))
    if train.setup == "events":
        predicted = model.predict_proba(valid.with_categories)[:, 1]
    else:
        predicted = model.predict(valid.with_categories, base_margin=no_offset(valid))
    return model.evals_result()["validation_0"], model.best_iteration, predicted


@pytest.mark.parametrize("fit", [native, estimator])
@pytest.mark.parametrize(
    ("setup", "name", "logged_as", "best_of"),
    [
        ("rates", "lorenz_gini", "predictive_lorenz_gini", np.argmax),
        ("counts", "normalized_gini", "predictive_normalized_gini", np.argmax),
        ("counts", "deviance", "deviance", np.argmin),
        ("money", "lorenz_gini", "predictive_lorenz_gini", np.argmax),
        ("events", "accuracy_ratio", "predictive_accuracy_ratio", np.argmax),
        ("events", "log_loss", "log_loss", np.argmin),
    ],
)
def test_keeps_the_best_round_and_logs_what_validation_shows(motor, fit, setup, name, logged_as, best_of):
    train, valid = motor(setup)
    log, kept, predicted = fit(train, valid, rr.training.xgboost(getattr(rr, name)))
    assert 0 < kept == best_of(log[logged_as]) == len(log[logged_as]) - 6
    assert log[logged_as][kept] == pytest.approx(valid.validated(predicted)[name], abs=1e-6)


@pytest.mark.skipif(version("xgboost") < (3, 1), reason="XGBoost recodes categories from 3.1")
def test_an_offset_copes_with_missing_features_and_other_category_codes(motor):
    train, valid = motor("counts")
    for part in (train, valid):
        part.policies = part.policies.assign(driver_age=part.policies.driver_age.where(lambda age: age > 25))
    valid.policies["region"] = valid.policies.region.cat.reorder_categories(valid.policies.region.cat.categories[::-1])
    for fit in (native, estimator):
        log, kept, predicted = fit(train, valid, GINI)
        assert log[GINI.__name__][kept] == pytest.approx(valid.validated(predicted)["normalized_gini"], abs=1e-6)

    training = xgb.QuantileDMatrix(train.with_categories, train.y, base_margin=train.offset, enable_categorical=True)
    recoded = xgb.QuantileDMatrix(
        valid.with_categories, valid.y, base_margin=valid.offset, enable_categorical=True, ref=training
    )
    with pytest.raises(rr.InputError, match="plain DMatrix"):
        xgb.train(params_for(train), training, evals=[(recoded, "valid")], custom_metric=GINI, verbose_eval=False)


@pytest.mark.parametrize("fit", [native, estimator])
@pytest.mark.parametrize("setup", ["rates", "counts"])
def test_a_constant_round_scores_zero(motor, fit, setup):
    log, _, _ = fit(*motor(setup), GINI, gamma=1e9)
    assert log[GINI.__name__][0] == 0


def test_cross_validation_keeps_the_best_round(motor):
    train, valid = motor("counts")
    first, second = np.arange(6000), np.arange(6000, 12_000)
    options = {"folds": [(first, second)], "custom_metric": GINI}
    whole = xgb.cv(params_for(train), matrix(train), 30, **options)[f"test-{GINI.__name__}-mean"]
    stopped = xgb.cv(params_for(train), matrix(train), 30, early_stopping_rounds=10, **options)
    assert len(stopped) - 1 == whole.argmax() > 0
    train.policies, valid.policies = train.policies.iloc[first], train.policies.iloc[second]
    log, _, _ = native(train, valid, GINI)
    assert whole[:5].tolist() == pytest.approx(log[GINI.__name__][:5], abs=1e-6)


@pytest.mark.parametrize(("measure", "maximize"), [(rr.lorenz_gini, False), (rr.deviance, True)])
def test_refuses_the_wrong_direction(motor, measure, maximize):
    with pytest.raises(rr.InputError, match=f"maximize={not maximize}"):
        native(*motor("rates"), rr.training.xgboost(measure), maximize=maximize)


@pytest.mark.parametrize(
    ("setup", "remedy"), [("rates", "sample_weight_eval_set="), ("counts", "base_margin_eval_set")]
)
def test_refuses_validation_rows_without_exposure(motor, setup, remedy):
    train, valid = motor(setup)
    with pytest.raises(rr.InputError, match=remedy):
        native(train, valid, GINI, validation=matrix(valid, weight=None, base_margin=None))


def test_an_estimator_keeps_the_weights_of_events(motor):
    train, valid = motor("events")
    model = xgb.XGBClassifier(n_estimators=2, eval_metric=rr.training.xgboost(rr.auc), **PARAMS)
    model.fit(train.X, train.y, eval_set=[(valid.X, valid.y)], sample_weight_eval_set=[valid.exposure], verbose=False)
    expected = rr.auc(valid.y, model.predict_proba(valid.X)[:, 1], sample_weight=valid.exposure)
    assert model.evals_result()["validation_0"]["predictive_auc"][-1] == pytest.approx(expected, abs=1e-6)


def test_an_offset_is_refused_when_the_objective_cannot_be_seen(motor):
    train, _ = motor("counts")
    with pytest.raises(rr.InputError, match="cannot read the objective"):
        GINI(train.exposure, matrix(train))


@pytest.mark.parametrize(("objective", "cause"), [("binary:hinge", "labels"), ("binary:logitraw", "raw scores")])
def test_refuses_objectives_that_give_no_probabilities(motor, objective, cause):
    with pytest.raises(rr.InputError, match=cause):
        native(*motor("events"), rr.training.xgboost(rr.brier), objective=objective)
