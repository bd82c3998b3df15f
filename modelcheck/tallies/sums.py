"""The commonest tally: sums of terms that have a value for each row."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from modelcheck.arrays import Array, Groups
from modelcheck.lazy import lazy
from modelcheck.rows import Batch, InputKind
from modelcheck.tallies.base import (
    Aggregation,
    Finished,
    Gradient,
    Influence,
    Tally,
    Totals,
    Traits,
)
from modelcheck.tallies.binding import Rows
from modelcheck.tallies.dataset import Dataset, Job
from modelcheck.tallies.terms import ROW_INPUTS, Term, call, parameters, roles_of


@dataclass(frozen=True, eq=False)
class Sums(Tally):
    """Terms with a value for each row. The formula gets their weighted sums by name, and `weight`.

    A term is a NumPy function that names what it wants: the check's parameters, and any of these.

    target, prediction, error   numbers; the error is the prediction minus the target
    centred_target, ..._error   the same, less their mean in the slice
    positive, score             whether the target is the positive label, and that label's score
    scores, true_score          every label's score (a column each), and that of the row's target

    >>> import modelcheck
    >>> @modelcheck.metric(modelcheck.Sums({"over": lambda error: error > 0}), better="lower")
    ... def too_high(over, weight):
    ...     return over / weight
    >>> data = {"y_true": [1, 2], "y_pred": [3, 2]}
    >>> modelcheck.evaluate("too_high <= 0.5", data).results[0].value
    0.5
    """

    terms: Mapping[str, Term] = field(default_factory=dict)
    largest: Mapping[str, Term] = field(default_factory=dict)  # the maximum instead of the sum
    # Terms that mark the rows that leave the metric undefined, under the reason.
    faults: Mapping[str, Term] = field(default_factory=dict)
    bins: Term | None = None  # gives each row's bin, and their number; sums get a column a bin
    kinds: Mapping[str, InputKind] = field(default_factory=dict)  # of roles that are not numbers
    costly: bool = False  # each row's terms are worked out once, however many passes need them

    def declare(self) -> Traits:
        names = parameters(*self._functions)
        return Traits(
            roles={**roles_of(names), **self.kinds},
            parameters=names,
            computed=[*self.terms.values()] if self.costly else (),
            faults=self.faults,
            influence=None if self.largest else "by row",
            one_against_rest="positive" in names,
            is_extreme=bool(self.largest),
        )

    def add_up(self, rows: Rows) -> Totals:
        if not self._centred or rows.centres:
            return self._add_up_terms(rows)
        # Raw sums of squares cancel far from zero, so the first pass only finds the means.
        sums = {name: rows.groups.sum(rows(name), rows.weight) for name in self._centred}
        return Totals(sums | {"weight": rows.groups.sum(rows.weight)})

    @classmethod
    def finish(
        cls, found: Mapping[Aggregation, Any], dataset: Dataset, requests: Sequence[Influence]
    ) -> Finished:
        def around(centres: Mapping[str, Array], aggregation: Aggregation, batch: Batch) -> Any:
            totals = aggregation.tally.add_up(Rows(aggregation.binding, batch, centres))
            return replace(totals, details=centres)

        jobs: dict[Aggregation, Job] = {}
        for aggregation, totals in found.items():
            if any(name.startswith("centred_") for name in aggregation.tally.traits.parameters):
                weight = np.where(totals.sums["weight"] > 0, totals.sums["weight"], 1)
                means = {name: total / weight for name, total in totals.sums.items()}
                jobs[aggregation] = aggregation.binding.subset, partial(around, means, aggregation)
        return Finished({**found, **dataset.visit(jobs)})

    def influence(self, rows: Rows, totals: Totals, gradient: Gradient) -> Array:
        rows = replace(rows, centres=totals.details) if self._centred else rows
        groups, (cells, _) = rows.groups, self._cells(rows)
        with np.errstate(all="ignore"):
            total = groups.each(gradient["weight"])
            for name, term in self.terms.items():
                total = total + cells.each(gradient[name].ravel()) * self.values(term, rows)
            if "positives" in gradient:
                total = total + groups.each(gradient["positives"]) * rows("positive")
        return rows.by_batch_row(np.broadcast_to(total, groups.rows))

    def values(self, term: Term, rows: Rows) -> Any:
        """A term's value for each row."""
        if term in self.traits.computed:
            return rows.batch.columns[rows.binding.column_key(term)]
        return call(term, rows)

    def compute(self, term: Term, rows: Rows) -> Array:
        return np.asarray(call(term, rows))

    def blame(self, rows: Rows) -> Array | None:
        # By its influence, a row would be blamed for a target that lies near the mean.
        return rows("error") ** 2 if self._centred and "prediction" in self.traits.roles else None

    def mistakes(self, params: Collection[str], formula: Term) -> Iterator[str]:
        inputs, sums = ", ".join(ROW_INPUTS), {*self.terms, *self.largest, "weight"}
        for name in {*self.traits.parameters} - {*params, *ROW_INPUTS, *self.kinds, "now"}:
            yield f"has a term that takes {name!r}. Terms take {inputs} or a parameter."
        for name in {*parameters(formula)} - {*params, *sums}:
            yield f"has a formula that takes {name!r}. Its sums are {', '.join(sorted(sums))}."

    def with_terms(self, wrapped: Callable[[Term], Term]) -> "Sums":
        terms, largest, faults = (
            {name: wrapped(term) for name, term in named.items()}
            for named in (self.terms, self.largest, self.faults)
        )
        bins = self.bins and wrapped(self.bins)
        return replace(self, terms=terms, largest=largest, faults=faults, bins=bins)

    def _add_up_terms(self, rows: Rows) -> Totals:
        groups, weight = rows.groups, rows.weight
        cells, shape = self._cells(rows)
        with np.errstate(all="ignore"):
            sums = {
                name: cells.sum(self.values(term, rows), weight).reshape(shape)
                for name, term in self.terms.items()
            }
            sums["weight"] = groups.sum(weight)
        if len(rows.binding.labels) > 1:
            sums["positives"] = groups.sum(rows("positive"), weight)
        faults = {
            reason: groups.sum(np.broadcast_to(faulty, groups.rows))
            for reason, term in self.faults.items()
            if np.any(faulty := self.values(term, rows))
        }
        largest = {}
        for name, term in self.largest.items():
            values = self.values(term, rows)
            counted = values if weight is None else np.where(weight, values, -np.inf)
            largest[name] = groups.largest(counted)
        return Totals(sums, largest, faults)

    def _cells(self, rows: Rows) -> tuple[Groups, tuple[int, ...]]:
        """The rows that a term is added up over, and the shape of its sums."""
        if self.bins is None:
            return rows.groups, (-1,)
        bins, width = call(self.bins, rows)
        return rows.groups.within(bins, width), (-1, width)

    @property
    def _functions(self) -> list[Term]:
        every = [*self.terms.values(), *self.largest.values(), *self.faults.values(), self.bins]
        return [function for function in every if function]

    @lazy
    def _centred(self) -> list[str]:
        names = self.traits.parameters
        return [name.removeprefix("centred_") for name in names if name.startswith("centred_")]
