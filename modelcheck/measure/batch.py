"""Batches: the rows of one part that a rule can use, as arrays.

Null, NaN and infinity are counted here, once. No tally ever sees them.
"""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Any, Literal, NamedTuple

import numpy as np
import polars as pl

from modelcheck.arrays import Array, Groups, by_group
from modelcheck.errors import ModelcheckError
from modelcheck.measure.labels import MISSING, Labels
from modelcheck.measure.part import Part, fingerprints
from modelcheck.measure.scope import Causes, Scope, Selector, Slices
from modelcheck.parts import Parts
from modelcheck.tables.cells.text import is_empty
from modelcheck.tables.table import Need, found_in


class Input(NamedTuple):
    """One array of a batch.

    number       Float64; a time is microseconds since 1970
    weight       likewise, and never negative
    label        codes; with a cutoff, those that the scores give
    presence     whether the row has a value
    fingerprint  64 bits that stand for the value
    key          the values as they are, in a polars Series
    """

    need: Need
    reading: Literal["number", "weight", "label", "presence", "fingerprint", "key"] = "number"
    cutoff: float | None = None
    optional: bool = False  # a row without it is still used


@dataclass(frozen=True)
class Sample:
    """A scope's rows that have all of some inputs. Rules with one sample share its batches."""

    scope: Scope
    inputs: tuple[Input, ...]
    target: Input | None = None  # if it holds labels
    predictions: tuple[Input, ...] = ()  # if they hold labels: the model's, then the baseline's
    weight: Input | None = None
    cluster: Input | None = None
    together: Input | None = None  # rows that share it must meet in one batch
    row_by_row: bool = False  # equal rows are not to be merged


