"""What the objectives of XGBoost and LightGBM share."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrays, _core

Floats = NDArray[np.float32]
Reduce = Callable[[_arrays.Doubles], _arrays.Doubles] | None


class Labelled:
    """Labels and optional weights as the extension takes them, and the loss of predictions."""

    def __init__(
        self, losses: _arrays.Losses, labels: ArrayLike, weights: ArrayLike | None
    ) -> None:
        self.losses = _arrays.loss_list(losses)
        self.labels = _arrays.rectangle(labels, "the labels", np.float32)
        self.weights = _arrays.numbers(
            [] if weights is None else weights, "the weights", np.float32
        )

    def derivatives(self, predictions: ArrayLike, reduce: Reduce = None) -> tuple[Floats, Floats]:
        values = self._matched(predictions)
        gradient, hessian = np.empty((2, *np.shape(predictions)), np.float32)
        targets = _core.differentiate(
            self.losses, values, self.labels, self.weights, gradient, hessian, reduce
        )
        if not values.size:  # XGBoost checks the width even on a worker without rows.
            gradient, hessian = np.empty((2, 0, targets), np.float32)
        return gradient, hessian

    def derivatives_by_leaf(self, predictions: ArrayLike, moves: Floats) -> tuple[Floats, Floats]:
        """With the weights as the Hessian. `moves` is how the last tree changed the predictions."""
        values = self._matched(predictions)
        gradient, hessian = np.empty((2, len(values)), np.float32)
        _core.differentiate_by_leaf(
            self.losses[0], values, self.labels, self.weights, moves, gradient, hessian
        )
        return gradient, hessian

    def mean_loss(self, predictions: ArrayLike, reduce: Reduce = None) -> float:
        values = self._matched(predictions)
        return _core.mean_loss(self.losses, values, self.labels, self.weights, reduce)

    def best_constant(self, reduce: Reduce = None) -> list[float]:
        return _core.best_constant(self.losses, self.labels, self.weights, reduce)

    def _matched(self, predictions: ArrayLike) -> NDArray[Any]:
        values = _arrays.rectangle(predictions, "the predictions", np.float32)
        # XGBoost may hand over its labels flat, and predictions for no rows in any shape.
        if self.labels.shape == (values.size, 1) or self.labels.size == values.size == 0:
            self.labels = self.labels.reshape(values.shape)
        if values.shape != self.labels.shape:
            raise ValueError(
                f"the predictions are {values.shape} and the labels {self.labels.shape}"
            )
        return values
