"""The decision problems. Where a number or a node is expected, a column's name gives each
decision its own."""

import contextlib
import csv
import io
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _core
from ._arrays import Doubles

File = str | os.PathLike[str]
Setting = float | str
PerItem = Setting | Iterable[Setting] | Mapping[str, Setting]


def _text(value: object) -> str:
    if isinstance(value, str):
        return value
    if hasattr(value, "items"):
        return ",".join(f"{item}={_text(own)}" for item, own in value.items())
    if isinstance(value, Iterable):
        return ",".join(map(_text, value))
    return repr(float(value))  # type: ignore[arg-type]


def _csv(rows: Iterable[Iterable[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()


class Problem:
    """What is decided. It holds the contents of its files, so it can travel to other machines."""

    _numbered: Mapping[str, str] = MappingProxyType({})  # A pickle of 0.1.0 has none.

    def __init__(self, kind: str, maximize: bool = False, **options: object) -> None:
        self._options = {"problem": kind, **{name: _text(v) for name, v in options.items()}}
        if maximize not in (True, False):
            raise TypeError(f"maximize must be True or False, not {maximize!r}")
        if maximize:
            self._options["maximize"] = "true"
        # Values by the keys 0, 1, ... go by position, unless those are the items' names.
        self._numbered = {
            name: _text([own for _, own in value.items()])
            for name, value in options.items()
            if hasattr(value, "items") and all(key == k for k, (key, _) in enumerate(value.items()))
        }
        self._set: dict[str, str] = {}
        self._files: dict[str, tuple[str, bytes]] = {}
        self._items: list[str] | None = None
        self._functions: tuple[object, object] = (None, None)

    def __repr__(self) -> str:
        shown = (
            f"{name}={value}"
            for name, value in {**self._options, **self._numbered}.items()
            if name != "problem" or type(self) is Problem
        )
        return f"{type(self).__name__}({', '.join(shown)})"

    def solve(self, values: ArrayLike, known: Any = None) -> Doubles:
        """The best decisions for `values`, [decisions, items] or [items].

        A decision is an amount of each item, followed by a linear program's other variables.
        `known` is a data frame with a row per decision, for the columns that the problem names.
        """
        decisions = self._solver(values, known).solve(self._rows(values, "values"), [])
        return decisions[0] if np.ndim(values) == 1 else decisions

    def regret(self, predicted: ArrayLike, true: ArrayLike, known: Any = None) -> Doubles:
        """Per decision, the cost of acting on `predicted` less the least cost, under `true`."""
        predicted = _arrays.in_step(true, predicted, "predicted")
        predicted = _arrays.in_order(predicted, _arrays.target_names(true))
        ours, theirs = self._rows(predicted, "predicted"), self._rows(true, "true")
        return self._solver(true, known).regret(ours, theirs, [])

    @staticmethod
    def _rows(values: ArrayLike, what: str) -> Doubles:
        return _arrays.rectangle(np.atleast_2d(_arrays.numbers(values, what)), what)

    def _read(self, option: str, file: File) -> None:
        self._files[option] = (Path(file).name, Path(file).read_bytes())

    def _item_names(self, values: Any, width: int) -> list[str]:
        if names := _arrays.target_names(values):
            return names
        if self._items is not None and len(self._items) != width:
            raise ValueError(f"the problem has {len(self._items)} items, but there are {width}")
        return self._items or [f"y{j}" for j in range(width)]

    def _file_contents(self, items: Sequence[str]) -> dict[str, tuple[str, bytes]]:
        return self._files

    @contextlib.contextmanager
    def _described(self, items: Sequence[str], long: bool = False) -> Iterator[_core.Description]:
        with contextlib.ExitStack() as stack:
            options = {**self._options, **({} if long or "0" in items else self._numbered)}
            for option, (name, content) in self._file_contents(items).items():
                file = Path(stack.enter_context(tempfile.TemporaryDirectory())) / name
                file.write_bytes(content)
                options[option] = str(file)
            yield _core.Description(options, self._set, *self._functions)

    def _solver(self, values: Any, known: Any) -> _core.Solver:
        items = self._item_names(values, np.shape(values)[-1] if np.ndim(values) else 1)
        if known is not None and not _arrays.is_frame(known):
            raise TypeError(f"known must be a data frame, not {type(known).__name__}")
        known = _arrays.in_step(values, known, "known")
        columns = [("(none)", np.zeros(1))] if known is None else _arrays.frame_columns(known)
        with self._described(items) as description:
            return _core.Solver(description, items, _arrays.make_frame(columns, "`known`"))


class Choice(Problem):
    """Takes the cheapest item. A single target is the first option's cost less the second's."""

    def __init__(self, maximize: bool = False) -> None:
        super().__init__("choice", maximize)


class TopK(Problem):
    """Takes the k cheapest items."""

    def __init__(self, k: int | str, maximize: bool = False) -> None:
        super().__init__("top-k", maximize, k=k)


class Knapsack(Problem):
    """Takes the items of most value whose weights fit the capacity."""

    def __init__(self, weights: PerItem, capacity: Setting) -> None:
        super().__init__("knapsack", weights=weights, capacity=capacity)


class Newsvendor(Problem):
    """Orders a quantity of each item, with a cost per unit too few and per unit too many."""

    def __init__(self, underage: PerItem, overage: PerItem) -> None:
        super().__init__("newsvendor", underage=underage, overage=overage)


class ShortestPath(Problem):
    """Takes the cheapest path.

    `graph` is a file or data frame of `name,from,to`, or a list of those triples, or of
    `(from, to)` in the order of the targets.
    """

    def __init__(self, graph: Any, origin: object, destination: object) -> None:
        super().__init__("shortest-path", **{"from": str(origin), "to": str(destination)})  # type: ignore[arg-type]
        self._edges: list[tuple[object, ...]] = []
        if isinstance(graph, str | os.PathLike):
            self._read("graph", graph)
            return
        if _arrays.is_frame(graph):
            graph = zip(graph["name"], graph["from"], graph["to"], strict=True)
        self._edges = [tuple(edge) for edge in graph]
        if {len(edge) for edge in self._edges} not in ({2}, {3}):
            raise ValueError("every edge must be (from, to), or every edge (name, from, to)")
        if len(self._edges[0]) == 3:
            self._items = list(dict.fromkeys(str(edge[0]) for edge in self._edges))

    def _file_contents(self, items: Sequence[str]) -> dict[str, tuple[str, bytes]]:
        edges = self._edges
        if edges and self._items is None:
            if len(edges) != len(items):
                raise ValueError(f"there are {len(edges)} unnamed edges for {len(items)} targets")
            edges = [(item, *edge) for item, edge in zip(items, edges, strict=True)]
        return self._files or {"graph": ("graph.csv", _csv([("name", "from", "to"), *edges]))}


class Portfolio(Problem):
    """Long-only weights of most return that sum to at most 1, with a deviation of at most `risk`.

    `covariance` is a file or data frame with the items as its header, or an array in the order of
    the targets.
    """

    def __init__(self, covariance: Any, risk: Setting) -> None:
        super().__init__("portfolio", risk=risk)
        if isinstance(covariance, str | os.PathLike):
            self._read("covariance", covariance)
            return
        self._covariance = _arrays.rectangle(covariance, "the covariance").copy()
        if _arrays.is_frame(covariance):
            self._items = _arrays.column_names(covariance)

    def _file_contents(self, items: Sequence[str]) -> dict[str, tuple[str, bytes]]:
        if self._files:
            return self._files
        names = self._items or items
        if self._covariance.shape != (len(names), len(names)):
            raise ValueError(f"the covariance is {self._covariance.shape} for {len(names)} items")
        return {"covariance": ("covariance.csv", _csv([names, *self._covariance.tolist()]))}


class LinearProgram(Problem):
    """Any LP or MIP in an `.lp` or `.mps` file.

    The targets' names, or else `items`, are the variables whose objective coefficients are
    predicted. `set` gives, by name, a row's right-hand side or a variable's fixed value.
    """

    def __init__(
        self,
        file: File,
        items: Sequence[str] | None = None,
        set: Mapping[str, Setting] | None = None,
    ) -> None:
        super().__init__("lp")
        self._read("lp", file)
        self._items = None if items is None else list(items)
        self._set = {name: _text(value) for name, value in (set or {}).items()}

    def _item_names(self, values: Any, width: int) -> list[str]:
        names = super()._item_names(values, width)
        if sorted(map(_core.fold, self._items or names)) != sorted(map(_core.fold, names)):
            raise ValueError(f"items is {self._items}, but the values' columns are {names}")
        return names


class CustomProblem(Problem):
    """Your own solver, which is called one decision at a time.

    `solve(values)` returns the best amount of each item. `cost(values, decision)` is needed only
    where that is not their dot product. If `known` lists columns, both get an array of the
    decision's values in them as a last argument.
    """

    def __init__(
        self,
        solve: Callable[..., ArrayLike],
        maximize: bool = False,
        cost: Callable[..., float] | None = None,
        known: Sequence[str] = (),
    ) -> None:
        if not callable(solve) or not (cost is None or callable(cost)):
            raise TypeError("solve and cost must be functions")
        names = [known] if isinstance(known, str) else known
        super().__init__("custom", maximize, **{f"known{k}": name for k, name in enumerate(names)})
        self._functions = (_AsDoubles(solve), cost)


class _AsDoubles:
    def __init__(self, function: Callable[..., ArrayLike]) -> None:
        self.function = function

    def __call__(self, *arguments: Doubles) -> Doubles:
        return _arrays.numbers(self.function(*arguments), "the solver's decision")
