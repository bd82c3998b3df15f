"""True and false positives and negatives, for rows that have one label and for sets of labels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from modelcheck.arrays import Array, Groups, starts_of

OUTCOMES = ("tp", "fp", "fn")


@dataclass(frozen=True)
class LabelSets:
    """A set of labels for each row. It takes room only for the labels that are there."""

    sizes: Array
    codes: Array  # those of the first row, then those of the second, and so on

    def __len__(self) -> int:
        return len(self.sizes)

    def __getitem__(self, rows: slice) -> "LabelSets":
        return self.take(np.arange(*rows.indices(len(self))))

    def take(self, rows: Array) -> "LabelSets":
        sizes = self.sizes.take(rows)
        shifts = self.sizes.cumsum().take(rows) - sizes.cumsum()
        return LabelSets(sizes, self.codes.take(np.arange(sizes.sum()) + shifts.repeat(sizes)))

    @staticmethod
    def of_matrix(holds: Array) -> "LabelSets":
        """From booleans, with a row for each row and a column for each label."""
        return LabelSets(holds.sum(axis=1), holds.nonzero()[1])

    @staticmethod
    def joined(pieces: Sequence["LabelSets"]) -> "LabelSets":
        sizes, codes = zip(*((piece.sizes, piece.codes) for piece in pieces), strict=True)
        return LabelSets(np.concatenate(sizes), np.concatenate(codes))


def holds(labels: Array | LabelSets, code: int) -> Array:
    """Whether each row has this label."""
    if not isinstance(labels, LabelSets):
        return np.asarray(labels == code)
    found = np.zeros(len(labels), bool)
    found[labels.sizes.cumsum().searchsorted(np.flatnonzero(labels.codes == code), "right")] = True
    return found


def differ(first: Array | LabelSets, second: Array | LabelSets) -> Array:
    """Whether each row's two labels, or two sets of them, differ."""
    if not (isinstance(first, LabelSets) and isinstance(second, LabelSets)):
        return np.asarray(first != second)
    rows, _, outcome = overlap(first, second)
    return np.bincount(rows[outcome > 0], minlength=len(first)) > 0


def overlap(target: LabelSets, prediction: LabelSets) -> tuple[Array, Array, Array]:
    """For each label in either set of a row: that row, the label, and its place in OUTCOMES."""
    marked = [
        (np.arange(len(sets)) << 17).repeat(sets.sizes) | sets.codes.astype(np.intp) << 1 | side
        for side, sets in enumerate((prediction, target))
    ]
    ordered = np.sort(np.concatenate(marked))
    first = starts_of(ordered >> 1)
    last = np.append(first[1:], len(ordered))[: len(first)] - 1
    predicted, true = 1 - (ordered.take(first) & 1), ordered.take(last) & 1
    pairs = ordered.take(first) >> 1
    return pairs >> 16, pairs & 0xFFFF, 2 * (1 - predicted) + (1 - true)


def confusion(
    slices: Groups,
    target: Array | LabelSets,
    prediction: Array | LabelSets,
    classes: int,
    weight: Array | None,
) -> dict[str, Array]:
    """`tp`, `fp`, `fn` and `tn`: for each slice (down), each label (across) against the rest."""
    if isinstance(target, LabelSets) or isinstance(prediction, LabelSets):
        assert isinstance(target, LabelSets) and isinstance(prediction, LabelSets)
        rows, labels, outcome = overlap(target, prediction)
        weights = None if weight is None else weight.take(rows)
        table = slices.take(rows).table(labels * 3 + outcome, 3 * classes, weights)
        tp, fp, fn = table.reshape(-1, classes, 3).transpose(2, 0, 1)
        whole = slices.sum(weight)
    else:
        wrong = target != prediction

        def right_and_wrong(labels: Array) -> Array:
            cells = Groups(classes, len(labels), labels).within(wrong, 2).indices
            return slices.table(cells, 2 * classes, weight).reshape(-1, classes, 2)

        tp, fn = right_and_wrong(target).transpose(2, 0, 1)
        fp = right_and_wrong(prediction)[:, :, 1]
        whole = np.einsum("ij->i", tp + fn)  # so a slice of one class has exactly no negatives
    negatives = whole[:, None] - (tp + fn)
    tn = (negatives - fp) * (negatives - fp > 1e-13 * negatives)
    return {"tp": tp, "fp": fp, "fn": fn, "tn": tn}
