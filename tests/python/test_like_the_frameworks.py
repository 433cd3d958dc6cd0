"""Ways of using each framework that work with its own losses."""

import lightgbm
import numpy as np
import pllf
import pllf.lightgbm
import pllf.torch
import pllf.xgboost
import pytest
import torch
import xgboost
from sklearn.metrics import mean_pinball_loss
from torch.autograd import forward_ad

LOSS = pllf.Loss.quantile(0.9)
QUIET = {"verbose": -1, "num_threads": 1}
RNG = np.random.default_rng(0)
X = RNG.uniform(size=(1000, 3))
Y = 1000 + 20 * X[:, 0] + 4 * X[:, 1] + RNG.exponential(3, 1000)


def pinball(model):
    return mean_pinball_loss(Y, model.predict(X), alpha=0.9)


def boosted(loss=LOSS, scale=1, rounds=30, start=None, **params):
    rows, objective = xgboost.DMatrix(X, Y * scale), pllf.xgboost.Objective(loss)
    params = {"max_depth": 3, "nthread": 1} | params
    return xgboost.train(params, rows, rounds, xgb_model=start, callbacks=[objective])


@pytest.mark.parametrize("params", [{}, {"booster": "dart", "rate_drop": 0.3}, {"lambda": 50}])
def test_small_labels_give_the_same_trees_and_importances(params):
    usual, small = boosted(**params), boosted(scale=2.0**-20, **params)
    np.testing.assert_allclose(
        small.inplace_predict(X) * 2**20, usual.inplace_predict(X), atol=0.01
    )
    gains = [
        np.array([*one.get_score(importance_type="total_gain").values()]) for one in (usual, small)
    ]
    np.testing.assert_allclose(gains[0] / gains[0].sum(), gains[1] / gains[1].sum(), atol=1e-3)


def test_a_breakpoint_that_changes_no_slope_changes_nothing():
    plain, padded = pllf.Loss([0], [-1, 1]), pllf.Loss([0, 1], [-1, 1, 1])
    np.testing.assert_array_equal(*(boosted(one).inplace_predict(X) for one in (plain, padded)))


def test_an_exact_prediction_has_no_gradient():
    y, predicted = np.array([1.0, 2, 3]), np.array([1.0, 0, 7])
    for loss in (LOSS, pllf.bind(LOSS, y)):
        for adapter in (pllf.xgboost, pllf.lightgbm):
            assert np.sign(adapter.Objective(loss)(y, predicted)[0]).tolist() == [0, -1, 1]


def test_xgboost_refreshes_its_leaves():
    first = boosted(pllf.Loss.quantile(0.1))
    again = boosted(start=first, process_type="update", updater="refresh")
    assert again.num_boosted_rounds() == 30
    assert np.mean(again.inplace_predict(X) > Y) > 0.7


@pytest.mark.parametrize(
    "params", [{}, {"reg_lambda": 10, "learning_rate": 0.03}, {"n_estimators": 3}]
)
def test_lgbm_regressor_gets_its_intercept(params):
    model = lightgbm.LGBMRegressor(objective=pllf.lightgbm.Objective(LOSS), **QUIET, **params)
    exact = pllf.fit(lightgbm.LGBMRegressor(**QUIET, **params), LOSS, X, Y)
    for _ in range(2):
        assert pinball(model.fit(X, Y)) < 1.1 * pinball(exact)


@pytest.mark.parametrize("level", [0, 3, 30])
def test_the_intercept_is_there_after_two_rounds_at_any_level(level):
    y, objective = Y - Y.mean() + level, pllf.lightgbm.Objective(pllf.SquaredError())
    model = lightgbm.LGBMRegressor(objective=objective, n_estimators=2, **QUIET).fit(X, y)
    assert model.predict(X).mean() == pytest.approx(level, abs=0.01)


def test_lightgbm_cross_validates_a_bound_loss():
    y = 10 + X + RNG.normal(0, 0.01, X.shape)
    objective = pllf.lightgbm.Objective(pllf.bind(pllf.DecisionLoss("spo+", pllf.Choice()), y))
    params = {"objective": objective, "num_class": 3, "metric": "None", **QUIET}
    log = lightgbm.cv(
        params, lightgbm.Dataset(X, y[:, 0]), 30, nfold=2, stratified=False, feval=objective.metric
    )
    assert log["valid pllf-mean"][-1] < 0.3 * log["valid pllf-mean"][1]


