"""What scores meant in the labelled reference, so that rows without a target can be judged.

Each row then counts once for each label, weighted by that label's chance. Any tally can add those
up, so an estimate uses the metric's own formula.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from modelcheck.arrays import Array
from modelcheck.errors import Inconclusive
from modelcheck.measure.curve import BANDS, Curve, fit_curve
from modelcheck.rows import Batch, Input, Subset

TRACE = 1e-9  # of chance, so that a label which is certain has others to lose to

Curves = Mapping[int, tuple[Input, Curve]]  # by label; of two, perhaps only one has a score


@dataclass(frozen=True, eq=False)
class Calibration:
    """Calling it with a batch that has no target gives each row once for each label."""

    target: Input
    classes: int
    curves: Curves

    def __call__(self, batch: Batch) -> Batch:
        chances, is_stray = np.zeros((self.classes, len(batch))), np.zeros(len(batch), bool)
        for label, (score, curve) in self.curves.items():
            chances[label], strays = curve(batch.columns[score])
            is_stray[strays] = True
        if len(self.curves) == 1:
            (label,) = self.curves
            chances[1 - label] = 1 - chances[label]
        else:
            chances[:, ~chances.any(axis=0)] = 1  # if all are ruled out, all are equally likely
            chances /= chances.sum(axis=0)
        labels = np.arange(self.classes, dtype=np.int16).repeat(len(batch))
        # Of two labels neither is ruled out, so that an interval can allow for a surprise.
        kept = np.flatnonzero(chances) if self.classes > 2 else slice(None)
        each = (
            Batch.joined([batch] * 2) if isinstance(kept, slice) else batch.take(kept % len(batch))
        )
        copies = chances.ravel()[kept]
        return replace(
            each,
            columns={**each.columns, self.target: labels[kept]},
            weight=copies if each.weight is None else copies * each.weight,
            copies=copies,
            dropped=batch.dropped,
            imputed=_Imputed(batch, self.curves, chances, kept, batch.slices.sum(is_stray)),
        )


@dataclass(frozen=True)
class _Imputed:
    """A batch before each of its rows came once for each label."""

    batch: Batch
    curves: Curves
    chances: Array  # by label and row
    kept: Array | slice  # which of those became rows
    strays: Array

    def slopes(self, influence: Array) -> Array:
        """By slice, curve and band: how far the value moves for a standard error of the curve."""
        batch, slopes, gains = self.batch, [], self._gains(influence)
        for label, (score, curve) in self.curves.items():
            gain = gains[label] if batch.weight is None else gains[label] * batch.weight
            by_band = batch.slices.table(curve.bands(batch.columns[score]), BANDS, gain)
            slopes.append(by_band * np.sqrt(curve.noise))
        # The chances add up to 1, so one curve fewer than there are labels is free to err.
        return np.asarray(np.hstack(slopes) * np.sqrt((len(self.chances) - 1) / len(slopes)))

    def _gains(self, influence: Array) -> Array:
        """By label and row: the influence of chance that is taken from the other labels."""
        if len(self.chances) == 2:
            both = influence.reshape(2, -1)
            return np.asarray(both - both[::-1])
        own, shares = np.zeros((2, *self.chances.shape))
        own.ravel()[self.kept] = influence
        shares.ravel()[self.kept] = self.chances.ravel()[self.kept] + TRACE
        total, whole = (shares * own).sum(axis=0), shares.sum(axis=0)
        return np.asarray((own * whole - total) / (whole - shares).clip(TRACE) * (shares > 0))


def calibrate(subset: Subset, batch: Batch, scores: Sequence[Input | None]) -> Calibration:
    """A curve for each label that has a score, from all the reference's rows."""
    assert subset.target
    if batch.weight is not None:
        batch = batch.take(np.flatnonzero(batch.weight))
    target = batch.columns[subset.target]
    if not len(target) or (target == target[0]).all():
        raise Inconclusive("the reference's targets hold one class, so its scores tell nothing")
    weight = np.ones(len(batch)) if batch.weight is None else batch.weight / batch.weight.max()
    curves = {
        label: (score, fit_curve(batch.columns[score], target == label, weight))
        for label, score in enumerate(scores[: subset.classes])
        if score
    }
    return Calibration(subset.target, subset.classes, curves)
