"""The last stage: each value against its limits, and then what excuses a miss."""

from modelcheck.verdict.judge import Evidence, judge
from modelcheck.verdict.limits import holds

__all__ = ["Evidence", "holds", "judge"]
