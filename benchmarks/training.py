"""Time a round's metric against each library's own AUC, on simulated validation rows.

A small model is trained with each metric and with none. A metric's cost is what it adds to the median round in the
fastest of three runs, so it includes the library's work in handing over the predictions.
"""

import sys
import time
from itertools import pairwise
from typing import NamedTuple

import catboost as cb
import lightgbm as lgb
import numpy as np
import xgboost as xgb
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import get_scorer

import riskrank as rr
from riskrank.threads import thread_count

ROUNDS, REPEATS, TRAINING_ROWS = 20, 3, 5_000
THREADS = thread_count()


class Part(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    weight: np.ndarray | None = None
    offset: np.ndarray | None = None


def simulate(rows: int, seed: int) -> dict[str, Part]:
    random = np.random.default_rng(seed)
    X, exposure = random.normal(size=(rows, 6)).astype(np.float32), random.uniform(0.05, 1, rows)
    claims = random.poisson(0.1 * np.exp(X.sum(axis=1) / 4) * exposure)
    return {
        "events": Part(X, (claims > 0).astype(int)),
        "rates": Part(X, claims / exposure, weight=exposure),
        "counts": Part(X, claims, offset=np.log(exposure)),
    }


class Clock(xgb.callback.TrainingCallback):
    """A callback that notes the end of each round."""

    def __init__(self) -> None:
        self.times: list[float] = []

    def __call__(self, *_: object, **__: object) -> bool:
        self.times.append(time.perf_counter())
        return False

    after_iteration = __call__

    def milliseconds(self) -> float:
        return 1000 * float(np.median([end - start for start, end in pairwise(self.times)]))


def lightgbm(train: Part, valid: Part, setup: str, metric: object, clock: Clock) -> None:
    training, validation = (lgb.Dataset(p.X, p.y, weight=p.weight, init_score=p.offset) for p in (train, valid))
    params = {"objective": "binary" if setup == "events" else "poisson", "n_jobs": THREADS, "verbose": -1}
    params["metric"] = "auc" if metric == "own" else "None"
    feval = rr.training.lightgbm(metric) if callable(metric) else None
    lgb.train(params, training, ROUNDS, [validation], feval=feval, callbacks=[clock])


def xgboost(train: Part, valid: Part, setup: str, metric: object, clock: Clock) -> None:
    training, validation = (xgb.DMatrix(p.X, p.y, weight=p.weight, base_margin=p.offset) for p in (train, valid))
    params = {"objective": "binary:logistic" if setup == "events" else "count:poisson", "n_jobs": THREADS}
    params |= {"eval_metric": "auc"} if metric == "own" else {"disable_default_eval_metric": True}
    custom = rr.training.xgboost(metric) if callable(metric) else None
    if metric is None:  # XGBoost needs a metric to predict at all.
        custom = lambda *_: ("nothing", 0.0)  # noqa: E731
    evals = [(validation, "valid")]
    xgb.train(params, training, ROUNDS, evals=evals, custom_metric=custom, callbacks=[clock], verbose_eval=False)


def catboost(train: Part, valid: Part, setup: str, metric: object, clock: Clock) -> None:
    class Continue:
        def after_iteration(self, info: object) -> bool:
            return not clock()

    training, validation = (cb.Pool(p.X, p.y, weight=p.weight, baseline=p.offset) for p in (train, valid))
    params = {"loss_function": "Logloss" if setup == "events" else "Poisson", "iterations": ROUNDS}
    if metric is not None:
        params["eval_metric"] = "AUC" if metric == "own" else rr.training.catboost(metric)
    model = cb.CatBoost(params | {"thread_count": THREADS, "allow_writing_files": False})
    model.fit(training, eval_set=validation, callbacks=[Continue()], verbose=False)


def scikit_learn(train: Part, valid: Part, setup: str, metric: object, clock: Clock) -> None:
    model = LogisticRegression().fit(train.X, train.y)
    for _ in range(ROUNDS // 3):
        if metric is None:
            model.predict_proba(valid.X)
        else:
            (get_scorer("roc_auc") if metric == "own" else rr.training.scorer(metric))(model, valid.X, valid.y)
        clock()


def main(rows: int) -> None:
    train, valid = simulate(TRAINING_ROWS, 1), simulate(rows, 2)
    cases = {
        "own AUC": ("events", "own"),
        "rr.auc": ("events", rr.auc),
        "Gini, weight": ("rates", rr.normalized_gini),
        "Gini, offset": ("counts", rr.normalized_gini),
    }
    print(f"Milliseconds added to a round: {rows:,} validation rows, {THREADS} threads")
    print(f"{'':14}" + "".join(f"{name:>14}" for name in cases))
    for library in (lightgbm, xgboost, catboost, scikit_learn):

        def timed(setup: str, metric: object, run=library) -> float:
            clocks = [Clock() for _ in range(REPEATS)]
            for clock in clocks:
                run(train[setup], valid[setup], setup, metric, clock)
            return min(clock.milliseconds() for clock in clocks)

        chosen = [case for case in cases.values() if case[0] == "events" or library is not scikit_learn]
        bare = {setup: timed(setup, None) for setup in dict(chosen)}
        costs = [timed(setup, metric) - bare[setup] for setup, metric in chosen]
        print(f"{library.__name__:14}" + "".join(f"{cost:14.1f}" for cost in costs), flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000)
