"""The shell examples and the experiments' drivers."""

import csv
import os
import subprocess
from pathlib import Path
from xml.etree import ElementTree

from helpers import BIN

EXAMPLES = Path(__file__).parents[2] / "examples"


def output(*words):
    environment = {**os.environ, "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(words, capture_output=True, text=True, env=environment)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


def rows_of(lines):
    return [
        [cell.strip() for cell in line.split("|")[1:-1]] for line in lines if line.startswith("|")
    ][2:]


def test_the_battery_respects_each_days_charge():
    empty, full = csv.DictReader(output(EXAMPLES / "battery/run.sh")[-3:])
    assert float(empty["level1"]) - float(empty["night"]) == 0
    assert float(full["level1"]) - float(full["night"]) == 2
    assert empty["noon"] == "1"


def test_the_shop_stocks_more_where_the_margin_is_high():
    rich, poor = csv.DictReader(output(EXAMPLES / "shop/run.sh")[-3:])
    assert 16 < float(rich["quantity"]) < 21
    assert 10 < float(poor["quantity"]) < 15


def test_each_trip_gets_its_own_path():
    paths = [line.strip('"') for line in output(EXAMPLES / "trips/run.sh")[-3:]]
    assert paths == ["time_bridge;time_quay", "time_park;time_ring", "time_quay;time_bridge"]


def test_the_first_papers_driver_writes_its_table_and_figure():
    [row] = rows_of(output("pllf-paper", "--quick", "--models", "linear", "--out", "results"))
    assert row[0] == "linear"
    with Path("results/linear.csv").open() as file:
        runs = list(csv.DictReader(file))
    assert len(runs) == 6
    assert all(0.97 < float(r["pllf_regret"]) / float(r["floor_regret"]) < 1.5 for r in runs)
    assert ElementTree.parse("results/linear.svg").getroot().tag.endswith("svg")
    assert " | ".join(row) in Path("results/summary.md").read_text()
    slopes, history = (
        list(csv.DictReader(Path(f"results/linear-{name}.csv").read_text().splitlines()))
        for name in ("slopes", "history")
    )
    assert [float(one["slope"]) > 0 for one in slopes] == 6 * ([False] * 6 + [True] * 7)
    regrets = [float(one["validation_regret"]) for one in history]
    assert len(regrets) == 6 * 15
    assert regrets[:15] == sorted(regrets[:15], reverse=True)


def test_the_second_papers_rates_are_one_one_and_two():
    theory, *measured = rows_of(output("pllf-studies", "rates"))
    assert len(measured) == 2
    for row in measured:
        for expected, cell in zip(theory[1:], row[1:], strict=True):
            assert all(abs(float(end) - int(expected)) < 0.1 for end in cell.split(" to "))


def test_spo_plus_identifies_the_mean_only_with_crossing():
    rows = rows_of(output("pllf-studies", "identification", "--seeds", "2"))
    error = {row[0]: float(row[4].split()[0]) for row in rows if row[1] == "Linear SPO+"}
    assert error["yes"] < 0.1 < 0.3 < error["no"]


def test_the_methods_are_compared_on_generated_data():
    rows = [
        r for r in rows_of(output("pllf-studies", "methods", "--seeds", "1")) if r[0] == "Ridge"
    ]
    assert len(rows) == 3
    assert all(0.95 < float(row[1]) < 1.1 for row in rows)
