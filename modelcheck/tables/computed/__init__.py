"""The way in for the checker: `load` gives a table with its computed columns too.

Those are conditions, derived columns, and the rows that break a contract (`breaches`, with its
`cell_tests`). `recipes` finds what each rests on, and `steps` adds them to each part in order.
"""

from modelcheck.tables.computed.loading import load

__all__ = ["load"]
