"""Users' own estimators as learners, and their own models of a problem."""

import itertools
import pickle
import sqlite3
import subprocess
import types
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from os import environ

import lightgbm
import numpy as np
import pandas as pd
import pllf
import pllf.torch
import pulp
import pytest
import torch
import xgboost
from pyomo import environ as pyomo
from sklearn.neighbors import KNeighborsRegressor

WEIGHTS, CAPACITY = [2, 3, 4, 1], 6


def bent(seed=0, count=150):
    """No linear model can tell which item is cheapest."""
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1, 1, (count, 2))
    return X, np.column_stack([X[:, 0] * X[:, 1], 0 * X[:, 0]]) + rng.normal(0, 0.02, (count, 2))


def network(inputs, outputs):
    return torch.nn.Sequential(
        torch.nn.Linear(inputs, 16), torch.nn.Tanh(), torch.nn.Linear(16, outputs)
    )


def own_models():
    torch.manual_seed(0)
    return [
        KNeighborsRegressor(),
        xgboost.XGBRegressor(n_estimators=12, max_depth=4, n_jobs=1),
        lightgbm.LGBMRegressor(
            n_estimators=15, learning_rate=0.4, min_child_samples=5, n_jobs=1, verbose=-1
        ),
        pllf.torch.Regressor(network, epochs=30, rate=0.05),
        pllf.torch.Regressor(network(2, 2), epochs=30, rate=0.05),
    ]


@pytest.mark.parametrize("own", own_models())
def test_the_search_takes_your_own_model(own):
    model = pllf.DecisionRegressor(model=own, cv=2).fit(*bent())
    linear = pllf.DecisionRegressor(model="linear", cv=2).fit(*bent())
    new = bent(1, 500)
    assert -model.score(*new) < -0.3 * linear.score(*new)
    assert pickle.loads(pickle.dumps(model)).score(*new) == model.score(*new)


def test_it_blends_with_the_others_saves_and_refits():
    X, y = bent()
    model = pllf.DecisionRegressor(model=["linear", KNeighborsRegressor()]).fit(X, y)
    assert "KNeighborsRegressor" in model.summary_
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        elsewhere = pllf.DecisionRegressor(model=model.model).fit(X, y, executor=pool)
    np.testing.assert_array_equal(elsewhere.predict(X), model.predict(X))

    model.save("model")
    with pytest.raises(ValueError, match="trusted=True"):
        pllf.DecisionRegressor.load("model")
    loaded = pllf.DecisionRegressor.load("model", trusted=True)
    np.testing.assert_allclose(loaded.refit(X, y).predict(X), model.predict(X))
    pd.DataFrame(X, columns=["x0", "x1"]).to_csv("new.csv", index=False)
    command = [f"{environ['PLLF_BIN']}/pllf", "predict", "model", "new.csv"]
    assert "only in Python" in subprocess.run(command, capture_output=True, text=True).stderr
    for refused in ({"loss": "spo+"}, {"single": True}, {"method": "paper"}):
        with pytest.raises(ValueError, match=r"only squared|cannot be saved|any loss"):
            pllf.DecisionRegressor(model=KNeighborsRegressor(), **refused).fit(X, y)


def by_brute_force(values):
    """Of the knapsack, where unused room is worth 0.5 a unit."""
    choices = [c for c in itertools.product([0, 1], repeat=4) if np.dot(c, WEIGHTS) <= CAPACITY]
    return max(choices, key=lambda c: np.dot(c, values) - 0.5 * np.dot(c, WEIGHTS))


def in_pyomo():
    model = pyomo.ConcreteModel()
    model.take, model.room = pyomo.Var(range(4), domain=pyomo.Binary), pyomo.Var(bounds=(0, 9))
    load = sum(weight * model.take[j] for j, weight in enumerate(WEIGHTS))
    model.fits = pyomo.Constraint(expr=load + model.room == CAPACITY)
    model.gain = pyomo.Objective(expr=0.5 * model.room + 7, sense=pyomo.maximize)
    return model, model.take


