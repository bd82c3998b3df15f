"""Finding the rows at fault, part by part."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from operator import add
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from modelcheck.arrays import Array, Groups, distinct, repeats
from modelcheck.measure import BoundRule, Statistic
from modelcheck.parts import Local
from modelcheck.read import LoadedTable
from modelcheck.results import RuleReport
from modelcheck.rows import Batch, Part, paired
from modelcheck.rows.inputs import read
from modelcheck.tallies import Rows
from modelcheck.verdict import is_too_low

ROW = "row"  # a column of what is found: the row's number, from 1


class _Test(NamedTuple):
    """What an executor needs to know of a search. The masks have an entry for each slice."""

    statistic: Statistic
    too_high: Array
    too_low: Array
    inconclusive: Array

    @property
    def counts_repeats(self) -> bool:
        """Only a metric that counts repeats takes its rows' fingerprints."""
        inputs = self.statistic.aggregation.binding.subset.inputs
        return any(input.kind == "fingerprint" for input in inputs)


@dataclass(frozen=True)
class Search:
    """One plan that missed in some slices."""

    bound: BoundRule
    test: _Test


class _Marks(NamedTuple):
    """What one test finds in some rows."""

    at_fault: Array
    # For repeats, a fingerprint of each row's value and slice, and whether the row may be one.
    fingerprints: Array | None = None
    may_repeat: Array | None = None


def searches(report: RuleReport, plans: Sequence[BoundRule]) -> list[Search]:
    """Those of a rule's plans whose misses can be laid to single rows."""
    listing = {bound.plan.column: bound for bound in plans if bound.plan.lists_rows}
    by_column: dict[str | None, Search] = {}
    numbers: dict[str | None, dict[frozenset[tuple[str, str | None]], int]] = {}
    for result in report.results if listing else ():
        name = dict(result.slice)
        column = name.pop("column", None) if report.rule.for_each else None
        if not result.missed or column not in listing:
            continue
        bound = listing[column]
        if column not in by_column:
            masks = np.zeros((3, bound.survey.data.slices.size), bool)
            by_column[column] = Search(bound, _Test(bound.own[None].own, *masks))
            numbers[column] = _slice_numbers(bound)
        if (number := numbers[column].get(frozenset(name.items()))) is not None:
            test = by_column[column].test
            if result.value is not None:
                (test.too_low if is_too_low(report.rule, result) else test.too_high)[number] = True
            test.inconclusive[number] = result.status == "inconclusive"
    return list(by_column.values())


def _slice_numbers(bound: BoundRule) -> dict[frozenset[tuple[str, str | None]], int]:
    slices = bound.survey.data.slices
    numbers = slices.numbers(np.arange(len(slices.combinations.named)))
    names = (frozenset(name.items()) for name in slices.names(numbers))
    return dict(zip(names, numbers.tolist(), strict=True))


def search(
    table: LoadedTable,
    groups: Sequence[Sequence[Search]],
    columns: Sequence[str],
    most: int | None = None,
) -> Iterator[tuple[pl.DataFrame, list[Array]]]:
    """Some columns of rows that may be at fault, with a mask for each rule of those that are.

    `groups` has the searches of each rule. With `most`, a part gives only about so many rows for
    each search.
    """
    tests = [s.test for group in groups for s in group]
    repeated = _repeated_fingerprints(table, tests)

    def look(part: Part) -> list[tuple[int, pl.DataFrame, list[_Marks]]]:
        marks = [_marks(test, part, bits) for test, bits in zip(tests, repeated, strict=True)]
        wanted = np.zeros(part.frame.height, bool)
        for mark in marks:
            wanted[np.flatnonzero(mark.at_fault)[:most]] = True
            if mark.may_repeat is not None:
                wanted |= mark.may_repeat
        rows = np.flatnonzero(wanted)
        frame = pl.DataFrame(
            [pl.Series(ROW, rows + 1), *(part.frame[c].gather(rows) for c in columns)]
        )
        kept = [_Marks(*(None if x is None else x[rows] for x in mark)) for mark in marks]  # type: ignore[arg-type]
        return [(part.frame.height, frame, kept)]

    parts = table.parts
    looked: Iterable[tuple[int, pl.DataFrame, list[_Marks]]] = (
        parts.expand(look)
        if isinstance(parts, Local)
        else parts.total(lambda part: [(0, look(part))], add)[0]
    )
    was_seen = [np.zeros(len(bits), bool) for bits in repeated]
    before = 0
    for height, frame, marks in looked:
        by_test = iter(map(_with_repeats, marks, repeated, was_seen))
        nothing = np.zeros(frame.height, bool)
        masks = [
            np.logical_or.reduce([nothing, *(next(by_test) for _ in group)]) for group in groups
        ]
        if frame.height:
            yield frame.with_columns(pl.col(ROW) + before), masks
        before += height


