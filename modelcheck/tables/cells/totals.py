"""A row of totals. Taken for a prediction, it would bring r2 close to 1.

The survey adds up the columns that are read anyway. Only if a number at an edge is about the sum
of the rest is the table read again, to see whether the row's other numbers bear that out. The
edges are those of every part, since the parts of a cluster have no order.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from decimal import Decimal
from functools import partial, reduce
from itertools import accumulate
from math import inf, isfinite, prod, sqrt
from operator import add
from typing import NamedTuple

import numpy as np
import polars as pl

from modelcheck.errors import ModelcheckError, some
from modelcheck.tables.cells.numbers import read_numbers
from modelcheck.tables.cells.options import runs_of
from modelcheck.tables.cells.text import is_text
from modelcheck.tables.raw import Raw, Selection, raw_name

FEWEST_TERMS = 5  # Fewer numbers than this, zeros aside, add up to another by chance too often.
ROUNDING = 0.005  # The most by which rounded cells may miss their total, as a share of it.

Column = tuple[str, str]  # Its name, and the decimal mark under which its text is read.


class EdgeSum(NamedTuple):
    """The sum of a column, and the numbers at the edges of its parts."""

    total: float
    magnitude: float  # The sum without signs, if spans may have dropped rows. Else it is infinite.
    rows: int
    edges: tuple[float, ...]

    def plus(self, later: "EdgeSum") -> "EdgeSum":
        """That of two parts together."""
        return EdgeSum(*map(add, self, later))

    def suspects(self) -> Iterator[float]:
        """The edges that may be a total. One that also sums dropped rows outweighs the rest."""
        for edge in self.edges if self.rows > FEWEST_TERMS else ():
            is_close = abs(self.total - 2 * edge) < ROUNDING * abs(edge)
            if is_close or 2 * abs(edge) > max(self.magnitude, 2):
                yield edge


def edge_sums(values: pl.Series, has_spans: bool) -> Iterator[tuple[str, EdgeSum]]:
    """One file's cells of one part, under each decimal mark that they may have."""
    for mark, numbers in _as_numbers(values):
        if numbers.dtype in (pl.Int32, pl.UInt32, pl.Float16):  # Their sums overflow.
            numbers = numbers.cast(pl.Float64)
        if not isfinite(total := float(numbers.sum())):
            numbers = numbers.filter(numbers.is_finite())
            total = float(numbers.sum())
        magnitude = float(numbers.cast(pl.Float64).abs().sum()) if has_spans else inf
        edges = tuple(float(numbers[row]) for row in _edge_rows(numbers))
        yield mark, EdgeSum(total, magnitude, len(numbers), edges)


def refuse_totals(raw: Raw, sums: Mapping[Column, Mapping[int, EdgeSum]]) -> None:
    """Raise if a row of some file, or of all together, holds the sums of the other rows."""
    suspects = {
        (column, edge)
        for column, files in sums.items()
        for own in (*files.values(), reduce(EdgeSum.plus, files.values()))
        for edge in own.suspects()
    }
    # Most suspects are cleared by their own columns, which spares reading all the others.
    own = tuple(sorted({name for (name, _), _ in suspects}))
    if not own or not any(_telling(row, terms) for _, row, terms in _rows(raw, own, suspects)):
        return
    for index, row, terms in _rows(raw, raw.distinct_columns, suspects):
        if _is_total(row, terms):
            place = "" if index is None else f", {raw.place(index)}"
            raise ModelcheckError(
                f"{raw.name}{place}: this looks like a row of totals, since it holds the sum of "
                f"the other rows in {some(_telling(row, terms))}. Remove it, or move it between "
                "other rows if it is one to check."
            )


class _Terms(NamedTuple):
    """The numbers of a column."""

    total: float
    numbers: int
    nonzero: int
    largest: tuple[float, ...]  # The two greatest magnitudes, in rising order.

    def plus(self, later: "_Terms") -> "_Terms":
        largest = tuple(sorted(self.largest + later.largest)[-2:])
        return _Terms(
            self.total + later.total,
            self.numbers + later.numbers,
            self.nonzero + later.nonzero,
            largest,
        )


class _Summary(NamedTuple):
    """Some rows of a table, and in full those at the edges, each with its index."""

    rows: int
    columns: Mapping[Column, _Terms]
    edges: list[tuple[int, Mapping[Column, float]]]

    def plus(self, later: "_Summary") -> "_Summary":
        columns = {**self.columns, **later.columns}
        for column in self.columns.keys() & later.columns.keys():
            columns[column] = self.columns[column].plus(later.columns[column])
        moved = [(self.rows + row, numbers) for row, numbers in later.edges]
        return _Summary(self.rows + later.rows, columns, self.edges + moved)


def _rows(
    raw: Raw, names: tuple[str, ...], suspects: Collection[tuple[Column, float]]
) -> Iterator[tuple[int | None, Mapping[Column, float], Mapping[Column, _Terms]]]:
    """Each suspect row's index and numbers, with the columns of its file, then of all files."""
    parts = raw.read(Selection(names))
    files = parts.total(partial(_summaries, names, suspects), _Summary.plus)
    ordered = [files[file] for file in sorted(files)]
    starts = accumulate((summary.rows for summary in ordered), initial=0)
    whole = [(0, reduce(_Summary.plus, ordered))] if len(ordered) > 1 else []
    for start, summary in (*zip(starts, ordered, strict=False), *whole):
        for index, row in summary.edges:
            yield start + index if parts.local else None, row, summary.columns


