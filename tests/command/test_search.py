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
