"""True and false positives and negatives, for rows that have one label and for sets of labels."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from modelcheck.arrays import Array, Groups, starts_of
from modelcheck.lazy import lazy

OUTCOMES = ("fp", "fn", "tp", "tp again")  # a label that both sets hold has two entries


@dataclass(frozen=True, eq=False)
class LabelSets:
    """A set of labels for each row. It takes room only for the labels that are there."""

    sizes: Array
    codes: Array  # those of the first row, then those of the second, and so on
    overlaps: dict["LabelSets", "Overlap"] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.sizes)

    def __getitem__(self, rows: slice) -> "LabelSets":
        return self.take(np.arange(*rows.indices(len(self))))

    def take(self, rows: Array) -> "LabelSets":
        """The sets of the rows at these positions."""
        sizes = self.sizes.take(rows)
        shifts = self.sizes.cumsum().take(rows) - sizes.cumsum()
        return LabelSets(sizes, self.codes.take(np.arange(sizes.sum()) + shifts.repeat(sizes)))

    @staticmethod
    def of_matrix(holds: Array) -> "LabelSets":
        """From booleans, with a row for each row and a column for each label."""
        return LabelSets(holds.sum(axis=1), holds.nonzero()[1])

    @staticmethod
    def joined(pieces: Sequence["LabelSets"]) -> "LabelSets":
        """The pieces, end to end."""
        sizes, codes = zip(*((piece.sizes, piece.codes) for piece in pieces), strict=True)
        return LabelSets(np.concatenate(sizes), np.concatenate(codes))


def holds(labels: Array | LabelSets, code: int) -> Array:
    """Whether each row has this label."""
    if not isinstance(labels, LabelSets):
        return np.asarray(labels == code)
    has_label = np.zeros(len(labels), bool)
    has_label[labels.sizes.cumsum().searchsorted(np.flatnonzero(labels.codes == code), "right")] = (
        True
    )
    return has_label


def differ(first: Array | LabelSets, second: Array | LabelSets) -> Array:
    """Whether each row's two labels, or two sets of them, differ."""
    if not (isinstance(first, LabelSets) and isinstance(second, LabelSets)):
        return np.asarray(first != second)
    counts = overlap(first, second).by_row
    return np.asarray(counts["fp"] + counts["fn"] > 0)


@dataclass(frozen=True)
class Overlap:
    """An entry for each label of each row's target, and one for each of its prediction."""

    rows: Groups
    labels: Array
    outcomes: Array  # the place in OUTCOMES

    @staticmethod
    def of(target: LabelSets, prediction: LabelSets) -> "Overlap":
        """One sort of (row, label, side) brings the two entries of a shared label together."""
        # Each entry is packed into one integer: its row, then its label in `bits` bits, and then
        # a bit that is 0 for the prediction and 1 for the target.
        bits = int(max(target.codes.max(initial=0), prediction.codes.max(initial=0))).bit_length()
        dtype = np.uint32 if len(target) << bits < 1 << 31 else np.uint64
        starts = np.left_shift(np.arange(len(target), dtype=dtype), bits)
        both = (prediction, target)
        keys = np.concatenate([starts.repeat(x.sizes) | x.codes.astype(dtype) for x in both])
        keys <<= 1
        keys[len(prediction.codes) :] |= 1
        keys.sort()
        if (keys[1:] == keys[:-1]).any():  # a list names a label twice
            keys = keys.take(starts_of(keys))
        # That last bit is the place of "fp" or "fn" in OUTCOMES. A shared label moves on by 2.
        outcomes = keys.astype(np.uint8) & 1
        keys >>= 1
        is_shared = (keys[1:] == keys[:-1]).view(np.uint8) * 2
        outcomes[1:] += is_shared
        outcomes[:-1] += is_shared
        rows = Groups(len(target), len(keys), (keys >> bits).astype(np.int32))
        return Overlap(rows, (keys & (1 << bits) - 1).astype(np.int16), outcomes)

    @lazy
    def by_row(self) -> dict[str, Array]:
        """Each row's own `tp`, `fp` and `fn`."""
        return _named(self.rows.table(self.outcomes, len(OUTCOMES)))

    def by_label(self, slices: Groups, classes: int, weight: Array | None) -> dict[str, Array]:
        """Those of each slice (down) and label (across)."""
        rows = self.rows.indices
        cells = slices.take(rows).within(self.labels, classes)
        table = cells.table(self.outcomes, len(OUTCOMES), None if weight is None else weight[rows])
        return _named(table.reshape(-1, classes, len(OUTCOMES)))


def overlap(target: LabelSets, prediction: LabelSets) -> Overlap:
    """It is kept with the targets, so that all the metrics of a batch share one sort."""
    if prediction is target:  # to keep it would keep the sets alive
        return Overlap.of(target, target)
    if prediction not in target.overlaps:
        target.overlaps[prediction] = Overlap.of(target, prediction)
    return target.overlaps[prediction]


def _named(table: Array) -> dict[str, Array]:
    return {name: table[..., OUTCOMES.index(name)] for name in ("tp", "fp", "fn")}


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
        tp, fp, fn = overlap(target, prediction).by_label(slices, classes, weight).values()
        whole = slices.sum(weight)
    else:
        wrong = target != prediction

        def right_and_wrong(labels: Array) -> Array:
            cells = Groups(classes, len(labels), labels).within(wrong, 2).indices
            return slices.table(cells, 2 * classes, weight).reshape(-1, classes, 2)

        tp, fn = right_and_wrong(target).transpose(2, 0, 1)
        fp = right_and_wrong(prediction)[:, :, 1]
        whole = np.einsum("ij->i", tp + fn)  # so a slice of one class has exactly no negatives
    # Sums of weights that should cancel leave some rounding, which is not a true negative.
    negatives = whole[:, None] - (tp + fn)
    tn = (negatives - fp) * (negatives - fp > 1e-13 * negatives)
    return {"tp": tp, "fp": fp, "fn": fn, "tn": tn}
