"""Past runs: `append` adds one to a history, and `read` gives them back with their trends.

`record` is what is kept of a report, `keys` tells suites apart, and `database` is where it all
lies. `runs` finds the trends, which `text` and `overview` show, and which `alerts` turns into news.
"""

from modelcheck.history.history import History
from modelcheck.history.store import append, read

__all__ = ["History", "append", "read"]
