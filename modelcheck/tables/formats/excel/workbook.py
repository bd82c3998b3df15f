"""One sheet of an Excel workbook."""

from collections.abc import Callable
from decimal import Decimal
from functools import cache, partial
from typing import Any

import polars as pl

from modelcheck.errors import ModelcheckError, counted, did_you_mean, some
from modelcheck.tables.formats.excel.markup import (
    merged_rows,
    refuse_large_workbook,
    with_uncalculated_marked,
)
from modelcheck.tables.formats.header_line import (
    TITLE_LINES,
    header_among,
    refuse_false_header,
    refuse_unfit,
    repeated_header,
)
from modelcheck.tables.formats.options import ReadOptions
from modelcheck.tables.formats.scans import Scan, are_words, flag_empty_rows, frame_of
from modelcheck.tables.header import folded
from modelcheck.tables.raw import Selection

_FAILURES = {"NA": "#N/A", "Div0": "#DIV/0!", "Name": "#NAME?"}
_NUMBER_WITH_COMMA = r"^[^\p{L}]*\d,\d[^\p{L}]*$"


def scan_workbook(name: str, content: bytes, options: ReadOptions, wanted: frozenset[str]) -> Scan:
    """`wanted` are names to know the header by."""
    import fastexcel

    refuse_large_workbook(name, content)
    marked = with_uncalculated_marked(content)
    book = fastexcel.read_excel(marked or content)
    chosen = _choose(name, book.sheet_names, options.sheet)

    def cells(skip: int, dtypes: Any = None) -> Any:
        return book.load_sheet(
            chosen, header_row=None, skip_rows=skip, schema_sample_rows=None, dtypes=dtypes
        )

    text = _as_shown(sheet := cells(0, "string"))
    top = text.head(TITLE_LINES + 1).fill_null("").rows()
    if not any(map(any, top)):
        raise ModelcheckError(f"{name}: the sheet {chosen!r} is empty, so there are no rows.")
    header, above = _header(name, top, options, wanted)
    if (text := text.slice(above)).is_empty():
        raise ModelcheckError(f"{name}: the table has no rows.")
    stored = pl.DataFrame(cells(above))
    merged = merged_rows(content, chosen) if any(column.has_nulls() for column in text) else {}

    def place(index: int) -> str:
        return f"row {above + index + 1:,}"

    if (repeat := repeated_header(text.get_columns(), header)) is not None:
        raise ModelcheckError(
            f"{name}, {place(repeat)}: the header is repeated among the rows. Remove it."
        )

    @cache
    def sheet_as(dtype: str) -> pl.DataFrame:
        return pl.DataFrame(cells(above, dtype))

    def read_as(index: int, dtype: str) -> pl.Series:
        return sheet_as(dtype).to_series(index)

    untyped = frozenset(
        title
        for index, (title, spelt) in enumerate(zip(header, text, strict=True))
        if _is_mixed(stored.to_series(index), spelt)
        if are_words(spelt.filter(read_as(index, "boolean").is_null()))
    )

    def is_mixed(title: str) -> bool:
        """No text converts to a boolean, and every number does."""
        return bool(read_as(header.index(title), "boolean").count())

    def column(title: str) -> pl.Series:
        index = header.index(title)
        values, spelt = stored.to_series(index), text.to_series(index)
        if _is_mixed(values, spelt):
            values = _exact_text(spelt, partial(read_as, index), options.decimal)
        elif values.dtype == pl.String or values.null_count() > spelt.null_count():
            values = spelt
        if marked and values.dtype == pl.String:  # These are missing whatever `missing` lists.
            values = values.replace("#N/A", None)
        if merged:
            runs = merged.get(sheet.available_columns()[index].absolute_index, [])
            return values.gather(_first_of_each_run(runs, above, text))
        return values

    def frames(selection: Selection) -> list[pl.DataFrame]:
        for title in selection.columns if merged is None else ():
            if (text.to_series(header.index(title)).is_null() & _is_filled(text)).any():
                raise ModelcheckError(
                    f"{name}: the column {title!r} has empty cells, which may be merged with one "
                    "above. Merged cells are read only from .xlsx, so save the workbook as that."
                )
        frame = frame_of(text.height, selection, column)
        return [flag_empty_rows(frame, text) if len(header) > 1 else frame]

    notes = [f"{counted(above - 1, 'row')} above the header passed over"] if above > 1 else []
    if marked:
        notes.append("formulas that were never calculated are missing: open and save the workbook")
    return Scan(
        header,
        frames,
        text.height,
        notes=tuple(notes),
        place=place,
        timeless=True,
        untyped=untyped,
        is_mixed=is_mixed,
    )


def _header(
    name: str, top: list[tuple[str, ...]], options: ReadOptions, wanted: frozenset[str]
) -> tuple[tuple[str, ...], int]:
    """The names of the columns, and how many of the sheet's rows stand above the table's first."""
    if options.header is not None:
        refuse_unfit(name, options.header, list(filter(any, top)))
        return options.header, 0
    index, _ = header_among(top, wanted)
    refuse_false_header(name, top, index, wanted)
    return top[index], index + 1


def _is_mixed(stored: pl.Series, spelt: pl.Series) -> bool:
    """Whether a column has text, and cells that may be stored numbers."""
    has_text = stored.dtype == pl.String or stored.null_count() > spelt.null_count()
    return has_text and spelt.cast(pl.Float64, strict=False).is_not_null().any()


def _exact_text(
    spelt: pl.Series, read_as: Callable[[str], pl.Series], decimal: str | None
) -> pl.Series:
    """A column of both numbers and text, as text. `read_as` reads it again, as another type."""
    rounded = spelt.cast(pl.Float64, strict=False)  # The reader cuts numbers to nine decimals.
    exact = read_as("float")
    spelt = exact.cast(pl.String).zip_with((rounded != exact).fill_null(False), spelt)
    if decimal != "," and not spelt.str.contains(_NUMBER_WITH_COMMA).any():
        return spelt
    # A stored 1.5 has no decimal mark, so it must neither vouch for one nor be read under one.
    is_stored = read_as("boolean").is_not_null()  # No text converts to a boolean.
    rows = (is_stored & (exact != exact.floor())).arg_true()
    return spelt.clone().scatter(rows, [_unmarked(number) for number in exact.gather(rows)])


def _unmarked(number: float) -> str:
    """1.5 as 15e-1."""
    sign, digits, exponent = Decimal(repr(number)).as_tuple()
    return f"{'-' * sign}{''.join(map(str, digits))}e{exponent}"


def _is_filled(text: pl.DataFrame) -> pl.Series:
    return text.select(pl.any_horizontal(pl.all().is_not_null())).to_series()


def _first_of_each_run(runs: list[range], above: int, text: pl.DataFrame) -> list[int]:
    """For each row, the row that holds its cell. A row that has nothing of its own stays empty."""
    rows = list(range(text.height))
    is_filled = _is_filled(text).to_list()
    for run in runs:
        if (first := run.start - above) >= 0:
            for row in range(first, min(run.stop - above, text.height)):
                rows[row] = first if is_filled[row] else row
    return rows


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
