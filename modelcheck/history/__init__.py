"""Past runs: `append` adds one to a history file, and `read` gives them back with their trends."""

from modelcheck.history.history import History
from modelcheck.history.store import append, read

__all__ = ["History", "append", "read"]
