"""What the benchmarks share."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str | Path]


@dataclass(frozen=True, order=True)
class Run:
    seconds: float
    megabytes: float
    output: str


def run(command: Command, folder: Path) -> Run:
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as errors:
        started = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, stdout=out, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        out.seek(0)
        errors.seek(0)
        if status != 0:
            sys.exit(f"{command} failed: {errors.read()}")
        return Run(seconds, usage.ru_maxrss / 1000, out.read())


def best(command: Command, folder: Path) -> Run:
    """The quickest of five runs, where one is too short to time well."""
    first = run(command, folder)
    return min([first, *(run(command, folder) for _ in range(4 if first.seconds < 2 else 0))])


@dataclass(frozen=True)
class Setup:
    bench: Path
    cases: Path
    bin: Path
    env: Path
    scratch: Path

    def case_folders(self) -> list[Path]:
        return sorted(file.parent for file in self.cases.glob("*/case.json"))

    def tune(self, case: Path, *extra: str, threads: int = 1, out: str = "model") -> Command:
        """To run in the case's folder."""
        words = ["--threads", str(threads), "--out", str(self.scratch / out)]
        for name, value in options(case).items():
            words += [f"--{name}"] if value is True else [f"--{name}", str(value)]
        return [self.bin / "pllf", "tune", "train.csv", *words, *extra]

    def test_regret(self, case: Path) -> float:
        """Of the last model that was tuned."""
        command: Command = [
            self.bin / "pllf",
            "evaluate",
            self.scratch / "model",
            "test.csv",
            "--json",
        ]
        return float(json.loads(run(command, case).output)["regret"])

    def baseline(self, script: str, *words: str | Path) -> str:
        return run([sys.executable, "-B", script, *words], self.bench).output


def options(case: Path) -> dict[str, object]:
    return dict(json.loads((case / "case.json").read_text())["options"])


def row(*cells: object) -> None:
    shown = (
        f"{c:.3g}"
        if isinstance(c, float) and c < 100
        else f"{c:,.0f}"
        if isinstance(c, float | int)
        else str(c)
        for c in cells
    )
    print("|", " | ".join(shown), "|", flush=True)


def header(*cells: str) -> None:
    row(*cells)
    row(*["---"] * len(cells))
