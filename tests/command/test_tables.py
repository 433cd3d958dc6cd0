"""Files as people really save them."""

import csv
import gzip
from datetime import date
from pathlib import Path

import pytest
from helpers import ROUTES, evaluate, long, pllf, refusal, routes, run, table, wide, write


def respelled(rows, change, *columns):
    return [{k: change(v) if k in columns and v != "" else v for k, v in r.items()} for r in rows]


def dated(rows, spelling):
    return respelled(rows, lambda text: date.fromisoformat(text).strftime(spelling), "date")


def edited(rows, change):
    path = Path(write("other.csv", rows))
    path.write_bytes(change(path.read_bytes()))
    return path


NUMBERS = ("rain", "time_a", "time_b")
SPELLINGS = {
    "bom and crlf": lambda r: edited(r, lambda b: b"\xef\xbb\xbf" + b.replace(b"\n", b"\r\n")),
    "gzip": lambda r: edited(r, gzip.compress),
    "title": lambda r: edited(r, lambda b: b"time_ report,,,,\nMade today\n\n" + b),
    "blank rows": lambda r: edited(r, lambda b: b.replace(b"\n", b"\n\n  \n", 9) + b",,,,\n\n,,\n"),
    "spaces": lambda r: edited(r, lambda b: b.replace(b",", b" , ")),
    "last separator": lambda r: edited(r, lambda b: b.replace(b"\n", b",\n")),
    "tabs": lambda r: write("other.csv", r, delimiter="\t"),
    "decimal commas": lambda r: write(
        "other.csv", respelled(r, lambda v: str(v).replace(".", ","), *NUMBERS), delimiter=";"
    ),
    "thousands": lambda r: write("other.csv", respelled(r, "${:,}".format, *NUMBERS)),
    "letter case": lambda r: edited(r, lambda b: b.decode().upper().encode()),
    "missing values": lambda r: edited(r, lambda b: b.replace(b",,", b",N/A,")),
    "day first": lambda r: write("other.csv", dated(r, "%d/%m/%Y")),
    "month first": lambda r: write("other.csv", dated(r, "%m/%d/%y 00:00")),
    "month names": lambda r: write("other.csv", dated(r, "%B %d, %Y")),
    "compact dates": lambda r: write("other.csv", dated(r, "%Y%m%d")),
    "serial dates": lambda r: write(
        "other.csv",
        respelled(r, lambda v: (date.fromisoformat(v) - date(1899, 12, 30)).days, "date"),
    ),
    "zones": lambda r: write("other.csv", dated(r, "%Y-%m-%dT00:00:00+09:00")),
    "units": lambda r: write("other.csv", respelled(r, "{} mm".format, "rain")),
    "row numbers": lambda r: write(
        "other.csv", [{"no": i, "key": f"k{i}", **x} for i, x in enumerate(r)]
    ),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_another_spelling_gives_the_same_model_and_predictions(trained, spelling):
    other = SPELLINGS[spelling](trained)
    expected = pllf("predict", "model", "train.csv")
    pllf("tune", other, *ROUTES, "--out", "again")
    assert pllf("predict", "again" if spelling == "units" else "model", other).lower() == expected
    assert pllf("predict", "again", "train.csv").lower() == expected


def test_an_ambiguous_file_names_the_option_that_settles_it(trained):
    row = {"date": "2024-02-01", "period": "Früh", "rain": "1.234"}
    expected = pllf("predict", "model", write("clean.csv", [row]))
    write("day.csv", [{**row, "date": "01/02/2024"}])
    assert "--date-format" in refusal("predict", "model", "day.csv")
    assert pllf("predict", "model", "day.csv", "--date-format", "%d/%m/%Y") == expected
    write("comma.csv", [{**row, "rain": "1,234"}], delimiter=";")
    assert "--decimal" in refusal("predict", "model", "comma.csv")
    assert pllf("predict", "model", "comma.csv", "--decimal", ",") == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"date,period,rain\n", "has no rows"),
        ("date,period,rain\n2024-01-01,Früh,1\n".encode("latin-1"), "not UTF-8"),
        (b"date,rain,period,rain\n2024-01-01,1,x,2\n", 'two columns named "rain"'),
    ],
)
def test_an_unreadable_file_is_refused(trained, content, message):
    Path("new.csv").write_bytes(content)
    assert message in refusal("predict", "model", "new.csv")


