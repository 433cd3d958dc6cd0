import pickle
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import lightgbm
import numpy as np
import pandas as pd
import pllf
import pllf.lightgbm
import pllf.torch
import pllf.xgboost
import pytest
import torch
import xgboost
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

TREES = xgboost.XGBRegressor(n_estimators=12, max_depth=3, n_jobs=1)
QUIET = {"verbose": -1, "n_jobs": 1}


def jams(seed=0, count=400):
    """Three routes share large delays, which hide the small differences between them."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(count, 3))
    return X, 50 + X + 8 * rng.normal(size=(count, 1)) ** 3 + 0.3 * rng.normal(size=(count, 3))


def network(inputs, outputs):
    return torch.nn.Linear(inputs, outputs)


def fresh_regret(model, loss):
    X, y = jams(1, 4000)
    return pllf.Choice().regret(pllf.fit(model, loss, *jams()).predict(X), y).mean()


@pytest.mark.parametrize(
    "model",
    [
        TREES,
        make_pipeline(StandardScaler(), lightgbm.LGBMRegressor(n_estimators=15, **QUIET)),
        pllf.torch.Regressor(network, epochs=4, rate=0.03, batch=32),
    ],
)
def test_the_gain_that_it_reports_is_there_on_new_rows(model):
    loss = pickle.loads(pickle.dumps(pllf.tune_loss(model, *jams(), pllf.Choice(), cv=3)))
    squared, tuned = fresh_regret(model, pllf.SquaredError()), fresh_regret(model, loss)
    assert tuned < 0.6 * squared
    assert 0 < loss.gain.low < loss.gain.mean < loss.gain.high
    assert "no gain" not in str(loss.tuning)


def test_squared_error_comes_back_where_nothing_beats_it():
    def train(loss, X, y):
        return lambda new: new if isinstance(loss, list) and loss[0].slope(3) == 3 else -new

    loss = pllf.tune_loss(train, *jams(), pllf.Choice())
    assert [type(one) for one in loss] == [pllf.SquaredError] * 3
    assert loss.gain == (0, 0, 0)
    assert pllf.torch.PLLFLoss(loss)(torch.zeros(2, 3), torch.full((2, 3), 4.0)) == 8


def test_code_that_takes_one_piecewise_loss_for_each_column_still_tunes():
    def train(losses, X, y):
        boosters = [
            pllf.lightgbm.train(
                pllf.Loss(loss.breakpoints, loss.slopes), QUIET, lightgbm.Dataset(X, column), 3
            )
            for loss, column in zip(losses, y.T, strict=True)
        ]
        return lambda new: np.column_stack([booster.predict(new) for booster in boosters])

    with pytest.warns(UserWarning, match="were left out"):
        losses = pllf.tune_loss(train, *jams(), pllf.Choice(), cv=2)
    assert [isinstance(one, pllf.Loss) for one in pickle.loads(pickle.dumps(losses))] == [True] * 3
    assert pllf.tune_loss(train, *jams(), pllf.Choice(), cv=2, piecewise=True) == losses
    with pytest.raises(TypeError, match="not iterable"):
        pllf.tune_loss(train, *jams(), pllf.Choice(), cv=2, losses=["spo+"])


def test_threads_and_executors_give_the_same_result(capfd):
    def tuned(**where):
        loss = pllf.tune_loss(
            TREES, *jams(), pllf.Choice(), cv=2, losses=["margin", "nce"], **where
        )
        return loss.to_json(), loss.gain, loss.tuning.tried

    alone = tuned(progress=True)
    assert "Tuning the loss" in capfd.readouterr().err
    assert [name.split()[1] for name, _ in alone[2]] == ["error", "margin", "nce"]
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        assert alone == tuned(n_jobs=2) == tuned(executor=pool)


def test_a_long_table_whose_problem_reads_a_column():
    X, y = jams()
    day = np.repeat(np.arange(400), 3)
    order = np.random.default_rng(0).permutation(1200)
    rows = pd.DataFrame({"x": X.ravel(), "day": day, "k": 1 + day % 2}).iloc[order]
    labels, problem = y.ravel()[order], pllf.TopK("k")

    def train(loss, X, y):
        return xgboost.XGBRegressor(callbacks=[pllf.xgboost.Objective(loss)], n_estimators=12).fit(
            X, y
        )

    loss = pllf.tune_loss(train, rows, labels, problem, group="day", cv=2)
    assert loss.gain.low > 0
    predicted = train(pickle.loads(pickle.dumps(loss)), rows, labels).predict(rows)
    assert problem.regret(predicted, labels, rows, group="day").mean() < 0.1
    with pytest.raises(ValueError, match="are not those"):
        train(loss, rows[:600], labels[:600])


def test_the_papers_ga_tunes_the_slopes_for_your_code():
    """The trainer's error is least for a loss whose first slopes are as 3 to 1."""
    X, y = jams()

    def train(losses, X, y):
        ratio = -losses[0].slope(1e-9) / losses[0].slope(-1e-9)
        return lambda new: new + np.log(ratio / 3) * np.array([3, 0, 0])

    losses = pllf.tune_loss(train, X, y, pllf.Choice(), method="paper")
    assert -losses[0].slope(1e-9) / losses[0].slope(-1e-9) == pytest.approx(3, 0.15)
    assert len(losses.tuning.history) == 15
    assert losses.gain.low > 0


def test_the_default_search_takes_the_result():
    loss = pllf.tune_loss(TREES, *jams(), pllf.Choice(), cv=2, losses=["spo+report"])
    model = pllf.DecisionRegressor(loss=loss, model="linear").fit(*jams())
    assert "spo+report loss (centring 0.8" in model.summary_
    np.testing.assert_allclose(model.predict(jams()[0]), model.refit(*jams()).predict(jams()[0]))


def test_what_cannot_work_is_refused():
    for error, message, model, options in [
        (TypeError, "cannot train under", Ridge(), {}),
        (ValueError, "leave out `objective`", xgboost.XGBRegressor(objective="count:poisson"), {}),
        (ValueError, "no loss", TREES, {"losses": ["spo"]}),
        (ValueError, "own loss", TREES, {"losses": ["spo+"], "method": "paper"}),
        (ValueError, "three folds", TREES, {"cv": 2, "method": "paper"}),
        (ValueError, "needs group", TREES, {"item": "x"}),
    ]:
        with pytest.raises(error, match=message):
            pllf.tune_loss(model, *jams(), pllf.Choice(), **options)
