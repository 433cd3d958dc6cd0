"""A newsvendor's costs: bound to the right items, and never changed without effect."""

import json
import random
import shutil
from pathlib import Path

import pytest
from helpers import evaluate, pllf, refusal, table, without, write

WIDE = ["--targets", "tea", "--targets", "jam", "--model", "linear", "--out", "model"]
LONG = ["--targets", "sold", "--group", "day", "--item", "item", *WIDE[4:]]


def costs(under, over=1):
    return ["--problem", "newsvendor", "--underage", under, "--overage", over]


def shop(count=300):
    rng = random.Random(0)
    return [
        {"x": i % 5, "tea": round(rng.gauss(100, 25)), "jam": round(rng.gauss(100, 25))}
        for i in range(count)
    ]


def lengthened(rows, **margins):
    return [
        {"day": i, "item": item, "x": row["x"], "margin": margin, "sold": row[item]}
        for i, row in enumerate(rows)
        for item, margin in margins.items()
    ]


def orders(*words):
    return {item: float(order) for item, order in table("decide", "model", *words)[0].items()}


@pytest.mark.parametrize("command", ["decide", "evaluate"])
def test_other_costs_are_refused_unless_they_call_for_the_same_orders(command):
    pllf("tune", write("train.csv", shop()), *WIDE, *costs(9))
    for change in (
        costs(1, 9),
        ["--overage", 2],
        ["--underage", "tea=9,jam=1"],
        ["--underage", "x"],
    ):
        assert "tune again" in refusal(command, "model", "train.csv", *change)
    assert orders("train.csv", *costs(18, 2)) == orders("train.csv")
    doubled = evaluate("model", "train.csv", *costs(18, 2))["regret"]
    assert doubled == pytest.approx(2 * evaluate("model", "train.csv")["regret"])
    pllf("tune", "train.csv", *WIDE, "--problem", "choice")
    assert "not fitted for a newsvendor" in refusal(command, "model", "train.csv", *costs(9))


@pytest.mark.parametrize("command", ["predict", "decide", "evaluate"])
def test_a_rows_costs_must_be_like_those_of_training(command):
    rng = random.Random(1)
    rows = [{**row, "margin": rng.uniform(2, 5)} for row in shop()]
    pllf("tune", write("train.csv", rows), *WIDE, *costs("margin"))
    pllf(command, "model", write("new.csv", [rows[0], {**rows[1], "margin": 5.5}]))
    for margin in (0.5, 30):
        write("new.csv", [rows[0], {**rows[1], "margin": margin}])
        assert f"row 3: costs of {margin} a unit too few" in refusal(command, "model", "new.csv")

    # Each item has always had one margin, so the model cannot know what another would do to it.
    pllf("tune", write("train.csv", lengthened(shop(), tea=9, jam=1)), *LONG, *costs("margin"))
    pllf(command, "model", "train.csv")
    write("new.csv", lengthened(shop(2), tea=1, jam=1))
    assert 'training saw for "tea"' in refusal(command, "model", "new.csv")


def test_costs_that_vary_cannot_be_ignored():
    write("train.csv", [{**row, "margin": 1 + 2 * row["x"]} for row in shop()])
    assert "must follow" in refusal(
        "tune", "train.csv", *WIDE, *costs("margin"), "--ignore", "margin"
    )


def test_a_long_tables_costs_go_by_name_to_any_of_its_items():
    rows = without(lengthened(shop(), tea=0, jam=0), "margin")
    write("train.csv", rows[1:])
    assert "jam=VALUE,tea=VALUE" in refusal("tune", "train.csv", *LONG, *costs("9,0.1"))
    assert "two values" in refusal("tune", "train.csv", *LONG, *costs("tea=9,jam=1,Tea=2"))
    pllf("tune", "train.csv", *LONG, *costs("tea=9,jam=0.111"))
    for row, best in zip(rows, (132, 68), strict=False):
        [order] = table("decide", "model", write("new.csv", [row]))
        assert float(order["quantity"]) == pytest.approx(best, abs=7)


@pytest.mark.parametrize("earlier_format", [False, True])
def test_a_list_keeps_its_items_when_the_columns_change_places(earlier_format):
    pllf("tune", write("train.csv", shop()), *WIDE, *costs("9,0.111"))
    expected = orders("train.csv")
    assert expected == pytest.approx({"tea": 132, "jam": 68}, abs=7)
    if earlier_format:
        recipe = json.loads(Path("model/recipe.json").read_text())
        del recipe["found_on"]
        recipe["pllf_format"], recipe["problem"]["underage"] = 2, "9,0.111"
        Path("model/recipe.json").write_text(json.dumps(recipe))
    write("swapped.csv", [dict(reversed(row.items())) for row in shop()])
    shutil.copytree("model", "first")
    pllf("tune", "swapped.csv", "--recipe", "model", "--out", "model")
    assert orders("train.csv") == expected
    for words in (
        ["tune", "swapped.csv", *WIDE],
        ["tune", "swapped.csv", "--recipe", "first", "--out", "model"],
        ["evaluate", "first", "swapped.csv"],
    ):
        assert "must name its items" in refusal(*words, *costs("9,0.111"))


def test_an_items_name_may_hold_a_comma():
    rows = [{"x": row["x"], "tea, green": row["tea"], "jam=1": row["jam"]} for row in shop()]
    pllf("tune", write("train.csv", rows), "--targets", "[tj]*", *WIDE[4:], *costs("9,0.111"))
    pllf("tune", "train.csv", "--recipe", "model", "--out", "model")
    assert orders("train.csv") == pytest.approx({"tea, green": 132, "jam=1": 68}, abs=7)
