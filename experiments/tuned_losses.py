"""Tune only the loss of three fixed models, and print test regrets over squared error's.

    python experiments/tuned_losses.py BENCH [CASE...] [--models MODEL...] [--cache FOLDER]

BENCH is the folder of the scorer, which gives the cases, their features and their regrets. This
needs pllf, XGBoost, LightGBM, PyTorch and highspy. Every fit runs on one thread.
"""

import argparse
import importlib
import itertools
import sys
from pathlib import Path
from typing import Any

import joblib
import lightgbm
import numpy as np
import pandas as pd
import pllf
import pllf.torch
import torch
import xgboost
from sklearn.base import clone


def network(inputs: int, outputs: int) -> torch.nn.Module:
    linear, relu = torch.nn.Linear, torch.nn.ReLU
    return torch.nn.Sequential(
        linear(inputs, 64), relu(), linear(64, 64), relu(), linear(64, outputs)
    )


MODELS: dict[str, Any] = {
    "xgboost": xgboost.XGBRegressor(
        n_estimators=60, max_depth=4, learning_rate=0.12, max_bin=32, n_jobs=1
    ),
    "lightgbm": lightgbm.LGBMRegressor(
        n_estimators=100, num_leaves=15, learning_rate=0.08, n_jobs=1, verbose=-1
    ),
    "mlp": pllf.torch.Regressor(network, epochs=40, rate=0.001, batch=128),
}
# What a user would tune instead of the loss. The fixed model is one of each grid.
SETTINGS: dict[str, dict[str, list[float]]] = {
    "xgboost": {"max_depth": [2, 4, 6], "learning_rate": [0.05, 0.12], "min_child_weight": [1, 30]},
    "lightgbm": {"num_leaves": [4, 15, 31], "learning_rate": [0.03, 0.08]},
    "mlp": {"epochs": [5, 15, 40], "rate": [0.001, 0.004]},
}


def problem_of(case: Any) -> Any:
    given, folder = case.options, case.folder
    match case.problem:
        case "choice" | "top-k":
            return pllf.TopK(given.get("k", 1), maximize=case.sign < 0)
        case "knapsack":
            weights = case.train[given["weights"]]
            return pllf.Knapsack(dict(zip(case.items, weights, strict=False)), given["capacity"])
        case "lp":
            return pllf.LinearProgram(folder / given["lp"])
        case "portfolio":
            return pllf.Portfolio(folder / given["covariance"], given["risk"])
    return pllf.ShortestPath(folder / given["graph"], given["from"], given["to"])


def predictions(model: str, settings: Any, key: str, X: Any, y: Any, new: Any, loss: Any) -> Any:
    """`key` stands for the loss in the cache."""
    fitted = pllf.fit(clone(MODELS[model]).set_params(**settings), loss, X, y)
    return fitted.predict(new).reshape(len(new), -1)


def key_of(loss: Any) -> str:
    loss = getattr(loss, "loss", loss)
    return "".join(one.to_json() for one in (loss if isinstance(loss, list) else [loss]))


def ratios(bench: Path, name: str, model: str, cache: Path | None) -> dict[str, Any]:
    sys.path.insert(0, str(bench))
    torch.set_num_threads(1)
    [case] = importlib.import_module("case").load([name])
    data = importlib.import_module("peers").Data(case)
    X, X_test = (data.dense, data.dense_test) if model == "mlp" else (data.trees, data.trees_test)
    y, problem = case.train[case.targets], problem_of(case)
    long = {
        role: case.train[case.options[role]] for role in ("group", "item") if role in case.options
    }
    cached = joblib.Memory(cache, verbose=0).cache(predictions, ignore=["loss"])

    def train(loss: Any, X: Any, y: Any, **settings: float) -> Any:
        return lambda new: cached(model, settings, key_of(loss), X, y, new, loss)

    def test_regret(loss: Any, **settings: float) -> float:
        return float(case.test_regret(train(loss, X, y, **settings)(X_test)).mean())

    def validation_regret(settings: dict[str, float]) -> float:
        folds = (
            np.arange(len(X)) // data.rows_per_decision * 4 // (len(X) // data.rows_per_decision)
        )
        parts = [
            train(squared, X[folds != k], y[folds != k], **settings)(X[folds == k])
            for k in range(4)
        ]
        return float(problem.regret(np.concatenate(parts), y, **long).mean())

    squared, grid = pllf.SquaredError(), SETTINGS[model]
    tuned = pllf.tune_loss(train, X, y, problem, progress=False, **long)
    choices = [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]
    base = test_regret(squared)
    return {
        "case": name,
        "tuned loss": test_regret(tuned) / base,
        "absolute": test_regret(pllf.Loss.absolute()) / base,
        "tuned settings": test_regret(squared, **min(choices, key=validation_regret)) / base,
        "claimed": 1 - tuned.gain.mean / tuned.tuning.squared_error.mean,
        "shown": tuned.gain.low > 0,
        "loss": tuned.tuning.summary.splitlines()[0],
    }


def restraint(tables: int = 100) -> None:
    """The reported gain against the true one, on generated choices among three items."""
    model, problem = clone(MODELS["xgboost"]).set_params(n_estimators=15), pllf.Choice()
    for signal, shared in [(0, 1), (0.5, 1), (0.5, 3)]:
        claims = covered = 0
        gains = []
        for seed in range(tables):
            rng = np.random.default_rng(seed)
            X = rng.normal(size=(4400, 3))
            y = signal * X + shared * rng.normal(size=(len(X), 1)) + 0.5 * rng.normal(size=X.shape)
            tuned = pllf.tune_loss(model, X[:400], y[:400], problem, progress=False)
            squared, ours = (
                problem.regret(pllf.fit(model, loss, X[:400], y[:400]).predict(X[400:]), y[400:])
                for loss in (pllf.SquaredError(), tuned)
            )
            gains.append([tuned.gain.mean, (squared - ours).mean()] / squared.mean())
            claims += tuned.gain.low > 0
            covered += tuned.gain.low <= (squared - ours).mean() <= tuned.gain.high
        print(signal, shared, *np.mean(gains, 0).round(3), claims, covered, sep=" | ", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bench", type=Path)
    parser.add_argument("cases", nargs="*")
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--cache", type=Path, help="keeps the fits, so that a run can go on")
    parser.add_argument("--restraint", action="store_true", help="check the claims instead")
    args = parser.parse_args()
    if args.restraint:
        return restraint()
    sys.path.insert(0, str(args.bench))
    names = args.cases or [
        case.name
        for case in importlib.import_module("case").load([])
        if case.problem != "newsvendor" and not (case.folder / "true_mean.csv").exists()
    ]
    for model in args.models:
        rows = []
        for name in names:
            rows.append(ratios(args.bench, name, model, args.cache))
            cells = (
                f"{cell:.3f}" if isinstance(cell, float) else cell for cell in rows[-1].values()
            )
            print(model, *cells, sep=" | ", flush=True)
        table = pd.DataFrame(rows).select_dtypes(float)
        print(pd.DataFrame({"geometric mean": np.exp(np.log(table).mean()), "worst": table.max()}))


if __name__ == "__main__":
    main()
