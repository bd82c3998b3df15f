"""The passes over a table. Each serves every rule at once, so their number does not grow.

1. Count the rows, and add up whatever needs nothing else.
2. Bring together the rows of each query, value or cluster, where a rule needs that.
3. Add up what waited for 1 or 2.
4. Sort, for the metrics of order.
5. With the values known, add up each row's influence on them, for intervals.
"""

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from operator import add
from typing import Any, TypeVar

import polars as pl

from modelcheck.arrays import Array
from modelcheck.errors import ModelcheckError
from modelcheck.measure import census, functions, order, sums
from modelcheck.measure.arrange import arranged, only
from modelcheck.measure.batch import Batch, Batches, Sample
from modelcheck.measure.census import Census
from modelcheck.measure.drift import Comparison, Reference, bin_counts
from modelcheck.measure.formula import Measure
from modelcheck.measure.influence import Question, Units
from modelcheck.measure.ranges import Ranges
from modelcheck.measure.study import Rows, Study, Totals
from modelcheck.metrics.tallies import Function, Shares, Steps
from modelcheck.parts import Local

K = TypeVar("K", bound=Hashable)
Cut = Callable[[Mapping[int, Sample]], Batches]
Job = tuple[int, Callable[[Batch], Any]]  # a sample's number, and something whose results add up
MOST_GATHERED = 20_000_000  # rows that may leave Spark for this process


