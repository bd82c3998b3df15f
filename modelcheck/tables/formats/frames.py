"""Tables given in Python. Only the needed columns are converted."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from modelcheck.errors import ModelcheckError
from modelcheck.tables.formats.arrays import MIXED, from_array, from_objects, is_a, is_sparse
from modelcheck.tables.formats.scans import Scan, frame_of
from modelcheck.tables.raw import Selection


def scan_frame(frame: Any, name: str) -> Scan:
    """Any frame, query, list of records or dict of arrays. `name` is for messages."""
    if isinstance(frame, pl.DataFrame):
        return scan_columns(frame.columns, frame.height, _converting(frame))
    if isinstance(frame, Mapping):
        return _scan_mapping(frame, name)
    if is_a(frame, "pandas", "DataFrame"):
        return _scan_pandas(frame)
    if is_a(frame, "pyarrow", "Table") or is_a(frame, "pyarrow", "RecordBatch"):
        return scan_columns(
            frame.column_names, len(frame), lambda column: from_array(frame[column])
        )
    if isinstance(frame, pl.LazyFrame):
        return _scan_query(
            frame.collect_schema().names(), lambda places: frame.select(pl.nth(places)).collect()
        )
    if isinstance(frame, list) and frame and all(isinstance(row, Mapping) for row in frame):
        return scan_records(frame)
    return _scan_other(frame, name)


def _converting(frame: pl.DataFrame) -> Callable[[str], pl.Series]:
    return lambda name: from_array(frame.get_column(name))


def scan_columns(header: Sequence[str], height: int, column: Callable[[str], pl.Series]) -> Scan:
    """A table that is held whole, and gives one column at a time."""
    return Scan(
        tuple(header),
        lambda selection: [frame_of(height, selection, column)],
        height,
        is_mixed=lambda name: column(name).name == MIXED,
    )


def scan_records(rows: Sequence[Mapping[Any, object]]) -> Scan:
    """A column for each key that any record has."""
    keys = {str(key): key for row in rows for key in row}
    return scan_columns(
        list(keys),
        len(rows),
        lambda name: from_objects([row.get(keys[name]) for row in rows]),
    )


def _scan_query(header: Sequence[str], run: Callable[[list[int]], pl.DataFrame]) -> Scan:
    """A query may not give its rows in the same order twice, so columns come from one run."""

    def frames(selection: Selection) -> list[pl.DataFrame]:
        some = run([header.index(column) for column in selection.columns] or [0])
        return [frame_of(some.height, selection, _converting(some))]

    return Scan(tuple(header), frames, 0, counted=False)


def _scan_other(frame: Any, name: str) -> Scan:
    import narwhals as nw

    wrapped = nw.from_native(frame, pass_through=True)
    if not isinstance(wrapped, nw.DataFrame | nw.LazyFrame):
        raise ModelcheckError(
            f"{name}: a {type(frame).__name__} is not a table. Give a path, a pandas or polars "
            "frame, an Arrow table, a DuckDB relation, or a dict of arrays."
        )
    lazy, header = wrapped.lazy(), list(wrapped.columns)
    return _scan_query(
        header, lambda places: lazy.select([header[at] for at in places]).collect().to_polars()
    )


def _scan_pandas(frame: Any) -> Scan:
    names = [str(column) for column in frame.columns]
    levels = {
        str(level): number
        for number, level in enumerate(frame.index.names)
        if level is not None and str(level) not in names
    }

    def column(name: str) -> pl.Series:
        if name in levels:
            return from_array(frame.index.get_level_values(levels[name]))
        return from_array(frame.iloc[:, names.index(name)])

    return scan_columns([*levels, *names], len(frame), column)


def _scan_mapping(mapping: Mapping[Any, Any], name: str) -> Scan:
    arrays = {str(key): _flattened(array) for key, array in mapping.items()}
    lengths = {key: _length(array, f"{name}: {key!r}") for key, array in arrays.items()}
    if len(set(lengths.values())) > 1:
        listed = ", ".join(f"{key!r} has {length:,}" for key, length in lengths.items())
        raise ModelcheckError(f"{name}: the arrays differ in length: {listed}.")
    indexes = [
        (key, array.index)
        for key, array in arrays.items()
        if is_a(array, "pandas", "Series") or is_a(array, "pandas", "DataFrame")
    ]
    for key, index in indexes[1:]:
        if not index.equals(indexes[0][1]):
            raise ModelcheckError(
                f"{name}: {indexes[0][0]!r} and {key!r} have different indexes, so their rows may "
                "not pair up. Align them, or give `.to_numpy()` to pair them by position."
            )
    scan = scan_columns(
        list(arrays),
        next(iter(lengths.values()), 0),
        lambda key: from_array(arrays[key]),
    )
    matrices = {
        key: tuple(map(str, getattr(array, "column_names", array.columns)))
        for key, array in arrays.items()
        if hasattr(type(array), "columns")
    }
    return replace(scan, matrices=matrices)


def _length(array: Any, place: str) -> int:
    """The rows of a list, an array or a matrix. Anything else is no column."""
    shape = getattr(array, "shape", None)
    if shape is None and hasattr(array, "__len__"):
        shape = () if isinstance(array, str | bytes | Mapping | set) else (len(array),)
    if not shape:
        raise ModelcheckError(f"{place} is a {type(array).__name__}. Give a list or an array.")
    if len(shape) > 2 or 0 in shape[1:]:
        raise ModelcheckError(
            f"{place} has the shape {tuple(shape)}. Give one value for each row, or a matrix with "
            "a column for each label."
        )
    return int(shape[0])


def _flattened(array: Any) -> Any:
    """The shape (n, 1), which neural networks give, is one column."""
    shape = tuple(getattr(array, "shape", ()))
    if is_sparse(array) and shape[1:] in ((), (1,)):
        return array.toarray().ravel()
    if shape[1:] != (1,):
        return array
    if isinstance(array, np.matrix):
        return np.asarray(array)[:, 0]
    return array[0] if is_a(array, "pyarrow", "Table") else getattr(array, "iloc", array)[:, 0]
