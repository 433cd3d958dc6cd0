"""The default search's views of a table, and its result as JSON."""

import json
import math
import random
from pathlib import Path

import pytest
from helpers import CHOICE, evaluate, pllf, refusal, run, table, wide, write

ORDERS = ["--targets", "sold", "--problem", "newsvendor", "--underage", "1", "--overage", "1"]


def tune(*words):
    return json.loads(pllf("tune", *words, "--json", "--out", "model"))


def test_json_has_the_regret_and_what_was_beaten():
    rows = wide(["time_a", "time_b", "time_c"], 2300)
    result = tune(write("train.csv", rows[:300]), *CHOICE)
    truth = evaluate("model", write("test.csv", rows[300:]))["regret"]
    assert result["interval"][0] < truth < result["interval"][1]
    assert result["interval"][0] < result["regret"] < result["interval"][1]
    assert result["beats"] == ["no features"]
    assert result["summary"].count("pllf is") == 1
    assert result["decisions"] == 300
    assert sum(member["weight"] for member in result["members"]) == pytest.approx(1)

    refitted = tune("train.csv", "--recipe", "model")
    assert (refitted["regret"], refitted["beats"]) == (None, [])
    assert tune("train.csv", *CHOICE, "--method", "paper", "--model", "linear")["regret"] > 0
    assert "--verbose" in refusal("tune", "train.csv", *CHOICE, "--json", "--verbose", "--out", "m")


def test_columns_that_are_named_alike_are_one_models_rows():
    rng = random.Random(1)
    rows = []
    for _ in range(560):
        lags = {f"zone {k}": rng.gauss(0, 1) for k in range(20)}
        times = {f"time_{name}": lag + rng.gauss(0, 0.5) for name, lag in lags.items()}
        rows.append({**{f"Lag-{name}": lags[name] for name in sorted(lags)}, **times})
    regrets = []
    for apart in (False, True):
        names = {
            name: f"x{i}a" if apart and "Lag" in name else name for i, name in enumerate(rows[0])
        }
        named = [{names[name]: value for name, value in row.items()} for row in rows]
        result = tune(write("train.csv", named[:60]), *CHOICE, "--model", "linear")
        assert ("long view" in result["members"][0]["model"]) != apart
        regrets.append(evaluate("model", write("test.csv", named[60:]))["regret"])
        if not apart:
            refitted = pllf(
                "tune", "train.csv", "--recipe", "model", "--ignore", "Lag-zone 3", "--out", "m"
            )
            assert "long view" not in refitted
    assert regrets[0] < 0.8 * regrets[1]


@pytest.mark.parametrize("column", ["product", "product_id"])
def test_thousands_of_products_each_get_their_own_order(column):
    rng = random.Random(2)
    names = [f"p{k}" if column == "product" else 7 * k for k in range(3000)]
    means = {name: math.exp(rng.gauss(3, 0.5)) for name in names}
    rows = [{column: name, "sold": rng.gauss(means[name], 2)} for _ in range(6) for name in names]
    result = tune(write("train.csv", rows), *ORDERS, "--model", "linear")
    best = 2 * math.sqrt(2 / math.pi)
    assert best < result["regret"] < 1.35 * best

    write("new.csv", [{column: name} for name in [*names, 1]])
    orders = [float(row["sold"]) for row in table("predict", "model", "new.csv")]
    errors = [abs(order - mean) for order, mean in zip(orders, means.values(), strict=False)]
    assert sum(errors) / len(errors) < 0.75
    assert 18 < orders[-1] < 26
    assert "was not in the training table" in run("predict", "model", "new.csv").stderr
    assert len(Path("model/features.csv").read_text().splitlines()) == 2
    pllf("tune", "train.csv", "--recipe", "model", "--out", "model")
    assert [float(row["sold"]) for row in table("predict", "model", "new.csv")] == orders


