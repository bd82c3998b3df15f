"""Cells that hold several values: stored lists, and text such as `["a", "b"]` or `['a', 'b']`."""

import ast
import json
import warnings
from collections.abc import Callable

import numpy as np
import polars as pl

from modelcheck.tables.cells.text import as_text, as_text_by_value, as_written, computed, is_empty

LIST = pl.List(pl.String)
POSITIONS = pl.List(pl.Int32)  # of the ones in each row of a 0/1 matrix
_MATRIX_COLUMN = "matrix column {}"

_BARE = r"-?[0-9]+(?:\.[0-9]*)?(?:[eE][+-]?[0-9]+)?|[tT]rue|[fF]alse|null|None|nan|NaN"
_QUOTED = r"""(?s:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')"""
_ITEM = rf"(?:{_QUOTED}|{_BARE})"
# NumPy prints a list with no commas.
_ANY_LIST = rf"^\s*\[\s*(?:{_ITEM}(?:(?:\s*,\s*|\s+){_ITEM})*\s*,?\s*)?\]\s*$"
_LIST_OF_TEXTS = rf"^\s*\[\s*(?:{_QUOTED}\s*,?\s*)*\]\s*$"
_SIMPLE_ITEM = rf"""(?:"[^"\\,]*"|'[^'\\,]*'|{_BARE})"""
_SIMPLE_LIST = rf"^\[(?:{_SIMPLE_ITEM}(?:, ?{_SIMPLE_ITEM})*)?\]$"
_FLAG = r"(?:[01](?:\.0*)?|[tT]rue|[fF]alse)"
_FLAGS = rf"^\s*\[\s*{_FLAG}(?:[\s,]+{_FLAG})+\s*\]\s*$"


def is_list(text: pl.Series) -> pl.Series:
    """Which cells of text spell a list."""
    return text.str.contains(_ANY_LIST)


def flag_widths(values: pl.Series) -> pl.Series | None:
    """The lengths that the lists have, if every one holds only 0 and 1, as a matrix's rows do."""
    if values.dtype == pl.String:
        if not (values.head(1).str.contains(_FLAGS).all() and values.str.contains(_FLAGS).all()):
            return None
        return values.str.count_matches(_FLAG).unique().drop_nulls()
    assert isinstance(values.dtype, pl.List | pl.Array)
    inner = values.dtype.inner
    if width := _sparse_width(values):
        return pl.Series([width])
    if inner != pl.Boolean:
        if not inner.is_numeric():
            return None
        for rows in (values.head(16), values):
            if not items_of(rows).cast(pl.Float64).is_in([0.0, 1.0, float("nan")]).all():
                return None
    return widths(values)


def widths(lists: pl.Series) -> pl.Series:
    """The lengths that stored lists have."""
    if isinstance(lists.dtype, pl.Array):
        return pl.Series([lists.dtype.size])
    return lists.list.len().unique().drop_nulls()


def as_lists(values: pl.Series) -> pl.Series:
    """Each cell as a list of labels. One that is no list is a list of its one text.

    A list that lacks one of its items is null, since the item may have been anything.
    """
    if isinstance(values.dtype, pl.Array):
        values = values.arr.to_list()
    if isinstance(values.dtype, pl.List):
        spelt = as_text_by_value(items := items_of(values))
        is_unchanged = spelt.equals(items, check_dtypes=True) and not spelt.has_nulls()
        return values if is_unchanged else _with_items(values, spelt)
    text = values if values.dtype == pl.String else as_text(values)
    simple = text.str.contains(_SIMPLE_LIST)
    if simple.all():
        inside = text.str.strip_prefix("[").str.strip_suffix("]")
        # Splitting `[]` would give one empty item.
        empty = pl.lit([], LIST)
        split = pl.when(pl.first() == "").then(empty).otherwise(pl.first().str.split(","))
        return _unquoted(computed(inside, split))
    listed = is_list(text).fill_null(False)
    lists = _unquoted(text.set(~listed, None).str.extract_all(_ITEM))
    if listed.sum() == text.count():
        return lists
    alone = as_text_by_value(text.set(listed, None))
    return lists.zip_with(listed, _lists(alone.drop_nulls(), alone.is_not_null(), alone.is_null()))


def as_answers(values: pl.Series) -> pl.Series:
    """Each cell as a list of texts that keep their spelling, or null if it lacks one of them.

    Text is a list only if its items are in quotes, since `[1, 2]` may be the answer itself.
    """
    if isinstance(values.dtype, pl.Array):
        values = values.arr.to_list()
    if isinstance(values.dtype, pl.List):
        return _with_items(values, as_written(items_of(values)))
    text = as_written(values)
    alone = _lists(text.drop_nulls(), text.is_not_null(), text.is_null())
    if not (listed := text.str.contains(_LIST_OF_TEXTS).fill_null(False)).any():
        return alone
    lists = text.set(~listed, None).str.extract_all(_QUOTED)
    return _unquoted(lists, as_written).zip_with(listed, alone)


