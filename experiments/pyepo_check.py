"""Compare each of PyEPO's losses with pllf's, in gradient and in the time of an epoch.

    python experiments/pyepo_check.py BENCH [--only gradients|times]

BENCH is the folder of the scorer, whose solvers PyEPO is given. This needs pllf, PyEPO 2.2,
Clarabel and highspy. It exits 1 if a gradient disagrees.
"""

import argparse
import importlib
import itertools
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import pandas as pd
import pllf.torch
import pyepo
import torch
from scipy.optimize import nnls

TOLERANCE = 1e-3  # PyEPO's Frank-Wolfe steps stop short of the exact answer.
SIGMA, DRAWS = 0.4, 5
NOISY = {"sigma": SIGMA, "draws": DRAWS}
THEIR_NOISE = {"sigma": SIGMA, "n_samples": DRAWS}


@dataclass
class Pair:
    """One loss in both libraries. `takes` is what PyEPO's gets beside the predictions: true costs,
    solutions and objective values. A layer takes none, and has the regret as its outer loss."""

    ours: str
    theirs: str
    takes: str = ""
    settings: dict[str, Any] = field(default_factory=dict)
    their_settings: dict[str, Any] = field(default_factory=dict)
    factor: float = 1  # Of our gradient over theirs.


PAIRS = [
    Pair("spo+", "SPOPlus", "cwz"),
    Pair("perturbed", "PFY", "w", NOISY, THEIR_NOISE, 1 / SIGMA),
    Pair("perturbed-mul", "PFYMul", "w", NOISY, THEIR_NOISE),
    Pair("perturbed-regret", "DPO", "", NOISY, THEIR_NOISE),
    Pair("perturbed-regret-mul", "DPOMul", "", NOISY, THEIR_NOISE),
    Pair("blackbox", "DBB", "", {"step": 2}, {"lambd": 2}),
    Pair("negative-identity", "NID"),
    Pair("imle", "IMLE", "", {**NOISY, "step": 2}, {**THEIR_NOISE, "lambd": 2}),
    Pair(
        "imle", "IMLE", "", {**NOISY, "two_sided": 1}, {**THEIR_NOISE, "lambd": 1, "two_sides": 1}
    ),
    Pair("adaptive-imle", "AIMLE", "", NOISY, THEIR_NOISE),
    Pair("perturbation-gradient", "PG", "c", {"two_sided": 0}, {"sigma": 0.5}),
    Pair("perturbation-gradient", "PG", "c", {}, {"sigma": 0.5, "two_sides": True}),
    Pair("regularised", "RFY", "w", {"strength": 1}),
    Pair("regularised-regret", "RFWO", "", {"strength": 1}),
    Pair("nce", "NCE", "w"),
    Pair("contrastive-map", "CMAP", "w"),
    Pair("pointwise", "ptLTR", "c"),
    Pair("pairwise", "prLTR", "c"),
    Pair("listwise", "lsLTR", "c", {"temperature": 1}),
]
CAVE = Pair("cave", "CaVE", "z")  # Its third argument holds the binding constraints instead.


def opt_model(oracle: Callable[[Any], Any], items: int) -> Any:
    class Solver(pyepo.model.opt.optModel):  # type: ignore[misc]
        def _getModel(self) -> tuple[None, list[int]]:
            return None, list(range(items))

        def setObj(self, cost: Any) -> None:
            self.cost = np.asarray(cost, float)

        def solve(self) -> tuple[Any, float]:
            decision = oracle(self.cost[None])[0]
            return decision, float(self.cost @ decision)

    return Solver()


def their_loss(pair: Pair, model: Any, data: Any, **more: Any) -> Callable[..., Any]:
    """The sum over a batch, of (predictions, costs, solutions, objective values)."""
    pooled = {"dataset": data} if pair.theirs in ("NCE", "CMAP") or "LTR" in pair.theirs else {}
    module = getattr(pyepo.func, pair.theirs)(model, **pair.their_settings, **pooled, **more)

    def loss(predicted: Any, *truth: Any) -> Any:
        result = module(predicted, *(truth["cwz".index(letter)] for letter in pair.takes))
        return result * len(predicted) if pair.takes else (result * truth[0]).sum()

    return loss


