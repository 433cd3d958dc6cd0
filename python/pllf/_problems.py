"""The decision problems. Where a number or a node is expected, a column's name gives each
decision its own.

`Choice`, `TopK` and the other built-in classes are made below, from the library's descriptors.
"""

import csv
import inspect
import io
import json
import os
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _core, _modelling
from ._arrays import Doubles

File = str | os.PathLike[str]

_KINDS: dict[str, dict[str, Any]] = {kind["name"]: kind for kind in json.loads(_core.problems)}
FILE_OPTIONS = {
    option["name"]
    for kind in _KINDS.values()
    for option in kind["options"]
    if option["type"] in ("graph", "matrix", "program")
}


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

    _numbered: Mapping[str, str] = MappingProxyType({})
    # A graph or a matrix that was given as data, and is written out once the items are known.
    _edges: Sequence[tuple[object, ...]] = ()
    _covariance: Doubles | None = None
    _program: Any = None  # A modelling library's, of which an MPS file is written in the same way.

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

    def solve(
        self, values: ArrayLike, known: Any = None, *, group: Any = None, item: Any = None
    ) -> Doubles:
        """The best decisions for `values`, [decisions, items] or [items].

        A decision is an amount of each item, followed by a linear program's other variables.
        `known` is a data frame with a row per decision, for the columns that the problem names.
        With `group`, as in `pllf.bind`, the values and the amounts are a long table's column.
        """
        rows = self._rows(values, "values", group)
        flat = _arrays.numbers(values, "values").ndim == 1
        known, group, item = (
            _arrays.in_step(values, one, "the rows") for one in (known, group, item)
        )
        decisions = self._solver(rows, known, _arrays.target_names(values), group, item).solve(rows)
        return decisions.ravel() if group is not None or flat else decisions

    def regret(
        self,
        predicted: ArrayLike,
        true: ArrayLike,
        known: Any = None,
        *,
        group: Any = None,
        item: Any = None,
    ) -> Doubles:
        """Per decision, the cost of acting on `predicted` less the least cost, under `true`."""
        names = _arrays.target_names(true)
        predicted = _arrays.in_order(_arrays.in_step(true, predicted, "predicted"), names)
        ours, theirs = self._rows(predicted, "predicted", group), self._rows(true, "true", group)
        known, group, item = (
            _arrays.in_step(true, one, "the rows") for one in (known, group, item)
        )
        return self._solver(theirs, known, names, group, item).regret(ours, theirs)

    @staticmethod
    def _rows(values: ArrayLike, what: str, group: Any) -> Doubles:
        array = _arrays.numbers(values, what)
        return _arrays.rectangle(np.atleast_2d(array) if group is None else array, what)

    def _take(self, option: str, kind: str, value: Any) -> None:
        """An option that is more than a text."""
        if kind == "settings":
            self._set = {name: _text(own) for name, own in (value or {}).items()}
        elif kind == "program" and not isinstance(value, str | os.PathLike):
            self._program = value
        elif kind == "program" or isinstance(value, str | os.PathLike):
            self._files[option] = (Path(value).name, Path(value).read_bytes())
        elif kind == "matrix":
            self._covariance = _arrays.rectangle(value, f"the {option}").copy()
            self._items = _arrays.column_names(value) if _arrays.is_frame(value) else None
        else:
            if _arrays.is_frame(value):
                value = zip(value["name"], value["from"], value["to"], strict=True)
            self._edges = [tuple(edge) for edge in value]
            if {len(edge) for edge in self._edges} not in ({2}, {3}):
                raise ValueError("every edge must be (from, to), or every edge (name, from, to)")
            if len(self._edges[0]) == 3:
                self._items = list(dict.fromkeys(str(edge[0]) for edge in self._edges))

    def _orders_its_items(self) -> bool:
        """Whether a graph or a matrix names them, in an order that the labels' need not be."""
        return self._items is not None and not self._option_of("program")

    def _option_of(self, kind: str) -> str | None:
        options = _KINDS.get(self._options["problem"], {}).get("options", [])
        return next((option["name"] for option in options if option["type"] == kind), None)

    def _item_names(self, names: list[str] | None, width: int) -> list[str]:
        if names:
            listed = self._option_of("program") and self._items
            if listed and sorted(map(_core.fold, listed)) != sorted(map(_core.fold, names)):
                raise ValueError(f"items is {self._items}, but the values' columns are {names}")
            return names
        if self._items is not None and len(self._items) != width:
            raise ValueError(f"the problem has {len(self._items)} items, but there are {width}")
        return self._items or [f"y{j}" for j in range(width)]

    def _file_contents(self, items: Sequence[str]) -> dict[str, tuple[str, bytes]]:
        files = dict(self._files)
        if (edges := self._edges) and (option := self._option_of("graph")):
            if len(edges[0]) == 2:
                if len(edges) != len(items):
                    raise ValueError(
                        f"there are {len(edges)} unnamed edges for {len(items)} targets"
                    )
                edges = [(item, *edge) for item, edge in zip(items, edges, strict=True)]
            files[option] = (f"{option}.csv", _csv([("name", "from", "to"), *edges]))
        if (matrix := self._covariance) is not None and (option := self._option_of("matrix")):
            names = self._items or items
            if matrix.shape != (len(names), len(names)):
                raise ValueError(f"the {option} is {matrix.shape} for {len(names)} items")
            files[option] = (f"{option}.csv", _csv([names, *matrix.tolist()]))
        if self._program is not None and (option := self._option_of("program")):
            files[option] = ("model.mps", self._program.text(items).encode())
        return files

    def _described(self, items: Sequence[str], long: bool = False) -> _core.Description:
        files = self._file_contents(items)
        options = {**self._options, **({} if long or "0" in items else self._numbered)}
        options |= {option: name for option, (name, _) in files.items()}
        contents = {option: content for option, (_, content) in files.items()}
        return _core.Description(options, self._set, contents, *self._functions)

    def _solver(
        self,
        values: Doubles,
        known: Any,
        names: list[str] | None = None,
        group: Any = None,
        item: Any = None,
    ) -> _core.Solver:
        if known is not None and not _arrays.is_frame(known):
            raise TypeError(f"known must be a data frame, not {type(known).__name__}")
        columns = [] if known is None else _arrays.frame_columns(known)
        roles = ["", ""]
        if group is None:
            if item is not None:
                raise ValueError("item names the rows of a long table, so it needs group")
            items = self._item_names(names, values.shape[1])
        else:
            roles, items = self._long(columns, group, item)
        frame = _arrays.make_frame(columns or [("(none)", np.zeros(1))], "`known`")
        return _core.Solver(self._described(items, group is not None), items, frame, *roles)

    def _long(self, columns: _arrays.Columns, group: Any, item: Any) -> tuple[list[str], list[str]]:
        """The names of the two columns, which are added if they are arrays, and of the items."""
        roles = [_arrays.key_column(columns, group, "(group)")]
        if item is not None:
            roles.append(_arrays.key_column(columns, item, "(item)"))
            return roles, list(dict.fromkeys(map(str, _arrays.column(columns, roles[1]))))
        places = _arrays.places_in_groups(_arrays.column(columns, roles[0]))
        items = self._item_names(None, int(places.max()) + 1)
        return [*roles, _arrays.key_column(columns, np.array(items)[places], "(item)")], items


