"""Everything that is to be measured for one rule."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from modelcheck.cache import Cache
from modelcheck.errors import at
from modelcheck.measure.binder import Binder, ByLabel
from modelcheck.measure.fit import Fit, Fitted
from modelcheck.measure.guards import Guard, guards
from modelcheck.measure.statistic import Comparison
from modelcheck.plan import RulePlan
from modelcheck.read import LoadedTable
from modelcheck.survey import Survey
from modelcheck.tallies import Aggregation, Tally


@dataclass(frozen=True)
class BoundRule:
    """A rule's comparisons. Those that it does not need are empty."""

    survey: Survey
    own: ByLabel
    fits: tuple[Fit, ...] = ()
    distances: tuple[Comparison, ...] = ()  # with `against: usual`, to each of the fits
    past: tuple[ByLabel, ...] = ()  # for the limit `usual`
    reference: ByLabel = field(default_factory=dict)
    measured: ByLabel = field(default_factory=dict)  # beside an estimate, on the rows with a target
    explanation: Comparison | None = None  # its notes tell what is behind a miss
    guards: tuple[Guard, ...] = ()

    @property
    def plan(self) -> RulePlan:
        return self.survey.plan

    def comparisons(self) -> Iterator[tuple[LoadedTable, Comparison]]:
        """Each with the table that it is measured on."""
        of_data = [
            *(c for by_label in (self.own, *self.past, self.measured) for c in by_label.values()),
            *self.distances,
            *filter(None, [self.explanation]),
        ]
        yield from ((self.survey.data.table, comparison) for comparison in of_data)
        yield from ((guard.table, guard.comparison) for guard in self.guards)
        if view := self.survey.reference:
            yield from ((view.table, comparison) for comparison in self.reference.values())


def bind(fitted: Fitted, cache: Cache) -> BoundRule:
    """Rules that come to the same rows and sums get equal comparisons, and so share them."""
    survey, plan = fitted.survey, fitted.survey.plan
    check, metric, table = plan.rule.check, plan.metric, survey.data.table
    binder = Binder(survey, survey.data, plan.models, fitted.calibration)

    def made_of(tally: Tally, fit: Fit) -> list[Any]:
        """What a tally makes of one fit's rows: by slice, and for all slices as one."""
        references = (fit.by_slice, fit.overall)
        return [
            rows and cache.one(table, (tally, rows), partial(tally.fit, rows))
            for rows in references
        ]

    with at(plan.rule.place):
        fits = fitted.fits if metric.needs_reference else ()
        by_fit = [binder.comparisons(fitted=made_of(metric.tally, fit)) for fit in fits]
        bound = BoundRule(survey, by_fit[0] if by_fit else binder.comparisons(), fitted.fits)
        if plan.rule.against:
            bound = replace(bound, distances=tuple(by_label[None] for by_label in by_fit))
        elif fits and (tally := metric.explained_by):
            statistic = bound.own[None].own
            binding = statistic.aggregation.binding._replace(fitted=made_of(tally, fits[0])[0])
            statistic = replace(statistic, aggregation=Aggregation(tally, binding))
            bound = replace(bound, explanation=Comparison((statistic,)))
        if check.anchor == "usual":
            past = (replace(binder, view=view).comparisons(False) for view in survey.past)
            bound = replace(bound, past=tuple(past))
        if check.anchor == "reference" and survey.reference:
            bound = replace(
                bound, reference=Binder(survey, survey.reference, plan.models).comparisons()
            )
        if check.estimated and table.has(plan.target):
            bound = replace(bound, measured=replace(binder, impute=None).comparisons(False))
        return replace(bound, guards=tuple(guards(survey, cache)))
