"""The fifth stage: a rule's value in each slice, what it is compared to, and why some have none.

From here on there are no rows, only their counts.
"""

from modelcheck.values.aggregates import aggregated, best_and_worst, named
from modelcheck.values.completeness import SLACK, Completeness
from modelcheck.values.of_rule import values_of
from modelcheck.values.rule_values import Reasons, RuleValues

__all__ = [
    "SLACK",
    "Completeness",
    "Reasons",
    "RuleValues",
    "aggregated",
    "best_and_worst",
    "named",
    "values_of",
]
