"""What scores meant in the labelled reference, so that rows without a target can be judged.

Each row then counts once for each label, weighted by that label's chance. Any tally can add those
up, so an estimate uses the metric's own formula.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from modelcheck.arrays import Array, Groups, starts_of
from modelcheck.errors import Inconclusive
from modelcheck.rows import Batch, Input, Subset

# A curve through single rows follows their noise, which flatters the model. So the reference's rows
# are first pooled into runs: of about so many rows each, within a least and a greatest number.
RUN_ROWS, RUNS = 50, (20, 1000)
BANDS = 12  # the noise of a curve is worked out for so many stretches of it
TRACE = 1e-9  # of chance, so that a label which is certain has others to lose to
FAR = 0.25  # of the reference's range of scores; further out, a score's meaning is not known


class Curve(NamedTuple):
    """The chance of one label, which never falls as its score rises."""

    score: Input
    scores: Array  # the knots
    chances: Array
    known: tuple[float, float]  # the scores between these are not far from the reference's
    prevalence: float
    edges: Array  # the scores at which the second and later bands begin
    noise: Array  # the variance of the chance in each band, had the reference been drawn anew

    def bands(self, scores: Array) -> Array:
        bands = np.zeros(len(scores), np.uint8)
        for edge in self.edges:  # for a few edges, comparing is many times faster than searching
            bands += (scores >= edge).view(np.uint8)
        return bands


@dataclass(frozen=True)
class _Imputed:
    """A batch before each of its rows came once for each label."""

    batch: Batch
    curves: Sequence[Curve | None]
    chances: Array  # by label and row
    kept: Array  # which of those have a row
    strays: Array

    def slopes(self, influence: Array) -> Array:
        """By slice, curve and band: how far the value moves for a standard error of the curve.

        The chance that one label gains is taken from the others, in proportion.
        """
        batch, slopes, by_label = self.batch, [], np.zeros(self.kept.shape)
        by_label[self.kept] = influence
        shares = (self.chances + TRACE) * self.kept
        total, whole = np.einsum("ij,ij->j", shares, by_label), shares.sum(axis=0)
        for curve, own, share in zip(self.curves, by_label, shares, strict=True):
            if curve:
                gain = (own * whole - total) / (whole - share).clip(TRACE) * (share > 0)
                gain = gain if batch.weight is None else gain * batch.weight
                by_band = batch.slices.table(curve.bands(batch.columns[curve.score]), BANDS, gain)
                slopes.append(by_band * np.sqrt(curve.noise))
        # The chances add up to 1, so one curve fewer than there are labels is free to err.
        return np.asarray(np.hstack(slopes) * np.sqrt((len(self.curves) - 1) / len(slopes)))


@dataclass(frozen=True, eq=False)
class Calibration:
    """Calling it with a batch that has no target gives each row once for each label."""

    target: Input
    curves: Sequence[Curve | None]  # by label; of two labels, perhaps only one has a score

    def __call__(self, batch: Batch) -> Batch:
        chances, is_far = np.zeros((len(self.curves), len(batch))), np.zeros(len(batch), bool)
        for label, curve in enumerate(self.curves):
            if curve:
                scores, (low, high) = batch.columns[curve.score], curve.known
                chances[label] = np.interp(scores, curve.scores, curve.chances)
                # A stray score tells nothing, so it must not count as a sure hit.
                is_stray = (scores < low) | (scores > high)
                chances[label, is_stray] = curve.prevalence
                is_far |= is_stray
        if None in self.curves:
            chances[self.curves.index(None)] = 1 - chances.sum(axis=0)
        else:
            chances[:, ~chances.any(axis=0)] = 1  # if all are ruled out, all are equally likely
            chances /= chances.sum(axis=0)
        # Of two labels neither is ruled out, so that an interval can allow for a surprise.
        kept = chances > 0 if len(chances) > 2 else np.ones(chances.shape, bool)
        labels, rows = np.nonzero(kept)
        copies, each = chances[kept], batch.take(rows)
        return replace(
            each,
            columns={**each.columns, self.target: labels.astype(np.int16)},
            weight=copies if each.weight is None else copies * each.weight,
            copies=copies,
            dropped=batch.dropped,
            imputed=_Imputed(batch, self.curves, chances, kept, batch.slices.sum(is_far)),
        )


def calibrate(subset: Subset, batch: Batch, scores: Sequence[Input | None]) -> Calibration:
    """A curve for each label that has a score, from all the reference's rows."""
    assert subset.target
    if batch.weight is not None:
        batch = batch.take(np.flatnonzero(batch.weight))
    target = batch.columns[subset.target]
    if not len(target) or (target == target[0]).all():
        raise Inconclusive("the reference's targets hold one class, so its scores tell nothing")
    weight = np.ones(len(batch)) if batch.weight is None else batch.weight / batch.weight.max()
    curves = [
        score and _curve(score, batch.columns[score], target == label, weight)
        for label, score in enumerate(scores[: subset.classes])
    ]
    return Calibration(subset.target, curves)


def _curve(score: Input, scores: Array, outcomes: Array, weight: Array) -> Curve:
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
    return Curve(score, knots, chances, known, prevalence, edges, chance * (1 - chance) / sizes)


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
