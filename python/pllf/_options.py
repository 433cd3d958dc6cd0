"""The estimator's parameters, which follow from the library's table of options."""

import json
import os
from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from . import _core, _losses, _own_learner

OPTIONS: dict[str, dict[str, Any]] = {one["python_name"]: one for one in json.loads(_core.options)}


def _default(option: Mapping[str, Any]) -> object:
    return (
        () if option["type"] == "names" else None if option["default"] == "" else option["default"]
    )


# The two that scikit-learn's conventions give a default of their own.
DEFAULTS = {name: _default(one) for name, one in OPTIONS.items()} | {
    "n_jobs": None,
    "random_state": 0,
}


def job_options(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """As the library takes them. `cv` must already be a number, or None."""
    given = dict(parameters)
    options: dict[str, Any] = {}
    given["n_jobs"] = threads(given.get("n_jobs"))
    if not (isinstance(seed := given.get("random_state", 0), Integral) and int(seed) >= 0):
        given["random_state"] = check_random_state(seed).randint(2**31)
    if not isinstance(loss := given.get("loss", "auto"), str | os.PathLike):
        options["given_loss"] = json.loads(_losses.named(loss).to_json())
        del given["loss"]
    if (models := given.get("model")) is not None and not isinstance(models, str):
        models = models if isinstance(models, list | tuple) else [models]
        names = [one for one in models if isinstance(one, str)]
        if len(names) > 1 or len(names) == len(models):
            raise TypeError(f"model takes one name, beside any models of your own, not {models!r}")
        own = [_own_learner.describe(one) for one in models if not isinstance(one, str)]
        options |= {"own_learners": own, "own_beside": bool(names)}
        given["model"] = names[0] if names else None
    for name, value in given.items():
        if name in OPTIONS and value is not None:
            options[OPTIONS[name]["name"]] = _converted(name, OPTIONS[name]["type"], value)
    return options


def threads(n_jobs: object) -> int:
    """0 for every core. As in scikit-learn, -2 is all but one."""
    if not (n_jobs is None or isinstance(n_jobs, Integral)):
        raise TypeError(f"n_jobs must be a number, not {n_jobs!r}")
    count = int(n_jobs or 0)
    return count if count >= 0 else max(len(os.sched_getaffinity(0)) + 1 + count, 1)


def _converted(name: str, kind: str, value: Any) -> str | Sequence[str] | float:
    if kind == "names":
        return [value] if isinstance(value, str) else [str(one) for one in value]
    if kind == "text":
        if np.ndim(value) != 0:
            raise TypeError(f"{name} takes one name, not {value!r}")
        return str(value)
    if kind == "flag":
        if value not in (True, False):
            raise TypeError(f"{name} must be True or False, not {value!r}")
        return bool(value)
    if not isinstance(value, Integral if kind == "count" else Real):
        raise TypeError(f"{name} must be a number, not {value!r}")
    if not 0 <= float(value) < np.inf:
        raise ValueError(f"{name} must be finite and 0 or more, not {value}")
    return int(value) if isinstance(value, Integral) else float(value)
