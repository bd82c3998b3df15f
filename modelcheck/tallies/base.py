"""The interface of a tally. A new kind gives its `traits` and `add_up`; the rest has defaults."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

from modelcheck.arrays import Array, added
from modelcheck.lazy import lazy
from modelcheck.rows import Batch, InputKind, RowCounts
from modelcheck.tallies.binding import Argument, Binding, Rows
from modelcheck.tallies.dataset import Dataset
from modelcheck.tallies.influence import Contrast, Moments
from modelcheck.tallies.reference import Reference
from modelcheck.tallies.terms import Term

Gradient = Mapping[str, Array]  # of a value with respect to each sum, and shaped like that sum
Notes = Callable[[int, bool], str | None]  # for a slice, and whether the result there missed


class Traits(NamedTuple):
    """All that other code may know about a tally."""

    roles: Mapping[str, InputKind] = {}  # the columns that it reads, such as the target
    parameters: Collection[str] = ()  # the names that its sums depend on, among them the check's
    computed: Collection[Term] = ()  # costly terms, which `compute` is asked for once a row
    faults: Collection[str] = ()  # the ways in which some rows can leave the metric undefined
    # Whether a row's influence follows from the row and the totals, or takes `finish`'s own
    # passes. With neither, an interval needs a bootstrap.
    influence: Literal["by row", "own passes"] | None = None
    by_label: bool = False  # each sum has a column for each label
    one_against_rest: bool = False  # it takes one label at a time as the positive
    rests_on_classes: bool = False  # a rare class makes its value unsure, however many the rows
    per_query: bool = False  # it adds up queries, which `as_units` makes of the rows
    row_by_row: bool = False  # it must see every row, and not one that stands for equal ones
    is_extreme: bool = False  # its value is that of one row, as a maximum is
    reads_label_sets: bool = False  # its labels may be a set for each row
    pools_reference: bool = False  # it is fitted on all the reference's slices as one
    weights_remedy: str | None = None  # if it cannot use weights: why, and what to do


@dataclass(frozen=True)
class Totals:
    """What a tally has added up. Each array has an entry for each of `Rows.groups`."""

    sums: Mapping[str, Array] = field(default_factory=dict)
    largest: Mapping[str, Array] = field(default_factory=dict)
    faults: Mapping[str, Array] = field(default_factory=dict)  # counts of rows, under the reason
    details: Any = None  # what else the tally needs again, for influence or for notes

    def __add__(self, other: "Totals") -> "Totals":
        largest = {**self.largest, **other.largest}
        for name in self.largest.keys() & other.largest.keys():
            largest[name] = np.maximum(self.largest[name], other.largest[name])
        with np.errstate(all="ignore"):
            sums, faults = added(self.sums, other.sums), added(self.faults, other.faults)
        return Totals(sums, largest, faults, self.details)


class Aggregation(NamedTuple):
    """A tally on certain rows and columns. Metrics with the same one share its totals."""

    tally: "Tally"
    binding: Binding


class Influence(NamedTuple):
    """A request for the moments of one value, or of two on the same rows."""

    aggregations: tuple[Aggregation, ...]
    gradients: tuple[Callable[[Totals], Gradient], ...]  # of each value, given its totals
    contrasts: tuple[Contrast, ...]


class Finished(NamedTuple):
    """What one kind of tally found."""

    totals: Mapping[Aggregation, Totals]
    moments: Mapping[Influence, Moments] = {}  # if its influence takes its own passes


class Tally(ABC):
    """What a metric adds up. It never deals with missing values, baselines or engines."""

    @lazy
    def traits(self) -> Traits:
        return self.declare()

    @abstractmethod
    def declare(self) -> Traits:
        """What it needs, and how it behaves."""

    @abstractmethod
    def add_up(self, rows: Rows) -> Any:
        """Its part of the first pass, which all tallies share. The results of all batches are
        joined with `+`, and are its Totals unless it has a `finish`.
        """

    @classmethod
    def finish(
        cls, found: Mapping[Aggregation, Any], dataset: Dataset, requests: Sequence[Influence]
    ) -> Finished:
        """Any further passes, for all the aggregations of this kind at once."""
        return Finished(found)

    def influence(self, rows: Rows, totals: Totals, gradient: Gradient) -> Array:
        """How much the value moves for each unit of weight that each row of the batch gains."""
        raise NotImplementedError

    def fit(self, reference: Reference) -> Any:
        """What it must know of the reference's rows. It gets that back as `Binding.fitted`."""
        return reference

    def compute(self, term: Term, rows: Rows) -> Array:
        """The values of one of its costly terms."""
        raise NotImplementedError

    @classmethod
    def as_units(cls, aggregations: Sequence[Aggregation], batch: Batch) -> Batch:
        """If it adds up queries: a row for each of those in a batch that holds whole ones."""
        raise NotImplementedError

    def notes(self, binding: Binding, totals: Totals) -> Notes | None:
        """What it can add to a result, such as the cutoff at which the value was reached."""
        return None

    def constant_predictions(self, totals: Totals, counts: RowCounts) -> Iterator[Totals]:
        """The totals that some constant predictions would have, where these sums tell."""
        return iter(())

    def blame(self, rows: Rows) -> Array | None:
        """How much harm each row does, where its influence would mislead or is not known."""
        return None

    def tail(self, arguments: Mapping[str, Argument]) -> float | None:
        """If its value is a quantile, the share of the rows on the quantile's thinner side."""
        return None

    def mistakes(self, params: Collection[str], formula: Term) -> Iterator[str]:
        """What is wrong with a plugin's declaration."""
        return iter(())

    def with_terms(self, wrapped: Callable[[Term], Term]) -> "Tally":
        """The same tally, with each of a plugin's functions passed through `wrapped`."""
        return self
