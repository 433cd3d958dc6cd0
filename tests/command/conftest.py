import pytest
from helpers import ROUTES, pllf, routes, write


@pytest.fixture(autouse=True)
def _in_a_fresh_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def trained():
    """A linear model in `model`, of the rows that it returns, which are in `train.csv`."""
    rows = routes()
    pllf("tune", write("train.csv", rows), *ROUTES, "--out", "model")
    return rows
