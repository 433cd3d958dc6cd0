"""Problems that users have written with PyEPO, Pyomo or PuLP. None of those is imported first."""

import re
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from . import _core
from ._arrays import Doubles

_MODELS = {
    ("pyepo", "optModel"): "pyepo",
    ("pyomo", "Model"): "pyomo",
    ("pulp", "LpProblem"): "pulp",
}


def library_of(model: object) -> str | None:
    kinds = ((kind.__module__.partition(".")[0], kind.__name__) for kind in type(model).__mro__)
    return next((_MODELS[kind] for kind in kinds if kind in _MODELS), None)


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
        by_name = isinstance(items, Mapping) and all(isinstance(key, str) for key in items)
        listed = [] if items is None else items.values() if hasattr(items, "values") else items
        self._variables = [getattr(one, "name", one) for one in listed]
        self._labels = list(items) if by_name else self._variables
        self.items = self._labels if by_name else None
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "model.mps")
            self._tokens = writers[library](model, set(self._variables), file)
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
        names = {self._tokens[variable]: item for variable, item in zip(own, items, strict=True)}
        others = set(self._tokens.values()) - set(names)
        names |= {token: f"{token}_" for token in others.intersection(items)}
        return re.sub(r"(?<= )\S+", lambda word: names.get(word[0], word[0]), self._text)


# Each writes a copy whose objective has the wanted variables, since a writer drops those that
# nothing uses. It returns the variables' names in the file, by their own names.


def _write_pyomo(model: Any, wanted: set[str], file: Path) -> dict[str, str]:
    from pyomo import environ

    model = model.clone()
    objectives = list(model.component_data_objects(environ.Objective, active=True))
    if len(objectives) != 1:
        raise ValueError(
            f"the model has {len(objectives)} objectives; give it one, for its sense and any costs "
            "that are known"
        )
    variables = list(model.component_data_objects(environ.Var))
    objectives[0].expr += sum(0.123456789 * one for one in variables if one.name in wanted)
    _, key = model.write(str(file), io_options={"symbolic_solver_labels": True})
    tokens = model.solutions.symbol_map[key].byObject
    return {one.name: tokens[id(one)] for one in variables if id(one) in tokens}


def _write_pulp(model: Any, wanted: set[str], file: Path) -> dict[str, str]:
    del wanted  # It writes every variable that it has been shown.
    model = model.deepcopy()
    model.writeMPS(str(file))
    return {one.name: one.name for one in model.variables()}
