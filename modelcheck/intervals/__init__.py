"""The sixth stage: confidence intervals, from the moments that were measured.

`sample_size` and `wilson` serve `comparison`, which has the intervals of one value or a pair.
`rule` puts those together as a rule's limits need them, and `windows` serves a sequential rule.
"""

from modelcheck.intervals.rule import Intervals, intervals_of
from modelcheck.intervals.wilson import Ends, normal_quantile
from modelcheck.intervals.windows import Spread, errors_at

__all__ = ["Ends", "Intervals", "Spread", "errors_at", "intervals_of", "normal_quantile"]