def _marks(test: _Test, part: Part, repeated: Array | None) -> _Marks:
    statistic, binding = test.statistic, test.statistic.aggregation.binding
    slices, rows = binding.subset.slices, part.frame.height
    kept, unsure = slices.scope.select(part)
    inputs = {input: read(part, None, input) for input in binding.subset.inputs}
    missing = [*unsure.values(), *(x.missing for x in inputs.values() if x.missing is not None)]
    is_missing = np.logical_or.reduce([np.zeros(rows, bool), *missing])
    in_scope, groups = np.ones(rows, bool) if kept is None else kept, slices.of(part)

    def among(chosen: Array, of_slices: Array) -> Array:
        """NumPy is far slower to combine a mask with one value than with another mask."""
        return np.asarray(chosen & np.full(rows, groups.each(of_slices)))

    usable, undecided = in_scope & ~is_missing, among(in_scope & is_missing, test.inconclusive)

    if of_values := [
        column.values for input, column in inputs.items() if input.kind == "fingerprint"
    ]:
        for input in (input for input in inputs if input.kind == "presence"):
            usable = usable & inputs[input].values
        bits = of_values[0]
        if groups.codes is not None:
            bits = paired(bits, groups.codes.astype(np.uint64))
        usable = among(usable, test.too_high)
        return _Marks(
            undecided,
            bits,
            usable
            if repeated is None
            else usable & pl.Series(bits).is_in(pl.Series(repeated).implode()).to_numpy(),
        )
    columns: dict[Hashable, Any] = {input: column.values for input, column in inputs.items()}
    counts = _counting(statistic, columns) if rows else usable
    wrong_way = among(counts, test.too_high) | among(~counts, test.too_low)
    return _Marks(undecided | (usable & wrong_way))


def _counting(statistic: Statistic, columns: Mapping[Hashable, Any]) -> Array:
    """A row counts toward the value if the metric is 1 on that row alone."""
    (input, values), *others = columns.items()
    if not others and values.dtype == bool and len(values) > 2:  # There are only two such rows.
        if_false, if_true = _counting(statistic, {input: np.array([False, True])})
        return np.full(len(values), if_true) if if_false == if_true else values == if_true
    tally, binding = statistic.aggregation
    alone = Batch(Groups(len(values), len(values), np.arange(len(values))), columns)
    return statistic.values(tally.add_up(Rows(binding, alone))) > 0


def _repeated_fingerprints(table: LoadedTable, tests: Sequence[_Test]) -> list[Array]:
    """For each test of repeats, the fingerprints that occur more than once, in rising order."""
    of_repeats = {number: test for number, test in enumerate(tests) if test.counts_repeats}

    def candidates(part: Part) -> Iterator[tuple[int, list[Array]]]:
        for number, test in of_repeats.items():
            _, of_rows, may_repeat = _marks(test, part, None)
            yield number, [] if of_rows is None else [of_rows[may_repeat]]

    repeated = [np.zeros(0, np.uint64)] * len(tests)
    for number, pieces in (table.parts.total(candidates, add) if of_repeats else {}).items():
        repeated[number] = distinct(repeats(pieces))
    return repeated


def _with_repeats(marks: _Marks, repeated: Array, was_seen: Array) -> Array:
    """The rows at fault, with those whose fingerprint came before. It adds to `was_seen`."""
    if marks.fingerprints is None or marks.may_repeat is None:
        return marks.at_fault
    rows = np.flatnonzero(marks.may_repeat)
    places = repeated.searchsorted(marks.fingerprints[rows])
    at_fault = marks.at_fault.copy()
    at_fault[rows] = was_seen[places] | ~pl.Series(places).is_first_distinct().to_numpy()
    was_seen[places] = True
    return at_fault
