"""One range of the score, sorted: its steps, their sums, and each row's influence on those."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from modelcheck.arrays import Array, Groups, descending, descending_flags, narrow, starts_of
from modelcheck.lazy import lazy
from modelcheck.rows.batch import concatenated
from modelcheck.tallies.base import Gradient, Totals
from modelcheck.tallies.influence import Units
from modelcheck.tallies.terms import ABSENT, STEP, Term, call, parameters
from modelcheck.tallies.thresholds.dealing import Piece, joined

COUNTS = ("tp", "tp_above", "fp", "fp_above")
Slopes = dict[tuple[str, str], Array]  # under the name of a term and that of a count


class StepTerms(NamedTuple):
    """One aggregation's terms, and what they are given beside the counts."""

    number: int
    terms: Mapping[str, Term]
    largest: Mapping[str, Term]
    arguments: Mapping[str, Any]
    references: Sequence[Any] | None  # the reference's distribution for each group


class Offsets(NamedTuple):
    """What a range must know of the others. Each array has an entry for each group."""

    above: Array  # the weight of the negatives and the positives in the ranges above
    whole: Array  # the same, in all ranges
    unit: Array  # the weight of one row


@dataclass
class SortedRange:
    """A step is a run of equal scores in one group that holds a positive."""

    pieces: Sequence[Piece]
    offsets: Offsets
    reads_cutoffs: bool
    _slopes: dict[int, Slopes] = field(default_factory=dict)

    def __post_init__(self) -> None:
        dealt = groups, positive, weight = joined(self.pieces)
        score = concatenated([piece.score for piece in self.pieces])
        self.keeps_order = self.pieces[0].row is not None
        if self.reads_cutoffs or self.keeps_order or weight is not None:
            order, runs = descending(score, groups)
            groups, positive = groups.take(order), positive.take(order)
            weight = None if weight is None else weight.take(order)
            bounds = runs if len(runs) <= groups.rows else None
            self.order = order.astype(np.uint32)  # a range may be kept, so it holds little
        else:
            groups, positive, bounds = descending_flags(score, groups, positive)
        # Influence is listed in the order of these rows. If it is to be sent back to the batches,
        # the rows must stay in the order of the pieces.
        self.groups, self.positive, self.weight = (
            dealt if self.keeps_order else (groups, positive, weight)
        )

        # Running sums go through all groups, so a light group would lose its digits after a heavy
        # one. Dividing by powers of two brings the groups to one size, and is exact.
        self.scale = None
        if weight is not None and groups.codes is not None:
            self.scale = np.ldexp(1.0, np.frexp(self.offsets.whole.sum(axis=1))[1])
            weight = weight / groups.each(self.scale)
        gained = _running(positive if weight is None else weight * positive)
        lost = None if weight is None else _running(weight * ~positive)

        at_bounds = gained if bounds is None else gained.take(bounds)
        kept = np.flatnonzero(at_bounds[1:] > at_bounds[:-1])
        self.first = kept if bounds is None else bounds.take(kept)
        self.last = kept + 1 if bounds is None else bounds[1:].take(kept)
        self.steps = groups.take(self.first)
        self.inputs = dict(self._counts(groups, gained, lost))

    def _counts(
        self, groups: Groups, gained: Array, lost: Array | None
    ) -> Iterator[tuple[str, Array]]:
        """From the running weight of the positives and, if rows have weights, of the negatives."""

        def before(places: Array) -> tuple[Array, Array]:
            positives = gained.take(places).astype(float)
            return places - positives if lost is None else lost.take(places), positives

        codes, size = groups.codes, groups.size
        starts = (
            np.zeros(1, int) if codes is None else codes.searchsorted(narrow(np.arange(size), size))
        )
        for places, suffix in ((self.last, ""), (self.first, "_above")):
            sides = zip(
                ("fp", "tp"), before(places), before(starts), self.offsets.above.T, strict=True
            )
            for name, running, at_start, above in sides:
                running -= self.steps.each(at_start)
                if self.scale is not None:
                    running *= self.steps.each(self.scale)
                running += self.steps.each(above)
                yield name + suffix, running

    def add_up(self, own: StepTerms) -> Totals:
        sums = {name: self.steps.sum(self._values(term, own)) for name, term in own.terms.items()}
        largest = {}
        for name, term in own.largest.items():
            values = np.nan_to_num(self._values(term, own), nan=-np.inf, neginf=-np.inf)
            best = self.steps.largest(values)
            reaching = np.where(values == self.steps.each(best), self._cutoff, -np.inf)
            # Complex numbers compare by their real part first, so the cutoff rides along.
            largest[name] = both = best.astype(complex)
            both.imag = self.steps.largest(reaching)
        return Totals(sums, largest)

    def slopes(self, own: StepTerms) -> Slopes:
        """Each term's derivative with respect to each of the four counts, at each step."""
        if own.number not in self._slopes:
            self._slopes[own.number] = {
                (name, count): self._values(term, own, nudged=count).imag / STEP
                for name, term in own.terms.items()
                for count in COUNTS
                if count in parameters(term)
            }
        return self._slopes[own.number]

    def summed_slopes(self, own: StepTerms) -> Slopes:
        """For each group, how much this range's sums move if a higher range gains a row."""
        return {key: self.steps.sum(slope) for key, slope in self.slopes(own).items()}

    def influence(self, own: StepTerms, gradient: Gradient, below: Slopes) -> Array:
        """Each row's influence. `below` has the summed slopes of all lower ranges.

        A row counts in every step at or below its score. So its influence is what all the steps
        of its group would move, less what those above it would.
        """
        scale = 1 if self.scale is None else self.scale
        # For each class: what the steps above move, at each gap between steps and at each step.
        above, totals = np.empty((2, 2 * len(self.first) + 1)), []
        for running, side, whole in zip(
            above, ("fp", "tp"), ("negatives", "positives"), strict=True
        ):
            # The first row is for the count strictly above a step, and the second for that at it.
            moves, constant = np.zeros((2, len(self.first))), gradient[whole]
            for (name, count), slope in self.slopes(own).items():
                if count.startswith(side):
                    moves[int(count == side)] += self.steps.each(gradient[name] * scale) * slope
                    constant = constant + gradient[name] * below.get((name, count), 0)
            both = moves[0] + moves[1]
            running[0::2] = _running(both)
            running[1::2] = running[:-1:2] + moves[0]  # a row at a step is not strictly above it
            totals.append(self.steps.sum(both).cumsum() + constant * scale)
        if self.groups.codes is None:
            return np.asarray(np.subtract(totals, above, out=above).take(self._level))
        moved = np.stack(totals).take(self._class_and_group) - above.take(self._level)
        return np.asarray(moved if self.scale is None else moved / self.groups.each(self.scale))

    @lazy
    def _level(self) -> Array:
        """For each row, its class and which step, or gap between steps, it is in."""
        level = np.zeros(self.groups.rows + 1, np.int32)
        level[self.first] = 1
        level[self.last] += 1
        level = level[:-1].cumsum(dtype=np.int32)
        if self.keeps_order:
            level[self.order] = level.copy()
        return np.asarray(level + self.positive * np.int32(2 * len(self.first) + 1))

    @lazy
    def _class_and_group(self) -> Array:
        return np.asarray(self.positive * np.int32(self.groups.size) + self.groups.indices)

    @lazy
    def units(self) -> Units:
        return Units(self.groups, self.weight)

    def by_batch(self, influence: Array) -> Iterator[tuple[int, Array, Array]]:
        """For each piece: the batch that it came from, its rows there, and their influence."""
        ends = np.cumsum([0, *(piece.groups.rows for piece in self.pieces)])
        for piece, (start, end) in zip(self.pieces, pairwise(ends), strict=True):
            assert piece.row is not None
            yield piece.batch, piece.row, influence[start:end]

    def _values(self, term: Term, own: StepTerms, nudged: str | None = None) -> Array:
        """A term's value at each step. The count `nudged` gets an imaginary step."""

        def given(name: str) -> Any:
            if name in self.inputs:
                return self.inputs[name] + STEP * 1j if name == nudged else self.inputs[name]
            if name == "cutoff":
                return self._cutoff
            if name in self._by_group:
                return self.steps.each(self._by_group[name])
            return own.arguments.get(name, ABSENT)

        if own.references is None:
            return np.asarray(call(term, given))
        values = np.full(len(self.first), np.nan)
        inputs = {name: np.broadcast_to(given(name), len(values)) for name in parameters(term)}
        groups = self.steps.indices
        for start, end in pairwise([*starts_of(groups), len(groups)]):
            if (reference := own.references[groups[start]]) is not None:
                of_group = {name: array[start:end] for name, array in inputs.items()}
                values[start:end] = call(term, {**of_group, "reference": reference}.get)
        return values

    @lazy
    def _cutoff(self) -> Array:
        score = concatenated([piece.score for piece in self.pieces])
        return np.asarray(score.take(self.order.take(self.first)))

    @lazy
    def _by_group(self) -> dict[str, Array]:
        negatives, positives = self.offsets.whole.T
        return {"positives": positives, "negatives": negatives, "unit": self.offsets.unit}


def _running(values: Array) -> Array:
    """The sum of the values before each place, and then of them all."""
    running = np.empty(len(values) + 1, np.int32 if values.dtype == bool else float)
    running[0], running[1:] = 0, values
    return np.cumsum(running, dtype=running.dtype, out=running)
