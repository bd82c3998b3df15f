"""The way in for the checker: `load` gives a table with its computed columns too.

Those are conditions, derived columns, and the rows that break a contract (`breaches`, with its
`cell_tests`). `recipes` finds what each rests on, and `steps` adds them to each part in order.
"""

from typing import Any

from modelcheck.tables import load as stored
from modelcheck.tables.sources import Source
from modelcheck.tables.table import Request, Table

__all__ = ["load"]


def load(data: Source, request: Request, **options: Any) -> Table:
    """As `tables.load.load`. A computed need whose input has a fault gets that fault."""
    kinds = {need.kind for need in request.needs | request.optional}
    if not request.derive and kinds.isdisjoint(("condition", "breach")):
        return stored.load(data, request, **options)
    from modelcheck.tables.computed.loading import load_computed  # Most runs compute no column.

    return load_computed(data, request, **options)
