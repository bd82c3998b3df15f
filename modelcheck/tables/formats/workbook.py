"""One sheet of an Excel workbook."""

import re
from io import BytesIO
from typing import Any
from zipfile import ZipFile

import polars as pl

from modelcheck.errors import ModelcheckError, counted, did_you_mean, some
from modelcheck.tables.formats.scans import Scan, frame_of
from modelcheck.tables.formats.totals import refuse_totals
from modelcheck.tables.header import (
    TITLE_LINES,
    folded,
    header_among,
    refuse_rows_above,
    repeated_header,
)
from modelcheck.tables.raw import Selection

_FAILURES = {"NA": "#N/A", "Div0": "#DIV/0!", "Name": "#NAME?"}
_SETTINGS = "xl/workbook.xml"
_UNCALCULATED = re.compile(rb'(<c r="\w+")[^>]*><f\b[^>]*>[^<]*</f>(?:<v>0?</v>|<v ?/>)')


def scan_workbook(name: str, content: bytes, sheet: str | None, wanted: frozenset[str]) -> Scan:
    import fastexcel

    marked = _with_uncalculated_marked(content)
    book = fastexcel.read_excel(marked or content)
    chosen = _choose(name, book.sheet_names, sheet)

    def cells(skip: int, dtypes: Any = None) -> Any:
        return book.load_sheet(
            chosen, header_row=None, skip_rows=skip, schema_sample_rows=None, dtypes=dtypes
        )

    text = _as_shown(cells(0, "string"))
    top = text.head(TITLE_LINES + 1).fill_null("").rows()
    if not any(map(any, top)):
        raise ModelcheckError(f"{name}: the sheet {chosen!r} is empty, so there are no rows.")
    titles, _ = header_among(top, wanted)
    refuse_rows_above(name, top, titles)
    header = tuple(top[titles])
    if (text := text.slice(titles + 1)).is_empty():
        raise ModelcheckError(f"{name}: the table has no rows.")
    refuse_totals(name, text.get_columns())
    stored = pl.DataFrame(cells(titles + 1))

    def place(index: int) -> str:
        return f"row {titles + index + 2:,}"

    if (repeat := repeated_header(text.get_columns(), header)) is not None:
        raise ModelcheckError(
            f"{name}, {place(repeat)}: the header is repeated among the rows. Remove it."
        )

    def column(title: str) -> pl.Series:
        index = header.index(title)
        values, spelt = stored.to_series(index), text.to_series(index)
        if values.dtype != pl.String and values.null_count() == spelt.null_count():
            return values
        # The column is mixed. As text its numbers are cut to nine decimals, so they are mended.
        rounded = spelt.cast(pl.Float64, strict=False)
        if rounded.is_null().all():
            return spelt
        exact = pl.DataFrame(cells(titles + 1, "float")).to_series(index)
        return exact.cast(pl.String).zip_with((rounded != exact).fill_null(False), spelt)

    def frames(selection: Selection) -> list[pl.DataFrame]:
        return [frame_of(header, text.height, selection, column)]

    notes = [f"{counted(titles, 'row')} above the header passed over"] if titles else []
    if marked:
        notes.append("formulas that were never calculated are missing: open and save the workbook")
    return Scan(header, frames, text.height, notes=tuple(notes), place=place)


def _with_uncalculated_marked(content: bytes) -> bytes | None:
    """A script writes formulas with the value 0, or none, and asks Excel to work them out on
    opening. This is such a workbook with #N/A in those cells, or None for any other.
    """
    if not content.startswith(b"PK"):
        return None
    with ZipFile(BytesIO(content)) as book:
        names = book.namelist()
        if _SETTINGS not in names or b'fullCalcOnLoad="1"' not in book.read(_SETTINGS):
            return None
        files = {name: book.read(name) for name in names}
    marked = {
        name: _UNCALCULATED.sub(rb'\1 t="e"><v>#N/A</v>', text) if b"</f>" in text else text
        for name, text in files.items()
    }
    if marked == files:
        return None
    with ZipFile(stream := BytesIO(), "w") as copy:
        for name, text in marked.items():
            copy.writestr(name, text)
    return stream.getvalue()


def _as_shown(sheet: Any) -> pl.DataFrame:
    """The cells as text. A formula that failed would come as an empty cell, so it is spelt out."""
    text = pl.DataFrame(sheet)
    errors = sheet.to_arrow_with_errors()[1] if any(cells.has_nulls() for cells in text) else None
    failed: dict[int, dict[int, str]] = {}
    for error in errors.errors if errors else ():
        row, column = error.offset_position
        code = error.detail.rpartition("(")[2].strip(")'")
        failed.setdefault(column, {})[row] = _FAILURES.get(code, f"#{code.upper()}!")
    return text.with_columns(
        text.to_series(column).scatter(list(rows), list(rows.values()))
        for column, rows in failed.items()
    )


def _choose(name: str, sheets: list[str], sheet: str | None) -> str:
    if sheet is None:
        if len(sheets) == 1:
            return sheets[0]
        raise ModelcheckError(
            f"{name}: the workbook has the sheets {some(sheets)}. "
            "Name one with `sheet`, as in `{path: FILE, sheet: NAME}`."
        )
    for spelt in (str, folded):
        if found := [own for own in sheets if spelt(own) == spelt(sheet)]:
            return found[0]
    raise ModelcheckError(
        f"{name}: there is no sheet {sheet!r}.{did_you_mean(sheet, sheets)} "
        f"The sheets are {some(sheets)}."
    )
