"""Dealing rows into ranges of a score, for the tallies that need them in order.

Each range is sorted alone, and needs only the weight of the ranges above it to know every step
exactly. So no one task ever sorts the whole table.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from modelcheck.arrays import Array, Groups, by_group, descending, distinct, narrow
from modelcheck.rows.batch import concatenated
from modelcheck.tallies.binding import Binding, Rows
from modelcheck.tallies.terms import Term, call

RANGE_ROWS = 1 << 20  # a range's arrays fit the processor's last cache
MOST_RANGES = 1024
STRIDE = 1021  # one row in so many helps to choose the ranges


class Sort(NamedTuple):
    """Aggregations that agree in this share one sort."""

    binding: Binding
    score: Term
    positive: Term | None
    order_only: bool


def sampled_scores(score: Term, rows: Rows) -> list[Array]:
    """A few of a batch's scores, from which the ranges are chosen."""
    few = rows.batch.take(np.arange(0, len(rows.batch), STRIDE))
    return [np.asarray(call(score, replace(rows, batch=few)), float)]


def range_edges(some: Array) -> Array:
    """The scores that cut the rows into ranges of about equal size, from a sample of them."""
    ranges = min(-(-len(some) * STRIDE // RANGE_ROWS), MOST_RANGES)
    ranges += ranges % 2 * (ranges > 1)  # two cores should finish together
    return distinct(np.sort(some)[np.arange(1, ranges) * len(some) // max(ranges, 1)])


def mostly_tied(some: Array) -> bool:
    """No edge can split a tie, so a range would hold too many rows unless they are merged."""
    return len(some) * STRIDE > RANGE_ROWS and 10 * len(distinct(some)) < len(some)


class Piece(NamedTuple):
    """The rows of one batch that fall in one range."""

    groups: Groups
    score: Array
    positive: Array | None
    weight: Array | None
    # If each row's influence must go back to its batch: a name for that, and the row's place there.
    batch: int = 0
    row: Array | None = None


def joined(pieces: Sequence[Piece]) -> tuple[Groups, Array, Array | None]:
    """The group, the class and the weight of each row of a range."""
    each = ((piece.groups.codes, piece.positive, piece.weight) for piece in pieces)
    codes, positive, weight = map(concatenated, zip(*each, strict=True))
    groups = Groups(pieces[0].groups.size, sum(piece.groups.rows for piece in pieces), codes)
    return groups, np.ones(groups.rows, bool) if positive is None else positive, weight


def class_weights(pieces: Sequence[Piece]) -> Array:
    """For each group, the weight of its negatives and of its positives."""
    groups, positive, weight = joined(pieces)
    return groups.table(positive.view(np.uint8), 2, weight)


def deal(
    sort: Sort, rows: Rows, edges: Array, merge: bool, batch: int | None
) -> Iterator[tuple[int, Piece]]:
    """A batch's piece of each range. Range 0 has the highest scores.

    With `merge`, one row stands for all that tie with it. With a name for the `batch`, each piece
    remembers where its rows came from.
    """
    score = np.asarray(call(sort.score, rows), float)
    positive = call(sort.positive, rows) if sort.positive else None
    groups, weight = rows.groups, rows.weight
    if groups.codes is not None:
        groups = Groups(groups.size, groups.rows, narrow(groups.codes, groups.size))
    if merge and len(score):
        cells = groups if positive is None else groups.within(positive, 2)
        order, bounds = descending(score, cells)
        kept = order[bounds[:-1]]
        ones = np.ones(len(order)) if weight is None else weight[order]
        weight = np.add.reduceat(ones, bounds[:-1])
        score, groups = score[kept], groups.take(kept)
        positive = None if positive is None else positive[kept]
    if len(edges) > 64:
        ranges = len(edges) - edges.searchsorted(score, "right")
    else:  # for a few edges, comparing is many times faster than searching
        ranges = np.zeros(len(score), np.uint8)
        for edge in edges:
            ranges += (score < edge).view(np.uint8)
    order, stretches = by_group(Groups(len(edges) + 1, len(score), ranges))
    groups, score = groups.take(order), score.take(order)
    positive, weight = (None if x is None else x.take(order) for x in (positive, weight))
    row = None if batch is None else order.astype(np.uint32)
    if row is not None and len(row) > len(rows.batch):  # each row came once for each label
        row %= len(rows.batch)
    for number, own in stretches:
        classes, weights, places = (None if x is None else x[own] for x in (positive, weight, row))
        yield number, Piece(groups[own], score[own], classes, weights, batch or 0, places)
