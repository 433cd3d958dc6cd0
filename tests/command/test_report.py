"""report.html in a real browser, and what a terminal shows."""

import os
import pty
import re
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import BIN, CHOICE, ROUTES, pllf, refusal, routes, wide, write
from selenium import webdriver

SECTIONS = [
    "Regret",
    "The model",
    "The tuned loss",
    "The search",
    "The features that matter",
    "The decisions that cost most",
]
MARKUP = "<img src=x onerror='document.title=1'>&amp;"


@pytest.fixture(scope="module")
def browser():
    options = webdriver.FirefoxOptions()
    options.add_argument("-headless")
    options.binary_location = str(Path(sys.prefix) / "bin/FirefoxApp/firefox")
    libraries = {"LD_LIBRARY_PATH": f"{sys.prefix}/bin/FirefoxApp:{sys.prefix}/lib"}
    service = webdriver.FirefoxService(f"{sys.prefix}/bin/geckodriver", env=os.environ | libraries)
    with webdriver.Firefox(options, service) as driver:
        yield driver


def texts(browser, selector):
    return [element.text for element in browser.find_elements("css selector", selector)]


@pytest.mark.parametrize("method", ["auto", "paper"])
def test_the_report_shows_the_result_and_names_stay_text(browser, method):
    rows = [
        {"noise": i % 7, MARKUP: row.pop("x"), **row}
        for i, row in enumerate(wide(["time_a", "time_b", "time_c"], 300))
    ]
    for row in rows[290:]:
        row.update(time_a=9, time_b=9, time_c=9)
    rows[295].update(time_a=60, time_b=60, time_c=60)
    rows[295]["time_c" if rows[295][MARKUP] > 0 else "time_b"] = 1
    summary = pllf("tune", write("<b>.csv", rows), *ROUTES, "--method", method, "--out", "model")
    browser.get(Path("model/report.html").absolute().as_uri())

    assert texts(browser, "h2") == SECTIONS
    assert browser.title == "The choice model of <b>.csv"
    assert not browser.find_elements("css selector", "img, b, script, link")
    ours = re.search(r"(?:pllf|tuned loss) +([\d.]+)\n", summary)[1]
    assert texts(browser, "section:nth-of-type(1) td")[1].split()[0] == ours
    assert texts(browser, "section:nth-of-type(5) td")[0] == MARKUP
    assert texts(browser, "section:nth-of-type(6) td")[:2] == ["Row 297", "59"]
    for shape in browser.find_elements("css selector", "polyline, section:nth-of-type(1) rect"):
        assert shape.size["width"] > 1
    browser.set_window_size(500, 800)
    assert browser.execute_script("return document.body.scrollWidth <= window.innerWidth")


def test_progress_is_a_bar_on_a_terminal_and_plain_lines_in_a_log():
    words = [BIN / "pllf", "tune", write("train.csv", routes()), *ROUTES, "--out", "model"]
    log = subprocess.run(words, capture_output=True, check=True).stderr.decode()
    assert re.fullmatch(r"(Tuning \d+% best validation regret [\d.]+\n)+", log)
    screen, terminal = pty.openpty()
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=terminal):
        shown = b""
        while b"\r\033[K" not in shown:
            shown += os.read(screen, 4096)
    assert re.search(rb"\[=*> *\] +\d+%.*best validation regret", shown)


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        (["tuen"], 'did you mean "tune"'),
        (["tune", "t.csv", "--taregts", "a"], "did you mean --targets?"),
        (["predict", "m", "t.csv", "--otu=a"], "did you mean --out?"),
        (["tune", "t.csv", *CHOICE, "--time", "daet", "--out", "m"], 'did you mean "date"'),
    ],
)
def test_a_slip_gets_a_suggestion(words, advice):
    write("t.csv", routes())
    assert advice in refusal(*words)


@pytest.mark.parametrize("model", ["xgboost", "mlp"])
def test_cuda_trains_or_says_why_not(model):
    words = [
        "tune",
        write("t.csv", routes()),
        *CHOICE,
        "--model",
        model,
        "--device",
        "cuda",
        "--out",
        "m",
    ]
    done = subprocess.run([BIN / "pllf", *words], capture_output=True, text=True)
    if done.returncode == 0:
        assert Path("/dev/nvidiactl").exists()
        assert len(pllf("predict", "m", "t.csv").splitlines()) == 121
    else:
        assert re.search("finds no such GPU|needs pllf's torch component", done.stderr)
