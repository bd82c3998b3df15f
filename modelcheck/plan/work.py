"""One table on its way from being read to being measured."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property

import numpy as np

from modelcheck.arrays import Array, Groups
from modelcheck.errors import at
from modelcheck.measure import bootstrap
from modelcheck.measure.batch import Cutter
from modelcheck.measure.drift import Reference
from modelcheck.measure.labels import LabelColumns, Labels
from modelcheck.measure.part import Part
from modelcheck.measure.passes import Passes
from modelcheck.measure.scope import Scope, Selector, Slices
from modelcheck.measure.study import Study
from modelcheck.measure.survey import Survey, survey
from modelcheck.measure.windows import micros
from modelcheck.metrics.drift import PSI
from modelcheck.metrics.tallies import Function
from modelcheck.parts import Parts
from modelcheck.plan.labels import label_values
from modelcheck.plan.needs import Reading, condition, data_request, reference_request
from modelcheck.plan.questions import Asked, Planner
from modelcheck.rules.suite import Suite
from modelcheck.tables.load import load
from modelcheck.tables.table import Kind, Need, Request, Side, Table


@dataclass
class Work:
    """`survey` and `measure` fill in the rest."""

    suite: Suite
    readings: Mapping[int, Reading]  # under the rule's position in the suite
    read: Callable[[Request], Table]
    request: Request
    now: datetime
    is_reference: bool = False
    asked: dict[int, Asked] = field(default_factory=dict)

    @staticmethod
    def of_data(suite: Suite, now: datetime, everything: bool = False) -> "Work":
        readings = dict(enumerate(Reading(suite, rule) for rule in suite.rules))
        data, columns = suite.data, suite.columns
        assert data
        compares = any(rule.check.anchor == "baseline" for rule in suite.rules)
        model = Reading(suite, suite.rules[0]).models[0]

        def read(request: Request) -> Table:
            return load(
                data,
                request,
                targets=suite.targets,
                baseline=suite.baseline.data if suite.baseline and compares else None,
                id=columns.id,
                target=columns.target,
                outputs=[model.prediction, *(need.name for need in model.score_needs)],
            )

        request = replace(data_request(suite, [*readings.values()], now), everything=everything)
        return Work(suite, readings, read, request, now)

    def of_reference(self) -> "Work | None":
        readings = {n: reading for n, reading in self.readings.items() if reading.uses_reference}
        if not readings or not (source := self.suite.reference):
            return None
        request = reference_request(self.suite, [*readings.values()])
        return Work(
            self.suite,
            readings,
            lambda r: load(source, r, role="reference"),
            request,
            self.now,
            True,
        )

    @cached_property
    def table(self) -> Table:
        return self.read(self.request)

    @cached_property
    def parts(self) -> Parts[Part]:
        return self.table.parts.expand(lambda frame: [Part(frame)]).keep()

    @cached_property
    def selector(self) -> Selector:
        return Selector(self.table.kinds, self.suite.timezone)

    @cached_property
    def scopes(self) -> dict[int, Scope]:
        if self.is_reference:
            return {n: reading.timeless_scope for n, reading in self.readings.items()}
        return {
            n: replace(reading.scope(self.now), sides=self._sides(reading))
            for n, reading in self.readings.items()
        }

    def survey(self, label_columns: LabelColumns | None) -> Survey:
        where = condition(self.suite.where) if self.suite.where else None
        scopes = dict.fromkeys(self.scopes.values())
        self._survey = survey(self.parts, self.selector, where, label_columns, scopes)
        return self._survey

    def slices(self, rule: int) -> Slices:
        return self._survey.slices[self.scopes[rule]]

    def measure(
        self, labels: Labels | None, functions_read_labels: bool, reference: "Work | None"
    ) -> None:
        kinds = self._kinds(reference)
        planner = Planner(kinds, labels, functions_read_labels, micros(self.now), self._refuse_text)
        values = None
        for number, reading in self.readings.items():
            with at(reading.rule.place):
                asked = planner.ask(reading, self.scopes[number], self.is_reference)
                of_labels = functions_read_labels or reading.reads_labels
                if labels and of_labels and isinstance(reading.metric.tally, Function):
                    values = label_values(labels)
            self.asked[number] = asked
        self.labels = labels
        self.cutter = Cutter(self.parts, self.selector, self._survey.slices, labels)
        samples = {number: sample for sample, number in planner.samples.items()}
        references = self._references(reference) if reference else {}
        self.passes = Passes(self.cutter.batches, samples, values, references)

        questions = dict.fromkeys(
            question
            for number, asked in self.asked.items()
            for question in asked.questions.values()
            if not (self.is_reference and self.readings[number].metric.family == "Drift")
        )
        self.passes.run(questions)
        resampled = [one for one in questions if one.contrasts and not one.own.has_closed_form]
        batches = self.passes.gather({one.own.study.sample for one in resampled}, "a bootstrap")
        for one in resampled:
            sample = one.own.study.sample
            self.passes.moments[one] = bootstrap.moments(
                one, samples[sample], batches[sample], values
            )

    def partners(self, rule: int, reference: "Work") -> Array:
        """For each of a rule's slices, the reference's slice with the same `by` values, or -1."""
        slices = self.slices(rule)
        theirs = {key: number for number, key in enumerate(reference.slices(rule).keys.values)}
        found = [theirs.get(key, -1) for key in slices.keys.values] or [-1]
        return np.repeat(found, slices.width)

    def _sides(self, reading: Reading) -> tuple[Side, ...]:
        """A rule is about the rows of every table that it takes values from, and no others."""
        sides: set[Side] = {"data"}
        for need in reading.needs(reading.models):
            sides.add(self.table.sides.get(need, "data"))
        if reading.models[-1].apart:
            sides.add("baseline")
        return tuple(sorted(sides))

    def _kinds(self, reference: "Work | None") -> Mapping[Need, Kind]:
        """A column is binned as the reference's is, so the two must agree on what it holds."""
        kinds = dict(self.table.kinds)
        for reading in reference.readings.values() if reference else ():
            for param, (need, *_) in reading.column_params(reading.models[0]):
                if (
                    reference
                    and param.reads == "bins"
                    and kinds[need] != reference.table.kinds[need]
                ):
                    kinds[need] = reference.table.kinds[need]
                    if kinds[need] != "key":
                        self._refuse_text(replace(need, kind=kinds[need]))
        return kinds

    def _refuse_text(self, need: Need) -> None:
        """Reading the column again, as what it should be, names the row and the text."""
        self.read(replace(self.request, needs=frozenset([need]), patterns=frozenset()))

    def _references(self, reference: "Work") -> dict[Study, Reference]:
        drifting = [n for n, one in reference.readings.items() if one.metric.family == "Drift"]
        samples = {reference.asked[number].sample for number in drifting}
        batches = reference.passes.gather(samples, "the reference of a drift rule")
        references: dict[Study, Reference] = {}
        for number in drifting:
            theirs = reference.asked[number].questions[None].own.study
            batch, column = batches[theirs.sample], dict(theirs.inputs)["column"]
            of_times = reference.table.kinds[column.need] == "time"
            for measure in self.asked[number].questions[None].measures:
                slices, partners = batch.slices, self.partners(number, reference)
                if measure.study.overall:
                    slices, partners = Groups(1, len(batch)), np.zeros(1, int)
                fresh = Reference(slices, batch.columns[column], partners, of_times)
                references[measure.study] = references.setdefault(binned(measure.study), fresh)
        return references


def binned(study: Study) -> Study:
    """The bins of a drift study's column, which tell what moved."""
    return study._replace(tally=PSI)
