"""The default search as a scikit-learn estimator."""

import contextlib
import importlib
import inspect
import json
import os
import tempfile
import warnings
from concurrent.futures import Executor
from numbers import Real
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from . import _arrays, _core, _options, _remote
from ._arrays import Columns, Doubles
from ._display import Progress, Report
from ._folds import folds_of
from ._problems import BUILT_IN, File, Problem, as_problem
from ._saved import Saved as _Saved  # A pickle of 0.1.0 looks for it here, by this name.

_WEIGHTS = "(weights)"
_FLOATS = {"dtype": [np.float64, np.float32], "ensure_all_finite": "allow-nan"}
_DEFAULTS = {"problem": None, **_options.DEFAULTS, "progress": None}
_SIGNATURE = inspect.Signature(
    [inspect.Parameter("self", inspect.Parameter.POSITIONAL_OR_KEYWORD)]
    + [
        inspect.Parameter(
            name,
            inspect.Parameter.POSITIONAL_OR_KEYWORD
            if name == "problem"
            else inspect.Parameter.KEYWORD_ONLY,
            default=default,
        )
        for name, default in _DEFAULTS.items()
    ]
)


class DecisionRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Finds and fits the model whose decisions have the least regret, as `pllf tune` does.

    `problem` defaults to `Choice()`. `cv` is a number of folds of adjacent decisions or dates, or a
    splitter that validates no row twice. `loss` is a name, or any loss. `model` is a name, your own
    estimator or Torch module, or a list of those.
    `n_jobs` defaults to every core. `progress` shows by default on a terminal and in a notebook.
    The other parameters are the command's options of the same names; those that name columns need
    a data frame.

    After `fit`, `summary_` says in words what was found, `validation_` has the figures,
    `importance_` the features that matter, and `report()` all of it on one page.
    """

    def __init__(self, problem: Any = None, **parameters: Any) -> None:
        _SIGNATURE.bind(self, problem, **parameters)
        for name, value in (_DEFAULTS | parameters).items():
            setattr(self, name, value)
        self.problem = problem

    __init__.__signature__ = _SIGNATURE  # type: ignore[attr-defined]

    def fit(
        self,
        X: Any,
        y: Any,
        *,
        weights: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        executor: Executor | None = None,
        resume: File | None = None,
    ) -> Self:
        """`y` holds the true values, with NaN where one is unknown.

        `weights` says how much each row counts, and `groups` goes to the `cv` splitter. With an
        `executor`, such as Dask's `client.get_executor()`, the search's fits run there. `resume` is
        the folder that the model is meant for: the search keeps a record beside it, and the same
        call goes on from there after an interruption.
        """
        problem = BUILT_IN["Choice"]() if self.problem is None else as_problem(self.problem)
        if y is None:
            raise ValueError("DecisionRegressor requires y to be passed, but the target y is None")
        y, weights = _arrays.in_step(X, y, "y"), _arrays.in_step(X, weights, "weights")
        self.__dict__.pop("_saved", None)
        features = self._features(X, reset=True)
        labels = _arrays.rectangle(y, "y")
        targets = self._target_names(problem, y, labels.shape[1], {name for name, _ in features})
        columns = [*features, *_arrays.array_columns(labels, targets), *self._weights(weights)]
        splits, count = folds_of(self.cv, X, y, groups)
        options = _options.job_options(self.get_params(deep=False) | {"cv": count or None})
        options |= {"targets": targets, "sample_weight": "" if weights is None else _WEIGHTS}
        if not _arrays.is_frame(X):  # An array has no column of identifiers.
            options["keep"] = [*options.get("keep", []), "*"]
        if dates := _arrays.index_dates(X):  # For the folds alone.
            columns += dates
            options["ignore"] = [*options.get("ignore", []), _arrays.INDEX]
        inputs = _remote.Inputs(columns, problem, targets, self.group is not None, options, splits)
        self._train(inputs, os.fspath(resume or ""), executor)
        self._flat = np.asarray(y).ndim == 1
        self._fitted_with = self.get_params(deep=False)
        return self

    def refit(self, X: Any, y: Any, *, weights: ArrayLike | None = None) -> Self:
        """Fits the same recipe to new rows, with no search. A refusal changes nothing."""
        self._require_no_change()
        layout, weights = self._saved.layout, _arrays.in_step(X, weights, "weights")
        if weights is None and layout["sample_weight"] == _WEIGHTS:
            weights = np.ones(len(X))
        columns = [*self._labelled(X, y), *self._weights(weights)]
        parameters = {
            name: getattr(self, name)
            for name, option in _options.OPTIONS.items()
            if option["for_refit"] and name != "random_state"  # The recipe has its seed.
        }
        options = _options.job_options(parameters)
        options["sample_weight"] = "" if weights is None else _WEIGHTS
        problem = self._posed()
        inputs = _remote.Inputs(
            columns, problem, self._fitted().targets, bool(layout["group"]), options, []
        )
        with self._saved.on_disk() as recipe:
            self._train(inputs, str(recipe), None, recipe)
        self._fitted_with = self.get_params(deep=False)
        return self

    def predict(self, X: Any) -> Any:
        """The values to hand to the problem, in the shape of `y`."""
        model = self._fitted()
        return self._output(model.predict(self._frame(self._features(X), "X")), model.targets, X)

    def decide(self, X: Any) -> Any:
        """The amount of each item, in the shape of `y`: 1 or 0, a quantity or a weight.

        In a wide table a linear program's other variables follow the items.
        """
        problem, frame = self._problem(), self._frame(self._features(X), "X")
        amounts, names = self._fitted().decide(frame, problem, _options.threads(self.n_jobs))
        return self._output(amounts, names, X)

    def score(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> float:
        """Minus the mean regret per decision, so that higher is better."""
        weights = self._weights(_arrays.in_step(X, sample_weight, "sample_weight"))
        frame = self._frame([*self._labelled(X, y), *weights], "the data")
        threads = _options.threads(self.n_jobs)
        return -self._fitted().regret(frame, self._problem(), _WEIGHTS if weights else "", threads)

    def report(self) -> Report:
        """The regrets, the tuned loss, the features that matter and the costliest decisions."""
        self._fitted()
        if "report.html" not in self._saved.files:
            raise ValueError("this model was saved without a report; fit it again")
        return Report(self._saved.files["report.html"].decode())

    def set_output(self, *, transform: str | None = None) -> Self:
        """With "pandas" or "polars", `predict` and `decide` return frames with named columns."""
        if transform not in (None, "default", "pandas", "polars"):
            raise ValueError(
                f'transform must be "default", "pandas" or "polars", not {transform!r}'
            )
        if transform is not None:
            self._sklearn_output_config = {"transform": transform}  # Which `clone` keeps.
        return self

    def save(self, folder: File) -> None:
        """Writes a model folder that the command reads. It replaces only an earlier model.

        The problem is saved as it now stands. Any other parameter takes effect through `fit`.
        """
        self._require_no_change()
        changed = self.problem is not self._fitted_with["problem"]
        with self._saved.on_disk() as source:
            _core.copy_model(source, Path(folder), self._problem() if changed else None)

    @classmethod
    def load(cls, folder: File, problem: Any = None, *, trusted: bool = False) -> Self:
        """Opens a model folder, from `save` or `pllf tune`. `problem` replaces the one it holds.

        One that holds a user's own estimator opens only if it is `trusted`, since that is a pickle.
        """
        saved = _Saved.read(Path(folder), trusted)
        ignored = [pattern for pattern in saved.layout["ignore"] if pattern != _arrays.INDEX]
        roles = {
            role: value
            for role, value in (saved.layout | {"ignore": ignored}).items()
            if role in _DEFAULTS and value not in ("", [], ["*"])
        }
        self = cls(saved.problem(), **roles)
        self._saved, self._fitted_with = saved, self.get_params(deep=False)
        self.problem = self.problem if problem is None else problem
        self._flat = len(self._saved.model.targets) == 1
        names = list(dict.fromkeys(self._saved.model.columns))
        self.n_features_in_ = len(names)
        if names != _unnamed(len(names)):
            self.feature_names_in_ = np.array(names, object)
        return self

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A pickle of an earlier release lacks the parameters that came since."""
        super().__setstate__(_DEFAULTS | state)
        if "_saved" in state:
            self._fitted_with = self.get_params(deep=False) | state.get("_fitted_with", {})

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_saved")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.multi_output = True
        tags.regressor_tags.poor_score = True  # The score is a regret, which is never positive.
        return tags

    def _fitted(self) -> _core.Model:
        check_is_fitted(self)
        return self._saved.model

    def _train(
        self,
        inputs: _remote.Inputs,
        destination: str,
        executor: Executor | None,
        recipe: Path | None = None,
    ) -> None:
        blends = not self.single and self.method == "auto" and self.device == "cpu"
        wanted = self.model == "xgboost" or (self.model == "auto" and not blends)
        uninstalled = (
            ["xgboost"] if recipe is None and wanted and not _arrays.load_xgboost() else []
        )
        training = inputs.training(recipe)
        with contextlib.ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()), "model")
            progress = stack.enter_context(contextlib.closing(Progress(self.progress)))
            dispatcher = None
            if executor is not None:
                dispatcher = _remote.Dispatcher(executor, inputs)
                stack.callback(dispatcher.close)
            show = progress.show if progress.wanted else None
            evidence = json.loads(
                training.run(folder, destination, uninstalled, dispatcher, show, progress.bar)
            )
            saved = _Saved.read(folder)
        if (validation := evidence["validation"]) and validation["regret"]["mean"] < -1e-9:
            evidence["warnings"].append(
                "the regret is negative, so the solver misses the best decision"
            )
        for warning in evidence["warnings"]:
            warnings.warn(warning, stacklevel=3)
        self.summary_: str = evidence["summary"]
        self.validation_: dict[str, Any] | None = validation
        self.importance_: dict[str, dict[str, float]] = dict(evidence["importance"])
        self._saved = saved

    def _require_no_change(self) -> None:
        self._fitted()
        free = ("problem", "n_jobs", "progress", "decimal", "date_format")
        for name, value in self.get_params(deep=False).items():
            if name not in free and not _same(value, self._fitted_with[name]):
                raise ValueError(
                    f"{name} was changed after the model was fitted; fit again, or set it back"
                )

    def _posed(self) -> Problem:
        return self._saved.problem() if self.problem is None else as_problem(self.problem)

    def _problem(self) -> _core.Description:
        targets, long = self._fitted().targets, bool(self._saved.layout["group"])
        return self._posed()._described(targets, long)

    def _frame(self, columns: Columns, name: str) -> _core.Frame:
        return _arrays.make_frame(columns, name, self.decimal or "", self.date_format or "")

    def _labelled(self, X: Any, y: Any) -> Columns:
        """The features, and the labels under the fitted model's names."""
        targets = self._fitted().targets
        named = len(targets) > 1 and targets != [f"y{j}" for j in range(len(targets))]
        y = _arrays.in_order(_arrays.in_step(X, y, "y"), targets, must_match=named)
        labels = _arrays.rectangle(y, "y")
        if labels.shape[1] != len(targets):
            raise ValueError(f"y has {labels.shape[1]} columns, but the model has {len(targets)}")
        features = [column for column in self._features(X) if column[0] not in targets]
        return [*features, *_arrays.array_columns(labels, targets)]

    def _output(self, values: Doubles, names: list[str], X: Any) -> Any:
        library = getattr(self, "_sklearn_output_config", {}).get("transform", "default")
        if library == "default":
            return values[:, 0] if self._flat and values.shape[1] == 1 else values
        frame = importlib.import_module(library).DataFrame(dict(zip(names, values.T, strict=True)))
        return frame.set_axis(X.index) if library == "pandas" and hasattr(X, "iloc") else frame

    def _features(self, X: Any, reset: bool = False) -> Columns:
        """A data frame's columns go by name, and an array's by position."""
        if _arrays.is_frame(X) and (reset or hasattr(self, "feature_names_in_")):
            columns = _arrays.frame_columns(X)
            if reset:
                self.feature_names_in_ = np.array([name for name, _ in columns], object)
                self.n_features_in_ = len(columns)
            return columns
        values = validate_data(self, _arrays.unmasked(X), reset=reset, **_FLOATS)
        names = getattr(self, "feature_names_in_", _unnamed(values.shape[1]))
        return _arrays.array_columns(values, names)

    def _target_names(self, problem: Problem, y: Any, width: int, taken: set[str]) -> list[str]:
        name = getattr(y, "name", None)
        if self.group is not None and width == 1 and _arrays.target_names(y) is None:
            names = [str(name or "y")]
        else:
            names = (
                [name]
                if isinstance(name, str) and name
                else problem._item_names(_arrays.target_names(y), width)
            )
        if shared := taken.intersection(names):
            raise ValueError(f'X and y both have a column "{shared.pop()}"; leave it out of X')
        return names

    @staticmethod
    def _weights(weights: ArrayLike | None) -> Columns:
        if weights is None:
            return []
        if np.ndim(weights) != 1:
            raise ValueError(f"the weights must be one per row, not of shape {np.shape(weights)}")
        return [
            (_WEIGHTS, check_array(_arrays.unmasked(weights), dtype=np.float64, ensure_2d=False))
        ]


def _same(a: object, b: object) -> bool:
    return a is b or (type(a) is type(b) and isinstance(a, str | Real | tuple | list) and a == b)


def _unnamed(count: int) -> list[str]:
    return [f"x{j}" for j in range(count)]
