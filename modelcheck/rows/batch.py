"""Batches: the rows of one part that a rule can use, as arrays."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np
import polars as pl

from modelcheck.arrays import Array, Groups, by_group
from modelcheck.lazy import lazy
from modelcheck.parts import Parts
from modelcheck.rows.confusion import LabelSets
from modelcheck.rows.inputs import Input
from modelcheck.rows.labels import Labels
from modelcheck.rows.slices import Slices

T = TypeVar("T")


class Dropped(NamedTuple):
    """How many rows could not be used, in each slice."""

    missing: Mapping[str, Array] = {}  # they lack a value; under what they lack
    invalid: Mapping[str, Array] = {}  # they leave a metric undefined; under what is wrong
    missing_by_label: Array | None = None  # with a column for each target
    words: Mapping[str, Array] = {}  # the rows, used or not, that hold each word for no value


@dataclass(frozen=True)
class Batch:
    """Some rows of a subset. Each column has an entry for each row."""

    slices: Groups
    columns: Mapping[Hashable, Any]  # under each Input, and the key of each Computed
    weight: Array | None = None  # the sampling weight, times the copies
    copies: Array | None = None  # how many rows each stands for, if that is not 1
    blocks: int = 1  # equal runs of slices that are separate tables, as a bootstrap's replicates
    dropped: Dropped = field(default_factory=Dropped)
    imputed: "Imputed | None" = None
    _derived: dict[Hashable, Any] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return self.slices.rows

    def once(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Something that several tallies derive from these rows. It lasts for one pass."""
        if key not in self._derived:
            self._derived[key] = compute()
        derived: T = self._derived[key]
        return derived

    def take(self, rows: Array) -> "Batch":
        """The rows at these positions."""
        weight, copies = (None if x is None else x[rows] for x in (self.weight, self.copies))
        columns = {key: _take(values, rows) for key, values in self.columns.items()}
        return Batch(self.slices.take(rows), columns, weight, copies, self.blocks)

    def split(self, groups: Groups) -> Iterator[tuple[int, "Batch"]]:
        """The rows of each group. They are moved all at once, and then only cut."""
        order, stretches = by_group(groups)
        moved = self.take(order)
        for group, stretch in stretches:
            weight = None if moved.weight is None else moved.weight[stretch]
            columns = {key: values[stretch] for key, values in moved.columns.items()}
            yield group, Batch(moved.slices[stretch], columns, weight)

    @staticmethod
    def joined(batches: Sequence["Batch"]) -> "Batch":
        """Several batches of one subset as one."""
        first = batches[0]
        if len(batches) == 1:
            return first
        codes = concatenated([batch.slices.codes for batch in batches])
        slices = Groups(first.slices.size, sum(map(len, batches)), codes)
        columns = {key: concatenated([b.columns[key] for b in batches]) for key in first.columns}
        weight = concatenated([batch.weight for batch in batches])
        copies = concatenated([batch.copies for batch in batches])
        return Batch(slices, columns, weight, copies, first.blocks)

    def merged(self, classes: int) -> "Batch":
        """Unweighted labels take few combinations, so one row can stand for all that are equal."""
        cells = self.slices.size * classes ** len(self.columns)
        of_labels = all(isinstance(key, Input) and key.kind == "label" for key in self.columns)
        if not (of_labels and self.columns and self.weight is None and 4 * cells < len(self)):
            return self
        cell = np.zeros(1, np.min_scalar_type(-cells - 1))
        for codes in self.columns.values():
            cell = cell * classes + codes
        counts = self.slices.table(cell, cells // self.slices.size).ravel()
        filled = np.flatnonzero(counts)
        shape = (self.slices.size, *[classes] * len(self.columns))
        slices, *columns = np.unravel_index(filled, shape)
        groups = Groups(shape[0], len(filled), None if self.slices.codes is None else slices)
        copies = counts[filled]
        merged = dict(zip(self.columns, columns, strict=True))
        return replace(self, slices=groups, columns=merged, weight=copies, copies=copies)


class Imputed(Protocol):
    """What is known of a batch whose targets were made from its scores, for an estimate."""

    @property
    def strays(self) -> Array:
        """In each slice, the rows whose score lies far outside the reference's."""

    def slopes(self, influence: Array) -> Array:
        """For each slice, how a value moves with each part of what the reference taught."""


class Computed(Protocol):
    """A number for each row that is costly to make, so each row's is made only once."""

    @property
    def key(self) -> Hashable:
        """The key of its column in a batch."""

    @property
    def function(self) -> Callable[..., Any]:
        """What makes it. With the key, this tells it from any other on the same table."""

    def __call__(self, batch: Batch) -> Array: ...


@dataclass(frozen=True)
class Subset:
    """The rows of a scope that have all of some inputs. Rules with one subset share its batches.

    It holds everything that those batches depend on, so it can be the key of what is made of them.
    """

    slices: Slices
    inputs: tuple[Input, ...] = ()
    labels: Labels | None = None
    target: Input | None = None
    predictions: tuple[Input, ...] = ()  # the model's, then the baseline's
    weight: Input | None = None
    cluster: Input | None = None
    together: Input | None = None  # rows that share it must meet in one batch
    computed: tuple[Computed, ...] = ()
    by_label: bool = False  # whether its rows are counted for each label too
    row_by_row: bool = False  # equal rows are not to be merged
    # For rows without a target: it gives each row once for each label, weighted by its chance.
    impute: Callable[[Batch], Batch] | None = None

    @property
    def classes(self) -> int:
        return len(self.labels.names) if self.labels else 0

    def __hash__(self) -> int:
        return self._hash

    @lazy
    def _hash(self) -> int:
        return hash(tuple(getattr(self, attribute.name) for attribute in fields(self)))


Batches = Parts[tuple[int, Batch]]  # each under the number of its subset


def concatenated(pieces: Sequence[Any]) -> Any:
    """The pieces of one column, end to end."""
    if pieces[0] is None or len(pieces) == 1:
        return pieces[0]
    if isinstance(pieces[0], pl.Series):
        alike = all(piece.dtype == pieces[0].dtype for piece in pieces)
        return pl.concat(pieces if alike else [piece.cast(pl.String) for piece in pieces])
    return LabelSets.joined(pieces) if isinstance(pieces[0], LabelSets) else np.concatenate(pieces)


def _take(values: Any, rows: Array) -> Any:
    return values.gather(rows) if isinstance(values, pl.Series) else values.take(rows)
