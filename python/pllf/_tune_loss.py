"""Tuning a loss for the user's own model."""

import contextlib
import functools
import json
import os
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import _safe_indexing, check_consistent_length

from . import _arrays, _core, _fit, _losses, _options
from ._arrays import Doubles
from ._core import Loss
from ._display import Progress
from ._folds import folds_of
from ._losses import DecisionLoss, SquaredError
from ._problems import Problem, as_problem

Split = tuple[list[int], list[int]]


class Estimate(NamedTuple):
    """A mean with its 95% interval."""

    mean: float
    low: float
    high: float


@dataclass(frozen=True)
class Tuning:
    """What the search found. It prints as a summary. The regrets are per decision."""

    summary: str
    regret: Estimate
    squared_error: Estimate
    decisions: int
    tried: list[tuple[str, float | None]] = field(repr=False)  # None where `train` could not.
    history: list[float] = field(repr=False)  # Of the GA: its least regret after each generation.

    def __str__(self) -> str:
        return self.summary


class TunedLoss(Loss):
    """A `Loss` that has room for `gain` and `tuning`."""

    def __reduce__(self) -> tuple[Any, ...]:
        return _tuned, (self.breakpoints, self.slopes, vars(self))


def _tuned(breakpoints: list[float], slopes: list[float], evidence: dict[str, Any]) -> TunedLoss:
    loss = TunedLoss(breakpoints, slopes)
    vars(loss).update(evidence)
    return loss


class TunedLosses(list[Any]):
    """The same for a list with a loss for each column."""


