"""Time the pllf command and its baselines in turn, on the same cores, and print the ratios.

    python experiments/benchmark.py BENCH paper|refit CASE... [--bin build/bin]

BENCH is the folder of the scorer and the baselines. Run this in their environment.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path


def timed(command: Sequence[str | Path], folder: Path) -> tuple[float, str]:
    started = time.perf_counter()
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
    return time.perf_counter() - started, done.stdout


def tune(pllf: Path, case: Path, out: str, *extra: str) -> float:
    """The seconds of the whole command, start-up and the last refit included."""
    words = []
    for name, value in json.loads((case / "case.json").read_text())["options"].items():
        words += [f"--{name}"] if value is True else [f"--{name}", str(value)]
    return timed([pllf, "tune", "train.csv", *words, *extra, "--out", out], case)[0]


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*cells: str) -> None:
    print_row(*cells)
    print_row(*["---"] * len(cells))


def paper(pllf: Path, bench: Path, cases: list[Path], out: str) -> None:
    print_header("Case", "Model", "Threads", "Python's search, s", "pllf's command, s", "Ratio")
    for case in cases:
        for model in ("linear", "xgboost", "mlp"):
            for threads in ("1", "2"):
                baseline = [sys.executable, "-B", "paper_python.py", str(case), "--model", model]
                options = ["--method", "paper", "--model", model, "--threads", threads]
                # The quickest of several runs, where one is too short to time well.
                runs = range(5 if model == "linear" else 1)
                theirs = min(
                    float(timed([*baseline, "--jobs", threads], bench)[1].split()[-1]) for _ in runs
                )
                ours = min(tune(pllf, case, out, *options) for _ in runs)
                print_row(
                    case.name,
                    model,
                    threads,
                    f"{theirs:.2f}",
                    f"{ours:.2f}",
                    f"{theirs / ours:.1f}",
                )


def refit(pllf: Path, _bench: Path, cases: list[Path], out: str) -> None:
    print_header("Case", "Search, s", "Refit, s", "Ratio")
    searches = refits = 0.0
    for case in cases:
        search = tune(pllf, case, out, "--threads", "1")
        again = tune(pllf, case, out, "--threads", "1", "--recipe", out)
        searches, refits = searches + search, refits + again
        print_row(case.name, f"{search:.1f}", f"{again:.2f}", f"{search / again:.0f}")
    print_row("All", f"{searches:.1f}", f"{refits:.2f}", f"{searches / refits:.0f}")


def main() -> None:
    benchmarks = {"paper": paper, "refit": refit}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bench", type=Path)
    parser.add_argument("benchmark", choices=benchmarks)
    parser.add_argument("cases", type=Path, nargs="+", help="case folders")
    parser.add_argument("--bin", type=Path, default=Path("build/bin"))
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as out:
        cases = [case.resolve() for case in args.cases]
        benchmarks[args.benchmark](args.bin.resolve() / "pllf", args.bench.resolve(), cases, out)


if __name__ == "__main__":
    main()
