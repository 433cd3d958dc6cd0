"""The Python package's side of the benchmark. It runs in pllf's own environment.

`search` prints the seconds of the default search on the case in this folder, from reading the file
to saving the model. `losses` prints `work|baseline|its seconds|ours` for the plugins.
"""

import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pllf
import torch
import xgboost
from pllf import DecisionRegressor
from pllf.torch import PLLFLoss
from pllf.xgboost import Objective
from timing import options

LOSS = pllf.Loss(
    [-3, -2, -1.4, -1, -0.2, 0, 0.2, 0.4, 0.8, 1.2, 1.8, 3.2],
    [-6, -5, -4, -3, -2, -1, 1, 2, 3, 4, 5, 6, 7],
)


def search() -> None:
    given: dict[str, Any] = options(Path())
    problems: dict[str, Callable[[], pllf.Problem]] = {
        "choice": pllf.Choice,
        "lp": lambda: pllf.LinearProgram(given["lp"]),
        "shortest-path": lambda: pllf.ShortestPath(given["graph"], given["from"], given["to"]),
    }
    started = time.perf_counter()
    table = pd.read_csv("train.csv")
    targets = [name for name in table if fnmatch(name, given["targets"])]
    model = DecisionRegressor(
        problems[given["problem"]](), group=given.get("group"), item=given.get("item"), n_jobs=1
    )
    with tempfile.TemporaryDirectory() as folder:
        model.fit(table.drop(columns=targets), table[targets]).save(folder)
    print(time.perf_counter() - started)


def seconds(work: Callable[[], object]) -> float:
    calls, _ = timeit.Timer(work).autorange()
    return min(timeit.repeat(work, number=calls, repeat=3)) / calls


def tree_objective() -> None:
    labels, predictions = np.random.default_rng(0).normal(size=(2, 1_000_000)).astype(np.float32)
    matrix = xgboost.DMatrix(labels[:, None], labels, nthread=1)
    breakpoints, slopes = (np.array(v, np.float32) for v in (LOSS.breakpoints, LOSS.slopes))

    def in_numpy() -> tuple[Any, Any]:
        """The formulas of docs/loss.md, for a loss whose slopes at 0 are -1 and 1."""
        r = matrix.get_label() - predictions
        size, slope = np.abs(r), slopes[np.searchsorted(breakpoints, r)]
        typical = np.sqrt(size).mean() ** 2
        hessian = np.abs(slope) / np.sqrt(r * r + (0.1 * typical) ** 2)
        gradient = np.sign(r) * np.maximum(1 - size / (0.15 * typical), 0) - slope
        return gradient / hessian.mean(), hessian / hessian.mean()

    objective = Objective(LOSS)
    np.testing.assert_allclose(objective(predictions, matrix), in_numpy(), rtol=1e-3, atol=1e-4)
    ours = seconds(lambda: objective(predictions, matrix))
    print("The XGBoost objective, 1,000,000 rows", "NumPy", seconds(in_numpy), ours, sep="|")


def torch_loss(size: int) -> None:
    torch.set_num_threads(1)
    input, target = torch.randn(size, requires_grad=True), torch.randn(size)
    breakpoints, slopes, intercepts = map(
        torch.tensor, (LOSS.breakpoints, LOSS.slopes, LOSS.intercepts)
    )

    def gathered(input: torch.Tensor, target: torch.Tensor) -> torch.Tensor:
        residual = target - input
        interval = torch.bucketize(residual.detach(), breakpoints)
        return (slopes.gather(0, interval) * residual + intercepts.gather(0, interval)).mean()

    def both_ways(loss: Callable[..., torch.Tensor]) -> float:
        return seconds(lambda: torch.autograd.grad(loss(input, target), input))

    ours = both_ways(PLLFLoss(LOSS))
    for name, loss in (("`bucketize` and `gather`", gathered), ("`L1Loss`", torch.nn.L1Loss())):
        print(f"Torch loss and gradient, {size:,} elements", name, both_ways(loss), ours, sep="|")


if sys.argv[1] == "search":
    search()
else:
    tree_objective()
    for count in (1_000, 100_000, 10_000_000):
        torch_loss(count)
