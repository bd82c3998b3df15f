"""The fourth stage: every further pass over the rows.

`fit` gathers the reference's rows for the tallies that need them, `bind` says what to add up for
each rule, and `measure` adds it up for all the rules at once.
"""

from modelcheck.measure.bind import BoundRule, bind
from modelcheck.measure.fit import Fitted, fit
from modelcheck.measure.passes import Measurement, totals_in, values_in
from modelcheck.measure.run import MeasuredRule, measure
from modelcheck.measure.statistic import Comparison, Statistic

__all__ = [
    "BoundRule",
    "Comparison",
    "Fitted",
    "MeasuredRule",
    "Measurement",
    "Statistic",
    "bind",
    "fit",
    "measure",
    "totals_in",
    "values_in",
]
