"""Nested fields as columns of any source: in structs, lists, maps and cells of JSON text."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from operator import or_
from typing import Any, NamedTuple

import polars as pl

from modelcheck.errors import ModelcheckError
from modelcheck.tables.cells.text import is_text
from modelcheck.tables.formats.arrays import JSON_OBJECT, MIXED, from_objects, plain
from modelcheck.tables.formats.json.parsers import RepeatedKey, regular_lines
from modelcheck.tables.formats.json.paths import (
    ABSENT,
    Broken,
    follow,
    nearest,
    opened,
    paths_in,
    readings,
    spelt,
)
from modelcheck.tables.header import folded
from modelcheck.tables.raw import FieldPath, Raw, Selection, broken_in, raw_name

FIRST_ROWS = 200  # A field is looked for in these, and in the others only if these lack it.
_SAMPLED_PATHS = 50_000


class Field(NamedTuple):
    """Where a nested field is: a column of the header, and the path into its cells."""

    column: str
    path: FieldPath


class _Found(NamedTuple):
    """A field in one part."""

    values: pl.Series
    broken: pl.Series | None = None  # the text of each row whose JSON is broken, if any is


def with_fields(raw: Raw, names: Iterable[str]) -> Raw:
    """The table with one more column for each of the names that is a field of some record.

    A name whose last key holds `{label}` stands for every key at that place.
    """
    wanted = _fields_among(names, raw.header)
    for name in [name for name in wanted if "{label}" in name]:
        wanted |= _siblings(raw, name, wanted.pop(name))
    if not wanted:
        return raw
    found = _present(raw, wanted, FIRST_ROWS)
    found |= _present(raw, {name: wanted[name] for name in wanted.keys() - found}, None)
    fields = {name: field for name, field in wanted.items() if name in found}

    def read(selection: Selection) -> Any:
        own = {name: fields[name] for name in selection.columns if name in fields}
        if not own:
            return raw.read(selection)
        parts = raw.read(_for_source(selection, own))
        return parts.expand(partial(_with_columns, raw.name, own, selection.columns))

    absent = {name: _absence(raw, name, wanted[name]) for name in wanted.keys() - found}
    return replace(
        raw,
        header=(*raw.header, *fields),
        read=read,
        absent={**raw.absent, **absent},
        is_mixed=lambda name: (
            _is_mixed(raw, fields[name]) if name in fields else raw.is_mixed(name)
        ),
    )


def _fields_among(names: Iterable[str], header: Sequence[str]) -> dict[str, Field]:
    """The names that lead into a column. A column of the very name comes first."""
    fields: dict[str, Field] = {}
    for name in sorted(name for name in names if "." in name or "[" in name):
        if folded(name) in map(folded, header):
            continue
        for start, path in readings(name.strip()):
            columns = [column for column in header if column == start]
            columns = columns or [column for column in header if folded(column) == folded(start)]
            if len(columns) == 1:
                fields[name] = Field(columns[0], path)
                break
    return fields


def _for_source(selection: Selection, fields: Mapping[str, Field]) -> Selection:
    """The selection with the column that holds each field in the field's place."""
    whole = [column for column in selection.columns if column not in fields]
    paths = _by_column(fields)
    is_nested_time = selection.spans is not None and selection.spans[0] in fields
    return replace(
        selection,
        columns=tuple(dict.fromkeys([*whole, *paths])),
        numbers=selection.numbers - {*fields, *paths},
        spans=None if is_nested_time else selection.spans,
        fields={
            column: tuple(own.values()) for column, own in paths.items() if column not in whole
        },
    )


def _by_column(fields: Mapping[str, Field]) -> dict[str, dict[str, FieldPath]]:
    paths: dict[str, dict[str, FieldPath]] = {}
    for name, field in fields.items():
        paths.setdefault(field.column, {})[name] = field.path
    return paths


def _with_columns(
    table: str, fields: Mapping[str, Field], selected: Collection[str], part: pl.DataFrame
) -> list[pl.DataFrame]:
    columns = {raw_name(name): pl.lit(None) for name in fields}
    for name, found in _held(table, fields, part):
        columns[raw_name(name)] = pl.lit(found.values.rechunk())
        if found.broken is not None:
            columns[broken_in(raw_name(name))] = pl.lit(found.broken)
    unasked = {raw_name(field.column) for field in fields.values() if field.column not in selected}
    return [part.with_columns(**columns).drop(unasked)]


def _held(
    table: str, fields: Mapping[str, Field], part: pl.DataFrame
) -> Iterator[tuple[str, _Found]]:
    """Each field that some record of the part has, with its values."""
    for column, paths in _by_column(fields).items():
        try:
            found = _follow_all(part.get_column(raw_name(column)), list(paths.values()))
        except RepeatedKey as error:
            raise ModelcheckError(f"{table}: in the column {column!r}, {error}.") from None
        yield from ((name, own) for name, own in zip(paths, found, strict=True) if own)


