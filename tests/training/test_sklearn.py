import pickle

import numpy as np
import pytest
import sklearn
from catboost import CatBoostClassifier, CatBoostRegressor
from lightgbm import LGBMRegressor
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import LogisticRegression, PoissonRegressor, RidgeClassifier
from sklearn.model_selection import GridSearchCV, cross_val_score, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits
from xgboost import XGBRegressor

import riskrank as rr
from riskrank.training.callers import version

GINI = rr.training.scorer(rr.normalized_gini)
FIRST, SECOND = np.arange(6000), np.arange(6000, 12_000)
FOLD = [(FIRST, SECOND)]
ROUTES = version("sklearn") >= (1, 4)
PARAMS = "params" if ROUTES else "fit_params"


@pytest.fixture(autouse=True, scope="module")
def _one_thread():
    with threadpool_limits(1):
        yield


@pytest.fixture
def routing():
    if not ROUTES:
        pytest.skip("scikit-learn routes metadata from 1.4")
    with sklearn.config_context(enable_metadata_routing=True):
        yield


def glm():
    return PoissonRegressor(solver="newton-cholesky")


def held_out(part):
    return type(part)(part.policies.iloc[SECOND], part.setup)


@pytest.mark.usefixtures("routing")
def test_routed_weights_reach_scorers_in_other_processes(motor):
    train, _ = motor("rates")
    result = cross_validate(
        glm().set_fit_request(sample_weight=True),
        train.X,
        train.y,
        cv=FOLD,
        scoring={"gini": GINI, "deviance": rr.training.scorer(rr.deviance)},
        params={"sample_weight": train.weight},
        return_estimator=True,
        n_jobs=2,
    )
    expected = held_out(train).validated(result["estimator"][0].predict(held_out(train).X))
    assert result["test_gini"][0] == pytest.approx(expected["normalized_gini"], abs=1e-12)
    assert result["test_deviance"][0] == pytest.approx(-expected["deviance"], abs=1e-12)


@pytest.mark.parametrize(("scoring", "n_jobs"), [(GINI, 1), (GINI, 2), ({"score": GINI}, 1)])
def test_a_search_passes_weights_without_routing(motor, scoring, n_jobs):
    train, _ = motor("rates")
    search = GridSearchCV(
        glm(), {"alpha": [1e4, 0.01]}, scoring=scoring, cv=FOLD, refit=False, return_train_score=True, n_jobs=n_jobs
    )
    search = pickle.loads(pickle.dumps(search)).fit(train.X, train.y, sample_weight=train.weight)
    model = glm().set_params(alpha=0.01).fit(train.X.iloc[FIRST], train.y[FIRST], train.weight[FIRST])
    expected = held_out(train).validated(model.predict(held_out(train).X))["normalized_gini"]
    assert search.cv_results_["mean_test_score"][1] == pytest.approx(expected, abs=1e-12)
    fitted = rr.normalized_gini(train.y[FIRST], model.predict(train.X.iloc[FIRST]), sample_weight=train.weight[FIRST])
    assert search.cv_results_["mean_train_score"][1] == pytest.approx(fitted, abs=1e-12)


@pytest.mark.parametrize(("scoring", "n_jobs"), [(GINI, 1), (GINI, 2), ({"gini": GINI}, 1)])
def test_lost_weights_stop_cross_validation(motor, scoring, n_jobs):
    train, _ = motor("rates")
    with pytest.raises(ValueError, match="enable_metadata_routing=True"):
        cross_validate(
            glm(), train.X, train.y, scoring=scoring, n_jobs=n_jobs, **{PARAMS: {"sample_weight": train.weight}}
        )


def test_each_refusal_of_catboost_names_the_way_that_works(motor):
    train, _ = motor("rates")
    model = CatBoostRegressor(5, loss_function="Poisson", thread_count=1, verbose=False)
    search = GridSearchCV(model, {"depth": [2]}, scoring=GINI, cv=FOLD, refit=False)
    with pytest.raises(ValueError, match="Use GridSearchCV"):
        cross_val_score(model, train.X, train.y, scoring=GINI, cv=FOLD, **{PARAMS: {"sample_weight": train.weight}})
    if ROUTES:
        with sklearn.config_context(enable_metadata_routing=True), pytest.raises(ValueError, match="use GridSearchCV"):
            search.fit(train.X, train.y, sample_weight=train.weight)
    assert search.fit(train.X, train.y, sample_weight=train.weight).best_score_ > 0


