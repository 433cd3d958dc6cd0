"""Each decision problem through the command, against brute force."""

import itertools
import random
import shutil
from pathlib import Path

import pytest
from helpers import evaluate, long, pllf, refusal, table, wide, write

ITEMS = ["a", "b", "c", "d", "e"]
WIDE = ["--targets", "[a-e]", "--model", "linear", "--out", "model"]
LONG = ["--targets", "value", "--group", "day", "--item", "item", *WIDE[2:]]
GRAPH = "name,from,to\ne,3,4\na,1,2\nb,1,3\nc,2,3\nd,2,4\n"
PATH = ["--problem", "shortest-path", "--graph", "graph.csv"]
PATHS = {("1", "4"): ["ad", "be", "ace"], ("1", "3"): ["b", "ac"], ("2", "4"): ["d", "ce"]}
WEIGHTS = dict(zip(ITEMS, [1.5, 2, 0.7, 3, 1], strict=True))
NAMED = ",".join(f"{item}={WEIGHTS[item]}" for item in "ecabd")
PICK = "Maximize\n a\nSubject To\n room: a + b + c + d + e <= 2\nBinary\n a b c d e\nEnd\n"


def subsets(*sizes):
    return [s for size in sizes for s in itertools.combinations(ITEMS, size)]


def fitting(capacity):
    return [s for s in subsets(*range(6)) if sum(WEIGHTS[i] for i in s) <= capacity]


def best(feasible, values, sign):
    return min(feasible, key=lambda items: sign * sum(float(values[i]) for i in items))


def mean_regret(feasible_sets, predicted, rows, sign):
    total = 0
    for feasible, guess, row in zip(feasible_sets, predicted, rows, strict=False):
        total += sum(row[i] for i in best(feasible, guess, sign))
        total -= sum(row[i] for i in best(feasible, row, sign))
    return sign * total / len(rows)


@pytest.fixture(autouse=True)
def _files(_in_a_fresh_folder):
    Path("graph.csv").write_text(GRAPH)
    Path("pick.lp").write_text(PICK)
    write("train.csv", wide(ITEMS))


@pytest.mark.parametrize("shape", ["wide", "long"])
@pytest.mark.parametrize(
    ("options", "feasible", "sign"),
    [
        (["--problem", "choice", "--maximize"], subsets(1), -1),
        (["--problem", "top-k", "--k", 2], subsets(2), 1),
        ([*PATH, "--from", 1, "--to", 4], PATHS["1", "4"], 1),
        (["--problem", "knapsack", "--weights", NAMED, "--capacity", 4], fitting(4), -1),
    ],
)
def test_decisions_and_regret_match_brute_force(shape, options, feasible, sign):
    rows = wide(ITEMS)
    write("train.csv", rows if shape == "wide" else long(rows, ITEMS))
    pllf("tune", "train.csv", *(WIDE if shape == "wide" else LONG), *options)
    Path("graph.csv").unlink()  # The model has its own copy.
    predicted = table("predict", "model", "train.csv")
    if shape == "long":
        values = [row["value"] for row in predicted]
        predicted = [dict(zip(ITEMS, part, strict=True)) for part in itertools.batched(values, 5)]
    decided = [list(row.values())[-1] for row in table("decide", "model", "train.csv")]
    assert decided == [";".join(best(feasible, guess, sign)) for guess in predicted]
    expected = mean_regret(itertools.repeat(feasible), predicted, rows, sign)
    assert evaluate("model", "train.csv")["regret"] == pytest.approx(expected)


@pytest.mark.parametrize("model", ["linear", "xgboost", "mlp"])
@pytest.mark.parametrize("loss", ["pllf", "margin", "spo+", "spo+report", "perturbed", "absolute"])
def test_every_model_learns_under_every_loss(model, loss):
    options = ["--problem", "top-k", "--k", 2, "--model", model, "--loss", loss]
    assert f"{model}, {loss} loss" in pllf(
        "tune", "train.csv", *WIDE[:2], *options, "--out", "model"
    )
    assert evaluate("model", write("test.csv", wide(ITEMS, 300)[60:]))["regret"] < 0.25


def test_a_changed_problem_gives_shifted_regret():
    pllf("tune", "train.csv", *WIDE, "--problem", "top-k", "--k", 2)
    predicted = table("predict", "model", "train.csv")
    expected = mean_regret(itertools.repeat(subsets(3)), predicted, wide(ITEMS), 1)
    assert evaluate("model", "train.csv", "--k", 3)["regret"] == pytest.approx(expected)
    assert table("decide", "model", "train.csv", "--k", 5)[0] == {"items": "a;b;c;d;e"}


