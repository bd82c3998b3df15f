"""Everything that a rule's verdict rests on, with an entry for each result."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from modelcheck.arrays import Array
from modelcheck.errors import counted
from modelcheck.measure.census import Census
from modelcheck.measure.formula import Measure
from modelcheck.measure.influence import OTHER, Question
from modelcheck.measure.passes import Passes
from modelcheck.metrics.tallies import Steps
from modelcheck.plan.work import Work, binned
from modelcheck.rules.suite import Rule
from modelcheck.verdict.layout import SLACK, Key, Layout
from modelcheck.verdict.uncertainty import Ends, Uncertainty, independent_difference

Reasons = dict[int, str]  # by position


@dataclass(frozen=True)
class Estimates:
    keys: list[Key]
    value: Array  # NaN where it is undefined
    rows: Array
    support: Array
    compared_to: Array  # NaN if there is nothing to compare with
    skipped: Reasons = field(default_factory=dict)
    missing: Reasons = field(default_factory=dict)  # beyond `allow_missing`
    undefined: Reasons = field(default_factory=dict)
    # For a level, the interval of the value; of what it is compared to; of value - factor × that.
    interval: Callable[[float], Ends] | None = None
    their_interval: Callable[[float], Ends] | None = None
    difference: Callable[[float, float], Ends] | None = None
    note: Callable[[int, bool], str | None] = lambda position, missed: None
    gaps: tuple[tuple[Key, str], ...] = ()  # what could not be judged at all


def estimate(number: int, data: Work, reference: Work | None) -> Estimates:
    rule, asked, passes = data.readings[number].rule, data.asked[number], data.passes
    layout = _layout(number, data)
    if not len(layout.shown):
        nothing = np.zeros(0)
        return Estimates([], nothing, nothing, nothing, nothing, gaps=(({}, _no_slices(rule)),))
    against = (
        _Against(number, data, reference)
        if data.readings[number].uses_reference and reference
        else None
    )
    each = [
        _of_question(rule, label, one, layout, passes, against)
        for label, one in asked.questions.items()
    ]
    whole = each[0] if len(each) == 1 else _concatenated(each)
    return replace(whole, gaps=_silent_feed(rule, layout))


def _layout(number: int, work: Work) -> Layout:
    census = work.passes.censuses[work.asked[number].sample]
    return Layout(work.slices(number), census, work.labels.names if work.labels else ())


@dataclass(frozen=True)
class _Against:
    """The reference, as seen from each of the data's slices."""

    number: int
    data: Work
    reference: Work

    def at(self, shown: Array, theirs: Array) -> Array:
        return np.append(theirs, np.nan)[self.data.partners(self.number, self.reference)[shown]]

    def reasons(self, shown: Array, theirs: Mapping[int, str]) -> Reasons:
        partners = self.data.partners(self.number, self.reference)[shown].tolist()
        return {n: f"in the reference, {theirs[p]}" for n, p in enumerate(partners) if p in theirs}


def _of_question(
    rule: Rule,
    label: str | None,
    question: Question,
    layout: Layout,
    passes: Passes,
    against: _Against | None,
) -> Estimates:
    check, shown, census, own = rule.check, layout.shown, layout.census, question.own
    position = {number: n for n, number in enumerate(shown.tolist())}

    def placed(reasons: Mapping[int, str], prefix: str = "") -> Reasons:
        return {position[n]: prefix + reason for n, reason in reasons.items() if n in position}

    values, reasons = _values(own, passes, layout)
    value, undefined = values[shown], placed(reasons)
    missing = placed(layout.too_many_missing(rule.allow_missing))
    compared_to = np.full(len(shown), np.nan)
    limit = max(abs(one.number) for one in check.limits)
    uncertainty = Uncertainty(question, passes, limit)

    def interval(level: float) -> Ends:
        return _at(uncertainty.of_value(level), shown)

    def their_interval(level: float) -> Ends:
        return _at(uncertainty.of_value(level, OTHER), shown)

    def difference(level: float, factor: float) -> Ends:
        return _at(uncertainty.of_difference(level, factor), shown)

    if check.anchor == "baseline" and question.other:
        theirs, reasons = _values(question.other, passes, layout)
        compared_to, undefined = theirs[shown], placed(reasons, "for the baseline, ") | undefined
    elif check.anchor == "overall" and question.other:
        compared_to[:], reason = _overall(question.other, passes, layout, rule)
        undefined = (dict.fromkeys(range(len(shown)), reason) if reason else {}) | undefined
    if against:
        their_layout, their_passes = (
            _layout(against.number, against.reference),
            against.reference.passes,
        )
        asked = against.reference.asked[against.number].questions[label]
        reasons = dict.fromkeys(
            [-1, *np.flatnonzero(their_layout.empty).tolist()], "there are no such rows"
        )
        reasons |= their_layout.infinite_values()
        if check.anchor == "reference":
            theirs, why = _values(asked.own, their_passes, their_layout)
            compared_to, reasons = against.at(shown, theirs), why | reasons
        missing = (
            against.reasons(shown, their_layout.too_many_missing(rule.allow_missing)) | missing
        )
        undefined |= against.reasons(shown, reasons)

        def their_interval(level: float) -> Ends:
            lower, upper = Uncertainty(asked, their_passes, limit).of_value(level)
            return against.at(shown, lower), against.at(shown, upper)

        def difference(level: float, factor: float) -> Ends:
            return independent_difference(
                value, interval(level), compared_to, their_interval(level), factor
            )

    support = census.support(check.metric.support, own.label)[shown]
    estimates = Estimates(
        keys=layout.keys if label is None else [{**key, "label": label} for key in layout.keys],
        value=value,
        rows=census.rows[shown],
        support=support,
        compared_to=compared_to,
        skipped=_skipped(rule, layout, support),
        missing=missing,
        undefined=undefined,
        note=partial(_note, question, passes, census, shown),
    )
    if not question.contrasts:
        return estimates
    if not check.anchor:
        return replace(estimates, interval=interval)
    return replace(
        estimates, interval=interval, their_interval=their_interval, difference=difference
    )


