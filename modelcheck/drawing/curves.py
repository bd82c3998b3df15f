"""ROC, precision-recall and calibration curves, from counts of every row.

Bins lie at the quantiles of each class, so scores crowded near 0 or 1 lose nothing, and every
point of a curve is exact.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from modelcheck.arrays import Array
from modelcheck.drawing.sketch import Sketch
from modelcheck.pictures import Curve, Point

BINS = 150  # for each class
GROUPS = 10  # points of a calibration curve


class Curves(NamedTuple):
    """The three curves of one model's scores for one label."""

    roc: Curve
    precision_recall: Curve
    calibration: Curve


def edges(*classes: Sketch) -> Array:
    """Where each bin starts. The last ends nowhere."""
    quantiles = (sketch.quantiles(np.linspace(0, 1, BINS + 1)) for sketch in classes)
    return np.unique(np.concatenate([[-np.inf], *quantiles]))


def count(scores: Array, weight: Array | None, starts: Array) -> Array:
    """For each bin, its weight and the weighted sum of its scores."""
    if weight is not None:
        bins = starts.searchsorted(scores, "right") - 1
        return np.array([np.bincount(bins, w, len(starts)) for w in (weight, weight * scores)])
    rising = np.sort(scores)  # several times as fast as a search for each row
    places = np.append(rising.searchsorted(starts), len(rising))
    return np.diff([places, np.append(0, np.cumsum(rising))[places]])


def draw(
    positives: Array, negatives: Array, cutoffs: Mapping[float, tuple[float, float]]
) -> Curves:
    """From each class's `count`, and the weight of each class that a cutoff selects."""
    filled = positives[0] + negatives[0] > 0
    positives, negatives = positives[:, filled], negatives[:, filled]
    tp, fp = (np.cumsum(counts[0, ::-1]) for counts in (positives, negatives))
    recall, precision = np.append(0, tp / tp[-1]), tp / (tp + fp)
    roc = Curve(
        _points(np.append(0, fp / fp[-1]), recall),
        {at: (float(wrong / fp[-1]), float(hit / tp[-1])) for at, (hit, wrong) in cutoffs.items()},
    )
    # Steps, as average precision has: a straight line between two points would promise too much.
    precision_recall = Curve(
        _points(recall.repeat(2)[1:-1], precision.repeat(2)),
        {
            at: (float(hit / tp[-1]), float(hit / (hit + wrong)))
            for at, (hit, wrong) in cutoffs.items()
            if hit + wrong > 0
        },
    )
    return Curves(roc, precision_recall, _calibration(positives, negatives, list(cutoffs)))


def _calibration(positives: Array, negatives: Array, cutoffs: list[float]) -> Curve:
    weight, scores = positives + negatives
    # Both classes count alike, or rare positives would all fall in the last group.
    mass = (positives[0] / positives[0].sum() + negatives[0] / negatives[0].sum()) / 2
    middles = np.cumsum(mass) - mass / 2
    _, group = np.unique((middles * GROUPS).astype(int).clip(max=GROUPS - 1), return_inverse=True)
    x, y = (
        np.bincount(group, sums) / np.bincount(group, weight) for sums in (scores, positives[0])
    )
    marks = {at: (at, float(np.interp(at, x, y))) for at in cutoffs if x[0] <= at <= x[-1]}
    return Curve(_points(x, y), marks)


def _points(x: Array, y: Array) -> list[Point]:
    return list(zip(x.tolist(), y.tolist(), strict=True))
