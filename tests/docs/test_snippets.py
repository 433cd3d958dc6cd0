"""Runs every fenced snippet of the README and the docs, page by page, on the demo data."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT, BIN = Path(__file__).parents[2], Path(os.environ["PLLF_BIN"])
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
HERE = Path(__file__).parent


def snippets(page, language=r"\w*"):
    return re.findall(rf"^```({language})\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def code(page, language):
    return [text for _, text in snippets(page, language)]


def each_page(language):
    pages = [page for page in PAGES if code(page, language)]
    return pytest.mark.parametrize("page", pages, ids=[page.name for page in pages])


def run(*words):
    mpi = {
        "OMPI_ALLOW_RUN_AS_ROOT": "1",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
        "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    }
    path = os.pathsep.join([str(BIN), f"{sys.prefix}/bin", os.environ["PATH"]])
    done = subprocess.run(
        words, capture_output=True, text=True, env=os.environ | mpi | {"PATH": path}
    )
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture(autouse=True)
def _among_the_demo_data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run("pllf-demo-data", ".")


def test_every_snippet_is_of_a_kind_that_is_run_or_is_output():
    kinds = {kind for page in PAGES for kind, _ in snippets(page)}
    assert kinds <= {"sh", "python", "cpp", "cmake", "text"}


@pytest.mark.parametrize("page", PAGES, ids=[page.name for page in PAGES])
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"[^[]\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles]


@each_page("sh")
def test_shell(page):
    for line in "".join(code(page, "sh")).splitlines():
        if line.startswith("make "):  # This test runs within those.
            assert line.partition("#")[0].strip() in (ROOT / ".ci/run").read_text().splitlines()
        else:
            run("bash", "-ec", line)


@each_page("python")
def test_python(page):
    given = """import pandas as pd
X, X_new = pd.read_csv("train.csv"), pd.read_csv("new.csv")
costs = pd.concat([X.pop(name) for name in list(X) if name.startswith("time_")], axis=1)
"""
    run(sys.executable, "-Bc", "\n".join([given, *code(page, "python")]))


def test_cpp_and_cmake():
    """The C++ snippets become one program, which the CMake snippet links."""
    blocks = "".join(f"{{\n{text}}}\n" for page in PAGES for text in code(page, "cpp"))
    Path("main.cpp").write_text(
        (HERE / "around_snippets.cpp.in").read_text().replace("@SNIPPETS@", blocks)
    )
    [linking] = [text for page in PAGES for text in code(page, "cmake")]
    Path("CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.25)\nproject(docs CXX)\nadd_executable(mine main.cpp)\n"
        f"{linking}find_package(pllf REQUIRED COMPONENTS torch tuning)\n"
        "target_link_libraries(mine PRIVATE pllf::torch pllf::tuning)\n"
    )
    run("cmake", "--install", BIN.parent, "--prefix", "prefix")
    run(
        "cmake",
        "-G",
        "Ninja",
        "-B",
        "build",
        f"-DCMAKE_PREFIX_PATH={Path('prefix').absolute()};{sys.prefix}",
    )
    run("cmake", "--build", "build")
    run("build/mine")


def test_the_loss_file_of_the_docs_is_accepted():
    [text] = re.findall(r'`(\{"breakpoints".*?\})`', (ROOT / "docs/loss.md").read_text())
    Path("loss.json").write_text(text)
    run(
        "pllf",
        "tune",
        "train.csv",
        "--targets",
        "time_*",
        "--problem",
        "choice",
        "--model",
        "linear",
        "--loss",
        "loss.json",
        "--out",
        "m",
    )
    assert json.loads(Path("m/loss.json").read_text()) == json.loads(text)
