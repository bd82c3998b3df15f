"""A table before its cells are typed: what a source has to supply."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

import polars as pl

from modelcheck.errors import ModelcheckError, some
from modelcheck.parts import PART_ROWS, Local, Parts
from modelcheck.tables.cells import is_empty

KEPT_ROWS = 20_000_000  # a larger table is read again on every visit
EMPTY_ROW = "empty row"  # a flag that a part may carry: every cell of the row is empty


@dataclass(frozen=True)
class Selection:
    """The columns to read, by their names in the header. The rest are hints for speed."""

    columns: tuple[str, ...]
    numbers: frozenset[str] = frozenset()  # read as nothing but numbers
    span: tuple[str, datetime, datetime] | None = None  # other times may be left out, nulls not
    streamed: bool = False  # the table is too large to keep, so read a little at a time

    @property
    def names(self) -> list[str]:
        """What each column is called in a part: no header is a pattern to polars this way."""
        return [raw_name(column) for column in self.columns]


def raw_name(column: str) -> str:
    return f"raw:{column}"


def _row(index: int) -> str:
    return f"row {index + 1:,}"


@dataclass(frozen=True)
class Raw:
    """A source that is open. Its parts hold `Selection.names`, in any type, not always the same."""

    name: str  # safe to show
    header: tuple[str, ...]
    read: Callable[[Selection], Parts[pl.DataFrame]]
    nested: frozenset[str] = frozenset()  # columns known to hold lists, bytes or the like
    rows: int | None = None  # if it is known; a source that uses `Selection.span` must know
    decimal: str | None = None  # the decimal mark, if it was stated
    separator: str | None = None  # of delimited text
    notes: tuple[str, ...] = ()
    place: Callable[[int], str] = _row  # where the row with this index is, for a message


@dataclass(frozen=True)
class Scan:
    """One file or frame that this process reads from top to bottom."""

    header: tuple[str, ...]
    frames: Callable[[Selection], Iterable[pl.DataFrame]]  # of any height
    rows: int
    counted: bool = True  # false if `rows` is an estimate
    nested: frozenset[str] = frozenset()
    separator: str | None = None
    notes: tuple[str, ...] = ()
    place: Callable[[int], str] = _row
    constants: Mapping[str, str | None] = field(default_factory=dict)  # from Hive's folder names


def gather(name: str, scans: Mapping[str, Scan], decimal: str | None = None) -> Raw:
    """One table from the files that make it up, each under its name. Columns go by name."""
    first_name, first = next(iter(scans.items()))
    header = (*first.header, *first.constants)
    spelling = {file: _spellings(header, first_name, scan, file) for file, scan in scans.items()}
    rows = sum(scan.rows for scan in scans.values())
    fits = rows <= KEPT_ROWS

    def frames(selection: Selection) -> Iterator[pl.DataFrame]:
        for file, scan in scans.items():
            yield from _frames_of(scan, replace(selection, streamed=not fits), spelling[file])

    def place(index: int) -> str:
        for file, scan in scans.items():
            height = sum(frame.height for frame in scan.frames(Selection(())))
            if index < height:
                return f"{scan.place(index)} of {file}"
            index -= height
        return "its last row"

    notes = dict.fromkeys(note for scan in scans.values() for note in scan.notes)
    return Raw(
        name,
        header,
        lambda selection: Local(lambda: in_parts(frames(selection)), fits=fits),
        nested=first.nested,
        rows=rows if all(scan.counted for scan in scans.values()) else None,
        decimal=decimal,
        separator=first.separator,
        notes=(f"{len(scans):,} files", *notes) if len(scans) > 1 else tuple(notes),
        place=place if len(scans) > 1 else first.place,
    )


def _spellings(header: Sequence[str], first: str, scan: Scan, file: str) -> dict[str, str]:
    """How this file spells each of the first file's columns."""
    own = (*scan.header, *scan.constants)
    if sorted(own) == sorted(header):
        return {column: column for column in header}
    theirs, ours = ({name.strip().casefold(): name for name in names} for names in (header, own))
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
    span = selection.span and (spelling[selection.span[0]], *selection.span[1:])
    own = Selection(
        tuple(stored),
        frozenset(spelling[column] for column in selection.numbers),
        span if span and span[0] in stored else None,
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
    """Add `EMPTY_ROW` if some row is empty in all the columns. Most tables need to show only one."""
    empty = None
    for column in columns:
        empty = is_empty(column) if empty is None else empty & is_empty(column)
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
