"""Everything that a rule's verdict rests on, with an entry for each result."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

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
Note = Callable[[int, bool], str | None]  # for a position, and whether the result there missed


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
    note: Note | None = None
    hole: tuple[Key, str] | None = None  # what has no rows though it must, and the reason


def estimate(number: int, data: Work, reference: Work | None) -> Estimates:
    rule, layout = data.readings[number].rule, _layout(number, data)
    if not len(layout.shown):
        nothing = np.zeros(0)
        return Estimates([], nothing, nothing, nothing, nothing, hole=({}, _no_slices(rule)))
    each = []
    for label, question in data.asked[number].questions.items():
        one = _of_question(rule, question, layout, data.passes)
        if reference and number in reference.asked:
            partners = data.partners(number, reference)[layout.shown]
            one = _against_reference(one, reference, number, label, partners)
        if label is not None:
            one = replace(one, keys=[{**key, "label": label} for key in one.keys])
        each.append(one)
    whole = each[0] if len(each) == 1 else _concatenated(each)
    return replace(whole, hole=_silent_feed(rule, layout))


def _layout(number: int, work: Work) -> Layout:
    census = work.passes.censuses[work.asked[number].sample]
    return Layout(work.slices(number), census, work.labels.names if work.labels else ())


def _of_question(rule: Rule, question: Question, layout: Layout, passes: Passes) -> Estimates:
    shown, census, other = layout.shown, layout.census, question.other
    values, undefined = _values(question.own, passes, layout)
    compared_to = np.full(len(values), np.nan)
    if other and other.study.overall:
        compared_to[:], reason = _overall(other, passes, layout, rule)
        undefined = (dict.fromkeys(range(len(values)), reason) if reason else {}) | undefined
    elif other:
        compared_to, reasons = _values(other, passes, layout)
        undefined = {n: f"for the baseline, {why}" for n, why in reasons.items()} | undefined

    support = census.support(rule.check.metric.support, question.own.label)[shown]
    estimates = Estimates(
        keys=layout.keys,
        value=values[shown],
        rows=census.rows[shown],
        support=support,
        compared_to=compared_to[shown],
        skipped=_skipped(rule, layout, support),
        missing=_placed(layout.too_many_missing(rule.allow_missing), shown),
        undefined=_placed(undefined, shown),
        note=_noter(question, passes, census, shown),
    )
    if not question.contrasts:
        return estimates
    known = _uncertainty(rule, question, passes)
    estimates = replace(estimates, interval=lambda level: _at(known.of_value(level), shown))
    if not other:
        return estimates
    return replace(
        estimates,
        their_interval=lambda level: _at(known.of_value(level, OTHER), shown),
        difference=lambda level, factor: _at(known.of_difference(level, factor), shown),
    )


def _against_reference(
    own: Estimates, reference: Work, number: int, label: str | None, partners: Array
) -> Estimates:
    """`partners` has the reference's slice for each result, or -1."""
    rule, layout = reference.readings[number].rule, _layout(number, reference)
    question = reference.asked[number].questions[label]

    def theirs(by_slice: Array) -> Array:
        return np.asarray(np.append(by_slice, np.nan)[partners])

    def told(reasons: Reasons) -> Reasons:
        return {n: f"in the reference, {why}" for n, why in _placed(reasons, partners).items()}

    absent = [-1, *np.flatnonzero(layout.empty).tolist()]
    undefined = dict.fromkeys(absent, "there are no such rows") | layout.infinite_values()
    missing = told(layout.too_many_missing(rule.allow_missing)) | own.missing
    if rule.check.anchor != "reference":  # a drift rule
        return replace(own, missing=missing, undefined=own.undefined | told(undefined))

    values, reasons = _values(question.own, reference.passes, layout)
    undefined = told(reasons | undefined) | own.undefined
    both = replace(own, compared_to=theirs(values), missing=missing, undefined=undefined)
    if rule.check.metric.name == "rows" and rule.by and not rule.every:
        return _with_vanished(both, layout, partners)
    if not (interval := own.interval):
        return both

    def their_interval(level: float) -> Ends:
        lower, upper = _uncertainty(rule, question, reference.passes).of_value(level)
        return theirs(lower), theirs(upper)

    def difference(level: float, factor: float) -> Ends:
        ends = interval(level), their_interval(level)
        return independent_difference(own.value, ends[0], both.compared_to, ends[1], factor)

    return replace(both, their_interval=their_interval, difference=difference)