@dataclass
class Passes:
    """`run` fills in the counts, the totals and the moments that are not there yet."""

    cut: Cut
    samples: Mapping[int, Sample]
    label_values: Array | None = None  # what a plain function gets for each label
    references: Mapping[Study, Reference] = field(default_factory=dict)
    censuses: dict[int, Census] = field(default_factory=dict)
    totals: dict[Study, Totals] = field(default_factory=dict)
    moments: dict[Question, Totals] = field(default_factory=dict)
    comparisons: dict[Study, Comparison] = field(default_factory=dict)
    centres: dict[Study, Mapping[Hashable, Array]] = field(default_factory=dict)

    def run(self, questions: Collection[Question]) -> "Passes":
        questions = [one for one in questions if not self._is_answered(one)]
        measures = {one.study: one for question in questions for one in question.measures}
        studies = [*measures, *(study for study in self.references if study not in measures)]
        of_order = [study for study in studies if isinstance(study.tally, Steps)]
        of_rows = [s for s in studies if not isinstance(s.tally, Steps | Shares | Function)]
        waiting = [s for s in of_rows if self.samples[s.sample].together or sums.centred(s.tally)]
        closed = [one for one in questions if one.contrasts and one.own.has_closed_form]

        some_scores = self._count(of_rows, waiting, of_order)
        samples = {study.sample: self.samples[study.sample] for study in studies}
        self._arranged = arranged(self.cut, samples, self.censuses, waiting)
        self.totals |= visit(self.batches, {s: self._job(sums.add_up, s) for s in waiting})
        if of_order:
            sorted_too = [one for one in closed if isinstance(one.own.study.tally, Steps)]
            ranges = Ranges(self.batches, self.samples, of_order, some_scores, sorted_too)
            self.totals |= ranges.add_up(self.censuses, self.references)
            self.moments |= ranges.moments(self.totals)
        self._compare([study for study in studies if isinstance(study.tally, Shares)])
        self._call([one for one in measures.values() if isinstance(one.study.tally, Function)])
        self._spread([one for one in closed if one not in self.moments])
        return self

    def values(self, measure: Measure) -> Array:
        return measure.values(self.totals[measure.study])

    def batches(self, numbers: Iterable[int]) -> Batches:
        """Those of some samples, with whole clusters, queries or values where that matters."""
        chosen = {number: self.samples[number] for number in numbers}
        plain = {n: one for n, one in chosen.items() if not (one.cluster or one.together)}
        if len(plain) == len(chosen):
            return self.cut(plain)
        moved = only(self._arranged, chosen)
        return self.cut(plain).plus(moved) if plain else moved

    def gather(self, numbers: Collection[int], purpose: str) -> dict[int, Batch]:
        """All the rows of some samples, in this process."""
        rows = max((self.censuses[number].rows.sum() for number in numbers), default=0)
        if rows > MOST_GATHERED and not self.cut({}).local:
            raise ModelcheckError(
                f"{purpose} needs its {rows:,.0f} rows in one process, and at most "
                f"{MOST_GATHERED:,} are collected from Spark. Narrow the rule with `where`."
            )
        found = visit(self._as_cut, {number: (number, lambda batch: [batch]) for number in numbers})
        return {number: Batch.joined(batches) for number, batches in found.items()}

    def _is_answered(self, question: Question) -> bool:
        has_values = all(measure.study in self.totals for measure in question.measures)
        return has_values and (question in self.moments or not question.contrasts)

    def _as_cut(self, numbers: Iterable[int]) -> Batches:
        return self.cut({number: self.samples[number] for number in numbers})

    def _job(self, each: Callable[[Rows], Any], study: Study) -> Job:
        centres = self.centres.get(study, {})
        return study.sample, lambda batch: each(Rows(study, batch, centres))

    def _count(
        self, of_rows: list[Study], waiting: list[Study], of_order: list[Study]
    ) -> dict[Hashable, list[Array]]:
        ready = [study for study in of_rows if study not in waiting]
        centred = [study for study in waiting if sums.centred(study.tally)]
        sortings = {order.sorting(study): study for study in of_order}
        uncounted = {n: sample for n, sample in self.samples.items() if n not in self.censuses}
        jobs: dict[Hashable, Job] = {
            **{n: (n, partial(census.count, sample)) for n, sample in uncounted.items()},
            **{study: self._job(sums.add_up, study) for study in ready},
            **{study: self._job(sums.add_up_for_centres, study) for study in centred},
            **{key: self._job(order.some_scores, study) for key, study in sortings.items()},
        }
        found = visit(self._as_cut, jobs)
        self.censuses |= {number: Census(found[number].sums) for number in uncounted}
        self.totals |= {study: found[study] for study in ready}
        self.centres |= {study: sums.centres(found[study]) for study in centred}
        return {key: found[key] for key in sortings}

    def _compare(self, studies: list[Study]) -> None:
        def counter(reference: Reference) -> Callable[[Rows], list[pl.DataFrame]]:
            cuts = reference.cuts[reference.partner]
            return lambda rows: [bin_counts(rows.groups, rows("column"), cuts)]

        jobs = {study: self._job(counter(self.references[study]), study) for study in studies}
        for study, counts in visit(self.batches, jobs).items():
            assert isinstance(study.tally, Shares)
            self.comparisons[study] = Comparison(self.references[study], pl.concat(counts))
            self.totals[study] = self.comparisons[study].add_up(study.tally)

    def _call(self, measures: list[Measure]) -> None:
        if measures:
            purpose = f"the evaluator {measures[0].metric.name!r}"
            batches = self.gather({measure.study.sample for measure in measures}, purpose)
        for measure in measures:
            batch = batches[measure.study.sample]
            self.totals[measure.study] = functions.evaluate(measure, batch, self.label_values)

    def _spread(self, questions: list[Question]) -> None:
        def job(question: Question) -> Job:
            sample = self.samples[question.own.study.sample]
            influences = [
                self._job(partial(sums.influence, gradient=gradient), one.study)[1]
                for one in question.measures
                for gradient in [one.gradient(self.totals[one.study])]
            ]
            return question.own.study.sample, lambda batch: Units.of(sample, batch).moments(
                question, *(influence(batch) for influence in influences)
            )

        self.moments |= visit(self.batches, {question: job(question) for question in questions})


def visit(batches: Callable[[Iterable[int]], Batches], jobs: Mapping[K, Job]) -> dict[K, Any]:
    """One pass, in which each job sees each batch of its sample."""
    work: dict[int, list[tuple[int, Callable[[Batch], Any]]]] = {}
    for number, (sample, each) in enumerate(jobs.values()):
        work.setdefault(sample, []).append((number, each))

    def look(item: tuple[int, Batch]) -> Iterator[tuple[int, Any]]:
        batch = replace(item[1])  # what the jobs derive must not stay with a batch that is kept
        batch.memo.update(item[1].memo)
        return ((number, each(batch)) for number, each in work[item[0]])

    found = batches(work).total(look, add) if jobs else {}
    return {key: found[number] for number, key in enumerate(jobs)}


def values_in(
    batch: Batch, sample: Sample, measures: Sequence[Measure], label_values: Array | None
) -> list[Array]:
    """The values of some measures on rows that are at hand, sliced in any way."""
    number = measures[0].study.sample
    passes = Passes(lambda _: Local.of([(number, batch)]), {number: sample}, label_values)
    passes.run([Question(measure) for measure in measures])
    return [passes.values(measure) for measure in measures]
