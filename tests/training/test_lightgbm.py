import inspect
import pickle

import lightgbm as lgb
import numpy as np
import pytest

import riskrank as rr

OBJECTIVES = {"rates": "poisson", "counts": "poisson", "money": "tweedie", "events": "binary"}
PARAMS = {"metric": "None", "learning_rate": 0.2, "num_leaves": 15, "n_jobs": 1, "verbose": -1}
TAKES_EVAL_X = "eval_X" in inspect.signature(lgb.LGBMRegressor.fit).parameters
GINI = rr.training.lightgbm(rr.normalized_gini)


def dataset(part, **columns):
    return lgb.Dataset(part.X, part.y, **{"weight": part.weight, "init_score": part.offset} | columns)


def params_for(part, **changes):
    params = PARAMS | {"objective": OBJECTIVES[part.setup]} | changes
    return {name: value for name, value in params.items() if value is not None}


def native(train, valid, metric, /, *, sets=None, first_metric_only=False, init_model=None, **changes):
    log = {}
    training, validation = sets or (dataset(train), dataset(valid))
    callbacks = [lgb.early_stopping(5, first_metric_only, verbose=False), lgb.record_evaluation(log)]
    params = params_for(train, **changes)
    model = lgb.train(params, training, 200, [validation], feval=metric, init_model=init_model, callbacks=callbacks)
    return log["valid_0"], model.best_iteration - 1, model.predict(valid.X)


def estimator(train, valid, metric, /, *, first_metric_only=False, **changes):
    kind = lgb.LGBMClassifier if train.setup == "events" else lgb.LGBMRegressor
    model = kind(n_estimators=200, **params_for(train, **changes)).fit(
        train.X,
        train.y,
        sample_weight=train.weight,
        init_score=train.offset,
        **({"eval_X": valid.X, "eval_y": valid.y} if TAKES_EVAL_X else {"eval_set": [(valid.X, valid.y)]}),
        eval_sample_weight=[valid.weight],
        eval_init_score=[valid.offset],
        eval_metric=metric,
        callbacks=[lgb.early_stopping(5, first_metric_only, verbose=False)],
    )
    predicted = model.predict_proba(valid.X)[:, 1] if train.setup == "events" else model.predict(valid.X)
    return model.evals_result_["valid_0"], model.best_iteration_ - 1, predicted


@pytest.mark.parametrize("fit", [native, estimator])
@pytest.mark.parametrize(
    ("setup", "name", "best_of"),
    [
        ("rates", "normalized_gini", np.argmax),
        ("counts", "normalized_gini", np.argmax),
        ("counts", "deviance", np.argmin),
        ("money", "lorenz_gini", np.argmax),
        ("events", "auc", np.argmax),
        ("events", "brier", np.argmin),
    ],
)
def test_keeps_the_best_round_and_logs_what_validation_shows(motor, fit, setup, name, best_of):
    train, valid = motor(setup)
    log, kept, predicted = fit(train, valid, pickle.loads(pickle.dumps(rr.training.lightgbm(getattr(rr, name)))))
    assert 0 < kept == best_of(log[name]) == len(log[name]) - 6
    assert log[name][kept] == pytest.approx(valid.validated(predicted)[name], abs=1e-6)


@pytest.mark.parametrize(
    ("setup", "names"),
    [
        ("counts", "normalized_gini lorenz_gini concordance somers_d cumulative_lift deviance"),
        ("rates", "normalized_gini lorenz_gini concordance somers_d cumulative_lift deviance"),
        ("events", "auc accuracy_ratio ks average_precision normalized_gini log_loss brier"),
    ],
)
def test_every_measure_agrees_with_validation(motor, setup, names):
    train, valid = motor(setup)
    metrics = [rr.training.lightgbm(getattr(rr, name)) for name in names.split()]
    log, kept, predicted = native(train, valid, metrics, first_metric_only=True)
    expected = valid.validated(predicted)
    assert {name: log[name][kept] for name in log} == pytest.approx({name: expected[name] for name in log}, abs=1e-5)


@pytest.mark.parametrize("setup", ["rates", "counts"])
def test_a_constant_round_scores_zero(motor, setup):
    log, _, _ = native(*motor(setup), GINI, min_gain_to_split=1e9)
    assert log["normalized_gini"][0] == pytest.approx(0, abs=1e-12)


def test_cross_validation_scores_each_fold_with_its_own_offset(motor):
    train, _ = motor("counts")
    first, second = np.arange(6000), np.arange(6000, 12_000)
    folds = [(first, second), (second, first)]
    log = lgb.cv(params_for(train), dataset(train), 3, folds, feval=GINI, return_cvbooster=True)
    expected = [
        rr.normalized_gini(train.y[rows], booster.predict(train.X.iloc[rows]), train.exposure[rows])
        for booster, (_, rows) in zip(log["cvbooster"].boosters, folds, strict=True)
    ]
    assert log["valid normalized_gini-mean"][-1] == pytest.approx(np.mean(expected), abs=1e-6)


