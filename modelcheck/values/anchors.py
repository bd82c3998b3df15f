"""What a value is compared to: the baseline's, the overall one, the reference's or the usual."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from modelcheck.arrays import Array
from modelcheck.measure import MeasuredRule, Measurement
from modelcheck.measure.fit import partners
from modelcheck.survey import Survey, View
from modelcheck.values.completeness import Completeness
from modelcheck.values.own import own_values
from modelcheck.values.rule_values import Reasons, RuleValues, by_position

FEWEST_SPANS = 3  # that tell what is usual


def compared(own: RuleValues, measured: MeasuredRule, label: str | None) -> RuleValues:
    """The values, with what the rule's limit and its fits make of them."""
    rule, survey = measured.rule, measured.rule.survey
    found, anchor = measured.found[rule.own[label]], survey.plan.rule.check.anchor
    if rule.fits and not rule.distances:
        ((view, counts, *_),) = rule.fits
        own = _with_doubts_of_reference(own, survey, Completeness(view, counts, survey.labels))
    if anchor == "baseline":
        rows = Completeness(survey.data, found.counts, survey.labels)
        values, reasons = own_values(found, rows, side=1)
        doubts = {n: f"for the baseline, {why}" for n, why in reasons.items()}
        return _anchored(own, values[own.shown], by_position(doubts, own.shown))
    if anchor == "overall":
        return _against_overall(own, survey, found)
    if anchor == "reference":
        return _against_reference(own, survey, measured.found[rule.reference[label]])
    if anchor == "usual":
        earlier = [measured.found[by_label[label]] for by_label in rule.past]
        each = [sound_values(survey, *pair) for pair in zip(survey.past, earlier, strict=True)]
        values, reasons = median_of_spans(survey, each)
        return _anchored(own, values[own.shown], by_position(reasons, own.shown))
    return own


def sound_values(survey: Survey, view: View, found: Measurement) -> Array:
    """The value in each slice, but NaN also where too many rows lack a value."""
    rows = Completeness(view, found.counts, survey.labels)
    values, _ = own_values(found, rows)
    values[list(rows.too_many_missing(survey.plan.rule.allow_missing))] = np.nan
    return values


def median_of_spans(survey: Survey, values: Sequence[Array]) -> tuple[Array, Reasons]:
    """For each slice, the median over the earlier spans that count, of which it takes three."""
    counting = np.stack(values)
    for own, view in zip(counting, survey.past, strict=True):
        slices = view.slices
        assert slices.scope.span
        ends = np.append(slices.windows.edges[1:], 0) if slices.windows else [slices.scope.span[1]]
        is_before = np.less_equal(ends, np.inf if survey.first_time is None else survey.first_time)
        own[np.resize(is_before, len(own))] = np.nan
    spans = np.isfinite(counting).sum(axis=0)
    median = np.full(len(spans), np.nan)
    median[spans >= FEWEST_SPANS] = np.nanmedian(counting[:, spans >= FEWEST_SPANS], axis=0)
    return median, {
        n: f"what is usual takes {FEWEST_SPANS} earlier spans with a value, and there "
        f"{'is' if spans[n] == 1 else 'are'} {spans[n]}"
        for n in np.flatnonzero(spans < FEWEST_SPANS).tolist()
    }


def _anchored(own: RuleValues, compared_to: Array, reasons: Reasons) -> RuleValues:
    return replace(own, compared_to=compared_to, undefined=reasons | own.undefined)


def _against_overall(own: RuleValues, survey: Survey, found: Measurement) -> RuleValues:
    value, view = found.values(side=1)[0], View(survey.data.table, survey.data.slices.unsliced)
    whole = Completeness(view, found.counts.pooled, survey.labels)
    reasons = whole.too_many_missing(survey.plan.rule.allow_missing) or whole.invalid_values()
    if not reasons and not np.isnan(value):
        return _anchored(own, np.full(len(own.keys), value), {})
    why = f"overall, {reasons.get(0, f'{survey.plan.metric.name} is undefined')}"
    return _anchored(own, own.compared_to, dict.fromkeys(range(len(own.keys)), why))


def _against_reference(own: RuleValues, survey: Survey, found: Measurement) -> RuleValues:
    assert survey.reference
    rows = Completeness(survey.reference, found.counts, survey.labels)
    values, reasons = own_values(found, rows)
    theirs = partners(survey.data.slices, survey.reference.slices)[own.shown]
    anchored = _with_doubts_of_reference(own, survey, rows, reasons)
    return replace(
        anchored,
        compared_to=np.append(values, np.nan)[theirs],
        undefined=anchored.undefined | own.undefined,
    )


def _with_doubts_of_reference(
    own: RuleValues, survey: Survey, rows: Completeness, reasons: Reasons | None = None
) -> RuleValues:
    """A slice that the reference lacks, or has too few values of, cannot be judged."""
    check = survey.plan.rule.check
    theirs = partners(survey.data.slices, rows.view.slices)[own.shown]
    undefined = dict.fromkeys([-1, *np.flatnonzero(rows.empty).tolist()], "there are no such rows")
    if reasons is None and (check.estimated or check.metric.tally.traits.pools_reference):
        # It was fitted on all the reference's slices together, so a fault in any of them counts.
        view = View(rows.view.table, rows.view.slices.unsliced)
        rows, theirs = Completeness(view, rows.counts.pooled, survey.labels), np.zeros_like(theirs)
        undefined = {0: "there are no such rows"} if rows.empty[0] else {}

    def told(reasons: Reasons) -> Reasons:
        return {n: f"in the reference, {why}" for n, why in by_position(reasons, theirs).items()}

    return replace(
        own,
        missing=told(rows.too_many_missing(survey.plan.rule.allow_missing)) | own.missing,
        undefined=own.undefined | told((reasons or {}) | undefined | rows.invalid_values()),
    )