def test_the_training_files_spelling_settles_a_later_one(trained):
    expected = pllf("predict", "model", write("clean.csv", [{**trained[1], "rain": 1.125}]))
    other = respelled(dated(trained, "%d%m%Y"), lambda v: str(v).replace(".", ","), *NUMBERS)
    options = ["--date-format", "%d%m%Y", "--out", "again"]
    pllf("tune", write("other.csv", other, delimiter="\t"), *ROUTES, *options)
    write("new.csv", [{**other[1], "rain": "1,125"}], delimiter="\t")
    for _ in range(2):
        assert pllf("predict", "again", "new.csv") == expected
        pllf("tune", "other.csv", "--recipe", "again", "--out", "again")
    assert pllf("predict", "again", "clean.csv") == expected


@pytest.mark.parametrize("separator", [",", "\t"])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("later", ["ok", '"again', '5 inch"', '"a b"'])
def test_a_stray_quote_is_refused_with_its_row(trained, separator, ending, later):
    notes = {20: '"late', 50: later}
    lines = [[*trained[0], "note"], []]
    lines += [[*map(str, row.values()), notes.get(i, "ok")] for i, row in enumerate(trained)]
    Path("bad.csv").write_bytes("".join(separator.join(line) + ending for line in lines).encode())
    assert "row 23: a cell begins with a quote" in refusal("predict", "model", "bad.csv")


def test_quoted_cells_may_hold_anything_and_a_stray_quote_is_found_in_a_large_file(trained):
    expected = pllf("predict", "model", "train.csv")
    notes = ['two\nlines, "quoted"', "\n\n,,,,,\n", '5" wide', '"', ""]
    rows = [{"note": notes[i % 5], **row} for i, row in enumerate(trained)]
    assert pllf("predict", "model", write("notes.csv", rows, quoting=csv.QUOTE_ALL)) == expected
    text = Path(write("large.csv", trained * 400)).read_text()
    Path("large.csv").write_text(text.replace("Late", '"Late', 1))
    assert "begins with a quote" in refusal("predict", "model", "large.csv")


def test_a_row_of_gaps_is_answered_in_its_place(trained):
    gaps = dict.fromkeys(trained[0], "")
    [usual] = table("predict", "model", write("one.csv", [dict.fromkeys(gaps, "NA")]))
    first, second = table("predict", "model", write("two.csv", trained[1:3]))
    write("new.csv", [gaps, trained[1], gaps, gaps, trained[2], gaps])
    assert table("predict", "model", "new.csv") == [usual, first, usual, usual, second]
    assert len(table("decide", "model", "new.csv")) == 5
    pllf("predict", "model", "new.csv", "--out", "ours.csv")
    assert evaluate("model", "new.csv", "--baseline", "ours.csv")["baseline"][
        "rmse"
    ] == pytest.approx(evaluate("model", "two.csv")["rmse"])
    pllf("tune", write("t.csv", [*trained[:9], gaps, *trained[9:]]), *ROUTES, "--out", "again")
    assert table("predict", "again", "two.csv") == [first, second]


def test_an_item_with_a_stray_full_stop_is_the_same_item():
    rows = long(wide("ab"), "ab")
    words = [
        "--targets",
        "value",
        "--group",
        "day",
        "--item",
        "item",
        *ROUTES[2:],
        "--out",
        "model",
    ]
    expected = pllf("tune", write("train.csv", rows), *words)
    rows[6]["item"] = "A."
    assert pllf("tune", write("train.csv", rows), *words) == expected


def test_a_column_that_was_empty_in_training_is_not_read_later(trained):
    pllf(
        "tune", write("t.csv", [{**row, "note": ""} for row in trained]), *ROUTES, "--out", "again"
    )
    write("new.csv", [{**row, "note": "late"} for row in trained])
    assert pllf("predict", "again", "new.csv") == pllf("predict", "again", "train.csv")


def test_a_long_tables_bare_row_keeps_the_predictions_in_line():
    rows = long(wide("ab"), "ab")
    roles = ["--targets", "value", "--group", "day", "--item", "item"]
    pllf("tune", write("train.csv", rows), *roles, *ROUTES[2:], "--out", "model")
    write("new.csv", [*rows[:3], dict.fromkeys(rows[0], ""), *rows[3:]])
    predicted = table("predict", "model", "new.csv")
    assert predicted[:3] + predicted[4:] == table("predict", "model", "train.csv")
    assert pllf("decide", "model", "new.csv") == pllf("decide", "model", "train.csv")


def test_a_number_far_outside_training_or_in_another_unit_is_pointed_out(trained):
    said = run("predict", "model", write("new.csv", [{**trained[1], "rain": -999}])).stderr
    assert 'row 2, column "rain": -999 is far outside' in said
    pllf("tune", SPELLINGS["units"](trained), *ROUTES, "--out", "model")
    write("new.csv", [{**trained[1], "rain": "2 in"}])
    assert '"2 in" is not a number of mm' in refusal("predict", "model", "new.csv")


