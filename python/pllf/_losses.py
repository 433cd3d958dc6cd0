"""Every loss as one value, which each adapter turns into the library's one kind of objective."""

import json
from collections.abc import Iterator, Sequence
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrays, _core
from ._arrays import Doubles
from ._core import Loss
from ._problems import BUILT_IN, Problem, as_problem

NAME_THE_ITEMS = (
    "The problem goes by its items' names, which the framework does not show; give the loss "
    "items=y.columns, or bind it to y with pllf.bind"
)


class DecisionLoss:
    """A loss by its name, such as "spo+", "margin" or "centred", which any adapter takes.

    `problem` is what is decided. `loss` is a piecewise loss for those that apply one. `items` names
    the labels' columns, for a problem that goes by names. The `settings` are the loss's own, and
    those left out follow the labels' spread.
    """

    def __init__(
        self,
        name: str,
        problem: Any = None,
        loss: _arrays.Losses | None = None,
        *,
        items: Sequence[str] | None = None,
        **settings: float,
    ) -> None:
        if wrong := [key for key, value in settings.items() if not isinstance(value, Real)]:
            raise TypeError(f"{wrong[0]} must be a number, not {settings[wrong[0]]!r}")
        if wrong := [key for key, value in settings.items() if not np.isfinite(value)]:
            raise ValueError(f"{wrong[0]} must be finite, not {settings[wrong[0]]}")
        self.name, self.items = name, None if items is None else list(map(str, items))
        self.problem = None if problem is None else as_problem(problem)
        self.losses = [] if loss is None else _arrays.loss_list(loss)
        self.settings = {key: float(value) for key, value in settings.items()}
        self._traits = _core.loss_traits(self.to_json())
        self._solvers: dict[int, _core.Solver] = {}

    def to_json(self) -> str:
        """All but the problem, as `pllf tune --loss FILE` reads it."""
        pieces = (
            {"given": [json.loads(one.to_json()) for one in self.losses]} if self.losses else {}
        )
        return json.dumps({"name": self.name, **pieces, "settings": self.settings})

    @classmethod
    def from_json(
        cls, text: str, problem: Any = None, items: Sequence[str] | None = None
    ) -> "DecisionLoss":
        saved = json.loads(text)
        given = saved.get("given", [])
        pieces = [Loss(**one) for one in (given if isinstance(given, list) else [given])]
        return DecisionLoss(
            saved["name"], problem, pieces or None, items=items, **saved.get("settings", {})
        )

    def __repr__(self) -> str:
        parts = [repr(self.name), *([repr(self.problem)] if self.problem else [])]
        parts += ["loss=..."] if self.losses else []
        parts += [f"{key}={value:.3g}" for key, value in self.settings.items()]
        return f"DecisionLoss({', '.join(parts)})"

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_solvers": {}}

    def _posed(self) -> Problem:
        if self.problem is None and self._traits["needs_problem"]:
            raise ValueError(f"the {self.name} loss needs the problem as its second argument")
        return self.problem or BUILT_IN["Choice"]()

    def _on(
        self,
        labels: Doubles,
        weights: ArrayLike | None = None,
        memory: _core.Memory | None = None,
    ) -> _core.Bound:
        """On the rows of a wide table, of which nothing else is known."""
        width = labels.shape[1]
        if width == 1 and not self._traits["by_item"]:
            raise ValueError(
                f"the {self.name} loss compares a decision's items, but the labels have one "
                "column; give it all their columns, or a long table's groups, with pllf.bind"
            )
        if width not in self._solvers:
            try:
                self._solvers[width] = self._posed()._solver(labels, None, self.items)
            except _core.Error as error:
                if '"y0"' in str(error):
                    raise _core.Error(f"{error}. {NAME_THE_ITEMS}") from None
                raise
        costs = {} if weights is None else {"weights": _arrays.rectangle(weights, "the weights")}
        return _core.bind(self._solvers[width], self.to_json(), labels, [], costs, memory)


class SquaredError(DecisionLoss):
    """Half the square of the residual, with the `value` and `slope` of a `Loss`."""

    def __init__(self) -> None:
        super().__init__("squared")

    def value(self, residual: float) -> float:
        return residual * residual / 2

    def slope(self, residual: float) -> float:
        return residual

    def __repr__(self) -> str:
        return "SquaredError()"


class BoundLoss:
    """A loss on particular rows, from `pllf.bind`."""

    def __init__(self, core: _core.Bound, loss: DecisionLoss, arguments: dict[str, Any]) -> None:
        self._core, self._loss, self._arguments = core, loss, arguments
        self.labels, self._weights = core.labels, core.weights
        self._decision_of = np.array(core.decision_of)
        self._sizes = np.bincount(self._decision_of)

    @property
    def loss(self) -> "AnyLoss":
        """The loss alone, to bind to other rows."""
        return self._loss.losses if self._loss.name == "given" else self._loss

    def batches(self, size: int, seed: int | None = None) -> Iterator[NDArray[np.int64]]:
        """One pass over the rows in random mini-batches of about this many, parting no decision."""
        if size < 1:
            raise ValueError(f"a mini-batch needs 1 row or more, not {size}")
        count = len(self._sizes)
        places = np.random.default_rng(seed).permutation(count)[self._decision_of]
        batch = places // max(1, round(size * count / len(places)))
        order = np.argsort(places, kind="stable")
        cuts = np.flatnonzero(np.diff(batch[order])) + 1
        if size > 1:  # A lone last row would break a batch norm.
            cuts = cuts[cuts < len(order) - 1]
        yield from np.split(order, cuts)

    def _count(self, rows: list[int]) -> float:
        """What a mean over these rows, or all, divides by: the weight of their labels or, for a
        loss that compares items, of their decisions."""
        chosen = rows or slice(None)
        if self._loss._traits["by_item"]:
            shares = (~np.isnan(self.labels[chosen])).sum(axis=1)
        else:
            shares = 1 / self._sizes[self._decision_of[chosen]]
        return float(shares @ self._weights[chosen] if self._weights.size else shares.sum())

    def _part(self, rows: Sequence[int]) -> "BoundLoss":
        """On some of its rows."""
        decisions = self._decision_of[rows]
        if (np.bincount(decisions)[decisions] != self._sizes[decisions]).any():
            raise ValueError("these rows part a decision; give folds that keep each one whole")
        return bind(self._loss, **_arrays.rows_of_each(self._arguments, rows))

    def _fresh(self) -> Self:
        """With nothing remembered from earlier training."""
        return self if not self._arguments else bind(self._loss, **self._arguments)  # type: ignore[return-value]

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        if not self._arguments:  # A search lent it, and its objective ends with the fit.
            return SquaredError, ()
        return _rebound, (self._loss, self._arguments), _evidence(self)

    def __repr__(self) -> str:
        return f"<{self.loss!r} on {len(self.labels)} rows>"


