"""A user's estimator, fitted under any loss."""

import importlib
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from . import _losses
from ._losses import AnyLoss, BoundLoss
from ._modelling import by_class


def framework_of(model: object) -> str | None:
    """The adapter that can train it under any loss, if there is one."""
    if isinstance(model, Pipeline):
        return framework_of(model[-1])
    known = {
        ("xgboost", "XGBModel"): "xgboost",
        ("lightgbm", "LGBMModel"): "lightgbm",
        ("torch", "Module"): "torch",
        ("pllf", "Regressor"): "torch",
    }
    return by_class(model, known)


def fit(model: Any, loss: AnyLoss, X: Any, y: Any = None) -> Any:
    """A copy of the model, trained under the loss. It has `predict`.

    The model is an `XGBRegressor`, an `LGBMRegressor`, a `pllf.torch.Regressor`, a Torch module,
    which that then trains, or a `Pipeline` that ends in one. `y` may have several columns and
    missing labels, and may be left out if the loss is bound.
    """
    require_framework(model)
    return _fit(model, _losses.on_labels(loss, X, y), X, y is None or np.ndim(y) == 1)


def require_framework(model: object) -> None:
    if framework_of(model) is None:
        raise TypeError(
            f"a {type(model).__name__} cannot train under another loss; give an XGBRegressor, an "
            "LGBMRegressor, a Torch module or, to tune_loss, a function"
        )


def _fit(model: Any, loss: BoundLoss, X: Any, flat: bool) -> Any:
    labels = np.nan_to_num(loss.labels)
    labels = labels[:, 0] if flat and labels.shape[1] == 1 else labels
    if isinstance(model, Pipeline):
        *before, (name, last) = model.steps
        head = clone(Pipeline([*before, (name, "passthrough")]))
        fitted = _fit(last, loss, head.fit_transform(X, labels), flat)
        return Pipeline([*head.steps[:-1], (name, fitted)])
    framework = framework_of(model)
    adapter = importlib.import_module(f".{framework}", __package__)
    if framework == "torch":
        own = model.get_params() if isinstance(model, adapter.Regressor) else {"module": model}
        fitted = adapter.Regressor(**own | {"loss": loss}).fit(X)
        fitted._flat = labels.ndim == 1
        return fitted.set_params(loss=None if not loss._arguments else loss.loss)
    model = clone(model)
    if model.objective not in (None, "reg:squarederror", "regression", "l2"):
        raise ValueError(f"the loss takes the place of {model.objective!r}; leave out `objective`")
    if framework == "lightgbm":
        return adapter._fit(model, loss, X)
    callbacks = model.callbacks
    model.set_params(callbacks=[*(callbacks or []), adapter.Objective(loss)]).fit(X, labels)
    return model.set_params(callbacks=callbacks)
