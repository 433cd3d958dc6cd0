"""Any loss of pllf for `lightgbm.train`, `lightgbm.cv` and `LGBMRegressor`."""

import contextlib
import re
import weakref
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import lightgbm
import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _losses, _trees
from ._arrays import Doubles
from ._lightgbm_intercept import BOOSTING, field, has_scores, is_built, keeping, starting_from
from ._losses import AnyLoss, BoundLoss
from ._trees import Floats, Rows

_OBJECTIVE = ("objective", "objective_type", "app", "application", "loss")
_METRIC = ("metric", "metrics", "metric_types")
_CLASSES = ("num_class", "num_classes")
_WITHOUT_LINK = ("custom", "regression", "regression_l1", "huber", "fair", "quantile", "mape")


@dataclass
class _Run:
    """What one training run has come to."""

    last: Doubles
    owed: Doubles | None = None  # The intercept, until the trees hold all of it.
    first_gradient: Any = None
    steps: int = 0


class Objective:
    """For `params["objective"]` and `LGBMRegressor(objective=...)`, with `metric` to score by.

    Where the predictions start at 0, its first two rounds carry the best constant as well, unless
    `intercept` is false. `train` has that from the start. `validation` has a bound loss's twins on
    the rows that the metric is to score.
    """

    def __init__(
        self,
        loss: AnyLoss,
        validation: BoundLoss | Sequence[BoundLoss] = (),
        intercept: bool = True,
    ) -> None:
        self._loss, self.intercept = _trees.Loss(loss, validation), intercept
        # Per Dataset, since the folds of `lightgbm.cv` share one objective.
        self._runs: weakref.WeakKeyDictionary[object, _Run] = weakref.WeakKeyDictionary()
        self._parts: weakref.WeakKeyDictionary[object, _trees.Loss] = weakref.WeakKeyDictionary()

    @property
    def loss(self) -> Any:
        own = self._loss.loss
        return own[0] if isinstance(own, list) and len(own) == 1 else own

    @loss.setter
    def loss(self, loss: AnyLoss) -> None:
        self._loss = _trees.Loss(loss)

    def __call__(self, first: Any, second: Any, weight: Any = None) -> tuple[Floats, Floats]:
        """The gradient and Hessian, of (predictions, Dataset) or of (y_true, y_pred, weight)."""
        rows, predictions = self._unpack(first, second, weight)
        now = np.array(predictions, np.float64, order="C")  # LightGBM reuses its array.
        key = second if isinstance(second, lightgbm.Dataset) else self
        if (run := self._runs.get(key)) is None:
            run = self._runs[key] = _Run(now)
            if self.intercept and not now.any():
                run.owed = np.array(rows.best_constant())
        moves, run.last, run.steps = (now - run.last).astype(np.float32), now, run.steps + 1
        if run.owed is None:
            return rows.by_leaf(now, moves, run.steps)
        return _carrying(run, rows, now, moves)

    def __reduce__(self) -> tuple[Any, ...]:
        own = self._loss.loss
        fresh = own._fresh() if isinstance(own, BoundLoss) else own
        return type(self), (fresh, self._loss.validation, self.intercept)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A pickle of 0.1.0 has only the loss."""
        Objective.__init__(self, state["loss"])

    def metric(self, first: Any, second: Any, weight: Any = None) -> tuple[str, float, bool]:
        """The weighted mean loss, of the same arguments."""
        rows, predictions = self._unpack(first, second, weight)
        return "pllf", rows.mean_loss(predictions), False

    def _unpack(self, first: Any, second: Any, weight: Any) -> tuple[Rows, Any]:
        data = None
        if isinstance(second, lightgbm.Dataset):
            data, first, second, weight = second, second.get_label(), first, second.get_weight()
        rows = self._rows(first, weight, data)
        if np.size(second) != np.prod(rows.shape):
            raise ValueError(
                f"the loss has {rows.shape[1]} targets; set num_class to that, and metric to 'None'"
            )
        return rows, second

    def _rows(self, labels: Any, weight: Any, data: Any = None) -> Rows:
        own = self._loss.loss
        chosen = getattr(data, "used_indices", None)
        if isinstance(own, BoundLoss) and chosen is not None and len(chosen) < len(own.labels):
            if data not in self._parts:  # As the folds of `lightgbm.cv` are.
                self._parts[data] = _trees.Loss(own._part(chosen))
            return self._parts[data].rows(labels, weight, (len(labels),))
        if isinstance(own, list) and len(own) > 1:
            raise ValueError(
                "LightGBM holds one target; give it one loss, or bind the losses to all the labels "
                "with pllf.bind"
            )
        return self._loss.rows(labels, weight, (len(labels),))


def _carrying(run: _Run, rows: Rows, now: Doubles, moves: Floats) -> tuple[Floats, Floats]:
    """A round whose trees also move all rows towards the intercept. The first shows the learning
    rate, so that the second can cover the rest."""
    owed = run.owed
    assert owed is not None
    first = run.steps == 1
    if not first and owed.any() and not now.any():
        raise ValueError(
            "LightGBM found no split, so it holds no intercept; use pllf.lightgbm.train or pllf.fit"
        )
    moved = np.atleast_1d(now.mean(axis=0))
    gradient, hessian = rows.by_leaf(now + owed - moved, moves, run.steps)
    if not first:
        # Each leaf moved its rows by the rate times their mean gradient.
        pushed = -float((run.first_gradient * now).sum())
        rate = float((hessian * now * now).sum()) / pushed if pushed > 0 else 1
        owed, run.owed = (owed - moved) / rate, None
    gradient = gradient - hessian * owed.astype(np.float32)
    run.first_gradient = gradient if first else None
    # With such weights no penalty holds the leaves back, or makes a split of them seem to lose.
    heavy = np.float32(2**30)
    return heavy * gradient, heavy * hessian


def train(
    loss: AnyLoss,
    params: Mapping[str, Any],
    train_set: lightgbm.Dataset,
    num_boost_round: int = 100,
    validation: BoundLoss | Sequence[BoundLoss] = (),
    **options: Any,
) -> lightgbm.Booster:
    """`lightgbm.train` under the loss, which is also the metric. The booster is a stock one.

    It starts from the best constant, which is kept in the first tree, as LightGBM's own is. That
    is left out if you give an `init_score`, an `init_model` or `boost_from_average=False`. A loss
    that is bound to several columns of labels gives a booster with an output for each.
    """
    if named := [name for name in (*_OBJECTIVE, *_CLASSES) if name in params]:
        raise ValueError(f"the loss is the objective; leave `{named[0]}` out of params")
    _require_boosting(params)
    objective = Objective(loss, validation, intercept=False)
    width = loss.labels.shape[1] if isinstance(loss, BoundLoss) else 1
    params = {**params, "objective": objective, "num_class": width}
    if not any(name in params for name in _METRIC):
        params["metric"] = "None"
    others = options.pop("feval", None) or []
    options["feval"] = [objective.metric, *([others] if callable(others) else others)]

    valid = options.get("valid_sets") or []
    valid = [valid] if isinstance(valid, lightgbm.Dataset) else list(valid)
    datasets = {train_set, *valid}
    for data in () if isinstance(loss, BoundLoss) else datasets:
        _require_finite(data)
    if (start := options.get("init_model")) is not None:
        _require_no_link(start)
        return lightgbm.train(params, train_set, num_boost_round, **options)

    if any(field(data, "label") is None for data in datasets):
        _build(params, train_set, valid, isinstance(loss, BoundLoss))
    with contextlib.ExitStack() as stack:
        wanted = str(params.get("boost_from_average")).lower() not in ("false", "-")
        constants = [0.0] * width
        if wanted and field(train_set, "init_score") is None:
            rows = objective._rows(field(train_set, "label"), field(train_set, "weight"), train_set)
            constants = rows.best_constant()
            options["callbacks"] = [*(options.get("callbacks") or []), *keeping(constants, params)]
            stack.enter_context(starting_from(constants, datasets))
        started = [data for data in datasets if has_scores(data)]
        try:
            booster = lightgbm.train(params, train_set, num_boost_round, **options)
        except lightgbm.basic.LightGBMError as error:
            if "num_features()) > (0)" not in str(error):
                raise
            return _without_splits(constants, params, train_set)
        if not all(map(has_scores, started)):
            raise ValueError(
                "a Dataset was last used with an init_model, so LightGBM has erased its starting "
                "scores; make a new Dataset"
            )
    return booster


def refit(
    loss: AnyLoss,
    booster: lightgbm.Booster,
    X: Any,
    y: ArrayLike | None = None,
    *,
    decay_rate: float = 0.9,
    learning_rate: float = 0.1,
) -> lightgbm.Booster:
    """A copy whose leaves are fitted again to new rows, as `Booster.refit` cannot do for a custom
    loss. Each keeps `decay_rate` of its value. `learning_rate` is the one that it trained with."""
    if not 0 <= decay_rate <= 1:
        raise ValueError(f"decay_rate must lie between 0 and 1, not {decay_rate}")
    bound = _losses.on_labels(loss, X, y)
    rows, booster = Rows(bound._core), lightgbm.Booster(model_str=booster.model_to_string())
    leaves = np.asarray(booster.predict(X, pred_leaf=True)).reshape(rows.shape[0], -1)
    constants = np.array(rows.best_constant())
    scores, moves = np.zeros(rows.shape), np.zeros(rows.shape, np.float32)
    for tree in range(leaves.shape[1]):
        target, first = tree % rows.shape[1], tree < rows.shape[1]
        if target == 0:
            gradient, hessian = rows.by_leaf(scores + first * constants, moves, tree)
        own = leaves[:, tree]
        sums, counts = (np.bincount(own, part[:, target]) for part in (gradient, hessian))
        values = np.array([booster.get_leaf_output(tree, leaf) for leaf in range(len(counts))])
        for leaf in np.flatnonzero(counts).tolist():
            fresh = first * constants[target] - learning_rate * sums[leaf] / counts[leaf]
            values[leaf] += (1 - decay_rate) * (fresh - values[leaf])
            booster.set_leaf_output(tree, leaf, values[leaf])
        scores[:, target] += values[own]
        moves[:, target] = values[own]
    return booster


def _fit(estimator: Any, loss: BoundLoss, X: Any) -> Any:
    """For `pllf.fit`: the estimator, which must be fresh, with an exact intercept."""
    own = estimator.get_params()
    _require_boosting(own)
    constants = loss._core.constant(None)
    changes = {"objective": Objective(loss, intercept=False), "num_class": len(constants)}
    changes |= {"metric": "None", "feature_pre_filter": False}
    start = np.tile(constants, (len(loss.labels), 1))
    estimator.set_params(**changes).fit(
        X,
        np.nan_to_num(loss.labels[:, 0]),
        init_score=start if len(constants) > 1 else start[:, 0],
        callbacks=keeping(constants, own),
    )
    return estimator.set_params(objective=own["objective"], num_class=1)


def _require_boosting(params: Mapping[str, Any]) -> None:
    if {str(params.get(name)).lower() for name in BOOSTING} & {"rf", "random_forest"}:
        raise ValueError("LightGBM's random forests take no custom loss; use boosting='gbdt'")


def _plain(params: Mapping[str, Any]) -> dict[str, Any]:
    """For one round under a stock objective."""
    rounds = re.compile(r"n(um)?_?(iter|tree|round|boost|estim)|max_iter|early_stop|num_class")
    kept = {name: value for name, value in params.items() if not rounds.match(name)}
    return kept | {"objective": "regression"}


def _build(params: Mapping[str, Any], train_set: Any, valid: list[Any], bound: bool) -> None:
    """A subset or a file shows its labels only once it is built, which training does with the
    right parameters."""
    for data in (train_set, *valid):
        in_memory = data.used_indices is None and np.ndim(data.data) > 0
        if in_memory and field(data, "label") is None and not bound:
            raise ValueError("give each Dataset its label when you make it")
    lightgbm.train(_plain(params), train_set, 1, valid_sets=valid)


def _without_splits(
    constants: list[float], params: Mapping[str, Any], data: Any
) -> lightgbm.Booster:
    """LightGBM fails under a custom objective where its own would give a constant."""
    if len(constants) > 1:
        raise ValueError("no feature can be split; give more rows, or a lower min_data_in_leaf")
    booster = lightgbm.train(_plain(params), data, 1)
    return booster.set_leaf_output(0, 0, constants[0])


def _require_finite(data: Any) -> None:
    """While that can be seen: building a dataset turns NaN into 0, and infinity into 1e38."""
    subset = data.used_indices is not None and not is_built(data)
    for name in ("label", "weight"):
        if (given := field(data.reference if subset else data, name)) is None:
            continue
        values = _arrays.numbers(given, f"the {name}s")
        if not np.isfinite(values[data.used_indices] if subset else values).all():
            raise ValueError(
                f"a {name} is missing or infinite, and LightGBM would read it as a number; "
                "leave out those rows"
            )


def _require_no_link(start: Any) -> None:
    """The new model would add up the old trees as they are."""
    booster = start if isinstance(start, lightgbm.Booster) else lightgbm.Booster(model_file=start)
    model = booster.dump_model(num_iteration=1)
    kind = "rf" if model["average_output"] else model.get("objective", "custom")
    if kind not in _WITHOUT_LINK:
        raise ValueError(
            f'init_model, of the kind "{kind}", transforms the sum of its trees; to go on from it, '
            "give its predictions to the Dataset as init_score"
        )
