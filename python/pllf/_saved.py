"""A model folder, held in memory."""

import contextlib
import contextvars
import json
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

from . import _arrays, _core, _own_learner
from ._problems import FILE_OPTIONS, Problem


class Saved:
    """A model folder's files in memory, which is also how it pickles."""

    def __init__(self, files: dict[str, bytes], trusted: bool = True) -> None:
        self.files = files
        if any(name.endswith(".xgboost.json") for name in files):
            _arrays.load_xgboost()
        context = contextvars.copy_context()
        context.run(_own_learner.trusted.set, trusted)
        with self.on_disk() as folder:
            self.model = context.run(_core.Model, folder)
        self.layout: dict[str, Any] = json.loads(files["model.json"])["schema"]["layout"]

    @classmethod
    def read(cls, folder: Path, trusted: bool = True) -> Self:
        return cls(_core.read_model(folder), trusted)

    @contextlib.contextmanager
    def on_disk(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory() as folder:
            for name, content in self.files.items():
                Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
                Path(folder, name).write_bytes(content)
            yield Path(folder)

    def problem(self) -> Problem:
        saved = json.loads(self.files["model.json"])["problem"]
        options, settings = self.model.problem, saved.get("set", {})
        kind = options.pop("problem")
        files = {name: saved[name] for name in FILE_OPTIONS if options.pop(name, "")}
        problem = Problem(kind, options.pop("maximize", "") == "true", **options)
        problem._set = settings
        if not self.layout["group"] and any("=" in text for text in options.values()):
            problem._items = self.model.targets
        problem._files = {name: (Path(file).name, self.files[file]) for name, file in files.items()}
        return problem

    def __reduce__(self) -> tuple[type[Self], tuple[dict[str, bytes]]]:
        return type(self), (self.files,)
