"""Every loss in every framework, on every kind of table."""

import pickle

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
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

ITEMS = 4
SHAPE = pllf.Loss([-1, 0, 1], [-2, -1, 1, 2])
MAIN = ["pllf", "margin", "spo+", "spo+report", "perturbed"]
OTHERS = """centred perturbed-mul regularised cave perturbed-regret perturbed-regret-mul blackbox
perturbation-gradient imle adaptive-imle negative-identity regularised-regret nce contrastive-map
pointwise pairwise listwise""".split()  # noqa: SIM905
XGB = {"max_depth": 3, "learning_rate": 0.2, "nthread": 1}
LGB = {"num_leaves": 8, "learning_rate": 0.2, "num_threads": 1, "verbose": -1}


def loss_named(name, problem):
    return SHAPE if name == "pllf" else pllf.DecisionLoss(name, problem)


def width(loss, y):
    return loss.labels.shape[1] if isinstance(loss, pllf.BoundLoss) else np.shape(y)[1]


def by_xgboost_train(loss, X, y):
    rows = xgboost.DMatrix(X, np.nan_to_num(y))
    return xgboost.train(XGB, rows, 30, callbacks=[pllf.xgboost.Objective(loss)]).inplace_predict


def by_xgb_regressor(loss, X, y):
    model = xgboost.XGBRegressor(n_estimators=30, callbacks=[pllf.xgboost.Objective(loss)], **XGB)
    return model.fit(X, np.nan_to_num(y)).predict


def for_lightgbm(loss, y):
    return loss if isinstance(loss, pllf.BoundLoss) else pllf.bind(loss, y)


def by_lightgbm_train(loss, X, y):
    return pllf.lightgbm.train(for_lightgbm(loss, y), LGB, lightgbm.Dataset(X), 30).predict


def by_lgbm_regressor(loss, X, y):
    objective = pllf.lightgbm.Objective(for_lightgbm(loss, y))
    model = lightgbm.LGBMRegressor(
        n_estimators=30, objective=objective, num_class=width(loss, y), metric="None", **LGB
    )
    return model.fit(X, np.nan_to_num(y[:, 0])).predict


def by_pytorch(loss, X, y):
    torch.manual_seed(0)
    net, criterion = torch.nn.Linear(X.shape[1], y.shape[1]), pllf.torch.PLLFLoss(loss)
    net.bias.data[:] = 10
    x, labels = torch.tensor(X).float(), torch.tensor(y).float()
    adam = torch.optim.Adam(net.parameters(), 0.05)
    for epoch in range(12):
        for rows in for_lightgbm(loss, y).batches(len(X) // 5, epoch):
            adam.zero_grad()
            given = {"rows": rows} if isinstance(loss, pllf.BoundLoss) else {}
            criterion(net(x[rows]), labels[rows], **given).backward()
            adam.step()
    return lambda new: net(torch.tensor(new).float()).detach().numpy()


FRAMEWORKS = [by_xgboost_train, by_xgb_regressor, by_lightgbm_train, by_lgbm_regressor, by_pytorch]


def wide(seed=0, count=300):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(count, ITEMS))
    return X, 10 + X + rng.normal(0, 0.3, X.shape)


def share_of_regret(problem, predicted, y, **layout):
    """Over that of predictions that know nothing."""
    guesses = np.random.default_rng(9).normal(10, 1, np.shape(y))
    ours, theirs = (problem.regret(p, y, **layout).mean() for p in (predicted, guesses))
    return ours / theirs


@pytest.mark.parametrize("train", FRAMEWORKS)
@pytest.mark.parametrize("name", MAIN + OTHERS)
def test_each_loss_trains_each_framework(name, train):
    problem, (new, truth) = pllf.TopK(2, maximize=name in MAIN), wide(1)
    predict = train(loss_named(name, problem), *wide())
    assert share_of_regret(problem, predict(new), truth) < (0.2 if name in MAIN else 0.6)


