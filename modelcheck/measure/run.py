"""Measuring every rule of a suite, table by table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from modelcheck.cache import Cache
from modelcheck.measure.bind import BoundRule
from modelcheck.measure.bootstrap import resample
from modelcheck.measure.fit import dataset_of
from modelcheck.measure.passes import Measurement, run_passes
from modelcheck.measure.statistic import Comparison
from modelcheck.plan import RulePlan
from modelcheck.progress import step
from modelcheck.read import LoadedTable, by_table
from modelcheck.rows import RowCounts
from modelcheck.survey import Survey


@dataclass(frozen=True)
class MeasuredRule:
    """A rule, with a measurement for each of its comparisons."""

    bound: BoundRule
    measurements: Mapping[Comparison, Measurement]

    @property
    def survey(self) -> Survey:
        return self.bound.survey

    @property
    def plan(self) -> RulePlan:
        return self.bound.plan

    @property
    def counts(self) -> RowCounts:
        """Those of the rule's own rows, which are the same for each label."""
        return self.measurements[next(iter(self.bound.own.values()))].counts


def measure(rules: Sequence[BoundRule], cache: Cache) -> list[MeasuredRule]:
    """What another rule file of the run has measured is not measured again."""
    measurements: dict[Comparison, Measurement] = {}
    for table, comparisons in by_table(
        pair for rule in rules for pair in rule.comparisons()
    ).items():
        with step(f"Measuring {table.name}", table.table.origins[0].rows):
            measurements |= cache.many(table, comparisons, partial(_measured, table))
    return [
        MeasuredRule(rule, {key: measurements[key] for _, key in rule.comparisons()})
        for rule in rules
    ]


def _measured(table: LoadedTable, comparisons: list[Comparison]) -> dict[Comparison, Measurement]:
    dataset, measurements = run_passes(
        dataset_of(table, (c.subset for c in comparisons)), comparisons
    )
    unknown = [key for key in measurements if key.contrasts and measurements[key].moments is None]
    resampled = resample(dataset, unknown)
    return measurements | {
        key: replace(measurements[key], moments=moments) for key, moments in resampled.items()
    }
