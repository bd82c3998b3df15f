"""What is worth knowing about a rule as a whole, above all that its pass may prove little."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from modelcheck.results import Result
from modelcheck.rules.suite import Rule
from modelcheck.values import RuleValues, aggregated, best_and_worst
from modelcheck.verdict.limits import by_value, numbers_of

WELL_BELOW = 0.8  # of the value that chance gives


def notes_on(rule: Rule, slices: RuleValues, results: Sequence[Result]) -> Iterator[str]:
    """`slices` are the values before any `gap`, `ratio` or `average`."""
    check, metric = rule.check, rule.check.metric
    if rule.confidence and not metric.interval:
        yield f"{metric.name} gets no interval, so it is judged as it is"
    if check.anchor == "overall" and len(slices.slice_names) == 1:
        yield "there is only one slice, so it equals the overall value"
    elif check.anchor == "overall" and (extremes := best_and_worst(check, slices)):
        yield extremes
    if (
        metric.chance
        and len(slices.slice_names)
        and (slices.value < WELL_BELOW * metric.chance).all()
    ):
        yield "this is below chance: does the score belong to the other label?"
    statuses = {result.status for result in results}
    if statuses - {"skipped"} == {"pass"}:
        yield from _on_a_pass(rule, slices)


def _on_a_pass(rule: Rule, slices: RuleValues) -> Iterator[str]:
    check, limit = rule.check, rule.check.limits[0]
    if slices.is_perfect:
        yield "every prediction equals its target: is one a copy of the other?"
    if check.estimated:
        measured = replace(slices, value=slices.measured)
        measured = aggregated(check, measured) if check.aggregate else measured
        is_met = by_value(rule, measured, numbers_of(rule, measured)).met | np.isnan(measured.value)
        if not is_met[measured.judged].all():
            yield "the estimate passes, but the value measured on the targets so far misses"
    better = {"gap": "lower", "ratio": "higher"}.get(check.aggregate or "", check.metric.better)
    if len(check.limits) == 1 and (better, limit.operator[0]) in (("higher", "<"), ("lower", ">")):
        yield f"{better} is better here, so a worse value meets this limit too"
    elif not check.is_spread and check.anchor != "overall":
        values = aggregated(check, slices) if check.aggregate else slices
        numbers = numbers_of(rule, values) if values.constants else []
        for constant in values.constants:
            if by_value(rule, replace(values, value=constant), numbers).met[values.judged].all():
                yield "a constant prediction would pass too"
                return
