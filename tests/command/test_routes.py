"""The main job, and its bad input."""

import json
import random
from pathlib import Path

import pytest
from helpers import CHOICE, ROUTES, evaluate, pllf, refusal, routes, table, wide, without, write


def regret(predicted, rows):
    chosen = [min(p, key=lambda name: float(p[name])) for p in predicted]
    extra = [r[c] - min(r["time_a"], r["time_b"]) for r, c in zip(rows, chosen, strict=True)]
    return chosen, extra


@pytest.mark.parametrize("method", ["paper", "auto"])
@pytest.mark.parametrize("model", ["linear", "xgboost", "mlp"])
def test_predict_decide_and_evaluate_agree(method, model):
    rows = routes(160)
    past, future = rows[:100], rows[100:]
    options = ["--method", method, "--model", model]
    summary = pllf("tune", write("train.csv", past), *CHOICE, *options, "--out", "model")
    assert "squared error" in summary
    write("new.csv", without(future, "time_a", "time_b"))
    chosen, extra = regret(table("predict", "model", "new.csv"), future)
    assert [row["choice"] for row in table("decide", "model", "new.csv")] == chosen
    assert evaluate("model", write("test.csv", future))["regret"] == pytest.approx(sum(extra) / 60)
    assert sum(extra) < 0.7 * sum(max(row["time_a"] - row["time_b"], 0) for row in future)


def test_a_lone_target_is_a_cost_difference():
    rows = [{"x": i % 7, "time_gap": i % 7 - 2.5} for i in range(40)]
    pllf("tune", write("train.csv", rows), *ROUTES, "--method", "paper", "--out", "model")
    decided = table("decide", "model", write("new.csv", [{"x": 2}, {"x": 3}]))
    assert [row["choice"] for row in decided] == ["first", "second"]


def test_a_prediction_ignores_other_rows_and_the_order_of_columns(trained):
    expected = table("predict", "model", "train.csv")
    some = [{"extra": "?", **dict(reversed(trained[i].items()))} for i in (9, 4)]
    assert table("predict", "model", write("new.csv", some)) == [expected[9], expected[4]]
    assert len(table("predict", "model", write("new.csv", [{**some[0], "period": "Noon"}]))) == 1


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("time_a", "slow", 'row 7, column "time_a": "slow" is not a number'),
        ("time_b", "inf", 'row 7, column "time_b": "inf" is infinite'),
        ("rain", "drizzle", 'row 7, column "rain": "drizzle" is not a number'),
        ("date", "soon", 'row 7, column "date": "soon" is not a date'),
    ],
)
def test_a_bad_cell_is_named(column, value, message):
    rows = routes()
    rows[5][column] = value
    assert message in refusal("tune", write("train.csv", rows), *ROUTES, "--out", "model")
    assert not Path("model").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--targets", "tme_a", "--problem", "choice"], 'did you mean "time_a"?'),
        (["--targets", "period", "--problem", "choice"], "a target holds numbers"),
        (["--targets", "*", "--problem", "choice"], "has no feature"),
        (["--problem", "choice"], "--targets"),
        (["--targets", "time_*"], "--problem"),
        ([*CHOICE, "--k", "2"], "--k is not an option of --problem choice"),
        ([*CHOICE, "--loss", "spo"], 'did you mean "spo+"?'),
        ([*CHOICE, "--gap", "2"], "--gap needs --time"),
        ([*CHOICE, "--group", "date"], "both --group and --item"),
        ([*CHOICE, "--group", "date", "--group", "period"], "--group is given twice"),
        ([*CHOICE, "--time", ""], "--time is given an empty name"),
        ([*CHOICE, "--set", "a=1", "--set", "a=2"], '--set names "a" twice'),
        ([*CHOICE, "--keep", "time_a"], '--keep: "time_a" is no feature'),
        ([*CHOICE, "--categorical", "rain", "--ignore", "r*"], '"rain" is no feature'),
        ([*CHOICE, "--method", "paper", "--verbose"], "leave out --verbose"),
        ([*CHOICE, "--method", "paper", "--under-weight", "time_a"], "no under or over weights"),
        ([*CHOICE, "--loss", "spo+", "--over-weight", "time_a"], "no under or over weights"),
        ([*CHOICE, "--loss", "absolute", "--residual-scale", "time_a"], "no breakpoints"),
        ([*CHOICE, "--sample-weight", "rain"], 'row 2, column "rain": the number is missing'),
    ],
)
def test_a_bad_option_is_named(options, message):
    assert message in refusal("tune", write("train.csv", routes()), *options, "--out", "model")


@pytest.mark.parametrize("method", ["paper", "auto"])
def test_too_few_rows_are_refused(method):
    message = refusal(
        "tune", write("few.csv", routes(19)), *ROUTES, "--method", method, "--out", "m"
    )
    assert "19 decisions, but tuning needs at least 20" in message


def test_a_missing_column_or_a_short_row_is_named(trained):
    assert 'no column "rain"' in refusal(
        "predict", "model", write("a.csv", without(trained, "rain"))
    )
    Path("b.csv").write_text("date,period,rain\n\n2024-01-01,Früh\n")
    assert "row 3 has 2 cells" in refusal("predict", "model", "b.csv")


