"""Rows of several tables regrouped by their ids, so that equal ids meet in one worker."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial, reduce

import numpy as np
import polars as pl

from modelcheck.parts import Parts
from modelcheck.tables.table import Side

Piece = tuple[Side, pl.DataFrame]


def in_buckets(
    parts: Mapping[Side, Parts[pl.DataFrame]], names: Sequence[str], count: int
) -> Parts[tuple[int, list[Piece]]]:
    """The rows of all tables, regrouped so that equal ids meet."""
    pieces = [own.expand(partial(_with_side, side)) for side, own in parts.items()]
    every = reduce(lambda first, second: first.plus(second), pieces)
    return every.regroup(partial(_by_bucket, count, names))


def _with_side(side: Side, part: pl.DataFrame) -> list[Piece]:
    return [(side, part)]


def _by_bucket(count: int, names: Sequence[str], piece: Piece) -> Iterator[tuple[int, Piece]]:
    side, part = piece
    if count == 1 or not part.height:
        yield 0, piece
        return
    buckets = part.select(names).hash_rows() % count
    numbers = buckets.cast(pl.UInt16 if count < 1 << 16 else pl.UInt32).to_numpy()
    ordered = part[numbers.argsort(kind="stable")]  # For 16 bits, this is a radix sort.
    start = 0
    for bucket, height in enumerate(np.bincount(numbers).tolist()):
        if height:
            yield bucket, (side, ordered.slice(start, height))
        start += height
