"""The last stage: each value against its limits, and then what excuses a miss."""

from modelcheck.verdict.judge import Evidence, judge
from modelcheck.verdict.limits import holds, is_too_low

__all__ = ["Evidence", "holds", "is_too_low", "judge"]
