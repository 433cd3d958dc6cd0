import itertools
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
QUIET = {"verbose": -1, "num_threads": 1}


def data():
    """Far from 0, with skewed noise, and with wild labels that have no weight."""
    rng = np.random.default_rng(0)
    X = rng.integers(0, 12, (2000, 2)).astype(np.float32)
    y = 1000 + 3 * X[:, 0] + rng.exponential(2, 2000)
    weights = rng.integers(0, 3, 2000).astype(float)
    return X, np.where(weights == 0, y + 500, y), weights


def trained(scale=1):
    X, y, weights = data()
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


@pytest.mark.parametrize("name", ["count:poisson", "reg:gamma"])
def test_xgboost_adds_no_trees_under_a_link(name):
    X, y, _ = data()
    objective, matrix = Objective(LOSS), xgboost.DMatrix(X, y)
    start = xgboost.train({**PARAMS, "objective": name}, matrix, 3)
    for way in ({"callbacks": [objective]}, {"obj": objective}):
        with pytest.raises(ValueError, match=name):
            xgboost.train(PARAMS, matrix, 1, xgb_model=start, **way)
        with pytest.raises(ValueError, match=name):
            xgboost.cv({**PARAMS, "objective": name}, matrix, 1, **way)
    for way in ({"callbacks": [objective]}, {"objective": objective}):
        with pytest.raises(ValueError, match=name):
            xgboost.XGBRegressor(**way).fit(X, y, xgb_model=start)


@pytest.mark.parametrize("way", ["callbacks", "objective"])
def test_a_regressor_that_drops_a_saved_models_link_predicts_what_it_trained(way):
    X, y, weights = data()
    start = "start.json"
    xgboost.XGBRegressor(objective="count:poisson", n_estimators=3).fit(X, y).save_model(start)
    given = [Objective(LOSS)] if way == "callbacks" else Objective(LOSS)
    model = xgboost.XGBRegressor(max_depth=2, **{way: given})
    model.fit(X, y, sample_weight=weights, xgb_model=start).save_model("m.json")
    for predicted in (model.predict(X), xgboost.Booster(model_file="m.json").inplace_predict(X)):
        assert pinball(predicted) < 1.05 * pinball(trained().inplace_predict(X))


def test_xgboost_goes_on_only_with_the_same_feature_names():
    X, y, weights = data()

    def go_on(start, names):
        matrix = xgboost.DMatrix(X, y, weight=weights, feature_names=names)
        return xgboost.train(PARAMS, matrix, 20, xgb_model=start, callbacks=[Objective(LOSS)])

    named = go_on(go_on(None, None), ["a", "b"])
    np.testing.assert_allclose(named.inplace_predict(X), trained().inplace_predict(X), rtol=1e-6)
    for names in (["b", "a"], None):
        with pytest.raises(ValueError, match=r"feature.names"):
            go_on(named, names)


@pytest.mark.parametrize("weight", [None, 1e-3])
def test_xgboost_splits_off_a_few_far_rows(weight):
    group = np.repeat([0, 1, 2], [1560, 400, 40])
    X, y = group[:, None], np.random.default_rng(1).poisson(np.array([10, 200, 5000])[group])
    objective = Objective(pllf.Loss.absolute())
    matrix = xgboost.DMatrix(X, y, weight=weight and np.full(2000, weight))
    for way in ({"callbacks": [objective]}, {"obj": objective}):
        booster = xgboost.train({**PARAMS, "base_score": 10}, matrix, 300, **way)
        np.testing.assert_allclose(booster.inplace_predict(X[[0, 1600, -1]]), [10, 200, 5000], 0.03)


def test_xgboost_refuses_arguments_that_it_would_drop():
    X, y, weights = data()
    matrix = xgboost.DMatrix(X, y)
    with pytest.raises(ValueError, match="two objectives"):
        xgboost.train(PARAMS, matrix, 1, callbacks=[Objective(LOSS), Objective(LOSS)])
    with pytest.raises(ValueError, match="sample_weight"):
        Objective(LOSS).metric(y, matrix, weights)


def on_rows(training, validation, targets, plain):
    """The predictions and the last metric, with rows counted in the order of their labels."""
    X, y, weights = data()
    order, labels = np.argsort(y), np.stack([y, 2 * y][:targets], 1)
    parts = [(X[i], labels[i], weights[i]) for i in (order[training], order[validation])]
    train, valid = (xgboost.DMatrix(a, b, weight=c) for a, b, c in parts)
    objective, log, params = Objective(LOSS), {}, {**PARAMS, "num_target": targets, "verbosity": 0}
    if plain:
        params["base_score"] = objective.base_score(*parts[0][1:])
    booster = xgboost.train(
        params,
        train,
        10,
        evals=[(valid, "v")],
        evals_result=log,
        verbose_eval=False,
        custom_metric=objective.metric,
        **({"obj": objective} if plain else {"callbacks": [objective]}),
    )
    return booster.inplace_predict(X).reshape(labels.shape), log["v"]["pllf"][-1]


# Where the training and the validation rows are cut. The last 600 rows have no weight.
CLUSTERS = list(itertools.product([(700, 50), (0, 1500), (1500, 0)], [1, 2], [False, True]))


def as_worker(arguments, rank):
    with xgboost.collective.CommunicatorContext(**arguments):
        return [
            on_rows(*(slice(cut, None) if rank else slice(cut) for cut in cuts), *rest)
            for cuts, *rest in CLUSTERS
        ]


