"""The sixth stage: confidence intervals, from the moments that were measured.

`sample_size` and `wilson` serve `comparison`, which has the intervals of one value or a pair.
`rule` puts those together as a rule's limits need them.
"""

from modelcheck.intervals.rule import Intervals, intervals_of
from modelcheck.intervals.wilson import Ends, normal_quantile

__all__ = ["Ends", "Intervals", "intervals_of", "normal_quantile"]
