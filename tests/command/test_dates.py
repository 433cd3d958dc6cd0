"""What a date tells a model: the weekday and hour on its own clock, and a trend."""

import math
import random
from datetime import date, datetime, timedelta

import pytest
from helpers import ROUTES, evaluate, pllf, run, table, write

ORDERS = ["--targets", "sold", "--problem", "newsvendor", "--underage", 1, "--overage", 1]
LINEAR = ["--model", "linear", "--out", "model"]


def orders(rows):
    return [float(row["sold"]) for row in table("predict", "model", write("new.csv", rows))]


def test_the_hour_and_the_weekday_are_those_of_the_stamps_own_clock():
    times = [datetime(2024, 1, 1) + timedelta(hours=5 * i) for i in range(300)]
    rows = [{"when": f"{t}-08:00", "sold": t.hour + 50 * (t.weekday() == 6)} for t in times]
    pllf("tune", write("train.csv", rows), *ORDERS, *LINEAR)
    for zone in ("", "-07:00", "Z", " +0530", "+13", " PST", "+01:00[Europe/Berlin]"):
        stamps = [
            {"when": f"2024-03-0{day}T{hour}:00:00{zone}"} for day, hour in ((2, 23), (3, "01"))
        ]
        assert orders(stamps) == pytest.approx([23, 51], abs=0.5), zone


def test_a_time_column_is_ordered_by_the_instant():
    """In the file's own order the clock goes back at every other row."""
    rows = [
        {
            "when": f"{datetime(2024, 1, 1) + timedelta(hours=i + 5 * (i % 2))}+0{5 * (i % 2)}:00",
            "time_a": i % 7,
            "time_b": "" if i < 30 else 3,
            "x": i % 7,
        }
        for i in range(60)
    ]
    options = [*ROUTES, "--time", "when", "--ignore", "when", "--out", "model"]
    local = pllf("tune", write("t.csv", rows), *options)
    for i, row in enumerate(rows):
        row["when"] = datetime(2024, 1, 1) + timedelta(hours=i)
    assert pllf("tune", write("t.csv", rows), *options) == local


@pytest.mark.parametrize("time", [[], ["--time", "day"]])
def test_a_date_that_is_the_group_gives_its_weekday(time):
    days = [date(2024, 1, 1) + timedelta(i) for i in range(100)]
    rows = [
        {"day": day, "item": item, "sold": level + 30 * (day.weekday() == 5)}
        for day in days
        for item, level in (("tea", 20), ("jam", 40))
    ]
    pllf(
        "tune",
        write("t.csv", rows[:160]),
        *ORDERS,
        "--group",
        "day",
        "--item",
        "item",
        *time,
        *LINEAR,
    )
    assert orders(rows[160:]) == pytest.approx([row["sold"] for row in rows[160:]], abs=1)


@pytest.mark.parametrize(
    ("days", "spell", "options"),
    [
        (730, lambda i: date(2021, 1, 1) + timedelta(i), []),
        (365, lambda i: date(2021, 1, 1) + timedelta(i), ["--time", "day"]),
        (150, lambda i: date(2021, 8, 1) + timedelta(i), []),
        (300, lambda i: 1000 + i, ["--time", "day"]),
    ],
)
def test_steady_growth_goes_on(days, spell, options):
    rng = random.Random(0)
    rows = [
        {"day": spell(i), "sold": round(rng.gauss(100 + 0.3 * i, 4))} for i in range(days + 100)
    ]
    pllf("tune", write("train.csv", rows[:days]), *ORDERS, *options, "--out", "model")
    # The noise alone costs 3.2, and the last day's level would cost 15.
    assert evaluate("model", write("test.csv", rows[days:]))["regret"] < 5


def test_growth_goes_on_behind_a_season_a_typo_or_another_item():
    rng = random.Random(1)
    days = [date(2021, 1, 1) + timedelta(i) for i in range(465)]
    rows = [
        {"day": day, "sold": 200 + 0.1 * i + 40 * math.sin(i * math.tau / 365.25) + rng.gauss(0, 2)}
        for i, day in enumerate(days)
    ]
    rows[30]["sold"] *= 100
    pllf("tune", write("train.csv", rows[:365]), *ORDERS, *LINEAR)
    assert evaluate("model", write("test.csv", rows[365:]))["regret"] < 3

    rows = [
        {"day": day, "a": 100 + 0.2 * i + rng.gauss(0, 2), "b": 200 - 0.2 * i + rng.gauss(0, 2)}
        for i, day in enumerate(days[:300])
    ]
    pllf("tune", write("train.csv", rows[:200]), "--targets", "?", *ORDERS[2:], *LINEAR)
    assert evaluate("model", write("test.csv", rows[200:]))["regret"] < 6


def test_a_slope_that_is_only_luck_is_not_followed_into_the_future():
    followed = 0
    for seed in range(20):
        rng = random.Random(seed)
        rows = [{"day": i, "x": i % 5, "sold": rng.gauss(50 + 9 * (i % 5), 5)} for i in range(100)]
        pllf("tune", write("train.csv", rows), *ORDERS, "--time", "day", *LINEAR)
        last, later = orders([{"day": day, "x": 2} for day in (99, 199)])
        followed += last != later
    assert followed <= 2


@pytest.mark.parametrize("stray", ["2032-01-06", "1970-01-01"])
def test_one_mistyped_date_is_named_and_does_not_bend_the_trend(stray):
    rows = [{"day": date(2023, 1, 1) + timedelta(i), "sold": 100 + i / 2} for i in range(300)]
    rows[5]["day"] = stray
    assert f'row 7, column "day": "{stray}" lies far' in pllf(
        "tune", write("t.csv", rows[:200]), *ORDERS, *LINEAR
    )
    assert orders(rows[200:]) == pytest.approx([row["sold"] for row in rows[200:]], abs=2)


def test_a_week_is_the_date_of_its_monday():
    mondays = [date(2019, 12, 30) + timedelta(7 * i) for i in range(60)]
    rows = [{"week": day.strftime("%G-W%V"), "sold": 10 + i} for i, day in enumerate(mondays)]
    pllf("tune", write("t.csv", rows), *ORDERS, *LINEAR)
    assert orders(rows) == orders([{"week": day} for day in mondays])


def test_a_trend_levels_off_and_a_count_of_days_may_be_left_out():
    rows = [{"day": i, "x": i % 3, "sold": 50 + i} for i in range(101)]
    pllf("tune", write("train.csv", rows), *ORDERS, "--time", "day", "--single", *LINEAR)
    later = [{"day": day, "x": 0} for day in (150, 200, 9000)]
    assert orders(later) == pytest.approx([200, 250, 250], abs=2)
    assert orders([{"x": 0}]) == pytest.approx([150], abs=2)
    assert 'no column "day"' in run("predict", "model", "new.csv").stderr
