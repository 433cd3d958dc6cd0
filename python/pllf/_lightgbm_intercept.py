"""Starts LightGBM's datasets from a constant, and keeps that in the model's first trees."""

import contextlib
import math
import re
from collections.abc import Iterator, Mapping
from typing import Any

import lightgbm
import numpy as np

BOOSTING = ("boosting", "boosting_type", "boost")


def keeping(constants: list[float], params: Mapping[str, Any]) -> list[Any]:
    """The callbacks that keep the intercept in the model."""
    intercept = _AddIntercept(constants)
    dart = any(str(params.get(name)).lower() == "dart" for name in BOOSTING)
    return [intercept, _HideIntercept(intercept)] if dart else [intercept]


def is_built(data: lightgbm.Dataset) -> bool:
    try:
        return data.num_data() >= 0
    except lightgbm.basic.LightGBMError:
        return False


def field(data: lightgbm.Dataset, name: str) -> Any:
    """Without building the dataset, which must first see the parameters."""
    return data.get_field(name) if is_built(data) else getattr(data, name)


def has_scores(data: lightgbm.Dataset) -> bool:
    scores = field(data, "init_score")
    return scores is not None and bool(np.asarray(scores).any())


@contextlib.contextmanager
def starting_from(constants: list[float], datasets: set[lightgbm.Dataset]) -> Iterator[None]:
    own = {data: field(data, "init_score") for data in datasets}
    try:
        for data, scores in own.items():
            start = np.tile(constants, (len(field(data, "label")), 1))
            start += 0 if scores is None else np.reshape(scores, start.shape, order="F")
            data.set_init_score(start if len(constants) > 1 else start[:, 0])
        yield
    finally:
        for data, scores in own.items():
            data.set_init_score(scores)
            if scores is None and is_built(data):  # That call alone leaves ours in place.
                data.set_field("init_score", None)


class _AddIntercept:
    """Puts each constant into its output's first tree, before any other callback sees the model.
    LightGBM's running scores have it already, from the datasets."""

    def __init__(self, constants: list[float]) -> None:
        self.order = -math.inf
        self.constants, self.held = constants, False
        self.leaves: list[int] = []

    def __call__(self, env: Any) -> None:
        if not self.leaves:
            self.leaves = self._count_leaves(env.model.model_to_string())
        self.hold(env.model, True)

    def hold(self, booster: lightgbm.Booster, held: bool) -> None:
        for tree, leaves in enumerate(self.leaves if held != self.held else []):
            change = (held - self.held) * self.constants[tree]
            for leaf in range(leaves):
                booster.set_leaf_output(tree, leaf, booster.get_leaf_output(tree, leaf) + change)
        self.held = held

    @staticmethod
    def _count_leaves(model: str) -> list[int]:
        """From the model's text, which has the settings whatever alias or Dataset gave them."""
        if "\n[linear_tree: 1]\n" in model:
            raise ValueError(
                "linear trees cannot hold the intercept; leave out linear_tree, or start the "
                "Dataset from an init_score of your own"
            )
        if "\n[num_machines: 1]\n" not in model:
            raise ValueError("each machine would fit its own intercept; train on one machine")
        return list(map(int, re.findall(r"^num_leaves=(\d+)$", model, re.MULTILINE)))


class _HideIntercept:
    """Takes it out again for each round of DART, which drops and shrinks whole trees."""

    def __init__(self, intercept: _AddIntercept) -> None:
        self.order, self.before_iteration = math.inf, True
        self.intercept = intercept

    def __call__(self, env: Any) -> None:
        self.intercept.hold(env.model, False)
