"""What the objectives of XGBoost and LightGBM share."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrays, _core, _losses
from ._losses import AnyLoss, BoundLoss

Floats = NDArray[np.float32]
Reduce = Callable[[_arrays.Doubles], _arrays.Doubles] | None


class Rows:
    """A loss on some labelled rows. This one serves any loss, through the library's objective."""

    def __init__(self, bound: _core.Bound) -> None:
        self.bound, self.shape = bound, bound.labels.shape

    def derivatives(
        self, predictions: ArrayLike, step: int, reduce: Reduce
    ) -> tuple[Floats, Floats]:
        gradient, hessian = np.empty((2, *np.shape(predictions)), np.float32)
        self.bound.differentiate(self._matched(predictions), step, gradient, hessian, reduce)
        return gradient, hessian

    def by_leaf(self, predictions: ArrayLike, moves: Floats, step: int) -> tuple[Floats, Floats]:
        """With the weights as the Hessian. `moves` is what the last trees added."""
        gradient, hessian = np.empty((2, *np.shape(predictions)), np.float32)
        values = self._matched(predictions, np.float64)
        self.bound.differentiate_by_leaf(values, moves, step, gradient, hessian)
        return gradient, hessian

    def mean_loss(self, predictions: ArrayLike, reduce: Reduce = None) -> float:
        return self.bound.mean_loss(self._matched(predictions), reduce)

    def best_constant(self, reduce: Reduce = None) -> list[float]:
        return self.bound.constant(reduce)

    def _matched(self, predictions: ArrayLike, dtype: type[Any] = np.float32) -> NDArray[Any]:
        values = _arrays.rectangle(predictions, "the predictions", dtype)
        if values.shape != self.shape:
            raise ValueError(f"the predictions are {values.shape} and the labels {self.shape}")
        return values


class PiecewiseRows(Rows):
    """Piecewise losses straight on a framework's floats, which are never copied."""

    def __init__(self, losses: list[_core.Loss], labels: Floats, weights: Floats) -> None:
        self.losses, self.labels, self.weights, self.shape = losses, labels, weights, labels.shape

    def derivatives(
        self, predictions: ArrayLike, step: int, reduce: Reduce
    ) -> tuple[Floats, Floats]:
        values = self._matched(predictions)
        gradient, hessian = np.empty((2, *np.shape(predictions)), np.float32)
        targets = _core.differentiate(
            self.losses, values, self.labels, self.weights, gradient, hessian, reduce
        )
        if not values.size:  # XGBoost checks the width even on a worker without rows.
            gradient, hessian = np.empty((2, 0, targets), np.float32)
        return gradient, hessian

    def by_leaf(self, predictions: ArrayLike, moves: Floats, step: int) -> tuple[Floats, Floats]:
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


class Loss:
    """A loss, which finds its `Rows` from the labels and weights that a framework shows it."""

    _KEPT = 16

    def __init__(self, loss: AnyLoss, validation: BoundLoss | Sequence[BoundLoss] = ()) -> None:
        self.loss = _losses.normal(loss)
        self.validation = [validation] if isinstance(validation, BoundLoss) else list(validation)
        if not all(isinstance(one, BoundLoss) for one in self.validation):
            raise TypeError("validation takes losses that pllf.bind has bound to those rows")
        if self.validation and not isinstance(self.loss, BoundLoss):
            raise ValueError("validation is only for a loss that pllf.bind has bound")
        own = self.loss
        unnamed = isinstance(own, _losses.DecisionLoss) and not own.items and own.problem
        if unnamed and unnamed._orders_its_items():
            raise ValueError(_losses.NAME_THE_ITEMS)
        self._seen: list[tuple[Floats, Floats, Rows]] = []
        self._used = False

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.loss, self.validation)

    def restart(self) -> None:
        """Forgets the solutions that earlier training found."""
        if self._used and isinstance(self.loss, BoundLoss):
            self.loss = self.loss._fresh()
        self._seen, self._used = [], False

    def rows(
        self, labels: ArrayLike | None, weights: ArrayLike | None, shape: tuple[int, ...]
    ) -> Rows:
        """`shape` is that of the predictions, since XGBoost may hand over its labels flat."""
        given = _arrays.rectangle([] if labels is None else labels, "the labels", np.float32)
        whole = (shape[0], int(np.prod(shape[1:])))
        if given.shape == (whole[0] * whole[1], 1) or given.size == 0 == whole[0]:
            given = given.reshape(whole)
        own = _arrays.numbers([] if weights is None else weights, "the weights", np.float32)
        if isinstance(self.loss, list):
            return PiecewiseRows(self.loss, given, own)
        for seen_labels, seen_weights, rows in self._seen:
            same = np.array_equal(seen_labels, given) and np.array_equal(seen_weights, own)
            if same and rows.shape[0] == shape[0]:
                return rows
        self._used = True
        if isinstance(self.loss, BoundLoss):
            rows = Rows(_find([self.loss, *self.validation], given, own, shape[0]))
        else:
            rows = Rows(self.loss._on(given.astype(float), own if own.size else None))
        self._seen = [(given.copy(), own.copy(), rows), *self._seen[: self._KEPT]]
        return rows


def _find(losses: list[BoundLoss], labels: Floats, weights: Floats, count: int) -> _core.Bound:
    """The framework's labels may be all of a loss's, its first column, or only hold a place."""

    def fits(loss: BoundLoss) -> bool:
        ours = loss.labels[:, : labels.shape[1]]
        if len(ours) != count or not labels.size or np.ptp(labels) == 0:
            return len(ours) == count
        if ours.shape != labels.shape:
            return False
        return bool((np.isclose(labels, ours, 1e-6, 1e-37) | np.isnan(ours)).all())

    found = [loss for loss in losses if fits(loss)]
    if not found:
        raise ValueError(
            f"the loss is bound to {len(losses[0].labels)} rows, and these {count} are not those; "
            "bind it to them with pllf.bind, and pass that as `validation` if they are only scored"
        )
    if len(found) > 1 and not np.array_equal(found[0].labels, found[1].labels, equal_nan=True):
        raise ValueError("two bound losses fit these rows; give each set its own labels")
    ours = found[0]._weights
    if weights.size and not np.allclose(weights / weights.mean(), ours if ours.size else 1, 1e-4):
        raise ValueError("the rows have other weights than the loss; give them to pllf.bind")
    return found[0]._core