def in_pulp():
    model = pulp.LpProblem("pack", pulp.LpMaximize)
    take = [model.add_variable(name, cat="Binary") for name in ("v10", "v2", "N", "UP")]
    room = model.add_variable("room", 0, 9)
    model += 0.5 * room + 7
    model += pulp.lpDot(WEIGHTS, take) + room == CAPACITY, "fits"
    return model, take


@pytest.mark.parametrize("written", [in_pyomo, in_pulp])
def test_a_modelling_librarys_program_is_solved_as_it_is_written(written):
    model, take = written()
    values = np.random.default_rng(0).uniform(0, 4, (20, 4))
    expected = np.array([by_brute_force(row) for row in values])
    problem = pickle.loads(pickle.dumps(pllf.LinearProgram(model, items=take)))
    np.testing.assert_allclose(problem.solve(values)[:, :4], expected)
    np.testing.assert_allclose(
        problem.solve(pd.DataFrame(values, columns=[*"pqrs"]))[:, :4], expected
    )

    by_name = pd.DataFrame(
        values + 1e-3 * values**2, columns=[take[j].name for j in range(4)]
    ).iloc[:, ::-1]
    np.testing.assert_allclose(problem.solve(by_name)[:, :4], expected[:, ::-1])
    fitted = pllf.DecisionRegressor(model, model="linear", loss="squared").fit(values, by_name)
    np.testing.assert_allclose(fitted.decide(values)[:, :4], expected[:, ::-1])
    with pytest.raises(ValueError, match="list the predicted ones"):
        pllf.DecisionRegressor(model).fit(values, values)


def test_items_that_are_fixed_unused_or_keyed_by_name():
    model = pyomo.ConcreteModel()
    model.x = pyomo.Var([*"abc"], domain=pyomo.Binary)
    model.cost, model.one = (
        pyomo.Objective(expr=0),
        pyomo.Constraint(expr=sum(model.x.values()) == 1),
    )
    model.x["a"].fix(0)
    values = pd.DataFrame({"c": [5.0], "b": [3.0], "a": [1.0]})
    assert pllf.LinearProgram(model, items=model.x).solve(values).tolist() == [[0, 1, 0]]
    assert pllf.LinearProgram(model, set={"one": 2}, items=model.x).solve(values).tolist() == [
        [1, 1, 0]
    ]

    plan = pulp.LpProblem("plan")
    take = [plan.add_variable(name, cat="Binary") for name in "cba"]
    plan += take[0] + take[1] == 1
    assert pllf.LinearProgram(plan, items=take).solve(values - 2).tolist() == [[0, 1, 1]]
    assert pllf.LinearProgram(plan).solve(values[["c", "b"]]).tolist() == [[0, 1]]


def test_a_pyepo_model_is_a_problem_and_a_pool_spares_its_solver():
    # PyEPO is known by its class, so one of that name stands in for it.
    base = type("optModel", (), {"__module__": "pyepo.model.opt"})

    class Largest(base):
        modelSense, calls = types.SimpleNamespace(value=-1), 0

        def setObj(self, values):
            self.values = values

        def solve(self):
            self.calls += 1
            return self.values == self.values.max(), self.values.max()

    (X, y), trees, found = bent(count=300), xgboost.XGBRegressor(n_estimators=30, n_jobs=1), []
    for solved in (1, 0.05):
        model = Largest()
        fitted = pllf.fit(trees, pllf.DecisionLoss("spo+", model, solved=solved), X, y)
        found.append((model.calls, pllf.Choice(maximize=True).regret(fitted.predict(X), y).mean()))
    assert found[1][0] < found[0][0] / 8
    assert found[1][1] == found[0][1] < 0.01


def test_a_solver_that_is_tied_to_its_thread_works_with_one_job():
    connection, (X, y) = sqlite3.connect(":memory:"), bent()

    def solve(values):
        connection.execute("select 1")
        return values == values.min()

    problem = pllf.CustomProblem(solve)
    model = pllf.DecisionRegressor(problem, model="linear", n_jobs=1, progress=True).fit(X, y)
    assert model.decide(X).sum() == len(X)
    trees = xgboost.XGBRegressor(n_estimators=3, n_jobs=1)
    assert pllf.tune_loss(trees, X, y, problem, cv=2, losses=["spo+"]).tuning.decisions == len(X)
    connection.close()
