"""Files that come in parts, and files past the limits."""

import random
import resource
import subprocess
from pathlib import Path

import pytest
from helpers import BIN, CHOICE, ROUTES, evaluate, long, pllf, refusal, wide, write

ITEMS = ["time_a", "time_b"]
LONG = ["--targets", "value", "--group", "day", "--item", "item", *ROUTES[2:]]
COPIES = 1200  # Of 60 rows, which is more than one part holds.


@pytest.fixture
def rows():
    made = wide(ITEMS)
    pllf("tune", write("train.csv", made), *ROUTES, "--out", "model")
    return made


def test_a_wide_file_gives_the_same_in_parts(rows):
    write("many.csv", rows * COPIES)
    for command in ("predict", "decide"):
        header, *lines = pllf(command, "model", "train.csv").splitlines()
        assert pllf(command, "model", "many.csv").splitlines() == [header, *lines * COPIES]
    few, many = (
        evaluate("model", "train.csv"),
        evaluate("model", "many.csv", "--baseline", "many.csv"),
    )
    for name in ("regret", "normalised_regret", "rmse", "bias", "quotient_error"):
        assert many[name] == pytest.approx(few[name])
    assert many["gain"]["mean"] == pytest.approx(-few["regret"])


@pytest.mark.parametrize("reach", [5, 200_000])
def test_a_long_file_keeps_each_decision_whole(reach):
    rows = wide([*ITEMS, "time_c"])
    pllf("tune", write("train.csv", long(rows, [*ITEMS, "time_c"])), *LONG, "--out", "model")
    expected = pllf("decide", "model", "train.csv").splitlines()[1:]
    rng, many = random.Random(0), long(rows * COPIES, [*ITEMS, "time_c"])
    order = sorted(range(len(many)), key=lambda i: i + rng.uniform(0, reach))
    decided = pllf("decide", "model", write("many.csv", [many[i] for i in order])).splitlines()[1:]
    assert sorted(decided) == sorted(
        f"d{i},{expected[i % 60].split(',')[1]}" for i in range(60 * COPIES)
    )


def test_a_fault_in_a_later_part_names_its_row_and_loses_nothing(rows):
    pllf("predict", "model", "train.csv", "--out", "out.csv")
    before = Path("out.csv").read_text()
    blank = dict.fromkeys(rows[0], "")
    for last, message in [("soon", "is not a number"), ("1,5", "is not a number")]:
        write("many.csv", [blank, *rows * COPIES, blank, {**rows[0], "x": last}])
        error = refusal("predict", "model", "many.csv", "--out", "out.csv")
        assert f"row {60 * COPIES + 4}," in error
        assert message in error
    assert Path("out.csv").read_text() == before
    total = {name: COPIES * sum(row[name] for row in rows) for name in rows[0]}
    assert "is the total" in refusal(
        "evaluate", "model", write("many.csv", [*rows * COPIES, total])
    )


def test_a_pipe_is_read(rows):
    text = Path("train.csv").read_bytes()
    done = subprocess.run(
        [BIN / "pllf", "predict", "model", "/dev/stdin"], input=text, capture_output=True
    )
    assert done.stdout.decode() == pllf("predict", "model", "train.csv")


def columns(count, prefix, rows=30):
    return [
        {"x": i % 3, "time_a": i % 7, **{f"{prefix}{j}": (i + j) % 5 for j in range(count)}}
        for i in range(rows)
    ]


PAST_THE_LIMITS = {
    "20000": lambda: columns(300_000, "c", 2),
    "10000": lambda: columns(10_001, "time_"),
    "5000": lambda: columns(5_001, "c"),
    "at most 2000": lambda: [{"x": f"k{i % 3000}", "time_a": i % 7} for i in range(200_000)],
    "2000000000": lambda: [
        {"x": f"k{i % 2000}", "z": f"k{i % 1999}", "time_a": i % 7} for i in range(510_000)
    ],
}


@pytest.mark.parametrize("limit", PAST_THE_LIMITS)
def test_a_table_past_a_limit_is_refused_within_a_gigabyte(limit):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))

    words = ["tune", write("t.csv", PAST_THE_LIMITS[limit]()), *CHOICE, "--out", "model"]
    words.append("--single")  # Only then has each of so many categories an indicator.
    done = subprocess.run([BIN / "pllf", *words], capture_output=True, text=True, preexec_fn=cap)
    assert done.returncode == 1
    assert f"limit is {limit}" in done.stderr or limit in done.stderr
