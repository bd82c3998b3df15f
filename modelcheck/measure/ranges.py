"""The passes that the tallies of order take: deal, weigh, sort, and send influence back."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from operator import add
from random import SystemRandom
from typing import Any

import numpy as np

from modelcheck.arrays import Array
from modelcheck.measure.batch import Batch, Batches, Sample
from modelcheck.measure.census import Census
from modelcheck.measure.drift import Reference
from modelcheck.measure.influence import Question, Units
from modelcheck.measure.order import class_weights, deal, mostly_tied, range_edges, sorting
from modelcheck.measure.steps import Range, Surroundings
from modelcheck.measure.study import Rows, Study, Totals
from modelcheck.metrics.tallies import Steps, parameters

Place = tuple[int, int]  # which sort and which range; or, negated less 1, a sample, and its batch
ALMOST_NOTHING = 1e-9  # of the whole weight


class Ranges:
    def __init__(
        self,
        batches: Callable[[Iterable[int]], Batches],
        samples: Mapping[int, Sample],
        studies: Sequence[Study],
        some_scores: Mapping[Hashable, list[Array]],
        questions: Sequence[Question],
    ) -> None:
        """`questions` are those that will ask for moments."""
        self.studies, self.questions = studies, questions
        numbers = {key: number for number, key in enumerate(some_scores)}
        self.sort_of = sort_of = {study: numbers[sorting(study)] for study in studies}
        self.sorts = sorts = {number: study for study, number in sort_of.items()}
        some = [np.concatenate(scores) for scores in some_scores.values()]
        edges = [range_edges(scores) for scores in some]
        asked = {sort_of[measure.study] for one in questions for measure in one.measures}
        merge = [number not in asked and mostly_tied(scores) for number, scores in enumerate(some)]
        # Influence that must meet another model's, label's or row's goes back to its batch.
        self.routed = [
            bool(
                one.other or len(one.own.study.labels) > 1 or samples[one.own.study.sample].cluster
            )
            for one in questions
        ]
        homing = [one for one, routed in zip(questions, self.routed, strict=True) if routed]
        homing_sorts = {sort_of[measure.study] for one in homing for measure in one.measures}

        def split(item: tuple[int, Batch]) -> Iterator[tuple[Place, Any]]:
            sample, batch = item
            own = {number: study for number, study in sorts.items() if study.sample == sample}
            home = SystemRandom().getrandbits(62)  # a name for the batch, and no more
            for number, study in own.items():
                returning = home if number in homing_sorts else None
                for which, piece in deal(
                    Rows(study, batch), edges[number], merge[number], returning
                ):
                    yield (number, which), piece
            if homing_sorts & own.keys():
                yield (-1 - sample, home), Units.of(samples[sample], batch)

        self.dealt = batches({study.sample for study in studies}).regroup(split)

    def add_up(
        self, censuses: Mapping[int, Census], references: Mapping[Study, Reference]
    ) -> dict[Study, Totals]:
        around, whole = self._weigh(censuses)
        with_cutoffs = {sort for study, sort in self.sort_of.items() if _reads_cutoffs(study)}

        def in_order(item: tuple[Place, list[Any]]) -> list[tuple[Place, Any]]:
            place, pieces = item
            if place[0] < 0:
                return [item]
            return [(place, Range(pieces, around[place], place[0] in with_cutoffs))]

        self.sorted = self.dealt.expand(in_order)
        if self.questions:
            self.sorted = self.sorted.keep()
        asked = {measure.study for one in self.questions for measure in one.measures}
        work = [
            (self.sort_of[study], study, study in asked, _distributions(references.get(study)))
            for study in self.studies
        ]

        def look(item: tuple[Place, Any]) -> Iterator[tuple[Hashable, Totals]]:
            (sort, which), sorted_range = item
            for number, (own_sort, study, is_asked, distributions) in enumerate(work):
                if own_sort == sort:
                    yield number, sorted_range.add_up(study, distributions)
                    if is_asked:
                        yield (number, which), Totals(sorted_range.pull(number, study))

        self.found = self.sorted.total(look, add)
        return {
            study: _start(study, whole[self.sort_of[study]]) + self.found.get(number, Totals())
            for number, study in enumerate(self.studies)
        }

    def moments(self, totals: Mapping[Study, Totals]) -> dict[Question, Totals]:
        if not self.questions:
            return {}
        questions, routed, below = self.questions, self.routed, self._pull_from_below()
        work = [
            (
                asker,
                side,
                self.sort_of[one.study],
                self.studies.index(one.study),
                one.study,
                gradient,
            )
            for asker, question in enumerate(questions)
            for side, one in enumerate(question.measures)
            for gradient in [one.gradient(totals[one.study])]
        ]

        def influences(item: tuple[Place, Any]) -> Iterator[tuple[Place, Any]]:
            (sort, which), own = item
            if sort < 0:
                yield item[0], own[0]
            for asker, side, own_sort, number, study, gradient in work:
                if own_sort != sort:
                    continue
                moves = own.influence(number, study, gradient, below[number, which].sums)
                if routed[asker]:
                    for home, rows, values in own.homeward(moves):
                        yield (-1 - study.sample, home), (asker, side, rows, values)
                else:
                    yield (asker, which), own.units.moments(questions[asker], moves)

        def at_home(item: tuple[Place, list[Any]]) -> Iterator[tuple[int, Totals]]:
            (key, _), arrivals = item
            if key >= 0:
                yield key, arrivals[0]
                return
            units = next(one for one in arrivals if isinstance(one, Units))
            sides: dict[int, Array] = {}
            for asker, side, rows, values in (one for one in arrivals if one is not units):
                if asker not in sides:
                    sides[asker] = np.zeros((len(questions[asker].measures), units.rows.rows))
                np.add.at(sides[asker][side], rows, values)
            yield from ((n, units.moments(questions[n], *both)) for n, both in sides.items())

        found = self.sorted.regroup(influences).total(at_home, add)
        return {question: found.get(n, Totals()) for n, question in enumerate(questions)}

    def _weigh(
        self, censuses: Mapping[int, Census]
    ) -> tuple[dict[Place, Surroundings], dict[int, Array]]:
        weights = self.dealt.total(
            lambda item: [(item[0], class_weights(item[1]))] if item[0][0] >= 0 else [], add
        )
        around: dict[Place, Surroundings] = {}
        whole = {}
        for sort, study in self.sorts.items():
            census = censuses[study.sample]
            fractional = census.counts.get("fractional", np.zeros(len(census.rows)))
            if study.overall:
                fractional = fractional.reshape(len(census.counts["blocks"]), -1).sum(axis=1)
            fractional = np.repeat(fractional, 1 if study.micro else len(study.labels) or 1)
            places = sorted(place for place in weights if place[0] == sort)
            above = np.cumsum([np.zeros((len(fractional), 2)), *map(weights.get, places)], axis=0)
            whole[sort] = above[-1]
            unit = np.where(fractional, ALMOST_NOTHING * above[-1][:, 1], 1)
            around |= {at: Surroundings(above[n], above[-1], unit) for n, at in enumerate(places)}
        return around, whole

    def _pull_from_below(self) -> dict[Place, Totals]:
        below: dict[Place, Totals] = {}
        running: dict[int, Totals] = {}
        for place in sorted((key for key in self.found if isinstance(key, tuple)), reverse=True):
            below[place] = running.get(place[0], Totals())
            running[place[0]] = below[place] + self.found[place]
        return below


def _reads_cutoffs(study: Study) -> bool:
    assert isinstance(study.tally, Steps)
    terms = study.tally.terms.values()
    return bool(study.tally.largest) or any("cutoff" in parameters(term) for term in terms)


def _start(study: Study, whole: Array) -> Totals:
    """The totals of a sort that has no step."""
    assert isinstance(study.tally, Steps)
    sums: dict[Hashable, Array] = {name: np.zeros(len(whole)) for name in study.tally.terms}
    largest: dict[Hashable, Array] = {
        n: np.full(len(whole), -np.inf + 0j) for n in study.tally.largest
    }
    return Totals(sums | {"negatives": whole[:, 0], "positives": whole[:, 1]}, largest)


def _distributions(reference: Reference | None) -> list[Any] | None:
    return [reference.distributions[n] for n in reference.partner] if reference else None
