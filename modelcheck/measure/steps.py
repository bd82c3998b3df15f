"""One range of the score, sorted: its steps, their sums, and each row's influence on those."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from modelcheck.arrays import Array, Groups, descending, descending_flags, narrow, starts_of
from modelcheck.lazy import lazy
from modelcheck.measure.batch import concatenated
from modelcheck.measure.formula import STEP
from modelcheck.measure.influence import Units
from modelcheck.measure.order import Piece, joined
from modelcheck.measure.study import ABSENT, Study, Totals, call
from modelcheck.measure.sums import Gradient
from modelcheck.metrics.tallies import COUNTS, Steps, Term, parameters


class Surroundings(NamedTuple):
    """What a range must know of the others, by group."""

    above: Array  # the weight of the negatives and positives in the ranges above
    whole: Array  # and in all ranges
    unit: Array


@dataclass
class Range:
    """One range, sorted. A step is a run of equal scores in one group that holds a positive."""

    pieces: Sequence[Piece]
    around: Surroundings
    reads_cutoffs: bool
    _slopes: dict[int, dict[tuple[str, str], Array]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        dealt = groups, positive, weight = joined(self.pieces)
        score = concatenated([piece.score for piece in self.pieces])
        self.is_homing = self.pieces[0].row is not None
        if self.reads_cutoffs or self.is_homing or weight is not None:
            order, runs = descending(score, groups)
            groups, positive = groups.take(order), positive.take(order)
            weight = None if weight is None else weight.take(order)
            bounds = runs if len(runs) <= groups.rows else None
            self.order = order.astype(np.uint32)  # a range may be kept, so it holds little
        else:
            groups, positive, bounds = descending_flags(score, groups, positive)
        # Influence comes in the order of these rows. If it goes home, that is as they were dealt.
        self.groups, self.positive, self.weight = (
            dealt if self.is_homing else (groups, positive, weight)
        )

        # Running sums go through all groups, so a light one would drown after a heavy one. Powers
        # of two bring them to one size and change no digit.
        self.scale = None
        if weight is not None and groups.codes is not None:
            self.scale = np.ldexp(1.0, np.frexp(self.around.whole.sum(axis=1))[1])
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
                ("fp", "tp"), before(places), before(starts), self.around.above.T, strict=True
            )
            for name, running, at_start, above in sides:
                running -= self.steps.each(at_start)
                if self.scale is not None:
                    running *= self.steps.each(self.scale)
                running += self.steps.each(above)
                yield name + suffix, running

    def add_up(self, study: Study, references: Sequence[Any] | None) -> Totals:
        assert isinstance(study.tally, Steps)
        sums: dict[Hashable, Array] = {
            name: self.steps.sum(self._term(term, study, references))
            for name, term in study.tally.terms.items()
        }
        largest: dict[Hashable, Array] = {}
        for name, term in study.tally.largest.items():
            values = np.nan_to_num(self._term(term, study, references), nan=-np.inf, neginf=-np.inf)
            best = self.steps.largest(values)
            reaching = np.where(values == self.steps.each(best), self._cutoff, -np.inf)
            # Complex numbers compare by their real part first, so the cutoff rides along.
            largest[name] = both = best.astype(complex)
            both.imag = self.steps.largest(reaching)
        return Totals(sums, largest)

    def slopes(self, number: int, study: Study) -> dict[tuple[str, str], Array]:
        """Each term's derivative with respect to each of the four counts, at each step."""
        assert isinstance(study.tally, Steps)
        if number not in self._slopes:
            self._slopes[number] = {
                (name, count): self._term(term, study, None, count).imag / STEP
                for name, term in study.tally.terms.items()
                for count in COUNTS
                if count in parameters(term)
            }
        return self._slopes[number]

    def pull(self, number: int, study: Study) -> dict[tuple[str, str], Array]:
        """By group, how much this range's sums move if a higher range gains a row."""
        return {key: self.steps.sum(slope) for key, slope in self.slopes(number, study).items()}

    def influence(
        self, number: int, study: Study, gradient: Gradient, below: Mapping[Any, Array]
    ) -> Array:
        """Each row's influence. A row counts in every step at or below its score."""
        scale = 1 if self.scale is None else self.scale
        levels, totals = np.empty((2, 2 * len(self.first) + 1)), []
        for passed, side, whole in zip(
            levels, ("fp", "tp"), ("negatives", "positives"), strict=True
        ):
            moves, constant = np.zeros((2, len(self.first))), gradient[whole]
            for (name, count), slope in self.slopes(number, study).items():
                if count.startswith(side):
                    moves[int(count == side)] += self.steps.each(gradient[name] * scale) * slope
                    constant = constant + gradient[name] * below.get((name, count), 0)
            both = moves[0] + moves[1]
            passed[0::2] = _running(both)  # what the steps above a gap move
            passed[1::2] = (
                passed[:-1:2] + moves[0]
            )  # and those above a step, with a part of its own
            totals.append(self.steps.sum(both).cumsum() + constant * scale)
        if self.groups.codes is None:
            return np.asarray(np.subtract(totals, levels, out=levels).take(self._level))
        moved = np.stack(totals).take(self._class_and_group) - levels.take(self._level)
        return np.asarray(moved if self.scale is None else moved / self.groups.each(self.scale))

    @lazy
    def _level(self) -> Array:
        """For each row, its class and which step, or gap between steps, it is in."""
        level = np.zeros(self.groups.rows + 1, np.int32)
        level[self.first] = 1
        level[self.last] += 1
        level = level[:-1].cumsum(dtype=np.int32)
        if self.is_homing:
            level[self.order] = level.copy()
        return np.asarray(level + self.positive * np.int32(2 * len(self.first) + 1))

    @lazy
    def _class_and_group(self) -> Array:
        return np.asarray(self.positive * np.int32(self.groups.size) + self.groups.indices)

    @lazy
    def units(self) -> Units:
        return Units(self.groups, self.weight)

    def homeward(self, influence: Array) -> Iterator[tuple[int, Array, Array]]:
        """For each batch: which it is, some of its rows, and their influence."""
        ends = np.cumsum([0, *(piece.groups.rows for piece in self.pieces)])
        for piece, (start, end) in zip(self.pieces, pairwise(ends), strict=True):
            assert piece.row is not None
            yield piece.home, piece.row, influence[start:end]

    def _term(
        self, term: Term, study: Study, references: Sequence[Any] | None, nudged: str | None = None
    ) -> Array:
        def given(name: str) -> Any:
            if name in self.inputs:
                return self.inputs[name] + STEP * 1j if name == nudged else self.inputs[name]
            if name == "cutoff":
                return self._cutoff
            if name in self._by_group:
                return self.steps.each(self._by_group[name])
            return dict(study.arguments).get(name, ABSENT)

        if references is None:
            return np.asarray(call(term, given))
        values = np.full(len(self.first), np.nan)
        inputs = {name: np.broadcast_to(given(name), len(values)) for name in parameters(term)}
        groups = self.steps.indices
        for start, end in pairwise([*starts_of(groups), len(groups)]):
            if (reference := references[groups[start]]) is not None:
                own = {name: array[start:end] for name, array in inputs.items()}
                values[start:end] = call(term, {**own, "reference": reference}.get)
        return values

    @lazy
    def _cutoff(self) -> Array:
        score = concatenated([piece.score for piece in self.pieces])
        return np.asarray(score.take(self.order.take(self.first)))

    @lazy
    def _by_group(self) -> dict[str, Array]:
        negatives, positives = self.around.whole.T
        return {"positives": positives, "negatives": negatives, "unit": self.around.unit}


def _running(values: Array) -> Array:
    """The sum of the values before each place, and then of them all."""
    running = np.empty(len(values) + 1, np.int32 if values.dtype == bool else float)
    running[0], running[1:] = 0, values
    return np.cumsum(running, dtype=running.dtype, out=running)