def dataset(model: Any, features: Any, costs: Any, dtype: torch.dtype) -> Any:
    with mock.patch("pyepo.data.dataset.tqdm", lambda steps, **_: steps):
        data = pyepo.data.dataset.optDataset(model, features, costs)
    for name in ("feats", "costs", "sols", "objs"):
        setattr(data, name, getattr(data, name).to(dtype))
    return data


def gradient_gap(pair: Pair, oracle: Any, costs: Any) -> float:
    """Over two steps, so that pools and adapted steps count. Our solver's calls show our noise."""
    calls: list[Any] = []

    def solve(values: Any) -> Any:
        calls.append(values)
        return oracle(values[None])[0]

    model = opt_model(oracle, costs.shape[1])
    data = dataset(model, costs, costs, torch.float64)
    bound = pllf.bind(
        pllf.DecisionLoss(pair.ours, pllf.CustomProblem(solve), **pair.settings), data.costs
    )
    ours = pllf.torch.PLLFLoss(bound, "sum")
    exact = {"tol": 1e-13} if pair.theirs.startswith("RF") else {}
    theirs, gap = their_loss(pair, model, data, **exact), 0.0
    for step in range(2):
        noise = np.random.default_rng(step).normal(1, 0.5, costs.shape)
        predicted = torch.tensor(costs * noise + 0.1 * noise, requires_grad=True)
        calls.clear()
        [mine] = torch.autograd.grad(ours(predicted), predicted)
        drawn = torch.zeros(())
        if "draws" in pair.settings:
            seen = torch.tensor(np.array(calls)).reshape(len(costs), DRAWS, -1, costs.shape[1])
            seen, centre = seen[:, :, -1], predicted.detach()[:, None]  # The last has no step.
            multiplied = pair.ours.endswith("mul")
            drawn = ((seen / centre).log() + SIGMA**2 / 2 if multiplied else seen - centre) / SIGMA
        with (
            mock.patch("torch.randn", return_value=drawn),
            mock.patch("pyepo.func.utils.sumGammaDistribution.sample", return_value=drawn),
        ):
            loss = theirs(predicted, data.costs, data.sols, data.objs)
            [reference] = torch.autograd.grad(loss, predicted)
        gap = max(gap, float((mine / pair.factor - reference).abs().max() / reference.abs().max()))
    return gap


def binding(case: Any, best: Any) -> Any:
    """The outward normals of the constraints that hold a best decision, padded with zeros."""
    if case.problem == "knapsack":
        weights = case.train["weight"][: len(best)].to_numpy(float)
        rows = [weights * (weights @ best == case.options["capacity"])]
    else:
        edges = pd.read_csv(case.folder / "edges.csv").set_index("name").loc[case.items]
        nodes = sorted({*edges["from"], *edges["to"]})
        rows = [(edges["from"] == v) * 1.0 - (edges["to"] == v) for v in nodes]
        rows += [-row for row in rows]
    return np.vstack([*rows, np.diag(2 * best - 1)])


def cave_gap(case: Any, costs: Any) -> float:
    """Against the projection on the cone of a flow's binding constraints, as CaVE defines it."""
    oracle = case.oracle
    predicted = torch.tensor(np.random.default_rng(0).normal(costs, 1), requires_grad=True)
    loss = pllf.DecisionLoss("cave", pllf.CustomProblem(lambda values: oracle(values[None])[0]))
    [mine] = torch.autograd.grad(
        pllf.torch.PLLFLoss(loss, "sum")(predicted, torch.tensor(costs)), predicted
    )
    nearest = []
    for values, best in zip(predicted.detach().numpy(), oracle(costs), strict=True):
        normals = -binding(case, best).T
        nearest.append(normals @ nnls(normals, values, maxiter=10_000)[0])
    cosines = torch.cosine_similarity(predicted, torch.tensor(np.array(nearest)))
    [reference] = torch.autograd.grad(-cosines.sum(), predicted)
    return float((mine - reference).abs().max() / reference.abs().max())


