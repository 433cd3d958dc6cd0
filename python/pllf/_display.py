"""What a search shows in a terminal or a notebook."""

import html
import os
import sys
from pathlib import Path
from typing import Any


def _notebook_display() -> Any:
    """IPython's `display` module, if this is a notebook's kernel."""
    ipython = sys.modules.get("IPython")
    shell = ipython and ipython.get_ipython()
    return ipython.display if ipython and hasattr(shell, "kernel") else None


class Progress:
    """A bar that redraws itself on a terminal or in a notebook, and plain lines anywhere else."""

    def __init__(self, wanted: bool | None) -> None:
        if wanted not in (None, True, False):
            raise TypeError(f"progress must be True, False or None, not {wanted!r}")
        self._notebook = _notebook_display()
        self.bar = self._notebook is not None or bool(sys.stderr and sys.stderr.isatty())
        self.wanted = self.bar if wanted is None else wanted
        self._drawn: Any = None

    def show(self, done: float, line: str) -> None:
        if self._notebook is not None:
            words = html.escape(line.rpartition("] ")[2])
            forms = {
                "text/plain": line,
                "text/html": f'<progress value="{done:.2f}"></progress> {words}',
            }
            if self._drawn is None:
                self._drawn = self._notebook.display(forms, raw=True, display_id=True)
            else:
                self._drawn.update(forms, raw=True)
            return
        print(f"\r{line}\033[K" if self.bar else f"{line}\n", end="", file=sys.stderr, flush=True)
        self._drawn = self.bar or None

    def close(self) -> None:
        if self._drawn is True:
            print("\r\033[K", end="", file=sys.stderr, flush=True)
        elif self._drawn is not None:
            self._drawn.update({"text/plain": "", "text/html": ""}, raw=True)


class Report:
    """One page of HTML that needs no other file. A notebook shows it in place."""

    def __init__(self, page: str) -> None:
        self.html = page

    def save(self, file: str | os.PathLike[str]) -> None:
        Path(file).write_text(self.html, encoding="utf-8")

    def _repr_html_(self) -> str:
        """In a frame, so that its styles stay its own."""
        return (
            '<iframe title="pllf report" sandbox style="width: 100%; height: 44rem; border: 0" '
            f'srcdoc="{html.escape(self.html)}"></iframe>'
        )

    def __repr__(self) -> str:
        return "<pllf report: show it in a notebook, or save it with .save('report.html')>"
