"""One column of pandas, NumPy, Arrow or SciPy, or of Python values, as a polars column."""

import json
import sys
from datetime import datetime
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from modelcheck.errors import ModelcheckError
from modelcheck.tables.cells.lists import sparse_rows
from modelcheck.tables.cells.text import as_text

JSON_OBJECT = "JSON object"  # dicts need not share a schema, so each is a struct of this one text
_SETS = (set, frozenset)
_LISTS = (list, tuple, *_SETS, np.ndarray)
MIXED = "mixed types"  # the name of a Series of text whose cells were not all text


def is_a(value: object, module: str, kind: str) -> bool:
    """`isinstance` without an import: a module that was never imported has made nothing."""
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], kind))


def is_sparse(array: object) -> bool:
    """Whether this is one of SciPy's sparse matrices or arrays."""
    return "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(array)


def from_array(array: Any) -> pl.Series:
    """A column that loses nothing of the array. A matrix becomes a column of the Array type."""
    if isinstance(array, pl.Series):
        return from_objects(array.to_list()) if array.dtype == pl.Object else plain(array)
    if is_a(array, "pyarrow", "Array") or is_a(array, "pyarrow", "ChunkedArray"):
        return _from_arrow(array)
    if is_sparse(array):
        return _from_sparse(array)
    if len(getattr(array, "shape", ())) == 2:
        return _from_matrix(array)
    if type(array).__module__.startswith("pandas"):
        return _from_pandas(array)
    if isinstance(array, np.ma.MaskedArray):
        places = pl.int_range(len(array), eager=True)
        return from_array(array.data).gather(places.set(pl.Series(np.ma.getmaskarray(array)), None))
    if not hasattr(array, "__array__"):
        return from_objects(list(array))
    values = np.asarray(array)
    if values.dtype.kind == "M":
        return pl.Series(values.astype("datetime64[us]"))
    if values.dtype.kind in "biuf" and values.dtype.itemsize <= 8:
        return pl.Series(values.astype(values.dtype.newbyteorder("="), copy=False))
    return from_objects((values.astype(str) if values.dtype.kind == "S" else values).tolist())


def plain(values: pl.Series) -> pl.Series:
    """The column in polars' own types: text for bytes that are text, and no extension type."""
    if isinstance(dtype := values.dtype, pl.BaseExtension):
        values = values.ext.storage()
        if dtype.ext_name() == "pandas.period":
            return as_periods(values, json.loads(dtype.ext_metadata() or "")["freq"])
    if values.dtype == pl.Binary:
        try:
            return values.cast(pl.String)
        except pl.exceptions.PolarsError:
            return values
    return values


def as_periods(ordinals: pl.Series, frequency: str) -> pl.Series:
    """pandas stores January 2025 as 660. This spells it 2025-01."""
    import pandas as pd

    distinct = ordinals.drop_nulls().unique()
    spelt = [str(pd.Period(ordinal=ordinal, freq=frequency)) for ordinal in distinct]
    return ordinals.replace_strict(distinct, spelt, default=None, return_dtype=pl.String)


def as_uuids(values: pl.Series) -> pl.Series:
    """Sixteen bytes a cell, spelt as every other format spells a UUID."""
    return values.bin.encode("hex").str.replace(r"(.{8})(.{4})(.{4})(.{4})", "$1-$2-$3-$4-")


def _from_arrow(array: Any) -> pl.Series:
    import pyarrow as pa

    kind = array.type
    extension = getattr(kind, "extension_name", "")
    if extension.startswith("pandas."):
        return _from_pandas(kind.to_pandas_dtype().__from_arrow__(array))
    if extension == "arrow.uuid":
        return as_uuids(pl.Series(array.cast(kind.storage_type)))
    if pa.types.is_decimal256(kind):  # Too wide for polars, so it keeps its digits as text.
        text = pl.Series(array.cast(pa.string())).str.replace(r"^0\.?E.*", "0")
        return text.str.replace(r"(\.\d*?)0+$", "${1}").str.strip_suffix(".")
    if pa.types.is_timestamp(kind) and (kind.tz or " ")[0] in "+-":
        array = array.cast(pa.timestamp(kind.unit, "UTC"))  # polars knows no fixed offsets.
    return plain(pl.Series(array))


def _from_pandas(array: Any) -> pl.Series:
    import pandas as pd
    import pyarrow as pa

    values = pd.Series(array, copy=False)
    dtype = values.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        codes = pl.Series(values.cat.codes.to_numpy())
        categories = _from_pandas(dtype.categories)
        if categories.dtype.is_numeric() or categories.dtype == pl.String:
            text = categories if categories.dtype == pl.String else as_text(categories)
            categories = text.cast(pl.Categorical)  # So drift knows them for codes, not amounts.
        return categories.gather(codes.set(codes < 0, None))
    if isinstance(dtype, pd.PeriodDtype | pd.IntervalDtype) or dtype.kind == "c":
        values = values.astype(str).where(values.notna())
    elif isinstance(dtype, pd.SparseDtype):
        values = pd.Series(values.to_numpy())
    elif pd.api.types.is_object_dtype(dtype) and pd.api.types.infer_dtype(values) != "string":
        return from_objects(values.where(values.notna(), None).tolist())
    return _from_arrow(pa.array(values, from_pandas=True))


