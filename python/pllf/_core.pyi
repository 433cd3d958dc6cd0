from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float32]
_Doubles = NDArray[np.float64]
_Folds = Sequence[tuple[Sequence[int], Sequence[int]]]
_Reduce = Callable[[_Doubles], _Doubles] | None

__version__: str
options: str
problems: str

class Error(ValueError): ...

class Loss:
    def __init__(self, breakpoints: Sequence[float], slopes: Sequence[float]) -> None: ...
    @staticmethod
    def absolute() -> Loss: ...
    @staticmethod
    def quantile(level: float) -> Loss: ...
    @staticmethod
    def under_over(under: float, over: float) -> Loss: ...
    @staticmethod
    def from_json(text: str) -> Loss: ...
    def to_json(self) -> str: ...
    def value(self, residual: float) -> float: ...
    def slope(self, residual: float) -> float: ...
    def rescaled(self, factor: float) -> Loss: ...
    @property
    def breakpoints(self) -> list[float]: ...
    @property
    def slopes(self) -> list[float]: ...
    @property
    def intercepts(self) -> list[float]: ...

class Frame:
    def __init__(
        self, name: str, names: Sequence[str], values: list[Any], decimal: str, date_format: str, /
    ) -> None: ...

class Description:
    def __init__(
        self,
        options: dict[str, str],
        set: dict[str, str],
        files: dict[str, bytes],
        solve: object,
        cost: object,
    ) -> None: ...

class Solver:
    def __init__(
        self, problem: Description, items: Sequence[str], known: Frame, group: str, item: str, /
    ) -> None: ...
    @property
    def needs_rows(self) -> bool: ...
    def solve(self, values: _Doubles, /) -> _Doubles: ...
    def regret(self, predicted: _Doubles, true: _Doubles, /) -> _Doubles: ...

class Memory: ...

class Bound:
    @property
    def labels(self) -> _Doubles: ...
    @property
    def weights(self) -> _Doubles: ...
    @property
    def decision_of(self) -> list[int]: ...
    def evaluate(
        self, predictions: _Doubles, rows: Sequence[int], gradient: _Doubles, seed: int, /
    ) -> float: ...
    def constant(self, reduce: _Reduce) -> list[float]: ...
    def mean_loss(self, predictions: _Floats, reduce: _Reduce) -> float: ...
    def differentiate(
        self, predictions: _Floats, round: int, gradient: _Floats, hessian: _Floats, reduce: _Reduce
    ) -> None: ...
    def differentiate_by_leaf(
        self, predictions: _Doubles, moves: _Floats, round: int, gradient: _Floats, hessian: _Floats
    ) -> None: ...
    def boost(self, booster: int, matrix: int, round: int, /) -> None: ...

def bind(
    solver: Solver,
    loss: str,
    labels: _Doubles,
    rows: Sequence[int],
    costs: dict[str, _Doubles],
    memory: Memory | None,
) -> Bound: ...
def loss_traits(loss: str, /) -> dict[str, bool]: ...
def tune_loss(
    solver: Solver,
    labels: _Doubles,
    weights: Sequence[float],
    features: Frame | None,
    folds: _Folds,
    count: int,
    losses: Sequence[str],
    ga: bool,
    seed: int,
    run: Callable[..., None],
    show: Callable[[float, str], None] | None,
    bar: bool,
) -> str: ...

class Training:
    def __init__(
        self, frame: Frame, problem: Description, options: str, folds: _Folds, recipe: Path | None
    ) -> None: ...
    def run(
        self,
        folder: Path,
        destination: str,
        uninstalled: Sequence[str],
        dispatch: Callable[..., None] | None,
        show: Callable[[float, str], None] | None,
        bar: bool,
    ) -> str: ...
    def run_job(self, job: str, /) -> tuple[_Doubles, _Doubles]: ...

class Model:
    def __init__(self, folder: Path, /) -> None: ...
    @property
    def targets(self) -> list[str]: ...
    @property
    def problem(self) -> dict[str, str]: ...
    @property
    def columns(self) -> list[str]: ...
    def predict(self, frame: Frame, /) -> _Doubles: ...
    def decide(
        self, frame: Frame, problem: Description, threads: int, /
    ) -> tuple[_Doubles, list[str]]: ...
    def regret(
        self, frame: Frame, problem: Description, weights: str, threads: int, /
    ) -> float: ...

def read_model(folder: Path, /) -> dict[str, bytes]: ...
def copy_model(source: Path, destination: Path, problem: Description | None, /) -> None: ...
def fold(name: str, /) -> str: ...
def load_xgboost(library: str, /) -> None: ...
def evaluate(
    losses: Sequence[Loss],
    predictions: NDArray[Any],
    labels: NDArray[Any],
    values: NDArray[Any] | None,
    gradient: NDArray[Any] | None,
    skip_missing: bool,
) -> float: ...
def differentiate(
    losses: list[Loss],
    predictions: _Floats,
    labels: _Floats,
    weights: _Floats,
    gradient: _Floats,
    hessian: _Floats,
    reduce: _Reduce,
) -> int: ...
def differentiate_by_leaf(
    loss: Loss,
    predictions: _Floats,
    labels: _Floats,
    weights: _Floats,
    moves: _Floats,
    gradient: _Floats,
    hessian: _Floats,
) -> None: ...
def best_constant(
    losses: list[Loss], labels: _Floats, weights: _Floats, reduce: _Reduce
) -> list[float]: ...
def mean_loss(
    losses: list[Loss], predictions: _Floats, labels: _Floats, weights: _Floats, reduce: _Reduce
) -> float: ...
def boost(losses: list[Loss], booster: int, matrix: int, round: int, /) -> None: ...
def require_no_link(booster: int, /) -> None: ...
