"""From each row's influence on a value to the moments that its interval is made of.

One mechanism serves every design: subtract the influences of a pair of values, add them up within
each cluster, and then sum their powers.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from modelcheck.arrays import Array, Groups, added, dense, one_row_of_each
from modelcheck.lazy import lazy
from modelcheck.rows import Batch, Imputed, Subset

Contrast = tuple[float, float]  # (a, b) stands for a × the rule's own value + b × the other one
OWN: Contrast = (1, 0)
OTHER: Contrast = (0, 1)


@dataclass(frozen=True)
class Moments:
    """Sums over the independent units. The second axis of each array is the slice."""

    # For each contrast: the sums of the second, third and fourth powers of the units' influence.
    # A bootstrap adds two more rows: its bias, and its number of distinct replicates.
    powers: Mapping[Contrast, Array] = field(default_factory=dict)
    # The sums of the units' weights, their squares and their cubes.
    sizes: Array | None = None
    sizes_by_label: Array | None = None  # likewise, with a third axis for the target
    slopes: Array | None = None  # of an estimate: `Imputed.slopes`, for each of the values

    def __add__(self, other: "Moments") -> "Moments":
        return Moments(
            added(self.powers, other.powers),
            added(self.sizes, other.sizes),
            added(self.sizes_by_label, other.sizes_by_label),
            added(self.slopes, other.slopes),
        )


@dataclass(frozen=True)
class Units:
    """What is independent among some rows: each row, or else each cluster's rows in a slice."""

    rows: Groups  # the slice of each row
    weight: Array | None = None  # the sampling weight
    copies: Array | None = None
    clusters: Groups | None = None  # the cluster of each row
    labels: Groups | None = None  # the target of each row
    imputed: Imputed | None = None

    @staticmethod
    def of(subset: Subset, batch: Batch) -> "Units":
        def units() -> Units:
            clusters = dense(batch.columns[subset.cluster]) if subset.cluster else None
            labels = None
            if subset.by_label and subset.target and subset.target.kind == "label":
                labels = Groups(subset.classes, len(batch), batch.columns[subset.target])
            weight = batch.columns.get(subset.weight)
            return Units(batch.slices, weight, batch.copies, clusters, labels, batch.imputed)

        return batch.once("units", units)

    @lazy
    def sizes(self) -> Moments:
        """What tells how many units there are in effect."""
        if self.weight is None and not self.clusters:
            return Moments(sizes=np.stack([self.rows.sum(self.copies)] * 3))
        weight = np.ones(self.rows.rows) if self.weight is None else self.weight
        sizes = _sizes(self._slices, self._by_unit(weight), self.copies)
        if not self.labels:
            return Moments(sizes=sizes)
        cells = self.rows.within(self.labels.indices, self.labels.size)
        if self._units:
            shares = dense(self._units.within(self.labels.indices, self.labels.size).indices)
            cells, weight = cells.take(one_row_of_each(shares)), shares.sum(weight)
        by_label = _sizes(cells, weight, self.copies).reshape(3, -1, self.labels.size)
        return Moments(sizes=sizes, sizes_by_label=by_label)

    def moments(
        self, contrasts: Sequence[Contrast], influences: Sequence[Array], overall: bool = False
    ) -> Moments:
        """From the rows' influence on one value or two. The second may be the `overall` one."""
        with np.errstate(all="ignore"):
            own, *others = map(self._weighted, influences)
            own, outside = self._by_unit(own), np.zeros((3, 1))
            if overall:
                whole = self.clusters.sum(others[0]) if self.clusters else others[0]
                other = whole[self._cluster_of_unit] if self.clusters else whole
                # The overall value also moves with the units outside a slice.
                everywhere = _powers(Groups(1, len(whole)), whole, self.copies)
                outside = everywhere - _powers(self._slices, other, self.copies)
            elif others:
                other = self._by_unit(others[0])
            powers = {
                (a, b): _powers(self._slices, a * own + b * other if b else own, self.copies)
                + outside * np.array([[b**2], [b**3], [b**4]])
                for a, b in contrasts
            }
            slopes = np.stack([*map(self.imputed.slopes, influences)]) if self.imputed else None
            return Moments(powers, slopes=slopes) + self.sizes

    def _weighted(self, influence: Array) -> Array:
        return influence if self.weight is None else influence * self.weight

    def _by_unit(self, values: Array) -> Array:
        return self._units.sum(values) if self._units else values

    @lazy
    def _units(self) -> Groups | None:
        """The unit of each row, unless each is its own."""
        if not self.clusters or self.rows.codes is None:
            return self.clusters
        return dense(self.clusters.within(self.rows.codes, self.rows.size).indices)

    @lazy
    def _slices(self) -> Groups:
        """The slice of each unit."""
        if self._units and self.rows.codes is None:
            return Groups(self.rows.size, self._units.size)
        return self.rows.take(one_row_of_each(self._units)) if self._units else self.rows

    @lazy
    def _cluster_of_unit(self) -> Array:
        assert self.clusters and self._units
        return np.asarray(self.clusters.indices[one_row_of_each(self._units)])


def _sizes(groups: Groups, weight: Array, copies: Array | None) -> Array:
    counted = weight if copies is None else weight * copies
    return np.stack([groups.sum(counted, times) for times in (None, weight, weight * weight)])


def _powers(slices: Groups, values: Array, copies: Array | None) -> Array:
    squares = values * values
    counted = squares if copies is None else squares * copies
    if slices.codes is None:
        higher = ([np.einsum("i,i", counted, factor)] for factor in (values, squares))
        return np.array([[counted.sum()], *higher])
    return np.stack([slices.sum(counted, factor) for factor in (None, values, squares)])
