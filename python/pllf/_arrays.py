"""Arrays and data frames, as the extension takes them."""

import contextlib
import functools
import importlib.util
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._core import Loss

Doubles = NDArray[np.float64]
Columns = list[tuple[str, Any]]
Losses = Loss | Sequence[Loss]


def is_frame(table: object) -> bool:
    return hasattr(table, "columns") and not isinstance(table, np.ndarray)


def column_names(table: Any) -> list[str]:
    return [str(name) for name in getattr(table, "column_names", table.columns)]


def target_names(table: Any) -> list[str] | None:
    """None for an array, or for a frame whose columns are only numbered."""
    if not is_frame(table) or (names := column_names(table)) == list(map(str, range(len(names)))):
        return None
    return names


def in_order(table: Any, names: list[str] | None, must_match: bool = False) -> Any:
    """A frame with its columns in the order of `names`, whatever their case, if it has any."""
    own = target_names(table)
    if own is None or names is None:
        return table
    places = {_core.fold(name): j for j, name in enumerate(own)}
    places |= {name: j for j, name in enumerate(own)}
    found = [places.get(name, places.get(_core.fold(name))) for name in names]
    if not must_match and found.count(None) == len(found):
        return table
    if None in found:
        raise ValueError(f'there is no column "{names[found.index(None)]}" among {own}')
    return rectangle(table, "the values")[:, [j for j in found if j is not None]]


def in_step(rows: Any, values: Any, what: str) -> Any:
    """`values` in the order of `rows`, where both are pandas objects with the same index labels.

    An index that only counts from 0 may be a fresh one that labels nothing, so that case keeps to
    scikit-learn's pairing by position, with a warning.
    """
    if not (hasattr(rows, "iloc") and hasattr(values, "iloc")) or len(rows) != len(values):
        return values
    ours, theirs = rows.index, values.index
    if ours.equals(theirs) or not (ours.is_unique and theirs.is_unique and ours.isin(theirs).all()):
        return values
    if not any(np.array_equal(index, np.arange(len(index))) for index in (ours, theirs)):
        return values.loc[ours]
    warnings.warn(
        f"the index of {what} is in another order than that of the other rows, and they were "
        "paired by position; reindex it if they belong together by label, or else pass an array",
        stacklevel=3,
    )
    return values


def rows_of_each(tables: dict[str, Any], rows: Sequence[int]) -> dict[str, Any]:
    """These rows of each array or frame. Names, numbers and None stay as they are."""

    def part(table: Any) -> Any:
        if hasattr(table, "iloc"):
            return table.iloc[rows]
        if is_frame(table):
            return table.take(rows) if hasattr(table, "take") else table[list(rows)]
        return (
            table
            if np.ndim(table) == 0
            else (table if hasattr(table, "detach") else np.asanyarray(table))[rows]
        )

    return {name: part(table) for name, table in tables.items()}


def unmasked(values: Any) -> Any:
    """With NaN in place of what a NumPy masked array hides."""
    if isinstance(values, np.ma.MaskedArray) and values.dtype.kind in "biufO":
        return np.where(np.ma.getmaskarray(values), np.nan, values.data)
    return values


def frame_columns(table: Any) -> Columns:
    """Views of a pandas, Polars or Arrow table's columns. Only one in pieces is copied."""
    if hasattr(table, "iloc"):
        arrays = [_pandas_column(series) for _, series in table.items()]
    else:
        arrays = pa.table(table).columns
    whole = [_in_one_piece(a) if isinstance(a, pa.ChunkedArray) else a for a in arrays]
    return list(zip(column_names(table), whole, strict=True))


INDEX = "(index*"


def index_dates(table: Any) -> Columns:
    """The dates in a pandas index that rows share, under names that `INDEX` matches."""
    if not hasattr(table, "iloc"):
        return []
    levels = (table.index.get_level_values(k) for k in range(table.index.nlevels))
    return [
        (f"(index{f' {k}' if k else ''})", _pandas_column(level.to_series()))
        for k, level in enumerate(levels)
        if level.dtype.kind == "M" and level.normalize().has_duplicates
    ]


