"""From each row's influence to the spread of a value. One mechanism serves every design:
subtract for a pair of models, add up within a cluster, then sum the powers.
"""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from modelcheck.arrays import Array, Groups, dense
from modelcheck.lazy import lazy
from modelcheck.measure.batch import Batch, Sample
from modelcheck.measure.formula import Measure
from modelcheck.measure.part import examples
from modelcheck.measure.study import Totals

Contrast = tuple[float, float]  # a × own + b × other
OWN: Contrast = (1, 0)
OTHER: Contrast = (0, 1)


@dataclass(frozen=True)
class Question:
    """A value, perhaps beside another on the same rows: the baseline's, or that of all slices."""

    own: Measure
    other: Measure | None = None
    contrasts: tuple[Contrast, ...] = ()  # those that want an interval

    @property
    def measures(self) -> tuple[Measure, ...]:
        return (self.own, self.other) if self.other else (self.own,)


@dataclass(frozen=True)
class Units:
    """What is independent among some rows: each row, or else each cluster's rows in a slice."""

    rows: Groups  # the slice of each row
    weight: Array | None = None
    copies: Array | None = None
    clusters: Groups | None = None  # the cluster of each row
    labels: Groups | None = None  # the target of each row

    @staticmethod
    def of(sample: Sample, batch: Batch) -> "Units":
        if "units" not in batch.memo:
            clusters = dense(batch.columns[sample.cluster]) if sample.cluster else None
            weight = batch.weight if batch.copies is None else None
            target = batch.columns.get(sample.target)
            labels = None if target is None else Groups(batch.classes, len(batch), target)
            batch.memo["units"] = Units(batch.slices, weight, batch.copies, clusters, labels)
        units: Units = batch.memo["units"]
        return units

    @lazy
    def sizes(self) -> dict[Hashable, Array]:
        """The sums of the units' weights, their squares and their cubes, which tell how many units
        there are in effect: by slice, and by slice and label.
        """
        if self.weight is None and not self.clusters:
            return {"sizes": np.stack([self.rows.sum(self.copies)] * 3)}
        weight = np.ones(self.rows.rows) if self.weight is None else self.weight
        sizes: dict[Hashable, Array] = {"sizes": _sizes(self._slices, self._by_unit(weight))}
        if self.labels:
            cells = self.rows.within(self.labels.indices, self.labels.size)
            if self._units:
                shares = dense(self._units.within(self.labels.indices, self.labels.size).indices)
                cells, weight = cells.take(examples(shares)), shares.sum(weight)
            sizes["sizes by label"] = _sizes(cells, weight).reshape(3, -1, self.labels.size)
        return sizes

    def moments(self, question: Question, own: Array, other: Array | None = None) -> Totals:
        """For each contrast, the sums of the second, third and fourth powers, by slice."""
        sums = dict(self.sizes)
        with np.errstate(all="ignore"):
            own = self._by_unit(self._weighted(own))
            if other is not None and question.other and question.other.study.overall:
                whole = self._weighted(other)
                whole = self.clusters.sum(whole) if self.clusters else whole
                other = whole[self._cluster_of_unit] if self.clusters else whole
                # The overall value also moves with the units outside a slice.
                everywhere = _powers(Groups(1, len(whole)), whole, self.copies)
                outside = everywhere - _powers(self._slices, other, self.copies)
            else:
                other = None if other is None else self._by_unit(self._weighted(other))
                outside = np.zeros((3, 1))
            for a, b in question.contrasts:
                mixed = own if other is None or not b else a * own + b * other
                inside = _powers(self._slices, mixed, self.copies)
                sums[a, b] = inside + outside * np.array([[b**2], [b**3], [b**4]])
        return Totals(sums)

    def _weighted(self, influence: Array) -> Array:
        return influence if self.weight is None else influence * self.weight

    def _by_unit(self, values: Array) -> Array:
        return self._units.sum(values) if self._units else values

    @lazy
    def _units(self) -> Groups | None:
        if not self.clusters or self.rows.codes is None:
            return self.clusters
        return dense(self.clusters.within(self.rows.codes, self.rows.size).indices)

    @lazy
    def _slices(self) -> Groups:
        return self.rows.take(examples(self._units)) if self._units else self.rows

    @lazy
    def _cluster_of_unit(self) -> Array:
        assert self.clusters and self._units
        return self.clusters.indices[examples(self._units)]


def _sizes(groups: Groups, weight: Array) -> Array:
    return np.stack([groups.sum(weight, times) for times in (None, weight, weight * weight)])


def _powers(slices: Groups, values: Array, copies: Array | None) -> Array:
    squares = values * values
    counted = squares if copies is None else squares * copies
    if slices.codes is None:
        return np.array(
            [[counted.sum()], *([np.einsum("i,i", counted, x)] for x in (values, squares))]
        )
    return np.stack([slices.sum(counted, x) for x in (None, values, squares)])
