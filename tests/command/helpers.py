import csv
import io
import json
import os
import random
import subprocess
from datetime import date, timedelta
from pathlib import Path

BIN = Path(os.environ["PLLF_BIN"])
CHOICE = ["--targets", "time_*", "--problem", "choice"]
ROUTES = [*CHOICE, "--model", "linear"]


def run(*words):
    return subprocess.run([BIN / "pllf", *map(str, words)], capture_output=True, text=True)


def pllf(*words):
    done = run(*words)
    assert done.returncode == 0, done.stderr
    return done.stdout


def refusal(*words):
    done = run(*words)
    assert done.returncode > 0, done.stdout
    assert done.stdout == ""
    return done.stderr


def table(*words):
    return list(csv.DictReader(io.StringIO(pllf(*words))))


def evaluate(*words):
    return json.loads(pllf("evaluate", *words, "--json"))


def write(name, rows, **dialect):
    with Path(name).open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), **{"lineterminator": "\n", **dialect})
        writer.writeheader()
        writer.writerows(rows)
    return name


def without(rows, *names):
    return [{key: value for key, value in row.items() if key not in names} for row in rows]


def routes(count=120):
    rng = random.Random(1)
    rows = []
    for i in range(count):
        day, rain = date(2024, 1, 1) + timedelta(i), round(rng.uniform(0, 9), 2)
        period = rng.choice(["Früh", "Late day"])
        rows.append(
            {
                "date": day.isoformat(),
                "period": period,
                "rain": rain if i % 17 else "",
                "time_a": round(1000 + 40 * rain + rng.gauss(0, 30), 1),
                "time_b": round(
                    1100 + 150 * (period == "Früh") + 9 * day.weekday() + rng.gauss(0, 30), 1
                ),
            }
        )
    return rows


def wide(items, count=60, seed=2):
    """Each item's value follows one feature, in its own way."""
    rng = random.Random(seed)
    lines = [(rng.uniform(4, 6), rng.uniform(-3, 3)) for _ in items]
    rows = []
    for _ in range(count):
        x = round(rng.uniform(-1, 1), 3)
        values = [round(a + b * x + rng.gauss(0, 0.5), 3) for a, b in lines]
        rows.append({"x": x, **dict(zip(items, values, strict=True))})
    return rows


def long(rows, items):
    return [
        {"day": f"d{i}", "item": item, "x": row["x"], "value": row[item]}
        for i, row in enumerate(rows)
        for item in items
    ]