def positions(values: pl.Series, width: int) -> pl.Series:
    """The rows of a 0/1 matrix as lists of the positions that hold 1."""
    if _sparse_width(values):
        return values.to_physical().cast(POSITIONS)
    if not values.dtype.is_nested():
        values = as_lists(values)
    items, lacking = items_of(values), values.is_null().to_numpy().copy()
    is_one = (
        items.is_in(["1", "1.", "true"]) if items.dtype == pl.String else items.cast(pl.Boolean)
    )
    present = np.flatnonzero(~lacking)
    rows, columns = np.divmod(is_one.arg_true().to_numpy(), width)
    lacking[present[is_empty(items).arg_true().to_numpy() // width]] = True
    lengths = np.bincount(present[rows], minlength=len(values))
    return _lists(pl.Series(columns, dtype=pl.Int32), pl.Series(lengths), pl.Series(lacking))


def sparse_rows(columns: pl.Series, lengths: pl.Series, width: int) -> pl.Series:
    """A 0/1 matrix that takes room only for its ones: each row lists the columns that hold 1.

    The type names every column, and so keeps the width.
    """
    names = pl.Enum([_MATRIX_COLUMN.format(position) for position in range(width)])
    return _lists(pl.Series(names.categories, dtype=names).gather(columns), lengths, lengths < 0)


def _sparse_width(values: pl.Series) -> int | None:
    inner = values.dtype.inner if isinstance(values.dtype, pl.List) else None
    names = inner.categories if isinstance(inner, pl.Enum) else pl.Series(dtype=pl.String)
    return len(names) if names.last() == _MATRIX_COLUMN.format(len(names) - 1) else None


def items_of(lists: pl.Series) -> pl.Series:
    """All the lists' items in a row. An empty or a null list adds none."""
    return lists.explode(empty_as_null=False, keep_nulls=False)


def _unquoted(lists: pl.Series, spell: Callable[[pl.Series], pl.Series] = as_text) -> pl.Series:
    """Lists of items as they are written, with each distinct item read once."""
    written = items_of(lists)
    distinct = written.unique()
    bare = distinct.str.strip_chars()
    quoted = bare.str.contains("""^["']""")
    items = bare.str.slice(1).str.head(-1).zip_with(quoted, bare.str.replace(r"\.$", ""))
    items = items.set(bare.is_in(["null", "None", "nan", "NaN"]), None)
    if len(escaped := bare.str.contains("\\", literal=True).arg_true()):
        items = items.scatter(escaped, pl.Series(map(_unescaped, bare[escaped]), dtype=pl.String))
    spelt = written.replace_strict(distinct, spell(items), return_dtype=pl.String)
    return _with_items(lists, spelt)


def _unescaped(literal: str) -> str | None:
    try:
        text = json.loads(literal, strict=False)
    except ValueError:
        try:
            with warnings.catch_warnings(action="ignore"):  # about an escape that Python lacks
                text = ast.literal_eval(literal)
        except (SyntaxError, ValueError):
            return None
    return str(text).encode(errors="replace").decode()


def _with_items(lists: pl.Series, items: pl.Series) -> pl.Series:
    """Lists of the same lengths that hold other items."""
    lengths, lacking = lists.list.len().fill_null(0), lists.is_null()
    if items.has_nulls():
        rows = lengths.cum_sum().search_sorted(items.is_null().arg_true(), side="right")
        lacking = lacking.scatter(rows.unique(), True)
    return _lists(items, lengths, lacking)


def _lists(items: pl.Series, lengths: pl.Series, lacking: pl.Series) -> pl.Series:
    """Consecutive items as lists of the given lengths."""
    sizes = lengths.cast(pl.Int64).to_numpy()
    owners = pl.Series(np.arange(len(sizes), dtype=np.uint32).repeat(sizes)).set_sorted()
    by_owner = pl.DataFrame({"owner": owners, "item": items}).group_by("owner", maintain_order=True)
    lists = by_owner.agg("item")["item"]
    if len(lists) == len(sizes) and not lacking.any():
        return lists
    places = pl.Series(np.where(sizes > 0, (sizes > 0).cumsum() - 1, len(lists)))
    return lists.append(items.clear().implode()).gather(places.set(lacking, None))
