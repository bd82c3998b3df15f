"""What one part shows about its column. The facts of all parts decide how the column is read."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import polars as pl

from modelcheck.tables.cells.lists import flag_widths, is_list, widths
from modelcheck.tables.cells.numbers import number_facts, proven_mark
from modelcheck.tables.cells.options import ParseOptions, Run, by_file
from modelcheck.tables.cells.text import as_text, filled, is_empty, is_missing, is_plain, is_text
from modelcheck.tables.cells.times import time_facts

Fact = str | int | pl.DataType
"""A type that cells are stored in, a length that their lists have, or a name.

The names are `filled`, `list`, `no list`, `not 0/1`, `broken JSON`, and those of `number_facts` and
`time_facts`.
"""


class Seen(NamedTuple):
    """How many cells show a fact, and the first of them."""

    cells: int
    first: str = ""

    def plus(self, later: "Seen") -> "Seen":
        """What two parts show together."""
        return Seen(self.cells + later.cells, self.first)


Facts = Mapping[Fact, Seen]
Evidence = Mapping[int, Facts]  # by the number of the file


def evidence(
    values: pl.Series, runs: list[Run], options: ParseOptions
) -> Iterator[tuple[int, Fact, Seen]]:
    """Each fact that the cells show, with the file that holds them."""
    dtype, kind, first = values.dtype, options.kind, runs[0][0]
    if values.null_count() == len(values) or (kind != "stored" and all_nan(values)):
        return
    yield first, dtype, Seen(values.count())
    if kind == "list" or (kind == "number" and dtype in (pl.List, pl.Array)):
        yield from ((first, *found) for found in _of_lists(values, options))
    elif kind in ("number", "time", "natural") and is_plain(dtype):
        if kind == "natural" and dtype in (pl.Categorical, pl.Enum):
            return
        from_text = dtype == pl.String or (dtype.is_float() and options.separators[first])
        for file, cells in by_file(values, runs) if from_text else [(first, values)]:
            read = _of_text if dtype == pl.String else _of_stored
            yield from ((file, *found) for found in read(cells, options, bool(from_text)))


def all_nan(values: pl.Series) -> bool:
    """Whether a column of floats holds no value, as pandas stores an empty column of any kind."""
    if not values.dtype.is_float() or not len(values):
        return False
    first = values[0]
    return (first is None or first != first) and is_empty(values).all()


def _of_stored(
    values: pl.Series, options: ParseOptions, from_text: bool
) -> Iterator[tuple[Fact, Seen]]:
    dtype, count = values.dtype, values.count()
    is_time = dtype in (pl.Date, pl.Datetime)
    if options.kind == "time" and not is_time:
        yield from _of_text(as_text(values), options, from_text)
        return
    if options.kind == "natural" and dtype.is_float():
        count -= int(values.is_nan().sum())
    yield "filled", Seen(count)
    if not is_time:
        yield "no time", Seen(count)
    if options.kind != "time" and (is_time or dtype == pl.Time):
        yield "no number", Seen(count, as_text(values.drop_nulls().head(1))[0])
    elif from_text and options.decimal != ",":
        # A fraction that the parser has read shows that the dot is the decimal mark.
        for cells in (values.head(16), values):
            if len(fractions := cells.filter(cells.is_finite() & (cells != cells.floor()))):
                yield "not ,", Seen(count, str(fractions[0]))
                break


def _of_text(text: pl.Series, options: ParseOptions, _: bool) -> Iterator[tuple[Fact, Seen]]:
    kind = options.kind
    if kind != "time" and (proven := proven_mark(text)):
        mark, proof = proven
        yield "not ," if mark == "." else "not .", Seen(text.count(), proof)
        yield from ((fact, Seen(text.count())) for fact in ("filled", "no time"))
        return
    distinct = text.alias("cell").to_frame().group_by("cell", maintain_order=True).len()
    cells, counts = distinct.with_columns(filled(distinct["cell"], options.missing)).drop_nulls()
    yield "filled", Seen(int(counts.sum()))
    facts = number_facts(cells) if kind != "time" else {}
    if kind != "number":
        facts |= time_facts(cells, options.time_format)
    for fact, shown in facts.items():
        if shown.any():
            yield fact, Seen(int(counts.filter(shown).sum()), cells[shown.arg_true()[0]])


def _of_lists(values: pl.Series, options: ParseOptions) -> Iterator[tuple[Fact, Seen]]:
    if options.kind == "number":
        yield from ((width, Seen(1)) for width in widths(values))
        return
    if is_text(values.dtype):
        text = values if values.dtype == pl.String else values.unique().cast(pl.String)
        lists = text.filter(is_list(text)) if _may_hold_lists(text) else text.clear()
        # Where there is no list, it only matters whether any cell at all is filled.
        others = text.filter(~is_list(text)) if len(lists) else text
        if any(not is_missing(some, options.missing).all() for some in (others.head(16), others)):
            yield "no list", Seen(1)
    elif values.dtype in (pl.List, pl.Array):
        lists = values
    else:
        yield "no list", Seen(1)
        return
    if len(lists):
        yield "list", Seen(1)
        found = flag_widths(lists)
        yield from ((fact, Seen(1)) for fact in (["not 0/1"] if found is None else found))


def _may_hold_lists(text: pl.Series) -> bool:
    """Comparing first letters is many times quicker than a pattern."""
    return (text.str.starts_with("[") | (text < "!")).any()
