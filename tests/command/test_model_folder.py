"""What is saved, and what is never lost."""

import ctypes
import json
import sys
from pathlib import Path

import pytest
from helpers import CHOICE, ROUTES, pllf, refusal, table, wide, write

ITEMS = ["time_a", "time_b"]


def stock_xgboost(file, values):
    library = ctypes.CDLL(str(Path(sys.prefix) / "lib" / "libxgboost.so"))
    booster, matrix = ctypes.c_void_p(), ctypes.c_void_p()
    size, result = ctypes.c_uint64(), ctypes.POINTER(ctypes.c_float)()
    floats = (ctypes.c_float * len(values))(*values)
    shape = map(ctypes.c_uint64, (len(values), 1))
    gap, ref = ctypes.c_float(float("nan")), ctypes.byref
    assert library.XGDMatrixCreateFromMat(floats, *shape, gap, ref(matrix)) == 0
    assert library.XGBoosterCreate(None, ctypes.c_uint64(0), ref(booster)) == 0
    assert library.XGBoosterLoadModel(booster, file.encode()) == 0
    assert library.XGBoosterPredict(booster, matrix, 0, 0, 0, ref(size), ref(result)) == 0
    return result[: size.value]


def predictions(file="train.csv"):
    return [float(value) for row in table("predict", "model", file) for value in row.values()]


def edit_recipe(change):
    recipe = json.loads(Path("model/recipe.json").read_text())
    change(recipe["fit"]["members"][0])
    Path("model/recipe.json").write_text(json.dumps(recipe))


@pytest.mark.parametrize("problem", [["choice"], ["newsvendor", "--underage", 9, "--overage", 1]])
@pytest.mark.parametrize("model", ["xgboost", "linear"])
def test_a_single_model_predicts_the_same_without_pllf(model, problem):
    rows = wide(ITEMS)
    options = ["--problem", *problem, "--model", model, "--single", "--out", "model"]
    pllf("tune", write("train.csv", rows), *CHOICE[:2], *options)
    assert Path("model/features.csv").read_text().splitlines()[1:] == ["0,x,x,number,0"]
    if model == "xgboost":
        alone = stock_xgboost("model/model.xgboost.json", [row["x"] for row in rows])
    else:
        saved = json.loads(Path("model/model.linear.json").read_text())
        lines = list(zip(saved["intercepts"], saved["coefficients"], strict=True))
        alone = [a + b * row["x"] for row in rows for a, [b] in lines]
    assert alone == pytest.approx(predictions(), abs=1e-4)


def test_no_part_of_an_average_is_offered_as_the_whole():
    pllf("tune", write("train.csv", wide(ITEMS)), *CHOICE, "--loss", "margin", "--out", "model")
    assert not list(Path("model").glob("model.*.json")) + list(Path("model").glob("*.pt"))
    assert len(list(Path("model/parts").iterdir())) > 2


@pytest.mark.parametrize("options", [["--loss", "margin"], ["--method", "paper", "--model", "mlp"]])
def test_a_recipe_on_the_same_rows_gives_the_same_model(options):
    pllf("tune", write("train.csv", wide(ITEMS)), *CHOICE, *options, "--seed", 5, "--out", "model")
    expected = predictions()
    pllf("tune", write("other.csv", wide(ITEMS, seed=9)), "--recipe", "model", "--out", "model")
    assert predictions() != pytest.approx(expected, abs=0.1)
    pllf("tune", "train.csv", "--recipe", "model/recipe.json", "--out", "model")
    assert predictions() == expected


def test_a_recipe_takes_a_monotone_constraint_by_name():
    rows = [{"noise": i % 3, "x": i % 20, "time_gap": abs(i % 20 - 8) - 4} for i in range(400)]
    pllf(
        "tune",
        write("train.csv", rows),
        *CHOICE,
        "--model",
        "xgboost",
        "--single",
        "--out",
        "model",
    )
    write("new.csv", [{"noise": 0, "x": x} for x in range(20)])
    assert predictions("new.csv") != sorted(predictions("new.csv"))
    edit_recipe(lambda member: member["parameters"].update(monotone_constraints={"x": 1}))
    for _ in range(2):  # The refit's own recipe keeps the edit.
        pllf("tune", "train.csv", "--recipe", "model", "--out", "model")
        assert predictions("new.csv") == sorted(predictions("new.csv"))
    edit_recipe(lambda member: member["parameters"].update(max_dept=2))
    assert "max_dept" in refusal("tune", "train.csv", "--recipe", "model", "--out", "model")


