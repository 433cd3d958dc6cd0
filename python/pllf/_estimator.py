"""The default search as a scikit-learn estimator."""

import contextlib
import json
import os
import tempfile
import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from numbers import Integral, Real
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from . import _arrays, _core, _remote
from ._arrays import Columns, Doubles
from ._folds import folds_of
from ._problems import Choice, File, Problem

_ROLES, _LISTS = ("group", "item", "time"), ("ignore", "keep", "categorical")
_WEIGHTS = "(weights)"
_FLOATS = {"dtype": [np.float64, np.float32], "ensure_all_finite": "allow-nan"}


class _Saved:
    """A model folder's files in memory, which is also how it pickles."""

    def __init__(self, files: dict[str, bytes]) -> None:
        self.files = files
        if any(name.endswith(".xgboost.json") for name in files):
            _arrays.load_xgboost()
        with self.on_disk() as folder:
            self.model = _core.Model(folder)
        self.layout: dict[str, Any] = json.loads(files["model.json"])["schema"]["layout"]

    @classmethod
    def read(cls, folder: Path) -> Self:
        return cls(_core.read_model(folder))

    @contextlib.contextmanager
    def on_disk(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory() as folder:
            for name, content in self.files.items():
                Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
                Path(folder, name).write_bytes(content)
            yield Path(folder)

    def problem(self) -> Problem:
        saved = json.loads(self.files["model.json"])["problem"]
        options, settings = self.model.problem, saved.get("set", {})
        kind = options.pop("problem")
        files = {
            name: saved[name] for name in ("graph", "covariance", "lp") if options.pop(name, "")
        }
        problem = Problem(kind, options.pop("maximize", "") == "true", **options)
        problem._set = settings
        if not self.layout["group"] and any("=" in text for text in options.values()):
            problem._items = self.model.targets
        problem._files = {name: (Path(file).name, self.files[file]) for name, file in files.items()}
        return problem

    def __reduce__(self) -> tuple[type[Self], tuple[dict[str, bytes]]]:
        return type(self), (self.files,)


def _same(a: object, b: object) -> bool:
    return a is b or (type(a) is type(b) and isinstance(a, str | Real | tuple | list) and a == b)


def _listed(names: str | Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else [str(name) for name in names]


class DecisionRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Finds and fits the model whose decisions have the least regret, as `pllf tune` does.

    `problem` defaults to `Choice()`. `cv` is a number of folds of adjacent decisions or dates, or a
    splitter that validates no row twice. `loss` is a name, a `Loss` or a list with one per target.
    `n_jobs` defaults to every core. The other parameters are the command's options of the same
    names; those that name columns need a data frame.

    After `fit`, `summary_` says in words what was found, and `validation_` has the figures.
    """

    def __init__(
        self,
        problem: Problem | None = None,
        *,
        model: str = "auto",
        loss: str | _arrays.Losses = "auto",
        cv: Any = None,
        time_limit: float | None = None,
        single: bool = False,
        group: str | None = None,
        item: str | None = None,
        time: str | None = None,
        gap: int = 0,
        ignore: str | Sequence[str] = (),
        keep: str | Sequence[str] = (),
        categorical: str | Sequence[str] = (),
        device: str = "cpu",
        n_jobs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.problem = problem
        self.model = model
        self.loss = loss
        self.cv = cv
        self.time_limit = time_limit
        self.single = single
        self.group = group
        self.item = item
        self.time = time
        self.gap = gap
        self.ignore = ignore
        self.keep = keep
        self.categorical = categorical
        self.device = device
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(
        self,
        X: Any,
        y: Any,
        *,
        weights: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        executor: Executor | None = None,
    ) -> Self:
        """`y` holds the true values, with NaN where one is unknown.

        `weights` says how much each row counts, and `groups` goes to the `cv` splitter. With an
        `executor`, such as Dask's `client.get_executor()`, the search's fits run there.
        """
        problem = Choice() if self.problem is None else self.problem
        if not isinstance(problem, Problem):
            raise TypeError(
                f"problem must be one of pllf's, such as pllf.Choice(), not {problem!r}"
            )
        if y is None:
            raise ValueError("DecisionRegressor requires y to be passed, but the target y is None")
        y, weights = _arrays.in_step(X, y, "y"), _arrays.in_step(X, weights, "weights")
        self.__dict__.pop("_saved", None)
        features = self._features(X, reset=True)
        labels = _arrays.rectangle(y, "y")
        targets = self._target_names(problem, y, labels.shape[1], {name for name, _ in features})
        columns = [*features, *_arrays.array_columns(labels, targets), *self._weights(weights)]
        splits, count = folds_of(self.cv, X, y, groups)
        settings = self._settings(targets, _arrays.is_frame(X), weights is not None)
        inputs = _remote.Inputs(
            columns,
            problem,
            targets,
            self.group is not None,
            json.dumps(settings | {"folds": count}),
            splits,
            [] if isinstance(self.loss, str) else _arrays.loss_list(self.loss),
        )

        with contextlib.ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()), "model")
            search = inputs.search(stack.enter_context(problem._described(targets, inputs.long)))
            if search.too_few:
                warnings.warn(
                    "there are too few decisions to search on, so a ridge regression was fitted",
                    stacklevel=2,
                )
            dispatcher = None
            if executor is not None:
                dispatcher = _remote.Dispatcher(executor, inputs)
                stack.callback(dispatcher.close)
            evidence = json.loads(search.run(folder, dispatcher))
            saved = _Saved.read(folder)
        for warning in evidence["warnings"]:
            warnings.warn(warning, stacklevel=2)
        if (validation := evidence.get("validation")) and validation["regret"]["mean"] < -1e-9:
            warnings.warn(
                "the regret is negative, so the solver misses the best decision", stacklevel=2
            )
        self.summary_: str = evidence["summary"]
        self.validation_: dict[str, Any] | None = validation
        self._flat, self._saved = np.asarray(y).ndim == 1, saved
        self._fitted_with = self.get_params(deep=False)
        return self

    def predict(self, X: Any) -> Doubles:
        """The values to hand to the problem, in the shape of `y`."""
        values = self._fitted().predict(_arrays.make_frame(self._features(X), "X"))
        return values[:, 0] if self._flat else values

    def decide(self, X: Any) -> Doubles:
        """The amount of each item, in the shape of `y`: 1 or 0, a quantity or a weight.

        In a wide table a linear program's other variables follow the items.
        """
        with self._problem() as problem:
            frame = _arrays.make_frame(self._features(X), "X")
            amounts = self._fitted().decide(frame, problem, self._threads())
        return amounts[:, 0] if self._flat and amounts.shape[1] == 1 else amounts

    def score(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> float:
        """Minus the mean regret per decision, so that higher is better."""
        targets = self._fitted().targets
        named = len(targets) > 1 and targets != [f"y{j}" for j in range(len(targets))]
        y = _arrays.in_order(_arrays.in_step(X, y, "y"), targets, must_match=named)
        labels = _arrays.rectangle(y, "y")
        weights = self._weights(_arrays.in_step(X, sample_weight, "sample_weight"))
        if labels.shape[1] != len(targets):
            raise ValueError(f"y has {labels.shape[1]} columns, but the model has {len(targets)}")
        features = [column for column in self._features(X) if column[0] not in targets]
        columns = [*features, *_arrays.array_columns(labels, targets)]
        with self._problem() as problem:
            frame = _arrays.make_frame([*columns, *weights])
            return -self._fitted().regret(
                frame, problem, _WEIGHTS if weights else "", self._threads()
            )

    def save(self, folder: File) -> None:
        """Writes a model folder that the command reads. It replaces only an earlier model.

        The problem is saved as it now stands. Any other parameter takes effect through `fit`.
        """
        self._fitted()
        changed = {
            name
            for name, value in self.get_params(deep=False).items()
            if not _same(value, self._fitted_with[name])
        }
        if stale := sorted(changed - {"problem", "n_jobs"}):
            raise ValueError(
                f"{stale[0]} was changed after the model was fitted; fit again, or set it back"
            )
        with self._saved.on_disk() as source, self._problem() as problem:
            _core.copy_model(source, Path(folder), problem if "problem" in changed else None)

    @classmethod
    def load(cls, folder: File, problem: Problem | None = None) -> Self:
        """Opens a model folder, from `save` or `pllf tune`. `problem` replaces the one it holds."""
        saved = _Saved.read(Path(folder))
        layout = saved.layout
        roles = {
            role: layout[role] for role in _ROLES + _LISTS if layout[role] not in ("", [], ["*"])
        }
        self = cls(saved.problem(), **roles)
        self._saved, self._fitted_with = saved, self.get_params(deep=False)
        self.problem = problem or self.problem
        self._flat = len(self._saved.model.targets) == 1
        names = list(dict.fromkeys(self._saved.model.columns))
        self.n_features_in_ = len(names)
        if names != _unnamed(len(names)):
            self.feature_names_in_ = np.array(names, object)
        return self

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A pickle of 0.1.0 has no record of what its model was fitted with."""
        super().__setstate__(state)
        if "_saved" in state and "_fitted_with" not in state:
            self._fitted_with = self.get_params(deep=False)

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

    def _problem(self) -> contextlib.AbstractContextManager[_core.Description]:
        targets = self._fitted().targets
        return (self.problem or self._saved.problem())._described(
            targets, bool(self._saved.layout["group"])
        )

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
            names = [name] if isinstance(name, str) and name else problem._item_names(y, width)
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

    def _threads(self) -> int:
        """0 for every core. As in scikit-learn, -2 is all but one."""
        if not (self.n_jobs is None or isinstance(self.n_jobs, Integral)):
            raise TypeError(f"n_jobs must be a number, not {self.n_jobs!r}")
        count = int(self.n_jobs or 0)
        return count if count >= 0 else max(len(os.sched_getaffinity(0)) + 1 + count, 1)

    def _settings(self, targets: list[str], named: bool, weighted: bool) -> dict[str, object]:
        for name, kind in (("time_limit", Real), ("gap", Integral)):
            value = getattr(self, name)
            if value is not None and not isinstance(value, kind):
                raise TypeError(f"{name} must be a number, not {value!r}")
        if self.gap < 0 or not (self.time_limit is None or 0 < self.time_limit < np.inf):
            raise ValueError("gap must be 0 or more, and time_limit positive and finite")
        if self.single not in (True, False):
            raise TypeError(f"single must be True or False, not {self.single!r}")
        if not all(np.ndim(getattr(self, role)) == 0 for role in _ROLES):
            raise TypeError("group, item and time each name one column; join several into one")
        seed = self.random_state
        if not isinstance(seed, Integral) or int(seed) < 0:
            seed = check_random_state(seed).randint(2**31)
        layout = {
            "targets": targets,
            "ignore": _listed(self.ignore),
            "keep": _listed(self.keep) if named else ["*"],
            "categorical": _listed(self.categorical),
            "sample_weight": _WEIGHTS if weighted else "",
            **{role: "" if (name := getattr(self, role)) is None else str(name) for role in _ROLES},
        }
        return {
            "table": layout,
            "model": str(self.model),
            "loss": self.loss if isinstance(self.loss, str) else "auto",
            "device": str(self.device),
            "gap": int(self.gap),
            "single": bool(self.single),
            "seed": int(seed),
            "threads": self._threads(),
            "time_limit": float(self.time_limit or 0),
            "has_xgboost": self.model in ("auto", "xgboost") and _arrays.load_xgboost(),
        }


def _unnamed(count: int) -> list[str]:
    return [f"x{j}" for j in range(count)]