_FORMS = {
    "per_item": "A number, a column, a list in the targets' order, or a dict by item.",
    "settings": "A dict.",
    "graph": "A file, a frame, or a list of such triples or of (from, to) in the targets' order.",
    "matrix": "A file, a data frame, or an array in the targets' order.",
    "program": "Or a Pyomo or PuLP model. `items` lists them if the targets have no names.",
}


def _make_class(kind: dict[str, Any]) -> type[Problem]:
    def parameter(name: str, default: object = inspect.Parameter.empty) -> inspect.Parameter:
        return inspect.Parameter(name, inspect.Parameter.POSITIONAL_OR_KEYWORD, default=default)

    optional = {"flag": False, "settings": None}
    listed = [parameter("self")]
    for option in kind["options"]:
        listed.append(
            parameter(option["python_name"], optional.get(option["type"], inspect.Parameter.empty))
        )
        if option["type"] == "program":
            listed.append(parameter("items", None))
    signature = inspect.Signature(sorted(listed, key=lambda one: one.default is not one.empty))

    def __init__(self: Problem, *args: Any, **keywords: Any) -> None:
        given = signature.bind(self, *args, **keywords).arguments
        texts, others = {}, []
        for option in kind["options"]:
            name, form, value = option["name"], option["type"], given.get(option["python_name"])
            if form == "flag" and value not in (None, True, False):
                raise TypeError(f"{name} must be True or False, not {value!r}")
            if form in ("number", "per_item"):
                texts[name] = value
            elif form == "node" or (form == "flag" and value):
                texts[name] = str(value) if form == "node" else "true"
            elif form != "flag":
                others.append((name, form, value))
        Problem.__init__(self, kind["name"], texts.pop("maximize", "") == "true", **texts)
        for other in others:
            self._take(*other)
        if given.get("items") is not None:
            self._items = list(given["items"])
        if self._program is not None:
            self._program = _modelling.Program(self._program, given.get("items"))
            self._items = self._program.items

    __init__.__signature__ = signature  # type: ignore[attr-defined]
    lines = [
        f"`{option['python_name']}`: {option['help']}. {_FORMS.get(option['type'], '')}".strip()
        for option in kind["options"]
    ]
    body = {
        "__init__": __init__,
        "__doc__": "\n".join([kind["help"], "", *lines]),
        "__module__": __name__,
    }
    return type(kind["python_name"], (Problem,), body)


BUILT_IN: dict[str, Callable[..., Problem]] = {
    kind["python_name"]: _make_class(kind) for kind in _KINDS.values()
}
globals().update(BUILT_IN)  # Where pickle looks for them.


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
        with _one_at_a_time:  # Fits that run side by side each have a problem of their own.
            return _arrays.numbers(self.function(*arguments), "the solver's decision")


_one_at_a_time = threading.RLock()


def as_problem(given: Any) -> Problem:
    """One of pllf's, from that or from a model of PyEPO, Pyomo or PuLP."""
    if isinstance(given, Problem):
        return given
    if _modelling.library_of(given) == "pyepo":
        solve = _modelling.PyEPOSolver(given)
        return CustomProblem(solve, solve.maximize)
    if _modelling.library_of(given):
        return BUILT_IN["LinearProgram"](given)
    raise TypeError(
        "problem must be one of pllf's, such as pllf.Choice(), or a model of PyEPO, Pyomo or PuLP, "
        f"not {given!r}"
    )
