"""Tables given in Python. Only the needed columns are converted."""

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any

import polars as pl

from modelcheck.errors import ModelcheckError
from modelcheck.tables.cells.text import as_text
from modelcheck.tables.formats.scans import Scan, frame_of
from modelcheck.tables.raw import EMPTY_ROW, Selection


def scan_frame(frame: Any, name: str) -> Scan:
    if isinstance(frame, pl.DataFrame):
        return scan_columns(frame.columns, frame.height, frame.get_column)
    if isinstance(frame, Mapping):
        return _scan_mapping(frame, name)
    if _is(frame, "pandas", "DataFrame"):
        return _scan_pandas(frame)
    if _is(frame, "pyarrow", "Table") or _is(frame, "pyarrow", "RecordBatch"):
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


def _is(value: object, module: str, kind: str) -> bool:
    """`isinstance` without an import: what was never imported has made nothing."""
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], kind))


def scan_columns(
    header: Sequence[str],
    height: int,
    column: Callable[[str], pl.Series],
    objects: Callable[[int], Iterable[object]] = lambda row: (),
) -> Scan:
    """`objects` gives a row's Python values: among texts a NaN becomes null, yet is not empty."""

    def has_nan(row: int) -> bool:
        return any(isinstance(cell, float) and cell != cell for cell in objects(row))

    def frames(selection: Selection) -> list[pl.DataFrame]:
        frame = frame_of(header, height, selection, column)
        if EMPTY_ROW in frame and (rows := list(filter(has_nan, frame[EMPTY_ROW].arg_true()))):
            frame = frame.with_columns(frame[EMPTY_ROW].scatter(rows, False))
        return [frame]

    return Scan(tuple(header), frames, height)


def scan_records(rows: Sequence[Mapping[Any, object]]) -> Scan:
    keys = {str(key): key for row in rows for key in row}
    return scan_columns(
        list(keys),
        len(rows),
        lambda name: from_objects([row.get(keys[name]) for row in rows]),
        lambda row: rows[row].values(),
    )


def _scan_query(header: Sequence[str], run: Callable[[list[int]], pl.DataFrame]) -> Scan:
    """A query may not give its rows in the same order twice, so columns come from one run."""

    def frames(selection: Selection) -> list[pl.DataFrame]:
        some = run([header.index(column) for column in selection.columns] or [0])
        try:
            return [frame_of(header, some.height, selection, some.get_column)]
        except pl.exceptions.ColumnNotFoundError:  # it takes the others to tell if a row is empty
            whole = run(list(range(len(header))))
            return [frame_of(header, whole.height, selection, whole.get_column)]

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
    for key, array in arrays.items():
        shape = getattr(array, "shape", None)
        if (
            isinstance(array, str | bytes | Mapping | set)
            or not hasattr(array, "__len__")
            or shape == ()
        ):
            raise ModelcheckError(
                f"{name}: {key!r} is a {type(array).__name__}. Give a list or an array."
            )
        if shape is not None and len(shape) > 1:
            remedy = (
                "for two classes' probabilities, take `[:, 1]`"
                if shape[1:] == (2,)
                else 'for scores by class, name them as in `columns={"score": "p_{label}"}`, and '
                "for labels, take `.argmax(1)`"
            )
            raise ModelcheckError(
                f"{name}: {key!r} has the shape {tuple(shape)}, but a column has one dimension. "
                f"Give each column under its own key; {remedy}."
            )
    lengths = {key: len(array) for key, array in arrays.items()}
    if len(set(lengths.values())) > 1:
        listed = ", ".join(f"{key!r} has {length:,}" for key, length in lengths.items())
        raise ModelcheckError(f"{name}: the arrays differ in length: {listed}.")
    series = [(key, array) for key, array in arrays.items() if _is(array, "pandas", "Series")]
    for key, array in series[1:]:
        if not array.index.equals(series[0][1].index):
            raise ModelcheckError(
                f"{name}: the Series {series[0][0]!r} and {key!r} have different indexes, so their "
                "rows may not pair up. Align them, or give `.to_numpy()` to pair them by position."
            )
    height = next(iter(lengths.values()), 0)
    plain = [
        a for a in arrays.values() if isinstance(a, list | tuple) or _is(a, "numpy", "ndarray")
    ]
    return scan_columns(
        list(arrays),
        height,
        lambda key: from_array(arrays[key]),
        lambda row: (array[row] for array in plain),
    )


