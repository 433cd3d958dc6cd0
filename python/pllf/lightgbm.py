"""A piecewise linear loss for LightGBM."""

import contextlib
import math
import re
import weakref
from collections.abc import Iterator, Mapping
from typing import Any

import lightgbm
import numpy as np

from . import _arrays
from ._core import Loss
from ._trees import Floats, Labelled

_OBJECTIVE = ("objective", "objective_type", "app", "application", "loss")
_METRIC = ("metric", "metrics", "metric_types")
_BOOSTING = ("boosting", "boosting_type", "boost")
_WITHOUT_LINK = ("custom", "regression", "regression_l1", "huber", "fair", "quantile", "mape")


class Objective:
    """For `params["objective"]`, with `metric` for `feval`. It has no intercept: see `train`."""

    def __init__(self, loss: Loss) -> None:
        self.loss = loss
        # Per Dataset, since the folds of `lightgbm.cv` share one objective.
        self._last: weakref.WeakKeyDictionary[lightgbm.Dataset, _arrays.Doubles]
        self._last = weakref.WeakKeyDictionary()

    def __call__(self, predictions: Any, data: lightgbm.Dataset) -> tuple[Floats, Floats]:
        now = np.array(predictions, np.float64)  # LightGBM reuses its array.
        moves = (now - self._last.get(data, now)).astype(np.float32)
        self._last[data] = now
        return self._labelled(data).derivatives_by_leaf(now, moves)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.loss,)

    def metric(self, predictions: Any, data: lightgbm.Dataset) -> tuple[str, float, bool]:
        """The weighted mean loss."""
        return "pllf", self._labelled(data).mean_loss(predictions), False

    def _labelled(self, data: Any) -> Labelled:
        rows = Labelled(self.loss, data.get_label(), data.get_weight())
        if len(rows.losses) > 1:
            raise ValueError("LightGBM fits one target; give it one loss")
        return rows


def train(
    loss: Loss,
    params: Mapping[str, Any],
    train_set: lightgbm.Dataset,
    num_boost_round: int = 100,
    **options: Any,
) -> lightgbm.Booster:
    """`lightgbm.train` under the loss, which is also the metric. The booster is a stock one.

    It starts from the best constant, which is kept in the first tree, as LightGBM's own is. That
    is left out if you give an `init_score`, an `init_model` or `boost_from_average=False`.
    """
    if named := [name for name in _OBJECTIVE if name in params]:
        raise ValueError(f"the loss is the objective; leave `{named[0]}` out of params")
    boosting = {str(params.get(name)).lower() for name in _BOOSTING}
    if boosting & {"rf", "random_forest"}:
        raise ValueError("LightGBM's random forests take no custom loss; use boosting='gbdt'")
    objective = Objective(loss)
    params = {**params, "objective": objective}
    if not any(name in params for name in _METRIC):
        params["metric"] = "None"
    others = options.pop("feval", None) or []
    options["feval"] = [objective.metric, *([others] if callable(others) else others)]

    valid = options.get("valid_sets") or []
    datasets = {train_set, *([valid] if isinstance(valid, lightgbm.Dataset) else valid)}
    for data in datasets:
        _require_finite(data)
    if (start := options.get("init_model")) is not None:
        _require_no_link(start)
        return lightgbm.train(params, train_set, num_boost_round, **options)

    with contextlib.ExitStack() as stack:
        wanted = str(params.get("boost_from_average")).lower() not in ("false", "-")
        if wanted and _field(train_set, "init_score") is None:
            rows = Labelled(loss, _labels(train_set), _field(train_set, "weight"))
            intercept = _AddIntercept(*rows.best_constant())
            hiding = [_HideIntercept(intercept)] if "dart" in boosting else []
            options["callbacks"] = [*(options.get("callbacks") or []), intercept, *hiding]
            stack.enter_context(_starting_from(intercept.constant, datasets))
        started = [data for data in datasets if _has_scores(data)]
        booster = lightgbm.train(params, train_set, num_boost_round, **options)
        if not all(map(_has_scores, started)):
            raise ValueError(
                "a Dataset was last used with an init_model, so LightGBM has erased its starting "
                "scores; make a new Dataset"
            )
    return booster


def _is_built(data: lightgbm.Dataset) -> bool:
    try:
        return data.num_data() >= 0
    except lightgbm.basic.LightGBMError:
        return False


def _field(data: lightgbm.Dataset, name: str) -> Any:
    """Without building the dataset, which must first see the parameters."""
    return data.get_field(name) if _is_built(data) else getattr(data, name)


def _has_scores(data: lightgbm.Dataset) -> bool:
    scores = _field(data, "init_score")
    return scores is not None and bool(np.asarray(scores).any())


def _labels(data: lightgbm.Dataset) -> Any:
    if (labels := _field(data, "label")) is None:
        raise ValueError("give each Dataset its label when you make it")
    return labels


def _require_finite(data: Any) -> None:
    """While that can be seen: building a dataset turns NaN into 0, and infinity into 1e38."""
    subset = data.used_indices is not None and not _is_built(data)
    for name in ("label", "weight"):
        if (given := _field(data.reference if subset else data, name)) is None:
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


@contextlib.contextmanager
def _starting_from(constant: float, datasets: set[lightgbm.Dataset]) -> Iterator[None]:
    own = {data: _field(data, "init_score") for data in datasets}
    try:
        for data, scores in own.items():
            base = np.zeros(len(_labels(data))) if scores is None else np.asarray(scores, float)
            data.set_init_score(base + constant)
        yield
    finally:
        for data, scores in own.items():
            data.set_init_score(scores)
            if scores is None and _is_built(data):  # That call alone leaves ours in place.
                data.set_field("init_score", None)


class _AddIntercept:
    """Puts the constant into the first tree, before any other callback sees the model. LightGBM's
    running scores have it already, from the datasets."""

    def __init__(self, constant: float) -> None:
        self.order = -math.inf
        self.constant, self.leaves, self.held = constant, 0, False

    def __call__(self, env: Any) -> None:
        if not self.leaves:
            self.leaves = self._count_leaves(env.model.model_to_string())
        self.hold(env.model, True)

    def hold(self, booster: lightgbm.Booster, held: bool) -> None:
        change = (held - self.held) * self.constant
        for leaf in range(self.leaves if change else 0):
            booster.set_leaf_output(0, leaf, booster.get_leaf_output(0, leaf) + change)
        self.held = held

    @staticmethod
    def _count_leaves(model: str) -> int:
        """From the model's text, which has the settings whatever alias or Dataset gave them."""
        if "\n[linear_tree: 1]\n" in model:
            raise ValueError(
                "linear trees cannot hold the intercept; leave out linear_tree, or start the "
                "Dataset from an init_score of your own"
            )
        if "\n[num_machines: 1]\n" not in model:
            raise ValueError("each machine would fit its own intercept; train on one machine")
        return int(re.findall(r"^num_leaves=(\d+)$", model, re.MULTILINE)[0])


class _HideIntercept:
    """Takes it out again for each round of DART, which drops and shrinks whole trees."""

    def __init__(self, intercept: _AddIntercept) -> None:
        self.order, self.before_iteration = math.inf, True
        self.intercept = intercept

    def __call__(self, env: Any) -> None:
        self.intercept.hold(env.model, False)
