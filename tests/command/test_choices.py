"""Which model is shipped, and on what evidence, on data whose truth is known."""

import random
import re
from datetime import date, timedelta
from pathlib import Path

import pytest
from helpers import CHOICE, ROUTES, pllf, refusal, table, write

ORDERS = ["--problem", "newsvendor", "--underage", 9, "--overage", 1]
LONG = ["--targets", "value", "--group", "day", "--item", "item"]


def figure(summary, name):
    return float(re.search(rf"^  {name} +(\S+)", summary, re.MULTILINE)[1])


def trips(count, every, extra, usual, seed=0):
    """Route a usually takes `usual` and b 21, but every so often a takes `extra` more."""
    rng = random.Random(seed)
    rows = []
    for i in range(count):
        x = rng.gauss(0, 1)
        a = usual + x + rng.gauss(0, 1) + extra * (i % every == 7)
        rows.append({"x": round(x, 2), "time_a": round(a, 1), "time_b": round(rng.gauss(21, 1), 1)})
    return rows


@pytest.mark.parametrize(
    ("every", "extra", "usual", "best"),
    [(125, 600, 20, "time_b"), (500, 3000, 20, "time_b"), (125, -600, 22, "time_a")],
)
def test_a_disaster_or_a_windfall_that_recurs_decides(every, extra, usual, best):
    pllf("tune", write("train.csv", trips(2000, every, extra, usual)), *CHOICE, "--out", "model")
    decided = table("decide", "model", write("new.csv", trips(500, every, extra, usual, seed=1)))
    assert sum(row["choice"] == best for row in decided) > 490


def test_a_disaster_that_a_feature_foretells_is_avoided_only_then():
    rows = [{"storm": int(i % 25 == 7), **row} for i, row in enumerate(trips(3000, 125, 600, 20))]
    pllf("tune", write("train.csv", rows), *CHOICE, "--out", "model")
    write("new.csv", [{"storm": storm, "x": -1} for storm in (0, 1)])
    assert [row["choice"] for row in table("decide", "model", "new.csv")] == ["time_a", "time_b"]


@pytest.mark.parametrize("refit", [False, True])
def test_one_mistyped_label_hides_no_disaster_and_is_named(refit):
    rows = trips(2000, 125, 600, 20)
    write("clean.csv", rows)
    rows[40]["time_b"] = 1e6
    first = ["clean.csv" if refit else write("train.csv", rows), *ROUTES, "--out", "model"]
    summary = pllf("tune", *first)
    if refit:
        summary = pllf("tune", write("train.csv", rows), "--recipe", "model", "--out", "model")
    assert re.findall(r"Row (\d+) has a target far beyond", summary) == ["42"]
    assert sum(row["choice"] == "time_b" for row in table("decide", "model", "clean.csv")) > 1960


def depots(spell):
    """Every depot shares each day's luck, which nothing foretells."""
    rng = random.Random(3)
    days = [[rng.gauss(0, 1) for _ in range(4)] for _ in range(120)]
    return [
        {
            "opened": date(2001 + depot, 1, 1),
            "when": spell(date(2023, 1, 1) + timedelta(i), depot),
            "licence": date(2030, 1, 1 + rng.randrange(30)),
            "depot": f"s{depot}",
            "heat": round(heat, 2),
            "wind": round(wind, 2),
            "time_a": round(30 + 5 * a + rng.gauss(0, 1), 1),
            "time_b": round(30 + 5 * b + rng.gauss(0, 1), 1),
        }
        for depot in range(6)
        for i, (heat, wind, a, b) in enumerate(days)
    ]


@pytest.mark.parametrize(
    ("spell", "options"),
    [
        (lambda day, _: day, []),
        (lambda day, depot: f"{day} 0{depot}:00", ["--ignore", "when"]),
        (lambda day, _: day.strftime("%Y%m%d"), ["--method", "paper"]),
    ],
)
def test_rows_of_one_date_give_no_false_evidence(spell, options):
    write("train.csv", depots(spell))
    summary = pllf("tune", "train.csv", *CHOICE, "--model", "xgboost", *options, "--out", "model")
    assert re.search(r'Validation: .*"when"', summary)
    # Any rule that ignores the luck loses about 2.9, and trees that recall the day lose under 1.
    assert figure(summary, "(?:pllf|tuned loss)") > 1.8