def test_lost_weights_stop_a_search_over_a_pipeline(motor):
    train, _ = motor("rates")
    search = GridSearchCV(make_pipeline(StandardScaler(), glm()), {"poissonregressor__alpha": [1, 2]}, scoring=GINI)
    with pytest.raises(ValueError, match="enable_metadata_routing=True"):
        search.fit(train.X, train.y, poissonregressor__sample_weight=train.weight)


@pytest.mark.usefixtures("routing")
@pytest.mark.parametrize(
    ("model", "offset"),
    [
        (LGBMRegressor(objective="poisson", n_estimators=5, n_jobs=1, verbose=-1), "init_score"),
        (XGBRegressor(objective="count:poisson", n_estimators=5, n_jobs=1), "base_margin"),
    ],
)
def test_counts_with_an_offset_need_their_exposure(motor, model, offset):
    train, _ = motor("counts")
    model = model.set_fit_request(**{offset: True})
    options = {"cv": FOLD, "scoring": rr.training.scorer(rr.deviance), "return_estimator": True}
    with pytest.raises(ValueError, match="pass exposure"):
        cross_validate(model, train.X, train.y, params={offset: train.offset}, **options)
    result = cross_validate(
        model, train.X, train.y, params={offset: train.offset, "exposure": train.exposure}, **options
    )
    zero = {offset: np.zeros(len(SECOND))} if offset == "base_margin" else {}
    expected = held_out(train).validated(result["estimator"][0].predict(held_out(train).X, **zero))
    assert result["test_score"][0] == pytest.approx(-expected["deviance"], abs=1e-9)


@pytest.mark.skipif(version("sklearn") < (1, 7), reason="scikit-learn takes X_val from 1.7")
def test_early_stopping_follows_the_scorer(motor):
    train, valid = motor("rates")
    model = HistGradientBoostingRegressor(loss="poisson", scoring=GINI, early_stopping=True, n_iter_no_change=5)
    model.fit(train.X, train.y, train.weight, X_val=valid.X, y_val=valid.y, sample_weight_val=valid.weight)
    scores = model.validation_score_
    assert scores[0] == pytest.approx(0, abs=1e-12)
    assert scores.argmax() == len(scores) - 6
    assert scores[-1] == pytest.approx(valid.validated(model.predict(valid.X))["normalized_gini"], abs=1e-12)


@pytest.mark.parametrize(
    "model", [LogisticRegression(solver="newton-cholesky"), CatBoostClassifier(5, thread_count=1, verbose=False)]
)
def test_classifiers_are_scored_on_probabilities(motor, model):
    train, valid = motor("events")
    expected = valid.validated(model.fit(train.X, train.y).predict_proba(valid.X)[:, 1])
    assert GINI(model, valid.X, valid.y) == pytest.approx(expected["accuracy_ratio"], abs=1e-12)
    assert rr.training.scorer(rr.brier)(model, valid.X, valid.y) == pytest.approx(-expected["brier"], abs=1e-12)


@pytest.mark.parametrize("model", [LogisticRegression(solver="newton-cholesky"), RidgeClassifier()])
def test_other_labels_need_the_event_named(motor, model):
    train, _ = motor("events")
    labels = np.where(train.y, "claim", "none")
    with pytest.raises(ValueError, match="event="):
        cross_val_score(model, train.X, labels, scoring=GINI)
    named = cross_val_score(model, train.X, labels, scoring=rr.training.scorer(rr.lorenz_gini, event="claim"), cv=FOLD)
    plain = cross_val_score(model, train.X, train.y, scoring=rr.training.scorer(rr.lorenz_gini), cv=FOLD)
    assert 0 < named[0] == pytest.approx(plain[0], abs=1e-6)


def test_a_score_of_probabilities_refuses_a_classifier_without_them(motor):
    train, _ = motor("events")
    with pytest.raises(rr.InputError, match="predict_proba"):
        rr.training.scorer(rr.brier)(RidgeClassifier().fit(train.X, train.y), train.X, train.y)