def _present(raw: Raw, fields: Mapping[str, Field], head: int | None) -> set[str]:
    if not fields:
        return set()
    table = raw.name  # Spark sends the function below to its executors, and cannot send `raw`.
    parts = raw.read(_for_source(Selection(tuple(fields), head=head), fields))
    return set(parts.total(lambda part: [(name, 1) for name, _ in _held(table, fields, part)], or_))


def _is_mixed(raw: Raw, field: Field) -> bool:
    table, fields = raw.name, {field.column: field}

    def names(part: pl.DataFrame) -> list[tuple[str, int]]:
        return [(found.values.name, 1) for _, found in _held(table, fields, part)]

    return MIXED in raw.read(Selection((field.column,))).total(names, or_)


def _siblings(raw: Raw, pattern: str, field: Field) -> dict[str, Field]:
    """Every key that any record has at the place of the pattern's last key."""
    column, parent = field.column, field.path[:-1]

    def keys(part: pl.DataFrame) -> Iterator[tuple[str, int]]:
        (found,) = _follow_all(part.get_column(raw_name(column)), [parent])
        records = map(opened, _unwrapped(found.values).to_list()) if found else ()
        for key in {key for record in records if isinstance(record, dict) for key in record}:
            yield str(key), 1

    start = pattern.strip().removesuffix(spelt(field.path[-1:]))
    found = raw.read(Selection((column,))).total(keys, or_)
    return {f"{start}.{key}": Field(column, (*parent, key)) for key in sorted(found)}


def _absence(raw: Raw, name: str, field: Field) -> str:
    def sampled(part: pl.DataFrame) -> Iterator[tuple[FieldPath, int]]:
        cells = _unwrapped(part.get_column(raw_name(field.column))).head(FIRST_ROWS)
        paths = (path for cell in cells.to_list() for path, _ in paths_in(cell))
        yield from ((path, 1) for path in islice(paths, _SAMPLED_PATHS))

    paths = raw.read(Selection((field.column,), head=FIRST_ROWS)).total(sampled, or_)
    choices = {field.column + spelt(path) for path in paths}
    return f"{raw.name}: no record has the field {name!r}.{nearest(name, choices)}"


def _unwrapped(values: pl.Series) -> pl.Series:
    if values.dtype == pl.Struct and values.struct.fields == [JSON_OBJECT]:
        return values.struct.unnest().to_series()
    return values.cast(pl.String) if is_text(values.dtype) else plain(values)


def _follow_all(values: pl.Series, paths: Sequence[FieldPath]) -> list[_Found | None]:
    """For each path the values at its end, or None if no cell has it. Text is parsed only once."""
    if not any(paths):
        return [_Found(plain(values))] * len(paths)
    if (values := _unwrapped(values)).dtype == pl.String:
        if (parsed := _parsed_quickly(values)) is None:
            return _follow_in_python(values, paths)
        values = parsed
    steps = [_step(values, path[0]) for path in paths]
    return [
        None if inner is None else _follow_all(inner, [path[1:]])[0]
        for inner, path in zip(steps, paths, strict=True)
    ]


def _parsed_quickly(text: pl.Series) -> pl.Series | None:
    lines = '{"cell":' + text.fill_null("null").str.replace_all("\n", " ", literal=True) + "}\n"
    frame = regular_lines(lines.str.join().item().encode())
    is_parsed = frame is not None and frame.shape == (len(text), 1) and frame.dtypes[0].is_nested()
    return frame.to_series() if frame is not None and is_parsed else None


def _follow_in_python(text: pl.Series, paths: Sequence[FieldPath]) -> list[_Found | None]:
    rows = [[follow(record, path) for path in paths] for record in map(opened, text)]
    return [_found([row[index] for row in rows]) for index in range(len(paths))]


def _found(cells: list[Any]) -> _Found | None:
    if all(cell is ABSENT for cell in cells):
        return None
    broken = [cell.text[:200] if isinstance(cell, Broken) else None for cell in cells]
    values = [None if cell is ABSENT or isinstance(cell, Broken) else cell for cell in cells]
    return _Found(from_objects(values), pl.Series(broken, dtype=pl.String) if any(broken) else None)


def _step(values: pl.Series, step: str | int) -> pl.Series | None:
    """One key of a struct or a map, or one position of a list. None if no cell has it."""
    if values.dtype == pl.Struct:
        return values.struct.unnest().get_column(step) if step in values.struct.fields else None
    if values.dtype == pl.Array:
        values = values.arr.to_list()
    elif values.dtype == getattr(pl, "Map", None):  # Before polars 2, a map is this list already.
        values = values.map.entries()
    if not isinstance(dtype := values.dtype, pl.List):
        return None
    if isinstance(step, int):
        is_there = (values.list.len() > (step if step >= 0 else -step - 1)).any()
        return values.list.get(step, null_on_oob=True) if is_there else None
    if not isinstance(dtype.inner, pl.Struct) or list(dtype.inner.to_schema()) != ["key", "value"]:
        return None
    entries = values.list.filter(pl.element().struct.field("key").cast(pl.String) == step)
    entry = _step(entries, 0)
    return None if entry is None else entry.struct.field("value")
