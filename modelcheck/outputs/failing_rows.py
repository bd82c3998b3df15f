"""`--failing-rows`: every row at fault, written a frame at a time."""

from collections.abc import Iterator
from typing import BinaryIO

import polars as pl

from modelcheck.reports.files import OutputFile
from modelcheck.reports.frame import as_text, failing_rows
from modelcheck.reports.run import RunReport

# A spreadsheet runs a cell that starts like this as a formula, unless the cell is just a number.
FORMULA = r"^(\s*[-+=@]|[\t\r])"
NUMBER = r"^[-+](\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?$"


def write(report: RunReport, file: OutputFile) -> None:
    """If no rule was checked there is no file, since an empty one would say that no row failed."""
    if all(rule.error is not None for suite in report.suites for rule in suite.rules):
        return
    with file.replacing() as stream:
        (_write_csv if file.ending == ".csv" else _write_parquet)(failing_rows(report), stream)


def _write_parquet(frames: Iterator[pl.DataFrame], stream: BinaryIO) -> None:
    from pyarrow.parquet import ParquetWriter

    with ParquetWriter(stream, next(frames).to_arrow().schema, compression="zstd") as writer:
        for frame in frames:
            writer.write_table(frame.to_arrow())


def _write_csv(frames: Iterator[pl.DataFrame], stream: BinaryIO) -> None:
    names = _inert(pl.Series(next(frames).columns))
    pl.DataFrame([tuple(names)], orient="row").write_csv(stream, include_header=False)
    for frame in frames:
        cells = pl.DataFrame([_for_csv(column) for column in frame])
        cells.write_csv(stream, include_header=False)


def _for_csv(column: pl.Series) -> pl.Series:
    is_plain = column.dtype.is_numeric() or column.dtype in (pl.Boolean, pl.Date, pl.Datetime)
    return column if is_plain else _inert(as_text(column))


def _inert(text: pl.Series) -> pl.Series:
    """A leading apostrophe is how a spreadsheet is told that a cell is text."""
    is_formula = text.str.contains(FORMULA) & ~text.str.contains(NUMBER)
    return ("'" + text).zip_with(is_formula.fill_null(False), text).rename(text.name)
