"""A Torch module with the training loop that `pllf.fit` and `pllf.tune_loss` give it."""

import copy
import threading
from typing import Any, Self

import numpy as np
import torch

from . import _arrays, _losses
from ._arrays import Doubles
from ._losses import AnyLoss, BoundLoss, SquaredError

# PyTorch has one generator, so fits in threads would take each other's draws.
_seeded = threading.Lock()
_NAMES = ("module", "loss", "epochs", "rate", "batch", "weight_decay", "random_state")


class Regressor:
    """Trains a module by Adam under any loss, with the features and the labels standardised.

    `module` is a `torch.nn.Module`, of which each fit trains a copy, or a function from the numbers
    of inputs and outputs to a fresh one. A mini-batch has about `batch` rows, in whole decisions. A
    gap in the features takes the mean. After `fit`, `module_` is the trained module.
    """

    def __init__(
        self,
        module: Any,
        loss: AnyLoss | None = None,
        *,
        epochs: int = 40,
        rate: float = 1e-3,
        batch: int = 128,
        weight_decay: float = 0.0,
        random_state: int = 0,
    ) -> None:
        self.module, self.loss, self.epochs, self.rate = module, loss, epochs, rate
        self.batch, self.weight_decay, self.random_state = batch, weight_decay, random_state

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _NAMES}

    def set_params(self, **parameters: Any) -> Self:
        if unknown := set(parameters).difference(_NAMES):
            raise ValueError(f"there is no parameter {unknown.pop()}; there are {_NAMES}")
        vars(self).update(parameters)
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import RegressorTags, Tags, TargetTags

        return Tags(
            "regressor", TargetTags(True, multi_output=True), regressor_tags=RegressorTags()
        )

    def fit(self, X: Any, y: Any = None) -> Self:
        """`y` may be left out if the loss is bound."""
        loss = SquaredError() if self.loss is None else self.loss
        bound = _losses.on_labels(loss, X, y)
        self._names = _arrays.target_names(X)
        values = _arrays.rectangle(X, "X")
        if len(values) != len(bound.labels):
            raise ValueError(f"X has {len(values)} rows, and the labels {len(bound.labels)}")
        if self.epochs < 1:
            raise ValueError(f"epochs must be 1 or more, not {self.epochs}")
        self._centre, self._spread = _moments(values)
        self._constant, self._unit = np.array(bound._core.constant(None)), _moments(bound.labels)[1]
        self._flat = bound.labels.shape[1] == 1 and (y is None or np.ndim(y) == 1)
        with _seeded, torch.random.fork_rng(), torch.enable_grad():
            torch.manual_seed(self.random_state)
            if isinstance(self.module, torch.nn.Module):
                self.module_ = copy.deepcopy(self.module)
            else:
                self.module_ = self.module(values.shape[1], len(self._unit))
            self._descend(self._inputs(values), bound)
        return self

    def predict(self, X: Any) -> Doubles:
        values = _arrays.rectangle(_arrays.in_order(X, self._names, must_match=True), "X")
        if values.shape[1] != len(self._centre):
            raise ValueError(f"X has {values.shape[1]} features, not {len(self._centre)}")
        with torch.no_grad():
            parts = [
                self._values(self.module_(part)) for part in torch.split(self._inputs(values), 4096)
            ]
        return np.concatenate(parts)[:, 0] if self._flat else np.concatenate(parts)

    def _descend(self, inputs: torch.Tensor, loss: BoundLoss) -> None:
        self.module_.train()
        adam = torch.optim.Adam(
            self.module_.parameters(), self.rate, weight_decay=self.weight_decay, fused=True
        )
        seeds, size = np.random.default_rng(self.random_state), 0.0
        for _ in range(self.epochs):
            for rows in loss.batches(self.batch, int(seeds.integers(2**62))):
                outputs = self.module_(inputs[rows])
                values = self._values(outputs)
                gradient = np.empty_like(values)
                loss._core.evaluate(values, rows.tolist(), gradient, int(seeds.integers(2**62)))
                gradient *= self._unit
                # In units of its first size, so that those of the labels do not matter.
                size = size or float(np.sqrt(np.square(gradient).mean())) * gradient.size
                adam.zero_grad()
                outputs.backward(
                    torch.from_numpy(gradient / (size or 1)).to(outputs).view_as(outputs)
                )
                adam.step()
        self.module_.eval()

    def _inputs(self, values: Doubles) -> torch.Tensor:
        scaled = np.nan_to_num((values - self._centre) / self._spread)
        return torch.from_numpy(scaled).to(next(self.module_.parameters()))

    def _values(self, outputs: torch.Tensor) -> Doubles:
        values = _arrays.rectangle(outputs, "the module's outputs")
        if values.shape[1] != len(self._unit):
            raise ValueError(
                f"the module has {values.shape[1]} outputs for {len(self._unit)} columns of labels"
            )
        result: Doubles = self._constant + self._unit * values
        return result


def _moments(values: Doubles) -> tuple[Doubles, Doubles]:
    """Each column's mean and standard deviation, which is 1 where nothing varies."""
    if np.isinf(values).any():
        raise ValueError("X has an infinite value")
    present = np.ma.masked_invalid(values)
    centre, spread = present.mean(axis=0).filled(0), present.std(axis=0).filled(0)
    return centre, np.where(spread > 1e-12 * np.abs(centre), spread, 1)