AnyLoss = _arrays.Losses | DecisionLoss | Sequence[SquaredError] | BoundLoss
Normal = list[Loss] | DecisionLoss | BoundLoss


def _evidence(loss: object) -> dict[str, Any]:
    return {name: value for name, value in vars(loss).items() if name in ("gain", "tuning")}


def _rebound(loss: DecisionLoss, arguments: dict[str, Any]) -> BoundLoss:
    return bind(loss, **arguments)


def normal(loss: AnyLoss) -> Normal:
    """One of the three forms that adapters tell apart."""
    if isinstance(loss, Sequence) and loss and all(isinstance(one, SquaredError) for one in loss):
        return SquaredError()
    if isinstance(loss, DecisionLoss | BoundLoss):
        return loss
    return _arrays.loss_list(loss)  # type: ignore[arg-type]


def named(loss: AnyLoss) -> DecisionLoss:
    """As the library's table of losses has it."""
    own = normal(loss)
    if isinstance(own, list):
        return DecisionLoss("given", loss=own)
    return own._loss if isinstance(own, BoundLoss) else own


def bind(
    loss: AnyLoss,
    y: Any,
    known: Any = None,
    *,
    group: Any = None,
    item: Any = None,
    weights: ArrayLike | None = None,
    under: ArrayLike | None = None,
    over: ArrayLike | None = None,
    scale: ArrayLike | None = None,
) -> BoundLoss:
    """The loss on these rows, with all that a framework cannot hold. Any adapter takes the result.

    `y` has the labels, with NaN where one is missing. `known` is a data frame with the columns that
    the problem names. In a long table `group` says which rows form a decision, and `item` what each
    row is; both are arrays or columns of `known`. `weights` and `scale` are per row, and `under`
    and `over` per label.
    """
    own = named(loss)
    rows = {"known": known, "group": group, "item": item}
    costs = {"weights": weights, "under": under, "over": over, "scale": scale}
    rows, costs = ({k: _arrays.in_step(y, v, k) for k, v in one.items()} for one in (rows, costs))
    names = _arrays.target_names(y)
    if names and own.items and list(map(_core.fold, names)) != list(map(_core.fold, own.items)):
        raise ValueError(
            f"the loss is for the columns {own.items}, in that order, but y has {names}"
        )
    labels = _arrays.rectangle(y, "y")
    given = {
        name: _fitted(
            _arrays.in_order(values, names), name, labels.shape, name in ("under", "over")
        )
        for name, values in costs.items()
        if values is not None
    }
    layout = rows
    if own._traits["by_item"] and own.problem is None:
        layout = dict.fromkeys(rows)  # Its rows are independent, so any mini-batch will do.
    elif group is None and labels.shape[1] == 1 and not own._traits["by_item"]:
        raise ValueError(
            f"the {own.name} loss compares a decision's items; give a long table's group"
        )
    solver = own._posed()._solver(labels, names=names or own.items, **layout)
    core = _core.bind(solver, own.to_json(), labels, [], given, None)
    return BoundLoss(core, own, {"y": y, **rows, **costs})


def on_labels(loss: AnyLoss, X: Any, y: Any) -> BoundLoss:
    """For one fit to `X`: the loss bound to `y`, or to its own rows if those are the same."""
    y = _arrays.in_step(X, y, "y")
    if not isinstance(loss, BoundLoss):
        if y is None:
            raise ValueError("give the labels y, or a loss that pllf.bind has bound to them")
        return bind(loss, y)
    own = loss._arguments.get("y")
    if own is None or (paired := _arrays.in_step(X, own, "the bound labels")) is own:
        loss = loss._fresh()
    else:
        loss = loss._part(own.index.get_indexer(paired.index))
    if y is not None and not np.array_equal(_arrays.rectangle(y, "y"), loss.labels, equal_nan=True):
        raise ValueError("the loss is bound to other rows than y; bind it to these with pllf.bind")
    return loss


def _fitted(values: Any, name: str, shape: tuple[int, ...], per_label: bool) -> Doubles:
    array = _arrays.rectangle(values, name) if np.ndim(values) else np.full((shape[0], 1), values)
    if len(array) != shape[0] or array.shape[1] not in (1, shape[1] if per_label else 1):
        raise ValueError(
            f"{name} has the shape {np.shape(values)} and y {shape}; give one for each "
            f"{'label or ' if per_label else ''}row"
        )
    return np.array(np.broadcast_to(array, shape if per_label else array.shape), float, order="C")
