"""Problems that users have written with PyEPO, Pyomo or PuLP. None of those is imported first."""

import re
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from . import _core
from ._arrays import Doubles

_MODELS = {
    ("pyepo", "optModel"): "pyepo",
    ("pyomo", "Model"): "pyomo",
    ("pulp", "LpProblem"): "pulp",
}


def by_class(model: object, known: dict[tuple[str, str], str]) -> str | None:
    """The entry for the package and name of its class or a base, so that nothing is imported."""
    kinds = ((kind.__module__.partition(".")[0], kind.__name__) for kind in type(model).__mro__)
    return next((known[kind] for kind in kinds if kind in known), None)


def library_of(model: object) -> str | None:
    return by_class(model, _MODELS)


class PyEPOSolver:
    """An `optModel` as the function of a `CustomProblem`."""

    def __init__(self, model: Any) -> None:
        if getattr(model, "c_pred_index", None) is not None:
            raise ValueError(
                "this optModel has costs that are not predicted; write it as a LinearProgram"
            )
        self.model = model
        self.maximize = int(getattr(model.modelSense, "value", model.modelSense)) < 0

    def __call__(self, values: Doubles) -> Any:
        self.model.setObj(values)
        return self.model.solve()[0]


class Program:
    """A Pyomo or PuLP model as the text of an MPS file, which is solved as any other program is.

    `items` has the variables whose costs are predicted: a list in the labels' order, a dict by the
    labels' names, or an indexed variable. Without it the labels must be named as the variables are.
    """

    def __init__(self, model: Any, items: Any) -> None:
        writers = {"pyomo": _write_pyomo, "pulp": _write_pulp}
        if (library := library_of(model)) not in writers:
            raise TypeError(f"expected a file, or a model of Pyomo or PuLP, not {model!r}")
        by_name = hasattr(items, "keys") and all(isinstance(key, str) for key in items)
        listed = [] if items is None else items.values() if hasattr(items, "values") else items
        wanted = {getattr(one, "name", one): one for one in listed}
        self._variables = list(wanted)
        self._labels = list(items) if by_name else self._variables
        self.items = self._labels if by_name else None
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "model.mps")
            self._tokens, self._rows = writers[library](model, wanted, file)
            self._text = file.read_text()

    def text(self, items: Sequence[str]) -> str:
        """With each predicted variable named as its item."""
        variables = dict(zip(map(_core.fold, self._labels), self._variables, strict=True))
        own = [variables.get(_core.fold(item), item) for item in items]
        if self._variables and self.items is None and set(own) != set(self._variables):
            if len(items) != len(self._variables) or set(own) & set(self._variables):
                raise ValueError(f"the labels are {list(items)}, but the items {self._variables}")
            own = self._variables
        if unknown := [name for name in own if name not in self._tokens]:
            raise ValueError(
                f'the model has no variable "{unknown[0]}" in its objective or constraints; list '
                "the predicted ones, as in pllf.LinearProgram(model, items=[...])"
            )
        if spaced := [item for item in items if len(item.split()) != 1]:
            raise ValueError(f'the item "{spaced[0]}" names a variable, so it can have no spaces')
        # The file has made-up names, which nothing else in it can be mistaken for.
        names = {
            token: re.sub(r"\s", "_", name)
            for name, token in [*self._tokens.items(), *self._rows.items()]
        }
        names = {token: name + "_" * (name in items) for token, name in names.items()}
        names |= {self._tokens[variable]: item for variable, item in zip(own, items, strict=True)}
        return re.sub(r"(?<= )\S+", lambda word: names.get(word[0], word[0]), self._text)


# Each writes a copy whose objective has the wanted variables, since a writer drops those that
# nothing uses. It returns the names in the file of the variables and of the rows, by their own.
Tokens = tuple[dict[str, str], dict[str, str]]
_PLACEHOLDER = 0.123456789  # A predicted cost, which no known one is likely to cancel.


def _write_pyomo(model: Any, wanted: dict[str, Any], file: Path) -> Tokens:
    from pyomo import environ

    model = model.clone()
    objectives = list(model.component_data_objects(environ.Objective, active=True))
    if len(objectives) != 1:
        raise ValueError(
            f"the model has {len(objectives)} objectives; give it one, for its sense and any costs "
            "that are known"
        )
    variables = list(model.component_data_objects(environ.Var))
    for one in variables:
        if one.fixed and one.name in wanted:  # The writer would turn it into a number.
            one.bounds, one.fixed = (one.value, one.value), False
    objectives[0].expr += sum(_PLACEHOLDER * one for one in variables if one.name in wanted)
    symbols = model.solutions.symbol_map[model.write(str(file))[1]]
    rows = {one.name: token for token, one in symbols.aliases.items() if token.startswith("c_")}
    return {v.name: symbols.byObject[id(v)] for v in variables if id(v) in symbols.byObject}, rows


def _write_pulp(model: Any, wanted: dict[str, Any], file: Path) -> Tokens:
    model = model.deepcopy()
    own = {one.name: one for one in model.variables()}
    terms = [
        own.get(name, one)
        for name, one in wanted.items()
        if name in own or not isinstance(one, str)
    ]
    if terms:
        known = 0 if model.objective is None else model.objective
        model.setObjective(sum(_PLACEHOLDER * one for one in terms) + known)
    written = model.writeMPS(str(file), rename=True)
    if isinstance(written[1], dict):
        variables, rows = written[1:3]
    else:  # From PuLP 4 on.
        variables = dict(zip(written[3], written[0], strict=True))
        rows = dict(zip((one.name for one in model.constraints()), written[1], strict=True))
    if dummy := variables.pop("__dummy", None):  # What PuLP puts into an empty objective.
        file.write_text(re.sub(rf"(?m)^.* {dummy} .*\n", "", file.read_text()))
    return variables, rows
