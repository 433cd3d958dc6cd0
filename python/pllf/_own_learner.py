"""A user's estimator or Torch module as a learner of the default search."""

import contextvars
import hashlib
import pickle
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone, is_regressor
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from . import _arrays, _core, _fit
from ._losses import BoundLoss, DecisionLoss

# The unfitted models, by the keys that recipes know them by.
_models: dict[str, Any] = {}
trusted = contextvars.ContextVar("trusted", default=False)


def describe(model: Any) -> dict[str, str]:
    """The learner's parameters, for a model that this process can now fit."""
    framework = _fit.framework_of(model)
    if framework is None and not (hasattr(model, "__sklearn_tags__") and is_regressor(model)):
        raise TypeError(
            f"model takes names, scikit-learn regressors and Torch modules, not {model!r}"
        )
    module = getattr(model, "module", model) if framework == "torch" else None
    own = model if framework == "torch" else clone(model)
    try:
        key = hashlib.sha256(pickle.dumps(own)).hexdigest()[:16]
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        raise TypeError(
            "the model must pickle, since it is saved that way; define its functions and classes "
            f"at the top of a module ({error})"
        ) from error
    _models[key] = own
    traits = {
        "splits": framework in ("xgboost", "lightgbm"),
        "any_loss": framework is not None,
        "any_features": not hasattr(module, "forward"),  # A module's inputs are fixed.
    }
    title = type(module if hasattr(module, "forward") else model).__name__
    return {"key": key, "title": title, **{name: str(on).lower() for name, on in traits.items()}}


def adopt(models: dict[str, Any]) -> None:
    """On a worker, those that `describe` met elsewhere."""
    _models.update(models)


def unfitted(key: str) -> Any:
    return _models[key]


@dataclass
class Fitted:
    key: str
    model: Any  # Unfitted, for a refit.
    parts: list[Any]  # One for all the targets, or one for each.
    means: NDArray[Any] | None  # What fills the features' gaps.

    def predict(self, X: NDArray[Any]) -> _arrays.Doubles:
        X = X if self.means is None else np.where(np.isnan(X), self.means, X)
        return _arrays.rectangle(
            np.column_stack([one.predict(X) for one in self.parts]), "its output"
        )


def fit(key: str, X: NDArray[Any], objective: _core.Bound) -> Fitted:
    model = _models[key]
    loss = BoundLoss(objective, DecisionLoss("squared"), {})
    if _fit.framework_of(model):
        return Fitted(key, model, [_fit.fit(model, loss, X)], None)
    tags, weights = get_tags(model), loss._weights
    means = None if tags.input_tags.allow_nan else np.ma.masked_invalid(X).mean(axis=0).filled(0)
    X = X if means is None else np.where(np.isnan(X), means, X)
    if weights.size and not has_fit_parameter(model, "sample_weight"):
        raise ValueError(f"a {type(model).__name__} takes no sample weights")

    def fitted(labels: _arrays.Doubles) -> Any:
        kept = ~np.isnan(labels.reshape(len(labels), -1)).any(axis=1)
        given = {"sample_weight": weights[kept]} if weights.size else {}
        return clone(model).fit(X[kept], labels[kept], **given)

    together = tags.target_tags.multi_output and not np.isnan(loss.labels).any()
    columns = [loss.labels] if together and loss.labels.shape[1] > 1 else list(loss.labels.T)
    return Fitted(key, model, list(map(fitted, columns)), means)


def dumps(fitted: Fitted) -> bytes:
    return pickle.dumps(fitted)


def loads(content: bytes) -> Fitted:
    if not trusted.get():
        raise ValueError(
            "this model holds a pickled estimator, and opening a pickle runs code; if you trust "
            "its maker, pass trusted=True"
        )
    fitted: Fitted = pickle.loads(content)
    _models[fitted.key] = fitted.model
    return fitted