def test_two_xgboost_workers_with_unlike_rows_or_none_give_the_one_worker_model_and_its_loss():
    tracker = RabitTracker(n_workers=2, host_ip="127.0.0.1")
    tracker.start()
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        workers = list(pool.map(as_worker, [tracker.worker_args()] * 2, range(2), timeout=120))
    tracker.wait_for()
    for (_, targets, plain), *results in zip(CLUSTERS, *workers, strict=True):
        expected, _ = on_rows(slice(None), slice(None), targets, plain)
        loss = np.mean([(t + 1) * pinball(expected[:, t] / (t + 1)) for t in range(targets)])
        for predicted, metric in results:
            np.testing.assert_allclose(predicted, expected, rtol=1e-6)
            assert metric == pytest.approx(loss, rel=1e-3)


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


@pytest.mark.parametrize("boosting", ["gbdt", "dart"])
def test_every_lightgbm_checkpoint_is_the_model_that_was_scored(boosting):
    X, y, weights = data()
    rows, valid = (lightgbm.Dataset(X, y, weight=weights) for _ in range(2))
    saved = []

    def save(env):
        saved.append(lightgbm.Booster(model_str=env.model.model_to_string()))
        scores = {result[1]: result[2] for result in env.evaluation_result_list}
        loss = pytest.approx(pinball(saved[-1].predict(X)), rel=1e-3)
        assert scores == {"quantile": loss, "pllf": loss}

    params = {**QUIET, "boost": boosting, "metrics": "quantile", "alpha": 0.9}
    last = pllf.lightgbm.train(LOSS, params, rows, 30, valid_sets=valid, callbacks=[save])
    np.testing.assert_array_equal(saved[-1].predict(X), last.predict(X))
    assert pinball(last.predict(X)) < 0.7 * pinball(saved[0].predict(X)) < 2
    rows = lightgbm.Dataset(X, y, weight=weights)
    resumed = pllf.lightgbm.train(LOSS, QUIET, rows, 60, init_model=saved[0])
    assert pinball(resumed.predict(X)) < 0.5


@pytest.mark.parametrize("level", [0.5, 0.9])
@pytest.mark.parametrize("least", [20, 150])
def test_lightgbm_splits_off_far_rows_into_leaves_of_the_size_asked_for(level, least):
    rng = np.random.default_rng(1)
    group = rng.choice(3, 2000, p=[0.6, 0.3, 0.1])
    X, y = np.c_[group, rng.normal(size=2000)], rng.poisson(np.array([30, 900, 1e5])[group])
    params = QUIET if least == 20 else {**QUIET, "min_child_samples": least}
    booster = pllf.lightgbm.train(pllf.Loss.quantile(level), params, lightgbm.Dataset(X, y), 200)
    for rows in (group == k for k in range(3)):
        expected = np.quantile(y[rows], level)
        assert np.median(booster.predict(X[rows])) == pytest.approx(expected, rel=0.03)
    assert booster.trees_to_dataframe()["count"].min() >= least


def test_lightgbm_does_not_overshoot_where_a_gentle_side_turns_steep():
    group = np.repeat([0, 1], [1000, 3000])
    X, y = group[:, None], 1000 * group + np.random.default_rng(2).normal(size=4000)
    loss = pllf.Loss([-5, 0], [-60, -1, 60])
    booster = pllf.lightgbm.train(loss, QUIET, lightgbm.Dataset(X, y))
    path = [booster.predict([[0]], num_iteration=k)[0] for k in range(1, 101)]
    assert min(path) > 0 and path[-1] < 3


@pytest.mark.parametrize("wild", [0, 1e9])
def test_lightgbm_is_not_thrown_by_a_few_wild_labels(wild):
    X, y, weights = data()
    spoilt = np.where(np.arange(2000) % 100 == 0, wild, y)
    booster = pllf.lightgbm.train(LOSS, QUIET, lightgbm.Dataset(X, spoilt, weight=weights))
    assert pinball(booster.predict(X)) < 0.55


def test_lightgbm_finds_the_labels_level_without_an_intercept():
    X, y, weights = data()
    rows = lightgbm.Dataset(X, y, weight=weights)
    objective = pllf.lightgbm.Objective(LOSS, intercept=False)
    plain = lightgbm.train({**QUIET, "objective": objective}, rows, 200)
    assert pinball(plain.predict(X)) < 0.5
    unstarted = pllf.lightgbm.train(LOSS, {**QUIET, "boost_from_average": False}, rows, 200)
    np.testing.assert_array_equal(unstarted.predict(X), plain.predict(X))


def test_lightgbm_refuses_what_it_would_get_wrong():
    X, y, _ = data()
    gaps = np.where(y > 1500, np.nan, y)

    def rows(labels=y, **options):
        return lightgbm.Dataset(X, labels, **options)

    start, used = pllf.lightgbm.train(LOSS, QUIET, rows(), 1), rows(free_raw_data=False)
    pllf.lightgbm.train(LOSS, QUIET, used, 1, init_model=start)
    linked = lightgbm.train({**QUIET, "objective": "poisson"}, rows(), 1)
    for message, params, train, options in [
        ("linear trees", {"linear_trees": "true"}, rows(), {}),
        ("linear trees", {}, rows(params={"linear_tree": True}), {}),
        ("forests", {"boost": "RF"}, rows(), {}),
        ("`application`", {"application": "l1"}, rows(), {}),
        ("last used with an init_model", {}, used, {}),
        ("poisson", {}, rows(), {"init_model": linked}),
        ("label is missing", {}, rows(gaps), {"init_model": start}),
        ("label is missing", {}, rows(gaps, init_score=y), {}),
        ("label is missing", {}, rows(gaps).subset(list(range(99))), {"init_model": start}),
        ("label is missing", {}, rows(), {"valid_sets": [rows(gaps)], "init_model": start}),
        ("weight is missing", {}, rows(weight=gaps), {"init_model": start}),
    ]:
        with pytest.raises(ValueError, match=message):
            pllf.lightgbm.train(LOSS, {**QUIET, **params}, train, 2, **options)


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