def _flattened(array: Any) -> Any:
    """The shape (n, 1), which neural networks give, is one column."""
    if tuple(getattr(array, "shape", ()))[1:] != (1,):
        return array
    return array[0] if _is(array, "pyarrow", "Table") else getattr(array, "iloc", array)[:, 0]


def from_array(array: Any) -> pl.Series:
    if isinstance(array, pl.Series):
        return from_objects(array.to_list()) if array.dtype == pl.Object else array
    if _is(array, "pyarrow", "Array") or _is(array, "pyarrow", "ChunkedArray"):
        return _from_arrow(array)
    if type(array).__module__.startswith("pandas"):
        return _from_pandas(array)
    if hasattr(array, "__array__"):
        import numpy as np

        if isinstance(array, np.ma.MaskedArray):
            return from_objects(array.tolist())
        values = np.asarray(array)
        if values.dtype.kind == "M":
            return pl.Series(values.astype("datetime64[us]"))
        if values.dtype.kind in "biuf" and values.dtype.itemsize <= 8:
            return pl.Series(values.astype(values.dtype.newbyteorder("="), copy=False))
        array = values.astype(str) if values.dtype.kind == "S" else values
        return from_objects(array.tolist())
    return from_objects(list(array))


def _from_arrow(array: Any) -> pl.Series:
    import pyarrow as pa

    if pa.types.is_timestamp(array.type) and (array.type.tz or " ")[0] in "+-":
        array = array.cast(pa.timestamp(array.type.unit, "UTC"))  # polars knows no fixed offsets
    return pl.Series(array)


def _from_pandas(array: Any) -> pl.Series:
    import pandas as pd
    import pyarrow as pa

    values = pd.Series(array, copy=False)
    dtype = values.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        codes = pl.Series(values.cat.codes.to_numpy())
        return _from_pandas(dtype.categories).gather(codes.set(codes < 0, None))
    if isinstance(dtype, pd.PeriodDtype | pd.IntervalDtype) or dtype.kind == "c":
        values = values.astype(str).where(values.notna())
    elif isinstance(dtype, pd.SparseDtype):
        values = pd.Series(values.to_numpy())
    elif pd.api.types.is_object_dtype(dtype) and pd.api.types.infer_dtype(values) != "string":
        return from_objects(values.where(values.notna(), None).tolist())
    return _from_arrow(pa.array(values, from_pandas=True))


def from_objects(cells: list[Any]) -> pl.Series:
    """A column of Python values. If their types differ, each is spelt as it would be on its own."""
    kinds = set(map(type, cells)) - {type(None)}
    if any(kind.__module__ == "numpy" and kind.__name__ != "ndarray" for kind in kinds):
        return from_objects([_without_numpy(cell) for cell in cells])
    if kinds == {int, float} and all(abs(cell) <= 2**53 for cell in cells if type(cell) is int):
        return pl.Series(cells, dtype=pl.Float64, strict=False)
    zones = (
        {cell.tzinfo is None for cell in cells if isinstance(cell, datetime)}
        if any(issubclass(kind, datetime) for kind in kinds)
        else ()
    )
    if len(kinds) <= 1 and len(zones) <= 1:
        try:
            values = pl.Series(cells)
        except (TypeError, OverflowError, ValueError):
            values = pl.Series(cells, dtype=pl.Object)
        if values.dtype != pl.Object:
            return values
    if any(
        issubclass(kind, list | tuple | dict | set) or kind.__name__ == "ndarray" for kind in kinds
    ):
        return pl.Series([None if cell is None else [] for cell in cells], dtype=pl.List(pl.Null))
    return as_text(pl.Series([_spelt(cell) for cell in cells], dtype=pl.String))


def _without_numpy(cell: Any) -> Any:
    if type(cell).__module__ != "numpy" or cell.ndim:
        return cell
    return cell.astype("datetime64[us]").item() if cell.dtype.kind == "M" else cell.item()


def _spelt(cell: object) -> str | None:
    if cell is None or type(cell).__name__ in ("NAType", "NaTType") or cell != cell:
        return None
    return str(cell)
