"""Files and frames that this process reads itself, and how they become one table in parts."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from itertools import groupby, islice

import polars as pl

from modelcheck.errors import some
from modelcheck.parts import PART_ROWS, Local
from modelcheck.tables.cells.text import is_empty
from modelcheck.tables.header import every_column
from modelcheck.tables.raw import EMPTY_ROW, FILE, Raw, Selection, Spans, numbered_row, raw_name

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
    timeless: bool = False  # the format has numbers, but holds times as text
    untyped: frozenset[str] = frozenset()  # columns of stored numbers and words, which come as text
    is_mixed: Callable[[str], bool] = lambda column: False  # as in `Raw`
    matrices: Mapping[str, tuple[str, ...]] = field(default_factory=dict)


def gather(name: str, named: Sequence[tuple[str, Scan]], decimal: str | None = None) -> Raw:
    """One table from the files that make it up, each under its name. Columns go by name."""
    scans = [scan for _, scan in named]
    header, spellings = every_column([(file, scan.header, scan.constants) for file, scan in named])
    rows = sum(scan.rows for scan in scans)
    fits = rows <= KEPT_ROWS
    several = len(scans) > 1

    def frames(numbers: Iterable[int], selection: Selection) -> Iterator[pl.DataFrame]:
        for number in numbers:
            for frame in frames_of(scans[number], selection, spellings[number]):
                file = pl.lit(number, pl.UInt32).alias(FILE)
                yield frame.with_columns(file) if several else frame

    def parts(selection: Selection) -> Iterator[pl.DataFrame]:
        selection = replace(selection, streamed=not fits)
        if selection.head:
            yield from (frame.head(selection.head) for frame in islice(frames([0], selection), 1))
            return
        for _, alike in groupby(range(len(scans)), lambda number: scans[number].separator):
            yield from in_parts(frames(alike, selection))

    def place(index: int) -> str:
        for file, scan in named:
            height = sum(frame.height for frame in scan.frames(Selection(())))
            if index < height:
                return f"{scan.place(index)} of {file}"
            index -= height
        return "its last row"

    notes = [f"{len(scans):,} files"] if several else []
    if lacking := [column for column in header if any(column not in own for own in spellings)]:
        notes.append(f"not every file has {some(lacking)}")
    return Raw(
        name,
        header,
        lambda selection: Local[pl.DataFrame](lambda: parts(selection), fits=fits),
        rows=rows if all(scan.counted for scan in scans) else None,
        decimal=decimal,
        separators=tuple(scan.separator for scan in scans),
        notes=(*notes, *dict.fromkeys(note for scan in scans for note in scan.notes)),
        place=place if several else scans[0].place,
        timeless=any(scan.timeless for scan in scans),
        untyped=frozenset(column for scan in scans for column in (*scan.constants, *scan.untyped)),
        is_mixed=lambda column: any(
            spelling.get(column) in scan.header and scan.is_mixed(spelling[column])
            for scan, spelling in zip(scans, spellings, strict=True)
        ),
        matrices=scans[0].matrices,
    )


def frames_of(
    scan: Scan, selection: Selection, spelling: Mapping[str, str]
) -> Iterator[pl.DataFrame]:
    """The selection from one file, which may spell a column its own way, or lack it."""
    stored = {
        column: spelling[column]
        for column in selection.columns
        if column in spelling and spelling[column] not in scan.constants
    }
    time, spans = selection.spans or ("", ())
    folder = scan.constants.get(spelling.get(time, "")) if spans else None
    if folder and scan.counted and _is_far_from(folder, spans):
        return

    def respelt(columns: frozenset[str]) -> frozenset[str]:
        return frozenset(stored[column] for column in columns if column in stored)

    own = replace(
        selection,
        columns=tuple(stored.values()),
        numbers=respelt(selection.numbers),
        any_width=respelt(selection.any_width),
        categories=respelt(selection.categories),
        spans=(stored[time], spans) if spans and time in stored else None,
        fields={stored[name]: paths for name, paths in selection.fields.items() if name in stored},
    )
    renamed = {
        raw_name(ours): raw_name(theirs) for theirs, ours in stored.items() if ours != theirs
    }
    for frame in (frame for frame in scan.frames(own) if frame.height):
        added = {
            raw_name(column): pl.lit(scan.constants[spelling[column]], pl.String)
            if column in spelling
            else pl.lit(None)
            for column in selection.columns
            if column not in stored
        }
        yield frame.rename(renamed).with_columns(**added) if renamed or added else frame


def _is_far_from(folder: str, spans: Spans) -> bool:
    """Whether a folder such as `day=2025-01-01` lies outside the spans in any time zone."""
    try:
        day = datetime.strptime(folder[:10], "%Y-%m-%d").replace(tzinfo=UTC)
    except ValueError:
        return False
    return all(max(start - day, day - end).days >= 2 for start, end in spans)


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


def are_words(text: pl.Series) -> bool:
    """Whether no cell would pass for a number, so that stored numbers among them can be told."""
    return text.str.strip_chars().cast(pl.Float64, strict=False).fill_nan(None).is_null().all()


def flag_empty_rows(frame: pl.DataFrame, columns: Iterable[pl.Series]) -> pl.DataFrame:
    """Add `EMPTY_ROW` if some row is empty in all the columns. Most tables need show only one.

    People leave such rows in text and in sheets. In any other source it is a row that lacks values.
    """
    empty = None
    for column in columns:
        if column.dtype.is_numeric() and not column.has_nulls():
            return frame
        # A NaN is what a calculation gave, so its row is there, and lacks a value.
        cells = column.is_null() if column.dtype.is_float() else is_empty(column)
        empty = cells if empty is None else empty & cells
        if not empty.any():
            return frame
    return frame if empty is None else frame.with_columns(empty.alias(EMPTY_ROW))


def frame_of(height: int, selection: Selection, column: Callable[[str], pl.Series]) -> pl.DataFrame:
    """The selection from a source that is read column by column."""
    chosen = [column(name).alias(raw_name(name)) for name in selection.columns]
    return pl.DataFrame(chosen) if chosen else pl.DataFrame(height=height)
