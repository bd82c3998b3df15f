"""Files and frames that this process reads itself, and how they become one table in parts."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from modelcheck.errors import ModelcheckError, some
from modelcheck.parts import PART_ROWS, Local
from modelcheck.tables.cells.text import is_empty
from modelcheck.tables.header import folded
from modelcheck.tables.raw import EMPTY_ROW, Raw, Selection, numbered_row, raw_name

KEPT_ROWS = 20_000_000  # a larger table is read again on every visit


@dataclass(frozen=True)
class Scan:
    """One file or frame that this process reads from top to bottom."""

    header: tuple[str, ...]
    frames: Callable[[Selection], Iterable[pl.DataFrame]]  # of any height
    rows: int
    counted: bool = True  # false if `rows` is an estimate
    separator: str | None = None
    notes: tuple[str, ...] = ()
    place: Callable[[int], str] = numbered_row
    constants: Mapping[str, str | None] = field(default_factory=dict)  # from Hive's folder names


def gather(name: str, named: Sequence[tuple[str, Scan]], decimal: str | None = None) -> Raw:
    """One table from the files that make it up, each under its name. Columns go by name."""
    first_name, first = named[0]
    scans = [scan for _, scan in named]
    header = (*first.header, *first.constants)
    spellings = [_spellings(header, first_name, scan, file) for file, scan in named]
    rows = sum(scan.rows for scan in scans)
    fits = rows <= KEPT_ROWS

    def frames(selection: Selection) -> Iterator[pl.DataFrame]:
        for scan, spelling in zip(scans, spellings, strict=True):
            yield from _frames_of(scan, replace(selection, streamed=not fits), spelling)

    def place(index: int) -> str:
        for file, scan in named:
            height = sum(frame.height for frame in scan.frames(Selection(())))
            if index < height:
                return f"{scan.place(index)} of {file}"
            index -= height
        return "its last row"

    notes = dict.fromkeys(note for scan in scans for note in scan.notes)
    return Raw(
        name,
        header,
        lambda selection: Local[pl.DataFrame](lambda: in_parts(frames(selection)), fits=fits),
        rows=rows if all(scan.counted for scan in scans) else None,
        decimal=decimal,
        separators=tuple(scan.separator for scan in scans),
        notes=(f"{len(scans):,} files", *notes) if len(scans) > 1 else tuple(notes),
        place=place if len(scans) > 1 else first.place,
    )


def _spellings(header: Sequence[str], first: str, scan: Scan, file: str) -> dict[str, str]:
    """How this file spells each of the first file's columns."""
    own = (*scan.header, *scan.constants)
    if sorted(own) == sorted(header):
        return {column: column for column in header}
    theirs, ours = ({folded(name): name for name in names} for names in (header, own))
    if theirs.keys() == ours.keys() and len(header) == len(theirs) == len(own):
        return {theirs[folded]: ours[folded] for folded in theirs}
    raise ModelcheckError(
        f"{file}: its columns differ from those of {first}, in "
        f"{some(sorted(theirs.keys() ^ ours.keys()) or own)}. "
        "The files of one table must have the same columns."
    )


def _frames_of(
    scan: Scan, selection: Selection, spelling: Mapping[str, str]
) -> Iterator[pl.DataFrame]:
    stored = {
        spelling[column]: column
        for column in selection.columns
        if spelling[column] not in scan.constants
    }
    spans = selection.spans and (spelling[selection.spans[0]], selection.spans[1])
    own = Selection(
        tuple(stored),
        frozenset(spelling[column] for column in selection.numbers),
        spans if spans and spans[0] in stored else None,
        selection.streamed,
    )
    renamed = {
        raw_name(ours): raw_name(theirs) for ours, theirs in stored.items() if ours != theirs
    }
    constants = {
        raw_name(column): pl.lit(scan.constants[spelling[column]], pl.String)
        for column in selection.columns
        if spelling[column] in scan.constants
    }
    for frame in scan.frames(own):
        yield frame.rename(renamed).with_columns(**constants) if renamed or constants else frame


def in_parts(frames: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """The same rows in frames of one chunk and a good height. Only small chunks are copied."""
    small: list[pl.DataFrame] = []
    held = 0
    for piece in (piece for frame in frames for piece in _pieces(frame)):
        if small and piece.schema != small[0].schema:
            yield pl.concat(small, rechunk=True)
            small, held = [], 0
        small.append(piece)
        held += piece.height
        if held >= PART_ROWS // 4:
            yield pl.concat(small, rechunk=True) if len(small) > 1 else piece.rechunk()
            small, held = [], 0
    if small:
        yield pl.concat(small, rechunk=True)


def _pieces(frame: pl.DataFrame) -> Iterator[pl.DataFrame]:
    chunks = frame.to_series().chunk_lengths() if frame.width else [frame.height]
    if not frame.height or len(chunks) > frame.height // (PART_ROWS // 4):
        chunks = [frame.height]
    start = 0
    for length in chunks:
        count = max(1, round(length / PART_ROWS))
        for number in range(count):
            low, high = length * number // count, length * (number + 1) // count
            yield frame.slice(start + low, high - low)
        start += length


def flag_empty_rows(frame: pl.DataFrame, columns: Iterable[pl.Series]) -> pl.DataFrame:
    """Add `EMPTY_ROW` if some row is empty in all the columns. Most tables need show only one."""
    empty = None
    for column in columns:
        # A NaN is what a calculation gave, so its row is there, and lacks a value.
        cells = column.is_null() if column.dtype.is_float() else is_empty(column)
        empty = cells if empty is None else empty & cells
        if not empty.any():
            return frame
    return frame if empty is None else frame.with_columns(empty.alias(EMPTY_ROW))


def frame_of(
    header: Sequence[str], height: int, selection: Selection, column: Callable[[str], pl.Series]
) -> pl.DataFrame:
    """The selection from a source that is read column by column, with its empty rows flagged."""
    chosen = [column(name).alias(raw_name(name)) for name in selection.columns]
    frame = pl.DataFrame(chosen) if chosen else pl.DataFrame(height=height)
    if len(header) < 2:
        return frame

    def every_column() -> Iterator[pl.Series]:
        yield from sorted(chosen, key=lambda values: not values.dtype.is_integer())
        yield from (column(name) for name in header if name not in selection.columns)

    return flag_empty_rows(frame, every_column())
