"""A search's fits, on a `concurrent.futures` executor."""

import json
import threading
import uuid
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from . import _arrays, _core, _own_learner
from ._arrays import Doubles
from ._problems import Problem

Result = tuple[Doubles, Doubles]


@dataclass(frozen=True)
class Inputs:
    """All that a search is made of, in a form that pickles."""

    columns: _arrays.Columns
    problem: Problem
    items: list[str]
    long: bool
    options: dict[str, Any]
    folds: list[tuple[list[int], list[int]]]
    models: dict[str, Any] = field(init=False)  # The user's own.

    def __post_init__(self) -> None:
        keys = [own["key"] for own in self.options.get("own_learners", [])]
        object.__setattr__(self, "models", {key: _own_learner.unfitted(key) for key in keys})

    def training(self, recipe: Path | None = None) -> _core.Training:
        _own_learner.adopt(self.models)
        spelling = (self.options.get(name) or "" for name in ("decimal", "date_format"))
        frame = _arrays.make_frame(self.columns, "the data", *spelling)
        problem = self.problem._described(self.items, self.long)
        return _core.Training(frame, problem, json.dumps(self.options), self.folds, recipe)


# A worker process keeps its latest searches, so that their folds are prepared once.
_KEPT = 2
_searches: dict[str, _core.Training] = {}
_preparing = threading.Lock()


def run_job(token: str, job: str, inputs: Inputs | None) -> Result | None:
    """None if this worker has yet to be sent the inputs."""
    with _preparing:
        if token not in _searches:
            if inputs is None:
                return None
            _arrays.load_xgboost()
            _searches[token] = inputs.training()
            for old in list(_searches)[:-_KEPT]:
                del _searches[old]
        search = _searches[token]
    return search.run_job(job)


class Dispatcher:
    def __init__(self, executor: Executor, inputs: Inputs) -> None:
        self._executor, self._inputs, self._token = executor, inputs, uuid.uuid4().hex

    def __call__(
        self,
        jobs: list[str],
        accept: Callable[[int, Doubles, Doubles], None],
        stopped: Callable[[], bool],
    ) -> None:
        pending: dict[Future[Any], int] = {}

        def submit(position: int, inputs: Inputs | None) -> None:
            pending[self._executor.submit(run_job, self._token, jobs[position], inputs)] = position

        try:
            for position in range(0 if stopped() else len(jobs)):
                submit(position, None)
            while pending and not stopped():
                for future in wait(pending, timeout=0.1, return_when=FIRST_COMPLETED).done:
                    position = pending.pop(future)
                    if (result := future.result()) is None:
                        submit(position, self._inputs)
                    else:
                        accept(position, *result)
        finally:
            for future in pending:
                future.cancel()

    def close(self) -> None:
        """Frees what an executor of threads has left in this process."""
        _searches.pop(self._token, None)