def test_left_out_columns_are_mentioned():
    rows = [{"trip_id": 7 * i + 3, **row} for i, row in enumerate(routes())]
    assert 'Left out "trip_id"' in pllf("tune", write("t.csv", rows), *ROUTES, "--out", "model")


def test_a_name_that_looks_like_a_formula_stays_text():
    rows = [{"x": i % 5, "=1+1": i % 5, "b,c": 2.5} for i in range(40)]
    targets = ["--targets", "=1+1", "--targets", "b,c"]
    pllf("tune", write("t.csv", rows), *targets, *ROUTES[2:], "--out", "model")
    assert list(table("predict", "model", "t.csv")[0]) == ["'=1+1", "b,c"]
    assert {row["choice"] for row in table("decide", "model", "t.csv")} == {"'=1+1", "b,c"}


def test_a_row_of_totals_is_refused():
    rows = routes()
    sums = {name: sum(row[name] for row in rows) for name in ("time_a", "time_b")}
    write("t.csv", [*rows, {"period": "Summe", **sums}])
    assert "row 122 is the total" in refusal("tune", "t.csv", *ROUTES, "--out", "model")


@pytest.mark.parametrize(
    ("feature", "options"),
    [
        (lambda i: 1.7e9 + i // 20, []),
        (lambda i: ["NA", "None"][i // 20], []),
        (lambda i: i, ["--keep", "x"]),
    ],
)
def test_no_feature_is_lost_in_coding(feature, options):
    order = [17 * i % 40 for i in range(40)]
    rows = [{"x": feature(i), "y": i % 2, "time_gap": i // 20 - 0.5} for i in order]
    pllf("tune", write("t.csv", rows), *ROUTES, *options, "--out", "model")
    decided = table(
        "decide", "model", write("new.csv", [{"x": feature(i), "y": 0} for i in (3, 36)])
    )
    assert [row["choice"] for row in decided] == ["first", "second"]


@pytest.mark.parametrize(("word", "place", "factor"), [("Subtotal", 60, 30), ("Average", 120, 1)])
def test_a_named_summary_is_refused_but_the_same_word_may_be_a_category(word, place, factor):
    rows = routes()
    means = {name: factor * sum(row[name] for row in rows) / 120 for name in ("time_a", "time_b")}
    write("t.csv", [*rows[:place], {"period": word, **means}, *rows[place:]])
    assert f'row {place + 2}, column "period": "{word}" sums up' in refusal(
        "tune", "t.csv", *ROUTES, "--out", "model"
    )
    for row in rows[::9]:
        row["period"] = word
    assert "120 decisions" in pllf("tune", write("t.csv", rows), *ROUTES, "--out", "model")


def test_a_first_row_of_dashes_is_refused(trained):
    write("new.csv", [dict.fromkeys(trained[0], "-"), *trained])
    assert "row 2 holds only dashes" in refusal("predict", "model", "new.csv")


def test_what_the_model_must_do_without_is_noted(trained):
    assert run("predict", "model", "train.csv").stderr == ""
    write("new.csv", [{**row, "period": "Late dya", "rain": ""} for row in trained])
    unseen, empty = run("predict", "model", "new.csv").stderr.splitlines()
    assert 'row 2, column "period": "Late dya" was not in' in unseen
    assert 'did you mean "late day"' in unseen
    assert 'column "rain": it is empty down to row 121' in empty


def test_times_of_day_are_hours_and_yes_is_true():
    rows = [{"at": f"{i % 24}:{7 * i % 60:02}", "wet": ["No", "Yes."][i % 2]} for i in range(96)]
    for i, row in enumerate(rows):
        row["time_gap"] = i % 24 + 7 * i % 60 / 60 + 30 * (i % 2) - 20
    pllf("tune", write("t.csv", rows), *ROUTES, "--loss", "squared", "--single", "--out", "model")
    write("new.csv", [{"at": "1:30 PM", "wet": "TRUE"}, {"at": "06:15:00", "wet": "0"}])
    predicted = [float(row["time_gap"]) for row in table("predict", "model", "new.csv")]
    assert predicted == pytest.approx([23.5, -13.75], abs=0.5)


def test_a_table_with_nothing_to_decide_gets_a_hint():
    rows = [{"x": i % 7, "time_a": 1 + i % 5} for i in range(40)]
    assert "needs --group" in pllf("tune", write("t.csv", rows), *ROUTES, "--out", "model")
