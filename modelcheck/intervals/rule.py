"""The intervals that a rule's limits are judged by."""

from dataclasses import dataclass

import numpy as np

from modelcheck.arrays import Array
from modelcheck.intervals.comparison import ComparisonIntervals
from modelcheck.intervals.wilson import Ends
from modelcheck.intervals.windows import Bounds, Spread
from modelcheck.measure import MeasuredRule
from modelcheck.measure.binder import ByLabel
from modelcheck.measure.fit import partners
from modelcheck.values import RuleValues

SEQUENTIAL_LEVEL = 0.95  # that of a sequential rule that has no `confidence`


@dataclass(frozen=True)
class Intervals:
    """Each end has an entry for each result, and is NaN where no interval can be formed."""

    level: float
    value: Ends
    difference: Ends | None  # of the value less what it is compared to
    by_limit: tuple[Ends, ...]  # of what must meet each limit's number
    # For a sequential rule: each window's noise, and the interval of what it is compared to.
    spread: Spread | None = None
    anchor: Ends | None = None


def intervals_of(measured: MeasuredRule, values: RuleValues) -> Intervals | None:
    """None if the rule is judged by its values alone."""
    plan = measured.plan
    rule, check = plan.rule, plan.rule.check
    if not plan.wants_interval or not len(values.slice_names):
        return None
    level = rule.confidence or SEQUENTIAL_LEVEL
    if rule.sequential:
        return _SliceIntervals(measured, values).of_windows(level)
    if rule.benefit_of_doubt and not check.aggregate:
        level = 1 - (1 - level) / max(len(values.judged), 1)  # the slices share one false alarm
    slices = _SliceIntervals(measured, values)
    found = _AggregateIntervals(slices) if check.aggregate else slices
    value = found.value(level)
    factors = {1.0, *(limit.factor for limit in check.limits)} if check.anchor else ()
    differences = {factor: found.difference(level, factor) for factor in factors}
    by_limit = (differences[limit.factor] if limit.anchor else value for limit in check.limits)
    return Intervals(level, value, differences.get(1.0), tuple(by_limit))


@dataclass(frozen=True)
class _SliceIntervals:
    measured: MeasuredRule
    values: RuleValues

    def value(self, level: float) -> Ends:
        each = self._each(self.measured.bound.own)
        return self._joined([own.of_value(level) for own in each], self.values.shown)

    def anchor(self, level: float) -> Ends:
        """That of what the value is compared to. What is usual is taken as known."""
        rule, survey, shown = self.measured.bound, self.measured.survey, self.values.shown
        if rule.past:
            return self.values.compared_to, self.values.compared_to
        if rule.reference and survey.reference:
            theirs = partners(survey.data.slices, survey.reference.slices)[shown]
            return self._joined([own.of_value(level) for own in self._each(rule.reference)], theirs)
        return self._joined([own.of_value(level, side=1) for own in self._each(rule.own)], shown)

    def difference(self, level: float, factor: float) -> Ends:
        """That of `value - factor * anchor`. For two separate samples, it is Newcombe's."""
        rule, own, other = self.measured.bound, self.values.value, self.values.compared_to
        if not (rule.past or rule.reference):
            each = [paired.of_difference(level, factor) for paired in self._each(rule.own)]
            return self._joined(each, self.values.shown)
        (lower, upper), theirs = self.value(level), factor * (other - np.array(self.anchor(level)))
        difference = own - factor * other
        return (
            difference - np.hypot(own - lower, theirs.min(axis=0)),
            difference + np.hypot(upper - own, theirs.max(axis=0)),
        )

    def of_windows(self, level: float) -> Intervals:
        """The slices share one false alarm, so the reference's interval in each is the wider."""
        rule, shown = self.measured.bound, self.values.shown
        each = [own.spread() for own in self._each(rule.own)]
        spread = Spread(
            *(np.concatenate([x[shown] for x in own]) for own in zip(*each, strict=True))
        )
        slices = len(self.values.slice_names) / max(rule.survey.data.slices.width - 1, 1)
        anchor = self.anchor(1 - (1 - level) / slices) if rule.reference else None
        value = self.value(level)
        return Intervals(level, value, None, (value,), spread, anchor)

    def _each(self, comparisons: ByLabel) -> list[ComparisonIntervals]:
        limits = self.measured.plan.rule.check.limits
        size = max(abs(limit.number) for limit in limits)
        return [
            ComparisonIntervals(self.measured.measurements[c], size) for c in comparisons.values()
        ]

    @staticmethod
    def _joined(labels: list[Ends], slices: Array) -> Ends:
        """The ends in the chosen slices, label after label. The slice -1 has none."""
        lower, upper = (
            np.concatenate([np.append(ends[side], np.nan)[slices] for ends in labels])
            for side in (0, 1)
        )
        return lower, upper


