import numpy as np
import pandas as pd
import pytest


@pytest.fixture(autouse=True)
def _in_a_fresh_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def trips():
    """Features of every kind, and the times of three routes."""
    rng = np.random.default_rng(0)
    rain, period = rng.uniform(0, 9, 200).round(2), rng.choice(["early", "late"], 200)
    X = pd.DataFrame(
        {"date": pd.date_range("2024-01-01", periods=200), "period": period, "rain": rain}
    )
    X["cars"] = rng.integers(0, 500, 200)
    X.loc[::17, "rain"] = np.nan
    usual = {"time_a": 10 + rain, "time_b": 12 + 5 * (period == "late"), "time_c": 14 + 0 * rain}
    return X, (pd.DataFrame(usual) * rng.lognormal(0, 0.05, (200, 3))).round(2)
