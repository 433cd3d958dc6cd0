"""A refit loses nothing: no good model, no other run's record, and no reader's answer."""

import csv
import os
import shutil
import threading
from pathlib import Path

import pytest
from helpers import CHOICE, ROUTES, pllf, refusal, routes, run, wide, without, write

REFIT = ["--recipe", "model", "--out", "model"]


def blanked(rows, column, kept=0):
    return [row if i < kept else {**row, column: ""} for i, row in enumerate(rows)]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: rows[1:2], "1 labelled decision"),
        (lambda rows: rows[:30], "too few to replace"),
        (lambda rows: blanked(blanked(rows, "time_a", 5), "time_b", 5), "5 labelled decisions"),
        (lambda rows: blanked(rows, "time_b", 3), '"time_b" has 3 values'),
        (lambda rows: without(rows, "rain"), '"rain", which the recipe has as a feature'),
        (lambda rows: without(rows, "time_b"), '"time_b", which the recipe has as a target'),
        (lambda rows: blanked(rows, "rain"), '"rain" is empty'),
        (lambda rows: blanked(rows, "rain", 2), '"rain" never varies'),
        (lambda rows: [{**row, "period": "Früh"} for row in rows], '"period" never varies'),
        (lambda rows: blanked(rows, "period"), '"period" is empty'),
        (lambda rows: [{**row, "rain": "#REF!"} for row in rows], '"#REF!" is not a number'),
    ],
)
def test_a_poorer_table_does_not_replace_the_model(change, message):
    rows = routes(1000)
    pllf("tune", write("train.csv", rows), *ROUTES, "--loss", "squared", "--out", "model")
    expected = pllf("predict", "model", "train.csv")
    assert message in refusal("tune", write("poor.csv", change(rows)), *REFIT)
    assert pllf("predict", "model", "train.csv") == expected


def test_a_feature_may_be_given_up_and_an_ignored_column_stays_out():
    rows = [{**row, "late": row["time_a"]} for row in routes()]
    pllf("tune", write("train.csv", rows), *ROUTES, "--ignore", "late", "--out", "model")
    write("less.csv", without(rows, "rain", "late"))
    assert "Features: date (dates) and period (2" in pllf(
        "tune", "less.csv", *REFIT, "--ignore", "rain"
    )
    assert "Features: date (dates) and period (2" in pllf("tune", "train.csv", *REFIT)
    assert "and rain." in pllf("tune", "train.csv", *REFIT, "--keep", "rain")


def test_an_earlier_formats_recipe_refits_where_a_column_was_always_empty():
    saved = Path(__file__).parent / "saved/format-2-difference"
    with (saved / "rows.csv").open() as file:
        rows = blanked(list(csv.DictReader(file)), "rain")
    assert "rain (empty)" in pllf(
        "tune", write("t.csv", rows), "--recipe", saved / "model", "--out", "m"
    )


def test_a_refit_refuses_what_its_recipe_cannot_do():
    rows = [{**row, "w": 2} for row in wide(["time_a", "time_b"])]
    pllf("tune", write("train.csv", rows), *CHOICE, "--loss", "margin", "--out", "model")
    for options in (["--single"], ["--under-weight", "w"], ["--residual-scale", "w"]):
        assert options[0] in refusal("tune", "train.csv", *REFIT, *options)
    pllf("tune", "train.csv", *ROUTES, "--single", "--out", "model")
    pllf("tune", "train.csv", *REFIT, "--single")
    assert Path("model/model.linear.json").exists()
    assert "--device" in refusal("tune", "train.csv", *REFIT, "--device", "cuda")


def test_a_reader_sees_one_whole_model_while_it_is_replaced():
    """The two models differ in their parts and in their graphs."""
    options = ["--problem", "shortest-path", "--from", "s", "--to", "t", "--loss", "margin"]
    expected = set()
    for k, edges in enumerate(["a,s,t\nb,s,m\nc,m,t\n", "a,s,m\nb,m,t\nc,s,t\n"]):
        Path(f"{k}.graph").write_text("name,from,to\n" + edges)
        write(f"{k}.csv", wide("abc", seed=k))
        words = ["--targets", "[abc]", *options, "--graph", f"{k}.graph", "--model", "linear"]
        pllf("tune", f"{k}.csv", *words, "--out", f"recipe{k}")
        pllf("tune", f"{k}.csv", "--recipe", f"recipe{k}", "--out", "model")
        expected.add(pllf("evaluate", "model", "0.csv"))
    done = threading.Event()

    def refit():
        while not done.is_set():
            for k in range(2):
                run("tune", f"{k}.csv", "--recipe", f"recipe{k}", "--out", "model")

    thread = threading.Thread(target=refit)
    thread.start()
    try:
        assert {pllf("evaluate", "model", "0.csv") for _ in range(40)} <= expected
    finally:
        done.set()
        thread.join()


def test_a_model_needs_its_folder_no_longer_once_it_is_loaded():
    """`decide` opens the pipe only after loading, and by then the folder is gone."""
    Path("graph.csv").write_text("name,from,to\na,s,t\nb,s,m\nc,m,t\n")
    path = ["--problem", "shortest-path", "--graph", "graph.csv", "--from", "s", "--to", "t"]
    pllf(
        "tune",
        write("t.csv", wide("abc")),
        "--targets",
        "[abc]",
        *path,
        "--model",
        "linear",
        "--out",
        "model",
    )
    expected = pllf("decide", "model", "t.csv")
    os.mkfifo("pipe")

    def feed():
        with Path("pipe").open("w") as pipe:
            shutil.rmtree("model")
            pipe.write(Path("t.csv").read_text())

    threading.Thread(target=feed, daemon=True).start()
    assert pllf("decide", "model", "pipe") == expected