def test_a_category_of_noise_is_not_learned_by_heart():
    rng = random.Random(3)
    rows = [{"shop": f"s{rng.randrange(400)}", "sold": rng.gauss(50, 10)} for _ in range(1200)]
    result = tune(write("train.csv", rows), *ORDERS, "--model", "boosted")
    assert result["beats"] == []
    orders = [float(row["sold"]) for row in table("predict", "model", "train.csv")]
    assert sum(abs(order - 50) for order in orders) / len(orders) < 3


def test_a_single_model_keeps_its_indicators_and_its_learners():
    rows = [{"shop": f"s{i % 250}", "sold": i % 250} for i in range(1000)]
    tune(write("train.csv", rows), *ORDERS, "--single", "--model", "linear", "--loss", "squared")
    pllf("tune", "train.csv", "--recipe", "model", "--out", "model")
    assert len(json.loads(Path("model/model.linear.json").read_text())["fills"]) == 250
    error = refusal("tune", "train.csv", *ORDERS, "--single", "--model", "forest", "--out", "m")
    assert "the forest model needs it" in error


def stores(count=1500):
    rng = random.Random(5)
    means = [rng.gauss(100, 20) for _ in range(250)]
    return [
        {"store_id": 1000 + i % 250, "sold": rng.gauss(means[i % 250], 2)} for i in range(count)
    ]


@pytest.mark.parametrize("change", ["gap", "floats", "sorted", "single"])
def test_numbered_stores_are_categories_however_the_file_has_them(change):
    rows = stores(2000)
    write("test.csv", rows[1500:])
    rows = sorted(rows[:1500], key=lambda row: row["store_id"] if change == "sorted" else 0)
    if change == "floats":
        rows = [{**row, "store_id": float(row["store_id"])} for row in rows]
    if change == "gap":
        rows[3]["store_id"] = ""
    single = ["--single", "--loss", "squared"] if change == "single" else []
    result = tune(write("train.csv", rows), *ORDERS, "--model", "linear", *single)
    assert evaluate("model", "test.csv")["regret"] < 2  # The best is 1.6, and no features give 16.
    assert result["regret"] < 3.5


@pytest.mark.parametrize("slip", [99, 9999, -1e9])
def test_one_mistyped_feature_is_named_and_does_no_harm(slip):
    rng = random.Random(6)
    rows = [{"x": (x := rng.gauss(0, 1)), "sold": rng.gauss(100 + 20 * x, 3)} for _ in range(1400)]
    rows[7]["x"] = slip
    result = tune(write("train.csv", rows[:400]), *ORDERS, "--model", "linear")
    assert 'row 9, column "x"' in result["summary"]
    assert result["regret"] == pytest.approx(2.4, rel=0.15)
    assert evaluate("model", write("test.csv", rows[400:]))["regret"] < 2.6


def test_hundreds_of_items_can_each_keep_their_own_level():
    rng = random.Random(7)
    sizes = [(rng.choice([0, 30]), rng.uniform(5, 25)) for _ in range(220)]
    rows = [
        {"day": day, "item": f"i{k}", "x": rng.random(), "sold": high if day % 5 < 2 else low}
        for day in range(30)
        for k, (high, low) in enumerate(sizes)
    ]
    result = tune(
        write("train.csv", rows), *ORDERS, "--group", "day", "--item", "item", "--model", "linear"
    )
    assert "usual level" in result["members"][0]["model"]
    new = [{"day": 0, "item": f"i{k}", "x": 0} for k in range(221)]
    orders = [float(row["sold"]) for row in table("predict", "model", write("new.csv", new))]
    assert orders[:220] == pytest.approx([low for _, low in sizes], abs=2.5)
    assert orders[220] == pytest.approx(15, abs=3)


def test_a_trend_that_has_not_yet_changed_a_decision_is_kept():
    rng = random.Random(8)
    rows = [
        {"day": day, "time_a": rng.gauss(10 + 0.02 * day, 0.3), "time_b": rng.gauss(19.5, 0.3)}
        for day in range(650)
    ]
    tune(write("train.csv", rows[:400]), *CHOICE, "--time", "day")
    assert evaluate("model", write("test.csv", rows[400:]))["regret"] < 0.15  # Without it, 1.2.