def test_a_loss_file_is_fitted_as_given(trained):
    Path("high.json").write_text(json.dumps({"breakpoints": [0], "slopes": [-1, 9]}))
    pllf("tune", "train.csv", *ROUTES, "--loss", "high.json", "--out", "model")
    assert evaluate("model", "train.csv")["bias"] > 25
    Path("bad.json").write_text(json.dumps({"breakpoints": [0], "slopes": [1, 9]}))
    assert "must be negative" in refusal(
        "tune", "train.csv", *ROUTES, "--loss", "bad.json", "--out", "m"
    )


def test_the_time_limit_ends_the_search_with_a_model():
    write("train.csv", routes())
    summary = pllf("tune", "train.csv", *CHOICE, "--time-limit", "1e-6", "--out", "model")
    assert "The time limit ended the search" in summary
    assert evaluate("model", "train.csv")["regret"] < 15


def test_a_time_column_makes_the_files_order_irrelevant():
    rows = [{**row, "date": routes()[i // 3]["date"]} for i, row in enumerate(routes())]
    write("sorted.csv", rows)
    random.Random(1).shuffle(rows)
    write("shuffled.csv", rows)
    results = []
    for name in ("sorted.csv", "shuffled.csv"):
        summary = pllf("tune", name, *ROUTES, "--time", "date", "--gap", "1", "--out", "model")
        results.append((summary, pllf("predict", "model", "sorted.csv")))
    assert results[0] == results[1]
    assert "Mean regret on 81 decisions" in results[0][0]


def test_rows_of_no_weight_teach_nothing():
    rows = [{"x": i % 2, "w": int(i % 3 == 0), "time_gap": 1 - 2 * (i % 3 == 0)} for i in range(90)]
    pllf("tune", write("train.csv", rows), *ROUTES, "--sample-weight", "w", "--out", "model")
    assert table("decide", "model", write("new.csv", [{"x": 0}])) == [{"choice": "first"}]


def test_under_and_over_weights_come_from_columns():
    rows = [
        {"x": i % 2, "u": 1 + 8 * (i % 2), "o": 1, "time_gap": i // 2 % 100} for i in range(800)
    ]
    options = ["--loss", "absolute", "--under-weight", "u", "--over-weight", "o", "--single"]
    pllf("tune", write("train.csv", rows), *ROUTES, *options, "--out", "model")
    recipe = json.loads(Path("model/recipe.json").read_text())
    del recipe["fit"]["members"][0]["stage"]  # No shrinkage.
    Path("recipe.json").write_text(json.dumps(recipe))
    pllf("tune", "train.csv", "--recipe", "recipe.json", "--out", "model")
    predicted = table("predict", "model", write("new.csv", rows[:2]))
    assert [float(row["time_gap"]) for row in predicted] == pytest.approx([49.5, 89.5], abs=1.5)


def test_blank_targets_are_counted():
    rows = routes()
    for row in rows[::4]:
        row["time_a"] = ""
    summary = pllf("tune", write("train.csv", rows), *ROUTES, "--out", "model")
    assert "90 are complete" in summary
    assert "30 have empty targets" in summary
    measures = evaluate("model", "train.csv")
    assert (measures["decisions"], measures["complete_decisions"]) == (120, 90)


def test_a_baseline_is_compared_decision_by_decision(trained):
    theirs = [{"time_b": row["time_b"] + 1000, "time_a": row["time_a"]} for row in trained]
    measures = evaluate("model", "train.csv", "--baseline", write("theirs.csv", theirs))
    expected = sum(regret(theirs, trained)[1]) / 120
    assert measures["baseline"]["regret"] == pytest.approx(expected)
    assert measures["baseline"]["bias"] == pytest.approx(500)
    assert measures["gain"]["mean"] == pytest.approx(expected - measures["regret"])
    assert 0 < measures["gain"]["low"] < measures["gain"]["mean"] < measures["gain"]["high"]
    message = refusal("evaluate", "model", "train.csv", "--baseline", write("s.csv", theirs[1:]))
    assert "119 rows" in message


@pytest.mark.parametrize("order", [[], ["--time", "date", "--gap", "2"]])
@pytest.mark.parametrize("column", ["time_b", "weight"])
def test_a_long_unlabelled_or_weightless_past_does_no_harm(order, column):
    rows = [{**row, "weight": 1} for row in routes(200)]
    write("test.csv", rows)
    for row in rows[:150]:
        row[column] = "" if column == "time_b" else 0
    write("train.csv", rows)
    summary = pllf(
        "tune", "train.csv", *ROUTES, *order, "--sample-weight", "weight", "--out", "model"
    )
    assert f"Mean regret on {34 if order else 50} decisions" in summary
    assert evaluate("model", "test.csv")["regret"] < 8


@pytest.mark.parametrize("wild", [1e5, 1e9])
def test_one_wild_label_does_not_choose_the_model(wild):
    items = ["time_a", "time_b", "time_c"]
    rows = wide(items, 1200)
    write("test.csv", rows[200:])
    regrets = []
    for _ in range(2):
        pllf("tune", write("train.csv", rows[:200]), *CHOICE, "--out", "model")
        regrets.append(evaluate("model", "test.csv")["regret"])
        rows[7][min(items, key=rows[7].get)] = wild
    assert regrets[1] < 1.25 * regrets[0]