def _values(measure: Measure, passes: Passes, layout: Layout) -> tuple[Array, Reasons]:
    """The values in all slices, and why some are undefined."""
    metric, values = measure.metric, passes.values(measure)
    counts_rows = metric.name == "rows"
    values = np.where(
        (layout.infinite > 0) | ((layout.census.rows == 0) & (not counts_rows)), np.nan, values
    )
    why = metric.undefined or "it has no finite value on these rows"
    reasons = dict.fromkeys(
        np.flatnonzero(np.isnan(values)).tolist(), f"{metric.name} is undefined: {why}"
    )
    for fault, slices in measure.faults(passes.totals[measure.study]).items():
        reasons |= dict.fromkeys(
            np.flatnonzero(slices).tolist(), f"{metric.name} is undefined: {fault}"
        )
    for number in np.flatnonzero(np.isnan(values) & (layout.census.rows == 0)).tolist():
        reasons[number] = (
            "no row has all the values needed" if layout.lost[number] else "no row matches"
        )
    return values, reasons | layout.infinite_values()


def _overall(
    measure: Measure, passes: Passes, layout: Layout, rule: Rule
) -> tuple[float, str | None]:
    value, census = passes.values(measure)[0], layout.census
    pooled = {key: counts.sum(axis=0, keepdims=True) for key, counts in census.counts.items()}
    whole = Layout(layout.slices.unsliced, Census(pooled), layout.label_names)
    reasons = whole.too_many_missing(rule.allow_missing) or whole.infinite_values()
    if reasons or np.isnan(value):
        return np.nan, f"overall, {reasons.get(0, f'{measure.metric.name} is undefined')}"
    return value, None


def _skipped(rule: Rule, layout: Layout, support: Array) -> Reasons:
    metric, shown = rule.check.metric, layout.shown
    skipped = {}
    if rule.skip_below and metric.family != "Data":
        most = support + layout.lost[shown] + layout.infinite[shown]
        for position in np.flatnonzero(most * SLACK < rule.skip_below).tolist():
            skipped[position] = (
                f"its support of {support[position]:,.0f} is below {rule.skip_below:,}"
            )
    if rule.every and metric.name != "rows":
        skipped |= dict.fromkeys(
            np.flatnonzero(layout.empty[shown]).tolist(), "the window has no rows"
        )
    return skipped


def _silent_feed(rule: Rule, layout: Layout) -> tuple[tuple[Key, str], ...]:
    """Empty windows are skipped, so a feed that has stopped must be caught here."""
    windows = layout.slices.windows
    if not (rule.last and rule.every and windows and layout.slices.scope.span):
        return ()
    newest = layout.empty.reshape(-1, layout.slices.width)[:, -2]
    if not newest.all() or rule.check.metric.name == "rows":
        return ()
    return (({rule.every: windows.names[-1]}, "the newest complete window has no rows"),)


def _no_slices(rule: Rule) -> str:
    if rule.every and rule.last:
        return f"no complete {rule.every} inside `last` has rows"
    return "no row matches, or none has a time" if rule.every else "no row matches"


def _note(
    question: Question, passes: Passes, census: Census, shown: Array, position: int, missed: bool
) -> str | None:
    study, number = question.own.study, shown[position]
    if "fixed" in census.counts:
        fixed, broken = (int(census.counts[name][number]) for name in ("fixed", "broken"))
        return f"against the baseline, it fixed {counted(fixed, 'row')} and broke {broken:,}"
    if study in passes.references:
        return passes.comparisons[binned(study)].moved(number) if missed else None
    if isinstance(study.tally, Steps) and len(study.labels) == 1:
        for best in passes.totals[study].largest.values():
            if best[number].real > 0:
                return f"at the cutoff {float(best[number].imag)!r}"
    return None


def _at(ends: Ends, shown: Array) -> Ends:
    return ends[0][shown], ends[1][shown]


def _concatenated(each: list[Estimates]) -> Estimates:
    """The estimates of several labels, one after another."""
    size, first = len(each[0].keys), each[0]

    def reasons(name: str) -> Reasons:
        return {
            n * size + at: why
            for n, one in enumerate(each)
            for at, why in getattr(one, name).items()
        }

    def ends(name: str) -> Callable[..., Ends] | None:
        def joined(*arguments: float) -> Ends:
            lower, upper = zip(*(getattr(one, name)(*arguments) for one in each), strict=True)
            return np.concatenate(lower), np.concatenate(upper)

        return joined if getattr(first, name) else None

    return Estimates(
        [key for one in each for key in one.keys],
        *(
            np.concatenate([getattr(one, name) for one in each])
            for name in ("value", "rows", "support", "compared_to")
        ),
        *map(reasons, ("skipped", "missing", "undefined")),
        *map(ends, ("interval", "their_interval", "difference")),
        note=lambda position, missed: each[position // size].note(position % size, missed),
    )
