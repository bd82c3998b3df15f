"""What scores meant in the labelled reference, so that rows without a target can be judged.

Each row then counts once for each label, weighted by that label's chance. Any tally can add those
up, so an estimate uses the metric's own formula.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from modelcheck.arrays import Array, starts_of
from modelcheck.errors import Inconclusive
from modelcheck.rows import Batch, Input, Subset

KNOTS = 1000  # the reference's rows are pooled into so many runs before a curve is fitted
FAR = 0.5  # of the reference's range of scores; beyond it, a score's meaning is not known


class Curve(NamedTuple):
    """The chance of one label, which never falls as its score rises."""

    score: Input
    scores: Array
    chances: Array


@dataclass(frozen=True, eq=False)
class Calibration:
    """Calling it with a batch that has no target gives each row once for each label."""

    target: Input
    curves: Sequence[Curve | None]  # by label; of two labels, perhaps only one has a score
    rows: int  # of the reference

    def __call__(self, batch: Batch) -> Batch:
        chances, is_far = np.zeros((len(self.curves), len(batch))), np.zeros(len(batch), bool)
        for label, curve in enumerate(self.curves):
            if curve:
                scores, (low, high) = batch.columns[curve.score], curve.scores[[0, -1]]
                chances[label] = np.interp(scores, curve.scores, curve.chances)
                is_far |= abs(scores - scores.clip(low, high)) > FAR * (high - low)
        if None in self.curves:
            chances[self.curves.index(None)] = 1 - chances.sum(axis=0)
        else:
            chances += chances.sum(axis=0) == 0
            chances /= chances.sum(axis=0)
        labels, rows = np.nonzero(chances * ~is_far)
        copies, each = chances[labels, rows], batch.take(rows)
        invalid = dict(batch.dropped.invalid)
        if is_far.any():
            invalid["the score lies far outside the reference's"] = batch.slices.sum(is_far)
        return replace(
            each,
            columns={**each.columns, self.target: labels.astype(np.int16)},
            weight=copies if each.weight is None else copies * each.weight,
            copies=copies,
            dropped=batch.dropped._replace(invalid=invalid),
        )


def calibrate(subset: Subset, batch: Batch, scores: Sequence[Input | None]) -> Calibration:
    """A curve for each label that has a score, from all the reference's rows."""
    assert subset.target
    weight = np.ones(len(batch)) if batch.weight is None else batch.weight
    target = batch.columns[subset.target]
    if len(np.unique(target[weight > 0])) < 2:
        raise Inconclusive("the reference's targets hold one class, so its scores tell nothing")
    curves = [
        score and Curve(score, *_isotonic(batch.columns[score], target == label, weight))
        for label, score in enumerate(scores[: subset.classes])
    ]
    return Calibration(subset.target, curves, len(batch))


def _isotonic(scores: Array, outcomes: Array, weight: Array) -> tuple[Array, Array]:
    """The knots of the best rising curve, by pooling adjacent violators."""
    order = np.flatnonzero(weight)[scores[weight > 0].argsort()]
    scores, weight = scores[order], weight[order]
    runs = starts_of(scores)
    starts = runs[starts_of(runs * KNOTS // len(scores))]
    ends = np.append(starts[1:], len(scores)) - 1
    sums = (np.add.reduceat(values, starts) for values in (weight * outcomes[order], weight))
    blocks: list[tuple[float, float, float, float]] = []
    for low, high, hits, total in zip(scores[starts], scores[ends], *sums, strict=True):
        while blocks and blocks[-1][2] * total >= hits * blocks[-1][3]:
            low, _, more_hits, more = blocks.pop()
            hits, total = hits + more_hits, total + more
        blocks.append((low, high, hits, total))
    table = np.array(blocks)
    return table[:, :2].ravel(), (table[:, 2] / table[:, 3]).repeat(2)
