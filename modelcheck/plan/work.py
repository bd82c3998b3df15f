"""One table on its way from being read to being measured."""

from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import cast

import numpy as np

from modelcheck.arrays import Array, Groups
from modelcheck.errors import at
from modelcheck.measure import bootstrap
from modelcheck.measure.batch import Cutter, Sample
from modelcheck.measure.drift import Reference
from modelcheck.measure.labels import LabelColumns, Labels
from modelcheck.measure.part import Part
from modelcheck.measure.passes import Passes
from modelcheck.measure.scope import Scope, Selector, Slices
from modelcheck.measure.study import Study
from modelcheck.measure.survey import survey
from modelcheck.measure.windows import micros
from modelcheck.metrics.drift import PSI
from modelcheck.metrics.tallies import Function
from modelcheck.parts import Parts
from modelcheck.plan.labels import label_values
from modelcheck.plan.needs import Reading, condition, data_request, reference_request
from modelcheck.plan.questions import Asked, Planner
from modelcheck.plan.sources import read_data, read_reference
from modelcheck.rules.suite import Suite
from modelcheck.tables.table import Kind, Need, Side


@dataclass
class Known:
    """What has been measured on a table. Rule files that read it alike add to one of these."""

    parts: Parts[Part]
    spellings: Mapping[Need, set[str]] | None = None
    slices: dict[Scope, Slices] = field(default_factory=dict)
    samples: dict[Sample, int] = field(default_factory=dict)
    passes: Passes | None = None  # the latest, which has the sums of all before it


class Work:
    """Reads the table. Then come `survey` and `measure`, in that order."""

    def __init__(
        self, suite: Suite, now: datetime, is_reference: bool = False, everything: bool = False
    ) -> None:
        self.suite, self.now, self.is_reference = suite, now, is_reference
        every = enumerate(Reading(suite, rule) for rule in suite.rules)
        self.readings = {n: one for n, one in every if one.uses_reference or not is_reference}
        readings = list(self.readings.values())
        if is_reference:
            self.read, self.request = read_reference, reference_request(suite, readings)
        else:
            self.read, self.request = read_data, data_request(suite, readings, now)
        self.table = self.read(suite, replace(self.request, everything=everything))
        self.selector = Selector(self.table.kinds, suite.timezone)
        self.scopes = {number: self._scope(reading) for number, reading in self.readings.items()}

    def survey(self, columns: LabelColumns | None, manner: Hashable) -> Mapping[Need, set[str]]:
        """The labels' spellings. `manner` is all else that sets what the measurements mean."""
        if (key := (self.suite.where, columns, manner)) not in self.table.memo:
            self.table.memo[key] = Known(
                self.table.parts.expand(lambda frame: [Part(frame)]).keep()
            )
        self.known = cast(Known, self.table.memo[key])
        self.parts = self.known.parts
        where = condition(self.suite.where) if self.suite.where else None
        scopes = dict.fromkeys(one for one in self.scopes.values() if one not in self.known.slices)
        unseen = columns if self.known.spellings is None else None
        found = survey(self.parts, self.selector, where, unseen, scopes)
        self.known.slices |= found.slices
        if self.known.spellings is None:
            self.known.spellings = found.spellings
        return self.known.spellings

    def measure(
        self, labels: Labels | None, of_labels: Collection[int], reference: "Work | None"
    ) -> None:
        """`of_labels` has the positions of the rules that read labels."""
        known, values = self.known, None
        planner = Planner(self._kinds(reference), micros(self.now), self._refuse, known.samples)
        self.labels, self.asked = labels, dict[int, Asked]()
        for number, reading in self.readings.items():
            with at(reading.rule.place):
                own = labels if number in of_labels else None
                self.asked[number] = planner.ask(
                    reading, self.scopes[number], own, self.is_reference
                )
                if own and isinstance(reading.metric.tally, Function):
                    values = label_values(own)

        self.cutter = Cutter(self.parts, self.selector, known.slices, labels)
        questions = dict.fromkeys(q for one in self.asked.values() for q in one.questions.values())
        numbers = {measure.study.sample for one in questions for measure in one.measures}
        samples = {number: sample for sample, number in known.samples.items() if number in numbers}
        references = self._references(reference) if reference else {}
        earlier = known.passes or Passes(self.cutter.batches, {})
        self.passes = known.passes = replace(
            earlier,
            cut=self.cutter.batches,
            samples=samples,
            label_values=values,
            references=references,
        )
        if self.is_reference:  # a drift rule wants only its rows
            questions = {one: None for one in questions if one.own.metric.family != "Drift"}
        self.passes.run(questions)
        unspread = [one for one in questions if one.contrasts and one not in self.passes.moments]
        self.passes.moments |= bootstrap.resample(self.passes, unspread)

    def slices(self, rule: int) -> Slices:
        return self.known.slices[self.scopes[rule]]

    def partners(self, rule: int, reference: "Work") -> Array:
        """For each of a rule's slices, the reference's slice with the same `by` values, or -1."""
        slices = self.slices(rule)
        theirs = {key: number for number, key in enumerate(reference.slices(rule).keys.values)}
        found = [theirs.get(key, -1) for key in slices.keys.values] or [-1]
        return np.repeat(found, slices.width)

    def _scope(self, reading: Reading) -> Scope:
        """A rule is about the rows of every table that it takes values from, and no others."""
        if self.is_reference:
            return reading.timeless_scope
        sides: set[Side] = {"data", "baseline"} if reading.models[-1].apart else {"data"}
        sides.update(self.table.sides.get(need, "data") for need in reading.needs(reading.models))
        if self.suite.targets and reading.watches_outputs:  # the model may have left rows out
            sides.add("targets")
        return replace(reading.scope(self.now), sides=tuple(sorted(sides)))

    def _kinds(self, reference: "Work | None") -> Mapping[Need, Kind]:
        """A column is binned as the reference's is, so the two must agree on what it holds."""
        kinds = dict(self.table.kinds)
        theirs = reference.table.kinds if reference else kinds
        for reading in self.readings.values():
            for param, (need, *_) in reading.column_params(reading.models[0]):
                if param.reads == "bins" and kinds[need] != theirs[need]:
                    kinds[need] = theirs[need]
                    if theirs[need] != "key":
                        self._refuse(replace(need, kind=theirs[need]))
        return kinds

    def _refuse(self, need: Need) -> None:
        """Reading a column again, as what it should be, names the row and the text at fault."""
        self.read(self.suite, replace(self.request, needs=frozenset([need]), patterns=frozenset()))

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
