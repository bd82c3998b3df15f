"""One statistic's value in every slice of one table, and why some are undefined."""

import numpy as np

from modelcheck.arrays import Array
from modelcheck.measure import Measurement
from modelcheck.values.completeness import Completeness
from modelcheck.values.rule_values import Reasons

LARGEST_WEIGHT = 1e150  # formulas multiply sums of weights, and the product must fit a float
MOST_STRAYS = 0.01  # the share of an estimate's scores that may lie far outside the reference's


def own_values(
    measurement: Measurement, completeness: Completeness, which: int = 0
) -> tuple[Array, Reasons]:
    """`which` is 0 for the rule's own statistic, and 1 for the baseline's."""
    statistic, counts = measurement.comparison.statistics[which], measurement.counts
    metric, values = statistic.metric, measurement.values(which)
    is_empty = (counts.rows == 0) & (not metric.counts_rows)
    why = metric.undefined or "it has no finite value on these rows"
    causes = [(np.isnan(values), f"{metric.name} is undefined: {why}")]
    for fault, slices in statistic.faults(measurement.totals[which]).items():
        causes.append((slices, f"{metric.name} is undefined: {fault}"))
    if counts.weight is not None:
        is_extreme = ~((counts.weight < LARGEST_WEIGHT) & (counts.weight > 1 / LARGEST_WEIGHT))
        causes.append((is_extreme, "the weights are too large or too small to add up: scale them"))
        causes.append((counts.weight == 0, "every weight is zero"))
    if counts.strays is not None:
        # One stray row is allowed beside that share, unless it is over a tenth of its slice.
        is_far = counts.strays > np.minimum(1 + MOST_STRAYS * counts.rows, counts.rows / 10)
        causes.append((is_far, "the scores lie far outside the reference's"))
    causes.append((is_empty, "no row matches"))
    causes.append((is_empty & (completeness.missing > 0), "no row has all the values needed"))

    reasons: Reasons = {}
    for slices, reason in causes:  # a later cause says more than an earlier one
        reasons |= dict.fromkeys(np.flatnonzero(slices).tolist(), reason)
    reasons |= completeness.invalid_values()
    values[list(reasons)] = np.nan
    return values, reasons
