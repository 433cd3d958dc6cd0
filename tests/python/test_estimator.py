import copy
import io
import os
import pickle
import signal
import subprocess
import threading
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import distributed
import numpy as np
import pandas as pd
import pllf
import pyarrow as pa
import pytest
from pllf import DecisionRegressor
from sklearn.base import clone
from sklearn.linear_model import QuantileRegressor
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    ShuffleSplit,
    TimeSeriesSplit,
    cross_val_score,
)
from sklearn.utils.estimator_checks import check_estimator


def command(*words):
    pllf = Path(os.environ["PLLF_BIN"]) / "pllf"
    return subprocess.run([pllf, *words], capture_output=True, text=True, check=True).stdout


def linear(problem=None, **options):
    return DecisionRegressor(problem, model="linear", **options)


def cheapest(values):
    return np.arange(len(values)) == np.argmin(values)


def lengthened(X, y):
    rows = X.assign(trip=range(len(X))).join(y)
    long = rows.melt([*X, "trip"], var_name="route", value_name="time").sample(
        frac=1, random_state=0
    )
    return long.drop(columns="time"), long["time"]


@pytest.mark.filterwarnings("ignore:there are too few decisions")
def test_it_passes_scikit_learns_checks():
    results = check_estimator(DecisionRegressor(pllf.Choice()), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40


def test_it_makes_the_commands_model_and_each_opens_the_others(trips):
    X, y = trips
    X.join(y).to_csv("train.csv", index=False)
    command("tune", "train.csv", "--targets", "time_*", "--problem", "choice", "--out", "theirs")
    expected = pd.read_csv(
        io.StringIO(command("predict", "theirs", "train.csv")), float_precision="round_trip"
    )
    model = DecisionRegressor().fit(X, y)
    model.save("ours")
    assert command("predict", "ours", "train.csv") == command("predict", "theirs", "train.csv")
    for same in (model, pickle.loads(pickle.dumps(model)), DecisionRegressor.load("theirs")):
        np.testing.assert_array_equal(same.predict(X[X.columns[::-1]].assign(extra=1)), expected)
    np.testing.assert_array_equal(model.predict(pa.table(X)), expected)
    assert model.validation_["no_features"]["gain"]["low"] > 0


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_the_pickles_of_the_first_release_open():
    """Each is an estimator of another problem, with its rows and what it decided for them."""
    for model, X, y, decided in pickle.loads(
        (Path(__file__).parent / "saved/0.1.0.pickle").read_bytes()
    ):
        X, y = np.array(X), np.array(y)
        np.testing.assert_allclose(model.decide(X), decided, atol=1e-6)
        model.save("model")
        np.testing.assert_allclose(DecisionRegressor.load("model").decide(X), decided, atol=1e-6)
        assert clone(model).fit(X, y).decide(X).shape == np.shape(decided)


def test_its_decisions_and_score_follow_from_its_predictions(trips):
    X, y = trips
    model = linear().fit(X, y)
    chosen = np.array([cheapest(row) for row in model.predict(X)])
    np.testing.assert_array_equal(model.decide(X), chosen)
    regrets, weights = y.to_numpy()[chosen] - y.min(axis=1), np.arange(200)
    assert model.score(X, y[y.columns[::-1]]) == pytest.approx(-regrets.mean())
    assert model.score(X, y, weights) == pytest.approx(-np.average(regrets, weights=weights))
    assert (cross_val_score(linear(), X, y, cv=2) > -0.5).all()


def test_every_pandas_type_is_coded_as_its_meaning(trips):
    X, y = trips
    late = X["period"] == "late"
    y = y.astype("Float64").mask(y > 19)
    kinds = {
        "flag": late,
        "store": pd.Categorical(np.where(late, 2, 1 + 2 * (X.index % 2))),
        "bin": pd.cut(late.astype(int), 2),
        "sparse": pd.arrays.SparseArray(late.astype(float)),
        "clock": X["date"].where(~late, X["date"] + pd.Timedelta(hours=9)).dt.time,
        "wait": pd.to_timedelta(late.astype(int), "min"),
        "month": pd.PeriodIndex(np.where(late, "2024-03", "2024-07"), freq="M"),
    }
    for name, values in kinds.items():
        features = X[["rain"]].assign(**{name: values})
        model = linear(loss="squared").fit(features, y)
        assert model.score(features.assign(other=[1, "a"] * 100), y) > -0.25, name
        other = {"flag": late.astype(int), "wait": kinds["wait"].astype("timedelta64[ms]")}
        np.testing.assert_array_equal(
            model.predict(features.assign(**{name: other.get(name, values)})),
            model.predict(features),
        )


def test_names_count_and_what_cannot_be_used_is_said(trips):
    X, y = trips
    model = linear().fit(X, y)
    with pytest.raises(ValueError, match='no column "time_a"'):
        model.score(X, y.rename(columns={"time_a": "z"}))
    with pytest.warns(UserWarning, match='"noon" was not in the training table'):
        model.predict(X.assign(period="noon"))
    with pytest.raises(ValueError, match="GroupKFold"):
        model.fit(X, y, groups=X["cars"])
    with pytest.warns(UserWarning, match="regret is negative"):
        linear(pllf.CustomProblem(lambda v: cheapest(-v)), loss="squared").fit(X, y)
    assert not pllf.Choice().regret(y[y.columns[::-1]], y).any()
    heavy = pllf.Knapsack(pd.Series({"time_c": 100, "time_a": 1, "time_b": 1}), 4)
    assert heavy.solve(y[:1]).tolist() == [[1, 1, 0]]
    assert (
        linear()
        .fit(pd.DataFrame(X[["cars"]].to_numpy()), pd.DataFrame(y.to_numpy()))
        .n_features_in_
        == 1
    )


def test_labels_are_matched_by_name_index_and_mask(trips):
    X, y = trips
    model = linear(loss="squared").fit(X, y)
    expected = model.score(X, y)
    assert model.score(X, y[y.columns[::-1]].rename(columns=str.upper)) == expected
    with pytest.raises(ValueError, match='no column "time_a"'):
        model.score(X, y.add_prefix("true_"))
    with pytest.raises(ValueError, match="is the total"):
        model.score(pd.concat([X, X[:1]]), pd.concat([y, y.sum().to_frame().T]).to_numpy())
    named_X, named_y = (part.rename(index="trip {}".format) for part in trips)
    shuffled = linear(loss="squared").fit(named_X, named_y.sample(frac=1, random_state=0))
    np.testing.assert_array_equal(shuffled.predict(X), model.predict(X))
    with pytest.warns(UserWarning, match="index of y is in another order"):
        model.score(X, y.sample(frac=1, random_state=0))
    hidden = np.random.default_rng(0).random(y.shape) < 0.1
    masked = np.ma.masked_array(np.where(hidden, -999, y), hidden)
    np.testing.assert_array_equal(
        linear().fit(X, masked).predict(X), linear().fit(X, y.mask(hidden)).predict(X)
    )


def test_durations_as_categories_do_not_depend_on_their_unit(trips):
    X, y = trips
    wait = pd.to_timedelta(15 + 15 * (X["period"] == "late"), unit="min")
    features = X[["rain"]].assign(wait=wait.astype("timedelta64[ns]"))
    model = linear(categorical="wait").fit(features, y)
    model.save("model")
    assert list(pd.read_csv("model/features.csv")["feature"]) == ["rain", "wait=1800", "wait=900"]
    other = features.assign(wait=wait.astype("timedelta64[s]"))
    np.testing.assert_array_equal(model.predict(other), model.predict(features))


def test_a_column_that_is_no_text_may_be_ignored(trips):
    X, y = trips
    table = pa.table(X).append_column("tags", pa.array([[1, 2]] * 200))
    np.testing.assert_array_equal(
        linear(ignore="tags").fit(table, y).predict(table), linear().fit(X, y).predict(X)
    )
    with pytest.raises(ValueError, match=r'"tags" holds values of the type list.*--ignore'):
        linear().fit(table, y)


def test_what_is_saved_is_what_the_estimator_now_does(trips):
    X, y = trips
    model = linear().fit(X, y)
    for problem in (pllf.TopK(2), pllf.ShortestPath([(0, 1), (1, 2), (0, 2)], 0, 2)):
        model.set_params(problem=problem).save("model")
        np.testing.assert_array_equal(DecisionRegressor.load("model").decide(X), model.decide(X))
    DecisionRegressor.load("model", pllf.TopK(3)).save("model")
    assert DecisionRegressor.load("model").decide(X).all()
    pickle.loads(pickle.dumps(model)).save("model")
    with pytest.raises(ValueError, match="loss was changed after"):
        model.set_params(loss="absolute").save("model")


def test_a_newsvendors_costs_go_by_name_and_cannot_be_changed(trips):
    X, y = trips
    model = linear(pllf.Newsvendor(pd.Series([9, 1, 1]), 1)).fit(X, y)
    model.set_params(problem=pllf.Newsvendor(1, 9))
    for work in (lambda: model.decide(X), lambda: model.score(X, y)):
        with pytest.raises(ValueError, match="tune again"):
            work()
    X, y = lengthened(X, y.set_axis([2, 1, 0], axis=1))
    roles = {"group": "trip", "item": "route"}
    assert (
        "costs 1 for 0, 9 for 1"
        in linear(pllf.Newsvendor({0: 1, 1: 9, 2: 1}, 1), **roles).fit(X, y).summary_
    )
    with pytest.raises(ValueError, match="must name its items"):
        linear(pllf.Newsvendor([1, 9, 1], 1), **roles).fit(X, y)


def test_a_parameter_that_would_have_no_effect_is_refused(trips):
    X, y = trips
    groups = np.arange(200) % 8
    for message, work in [
        ("GroupKFold", lambda: pllf.tune_loss(None, X, y, pllf.Choice(), groups=groups)),
        ("GroupKFold", lambda: pllf.tune_loss(None, X, y, pllf.Choice(), cv=3, groups=groups)),
        ("GroupKFold", lambda: linear(cv=KFold(3)).fit(X, y, groups=groups)),
        ("gap cannot change", lambda: linear(cv=KFold(3), time="date", gap=2).fit(X, y)),
        ("no folds", lambda: linear(cv=iter(())).fit(X, y)),
        ("at least 20", lambda: DecisionRegressor(model="mlp").fit(X[:9], y[:9])),
    ]:
        with pytest.raises(ValueError, match=message):
            work()


def test_no_date_is_parted_unless_a_splitter_does_it(trips):
    X, y = trips
    X["date"] = X["date"][np.arange(200) % 40].to_numpy()
    assert '3 folds that keep the rows of one date in "date"' in linear(cv=3).fit(X, y).summary_
    indexed = linear().fit(X.set_index("date"), y.to_numpy())
    assert 'one date in "(index)"' in indexed.summary_
    indexed.save("model")
    assert DecisionRegressor.load("model").fit(X[["rain"]], y).n_features_in_ == 1
    assert "3 folds of your own" in linear(cv=KFold(3)).fit(X, y).summary_

    def train(loss, fitted, labels):
        def predict(judged):
            assert not set(judged["date"]) & set(fitted["date"])
            return np.tile(labels.mean(), (len(judged), 1))

        return predict

    assert len(pllf.tune_loss(train, X, y, pllf.Choice())) == 3


def test_rows_without_weight_do_not_count(trips):
    X, y = trips
    spoiled = y.copy()
    spoiled.iloc[::2, 0] += 50
    weights = np.arange(200) % 2
    assert (
        linear().fit(X, spoiled, weights=weights).score(X, y)
        > -0.3
        > linear().fit(X, spoiled).score(X, y)
    )


def test_a_long_table_in_any_order(trips):
    X, y = lengthened(*trips)
    model = linear(group="trip", item="route", cv=GroupKFold(3)).fit(X, y, groups=X["trip"])
    values = pd.Series(model.predict(X), X.index)
    np.testing.assert_array_equal(
        model.decide(X), values == values.groupby(X["trip"]).transform("min")
    )
    with pytest.raises(ValueError, match="splits a decision"):
        model.set_params(cv=KFold(3)).fit(X, y)


def test_it_validates_on_the_splitters_rows(trips):
    assert linear(cv=TimeSeriesSplit(3)).fit(*trips).validation_["decisions"] == 150
    with pytest.raises(ValueError, match="validated twice"):
        linear(cv=ShuffleSplit(5, test_size=0.5, random_state=0)).fit(*trips)


@pytest.mark.parametrize("frame", [np.asarray, np.asfortranarray, pd.DataFrame])
def test_features_are_not_copied_on_their_way_in(frame):
    X = np.random.default_rng(0).normal(size=(50_000, 20))
    model, X = linear(loss="squared").fit(frame(X[:100]), X[:100, 0]), frame(X)
    tracemalloc.start()
    model.predict(X)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 50_000 * 20 * 8 / 4


def test_a_python_solver_is_called_one_at_a_time_and_gives_the_built_in_model(trips):
    turn = threading.Lock()

    def solve(values):
        assert turn.acquire(blocking=False)
        time.sleep(0)
        turn.release()
        return cheapest(values)

    X, y = trips
    model = linear(pllf.CustomProblem(solve), loss="absolute").fit(X, y)
    expected = linear(loss="absolute").fit(X, y)
    np.testing.assert_array_equal(model.predict(X), expected.predict(X))
    np.testing.assert_array_equal(model.decide(X), expected.decide(X))
    model.save("model")
    with pytest.raises(ValueError, match="a function of its maker"):
        DecisionRegressor.load("model").decide(X)
    assert DecisionRegressor.load("model", model.problem).score(X, y) == expected.score(X, y)


class OwnError(Exception):
    pass


def test_an_exception_in_a_callback_comes_back_as_itself(trips):
    error, calls = OwnError(), iter(range(3000))

    def solve(values):
        if next(calls, None) is None:
            raise error
        return cheapest(values)

    def train(*_):
        raise error

    for work in (
        lambda: linear(pllf.CustomProblem(solve)).fit(*trips),
        lambda: pllf.tune_loss(train, *trips, pllf.Choice()),
    ):
        with pytest.raises(OwnError) as raised:
            work()
        assert raised.value is error


def test_ctrl_c_ends_a_search_that_has_let_other_threads_run():
    """The search would take minutes, and the signal comes from a Python thread."""
    rng = np.random.default_rng(0)
    model = DecisionRegressor(model="xgboost")
    threading.Timer(1.5, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        model.fit(rng.normal(size=(20_000, 50)), rng.normal(size=(20_000, 100)))
    assert not hasattr(model, "summary_")


def test_an_executor_gives_the_single_process_model(trips):
    X, y = trips
    model = DecisionRegressor(pllf.TopK(2), cv=KFold(3), random_state=4)
    expected = copy.deepcopy(model).fit(X, y)
    options = {"threads_per_worker": 1, "dashboard_address": None, "host": "127.0.0.1"}
    with (
        ThreadPoolExecutor(3) as threads,
        distributed.LocalCluster(2, **options) as cluster,
        cluster.get_client() as client,
    ):
        for executor in (threads, client.get_executor()):
            model.fit(X, y, executor=executor)
            np.testing.assert_array_equal(model.predict(X), expected.predict(X))
            assert model.summary_ == expected.summary_
        assert all(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


def test_a_tuned_loss_leans_the_way_that_the_decision_needs():
    """A trainer that always falls short is put right by charging more for that."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 1))
    y = X[:, 0] + rng.normal(size=400)

    def train(loss, X, y):
        over, under = -loss.slope(-1e-9), loss.slope(1e-9)
        model = QuantileRegressor(quantile=under / (under + over), alpha=0).fit(X, y)
        return lambda new: model.predict(new) - 0.8

    loss = pllf.tune_loss(train, X, y, pllf.Choice())
    assert loss.slope(1e-9) > -1.3 * loss.slope(-1e-9)
    stocking = pllf.tune_loss(train, X, y + 10, pllf.Newsvendor(9, 1), cv=2)
    assert stocking.slope(1e-9) > -4 * stocking.slope(-1e-9)


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        (lambda X, y: (X, y[:-1]), ValueError, "199 rows"),
        (lambda X, y: (X.assign(rain=np.inf), y), ValueError, 'row 0, column "rain".*infinite'),
        (lambda X, y: (X, y.assign(time_b=-np.inf)), ValueError, "time_b.*infinite"),
        (lambda X, y: (X, np.zeros((200, 2, 2))), ValueError, "one or two dimensions"),
        (lambda X, y: (X, np.array(["a"] * 200)), TypeError, "real numbers"),
        (lambda X, y: (X.assign(rain=[1, 2, 3, "a"] * 50), y), ValueError, "is not a number"),
        (lambda X, y: (X.join(y), y), ValueError, "both have a column"),
    ],
)
def test_bad_input_names_its_cause(trips, change, error, message):
    with pytest.raises(error, match=message):
        linear().fit(*change(*trips))


def test_a_missing_column_or_device_is_named(trips):
    X, y = trips
    with pytest.raises(ValueError, match='no column "rain"; did you mean "rains"'):
        linear().fit(X, y).predict(X.rename(columns={"rain": "rains"}))
    with pytest.raises(ValueError, match="cannot train on"):
        DecisionRegressor(model="mlp", device="cuda:99").fit(X, y)
