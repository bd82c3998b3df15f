"""Unweighted counts of a sample's rows: those used, those lost, and those of each label."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass

import numpy as np

from modelcheck.arrays import Array, Groups
from modelcheck.measure.batch import Batch, Sample
from modelcheck.measure.study import Totals
from modelcheck.metrics.declaration import Count

MOST_MATRIX_LABELS = 1000


def confusion(
    slices: Groups, target: Array, prediction: Array, classes: int, weight: Array | None
) -> dict[str, Array]:
    """For each slice and label, the four counts of that label against the rest."""
    wrong = target != prediction

    def split(labels: Array) -> Array:
        cells = Groups(classes, len(labels), labels).within(wrong, 2).indices
        return slices.table(cells, 2 * classes, weight).reshape(-1, classes, 2)

    by_target, fp = split(target), split(prediction)[:, :, 1]
    positives = by_target[:, :, 0] + by_target[:, :, 1]
    negatives = np.einsum("ij->i", positives)[:, None] - positives  # exactly 0 on one class
    tn = (negatives - fp) * (negatives - fp > 1e-13 * negatives)
    return {"tp": by_target[:, :, 0], "fn": by_target[:, :, 1], "fp": fp, "tn": tn}


def count(sample: Sample, batch: Batch) -> Totals:
    slices, copies, classes = batch.slices, batch.copies, batch.classes
    counts: dict[Hashable, Array] = dict(batch.dropped)
    counts["blocks"] = np.zeros(batch.blocks)  # only its length tells
    if sample.weight and batch.weight is not None:
        counts["fractional"] = slices.sum(batch.weight != np.rint(batch.weight))
        counts["weight"] = slices.sum(batch.weight)
    if not sample.target:
        return Totals(counts | {"rows": slices.sum(copies)})
    target = batch.columns[sample.target]
    if not sample.predictions:
        by_label = slices.table(target, classes, copies)
    else:
        own, *baseline = (batch.columns[one] for one in sample.predictions)
        counts |= confusion(slices, target, own, classes, copies).items()
        by_label = counts["tp"] + counts["fn"]
        if classes <= MOST_MATRIX_LABELS:
            counts["matrix"] = Groups(classes, len(batch), target).table(own, classes, copies)
        for other in baseline:
            counts["fixed"] = slices.sum((own == target) & (other != target), copies)
            counts["broken"] = slices.sum((own != target) & (other == target), copies)
    return Totals(counts | {"positives": by_label, "rows": np.einsum("ij->i", by_label)})


@dataclass(frozen=True)
class Census:
    counts: Mapping[Hashable, Array]  # each has an entry for each slice, but for the matrix

    @property
    def rows(self) -> Array:
        return self.counts["rows"]

    def dropped(self, kind: str) -> dict[str, Array]:
        """The rows that were "lost", by cause, or "infinite", by column."""
        keys = sorted(key for key in self.counts if isinstance(key, tuple) and key[0] == kind)
        return {key[1]: self.counts[key] for key in keys}

    def support(self, of: Count, label: int | None) -> Array:
        """With no one label, as in an average, a count of positives or negatives is of all rows."""
        if of == "rows" or "positives" not in self.counts:
            return self.rows
        by_label = self.counts["positives"]
        if label is None:
            rarest = np.where(by_label > 0, by_label, np.inf).min(axis=1, initial=np.inf)
            several = (by_label > 0).sum(axis=1) > 1
            return np.where(several, rarest, 0) if of == "rarer class" else self.rows
        positives = by_label[:, label]
        negatives = self.rows - positives
        tp, fp = (self.counts.get(name, by_label)[:, label] for name in ("tp", "fp"))
        by_name: dict[Count, Array] = {
            "positives": positives,
            "negatives": negatives,
            "predicted positives": tp + fp,
            "predicted negatives": self.rows - tp - fp,
            "positives either way": positives + fp,
            "more positives": np.maximum(positives, tp + fp),
            "more negatives": np.maximum(negatives, self.rows - tp - fp),
            "rarer class": np.minimum(positives, negatives),
        }
        return by_name[of]