@pytest.mark.parametrize("fit", [native, estimator])
@pytest.mark.parametrize(("metric", "first_only"), [(None, False), (None, True), ("poisson", False)])
def test_refuses_to_stop_on_another_metric_unasked(motor, fit, metric, first_only):
    with pytest.raises(rr.InputError, match='metric="None"'):
        fit(*motor("rates"), GINI, first_metric_only=first_only, metric=metric)


def test_can_be_logged_while_a_named_metric_stops(motor):
    log, kept, _ = estimator(*motor("rates"), GINI, first_metric_only=True, metric="poisson")
    assert kept == np.argmin(log["poisson"])
    assert log["normalized_gini"][kept] > 0


@pytest.mark.parametrize(("setup", "remedy"), [("rates", "eval_sample_weight="), ("counts", "eval_init_score=")])
def test_refuses_validation_rows_without_exposure(motor, setup, remedy):
    train, valid = motor(setup)
    with pytest.raises(rr.InputError, match=remedy):
        native(train, valid, GINI, sets=(dataset(train), lgb.Dataset(valid.X, valid.y)))


def test_weights_can_be_ignored(motor):
    train, valid = motor("rates")
    log, kept, predicted = native(train, valid, rr.training.lightgbm(rr.lorenz_gini, weighted=False, bands=10))
    assert log["lorenz_gini"][kept] == pytest.approx(rr.lorenz_gini(valid.y, predicted, bands=10), abs=1e-6)


def test_an_offset_beside_weights_must_be_explained(motor):
    train, valid = motor("rates")

    def boosted(metric):
        sets = [dataset(part, init_score=np.log(part.policies.freq_glm)) for part in (train, valid)]
        return native(train, valid, metric, sets=sets)

    with pytest.raises(rr.InputError, match='offset="prediction"'):
        boosted(GINI)
    log, kept, factor = boosted(rr.training.lightgbm(rr.normalized_gini, offset="prediction"))
    expected = valid.validated(factor * valid.policies.freq_glm)["normalized_gini"]
    assert log["normalized_gini"][kept] == pytest.approx(expected, abs=1e-5)


def test_an_earlier_model_is_not_taken_for_exposure(motor):
    train, valid = motor("rates")
    start = lgb.train(params_for(train), dataset(train), 2)
    log, kept, predicted = native(train, valid, GINI, init_model=start)
    assert log["normalized_gini"][kept - 2] == pytest.approx(valid.validated(predicted)["normalized_gini"], abs=1e-6)


def test_raw_scores_of_a_custom_objective_can_only_be_ranked(motor):
    def poisson(raw, data):
        return (np.exp(raw) - data.get_label()) * data.get_weight(), np.exp(raw) * data.get_weight()

    train, valid = motor("rates")
    log, kept, raw = native(train, valid, GINI, objective=poisson)
    assert log["normalized_gini"][kept] == pytest.approx(valid.validated(np.exp(raw))["normalized_gini"], abs=1e-6)
    with pytest.raises(rr.InputError, match="raw scores"):
        native(train, valid, rr.training.lightgbm(rr.deviance), objective=poisson)


@pytest.mark.parametrize("alias", ["objective", "objective_type", "app", "application", "loss"])
def test_the_offset_is_removed_under_every_name_for_the_objective(motor, alias):
    train, valid = motor("counts")
    training = dataset(train)
    booster = lgb.Booster(PARAMS | {alias: "Poisson"}, training)
    booster.add_valid(dataset(valid, reference=training), "valid").update()
    expected = rr.normalized_gini(valid.y, booster.predict(valid.X), valid.exposure)
    assert booster.eval_valid(GINI)[0][2] == pytest.approx(expected, abs=1e-6)
    for fit in (native, estimator):
        log, kept, predicted = fit(train, valid, GINI, **{"objective": None, alias: "poisson"})
        assert log["normalized_gini"][kept] == pytest.approx(
            rr.normalized_gini(valid.y, predicted, valid.exposure), abs=1e-6
        )


def test_an_offset_is_refused_when_the_objective_cannot_be_seen(motor):
    train, _ = motor("counts")
    with pytest.raises(rr.InputError, match="cannot read the objective"):
        GINI(train.exposure, dataset(train).construct())


def test_the_maximum_gini_is_computed_once(motor, monkeypatch):
    from riskrank.measures import lorenz

    calls, by_outcome = [], lorenz.by_outcome
    monkeypatch.setattr(lorenz, "by_outcome", lambda sample: calls.append(sample) or by_outcome(sample))
    log, _, _ = estimator(*motor("counts"), GINI)
    assert len(calls) == 1 < len(log["normalized_gini"])