def _with_vanished(own: Estimates, reference: Layout, partners: Array) -> Estimates:
    """A slice that only the reference has counts 0 rows: its feed has stopped."""
    gone = np.setdiff1d(reference.shown, partners)
    named, none = reference.slices.keys.named, np.zeros(len(gone))
    return replace(
        own,
        keys=[*own.keys, *(named[number] for number in gone.tolist())],
        value=np.append(own.value, none),
        rows=np.append(own.rows, none),
        support=np.append(own.support, none),
        compared_to=np.append(own.compared_to, reference.census.rows[gone]),
    )


def _uncertainty(rule: Rule, question: Question, passes: Passes) -> Uncertainty:
    return Uncertainty(question, passes, max(abs(limit.number) for limit in rule.check.limits))


def _placed(reasons: Reasons, slices: Array) -> Reasons:
    """By position among the chosen slices, instead of by slice."""
    chosen = enumerate(slices.tolist()) if reasons else ()
    return {position: reasons[number] for position, number in chosen if number in reasons}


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
    if "weight" in layout.census.counts:
        weightless = (layout.census.counts["weight"] == 0) & (layout.census.rows > 0)
        values[weightless] = np.nan
        reasons |= dict.fromkeys(np.flatnonzero(weightless).tolist(), "every weight is zero")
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
            np.flatnonzero(layout.idle[shown]).tolist(), "the window has no rows"
        )
    return skipped


def _silent_feed(rule: Rule, layout: Layout) -> tuple[Key, str] | None:
    """Empty windows are skipped, so a feed that has stopped must be caught here."""
    windows = layout.slices.windows
    if not (rule.last and rule.every and windows and layout.slices.scope.span):
        return None
    newest = layout.empty.reshape(-1, layout.slices.width)[:, -2]
    if not newest.all():
        return None
    return {rule.every: windows.names[-1]}, "the newest complete window has no rows"


def _no_slices(rule: Rule) -> str:
    if rule.every and rule.last:
        return f"no complete {rule.every} inside `last` has rows"
    return "no row matches, or none has a time" if rule.every else "no row matches"


def _noter(question: Question, passes: Passes, census: Census, shown: Array) -> Note | None:
    study = question.own.study
    if "fixed" in census.counts:
        fixed, broken = (census.counts[name][shown].astype(int) for name in ("fixed", "broken"))
        return lambda n, _: (
            f"against the baseline, it fixed {counted(fixed[n], 'row')} and broke {broken[n]:,}"
        )
    if study in passes.references:
        bins = passes.comparisons[binned(study)]
        return lambda n, missed: bins.moved(shown[n]) if missed else None
    if isinstance(study.tally, Steps) and study.tally.largest and len(study.labels) == 1:
        (best,) = (maxima[shown].tolist() for maxima in passes.totals[study].largest.values())
        return lambda n, _: f"at the cutoff {best[n].imag!r}" if best[n].real > 0 else None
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

    notes = [one.note for one in each if one.note]
    arrays, slices = ("value", "rows", "support", "compared_to"), [one.keys for one in each]
    fields: dict[str, Any] = {
        **{name: np.concatenate([getattr(one, name) for one in each]) for name in arrays},
        **{name: reasons(name) for name in ("skipped", "missing", "undefined")},
        **{name: ends(name) for name in ("interval", "their_interval", "difference")},
    }
    return Estimates(
        keys=[key for keys in slices for key in keys],
        note=(lambda n, missed: notes[n // size](n % size, missed)) if notes else None,
        **fields,
    )
