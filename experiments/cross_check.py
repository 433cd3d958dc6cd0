"""Check pllf's regret against the scorer's solvers, and its SPO+ against PyEPO's, on every case.

    python experiments/cross_check.py BENCH [--bin build/bin] [--model linear]

BENCH is the folder of the scorer. Run this in its environment. It exits 1 on a disagreement.
"""

import argparse
import importlib
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pyepo
import torch

TOLERANCE = 1e-3  # The scorer's portfolio solver is iterative, and PyEPO works in floats.


def output(*command: str | Path, folder: Path) -> str:
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout


def regret_difference(case: Any, pllf: Path, model: str) -> float:
    """Between `pllf evaluate` and the scorer, relative to the regret."""
    with tempfile.TemporaryDirectory() as out:
        options = [*case.arguments(), "--model", model, "--loss", "absolute", "--out", out]
        output(pllf, "tune", "train.csv", *options, folder=case.folder)
        lines = output(pllf, "predict", out, "test.csv", folder=case.folder).splitlines()
        ours = json.loads(output(pllf, "evaluate", out, "test.csv", "--json", folder=case.folder))
    theirs = case.test_regret(np.loadtxt(lines, delimiter=",", skiprows=1)).mean()
    return float(abs(ours["regret"] / theirs - 1))


def spo_plus_differences(case: Any, studies: Path) -> tuple[float, float]:
    """The largest differences in value and in gradient, relative to the largest of each."""

    class Solver(pyepo.model.opt.optModel):  # type: ignore[misc]
        def _getModel(self) -> tuple[None, list[str]]:
            return None, case.items

        def setObj(self, cost: Any) -> None:
            self.cost = np.asarray(cost, float)

        def solve(self) -> tuple[Any, float]:
            decision = case.oracle(self.cost[None])[0]
            return decision, float(self.cost @ decision)

    rows = json.loads(output(studies, "spo-values", ".", folder=case.folder))
    ours = {key: np.array([row[key] for row in rows]) for key in rows[0]}
    costs = case.costs(ours["labels"])
    best = case.oracle(costs)
    predicted = torch.tensor(ours["predictions"], requires_grad=True)
    truth = (torch.tensor(a) for a in (costs, best, (costs * best).sum(axis=1, keepdims=True)))
    values = pyepo.func.SPOPlus(Solver(), reduction="none")(case.sign * predicted, *truth).ravel()
    values.sum().backward()

    # Where the true costs tie, either best decision gives a valid loss, so those rows are left out.
    nudge = 1e-5 * np.abs(costs).mean() * np.random.default_rng(0).normal(size=costs.shape)
    unique = np.abs(case.oracle(costs + nudge) - case.oracle(costs - nudge)).max(axis=1) < 0.01

    def relative(a: Any, b: Any) -> float:
        return float(np.abs(a - b.detach().numpy())[unique].max() / np.abs(a).max())

    return relative(ours["value"], values), relative(ours["gradient"], predicted.grad)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bench", type=Path)
    parser.add_argument("--bin", type=Path, default=Path("build/bin"))
    parser.add_argument("--model", default="linear")
    args = parser.parse_args()
    sys.path.insert(0, str(args.bench))
    programs = args.bin.resolve()

    print(f"{'case':22}{'regret':>10}{'SPO+':>10}{'gradient':>10}")
    worst = 0.0
    for case in importlib.import_module("case").load([]):
        differences = [regret_difference(case, programs / "pllf", args.model)]
        if case.problem != "newsvendor":
            differences += spo_plus_differences(case, programs / "pllf-studies")
        print(f"{case.name:22}" + "".join(f"{d:10.1e}" for d in differences), flush=True)
        worst = max(worst, *differences)
    sys.exit(worst > TOLERANCE)


if __name__ == "__main__":
    main()
