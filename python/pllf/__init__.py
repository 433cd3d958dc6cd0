"""Train predictors for the decision that they feed, not for squared error.

The objectives are in `pllf.xgboost`, `pllf.lightgbm` and `pllf.torch`, which import their
frameworks.
"""

import importlib
from typing import TYPE_CHECKING, Any

import pyarrow  # noqa: F401  (It loads the Arrow library that the extension links.)

from ._core import Error, Loss, __version__
from ._losses import BoundLoss, DecisionLoss, SquaredError, bind
from ._problems import BUILT_IN as _BUILT_IN
from ._problems import CustomProblem, Problem

if TYPE_CHECKING:
    from ._estimator import DecisionRegressor
    from ._fit import fit
    from ._tune_loss import tune_loss

globals().update(_BUILT_IN)
__all__ = [
    "BoundLoss",
    "CustomProblem",
    "DecisionLoss",
    "DecisionRegressor",
    "Error",
    "Loss",
    "Problem",
    "SquaredError",
    "__version__",
    "bind",
    "fit",
    "tune_loss",
]
__all__ += _BUILT_IN


def __getattr__(name: str) -> Any:
    """Imports scikit-learn and the frameworks only for those who use them."""
    if name in ("xgboost", "lightgbm", "torch"):
        return importlib.import_module(f".{name}", __name__)
    homes = {"DecisionRegressor": "._estimator", "fit": "._fit", "tune_loss": "._tune_loss"}
    if name not in homes:
        raise AttributeError(f"module 'pllf' has no attribute {name!r}")
    return getattr(importlib.import_module(homes[name], __name__), name)