def test_lightgbm_takes_a_subset_a_file_and_few_rows():
    whole = pinball(pllf.lightgbm.train(LOSS, QUIET, lightgbm.Dataset(X, Y), 30))
    lightgbm.Dataset(X, Y, params=QUIET).save_binary("rows.bin")
    assert pinball(pllf.lightgbm.train(LOSS, QUIET, lightgbm.Dataset("rows.bin"), 30)) == whole
    subset = lightgbm.Dataset(X, Y).subset(list(range(900)))
    assert pinball(pllf.lightgbm.train(LOSS, QUIET, subset, 30)) < 1.1 * whole
    few = pllf.lightgbm.train(LOSS, QUIET, lightgbm.Dataset(X[:31], Y[:31]))
    assert few.predict(X) == pytest.approx(np.quantile(Y[:31], 0.9))


def test_lightgbm_refits_its_leaves():
    booster = pllf.lightgbm.train(LOSS, QUIET, lightgbm.Dataset(X, Y), 40)
    same = pllf.lightgbm.refit(LOSS, booster, X, Y + 50, decay_rate=1)
    np.testing.assert_allclose(same.predict(X), booster.predict(X))
    moved = pllf.lightgbm.refit(LOSS, booster, X, Y + 50, decay_rate=0)
    assert np.abs(moved.predict(X) - 50 - booster.predict(X)).mean() < 0.2


def criteria():
    decisions = pllf.DecisionLoss("spo+report", pllf.TopK(2))
    return [
        pllf.torch.PLLFLoss(LOSS, "sum"),
        pllf.torch.PLLFLoss(pllf.SquaredError(), "sum"),
        pllf.torch.PLLFLoss(decisions, "sum"),
        pllf.torch.SPOPlusLoss(pllf.TopK(2), "sum"),
    ]


@pytest.mark.parametrize("criterion", criteria())
def test_torch_under_autocast_and_another_default_device(criterion):
    torch.manual_seed(0)
    p, y = torch.randn(256, 4).half(), (1000 * torch.rand(256, 4)).half()
    expected = criterion(p.float(), y.float())
    assert expected > 65504
    with torch.autocast("cpu", dtype=torch.float16):
        torch.testing.assert_close(criterion(p, y), expected)
    with torch.device("meta"):
        value = criterion(p.float(), y.float())
    torch.testing.assert_close(value, expected)


@pytest.mark.parametrize("reduction", ["none", "mean"])
def test_torch_forward_mode_and_second_derivatives_are_l1s(reduction):
    torch.manual_seed(0)
    p, y, direction = torch.randn(3, 8, 4)
    found = []
    for criterion in (
        torch.nn.L1Loss(reduction=reduction),
        pllf.torch.PLLFLoss(pllf.Loss.absolute(), reduction),
    ):
        with forward_ad.dual_level():
            dual = criterion(forward_ad.make_dual(p, direction), y)
            found.append([forward_ad.unpack_dual(dual).tangent])
        found[-1].append(torch.autograd.functional.hessian(lambda q: criterion(q * q, y).sum(), p))  # noqa: B023
    torch.testing.assert_close(*found)


def test_a_decision_loss_refuses_a_second_derivative_and_follows_the_seed():
    p, y = torch.randn(8, 4, requires_grad=True), torch.randn(8, 4)
    criterion = pllf.torch.PLLFLoss(pllf.DecisionLoss("perturbed", pllf.TopK(2)))
    with pytest.raises(RuntimeError, match="no second derivative"):
        torch.autograd.grad(criterion(p, y), p, create_graph=True)[0].sum().backward()
    values = [(torch.manual_seed(seed), criterion(p, y).item())[1] for seed in (1, 2, 1)]
    assert values[0] == values[2] != values[1]


def test_a_decision_loss_compiles_and_spo_plus_works_under_torch_func():
    p, y = torch.randn(8, 4, requires_grad=True), torch.randn(8, 4)
    named = pllf.torch.PLLFLoss(pllf.DecisionLoss("spo+", pllf.TopK(2)))
    compiled = torch.compile(named, backend="aot_eager", fullgraph=True)
    [expected] = torch.autograd.grad(named(p, y), p)
    torch.testing.assert_close(torch.autograd.grad(compiled(p, y), p)[0], expected)
    torch.testing.assert_close(
        torch.func.grad(pllf.torch.SPOPlusLoss(pllf.TopK(2)))(p, y), expected
    )


def test_a_problem_takes_any_tensor():
    values = torch.tensor([[3.0, 1, 2]], requires_grad=True)
    for given in (values, values.bfloat16()):
        assert pllf.TopK(2).solve(given).tolist() == [[0, 1, 1]]
