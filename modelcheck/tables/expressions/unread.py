"""What the headers alone show to be wrong with derived columns that no rule reads."""

from collections.abc import Collection, Iterator, Sequence
from functools import cache

from modelcheck.errors import did_you_mean
from modelcheck.tables.expressions.formulas import inputs
from modelcheck.tables.formats.fields import with_fields
from modelcheck.tables.header import folded
from modelcheck.tables.sources import Source
from modelcheck.tables.sources.secrets import guarded
from modelcheck.tables.table import Need, Request


def derive_faults(
    request: Request, header: Sequence[str], sources: Sequence[Source], ids: Collection[str]
) -> Iterator[str]:
    """Each name that `header` has already, and each input that none of the sources has.

    `header` is that of `data`. The sources are opened only for an input that it lacks.
    """
    places, stored = dict(request.derived_at), set(map(folded, header))
    known = stored.union(folded(name) for name, _ in request.derive)
    used = {
        name: sorted({need.name for need in inputs(Need(name, "natural"), text, request)})
        for name, text in request.derive
    }
    names = {column for columns in used.values() for column in columns}

    @cache
    def elsewhere() -> set[str]:
        found: set[str] = set()
        for source in sources:
            with guarded("data", *source.secrets):
                raw = source.open(frozenset(map(folded, names)), "data")
                found.update(map(folded, with_fields(raw, names).header))
        return found

    for name, columns in used.items():
        place = f"{places[name]}: `derive: {name}`" if name in places else f"`derive: {name}`"
        if folded(name) in stored and folded(name) not in map(folded, ids):
            yield (
                f"{place}: the table already has a column {name!r}. "
                "Give the derived one another name."
            )
        for column in columns:
            if folded(column) not in known and folded(column) not in elsewhere():
                yield f"{place}: no table has a column {column!r}.{did_you_mean(column, header)}"
