"""Unweighted counts of a subset's rows: those used, those dropped, and those of each label."""

from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal

import numpy as np

from modelcheck.arrays import Array, Groups, added
from modelcheck.rows.batch import Batch, Dropped, Subset
from modelcheck.rows.confusion import confusion

MOST_MATRIX_LABELS = 1000

Count = Literal[
    "rows",
    "positives",
    "negatives",
    "predicted positives",
    "predicted negatives",
    "positives either way",
    "more positives",  # the larger of positives and predicted positives
    "more negatives",
    "rarer class",
]


@dataclass(frozen=True)
class RowCounts:
    """Each array has an entry for each slice. What does not apply to a subset is None."""

    rows: Array
    dropped: Dropped = field(default_factory=Dropped)
    weight: Array | None = None  # the sum of the weights
    fractional: Array | None = None  # the rows whose weight is not a whole number
    positives: Array | None = None  # this and the next two have a column for each label
    tp: Array | None = None
    fp: Array | None = None
    fixed: Array | None = None  # the rows that the model has right and the baseline wrong
    broken: Array | None = None  # and the other way round
    matrix: Array | None = None  # of all slices together: the target down, the prediction across
    imperfect: int | None = None  # the batches in which some prediction differs from its target
    strays: Array | None = None  # of an estimate: the rows whose score is far from the reference's

    def __add__(self, other: "RowCounts") -> "RowCounts":
        names = [attribute.name for attribute in fields(self) if attribute.name != "dropped"]
        sums = {name: added(getattr(self, name), getattr(other, name)) for name in names}
        return RowCounts(dropped=Dropped(*map(added, self.dropped, other.dropped)), **sums)

    @property
    def pooled(self) -> "RowCounts":
        """The rows that were used and dropped, with all the slices taken as one."""

        def pool(counts: Any) -> Any:
            if isinstance(counts, dict):
                return {key: pool(part) for key, part in counts.items()}
            return None if counts is None else counts.sum(axis=0, keepdims=True)

        dropped = Dropped(*map(pool, self.dropped))
        return RowCounts(pool(self.rows), dropped, positives=pool(self.positives))

    def support(self, of: Count, label: int | None) -> Array:
        """With no one label, as in an average, a count of positives or negatives is of all rows."""
        if of == "rows" or (by_label := self.positives) is None:
            return self.rows
        if label is None:
            rarest = np.where(by_label > 0, by_label, np.inf).min(axis=1, initial=np.inf)
            several = (by_label > 0).sum(axis=1) > 1
            return np.where(several, rarest, 0) if of == "rarer class" else self.rows
        positives = by_label[:, label]
        negatives = self.rows - positives
        tp, fp = ((by_label if x is None else x)[:, label] for x in (self.tp, self.fp))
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


def count_rows(subset: Subset, batch: Batch) -> RowCounts:
    """The counts of one batch."""
    slices, copies, classes = batch.slices, batch.copies, subset.classes
    counts = RowCounts(slices.sum(copies).round(), batch.dropped)
    if batch.imputed:
        counts = replace(counts, strays=batch.imputed.strays)
    if subset.weight and batch.weight is not None:
        fractional = slices.sum(batch.weight != np.rint(batch.weight))
        with np.errstate(over="ignore"):
            counts = replace(counts, weight=slices.sum(batch.weight), fractional=fractional)
    if not subset.target:
        return counts
    target = batch.columns[subset.target]
    predictions = [batch.columns[input] for input in subset.predictions]
    if subset.by_label and predictions:
        cells = confusion(slices, target, predictions[0], classes, copies)
        counts = replace(
            counts, positives=cells["tp"] + cells["fn"], tp=cells["tp"], fp=cells["fp"]
        )
    elif subset.by_label and subset.target.kind == "label set":
        counts = replace(counts, positives=confusion(slices, target, target, classes, copies)["tp"])
    elif subset.by_label:
        counts = replace(counts, positives=slices.table(target, classes, copies))
    if not predictions or subset.impute or subset.target.kind not in ("label", "number"):
        return counts

    own, *baseline = predictions
    agree = np.array_equal(own[:64], target[:64]) and np.array_equal(own, target)
    counts = replace(counts, imperfect=int(not agree))
    if 0 < classes <= MOST_MATRIX_LABELS:
        matrix = Groups(classes, len(batch), target).table(own, classes, copies)
        counts = replace(counts, matrix=matrix)
    for other in baseline if classes else ():
        fixed = slices.sum((own == target) & (other != target), copies)
        broken = slices.sum((own != target) & (other == target), copies)
        counts = replace(counts, fixed=fixed, broken=broken)
    return counts