def epoch(loss: Callable[[Any, Any], Any], features: Any, outputs: int) -> float:
    """Processor seconds for a linear model under Adam, in batches of 32."""
    torch.manual_seed(0)
    layer = torch.nn.Linear(features.shape[1], outputs)
    adam = torch.optim.Adam(layer.parameters(), 0.01)
    started = time.process_time()
    for rows in torch.split(torch.randperm(len(features)), 32):
        adam.zero_grad()
        loss(layer(features[rows]), rows).backward()
        adam.step()
    return time.process_time() - started


def epoch_times(pair: Pair, case: Any, problem: Any, costs: Any) -> tuple[float, float]:
    """Neither counts the solves at the true costs, which are made once."""
    model = opt_model(case.oracle, costs.shape[1])
    features = np.random.default_rng(0).normal(size=(len(costs), 5))
    data = dataset(model, features, costs, torch.float32)
    theirs = their_loss(pair, model, data)
    if pair is CAVE:
        data.objs = torch.tensor(np.array([binding(case, best) for best in data.sols.numpy()]))
    ours = pllf.torch.PLLFLoss(
        pllf.bind(
            pllf.DecisionLoss(pair.ours, problem, items=case.items, **pair.settings),
            case.sign * costs,
        ),
        "sum",
    )

    def our_step(predicted: Any, rows: Any) -> Any:
        return ours(case.sign * predicted, rows=rows)

    def their_step(predicted: Any, rows: Any) -> Any:
        return theirs(predicted, data.costs[rows], data.sols[rows], data.objs[rows])

    epoch(our_step, data.feats[:64], costs.shape[1])  # PyTorch's first step loads much.
    return tuple(epoch(step, data.feats, costs.shape[1]) for step in (their_step, our_step))  # type: ignore[return-value]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bench", type=Path)
    parser.add_argument("--only", choices=["gradients", "times"])
    args = parser.parse_args()
    sys.path.insert(0, str(args.bench))
    torch.set_num_threads(1)
    grid, knapsack = importlib.import_module("case").load(["grid-degree4", "energy-knapsack"])
    weights = knapsack.train["weight"][: len(knapsack.items)]
    problems = {
        grid: pllf.ShortestPath(grid.folder / "edges.csv", 0, 24),
        knapsack: pllf.Knapsack(list(weights), knapsack.options["capacity"]),
    }
    costs = {case: case.costs(case.train[case.targets]) for case in problems}
    costs = {case: values / values.std() for case, values in costs.items()}

    gaps = [0.0]
    if args.only != "times":
        for pair in PAIRS:
            own = [gradient_gap(pair, case.oracle, costs[case][:8]) for case in problems]
            print(
                f"| `{pair.ours}` | {pair.theirs} |",
                " | ".join(f"{g:.0e}" for g in own),
                "|",
                flush=True,
            )
            gaps += own
        gaps.append(cave_gap(grid, costs[grid][:50]))
        print(f"| `cave` | an exact projection | {gaps[-1]:.0e} | |")
    for pair, case in itertools.product(
        [*PAIRS, CAVE] if args.only != "gradients" else [], problems
    ):
        count = 64 if pair.theirs.startswith("RF") else 512  # PyEPO takes minutes for more.
        theirs, ours = epoch_times(pair, case, problems[case], costs[case][:count])
        print(
            f"| `{pair.ours}` | {case.name} | {theirs:.3f} | {ours:.4f} | {theirs / ours:.0f} |",
            flush=True,
        )
    sys.exit(not max(gaps) <= TOLERANCE)


if __name__ == "__main__":
    main()