@dataclass(frozen=True)
class _Task:
    """All that a fit needs, in a form that pickles."""

    train: Callable[[Any, Any, Any], Any]
    X: Any
    y: Any
    problem: Problem
    per_row: dict[str, Any]  # The arguments of `bind` beside the labels.
    needs_rows: bool
    piecewise: bool

    def loss(self, text: str, rows: list[int] | None = None) -> Any:
        """As `train` takes it, on some rows or on all."""
        own = DecisionLoss.from_json(text, self.problem, _arrays.target_names(self.y))
        by_column = own.name in ("given", "squared")
        if self.per_row["weights"] is not None or (self.needs_rows and not by_column):
            given = {"y": self.y, **self.per_row}
            given = given if rows is None else _arrays.rows_of_each(given, rows)
            return _losses.bind((own.losses or SquaredError()) if by_column else own, **given)
        if not by_column:
            return own
        count = int(np.prod(np.shape(self.y)[1:]))
        each: list[Any] = [TunedLoss(one.breakpoints, one.slopes) for one in own.losses]
        each = each or [SquaredError()]
        return each[0] if np.ndim(self.y) == 1 else TunedLosses(each * (count // len(each)))

    def run(self, text: str, split: Split) -> Doubles | Exception:
        """An error that may only mean that `train` takes no such loss is returned."""
        fitted, judged = split
        if self.piecewise and json.loads(text)["name"] != "given":
            return np.empty((0, 0))
        try:
            rows = _safe_indexing(self.X, fitted), _safe_indexing(self.y, fitted)
            model = self.train(self.loss(text, fitted), *rows)
        except (AttributeError, IndexError, KeyError, TypeError, ValueError) as error:
            if isinstance(self.train, functools.partial) and self.train.func is _fit.fit:
                raise
            if json.loads(text)["name"] == "given":
                raise
            return error
        predicted = getattr(model, "predict", model)(_safe_indexing(self.X, judged))
        predicted = _arrays.in_order(predicted, _arrays.target_names(self.y))
        return _arrays.rectangle(predicted, "the predictions")


def tune_loss(
    train: Any,
    X: Any,
    y: Any,
    problem: Any,
    *,
    cv: Any = None,
    groups: Any = None,
    group: Any = None,
    item: Any = None,
    weights: ArrayLike | None = None,
    losses: Sequence[Any] | None = None,
    piecewise: bool = False,
    method: str = "auto",
    n_jobs: int | None = 1,
    executor: Executor | None = None,
    progress: bool | None = None,
    random_state: int = 0,
) -> Any:
    """The loss under which your model's decisions have the least regret, or else squared error.

    `train` is a model that `pllf.fit` takes, or a function `train(loss, X, y)` that returns a model
    with `predict`. Any adapter takes the result. Its `gain` is how much less regret per decision
    tuning gave than squared error, with a 95% interval, and its `tuning` has the rest.

    Each row is a decision, and the problem may name columns of `X`. For a long table give `group`
    and `item`, as for `pllf.bind`. `cv` and `groups` are as for `DecisionRegressor`. `losses` lists
    what to try in place of the usual ones, by name or as losses. With `piecewise` it tries only
    piecewise losses on items. `method="paper"` runs the paper's genetic algorithm.
    The fits run on `n_jobs` threads, or on the `executor`.
    """
    check_consistent_length(X, y, weights)
    y, weights = (
        _arrays.in_step(X, _arrays.unmasked(y), "y"),
        _arrays.in_step(X, weights, "weights"),
    )
    group, item = _arrays.in_step(X, group, "group"), _arrays.in_step(X, item, "item")
    folds, count = folds_of(cv, X, y, groups)
    if method not in ("auto", "paper"):
        raise ValueError(f'method must be "auto" or "paper", not {method!r}')
    if piecewise and any(
        json.loads(one)["name"] not in ("given", "pllf") for one in _wanted(losses)
    ):
        raise ValueError(
            f"piecewise=True leaves out some of the losses {losses}; give one or the other"
        )
    if executor is not None and n_jobs != 1:
        raise ValueError("the executor has its own workers; leave out n_jobs")
    if _fit.framework_of(train) or not callable(train):
        _fit.require_framework(train)
        train = functools.partial(_fit.fit, train)

    problem, labels = as_problem(problem), _arrays.rectangle(y, "y")
    known = X if _arrays.is_frame(X) else None
    solver = problem._solver(labels, known, _arrays.target_names(y), group, item)
    per_row = {"known": known, "group": group, "item": item, "weights": weights}
    task = _Task(train, X, y, problem, per_row, solver.needs_rows, piecewise)
    columns = [] if known is None else [*_arrays.frame_columns(X), *_arrays.index_dates(X)]
    refusals: list[Exception] = []

    with contextlib.ExitStack() as stack:
        shown = stack.enter_context(contextlib.closing(Progress(progress)))
        if (threads := _options.threads(n_jobs)) != 1:
            executor = stack.enter_context(
                ThreadPoolExecutor(threads or len(os.sched_getaffinity(0)))
            )
        found = json.loads(
            _core.tune_loss(
                solver,
                labels,
                [] if weights is None else _arrays.numbers(weights, "the weights").tolist(),
                _arrays.make_frame(columns, "X") if columns else None,
                folds,
                count,
                _wanted(losses),
                method == "paper",
                random_state,
                functools.partial(_run_all, task, executor, refusals),
                shown.show if shown.wanted else None,
                shown.bar,
            )
        )
    if refusals:
        if losses is not None and not any(regret for _, regret in found["tried"][1:]):
            raise refusals[-1]
        left_out = sum(regret is None for _, regret in found["tried"])
        warnings.warn(
            f"{left_out} losses were left out, as `train` raised {refusals[-1]!r} under them. "
            "To try them, hand the loss to an adapter as it is",
            stacklevel=2,
        )
    return _with_evidence(task.loss(json.dumps(found["loss"])), found)


def _wanted(losses: Sequence[Any] | None) -> list[str]:
    if losses is None:
        return []
    if isinstance(losses, str) or not len(losses):
        raise ValueError(f"losses must list one or more names or losses, not {losses!r}")
    return [
        (DecisionLoss(one) if isinstance(one, str) else _losses.named(one)).to_json()
        for one in losses
    ]


def _run_all(
    task: _Task,
    executor: Executor | None,
    refusals: list[Exception],
    jobs: list[tuple[str, Split]],
    accept: Callable[[int, Doubles], None],
) -> None:
    def take(position: int, result: Doubles | Exception) -> None:
        if isinstance(result, Exception):
            refusals.append(result)
        accept(position, np.empty((0, 0)) if isinstance(result, Exception) else result)

    if executor is None:
        for position, job in enumerate(jobs):
            take(position, task.run(*job))
        return
    futures = {executor.submit(task.run, *job): position for position, job in enumerate(jobs)}
    try:
        for future in as_completed(futures):
            take(futures[future], future.result())
    finally:
        for future in futures:
            future.cancel()


def _with_evidence(loss: Any, found: dict[str, Any]) -> Any:
    def estimate(name: str) -> Estimate:
        mean, low, high = found[name]  # JSON has no infinity.
        return Estimate(mean, -np.inf if low is None else low, np.inf if high is None else high)

    loss.gain = estimate("gain")
    loss.tuning = Tuning(
        found["summary"],
        estimate("regret"),
        estimate("squared_error"),
        found["decisions"],
        [(name, regret) for name, regret in found["tried"]],
        found["history"],
    )
    return loss
