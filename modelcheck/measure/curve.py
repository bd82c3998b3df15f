"""One label's chance as a rising function of its score, fitted by isotonic regression."""

from dataclasses import dataclass

import numpy as np

from modelcheck.arrays import Array, Groups, starts_of
from modelcheck.lazy import lazy

# A curve through single rows follows their noise, which flatters the model. So the reference's rows
# are first pooled into runs: of about so many rows each, within a least and a greatest number.
RUN_ROWS, RUNS = 50, (20, 1000)
BANDS = 12  # the noise of a curve is worked out for so many stretches of it
FAR = 0.25  # of the reference's range of scores; further out, a score's meaning is not known
CELLS = 1 << 14  # of the table in which most chances are looked up


@dataclass(frozen=True)
class Curve:
    """What a score meant in the reference."""

    knots: Array
    chances: Array  # at each knot
    known: tuple[float, float]  # the scores between these are not far from the reference's
    prevalence: float
    edges: Array  # the scores at which the second and later bands begin
    noise: Array  # the variance of the chance in each band, had the reference been drawn anew

    def __call__(self, scores: Array) -> tuple[Array, Array]:
        """The chance at each score, and the positions of the scores that lie far out.

        Such a score tells nothing, so it gets the label's prevalence and is no sure hit.
        """
        low, high = self.known
        with np.errstate(all="ignore"):
            cells = ((scores.astype(float, copy=False) - low) * (CELLS / ((high - low) or 1))).clip(
                0, CELLS - 1
            )
        chances = self._flat.take(cells.astype(np.intp), mode="clip")
        rest = np.flatnonzero(np.isnan(chances))
        chances[rest] = np.interp(own := scores[rest], self.knots, self.chances)
        strays = rest[(own < low) | (own > high)]
        chances[strays] = self.prevalence
        return chances, strays

    def bands(self, scores: Array) -> Array:
        bands = np.zeros(len(scores), np.uint8)
        for edge in self.edges:  # for a few edges, comparing is many times faster than searching
            bands += (scores >= edge).view(np.uint8)
        return bands

    @lazy
    def _flat(self) -> Array:
        """For equal cells of the known range: the chance, or NaN unless it is flat around the cell.

        To look it up is five times as fast as to search the knots.
        """
        at = np.interp(np.linspace(*self.known, CELLS + 1), self.knots, self.chances)
        flat = np.where(at[:-3] == at[3:], at[1:-2], np.nan)
        return np.pad(
            flat if self.known[0] < self.known[1] else np.nan * flat, 1, constant_values=np.nan
        )


def fit_curve(scores: Array, outcomes: Array, weight: Array) -> Curve:
    """From the reference's rows. Every weight is above zero."""
    order = scores.argsort()
    scores, weight, hits = scores[order], weight[order], (weight * outcomes)[order]
    distinct = starts_of(scores)
    # Runs and bands are shorter toward the ends, where the rows of a rare label lie.
    places = np.arccos(1 - 2 * distinct / len(scores)) / np.pi
    parts = np.clip(len(scores) / RUN_ROWS, *RUNS), BANDS
    runs, bands = (distinct[starts_of((places * n).astype(int))] for n in parts)
    knots, chances = _isotonic(scores, hits, weight, runs)

    # The last rows at each end may be strays themselves, which must not stretch the range.
    strays = min(len(scores) // 100, 2)
    low, high = float(scores[strays]), float(scores[-1 - strays])
    known = low - FAR * (high - low), high + FAR * (high - low)

    codes = np.arange(len(bands)).repeat(np.diff(bands, append=len(scores)))
    by_band = Groups(BANDS, len(scores), codes)
    total = by_band.sum(weight).clip(np.finfo(float).tiny)
    sizes = (total**2 / by_band.sum(weight, weight).clip(np.finfo(float).tiny)).clip(1)
    chance = (by_band.sum(hits) / total * sizes + 0.5) / (sizes + 1)  # no outcome is certain
    prevalence = hits.sum() / weight.sum()
    edges = scores[bands[1:]]
    return Curve(knots, chances, known, prevalence, edges, chance * (1 - chance) / sizes)


def _isotonic(scores: Array, hits: Array, weight: Array, starts: Array) -> tuple[Array, Array]:
    """The knots of the best rising curve through some runs, by pooling adjacent violators."""
    ends = np.append(starts[1:], len(scores)) - 1
    sums = (np.add.reduceat(values, starts) for values in (hits, weight))
    blocks: list[tuple[float, float, float, float]] = []
    for first, last, own, total in zip(starts, ends, *sums, strict=True):
        while blocks and blocks[-1][2] * total >= own * blocks[-1][3]:
            first, _, more_hits, more = blocks.pop()
            own, total = own + more_hits, total + more
        blocks.append((first, last, own, total))
    table = np.array(blocks)
    return scores[table[:, :2].astype(int).ravel()], (table[:, 2] / table[:, 3]).repeat(2)
