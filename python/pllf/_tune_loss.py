"""Tuning a loss for the user's own training function."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.utils import _safe_indexing, check_consistent_length

from . import _arrays
from ._core import Loss
from ._folds import folds_of
from ._problems import Problem


def tune_loss(
    train: Callable[[Any, Any, Any], Any],
    X: Any,
    y: Any,
    problem: Problem,
    *,
    cv: Any = None,
    groups: Any = None,
) -> Loss | list[Loss]:
    """The loss under which `train` gives the least regret out of fold.

    `train(loss, X, y)` returns a model with `predict`, or a function from features to predictions.
    It is called ten times a fold. The loss is a `Loss` if `y` has one dimension, and otherwise a
    list with one per column. Each row is a decision, and the problem may name columns of `X`.
    Unless `cv` is a splitter, the rows of a data frame that share a date stay in one fold.
    """
    check_consistent_length(X, y)
    y = _arrays.in_step(X, _arrays.unmasked(y), "y")
    folds, count = folds_of(cv, X, y, groups)
    labels = _arrays.rectangle(y, "y")

    def shaped(losses: list[Loss]) -> Loss | list[Loss]:
        return losses[0] if np.ndim(y) == 1 else losses

    def trained(losses: list[Loss], fitted: list[int], judged: list[int]) -> _arrays.Doubles:
        model = train(shaped(losses), _safe_indexing(X, fitted), _safe_indexing(y, fitted))
        predicted = getattr(model, "predict", model)(_safe_indexing(X, judged))
        predicted = _arrays.in_order(predicted, _arrays.target_names(y))
        return _arrays.rectangle(predicted, "the predictions")

    columns = [*_arrays.frame_columns(X), *_arrays.index_dates(X)] if _arrays.is_frame(X) else []
    frame = _arrays.make_frame(columns, "X") if columns else None
    solver = problem._solver(
        y if _arrays.is_frame(y) else labels, X if _arrays.is_frame(X) else None
    )
    return shaped(solver.tune_loss(labels, trained, folds, count, frame))
