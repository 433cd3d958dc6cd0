"""scikit-learn's `cv` and `groups`, as the extension takes them."""

from numbers import Integral
from typing import Any

import numpy as np
from sklearn.model_selection import check_cv

from . import _arrays

Splits = list[tuple[list[int], list[int]]]


def folds_of(cv: Any, X: Any, y: Any, groups: Any) -> tuple[Splits, int]:
    """A splitter's rows, or else none and the number of folds to make, with 0 for the usual."""
    counted = cv is None or isinstance(cv, Integral)
    splitter = None if counted else check_cv(cv)
    if groups is not None and not _takes_groups(splitter):
        raise ValueError("groups needs a splitter that uses them, such as cv=GroupKFold()")
    if splitter is None:
        if cv is not None and cv < 2:
            raise ValueError(f"cv must be 2 or more, not {cv}")
        return [], int(cv or 0)
    splits = splitter.split(X, y, _arrays.in_step(X, groups, "groups"))
    listed = [(_rows(fitted), _rows(judged)) for fitted, judged in splits]
    if not listed:
        raise ValueError("cv gave no folds; a generator of splits serves only once")
    return listed, 0


def _takes_groups(splitter: Any) -> bool:
    """scikit-learn's own splitters say whether they do, and any other is trusted to."""
    if splitter is None:
        return False
    if not type(splitter).__module__.startswith("sklearn."):
        return True
    return bool(splitter.get_metadata_routing().consumes("split", ["groups"]))


def _rows(chosen: Any) -> list[int]:
    array = np.asarray(chosen)
    rows: list[int] = (np.flatnonzero(array) if array.dtype == bool else array).tolist()
    return rows
