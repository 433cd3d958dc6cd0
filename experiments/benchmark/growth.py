"""Time and peak memory as generated tables grow, on one thread."""

import math
import random
import shutil
from pathlib import Path

from timing import Setup, header, row, run

FEATURES = 6
MOST_DISTINCT = 1_000_000  # Longer tables repeat these rows.


def write_table(file: Path, count: int, width: int) -> None:
    rng = random.Random(0)
    weights = [(rng.randrange(FEATURES), rng.randrange(FEATURES)) for _ in range(width)]
    block = file.with_suffix(".block")
    with block.open("w") as out:
        for _ in range(min(count, MOST_DISTINCT)):
            x = [rng.gauss() for _ in range(FEATURES)]
            costs = (10 * math.exp(0.2 * (x[a] + abs(x[b]) + rng.gauss())) for a, b in weights)
            print(*(f"{value:.3f}" for value in (*x, *costs)), sep=",", file=out)
    with file.open("w") as out:
        names = [f"x{j}" for j in range(FEATURES)] + [f"cost{j}" for j in range(width)]
        print(*names, sep=",", file=out)
        for _ in range(max(count // MOST_DISTINCT, 1)):
            with block.open() as source:
                shutil.copyfileobj(source, out)


def measure(setup: Setup, shapes: list[tuple[int, int]]) -> None:
    commands = {
        "tune": ["table.csv", "--targets", "cost*", "--problem", "choice", "--out", "model"],
        "predict": ["model", "table.csv", "--out", "/dev/null"],
        "evaluate": ["model", "table.csv"],
    }
    header("Rows", "Items", "Floats, MB", *(f"`{c}`, {u}" for c in commands for u in ("s", "MB")))
    for count, width in shapes:
        write_table(setup.scratch / "table.csv", count, width)
        cells: list[float] = []
        for name, words in commands.items():
            done = run([setup.bin / "pllf", name, *words, "--threads", "1"], setup.scratch)
            cells += [done.seconds, done.megabytes]
        row(count, width, 4e-6 * count * (FEATURES + width), *cells)


def rows(setup: Setup) -> None:
    measure(setup, [(10**power, 3) for power in (4, 5, 6, 7)])


def items(setup: Setup) -> None:
    measure(setup, [(2000, width) for width in (10, 100, 1000)])