def _from_matrix(matrix: Any) -> pl.Series:
    dtypes = list(matrix.dtypes) if is_a(matrix, "pandas", "DataFrame") else []
    if dtypes and all(getattr(dtype, "fill_value", None) == 0 for dtype in dtypes):
        return _from_sparse(matrix.sparse.to_coo())
    cells = matrix if isinstance(matrix, np.ma.MaskedArray) else np.asarray(matrix)
    return from_array(cells.ravel()).reshape(cells.shape)


def _from_sparse(matrix: Any) -> pl.Series:
    """A matrix of 0 and 1, in room that follows its ones."""
    rows = matrix.tocsr()
    if not (rows.has_canonical_format and (rows.data == 1).all()):
        rows = rows.copy()
        rows.sum_duplicates()
        rows.eliminate_zeros()
    if not (rows.data == 1).all():
        raise ModelcheckError(
            "A sparse matrix stands for labels, so it may hold only 0 and 1. "
            "Give scores as a dense one, with `.toarray()`."
        )
    return sparse_rows(pl.Series(rows.indices), pl.Series(np.diff(rows.indptr)), rows.shape[1])


def from_objects(cells: list[Any]) -> pl.Series:
    """A column of Python values. If their types differ, each is spelt as it would be on its own."""
    kinds = set(map(type, cells)) - {type(None)}
    if kinds and kinds <= {list, tuple, set}:
        return _from_lists(cells)
    if any(issubclass(kind, (*_LISTS, dict)) for kind in kinds):
        return _from_nested(cells)
    if kinds == {np.float32}:  # Widened, a score of 0.7 would lie under a cutoff of 0.7.
        return pl.Series(cells, dtype=pl.Float32)
    if any(issubclass(kind, np.generic) for kind in kinds):
        return from_objects([_without_numpy(cell) for cell in cells])
    if kinds == {int, float} and all(abs(cell) <= 2**53 for cell in cells if type(cell) is int):
        return pl.Series(cells, dtype=pl.Float64, strict=False)
    has_times = any(issubclass(kind, datetime) for kind in kinds)
    if len(kinds) <= 1 and not (has_times and _mixes_zoned_and_local(cells)):
        try:
            values = pl.Series(cells)
        except (TypeError, OverflowError, ValueError):
            values = pl.Series(cells, dtype=pl.Object)
        if values.dtype != pl.Object:
            return plain(values)
    text = as_text(pl.Series([_spelt(cell) for cell in cells], dtype=pl.String))
    is_text = all(isinstance(cell, str) or _is_missing(cell) for cell in cells)
    return text if is_text else text.alias(MIXED)


def _mixes_zoned_and_local(cells: list[Any]) -> bool:
    return len({cell.tzinfo is None for cell in cells if isinstance(cell, datetime)}) > 1


def _from_nested(cells: list[Any]) -> pl.Series:
    """Lists as a List column and dicts as a struct. Among single values, both are JSON text."""
    cells = [None if _is_missing(cell) else _without_numpy(cell) for cell in cells]
    kinds = set(map(type, cells)) - {type(None)}
    if not any(issubclass(kind, (*_LISTS, dict)) for kind in kinds):  # They were 0-d arrays.
        return from_objects(cells)
    if all(issubclass(kind, _LISTS) for kind in kinds):
        return _from_lists(cells)
    text = pl.Series(JSON_OBJECT, [_spelt(cell) for cell in cells], dtype=pl.String)
    if all(issubclass(kind, dict) for kind in kinds):
        return pl.select(pl.when(text.is_not_null()).then(pl.struct(text))).to_series()
    return text.alias(MIXED)


def _from_lists(cells: list[Any]) -> pl.Series:
    """The items of all the lists make one column, so that they get one type."""
    items = from_objects(list(chain.from_iterable(map(_in_order, cells))))
    lengths = np.array([0 if cell is None else len(cell) for cell in cells])
    rows = pl.DataFrame({"row": np.repeat(np.arange(len(cells)), lengths), "item": items})
    filled = rows.group_by("row", maintain_order=True).agg("item").get_column("item")
    lists = pl.concat([pl.Series([None, []], dtype=filled.dtype), filled])
    is_list = np.array([cell is not None for cell in cells])
    return lists.gather(np.where(lengths > 0, np.cumsum(lengths > 0) + 1, is_list))


def _in_order(cell: Any) -> Any:
    if isinstance(cell, _SETS):
        return sorted(cell, key=str)
    return () if cell is None else cell


def _without_numpy(cell: Any) -> Any:
    if not isinstance(cell, np.generic | np.ndarray) or cell.ndim:
        return cell
    if cell.dtype.kind == "f":  # By way of its text, so that Float32's 0.7 stays 0.7.
        return float(str(cell))
    return cell.astype("datetime64[us]").item() if cell.dtype.kind == "M" else cell.item()


def _is_missing(cell: object) -> bool:
    if isinstance(cell, (*_LISTS, dict)):
        return False
    return cell is None or type(cell).__name__ in ("NAType", "NaTType") or cell != cell


def _spelt(cell: object) -> str | None:
    if isinstance(cell, (*_LISTS, dict)):
        return _ENCODER.encode(cell)
    return None if _is_missing(cell) else str(cell)


def _for_json(cell: Any) -> Any:
    if not isinstance(cell := _without_numpy(cell), _LISTS):
        return cell if isinstance(cell, int | float) else _spelt(cell)
    return list(_in_order(cell))


_ENCODER = json.JSONEncoder(default=_for_json)