def _in_one_piece(pieces: Any) -> Any:
    return pieces.chunk(0) if pieces.num_chunks == 1 else pieces.combine_chunks()


def _pandas_column(series: Any) -> Any:
    if series.dtype in (np.float32, np.float64):
        return series.to_numpy()
    if series.dtype.name == "category":
        series = series.cat.rename_categories(lambda c: c if np.isscalar(c) else str(c))
    with contextlib.suppress(pa.ArrowException):
        array = pa.array(series, from_pandas=True)
        if not isinstance(array.type, pa.BaseExtensionType):
            return array
    # Periods, intervals, sparse and mixed columns are read as their CSV file would be.
    return pa.array([None if gap else str(v) for v, gap in zip(series, series.isna(), strict=True)])


def key_column(columns: Columns, key: Any, name: str) -> str:
    """The name of a column, which is `name` and is added to them if `key` is an array."""
    if isinstance(key, str):
        return key
    if np.ndim(key) != 1 or (columns and len(key) != len(columns[0][1])):
        raise ValueError(f"the {name[1:-1]} has the shape {np.shape(key)}; give one for each row")
    columns.append((name, pa.array(np.asarray(key), from_pandas=True)))
    return name


def column(columns: Columns, name: str) -> NDArray[Any]:
    for own, values in sorted(columns, key=lambda one: one[0] != name):
        if _core.fold(own) == _core.fold(name):
            return np.asarray(values)
    raise ValueError(f'there is no column "{name}" among {[own for own, _ in columns]}')


def places_in_groups(groups: NDArray[Any]) -> NDArray[np.int64]:
    """Per row, how many rows of its group come before it."""
    codes = np.unique(
        groups.astype(str) if groups.dtype == object else groups, return_inverse=True
    )[1]
    order = np.argsort(codes, kind="stable")
    places = np.empty(len(codes), np.int64)
    places[order] = np.arange(len(codes)) - np.searchsorted(codes[order], codes[order])
    return places


def array_columns(values: NDArray[Any], names: Sequence[str]) -> Columns:
    return list(zip(names, values.T, strict=True))


def make_frame(
    columns: Columns, name: str = "the data", decimal: str = "", date_format: str = ""
) -> _core.Frame:
    names, values = [name for name, _ in columns], [values for _, values in columns]
    return _core.Frame(name, names, values, decimal, date_format)


def numbers(values: ArrayLike, what: str, dtype: type[Any] = np.float64) -> NDArray[Any]:
    """Contiguous, and copied only if it was not that or was of another type."""
    if hasattr(values, "detach"):  # A tensor, of any type and on any device.
        values = values.detach().cpu().double()
    array = np.asarray(unmasked(values))
    if array.dtype == object and hasattr(values, "isna"):
        array = np.where(values.isna(), np.nan, array)
    if array.dtype.kind not in "biufO":
        raise TypeError(f"{what} must be real numbers, not {array.dtype}")
    return np.ascontiguousarray(array, dtype)


def rectangle(values: ArrayLike, what: str, dtype: type[Any] = np.float64) -> NDArray[Any]:
    """As [rows, targets]. One dimension is one target."""
    array = numbers(values, what, dtype)
    if array.ndim > 2:
        raise ValueError(f"{what} must have one or two dimensions, not the shape {array.shape}")
    return array[:, None] if array.ndim == 1 else array


def loss_list(losses: Losses) -> list[Loss]:
    listed = list(losses) if isinstance(losses, Sequence) else [losses]
    if not listed or not all(isinstance(loss, Loss) for loss in listed):
        raise TypeError(f"expected a pllf.Loss, or a list with one per target, not {losses!r}")
    return listed


@functools.cache
def load_xgboost() -> bool:
    """Hands the installed XGBoost's library to the extension, if there is one."""
    if importlib.util.find_spec("xgboost") is None:
        return False
    from xgboost.libpath import find_lib_path

    _core.load_xgboost(find_lib_path()[0])
    return True