@pytest.mark.parametrize(
    ("options", "columns", "feasible", "sign"),
    [
        (["--problem", "top-k", "--k", "n"], {"n": [1, 2, 4]}, lambda r: subsets(r["n"]), 1),
        (
            ["--problem", "knapsack", "--weights", "1.5,2,0.7,3,1", "--capacity", "budget"],
            {"budget": [2.5, 4, 6]},
            lambda r: fitting(r["budget"]),
            -1,
        ),
        (
            [*PATH, "--from", "origin", "--to", "end"],
            {"origin": ["1", "1", "2"], "end": ["4", "3", "4"]},
            lambda r: PATHS[r["origin"], r["end"]],
            1,
        ),
        (
            ["--problem", "lp", "--lp", "pick.lp", "--set", "room=n", "--loss", "absolute"],
            {"n": [1, 2, 4]},
            lambda r: subsets(*range(r["n"] + 1)),
            -1,
        ),
    ],
)
def test_each_decision_has_its_own_problem(options, columns, feasible, sign):
    rows = [
        {**r, **{k: v[i % 3] for k, v in columns.items()}} for i, r in enumerate(wide(ITEMS, 30))
    ]
    pllf("tune", write("train.csv", rows), *WIDE, *options)
    expected = mean_regret(map(feasible, rows), table("predict", "model", "train.csv"), rows, sign)
    assert evaluate("model", "train.csv")["regret"] == pytest.approx(expected)
    assert all(name in Path("model/features.csv").read_text() for name in columns)


def test_an_lp_decision_names_its_variables():
    Path("mix.lp").write_text("Maximize\n 5 safe\nSubject To\n a + b + c + d + e + safe = 2\nEnd\n")
    pllf("tune", "train.csv", *WIDE, "--problem", "lp", "--lp", "mix.lp", "--loss", "squared")
    predicted = table("predict", "model", "train.csv")
    for guess, decided in zip(predicted, table("decide", "model", "train.csv"), strict=True):
        values = {**guess, "safe": 5}
        winner = max(values, key=lambda name: float(values[name]))
        assert decided == {name: "2" if name == winner else "0" for name in values}


def test_a_newsvendor_orders_the_prediction_in_the_files_order():
    rows = long(wide(ITEMS), ITEMS)[::-1]
    pllf(
        "tune",
        write("train.csv", rows),
        *LONG,
        "--problem",
        "newsvendor",
        "--underage",
        9,
        "--overage",
        1,
    )
    orders = table("decide", "model", "train.csv")
    assert [(o["day"], o["item"]) for o in orders] == [(r["day"], r["item"]) for r in rows]
    unmet = [r["value"] - float(o["quantity"]) for o, r in zip(orders, rows, strict=True)]
    assert evaluate("model", "train.csv")["regret"] == pytest.approx(
        sum(max(9 * u, -u) for u in unmet) / 60
    )
    assert 0.03 < sum(u > 0 for u in unmet) / len(unmet) < 0.17
    assert table("decide", "model", write("few.csv", rows[1:3])) == orders[1:3]


@pytest.mark.parametrize("labels", [False, True])
def test_a_covariance_is_bound_by_name(labels):
    variance = dict(zip(ITEMS, [1, 2, 3, 4, 5], strict=True))
    order = ITEMS[::-1]
    matrix = [
        {**({"asset": i} if labels else {}), **{j: variance[j] * (i == j) for j in order}}
        for i in order
    ]
    write("covariance.csv", matrix[::-1] if labels else matrix)
    pllf(
        "tune",
        "train.csv",
        *WIDE,
        "--problem",
        "portfolio",
        "--covariance",
        "covariance.csv",
        "--risk",
        0.1,
    )
    guess, weights = (table(command, "model", "train.csv")[0] for command in ("predict", "decide"))
    size = sum(float(guess[i]) ** 2 / variance[i] for i in ITEMS) ** 0.5
    for i in ITEMS:
        assert float(weights[i]) == pytest.approx(0.1 * float(guess[i]) / variance[i] / size)


def test_a_long_tables_rows_may_come_in_any_order():
    rows = long(wide(ITEMS), ITEMS)
    write("by_day.csv", rows)
    write("by_item.csv", sorted(rows, key=lambda row: "cadbe".index(row["item"])))
    results = []
    for name in ("by_day.csv", "by_item.csv"):
        summary = pllf("tune", name, *LONG, "--problem", "choice")
        results.append((summary, table("predict", "model", "by_day.csv")))
    assert results[0] == results[1]
    order = random.Random(1).sample(range(len(rows)), len(rows))
    shuffled = table("predict", "model", write("new.csv", [rows[i] for i in order]))
    assert shuffled == [results[0][1][i] for i in order]


def test_groups_may_differ_in_size_where_the_problem_allows():
    rows = [
        {**r, "kg": WEIGHTS[r["item"]]} for i, r in enumerate(long(wide(ITEMS), ITEMS)) if i % 7
    ]
    write("train.csv", rows)
    pllf("tune", "train.csv", *LONG, "--problem", "knapsack", "--weights", "kg", "--capacity", 99)
    assert table("decide", "model", "train.csv")[1] == {"day": "d1", "items": "a;b;d;e"}
    assert 'row 2: its decision lacks the item "a"' in refusal(
        "tune", "train.csv", *LONG, *PATH, "--from", 1, "--to", 4
    )
    assert "row 2: k is 5, but there are only 4" in refusal(
        "tune", "train.csv", *LONG, "--problem", "top-k", "--k", 5
    )
    write("train.csv", [*rows, rows[0]])
    assert "is already in the decision" in refusal(
        "tune", "train.csv", *LONG, "--problem", "choice"
    )


