"""The fifth stage: a rule's value in each slice, what it is compared to, and why some have none.

From here on there are no rows, only their counts.
"""

from modelcheck.values.aggregates import aggregated, best_and_worst, named
from modelcheck.values.completeness import SLACK, Completeness, Key
from modelcheck.values.rule_values import Reasons, RuleValues
from modelcheck.values.slices import values_of

__all__ = [
    "SLACK",
    "Completeness",
    "Key",
    "Reasons",
    "RuleValues",
    "aggregated",
    "best_and_worst",
    "named",
    "values_of",
]