@pytest.mark.parametrize("train", FRAMEWORKS)
@pytest.mark.parametrize("name", MAIN)
class TestEachTable:
    def test_missing_labels_and_rows_without_weight_teach_nothing(self, name, train):
        problem, (X, y), (new, truth) = pllf.TopK(2), wide(count=600), wide(1)
        weights = np.arange(600) % 2.0
        y[weights == 0] = 20 - y[weights == 0]
        y[np.random.default_rng(2).random(y.shape) < 0.15] = np.nan
        predict = train(pllf.bind(loss_named(name, problem), y, weights=weights), X, y)
        assert share_of_regret(problem, predict(new), truth) < 0.25

    def test_a_rows_own_costs_tilt_its_predictions(self, name, train):
        X, y = wide()
        y += np.random.default_rng(2).normal(size=y.shape)
        under = np.ones_like(y)
        under[X[:, 1] > 0, 0] = 6

        def first_item(**costs):
            return train(pllf.bind(loss_named(name, pllf.TopK(2)), y, **costs), X, y)(X)[:, 0]

        raised = first_item(under=under) - first_item()
        assert raised[X[:, 1] > 0].mean() > max(raised[X[:, 1] <= 0].mean(), 0) + 0.1

    def test_a_long_table_in_any_order_with_each_decisions_own_problem(self, name, train):
        def table(seed):
            rng = np.random.default_rng(seed)
            day = rng.permutation(np.repeat(np.arange(200), 3 + np.arange(200) % 4))
            X = rng.normal(size=(len(day), 2))
            y = 10 + X[:, :1] + rng.normal(0, 0.3, (len(day), 1))
            return X, y, {"known": pd.DataFrame({"day": day, "k": 1 + day % 2}), "group": "day"}

        problem, (X, y, layout), (new, truth, new_layout) = pllf.TopK("k"), table(0), table(1)
        predict = train(pllf.bind(loss_named(name, problem), y, **layout), X, y)
        assert share_of_regret(problem, predict(new), truth, **new_layout) < 0.2


def test_a_long_tables_loss_is_the_wide_ones():
    (X, y), order = wide(), np.random.default_rng(0).permutation(300 * ITEMS)
    loss = pllf.DecisionLoss("spo+", pllf.Knapsack({"a": 1, "b": 2, "c": 3, "d": 2}, 4))
    day, item = np.divmod(order, ITEMS)
    long = pllf.bind(loss, y.ravel()[order], group=day, item=np.array([*"abcd"])[item])
    p = torch.tensor(10 + X, requires_grad=True)
    ours = pllf.torch.PLLFLoss(long)(p.ravel()[order])
    theirs = pllf.torch.PLLFLoss(pllf.bind(loss, pd.DataFrame(y, columns=[*"abcd"])))(p)
    assert ours.item() == pytest.approx(theirs.item())
    torch.testing.assert_close(*(torch.autograd.grad(one, p)[0] for one in (ours, theirs)))
    with pytest.raises(ValueError, match="parts one"):
        pllf.torch.PLLFLoss(long)(p.ravel()[order][:7], rows=np.arange(7))


@pytest.mark.parametrize(
    "model",
    [xgboost.XGBRegressor(n_estimators=20, **XGB), lightgbm.LGBMRegressor(n_estimators=20, **LGB)],
)
def test_squared_error_is_the_frameworks_own(model):
    X, y = wide()
    stock = np.column_stack([model.fit(X, column).predict(X) for column in y.T])
    fitted = pllf.fit(model, pllf.SquaredError(), X, y)
    np.testing.assert_allclose(pickle.loads(pickle.dumps(fitted)).predict(X), stock, atol=1e-4)


def test_a_bound_loss_scores_only_rows_that_it_knows():
    (X, y), (new, truth) = wide(), wide(1)
    loss = pllf.DecisionLoss("spo+", pllf.Choice())
    rows, others = xgboost.DMatrix(X, y), xgboost.DMatrix(new, truth)

    def scored(objective):
        log = {}
        booster = xgboost.train(
            XGB, rows, 5, evals=[(others, "new")], evals_result=log, verbose_eval=False,
            callbacks=[objective], custom_metric=objective.metric,
        )  # fmt: skip
        return log["new"]["pllf"][-1], booster.predict(others)

    value, predicted = scored(pllf.xgboost.Objective(pllf.bind(loss, y), pllf.bind(loss, truth)))
    expected = pllf.torch.SPOPlusLoss(pllf.Choice())(torch.tensor(predicted), torch.tensor(truth))
    assert value * ITEMS == pytest.approx(expected.item(), 1e-4)
    assert scored(pllf.xgboost.Objective(loss))[0] == pytest.approx(value, 1e-4)
    with pytest.raises(ValueError, match="are not those"):
        scored(pllf.xgboost.Objective(pllf.bind(loss, y)))
    with pytest.raises(ValueError, match="other weights"):
        pllf.xgboost.Objective(pllf.bind(loss, y))(y, y, np.arange(300.0))