def test_a_date_in_three_columns_is_one_date():
    rows = depots(lambda day, _: day)
    for row in rows:
        row["Year"], row["Month"], row["Day"] = row.pop("when").timetuple()[:3]
    summary = pllf("tune", write("t.csv", rows), *CHOICE, "--model", "xgboost", "--out", "model")
    assert re.search(r'Validation: .*"Day"', summary)
    assert figure(summary, "pllf") > 1.8


@pytest.mark.parametrize("single", [[], ["--single"]])
def test_without_useful_features_each_item_gets_its_own_level(single):
    rng = random.Random(4)
    means = {"tea": 10, "jam": 50, "salt": 300, "oil": 1000}
    rows = [
        {"day": day, "item": item, "x": rng.random(), "value": round(rng.gauss(mean, mean**0.5))}
        for day in range(300)
        for item, mean in means.items()
        if rng.random() < 0.8
    ]
    options = [*LONG, *ORDERS, "--model", "linear", *single, "--out", "model"]
    summary = pllf("tune", write("train.csv", rows), *options)
    best = sum(0.8 * 1.755 * mean**0.5 for mean in means.values())  # 10 pdf(1.28) per deviation.
    assert figure(summary, "no features") == pytest.approx(best, rel=0.08)
    assert figure(summary, "pllf") == pytest.approx(figure(summary, "no features"), rel=0.01)
    assert figure(summary, "squared error") == pytest.approx(best, rel=0.12)
    for order in table("decide", "model", write("new.csv", rows[:9])):
        mean = means[order["item"]]
        assert float(order["quantity"]) == pytest.approx(mean + 1.28 * mean**0.5, abs=mean**0.5 / 3)
    assert Path("model/model.linear.json").exists()
    before = pllf("predict", "model", "new.csv")
    pllf("tune", "train.csv", "--recipe", "model", "--out", "model")
    assert pllf("predict", "model", "new.csv") == before


@pytest.mark.parametrize("demand", [0, 7.3])
def test_no_gain_is_claimed_where_demand_never_varies(demand):
    write("train.csv", [{"x": i % 11, "value": demand} for i in range(200)])
    summary = pllf("tune", "train.csv", *LONG[:2], *ORDERS, "--out", "model")
    assert "pllf is" not in summary
    assert {float(row["value"]) for row in table("decide", "model", "train.csv")} == {demand}


@pytest.mark.parametrize("option", ["--under-weight", "--over-weight", "--residual-scale"])
def test_a_column_that_shapes_the_loss_is_no_feature_unless_kept(option):
    rows = [{**row, "w": 1 + row["time_a"] / 20} for row in trips(200, 999, 0, 21)]
    words = ["tune", write("train.csv", rows), *ROUTES, option, "w", "--out", "model"]
    assert 'Left out "w"' in pllf(*words)
    assert len(table("predict", "model", write("new.csv", [{"x": 1}]))) == 1
    pllf(*words, "--keep", "w")
    assert 'no column "w"' in refusal("predict", "model", "new.csv")


def test_under_weights_follow_their_targets_names_and_are_never_dropped():
    rows = [{**row, "u_b": 1, "u_a": 9} for row in trips(1000, 9999, 0, 21)]
    pllf("tune", write("train.csv", rows), *ROUTES, "--under-weight", "u_*", "--out", "model")
    [row] = table("predict", "model", write("new.csv", [{"x": 0}]))
    assert float(row["time_a"]) > 21.8
    assert float(row["time_b"]) == pytest.approx(21, abs=0.4)


def test_the_summary_begins_with_the_job():
    rows = [{**row, "copy": 60 * row["time_b"]} for row in trips(100, 999, 0, 21)]
    words = [*CHOICE[:2], *ORDERS[:2], "--underage", "9,4", "--overage", "1", "--model", "linear"]
    lines = pllf("tune", write("train.csv", rows), *words, "--out", "model").splitlines()
    assert lines[0] == "Targets: time_a and time_b."
    assert lines[1].startswith("One decision is one row.")
    assert lines[1].endswith("to minimise the cost.")
    assert (
        lines[2] == "A unit too few costs 9 for time_a and 4 for time_b; a unit too many costs 1."
    )
    assert lines[3] == "Features: x and copy."
    assert lines[5].startswith('Left in "copy", but it repeats the target "time_b"')
    assert lines[6].startswith("Validation: 4 folds of adjacent decisions")
    assert "maximise the gain" in pllf("tune", "train.csv", *ROUTES, "--maximize", "--out", "model")
