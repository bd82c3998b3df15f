"""What is usual: the median over the earlier spans."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from modelcheck.arrays import Array
from modelcheck.survey import Survey
from modelcheck.values.completeness import Completeness
from modelcheck.values.rule_values import Reasons

FEWEST_SPANS = 3  # that tell what is usual
TOO_MANY_SPOILT = (
    "what is usual cannot be told: too many of the earlier spans lack values, have bad cells or "
    "repeated ids, or hold another kind of value than this one"
)


class PastSpan(NamedTuple):
    """One earlier span's value in each slice, which is NaN where it has none."""

    values: Array
    completeness: Completeness


def medians(survey: Survey, spans: Sequence[PastSpan]) -> tuple[Array, Array, Reasons]:
    """The lowest and the highest that each slice's median could be, and why some have none.

    A span that lacks too many values could have had any. To leave it out would let worse data
    ease a limit, so it counts as infinite, first one way and then the other.
    """
    plan = survey.plan
    values = np.stack([span.values for span in spans])
    is_spoilt = np.zeros(values.shape, bool)
    for number, (weeks, (_, completeness)) in enumerate(zip(plan.weeks_back, spans, strict=True)):
        faulty = [
            *completeness.too_many_missing(plan.rule.allow_missing),
            *completeness.invalid_values(),
        ]
        is_spoilt[number, slice(None) if weeks in plan.spoilt_weeks else faulty] = True
        slices = survey.past[number].slices
        assert slices.scope.span
        # The 0 stands in for the end of the undated rows' slice, which never has a result.
        ends = np.append(slices.windows.edges[1:], 0) if slices.windows else [slices.scope.span[1]]
        first_time = np.inf if survey.first_time is None else survey.first_time
        is_too_early = np.resize(np.less_equal(ends, first_time), values.shape[1])
        values[number, is_too_early], is_spoilt[number, is_too_early] = np.nan, False

    counting = (~np.isnan(values) & ~is_spoilt).sum(axis=0)
    is_known = counting >= FEWEST_SPANS
    lowest, highest = np.full((2, len(counting)), np.nan)
    for median, worst in ((lowest, -np.inf), (highest, np.inf)):
        median[is_known] = np.nanmedian(np.where(is_spoilt, worst, values)[:, is_known], axis=0)
    reasons = {
        n: TOO_MANY_SPOILT
        if is_spoilt[:, n].any()
        else f"what is usual takes {FEWEST_SPANS} earlier spans with a value, and there "
        f"{'is' if counting[n] == 1 else 'are'} {counting[n]}"
        for n in np.flatnonzero(~is_known).tolist()
    }
    return lowest, highest, reasons