@pytest.mark.parametrize("train", FRAMEWORKS)
def test_a_loss_with_a_pool_trains_alike_each_time(train):
    X, y = wide()
    loss = pllf.DecisionLoss("perturbed", pllf.Knapsack([1, 2, 3, 2], 4), solved=0.2)
    np.testing.assert_array_equal(train(loss, X, y)(X), train(loss, X, y)(X))


def test_a_problem_that_goes_by_names_needs_the_labels_names():
    X, y = wide()
    labels = pd.DataFrame(y, columns=[*"dcba"])
    problem = pllf.ShortestPath([("a", 0, 1), ("b", 1, 3), ("c", 0, 3), ("d", 0, 3)], 0, 3)
    for unnamed in (problem, pllf.Knapsack(dict.fromkeys("abcd", 1), 2)):
        with pytest.raises(ValueError, match=r"items=y\.columns"):
            by_xgb_regressor(pllf.DecisionLoss("spo+", unnamed), X, labels)
    named = by_xgb_regressor(pllf.DecisionLoss("spo+", problem, items=labels.columns), X, labels)
    bound = by_xgb_regressor(pllf.bind(pllf.DecisionLoss("spo+", problem), labels), X, labels)
    np.testing.assert_allclose(named(X), bound(X), atol=1e-3)


def test_pandas_rows_are_paired_by_their_labels():
    (X, y), index = wide(), [f"row {i}" for i in range(300)]
    X, y = pd.DataFrame(X, index), pd.Series(y[:, 0], index)
    day, trees = pd.Series(np.arange(300) // 3, index), xgboost.XGBRegressor(n_estimators=3)
    loss, mixed = pllf.DecisionLoss("spo+", pllf.Choice()), y.sample(frac=1, random_state=0)
    for model in (trees, pllf.torch.Regressor(torch.nn.Linear(ITEMS, 1), epochs=2)):
        for same in (
            [(SHAPE, y), (SHAPE, mixed)],
            [
                (pllf.bind(loss, y, group=day, item=y.rank()), None),
                (pllf.bind(loss, mixed, group=day, item=y.rank()), None),
            ],
        ):
            fits = (pllf.fit(model, own, X, labels).predict(X) for own, labels in same)
            np.testing.assert_array_equal(*fits)
    assert pllf.Choice().regret(-y, y, group=day[mixed.index]).mean() == pytest.approx(
        np.ptp(y.to_numpy().reshape(-1, 3), axis=1).mean()
    )


def test_a_pipeline_may_end_in_a_module_with_a_batch_norm():
    X, y = wide(count=129)
    module = torch.nn.Sequential(torch.nn.BatchNorm1d(ITEMS), torch.nn.Linear(ITEMS, ITEMS))
    steps = make_pipeline(StandardScaler(), pllf.torch.Regressor(module, rate=0.05))
    assert share_of_regret(pllf.Choice(), pllf.fit(steps, SHAPE, X, y).predict(X), y) < 0.2


def test_settings_and_tables_that_a_loss_cannot_use_are_refused():
    (_, y), problem = wide(), pllf.Choice()
    spo_plus = pllf.DecisionLoss("spo+", problem)
    for message, work in [
        ("no loss", lambda: pllf.DecisionLoss("spo", problem)),
        ("no setting", lambda: pllf.DecisionLoss("spo+", problem, sigma=1)),
        ("no place", lambda: pllf.DecisionLoss("spo+", problem, SHAPE)),
        ("needs the problem", lambda: pllf.bind(pllf.DecisionLoss("spo+"), y)),
        ("whole number", lambda: pllf.bind(pllf.DecisionLoss("imle", problem, draws=0.5), y)),
        ("linear", lambda: pllf.bind(pllf.DecisionLoss("spo+", pllf.Newsvendor(1, 1)), y)),
        ("group", lambda: pllf.bind(spo_plus, y[:, 0])),
        ("one column", lambda: pllf.xgboost.Objective(spo_plus)(y[:, 0], y[:, 0])),
        ("no breakpoints", lambda: pllf.bind(spo_plus, y, scale=y[:, 0])),
        ("no under or over", lambda: pllf.bind(pllf.SquaredError(), y, under=y)),
        ("for each row", lambda: pllf.bind(spo_plus, y, weights=y)),
    ]:
        with pytest.raises(ValueError, match=message):
            work()