@dataclass(frozen=True)
class Batch:
    slices: Groups
    columns: Mapping[Hashable, Any]  # by Input
    weight: Array | None = None
    copies: Array | None = None  # if equal rows were merged, how many each stands for
    classes: int = 0
    blocks: int = 1  # equal runs of slices that are separate tables, as a bootstrap's replicates
    dropped: Mapping[Hashable, Array] = field(default_factory=dict)  # counts, by slice
    memo: dict[Hashable, Any] = field(default_factory=dict, init=False)  # what several jobs derive

    def __len__(self) -> int:
        return self.slices.rows

    def take(self, rows: Array) -> "Batch":
        weight, copies = (None if one is None else one[rows] for one in (self.weight, self.copies))
        columns = {key: _take(values, rows) for key, values in self.columns.items()}
        return Batch(self.slices.take(rows), columns, weight, copies, self.classes, self.blocks)

    def split(self, groups: Groups) -> Iterator[tuple[int, "Batch"]]:
        """The rows of each group. They are moved all at once, and then only cut."""
        order, stretches = by_group(groups)
        moved = self.take(order)
        for group, own in stretches:
            weight = None if moved.weight is None else moved.weight[own]
            columns = {key: values[own] for key, values in moved.columns.items()}
            yield group, Batch(moved.slices[own], columns, weight, classes=self.classes)

    @staticmethod
    def joined(batches: Sequence["Batch"]) -> "Batch":
        first = batches[0]
        if len(batches) == 1:
            return first
        codes = concatenated([batch.slices.codes for batch in batches])
        slices = Groups(first.slices.size, sum(map(len, batches)), codes)
        columns = {key: concatenated([b.columns[key] for b in batches]) for key in first.columns}
        weight = concatenated([batch.weight for batch in batches])
        copies = concatenated([batch.copies for batch in batches])
        return Batch(slices, columns, weight, copies, first.classes, first.blocks)

    def merged(self) -> "Batch":
        """Unweighted labels take few combinations, so one row can stand for all that are equal."""
        cells = self.slices.size * self.classes ** len(self.columns)
        of_labels = all(isinstance(key, Input) and key.reading == "label" for key in self.columns)
        if not (of_labels and self.columns and self.weight is None and 4 * cells < len(self)):
            return self
        cell = np.zeros(1, np.min_scalar_type(-cells - 1))
        for codes in self.columns.values():
            cell = cell * self.classes + codes
        counts = self.slices.table(cell, cells // self.slices.size).ravel()
        filled = np.flatnonzero(counts)
        shape = (self.slices.size, *[self.classes] * len(self.columns))
        slices, *columns = np.unravel_index(filled, shape)
        groups = Groups(
            self.slices.size, len(filled), None if self.slices.codes is None else slices
        )
        copies = counts[filled]
        merged = dict(zip(self.columns, columns, strict=True))
        return replace(self, slices=groups, columns=merged, weight=copies, copies=copies)


Batches = Parts[tuple[int, Batch]]  # each under its sample's number


def concatenated(pieces: Sequence[Any]) -> Any:
    if pieces[0] is None or len(pieces) == 1:
        return pieces[0]
    if isinstance(pieces[0], pl.Series):
        alike = all(piece.dtype == pieces[0].dtype for piece in pieces)
        return pl.concat(pieces if alike else [piece.cast(pl.String) for piece in pieces])
    return np.concatenate(pieces)


def _take(values: Any, rows: Array) -> Any:
    return values.gather(rows) if isinstance(values, pl.Series) else values.take(rows)


@dataclass(frozen=True)
class Cutter:
    """Cuts a surveyed table into batches."""

    parts: Parts[Part]
    selector: Selector
    slices: Mapping[Scope, Slices]
    labels: Labels | None

    def batches(self, samples: Mapping[int, Sample]) -> Batches:
        """For each part, a batch of each sample, under the sample's number."""
        by_scope: dict[Scope, list[tuple[int, Sample]]] = {}
        for number, sample in samples.items():
            by_scope.setdefault(sample.scope, []).append((number, sample))
        work = [(self.slices[scope], numbered) for scope, numbered in by_scope.items()]
        selector, labels = self.selector, self.labels  # Spark cannot send `self.parts` to itself

        def cut(part: Part) -> Iterator[tuple[int, Batch]]:
            read = cache(partial(_column, part, labels))
            for slices, numbered in work:
                kept, unsure = selector.select(part, slices.scope)
                groups = slices.of(part)
                for number, sample in numbered:
                    columns = {one: read(one) for one in sample.inputs}
                    classes = len(labels.names) if labels else 0
                    yield number, _usable(sample, groups, columns, kept, unsure, classes)

        return self.parts.expand(cut)


class _Column(NamedTuple):
    values: Any
    missing: Array | None = None
    infinite: Array | None = None


def _column(part: Part, labels: Labels | None, one: Input) -> _Column:
    column = _read(part, labels, one)
    if not one.optional:
        return column
    # An empty cell may mean "not retrieved", but a baseline must not look bad for a lost row.
    found = part.flag(found_in("baseline")) if one.need.of_baseline else None
    return column._replace(missing=None if found is None else ~found)


def _read(part: Part, labels: Labels | None, one: Input) -> _Column:
    if one.reading == "label" and one.cutoff is None:
        assert labels
        codes = labels.of(part, one.need)
        return _Column(codes, codes == MISSING if codes.min(initial=0) == MISSING else None)
    if one.reading in ("presence", "fingerprint", "key"):
        column = part[one.need]
        empty = is_empty(column).to_numpy()
        values = {"presence": lambda: ~empty, "fingerprint": lambda: fingerprints(column)}
        return _Column(values.get(one.reading, lambda: column)(), empty if empty.any() else None)

    numbers = part.numbers(one.need)
    finite = part.once(("finite", one.need), lambda: np.isfinite(numbers).all())
    faults = () if finite else (np.isnan(numbers), np.isinf(numbers))
    if one.reading == "weight" and (negative := numbers[numbers < 0]).size:
        raise ModelcheckError(f"column {one.need.name!r} holds a negative weight, {negative[0]:g}.")
    if one.cutoff is None:
        return _Column(numbers.astype(float, copy=False), *faults)
    assert labels
    with np.errstate(over="ignore"):
        above = numbers >= numbers.dtype.type(one.cutoff)  # as stored: Float32 0.7 meets 0.7
    return _Column((above if labels.positive else ~above).view(np.int8), *faults)


def _usable(
    sample: Sample,
    slices: Groups,
    columns: Mapping[Input, _Column],
    kept: Array | None,
    unsure: Causes,
    classes: int,
) -> Batch:
    faults = [(("lost", cause), rows) for cause, rows in unsure.items()]
    for one, column in columns.items():
        if column.missing is not None:
            whose = " for the baseline" * one.need.of_baseline
            faults.append((("lost", f"no {one.need.name}{whose}"), column.missing))
    for one, column in columns.items():
        if column.infinite is not None:
            faults.append((("infinite", one.need.name), column.infinite))

    values: dict[Hashable, Any] = {one: column.values for one, column in columns.items()}
    weight = values[sample.weight] if sample.weight else None
    batch = Batch(slices, values, weight, classes=classes)
    if not faults and kept is None:
        return batch if sample.row_by_row else batch.merged()

    usable = np.ones(len(batch), bool) if kept is None else kept.copy()
    dropped: dict[Hashable, Array] = {}
    for cause, rows in faults:  # each row counts under its first cause
        if not (gone := np.flatnonzero(usable & rows)).size:
            continue
        usable[gone] = False
        dropped[cause] = dropped.get(cause, 0) + slices.take(gone).sum()
        if sample.target and cause[0] == "lost":
            gone = gone[values[sample.target][gone] != MISSING]
            by_label = slices.take(gone).table(values[sample.target][gone], classes)
            dropped["by label", ""] = dropped.get(("by label", ""), 0) + by_label
    batch = batch.take(np.flatnonzero(usable))
    return replace(batch if sample.row_by_row else batch.merged(), dropped=dropped)