@dataclass(frozen=True)
class _AggregateIntervals:
    slices: _SliceIntervals

    def value(self, level: float) -> Ends:
        if self._kind == "average":
            bounds = self.slices.measured.plan.metric.bounds
            return self._of_mean(self.slices.values.value, self.slices.value(level), bounds)
        return self._of_extremes(self.slices.value(self._simultaneous(level)))

    def difference(self, level: float, factor: float) -> Ends:
        values = self.slices.values
        if self._kind == "average":
            centres = values.value - factor * values.compared_to
            return self._of_mean(centres, self.slices.difference(level, factor))
        level = (1 + level) / 2  # each of the two intervals gets half of the chance to err
        lower, upper = self.value(level)
        scaled = factor * np.array(self._of_extremes(self.slices.anchor(self._simultaneous(level))))
        return lower - scaled.max(axis=0), upper - scaled.min(axis=0)

    @property
    def _kind(self) -> str | None:
        return self.slices.measured.plan.rule.check.aggregate

    def _simultaneous(self, level: float) -> float:
        return 1 - (1 - level) / max(len(self.slices.values.judged), 1)

    def _of_mean(self, centres: Array, ends: Ends, bounds: Bounds = (-np.inf, np.inf)) -> Ends:
        """The half-widths of independent slices add up as variances do. Others add up in full."""
        plan, judged = self.slices.measured.plan, self.slices.values.judged
        check = plan.rule.check
        is_shared = plan.cluster or check.label == "each" or "query" in check.metric.roles
        power = 1 if is_shared or check.anchor not in (None, "baseline") or check.estimated else 2
        if not len(judged):
            return np.array([np.nan]), np.array([np.nan])
        down, up = (np.linalg.norm((end - centres)[judged], power) / len(judged) for end in ends)
        # A mean of many slices is less lopsided than each of them, so its short side grows.
        down, up = np.maximum([down, up], (down + up - abs(up - down) / np.sqrt(len(judged))) / 2)
        mean = centres[judged].mean(keepdims=True)
        return np.maximum(mean - down, bounds[0]), np.minimum(mean + up, bounds[1])

    def _of_extremes(self, ends: Ends) -> Ends:
        """The least and the most that a gap or ratio can be, if each slice is in its interval."""
        lower, upper = (end[self.slices.values.judged] for end in ends)
        if len(lower) < 2 or np.isnan(lower + upper).any():
            return np.array([np.nan]), np.array([np.nan])
        tops, bottoms = np.argsort(-upper)[:2], np.argsort(lower)[:2]
        pairs = [(upper[top], lower[bottom]) for top in tops for bottom in bottoms if top != bottom]
        if self._kind == "gap":
            least, most = max(lower.max() - upper.min(), 0), max(high - low for high, low in pairs)
        else:
            least = min(max(low, 0) / high for high, low in pairs)
            most = upper.min() / lower.max() if lower.max() > upper.min() else 1
        return np.array([least], float), np.array([most], float)
