"""Roughly where a column's values lie. It only places a picture's bins: all rows fill them."""

from dataclasses import dataclass
from math import ceil

import numpy as np

from modelcheck.arrays import Array

PICKS = 2000  # from each part
MOST_PICKS = 100_000
HUGE = 1e150  # beyond this, arithmetic on the edges of bins could overflow


@dataclass(frozen=True)
class Sketch:
    """A sample of a column's values. Those of two parts add up."""

    values: Array
    rows: Array  # how many each value stands for

    @staticmethod
    def of(values: Array) -> "Sketch":
        """From evenly spaced rows of one part."""
        stride = ceil(len(values) / PICKS) | 1  # odd, since rows often come in pairs
        picks = values[::stride]
        picks = picks[~np.isnan(picks)]
        return Sketch(picks, np.full(len(picks), float(stride)))

    def __add__(self, other: "Sketch") -> "Sketch":
        both = Sketch(np.append(self.values, other.values), np.append(self.rows, other.rows))
        if len(both.values) <= MOST_PICKS:
            return both
        fewer = MOST_PICKS // 4
        levels = (np.arange(fewer) + 0.5) / fewer
        return Sketch(both.quantiles(levels), np.full(fewer, both.rows.sum() / fewer))

    def quantiles(self, levels: Array) -> Array:
        """None at all, if there are no values."""
        if not len(self.values):
            return self.values
        order = np.argsort(self.values)
        below = np.cumsum(self.rows[order])
        return np.asarray(self.values[order[below.searchsorted(levels * below[-1])]])


def equal_edges(bins: int, *sketches: Sketch) -> Array:
    """Edges around nearly all of each sketch: a few outliers must not flatten the rest."""
    ends = np.concatenate([sketch.quantiles(np.array([0.002, 0.998])) for sketch in sketches])
    low, high = np.clip([ends.min(), ends.max()] if len(ends) else [0, 1], -HUGE, HUGE)
    whole = all((sketch.values == np.rint(sketch.values)).all() for sketch in sketches)
    if whole and max(-low, high) < 1e12:  # each bin gets the same number of whole numbers
        width = np.ceil((high - low + 1) / bins)
        return np.asarray(low - 0.5 + width * np.arange(np.ceil((high - low + 1) / width) + 1))
    room = max(1e-9 * max(-low, high), 1 / HUGE)
    return np.linspace(low - room, high + room, bins + 1)


def bins_of(values: Array, edges: Array) -> Array:
    """Each value's bin among equal ones. The first and the last take what lies beyond them."""
    width = edges[1] - edges[0]
    places = values.clip(edges[0], edges[-1] - width / 2)
    places -= edges[0]
    places /= width
    return np.asarray(places.astype(np.intp))
