"""Gathering the rows that a rule is fitted on: the reference's, or those of the usual spans."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from modelcheck.arrays import Array, Groups
from modelcheck.errors import at
from modelcheck.measure.calibration import Calibration, calibrate
from modelcheck.measure.inputs import InputBuilder
from modelcheck.read import LoadedTable, by_table
from modelcheck.rows import Batch, Input, RowCounts, Slices, Subset, batches_of, count_rows
from modelcheck.survey import Survey, View
from modelcheck.tallies import Dataset, Reference


class Fit(NamedTuple):
    """What a rule made of one set of reference rows."""

    view: View
    counts: RowCounts
    by_slice: Any = None
    overall: Any = None  # for all the slices as one, if the rule compares with that


@dataclass(frozen=True)
class Fitted:
    """A rule that needs no reference rows has neither fits nor a calibration."""

    survey: Survey
    fits: tuple[Fit, ...] = ()
    calibration: Calibration | None = None


def dataset_of(table: LoadedTable, subsets: Iterable[Subset]) -> Dataset:
    """The batches of some subsets of a table."""
    numbers = {subset: number for number, subset in enumerate(dict.fromkeys(subsets))}
    return Dataset(partial(batches_of, table.parts), numbers)


def partners(slices: Slices, reference: Slices) -> Array:
    """For each of a rule's slices, the reference's slice with the same values, or -1."""
    if reference.combinations is slices.combinations:  # the same table at an earlier time
        return np.arange(slices.size)
    theirs = {key: number for number, key in enumerate(reference.combinations.values)}
    return np.repeat(
        [theirs.get(key, -1) for key in slices.combinations.values] or [-1], slices.width
    )


def fit(surveys: Sequence[Survey]) -> list[Fitted]:
    """Two passes over each table serve all the rules: one counts, and one gathers."""
    wanted = [_wanted(survey) for survey in surveys]
    asked = ((view.table, subset) for pairs in wanted for view, subset in pairs)
    counts: dict[Subset, RowCounts] = {}
    batches: dict[Subset, Batch] = {}
    for table, subsets in by_table(asked).items():
        dataset = dataset_of(table, subsets)
        counts |= dataset.visit(
            {subset: (subset, partial(count_rows, subset)) for subset in subsets}
        )
        batches |= replace(dataset, counts=counts).gather(subsets, "the rule's reference")

    @cache
    def reference(subset: Subset, slices: Slices | None) -> Reference:
        batch, column = batches[subset], subset.inputs[0]
        groups = batch.slices if slices else Groups(1, len(batch))
        partner = partners(slices, subset.slices) if slices else np.zeros(1, int)
        return Reference(groups, batch.columns[column], partner, column.kind == "time")

    @cache
    def calibration(subset: Subset, scores: tuple[Input | None, ...]) -> Calibration:
        return calibrate(subset, batches[subset], scores)

    def of_rule(survey: Survey, pairs: list[tuple[View, Subset]]) -> Fitted:
        check = survey.plan.rule.check
        if check.estimated:
            ((view, subset),) = pairs
            scores = InputBuilder(survey, view.table).scores(survey.plan.models[0], None)
            return Fitted(survey, (Fit(view, counts[subset]),), calibration(subset, scores))
        fits = (
            Fit(
                view,
                counts[subset],
                reference(subset, survey.data.slices),
                reference(subset, None) if check.anchor == "overall" else None,
            )
            for view, subset in pairs
        )
        return Fitted(survey, tuple(fits))

    return [of_rule(survey, pairs) for survey, pairs in zip(surveys, wanted, strict=True)]


def _wanted(survey: Survey) -> list[tuple[View, Subset]]:
    plan, model = survey.plan, survey.plan.models[0]
    if not (plan.metric.needs_reference or plan.rule.check.estimated):
        return []
    views = survey.past if plan.rule.against else list(filter(None, [survey.reference]))
    with at(plan.rule.place):
        inputs = InputBuilder(survey, views[0].table)
        if plan.metric.needs_reference:
            return [(view, Subset(view.slices, (inputs.of(model)["column"],))) for view in views]
        target = Input(plan.target, "label")
        weight = Input(plan.weight, "weight") if plan.weight else None
        columns = tuple(filter(None, [target, *inputs.scores(model, None), weight]))
    subset = Subset(views[0].slices, columns, survey.labels, target, weight=weight, by_label=True)
    return [(views[0], subset)]
