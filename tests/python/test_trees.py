import multiprocessing
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor

import lightgbm
import numpy as np
import pllf
import pllf.lightgbm
import pytest
import xgboost
from pllf.xgboost import Objective
from sklearn.base import clone
from sklearn.metrics import mean_pinball_loss
from xgboost.tracker import RabitTracker

LOSS = pllf.Loss.quantile(0.9)
PARAMS = {"max_depth": 2, "nthread": 1}


def data():
    """Far from 0, with skewed noise, and with wild labels that have no weight."""
    rng = np.random.default_rng(0)
    X = rng.integers(0, 12, (2000, 2)).astype(np.float32)
    y = 1000 + 3 * X[:, 0] + rng.exponential(2, 2000)
    weights = rng.integers(0, 3, 2000).astype(float)
    return X, np.where(weights == 0, y + 500, y), weights


def trained(scale=1, rows=slice(None)):
    X, y, weights = (part[rows] for part in data())
    matrix = xgboost.DMatrix(X, scale * y, weight=weights)
    return xgboost.train(PARAMS, matrix, 40, callbacks=[Objective(LOSS)])


def pinball(predicted):
    _, y, weights = data()
    return mean_pinball_loss(y, predicted, sample_weight=weights, alpha=0.9)


def without_pllf(code):
    np.save("X.npy", data()[0])
    script = f"import sys, numpy as np; sys.modules['pllf'] = None; X = np.load('X.npy'); {code}"
    subprocess.run([sys.executable, "-c", script], check=True)
    return np.load("out.npy")


def test_xgboost_does_as_well_as_its_own_quantile_loss_and_loads_without_pllf():
    X, y, weights = data()
    own = {**PARAMS, "objective": "reg:quantileerror", "quantile_alpha": 0.9}
    theirs = xgboost.train(own, xgboost.DMatrix(X, y, weight=weights), 40).inplace_predict(X)
    trained().save_model("m.json")
    ours = without_pllf(
        "import xgboost; np.save('out', xgboost.Booster(model_file='m.json').inplace_predict(X))"
    )
    assert pinball(ours) < 1.02 * pinball(theirs)
    np.testing.assert_allclose(trained(2.0**-30).inplace_predict(X) * 2.0**30, ours, rtol=1e-4)


def test_every_way_into_xgboost_gives_the_same_model_and_metric():
    X, y, weights = data()
    objective, matrix = Objective(LOSS), xgboost.DMatrix(X, y, weight=weights)
    expected = trained().inplace_predict(X)
    start, log = {**PARAMS, "base_score": objective.base_score(y, weights)}, {}
    options = {"evals": [(matrix, "all")], "evals_result": log, "verbose_eval": False}
    booster = xgboost.train(
        start, matrix, 40, obj=objective, custom_metric=objective.metric, **options
    )
    np.testing.assert_allclose(booster.inplace_predict(X), expected, rtol=1e-6)
    assert log["all"]["pllf"][-1] == pytest.approx(pinball(expected), rel=1e-3)
    for way in ({**PARAMS, "callbacks": [objective]}, {**start, "objective": objective}):
        model = clone(xgboost.XGBRegressor(n_estimators=40, eval_metric=objective.metric, **way))
        model.fit(
            X,
            y,
            sample_weight=weights,
            eval_set=[(X, y)],
            sample_weight_eval_set=[weights],
            verbose=False,
        )
        np.testing.assert_allclose(model.predict(X), expected, rtol=1e-6)
        assert model.evals_result()["validation_0"]["metric"][-1] == pytest.approx(
            pinball(expected), rel=1e-3
        )
    folds = xgboost.cv(PARAMS, matrix, 40, callbacks=[objective], custom_metric=objective.metric)
    assert folds["test-pllf-mean"].iloc[-1] < 1.2 * pinball(expected)
    with pytest.warns(UserWarning, match="no intercept"):
        xgboost.train(PARAMS, matrix, 1, obj=objective)


def test_xgboost_takes_a_loss_for_each_target():
    y = np.random.default_rng(0).uniform(size=(4000, 2))
    X, objective = np.zeros((4000, 1)), Objective([pllf.Loss.quantile(0.1), LOSS])
    for way in ({"callbacks": [objective]}, {"objective": objective, "base_score": 0.4}):
        model = xgboost.XGBRegressor(n_estimators=60, **way).fit(X, y)
        np.testing.assert_allclose(model.predict(X[:1]), [[0.1, 0.9]], atol=0.03)


def as_worker(arguments, rank):
    with xgboost.collective.CommunicatorContext(**arguments):
        booster = trained(rows=np.argsort(data()[1])[slice(*[0, 700, 2000][rank : rank + 2])])
        return booster.inplace_predict(data()[0])


def test_two_xgboost_workers_with_unlike_rows_give_the_one_worker_model():
    tracker = RabitTracker(n_workers=2, host_ip="127.0.0.1")
    tracker.start()
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        results = list(pool.map(as_worker, [tracker.worker_args()] * 2, range(2), timeout=120))
    tracker.wait_for()
    for predicted in results:
        np.testing.assert_allclose(predicted, trained().inplace_predict(data()[0]), rtol=1e-6)


def test_lightgbm_keeps_its_intercept_through_early_stopping_and_saving():
    X, y, weights = data()
    params = {"num_leaves": 4, "learning_rate": 0.3, "verbose": -1, "num_threads": 1}
    theirs = lightgbm.train(
        {**params, "objective": "quantile", "alpha": 0.9},
        lightgbm.Dataset(X, y, weight=weights),
        100,
    )
    rows, valid = (lightgbm.Dataset(X, y, weight=weights) for _ in range(2))
    for _ in range(2):  # The datasets are left as they were.
        booster = pllf.lightgbm.train(
            LOSS,
            params,
            rows,
            100,
            valid_sets=[valid],
            callbacks=[lightgbm.early_stopping(5, verbose=False)],
        )
        assert booster.best_score["valid_0"]["pllf"] == pytest.approx(
            pinball(booster.predict(X)), rel=1e-3
        )
    assert lightgbm.train(params, rows, 5).predict(X).mean() > 1000
    booster.save_model("m.txt")
    ours = without_pllf(
        "import lightgbm; np.save('out', lightgbm.Booster(model_file='m.txt').predict(X))"
    )
    assert pinball(ours) < 1.05 * pinball(theirs.predict(X))


@pytest.mark.parametrize(
    ("labels", "weights", "message"),
    [
        ([1, np.inf], None, "infinite"),
        ([1, 2], [1, -1], "0 or more"),
        ([1, 2, 3], None, "labels"),
        ([1, 2], [1], "weights"),
    ],
)
def test_bad_labels_and_weights_are_refused(labels, weights, message):
    with pytest.raises(ValueError, match=message):
        Objective(LOSS)(labels, [0, 1], weights)
