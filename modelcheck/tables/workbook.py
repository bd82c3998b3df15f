"""One sheet of an Excel workbook."""

from typing import Any

import polars as pl

from modelcheck.errors import ModelcheckError, counted, did_you_mean, some
from modelcheck.tables.header import TITLE_LINES, folded, header_among, repeats_header
from modelcheck.tables.raw import Selection
from modelcheck.tables.scans import Scan, frame_of


def scan_workbook(name: str, content: bytes, sheet: str | None, wanted: frozenset[str]) -> Scan:
    import fastexcel

    book = fastexcel.read_excel(content)
    chosen = _choose(name, book.sheet_names, sheet)

    def cells(skip: int, **options: Any) -> pl.DataFrame:
        loaded = book.load_sheet(
            chosen, header_row=None, skip_rows=skip, schema_sample_rows=None, **options
        )
        return pl.DataFrame(loaded)

    top = cells(0, n_rows=TITLE_LINES + 1, dtypes="string").fill_null("").rows()
    if not any(map(any, top)):
        raise ModelcheckError(f"{name}: the sheet {chosen!r} is empty, so there are no rows.")
    titles, _ = header_among(top, wanted)
    header = tuple(top[titles])
    if titles + 1 == len(top):
        raise ModelcheckError(f"{name}: the table has no rows.")
    body = cells(titles + 1)

    def place(index: int) -> str:
        return f"row {titles + index + 2:,}"

    if len(repeats := repeats_header(body.get_columns(), header).arg_true()):
        raise ModelcheckError(
            f"{name}, {place(repeats[0])}: the header is repeated among the rows. Remove it."
        )

    def column(title: str) -> pl.Series:
        index = header.index(title)
        values = body.to_series(index)
        if values.dtype != pl.String or values.cast(pl.Float64, strict=False).is_null().all():
            return values
        # Numbers among text come cut to nine decimals, so they are read again as numbers.
        exact = cells(titles + 1, dtypes="float").to_series(index)
        cut = (values.cast(pl.Float64, strict=False) != exact).fill_null(False)
        return exact.cast(pl.String).zip_with(cut, values)

    def frames(selection: Selection) -> list[pl.DataFrame]:
        return [frame_of(header, body.height, selection, column)]

    notes = [f"{counted(titles, 'row')} above the header passed over"] if titles else []
    return Scan(header, frames, body.height, notes=tuple(notes), place=place)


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