def _as_numbers(values: pl.Series) -> Iterator[tuple[str, pl.Series]]:
    if is_text(values.dtype):
        yield from ((mark, read_numbers(values.cast(pl.String), mark)) for mark in ".,")
    elif values.dtype.is_numeric():
        yield ".", values


def _edge_rows(numbers: pl.Series) -> list[int]:
    """The first and the last row that hold a number. Empty rows and notes may follow a total."""
    if not numbers.count():
        return []
    if numbers[0] is not None and numbers[-1] is not None:
        return sorted({0, len(numbers) - 1})
    rows = numbers.is_not_null().arg_true()
    return sorted({rows[0], rows[-1]})


def _summaries(
    names: Sequence[str], suspects: Collection[tuple[Column, float]], part: pl.DataFrame
) -> Iterator[tuple[int, _Summary]]:
    for file, start, length in runs_of(part):
        numbers: dict[Column, pl.Series] = {}
        for name in names:
            cells = part.get_column(raw_name(name)).slice(start, length)
            read = {mark: values.cast(pl.Float64) for mark, values in _as_numbers(cells)}
            for mark in ".," if read else ():
                values = read.get(mark, read["."])
                numbers[name, mark] = values.set(~values.is_finite().fill_null(True), None)
        rows = {
            row
            for column in {column for column, _ in suspects} & numbers.keys()
            for row in _edge_rows(numbers[column])
            if (column, numbers[column][row]) in suspects
        }
        edges: list[tuple[int, Mapping[Column, float]]] = [
            (row, {key: values[row] for key, values in numbers.items() if values[row] is not None})
            for row in sorted(rows)
        ]
        columns = {key: _terms(values) for key, values in numbers.items()}
        yield file, _Summary(length, columns, edges)


def _terms(values: pl.Series) -> _Terms:
    numbers = values.drop_nulls()
    largest = tuple(sorted(numbers.abs().top_k(2)))
    nonzero = int(np.count_nonzero(numbers.to_numpy()))
    return _Terms(float(numbers.sum()), len(numbers), nonzero, largest)


class _Match(NamedTuple):
    """A number that is the sum of the others in its column."""

    terms: int  # The others, zeros aside.
    is_exact: bool
    is_largest: bool
    odds: float  # Roughly, against a match by chance: the size of the numbers in their last digit.


def _match(number: float, column: _Terms) -> _Match | None:
    size, miss = abs(number), abs(column.total - 2 * number)
    terms = column.nonzero - bool(number)
    other = column.largest[0] if size == column.largest[-1] else column.largest[-1]
    unit = _last_digit(number)
    is_exact, is_largest = miss <= 1e-11 * size, size > other
    allowed = max(min(ROUNDING * size, unit * sqrt(terms)), 1e-5 * size)
    # In a series that doubles, every number is nearly the sum of those before it.
    is_rounded = is_largest and miss <= allowed and not 0.49 < other / size < 0.51
    if is_exact or is_rounded:
        return _Match(terms, is_exact, is_largest, max(size, other) / unit)
    return None


def _last_digit(number: float) -> float:
    return 10.0 ** min(int(Decimal(f"{number:.12g}").normalize().as_tuple().exponent), 0)


def _is_mean_or_count(number: float, column: _Terms) -> bool:
    """Whether it is the mean of the others, as a year is too, or the row's own number."""
    others = column.numbers - 1
    miss = abs(number - (column.total - number) / max(others, 1))
    is_mean = miss <= max(min(_last_digit(number) / 2, 0.05 * abs(number)), 1e-6 * abs(number))
    # In a run of whole numbers, the first and the last lie this far from the mean of the rest.
    return is_mean or (miss == column.numbers / 2 and number.is_integer())


def _telling(row: Mapping[Column, float], columns: Mapping[Column, _Terms]) -> dict[str, _Match]:
    """The columns in which the row holds the sum of enough other numbers."""
    matches = ((key[0], _match(number, columns[key])) for key, number in row.items() if number)
    return {name: match for name, match in matches if match and match.terms >= FEWEST_TERMS}


def _is_total(row: Mapping[Column, float], columns: Mapping[Column, _Terms]) -> bool:
    """Whether the row holds sums that chance does not explain."""
    telling = _telling(row, columns)
    summed = {key[0] for key, number in row.items() if _match(number, columns[key])}
    # A column that repeats another, as a good prediction does, adds no proof.
    distinct = {columns[name, "."]: match for name, match in telling.items()}.values()
    odds = prod(match.odds for match in distinct)
    if all(name in summed for name, _ in row):
        # Small numbers of both signs, such as labels of -1 and 1, often add up to one of them.
        return odds >= 1000 or any(match.is_largest for match in distinct)
    # A row of totals may also hold other numbers. Then it takes more proof, unless they are means.
    means = {key[0] for key, number in row.items() if _is_mean_or_count(number, columns[key])}
    is_summary = all(name in summed or name in means for name, _ in row)
    return any(
        (is_summary and match.is_exact and match.is_largest and odds >= 20)
        or (len(telling) > 1 and odds >= (100 if match.is_largest else 10_000))
        or (match.is_exact and match.is_largest and match.terms >= 20)
        for match in distinct
    )
