"""The plugins, threads, ranks, start-up and the Python package."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from timing import Command, Setup, best, header, row, run

SAMPLES = {
    "la-path": (),
    "pjm-battery": (),
    "energy-knapsack": (),
    "grid-degree4": (),
    "la-routes-1": ("--method", "paper", "--model", "xgboost"),
}


def plugins(setup: Setup) -> None:
    print(run([setup.bin / "pllf-speed"], setup.scratch).output, end="")


def threads(setup: Setup) -> None:
    header("Case", "Two runs at once, s", "Two threads, s", "Throughput", "Two ranks, s", "Speed")
    # Open MPI asks for these before it runs as root, as it does in a container.
    os.environ.update(OMPI_ALLOW_RUN_AS_ROOT="1", OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1")
    for name, extra in SAMPLES.items():
        case = setup.cases / name
        with ThreadPoolExecutor() as pool:
            pair = [pool.submit(run, setup.tune(case, *extra, out=out), case) for out in "ab"]
        apart = sum(one.result().seconds for one in pair) / 2
        together = best(setup.tune(case, *extra, threads=2), case).seconds
        ranks = best([setup.env / "bin/mpirun", "-n", "2", *setup.tune(case, *extra)], case).seconds
        label = f"{name}, the paper's method" if extra else name
        row(label, apart, together, f"{apart / 2 / together:.0%}", ranks, f"{together / ranks:.0%}")


def start_up(setup: Setup) -> None:
    header("Command", "Milliseconds")
    pllf, case = setup.bin / "pllf", setup.cases / "la-routes-1"
    row("`pllf --help`", 1000 * best([pllf, "--help"], case).seconds)
    few = setup.scratch / "few.csv"
    few.write_text("".join((case / "test.csv").read_text().splitlines(keepends=True)[:101]))
    for model in ("linear", "xgboost", "mlp"):
        run(setup.tune(case, "--model", model), case)
        seconds = best([pllf, "predict", setup.scratch / "model", few], case).seconds
        row(f"`pllf predict` on 100 rows, {model}", 1000 * seconds)


def python(setup: Setup) -> None:
    header("Work", "Baseline", "Baseline, s", "Python, s", "Ratio")
    script: Command = [
        "env",
        f"PYTHONPATH={setup.bin.parent / 'python'}",
        setup.env / "bin/python",
        "-B",
        Path(__file__).with_name("in_python.py"),
    ]
    for name in ("la-path", "pjm-battery", "la-routes-1"):
        case = setup.cases / name
        command = min(run(setup.tune(case), case) for _ in range(2)).seconds
        ours = min(float(run([*script, "search"], case).output) for _ in range(2))
        row(f"The default search, {name}", "The command", command, ours, command / ours)
    for line in run([*script, "losses"], setup.scratch).output.splitlines():
        work, baseline, theirs, own = line.split("|")
        row(work, baseline, float(theirs), float(own), float(theirs) / float(own))
