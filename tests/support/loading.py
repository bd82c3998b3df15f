"""Shorthand for the tests of reading tables."""

import openpyxl
import polars as pl
import pytest

from modelcheck.errors import ModelcheckError
from modelcheck.tables.cells.text import as_text
from modelcheck.tables.load import load
from modelcheck.tables.sources import FileSource, FrameSource, Source
from modelcheck.tables.table import Need, Request


def source_of(table):
    if isinstance(table, Source):
        return table
    return FileSource(str(table)) if hasattr(table, "exists") else FrameSource(table)


def asking(*, options=None, **kinds):
    return Request(frozenset(Need(name, kind) for name, kind in kinds.items()), **(options or {}))


def whole(table):
    parts = list(table.parts)
    assert all(part.schema == parts[0].schema for part in parts)
    assert all(column.n_chunks() == 1 for part in parts for column in part)
    return pl.concat(parts)


def cells(table, *, options=None, **kinds):
    """Each named column as a list, read as its kind. Keys come as they are spelt."""
    loaded = load(source_of(table), asking(options=options, **kinds))
    frame = whole(loaded)

    def listed(need):
        column = frame.get_column(need.column)
        if loaded.kinds[need] == "key":
            return as_text(column).to_list()
        return (column.fill_nan(None) if column.dtype.is_float() else column).to_list()

    return {need.name: listed(need) for need in loaded.kinds}


def refusal(table, *, options=None, **kinds):
    with pytest.raises(ModelcheckError) as caught:
        cells(table, options=options, **kinds)
    return str(caught.value)


def saved(folder, text, name="t.csv", encoding="utf-8", **options):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding) if isinstance(text, str) else text)
    return FileSource(name, base=folder, **options)


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path
