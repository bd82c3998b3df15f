"""The tallies of predicted labels."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from modelcheck.arrays import Array
from modelcheck.errors import ModelcheckError, some
from modelcheck.rows import InputKind, LabelSets, RowCounts, confusion, overlap
from modelcheck.tallies.base import Gradient, Tally, Totals, Traits
from modelcheck.tallies.binding import Rows
from modelcheck.tallies.sums import Sums


@dataclass(frozen=True)
class ConfusionCounts(Tally):
    """`tp`, `fp`, `fn` and `tn`, with a column for each label against the rest."""

    has_target: bool = True  # without one, each prediction stands in for it

    def declare(self) -> Traits:
        return Traits(
            roles=dict.fromkeys(["target"] * self.has_target + ["prediction"], "label"),
            influence="by row",
            by_label=True,
            rests_on_classes=True,
            reads_label_sets=True,
        )

    def add_up(self, rows: Rows) -> Totals:
        columns = rows.groups, *self._labels(rows), rows.binding.subset.classes
        with np.errstate(all="ignore"):
            counts = confusion(*columns, rows.weight)
        if rows.weight is not None and not rows.weight.all():
            plain = confusion(*columns, None)  # a weightless row's label still counts in an average
            counts["unweighted"] = plain["tp"] + plain["fn"] + plain["fp"]
        return Totals(counts)

    def influence(self, rows: Rows, totals: Totals, gradient: Gradient) -> Array:
        # A row is a true negative for every label but those of its target and its prediction.
        groups, (target, prediction), tn = rows.groups, self._labels(rows), gradient["tn"]
        tp, fp, fn = ((gradient[name] - tn).ravel() for name in ("tp", "fp", "fn"))
        if isinstance(target, LabelSets) and isinstance(prediction, LabelSets):
            entries = overlap(target, prediction)
            cells = groups.take(entries.rows.indices).within(entries.labels, tn.shape[1]).indices
            own = entries.rows.sum(np.stack([fp, fn, tp, 0 * tp])[entries.outcomes, cells])
        else:
            true, predicted = (
                groups.within(np.asarray(x), tn.shape[1]) for x in (target, prediction)
            )
            own = np.where(target == prediction, true.each(tp), true.each(fn) + predicted.each(fp))
        return np.asarray(own + groups.each(tn.sum(axis=1)))

    def constant_predictions(self, totals: Totals, counts: RowCounts) -> Iterator[Totals]:
        sums = totals.sums
        positives, negatives = sums["tp"] + sums["fn"], sums["fp"] + sums["tn"]
        commonest = np.argsort(-positives.sum(axis=0))[:2]
        for label in commonest if self.has_target else ():
            says = np.arange(positives.shape[1]) == label
            tp, fp, fn, tn = (
                np.where(s, x, 0) for s in (says, ~says) for x in (positives, negatives)
            )
            yield Totals({"tp": tp, "fp": fp, "fn": fn, "tn": tn})

    def _labels(self, rows: Rows) -> tuple[Array | LabelSets, Array | LabelSets]:
        return rows("target" if self.has_target else "prediction"), rows("prediction")


@dataclass(frozen=True)
class Matches(Tally):
    """`right` and `wrong`, the weight of the rows whose prediction is and is not their target.

    Unlike ConfusionCounts, it takes no room for each label.
    """

    def declare(self) -> Traits:
        return Traits(roles={"target": "label", "prediction": "label"}, influence="by row")

    def add_up(self, rows: Rows) -> Totals:
        wrong = rows("target") != rows("prediction")
        right, wrong = rows.groups.table(wrong.view(np.uint8), 2, rows.weight).T
        return Totals({"right": right, "wrong": wrong})

    def influence(self, rows: Rows, totals: Totals, gradient: Gradient) -> Array:
        right, wrong = (rows.groups.each(gradient[name]) for name in ("right", "wrong"))
        return np.asarray(np.where(rows("target") == rows("prediction"), right, wrong))

    def constant_predictions(self, totals: Totals, counts: RowCounts) -> Iterator[Totals]:
        if counts.positives is not None and counts.weight is None:
            right = counts.positives[:, counts.positives.sum(axis=0).argmax()]
            yield Totals({"right": right, "wrong": counts.rows - right})


class LabelSums(Sums):
    """Sums whose terms get the target and the prediction as codes, or else as LabelSets."""

    def declare(self) -> Traits:
        traits = super().declare()
        return traits._replace(roles=dict.fromkeys(traits.roles, "label"), reads_label_sets=True)


@dataclass(frozen=True)
class OrderedLabels(Tally):
    """For labels that have an order. `targets` and `predictions` have the weight at each place in
    it, and `distance` adds up how many places lie between a row's two, to the `power`.
    """

    power: int

    def declare(self) -> Traits:
        roles: dict[str, InputKind] = {"target": "label", "prediction": "label"}
        return Traits(roles, influence="by row", rests_on_classes=True)

    def add_up(self, rows: Rows) -> Totals:
        groups, classes, (true, predicted) = rows.groups, rows.binding.subset.classes, _places(rows)
        return Totals(
            {
                "targets": groups.table(true, classes, rows.weight),
                "predictions": groups.table(predicted, classes, rows.weight),
                "distance": groups.sum(abs(true - predicted) ** self.power, rows.weight),
            }
        )

    def influence(self, rows: Rows, totals: Totals, gradient: Gradient) -> Array:
        groups, classes, (true, predicted) = rows.groups, rows.binding.subset.classes, _places(rows)
        return np.asarray(
            groups.within(true, classes).each(gradient["targets"].ravel())
            + groups.within(predicted, classes).each(gradient["predictions"].ravel())
            + groups.each(gradient["distance"]) * abs(true - predicted) ** self.power
        )


def _places(rows: Rows) -> tuple[Array, Array]:
    """Those of each row's target and prediction, in the order of `labels` or of the numbers."""
    labels = rows.binding.subset.labels
    assert labels
    if not (labels.listed or labels.are_numbers or len(labels.names) <= 2):
        raise ModelcheckError(
            f"a weighted kappa needs ordered labels, and words have no order: {some(labels.names)}."
            " List them in `labels`, from the lowest to the highest."
        )
    places = np.argsort(labels.listed or range(len(labels.names)))
    return places.take(rows("target")), places.take(rows("prediction"))
