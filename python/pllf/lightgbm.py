"""A piecewise linear loss for LightGBM."""

from collections.abc import Mapping
from typing import Any

import lightgbm
import numpy as np

from ._core import Loss
from ._trees import Floats, Labelled


class Objective:
    """For `params["objective"]`, with `metric` for `feval`. It has no intercept: see `train`."""

    def __init__(self, loss: Loss) -> None:
        self.loss = loss

    def __call__(self, predictions: Any, data: lightgbm.Dataset) -> tuple[Floats, Floats]:
        return self._labelled(data).derivatives(predictions)

    def metric(self, predictions: Any, data: lightgbm.Dataset) -> tuple[str, float, bool]:
        """The weighted mean loss."""
        return "pllf", self._labelled(data).mean_loss(predictions), False

    def _labelled(self, data: Any) -> Labelled:
        return Labelled(self.loss, data.get_label(), data.get_weight())


def train(
    loss: Loss,
    params: Mapping[str, Any],
    train_set: lightgbm.Dataset,
    num_boost_round: int = 100,
    **options: Any,
) -> lightgbm.Booster:
    """`lightgbm.train` under the loss, which is also the metric. The booster is a stock one.

    It starts from the best constant, which ends up in the first tree, as LightGBM's own does.
    That is left out if you give an `init_score` or an `init_model`.
    """
    if "objective" in params:
        raise ValueError("the loss is the objective; leave `objective` out of params")
    if params.get("linear_tree") or {"rf", "random_forest"} & {
        params.get(name) for name in ("boosting", "boosting_type", "boost")
    }:
        raise ValueError("linear trees and random forests cannot hold the intercept")
    objective = Objective(loss)
    params = {"metric": "None", **params, "objective": objective}
    others = options.pop("feval", None) or []
    options["feval"] = [objective.metric, *([others] if callable(others) else others)]
    # Asking a dataset for a field must not build it before it has seen the parameters.
    if train_set.init_score is not None or options.get("init_model") is not None:
        return lightgbm.train(params, train_set, num_boost_round, **options)

    def labelled(data: Any) -> Labelled:
        if data.label is None:
            raise ValueError("give each Dataset its label when you make it")
        rows = Labelled(loss, data.label, data.weight)
        if np.isnan(rows.labels).any():
            raise ValueError("LightGBM would read a missing label as 0; leave out those rows")
        return rows

    valid = options.get("valid_sets") or []
    started = [train_set, *([valid] if isinstance(valid, lightgbm.Dataset) else valid)]
    [constant] = labelled(train_set).best_constant()
    before = [data.init_score for data in started]
    try:
        for data in started:
            data.set_init_score(np.full(len(labelled(data).labels), constant))
        booster = lightgbm.train(params, train_set, num_boost_round, **options)
    finally:
        for data, scores in zip(started, before, strict=True):
            data.set_init_score(scores)
            if scores is None and data._handle is not None:  # That call alone leaves ours in place.
                data.set_field("init_score", None)
    first = booster.dump_model(num_iteration=1)["tree_info"][0]
    for leaf in range(first["num_leaves"]):
        booster.set_leaf_output(0, leaf, booster.get_leaf_output(0, leaf) + constant)
    return booster