@pytest.mark.parametrize(
    ("file", "text", "options", "message"),
    [
        ("", "", ["--problem", "top-k", "--k", 6], "k is 6, but there are only 5 items"),
        (
            "",
            "",
            ["--problem", "top-k", "--k", "slots"],
            '"slots" is neither a number nor a column',
        ),
        (
            "",
            "",
            ["--problem", "top-k", "--k", "word"],
            'row 2, column "word": "two" is not a number',
        ),
        (
            "",
            "",
            ["--problem", "knapsack", "--weights", "1,2", "--capacity", 3],
            "2 values for 5 items",
        ),
        ("", "", [*PATH, "--from", 4, "--to", 1], 'the destination "1" cannot be reached from "4"'),
        ("", "", [*PATH, "--from", 9, "--to", 1], '"9" is neither a node'),
        (
            "",
            "",
            [*PATH, "--from", "word", "--to", 4],
            'row 2, column "word": the graph has no node',
        ),
        (
            "",
            "",
            ["--problem", "lp", "--lp", "pick.lp", "--set", "room=n"],
            "row 9: pick.lp is infeasible",
        ),
        (
            "",
            "",
            ["--problem", "lp", "--lp", "pick.lp", "--set", "rom=n"],
            'no row or variable "rom"',
        ),
        (
            "graph.csv",
            GRAPH.replace("c,2,3\n", ""),
            [*PATH, "--from", 1, "--to", 4],
            'no edge for the item "c"',
        ),
        (
            "pick.lp",
            PICK.replace("<= 2", ">= 6"),
            ["--problem", "lp", "--lp", "pick.lp"],
            "pick.lp is infeasible",
        ),
        (
            "pick.lp",
            PICK.replace(" e", " f"),
            ["--problem", "lp", "--lp", "pick.lp"],
            'no variable "e"',
        ),
        (
            "open.lp",
            "Minimize\n a\nSubject To\n a + b + c + d + e >= 2\nEnd\n",
            ["--problem", "lp", "--lp", "open.lp"],
            "open.lp is unbounded",
        ),
        (
            "c.csv",
            "a,b,c,d,e\n" + "-1,-1,-1,-1,-1\n" * 5,
            ["--problem", "portfolio", "--covariance", "c.csv", "--risk", 1],
            "not positive semidefinite",
        ),
    ],
)
def test_a_bad_problem_is_refused_before_training(file, text, options, message):
    rows = [{**row, "word": "two", "n": -1 if i == 7 else 2} for i, row in enumerate(wide(ITEMS))]
    if file:
        Path(file).write_text(text)
    said = refusal("tune", write("train.csv", rows), *WIDE, *options)
    assert message in said
    assert "Tuning" not in said


def test_a_moved_model_refits_from_its_own_files():
    pllf("tune", "train.csv", *WIDE, *PATH, "--from", 1, "--to", 4)
    expected = pllf("decide", "model", "train.csv")
    Path("graph.csv").unlink()
    shutil.move("model", "moved")
    pllf("tune", "train.csv", "--recipe", "moved", "--out", "moved")
    assert pllf("decide", "moved", "train.csv") == expected


def test_gains_stay_gains_when_the_problem_changes():
    knapsack = ["--problem", "knapsack", "--weights", 1, "--capacity", 2]
    top_two = ["--problem", "top-k", "--k", 2]
    pllf("tune", "train.csv", *WIDE, *knapsack)
    assert pllf("decide", "model", "train.csv", *top_two) == pllf("decide", "model", "train.csv")
    assert "are gains" in refusal("decide", "model", "train.csv", *PATH, "--from", 1, "--to", 4)
    pllf("tune", "train.csv", *WIDE, *top_two, "--maximize")
    assert pllf("decide", "model", "train.csv", *knapsack) == pllf("decide", "model", "train.csv")


def test_a_tour_is_written_in_the_order_of_travel():
    Path("graph.csv").write_text("name,from,to\na,1,2\nb,3,4\nc,1,3\nd,2,4\ne,1,4\nf,2,3\n")
    rows = wide([*"abcdef"])
    write("train.csv", rows)
    tour = ["--problem", "tour", "--graph", "graph.csv", "--loss", "squared"]
    pllf("tune", "train.csv", "--targets", "[a-f]", *WIDE[2:], *tour)
    predicted = table("predict", "model", "train.csv")
    for values, decision in zip(predicted, table("decide", "model", "train.csv"), strict=True):
        best = min(["adbc", "afbe", "cfde"], key=lambda way: sum(float(values[e]) for e in way))
        assert decision["tour"].replace(";", "") in (best, best[::-1])
