"""Any loss of pllf for `xgboost.train`, `xgboost.cv` and `XGBRegressor`."""

import inspect
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import xgboost
from numpy.typing import ArrayLike

from . import _arrays, _core, _trees
from ._losses import AnyLoss, BoundLoss
from ._trees import Floats, Reduce, Rows

_arrays.load_xgboost()


def _cluster() -> Reduce:
    if not xgboost.collective.is_distributed():
        return None
    return lambda sums: xgboost.collective.allreduce(sums, xgboost.collective.Op.SUM)


def _require_no_link() -> None:
    """Of every booster that the calling XGBoost holds. It shows a plain objective none of them, and
    a callback only a copy of `xgb_model`, from which `XGBRegressor` has dropped the link."""
    held: set[Any] = set()
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        if frame.f_globals.get("__package__") == "xgboost":
            held |= {one for one in frame.f_locals.values() if isinstance(one, xgboost.Booster)}
    for booster in held:
        _core.require_no_link(booster.handle.value)


class Objective(xgboost.callback.TrainingCallback):
    """Trains under any loss. The booster stays a stock one.

        xgboost.train(params, dtrain, 100, callbacks=[objective], custom_metric=objective.metric)
        xgboost.XGBRegressor(callbacks=[objective], eval_metric=objective.metric)

    As a callback it does each round's update, and starts from the best intercept. It also works
    as `obj=` or `objective=`, where XGBoost leaves `base_score` to you: see `base_score`.
    `validation` has a bound loss's twins on the rows that the metric is to score.
    """

    def __init__(self, loss: AnyLoss, validation: BoundLoss | Sequence[BoundLoss] = ()) -> None:
        super().__init__()
        self._loss, self._steps = _trees.Loss(loss, validation), 0

    @property
    def losses(self) -> Any:
        return self._loss.loss

    @losses.setter
    def losses(self, loss: AnyLoss) -> None:
        self._loss = _trees.Loss(loss)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A pickle of 0.1.0 has only the losses."""
        for name, value in ({"_steps": 0} | state).items():
            setattr(self, name, value)

    def base_score(self, y: ArrayLike, sample_weight: ArrayLike | None = None) -> list[float]:
        """Per target, the best constant under the loss."""
        return self._loss.rows(y, sample_weight, np.shape(y)).best_constant(_cluster())

    def metric(self, first: Any, second: Any, sample_weight: ArrayLike | None = None) -> Any:
        """The weighted mean loss per label, of (predictions, DMatrix) or of (y_true, y_pred).

        In distributed training it is over all the workers' rows, so each of them must call it.
        """
        data, predictions = self._unpack(first, second, sample_weight)
        value = data.mean_loss(predictions, _cluster())
        return ("pllf", value) if isinstance(second, xgboost.DMatrix) else value

    def __call__(
        self, first: Any, second: Any, sample_weight: ArrayLike | None = None
    ) -> tuple[Floats, Floats]:
        """The gradient and Hessian, of (predictions, DMatrix) or of (y_true, y_pred)."""
        data, predictions = self._unpack(first, second, sample_weight)
        _require_no_link()
        # So that each fit draws the same noise, the count starts again at constant predictions.
        level = len(predictions) > 0 and all(
            np.all(rows == predictions[0]) for rows in (predictions[-1], predictions)
        )
        self._steps = 0 if level else self._steps + 1
        derivatives = data.derivatives(predictions, self._steps, _cluster())
        if level and np.all(predictions[0] == 0.5):
            warnings.warn(
                "XGBoost fits no intercept for a custom objective; pass this one in `callbacks` "
                "instead, or set base_score=objective.base_score(y)",
                stacklevel=2,
            )
        return derivatives

    def before_training(self, model: Any) -> Any:
        self._loss.restart()
        return model

    def before_iteration(self, model: Any, epoch: int, evals_log: Any) -> bool:
        for booster in self._boosters(model):
            if "update" in vars(booster):
                raise ValueError("there are two objectives in `callbacks`; give only one")
            booster.update = _OneUpdate(self._loss, booster)
        return False

    def after_iteration(self, model: Any, epoch: int, evals_log: Any) -> bool:
        if any("update" in vars(booster) for booster in self._boosters(model)):
            raise RuntimeError(
                "this XGBoost did not call Booster.update; pass the objective as obj="
            )
        return False

    def after_training(self, model: Any) -> Any:
        for booster in self._boosters(model):
            vars(booster).pop("update", None)
        return model

    @staticmethod
    def _boosters(model: Any) -> list[Any]:
        return [fold.bst for fold in model.cvfolds] if hasattr(model, "cvfolds") else [model]

    def _unpack(self, first: Any, second: Any, weights: ArrayLike | None) -> tuple[Rows, Any]:
        if isinstance(second, xgboost.DMatrix):
            if weights is not None:
                raise ValueError("a DMatrix has its own weights; leave out sample_weight")
            return self._loss.rows(second.get_label(), second.get_weight(), np.shape(first)), first
        return self._loss.rows(first, weights, np.shape(second)), np.asarray(second)


class _OneUpdate:
    """Stands in for `Booster.update` once. Only there do the booster and its matrix meet, and
    setting the intercept needs both."""

    def __init__(self, loss: _trees.Loss, booster: Any) -> None:
        self.loss, self.booster = loss, booster

    def __call__(self, dtrain: Any, iteration: int, fobj: object = None) -> None:
        del self.booster.update
        if fobj is not None:
            raise ValueError(
                "give the objective either in `callbacks` or as the objective, not both"
            )
        if iteration == 0 and self.booster.num_boosted_rounds():
            _require_no_link()
            self._check_features(dtrain)
        handles = self.booster.handle.value, dtrain.handle.value
        if isinstance(self.loss.loss, list):
            _core.boost(self.loss.loss, *handles, iteration)
            return
        labels, count = dtrain.get_label(), dtrain.num_row()
        shape = (count, labels.size // max(count, 1))
        self.loss.rows(labels, dtrain.get_weight(), shape).bound.boost(*handles, iteration)

    def _check_features(self, dtrain: Any) -> None:
        """As `Booster.update` does. The round then takes these predictions from the cache."""
        self.booster.feature_names = self.booster.feature_names or dtrain.feature_names
        self.booster.feature_types = self.booster.feature_types or dtrain.feature_types
        self.booster.predict(dtrain, output_margin=True, validate_features=dtrain.num_row() > 0)
