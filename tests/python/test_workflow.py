"""What Python shares with the command: options, refits, resuming, progress and the report."""

import html
import inspect
import os
import pickle
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pllf
import pytest
from pllf import DecisionRegressor
from sklearn.base import clone


def command(*words):
    program = Path(os.environ["PLLF_BIN"]) / "pllf"
    return subprocess.run([program, *words], capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize(
    "options",
    [
        {"method": "paper"},
        {"under_weight": "cars", "loss": "absolute", "cv": 3},
        {"time": "date", "gap": 2, "single": True, "random_state": 5},
    ],
)
def test_a_parameter_does_what_the_commands_option_does(trips, options):
    X, y = trips
    X.join(y).to_csv("train.csv", index=False)
    names = {"cv": "folds", "random_state": "seed"}
    words = [
        f"--{names.get(name, name).replace('_', '-')}" + ("" if value is True else f"={value}")
        for name, value in options.items()
    ]
    choice = ["--targets", "time_*", "--problem", "choice", "--model", "linear", "--out", "model"]
    summary = command("tune", "train.csv", *choice, *words)
    model = DecisionRegressor(model="linear", **options).fit(X, y)
    assert summary.startswith(model.summary_)
    np.testing.assert_array_equal(model.predict(X), DecisionRegressor.load("model").predict(X))


def test_classes_and_parameters_have_their_signatures_and_refuse_others():
    assert str(inspect.signature(pllf.LinearProgram)) == "(file, items=None, set=None)"
    assert str(inspect.signature(pllf.ShortestPath)) == "(graph, origin, destination)"
    assert "the most weight" in pllf.Knapsack.__doc__
    assert type(pickle.loads(pickle.dumps(pllf.TopK(k=2, maximize=True)))) is pllf.TopK
    for wrong in (pllf.TopK, lambda: pllf.Choice(k=2), lambda: DecisionRegressor(modle="linear")):
        with pytest.raises(TypeError):
            wrong()


def test_a_refit_is_the_commands_and_a_poor_one_changes_nothing(trips):
    X, y = trips
    model = DecisionRegressor(pllf.TopK(2), loss="margin", random_state=3).fit(X[:100], y[:100])
    model.save("model")
    before = model.predict(X)
    for poor in ((X[1:2], y[1:2]), (X.drop(columns="rain"), y)):
        with pytest.raises(ValueError, match=r"a refit needs|has as a feature"):
            model.refit(*poor)
    np.testing.assert_array_equal(model.predict(X), before)
    X.join(y).to_csv("all.csv", index=False)
    loaded = DecisionRegressor.load("model")
    command("tune", "all.csv", "--recipe", "model", "--out", "model")
    expected = DecisionRegressor.load("model").predict(X)
    assert not np.allclose(expected, before)
    for one in (model, loaded):
        np.testing.assert_array_equal(one.refit(X, y[y.columns[::-1]]).predict(X), expected)
        assert (one.decide(X).sum(axis=1) == 2).all()


class Failing(ThreadPoolExecutor):
    def __init__(self, allowed):
        super().__init__(1)
        self.allowed, self.taken = allowed, 0

    def submit(self, work, token, job, inputs):
        self.taken += inputs is None
        if self.taken > self.allowed:
            raise ConnectionError
        return super().submit(work, token, job, inputs)


def test_an_interrupted_fit_goes_on_to_the_same_model(trips, capsys):
    model = DecisionRegressor(model="linear", progress=True)
    with Failing(np.inf) as whole, Failing(40) as cut, Failing(np.inf) as rest:
        expected = clone(model).fit(*trips, executor=whole)
        with pytest.raises(ConnectionError):
            model.fit(*trips, executor=cut, resume="model")
        model.fit(*trips, executor=rest, resume="model")
    replayed = int(re.search(r"Resuming after (\d+) fits", capsys.readouterr().err)[1])
    assert replayed > 8
    assert rest.taken == whole.taken - replayed
    np.testing.assert_array_equal(model.predict(trips[0]), expected.predict(trips[0]))
    assert not list(Path().iterdir())


def test_progress_suits_a_log_a_terminal_and_a_notebook(trips, capsys, monkeypatch):
    def shown(**options):
        DecisionRegressor(model="linear", **options).fit(*trips)
        return capsys.readouterr().err

    assert shown() == ""
    assert re.fullmatch(r"(Tuning \d+% best validation regret [\d.]+\n)+", shown(progress=True))
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert re.fullmatch(r"(\rTuning \[=*> *\] \d+% [^\r\n]*)+\r\033\[K", shown())
    assert shown(progress=False) == ""

    pages = []

    def display(forms, **_):
        pages.append(forms["text/html"])
        return SimpleNamespace(update=display)

    kernel = SimpleNamespace(kernel=None)
    ipython = SimpleNamespace(get_ipython=lambda: kernel, display=SimpleNamespace(display=display))
    monkeypatch.setitem(sys.modules, "IPython", ipython)
    assert shown() == ""
    done = [float(re.match(r'<progress value="([\d.]+)"', page)[1]) for page in pages[:-1]]
    assert len(done) > 3
    assert done == sorted(done)
    assert pages[-1] == ""


def test_the_report_and_the_importance_name_what_matters(trips):
    X, y = trips
    X = X.rename(columns={"rain": '"><b>rain'})
    model = DecisionRegressor(model="linear").fit(X, y)
    assert set(list(model.importance_)[:2]) == {'"><b>rain', "period"}
    assert model.importance_["period"]["low"] > 5 * abs(model.importance_["cars"]["mean"])
    [page] = re.findall(r'<iframe [^<>]*srcdoc="([^"<>]*)"></iframe>', model.report()._repr_html_())
    assert html.unescape(page) == model.report().html
    assert "The features that matter" in page
    assert "<b>" not in model.report().html
    model.save("model")
    DecisionRegressor.load("model").report().save("page.html")
    assert (
        Path("page.html").read_text()
        == Path("model/report.html").read_text()
        == model.report().html
    )


def test_frames_come_on_request_with_their_names_and_index(trips):
    X, y = (part.rename(index="trip {}".format) for part in trips)
    Path("p.lp").write_text(
        "Minimize\n 13 taxi\nSubject To\n time_a + time_b + time_c + taxi = 1\nEnd\n"
    )
    model = DecisionRegressor(pllf.LinearProgram("p.lp"), model="linear", loss="squared").fit(X, y)
    predicted, decided = model.predict(X), model.decide(X)
    assert isinstance(predicted, np.ndarray)
    framed = clone(model.set_output(transform="pandas")).fit(X, y)
    pd.testing.assert_frame_equal(framed.predict(X), pd.DataFrame(predicted, X.index, y.columns))
    pd.testing.assert_frame_equal(framed.decide(X), pd.DataFrame(decided, X.index, [*y, "taxi"]))
    assert isinstance(framed.set_output(transform="default").decide(X), np.ndarray)