def test_out_never_destroys_what_is_not_ours(trained):
    data = Path("train.csv").read_text()
    Path("model/notes.txt").write_text("mine")
    for place in ("model", "train.csv", "."):
        assert "choose another place" in refusal("tune", "train.csv", *ROUTES, "--out", place)
    assert "names the input" in refusal(
        "predict", "model", "train.csv", "--out", "train.csv", "--force"
    )
    assert "holds something else" in refusal(
        "decide", "model", "train.csv", "--out", "model/notes.txt"
    )
    assert "a file of the model" in refusal(
        "predict", "model", "train.csv", "--out", "model/features.csv", "--force"
    )
    assert Path("train.csv").read_text() == data
    assert Path("model/notes.txt").read_text() == "mine"
    write("predicted.csv", [{"time_a": 1, "time_b": 2}], lineterminator="\r\n")
    pllf("predict", "model", "train.csv", "--out", "predicted.csv")
    assert Path("predicted.csv").read_text() == pllf("predict", "model", "train.csv")


@pytest.mark.parametrize(
    ("place", "cause"),
    [
        ("train.csv/inside/new", "is not a folder"),
        ("x" * 300, "too long"),
        ("loop/new", "symbolic links"),
        ("", "the name is empty"),
    ],
)
def test_an_unusable_out_is_named_before_any_work(trained, place, cause):
    Path("loop").symlink_to("loop")
    for words in (["tune", "train.csv", *ROUTES], ["predict", "model", "train.csv"]):
        said = refusal(*words, "--out", place)
        assert cause in said
        assert "filesystem error" not in said
        assert "Tuning" not in said


def test_what_a_file_browser_leaves_does_not_protect_a_model(trained):
    for name in (".DS_Store", "Thumbs.db", "._model.json", "recipe.json~"):
        Path("model", name).write_text("litter")
    pllf("tune", "train.csv", "--recipe", "model", "--out", "model")
    assert not Path("model/.DS_Store").exists()


def test_a_failed_tune_leaves_the_last_model(trained):
    expected = predictions()
    refusal("tune", write("few.csv", trained[:5]), *ROUTES, "--out", "model")
    assert predictions() == expected


def test_a_damaged_or_newer_model_is_refused(trained):
    saved = Path("model/model.json")
    saved.write_text(saved.read_text().replace("rain", "raid"))
    assert '"model.json" is missing or has changed' in refusal("predict", "model", "train.csv")
    Path("model/manifest.json").write_text('{"pllf_format": 99}')
    assert "has format 99" in refusal("predict", "model", "train.csv")
    assert "not a model folder" in refusal("predict", ".", "train.csv")


SAVED = sorted((Path(__file__).parent / "saved").iterdir())


@pytest.mark.parametrize("saved", SAVED, ids=[folder.name for folder in SAVED])
def test_a_model_of_every_format_opens_and_refits(saved):
    """Between them they hold all the learners, a link, a ridge start, every derived feature,
    every kind of column, and a model of a difference."""

    def numbers(text):
        return [float(cell) for line in text.split()[1:] for cell in line.split(",")]

    model, rows = saved / "model", saved / "rows.csv"
    expected = numbers((saved / "predictions.csv").read_text())
    assert numbers(pllf("predict", model, rows)) == pytest.approx(expected, rel=1e-5)
    assert pllf("decide", model, rows) == (saved / "decisions.csv").read_text()
    pllf("tune", rows, "--recipe", model, "--out", "model")
    fits = [
        json.loads((place / "recipe.json").read_text())["fit"] for place in (model, Path("model"))
    ]
    assert fits[0] == fits[1]
